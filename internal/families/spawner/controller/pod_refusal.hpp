#pragma once

#include <optional>
#include <string>

#include "runtime/engine/context.hpp"

// Why a workload's pod does not run. If the API server will not make it, for Pod Security, a quota, a missing account
// or a webhook, that is the terminal error `PodRefused`, which quotes it.
namespace trimtab::spawner {

/// A Job tells of it only in events. One watch serves all Jobs that have no pod, and runs only while there is one:
/// the API server goes through every event of a namespace to answer a question about a single Job.
Result<> check_job_gets_pod(runtime::Context& context, const Json& job);

Result<> check_deployment_gets_pod(const Json& deployment);

/// A Job counts a pod as active even if no node takes it, or if the kubelet lacks a container's image or Secret. The
/// first is waited for, since clusters grow. The second is the terminal error `PodCannotStart`.
Result<std::optional<runtime::Outcome>> check_pod_starts(runtime::Context& context, const kube::Key& pod);

}  // namespace trimtab::spawner
