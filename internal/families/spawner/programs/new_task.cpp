#include "families/spawner/programs/new_task.hpp"

#include <algorithm>
#include <random>

#include "families/spawner/api/restore.hpp"
#include "families/spawner/programs/report_marks.hpp"
#include "families/spawner/sources/item.hpp"
#include "families/spawner/sources/pull_request.hpp"

namespace trimtab::spawner {
namespace {

std::string as_object_name(std::string_view text) {
  std::string name;
  for (const char c : lowercase(text)) {
    const bool continues_character = (static_cast<unsigned char>(c) & 0xC0U) == 0x80U;
    if (!continues_character) name += std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '.' ? c : '-';
  }
  Strings parts;
  for (const std::string& part : split(name.substr(0, kube::max_label_length), '.')) {
    const auto first = part.find_first_not_of('-');
    if (first != std::string::npos) parts.push_back(part.substr(first, part.find_last_not_of('-') + 1 - first));
  }
  return join(parts, ".");
}

std::optional<std::string> objection_to_branch(const TaskSpawner& spawner, const Work& work,
                                               const std::string& branch) {
  if (!branch.starts_with(pull_refs) || spawner.allows_forks) return std::nullopt;
  if (work.subject && work.subject->trusted && branch == pull_ref(work.subject->number)) return std::nullopt;
  return fmt::format(
      "{} may hold a stranger's code from a fork; it needs an authorised user's trigger, or the "
      "annotation {}: \"true\"",
      truncate(branch, 100), allow_forks_annotation);
}

void assign_credential(const TaskSpawner& spawner, Json& task) {
  if (spawner.credentials.empty()) return;
  std::random_device random;
  const TaskSpawner::Credential& chosen = spawner.credentials[random() % spawner.credentials.size()];
  Json& spec = task["spec"];
  (spec.contains("worker") ? spec["worker"] : spec)["credentials"] = chosen.value;
  task["metadata"]["labels"][credential_label] = chosen.name;
}

TextMap marks_of(const TaskSpawner& spawner, const Subject& subject) {
  TextMap all{{marks::source_kind, subject.is_pull_request ? "pull-request" : "issue"},
              {marks::source_number, std::to_string(subject.number)}};
  if (const auto repository = parse_repository(subject.repository))
    all.insert({{marks::source_owner, repository->owner}, {marks::source_repo, repository->name}});
  const auto* polled = std::get_if<GitHubSource>(&spawner.source);
  const Reporting& reporting =
      polled != nullptr ? polled->reporting : std::get<WebhookSource>(spawner.source).reporting;
  if (reporting.comments != Reporting::Comments::None) {
    all[marks::comments] = "enabled";
    all[marks::comment_mode] = reporting.comments == Reporting::Comments::Sticky ? "Sticky" : "PerTask";
  }
  if (reporting.checks && !subject.sha.empty()) {
    all[marks::checks] = "enabled";
    all[marks::source_sha] = subject.sha;
    all[marks::check_name] = reporting.check_name.empty() ? "Kelos: " + spawner.key.name : reporting.check_name;
  }
  return all;
}

}  // namespace

std::string task_name_for(const std::string& spawner, const std::string& item_id) {
  std::string name = lowercase(spawner + "-" + item_id);
  std::ranges::replace(name, '_', '-');  // a Jira key may have one
  return kube::shortened(name);
}

Result<std::string> name_of_task(const TaskSpawner& spawner, const Work& work) {
  if (!spawner.name) return work.task_name;
  TRY(const std::string text, spawner.name->render(lasting_variables(work.variables)).during("nameTemplate"));
  std::string name = as_object_name(text);
  if (name.empty() || text.contains("<no value>"))
    return invalid(fmt::format("nameTemplate: {:?} gives no name", truncate(text, 100)));
  return name;
}

std::optional<std::string> objection_to(const TaskSpawner& spawner, const Work& work) {
  // The context is not fetched for a stranger. If the branch turns on it, `build_task` has the last word.
  return objection_to_branch(spawner, work, spawner.branch.render(work.variables).value_or(""));
}

Result<> add_context(const TaskSpawner& spawner, Work& work, const ContextAccess& access) {
  if (spawner.context_sources.empty()) return {};
  TRY(work.variables["Context"], fetch_context(spawner.context_sources, work.variables, access));
  return {};
}

Result<Json> render_task(const TaskSpawner& spawner, const std::string& name, const Json& variables) {
  Json task = kube::new_object(tasks, {spawner.key.ns, name});
  Json& spec = task["spec"] = spawner.copied;
  // The prompt of a Task with dependencies is rendered once more, with their results.
  TRY(std::string prompt,
      spawner.prompt.render(variables, {.quote_data = !spawner.agent.depends_on.empty()}).during("promptTemplate"));
  std::erase(prompt, '\0');
  spec["prompt"] = std::move(prompt);
  TRY(const std::string branch, spawner.branch.render(variables).during("branch"));
  if (!branch.empty()) spec["branch"] = branch;
  const auto* github = std::get_if<GitHubSource>(&spawner.source);
  if (github != nullptr && github->repository && spawner.agent.upstream_repo.empty())
    spec["upstreamRepo"] = github->repository->full_name();

  Json& metadata = task["metadata"];
  for (const auto& [label, pattern] : spawner.labels) {
    TRY(metadata["labels"][label], pattern.render(variables).during("metadata.labels." + label));
  }
  for (const auto& [annotation, pattern] : spawner.annotations) {
    TRY(metadata["annotations"][annotation], pattern.render(variables).during("metadata.annotations." + annotation));
  }
  if (metadata.contains("annotations"))
    metadata["annotations"].erase(runtime::record_annotation);  // it is the operator's
  assign_credential(spawner, task);
  TRY_VOID(decode(task, "Invalid", decode_task));
  return task;
}

Result<Json> build_task(const TaskSpawner& spawner, const std::string& name, const Work& work) {
  TRY(Json task, render_task(spawner, name, work.variables));
  if (const auto objection = objection_to_branch(spawner, work, text_at(task, "spec", "branch")))
    return invalid(*objection);
  Json& metadata = task["metadata"];
  metadata["labels"][spawner_label] = kube::label_value(spawner.key.name);
  metadata["ownerReferences"].push_back({{"apiVersion", task_spawners.api_version()},
                                         {"kind", task_spawners.kind},
                                         {"name", spawner.key.name},
                                         {"uid", spawner.uid},
                                         {"controller", true}});
  if (work.subject) metadata["annotations"].update(marks_of(spawner, *work.subject));
  return task;
}

}  // namespace trimtab::spawner
