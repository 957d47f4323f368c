#include <random>

#include "families/platform/api/graph.hpp"
#include "families/platform/api/names.hpp"
#include "families/platform/controller/instance_reconciler.hpp"
#include "families/platform/source/git.hpp"
#include "families/platform/source/oci.hpp"
#include "support/cluster.hpp"

namespace trimtab::platform {
namespace {

using namespace test;

Json plain_node(const std::string& id, const Strings& depends_on = {}, const std::string& name = "") {
  return {
      {"id", id},
      {"dependsOn", depends_on},
      {"object", {{"apiVersion", "v1"}, {"kind", "ConfigMap"}, {"metadata", {{"name", name.empty() ? id : name}}}}}};
}

Result<Graph> graph_with(const std::vector<Json>& nodes) {
  return decode({{"nodes", nodes}}, "InvalidGraph", [](const Field& spec) { return decode_graph(spec, "home"); });
}

Result<Transform> transform_named(const std::string& name, const std::string& more = "") {
  return transform_of(
      yaml(fmt::format("{{metadata: {{name: {}}}, spec: {{cueRef: {{type: inline, ref: x}}, {}}}}}", name, more)));
}

TEST_CASE("a kind and its plural follow from the Transform's name") {
  const auto names = [](const std::string& name, const std::string& more = "") {
    const kube::Resource kind = must(transform_named(name, more)).instances;
    return kind.kind + " " + kind.full_name();
  };
  CHECK(names("webservice") == "WebService webservices.pequod.io");
  CHECK(names("api-gateway") == "APIGateway api-gatewaies.pequod.io");
  CHECK(names("my-redis") == "MyRedis my-redises.pequod.io");
  CHECK(names("index", "names: {plural: indices}, group: a.example") == "Index indices.a.example");
  for (const char* wrong : {"group: apps", "group: a.k8s.io", "version: V1", "shortNames: ['a b']", "interval: 0s",
                            "managedResources: [{apiGroup: apps/v1, resources: [Deployment]}]"})
    CHECK(!transform_named("app", wrong));
}

TEST_CASE("instances of two kinds with one name get graphs of their own") {
  const auto name = [](const char* group, const std::string& instance) {
    return graph_name({{group, "v1", "App", "apps"}, {"home", instance}});
  };
  CHECK(name("a.example", "x") != name("b.example", "x"));
  CHECK(name("a.example", std::string(253, 'x')).size() <= 253);
}

TEST_CASE("cycles, unknown and repeated ids, shared objects and too many nodes are refused by name") {
  const auto refusal = [](const std::vector<Json>& nodes) { return error_of(graph_with(nodes)).message; };
  CHECK_THAT(refusal({plain_node("x", {"a"}), plain_node("a", {"b"}), plain_node("b", {"a"})}),
             ContainsSubstring("cycle: a -> b -> a"));
  CHECK_THAT(refusal({plain_node("a", {"b"})}), ContainsSubstring(R"("a" depends on "b")"));
  CHECK_THAT(refusal({plain_node("a"), plain_node("a", {}, "b")}), ContainsSubstring(R"(two nodes have the id "a")"));
  CHECK_THAT(refusal({plain_node("a"), plain_node("b", {}, "a")}),
             ContainsSubstring(R"("a" and "b" are both ConfigMap home/a)"));
  CHECK_THAT(refusal({plain_node("a", {}, "../b")}), ContainsSubstring("nodes[0].object.metadata.name"));
  CHECK_THAT(refusal(std::vector(501, plain_node("a"))), ContainsSubstring("501 nodes"));
}

TEST_CASE("every node of a random graph comes after those that it depends on, also once stored") {
  std::mt19937 random(4);  // NOLINT(bugprone-random-generator-seed): to be repeatable
  std::vector<Json> nodes{plain_node("n0")};
  const auto earlier = [&] { return fmt::format("n{}", random() % nodes.size()); };
  while (nodes.size() < max_nodes)
    nodes.push_back(plain_node(fmt::format("n{}", nodes.size()), {earlier(), earlier()}));
  std::ranges::shuffle(nodes, random);
  const Json stored = nodes_json(must(graph_with(nodes)).nodes);
  std::set<std::string> seen;
  for (const Node& node : must(graph_with(stored.get<std::vector<Json>>())).nodes) {
    REQUIRE(std::ranges::all_of(node.depends_on, [&](const std::string& id) { return seen.contains(id); }));
    seen.insert(node.id);
  }
  CHECK(seen.size() == max_nodes);
}

TEST_CASE("a git ref cannot be an option, a helper, a local path or a password") {
  for (const char* wrong :
       {"--upload-pack=x", "/srv/repo", "./a@b:c", "file:///srv/repo", "ext::sh", "a@b::c", "repo", "ssh://-oX/a",
        "-o@host:a", "git://example.com/a", "https://me:secret@example.com/a", "https://example.com%2fa@b/c",
        "https://example.com/a?ref=--all", "https://example.com/a?ref=a:b", "https://example.com/a?path=../b",
        "https://example.com/a?depth=1", "https://", ""}) {
    INFO(wrong);
    CHECK(!error_of(parse_git_ref(wrong)).message.contains("secret@"));
  }
  const GitRef ref = must(parse_git_ref("git@Example.com:team/repo.git?ref=release%2F1&path=./a/b/"));
  CHECK(Strings{ref.host, ref.url, ref.revision, ref.path} ==
        Strings{"example.com", "git@Example.com:team/repo.git", "release/1", "a/b"});
  CHECK(must(parse_git_ref("ssh://git@example.com:2222/a")).host == "example.com");
}

TEST_CASE("an OCI ref names a registry, a repository and a tag or a digest") {
  const auto parts = [](const std::string& text) {
    const OciRef ref = must(parse_oci_ref(text));
    return join({ref.registry.scheme, ref.repository, ref.reference}, " ");
  };
  const std::string digest = "sha256:" + std::string(64, 'a');
  CHECK(parts("example.com:5000/a/b") == "https a/b latest");
  CHECK(parts("oci://localhost:5000/a:v1") == "http a v1");
  CHECK(parts("example.com/a:v1@" + digest) == "https a " + digest);
  for (const char* wrong :
       {"a", "example.com/", "example.com/../a", "example.com/a?b", "example.com/a@b", "u@example.com/a"})
    CHECK(!parse_oci_ref(wrong));
}

TEST_CASE("a snapshot is the module around a package, and its digest ignores what cue would") {
  TextMap files{
      {"m/cue.mod/module.cue", "module"}, {"m/app/a.cue", "a: 1"}, {"m/README.md", "one"}, {"other.cue", "x"}};
  const Snapshot snapshot = must(snapshot_of(files, "m/app"));
  CHECK(snapshot.folder == "app");
  CHECK(snapshot.files == TextMap{{"cue.mod/module.cue", "module"}, {"app/a.cue", "a: 1"}});
  files["m/README.md"] = "two";
  CHECK(must(snapshot_of(files, "m/app")).digest() == snapshot.digest());
  files["m/app/a.cue"] = std::string(max_module_size, 'a');
  CHECK(error_of(snapshot_of(files, "m/app")).reason == "ModuleTooLarge");
}

}  // namespace
}  // namespace trimtab::platform
