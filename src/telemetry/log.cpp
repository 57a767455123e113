#include "spillway/telemetry/log.hpp"

#include <fmt/chrono.h>
#include <spdlog/async.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <boost/json/serialize.hpp>
#include <future>

namespace spillway::telemetry {
namespace {

// Each has its own thread, so that a blocked access log does not silence events.
class Channel {
 public:
  explicit Channel(spdlog::sink_ptr sink)
      : logger_(std::make_shared<spdlog::async_logger>(
            "", std::move(sink), thread_, spdlog::async_overflow_policy::overrun_oldest)) {
    logger_->set_formatter(std::make_unique<spdlog::pattern_formatter>(
        "%v", spdlog::pattern_time_type::utc, /*eol=*/""));
  }

  // When the queue is full the newest lines are dropped here, where they can be counted.
  void write(std::string_view lines, std::size_t count) {
    if (thread_->queue_size() >= queue_size) {
      dropped += count;
    } else {
      logger_->log(spdlog::level::info, lines);
    }
  }

  static inline std::atomic<std::uint64_t> dropped{0};

 private:
  static constexpr std::size_t queue_size = 256;
  static constexpr std::size_t room_for_races = 64;
  std::shared_ptr<spdlog::details::thread_pool> thread_ =
      std::make_shared<spdlog::details::thread_pool>(queue_size + room_for_races, 1);
  std::shared_ptr<spdlog::async_logger> logger_;
};

std::optional<Channel> event_channel;
std::optional<Channel> access_channel;
std::atomic<Level> least_level{Level::info};
std::atomic<config::LogSettings::Format> line_format{};

std::string time_text() {
  const auto now = std::chrono::system_clock::now();
  const auto millis = std::chrono::floor<std::chrono::milliseconds>(now.time_since_epoch());
  return fmt::format("{:%FT%T}.{:03}Z", fmt::gmtime(std::chrono::system_clock::to_time_t(now)),
                     millis.count() % 1000);
}

std::string without_controls(std::string_view message) {
  std::string text(message);
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
  return text;
}

}  // namespace

void configure_logs(const config::LogSettings& settings) {
  least_level = settings.level;
  line_format = settings.format;
  if (!event_channel) event_channel.emplace(std::make_shared<spdlog::sinks::stderr_sink_st>());
  if (settings.access && !access_channel) {
    access_channel.emplace(std::make_shared<spdlog::sinks::stdout_sink_st>());
  }
}

bool close_logs() {
  std::packaged_task close([] {
    event_channel.reset();
    access_channel.reset();
  });
  const std::future<void> closed = close.get_future();
  std::thread(std::move(close)).detach();
  return closed.wait_for(std::chrono::seconds(1)) == std::future_status::ready;
}

void log(Level level, std::string_view message) {
  if (level < least_level) return;
  const std::string_view name = config::name_of(level);
  event_channel->write(
      line_format == config::LogSettings::Format::json
          ? fmt::format("{{\"time\":\"{}\",\"level\":\"{}\",\"message\":{}}}\n", time_text(), name,
                        boost::json::serialize(boost::json::string_view(message)))
          : fmt::format("{} {:5} {}\n", time_text(), name, without_controls(message)),
      1);
}

void log_access(std::string_view lines, std::size_t count) {
  access_channel->write(lines, count);
}

std::uint64_t dropped_log_lines() {
  return Channel::dropped;
}

}  // namespace spillway::telemetry
