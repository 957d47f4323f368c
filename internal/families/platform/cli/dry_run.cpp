#include "families/platform/cli/dry_run.hpp"

#include <ranges>

#include "base/hash.hpp"
#include "families/platform/controller/graph/preview.hpp"
#include "kube/builtin.hpp"
#include "kube/identity.hpp"
#include "runtime/apply/child.hpp"
#include "runtime/apply/refusal.hpp"

namespace trimtab::platform {
namespace {

/// The values are the operator's to make, so the live ones stand in for them, or a placeholder.
void add_stand_in_values(const Node& node, const Json& live, Json& desired) {
  for (const std::string& key : node.secret_values | std::views::keys)
    desired["data"][key] = at(live, "data").contains(key) ? text_at(live, "data", key) : base64_encode("{}");
}

/// Any webhook may quote what it has refused.
Error without_quoted_values(Error error, const Json& secret) {
  for (const auto& [key, encoded] : text_map_of(at(secret, "data"))) {
    for (const std::string& value : {encoded, base64_decode(encoded).value_or("")})
      error.message = replace_all(error.message, value, "(hidden)");
  }
  return error;
}

Result<bool> try_apply(const kube::Client& writer, const runtime::Kinds& kinds, const kube::Ref& ref, const Node& node,
                       const Json& desired, const Json& live) {
  TRY(const bool replaces, needs_replacing(writer, kinds, ref, node, desired, live));
  // An instance's delete is refused to anyone but trimtab while it holds data.
  if (replaces && !kube::has_finalizer(live, instance_finalizer)) TRY_VOID(writer.remove(ref, kube::uid_of(live)));
  return replaces;
}

}  // namespace

bool is_verdict(const Error& error) {
  // The server answers 500 to an apply with a field that the kind does not have.
  return error.terminal || error.is(kube::reasons::not_served) ||
         (error.http_status >= 400 && error.http_status <= 500 && error.http_status != 401 && error.http_status != 429);
}

Result<kube::Client> DryRunClients::for_home(const std::string& home) {
  if (account_name_.empty() && !operator_account_) return user_;
  const kube::Key account = account_name_.empty() ? *operator_account_ : kube::Key{home, account_name_};
  if (!known_.contains(account)) known_.emplace(account, acting_as(account));
  return known_.at(account);
}

Result<kube::Client> DryRunClients::acting_as(const kube::Key& account) {
  const auto as_user = [&](const std::string& why) {
    report_.warn(why + ", so the dry runs have your own rights");
    return user_;
  };
  const kube::Ref ref{kube::builtin::service_accounts, account};
  if (const auto found = user_.get(ref); found && !*found) {
    if (!account_name_.empty())
      return invalid(fmt::format("there is no {}, which spec.serviceAccountName names", ref.text()));
    return as_user(fmt::format("there is no {} (see --operator-namespace and --service-account)", ref.text()));
  }
  const auto identity = kube::own_identity(user_.as(account));
  if (identity) return user_.as(account);
  if (!kube::is_blocked(identity.error())) return identity.error();
  return as_user("you may not impersonate " + ref.text());
}

Result<bool> dry_run_apply(const kube::Client& writer, const runtime::Kinds& kinds, const kube::Ref& ref,
                           const Node& node, Json desired, const Json& live) {
  if (ref.key.ns.empty()) desired["metadata"].erase("namespace");
  const Json rendered = desired;
  add_stand_in_values(node, live, desired);
  auto replaces = try_apply(writer, kinds, ref, node, desired, live);
  if (replaces || !is_secret(desired)) return replaces;
  return without_quoted_values(without_quoted_values(replaces.error(), rendered), live);
}

}  // namespace trimtab::platform
