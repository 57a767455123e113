#include "admin/recorder.hpp"

#include <gtest/gtest.h>

namespace spillway::admin {
namespace {

using namespace std::chrono_literals;
using http::Outcome;

struct Recording : testing::Test {
  // Routes are named by their numbers, and have two workers.
  void load(std::size_t first, std::size_t count) {
    rules.routes.clear();
    for (std::size_t i = first; i < first + count; ++i) rules.routes.push_back({std::to_string(i)});
    status.routes.resize(count);
    counters = telemetry::Counters(rules, 2, &counters);
    if (!recorder) recorder.emplace(Reading{rules, counters, status}, now, 1000);
  }
  void count(std::size_t route, Outcome outcome, std::uint64_t each_worker) const {
    for (auto& worker : *counters.routes[route].by_worker)
      worker.outcomes[outcome.index()].add(each_worker);
  }
  void pass(Duration time) { recorder->record({rules, counters, status}, now += time); }
  Samples<RouteSample> of(std::string_view route) const {
    return recorder->routes().samples(series_id(route), history_seconds);
  }

  Instant now{1h};
  routing::Rules rules;
  telemetry::Counters counters{rules, 2, nullptr};
  admission::Status status;
  std::optional<Recorder> recorder;
};

TEST_F(Recording, SpreadsAStallOverItsSecondsAndKeepsFiveMinutes) {
  load(0, 1);
  count(0, Outcome::forwarded(), 6);
  pass(3400ms);
  ASSERT_EQ(of("0").size(), 3U);
  EXPECT_EQ(of("0")[1]->admitted(), 4);
  EXPECT_EQ(recorder->unix_time(), 1003);
  EXPECT_EQ(recorder->next_due(), now + 600ms);
  pass(24h);
  EXPECT_EQ(of("0").size(), 300U);
  EXPECT_EQ(of("0").front()->admitted(), 0);
}

TEST_F(Recording, CountsARouteThatComesBackFromZero) {
  load(0, 1);
  count(0, Outcome::forwarded(), 50);
  pass(1s);
  load(1, 1);
  load(0, 1);
  count(0, Outcome::forwarded(), 2);
  pass(1s);
  EXPECT_EQ(of("0").back()->admitted(), 4);
}

TEST_F(Recording, KeepsTheTroubledAmongThousandsOfRoutesAndCountsAllInTheTotal) {
  load(0, 10'000);
  for (std::size_t i = 0; i < 10'000; ++i) count(i, Outcome::forwarded(), i < 100 ? 1 : 2);
  count(7, Outcome(http::Reason::rate_limit), 1);
  count(8, Outcome(http::Reason::upstream_timeout), 1);
  pass(1s);
  EXPECT_EQ(recorder->routes().loads(1).size(), 512U);
  EXPECT_EQ(of("7").back()->refused(), 2);
  EXPECT_EQ(of("8").back()->failed(), 2);
  EXPECT_EQ(of("8").back()->refused(), 0);
  EXPECT_FALSE(of("9").back()) << "a gap, since zero would be untrue";
  EXPECT_EQ(recorder->all_routes(1).back()->admitted(), 39'802);
}

TEST(Quantile, InterpolatesWithinABucketAndStopsAtTheLastBound) {
  Buckets buckets{};
  EXPECT_TRUE(std::isnan(quantile(buckets, 0.5)));
  buckets[7] = 98;  // 50 ms to 100 ms
  buckets.back() = 2;
  EXPECT_FLOAT_EQ(quantile(buckets, 0.49), 75);
  EXPECT_FLOAT_EQ(quantile(buckets, 0.99), 60'000);
}

}  // namespace
}  // namespace spillway::admin
