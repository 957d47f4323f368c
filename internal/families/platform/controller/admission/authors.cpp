#include "families/platform/controller/admission/authors.hpp"

#include <algorithm>
#include <array>

#include "families/platform/api/encryption.hpp"
#include "families/platform/api/locate.hpp"
#include "families/platform/api/names.hpp"
#include "families/platform/controller/graph/adoption.hpp"
#include "families/platform/render/revision.hpp"
#include "families/platform/source/source.hpp"
#include "kube/builtin.hpp"

namespace trimtab::platform {
namespace {

using admission::Access;
using admission::Operation;
using admission::Review;

/// Well within the time that the API server gives a webhook.
constexpr Duration module_check_time = 3s;
constexpr const char* rbac_group = "rbac.authorization.k8s.io";

/// Asks about a whole resource before a single name, and about each only once, so that a large graph costs little.
class Author {
 public:
  Author(const Review& review, const GuardedGroups& guarded) : review_(review), guarded_(guarded) {}

  /// Refuses `field` for the first verb that the author lacks.
  Result<> require(const Strings& verbs, Access access, const Field& field) {
    const std::string name = std::exchange(access.key.name, "");
    for (const std::string& verb : verbs) {
      access.verb = verb;
      TRY(const bool in_general, may(access));
      if (in_general) continue;
      Access named = access;
      named.key.name = name;
      TRY(const bool by_name, may(named));
      if (!by_name) return admission::require_access(review_, named, field);
    }
    return {};
  }

  Result<> require_administrator(const Field& field, const std::string& why) {
    TRY(const bool administrator, may({"*", "*", "*"}));
    if (!administrator) field.refuse(why + ": only a cluster administrator may do that");
    return {};
  }

  Result<> require_for_group(const std::string& group, const Field& field) {
    if (group != "*" && !guarded_.contains(group)) return {};
    return require_administrator(field, fmt::format("would have trimtab write its own kinds, in group {}", group));
  }

  Result<bool> may(const Access& access) {
    const Strings question{access.verb, access.group, access.resource, access.key.ns, access.key.name};
    if (!answers_.contains(question)) {
      TRY(const bool allowed, admission::author_may(review_, access));
      answers_[question] = allowed;
    }
    return answers_[question];
  }

