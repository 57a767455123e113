#include "spillway/io/loop.hpp"

#include <boost/asio/post.hpp>

#include "reactor.hpp"

namespace spillway::io {

namespace asio = boost::asio;

Loop::Loop() : reactor_(std::make_unique<Reactor>()), now_(Instant::clock::now()) {
  current_loop = this;
}

Loop::~Loop() {
  reactor_.reset();
  current_loop = nullptr;
}

void Loop::run() {
  // Activities that keep waking each other must not starve the sockets.
  constexpr int runs_between_polls = 64;
  while (!stopped_) {
    set_alarm();
    if (ready_.empty()) {
      reactor_->context.run_one();
    } else {
      reactor_->context.poll();
    }
    for (int runs = 0; runs < runs_between_polls && !ready_.empty(); ++runs) {
      Activity& activity = ready_.front();
      ready_.pop_front();
      now_ = Instant::clock::now();
      activity.run();
    }
  }
  stopped_ = false;
}

void Loop::post(std::function<void()> function) {
  asio::post(reactor_->context, [this, function = std::move(function)] {
    now_ = Instant::clock::now();
    function();
  });
}

void Loop::wake_from_any_thread(Activity& activity) {
  if (current_loop == this) {
    activity.wake();
    return;
  }
  const std::scoped_lock lock(mailbox_mutex_);
  if (mailbox_.empty()) asio::post(reactor_->context, [this] { empty_mailbox(); });
  mailbox_.push_back(&activity);
}

void Activity::wake_first() {
  ready_hook_.unlink();
  Loop::current().ready_.push_front(*this);
}

void Activity::wake_after_events() {
  if (ready_hook_.is_linked()) return;
  Loop& loop = Loop::current();
  if (loop.deferred_.empty()) {
    asio::post(loop.reactor_->context,
               [&loop] { loop.ready_.splice(loop.ready_.end(), loop.deferred_); });
  }
  loop.deferred_.push_back(*this);
}

void Loop::forget(Activity& activity) {
  const std::scoped_lock lock(mailbox_mutex_);
  std::erase(mailbox_, &activity);
}

void Loop::empty_mailbox() {
  const std::scoped_lock lock(mailbox_mutex_);
  for (Activity* activity : mailbox_) activity->wake();
  mailbox_.clear();
}

void Loop::schedule(Activity& activity) {
  activity.timer_hook_.unlink();
  activity.timer_due_ = activity.deadline_;
  if (activity.deadline_ != never) timers_.insert(activity);
}

void Loop::set_alarm() {
  if (timers_.empty()) return;
  const Instant due = std::max(timers_.begin()->timer_due_, earliest_alarm_);
  if (due >= alarm_) return;
  alarm_ = due;
  reactor_->alarm.expires_at(alarm_);
  reactor_->alarm.async_wait([this](const boost::system::error_code& error) {
    if (!error) on_alarm();
  });
}

void Loop::on_alarm() {
  // An alarm costs as much as a request, so deadlines that crowd together share one.
  constexpr auto least_alarm_interval = std::chrono::microseconds(250);
  alarm_ = never;
  now_ = Instant::clock::now();
  earliest_alarm_ = now_ + least_alarm_interval;
  while (!timers_.empty() && timers_.begin()->timer_due_ <= now_) {
    Activity& activity = *timers_.begin();
    if (activity.deadline_ <= now_) {
      activity.deadline_ = never;
      activity.wake();
    }
    schedule(activity);
  }
}

}  // namespace spillway::io
