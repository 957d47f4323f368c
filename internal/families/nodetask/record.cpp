#include "families/nodetask/record.hpp"

#include "families/nodetask/task.hpp"
#include "kube/conditions.hpp"
#include "kube/object.hpp"

namespace trimtab::nodetask {
namespace {

constexpr const char* format_2_annotation = "ops.trimtab.dev/record";

Json lasting_status(const Json& status) {
  if (is_finished(status)) {
    return runtime::status_fields(status, {"phase", "phaseTransitionTime", "startedAt", "task", "progress",
                                           "conditions.Failed", "conditions.TargetReady"});
  }
  if (text_at(status, "phase") != "Running") return Json::object();
  return runtime::status_fields(status,
                                {"phase", "phaseTransitionTime", "startedAt", "task", "conditions.TargetReady"});
}

Result<std::optional<runtime::Record>> convert_record(const Json& task) {
  const std::string text = kube::annotation_of(task, format_2_annotation);
  if (text.empty()) return std::nullopt;
  Json status = parse_json(text).value_or(Json());
  if (!at(status, "task").is_object() || lasting_status(status).empty())
    return runtime::unreadable_record(format_2_annotation);
  const std::string failure = text_at(status, "failure");
  kube::set_condition(status,
                      {"Failed", kube::truth(!failure.empty()), failure.empty() ? "NotFailed" : failure,
                       text_at(status, "task", "err")},
                      0);
  if (at(status, "task").contains("executionStartedAt"))
    kube::set_condition(status, {"TargetReady", kube::Truth::True, "PhaseMet"}, 0);
  return runtime::Record{{kube::key_of(task).ns, text_at(status, "name")}, kube::uid_of(task), status};
}

}  // namespace

const runtime::RecordSpec& task_record() {
  static const runtime::RecordSpec spec{lasting_status, convert_record, {format_2_annotation}};
  return spec;
}

}  // namespace trimtab::nodetask
