#include <algorithm>

#include "inspect/doctor/examination.hpp"
#include "inspect/doctor/shared_faults.hpp"
#include "kube/builtin.hpp"

namespace trimtab::inspect {
namespace {

using Causes = std::set<Finding*>;

constexpr Duration warning_lifetime = 30min;
/// A running operator sees a change within a second, unless it has a backlog.
constexpr Duration most_time_to_see = 30s;
constexpr std::size_t warnings_quoted = 3;
/// Past this many, one list of the namespaces is cheaper than reading each.
constexpr std::size_t namespaces_read_singly = 5;

struct Warning {
  Timestamp time;
  std::string reason;
  std::string message;
};

/// What the conditions say beyond `Ready`. For a user who may read nothing below the object, it is all that there is.
Strings other_unmet_conditions(const Node& node) {
  Strings lines;
  for (const Json& entry : at(*node.object.json, "status", "conditions")) {
    const kube::Condition condition = kube::Condition::of(entry);
    if (condition.status == kube::Truth::False && !node.health.message.contains(condition.message))
      lines.push_back(fmt::format("{} is False: {}", condition.type, condition.message));
  }
  return lines;
}

/// Goes through a tree from its leaves, so that a fault is reported where it lies, and its owners as affected by it.
class TreeCheck {
 public:
  TreeCheck(Examination& exam, SharedFaults& shared) : exam_(exam), shared_(shared) {}

  /// Gives the problems that keep `node` from being ready.
  Causes visit(const Node& node, const Node& parent, const Node& written_above, bool below_ready_workload) {
    if (is_only_checked(node)) {
      ++exam_.report.objects_checked;
      check_by_family(node);
      return {};
    }
    const bool is_written = node.kind != nullptr && !exam_.reader.marks().of(*node.object.json);
    const Node& author = is_written ? node : written_above;
    const bool is_ready_workload = node.kind == nullptr && node.health.state == Health::State::Ready;
    if (node.kind != nullptr && node.kind->generated_by) shared_.count(node);
    Causes causes;
    for (const Node& child : node.children) {
      if (is_earlier_job(node, child)) continue;
      Causes found = visit(child, node, author, below_ready_workload || is_ready_workload);
      if (follows_from(node, child)) causes.merge(found);
    }
    if (node.kind != nullptr) {
      ++exam_.report.objects_checked;
      causes.merge(outside_causes(node, !causes.empty()));
    }
    if (check_by_family(node) && node.health.state == Health::State::Idle) return causes;
    // The pod that a complete Job has retried, or that was evicted from a Deployment, is history.
    if (below_ready_workload && !node.health.is_settled()) return {};
    if (causes.empty()) causes = judge(node, parent, author);
    if (node.kind != nullptr) {
      for (Finding* cause : causes) cause->affects.insert(node.object.ref().text());
    }
    return causes;
  }

 private:
  static bool is_earlier_job(const Node& parent, const Node& child) {
    const auto created = [](const Node& job) { return text_at(*job.object.json, "metadata", "creationTimestamp"); };
    return parent.object.resource == kube::builtin::cron_jobs &&
           created(child) != created(*std::ranges::max_element(parent.children, {}, created));
  }

  bool is_only_checked(const Node& node) const {
    if (node.kind == nullptr) return false;
    const Installation* serving = installation_for(exam_, node.kind->family, node.object.ref().key.ns);
    return serving != nullptr && serving->has_switch(node.kind->check_only_switch);
  }

  /// Whether it has found anything.
  bool check_by_family(const Node& node) {
    if (node.kind == nullptr || !node.kind->check) return false;
    const std::string object = node.object.ref().text();
    const std::vector<daemon::Symptom> symptoms = node.kind->check(case_of(exam_, node));
    for (const auto& [reason, cause, fixes, is_problem, explains] : symptoms) {
      Finding& finding = exam_.report.add(
          {.reason = reason, .object = object, .cause = cause, .fixes = fixes, .is_problem = is_problem},
          join({reason, object, cause}, " "));
      if (!explains.empty()) exam_.symptoms.emplace_back(explains, &finding);
    }
    return !symptoms.empty();
  }

  /// Whether the message repeats what ails the node, or something below it.
  static bool quotes(const std::string& message, const Node& node) {
    if (!node.health.message.empty() && message.contains(node.health.message)) return true;
    return std::ranges::any_of(node.children, [&](const Node& child) { return quotes(message, child); });
  }

