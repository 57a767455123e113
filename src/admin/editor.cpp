#include "editor.hpp"

#include <fmt/format.h>

#include "desk.hpp"
#include "rules_file.hpp"
#include "spillway/config/edit.hpp"
#include "spillway/config/load.hpp"

namespace spillway::admin {
namespace {

// Each holds its text, even after its client has left.
constexpr std::size_t most_edits_at_once = 16;

json::array warnings_about(const config::Settings& edited, const config::Settings& in_force) {
  json::array warnings;
  if (edited.admin_token.empty()) {
    warnings.emplace_back("This removes admin.token, which turns the dashboard and the API off.");
  } else if (edited.admin_token != in_force.admin_token) {
    warnings.emplace_back("This changes admin.token: the old one stops working at once.");
  }
  if (const auto warning = config::needs_restart(in_force, edited)) warnings.emplace_back(*warning);
  return warnings;
}

[[noreturn]] void refuse_stale_edit() {
  throw Problem(409,
                "The file has changed since you read it. Read it again, and repeat your edit.");
}

// Turns an error into a Problem, with the line if there is one.
void blame_the_text(const auto& step) {
  try {
    step();
  } catch (const config::Misplaced& error) {
    throw Problem(422, error.cause, {{"line", error.line}, {"column", error.column}});
  } catch (const std::runtime_error& error) {
    throw Problem(422, error.what());
  }
}

}  // namespace

void Editor::submit(Edit edit) {
  if (jobs_.size() == most_edits_at_once) {
    throw Problem(503, fmt::format("{} edits and checks are already waiting. Try again later.",
                                   most_edits_at_once));
  }
  jobs_.push_back({std::move(edit)});
  if (jobs_.size() == 1) begin();
}

void Editor::begin() {
  jobs_.front().source = desk_.subject.source();
  work_aside(parse, &Editor::on_parsed);
}

void Editor::parse(Job& job) {
  job.before = text_on_disk(job.source);
  if (job.edit.version) {
    if (*job.edit.version != config::version_of(job.before)) refuse_stale_edit();
    if (const auto obstacle = why_not_editable(job.source, job.before))
      throw Problem(403, *obstacle);
  }
  blame_the_text([&] {
    job.settings = config::parse_edit(job.edit.text, job.source.file.filename().string(),
                                      {.on_disk = job.before, .in_force = job.source.text});
  });
}

void Editor::on_parsed() {
  Job& job = jobs_.front();
  blame_the_text([&] { desk_.subject.vet(job.settings); });
  job.warnings = warnings_about(job.settings, desk_.subject.settings());
  if (job.edit.version) {
    work_aside(write, &Editor::on_written);
  } else {
    end(json::object{{"warnings", job.warnings}});
  }
}

void Editor::write(Job& job) {
  bool was_unchanged = false;
  try {
    was_unchanged = replace_file(job.source.file, job.before, job.edit.text);
  } catch (const std::runtime_error& error) {
    throw Problem(500,
                  fmt::format("The file is as it was, since writing failed: {}.", error.what()));
  }
  if (!was_unchanged) refuse_stale_edit();
  // Logged here, as a shutdown waits for this step but drops the next.
  job.record = fmt::format("the rules file was edited through the API, from version {} to {}",
                           *job.edit.version, job.settings.version);
  telemetry::log(telemetry::Level::info, job.record);
}

void Editor::on_written() {
  desk_.events.add("edit", telemetry::Level::info, jobs_.front().record);
  desk_.subject.reload([this] { on_reloaded(); });
}

void Editor::on_reloaded() {
  const Job& job = jobs_.front();
  if (desk_.reload_failure) {
    end(Problem(500,
                "The file was written, but the old rules stay in force: " + *desk_.reload_failure));
  } else {
    end(json::object{{"version", job.settings.version}, {"warnings", job.warnings}});
  }
}

void Editor::end(const std::variant<json::object, Problem>& answer) {
  jobs_.front().edit.deliver(answer);
  jobs_.pop_front();
  if (!jobs_.empty()) begin();
}

void Editor::work_aside(void (*work)(Job&), void (Editor::*next)()) {
  errand_.start([work, &job = jobs_.front()] { work(job); },
                [this, next](std::future<void> done) {
                  try {
                    done.get();
                    (this->*next)();
                  } catch (const Problem& problem) {
                    end(problem);
                  } catch (const std::runtime_error& error) {
                    end(Problem(500, error.what()));
                  }
                });
}

}  // namespace spillway::admin
