#include "support/sandbox.hpp"

#include "base/hash.hpp"
#include "base/yaml.hpp"

namespace trimtab::test {

Sandbox::Sandbox(std::shared_ptr<Cluster> cluster) : cluster_(std::move(cluster)), ns_("test-" + random_hex(4)) {
  must(client().create(kube::builtin::namespaces, kube::new_object(kube::builtin::namespaces, {.name = ns_})));
}

Sandbox::~Sandbox() {
  constexpr const char* label = "trimtab.dev/owner-uid";
  const kube::Resource& crds = kube::builtin::crds;
  const auto owned = client().list({crds, "", "", kube::LabelSelector::exists(label), /*metadata_only=*/true});
  for (const Json& crd : owned.value_or(std::vector<Json>())) {
    if (kube::key_of(crd).name.contains(ns_))
      std::ignore = client().patch({crds, kube::key_of(crd)}, {{"metadata", {{"labels", {{label, nullptr}}}}}});
  }
}

kube::Ref Sandbox::ref(const kube::Resource& resource, const std::string& name) const {
  const auto slash = name.find('/');
  if (slash != std::string::npos) return {resource, {name.substr(0, slash), name.substr(slash + 1)}};
  return {resource, {resource.namespaced ? ns_ : "", name}};
}

std::string Sandbox::add_namespace(const std::string& suffix) const {
  return kube::key_of(apply("{apiVersion: v1, kind: Namespace, metadata: {name: $NS-" + suffix + "}}")).name;
}

std::string Sandbox::expand(std::string_view text) const { return replace_all(text, "$NS", ns_); }

Result<Json> Sandbox::try_apply(std::string_view documents, const kube::Client* author) const {
  Json stored;
  for (Json& object : must(parse_yaml_documents(expand(documents)))) {
    const auto resolve = [&] {
      return cluster_->discovery().resolve(text_at(object, "apiVersion"), text_at(object, "kind"));
    };
    became_true([&] { return resolve().has_value(); });  // its CRD may be moments old
    const kube::Resource resource = must(resolve());
    if (resource.namespaced && kube::key_of(object).ns.empty()) object["metadata"]["namespace"] = ns_;
    TRY(stored, (author != nullptr ? *author : client()).apply({resource, kube::key_of(object)}, object));
  }
  return stored;
}

Json Sandbox::get(const kube::Resource& resource, const std::string& name) const {
  return must(client().get(ref(resource, name))).value_or(Json());
}

std::vector<Json> Sandbox::list(const kube::Resource& resource) const { return must(client().list({resource, ns_})); }

Json Sandbox::patch(const kube::Resource& resource, const std::string& name, std::string_view change,
                    const std::string& subresource) const {
  return must(client().patch(ref(resource, name).sub(subresource), yaml(expand(change))));
}

void Sandbox::remove(const kube::Resource& resource, const std::string& name) const {
  const Json object = get(resource, name);
  if (object.is_null()) FAIL(ref(resource, name).text() << " does not exist");
  must(client().remove(ref(resource, name), kube::uid_of(object)));
}

Json Sandbox::await(const kube::Resource& resource, const std::string& name,
                    const std::function<bool(const Json&)>& wanted) const {
  Json object;
  if (!became_true([&] { return !(object = get(resource, name)).is_null() && wanted(object); })) {
    if (!object.is_null()) object["metadata"].erase("managedFields");
    FAIL(ref(resource, name).text() << " never became as wanted; it is\n" << to_yaml(object));
  }
  SUCCEED();
  return object;
}

Json Sandbox::await_condition(const kube::Resource& resource, const std::string& name, const std::string& type,
                              const std::string& status, const std::string& reason) const {
  INFO("waiting for " << type << "=" << status << " " << reason);
  const Json object = await(resource, name, [&](const Json& found) {
    const Json& condition = kube::find_condition(at(found, "status"), type);
    return text_at(condition, "status") == status && (reason.empty() || text_at(condition, "reason") == reason) &&
           (!condition.contains("observedGeneration") ||
            integer_at(condition, "observedGeneration") == kube::generation_of(found));
  });
  return kube::find_condition(at(object, "status"), type);
}

std::string Sandbox::await_failure(const kube::Resource& resource, const std::string& name,
                                   const std::string& reason) const {
  return text_at(await_condition(resource, name, "Ready", "False", reason), "message");
}

void Sandbox::await_gone(const kube::Resource& resource, const std::string& name) const {
  EVENTUALLY(get(resource, name) == Json());
}

std::vector<Json> Sandbox::events(const std::string& name) const {
  const kube::Key key = ref(kube::builtin::events, name).key;
  auto events = must(client().list({kube::builtin::events, key.ns}));
  std::erase_if(events, [&](const Json& event) { return text_at(event, "involvedObject", "name") != key.name; });
  return events;
}

kube::Client Sandbox::user(const std::string& name, std::string_view rules) const {
  // The last rule is a probe: once it holds, so do the others.
  Json granted = yaml(rules);
  granted.push_back(yaml("{apiGroups: [test.trimtab.dev], resources: [probes], verbs: [get]}"));
  apply(fmt::format(R"(
{{apiVersion: v1, kind: ServiceAccount, metadata: {{name: {0}}}}}
---
{{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {{name: {0}}}, rules: {1}}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{name: {0}}}
roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: Role, name: {0}}}
subjects: [{{kind: ServiceAccount, name: {0}, namespace: $NS}}])",
                    name, to_text(granted)));
  EVENTUALLY(cluster_->allows({ns_, name}, "get", {.group = "test.trimtab.dev", .plural = "probes"}, ns_));
  const kube::Config& admin = client().config();
  return must(kube::Client::open(
                  {.server = admin.server, .ca = admin.ca, .token = {.data = cluster_->token({ns_, name})}}))
      .with(client().options());
}

Process Sandbox::kubelet_stand_in() const {
  Command command{.arguments = {"deploy/local/kubelet-stand-in.sh", ns_},
                  .environment = inherited_environment(),
                  .ends_with_thread = true};
  command.environment["KUBECONFIG"] = cluster_->kubeconfig();
  command.environment["KUBECACHEDIR"] = cluster_->folder() / "kubectl-cache";
  return must(Process::start(command, -1, -1, -1));
}

}  // namespace trimtab::test
