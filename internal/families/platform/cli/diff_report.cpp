#include "families/platform/cli/diff_report.hpp"

#include <algorithm>
#include <cctype>
#include <set>

namespace trimtab::platform {
namespace {

constexpr std::size_t names_shown = 5;

/// Puts `stand_in` wherever `word` stands as a whole word.
std::string with_stand_in(std::string text, const std::string& word, std::string_view stand_in) {
  const auto joins = [&](std::size_t index) {
    return index < text.size() && std::isalnum(static_cast<unsigned char>(text[index])) != 0;
  };
  for (std::size_t found = 0; !word.empty() && (found = text.find(word, found)) != std::string::npos; ++found) {
    if ((found > 0 && (joins(found - 1) || text[found - 1] == '<')) || joins(found + word.size())) continue;
    text.replace(found, word.size(), stand_in);
    found += stand_in.size() - 1;
  }
  return text;
}

/// Without the instance's own name and namespace, so that the same change to two instances reads the same.
Json generalised(Json value, const kube::Key& instance) {
  if (value.is_string())
    return with_stand_in(with_stand_in(text_of(value), instance.name, "<name>"), instance.ns, "<namespace>");
  if (value.is_structured()) {
    for (Json& member : value) member = generalised(std::move(member), instance);
  }
  return value;
}

void compare_fields(const Json& before, const Json& after, const std::string& path, Json& fields) {
  if (before == after) return;
  const auto either = [&](Json::value_t type) {
    return (before.type() == type || before.is_null()) && (after.type() == type || after.is_null()) &&
           before.size() + after.size() > 0;
  };
  if (either(Json::value_t::object)) {
    std::set<std::string> names;
    for (const Json* side : {&before, &after}) {
      for (const auto& [name, member] : side->items()) names.insert(name);
    }
    for (const std::string& name : names)
      compare_fields(at(before, name), at(after, name), path.empty() ? name : fmt::format("{}.{}", path, name), fields);
  } else if (either(Json::value_t::array)) {
    const auto item = [](const Json& list, std::size_t index) { return index < list.size() ? list[index] : Json(); };
    for (std::size_t index = 0; index < std::max(before.size(), after.size()); ++index)
      compare_fields(item(before, index), item(after, index), fmt::format("{}[{}]", path, index), fields);
  } else {
    Json& field = fields.emplace_back(Json{{"path", path}});
    if (!before.is_null()) field["before"] = before;
    if (!after.is_null()) field["after"] = after;
  }
}

/// Of `secretValues`, only how a part is come by may be shown: a string there is itself a value.
Json without_literal_parts(Json part) {
  if (part.is_string()) return "(hidden)";
  if (part.is_array()) std::ranges::transform(part, part.begin(), without_literal_parts);
  return part;
}

Json shown_value(const Node& node, const std::string& path, const Json& value) {
  if (!is_secret(node.object)) return value;
  if (path.starts_with("data") || path.contains("last-applied")) return "(hidden)";
  const bool is_part =
      path.starts_with("(node).secretValues.") && !path.contains("].generate.") && !path.contains("].from.");
  return is_part ? without_literal_parts(value) : value;
}

Json change_json(const char* action, const Node& node, const Json& before, const Json& after) {
  Json fields = Json::array();
  compare_fields(before, after, "", fields);
  for (Json& field : fields) {
    for (const char* side : {"before", "after"}) {
      if (field.contains(side)) field[side] = shown_value(node, text_at(field, "path"), field[side]);
    }
  }
  const std::string name = node.selector.is_null() ? kube::key_of(node.object).name : "by selector";
  return {{"action", action},
          {"node", node.id},
          {"object", text_at(node.object, "kind") + " " + name},
          {"fields", std::move(fields)}};
}

/// What `live` has in the places where `desired` has something.
Json part_like(const Json& desired, const Json& live) {
  if (desired.type() != live.type() || !desired.is_structured()) return live;
  Json part = desired.is_object() ? Json::object() : live;
  if (desired.is_object()) {
    for (const auto& [name, member] : desired.items()) part[name] = part_like(member, at(live, name));
  } else {
    for (std::size_t index = 0; index < std::min(desired.size(), live.size()); ++index)
      part[index] = part_like(desired[index], live[index]);
  }
  return part;
}

/// Its action, its node and the paths of its fields are the module's words, and stay.
Json generalised_change(Json change, const kube::Key& instance) {
  const std::string object = text_at(change, "object");
  if (const std::size_t name = object.find(' ') + 1; text_at(change, "action") != "wait")
    change["object"] = object.substr(0, name) + text_of(generalised(object.substr(name), instance));
  if (!change.contains("fields")) return change;
  for (Json& field : change["fields"]) {
    for (const char* side : {"before", "after"}) {
      if (field.contains(side) && field[side] != "(hidden)") field[side] = generalised(field[side], instance);
    }
  }
  return change;
}

Json grouped(const std::map<Json, Strings>& groups, const char* key) {
  std::vector<Json> list;
  list.reserve(groups.size());
  for (const auto& [shared, instances] : groups) list.push_back({{"instances", instances}, {key, shared}});
  std::ranges::stable_sort(list, std::greater(), [](const Json& group) { return at(group, "instances").size(); });
  return list;
}

std::string group_heading(const Json& group, std::string_view what) {
  Strings names = strings_of(at(group, "instances"));
  const std::size_t count = names.size();
  names.resize(std::min(count, names_shown));
  return fmt::format("{} instance{}: {} ({}{})", count, count == 1 ? "" : "s", what, join(names, ", "),
                     count > names_shown ? ", ..." : "");
}

}  // namespace

Json describe_change(const NodeChange& change) {
  using enum NodeChange::Action;
  const Node& node = change.node();
  switch (change.action) {
    case Wait:
      return {{"action", "wait"}, {"node", node.id}, {"object", "for " + node.waiting_for}};
    case Change: {
      const auto [before, after] = comparable_pair(*change.before, node);
      return change_json("change", node, before, after);
    }
    case Create:
    case Observe:
      return change_json(change.action == Create ? "create" : "observe", node, {}, comparable(node));
    default:
      return change_json(change.action == Prune ? "prune" : "release", node, {}, {});
  }
}

Json describe_adoption(const Node& node, const Json& live) {
  const Json desired = leaves_alone(node) ? Json::object() : unmarked(node.object);
  Json kept = live;  // what a chart has made up stays, and is not shown
  for (const MadeUpField& field : node.made_up) {
    for (const Json::json_pointer& place : field.path.find(live)) kept[place] = field.path.in(node.object);
  }
  return change_json("adopt", node, part_like(desired, kept), desired);
}

void DiffReport::add(const kube::Key& instance, const InstanceDiff& diff) {
  ++instances_;
  if (!diff.differs()) ++unchanged_;
  refused_by_cluster_ |= diff.refused_by_cluster;
  Json changes = diff.changes;
  for (Json& change : changes) change = generalised_change(std::move(change), instance);
  if (!changes.empty()) changes_[std::move(changes)].push_back(instance.text());
  if (!diff.failure.empty()) failures_[generalised(diff.failure, instance)].push_back(instance.text());
  for (const std::string& refusal : diff.refusals) refusals_[generalised(refusal, instance)].push_back(instance.text());
  for (const std::string& warning : diff.warnings) warnings_[generalised(warning, instance)].push_back(instance.text());
}

Json DiffReport::json() const {
  Json report{{"instances", instances_},
              {"unchanged", unchanged_},
              {"groups", grouped(changes_, "changes")},
              {"failures", grouped(failures_, "error")}};
  if (!refusals_.empty()) report["refusals"] = grouped(refusals_, "error");
  if (!warnings_.empty()) report["warnings"] = grouped(warnings_, "warning");
  if (!crd_refusal_.empty()) report["crdRefusal"] = crd_refusal_;
  for (const Error& hold : holds_) report["holds"].push_back({{"reason", hold.reason}, {"message", hold.message}});
  if (!revision_.empty()) report["revision"] = revision_;
  return report;
}

std::string DiffReport::text(bool coloured) const {
  constexpr int bold = 1;
  constexpr int red = 31;
  constexpr int green = 32;
  constexpr int yellow = 33;
  std::string text;
  const auto print = [&](int style, std::string line) {
    std::ranges::replace_if(line, [](unsigned char byte) { return byte < ' '; }, ' ');  // tenants' text, on a terminal
    text += coloured ? fmt::format("\x1b[{}m{}\x1b[0m\n", style, line) : line + "\n";
  };
  const Json report = json();
  for (const Json& group : at(report, "groups")) {
    print(bold, group_heading(group, "this change"));
    for (const Json& change : at(group, "changes")) {
      print(yellow, fmt::format("  {} {} (node {}){}", text_at(change, "action"), text_at(change, "object"),
                                text_at(change, "node"),
                                true_at(change, "held") ? ", once you accept it (it may hold data)" : ""));
      for (const Json& field : at(change, "fields")) {
        const std::string path = text_at(field, "path");
        if (field.contains("before")) print(red, fmt::format("    - {}: {}", path, to_text(at(field, "before"))));
        if (field.contains("after")) print(green, fmt::format("    + {}: {}", path, to_text(at(field, "after"))));
      }
    }
    text += '\n';
  }
  const auto print_groups = [&](const char* list, const char* what, const char* key, int style) {
    for (const Json& group : at(report, list)) {
      print(bold, at(group, "instances").empty() ? what : group_heading(group, what));
      print(style, "  " + text_at(group, key));
      text += '\n';
    }
  };
  print_groups("warnings", "warning", "warning", yellow);
  print_groups("failures", "would stop rendering", "error", red);
  print_groups("refusals", "would be refused", "error", red);
  if (!crd_refusal_.empty()) print(red, "the CRD would be refused: " + crd_refusal_);
  for (const Error& hold : holds_) print(red, "the change would be held: " + hold.message);
  if (!revision_.empty()) text += fmt::format("the revision would be {}\n", revision_);
  return text + fmt::format("{} of {} instances unchanged\n", unchanged_, instances_);
}

}  // namespace trimtab::platform
