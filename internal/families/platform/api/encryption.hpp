#pragma once

#include <string_view>

#include "base/json.hpp"
#include "kube/resource.hpp"

// A graph has more readers than a Secret has, so a generated one stores no value of a Secret in the clear.
namespace trimtab::platform {

/// Whether any node of a graph's spec gives a value of a Secret as text.
bool has_secret_literals(const Json& spec);
bool has_encrypted_values(const Json& spec);

/// Moves `madeUp`, a Secret's `data` and `stringData`, and the strings of `secretValues` into their node's `encrypted`.
/// The same values give the same result, so an unchanged render is no write. `key` is the installation's.
Result<> encrypt_values(Json& spec, std::string_view key, const kube::Key& graph);

/// Puts them back, and leaves `encrypted` beside them. Fails under another key, or for another graph.
Result<> decrypt_values(Json& spec, std::string_view key, const kube::Key& graph);

/// The node as whoever lacks the key sees it.
Json without_secret_literals(Json node);

}  // namespace trimtab::platform