  /// Whether what ails the child explains the parent's state. An object that fails for its child quotes it.
  static bool follows_from(const Node& parent, const Node& child) {
    using enum Health::State;
    if (parent.health.is_settled() || parent.health.state == Unseen || parent.health.state == Idle) return false;
    if (parent.health.state == Deleting) return child.health.state == Deleting;
    if (has_ended_in_failure(child.object, child.kind)) return false;
    return parent.kind == nullptr || parent.health.state != Failed || quotes(parent.health.message, child);
  }

  /// The findings about the installation and the namespaces that account for an object of trimtab's kinds.
  Causes outside_causes(const Node& node, bool explained_below) {
    using enum Health::State;
    const Health& health = node.health;
    Finding* obstacle = obstacle_for(exam_, node);
    Causes causes;
    for (const std::string& ns :
         health.state == Deleting ? std::set<std::string>() : node.kind->targets_of(*node.object.json)) {
      Finding* finding = check_namespace(exam_, ns, node.kind->makes_namespaces || health.state == Waiting);
      if (finding != nullptr) causes.insert(finding);
    }
    if (health.is_settled()) return causes;
    if (Finding* known = exam_.explained[kube::uid_of(*node.object.json)]) return {known};
    if (Finding* known = cause_behind(exam_, health.message)) {
      known->is_problem = true;
      return {known};
    }
    const bool waits_for_trimtab =
        health.state == Unseen || (health.state == Waiting && is_overdue(health) && !explained_below) ||
        (health.state == Deleting && kube::has_finalizer(*node.object.json, node.kind->finalizer));
    if (obstacle != nullptr && waits_for_trimtab) causes.insert(obstacle);
    return causes;
  }

  bool is_overdue(const Health& health) const {
    const Duration limit =
        health.state == Health::State::Unseen ? std::min(exam_.grace, most_time_to_see) : exam_.grace;
    return wall_clock() - health.since >= limit;
  }

  /// The newest first, and one for each reason. What an object has since got over is left out.
  std::vector<Warning> recent_warnings(const Node& node) {
    std::vector<Warning> all;
    for (const Json* event : exam_.reader.warnings(node.object.ref().key.ns, kube::uid_of(*node.object.json))) {
      Warning warning{.reason = text_at(*event, "reason"), .message = text_at(*event, "message")};
      for (const std::string& time : {text_at(*event, "lastTimestamp"), text_at(*event, "eventTime"),
                                      text_at(*event, "series", "lastObservedTime")})
        warning.time = std::max(warning.time, parse_time(time).value_or(Timestamp()));
      const bool is_over = node.health.is_settled() ? warning.time < node.health.since + 1s
                                                    : node.kind != nullptr && warning.time < node.health.since;
      if (!is_over && wall_clock() - warning.time < warning_lifetime) all.push_back(std::move(warning));
    }
    std::ranges::stable_sort(all, std::greater(), &Warning::time);
    std::set<std::string> reasons;
    std::erase_if(all, [&](const Warning& warning) { return !reasons.insert(warning.reason).second; });
    if (all.size() > warnings_quoted) all.resize(warnings_quoted);
    return all;
  }

  /// For a node that nothing else accounts for.
  Causes judge(const Node& node, const Node& parent, const Node& author) {
    using enum Health::State;
    const Health& health = node.health;
    const kube::Ref ref = node.object.ref();
    const std::vector<Warning> warnings = recent_warnings(node);
    const bool is_problem = health.state == Failed || (!health.is_settled() && health.state != Working &&
                                                       health.state != Idle && is_overdue(health));
    if (!is_problem && !health.is_settled() && &node == &author)
      exam_.report.add_underway(ref.text(), health.reason, health.message);
    if (!is_problem && warnings.empty()) return {};

    Finding finding{.reason = health.reason, .object = ref.text(), .cause = health.message, .is_problem = is_problem};
    const std::string since = format_time(health.since);
    if (!is_problem) {
      finding.reason = warnings.front().reason;
      finding.cause = warnings.front().message;
      finding.details.push_back("that is from an event at " + format_time(warnings.front().time));
      if (!health.message.empty() && health.message != finding.cause)
        finding.details.push_back("now: " + health.message);
      finding.fixes = {{"See its events", exam_.shell.kubectl("describe", ref)}};
    } else {
      finding.fixes = remedies_for(exam_, node, author);
      if (health.state == Unseen) finding.topic = Topic::Generation;
      if (health.state == Deleting) finding.reason = "StuckDeleting";
      if (health.state == Deleting) finding.details.push_back("its deletion was due at " + since);
      if (health.state == Waiting || health.state == Unseen) finding.details.push_back("it has been so since " + since);
      if (node.kind != nullptr) finding.details.append_range(other_unmet_conditions(node));
    }
    for (const Warning& warning : warnings) {
      if (warning.reason != finding.reason) finding.details.push_back(warning.reason + ": " + warning.message);
    }
    if (is_problem && health.state != Deleting && health.state != Unseen && author.kind != nullptr &&
        author.kind->generated_by)
      return {&shared_.add(std::move(finding), node, author)};
    const std::string identity = identity_of(finding, node, parent);
    Finding& added = exam_.report.add(std::move(finding), identity);
    if (is_problem) return {&added};
    added.affects.insert(author.object.ref().text());
    return {};
  }

