#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/kinds/kinds.hpp"

namespace trimtab::runtime {

/// What an apply would make of an object. The server does not show that when it refuses the result.
struct Merged {
  /// A value that the desired object does not mention: a default, or someone's addition.
  struct Leftover {
    Json::json_pointer pointer;
    std::string path;  ///< As the server's errors write it: "spec.ports[1]".
  };

  Json object;
  std::vector<Leftover> leftovers;  ///< Outside metadata and status. The items of a list come in its order.
};

Merged merge(const Json& desired, const Json& live, std::string_view manager);

/// Whether an apply has dropped a map or list because it took its last member away, although it is desired empty.
bool has_lost_empty_value(const Json& desired, const Json& before, const Json& after);

/// `desired` with a null for each default that the server once derived from a field that is changing, so that it
/// derives it anew. A NetworkPolicy that gains `egress` would otherwise keep `policyTypes: [Ingress]`.
Json with_stale_defaults_cleared(Json desired, const Json& live, std::string_view manager, const Kind& kind);

}  // namespace trimtab::runtime
