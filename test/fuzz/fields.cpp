#include <algorithm>
#include <set>

#include "runtime/apply/drift.hpp"
#include "runtime/apply/managed_fields.hpp"
#include "runtime/apply/merge.hpp"
#include "targets.hpp"

namespace trimtab::fuzz {
namespace {

/// The set that the API server records for an apply, if maps in a list are keyed by name and strings form a set.
Json recorded(const Json& value) {
  Json fields = Json::object();
  if (value.is_object()) {
    for (const auto& [name, member] : value.items()) fields["f:" + name] = recorded(member);
  }
  if (!value.is_array()) return fields;
  for (const Json& item : value) {
    if (item.type() != value.front().type()) return Json::object();
    if (item.is_string()) {
      fields["v:" + to_text(item)] = Json::object();
    } else if (at(item, "name").is_string()) {
      (fields["k:" + to_text({{"name", at(item, "name")}})] = recorded(item))["."] = Json::object();
    }
  }
  return fields.size() == value.size() ? fields : Json::object();
}

Strings drift_of(const Json& desired, const Json& fields) {
  Json live = desired;
  live["metadata"]["managedFields"].push_back({{"manager", "trimtab"}, {"operation", "Apply"}, {"fieldsV1", fields}});
  return runtime::drifted_paths(desired, live, "trimtab", {});
}

/// Takes each string away in turn, as another writer would by changing it.
void lose_each_field(const Json& desired, const Json& all, const Json& value, Json& fields, const std::string& path) {
  if (!value.is_object()) return;
  for (const auto& [name, member] : value.items()) {
    const std::string key = "f:" + name;
    const std::string below = fmt::format("{}.{}", path, name);
    lose_each_field(desired, all, member, fields[key], below);
    if (!member.is_string() || fields.size() < 2) continue;  // an empty set would mean that the map is owned whole
    fields.erase(key);
    expect(drift_of(desired, all) == Strings{below}, "a field that is taken away is drift, and no other");
    fields[key] = Json::object();
  }
}

/// The API server stores no other shape.
bool is_field_set(const Json& fields) { return fields.is_object() && std::ranges::all_of(fields, is_field_set); }

}  // namespace

void field_walk(std::string_view input) {
  const Json object = parse_json(input).value_or(Json());
  const Json desired = {{"spec", at(object, "spec")}};
  Json fields = recorded(desired);
  expect(drift_of(desired, fields).empty(), "what has just been applied has not drifted");
  lose_each_field(desired, fields, desired, fields, "");

  const Json& entries = at(object, "metadata", "managedFields");
  const auto is_entry = [](const Json& entry) { return is_field_set(at(entry, "fieldsV1")); };
  if (!entries.is_array() || !std::ranges::all_of(entries, is_entry)) return;
  const Strings drift = runtime::drifted_paths(desired, object, "trimtab", {});
  for (const std::string& path : drift)
    expect(runtime::rival_for(desired, object, path, "trimtab") != "trimtab", "trimtab is not its own rival");

  const runtime::Merged merged = runtime::merge(desired, object, "trimtab");
  for (const auto& leftover : merged.leftovers)
    expect(merged.object.contains(leftover.pointer), "a leftover is part of the merged object");

  Json released = object;
  released["metadata"]["managedFields"] = runtime::without_dropped_fields(object, desired, "trimtab", {});
  expect(runtime::drifted_paths(desired, released, "trimtab", {}).size() <= drift.size(),
         "releasing fields loses none of ours");
}

}  // namespace trimtab::fuzz
