#include "families/platform/plan/readiness.hpp"

#include "kube/conditions.hpp"
#include "kube/object.hpp"
#include "runtime/apply/health.hpp"

namespace trimtab::platform {
namespace {

constexpr const char* not_observed = "its controller has not yet seen the latest change";

bool lags(const Json& report, const Json& live) {
  const Json& observed = at(report, "observedGeneration");
  return observed.is_number_integer() && observed.get<std::int64_t>() < kube::generation_of(live);
}

Unmet unmet_condition(const Json& live, const std::string& type, const std::string& wanted) {
  const Json& condition = kube::find_condition(at(live, "status"), type);
  if (lags(at(live, "status"), live) || lags(condition, live)) return not_observed;
  if (condition.is_null()) return fmt::format("it has no condition {} yet", type);
  if (text_at(condition, "status") == wanted) return std::nullopt;
  const std::string why = text_at(condition, text_at(condition, "message").empty() ? "reason" : "message");
  return fmt::format("{} is {}{}{}", type, text_at(condition, "status"), why.empty() ? "" : ": ", why);
}

Error failure_of(const runtime::Health& health) {
  const bool is_told = health.reason.empty() || health.message.contains(health.reason);
  return terminal_error("ObjectFailed", is_told ? health.message : health.reason + ": " + health.message);
}

Result<Unmet> unmet_health(const Json& live) {
  runtime::Health health = runtime::health_of(live);
  if (health.state == runtime::Health::State::Failed) return failure_of(health);
  return health.state == runtime::Health::State::Current ? Unmet() : Unmet(std::move(health.message));
}

Unmet unmet_expression(const ReadyWhen& check, const Json& live) {
  if (!check.holds) return "its readyWhen expression does not hold";
  if (!check.judged_on.empty() && check.judged_on != edition_of(live))
    return "its readyWhen expression has not yet seen the latest change";
  return lags(at(live, "status"), live) ? Unmet(not_observed) : std::nullopt;
}

Result<Unmet> unmet_one(const ReadyWhen& check, const Json& live) {
  const bool is_deployment = text_at(live, "apiVersion") == "apps/v1" && text_at(live, "kind") == "Deployment";
  if (check.type == "DeploymentAvailable" && !is_deployment)
    return invalid("readyWhen DeploymentAvailable is only for a Deployment");
  if (check.type == "Healthy" || check.type == "DeploymentAvailable") return unmet_health(live);
  if (check.type == "Expression") return unmet_expression(check, live);
  if (check.type != "ConditionMatch") return Unmet();
  // Available stays True while only old replicas serve.
  if (is_deployment && check.condition_type == "Available" && check.condition_status == "True") {
    TRY(Unmet unmet, unmet_health(live));
    if (unmet) return unmet;
  }
  return unmet_condition(live, check.condition_type, check.condition_status);
}

}  // namespace

Result<Unmet> unmet_check(const std::vector<ReadyWhen>& checks, const Json& live) {
  for (const ReadyWhen& check : checks) {
    TRY(Unmet unmet, unmet_one(check, live));
    if (unmet) return unmet;
  }
  return Unmet();
}

Result<Unmet> unmet_regardless(const Json& live, bool is_instance) {
  TRY(Unmet unmet, unmet_health(live));
  if (!is_instance) return Unmet();
  if (kube::find_condition(at(live, "status"), "Ready").is_null()) return Unmet("it has no status yet");
  return unmet;
}

}  // namespace trimtab::platform
