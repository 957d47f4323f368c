#include "families/platform/controller/rights.hpp"

#include "families/platform/api/names.hpp"
#include "families/platform/api/roles.hpp"
#include "families/platform/plan/inventory.hpp"
#include "kube/builtin.hpp"
#include "kube/identity.hpp"
#include "runtime/engine/context.hpp"

namespace trimtab::platform {
namespace {

using runtime::Context;

const kube::Resource own_access_reviews{"authorization.k8s.io", "v1", "SelfSubjectAccessReview",
                                        "selfsubjectaccessreviews", false};

/// With no owner reference: the rights are needed until the last instance has gone.
const runtime::ChildPolicy role_policy{.link = runtime::Link::None};

Result<bool> may(const kube::Client& client, const Json& access) {
  Json question = {{"apiVersion", own_access_reviews.api_version()}, {"kind", own_access_reviews.kind}};
  question["spec"]["resourceAttributes"] = access;
  TRY(const Json answer, client.create(own_access_reviews, question));
  return true_at(answer, "status", "allowed");
}

/// One answer for the whole cluster spares one for each watched namespace.
Result<bool> holds(const kube::Client& client, const Json& access, RecentGrants& grants) {
  return grants.allows(to_text(access), [&]() -> Result<bool> {
    Json everywhere = access;
    everywhere["namespace"] = "";
    TRY(const bool wide, everywhere == access ? false : holds(client, everywhere, grants));
    return wide ? true : may(client, access);
  });
}

Result<> remove_role(Context& context, const kube::Resource& kind) {
  const kube::Key key{kind.namespaced ? context.self().key.ns : "", role_name(context.self().key)};
  TRY(const auto role, context.get_live({kind, key}));
  const runtime::Ownership ownership = role ? context.ownership_of(*role) : runtime::Ownership::Unowned;
  if (ownership == runtime::Ownership::Ours || ownership == runtime::Ownership::Inherited)
    TRY_VOID(context.delete_object(kind, *role, "its Transform no longer needs it"));
  return {};
}

Result<> remove_local_roles(Context& context) {
  TRY_VOID(remove_role(context, kube::builtin::role_bindings));
  return remove_role(context, kube::builtin::roles);
}

struct Granting {
  std::string instance_group;
  bool stands = false;  ///< It has roles or bindings in place.
  bool fails = false;
};

Granting granting_by(const Json& graph) {
  Granting granting{kube::group_of(at(graph, "spec", "sourceRef"))};
  for (const Json& state : at(graph, "status", "nodeStates")) {
    if (text_at(state, "resourceRef", "apiVersion") != kube::builtin::roles.api_version()) continue;
    granting.fails |= text_at(state, "phase") == "Error";
    granting.stands |= state.contains("appliedAt");
  }
  return granting;
}

/// Whether the instances show that trimtab can do without `granting_rules`. It may hold all that they hand out, or may
/// have been allowed to bind just their roles.
Result<bool> grants_regardless(Context& context, const Transform& transform) {
  TRY(auto all,
      context.list_summaries(granting_by, {graphs}, kube::LabelSelector::equals(transform_label, transform.key.name)));
  std::erase_if(all, [&](const Granting& each) { return each.instance_group != transform.instances.group; });
  return std::ranges::any_of(all, &Granting::stands) && std::ranges::none_of(all, &Granting::fails);
}

/// Wherever the children may be.
Result<Strings> missing_for_children(Context& context, const Transform& transform, const runtime::Rules& rules,
                                     RecentGrants& grants) {
  Strings places = context.watched_namespaces().empty() ? Strings{""} : context.watched_namespaces();
  if (transform.namespace_scope) places = {transform.key.ns};
  Strings missing;
  for (const std::string& ns : places) {
    TRY(const Strings more, missing_rights(context.api_reader(), rules, ns, grants));
    missing.append_range(more);
  }
  return missing;
}

/// The kinds in a graph's inventory, each with whether a Role covers it.
struct HeldKinds {
  std::string instance_group;
  std::set<std::pair<kube::Resource, bool>> kinds;
};

HeldKinds kinds_held_by(const Json& graph) {
  HeldKinds held{kube::group_of(at(graph, "spec", "sourceRef"))};
  for (const auto& [name, entry] : read_inventory(at(graph, "status")))
    held.kinds.emplace(entry.ref.resource, entry.local);
  return held;
}

/// The rules of the stored role that `wanted` drops while an inventory still holds an object that they cover.
/// Without them that object could be neither pruned nor deleted with its instance.
Result<Json> rules_still_needed(Context& context, const Transform& transform, const kube::Resource& role_kind,
                                const Json& wanted) {
  TRY(const auto stored, context.get(runtime::owned(role_kind), kube::key_of(wanted)));
  Json dropped = Json::array();
  for (const Json& rule : stored ? at(*stored, "rules") : at(wanted, "rules")) {
    if (!std::ranges::contains(at(wanted, "rules"), rule)) dropped.push_back(rule);
  }
  if (dropped.empty()) return dropped;

  TRY(const auto generated, context.list_summaries(kinds_held_by, {graphs},
                                                   kube::LabelSelector::equals(transform_label, transform.key.name)));
  std::set<kube::Resource> held;
  for (const HeldKinds& graph : generated) {
    if (graph.instance_group != transform.instances.group) continue;
    for (const auto& [kind, local] : graph.kinds) {
      if (local == role_kind.namespaced) held.insert(kind);
    }
  }
  std::erase_if(dropped.get_ref<Json::array_t&>(), [&](const Json& rule) {
    const auto names = [&](const char* list, const std::string& name) {
      return std::ranges::contains(at(rule, list), Json(name)) || std::ranges::contains(at(rule, list), Json("*"));
    };
    return std::ranges::none_of(held, [&](const kube::Resource& kind) {
      return names("apiGroups", kind.group) && names("resources", kind.plural);
    });
  });
  return dropped;
}

Result<> generate_roles(Context& context, const Transform& transform) {
  Json subject;
  if (transform.namespace_scope) {
    TRY(const Json identity, kube::own_identity(context.api_reader()));
    subject = subject_named(text_at(identity, "username"));
  } else if (const Json& made = at(context.status(), "generatedRBAC"); made.is_null() || made.contains("roleName")) {
    TRY_VOID(remove_local_roles(context));
  }
  const std::string name = role_name(transform.key);
  Json generated = {{"clusterRoleName", name}};
  if (transform.namespace_scope) generated.update({{"roleName", name}, {"roleBindingName", name}});
  std::size_t rules = 0;
  for (auto& [resource, object] : build_roles(transform, subject, RoleMaker::Operator)) {
    if (object.contains("rules")) {
      TRY(const Json kept, rules_still_needed(context, transform, resource, object));
      object["rules"].insert(object["rules"].end(), kept.begin(), kept.end());
    }
    // An administrator's role of that name stays theirs; whether it is enough shows next.
    const auto applied = context.apply(resource, object, role_policy);
    if (!applied && !applied.error().is(runtime::reasons::name_clash)) return applied.error();
    rules += at(object, "rules").size();
  }
  generated["ruleCount"] = rules;
  context.status()["generatedRBAC"] = std::move(generated);
  return {};
}

}  // namespace

Result<Strings> missing_rights(const kube::Client& client, const runtime::Rules& rules, const std::string& ns,
                               RecentGrants& grants) {
  Strings missing;
  for (const runtime::Rule& rule : rules) {
    const Strings parts = split(rule.resource + "/", '/');
    Json access = {{"group", rule.group}, {"resource", parts[0]}, {"subresource", parts[1]}, {"namespace", ns}};
    for (const std::string& name : rule.names.empty() ? Strings{""} : rule.names) {
      Strings verbs;
      for (const std::string& verb : rule.verbs) {
        access.update({{"verb", verb}, {"name", name}});
        TRY(const bool allowed, holds(client, access, grants));
        if (!allowed) verbs.push_back(verb);
      }
      if (verbs.empty()) continue;
      missing.push_back(fmt::format(
          "{} on {}{}{}{}", join(verbs, ", "), kube::Resource{.group = rule.group, .plural = parts[0]}.full_name(),
          parts[1].empty() ? "" : "/" + parts[1], name.empty() ? "" : " named " + name, ns.empty() ? "" : " in " + ns));
    }
  }
  return missing;
}

Result<> ensure_rights(Context& context, Shared& shared, const Transform& transform) {
  if (shared.settings.generate_rbac) TRY_VOID(generate_roles(context, transform));

  Strings missing;
  const bool everywhere = context.watched_namespaces().empty() || !transform.instances.namespaced;
  for (const std::string& ns : everywhere ? Strings{""} : context.watched_namespaces()) {
    TRY(const Strings more, missing_rights(context.api_reader(), instance_rules(transform), ns, shared.grants));
    missing.append_range(more);
  }
  runtime::Rules rules = child_rules(transform);
  rules.append_range(impersonation_rules(transform));
  TRY(const Strings for_children, missing_for_children(context, transform, rules, shared.grants));
  missing.append_range(for_children);
  TRY(const Strings for_granting, missing_for_children(context, transform, granting_rules(transform), shared.grants));
  if (!for_granting.empty()) {
    TRY(const bool needless, grants_regardless(context, transform));
    if (!needless) missing.append_range(for_granting);
  }
  if (missing.empty()) return {};

  // A watch that is refused brings a reconcile once it is let in, which is sooner than the backoff would.
  std::ignore = context.get({transform.instances}, transform.key);
  return Error{"MissingRights",
               fmt::format("trimtab lacks {}. An administrator grants that by applying the output of `trimtab rbac -f`",
                           join(missing, "; "))};
}

Result<> remove_roles(Context& context, const Settings& settings) {
  if (!settings.generate_rbac && !context.status().contains("generatedRBAC")) return {};
  Result<> removed = remove_local_roles(context);
  if (removed) removed = remove_role(context, kube::builtin::cluster_roles);
  if (removed || settings.generate_rbac || !kube::is_blocked(removed.error())) return removed;
  context.warning_event("RolesLeft", fmt::format("without --generate-rbac trimtab may not delete the roles named {}",
                                                 role_name(context.self().key)));
  return {};
}

}  // namespace trimtab::platform
