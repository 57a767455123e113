#include "spillway/envoy/service.hpp"

#include "consultation.hpp"
#include "spillway/transport/server.hpp"

namespace spillway::envoy {
namespace {

// Each worker of each Envoy keeps a connection, and holds it while it is idle.
constexpr transport::ServerBounds service_bounds{.connections = 10'000,
                                                 .streams = 1024,
                                                 .header_size = 64 << 10,
                                                 .header_timeout = std::chrono::seconds(10),
                                                 .idle_timeout = std::chrono::hours(1)};
constexpr std::size_t service_memory = 256 << 20;

}  // namespace

class Service::Front final : private transport::Handler {
 public:
  Front(int descriptor, const Terms& terms, Counts& counts)
      : counts_(counts),
        server_(*this, totals_, service_bounds),
        listener_(server_.listen(descriptor)) {
    totals_.memory.set_limit(service_memory);
    use(terms);
  }

  void use(const Terms& terms) {
    policy_ = terms.policy;
    server_.set_tls(terms.tls);
  }

  void close() {
    listener_.close();
    cutter_.wake_at(io::now() + std::chrono::seconds(1));
    server_.drain([] { io::Loop::current().stop(); });
  }

 private:
  void serve(transport::ClientStream& stream) override {
    (new Consultation(stream, policy_, counts_))->start();
  }

  Counts& counts_;
  std::shared_ptr<const admission::Policy> policy_;
  transport::ServerTotals totals_;
  transport::Server server_;
  io::Listener listener_;
  io::Callback cutter_{[this] { server_.cut_all(); }};
};

Service::Service(int descriptor, const Terms& terms)
    : thread_("spillway-envoy", descriptor, terms, counts_) {}

Service::~Service() = default;

void Service::use(const Terms& terms) {
  thread_.post([terms](Front& front) { front.use(terms); });
}

}  // namespace spillway::envoy
