#pragma once

#include "families/nodetask/workload.hpp"
#include "runtime/engine/context.hpp"

// Reading a workload and its pods from the cluster.
namespace trimtab::nodetask {

/// From the cache; nothing if it does not exist. Its namespace is watched only while a task there is under way.
Result<std::optional<Workload>> read_workload(runtime::Context& context, const kube::Ref& ref);
/// From the API server.
Result<std::optional<Workload>> read_live_workload(const kube::Client& client, const kube::Ref& ref);

/// The owner reference of the workload that controls a pod, as a Deployment does through a ReplicaSet; null if none.
Result<Json> workload_of(const kube::Client& client, const Pod& pod);

}  // namespace trimtab::nodetask
