#pragma once

#include "families/platform/api/transform.hpp"
#include "families/platform/controller/revisions.hpp"
#include "families/platform/plan/rollout.hpp"

// A Transform's instances, and the revisions that they are at. Where several Deployments share the namespaces, these
// are the instances of all of them, if trimtab's rights reach that far.
namespace trimtab::platform {

/// `status.instances`, and the series of `trimtab_platform_instances`.
struct Census {
  std::size_t total = 0;
  std::size_t ready = 0;
  std::size_t failing = 0;
  runtime::Series by_reason;

  bool all_fail() const { return total > 0 && failing == total; }
};

struct Fleet {
  Census census;
  /// Those that can lag: all under a rollout, and otherwise the pinned ones, with only `name` and `pin`.
  std::vector<InstanceReport> staged;
  Digests rendered;  ///< The revisions of the graphs that trimtab has made for them.
  Digests named;     ///< The revisions that their pins and records name. A tenant can write those.
};

/// `kind_served` is false while there is no CRD, and so no instance.
Result<Fleet> list_fleet(runtime::Context& context, const Transform& transform, bool kind_served);

/// Whether the API server has an instance where `list_fleet` looks.
Result<bool> has_live_instance(runtime::Context& context, const Transform& transform);

/// Examines every instance, and gives the sentences.
Result<Strings> values_at_stake(runtime::Context& context, const Transform& transform, ValuesAtStake values);

/// Every change to an instance then brings a reconcile.
Result<std::size_t> count_instances(runtime::Context& context, const Transform& transform);

}  // namespace trimtab::platform
