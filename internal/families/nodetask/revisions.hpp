#pragma once

#include "families/nodetask/workload.hpp"

// Whether a pod would come back as it is. A Deployment's does, from its own ReplicaSet. A StatefulSet or a DaemonSet
// makes the successor from its latest template, which under `OnDelete` or in a stuck rollout may be another.
namespace trimtab::nodetask {

inline const kube::Resource controller_revisions{"apps", "v1", "ControllerRevision", "controllerrevisions"};

/// False if the pods' labels alone show that none would change. `object` is the workload's.
bool may_be_outdated(const Workload& workload, const Json& object);

/// Sets each pod's `template_change`, from the ControllerRevisions that the workload's selector matches.
void note_template_changes(Workload& workload, const Json& object, const std::vector<Json>& revisions);

/// Names the fields in which two pod templates differ; empty if they make the same pod. It quotes only images, since
/// any other value may be a secret.
std::string template_difference(const Json& before, const Json& after);

}  // namespace trimtab::nodetask
