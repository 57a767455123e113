#include "endpoints.hpp"
#include "spillway/io/loop.hpp"

namespace spillway::admin {
namespace {

json::object switch_row(const Switch& shown) {
  json::object row = shown.written();
  row["id"] = shown.id();
  row["description"] = shown.words();
  row["seconds_left"] = std::max(to_seconds(shown.expires - io::now()), 0.0);
  return row;
}

}  // namespace

void settle_switches(Desk& desk) {
  const cluster::Fleet* fleet = desk.recorder ? desk.subject.fleet() : nullptr;
  if (desk.switches.refresh(fleet, io::now(), desk.events)) desk.subject.apply_switches();
}

json::object get_switches(Desk& desk, const Arguments& arguments) {
  arguments.allow_only({});
  json::array rows;
  for (const auto& [id, in_force] : desk.switches.in_force()) rows.push_back(switch_row(in_force));
  return {{"switches", std::move(rows)}};
}

json::object post_switch(Desk& desk, const Arguments& arguments) {
  cluster::Fleet* fleet = desk.subject.fleet();
  const Switch wanted =
      Switch::read(arguments, fleet ? Switch::Scope::fleet : Switch::Scope::replica, io::now());
  wanted.check_against(desk.subject.settings().rules);
  desk.switches.set(wanted, fleet);
  settle_switches(desk);
  json::object row = switch_row(wanted);
  if (wanted.scope == Switch::Scope::fleet && !fleet->connected()) {
    row["warning"] =
        "Redis is away. The switch holds here, and reaches the others once it is back.";
  }
  return row;
}

json::object delete_switch(Desk& desk, const Arguments& arguments) {
  arguments.allow_only({"id"});
  desk.switches.cancel(arguments.text("id"), desk.subject.fleet());
  settle_switches(desk);
  return get_switches(desk, {});
}

}  // namespace spillway::admin
