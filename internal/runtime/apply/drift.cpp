#include "runtime/apply/drift.hpp"

#include <algorithm>
#include <set>

#include "runtime/apply/managed_fields.hpp"

namespace trimtab::runtime {
namespace {

class DriftWalk {
 public:
  static Strings run(const Json& desired, const Json& live, const FieldSet& ours, const FieldSet& others,
                     const Kind& kind) {
    static const std::set<std::string> unrecorded{".apiVersion",         ".kind",         ".metadata.name",
                                                  ".metadata.namespace", ".metadata.uid", ".metadata.resourceVersion"};
    DriftWalk walk(/*stores_empty_lists=*/!kind.built_in);
    for (const auto& [key, value] : desired.items()) {
      // Where status is a subresource, an apply to the object neither writes nor records it.
      if (key == "status" && !ours.field(key).is_held()) continue;
      walk.path_ = "." + key;
      walk.visit(value, at(live, key), ours.field(key), others.field(key));
    }
    std::erase_if(walk.drifted_, [](const std::string& path) { return unrecorded.contains(path); });
    return std::move(walk.drifted_);
  }

 private:
  explicit DriftWalk(bool stores_empty_lists) : stores_empty_lists_(stores_empty_lists) {}

  void visit(const Json& desired, const Json& live, const FieldSet& ours, const FieldSet& others) {
    if (desired.is_null() || holds_whole(desired, live, ours, others)) return;
    const bool taken_whole = !ours.is_held() && others.is_held() && !others.has_members();
    const bool is_lost_list = desired.is_array() && !desired.empty() && !ours.has_members();
    if (!desired.is_structured() || is_lost_list || (taken_whole && !live.empty() && live != desired)) {
      drifted_.push_back(path_);
    } else if (desired.empty()) {
      if (live.is_null() && (desired.is_object() || stores_empty_lists_)) drifted_.push_back(path_);
    } else if (desired.is_object()) {
      const std::size_t length = path_.size();
      for (const auto& [key, value] : desired.items()) {
        path_.append(".").append(key);
        visit(value, at(live, key), ours.field(key), others.field(key));
        path_.resize(length);
      }
    } else {
      visit_items(desired, live, ours, others);
    }
  }

  /// A map that no schema names is recorded itself, beside its members, and looks like a value that is held whole once
  /// the last of those has been taken. It is none if it has become empty, or if others hold members of it.
  static bool holds_whole(const Json& desired, const Json& live, const FieldSet& ours, const FieldSet& others) {
    if (!ours.is_held() || ours.has_members()) return false;
    if (!desired.is_structured() || desired.empty()) return true;
    const bool has_become_empty = live.is_structured() && live.empty() && !is_blank(desired);
    return !others.has_members() && !has_become_empty;
  }

  void visit_items(const Json& desired, const Json& live, const FieldSet& ours, const FieldSet& others) {
    const ListItems our_items(ours);
    const ListItems other_items(others);
    const auto positions = our_items.positions_in(live);
    const std::size_t length = path_.size();
    std::vector<std::size_t> order;
    for (std::size_t i = 0; i < desired.size(); ++i) {
      path_ += fmt::format("[{}]", i);
      // An item that the server or a webhook drops from someone's update is gone, and still recorded as ours.
      const auto* held = our_items.find(desired[i]);
      if (const auto position = held != nullptr ? positions.find(held->first) : positions.end();
          position != positions.end()) {
        order.push_back(position->second);
        const auto* shared = other_items.find(held->first);
        visit(desired[i], live[position->second], held->second.fields,
              shared == nullptr ? FieldSet() : shared->second.fields);
      } else {
        drifted_.push_back(path_);
      }
      path_.resize(length);
    }
    if (!std::ranges::is_sorted(order) && !path_.starts_with(".metadata.")) drifted_.push_back(path_);
  }

  bool stores_empty_lists_;
  std::string path_;
  Strings drifted_;
};

}  // namespace

bool is_blank(const Json& value) {
  return value.is_null() || (value.is_array() && value.empty()) ||
         (value.is_object() && std::ranges::all_of(value, is_blank));
}

Strings drifted_paths(const Json& desired, const Json& live, std::string_view manager, const Kind& kind) {
  return DriftWalk::run(desired, live, applied_fields(live, manager), others_fields(live, manager), kind);
}

std::string rival_for(const Json& desired, const Json& live, const std::string& path, std::string_view manager) {
  std::tuple<bool, std::string, std::string> likeliest{false, "", "an unknown writer"};
  for (const Json& entry : at(live, "metadata", "managedFields")) {
    std::string name = text_at(entry, "manager");
    if (name == manager || text_at(entry, "subresource") == "status") continue;
    FieldSet theirs;
    theirs.add(at(entry, "fieldsV1"));
    const auto lacks = [&](const std::string& missing) { return path.starts_with(missing); };
    const bool holds = std::ranges::none_of(DriftWalk::run(desired, live, theirs, {}, Kind()), lacks);
    likeliest = std::max(likeliest, std::tuple(holds, text_at(entry, "time"), std::move(name)));
  }
  return std::get<2>(likeliest);
}

}  // namespace trimtab::runtime
