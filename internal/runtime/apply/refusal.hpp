#pragma once

#include <string_view>

#include "kube/client.hpp"
#include "runtime/apply/leftovers.hpp"
#include "runtime/kinds/kinds.hpp"

namespace trimtab::runtime {

/// Whether the server has refused an object for the values of some fields.
inline bool is_refusal(const Error& error) { return error.http_status == 422 && !error.fields.empty(); }

/// Finds out, by dry runs, why the server refuses to apply `desired` to `live`, which must not come from the cache.
/// - If `desired` is wrong in itself, the error says how.
/// - If leftovers are in the way, it gives what the object must be changed to first.
/// - If only immutable fields are in the way, the error is `ImmutableField`.
/// - Otherwise it is the refusal itself.
Result<Cleared> diagnose_refusal(const kube::Client& client, const kube::Ref& ref, const Json& desired,
                                 const Json& live, std::string_view manager, const Kind& kind, const Error& refusal);

/// The merge patch that turns exactly `live` into `target`.
Json patch_towards(const Json& live, const Json& target);

/// For a dropped field that the server keeps without a word, such as a headless Service's lack of an address.
std::optional<Error> unspoken_refusal(const Json& desired, const Json& live, std::string_view manager,
                                      const Kind& kind);

}  // namespace trimtab::runtime
