#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "daemon/shell.hpp"
#include "kube/client.hpp"
#include "kube/conditions.hpp"
#include "runtime/engine/permissions.hpp"

// What `doctor` and `tree` must know of a family's kinds. They learn the rest from its controllers and RBAC rules (a
// kind that it may create and delete is a child), and from the conditions Ready, Reconciling and Stalled.
namespace trimtab::daemon {

/// One object that `doctor` looks at.
struct Case {
  kube::Ref ref;
  const Json& object;
  kube::Condition ready;
  bool asked_about = false;  ///< The user has named it, or something that it owns.

  const Shell& shell;
  std::string operator_namespace;
  std::string operator_user;
  /// The value that the operator has for a flag of `run`; nothing if it is not given, or cannot be seen.
  std::function<std::optional<std::string>(const std::string& flag)> operator_flag;
  kube::Client client;  ///< With the user's rights, and read-only.
  /// Another object, read once for all cases: null if there is none, and a null pointer if it cannot be read.
  std::function<const Json*(const kube::Ref&)> read;
  std::vector<const Json*> children;  ///< Without their bulk.
  /// Whether the API server has the resource with that `full_name`.
  std::function<bool(const std::string&)> is_served;
};

/// What a family's own check has found about an object.
struct Symptom {
  std::string reason;
  std::string cause;
  std::vector<Fix> fixes;
  bool is_problem = false;  ///< Else a warning.
  Strings explains;         ///< It is the cause behind any other object's message that has all these words.
};

/// Rights that the operator needs for one object's sake.
struct Need {
  runtime::Rules rules;
  std::string ns;  ///< Empty for everywhere.
};

/// Another project's CRD, without which a family cannot work.
struct Prerequisite {
  kube::Resource resource;
  std::string comes_with;  ///< That project's name.
  std::string manifest;    ///< A file in trimtab's source with the CRD alone.
};

using Check = std::function<std::vector<Symptom>(const Case&)>;

/// Something that a release does differently.
struct Change {
  const char* reason;
  const char* effect;  ///< The same for every object that it affects.
  const char* step;    ///< What a user who does not want that effect does.
};

/// That a change affects an object.
struct Impact {
  Change change;
  std::string detail;  ///< Which part of the object, if not all of it.
};

using UpgradeCheck = std::function<std::vector<Impact>(const Case&)>;

/// For a kind whose objects each generate a CRD, which they own.
struct Generator {
  /// The name of that CRD; empty while there is none.
  std::function<std::string(const Json& object)> crd;
  /// The `full_name` of each resource that its instances may have below them, where orphans are looked for.
  std::function<Strings(const Json& object)> descendants;
  /// What serving its instances takes; nothing while it is too early to ask.
  std::function<std::vector<Need>(const Json& object)> needs;
  std::function<Fix(const Case&)> grant;
  Reason lacks_rights{""};  ///< Of its `Ready` condition while a need is not met.

  std::string instance_finalizer;
  /// In the instance's namespace or, below one that is cluster-scoped, in the generator's.
  kube::Resource instance_child;
  std::function<std::string(const kube::Ref& instance)> instance_child_name;
  Check instance_check;
  std::function<std::vector<Fix>(const Case&)> instance_remedies;
  /// Reasons with which an instance fails for a fault of the generator's.
  std::vector<Reason> own_faults;
  /// For such a fault, or one that all its instances share.
  std::function<std::vector<Fix>(const Shell&, const kube::Ref& generator)> mend;
};

/// Every member but `resource` may be left out, and so may a kind.
struct KindTraits {
  kube::Resource resource;

  /// The namespaces that an object's children go to, if not its own.
  std::function<Strings(const Json& object)> target_namespaces;
  bool makes_namespaces = false;  ///< So one that is missing is no fault.
  bool children_in_operator_namespace = false;
  /// For a kind whose children may be of any kind: those that the object has recorded.
  std::function<std::vector<kube::Ref>(const Json& object)> inventory;
  /// As in `ChildPolicy::owner_annotation`.
  std::string owner_annotation;
  std::optional<Prerequisite> prerequisite;

  /// Whether what it is reconciling may rightly take any time, so that `doctor --grace` does not apply.
  std::function<bool(const Json& object)> takes_its_time;
  /// Its spec cannot change, and once its condition `Failed` holds it is not tried again.
  bool runs_once = false;
  /// As YAML, the least spec that its schema takes. A dry run with it shows whether the family's webhook answers.
  std::string probe_spec;

  /// A switch of `run` under which the operator does not reconcile this kind, so that only `check` applies.
  std::string check_only_switch;
  /// Called for each object.
  Check check;
  /// By release. Each is called for each object whose operator is still of an earlier one.
  std::map<std::string, UpgradeCheck> upgrades;
  /// For an object that has failed, or is late to be ready or to go. They come before the general ones.
  std::function<std::vector<Fix>(const Case&)> remedies;
  std::optional<Generator> generator;
};

}  // namespace trimtab::daemon
