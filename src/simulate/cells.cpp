// The part of Columns that turns one record's cells into an entry.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "columns.hpp"
#include "text.hpp"

namespace spillway::simulate {
namespace {

using Text = Entry::Text;

constexpr double longest_duration = 366 * 86'400e9;

bool stands_for_no_number(std::string_view cell) {
  if (!cell.empty() && is_digit(cell[0])) return false;
  const std::string word = folded(cell);
  return cell.empty() || word == "null" || word == "na" || word == "nan" || word == "none";
}

// nginx lists a value for each upstream that it tried, and the last one answered.
std::string_view last_listed(std::string_view cell) {
  const std::size_t comma = cell.rfind(", ");
  return comma == std::string_view::npos ? cell : cell.substr(comma + 2);
}

bool is_time_of_day(std::string_view cell) {
  return cell.substr(0, 3).find(':') != std::string_view::npos;
}

}  // namespace

// Logs write "-" for nothing.
std::string_view Columns::cell(std::size_t field) const {
  const std::string_view text = fields_[field].cell;
  return text == "-" ? std::string_view() : text;
}

std::string_view Columns::make_entry(Entry& entry) {
  entry.texts.clear();
  entry = {.texts = std::move(entry.texts)};
  std::string_view problem = is_own_ ? read_own_outcome(entry) : "";
  if (problem.empty()) problem = read_time(entry);
  if (problem.empty()) problem = read_request(entry);
  return problem.empty() ? read_answer(entry) : problem;
}

std::string_view Columns::read_time(Entry& entry) {
  std::string_view text = cell(time);
  if (!cell(date).empty() && (fields_[time].fit.rank == no_rank || is_time_of_day(text))) {
    text = stripped(joined_.assign(cell(date)).append(" ").append(text));
  }
  if (text.empty()) return "it has no time; if the column has another name, add --column time=NAME";
  const Moment& moment = times_.read(text, fields_[time].fit.unit);
  if (moment.is_ambiguous) {
    throw Error(fmt::format("in \"{}\", {}", printable(text, 60), moment.problem));
  }
  entry.time = moment.time;
  entry.grain = moment.grain;
  return moment.problem;
}

std::string_view Columns::read_request(Entry& entry) {
  std::string_view verb = cell(method);
  std::string_view target = cell(path);
  std::string_view authority = cell(host);
  std::string_view line = cell(request);
  const bool target_is_line = target.empty() || target.data() == line.data();
  if (const std::size_t space = line.find(' '); space != std::string_view::npos) {
    saw_request_line_ = true;
    if (verb.empty()) verb = line.substr(0, space);
    line = http::trim(line.substr(space));
    if (target_is_line) target = line.substr(0, line.rfind(" HTTP/"));
  } else if (target_is_line && !line.empty() && !line.starts_with('/') && saw_request_line_) {
    return "it has no request line";
  }
  if (target.empty() && !fields_[path].assumed && (fields_[path].is_wanted || saw_request_line_) &&
      has("path")) {
    return "it has no path";
  }
  if (const std::size_t scheme = target.substr(0, 8).find("://");
      scheme != std::string_view::npos && !target.starts_with('/')) {
    target.remove_prefix(scheme + 3);
    const std::size_t end = std::min(target.find_first_of("/?"), target.size());
    if (authority.empty()) authority = target.substr(0, end);
    target.remove_prefix(end);
    saw_host_ = true;
  }
  saw_query_ = saw_query_ || target.find('?') != std::string_view::npos;
  target_.assign(target.starts_with('/') || target == "*" ? "" : "/").append(target);

  fields_[ip].had_value |= !cell(ip).empty();
  entry.add(Text::client, last_listed(cell(ip)));
  entry.add(Text::method, verb.empty() ? "GET" : verb);
  if (!authority.empty()) entry.add(Text::host, authority);
  add_keys(entry);
  entry.add(Text::target, target_);
  return {};
}

// Puts each key where a request would have had it.
void Columns::add_keys(Entry& entry) {
  const auto extend_query = [&]() -> std::string& {
    return target_ += target_.find('?') == std::string::npos ? '?' : '&';
  };
  if (const std::string_view text = cell(query); !text.empty()) {
    extend_query() += text.substr(text.starts_with('?') ? 1 : 0);
  }
  for (std::size_t i = usual_count; i < fields_.size(); ++i) {
    const std::string_view value = cell(i);
    if (value.empty()) continue;
    fields_[i].had_value = true;
    std::string_view name = fields_[i].name;
    const std::string_view kind = http::take_item(name, ':');
    if (kind == "query") {
      extend_query().append(name).append("=").append(value);
    } else if (kind == "cookie") {
      entry.add(Text::request_field, "Cookie");
      entry.add(Text::value, joined_.assign(name).append("=").append(value));
    } else {
      entry.add(kind == "header" ? Text::request_field : Text::response_field, name);
      entry.add(Text::value, value);
    }
  }
}

std::optional<double> Columns::read_number(std::string_view& text) {
  const std::optional<double> number = take_number(text, decimal_mark_);
  text = stripped(text);
  return number;
}

// A column that the rules do not need cannot break a line.
std::string_view Columns::read_answer(Entry& entry) {
  if (std::string_view text = last_listed(cell(status)); !stands_for_no_number(text)) {
    const double number = read_number(text).value_or(-1);
    if (number == 0 || (number >= 100 && number < 600)) {
      entry.status = static_cast<std::uint32_t>(number);
    } else if (fields_[status].is_wanted) {
      return "the status is no HTTP status";
    }
  }
  if (std::string_view text = cell(bytes);
      fields_[bytes].is_wanted && !stands_for_no_number(text)) {
    const double number = read_number(text).value_or(-1);
    if (number < 0 || number > 1e15 || number != std::floor(number) || !text.empty()) {
      return "the size is no plain number of bytes";
    }
    entry.bytes = static_cast<std::uint64_t>(number);
  }
  std::optional<Duration> whole;
  std::optional<Duration> waited;
  if (!read_duration(duration, entry.latency) ||
      (is_own_ && !(read_duration(whole_duration, whole) && read_duration(wait, waited)))) {
    return "the duration is no plain number like 1234.5, or 20ms";
  }
  if (whole && (waited || !entry.latency)) {
    const Duration known = waited.value_or(Duration()) + entry.latency.value_or(Duration());
    entry.rest = std::max(*whole - known, Duration());
  }
  return {};
}

bool Columns::read_duration(std::size_t field, std::optional<Duration>& out) {
  std::string_view text = last_listed(cell(field));
  if (text.empty() || stands_for_no_number(text)) return true;
  const std::optional<double> number = read_number(text);
  const double unit = text.empty() ? fields_[field].fit.unit : unit_named(text).value_or(0);
  if (number && text.empty() && unit == 0) return duration_lacks_unit_ = true;
  if (!number || unit == 0 || *number * unit > longest_duration) return false;
  out = Duration(std::llround(*number * unit));
  return true;
}

std::string_view Columns::read_own_outcome(Entry& entry) {
  for (std::size_t i = 0; i < http::Outcome::count; ++i) {
    if (cell(outcome) == http::Outcome(i).name()) entry.outcome = static_cast<std::uint8_t>(i);
  }
  return entry.outcome ? "" : "it tells of no request";
}

}  // namespace spillway::simulate
