#include "syntax.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "node.hpp"
#include "spillway/http/text.hpp"

namespace spillway::config {

std::string prepared_for_parser(std::string text) {
  // The parser may scan all that is in brackets before it reports any, at 200 bytes a token.
  constexpr std::ptrdiff_t max_signs = 300'000;
  const auto is_sign = [](char c) { return c == '[' || c == '{' || c == ','; };
  if (std::ranges::count_if(text, is_sign) > max_signs) {
    fail({}, fmt::format("the file has more than {} commas and opening brackets", max_signs));
  }
  // YAML ends a line at a lone CR, but the parser does not, so a comment would swallow the rest.
  for (std::size_t i = 0; i < text.size(); ++i) {
    // In UTF-16, which the parser decodes, a zero byte stands between CR and LF.
    const char next = i + 1 < text.size() ? text[i + 1] : ' ';
    if (text[i] == '\r' && next != '\n' && next != '\0') text[i] = '\n';
  }
  // The parser notices a quote that is never closed only if the last line holds something.
  const std::size_t last = text.find_last_not_of(" \t");
  if (last != std::string::npos && text[last] == '\n') text.replace(last + 1, text.size(), "#");
  return text;
}

std::string_view likely_syntax_mend(std::string_view text, int line_number) {
  for (; line_number > 1; --line_number) http::take_item(text, '\n');
  const std::string_view line = text.substr(0, text.find('\n'));
  if (line.substr(0, line.find_first_not_of(" \t")).find('\t') != std::string_view::npos) {
    return "indent with spaces, not tabs";
  }
  if (line.starts_with("```")) return "remove the code fence";
  return "check the indentation and the brackets, and quote any value that holds { } [ ] * or \": "
         "\"";
}

}  // namespace spillway::config
