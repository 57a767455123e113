#include <gtest/gtest.h>

#include <deque>
#include <map>
#include <optional>
#include <random>

#include "metered.hpp"

namespace spillway::limit {
namespace {

constexpr RateSettings per_minute{Algorithm::token_bucket, {5, 1min}};

TEST(KeyTable, AFloodOfOneOffKeysNeitherFreesAThrottledKeyNorLocksOutNewOnes) {
  Metered limit(per_minute, true);
  limit.keys.set_max_keys(1000);
  limit.burst(start, 5);
  std::mt19937_64 random(1);
  for (int i = 0; i < 50'000; ++i) {
    limit.key = random();
    ASSERT_TRUE(limit.request(start + i * 100us));
  }
  limit.key = 1;
  EXPECT_FALSE(limit.request(start + 5s));
  EXPECT_EQ(limit.keys.tracked(), 1000U);
  EXPECT_EQ(limit.keys.evicted(), 49'001U);
}

TEST(KeyTable, EvictsExactlyTheKeyNearestToFresh) {
  Metered limit({Algorithm::token_bucket, {1, 1s}}, true);
  limit.keys.set_max_keys(600);
  std::mt19937_64 random(2);
  std::map<std::uint64_t, std::uint64_t> owed;  // a multiple of 4096, plus the key to break ties
  for (int i = 0; i < 20'000; ++i) {
    limit.key = 1 + random() % 2000;
    std::uint64_t cost = 4096 * (1 + random() % 100);
    if (!owed.contains(limit.key)) {
      cost += limit.key;
      if (owed.size() == 600) {
        owed.erase(std::ranges::min_element(owed, {}, [](const auto& key) { return key.second; }));
      }
    }
    limit.owe(start, cost);
    ASSERT_EQ(limit.ready_at(start), start + std::chrono::seconds(owed[limit.key] += cost));
  }
}

TEST(KeyTable, EvictsFromTheLimitThatHoldsMost) {
  Metered flooded(per_minute, true);
  flooded.keys.set_max_keys(100);
  RateLimiter quiet(per_minute, &flooded.keys);
  for (std::uint64_t key = 0; key < 10; ++key)
    quiet.charge(flooded.allowance, key, 1, start, start);
  for (flooded.key = 0; flooded.key < 1000; ++flooded.key) flooded.burst(start, 5);
  for (std::uint64_t key = 0; key < 10; ++key) {
    EXPECT_EQ(quiet.standing(flooded.allowance, key, start).remaining, 4U);
  }
  EXPECT_EQ(flooded.keys.tracked(), 100U);
}

TEST(KeyTable, SweepsForgetOnlyFreshKeysABoundedNumberAtATime) {
  Metered limit(per_minute, true);
  for (limit.key = 0; limit.key < 20'000; ++limit.key)
    limit.burst(start, limit.key % 100 == 0 ? 5 : 1);
  limit.keys.sweep(start + 13s);
  EXPECT_GT(limit.keys.tracked(), 15'000U);
  for (int i = 0; i < 40; ++i) limit.keys.sweep(start + 13s);
  EXPECT_EQ(limit.keys.tracked(), 200U);
  EXPECT_EQ(limit.keys.evicted(), 0U);
  for (limit.key = 0; limit.key < 20'000; limit.key += 100)
    EXPECT_EQ(limit.burst(start + 13s, 5), 1);
  limit.keys.sweep(start + 1h);
  EXPECT_EQ(limit.keys.tracked(), 0U);
  EXPECT_EQ(limit.burst(start + 1h, 9), 5);
}

TEST(KeyTable, ShrinksToALoweredBound) {
  Metered limit(per_minute, true);
  for (limit.key = 0; limit.key < 500; ++limit.key) limit.request(start);
  limit.keys.set_max_keys(50);
  limit.keys.sweep(start);
  EXPECT_EQ(limit.keys.tracked(), 50U);
}

TEST(KeyTable, AskingTracksNothing) {
  Metered limit(per_minute, true);
  EXPECT_EQ(limit.ready_at(start), start);
  EXPECT_EQ(limit.keys.tracked(), 0U);
}

TEST(KeyTable, FindsTheLimitThatHoldsMostWhileLimitsComeAndGo) {
  KeyBudget keys;
  keys.set_max_keys(300);
  const Allowance allowance = allowance_of(per_minute, {});
  std::array<std::optional<RateLimiter>, 40> limits;
  std::array<std::vector<std::uint64_t>, 40> held;
  std::mt19937_64 random(3);
  for (int i = 0; i < 3000; ++i) {
    const std::size_t chosen = std::min(random() % limits.size(), random() % limits.size());
    if (!limits[chosen] || random() % 50 == 0) {
      limits[chosen].emplace(per_minute, &keys);
      held[chosen].clear();
    }
    const std::size_t most = std::ranges::max(held, {}, &std::vector<std::uint64_t>::size).size();
    const std::uint64_t key = random();
    limits[chosen]->charge(allowance, key, 1, start, start);
    std::size_t total = 1;
    for (std::size_t j = 0; j < limits.size(); ++j) {
      const auto is_forgotten = [&](std::uint64_t known) {
        return limits[j]->standing(allowance, known, start).remaining == 5;
      };
      if (std::erase_if(held[j], is_forgotten) > 0) {
        ASSERT_EQ(held[j].size() + 1, most);
      }
      total += held[j].size();
    }
    held[chosen].push_back(key);
    ASSERT_EQ(keys.tracked(), total);
  }
  EXPECT_GT(keys.evicted(), 1000U);
}

TEST(KeyTable, ASweepGoesOnWithTheLimitsThatTheLastDidNotReach) {
  KeyBudget keys;
  const Allowance allowance = allowance_of(per_minute, {});
  std::deque<RateLimiter> limits;
  for (int i = 0; i < 6000; ++i) {
    limits.emplace_back(per_minute, &keys).charge(allowance, 1, i < 5000 ? 5 : 1, start, start);
  }
  for (int i = 0; i < 3; ++i) keys.sweep(start + 13s);
  EXPECT_EQ(keys.tracked(), 5000U);
}

}  // namespace
}  // namespace spillway::limit
