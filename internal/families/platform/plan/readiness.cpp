#include "families/platform/plan/readiness.hpp"

#include <algorithm>

#include "kube/conditions.hpp"
#include "kube/object.hpp"

namespace trimtab::platform {
namespace {

using runtime::Health;
using runtime::lags;

Unmet unmet_condition(const Json& live, const std::string& type, const std::string& wanted) {
  const Json& condition = kube::find_condition(at(live, "status"), type);
  if (lags(at(live, "status"), live) || lags(condition, live)) return Health::not_yet_observed().message;
  if (condition.is_null()) return fmt::format("it has no condition {} yet", type);
  return text_at(condition, "status") == wanted ? Unmet() : Health::unmet(condition).message;
}

Error failure_of(const runtime::Health& health) {
  const bool is_told = health.reason.empty() || health.message.contains(health.reason);
  return terminal_error("ObjectFailed", is_told ? health.message : health.reason + ": " + health.message);
}

Result<Unmet> unmet_health(const Health& health) {
  if (health.state == Health::State::Failed) return failure_of(health);
  if (health.state == Health::State::Unknown)
    return health.message +
           ", so trimtab cannot tell that it works. If that lasts, give the node a readyWhen of type ConditionMatch, "
           "Expression or Exists, or add the kind to the chart value kinds";
  return health.state == Health::State::Current ? Unmet() : Unmet(health.message);
}

Result<Unmet> unmet_expression(const ReadyWhen& check, const Json& live) {
  if (!check.holds && !check.failed)
    return check.message.empty() ? "its readyWhen expression does not hold, or uses a value that is not set"
                                 : check.message;
  if (!check.judged_on.empty() && check.judged_on != edition_of(live))
    return "its readyWhen expression has not yet seen the latest change";
  if (lags(at(live, "status"), live)) return Health::not_yet_observed().message;
  if (!check.failed) return Unmet();
  return terminal_error("ObjectFailed", check.message.empty() ? "its readyWhen expression has failed" : check.message);
}

Result<Unmet> unmet_one(const ReadyWhen& check, const Json& live, const Health& health) {
  const bool is_deployment = text_at(live, "apiVersion") == "apps/v1" && text_at(live, "kind") == "Deployment";
  if (check.type == "DeploymentAvailable" && !is_deployment)
    return invalid("readyWhen DeploymentAvailable is only for a Deployment");
  if (check.type == "Healthy" || check.type == "DeploymentAvailable") return unmet_health(health);
  if (check.type == "Expression") return unmet_expression(check, live);
  if (check.type != "ConditionMatch") return Unmet();
  // Available stays True while only old replicas serve.
  if (is_deployment && check.condition_type == "Available" && check.condition_status == "True") {
    TRY(Unmet unmet, unmet_health(health));
    if (unmet) return unmet;
  }
  return unmet_condition(live, check.condition_type, check.condition_status);
}

}  // namespace

bool asks_for_health(const std::vector<ReadyWhen>& checks) {
  return std::ranges::contains(checks, "Healthy", &ReadyWhen::type);
}

Result<Unmet> unmet_check(const std::vector<ReadyWhen>& checks, const Json& live, const Health& health) {
  Unmet first;
  for (const ReadyWhen& check : checks) {
    TRY(Unmet unmet, unmet_one(check, live, health));
    if (!first) first = std::move(unmet);
  }
  return first;
}

Result<Unmet> unmet_regardless(const Health& health, bool is_instance) {
  TRY(Unmet unmet, unmet_health(health));
  return is_instance ? unmet : Unmet();
}

}  // namespace trimtab::platform
