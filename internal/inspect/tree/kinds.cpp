#include "inspect/tree/kinds.hpp"

#include <algorithm>

#include "kube/builtin.hpp"
#include "kube/names.hpp"
#include "runtime/apply/ownership.hpp"
#include "runtime/engine/record.hpp"

namespace trimtab::inspect {
namespace {

/// A family's children are of the kinds that it may both make and delete.
std::vector<kube::Resource> declared_children(const daemon::Declaration& declaration, const Catalog& catalog) {
  std::vector<kube::Resource> children;
  for (const runtime::Rule& rule : declaration.rules) {
    const auto resource = catalog.find(kube::Resource{.group = rule.group, .plural = rule.resource}.full_name());
    if (resource && std::ranges::contains(rule.verbs, "create") && std::ranges::contains(rule.verbs, "delete"))
      children.push_back(*resource);
  }
  return children;
}

std::optional<kube::Resource> made_by_kubernetes_for(const kube::Resource& parent) {
  using namespace kube::builtin;
  if (parent == deployments) return replica_sets;
  if (parent == cron_jobs) return jobs;
  if (parent == replica_sets || parent == stateful_sets || parent == daemon_sets || parent == jobs) return pods;
  return std::nullopt;
}

/// A custom resource on which no controller has left a trace.
bool is_unattended(const Object& object) {
  const std::string& group = object.resource.group;
  const Json& metadata = at(*object.json, "metadata");
  return group.contains('.') && !group.ends_with(".k8s.io") && runtime::is_unwritten(at(*object.json, "status")) &&
         at(metadata, "finalizers").empty() && at(metadata, "ownerReferences").empty();
}

}  // namespace

std::set<std::string> Kind::targets_of(const Json& object) const {
  std::set namespaces{kube::key_of(object).ns};
  if (target_namespaces) namespaces = std::ranges::to<std::set>(target_namespaces(object));
  if (inventory) {
    for (const kube::Ref& child : inventory(object)) namespaces.insert(child.key.ns);
  }
  std::erase_if(namespaces, std::not_fn(kube::is_dns_label));
  return namespaces;
}

Kinds::Kinds(const daemon::Declarations& declarations, const Catalog& catalog) : catalog_(catalog) {
  for (const auto& [family, declaration] : declarations) {
    const auto add = [&](const kube::Resource& resource, bool reconciled) -> Kind& {
      const auto traits = std::ranges::find(declaration.traits, resource, &daemon::KindTraits::resource);
      Kind kind{traits != declaration.traits.end() ? *traits : daemon::KindTraits{resource}, family, reconciled};
      // The CRD of an earlier release may lack the version that this one reads.
      if (const auto served = catalog.matches(resource.full_name());
          !served.empty() && !std::ranges::contains(served, resource.version, &kube::Resource::version))
        kind.resource.version = served.front().version;
      return kinds_.try_emplace(resource.full_name(), kind).first->second;
    };
    for (const runtime::Controller& controller : declaration.controllers) {
      Kind& kind = add(controller.resource, true);
      kind.finalizer = controller.finalizer;
      if (!kind.inventory) kind.children = declared_children(declaration, catalog);
      std::erase_if(kind.children,
                    [&](const kube::Resource& child) { return child.full_name() == kind.resource.full_name(); });
      if (kind.owner_annotation.empty()) continue;
      for (const kube::Resource& child : kind.children) unlabelled_.insert(child.full_name());
    }
    for (const admission::Check& check : declaration.checks) {
      if (check.objects.empty() && !check.advisory) add(check.resource, false);
    }
  }
}

std::vector<const Kind*> Kinds::generators() const {
  std::vector<const Kind*> found;
  for (const auto& [name, kind] : kinds_) {
    if (kind.generator && catalog_.find(name)) found.push_back(&kind);
  }
  return found;
}

void Kinds::add_instances(const Kind& generator, const std::optional<kube::Resource>& resource,
                          const kube::Key& source) {
  if (!resource) return;
  const daemon::Generator& declared = *generator.generator;
  kinds_.try_emplace(
      resource->full_name(),
      Kind{{.resource = *resource, .check = declared.instance_check, .remedies = declared.instance_remedies},
           generator.family,
           true,
           declared.instance_finalizer,
           {declared.instance_child},
           kube::Ref{generator.resource, source}});
}

void Kinds::add_generated(Reader& reader, const std::string& ns) {
  for (const Kind* kind : generators()) {
    for (const Json& crd : generated_crds(reader).objects) {
      const auto mark = reader.marks().of(crd);
      if (mark && mark->kind == kind->resource.kind)
        add_instances(*kind, catalog_.find(kube::key_of(crd).name), mark->key);
    }
    if (!generated_crds(reader).failure) continue;
    for (const Json& source : reader.list({kind->resource, ns}, "").objects)
      add_instances(*kind, catalog_.find(kind->generator->crd(source)), kube::key_of(source));
    for (const Json& child : reader.list({kind->generator->instance_child, ns}, "").objects) {
      if (const auto mark = reader.marks().of(child)) add_instances(*kind, catalog_.find(mark->group, mark->kind), {});
    }
  }
}

void Kinds::recognise(Reader& reader, const Object& object) {
  if (find(object.resource) != nullptr) return;
  for (const Kind* kind : generators()) {
    const std::optional<Error>& unreadable = generated_crds(reader).failure;
    if (kube::has_finalizer(*object.json, kind->generator->instance_finalizer)) {
      add_instances(*kind, object.resource, {});
    } else if (unreadable && is_unattended(object)) {
      // That is how an instance looks while trimtab is down.
      reader.skip("whether " + object.resource.full_name() + " are trimtab's, as is assumed", *unreadable);
      add_instances(*kind, object.resource, {});
    }
  }
}

const Kind* Kinds::find(const kube::Resource& resource) const {
  const auto found = kinds_.find(resource.full_name());
  return found == kinds_.end() ? nullptr : &found->second;
}

Result<kube::Resource> Kinds::resolve(const std::string& spelling) const {
  const std::vector<kube::Resource> served = catalog_.matches(spelling);
  // Anyone who may write a Transform chooses its short names, and `deploy` must stay a Deployment.
  if (!served.empty() && !served.front().group.contains('.')) return served.front();
  Catalog declared;
  for (const auto& [name, kind] : kinds_) declared.add(kind.resource);
  std::vector<kube::Resource> own = served;
  std::erase_if(own, [&](const kube::Resource& resource) { return find(resource) == nullptr; });
  if (own.empty() && !served.empty()) return served.front();
  if (own.empty()) own = declared.matches(spelling);
  if (own.empty()) return invalid(fmt::format("the API server has no kind \"{}\"", truncate(spelling, 300)));
  return find(own.front())->resource;
}

kube::Selection Kinds::children_in(const kube::Resource& resource, const std::string& ns) const {
  // One of trimtab's own kinds may have only an owner reference.
  const bool unmarked = find(resource) != nullptr || unlabelled_.contains(resource.full_name());
  kube::Selection selection = unmarked ? kube::Selection{resource} : runtime::owned(resource);
  selection.ns = ns;
  return selection;
}

std::vector<kube::Selection> Kinds::places_below(const Object& parent, const std::string& operator_namespace) const {
  const std::string home = kube::key_of(*parent.json).ns;
  if (const auto child = made_by_kubernetes_for(parent.resource)) return {{*child, home}};
  const Kind* kind = find(parent.resource);
  if (kind == nullptr) return {};

  std::set<kube::Selection> places;
  if (kind->inventory) {
    for (const kube::Ref& child : kind->inventory(*parent.json))
      places.insert(children_in(child.resource, child.key.ns));
  }
  std::set<std::string> namespaces = kind->targets_of(*parent.json);
  if (kind->children_in_operator_namespace) namespaces = {operator_namespace};
  if (kind->generated_by && !kind->resource.namespaced) namespaces = {kind->generated_by->key.ns};
  for (const kube::Resource& child : kind->children) {
    for (const std::string& ns : namespaces) places.insert(children_in(child, child.namespaced ? ns : ""));
  }
  return {places.begin(), places.end()};
}

const Listing& generated_crds(Reader& reader) { return reader.list(runtime::owned(kube::builtin::crds), ""); }

Result<Object> read_named(Reader& reader, const kube::Resource& resource, kube::Key key) {
  if (!resource.namespaced) key.ns.clear();
  const kube::Ref ref{resource, std::move(key)};
  const Json* found = reader.get(ref, ref.text());
  if (found == nullptr) return invalid(reader.skipped().at(ref.text()));
  if (found->is_null()) return terminal_error("NotFound", "there is no " + ref.text());
  return Object{resource, found};
}

}  // namespace trimtab::inspect
