// The API's terms: what an endpoint is given, how it refuses, and how its answer is written.
#pragma once

#include <boost/json/value.hpp>
#include <functional>
#include <initializer_list>
#include <optional>
#include <stdexcept>
#include <string>
#include <variant>

namespace spillway::admin {

namespace json = boost::json;

// Endpoints throw it.
struct Problem : std::runtime_error {
  Problem(unsigned http_status, const std::string& detail, json::object more = {})
      : std::runtime_error(detail), status(http_status), members(std::move(more)) {}

  unsigned status;
  json::object members;
};

// Takes the answer of an endpoint that has had to wait.
using Deliver = std::function<void(const std::variant<json::object, Problem>&)>;

// Named values from a query or a JSON object. Each reader throws a Problem that names the fault.
class Arguments {
 public:
  Arguments() = default;
  explicit Arguments(json::object values) : values_(std::move(values)) {}
  static Arguments of_query(std::string_view target);
  static Arguments of_body(std::string_view body);

  void allow_only(std::initializer_list<std::string_view> names) const;
  bool has(std::string_view name) const { return values_.contains(name); }
  std::string text(std::string_view name, std::optional<std::string_view> otherwise = {}) const;
  // Its position among `words`.
  std::size_t word(std::string_view name, std::initializer_list<std::string_view> words,
                   std::optional<std::size_t> otherwise = {}) const;
  double number(std::string_view name, double least, double most,
                std::optional<double> otherwise = {}) const;

 private:
  const json::value& required(std::string_view name) const;

  json::object values_;
};

// Without the bytes that are not UTF-8.
std::string valid_utf8(std::string_view text);
// Valid JSON whatever bytes the strings hold. A number that is not finite becomes null.
std::string to_text(const json::value& value);

}  // namespace spillway::admin
