#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "families/platform/plan/guard.hpp"
#include "families/platform/plan/rollout.hpp"
#include "fixture.hpp"
#include "runtime/apply/ownership.hpp"

namespace trimtab::platform {
namespace {

/// What a program writes, to either stream, when both are a terminal.
std::string seen_on_terminal(const Strings& arguments, TextMap environment) {
  const Descriptor screen(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
  std::array<char, 4096> buffer{};
  REQUIRE((unlockpt(screen.get()) == 0 && ptsname_r(screen.get(), buffer.data(), buffer.size()) == 0));
  Descriptor terminal(open(buffer.data(), O_RDWR | O_NOCTTY | O_CLOEXEC));
  environment["PATH"] = environment_variable("PATH").value();
  const Process program = must(Process::start({arguments, environment}, -1, terminal.get(), terminal.get()));
  terminal = {};
  std::string seen;
  for (ssize_t size = 0; (size = read(screen.get(), buffer.data(), buffer.size())) > 0;)
    seen.append(buffer.data(), static_cast<std::size_t>(size));
  return seen;
}

TEST_CASE_METHOD(Platform, "diff reports as JSON, from a folder and on a terminal, with only the right to list") {
  const auto sized = [](const std::string& word, int limit) {
    return module_saying(word) + fmt::format("#Input: size: *1 | int & <{}\n", limit);
  };
  define(sized("old", 10));
  for (const std::string name : {"a", "b", "large", "pinned"}) instance(name, name == "large" ? "size: 9" : "");
  for (const char* name : {"a", "b", "large", "pinned"}) await_ready(apps, name);
  patch(apps, "pinned",
        fmt::format("metadata: {{annotations: {{{}: '{}'}}}}", pin_annotation,
                    text_at(get(graphs, graph_of("pinned")), "spec", "revision")));

  const Finished as_json = diff(sized("new", 5), {"-o", "json"});
  CHECK(as_json.exit_code == 1);
  CHECK(as_json.errors.empty());
  Json report = must(parse_json(as_json.output));
  CHECK_THAT(text_at(report["failures"][0], "error"), ContainsSubstring("spec.size") && ContainsSubstring("9"));
  report["failures"][0].erase("error");
  CHECK_THAT(to_text(report["holds"]),
             ContainsSubstring("spec.size accepts less") && ContainsSubstring(text_at(report, "revision")));
  for (const char* field : {"holds", "revision"}) report.erase(field);
  CHECK(report == yaml(fmt::format(R"(
instances: 4
unchanged: 1
failures: [{{instances: [{0}/large]}}]
groups:
  - instances: [{0}/a, {0}/b]
    changes: [{{action: change, node: a, object: ConfigMap <name>, fields: [{{path: data.says, before: old, after: new}}]}}])",
                                   ns())));
  CHECK(must(parse_json(output_of(diff(sized("old", 10), {"-o", "json"})))) ==
        yaml("{instances: 4, unchanged: 4, groups: [], failures: []}"));
  CHECK(diff(sized("old", 10), {"-o", "xml"}).exit_code == 2);

  const TemporaryFolder folder = must(TemporaryFolder::make());
  must(write_file(folder.path() / "module.cue", sized("new", 5)));
  const Json from_folder = must(parse_json(diff(sized("old", 10), {"-o", "json", "--module", folder.path()}).output));
  for (const char* field : {"groups", "failures"})
    CHECK(at(from_folder, field) == at(must(parse_json(as_json.output)), field));
  CHECK_THAT(to_text(at(from_folder, "holds")), ContainsSubstring("without --module"));
  CHECK(diff(sized("old", 10), {"--module", folder.path() / "absent"}).exit_code == 2);

  user("reader", fmt::format("[{{apiGroups: [{}, platform.pequod.io], resources: ['*'], verbs: [list]}}]", apps.group));
  EVENTUALLY(cluster().allows({ns(), "reader"}, "list", graphs, ns()));
  const Path kubeconfig = folder.path() / "kubeconfig";
  Json config = must(parse_json(output_of(cluster().kubectl({"config", "view", "--flatten", "-o", "json"}))));
  config["users"][0]["user"] = {{"token", cluster().token({ns(), "reader"})}};
  must(write_file(kubeconfig, to_text(config)));
  must(write_file(folder.path() / "app.yaml", transform_text(inline_source(sized("new", 5)))));
  Strings command{built("trimtab"), "diff", "-f", folder.path() / "app.yaml", "--kubeconfig", kubeconfig};
  CHECK(run(command).exit_code == 2);  // it may not list in every namespace
  command.append_range(Strings{"--instances-in", ns()});
  CHECK_THAT(seen_on_terminal(command, {}), ContainsSubstring("rendered 0 of 3 instances") &&
                                                ContainsSubstring("\x1b[32m    + data.says: \"new\"\x1b[0m"));
  CHECK_THAT(seen_on_terminal(command, {{"NO_COLOR", "1"}}), ContainsSubstring("\n    + data.says: \"new\"\r\n"));
  CHECK_THAT(run(command).output, ContainsSubstring("2 instances: this change") && !ContainsSubstring("\x1b"));
  CHECK(writes_of(cluster(), {ns(), "reader"}).empty());
}

constexpr const char* varied_module = R"cue(
#Input: {word: *"default" | string, elsewhere: string}
#Render: {input: _, output: nodes: [
  for name, more in {
    plain: object: {kind: "ConfigMap", metadata: {labels: a: "b", creationTimestamp: null}, data: word: input.spec.word}
    secret: object: {kind: "Secret", stringData: key: "value"}
    service: object: {kind: "Service", spec: {selector: null, ports: [{port: 80.0}], externalIPs: []}}
    orphan: {object: kind: "ConfigMap", applyPolicy: deletionPolicy: "Orphan"}
    protected: object: {kind: "ConfigMap", metadata: annotations: "pequod.io/prune-protection": "true"}
    far: object: {kind: "ConfigMap", metadata: namespace: input.spec.elsewhere}
    "\(input.metadata.namespace)-made": object: kind: "Namespace"
  } {more, id: name, object: {apiVersion: "v1", metadata: "name": name}}
]})cue";

