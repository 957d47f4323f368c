#include "runtime/kinds/kinds.hpp"

#include <algorithm>
#include <map>

#include "base/field.hpp"
#include "base/yaml.hpp"
#include "kube/object.hpp"

namespace trimtab::runtime {
namespace {

constexpr std::string_view compiled_in_table =
#include "table.inc"
    ;

/// Lays the keys that an entry sets over what is known so far.
void add_entry(const Field& entry, Kind& kind) {
  kind.built_in = entry["builtIn"].boolean(kind.built_in);
  kind.cluster_scoped = entry["clusterScoped"].boolean(kind.cluster_scoped);
  kind.holds_data = entry["holdsData"].boolean(kind.holds_data);
  if (entry["holdsDataWhen"].present()) kind.holds_data_when = entry["holdsDataWhen"].json();
  if (entry["immutableWhen"].present()) kind.immutable_when = entry["immutableWhen"].texts();
  if (entry["notImmutableWhen"].present()) kind.not_immutable_when = entry["notImmutableWhen"].texts();
}

}  // namespace

struct Kinds::Table {
  /// By group and kind, where "*" stands for those that no entry names.
  std::map<std::string, std::map<std::string, Kind, std::less<>>, std::less<>> kinds;

  explicit Table(const Field& entries) {
    for (const Field& entry : entries.items()) {
      for (const std::string& group : entry["groups"].texts()) {
        kinds[group]["*"];
        for (const std::string& name : entry["kinds"].texts()) kinds[group][name];
      }
    }
    for (const Field& entry : entries.items()) {
      const Strings groups = entry["groups"].texts();
      const Strings names = entry["kinds"].texts();
      for (auto& [group, members] : kinds) {
        if (!std::ranges::contains(groups, group) && !std::ranges::contains(groups, "*")) continue;
        for (auto& [name, kind] : members) {
          if (names.empty() || std::ranges::contains(names, name)) add_entry(entry, kind);
        }
      }
    }
  }
};

Kinds::Kinds() {
  static const auto compiled_in = [] {
    Problems none;
    return std::make_shared<const Table>(Field(parse_yaml(compiled_in_table).value(), none));
  }();
  table_ = compiled_in;
}

const Kind& Kinds::of(std::string_view group, std::string_view kind) const {
  const auto named_or_any = [](const auto& map, std::string_view name) -> const auto& {
    const auto found = map.find(name);
    return (found != map.end() ? found : map.find("*"))->second;
  };
  return named_or_any(named_or_any(table_->kinds, group), kind);
}

const Kind& Kinds::of(const Json& object) const { return of(kube::group_of(object), text_at(object, "kind")); }

bool Kind::may_hold_data(const Json& object) const {
  const auto passes = [&](const Json& test) {
    const Json& value = at_path(object, text_at(test, "path"));
    return test.contains("is") ? value == at(test, "is") : !value.empty();
  };
  return holds_data || (!holds_data_when.empty() && std::ranges::all_of(holds_data_when, passes));
}

bool Kind::means_immutable(const FieldError& refusal) const {
  const auto has = [&](const std::string& words) { return refusal.message.contains(words); };
  const auto ends_in = [&](const std::string& words) {
    return refusal.message.ends_with(words) || refusal.message.ends_with(words + ".") || has(words + " after") ||
           has(words + " once");
  };
  // An admission policy names no field, and a rule of a custom kind may judge the direction of a change.
  return !refusal.path.empty() && std::ranges::none_of(not_immutable_when, has) &&
         (built_in || std::ranges::any_of(immutable_when, ends_in));
}

const Json& at_path(const Json& object, std::string_view path) {
  const std::size_t dot = path.find('.');
  return dot == std::string_view::npos ? at(object, path)
                                       : at_path(at(object, path.substr(0, dot)), path.substr(dot + 1));
}

}  // namespace trimtab::runtime
