#pragma once

#include "bench/figures.hpp"
#include "bench/workload.hpp"

namespace trimtab::bench {

/// Instances of the chart in site-chart/, which has four objects and makes up a password.
Workload charts(const Programs& programs);

/// On a fresh stage, runs `helm install` of that chart `count` times, two at a time.
Result<Figures> install_with_helm(std::size_t count, Duration patience);

}  // namespace trimtab::bench
