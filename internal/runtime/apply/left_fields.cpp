#include "runtime/apply/left_fields.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <ranges>
#include <span>

#include "kube/quantity.hpp"
#include "runtime/apply/drift.hpp"
#include "runtime/apply/managed_fields.hpp"
#include "runtime/cache/store.hpp"

namespace trimtab::runtime {
namespace {

/// One value of the live object.
struct LivePlace {
  const Json& live;
  FieldSet ours;
  FieldSet others;
  std::string path;

  LivePlace field(const std::string& key) const {
    return {at(live, key), ours.field(key), others.field(key), path + "." + key};
  }

  /// The item that stands for a desired one: that of its name, if it has one, and otherwise that of its position.
  LivePlace item(const Json& desired, std::size_t index) const {
    static const Json none;
    const Json* found = live.is_array() && index < live.size() ? &live[index] : &none;
    if (desired.contains("name")) {
      const auto named =
          std::ranges::find_if(live, [&](const Json& each) { return at(each, "name") == at(desired, "name"); });
      found = named == live.end() ? &none : &*named;
    }
    const auto within = [&](const FieldSet& list) {
      if (!list.has_members()) return list;
      const ListItems items(list);
      const auto* entry = items.find(*found);
      return entry == nullptr ? FieldSet() : entry->second.fields;
    };
    return {*found, within(ours), within(others), fmt::format("{}[{}]", path, index)};
  }
};

/// Whether the live value is the desired one, apart from defaults.
bool covers(const Json& live, const Json& desired) {
  if (desired.is_object())
    return std::ranges::all_of(desired.items(),
                               [&](const auto& each) { return covers(at(live, each.key()), each.value()); });
  return desired.is_array() && live.is_array() ? std::ranges::equal(live, desired, covers) : live == desired;
}

class Yielding {
 public:
  using Condition = std::function<bool(const Json& desired, const LivePlace& place)>;

  Yielding(Condition yields, Yielded& yielded)
      : yields_(std::move(yields)), paths_(yielded.paths), overridden_(yielded.overridden) {}

  /// `desired` is null where it has no such field, and stays so unless it is given a value.
  void visit(Json& desired, std::span<const FieldPath::Step> steps, const LivePlace& place) {
    if (steps.empty()) {
      if (!yields_(desired, place)) return;
      if (!desired.is_null() && desired != place.live) overridden_.push_back(place.path);
      desired = place.live;
      paths_.push_back(place.path);
    } else if (desired.is_array()) {
      visit_items(desired, steps, place);
    } else if (desired.is_object() || desired.is_null()) {
      const Json& keys = desired.is_null() ? place.live : desired;
      Strings taken{steps.front().text};
      if (steps.front().type != FieldPath::Step::Type::Key) taken.clear();
      if (steps.front().type == FieldPath::Step::Type::Any && keys.is_object()) {
        for (const auto& member : keys.items()) taken.push_back(member.key());
      }
      for (const std::string& key : taken) {
        Json member = at(desired, key);
        visit(member, steps.subspan(1), place.field(key));
        if (!member.is_null()) {
          desired[key] = std::move(member);
        } else if (desired.is_object()) {
          desired.erase(key);
        }
      }
    }
  }

 private:
  void visit_items(Json& desired, std::span<const FieldPath::Step> steps, const LivePlace& place) {
    const std::size_t before = paths_.size();
    for (std::size_t index = 0; index < desired.size(); ++index) {
      if (!steps.front().takes_item(desired[index], index)) continue;
      // An item that is new is created as it is written.
      if (const LivePlace item = place.item(desired[index], index); !item.live.is_null())
        visit(desired[index], steps.subspan(1), item);
    }
    // Whoever changes one field of a list that is merged as one value takes all of it.
    if (paths_.size() > before && covers(place.live, desired)) paths_.push_back(place.path);
  }

  Condition yields_;
  Strings& paths_;
  Strings& overridden_;
};

/// "Cg==" is a line break, from the days when a `caBundle` could not be empty.
bool is_placeholder(const Json& value) {
  return !value.is_null() && (is_blank(value) || value == Json("") || value == "Cg==");
}

/// Whether the last apply has sent that value because it was desired. Whoever holds it too has then only agreed with
/// it, as the tool from which the object was adopted does. Without trimtab's annotations there is no telling.
bool was_desired(const Json& live, const LivePlace& place) {
  if (!place.ours.is_held() || place.live.is_object() || kube::annotation_of(live, hash_annotation).empty())
    return false;
  const auto up_to_list = [](std::string_view path) { return path.substr(0, path.find('[')); };  // items may move
  const Strings left = strings_of(parse_json(kube::annotation_of(live, left_fields_annotation)).value_or(Json()));
  return !std::ranges::contains(left, up_to_list(place.path), up_to_list);
}

}  // namespace

bool Yielded::excuses(const std::string& drifted_path) const {
  return std::ranges::any_of(paths, [&](const std::string& path) {
    return drifted_path == path || drifted_path.starts_with(path + ".") || drifted_path.starts_with(path + "[");
  });
}

Yielded yield_to_others(Json desired, const Json& live, std::string_view manager, const Kind& kind,
                        const std::vector<FieldPath>& ignored) {
  Yielded yielded{std::move(desired)};
  const auto yield = [&](const FieldPath& path, Yielding::Condition condition) {
    Yielding(std::move(condition), yielded)
        .visit(yielded.object, path.steps(), {live, applied_fields(live, manager), others_fields(live, manager), ""});
  };
  for (const FieldPath& path : ignored)
    yield(path, [](const Json& wanted, const LivePlace& place) { return !wanted.is_null() || place.ours.is_held(); });
  for (const FieldRule& rule : kind.filled_by_others) {
    if (!rule.holds(yielded.object, live)) continue;
    yield(rule.path, [&](const Json& wanted, const LivePlace& place) {
      return is_placeholder(wanted) && !place.live.is_null() && (place.others.is_held() || !place.ours.is_held()) &&
             !was_desired(live, place);
    });
  }
  for (const FieldPath& path : kind.grows_only)
    yield(path, [](const Json& wanted, const LivePlace& place) { return kube::is_less(wanted, place.live); });
  return yielded;
}

}  // namespace trimtab::runtime
