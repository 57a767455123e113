// Checks and applies edits of the rules file, in the order of their arrival: one is in force before
// the next is looked at. Only the main thread calls it. Parsing and writing are done on another.
#pragma once

#include <deque>

#include "json.hpp"
#include "spillway/admin/errand.hpp"
#include "spillway/admin/subject.hpp"

namespace spillway::admin {

struct Desk;

struct Edit {
  std::string text;
  std::optional<std::string> version;  // of the file that it replaces; absent to only check it
  Deliver deliver;
};

class Editor {
 public:
  explicit Editor(Desk& desk) : desk_(desk) {}

  // Throws a Problem if too many wait.
  void submit(Edit edit);

 private:
  // The other thread's while the errand is under way.
  struct Job {
    Edit edit;
    RulesSource source;
    std::string before;  // on disk
    config::Settings settings;
    json::array warnings;
    std::string record;  // once it is written
  };

  static void parse(Job& job);
  static void write(Job& job);

  void begin();
  void on_parsed();
  void on_written();
  void on_reloaded();
  void end(const std::variant<json::object, Problem>& answer);
  // An error in either step ends the job.
  void work_aside(void (*work)(Job&), void (Editor::*next)());

  Desk& desk_;
  std::deque<Job> jobs_;  // the first is under way
  Errand<void> errand_;
};

}  // namespace spillway::admin
