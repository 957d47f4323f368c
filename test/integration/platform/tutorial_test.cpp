#include "fixture.hpp"

namespace trimtab::platform {
namespace {

/// The lines of a Markdown page that are within code blocks of that language.
Strings code_lines(const std::string& page, const std::string& language) {
  Strings lines;
  for (bool inside = false; const std::string& line : split(page, '\n')) {
    if (line.starts_with("```")) {
      inside = line == "```" + language;
    } else if (inside) {
      lines.push_back(line);
    }
  }
  return lines;
}

TEST_CASE_METHOD(Platform, "the tutorial's commands run, and print what it says") {
  std::string page = must(read_file("docs/platform-tutorial.md"));
  const std::string group_flag = "--group example.com";
  page.replace(page.find(group_flag), group_flag.size(), "--group " + apps.group);
  // The tests' control plane aggregates no roles, so the tutorial's is bound here.
  grant(transform_text(inline_source(echo_module) + ", " + usual_resources + ", names: {plural: webapps}", "web-app"));
  const Process kubelet = kubelet_stand_in();

  const TemporaryFolder folder = must(TemporaryFolder::make());
  const Path kubeconfig = folder.path() / "kubeconfig";
  Json config = must(parse_json(output_of(cluster().kubectl({"config", "view", "--flatten", "-o", "json"}))));
  config["contexts"][0]["context"]["namespace"] = ns();
  must(write_file(kubeconfig, to_text(config)));
  const Finished finished = must(run_process(
      {.arguments = {"bash", "-exo", "pipefail", "-c", join(code_lines(page, "sh"), "\n")},
       .environment = {{"PATH", built("trimtab").parent_path().string() + ":" + environment_variable("PATH").value()},
                       {"HOME", folder.path()},
                       {"KUBECONFIG", kubeconfig},
                       {"CUE_REGISTRY", "none"}},
       .folder = folder.path()},
      {.deadline = 2 * patience}));
  const std::string printed = output_of(finished) + finished.errors;
  for (const std::string& line : code_lines(page, "text")) CHECK_THAT(printed, ContainsSubstring(line));
  CHECK_THAT(printed, !ContainsSubstring("would be refused"));
  CHECK(list(services).empty());
}

}  // namespace
}  // namespace trimtab::platform
