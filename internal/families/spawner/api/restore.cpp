#include "families/spawner/api/restore.hpp"

#include <algorithm>
#include <vector>

#include "kube/object.hpp"

namespace trimtab::spawner {
namespace {

constexpr const char* format_2_run = "trimtab.dev/run";
constexpr const char* format_2_tally = "trimtab.dev/spawned";
/// An object's annotations hold 256 KiB together, and kubectl may keep a whole prompt among them.
constexpr std::size_t max_kept_outputs = std::size_t{64} << 10U;
constexpr std::size_t max_kept_attempts = std::size_t{96} << 10U;

Json lasting_of_task(const Json& status) {
  Strings names{"restored"};
  if (const std::string phase = text_at(status, "phase"); phase == "Succeeded" || phase == "Failed") {
    names.append_range(Strings{"phase", "jobName", "podName", "startTime", "completionTime", "usage",
                               std::string("conditions.") + failed_condition});
    if (to_text(at(status, "outputs")).size() + to_text(at(status, "results")).size() <= max_kept_outputs)
      names.append_range(Strings{"outputs", "results", std::string("conditions.") + outputs_captured});
  }
  Json lasting = runtime::status_fields(status, names);
  lasting["started"] = true_at(status, "started");
  return lasting;
}

Result<std::optional<runtime::Record>> convert_run(const Json& task) {
  const kube::Key key = kube::key_of(task);
  const std::string text = kube::annotation_of(task, format_2_run);
  if (text.empty()) {
    // The finalizer is stored just before the Job. With no trace beside it, this is from a backup that had no record.
    const bool has_no_trace =
        runtime::is_unwritten(at(task, "status")) && kube::annotation_of(task, runtime::record_annotation).empty();
    if (!has_no_trace || !kube::has_finalizer(task, task_finalizer)) return std::nullopt;
    return runtime::Record{.key = key, .status = {{"started", true}}};
  }
  const Json run = parse_json(text).value_or(Json());
  if (!run.contains("name")) return runtime::unreadable_record(format_2_run);
  Json status = at(run, "ending").is_object() ? at(run, "ending") : Json::object();
  const std::string stage = text_at(run, "stage");
  if (stage == "Finished" && text_at(status, "phase") != "Succeeded") status["phase"] = "Failed";
  status["started"] = stage != "Waiting" && stage != "Queued" && stage != "Preparing";
  if (true_at(run, "restored")) status["restored"] = true;
  return runtime::Record{{key.ns, text_at(run, "name")}, text_at(run, "uid"), std::move(status)};
}

/// As many as fit, from the item whose Task has gone last. One whose Task is there is held back by that.
Json lasting_attempts(const Json& attempts) {
  std::vector<std::pair<std::string, std::string>> by_time;
  for (const auto& [name, attempt] : attempts.items()) by_time.emplace_back(text_at(attempt, "gone"), name);
  std::ranges::sort(by_time, std::greater());
  Json kept = Json::object();
  std::size_t size = 0;
  for (const auto& [gone, name] : by_time) {
    size += name.size() + to_text(at(attempts, name)).size() + std::string_view(R"("":,)").size();
    if (size > max_kept_attempts) break;
    kept[name] = at(attempts, name);
  }
  return kept;
}

Json lasting_of_spawner(const Json& status) {
  if (integer_at(status, "totalTasksCreated") == 0 && integer_at(status, "existingTasks") == 0) return Json::object();
  Json lasting = runtime::status_fields(status, {"totalTasksCreated", "existingTasks"});
  if (const Json& attempts = at(status, "attempts"); !attempts.empty())
    lasting["attempts"] = lasting_attempts(attempts);
  return lasting;
}

Result<std::optional<runtime::Record>> convert_tally(const Json& spawner) {
  const std::string text = kube::annotation_of(spawner, format_2_tally);
  if (text.empty()) return std::nullopt;
  const Json tally = parse_json(text).value_or(Json());
  if (!tally.contains("name")) return runtime::unreadable_record(format_2_tally);
  return runtime::Record{
      {kube::key_of(spawner).ns, text_at(tally, "name")},
      text_at(tally, "uid"),
      {{"totalTasksCreated", integer_at(tally, "total")}, {"existingTasks", integer_at(tally, "existing")}}};
}

}  // namespace

const runtime::RecordSpec& task_record() {
  static const runtime::RecordSpec spec{lasting_of_task, convert_run, {format_2_run}, /*awaits_others=*/true};
  return spec;
}

const runtime::RecordSpec& spawner_record() {
  static const runtime::RecordSpec spec{lasting_of_spawner, convert_tally, {format_2_tally}, /*awaits_others=*/true};
  return spec;
}

}  // namespace trimtab::spawner
