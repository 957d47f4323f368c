#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "daemon/profile.hpp"
#include "inspect/doctor/report.hpp"
#include "inspect/tree/reader.hpp"

namespace trimtab::inspect {

/// One `trimtab run` with its standbys, as its Lease and its Deployment show it. Either may be missing.
struct Installation {
  kube::Key key;  ///< Of the Lease.
  const Json* lease = nullptr;
  const Json* deployment = nullptr;
  std::optional<daemon::Profile> profile;
  std::optional<bool> running;  ///< Nothing if that cannot be told.

  Finding* halted_by = nullptr;
  std::map<std::string, Finding*> blocked_by;  ///< For each family that is.

  kube::Ref ref() const;
  /// It is of an earlier release than this program, and so may lack rights, CRDs and webhook rules that this declares.
  bool awaits_upgrade() const;
  bool runs(const std::string& family) const;
  bool watches(const std::string& ns) const;
  /// The value of a flag of `run`, as its Deployment has it; "true" for a switch that is on.
  std::optional<std::string> flag(const std::string& name) const;
  bool has_switch(const std::string& name) const;
  /// Empty unless Helm has installed it.
  std::string release() const;
  /// That of the chart's defaults if it is not known.
  std::string user() const;
  /// Nothing for a user that is no service account.
  std::optional<kube::Key> account() const { return daemon::account_of(user()); }

  /// The flags of `permissions` and `webhook` for this installation, on those families.
  Strings identity_flags(const Strings& families) const;
  /// Gives a list flag of `run` this value: by the chart's `setting`, in the Deployment, or on the command line.
  Fix reconfigure(const Shell& shell, const std::string& purpose, const std::string& flag, const Strings& values,
                  const std::string& setting) const;
  /// Applies the manifests of its Helm release again.
  std::string restore_release(const Shell& shell) const;
  /// The command line of a process that has no Deployment.
  Strings run_arguments() const;
};

/// What the arguments of a Deployment's container say.
daemon::Profile profile_of_deployment(const Json& deployment, const Strings& all_families);

/// Those of a namespace. If the user may see none of them, it gives one of which nothing is known.
std::vector<Installation> find_installations(Reader& reader, const std::string& ns, const Strings& all_families);

/// The namespaces in which trimtab is or was, in a pod or outside the cluster, as far as its profile is `wanted`.
std::set<std::string> other_homes(Reader& reader, const Strings& all_families,
                                  const std::function<bool(const Installation&)>& wanted);

}  // namespace trimtab::inspect
