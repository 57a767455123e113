// One thread's event loop, and the activities that it runs. An activity is told only that
// something may have changed, and looks for itself, so a needless wake-up does no harm. Unless a
// function says otherwise, only the loop's thread may call it.
#pragma once

#include <boost/intrusive/list.hpp>
#include <boost/intrusive/set.hpp>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "spillway/limit/time.hpp"

namespace spillway::io {

using AutoUnlink = boost::intrusive::link_mode<boost::intrusive::auto_unlink>;
using ListHook = boost::intrusive::list_member_hook<AutoUnlink>;
template <class Item, ListHook Item::* hook>
using List = boost::intrusive::list<Item, boost::intrusive::member_hook<Item, ListHook, hook>,
                                    boost::intrusive::constant_time_size<false>>;

class Activity {
 public:
  Activity() = default;
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  virtual ~Activity() = default;

  void wake();
  // Ahead of all that are ready.
  void wake_first();
  // After the events that are already known, so that work which they cause is done in one go.
  void wake_after_events();
  // Replaces the deadline. Moving it later costs a store: the timer finds out when it fires.
  // Deadlines that crowd together are met up to 250 µs late.
  void wake_at(Instant deadline);

 private:
  friend class Loop;
  virtual void run() = 0;

  ListHook ready_hook_;
  boost::intrusive::set_member_hook<AutoUnlink, boost::intrusive::optimize_size<true>> timer_hook_;
  Instant deadline_ = never;
  Instant timer_due_ = never;
};

class Callback final : public Activity {
 public:
  explicit Callback(std::function<void()> function) : function_(std::move(function)) {}

 private:
  void run() override { function_(); }
  std::function<void()> function_;
};

class Loop {
 public:
  // Becomes the calling thread's loop.
  Loop();
  ~Loop();
  static Loop& current() { return *current_loop; }

  // When the running activity was started.
  Instant now() const { return now_; }
  struct Reactor;
  Reactor& reactor() { return *reactor_; }

  void run();
  void stop() { stopped_ = true; }

  // Any thread may call these two.
  void post(std::function<void()> function);
  void wake_from_any_thread(Activity& activity);
  // An activity that other threads wake calls this before it is destroyed.
  void forget(Activity& activity);

 private:
  friend class Activity;
  struct DueOf {
    using type = Instant;  // NOLINT(readability-identifier-naming): Boost.Intrusive's name
    Instant operator()(const Activity& activity) const { return activity.timer_due_; }
  };
  using Timers = boost::intrusive::multiset<
      Activity,
      boost::intrusive::member_hook<Activity, decltype(Activity::timer_hook_),
                                    &Activity::timer_hook_>,
      boost::intrusive::key_of_value<DueOf>, boost::intrusive::constant_time_size<false>>;

  void schedule(Activity& activity);
  void set_alarm();
  void on_alarm();
  void empty_mailbox();

  static constinit inline thread_local Loop* current_loop = nullptr;

  std::unique_ptr<Reactor> reactor_;
  Instant now_;
  Instant alarm_ = never;
  Instant earliest_alarm_;
  bool stopped_ = false;
  List<Activity, &Activity::ready_hook_> ready_;
  List<Activity, &Activity::ready_hook_> deferred_;
  Timers timers_;
  std::mutex mailbox_mutex_;
  std::vector<Activity*> mailbox_;
};

inline Instant now() {
  return Loop::current().now();
}

inline void Activity::wake() {
  if (!ready_hook_.is_linked()) Loop::current().ready_.push_back(*this);
}

inline void Activity::wake_at(Instant deadline) {
  deadline_ = deadline;
  if (deadline < timer_due_) Loop::current().schedule(*this);
}

}  // namespace spillway::io
