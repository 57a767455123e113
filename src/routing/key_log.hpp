// Makes a request's logged keys. Immutable, so any thread may use it.
#pragma once

#include <map>

#include "key_hasher.hpp"
#include "request.hpp"
#include "spillway/routing/logged_keys.hpp"

namespace spillway::routing {

class KeyLog {
 public:
  explicit KeyLog(const Rules& rules);

  std::vector<LoggedKey> keys_of(Request& request, const KeyHasher& hasher) const;

 private:
  void note_source(const KeySource& source);
  void note_match(const Match& match);
  void note_limits(const std::vector<LimitRule>& limits);

  std::map<std::string, KeySource> sources_;  // by label
  std::set<std::string> marks_;
  std::set<std::string> entries_;
};

}  // namespace spillway::routing
