#include "helm.hpp"

namespace trimtab::test {
namespace {

Finished print_manifests(Strings arguments) {
  arguments.insert_range(arguments.begin(), Strings{built("trimtab"), "manifests"});
  return run(arguments);
}

/// By kind and name. A role's rules and a configuration's webhooks are left out, since their order means nothing.
std::map<std::string, Json> essence_of(const Objects& objects) {
  std::map<std::string, Json> essence;
  for (Json object : objects) {
    const std::string kind = text_at(object, "kind");
    if (kind == "Namespace" || kind == "Pod") continue;
    const std::string name = kind + " " + kube::key_of(object).text();
    for (const Json& webhook : at(object, "webhooks")) essence[text_at(webhook, "name")] = webhook;
    if (kind == "CustomResourceDefinition") object.erase("metadata");
    if (kind == "Deployment")
      object["spec"]["template"]["spec"]["containers"][0]["args"] =
          object["spec"]["template"]["spec"]["containers"][0]["args"][1];
    object.erase("rules");
    object.erase("webhooks");
    essence[name] = without_nulls(object);
  }
  return essence;
}

TEST_CASE("the program prints what the chart does, for any namespace, image and families") {
  const auto [flags, settings, ns] = GENERATE(table<Strings, Strings, std::string>(
      {{{}, {}, "trimtab-system"},
       {{"-n", "123", "--image", "example.com/op:v9", "--controllers", "platform,sriov"},
        {"image.repository=example.com/op", "image.tag=v9", "controllers.nodetask.enabled=false",
         "controllers.spawner.enabled=false"},
        "123"}}));
  const Objects printed = must(parse_yaml_documents(output_of(print_manifests(flags))));
  const Objects charted = rendered(settings, ns);
  CHECK(kube::key_of(printed.at(0)).name == ns);
  CHECK(Json::diff(essence_of(charted), essence_of(printed)) == Json::array());
  CHECK(rights_in(printed) == rights_in(charted));
}

TEST_CASE("the CRDs are printed alone, and what cannot be printed is refused with its remedy") {
  const Objects crds = must(parse_yaml_documents(output_of(print_manifests({"--crds", "--controllers=vm"}))));
  CHECK(of_kind(crds, "CustomResourceDefinition").size() == 2);
  CHECK(crds.size() == 2);
  CHECK_THAT(print_manifests({"--controllers=vm"}).errors, ContainsSubstring("chart"));
  CHECK_THAT(print_manifests({"--controllers=vms"}).errors, ContainsSubstring("no family"));
  CHECK_THAT(print_manifests({"-n", "A"}).errors, ContainsSubstring("--namespace"));
  CHECK_THAT(print_manifests({"--crds", "--image=a"}).errors, ContainsSubstring("--image"));
}

TEST_CASE("bash completes subcommands and their flags") {
  const auto offered = [](const std::string& words) {
    return output_of(run({"bash", "-ec",
                          fmt::format(R"(source <("$0" completion bash); COMP_WORDS=(trimtab {})
      COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _trimtab; echo -n "${{COMPREPLY[*]}}")",
                                      words),
                          built("trimtab")}));
  };
  CHECK(offered("do") == "doctor");
  CHECK(offered("compl") == "completion");
  CHECK(offered("run --workers 2 --watch") == "--watch-namespaces");
  CHECK(offered("task lo") == "logs");
  CHECK(offered("task logs --kubec") == "--kubeconfig");
  CHECK(offered("tree --wa") == "--watch");
  CHECK_THAT(run({built("trimtab"), "completion", "csh"}).errors, ContainsSubstring("bash, zsh or fish"));
}

}  // namespace
}  // namespace trimtab::test
