#include "faults/story.hpp"
#include "integration/platform/fixture.hpp"

namespace trimtab::faults {
namespace {

using platform::config_node;

/// A Secret with a generated password, and one that has it within a URL.
std::string login_nodes(const std::string& host) {
  return fmt::format(
      "{{id: login, object: {{apiVersion: v1, kind: Secret, metadata: {{name: login}}}}, "
      "secretValues: {{password: {{generate: {{}}}}}}}}, "
      "{{id: link, object: {{apiVersion: v1, kind: Secret, metadata: {{name: link}}}}, "
      "secretValues: {{url: [{{from: {{node: login, key: password}}}}, '@{}']}}}}",
      host);
}

/// A Transform serves a kind, and writes as a service account. Its instance has a password, and a node in another
/// namespace, which an edit prunes. Then both go.
class InstanceStory : public Story {
 public:
  explicit InstanceStory(Saboteur& saboteur) {
    saboteur.tap("run", world_.trimtab.proxy(), world_.ns());
    world_.grant(transform_);
    grant_deployer();
  }

  test::Operator& trimtab() override { return world_.trimtab; }

  std::vector<Step> steps() override {
    const auto render = [this](const Strings& nodes) {
      return [this, nodes] { world_.instance("one", fmt::format("nodes: [{}]", join(nodes, ", "))); };
    };
    const auto running = [this] {
      if (const std::string now = value_of("login", "password"); !now.empty()) passwords_.insert(now);
      return is_ready(world_.get(world_.apps, "one"));
    };
    return {{"define", [this] { world_.apply(transform_); },
             [this] { return is_ready(world_.get(platform::transforms, "app")); }},
            {.name = "create",
             .act = render({config_node("base"), config_node("far", "dependsOn: [base]", "namespace: " + other_),
                            login_nodes("first")}),
             .is_done = running,
             .needs_previous = true},
            {"change",
             render({config_node("base", "", "labels: {edited: 'yes'}"), config_node("near"), login_nodes("second")}),
             running},
            {"delete",
             [this] {
               world_.patch(world_.apps, "one", "metadata: {annotations: {trimtab.dev/deletion-protection: 'off'}}");
               world_.remove(world_.apps, "one");
             },
             [this] { return world_.get(world_.apps, "one").is_null(); }},
            {"retire", [this] { world_.remove(platform::transforms, "app"); },
             [this] { return world_.get(platform::transforms, "app").is_null(); }}};
  }

  std::vector<Json> objects() const override {
    using namespace kube::builtin;
    const std::string& ns = world_.ns();
    return objects_in(world_, {{platform::transforms, ns},
                               {world_.apps, ns},
                               {platform::graphs, ns},
                               {config_maps, ns},
                               {secrets, ns},
                               {config_maps, other_},
                               {config_maps, world_.home},
                               {.resource = crds, .name = world_.apps.full_name()}});
  }

  Portrait portrait() const override {
    const std::string password = value_of("login", "password");
    const std::string url = value_of("link", "url");
    // A run may go past the steps in which there is a password before it has looked.
    const Json facts = {{"passwordMadeTwice", passwords_.size() > 1},
                        {"urlAfterPassword", url.starts_with(password) ? url.substr(password.size()) : "another one"}};
    std::vector<Json> painted = objects();
    for (Json& object : painted) {
      // As JSON, so that the times in it count as times.
      if (auto record = parse_json(kube::annotation_of(object, "trimtab.dev/record")))
        object["metadata"]["annotations"]["trimtab.dev/record"] = *std::move(record);
    }
    return portray(painted, facts, {.fields = {"password", "url", "encrypted"}});
  }

 private:
  void grant_deployer() const {
    world_.apply(R"(
{apiVersion: v1, kind: ServiceAccount, metadata: {name: deployer}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: acting}
rules: [{apiGroups: [""], resources: [serviceaccounts], verbs: [impersonate], resourceNames: [deployer]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: acting}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: acting}
subjects: [{kind: ServiceAccount, namespace: $NS-system, name: trimtab}])");
    for (const std::string& ns : {world_.ns(), other_}) {
      world_.apply(fmt::format(R"(
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{name: deployer, namespace: {0}}}
rules:
  - {{apiGroups: [""], resources: [configmaps, secrets], verbs: [get, create, patch, delete]}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{name: deployer, namespace: {0}}}
roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: Role, name: deployer}}
subjects: [{{kind: ServiceAccount, namespace: $NS, name: deployer}}])",
                               ns));
    }
  }

  std::string value_of(const std::string& secret, const std::string& key) const {
    return kube::secret_value(world_.get(kube::builtin::secrets, secret), key).value_or("");
  }

  platform::Platform world_{{.behind_proxy = true, .started = false}};
  std::string other_ = world_.add_namespace("other");
  std::string transform_ = world_.transform_text(platform::Platform::inline_source(platform::echo_module) +
                                                 ", serviceAccountName: deployer, allowCrossNamespace: true, "
                                                 "managedResources: [{resources: [configmaps, secrets]}]");
  std::set<std::string> passwords_;  ///< All that the Secret has been seen to hold.
};

}  // namespace

std::unique_ptr<Story> platform_story(Saboteur& saboteur) { return std::make_unique<InstanceStory>(saboteur); }

}  // namespace trimtab::faults
