#pragma once

#include "families/platform/cli/diff_report.hpp"
#include "families/platform/cli/draft.hpp"

// `trimtab diff --server`: the operator's writes, sent so that the API server judges them and stores nothing.
namespace trimtab::platform {

/// Whether the API server has judged a request and said no, where trying again would change nothing.
bool is_verdict(const Error& error);

/// Whose rights the dry runs have: the Transform's service account, else trimtab's. Where the user may not act as that
/// account they have the user's own, and the report says so.
class DryRunClients {
 public:
  DryRunClients(const kube::Client& user, const Transform& transform, std::optional<kube::Key> operator_account,
                DiffReport& report)
      : user_(user.dry_run()),
        account_name_(transform.service_account),
        operator_account_(std::move(operator_account)),
        report_(report) {}

  /// For the graph in that namespace. A terminal error if the Transform's account is missing there.
  Result<kube::Client> for_home(const std::string& home);

 private:
  Result<kube::Client> acting_as(const kube::Key& account);

  kube::Client user_;
  std::string account_name_;
  std::optional<kube::Key> operator_account_;
  DiffReport& report_;
  std::map<kube::Key, Result<kube::Client>> known_;
};

/// Dry-runs the apply of `desired`, the node's object as it is sent, onto `live`, which is null if there is none.
/// True if the operator would replace the object. An error never quotes a Secret's values.
Result<bool> dry_run_apply(const kube::Client& writer, const runtime::Kinds& kinds, const kube::Ref& ref,
                           const Node& node, Json desired, const Json& live);

}  // namespace trimtab::platform
