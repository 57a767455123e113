#include "rule.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json/serialize.hpp>
#include <boost/json/stream_parser.hpp>
#include <charconv>
#include <cmath>

#include "spelling.hpp"
#include "spillway/http/text.hpp"

namespace spillway::sentinel {
namespace {

namespace json = boost::json;

constexpr std::size_t most_fields = 200;

// So that "limit_app" is "limitApp".
std::string plain_name(std::string_view name) {
  std::string plain = lower_case(name);
  std::erase_if(plain, [](char c) { return c == '_' || c == '-' || c == ' '; });
  return plain;
}

json::value parse_file(const RuleFile& file) {
  std::string_view text = file.text;
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  if (text.substr(0, 4).find('\0') != std::string_view::npos) {
    throw Error(file.name + ": is not UTF-8 text; save it in that encoding");
  }
  if (text.find_first_not_of(" \t\r\n") == std::string_view::npos) {
    throw Error(file.name + ": is empty; a file with no rules holds []");
  }
  json::parse_options lenient;
  lenient.allow_comments = lenient.allow_trailing_commas = true;
  json::stream_parser parser({}, lenient);
  boost::system::error_code error;
  const std::string_view read = text.substr(0, parser.write(text.data(), text.size(), error));
  if (!error) parser.finish(error);
  if (!error) return parser.release();
  const std::string_view rest = text.substr(read.size(), 20);
  const std::string place =
      rest.empty() ? "its end" : fmt::format("{:?}", rest.substr(0, rest.find_first_of("\r\n", 1)));
  throw Error(fmt::format("{}:{}:{}: is not valid JSON in UTF-8: {} at {}", file.name,
                          std::ranges::count(read, '\n') + 1, read.size() - read.rfind('\n'),
                          error.message(), place));
}

// The dashboard nests some rules under "rule", beside its own fields.
json::object unnested(json::object object) {
  const json::value* inner = object.if_contains("rule");
  if (inner == nullptr || !inner->is_object()) return object;
  json::object rule = inner->get_object();
  for (const auto& member : object) {
    if (member.key() != "rule") rule.emplace(member.key(), member.value());
  }
  return rule;
}

}  // namespace

Rule::Rule(json::object fields, std::string place)
    : fields_(std::move(fields)), place_(std::move(place)) {
  if (fields_.size() > most_fields) throw Error(place_ + ": has too many fields to be a rule");
  pass_over({"id", "app", "ip", "port", "gmtCreate", "gmtModified"});
}

const json::value* Rule::find(std::string_view name) const {
  if (const json::value* exact = fields_.if_contains(name))
    return exact->is_null() ? nullptr : exact;
  const std::string wanted = plain_name(name);
  for (const auto& member : fields_) {
    if (!member.value().is_null() && plain_name(member.key()) == wanted) return &member.value();
  }
  return nullptr;
}

const json::value* Rule::take(std::string_view name) {
  read_.insert(plain_name(name));
  return find(name);
}

bool Rule::has(std::string_view name) const {
  return find(name) != nullptr;
}

bool Rule::has_any(Names names) const {
  return std::ranges::any_of(names, [&](std::string_view name) { return has(name); });
}

double Rule::number(std::string_view name, std::optional<double> usual) {
  const std::string written = text(name);
  if (written.empty() && !usual) reject(name, "is missing");
  if (written.empty()) return *usual;
  double number = 0;
  const char* last = written.data() + written.size();
  const auto [end, error] = std::from_chars(written.data(), last, number);
  if (error != std::errc() || end != last || !std::isfinite(number)) reject(name, "is no number");
  return number;
}

int Rule::choice(std::string_view name, int usual, int last) {
  const double value = number(name, usual);
  if (value < 0 || value > last || value != std::floor(value)) {
    reject(name, fmt::format("must be a whole number from 0 to {}", last));
  }
  return static_cast<int>(value);
}

bool Rule::flag(std::string_view name) {
  const std::string word = lower_case(text(name, "false"));
  if (word != "true" && word != "false" && word != "1" && word != "0") {
    reject(name, "must be true or false");
  }
  return word == "true" || word == "1";
}

std::string Rule::text(std::string_view name, std::string_view usual) {
  const json::value* value = take(name);
  if (value == nullptr) return std::string(usual);
  if (value->is_structured()) reject(name, "must be a single value");
  // Fifteen digits drop the noise that parsing adds to a fraction.
  if (value->is_double()) return fmt::format("{:.15g}", value->get_double());
  if (!value->is_string()) return json::serialize(*value);
  const std::string_view trimmed = http::trim(value->get_string());
  return std::string(trimmed.empty() ? usual : trimmed);
}

std::vector<Rule> Rule::parts(std::string_view name) {
  std::vector<Rule> found;
  const json::value* value = take(name);
  if (value == nullptr) return found;
  const auto add = [&](const json::value& item) {
    if (!item.is_object()) reject(name, "must hold objects");
    found.emplace_back(item.get_object(), fmt::format("{}, in {}", place_, name));
  };
  if (value->is_array()) {
    std::ranges::for_each(value->get_array(), add);
  } else {
    add(*value);
  }
  return found;
}

void Rule::pass_over(Names names) {
  for (const std::string_view name : names) read_.insert(plain_name(name));
}

std::vector<std::string> Rule::unread() const {
  std::vector<std::string> names;
  for (const auto& member : fields_) {
    if (member.value().is_null() || read_.contains(plain_name(member.key()))) continue;
    names.emplace_back(member.key());
  }
  return names;
}

void Rule::reject(std::string_view name, std::string_view cause) const {
  const json::value* value = find(name);
  throw Error(
      one_line(fmt::format("{}: {}{} {}", place_, name,
                           value ? " " + json::serialize(*value).substr(0, 60) : "", cause)));
}

std::vector<Rule> read_rules(const RuleFile& file) {
  json::value root = parse_file(file);
  // The dashboard's API wraps the list in "data".
  if (root.is_object() && root.get_object().contains("data")) root = json::value(root.at("data"));
  json::array items;
  if (root.is_array()) {
    items = std::move(root.get_array());
  } else {
    items.push_back(std::move(root));
  }
  std::vector<Rule> rules;
  for (json::value& item : items) {
    std::string place = fmt::format("{}, rule {}", file.name, rules.size() + 1);
    if (!item.is_object())
      throw Error(place + ": is no object; the file must hold a list of rules");
    rules.emplace_back(unnested(std::move(item.get_object())), std::move(place));
  }
  return rules;
}

}  // namespace spillway::sentinel