TEST_CASE("render prints the very objects that the operator sends, and without their graph all but its UID") {
  Platform platform({.behind_proxy = true});
  const std::string transform = platform.transform_text(
      Platform::inline_source(varied_module) +
      ", allowCrossNamespace: true, managedResources: [{resources: [configmaps, secrets, services, namespaces]}]");
  platform.grant(transform);
  platform.apply(transform);
  platform.await_ready(transforms, "app");
  Json instance = platform.instance("one", "elsewhere: " + platform.add_namespace("far"));
  platform.await_ready(platform.apps, "one");
  instance["spec"].erase("word");

  std::map<std::string, Json> sent;
  for (const Passing& request : platform.trimtab.proxy().requests("PATCH", "/api/v1/")) {
    Json object = must(parse_json(request.body));
    object["metadata"].erase("resourceVersion");  // the precondition of the request
    if (object["metadata"].contains("annotations")) object["metadata"]["annotations"].erase(seal_annotation);
    if (kube::annotation_of(object, runtime::owner_annotation).starts_with(graphs.kind))
      sent[kube::key_of(object).name] = object;
  }
  const auto expect_printed = [&](const std::string& files) {
    const Json list = must(parse_json(output_of(run({built("trimtab"), "render", "-f", "-", "-o", "json"}, files))));
    CHECK(at(list, "items").size() == 7);
    for (const Json& object : at(list, "items")) CHECK(object == sent[kube::key_of(object).name]);
  };
  const std::string files = transform + "\n---\n" + to_text(instance);
  expect_printed(files + "\n---\n" + to_text(platform.get(graphs, platform.graph_of("one"))));

  for (auto& [name, object] : sent) {
    Json& metadata = object["metadata"];
    metadata.erase("ownerReferences");
    metadata["annotations"].erase(runtime::hash_annotation);
    metadata["labels"].erase(runtime::owner_uid_label);
    if (metadata["labels"].empty()) metadata.erase("labels");
  }
  expect_printed(files);
}

}  // namespace
}  // namespace trimtab::platform
