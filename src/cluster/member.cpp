#include "spillway/cluster/member.hpp"

#include <fmt/format.h>
#include <sodium.h>

#include "courier.hpp"
#include "roll_call.hpp"
#include "spillway/io/loop_thread.hpp"
#include "spillway/telemetry/log.hpp"

namespace spillway::cluster {
namespace {

using telemetry::Level;
using telemetry::log;

class RedisMember final : public Member, private io::Activity {
 public:
  RedisMember(admission::Engine& engine, Target target, std::string address)
      : target_(std::move(target)),
        has_tried_(news_.has_tried.get_future()),
        roll_call_(target_, std::move(address), *this),
        courier_("spillway-leases", engine, target_, news_),
        replicas_(target_.settings.replicas) {}

  void await_redis() override { has_tried_.wait_for(std::chrono::milliseconds(500)); }

  const std::string& own_id() const override { return target_.identity.replica; }
  bool connected() const override { return state_ == State::connected; }
  std::uint64_t outages() const override { return outages_; }
  std::uint32_t replica_count() const override { return replicas_; }
  std::uint64_t redis_calls() const override { return news_.calls + roll_call_.calls(); }

  void set_rules_version(std::string version) override {
    roll_call_.own().rules_version = std::move(version);
  }
  void set_figures(std::string json) override {
    roll_call_.own().figures = json.size() <= max_figures_size ? std::move(json) : "";
  }
  const std::vector<Heartbeat>& heartbeats() override { return roll_call_.heartbeats(); }

  bool set_note(const std::string& name, std::string value, Duration time_to_live) override {
    return roll_call_.write_note(name, {std::move(value), io::now() + time_to_live});
  }
  void erase_note(const std::string& name) override { roll_call_.write_note(name, {}); }
  const Notes& notes() const override { return roll_call_.notes(); }

 private:
  enum class State : std::uint8_t { starting, connected, away };

  void run() override {
    if (const std::uint32_t count = roll_call_.replicas();
        count != std::exchange(replicas_, count)) {
      courier_.post([count](Courier& courier) { courier.set_replicas(count); });
    }
    follow_connection();
    report_stalls();
  }

  void follow_connection() {
    const std::string redis = target_.settings.redis.to_string();
    if (roll_call_.is_heard() && news_.is_up) {
      if (std::exchange(state_, State::connected) == State::connected) return;
      stalls_reported_ = news_.stalls;
      log(Level::info,
          fmt::format("joined cluster {} through Redis at {}", target_.settings.name, redis));
      return;
    }
    // The courier's link is most likely about to come up too.
    if (roll_call_.is_heard()) wake_at(io::now() + std::chrono::milliseconds(50));
    if (state_ == State::starting && (roll_call_.is_heard() || roll_call_.trouble().empty()))
      return;

    const std::string cause =
        roll_call_.is_heard() ? "the link for leases is down" : roll_call_.trouble();
    const bool is_new = std::exchange(state_, State::away) != State::away;
    if (is_new) ++outages_;
    if (!is_new && (cause == cause_ || roll_call_.is_heard())) return;
    cause_ = cause;
    log(Level::warn, fmt::format("Redis at {} is unavailable: {}; until it is back, this replica "
                                 "keeps to its share of each cluster limit, 1/{}",
                                 redis, cause, replicas_));
  }

  void report_stalls() {
    const std::uint64_t stalls = news_.stalls;
    // One is the beginning of every outage, or a hiccup.
    if (!connected() || stalls < stalls_reported_ + 2 || io::now() < next_stall_report_) return;
    next_stall_report_ = io::now() + std::chrono::minutes(1);
    log(Level::warn, fmt::format("Redis was slower than cluster.timeout {} times, and this "
                                 "replica's share decided meanwhile",
                                 stalls - std::exchange(stalls_reported_, stalls)));
  }

  const Target target_;
  CourierNews news_;
  std::future<void> has_tried_;
  RollCall roll_call_;
  io::LoopThread<Courier> courier_;
  std::uint32_t replicas_;
  State state_ = State::starting;
  std::string cause_;
  std::uint64_t outages_ = 0;
  std::uint64_t stalls_reported_ = 0;
  Instant next_stall_report_;
};

}  // namespace

std::unique_ptr<Member> join(admission::Engine& engine, const config::ClusterSettings& settings,
                             const routing::HashSecret& secret,
                             std::shared_ptr<const io::TlsContext> tls, std::string address) {
  std::uint64_t id = 0;
  randombytes_buf(&id, sizeof id);
  return std::make_unique<RedisMember>(
      engine, Target{settings, std::move(tls), {settings.name, secret, fmt::format("{:016x}", id)}},
      std::move(address));
}

}  // namespace spillway::cluster
