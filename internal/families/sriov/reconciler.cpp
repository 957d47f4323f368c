#include "families/sriov/reconciler.hpp"

#include "kube/builtin.hpp"
#include "kube/names.hpp"
#include "runtime/apply/drift.hpp"

namespace trimtab::sriov {
namespace {

using runtime::Context;
using runtime::Outcome;

/// Where the attachment is, or is about to be. A tenant can write it, which is safe: a delete checks the owner.
constexpr const char* namespace_record = "operator.sriovnetwork.openshift.io/last-network-namespace";

constexpr const char* attachment_invalid = "NetworkAttachmentDefinitionInvalid";
constexpr const char* attachment_unreadable = "NetworkAttachmentDefinitionNotFound";

runtime::ChildPolicy attachment_policy(const Context& context) {
  return {.owner_annotation = {{owner_annotation, runtime::owner_name(context.self())}}, .link = runtime::Link::Plain};
}

Result<runtime::Removal> remove_attachment(Context& context, const std::string& ns) {
  if (!kube::is_dns_label(ns)) return runtime::Removal::Gone;
  return context.delete_child({attachments, {ns, context.self().key.name}}, attachment_policy(context));
}

Result<> require_namespace(Context& context, const std::string& name) {
  if (name == context.self().key.ns) return {};
  TRY(auto found, context.get(all_namespaces(), {.name = name}));
  if (!found) {
    TRY(found, context.get_live({kube::builtin::namespaces, {.name = name}}));  // it may be milliseconds old
  }
  if (!found)
    return terminal_error("NamespaceNotFound", fmt::format("spec.networkNamespace: there is no namespace {}", name));
  if (!kube::is_deleting(*found)) return {};
  return terminal_error(attachment_invalid,
                        fmt::format("spec.networkNamespace: the namespace {} is terminating", name));
}

std::string resource_of(const Json& attachment) { return kube::annotation_of(attachment, resource_name_annotation); }

std::string prefix_of(const Json& attachment) {
  const std::string resource = resource_of(attachment);
  return resource.contains('/') ? resource.substr(0, resource.find('/')) : "";
}

bool was_written_by_trimtab(const Json& attachment) {
  return !kube::annotation_of(attachment, runtime::hash_annotation).empty();
}

/// Earlier releases of sriov-network-operator left no owner on an attachment.
bool is_adoptable(const Json& existing, const Json& wanted) {
  return kube::annotation_of(existing, owner_annotation).empty() && resource_of(existing) == resource_of(wanted);
}

/// Another operator's prefix is the one that the nodes use, so under trimtab's the network's pods would find no device.
Result<> require_same_prefix(const Json& existing, const Json& wanted) {
  const std::string owner = kube::annotation_of(existing, owner_annotation);
  const std::string prefix = prefix_of(existing);
  const bool is_networks = owner.empty()
                               ? resource_of(wanted) == prefix_of(wanted) + resource_of(existing).substr(prefix.size())
                               : owner == kube::annotation_of(wanted, owner_annotation);
  if (!is_networks || prefix.empty() || prefix == prefix_of(wanted) || was_written_by_trimtab(existing)) return {};
  return terminal_error(
      "ResourcePrefixMismatch",
      fmt::format(
          "the attachment {} asks for {}, and is left as it is. Run trimtab with {}={}, or delete the attachment "
          "to have it made with the prefix {}",
          kube::key_of(existing).text(), resource_of(existing), resource_prefix_flag, prefix, prefix_of(wanted)));
}

Result<> apply_attachment(Context& context, const Json& existing, const Json& wanted) {
  runtime::ChildPolicy policy = attachment_policy(context);
  policy.may_adopt = [&](const Json& found) { return is_adoptable(found, wanted); };
  auto applied = context.apply(attachments, wanted, policy);
  if (!applied && !applied.error().is(runtime::reasons::write_fight)) return applied.error().as(attachment_invalid);
  if (!applied) {
    applied.error().message += fmt::format(
        ". If that is sriov-network-operator, both reconcile this network: run trimtab with {}", check_only_flag);
    return applied.error();
  }
  // One more repair does not end the fight, so its advice stays.
  const auto before = kube::Condition::of(kube::find_condition(context.status(), "Ready"));
  if (applied->effect == runtime::Effect::Repaired && before.is(runtime::reasons::write_fight)) {
    context.requeue_after(5s);
    return terminal_error(before.reason, before.message);
  }
  if (!prefix_of(existing).empty() && prefix_of(existing) != prefix_of(wanted)) {
    context.warning_event("ResourcePrefixChanged", fmt::format("The attachment asked for {}, and now asks for {}",
                                                               resource_of(existing), resource_of(wanted)));
  }
  return {};
}

/// A network that is being deleted when trimtab takes over has an attachment that trimtab never adopted, which may lack
/// the owner's annotation or reference. It goes if a reconcile would have adopted it.
Result<> remove_predecessors_attachment(Context& context, const Network& network, const Json& wanted) {
  if (context.orphaning()) return {};
  TRY(const auto found, context.get_live({attachments, network.attachment}));
  if (!found || was_written_by_trimtab(*found) || kube::is_deleting(*found)) return {};
  if (context.ownership_of(*found, attachment_policy(context)) == runtime::Ownership::Ours ||
      is_adoptable(*found, wanted)) {
    TRY_VOID(context.delete_object(attachments, *found, "its network is deleted"));
  } else if (kube::annotation_of(*found, owner_annotation).empty()) {
    context.warning_event("AttachmentLeft", fmt::format("The attachment {} stays: it names no owner, and asks for {}",
                                                        network.attachment.text(), resource_of(*found)));
  }
  return {};
}

/// trimtab's CRDs always have this field. Those of sriov-network-operator drop it, so it would be written for ever.
void note_generation(Context& context) {
  Json& status = context.status();
  if (status.contains("observedGeneration")) status["observedGeneration"] = kube::generation_of(context.object());
}

}  // namespace

kube::Selection all_namespaces() { return {.resource = kube::builtin::namespaces, .metadata_only = true}; }

Result<Outcome> reconcile(Context& context, const Settings& settings) {
  note_generation(context);
  Problems problems;
  const Network network = decode_network(Field(context.object(), problems), settings.operator_namespace);
  TRY_VOID(problems.verdict(attachment_invalid));
  const std::string& target = network.attachment.ns;
  const auto found = context.get({attachments}, network.attachment);
  if (!found) return found.error().as(attachment_unreadable);
  const Json existing = found->value_or(Json());
  const Json wanted = build_attachment(network, runtime::owner_name(context.self()), settings.resource_prefix);
  TRY_VOID(require_same_prefix(existing, wanted));

  // There is one record, so the old attachment must be gone before the record moves on.
  if (const std::string previous = kube::annotation_of(context.object(), namespace_record); previous != target) {
    TRY(const runtime::Removal removal, remove_attachment(context, previous));
    if (removal == runtime::Removal::Terminating) {
      return Outcome::waiting("Moving", fmt::format("waiting for the attachment in {} to go", previous));
    }
  }
  TRY_VOID(require_namespace(context, target));
  TRY_VOID(context.ensure_finalizer({{namespace_record, target}}));
  TRY_VOID(apply_attachment(context, existing, wanted));
  return Outcome::ready("NetworkReady", join(problems.warnings, "; "));
}

Result<Outcome> clean_up(Context& context, const Settings& settings) {
  note_generation(context);
  Problems ignored;  // a network with a wrong field may still have an attachment from before
  const Network network = decode_network(Field(context.object(), ignored), settings.operator_namespace);
  const std::string& home = context.self().key.ns;
  const std::string& target = network.attachment.ns;
  if (kube::is_dns_label(target) && (target == home || home == settings.operator_namespace)) {
    const Json wanted = build_attachment(network, runtime::owner_name(context.self()), settings.resource_prefix);
    TRY_VOID(remove_predecessors_attachment(context, network, wanted));
  }
  // The record is enough, unless it was edited or the network was last handled by another operator.
  for (const std::string& ns : std::set{kube::annotation_of(context.object(), namespace_record), target})
    TRY_VOID(remove_attachment(context, ns));
  return Outcome::cleaned_up();
}

}  // namespace trimtab::sriov
