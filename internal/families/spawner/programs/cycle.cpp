#include "families/spawner/programs/cycle.hpp"

#include <algorithm>

#include "families/spawner/api/restore.hpp"
#include "families/spawner/programs/new_task.hpp"

namespace trimtab::spawner {
namespace {

Items cron_items(const CronSource& source, const Json& object, Timestamp until) {
  const Timestamp created = parse_time(text_at(object, "metadata", "creationTimestamp")).value_or(until);
  const Timestamp after = parse_time(text_at(object, "status", "lastDiscoveryTime")).value_or(created);
  Items items;
  for (const Timestamp tick : source.schedule.ticks(after, until, 1000)) items.push_back(tick_item(source, tick));
  return items;
}

bool is_triggered_again(const Item& item, const Json& task) {
  const auto completed = parse_time(text_at(task, "status", "completionTime"));
  return is_finished(task) && completed && item.triggered > completed;
}

/// Whether the same Task could be created later.
bool is_passing(const Error& error) { return !error.terminal && error.http_status != 400 && error.http_status != 422; }

Work work_on(const TaskSpawner& spawner, const Item& item) {
  const char* trigger_type = std::holds_alternative<CronSource>(spawner.source) ? "cron" : "poll";
  return {task_name_for(spawner.key.name, item.id), with_common_variables(item.variables(), trigger_type, wall_clock()),
          item.subject};
}

}  // namespace

Result<> Cycle::run(std::vector<Json> changed) {
  for (Json& task : changed) {
    if (!kube::is_deleting(task)) continue;
    departed_.push_back(task);
    reporter_.add_departed(std::move(task));
  }
  const Timestamp started = wall_clock();
  TRY(const auto object, with_retries(client_, [&] { return client_.get({task_spawners, target_.spawner}); }));
  if (!object) return Error{"NotFound", "there is no TaskSpawner " + target_.spawner.text()};
  TRY(const TaskSpawner spawner, decode(*object, "InvalidSpec", decode_task_spawner));
  poll_interval_ = spawner.poll_interval;
  if (spawner.suspended || awaits_restore(*object) || kube::is_deleting(*object)) return {};
  if (!attempts_) attempts_ = Attempts::of(at(*object, "status", "attempts"));

  TRY(const Ledger before, Ledger::open(client_, *object, spawner, unrecorded_));
  const Result<Discovery> found = discover(spawner, *object, started);
  const Vetting vetting = found ? found->vetting : Vetting();
  TRY(Ledger ledger, Ledger::open(client_, *object, spawner, unrecorded_));
  // Before spawning, which may delete a finished Task.
  const Result<> reported = report(ledger);
  attempts_->observe(ledger.tasks(), std::exchange(departed_, {}), wall_clock());
  const Result<> spawned = found ? spawn(spawner, found->items, before, ledger) : found.error();

  Json fields = {{"activeTasks", ledger.active()}, {"attempts", note_attempts(spawner, found, ledger)}};
  if (found) fields["totalDiscovered"] = found->items.size();
  // A schedule goes on from this time, so it stays while a tick may yet get its Task.
  if (found && (spawned || !is_passing(spawned.error()))) fields["lastDiscoveryTime"] = format_time(started);
  if (found && github_) github_->forget_unused();
  const Result<>& outcome = spawned ? reported : spawned;
  TRY_VOID(ledger.record(outcome, fields, vetting.permissions_known));
  warnings_.give(client_, spawner, vetting);
  return outcome;
}

Json Cycle::note_attempts(const TaskSpawner& spawner, const Result<Discovery>& found, const Ledger& ledger) {
  if (std::holds_alternative<CronSource>(spawner.source)) return {};  // no tick comes twice
  attempts_->observe(ledger.tasks(), {}, wall_clock());
  if (found) {
    std::set<std::string> names;
    for (const Item& item : found->items) names.insert(name_of_task(spawner, work_on(spawner, item)).value_or(""));
    attempts_->keep_only(names, spawner.poll_interval, wall_clock());
  }
  return attempts_->json();
}

WebApiOptions Cycle::stoppable(WebApiOptions options) const {
  options.stop = client_.options().stop;
  return options;
}

Result<Discovery> Cycle::discover(const TaskSpawner& spawner, const Json& object, Timestamp started) {
  if (const auto* cron = std::get_if<CronSource>(&spawner.source)) return Discovery{cron_items(*cron, object, started)};
  if (const auto* declared = std::get_if<JiraSource>(&spawner.source)) {
    // The address comes with the credentials, from the pod: an edited spec must not draw them to another host.
    if (target_.jira.base_url.empty()) return invalid("a Jira source needs --jira-base-url");
    if (!jira_) {
      TRY(jira_, JiraSite::open(stoppable(jira_options(target_.jira.base_url)), target_.jira_gateway));
    }
    TRY(Items items, jira_->discover(target_.jira.project.empty() ? *declared : target_.jira));
    return Discovery{std::move(items)};
  }
  const auto* source = std::get_if<GitHubSource>(&spawner.source);
  if (source == nullptr) return invalid("a webhook source is served by trimtab receive");
  if (target_.repository.owner.empty() || target_.repository.name.empty())
    return invalid("a GitHub source needs --github-owner and --github-repo");
  if (!github_) {
    TRY(github_, WebApi::open(stoppable(github_options(target_.github_api, target_.github_token_file))));
  }
  TRY(Discovery found, discover_on_github(*github_, target_.repository, *source, target_.own_fork));
  std::ranges::stable_sort(found.items, {}, [&](const Item& item) {
    return std::ranges::find_first_of(source->priority_labels, item.labels, same_name);
  });
  return found;
}

Result<> Cycle::spawn_one(const TaskSpawner& spawner, const Item& item, const Ledger& before, Ledger& ledger) {
  Work work = work_on(spawner, item);
  TRY(const std::string name, name_of_task(spawner, work).during("item " + item.id));
  const auto known = ledger.tasks().find(name);
  const bool exists = known != ledger.tasks().end();
  // A Task that has gone meanwhile may have closed its item after we read it. Its going brings the next cycle.
  if (exists ? !is_triggered_again(item, known->second) : before.tasks().contains(name)) return {};
  if (attempts_->holds_back(name, item.triggered, spawner.poll_interval, wall_clock())) return {};
  if (const auto objection = objection_to(spawner, work)) {
    warnings_.give(client_, spawner, fork_skipped, *objection);
    return {};
  }
  if (exists) {
    TRY(const bool gone, ledger.remove(name));
    if (!gone) return {};  // its going brings the next cycle
  }
  const ContextAccess access{target_.context_hosts, secrets_in_folder(target_.context_secrets), client_.options().stop};
  TRY_VOID(add_context(spawner, work, access).during("Task " + name));
  TRY(const bool created, ledger.create(name, work));
  if (created) metrics_.counter("trimtab_spawner_tasks_created_total", "Tasks that this process has created.").add();
  return {};
}

Result<> Cycle::spawn(const TaskSpawner& spawner, const Items& items, const Ledger& before, Ledger& ledger) {
  Result<> outcome;
  for (const Item& item : items) {
    if (!ledger.has_room()) {
      // Any other item is found again by the next poll.
      if (std::holds_alternative<CronSource>(spawner.source))
        warnings_.give(client_, spawner, "TickDropped",
                       fmt::format("the ticks of this run from {} on were dropped at its limit of Tasks", item.time));
      break;
    }
    const Result<> one = spawn_one(spawner, item, before, ledger);
    if (one || (!outcome && !outcome.error().terminal)) continue;
    outcome = Error{.reason = "TaskNotCreated", .message = one.error().message, .terminal = !is_passing(one.error())};
  }
  return outcome;
}

Result<> Cycle::report(const Ledger& ledger) {
  if (!github_) return {};
  return reporter_.report(client_, {*github_, github_app_id()}, target_.spawner, ledger.tasks(), target_.repository);
}

}  // namespace trimtab::spawner
