#include "runtime/kinds/entry.hpp"

#include <algorithm>

#include "runtime/kinds/health.hpp"

namespace trimtab::runtime {
namespace {

/// Reads the members of a map, and at the end refuses those that no one has asked for.
class Members {
 public:
  explicit Members(const Field& map) : map_(map) {}

  template <class T>
  Members& read(const char* key, T& target) {
    known_.emplace_back(key);
    if (map_[key].present()) decode_into(map_[key], target);
    return *this;
  }

  void finish() const {
    for (const auto& [key, member] : map_.members()) {
      if (!std::ranges::contains(known_, key)) member.refuse("is none of " + join(known_, ", "));
    }
  }

 private:
  static void decode_into(const Field& field, bool& flag) { flag = field.boolean(); }
  static void decode_into(const Field& field, std::string& text) { text = field.text(); }
  static void decode_into(const Field& field, Json& values) {
    values = field.json().is_array() ? field.json() : Json::array({field.json()});
  }
  static void decode_into(const Field& field, FieldPath& path) {
    path = field.accept(FieldPath::parse(field.text())).value_or(FieldPath());
  }

  static void decode_into(const Field& field, Test& test) {
    test.status = "True";
    Members members(field);
    if (field["condition"].present()) {
      members.read("condition", test.condition).read("status", test.status).read("reasons", test.reasons);
    } else {
      field["path"].required();
      members.read("path", test.path).read("is", test.is);
    }
    members.finish();
  }

  static void decode_into(const Field& field, FieldRule& rule) {
    field["path"].required();
    Members(field).read("path", rule.path).read("when", rule.when).read("unless", rule.unless).finish();
  }

  static void decode_into(const Field& field, Derivation& rule) {
    Members(field).read("from", rule.source).read("field", rule.derived).read("alias", rule.is_alias).finish();
  }

  template <class T>
  static void decode_into(const Field& field, std::vector<T>& list) {
    list.clear();
    for (const Field& item : field.items()) decode_into(item, list.emplace_back());
  }

  const Field& map_;
  Strings known_;
};

}  // namespace

void add_entry(const Field& entry, Kind& kind) {
  Strings groups;
  Strings kinds;
  // Each way of judging health takes the place of what an earlier entry has said.
  if (entry["health"].present()) kind.healthy_when.clear();
  if (entry["healthyWhen"].present()) kind.health.clear();
  Members(entry)
      .read("groups", groups)
      .read("kinds", kinds)
      .read("builtIn", kind.built_in)
      .read("clusterScoped", kind.cluster_scoped)
      .read("holdsData", kind.holds_data)
      .read("holdsDataWhen", kind.holds_data_when)
      .read("health", kind.health)
      .read("healthyWhen", kind.healthy_when)
      .read("failedWhen", kind.failed_when)
      .read("noStatusWhen", kind.no_status_when)
      .read("runsToCompletion", kind.runs_to_completion)
      .read("podSelector", kind.pod_selector)
      .read("filledByOthers", kind.filled_by_others)
      .read("growsOnly", kind.grows_only)
      .read("scalable", kind.scalable)
      .read("derivedDefaults", kind.derived_defaults)
      .read("allocated", kind.allocated)
      .read("immutableWhen", kind.immutable_when)
      .read("notImmutableWhen", kind.not_immutable_when)
      .read("keptSilently", kind.kept_silently)
      .read("readoptsPodsUnless", kind.readopts_pods_unless)
      .read("claimTemplates", kind.claim_templates)
      .read("timeToLive", kind.time_to_live)
      .finish();
  if (groups.empty()) entry["groups"].refuse(R"(must list API groups; "" is the core group, and "*" is any)");
  if (entry["health"].present()) entry["health"].one_of(health_rule_names());
  if (entry["health"].present() && entry["healthyWhen"].present())
    entry["health"].refuse("cannot stand beside healthyWhen");
  for (const std::string& pattern : {join(groups, ","), join(kinds, ",")}) {
    for (const std::string& name : split(pattern, ',')) {
      if (name.find('*', 1) != std::string::npos || name.contains('/'))
        entry.refuse(
            fmt::format(R"("{}" must be a group without its version, or a kind, with a * only in front)", name));
    }
  }
}

}  // namespace trimtab::runtime
