#include "membership.hpp"

#include <unistd.h>

#include <array>
#include <climits>

namespace spillway::app {
namespace {

std::string address_for_others(const config::ListenAddress& listen) {
  if (listen.address != http::Address() && listen.address != http::Address::parse("0.0.0.0")) {
    return listen.to_string();
  }
  std::array<char, HOST_NAME_MAX + 1> host{};
  ::gethostname(host.data(), HOST_NAME_MAX);
  return host.data() + (':' + std::to_string(listen.port));
}

}  // namespace

void Membership::follow(admission::Engine& engine, const config::Settings& settings,
                        const std::shared_ptr<const io::TlsContext>& tls,
                        const config::ListenAddress& listen) {
  const std::optional<routing::HashSecret>& secret = settings.rules.cluster_secret;
  // Later, this thread has health checks to answer.
  const bool is_start_up = !std::exchange(has_started_, true);
  if (settings.cluster != settings_ || secret != secret_ || tls != tls_) {
    const telemetry::ProcessFigures::Cluster so_far = figures();
    former_ = {.outages = so_far.outages, .redis_calls = so_far.redis_calls};
    member_.reset();
    settings_ = settings.cluster;
    secret_ = secret;
    tls_ = tls;
    if (!settings_) return;
    member_ =
        cluster::join(engine, *settings_, *secret, tls,
                      settings_->address.empty() ? address_for_others(listen) : settings_->address);
    if (is_start_up) member_->await_redis();
  }
  if (member_) member_->set_rules_version(settings.version);
}

telemetry::ProcessFigures::Cluster Membership::figures() const {
  if (!member_) return former_;
  return {member_->connected(), member_->replica_count(), former_.outages + member_->outages(),
          former_.redis_calls + member_->redis_calls()};
}

}  // namespace spillway::app
