#include "world.hpp"

namespace spillway::admission {
namespace {

using Reloading = WorldTest;

TEST_F(Reloading, AnExhaustedLimitStaysExhaustedWhereverItMoves) {
  a().limits = {per_key(rate(3)), rate(99)};
  a().limits[0].name = "per-client";
  admitted_of(3);
  for (int i = 0; i < 50; ++i) {
    std::ranges::reverse(a().limits);
    std::swap(rules.routes[0], rules.routes[1]);
    load();
    engine.tick({}, now += 1s);
    ASSERT_EQ(send(), "rate_limit");
  }
}

TEST_F(Reloading, CountsCarryIntoANewOverride) {
  a().limits = {per_key(rate(3))};
  admitted_of(3);
  a().limits[0].overrides = {{.key = "k", .rate = {5, 1min}}};
  load();
  EXPECT_EQ(admitted_of(9), 2);
}

TEST_F(Reloading, BreakersSeatsAndQueuesCarryOver) {
  a().limits = {bulkhead(1)};
  app().gate = {.concurrency = 1};
  b().breaker = {.error_count = 1};
  send({"/b"}, 500);
  begin();
  Request& queued = begin({"/other"});
  app().gate.concurrency = 2;
  load();
  EXPECT_EQ(send(), "concurrency_limit");
  EXPECT_EQ(send({"/b"}), "breaker_open");
  EXPECT_TRUE(queued.woken);
  EXPECT_EQ(outcome(queued.ticket.resume(now)), "admit");
  EXPECT_EQ(status().upstreams[0].in_flight, 2U);
}

TEST_F(Reloading, ACostFromAnOlderRequestReachesTheNewRule) {
  a().limits = {per_key(rate(100))};
  a().limits[0].cost_field = "X-Tokens";
  Request& older = begin();
  a().limits[0].rate.algorithm = Algorithm::token_bucket;
  load();
  older.ticket.charge_cost(now, std::array{http::Field{"X-Tokens", "90"}});
  EXPECT_EQ(admitted_of(99), 10);
}

TEST_F(Reloading, RemovedStateLastsAsLongAsItsRequests) {
  a().limits = {per_key(rate(3)), bulkhead(1, 1s)};
  Request& holder = begin();
  Request& waiter = begin();
  a().limits.clear();
  app().name = "renamed";
  load();
  engine.tick({}, now);
  holder.ticket.finish(now);
  EXPECT_EQ(outcome(waiter.ticket.resume(now)), "admit");
  waiter.ticket.finish(now);
  EXPECT_EQ(status().tracked_keys, 1U);
  requests.clear();
  engine.tick({}, now);
  EXPECT_EQ(status().tracked_keys, 0U);
}

TEST_F(Reloading, ANamedLimitMayBecomeAnotherKind) {
  for (LimitRule rule : {rate(1), bulkhead(1), per_key(rate(1))}) {
    rule.name = "guard";
    a().limits = {rule};
    load();
    EXPECT_EQ(outcome(begin().verdict), "admit");
    EXPECT_NE(send(), "admit");
  }
}

TEST_F(Reloading, AReplacedPolicyIsFreedByATickAndNotByItsLastRequest) {
  load();
  const std::weak_ptr<const Policy> replaced = policy;
  Request& older = begin();
  load();
  engine.tick({}, now);
  older.ticket.finish(now);
  requests.clear();
  EXPECT_FALSE(replaced.expired());
  engine.tick({}, now);
  EXPECT_TRUE(replaced.expired());
}

TEST_F(Reloading, ALimitThatReturnsKeepsItsCountsOnlyIfARequestHeldThem) {
  const auto remove_and_restore = [&] {
    const auto limits = std::exchange(a().limits, {});
    for (int i = 0; i < 2; ++i) load();
    a().limits = limits;
    load();
  };
  a().limits = {per_key(rate(1))};
  Request& holder = begin();
  remove_and_restore();
  holder.ticket.finish(now);
  requests.clear();
  engine.tick({}, now);
  EXPECT_EQ(send(), "rate_limit");
  requests.clear();
  remove_and_restore();
  EXPECT_EQ(send(), "admit");
}

}  // namespace
}  // namespace spillway::admission
