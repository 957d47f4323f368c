#include <iostream>
#include <thread>

#include "families/platform/api/names.hpp"
#include "families/platform/cli/rollout_commands.hpp"
#include "inspect/tree/text.hpp"
#include "subcommands.hpp"

namespace trimtab::cmd {
namespace {

constexpr Duration rollout_poll = 500ms;
constexpr Duration time_to_see_undo = 30s;

struct RolloutOptions {
  Strings arguments;
  std::string ns;
  kube::ConfigChoice cluster;
  bool watch = false;
  Duration timeout{};
  std::string wave;
  std::string revision;
};

struct NamedTransform {
  kube::Client client;
  kube::Ref ref;

  static Result<NamedTransform> open(const RolloutOptions& options) {
    const Strings words = split(join(options.arguments, "/"), '/');
    const std::string kind = words.size() == 2 ? lowercase(words.front().substr(0, words.front().find('.'))) : "";
    if (!std::ranges::contains(Strings{"transform", "transforms", "tf"}, kind) || !kube::is_dns_subdomain(words.back()))
      return invalid("name a Transform, as transform/NAME");
    TRY(const kube::Client client, kube::Client::open(options.cluster));
    const std::string& ns = options.ns.empty() ? client.config().ns : options.ns;
    return NamedTransform{client.with({.field_manager = kube::users_field_manager}),
                          {platform::transforms, {ns.empty() ? "default" : ns, words.back()}}};
  }

  Result<Json> read() const {
    TRY(auto found, client.get(ref));
    if (!found) return invalid("there is no " + ref.text());
    return *std::move(found);
  }

  Result<> annotate(const char* name, const std::string& value) const {
    TRY_VOID(client.patch(ref, {{"metadata", {{"annotations", {{name, value}}}}}}));
    return {};
  }
};

void print_lines(const Strings& lines) {
  for (const std::string& line : lines) std::cout << inspect::printable(line) << '\n';
  std::cout << std::flush;
}

Result<int> show_rollout_status(const RolloutOptions& options, const NamedTransform& named, Json transform) {
  const Instant started = now();
  for (Strings shown;;) {
    const platform::RolloutStatus status = platform::rollout_status(transform);
    if (std::exchange(shown, status.lines) != status.lines) print_lines(shown);
    if (status.has_ended_well || !options.watch) return status.has_ended_well.value_or(true) ? 0 : 1;
    if (options.timeout > 0s && now() - started > options.timeout) return invalid("the rollout has not ended in time");
    std::this_thread::sleep_for(rollout_poll);
    // A soak can take hours, and outlasts an API server's restart.
    if (auto latest = named.read(); latest || latest.error().terminal) {
      TRY(transform, std::move(latest));
    }
  }
}

Result<int> show_rollout_history(const RolloutOptions& /*options*/, const NamedTransform& named,
                                 const Json& transform) {
  TRY(const Strings lines, platform::rollout_history(named.client, transform));
  print_lines(lines);
  return 0;
}

Result<int> promote_wave(const RolloutOptions& options, const NamedTransform& named, const Json& transform) {
  TRY(const platform::Request request, platform::promotion(transform, options.wave, options.revision));
  TRY_VOID(named.annotate(platform::promote_annotation, request.value));
  print_lines({request.in_words});
  return 0;
}

Result<int> undo_rollout(const RolloutOptions& options, const NamedTransform& named, Json transform) {
  TRY(const platform::Request request, platform::undoing(transform, options.revision, wall_clock()));
  TRY_VOID(named.annotate(platform::undo_annotation, request.value));
  for (const Instant started = now(); platform::Undo::of(at(transform, "status")).request != request.value;) {
    if (now() - started > time_to_see_undo)
      return invalid("the undo is asked for, and trimtab has not seen it yet; is the Transform paused?");
    std::this_thread::sleep_for(rollout_poll);
    TRY(transform, named.read());
  }
  if (!request.value.starts_with(text_at(transform, "status", "resolvedCueRef", "digest")))
    return invalid(inspect::printable("the undo is held: " + runtime::Outcome::of(at(transform, "status")).message));
  print_lines({request.in_words});
  return 0;
}

}  // namespace

std::vector<daemon::Subcommand> rollout() {
  const auto options = std::make_shared<RolloutOptions>();
  const auto command = [options](const std::string& name, const char* help, auto run, const std::vector<Flag>& own) {
    std::vector<Flag> flags{{"transform", &options->arguments, "transform/NAME"},
                            {"-n,--namespace", &options->ns, "The Transform's. Default: the context's"},
                            {"--kubeconfig", &options->cluster.kubeconfig, "Default: as kubectl finds it"},
                            {"--context", &options->cluster.context, "Default: the current one"}};
    flags.insert_range(flags.begin() + 1, own);
    return daemon::Subcommand{"rollout " + name, help, flags, [options, run]() -> Result<int> {
                                TRY(const NamedTransform named, NamedTransform::open(*options));
                                TRY(const Json transform, named.read());
                                return run(*options, named, transform);
                              }};
  };
  return {
      command("status", "Show how far each wave has come. Exits with 1 if the rollout is halted or held",
              show_rollout_status,
              {{"-w,--watch", &options->watch, "Follow it until it ends"},
               {"--timeout", &options->timeout, "Stop following after this long. Default: never"}}),
      command("history", "List the revisions that have been in use, with their instances", show_rollout_history, {}),
      command("promote", "Approve one wave of the revision in use", promote_wave,
              {{"--wave", &options->wave, "Default: the first that lacks its approval"},
               {"--revision", &options->revision, "Do nothing unless this is the revision in use"}}),
      command("undo", "Keep an earlier revision in use until the source changes", undo_rollout,
              {{"--to-revision", &options->revision, "Default: the last whose rollout has finished"}})};
}

}  // namespace trimtab::cmd
