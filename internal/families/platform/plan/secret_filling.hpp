#pragma once

#include <map>
#include <string>

#include "families/platform/api/graph.hpp"

// From a node's `secretValues` to the Secret that is applied. The values exist only here and in the Secret.
namespace trimtab::platform {

namespace reasons {
/// A key that is to be copied is not there yet.
inline constexpr Reason awaiting_secret_value{"AwaitingSecretValue"};
}  // namespace reasons

/// The live Secrets of a graph, by node id.
using LiveSecrets = std::map<std::string, Json>;

struct FilledSecret {
  Json object;
  bool has_new_values = false;  ///< Something was generated, which is right only if `live` was up to date.
  std::string lost_key;         ///< One whose generated value `live` has, or had, and the result lacks.
  Strings values;               ///< What must not be shown.
};

/// Generated parts are taken from `live`, which may be null, as long as their rotation is the same.
/// In a Secret without trimtab's annotations they are found by their place, where the rest of the value fits.
/// `had_values` says that this graph has generated values into it before.
Result<FilledSecret> fill_secret(const Node& node, const Json& live, const LiveSecrets& sources, bool had_values);

/// The error without its message if that has one of the values, which a webhook or a policy may have quoted.
Error redacted(Error error, const Strings& values);

}  // namespace trimtab::platform
