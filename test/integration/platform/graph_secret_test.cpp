#include <algorithm>
#include <cctype>

#include "base/hash.hpp"
#include "graph_fixture.hpp"
#include "runtime/apply/ownership.hpp"

namespace trimtab::platform {
namespace {

constexpr const char* secretive_module = R"cue(import "encoding/json"
#Input: {rotation: *"1" | string, host: *"db" | string}
#Render: {input: _, observed: [string]: _, output: {
  nodes: [
    {id: "given", applyPolicy: mode: "Observe", object: {apiVersion: "v1", kind: "Secret", metadata: name: "given"}},
    {id: "login", object: {apiVersion: "v1", kind: "Secret", metadata: name: "login"}, secretValues: {
      password: generate: rotation: input.spec.rotation
      header: ["Bearer \(input.spec.host) ", {generate: length: 20}]
    }},
    {id: "link", object: {apiVersion: "v1", kind: "Secret", metadata: name: "link"}, secretValues: {
      url: ["pg://app:", {from: {node: "login", key: "password"}}, "@\(input.spec.host)"]
      token: from: {node: "given", key: "token"}
    }},
    {id: "sums", dependsOn: ["login"], object: {apiVersion: "v1", kind: "ConfigMap", metadata: name: "sums"
     data: {login: observed.login.checksum, given: observed.given.checksum}}},
  ]
  status: seen: json.Marshal(observed)
}})cue";

TEST_CASE("a generated value is made once, a copied one follows, and neither shows anywhere") {
  // This cue keeps a copy of every file that it is given.
  const TemporaryFolder folder = must(TemporaryFolder::make());
  const Path spy = folder.path() / "cue";
  must(write_file(
      spy, fmt::format(R"(#!/bin/sh
PATH=/usr/bin:/bin
[ "$1" = version ] || {{ echo "$@"; find . -type f -exec cat {{}} +; }} >>'{}'
exec '{}' "$@"
)",
                       (folder.path() / "given").string(), trim(output_of(run({"sh", "-c", "command -v cue"}))))));
  std::filesystem::permissions(spy, std::filesystem::perms::owner_all);
  GraphPlatform world({.flags = {"--cue", spy}});
  world.serve(secretive_module);
  world.apply("{apiVersion: v1, kind: Secret, metadata: {name: given}, stringData: {other: x}}");
  world.instance("one", "");
  world.await_saying("node given has no key token");
  world.patch(secrets, "given", "stringData: {token: first-given-token}");
  world.await_ready(world.apps, "one");

  const std::string password = world.value_of("login", "password");
  const std::string bearer = world.value_of("login", "header").substr(10);
  CHECK(password.size() == 32);
  CHECK(std::ranges::all_of(password, [](unsigned char each) { return std::isalnum(each) != 0; }));
  CHECK(bearer.size() == 20);
  CHECK(world.value_of("link", "url") == "pg://app:" + password + "@db");
  world.trimtab.expect_quiet([&] { world.trimtab.restart(); });

  const auto sum = [&](const char* key) { return text_at(world.get(config_maps, "sums"), "data", key); };
  const std::string given_sum = sum("given");
  const std::string hash = kube::annotation_of(world.get(secrets, "link"), runtime::hash_annotation);
  world.patch(secrets, "given", "stringData: {token: second-given-token}");
  EVENTUALLY(world.value_of("link", "token") == "second-given-token");
  EVENTUALLY(sum("given") != given_sum);
  CHECK(kube::annotation_of(world.get(secrets, "link"), runtime::hash_annotation) == hash);
  world.patch(secrets, "link", "stringData: {url: edited}");
  world.instance("one", "host: elsewhere");
  EVENTUALLY(world.value_of("link", "url") == "pg://app:" + password + "@elsewhere");
  CHECK(world.value_of("login", "header") == "Bearer elsewhere " + bearer);

  world.instance("one", "host: elsewhere, rotation: '2'");
  EVENTUALLY(!world.value_of("link", "url").contains(password));
  const std::string rotated = world.value_of("login", "password");
  CHECK(world.value_of("link", "url") == "pg://app:" + rotated + "@elsewhere");
  CHECK(world.value_of("login", "header").ends_with(bearer));
  world.await_ready(world.apps, "one");

  std::string shown =
      world.trimtab.log() + world.trimtab.fetch("/metrics").body + must(read_file(folder.path() / "given"));
  REQUIRE_THAT(shown, ContainsSubstring(sum("given")));
  for (const kube::Resource& resource : {graphs, world.apps, transforms, config_maps, kube::builtin::events})
    shown += to_text(world.list(resource));
  for (const Json& secret : world.list(secrets)) shown += to_text(at(secret, "metadata"));
  std::string renamed = secretive_module;
  renamed.replace(renamed.find("pg://"), 2, "postgres");
  const Finished difference = world.diff(renamed);
  CHECK_THAT(difference.output, ContainsSubstring("secretValues.url[0]") && !ContainsSubstring("postgres://"));
  shown += difference.output + difference.errors;
  shown += output_of(
      run({built("trimtab"), "render", "-f", "-"}, world.transform_text(Platform::inline_source(secretive_module)) +
                                                       "\n---\n" + to_text(world.get(world.apps, "one"))));
  for (const std::string& value : Strings{password, rotated, bearer, "first-given-token", "second-given-token"}) {
    for (const std::string& form : {value, base64_encode(value), sha256_hex(value).substr(0, 16)})
      CHECK(!shown.contains(form));
  }
  CHECK(!text_at(world.get(world.apps, "one"), "status", "seen")
             .contains(kube::annotation_of(world.get(secrets, "login"), "trimtab.dev/checksum-key")));

  world.remove(secrets, "login");
  world.follow(world.await_failure(world.apps, "one", "AwaitingRestore"));
  world.await(secrets, "login");
  CHECK(world.value_of("login", "password") != rotated);
}

TEST_CASE_METHOD(GraphPlatform, "a graph writes and reads as its account, and says how to let go once that is gone") {
  user("deployer", "[{apiGroups: [''], resources: [configmaps], verbs: [get, create, patch, delete]}]");
  apply(R"(
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: acting}
rules: [{apiGroups: [''], resources: [serviceaccounts], verbs: [impersonate], resourceNames: [deployer]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: acting}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: acting}
subjects: [{kind: ServiceAccount, namespace: $NS-system, name: trimtab}]
---
{apiVersion: v1, kind: Secret, metadata: {name: private}, stringData: {key: not-for-deployer}})");
  serve(echo_module, "serviceAccountName: deployer, ");
  const std::string peek =
      "{id: private, applyPolicy: {mode: Observe}, object: {apiVersion: v1, kind: Secret, metadata: {name: private}}}";
  want({config_node("a"), config_node("b"), node_port_node("web", 0), peek});
  CHECK_THAT(await_failure(apps, "one", "NodeFailed"),
             ContainsSubstring(":deployer\" cannot") && ContainsSubstring("may not get Secret"));
  CHECK(get(services, "web").is_null());
  CHECK(!node_state("private").contains("resourceRef"));
  want({config_node("a")});
  await_ready(apps, "one");
  CHECK(get(config_maps, "b").is_null());

  remove(service_accounts, "deployer");
  await_failure(apps, "one", "ServiceAccountNotFound");
  remove(apps, "one");
  const std::string message = await_saying("is gone, and only it may delete");
  CHECK(!get(config_maps, "a").is_null());
  follow(message);
  await_gone(apps, "one");
}

}  // namespace
}  // namespace trimtab::platform
