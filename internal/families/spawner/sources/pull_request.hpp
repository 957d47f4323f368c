#pragma once

#include <string>

#include "base/json.hpp"

// Whose code a pull request holds. Each takes GitHub's own objects.
namespace trimtab::spawner {

inline constexpr std::string_view pull_refs = "refs/pull/";

/// Where the base repository keeps the head of a pull request.
inline std::string pull_ref(std::int64_t number) { return fmt::format("{}{}/head", pull_refs, number); }

/// Whether its head is in neither its base repository nor `own`, an "owner/name". A fork may have been deleted.
bool is_from_fork(const Json& pull, const std::string& own = "");

}  // namespace trimtab::spawner
