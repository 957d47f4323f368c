#pragma once

#include "fixture.hpp"

namespace trimtab::platform {

inline const kube::Resource& volume_claims = kube::builtin::persistent_volume_claims;

/// Nodes, as YAML. `more` goes into the node.
std::string claim_node(const std::string& id, const std::string& more = "");
std::string secret_node(const std::string& id, const std::string& values, const std::string& more = "");
/// A Service of type NodePort. `spec` goes into the object's.
std::string node_port_node(const std::string& id, std::int64_t port, const std::string& spec = "");
/// A Job with that image. `spec` goes into the object's.
std::string job_node(const std::string& image, const std::string& more = "", const std::string& spec = "suspend: true");

/// A HorizontalPodAutoscaler, as a manifest in the test's namespace.
std::string autoscaler_for(const std::string& kind, const std::string& name);

/// A platform whose Transform may make the kinds that these tests use, and instances of its own kind.
struct GraphPlatform : Platform {
  explicit GraphPlatform(OperatorOptions options = {}) : Platform(std::move(options)) {}

  /// `more` is YAML members of the Transform's spec, each followed by a comma.
  void serve(const std::string& module = echo_module, const std::string& more = "") const;

  /// Gives the instance of `echo_module` those nodes.
  void want(const Strings& nodes, const std::string& name = "one") const;
  /// A node for an instance of `echo_module` with those nodes.
  std::string nested_node(const std::string& id, const Strings& nodes) const;

  /// Waits until the instance is not Ready with that in its message, and gives the message.
  std::string await_saying(const std::string& part, const std::string& name = "one") const;
  Json node_state(const std::string& id, const std::string& name = "one") const;
  std::string value_of(const std::string& secret, const std::string& key) const;
  /// Runs the first kubectl command in the message.
  void follow(const std::string& message) const;
};

}  // namespace trimtab::platform
