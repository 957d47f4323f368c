#include <unistd.h>

#include <iostream>

#include "families/platform/cli/fleet_diff.hpp"
#include "families/platform/cli/preview.hpp"
#include "subcommands.hpp"
#include "support/transform_fields.hpp"

namespace trimtab::cmd {
namespace {

struct DiffOptions {
  platform::DraftOptions draft;
  platform::FleetDiffOptions fleet;
  kube::ConfigChoice cluster;
  std::string output = "text";
};

void show_diff_progress(std::size_t done, std::size_t total) {
  if (isatty(STDERR_FILENO) == 0) return;
  std::cerr << "\r\x1b[K" << (done < total ? fmt::format("rendered {} of {} instances", done, total) : "");
}

Result<int> print_diff(DiffOptions options) {
  if (options.output != "text" && options.output != "json") return invalid("--output must be text or json");
  TRY(const kube::Client connection, kube::Client::open(options.cluster));
  const kube::Client client = connection.with({.read_only = true});
  if (options.draft.ns.empty()) options.draft.ns = client.config().ns;
  TRY(auto manifests, platform::read_draft_files(options.draft));
  TRY_VOID(check_transform_fields(manifests));
  platform::Cue cue(platform::preview_limits(options.draft.cue, options.draft.helm));
  TRY(const platform::Drafts drafts, platform::load_drafts(std::move(manifests), options.draft, cue, &client));
  if (drafts.all.size() > 1)
    return invalid(fmt::format("there must be one object of kind Transform, and there are {}", drafts.all.size()));
  for (const std::string& warning : drafts.warnings) std::cerr << "warning: " << warning << '\n';

  options.fleet.progress = show_diff_progress;
  TRY(const platform::DiffReport report,
      platform::diff_fleet(client, cue, drafts.all.front(), drafts.instances, options.fleet));
  const bool coloured = isatty(STDOUT_FILENO) != 0 && !environment_variable("NO_COLOR");
  std::cout << (options.output == "json" ? to_text(report.json(), 2) + "\n" : report.text(coloured));
  if (report.is_refused()) return invalid("the cluster would refuse this change");
  return report.has_differences() ? 1 : 0;
}

}  // namespace

daemon::Subcommand diff() {
  const auto options = std::make_shared<DiffOptions>();
  platform::FleetDiffOptions& fleet = options->fleet;
  std::vector<Flag> flags = options->draft.flags();
  flags.append_range(std::vector<Flag>{
      {"-n,--namespace", &options->draft.ns, "For a Transform or instances that name none. Default: the context's"},
      {"--instances-in", &fleet.instances_in, "Only the instances of this namespace. Default: all"},
      {"--server", &fleet.server, "Also have the API server judge the CRD and each changed object, in dry runs"},
      {"--operator-namespace", &fleet.operator_account.ns,
       "trimtab's own. Default: where the Transform's revisions are"},
      {"--service-account", &fleet.operator_account.name, "trimtab's account, whose rights --server checks"},
      {"-o,--output", &options->output, "text or json"},
      {"--kubeconfig", &options->cluster.kubeconfig, "Default: as kubectl finds it"},
      {"--context", &options->cluster.context, "Default: the current one"}});
  return {"diff",
          "Show what a Transform would change in its live instances. Exits with 1 if anything, and 2 on an error or a "
          "refusal",
          flags, [options] { return print_diff(*options); }, 2};
}

}  // namespace trimtab::cmd
