#include "hidden_routes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "spillway/routing/matcher.hpp"

namespace spillway::config {
namespace {

// Routes by the hosts that they take, since comparing every list of hosts with every other would
// take many seconds in a file with a route for each of thousands of tenants.
class RoutesByHost {
 public:
  void add(std::size_t route, const routing::Match& match) {
    if (match.hosts.empty()) by_ending_[""].push_back(route);
    for (const std::string& host : match.hosts) by_ending_[ending_of(host)].push_back(route);
  }

  // Among them are all that take every host of `match`.
  std::vector<std::size_t> candidates(const routing::Match& match) const {
    std::vector<std::size_t> found;
    std::string_view ending = match.hosts.empty() ? "" : ending_of(match.hosts.front());
    for (;; ending.remove_prefix(std::min(ending.find('.', 1), ending.size()))) {
      if (const auto filed = by_ending_.find(ending); filed != by_ending_.end()) {
        found.insert(found.end(), filed->second.begin(), filed->second.end());
      }
      if (ending.empty()) return found;
    }
  }

 private:
  // "*.a.com" takes the hosts that end in ".a.com". Brackets and a final dot make no difference.
  static std::string_view ending_of(std::string_view host) {
    host = host.substr(0, host.find_last_not_of(".]") + 1);
    return host.substr(std::min(host.find_first_not_of("*["), host.size()));
  }

  std::map<std::string_view, std::vector<std::size_t>> by_ending_;
};

}  // namespace

void refuse_hidden_routes(const std::vector<routing::RouteRule>& routes,
                          const std::vector<const YamlNode*>& nodes) {
  const std::vector<routing::Matcher> matchers(routes.begin(), routes.end());
  RoutesByHost above;
  for (std::size_t later = 0; later < routes.size(); ++later) {
    for (const std::size_t earlier : above.candidates(routes[later].match)) {
      if (!matchers[earlier].covers(matchers[later])) continue;
      throw Fault(*nodes[later],
                  fmt::format("route {} is hidden by route {} on line {}, which takes all its "
                              "requests; the first match wins, so move it up or narrow the other",
                              quote(routes[later].name), quote(routes[earlier].name),
                              nodes[earlier]->line));
    }
    above.add(later, routes[later].match);
  }
}

}  // namespace spillway::config
