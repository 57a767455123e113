// What the replicas of a cluster tell each other besides their limits: heartbeats, and a small map
// of expiring notes. No call waits for Redis: reads give the latest copy, and writes are sent in
// the background. Only the main thread may use it.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "spillway/limit/time.hpp"

namespace spillway::cluster {

struct Heartbeat {
  std::string id;  // drawn anew at each joining
  std::string address;
  std::string rules_version;
  std::string figures;  // as given to set_figures(); whoever can write to Redis can forge it
  Instant sent;         // on this process's clock, so its age is now - sent
};

struct Note {
  std::string value;
  Instant expires;  // on this process's clock
};
using Notes = std::map<std::string, Note, std::less<>>;

class Fleet {
 public:
  static constexpr std::size_t max_figures_size = 64 << 10;
  static constexpr std::size_t max_notes = 1024;
  static constexpr std::size_t max_note_size = 4096;  // name and value together

  virtual const std::string& own_id() const = 0;
  virtual bool connected() const = 0;
  // How often Redis was lost, or absent at start.
  virtual std::uint64_t outages() const = 0;
  // The last known number of live replicas, this one included.
  virtual std::uint32_t replica_count() const = 0;

  // Heartbeats carry this text from now on. One over the bound is sent as an empty text.
  virtual void set_figures(std::string json) = 0;
  // Of all live replicas, this one included, ordered by id. They are fetched once a second, and
  // only for ten seconds after a call, so the first call after a pause gives the old copy.
  virtual const std::vector<Heartbeat>& heartbeats() = 0;

  // Both change notes() at once, and reach the others within about a second, or once Redis is back.
  // False if the note is too large or there are too many.
  virtual bool set_note(const std::string& name, std::string value, Duration time_to_live) = 0;
  virtual void erase_note(const std::string& name) = 0;
  // Notes expire here also while Redis is away, at most a second late.
  virtual const Notes& notes() const = 0;

 protected:
  ~Fleet() = default;
};

}  // namespace spillway::cluster
