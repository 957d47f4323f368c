#include "argocd.hpp"

#include <fmt/format.h>

#include "kube/builtin.hpp"
#include "kube/object.hpp"

namespace trimtab::cmd {
namespace {

/// Argo CD gives such a script none of Lua's libraries.
constexpr const char* health_script =
    R"lua(local awaits_consent = {BreakingChange = true, DeletionHeld = true, VersionRemovalHeld = true}
local by_type = {}
for _, condition in ipairs(obj.status and obj.status.conditions or {}) do
  by_type[condition.type] = condition
end
local ready = by_type.Ready
if ready == nil or ready.observedGeneration ~= obj.metadata.generation then
  return {status = "Progressing", message = "trimtab has not seen this spec yet"}
end
local status = "Suspended"
if ready.status == "True" then
  status = "Healthy"
elseif by_type.Stalled and not awaits_consent[ready.reason] then
  status = "Degraded"
elseif by_type.Reconciling then
  status = by_type.Reconciling.reason == "ProgressingWithRetry" and "Degraded" or "Progressing"
end
return {status = status, message = ready.message}
)lua";

}  // namespace

Json argocd_health_checks(const std::vector<kube::Resource>& kinds) {
  Json config = kube::new_object(kube::builtin::config_maps, {.name = "argocd-cm"});
  config["metadata"]["labels"]["app.kubernetes.io/part-of"] = "argocd";
  for (const kube::Resource& kind : kinds)
    config["data"][fmt::format("resource.customizations.health.{}_{}", kind.group, kind.kind)] = health_script;
  return config;
}

}  // namespace trimtab::cmd
