#pragma once

#include <functional>

#include "families/platform/cue/batch.hpp"
#include "families/platform/cue/query.hpp"

namespace trimtab::platform {

/// Finds the inputs that `report`, the failure of exporting or evaluating `body`, is about, and tells for each whether
/// it or the module is at fault. Conflicts hide other errors, so those that stay `Untried` may yet fail too.
Result<std::vector<Rendered>> blame(const BatchQuery& query, std::string_view body, const CueReport& report,
                                    bool is_of_export);

/// Makes `Final` those results that are `Unexplained` and for which exporting `body` fails, in one more run.
Result<> explain_singly(const BatchQuery& query, std::string_view body, std::vector<Rendered>& results,
                        const std::function<Error(std::size_t input, const CueReport& own)>& explain);

/// A module's error, under the id of its node if that is known.
Error module_error(const std::string& node, CueReport report);

}  // namespace trimtab::platform
