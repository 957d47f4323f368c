#pragma once

#include "families/platform/cli/diff_report.hpp"
#include "families/platform/cli/draft.hpp"

// What `trimtab diff` can tell of the Transform itself, by the decisions that the operator makes.
namespace trimtab::platform {

/// What is stored of a draft's API. Each is null if there is none, or the user may not read it.
struct StoredApi {
  Json transform;
  Json crd;

  /// Fails if the API server would refuse the draft for a field that cannot change.
  static Result<StoredApi> read(const kube::Client& client, const Draft& draft);
  /// The kind, in a version that is served now.
  kube::Resource instances(const Draft& draft) const;
  /// The stored Transform with the draft's annotations, as an apply would leave it.
  Json annotated(const Draft& draft) const;
};

/// Reports each hold that the operator would put on the draft, and its digest if a consent must name that. `revisions`
/// is their namespace.
void predict_holds(const kube::Client& client, const Draft& draft, const StoredApi& stored,
                   const std::string& revisions, const std::map<kube::Key, Json>& instances, DiffReport& report);

/// The fields with `@immutable()` that differ between two specs.
Strings immutable_changes(const Json& before, const Json& after, const Json& schema, const std::string& path = "spec");

}  // namespace trimtab::platform
