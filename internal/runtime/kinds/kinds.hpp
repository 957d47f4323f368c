#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "kube/resource.hpp"
#include "runtime/kinds/field_path.hpp"

namespace trimtab::runtime {

/// A question about an object: about one of its conditions, or else about a field.
struct Test {
  std::string condition;
  std::string status;
  Strings reasons;  ///< None means any.
  FieldPath path;
  Json is;  ///< A list of the values that pass. Null means any that is not empty.

  bool passes(const Json& object) const;
};

using Tests = std::vector<Test>;

/// False if there are none.
bool passes_all(const Tests& tests, const Json& object);

/// A field, and when a rule about it holds.
struct FieldRule {
  FieldPath path;
  Tests when;    ///< On the live object.
  Tests unless;  ///< On the desired one.

  bool holds(const Json& desired, const Json& live) const;
};

/// A default that the server derives from a field beside it, at any depth of the spec.
struct Derivation {
  std::string source;
  std::string derived;
  bool is_alias = false;  ///< It says the same as its source, so it is no one's choice.
};

/// What is known about one kind. docs/kinds.md explains the keys that set these.
struct Kind {
  bool built_in = false;
  bool cluster_scoped = false;

  bool holds_data = false;
  Tests holds_data_when;

  std::string health;
  Tests healthy_when;
  Tests failed_when;
  Tests no_status_when;
  bool runs_to_completion = false;
  FieldPath pod_selector;

  std::vector<FieldRule> filled_by_others;
  std::vector<FieldPath> grows_only;
  bool scalable = false;
  std::vector<Derivation> derived_defaults;
  std::vector<FieldPath> allocated;

  Strings immutable_when;
  Strings not_immutable_when;
  std::vector<FieldRule> kept_silently;
  std::vector<FieldPath> readopts_pods_unless;
  FieldPath claim_templates;
  FieldPath time_to_live;

  bool may_hold_data(const Json& object) const { return holds_data || passes_all(holds_data_when, object); }
  /// Whether the table says more of its health than that it exists.
  bool has_health_rule() const { return (!health.empty() && health != "Exists") || !healthy_when.empty(); }
  /// A new object of the name takes over the pods and claims that an old one has left.
  bool readopts_pods() const { return !readopts_pods_unless.empty(); }
  bool runs_once() const { return !time_to_live.steps().empty(); }
  /// Whether a refusal of a change, which a new object would not meet, means that the field cannot change.
  bool means_immutable(const FieldError& refusal) const;
};

/// The table of kinds: `config/kinds.yaml`, and what an administrator has added. A cheap handle, for any thread.
class Kinds {
 public:
  Kinds();
  /// With the entries of a file after the compiled-in ones. An empty name adds none.
  static Result<Kinds> load(const std::string& file);
  static Result<Kinds> extended_by(const Json& entries);

  const Kind& of(std::string_view group, std::string_view kind) const;
  const Kind& of(const kube::Resource& resource) const { return of(resource.group, resource.kind); }
  const Kind& of(const Json& object) const;

 private:
  class Table;
  std::shared_ptr<Table> table_;
};

}  // namespace trimtab::runtime
