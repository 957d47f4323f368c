#include "graph_fixture.hpp"

namespace trimtab::platform {
namespace {

TEST_CASE_METHOD(GraphPlatform, "a live value that feeds itself is stopped, and stays so until the spec changes") {
  serve(R"cue(
#Input: {feeds: bool}
#Render: {input: _, observed: [string]: _, output: nodes: [{id: "web", object: {
  apiVersion: "apps/v1", kind: "Deployment", metadata: name: "web"
  spec: {replicas: 0, selector: matchLabels: app: "web", template: {
    metadata: labels: app: "web"
    if input.spec.feeds && observed.web != _|_ {metadata: annotations: seen: "\(observed.web.metadata.generation)"}
    spec: containers: [{name: "web", image: "web"}]}}}}]})cue");
  instance("one", "feeds: true");
  CHECK_THAT(await_failure(apps, "one", "FeedbackLoop"),
             ContainsSubstring("node web: spec.template.metadata.annotations.seen"));
  trimtab.expect_quiet([&] { trimtab.restart(); });
  instance("one", "feeds: false");
  await_ready(apps, "one");
}

TEST_CASE_METHOD(GraphPlatform, "a loop through two instances is stopped") {
  const bool by_status = GENERATE(false, true);
  serve(fmt::format(R"cue(
#Input: {{peer: string}}
#Render: {{input: _, observed: [string]: _, output: {{
  nodes: [{{id: "peer", applyPolicy: mode: "Observe", object: {{{}, metadata: name: input.spec.peer}}}}{}]
  {}
}}}})cue",
                    by_status ? fmt::format(R"(apiVersion: "{}", kind: "App")", apps.api_version())
                              : R"(apiVersion: "v1", kind: "ConfigMap")",
                    by_status ? "" : R"(, {id: "own", object: {apiVersion: "v1", kind: "ConfigMap",
                      metadata: name: input.metadata.name, data: text: (*observed.peer.data.text | "") + "x"}})",
                    by_status ? R"(status: text: (*observed.peer.status.text | "") + "x")" : ""));
  instance("one", "peer: two");
  instance("two", "peer: one");
  EVENTUALLY(std::ranges::any_of(list(apps), [&](const Json& each) {
    const auto ready = runtime::Outcome::of(at(each, "status"));
    return ready.reason == "FeedbackLoop" && ready.message.contains(by_status ? "status.text" : "own: data.text");
  }));
  CHECK(trimtab.metric("trimtab_platform_renders_total") < 100);
}

TEST_CASE_METHOD(GraphPlatform, "a module that makes an object for each one that it has made is stopped") {
  serve(R"cue(
#Input: {}
#Render: {input: _, observed: [string]: _, output: nodes: [
  {id: "all", applyPolicy: mode: "Observe", selector: matchLabels: grows: "y", object: {apiVersion: "v1", kind: "ConfigMap"}},
  for i, _ in [0, for each in *observed.all.items | [] {0}] {
    id: "c\(i)", object: {apiVersion: "v1", kind: "ConfigMap", metadata: {name: id, labels: grows: "y"}}}]})cue");
  instance("one", "");
  CHECK_THAT(await_failure(apps, "one", "FeedbackLoop"), ContainsSubstring("the list of nodes"));
  CHECK(list(config_maps).size() < 20);
}

TEST_CASE_METHOD(GraphPlatform, "what another writer keeps changing in an instance's own object is no loop") {
  serve(R"(
#Input: {}
#Render: {input: _, observed: [string]: _, output: nodes: [{id: "a", object: {
  apiVersion: "v1", kind: "ConfigMap", metadata: name: "a", data: copy: *observed.a.data.given | ""}}]})");
  instance("one", "");
  await_ready(apps, "one");
  for (int change = 1; change <= 14; ++change) {
    patch(config_maps, "a", fmt::format("data: {{given: '{}'}}", change));
    EVENTUALLY((text_at(get(config_maps, "a"), "data", "copy") == std::to_string(change) ||
                runtime::Outcome::of(at(get(apps, "one"), "status")).message.contains("feeds itself")));
  }
  EVENTUALLY(text_at(get(config_maps, "a"), "data", "copy") == "14");
  await_ready(apps, "one");
}

}  // namespace
}  // namespace trimtab::platform
