#pragma once

#include <cstdint>

#include "conformance/kind.hpp"
#include "conformance/mutation.hpp"

namespace trimtab::conformance {

/// How the object came to be trimtab's.
enum class Origin : std::uint8_t {
  Created,
  Adopted,   ///< Helm had applied the same form.
  Restored,  ///< It was created from a backup, so `kubectl create` holds every field, defaults included.
};

struct Verdict {
  enum class Outcome : std::uint8_t {
    Converged,
    Immutable,   ///< The error names the field, and the server refuses that change from anyone.
    Impossible,  ///< The server accepts no attempt at the mutation.
    Divergent,
  };
  Outcome outcome = Outcome::Converged;
  std::string detail;
};

// Each trial makes an object of that name, and ends by asking a restarted apply, which must write nothing.

/// Someone edits the live object.
Verdict try_edit(const kube::Client& client, const Kind& kind, const std::string& name, const Json& form,
                 const Mutation& mutation);
/// The controller manager does its work on the object, which must be no drift.
Verdict try_settling(const kube::Client& client, const Kind& kind, const std::string& name, const Json& form);
/// The desired object goes from one form to another.
Verdict try_change(const kube::Client& client, const Kind& kind, const std::string& name, const Json& from,
                   const Json& to, Origin origin);
/// The desired object is mutated, and then goes back.
Verdict try_round_trip(const kube::Client& client, const Kind& kind, const std::string& name, const Json& form,
                       const Mutation& mutation);

}  // namespace trimtab::conformance