 private:
  const Review& review_;
  const GuardedGroups& guarded_;
  std::map<Strings, bool> answers_;
};

/// The API server keeps people from granting what they lack, but it would be judging trimtab.
/// `bound` are the only roles that bindings may refer to; none means any.
Result<> require_role_rights(Author& author, const std::string& plural, const std::string& ns, const Field& field,
                             const Strings& bound = {}) {
  if (plural == "*" || plural == "roles" || plural == "clusterroles")
    TRY_VOID(author.require({"escalate"}, {"", rbac_group, plural, {ns}}, field));
  for (const std::string& role : bound.empty() ? Strings{""} : bound) {
    if (plural == "*" || plural == "rolebindings")
      TRY_VOID(author.require({"bind"}, {"", rbac_group, "roles", {ns, role}}, field));
    if (plural == "*" || plural.ends_with("rolebindings"))
      TRY_VOID(author.require({"bind"}, {"", rbac_group, "clusterroles", {ns, role}}, field));
  }
  return {};
}

Result<> require_child_rights(Author& author, const Transform& transform, const Field& listed) {
  if (transform.managed.empty()) TRY_VOID(author.require_administrator(listed, "lists nothing, which means no limit"));
  for (const auto& [group, plural, read_only, bind_roles] : transform.managed) {
    if (read_only) {
      TRY_VOID(author.require({"get", "list"}, {"", group, plural}, listed));
      continue;
    }
    TRY_VOID(author.require({"create", "get", "patch", "delete"}, {"", group, plural}, listed));
    TRY_VOID(author.require_for_group(group, listed));
    if (group == rbac_group || group == "*") TRY_VOID(require_role_rights(author, plural, "", listed, bind_roles));
  }
  return {};
}

Result<> check_transform_author(Author& author, const Transform& transform, const Field& spec) {
  const kube::Resource& crds = kube::builtin::crds;
  TRY_VOID(author.require({"create"}, {"", crds.group, crds.plural}, spec));
  if (transform.adopt_from == AdoptFrom::Pequod) {
    TRY_VOID(author.require({"update"}, {"", crds.group, crds.plural, {.name = transform.instances.full_name()}},
                            spec["adoptFrom"]));
  }
  if (transform.service_account.empty()) {
    TRY_VOID(require_child_rights(author, transform, spec["managedResources"]));
  } else {
    TRY_VOID(author.require({"impersonate"}, {"", "", "serviceaccounts", {transform.key.ns, transform.service_account}},
                            spec["serviceAccountName"]));
  }
  const Source& source = transform.source;
  if (!source.pull_secret.empty())
    TRY_VOID(author.require({"get"}, {"", "", "secrets", {transform.key.ns, source.pull_secret}}, spec["cueRef"]));
  for (const auto& [name, chart] : source.charts) {
    if (!chart.pull_secret.empty())
      TRY_VOID(
          author.require({"get"}, {"", "", "secrets", {transform.key.ns, chart.pull_secret}}, spec["charts"][name]));
  }
  if (source.type == "configmap")
    TRY_VOID(author.require({"get"}, {"", "", "configmaps", {transform.key.ns, source.ref}}, spec["cueRef"]));
  return {};
}

void check_module(Shared& shared, const Source& source, const Field& field) {
  const auto snapshot = field.accept(snapshot_of_text(source));
  if (!snapshot || source.type != "inline") return;
  const auto module = shared.cue.load(*snapshot, {}, module_check_time);
  if (module) {
    field.accept(build_revision({}, *module));
  } else if (module.error().terminal) {
    field.refuse(module.error().message);
  } else {
    field.warn("was not checked in time; the Transform's conditions will tell");
  }
}

Result<> check_transform(Shared& shared, Author author, const Field& object) {
  const Transform transform = decode_transform(object);
  TRY_VOID(check_transform_author(author, transform, object["spec"]));
  // Only someone who may define an API gets to run cue.
  TRY(const bool trusted, author.may({"create", kube::builtin::crds.group, kube::builtin::crds.plural}));
  if (trusted && (transform.source.type == "inline" || transform.source.type == "embedded"))
    check_module(shared, transform.source, object["spec"]["cueRef"]["ref"]);
  return {};
}

Result<> check_graph_author(const Settings& settings, const Review& review, Author author, const Graph& graph,
                            const Field& spec) {
  const auto require = [&](const Adoption::Target& target, const Strings& verbs, const Field& field) -> Result<> {
    auto ref = locate(review.discovery, target.api_version, target.kind, target.key);
    if (!ref && ref.error().is(kube::reasons::not_served)) {
      // Its resource and scope are not known until its CRD is, so the author must be good for any.
      const std::size_t slash = target.api_version.find('/');
      ref = kube::Ref{{.group = slash == std::string::npos ? "" : target.api_version.substr(0, slash), .plural = "*"}};
    }
    if (!ref && !ref.error().terminal) return ref.error();
    const Result<> permitted = ref ? permit_anywhere(*ref, settings.own_namespace) : ref.error();
    if (!permitted) {
      field.refuse(permitted.error().message);
      return {};
    }
    TRY_VOID(author.require(verbs, {"", ref->resource.group, ref->resource.plural, ref->key}, field));
    if (!std::ranges::contains(verbs, "patch")) return {};
    if (ref->resource.group != rbac_group) return author.require_for_group(ref->resource.group, field);
    return require_role_rights(author, ref->resource.plural, ref->key.ns, field);
  };

  const Strings reading{"get"};
  const Strings writing{"get", "create", "patch", "delete"};
  const Adoption& adoption = graph.adoption;
  for (const Node& node : graph.nodes) {
    const bool mirrored = adoption.mirror && !adoption.selector &&
                          std::ranges::contains(adoption.targets, node.id, &Adoption::Target::node_id);
    if (!node.waiting_for.empty()) spec["nodes"].refuse("only trimtab sets waitingFor");
    if (mirrored || !node.waiting_for.empty()) continue;
    Strings verbs = node.only_reads() ? reading : writing;
    if (!node.selector.is_null()) verbs.emplace_back("list");
    TRY_VOID(require({"", text_at(node.object, "apiVersion"), text_at(node.object, "kind"), kube::key_of(node.object)},
                     verbs, spec["nodes"]));
  }
  Strings verbs = adoption.mirror ? reading : writing;
  if (adoption.selector) verbs.emplace_back("list");
  for (const Adoption::Target& target : adoption.selector ? selector_scope(graph) : adoption.targets)
    TRY_VOID(require(target, verbs, spec["adopt"]));
  return {};
}

/// A generated graph runs only while it holds its instance's UID. One from a backup does not, so it can do nothing
/// until trimtab has rendered it anew.
Result<> admit_restored_graph(const Review& review, const Field& source) {
  const auto lacks = [&](const char* field) { return source[field].text().empty(); };
  if (std::ranges::any_of(std::array{"apiVersion", "kind", "name", "uid"}, lacks)) {
    source.refuse("only trimtab sets this");
    return {};
  }
  kube::Discovery fresh(review.client);  // a remembered miss would admit the graph of a kind that is new
  const auto instance =
      locate(fresh, source["apiVersion"].text(), source["kind"].text(), {review.key.ns, source["name"].text()});
  if (!instance && instance.error().is(kube::reasons::not_served)) return {};
  if (!instance) return instance.error();
  TRY(const auto live, review.client.get(*instance));
  if (live && kube::uid_of(*live) == source["uid"].text())
    source.refuse("only trimtab sets this, and it makes the graph of this instance itself");
  return {};
}

Result<> guard_graph(const Review& review, const Field& object) {
  if (review.by_operator) return {};
  const Json& before = at(review.old_object, "spec");
  const Json& after = at(review.object, "spec");
  if (review.subresource == "status") {
    object["status"].refuse("only trimtab writes a graph's status");
  } else if (review.operation == Operation::Create) {
    if (after.contains("sourceRef")) return admit_restored_graph(review, object["spec"]["sourceRef"]);
  } else if (before.contains("sourceRef") && before != after) {
    object["spec"].refuse("this graph is generated; edit its instance instead");
  } else if (at(before, "sourceRef") != at(after, "sourceRef")) {
    object["spec"]["sourceRef"].refuse("only trimtab sets this");
  }
  return {};
}

}  // namespace

admission::Check transform_check(Shared& shared, const GuardedGroups& guarded) {
  return {.resource = transforms, .spec = [&shared, guarded](const Review& review, const Field& object) {
            if (const auto doubt = doubt_about_plural(review.object); doubt && review.old_object.is_null())
              object.warn(*doubt);
            return check_transform(shared, {review, guarded}, object);
          }};
}

admission::Check graph_check(const Settings& settings, const GuardedGroups& guarded) {
  return {.resource = graphs,
          .spec = [settings, guarded](const Review& review, const Field& object) -> Result<> {
            if (object["spec"]["sourceRef"].present()) return {};  // the guard's concern
            check_graph_size(object["spec"]);
            const Graph graph = decode_graph(object["spec"], review.key.ns);
            if (has_encrypted_values(object["spec"].json()))
              object["spec"]["nodes"].refuse("only trimtab sets encrypted");
            return check_graph_author(settings, review, {review, guarded}, graph, object["spec"]);
          },
          .guard = guard_graph,
          .guarded_operations = {Operation::Create, Operation::Update},
          .guarded_subresources = {"status"}};
}

}  // namespace trimtab::platform
