#pragma once

#include <set>

#include "families/platform/controller/graph/observation.hpp"
#include "families/platform/render/rendering.hpp"
#include "kube/client.hpp"

namespace trimtab::platform {

/// The cluster as `trimtab diff` reads it: each object once, and each kind of child with one list.
class LiveObjects {
 public:
  /// `ns`, unless it is empty, is the only namespace in which the user need be able to list children.
  LiveObjects(const kube::Client& client, runtime::Kinds kinds, std::string ns,
              std::function<std::string()> operator_namespace)
      : client_(client),
        kinds_(std::move(kinds)),
        discovery_(client),
        ns_(std::move(ns)),
        operator_namespace_(std::move(operator_namespace)) {}

  const kube::Client& client() const { return client_; }
  const runtime::Kinds& kinds() const { return kinds_; }
  kube::Discovery& discovery() { return discovery_; }

  /// With `owned`, only an object that carries trimtab's mark is sure to be found.
  Result<std::optional<Json>> get(const kube::Ref& ref, bool owned);

  /// For the gate.
  Reader reader();

  /// The installation's key; empty if the user may not read it.
  const std::string& key();

  /// `#Render.observed` for a stored graph. What the user may not read is an error, and does not pass for absent.
  /// `checksum_key` is as `Observer` takes it.
  Result<Json> observed_by(const Json& graph, const std::function<Result<std::string>()>& checksum_key);

 private:
  const kube::Client& client_;
  runtime::Kinds kinds_;
  kube::Discovery discovery_;
  std::string ns_;
  std::function<std::string()> operator_namespace_;
  std::optional<std::string> key_;
  std::optional<Result<std::vector<Entry>>> guarded_;
  std::set<kube::Resource> listed_;
  std::map<std::string, std::optional<Json>> known_;  ///< By `identity`.
};

}  // namespace trimtab::platform
