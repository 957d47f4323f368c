#include "runtime/apply/managed_fields.hpp"

#include <algorithm>

#include "runtime/cache/store.hpp"

namespace trimtab::runtime {
namespace {

const Json& manager_entries(const Json& object) { return at(object, "metadata", "managedFields"); }

bool is_main_apply(const Json& entry) {
  return text_at(entry, "operation") == "Apply" && !entry.contains("subresource");
}

bool is_apply_of(const Json& entry, std::string_view manager) {
  return is_main_apply(entry) && text_at(entry, "manager") == manager;
}

/// Nothing marks a controller, so its opposite is known by name. A manager's name defaults to its user agent's.
bool is_persons_tool(const Json& entry) {
  const std::string name = lowercase(text_at(entry, "manager"));
  const auto is_named = [&](std::string_view tool) {
    return name == tool || name.starts_with(std::string(tool) + "-");
  };
  return std::ranges::any_of(std::array{"kubectl", "kubectl.exe", "oc", "helm", "k9s", "curl", "mozilla", "dashboard",
                                        "headlamp", "lens", "node-fetch"},
                             is_named);
}

/// Goes no deeper than the first part that `ours` lacks, except among labels and annotations.
void gather_additions(const Json& theirs, const Json& ours, const std::string& path, Strings& found) {
  for (const auto& [member, inner] : theirs.items()) {
    if (member == ".") continue;
    const std::string name = member.substr(2);
    const std::string step =
        member.starts_with("f:") ? fmt::format("{}.{}", path, name) : fmt::format("{}[{}]", path, name);
    if (ours.contains(member) || step == ".metadata.labels" || step == ".metadata.annotations") {
      gather_additions(inner, at(ours, member), step, found);
    } else if (!name.ends_with("/last-applied-configuration")) {
      found.push_back(step);
    }
  }
}

/// The parts of `desired`, by the names that `fields` has for them.
std::map<std::string, const Json*> parts_of(const Json& desired, const Json& fields) {
  std::map<std::string, const Json*> parts;
  if (desired.is_object()) {
    for (const auto& [key, value] : desired.items()) {
      if (!value.is_null()) parts["f:" + key] = &value;
    }
  } else if (desired.is_array()) {
    FieldSet set;
    set.add(fields);
    const ListItems items(set);
    for (const Json& item : desired) {
      if (const auto* entry = items.find(item)) parts[entry->second.name] = &item;
    }
  }
  return parts;
}

/// A dropped list item goes whole. Of a dropped map, the members that only they hold stay.
void release_dropped(Json& theirs, const Json& ours, const Json& desired) {
  static const Json nothing;
  const auto parts = parts_of(desired, ours);
  for (const auto& [name, members] : ours.items()) {
    if (name == "." || !theirs.contains(name)) continue;
    Json& held = theirs[name];
    const bool had_members = !held.empty();
    const auto part = parts.find(name);
    const bool dropped = part == parts.end();
    release_dropped(held, members, dropped ? nothing : *part->second);
    const bool drained = held.size() == held.count(".");
    if (dropped ? drained || !name.starts_with("f:") : had_members && held.empty()) theirs.erase(name);
  }
}

}  // namespace

FieldSet applied_fields(const Json& object, std::string_view manager) {
  FieldSet fields;
  for (const Json& entry : manager_entries(object)) {
    if (is_apply_of(entry, manager) && !at(entry, "fieldsV1").empty()) fields.add(at(entry, "fieldsV1"));
  }
  return fields;
}

FieldSet others_fields(const Json& object, std::string_view manager) {
  FieldSet fields;
  for (const Json& entry : manager_entries(object)) {
    if (is_apply_of(entry, manager) || text_at(entry, "subresource") == "status") continue;
    if (!at(entry, "fieldsV1").empty()) fields.add(at(entry, "fieldsV1"));
  }
  return fields;
}

std::map<std::string, Strings> added_by_people(const Json& object, std::string_view manager) {
  const Json& entries = at(object, "metadata", "managedFields");
  const auto ours = std::ranges::find_if(entries, [&](const Json& entry) { return is_apply_of(entry, manager); });
  std::map<std::string, Strings> added;
  if (ours == entries.end()) return added;
  for (const Json& entry : entries) {
    // Whoever made an adopted object holds the server's defaults too.
    const bool is_maker = text_at(entry, "time") == text_at(object, "metadata", "creationTimestamp") &&
                          text_at(entry, "time") < text_at(*ours, "time");
    if (!is_persons_tool(entry) || entry.contains("subresource") || is_maker) continue;
    Strings paths;
    gather_additions(at(entry, "fieldsV1"), at(*ours, "fieldsV1"), "", paths);
    if (!paths.empty()) added[text_at(entry, "manager")].append_range(paths);
  }
  return added;
}

Strings other_appliers(const Json& object, std::string_view manager) {
  Strings names;
  for (const Json& entry : manager_entries(object)) {
    if (is_main_apply(entry) && !is_apply_of(entry, manager)) names.push_back(text_at(entry, "manager"));
  }
  return names;
}

Json without_dropped_fields(const Json& object, const Json& desired, std::string_view manager,
                            const Strings& earlier_appliers) {
  const Json& entries = manager_entries(object);
  const auto ours = std::ranges::find_if(entries, [&](const Json& entry) { return is_apply_of(entry, manager); });
  if (ours == entries.end()) return entries;
  Json released = Json::array();
  for (Json entry : entries) {
    const bool earlier = !is_main_apply(entry) || is_persons_tool(entry) ||
                         std::ranges::contains(earlier_appliers, text_at(entry, "manager"));
    if (earlier && !entry.contains("subresource") && !is_apply_of(entry, manager)) {
      release_dropped(entry["fieldsV1"], at(*ours, "fieldsV1"), desired);
      if (entry["fieldsV1"].empty()) continue;
    }
    released.push_back(std::move(entry));
  }
  return released;
}

Json without_restorer(const Json& object, std::string_view manager) {
  // With no entry at all, the next apply would give every field to a manager named "before-first-apply".
  Json ours = {{"manager", manager},
               {"operation", "Apply"},
               {"apiVersion", at(object, "apiVersion")},
               {"fieldsType", "FieldsV1"}};
  ours["fieldsV1"]["f:metadata"]["f:annotations"][std::string("f:") + hash_annotation] = Json::object();
  Json entries = Json::array({ours});
  for (const Json& entry : manager_entries(object)) {
    if (entry.contains("subresource") || (is_main_apply(entry) && !is_persons_tool(entry))) entries.push_back(entry);
  }
  return entries;
}

}  // namespace trimtab::runtime
