#include "spillway/io/loop.hpp"

#include <gtest/gtest.h>

#include <deque>
#include <string>
#include <thread>

#include "spillway/io/task.hpp"

namespace spillway::io {
namespace {

using namespace std::chrono_literals;

TEST(Loop, RunsActivitiesInTheOrderOfTheirLatestDeadlines) {
  Loop loop;
  std::string order;
  Callback moved_later([&] { order += 'l'; });
  Callback moved_sooner([&] { order += 's'; });
  Callback cancelled([&] { order += 'c'; });
  Callback last([&] { loop.stop(); });
  const Instant start = now();
  moved_later.wake_at(start + 1ms);
  moved_later.wake_at(start + 3ms);
  moved_sooner.wake_at(start + 1h);
  moved_sooner.wake_at(start + 2ms);
  cancelled.wake_at(start + 1ms);
  cancelled.wake_at(never);
  last.wake_at(start + 4ms);
  loop.run();
  EXPECT_EQ(order, "sl");
  EXPECT_GE(now(), start + 4ms);
}

TEST(Loop, CrowdedDeadlinesAreAllMetAndNoneEarly) {
  constexpr int count = 200;
  Loop loop;
  const Instant start = now();
  int woken = 0;
  std::deque<Callback> waiters;
  for (int i = 0; i < count; ++i) {
    const Instant deadline = start + 1ms + i * 10us;
    waiters
        .emplace_back([&, deadline] {
          EXPECT_GE(now(), deadline);
          if (++woken == count) loop.stop();
        })
        .wake_at(deadline);
  }
  loop.run();
  EXPECT_EQ(woken, count);
}

TEST(Loop, AnActivityThatNeverRestsStarvesNoOther) {
  Loop loop;
  int spins = 0;
  Callback spinner([&] {
    ++spins;
    spinner.wake();
  });
  Callback stopper([&] { loop.stop(); });
  spinner.wake();
  std::jthread other([&] { loop.wake_from_any_thread(stopper); });
  loop.run();
  EXPECT_GT(spins, 0);
}

TEST(Loop, AForgottenActivityIsNotWoken) {
  Loop loop;
  bool woken = false;
  Callback forgotten([&] { woken = true; });
  Callback stopper([&] { loop.stop(); });
  std::jthread([&] {
    loop.wake_from_any_thread(forgotten);
    loop.wake_from_any_thread(stopper);
  }).join();
  loop.forget(forgotten);
  loop.run();
  EXPECT_FALSE(woken);
}

class Adder final : public Routine {
 public:
  void start() { adopt(add()); }
  int sum = 0;

 private:
  Task<int> after_pauses(int pauses) {
    for (int i = 0; i < pauses; ++i) co_await pause(now());
    co_return pauses + 1;
  }
  Task<> add() {
    for (int pauses = 0; pauses < 4; ++pauses) sum += co_await after_pauses(pauses);
  }
  void on_done() override { Loop::current().stop(); }
};

TEST(Routine, NestedTasksReturnTheirResultsWhetherOrNotTheyPause) {
  Loop loop;
  Adder adder;
  adder.start();
  EXPECT_EQ(adder.sum, 1);
  loop.run();
  EXPECT_EQ(adder.sum, 10);
}

}  // namespace
}  // namespace spillway::io
