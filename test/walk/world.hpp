#pragma once

#include <array>

#include "integration/platform/graph_fixture.hpp"

namespace trimtab::walk {

using namespace platform;

/// 0 is the first. 1 adds the field `extra`, 2 gives the claim another name, and 3 drops the field `word`.
inline constexpr int module_versions = 4;
bool has_field(int version, const std::string& field);

/// The walk reads and writes v1alpha1, which is always served.
inline constexpr std::array api_versions{"version: v1alpha1", "version: v1, versions: [{name: v1alpha1}]",
                                         "version: v2, versions: [{name: v1alpha1}]"};

/// Everything in the cluster that the walk is about, by "Kind/name".
using Objects = std::map<std::string, Json>;

std::string name_of(const Json& object);

/// Two replicas of trimtab, of which the first has the webhook's address. The Transforms are in the namespace `team`
/// and the instances in `shop`, so that either can be deleted.
struct World : Sandbox {
  World();

  std::string module(int number) const;
  std::string digest(int number) const;
  /// "app" with that version of its module, or "part".
  std::string transform(const std::string& name, int number) const;
  /// Makes the namespaces, the Transforms and what the module observes, as far as they are missing and can be made.
  void install() const;
  Objects objects() const;
  kube::Ref ref_of(const Json& object) const;
  /// A merge patch. False if it is refused, or the object has gone.
  bool try_patch(const Json& object, const Json& change) const;
  bool annotate(const Json& object, const std::string& name, const Json& value) const;

  /// Waits until a replica leads and nothing has changed for a while.
  Objects settle() const;

  std::string group = ns() + ".example.com";
  std::string home = add_namespace("system");
  std::string team = add_namespace("team");
  std::string shop = add_namespace("shop");
  kube::Resource apps{group, "v1alpha1", "App", "apps"};
  kube::Resource parts{group, "v1alpha1", "Part", "parts"};
  kube::Resource vaults{group, "v1", "Vault", "vaults"};
  int version = 0;            ///< Of the module, as last applied.
  std::size_t api_stage = 0;  ///< In `api_versions`, as last applied.
  Operator first;
  Operator second;
};

}  // namespace trimtab::walk
