#include "families/nodetask/family.hpp"

#include "families/nodetask/reconciler.hpp"
#include "families/nodetask/record.hpp"
#include "families/nodetask/revisions.hpp"
#include "families/nodetask/traits.hpp"
#include "kube/builtin.hpp"

namespace trimtab::nodetask {
namespace {

Result<> check_task(const admission::Review& review, const Field& object) {
  const Task task = decode_task(object);
  const admission::Access removal = task.operation.ignores_budgets
                                        ? admission::Access{"delete", "", "pods", {review.key.ns}}
                                        : admission::Access{"create", "", "pods/eviction", {review.key.ns}};
  // First, so that no warning tells someone without that right about the pods.
  TRY(const bool allowed, admission::author_may(review, removal));
  if (!allowed) return admission::require_access(review, removal, object["spec"]["kind"]);

  const bool is_restored = runtime::read_record(review.object, task_record()).value_or(std::nullopt).has_value();
  if (review.operation != admission::Operation::Create || is_restored) return {};
  // A target that is missing or cannot be read is the reconciler's to report.
  if (const auto workload = read_live_workload(review.client, task.target).value_or(std::nullopt))
    task.operation.review(*workload, object["spec"]);
  return {};
}

Result<daemon::Declaration> declare(const daemon::Environment& /*environment*/) {
  namespace builtin = kube::builtin;
  using runtime::allow;
  using runtime::allow_reading;
  return daemon::Declaration{
      .controllers = {{.name = "nodetask", .resource = node_tasks, .reconcile = reconcile, .record = task_record()}},
      .checks = {{.resource = node_tasks, .spec = check_task}},
      .rules = {allow(node_tasks, {"delete", "patch"}), allow_reading(builtin::stateful_sets),
                allow_reading(builtin::deployments), allow_reading(builtin::daemon_sets),
                allow(builtin::replica_sets, {"get"}), allow(controller_revisions, {"list"}),
                allow_reading(builtin::pods), allow(builtin::pods, {"delete"}),
                allow(builtin::pods, {"create"}, "eviction")},
      .traits = kind_traits()};
}

}  // namespace

daemon::Family family() { return {.name = "nodetask", .declare = declare}; }

}  // namespace trimtab::nodetask