  /// Replicas fail alike, and so do objects that share a cause: each such group is one finding.
  static std::string identity_of(const Finding& finding, const Node& node, const Node& parent) {
    const kube::Ref ref = node.object.ref();
    if (node.health.state == Health::State::Deleting) return "";  // each has its command
    if (node.kind == nullptr) return join({kube::uid_of(*parent.object.json), ref.resource.kind, finding.reason}, " ");
    if (finding.topic == Topic::Generation) return node.kind->family;
    return join({ref.resource.kind, ref.key.ns, finding.reason, finding.cause}, " ");
  }

  Examination& exam_;
  SharedFaults& shared_;
};

}  // namespace

Finding* cause_behind(const Examination& exam, const std::string& message) {
  for (const auto& [words, finding] : exam.symptoms) {
    if (std::ranges::all_of(words, [&](const std::string& word) { return message.contains(word); })) return finding;
  }
  return nullptr;
}

const Json* read_namespace(Examination& exam, const std::string& name) {
  static const Json none;
  auto& known = exam.namespaces;
  if (!known.contains(name) && known.size() >= namespaces_read_singly) {
    if (const Listing& all = exam.reader.list({kube::builtin::namespaces}, ""); !all.failure) {
      for (const Json& ns : all.objects) known.try_emplace(kube::key_of(ns).name, &ns);
      known.try_emplace(name, &none);
    }
  }
  if (!known.contains(name))
    known[name] = exam.reader.get({kube::builtin::namespaces, {.name = name}}, "whether the target namespaces exist");
  return known[name];
}

Finding* check_namespace(Examination& exam, const std::string& name, bool may_be_missing) {
  const Json* ns = read_namespace(exam, name);
  if (ns == nullptr || (ns->is_null() ? may_be_missing : !kube::is_deleting(*ns))) return nullptr;
  const kube::Ref ref{kube::builtin::namespaces, {.name = name}};
  const std::string create = exam.shell.kubectl({"create", "namespace", name});
  if (ns->is_null())
    return &exam.report.add(
        {Topic::Namespace, "NamespaceMissing", ref.text(), "it does not exist", {{"Make it", create}}});

  Finding finding{Topic::Namespace,
                  "NamespaceTerminating",
                  ref.text(),
                  "it is being deleted, so nothing can be made in it",
                  {{"Let it go, and make it again",
                    exam.shell.kubectl("wait", ref, {"--for=delete", "--timeout=5m"}) + " && " + create}}};
  for (const Json& condition : at(*ns, "status", "conditions")) {
    if (text_at(condition, "status") == "True") finding.details.push_back(text_at(condition, "message"));
  }
  return &exam.report.add(std::move(finding));
}

void check_objects(Examination& exam) {
  SharedFaults shared(exam);
  TreeCheck check(exam, shared);
  for (const Node& tree : exam.trees) {
    const Causes causes = check.visit(tree, tree, tree, false);
    // Generators come first: only one that is served starts the controller of its kind.
    if (tree.kind == nullptr || !tree.kind->generator) continue;
    const std::string generated = tree.kind->generator->crd(*tree.object.json);
    if (!generated.empty() && !causes.empty() && exam.blocked_kinds[generated] == nullptr)
      exam.blocked_kinds[generated] = *causes.begin();
  }
  shared.blame_generators();
}

}  // namespace trimtab::inspect
