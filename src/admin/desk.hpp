// All that the API's endpoints work with. Only the main thread uses it.
#pragma once

#include <optional>

#include "breaker_watch.hpp"
#include "editor.hpp"
#include "events.hpp"
#include "recorder.hpp"
#include "spillway/admin/subject.hpp"
#include "switchboard.hpp"

namespace spillway::admin {

struct Desk {
  Subject& subject;
  std::string_view version;
  Instant started;
  Events events;
  BreakerWatch breakers;
  Switchboard switches;
  std::optional<Recorder> recorder;           // present while there is a token
  std::optional<std::string> reload_failure;  // of the last reload
  std::string id_seen;                        // this replica's, in the fleet
  std::uint64_t outages_seen = 0;
  bool was_connected = false;
  Instant fleet_asked;
  Instant heartbeats_due;
  Editor editor{*this};
};

}  // namespace spillway::admin
