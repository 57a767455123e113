#include "endpoints.hpp"
#include "rules_file.hpp"
#include "spillway/config/load.hpp"

namespace spillway::admin {

json::object get_rules(Desk& desk, const Arguments& arguments) {
  arguments.allow_only({});
  const RulesSource& source = desk.subject.source();
  const std::string text = text_on_disk(source);
  const std::optional<std::string> obstacle = why_not_editable(source, text);
  return {{"file", source.file.string()},
          {"text", text},
          {"version", config::version_of(text)},
          {"in_force", text == source.text},
          {"read_only", obstacle ? json::value(*obstacle) : nullptr}};
}

void check_rules(Desk& desk, const Arguments& arguments, Deliver deliver) {
  arguments.allow_only({"text"});
  desk.editor.submit({arguments.text("text"), std::nullopt, std::move(deliver)});
}

void put_rules(Desk& desk, const Arguments& arguments, Deliver deliver) {
  arguments.allow_only({"text", "version"});
  desk.editor.submit({arguments.text("text"), arguments.text("version"), std::move(deliver)});
}

}  // namespace spillway::admin
