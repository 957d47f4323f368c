#pragma once

#include "admission/check.hpp"
#include "families/platform/controller/shared.hpp"

// `spec.admission`: the plan at `kubectl apply`.
//
// The webhook does not know its caller. So it quotes only a render without live values, and a stored graph is used
// only for a request that knows its instance's UID.
namespace trimtab::platform {

/// Stands for every generated kind.
inline const kube::Resource any_instance{.plural = "instances"};

/// It has a `cue` process of its own, reads only from the API server, and admits whatever it cannot judge in time.
admission::Check plan_check(const Settings& settings);

}  // namespace trimtab::platform
