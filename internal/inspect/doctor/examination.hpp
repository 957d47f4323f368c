#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "inspect/doctor/installation.hpp"
#include "inspect/tree/tree.hpp"

// What the checks of one run of `doctor` share, and the checks, one file each.
namespace trimtab::inspect {

/// Stands among the families in `Installation::blocked_by`.
inline constexpr const char* webhook_part = "webhook";

struct Examination {
  Reader& reader;
  const Catalog& catalog;
  const Kinds& kinds;
  const Shell& shell;
  Report& report;
  std::string operator_namespace;
  Duration grace;  ///< How long an object may wait before that is a problem.
  bool is_about_one_object = false;

  std::vector<Installation> installations;
  std::optional<std::vector<Installation>> neighbours;  ///< Those in other namespaces, once they are needed.
  std::vector<Node> trees;
  /// For each family, the namespaces that its objects' children go to.
  std::map<std::string, std::set<std::string>> targets;
  std::map<std::string, const Json*> namespaces;  ///< Kept by `read_namespace`.

  // What is already known to be wrong, so that its consequences are not reported as if they were news.
  Finding* no_operator = nullptr;
  std::map<std::string, Finding*> explained;           ///< By the UID of an object.
  std::map<std::string, Finding*> blocked_kinds;       ///< By the `full_name` of a generated kind.
  std::vector<std::pair<Strings, Finding*>> symptoms;  ///< It is behind any message that has all those words.
};

/// An installation, and those of its families that are being examined, as its flags make them.
struct Patient {
  Installation& installation;
  daemon::Declarations declarations;

  Strings families() const;
};

// operator_check.cpp
void report_no_operator(Examination& exam);
/// A warning, until the caller makes it a problem.
Finding& report_disabled(Examination& exam, const std::string& family);
void check_overlap(Examination& exam);
/// Comes after the checks that can tell why it does not start.
void check_running(Examination& exam, Installation& installation);
/// The one that should reconcile an object of that family there; null if none does, or that is not known.
Installation* installation_for(Examination& exam, const std::string& family, const std::string& ns);
/// What keeps trimtab from acting on an object of its kinds, if anything does.
Finding* obstacle_for(Examination& exam, const Node& node);
/// For a namespace that was asked about, whether or not it has objects.
void check_watched(Examination& exam, const std::string& ns);

// crd_check.cpp
void check_crds(Examination& exam, const Patient& patient);
void check_conversion(Examination& exam, const kube::Resource& resource);

// permission_check.cpp
void check_permissions(Examination& exam, const Patient& patient);
void check_generator_permissions(Examination& exam, const Node& generator);

// webhook_check.cpp
void check_registration(Examination& exam, const Patient& patient);
/// Tries a write that stores nothing in the first of `namespaces` where the user may.
void check_reachability(Examination& exam, const Patient& patient, const Strings& namespaces);

// object_check.cpp
/// The finding that has this message among its `symptoms`; null if none has.
Finding* cause_behind(const Examination& exam, const std::string& message);
/// As `Reader::get` gives it.
const Json* read_namespace(Examination& exam, const std::string& name);
Finding* check_namespace(Examination& exam, const std::string& name, bool may_be_missing = false);
void check_objects(Examination& exam);

// upgrade_check.cpp
/// Adds an object to the one warning that there is about a change.
Finding& report_impact(Examination& exam, const std::string& object, const daemon::Impact& impact);
/// Lists what the upgrade to this program's release will affect.
void check_upgrade(Examination& exam);

// orphan_check.cpp
/// Among the children in `places` of these families and, if it is given, of an earlier object with the name of `only`.
void check_orphans(Examination& exam, const std::set<kube::Selection>& places, const Strings& families,
                   const Object* only);

// remedies.cpp
/// An object of trimtab's kinds, as its family's checks and remedies see it.
daemon::Case case_of(Examination& exam, const Node& node);
/// For an operator that runs and does not do its work, for no cause that shows from outside.
std::vector<Fix> restart_remedies(const Examination& exam, const Installation& installation);
/// For a node that is not ready. `author` is the nearest object, at it or above, that someone has written.
std::vector<Fix> remedies_for(Examination& exam, const Node& node, const Node& author);

}  // namespace trimtab::inspect
