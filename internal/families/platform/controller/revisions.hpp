#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "families/platform/plan/rollout.hpp"
#include "runtime/engine/context.hpp"

// Finding a Transform's stored revisions. A ConfigMap's name follows from the UID that its Transform had when it was
// made, so after a restore only its owner annotation tells whose it is. No tenant can write either.
namespace trimtab::platform {

/// A module's files can take most of a megabyte, and only a render needs them.
enum class RevisionPart : std::uint8_t { Outline, Whole };

Result<std::optional<Json>> get_revision(runtime::Context& context, const kube::Key& key, RevisionPart part);

/// The ConfigMap of a revision, in namespace `ns`. Its coming or going brings another reconcile.
Result<std::optional<Json>> find_revision(runtime::Context& context, const std::string& ns, const Json& transform,
                                          const std::string& digest, RevisionPart part = RevisionPart::Whole);

/// The same, whole and from the API server.
Result<std::optional<Json>> live_revision(const kube::Client& client, const std::string& ns, const kube::Key& transform,
                                          const std::string& digest);

/// Removes this Transform's revisions, but for the `needed` and those that are worth keeping.
Result<> collect_revisions(runtime::Context& context, const std::string& ns, const Digests& needed, Timestamp now);

Result<> remove_revisions(runtime::Context& context, const std::string& ns);

}  // namespace trimtab::platform
