#include "json.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <boost/url/parse.hpp>
#include <charconv>
#include <cmath>

namespace spillway::admin {
namespace {

// Boost.JSON would write 12.5 as 1.25E1, and people read these answers.
void append_json(std::string& text, const json::value& value) {  // NOLINT(misc-no-recursion)
  std::string_view separator;
  if (const json::object* object = value.if_object()) {
    text += '{';
    for (const auto& member : *object) {
      text += std::exchange(separator, ",");
      text += json::serialize(member.key()) + ':';
      append_json(text, member.value());
    }
    text += '}';
  } else if (const json::array* array = value.if_array()) {
    text += '[';
    for (const json::value& item : *array) {
      text += std::exchange(separator, ",");
      append_json(text, item);
    }
    text += ']';
  } else if (const double* number = value.if_double()) {
    text += std::isfinite(*number) ? fmt::to_string(std::round(*number * 1000) / 1000) : "null";
  } else {
    text += json::serialize(value);
  }
}

}  // namespace

Arguments Arguments::of_query(std::string_view target) {
  // In Boost 1.81, parse_query() reads past the end of a view.
  const auto parsed = boost::urls::parse_origin_form(target);
  if (!parsed) throw Problem(400, "The query is not percent-encoded.");
  boost::urls::encoding_opts as_in_forms;
  as_in_forms.space_as_plus = true;
  json::object values;
  for (const auto& parameter : parsed->encoded_params()) {
    if (parameter.key.empty()) continue;
    values[parameter.key.decode(as_in_forms)] = parameter.value.decode(as_in_forms);
  }
  return Arguments(std::move(values));
}

Arguments Arguments::of_body(std::string_view body) {
  if (body.starts_with("\xef\xbb\xbf")) body.remove_prefix(3);
  boost::system::error_code error;
  json::value parsed = json::parse(body, error);
  if (error) throw Problem(400, fmt::format("The body is not JSON: {}.", error.message()));
  if (!parsed.is_object()) throw Problem(400, "The body must be a JSON object.");
  return Arguments(std::move(parsed.get_object()));
}

void Arguments::allow_only(std::initializer_list<std::string_view> names) const {
  for (const auto& member : values_) {
    const std::string_view name = member.key();
    if (std::ranges::find(names, name) != names.end()) continue;
    const std::string expected =
        names.size() == 0 ? "no parameter" : fmt::format("only {}", fmt::join(names, ", "));
    throw Problem(
        400, fmt::format("{:?} means nothing here; expected {}.", name.substr(0, 64), expected));
  }
}

const json::value& Arguments::required(std::string_view name) const {
  if (!has(name)) throw Problem(400, fmt::format("\"{}\" is missing.", name));
  return values_.at(name);
}

std::string Arguments::text(std::string_view name,
                            std::optional<std::string_view> otherwise) const {
  if (otherwise && !has(name)) return std::string(*otherwise);
  const json::string* text = required(name).if_string();
  if (text == nullptr) throw Problem(400, fmt::format("\"{}\" must be a string.", name));
  return {text->begin(), text->end()};
}

std::size_t Arguments::word(std::string_view name, std::initializer_list<std::string_view> words,
                            std::optional<std::size_t> otherwise) const {
  if (otherwise && !has(name)) return *otherwise;
  const auto* const found = std::ranges::find(words, text(name));
  if (found != words.end()) return static_cast<std::size_t>(found - words.begin());
  throw Problem(400, fmt::format("\"{}\" must be one of {}.", name, fmt::join(words, ", ")));
}

double Arguments::number(std::string_view name, double least, double most,
                         std::optional<double> otherwise) const {
  if (otherwise && !has(name)) return *otherwise;
  const json::value& value = required(name);
  double number = value.is_number() ? value.to_number<double>() : NAN;
  if (const json::string* digits = value.if_string()) {
    if (std::from_chars(digits->begin(), digits->end(), number).ptr != digits->end()) number = NAN;
  }
  if (number >= least && number <= most) return number;
  throw Problem(400, fmt::format("\"{}\" must be a number from {} to {}.", name, least, most));
}

std::string valid_utf8(std::string_view text) {
  return boost::locale::conv::utf_to_utf<char>(text.data(), text.data() + text.size());
}

std::string to_text(const json::value& value) {
  std::string text;
  append_json(text, value);
  return valid_utf8(text);
}

}  // namespace spillway::admin
