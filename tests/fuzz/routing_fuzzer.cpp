// No spelling of a path gets past its route, and no X-Forwarded-For lets a client choose its
// address. An input is a target, a line feed, and the field's value.
#include <algorithm>

#include "require.hpp"
#include "routing/client.hpp"
#include "routing/dot_segments.hpp"
#include "spillway/routing/path.hpp"

namespace spillway::fuzz {
namespace {

std::string as_rules_see(std::string_view target) {
  routing::Path path;
  path.assign(target);
  for (std::size_t i = 0; i < path.size(); ++i) {
    const std::string_view segment = path.segment(i);
    require(!segment.empty() && segment != "." && segment != "..", "no dot segment is left");
  }
  return std::string(path.text());
}

std::string_view query_of(std::string_view target) {
  return target.substr(std::min(target.find('?'), target.size()));
}

void check_target(const std::string& target) {
  std::string resolved;
  if (!routing::resolve_dot_segments(target, resolved)) return;
  const std::string sent = resolved.empty() ? target : resolved;
  require(sent.starts_with('/') && query_of(sent) == query_of(target), "only the path changes");
  require(routing::resolve_dot_segments(sent, resolved) && resolved.empty(),
          "the service has nothing left to resolve");

  std::string respelled = "/";
  for (const char c : sent) respelled += c == '/' ? "//" : std::string(1, http::to_lower(c));
  require(as_rules_see(respelled) == as_rules_see(sent), "case and repeated slashes are ignored");
}

void check_forwarded_for(const std::string& claimed) {
  const auto address = [](std::string_view text) { return *http::Address::parse(text); };
  const routing::AddressSet trusted(std::vector<http::AddressRange>{{address("10.0.0.0"), 104}});
  const http::Address proxy = address("10.0.0.1");
  const http::Address stranger = address("192.0.2.7");
  const auto client = [&](const http::Address& peer, std::vector<std::string_view> lines) {
    std::vector<http::Field> fields(lines.size());
    std::ranges::transform(lines, fields.begin(), [](std::string_view line) {
      return http::Field{"X-Forwarded-For", line};
    });
    return routing::find_client(fields, peer, trusted);
  };

  require(client(stranger, {claimed}) == stranger, "a stranger's claim counts for nothing");
  require(client(proxy, {claimed + ", 192.0.2.7"}) == stranger &&
              client(proxy, {claimed, "192.0.2.7, 10.0.0.2"}) == stranger,
          "what a trusted proxy appends decides");
  const http::Address found = client(proxy, {claimed});
  require(client(proxy, {claimed, "10.0.0.1"}) == found, "a further trusted hop changes nothing");
  require(address(found.to_string()) == found, "an address reads back as itself");
}

}  // namespace
}  // namespace spillway::fuzz

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const std::string_view input(data, size);
  const std::size_t line_end = std::min(input.find('\n'), size);
  spillway::fuzz::check_target("/" + std::string(input.substr(0, line_end)));
  spillway::fuzz::check_forwarded_for(std::string(input.substr(std::min(line_end + 1, size))));
  return 0;
}
