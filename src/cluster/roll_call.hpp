// Sends this replica's heartbeat once a second, and learns from the answer of the others and of the
// notes. Only one is out at a time. The main thread's.
#pragma once

#include "headcount.hpp"
#include "link.hpp"
#include "notebook.hpp"

namespace spillway::cluster {

class RollCall final : private io::Activity {
 public:
  // `target` outlives it. `owner` is woken whenever anything may have changed.
  RollCall(const Target& target, std::string address, io::Activity& owner);
  // Takes this replica off the roll, if Redis can be reached at once.
  ~RollCall() override;

  bool is_heard() const { return is_heard_ && link_.is_up(); }
  const std::string& trouble() const { return link_.trouble(); }
  std::uint32_t replicas() const { return headcount_.value(); }
  std::uint64_t calls() const { return calls_; }

  Heartbeat& own() { return own_; }
  const std::vector<Heartbeat>& heartbeats();

  const Notes& notes() const { return notebook_.notes(); }
  bool write_note(const std::string& name, const Note& note);

 private:
  void run() override;
  ScriptCall call_with(std::string heartbeat, const Records& changes) const;
  void beat();
  void read(const redisReply& reply, bool is_regular);

  const Target& target_;
  io::Activity& owner_;
  Link link_;
  Heartbeat own_;
  std::vector<Heartbeat> heartbeats_;
  Headcount headcount_;
  Notebook notebook_;
  Instant next_beat_;
  Instant watched_until_;
  bool is_wanted_now_ = false;
  bool is_out_ = false;
  bool is_heard_ = false;
  std::uint64_t calls_ = 0;
};

}  // namespace spillway::cluster
