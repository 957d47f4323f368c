#pragma once

#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "families/platform/api/transform.hpp"
#include "families/platform/helm/chart_cache.hpp"
#include "families/platform/plan/feedback.hpp"
#include "families/platform/render/renderer.hpp"
#include "kube/builtin.hpp"
#include "runtime/engine/context.hpp"

// What the reconcilers of Transforms, instances and graphs have in common.
namespace trimtab::platform {

struct Settings {
  std::string own_namespace;
  bool webhook_enabled = false;
  std::string webhook_configuration;
  bool generate_rbac = false;
  Strings allowed_hosts;
  std::string cue_registry = "none";
  CueLimits cue;
  runtime::Kinds kinds;
  std::function<Timestamp()> clock = wall_clock;
};

/// The rights that trimtab was found to hold in the last few seconds. Each change to an instance brings a reconcile of
/// its Transform, which would otherwise ask dozens of access reviews again.
class RecentGrants {
 public:
  /// `ask` is called unless `access` was granted lately.
  Result<bool> allows(const std::string& access, const std::function<Result<bool>()>& ask);
  void forget();

 private:
  std::mutex mutex_;
  std::set<std::string> granted_;
  Instant expiry_;
};

/// Lives as long as the family's declaration.
struct Shared {
  explicit Shared(Settings given)
      : settings(std::move(given)), cue(settings.cue), lanes(settings.cue.processes), renderer(cue, lanes) {}

  Settings settings;
  Cue cue;
  ChartCache chart_cache;
  Lanes lanes;
  Renderer renderer;
  RecentGrants grants;
  std::mutex traces_mutex;
  Traces traces;  ///< Of the instances that observe.
};

/// The metadata of the CRDs that trimtab has made.
kube::Selection generated_crds();

/// On a generated CRD: the namespace that holds its revisions, for a Deployment of trimtab that runs in another.
inline constexpr const char* revisions_namespace_annotation = "trimtab.dev/revisions-namespace";
std::string revisions_namespace(const Json& crd, const Settings& settings);

/// Nothing for a CRD that no Transform has made.
std::optional<kube::Key> transform_named_by(const Json& crd);

/// The Transform that owns the CRD of a kind. The CRD's own mark says which, because no tenant can write that.
/// The errors are `NotGenerated` for a CRD that is not trimtab's, and `TransformGone`.
/// For a graph, which needs only its spec.
Result<Json> transform_behind(runtime::Context& context, const kube::Resource& instances);
/// The same for an instance, which has read the metadata of its CRD already. A change to the Transform wakes it only if
/// it may have to move.
Result<Json> own_transform(runtime::Context& context, const Json& crd);

inline kube::Selection namespace_labels() { return {.resource = kube::builtin::namespaces, .metadata_only = true}; }

enum class IfAbsent : std::uint8_t { Create, Empty };

/// The installation's key, from `checksum_key_secret`. A restore may yet bring it, so it is made only when something
/// new needs it.
Result<std::string> installation_key(runtime::Context& context, const Settings& settings, IfAbsent if_absent);

/// Whether the namespace is gone or going, and so takes its objects with it, and any Role or account there.
Result<bool> is_namespace_going(runtime::Context& context, const std::string& ns);

/// Sets the condition `Paused`, and gives the outcome of a reconcile that must do nothing.
std::optional<runtime::Outcome> pause(runtime::Context& context, bool paused);

/// Shows how a step went in the condition `type`, and passes its result on.
Result<> note_step(runtime::Context& context, const char* type, const char* success, Result<> result);

/// Whether the stored status is a failure of this generation.
bool has_failed(const Json& object);

/// The stored failure of this generation, to keep while it is being tried again: a restart then changes no status.
std::optional<runtime::Outcome> standing_failure(runtime::Context& context);

}  // namespace trimtab::platform
