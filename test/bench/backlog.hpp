#pragma once

#include "bench/figures.hpp"
#include "bench/workload.hpp"

namespace trimtab::bench {

/// In seconds, so far.
Result<double> control_plane_cpu(const Stage& stage);

/// On a fresh stage: stores `count` objects, starts the contender, and measures from its start until all are Ready.
/// It is then given further objects one at a time.
Result<Figures> work_off_backlog(const Workload& workload, const Contender& contender, std::size_t count,
                                 Duration patience);

/// Lets the contender work off a backlog of sites. It then renames a key of the ConfigMap in their definition, and
/// measures until every ConfigMap has the new key.
Result<Figures> change_definition(const Workload& workload, const Contender& contender, std::size_t count,
                                  Duration patience);

}  // namespace trimtab::bench
