#include "spillway/overload/system_guard.hpp"

#include <gtest/gtest.h>

#include <deque>
#include <utility>

namespace spillway::overload {
namespace {

using namespace std::chrono_literals;

// A request comes every millisecond, of each priority in turn. CPU use is in proportion to the
// admitted ones, and latency rises with it.
class SystemGuardTest : public testing::Test {
 protected:
  using Shares = std::array<double, priority_count>;

  // The share of each priority that was shed, while all requests together would use `demand`.
  Shares run(Duration span, double demand) {
    Shares shed{};
    for (const Instant end = now + span; now < end; now += 1ms) {
      const Duration latency = from_seconds(0.01 * (1 + slowdown * cpu));
      while (!calls.empty() && now - calls.front() >= latency) {
        guard.call_ended(now - calls.front());
        calls.pop_front();
      }
      const auto rank = static_cast<std::size_t>(now.time_since_epoch() / 1ms % 3);
      if (const auto retry_after = guard.shed(static_cast<Priority>(rank))) {
        EXPECT_GE(*retry_after, 1s);
        shed[rank] += 3ms / std::chrono::duration<double>(span);
      } else {
        guard.call_started();
        calls.push_back(now);
        used += demand / 250;
      }
      if (now.time_since_epoch() % 250ms != 0ms) continue;
      cpu = std::min(1.0, std::exchange(used, 0));
      guard.observe({.cpu = cpu, .load = 5 * cpu}, now);
    }
    return shed;
  }

  SystemGuard guard{{.cpu = 0.8}, 1};
  Instant now;
  std::deque<Instant> calls;
  double slowdown = 4;
  double used = 0;
  double cpu = 0;
};

TEST_F(SystemGuardTest, ASpikeOfOneSecondShedsNothing) {
  run(5100ms, 0.3);
  EXPECT_EQ(run(1s, 5), Shares{});
  EXPECT_EQ(run(5s, 0.3), Shares{});
}

TEST_F(SystemGuardTest, LastingLoadIsShedInProportionFromTheLowestPriority) {
  run(5s, 0.3);
  run(10s, 1);
  const Shares mild = run(10s, 1);
  EXPECT_EQ(mild[0] + mild[1], 0);
  EXPECT_NEAR(mild[2], 0.6, 0.1);

  run(5s, 1.6);
  const Shares heavy = run(5s, 1.6);
  EXPECT_LT(heavy[0], 0.01);
  EXPECT_GT(heavy[1], 0.3);
  EXPECT_GT(heavy[2], heavy[1]);
}

TEST_F(SystemGuardTest, SheddingStopsSoonAfterTheLoadDoes) {
  run(5s, 0.3);
  EXPECT_GT(run(60s, 2)[2], 0.3);
  run(3s, 0.3);
  EXPECT_EQ(run(5s, 0.3), Shares{});
}

TEST_F(SystemGuardTest, ABusyServiceInWhichNothingQueuesIsLeftAlone) {
  slowdown = 0;
  EXPECT_EQ(run(30s, 1), Shares{});
}

TEST_F(SystemGuardTest, LoadAverageAndLatencyAreThresholdsToo) {
  for (const SystemSettings& settings : {SystemSettings{.load = 4}, {.latency = 42ms}}) {
    guard.reconfigure({});
    guard.reconfigure(settings);
    EXPECT_EQ(run(5s, 0.3), Shares{});
    run(10s, 1);
    EXPECT_NEAR(run(10s, 1)[2], 0.6, 0.15);
  }
}

}  // namespace
}  // namespace spillway::overload
