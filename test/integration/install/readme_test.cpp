#include <regex>

#include "helm.hpp"

namespace trimtab::test {
namespace {

/// The lines inside the README's fenced blocks of that language, from a heading to the next.
Strings readme_lines(const std::string& heading, const std::string& language) {
  Strings lines;
  bool in_section = false;
  bool in_block = false;
  for (const std::string& line : split(must(read_file("README.md")), '\n')) {
    if (line.starts_with("```")) {
      in_block = line == "```" + language;
    } else if (in_block && in_section) {
      lines.push_back(line);
    } else if (line.starts_with('#')) {
      in_section = line == heading;
    }
  }
  REQUIRE(!lines.empty());
  return lines;
}

TEST_CASE("the README's commands work with the archive alone, unpacked outside the checkout") {
  const auto cluster = bare_cluster();
  const TemporaryFolder folder = must(TemporaryFolder::make());
  const Path package = folder.path() / "trimtab";
  output_of(run({"scripts/package.sh", built("trimtab").parent_path(), package}));
  std::filesystem::create_symlink(trim(output_of(run({"sh", "-c", "command -v kubectl"}))), package / "bin/kubectl");
  // Its default ports may be taken, and no test may listen beyond loopback.
  const std::string prelude = R"(trap 'kill $(jobs -p)' EXIT
trimtab() {
  [[ $1 != run ]] || exec trimtab "$@" --metrics-bind-address 0 --health-probe-bind-address 0
  command trimtab "$@"
}
)";
  const std::string script = prelude + join(readme_lines("## Try it on a test cluster", "sh"), "\n");
  const std::string output = output_of(must(run_process(
      {.arguments = {"/bin/bash", "-euo", "pipefail", "-c", script},
       .environment = {{"PATH", "/usr/bin:/bin"}, {"HOME", folder.path()}, {"KUBECONFIG", cluster->kubeconfig()}},
       .folder = package},
      {.deadline = 2 * patience})));
  CHECK_THAT(output, ContainsSubstring("Deployment/hello") && ContainsSubstring("No problem"));
}

TEST_CASE("the README's commands for installing give manifests that the API server takes") {
  const auto cluster = bare_cluster();
  // No kubelet runs here, so nothing would become ready.
  const std::string script =
      std::regex_replace(join(readme_lines("## Install it", "sh"), "\n"), std::regex("docker .*| --wait"), "");
  const std::string path = built("trimtab").parent_path().string() + ":" + environment_variable("PATH").value_or("");
  output_of(
      run({"bash", "-euo", "pipefail", "-c", script}, "", {{"KUBECONFIG", cluster->kubeconfig()}, {"PATH", path}}));
  const std::string image = output_of(cluster->kubectl({"get", "deployment/trimtab", "-n", "trimtab-system", "-o",
                                                        "jsonpath={.spec.template.spec.containers[0].image}"}));
  CHECK(must(read_file("README.md")).contains("--tag " + image));
  // The README's other way, over the first.
  output_of(cluster->kubectl({"apply", "--server-side", "--force-conflicts", "--validate=strict", "-f", "-"},
                             output_of(run({built("trimtab"), "manifests", "--image", image}))));
}

TEST_CASE("each make target and each file that the docs name exists") {
  const std::string makefile = must(read_file("Makefile"));
  std::vector<Path> pages{"README.md", "CONTRIBUTING.md", "SECURITY.md"};
  for (const auto& entry : std::filesystem::recursive_directory_iterator("docs")) {
    if (entry.path().extension() == ".md") pages.push_back(entry.path());
  }
  const std::regex link(R"(\]\(([^):#]+)[)#])");
  const std::regex target(R"((?:^|`)make ([a-z0-9-]+)(?:$|`| +[A-Z#]))");
  for (const Path& page : pages) {
    for (const std::string& line : split(must(read_file(page)), '\n')) {
      CAPTURE(page, line);
      for (std::sregex_iterator found(line.begin(), line.end(), link), end; found != end; ++found)
        CHECK(exists(page.parent_path() / found->str(1)));
      for (std::sregex_iterator found(line.begin(), line.end(), target), end; found != end; ++found)
        CHECK(makefile.contains("\n" + found->str(1) + ":"));
    }
  }
}

/// As GitHub makes them of the headings.
std::set<std::string> anchors_of(const Path& page) {
  std::set<std::string> anchors;
  const std::regex punctuation("[^a-z0-9_ -]");
  for (const std::string& line : split(must(read_file(page)), '\n')) {
    if (!line.starts_with('#')) continue;
    std::string anchor = std::regex_replace(lowercase(line.substr(line.find(' ') + 1)), punctuation, "");
    std::ranges::replace(anchor, ' ', '-');
    anchors.insert(anchor);
  }
  return anchors;
}

TEST_CASE("each heading that the docs link to exists") {
  std::vector<Path> pages{"README.md", "CHANGELOG.md", "CONTRIBUTING.md", "SECURITY.md"};
  for (const auto& entry : std::filesystem::directory_iterator("docs")) {
    if (entry.path().extension() == ".md") pages.push_back(entry.path());
  }
  const std::regex link(R"(\]\(([^):#]*)#([^)]+)\))");
  for (const Path& page : pages) {
    const std::string text = must(read_file(page));
    for (std::sregex_iterator found(text.begin(), text.end(), link), end; found != end; ++found) {
      CAPTURE(page, found->str());
      CHECK(anchors_of(found->str(1).empty() ? page : page.parent_path() / found->str(1)).contains(found->str(2)));
    }
  }
}

}  // namespace
}  // namespace trimtab::test
