#include <fmt/format.h>

#include "endpoints.hpp"
#include "rules_file.hpp"
#include "spillway/config/edit.hpp"
#include "spillway/config/load.hpp"

namespace spillway::admin {
namespace {

using config::version_of;

// A pipe can be read only once, and a file may have gone.
std::string text_on_disk(const RulesSource& source) {
  std::error_code missing;
  if (!std::filesystem::is_regular_file(source.file, missing)) return source.text;
  return config::read_rules_file(source.file);
}

std::optional<std::string> why_not_editable(const RulesSource& source, const std::string& text) {
  if (valid_utf8(text) != text || text.find('\0') != std::string::npos) {
    return "The rules file is not UTF-8, so an edit here would change more than you meant.";
  }
  return why_read_only(source.file);
}

// Throws a Problem, with the line if there is one, unless the text could be put in force.
config::Settings vetted(const Desk& desk, const std::string& before, const std::string& text) {
  const RulesSource& source = desk.subject.source();
  try {
    config::Settings settings = config::parse_edit(text, source.file.filename().string(),
                                                   {.on_disk = before, .in_force = source.text});
    desk.subject.vet(settings);
    return settings;
  } catch (const config::Misplaced& error) {
    throw Problem(422, error.cause, {{"line", error.line}, {"column", error.column}});
  } catch (const std::runtime_error& error) {
    throw Problem(422, error.what());
  }
}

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

}  // namespace

json::object get_rules(Desk& desk, const Arguments& arguments) {
  arguments.allow_only({});
  const RulesSource& source = desk.subject.source();
  const std::string text = text_on_disk(source);
  const std::optional<std::string> obstacle = why_not_editable(source, text);
  return {{"file", source.file.string()},
          {"text", text},
          {"version", version_of(text)},
          {"in_force", text == source.text},
          {"read_only", obstacle ? json::value(*obstacle) : nullptr}};
}

json::object check_rules(Desk& desk, const Arguments& arguments) {
  arguments.allow_only({"text"});
  const config::Settings edited =
      vetted(desk, text_on_disk(desk.subject.source()), arguments.text("text"));
  return {{"warnings", warnings_about(edited, desk.subject.settings())}};
}

json::object put_rules(Desk& desk, const Arguments& arguments) {
  arguments.allow_only({"text", "version"});
  const RulesSource& source = desk.subject.source();
  const std::string text = arguments.text("text");
  const std::string before = text_on_disk(source);
  if (arguments.text("version") != version_of(before)) refuse_stale_edit();
  if (const auto obstacle = why_not_editable(source, before)) throw Problem(403, *obstacle);
  json::array warnings = warnings_about(vetted(desk, before, text), desk.subject.settings());

  bool was_unchanged = false;
  try {
    was_unchanged = replace_file(source.file, before, text);
  } catch (const std::runtime_error& error) {
    throw Problem(500,
                  fmt::format("The file is as it was, since writing failed: {}.", error.what()));
  }
  if (!was_unchanged) refuse_stale_edit();
  desk.events.add_and_log(
      "edit", telemetry::Level::info,
      fmt::format("the rules file was edited through the API, from version {} to {}",
                  version_of(before), version_of(text)));
  desk.subject.reload();
  if (desk.reload_failure) {
    throw Problem(500,
                  "The file was written, but the old rules stay in force: " + *desk.reload_failure);
  }
  return {{"version", version_of(text)}, {"warnings", std::move(warnings)}};
}

}  // namespace spillway::admin
