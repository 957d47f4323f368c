#include "families/platform/cli/rollout_commands.hpp"

#include <ranges>

#include "families/platform/api/names.hpp"

namespace trimtab::platform {
namespace {

std::string digest_in_use(const Json& transform) { return text_at(transform, "status", "resolvedCueRef", "digest"); }

std::string source_in_words(const History::Entry& entry) {
  const std::string origin =
      entry.origin.starts_with("sha256:") ? abbreviated(entry.origin) : entry.origin.substr(0, 12);
  if (origin.empty()) return "-";
  return entry.tag.empty() ? origin : entry.tag + "@" + origin;
}

}  // namespace

RolloutStatus rollout_status(const Json& transform) {
  const Json& status = at(transform, "status");
  if (integer_at(status, "observedGeneration") != kube::generation_of(transform) ||
      kube::annotation_of(transform, undo_annotation) != Undo::of(status).request)
    return {{"waiting for trimtab to see the latest change"}};
  RolloutStatus report{
      {fmt::format("revision {}: {} of {} instances are Ready, and {} fail", abbreviated(digest_in_use(transform)),
                   integer_at(status, "instances", "ready"), integer_at(status, "instances", "total"),
                   integer_at(status, "instances", "failing"))}};
  for (const Rollout::Progress& wave : Rollout::of(at(status, "rollout"), {}).waves) {
    report.lines.push_back(fmt::format("  {:<20} {:<16} {} of {} updated, {} Ready", wave.wave, wave.state_name(),
                                       wave.updated, wave.total, wave.ready));
  }
  const auto outcome = runtime::Outcome::of(status);
  report.lines.push_back(outcome.reason + ": " + outcome.message);
  if (outcome.is_ready() || outcome.state == runtime::Outcome::State::Failed)
    report.has_ended_well = outcome.is_ready();
  if (true_at(status, "rollout", "halted")) report.has_ended_well = false;
  return report;
}

Result<Strings> rollout_history(const kube::Client& client, const Json& transform) {
  const Transform decoded = transform_as_far_as_valid(transform);
  std::map<std::string, std::size_t> counts;
  TRY_VOID(
      client.for_each({.resource = graphs, .labels = kube::LabelSelector::equals(transform_label, decoded.key.name)},
                      [&](const Json& graph) {
                        if (is_of_kind(at(graph, "spec", "sourceRef"), decoded.instances))
                          ++counts[text_at(graph, "spec", "revision")];
                      }));
  const History history = History::of(at(transform, "status"));
  std::size_t width = std::string_view("SOURCE").size();
  for (const History::Entry& entry : history.entries) width = std::max(width, source_in_words(entry).size());
  Strings lines;
  const auto add = [&](const std::string& revision, const std::string& since, const std::string& source,
                       const std::string& instances, const std::string& state) {
    lines.emplace_back(
        trim(fmt::format("{:<71}  {:<20}  {:<{}}  {:<9}  {}", revision, since, source, width, instances, state)));
  };
  add("REVISION", "SINCE", "SOURCE", "INSTANCES", "STATE");
  for (const History::Entry& entry : history.entries) {
    Strings states;
    if (entry.revision == digest_in_use(transform)) states.emplace_back("in use");
    if (entry.unfinished) states.emplace_back("unfinished");
    add(entry.revision, format_time(entry.since), source_in_words(entry), std::to_string(counts[entry.revision]),
        join(states, ", "));
  }
  return lines;
}

Result<Request> promotion(const Json& transform, const std::string& wave, const std::string& revision) {
  const std::string digest = digest_in_use(transform);
  if (!revision.empty() && !names_revision(revision, digest))
    return invalid(fmt::format("the revision in use is {}, and not {}", abbreviated(digest), revision));
  const RolloutPolicy policy = transform_as_far_as_valid(transform).rollout.value_or(RolloutPolicy());
  const Rollout rollout = Rollout::of(at(transform, "status", "rollout"), {});
  auto approved = approved_waves(kube::annotation_of(transform, promote_annotation), policy, digest)
                      .value_or(std::set<std::string>());
  const auto is_meant = [&](const Wave& each) {
    const Rollout::Progress* progress = rollout.progress_of(each.name);
    if (!wave.empty()) return each.manual && each.name == wave;
    return each.manual && !approved.contains(each.name) && progress != nullptr && !progress->is_over();
  };
  const auto meant = std::ranges::find_if(policy.waves, is_meant);
  if (meant == policy.waves.end() || digest.empty())
    return invalid(wave.empty() ? "no wave of this rollout lacks an approval"
                                : fmt::format("there is no wave {} with approval Manual", wave));
  approved.insert(meant->name);
  Strings entries;
  for (const std::string& name : approved) entries.push_back(fmt::format("{}={}", name, digest));
  return Request{join(entries, ","),
                 fmt::format("the wave {} is approved for revision {}{}", meant->name, abbreviated(digest),
                             rollout.halted ? ", whose rollout has halted" : "")};
}

Result<Request> undoing(const Json& transform, const std::string& revision, Timestamp now) {
  const History history = History::of(at(transform, "status"));
  const History::Entry* entry =
      history.find(revision.empty() ? history.last_finished(digest_in_use(transform)) : revision);
  if (entry == nullptr)
    return invalid(revision.empty() ? "no earlier revision has finished its rollout; name one with --to-revision"
                                    : "--to-revision must be one that `trimtab rollout history` lists");
  return Request{fmt::format("{}/{}", entry->revision, format_micro_time(now)),
                 fmt::format("revision {} is in use until the source changes", abbreviated(entry->revision))};
}

}  // namespace trimtab::platform
