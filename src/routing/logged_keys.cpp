#include "spillway/routing/logged_keys.hpp"

#include <sodium.h>

#include <algorithm>
#include <bit>

#include "baggage.hpp"
#include "key_log.hpp"
#include "spillway/routing/written_key.hpp"

namespace spillway::routing {
namespace {

std::string first_eight_in_hex(std::span<const std::uint8_t> bytes) {
  std::array<char, 17> hex{};
  return sodium_bin2hex(hex.data(), hex.size(), bytes.data(), 8);
}

std::string mark_of(const Sha256& digest) {
  return "named:" + first_eight_in_hex(digest);
}

// Collects the marks. Unless the rules are const, it also writes them in place of the values.
class Marker {
 public:
  static std::set<std::string> mark(auto& rules) {
    Marker marker(rules.caller);
    marker.mark_limits(rules.limits);
    for (auto& route : rules.routes) {
      marker.mark_match(route.match);
      marker.mark_limits(route.limits);
      if (route.allow) marker.mark_callers(route.allow->callers);
      if (route.deny) marker.mark_callers(route.deny->callers);
    }
    return std::move(marker.marks_);
  }

 private:
  explicit Marker(KeySource caller) : caller_(std::move(caller)) {}

  static void replace(std::string& value, const std::string& marked) { value = marked; }
  static void replace(const std::string& /*value*/, const std::string& /*marked*/) {}

  void mark_match(auto& match) {
    for (auto& header : match.headers) {
      if (!header.value.empty()) replace(header.value, keep(sha256(header.value)));
    }
  }

  void mark_callers(auto& callers) {
    for (auto& caller : callers) mark_key(caller, {caller_});
  }

  void mark_limits(auto& limits) {
    for (auto& limit : limits) {
      for (auto& entry : limit.overrides) mark_key(entry.key, resolve_caller(limit.per, caller_));
      if (!limit.when) continue;
      mark_match(limit.when->match);
      mark_callers(limit.when->callers);
      mark_callers(limit.when->not_callers);
    }
  }

  std::string keep(const Sha256& digest) { return *marks_.insert(mark_of(digest)).first; }

  // The digest of a combined key cannot be taken apart, so it stays as it is.
  void mark_key(auto& written, const std::vector<KeySource>& sources) {
    if (std::ranges::none_of(sources, is_kept_from_log)) return;
    if (const auto digest = written_digest(written)) {
      if (sources.size() == 1) replace(written, keep(*digest));
    } else if (const auto values = written_values(written, sources)) {
      std::string marked;
      for (std::size_t i = 0; i < sources.size(); ++i) {
        if (i > 0) marked += ',';
        marked += is_kept_from_log(sources[i]) ? keep(sha256((*values)[i])) : (*values)[i];
      }
      replace(written, marked);
    }
  }

  KeySource caller_;
  std::set<std::string> marks_;
};

}  // namespace

std::string source_label(const KeySource& source) {
  std::string label(key_source_words.at(static_cast<std::size_t>(source.kind)));
  if (!source.name.empty()) label += ':' + source.name;
  if (source.kind == KeySource::Kind::header) {
    std::ranges::transform(label, label.begin(), http::to_lower);
  }
  return label;
}

bool is_kept_from_log(const KeySource& source) {
  return source.kind == KeySource::Kind::header || source.kind == KeySource::Kind::query ||
         source.kind == KeySource::Kind::cookie;
}

std::set<std::string> mark_named_values(Rules& rules) {
  return Marker::mark(rules);
}

KeyLog::KeyLog(const Rules& rules) : marks_(Marker::mark(rules)) {
  note_source(rules.caller);
  note_limits(rules.limits);
  for (const RouteRule& route : rules.routes) {
    note_match(route.match);
    note_limits(route.limits);
  }
}

void KeyLog::note_source(const KeySource& source) {
  if (is_kept_from_log(source)) sources_.emplace(source_label(source), source);
}

void KeyLog::note_match(const Match& match) {
  for (const NamedValue& header : match.headers) {
    note_source({KeySource::Kind::header, header.name});
  }
}

void KeyLog::note_limits(const std::vector<LimitRule>& limits) {
  for (const LimitRule& limit : limits) {
    for (const KeySource& source : limit.per) note_source(source);
    if (!limit.when) continue;
    note_match(limit.when->match);
    entries_.insert(limit.when->entries.begin(), limit.when->entries.end());
  }
}

std::vector<LoggedKey> KeyLog::keys_of(Request& request, const KeyHasher& hasher) const {
  std::vector<LoggedKey> keys;
  for (const auto& [label, source] : sources_) {
    std::string& logged = keys.emplace_back(LoggedKey{label}).value;
    const std::string_view value = request.read(source, nullptr);
    if (value.empty()) continue;
    if (!marks_.empty()) logged = mark_of(sha256(value));
    if (marks_.contains(logged)) continue;
    logged = first_eight_in_hex(std::bit_cast<std::array<std::uint8_t, 8>>(hasher.of_text(value)));
  }
  if (!entries_.empty()) {
    const auto entry = std::ranges::find_if(entries_, [&](const std::string& name) {
      return baggage_names_entry(request.head().fields, name);
    });
    keys.push_back(
        {"header:baggage", entry == entries_.end() ? "" : baggage_with_entry({}, *entry)});
  }
  return keys;
}

}  // namespace spillway::routing
