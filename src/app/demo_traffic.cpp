#include "demo_traffic.hpp"

#include "get.hpp"

namespace spillway::app {

using transport::Flow;

DemoTraffic::DemoTraffic(transport::Pool& pool, std::string path, std::function<double()> rate)
    : pool_(pool), path_(std::move(path)), rate_(std::move(rate)) {
  wake();
}

DemoTraffic::~DemoTraffic() {
  requests_.clear_and_dispose(std::default_delete<Request>());
}

void DemoTraffic::run() {
  // After a suspension, the traffic that was missed is not made up for.
  next_ = std::max(next_, io::now() - std::chrono::milliseconds(100));
  while (next_ <= io::now()) {
    requests_.push_back(*new Request(*this));
    requests_.back().start();
    next_ += from_seconds(std::exponential_distribution(rate_())(random_));
  }
  wake_at(next_);
}

DemoTraffic::Request::Request(DemoTraffic& traffic)
    : traffic_(traffic),
      stream_(traffic.pool_.open(
          *this, {.connect_timeout = std::chrono::seconds(1), .header_size = 64 << 10})) {}

io::Task<> DemoTraffic::Request::ask() {
  Flow flow = co_await get(*this, stream_, traffic_.path_, never);
  if (flow != Flow::ready) co_return;

  const http::Head& response = stream_.response();
  ++traffic_.tally_[std::string(http::find_field(response.fields, "spillway-reason")
                                    .value_or(response.status == 200 ? "ok" : "failed"))];
  while ((flow = stream_.read_body(4096).flow) == Flow::ready || flow == Flow::blocked) {
    if (flow == Flow::blocked) co_await pause(never);
  }
}

}  // namespace spillway::app
