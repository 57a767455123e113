// Heartbeats and notes, between two members on one loop and a real Redis.
#include <gtest/gtest.h>
#include <spawn.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>

#include "cluster/headcount.hpp"
#include "cluster/notebook.hpp"
#include "cluster/silence.hpp"
#include "spillway/cluster/member.hpp"
#include "spillway/telemetry/log.hpp"

namespace spillway::cluster {
namespace {

using namespace std::chrono_literals;

class TwoMembers : public testing::Test {
 protected:
  TwoMembers() {
    telemetry::configure_logs({.level = telemetry::Level::error});
    start_redis();
    const config::ClusterSettings settings{.redis = {.socket_path = socket}, .name = "test"};
    a = join(engines[0], settings, {}, nullptr, "a:80");
    b = join(engines[1], settings, {}, nullptr, "b:80");
  }
  ~TwoMembers() override {
    kill_redis();
    std::filesystem::remove(socket);
  }

  void start_redis() {
    std::array<const char*, 10> words{"redis-server", "--port", "0", "--unixsocket",
                                      socket.c_str(), "--save", "",  "--logfile",
                                      "/dev/null"};
    EXPECT_EQ(::posix_spawnp(&redis, words[0], nullptr, nullptr, const_cast<char**>(words.data()),
                             environ),
              0);
  }

  void kill_redis() {
    if (redis <= 0) return;
    ::kill(redis, SIGKILL);
    ::waitpid(std::exchange(redis, 0), nullptr, 0);
  }

  bool eventually(const std::function<bool()>& condition) {
    io::Callback stop([this] { loop.stop(); });
    for (int turns = 0; turns < 2000 && !condition(); ++turns) {
      stop.wake_at(Instant::clock::now() + 10ms);
      loop.run();
    }
    return condition();
  }

  std::string socket = testing::TempDir() + "spillway-redis-" + std::to_string(::getpid());
  pid_t redis = 0;
  io::Loop loop;
  std::array<admission::Engine, 2> engines{admission::Engine({}, {}), admission::Engine({}, {})};
  std::unique_ptr<Member> a;
  std::unique_ptr<Member> b;
};

TEST_F(TwoMembers, SeeEachOthersHeartbeatsUntilOneLeaves) {
  a->set_rules_version("v7");
  a->set_figures("{\n\"x\": 1}");
  ASSERT_TRUE(eventually([&] { return b->heartbeats().size() == 2 && b->replica_count() == 2; }));
  const Heartbeat seen = *std::ranges::find(b->heartbeats(), a->own_id(), &Heartbeat::id);
  EXPECT_EQ(seen.address, "a:80");
  EXPECT_EQ(seen.rules_version, "v7");
  EXPECT_EQ(seen.figures, "{\n\"x\": 1}");
  EXPECT_LT(std::chrono::abs(io::now() - seen.sent), 5s);
  a.reset();
  EXPECT_TRUE(eventually([&] { return b->heartbeats().size() == 1; }));
}

TEST_F(TwoMembers, ShareNotesAlsoThroughARedisThatLostThem) {
  ASSERT_TRUE(a->set_note("kept", "1 2", 1h) && a->set_note("erased", "", 1h));
  ASSERT_TRUE(eventually([&] { return b->notes().size() == 2; }));
  EXPECT_EQ(b->notes().at("kept").value, "1 2");
  EXPECT_LT(std::chrono::abs(b->notes().at("kept").expires - a->notes().at("kept").expires), 1s);
  b->erase_note("erased");
  ASSERT_TRUE(eventually([&] { return a->notes().size() == 1; }));

  const std::uint64_t outages = a->outages();
  kill_redis();
  ASSERT_TRUE(eventually([&] { return !a->connected(); }));
  EXPECT_EQ(a->outages(), outages + 1);
  a->set_note("meanwhile", "x", 1h);
  start_redis();
  EXPECT_TRUE(eventually([&] { return b->notes().contains("meanwhile"); }));
  EXPECT_TRUE(
      eventually([&] { return a->notes().contains("kept") && b->notes().contains("kept"); }));
}

TEST_F(TwoMembers, DoNotBringBackANoteThatWasErasedWhileRedisWasAway) {
  ASSERT_TRUE(a->set_note("ended", "x", 1h));
  ASSERT_TRUE(eventually([&] { return b->notes().contains("ended"); }));
  kill_redis();
  a->erase_note("ended");
  start_redis();
  EXPECT_TRUE(eventually([&] { return b->notes().empty(); }));
  EXPECT_TRUE(a->notes().empty());
  ASSERT_TRUE(b->set_note("ended", "again", 1h));
  EXPECT_TRUE(eventually([&] { return a->notes().contains("ended"); }));
}

TEST(Notebooks, AnswerAnOlderCopyWithTheirTombstoneEvenIfTheClockWentBack) {
  const Instant now{1h};
  const Records old{{"a", {{"x", now + 1h}, 50}}};
  Notebook notebook;
  notebook.adopt("1", old, now);
  notebook.write("a", {}, now, 7);
  notebook.take_unsent();
  notebook.adopt("2", old, now);
  EXPECT_TRUE(notebook.notes().empty());
  const Record sent = notebook.take_unsent().at("a");
  EXPECT_TRUE(sent.is_erased);
  EXPECT_EQ(sent.stamp, 51);
  EXPECT_EQ(sent.note.expires, now + 1h);
}

Duration time_to_stall(Silence& silence, Instant from) {
  Instant now = from;
  for (silence.listen(now); !silence.is_stall(); silence.listen(now)) now = silence.next_look();
  return now - from;
}

TEST(Silences, BecomeAStallOneLookAfterTheTimeoutAndEndWithAnyReply) {
  Silence silence(30ms);
  EXPECT_EQ(time_to_stall(silence, Instant(1h)), 31ms);
  silence.end();
  EXPECT_FALSE(silence.is_stall());
  EXPECT_EQ(time_to_stall(silence, Instant(2h)), 31ms);
}

TEST(Silences, LeaveOutAPauseOfTheListener) {
  Silence silence(30ms);
  silence.listen(Instant(1h));
  EXPECT_EQ(time_to_stall(silence, Instant(1h + 500ms)), 21ms);
}

TEST(Notebooks, AreBoundedAndForgetWhatHasExpired) {
  const Instant now{1h};
  Notebook notebook;
  EXPECT_FALSE(notebook.write("a", {std::string(Fleet::max_note_size, 'x'), now + 1s}, now, 1));
  for (std::size_t i = 0; i <= Fleet::max_notes; ++i) {
    EXPECT_EQ(notebook.write(std::to_string(i), {"", now + 1s}, now, 1), i < Fleet::max_notes);
  }
  EXPECT_TRUE(notebook.write("0", {"longer", now + 2s}, now, 1));
  notebook.expire(now + 1s);
  EXPECT_EQ(notebook.notes().size(), 1);
}

TEST(Headcounts, RiseAtOnceAndFallOnTheThirdLowerReadingInARow) {
  Headcount count(2);
  for (const auto& [reading, value] : {std::pair(5, 5), {1, 5}, {4, 5}, {4, 4}, {1, 4}, {1, 4}}) {
    count.observe(reading);
    EXPECT_EQ(count.value(), value);
  }
  count.interrupt();
  count.observe(1);
  EXPECT_EQ(count.value(), 4);
}

}  // namespace
}  // namespace spillway::cluster
