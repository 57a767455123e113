#include <fmt/format.h>

#include "commands.hpp"
#include "get.hpp"
#include "spillway/config/load.hpp"
#include "spillway/transport/pool.hpp"

namespace spillway::app {
namespace {

class ReadinessProbe final : public io::Routine {
 public:
  explicit ReadinessProbe(const config::ListenAddress& admin)
      : pool_({.host = admin.address.to_string(), .port = admin.port}) {
    adopt(ask());
  }

  std::string problem;  // empty if the proxy is ready

 private:
  static constexpr auto patience = std::chrono::seconds(2);

  io::Task<> ask() {
    using io::Flow;
    transport::UpstreamStream& admin =
        pool_.open(*this, {.connect_timeout = patience, .header_size = 4096});
    const Flow flow = co_await get(*this, admin, "/readyz", io::now() + patience);
    if (flow != Flow::ready) {
      problem = flow == Flow::blocked ? "no answer in time" : admin.failure().cause;
    } else if (admin.response().status != 200) {
      problem = fmt::format("/readyz answers {}", admin.response().status);
    }
    admin.close();
  }

  void on_done() override { io::Loop::current().stop(); }

  transport::Pool pool_;
};

}  // namespace

void check_health(const std::string& admin_listen) {
  const config::ListenAddress admin = config::parse_listen_option("--admin-listen", admin_listen);
  io::Loop loop;
  const ReadinessProbe probe(admin);
  loop.run();
  if (!probe.problem.empty()) {
    throw std::runtime_error(fmt::format("not ready at {}: {}", admin.to_string(), probe.problem));
  }
}

}  // namespace spillway::app
