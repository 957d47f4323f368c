#include <algorithm>

#include "inspect/doctor/examination.hpp"
#include "kube/builtin.hpp"

namespace trimtab::inspect {
namespace {

/// The lowest node that is not ready; one that has failed goes before one that waits.
const Node* sickest_below(const Node& node) {
  if (node.health.is_settled()) return nullptr;
  const Node* sickest = &node;
  for (const Node& child : node.children) {
    const Node* found = sickest_below(child);
    if (found != nullptr && (sickest == &node || found->health.state == Health::State::Failed)) sickest = found;
  }
  return sickest;
}

std::string lease_state(const Installation& installation) {
  if (installation.lease == nullptr) return "no operator has taken the lease " + installation.key.text();
  const Json& spec = at(*installation.lease, "spec");
  const std::string holder = text_at(spec, "holderIdentity");
  const std::string time = format_time(parse_time(text_at(spec, "renewTime")).value_or(Timestamp()));
  if (holder.empty()) return fmt::format("the lease {} has been free since about {}", installation.key.text(), time);
  return fmt::format("{} has not renewed the lease {} since {}", holder, installation.key.text(), time);
}

std::string running_text(const Installation& installation) {
  std::string text = installation.ref().text();
  if (installation.lease != nullptr) text += ", led by " + text_at(*installation.lease, "spec", "holderIdentity");
  if (!installation.profile) return text;
  const Strings& namespaces = installation.profile->namespaces;
  return fmt::format("{}: {} in {}", text, join(installation.profile->families, ", "),
                     namespaces.empty() ? "all namespaces" : join(namespaces, ", "));
}

Finding& report_unwatched(Examination& exam, const Installation& installation, const std::string& ns) {
  Strings namespaces = installation.profile->namespaces;
  const std::string cause =
      fmt::format("no operator serves it: {} watches only {}", installation.ref().text(), join(namespaces, ", "));
  namespaces.push_back(ns);
  return exam.report.add(
      {.topic = Topic::Operator,
       .reason = "NamespaceNotWatched",
       .object = "Namespace " + ns,
       .cause = cause,
       .fixes = {installation.reconfigure(exam.shell, "Watch it too", "--watch-namespaces", namespaces,
                                          fmt::format("watchNamespaces={{{}}}", join(namespaces, ",")))},
       .is_problem = false});
}

Strings family_names(const Examination& exam) {
  Strings families;
  for (const auto& [name, kind] : exam.kinds.all()) families.push_back(kind.family);
  return families;
}

/// The trimtab of another namespace that should serve that family there, one that runs if any does; null if none
/// should.
Installation* neighbour_for(Examination& exam, const std::string& family, const std::string& ns) {
  const auto serves = [&](const Installation& each) {
    return (family.empty() || each.runs(family)) && each.watches(ns);
  };
  std::vector<Installation>& known = exam.neighbours ? *exam.neighbours : exam.neighbours.emplace();
  const auto runs_and_serves = [&](const Installation& each) { return each.running == true && serves(each); };
  if (std::ranges::none_of(known, serves)) {
    for (const std::string& home : other_homes(exam.reader, family_names(exam), serves)) {
      const bool is_known = std::ranges::contains(known, home, [](const Installation& each) { return each.key.ns; });
      if (home != exam.operator_namespace && !is_known)
        known.append_range(find_installations(exam.reader, home, family_names(exam)));
    }
  }
  auto found = std::ranges::find_if(known, runs_and_serves);
  if (found == known.end()) found = std::ranges::find_if(known, serves);
  return found == known.end() ? nullptr : &*found;
}

bool was_reconciled_by_trimtab(const Json& object) {
  return std::ranges::any_of(at(object, "metadata", "managedFields"), [](const Json& entry) {
    return text_at(entry, "manager") == kube::default_field_manager && text_at(entry, "subresource") == "status";
  });
}

}  // namespace

void report_no_operator(Examination& exam) {
  const std::string& ns = exam.operator_namespace;
  Finding finding{.topic = Topic::Operator,
                  .reason = "NoOperator",
                  .object = "Namespace " + ns,
                  .cause = "it has neither a Deployment of trimtab nor a lease of one"};
  for (const std::string& home : other_homes(exam.reader, family_names(exam), [](const Installation&) { return true; }))
    finding.fixes.push_back(
        {"trimtab is in " + home + ". Look there", exam.shell.doctor({"--operator-namespace", home})});
  if (finding.fixes.empty()) {
    finding.details = {"a process outside the cluster that runs with --leader-elect=false cannot be seen"};
    finding.fixes = {{"Install it, with your image in IMAGE",
                      exam.shell.trimtab({"manifests", "-n", ns}) + R"( --image "${IMAGE:?}" | )" +
                          exam.shell.kubectl({"apply", "--server-side", "-f", "-"})}};
  }
  exam.no_operator = &exam.report.add(std::move(finding));
}

Finding& report_disabled(Examination& exam, const std::string& family) {
  const Installation& first = exam.installations.front();
  Strings families = first.profile->families;
  families.push_back(family);
  return exam.report.add(
      {.topic = Topic::Operator,
       .reason = "FamilyDisabled",
       .object = "family " + family,
       .cause = fmt::format("no operator in {} runs the family {}, so trimtab ignores its objects",
                            exam.operator_namespace, family),
       .fixes = {first.reconfigure(exam.shell, "Unless another operator serves these kinds, switch it on",
                                   "--controllers", families, fmt::format("controllers.{}.enabled=true", family))},
       .is_problem = false});
}

void check_overlap(Examination& exam) {
  for (const Installation& one : exam.installations) {
    for (const Installation& other : exam.installations) {
      if (&one >= &other || one.running != true || other.running != true || !one.profile) continue;
      const Strings& namespaces = one.profile->namespaces;
      Strings shared = one.profile->families;
      std::erase_if(shared, [&](const std::string& family) { return !other.runs(family); });
      if (shared.empty() ||
          (!namespaces.empty() && std::ranges::none_of(namespaces, [&](const auto& ns) { return other.watches(ns); })))
        continue;
      exam.report.add(
          {Topic::Operator,
           "OperatorsOverlap",
           other.ref().text(),
           fmt::format("{} also runs {} in the same namespaces, so they undo each other's writes", one.ref().text(),
                       join(shared, ", ")),
           {other.deployment != nullptr
                ? Fix{"Stop one of them", exam.shell.kubectl("scale", other.ref(), {"--replicas=0"})}
                : Fix{"Stop one of them. This names the host of the one", exam.shell.kubectl("get", other.ref())}}});
    }
  }
}

void check_running(Examination& exam, Installation& installation) {
  const Shell& shell = exam.shell;
  const kube::Ref ref = installation.ref();
  std::optional<Node> tree;
  if (installation.deployment != nullptr)
    tree = Forest{exam.reader, exam.kinds, exam.operator_namespace, true}.grow({ref.resource, installation.deployment});
  const Node* sick = tree ? sickest_below(*tree) : nullptr;
  const bool has_failed = sick != nullptr && sick != &*tree && sick->health.state == Health::State::Failed;
  const bool is_scaled_down = tree && integer_at(*installation.deployment, "spec", "replicas") == 0;
  const bool is_down = installation.running ? !*installation.running : is_scaled_down;
  if (installation.running == true) exam.report.operators.push_back(running_text(installation));
  if (!is_down && !has_failed) return;

  if (is_down && installation.halted_by != nullptr && tree && !has_failed && !is_scaled_down) {
    installation.halted_by->details.push_back("the operator waits for this: " + lease_state(installation));
    return;
  }
  Finding finding{
      .topic = Topic::Operator,
      .reason = is_down ? "OperatorDown" : "ReplicaFailing",
      .object = ref.text(),
      .cause = is_down ? "nothing is reconciled: " + lease_state(installation) : "one of its pods is failing",
      .is_problem = is_down};
  if (!tree) {
    finding.fixes = {{"No Deployment was found for it. Start it again, with its own kubeconfig and other flags",
                      shell.trimtab(installation.run_arguments())}};
  } else if (is_scaled_down) {
    finding.cause = "nothing is reconciled: it is scaled to 0";
    finding.fixes = {{"Start it", shell.kubectl("scale", ref, {"--replicas=1"})}};
  } else if (sick != nullptr && sick != &*tree) {
    finding.details = {join({sick->object.ref().text(), sick->health.reason, sick->health.message}, ": ")};
    finding.fixes = remedies_for(exam, *sick, *tree);
  } else {
    finding.fixes = restart_remedies(exam, installation);
  }
  Finding& added = exam.report.add(std::move(finding));
  if (is_down) installation.halted_by = &added;
}

Installation* installation_for(Examination& exam, const std::string& family, const std::string& ns) {
  Installation* best = nullptr;
  for (Installation& each : exam.installations) {
    if ((each.profile && !each.runs(family)) || !each.watches(ns)) continue;
    if (best == nullptr || (best->running != true && each.running == true)) best = &each;
  }
  return best;
}

Finding* obstacle_for(Examination& exam, const Node& node) {
  if (exam.no_operator != nullptr) return exam.no_operator;
  const std::string& family = node.kind->family;
  const kube::Ref ref = node.object.ref();
  if (Installation* serving = installation_for(exam, family, ref.key.ns)) {
    for (Finding* finding :
         {serving->halted_by, exam.blocked_kinds[ref.resource.full_name()], serving->blocked_by[family]}) {
      if (finding != nullptr) return finding;
    }
    return nullptr;
  }
  if (Installation* neighbour = neighbour_for(exam, family, ref.key.ns)) {
    if (neighbour->running == false && neighbour->halted_by == nullptr) check_running(exam, *neighbour);
    return neighbour->halted_by;
  }
  const Installation* elsewhere = installation_for(exam, family, "");
  Finding& finding =
      elsewhere != nullptr ? report_unwatched(exam, *elsewhere, ref.key.ns) : report_disabled(exam, family);
  finding.affects.insert(ref.text());
  // Objects that are all in order may well be another operator's, unless trimtab has been looking after them.
  finding.is_problem |= exam.is_about_one_object || node.health.state == Health::State::Unseen ||
                        node.health.state == Health::State::Deleting || was_reconciled_by_trimtab(*node.object.json);
  return &finding;
}

void check_watched(Examination& exam, const std::string& ns) {
  const auto watches = [&](const Installation& each) { return each.watches(ns); };
  if (exam.installations.empty() || std::ranges::any_of(exam.installations, watches)) return;
  const Installation* neighbour = neighbour_for(exam, "", ns);
  if (neighbour == nullptr || neighbour->running != true) report_unwatched(exam, exam.installations.front(), ns);
}

}  // namespace trimtab::inspect
