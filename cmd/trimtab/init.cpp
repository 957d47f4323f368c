#include <iostream>

#include "families/platform/cli/preview.hpp"
#include "families/platform/cli/wrapping.hpp"
#include "kube/names.hpp"
#include "subcommands.hpp"

namespace trimtab::cmd {
namespace {

struct InitOptions {
  std::string name;
  std::string group = "example.com";
  std::string folder;
  platform::WrapOptions from;
  std::string cue = "cue";
  std::string helm = "helm";
};

Result<> check_options(const InitOptions& options) {
  const platform::WrapOptions& from = options.from;
  if (options.name.empty()) return invalid("give the name of the new Transform, as in: trimtab init web-app");
  if (!from.chart.empty() && !from.manifests.empty()) return invalid("give --from-chart or --from-manifests, not both");
  if (from.chart.empty() && !(from.chart_version + from.values_file).empty())
    return invalid("--chart-version and --values need --from-chart");
  if (!kube::is_dns_label(from.ns)) return invalid("--namespace must be the name of a namespace");
  return {};
}

Result<int> write_new_module(const InitOptions& options) {
  TRY_VOID(check_options(options));
  TRY(const platform::StarterNames names, platform::starter_names(options.name, options.group));
  const bool wraps = !options.from.chart.empty() || !options.from.manifests.empty();
  platform::Cue cue(platform::preview_limits(options.cue, options.helm));
  TRY(const platform::Wrapped made,
      wraps ? platform::wrap(cue, names, options.from) : platform::Wrapped{platform::starter_files(names)});
  const std::string& folder = options.folder.empty() ? options.name : options.folder;
  TRY_VOID(platform::write_starter(folder, made.files));
  for (const std::string& warning : made.warnings) std::cerr << "warning: " << warning << '\n';
  std::cout << fmt::format(R"(Wrote a module, its Transform, {3}an instance and a test to {0}. In that folder:

  test/run.sh                                                      # tests main.cue without a cluster
  trimtab render -f transform.yaml --module . -f instance.yaml     # shows what the instance becomes
  trimtab rbac{4} -f transform.yaml | kubectl apply -f -              # lets trimtab make those objects
  kubectl{4} apply {2}-k . && kubectl{4} wait --for condition=Ready transform/{1}
  kubectl{4} apply -f instance.yaml
)",
                           folder, options.name, wraps ? "--server-side " : "", wraps ? "an account, " : "",
                           options.from.ns == "default" ? "" : " -n " + options.from.ns);
  return 0;
}

}  // namespace

daemon::Subcommand init() {
  const auto options = std::make_shared<InitOptions>();
  platform::WrapOptions& from = options->from;
  return {"init",
          "Write a CUE module to start from, or one for a Helm chart or for manifests, with its Transform, an instance "
          "and a test",
          {{"name", &options->name, "Of the Transform. web-app gives the kind WebApp"},
           {"--group", &options->group, "The API group of the new kind"},
           {"--folder", &options->folder, "Where to write; it must be new or empty. Default: the name"},
           {"--from-chart", &from.chart, "oci://HOST/REPOSITORY, https://REPOSITORY/NAME, a folder or a .tgz"},
           {"--chart-version", &from.chart_version, "The version of that chart"},
           {"--values", &from.values_file, "A file of the chart's values, for the spec of the instance"},
           {"--from-manifests", &from.manifests, "A folder of YAML or JSON files"},
           {"-n,--namespace", &from.ns, "Where the Transform and its account will be"},
           {"--cue", &options->cue, "The cue program, by name or path"},
           {"--helm", &options->helm, "The helm program, by name or path"}},
          [options] { return write_new_module(*options); }};
}

}  // namespace trimtab::cmd
