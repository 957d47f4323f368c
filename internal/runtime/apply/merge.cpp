#include "runtime/apply/merge.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "runtime/apply/managed_fields.hpp"

namespace trimtab::runtime {
namespace {

using Place = Merged::Leftover;

Place below(const Place& place, const std::string& key) {
  return {place.pointer / key, place.path.empty() ? key : place.path + "." + key};
}

Place below(const Place& place, std::size_t index) {
  return {place.pointer / index, fmt::format("{}[{}]", place.path, index)};
}

/// Pairs the items of a desired list with the stored ones.
class Pairing {
 public:
  Pairing(const Json& live, const FieldSet& ours, const FieldSet& others)
      : ours_(ours), others_(others), all_(ours | others), positions_(all_.positions_in(live)) {}

  std::optional<std::size_t> position_of(const Json& desired) const {
    const auto* held = ours_.find(desired);
    const auto found = positions_.find(held != nullptr ? held->first : all_.identity_of(desired));
    return found == positions_.end() ? std::nullopt : std::optional(found->second);
  }
  FieldSet ours(const Json& live) const { return fields_in(ours_, live); }
  FieldSet others(const Json& live) const { return fields_in(others_, live); }

 private:
  FieldSet fields_in(const ListItems& items, const Json& live) const {
    const auto* entry = items.find(live);
    return entry != nullptr && entry->first == all_.identity_of(live) ? entry->second.fields : FieldSet();
  }

  ListItems ours_;
  ListItems others_;
  ListItems all_;
  std::map<Json, std::size_t> positions_;
};

class Merger {
 public:
  std::vector<Place> leftovers;

  /// Null if nothing remains. `desired` is null for a value that is no longer wanted.
  Json merge(const Json& desired, const Json& live, const FieldSet& ours, const FieldSet& others, const Place& place) {
    if (desired.is_null() && !ours.is_held()) {
      if (!place.path.starts_with("metadata") && place.path != "status") leftovers.push_back(place);
      return live;
    }
    if (desired.is_null() && !others.is_held()) return {};
    const FieldSet all = ours | others;
    if (!desired.is_null() && (desired.type() != live.type() || (all.is_held() && !all.has_members()))) return desired;
    if (live.is_object()) return merge_fields(desired, live, ours, others, place);
    if (live.is_array() && all.has_members()) return merge_items(desired, live, Pairing(live, ours, others), place);
    return desired;
  }

 private:
  Json merge_fields(const Json& desired, const Json& live, const FieldSet& ours, const FieldSet& others,
                    const Place& place) {
    Json merged = desired;
    // What others keep alive of a dropped value may make no sense alone, such as a probe's timings.
    if (desired.is_null() && !place.path.starts_with("metadata")) leftovers.push_back(place);
    const std::size_t found_before = leftovers.size();
    for (const auto& [key, value] : live.items()) {
      const bool cleared = desired.is_object() && desired.contains(key) && at(desired, key).is_null();
      Json part =
          cleared ? Json() : merge(at(desired, key), value, ours.field(key), others.field(key), below(place, key));
      if (!part.is_null()) merged[key] = std::move(part);
    }
    if (desired.is_null() && !place.path.starts_with("metadata"))
      leftovers.resize(found_before - (merged.is_null() ? 1 : 0));
    return merged;
  }

  Json merge_items(const Json& desired, const Json& live, const Pairing& pairing, const Place& place) {
    Json merged = desired.is_null() ? Json() : Json::array();
    std::set<std::size_t> paired;
    for (const Json& item : desired) {
      const auto position = pairing.position_of(item);
      if (!position) {
        merged.push_back(item);
        continue;
      }
      paired.insert(*position);
      const Json& stored = live[*position];
      merged.push_back(merge(item, stored, pairing.ours(stored), pairing.others(stored), below(place, merged.size())));
    }
    for (std::size_t i = 0; i < live.size(); ++i) {
      if (paired.contains(i) || pairing.ours(live[i]).is_held()) continue;
      merged.push_back(merge({}, live[i], {}, pairing.others(live[i]), below(place, merged.size())));
    }
    return merged;
  }
};

void clear_stale_defaults(Json& desired, const Json& live, const FieldSet& ours, const FieldSet& others,
                          const Kind& kind) {
  if (desired.is_array() && ours.has_members()) {
    const Pairing pairing(live, ours, others);
    for (Json& item : desired) {
      if (const auto position = pairing.position_of(item))
        clear_stale_defaults(item, live[*position], pairing.ours(live[*position]), pairing.others(live[*position]),
                             kind);
    }
  }
  if (!desired.is_object() || !ours.has_members()) return;
  for (const auto& [key, value] : desired.items())
    clear_stale_defaults(value, at(live, key), ours.field(key), others.field(key), kind);
  for (const auto& [source, derived, is_alias] : kind.derived_defaults) {
    const bool changes = at(desired, source).is_null()
                             ? ours.field(source).is_held() && !at(live, source).is_null()
                             : !ours.field(source).is_held() || at(desired, source) != at(live, source);
    if (changes && !desired.contains(derived) && !at(live, derived).is_null() &&
        (is_alias || !others.field(derived).is_held()))
      desired[derived] = nullptr;
  }
}

}  // namespace

Merged merge(const Json& desired, const Json& live, std::string_view manager) {
  Merger merger;
  Json object = merger.merge(desired, live, applied_fields(live, manager), others_fields(live, manager),
                             {Json::json_pointer(), ""});
  return {std::move(object), std::move(merger.leftovers)};
}

bool has_lost_empty_value(const Json& desired, const Json& before, const Json& after) {
  if (!desired.is_structured() || before.empty()) return false;
  if (desired.empty()) return after.is_null();
  if (desired.is_object()) {
    return std::ranges::any_of(desired.items(), [&](const auto& member) {
      return has_lost_empty_value(member.value(), at(before, member.key()), at(after, member.key()));
    });
  }
  return std::ranges::any_of(std::views::zip(desired, before, after),
                             [](const auto& item) { return std::apply(has_lost_empty_value, item); });
}

Json with_stale_defaults_cleared(Json desired, const Json& live, std::string_view manager, const Kind& kind) {
  if (!kind.derived_defaults.empty() && desired.contains("spec")) {
    clear_stale_defaults(desired["spec"], at(live, "spec"), applied_fields(live, manager).field("spec"),
                         others_fields(live, manager).field("spec"), kind);
  }
  return desired;
}

}  // namespace trimtab::runtime
