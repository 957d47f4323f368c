#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kube/conditions.hpp"
#include "support/cluster.hpp"

namespace trimtab::test {

/// A test's own namespace, and what an administrator would do in it. A name is "name" there, or "namespace/name".
/// In YAML, `$NS` stands for the namespace. A call that fails, fails the test, unless it returns a Result.
class Sandbox {
 public:
  explicit Sandbox(std::shared_ptr<Cluster> cluster = Cluster::shared());
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  /// Disowns the CRDs that were generated for it, or the operator of each later test would try to serve them all.
  ~Sandbox();

  const std::string& ns() const { return ns_; }
  Cluster& cluster() const { return *cluster_; }
  const kube::Client& client() const { return cluster_->client(); }
  kube::Ref ref(const kube::Resource& resource, const std::string& name) const;

  /// Makes the namespace "<ns>-<suffix>".
  std::string add_namespace(const std::string& suffix) const;

  /// Server-side applies each document, with `author` or as the administrator, and gives the last as stored.
  Result<Json> try_apply(std::string_view documents, const kube::Client* author = nullptr) const;
  Json apply(std::string_view documents) const { return must(try_apply(documents)); }

  /// Null if there is none.
  Json get(const kube::Resource& resource, const std::string& name) const;
  std::vector<Json> list(const kube::Resource& resource) const;
  /// A merge patch, written as YAML.
  Json patch(const kube::Resource& resource, const std::string& name, std::string_view change,
             const std::string& subresource = "") const;
  /// Does not wait for it to go.
  void remove(const kube::Resource& resource, const std::string& name) const;

  /// Waits until the object exists and satisfies `wanted`, and gives it.
  Json await(
      const kube::Resource& resource, const std::string& name,
      const std::function<bool(const Json&)>& wanted = [](const Json&) { return true; }) const;
  /// Waits for a condition of the object's current generation with that status and, if one is given, reason. Gives the
  /// condition.
  Json await_condition(const kube::Resource& resource, const std::string& name, const std::string& type,
                       const std::string& status, const std::string& reason = "") const;
  void await_ready(const kube::Resource& resource, const std::string& name) const {
    await_condition(resource, name, "Ready", "True");
  }
  /// Waits for `Ready=False` with that reason, and gives its message.
  std::string await_failure(const kube::Resource& resource, const std::string& name, const std::string& reason) const;
  void await_gone(const kube::Resource& resource, const std::string& name) const;

  /// The events about the object of that name.
  std::vector<Json> events(const std::string& name) const;

  /// A client for a new service account of this namespace, which has these RBAC rules here, written as a YAML list.
  kube::Client user(const std::string& name, std::string_view rules) const;

  /// While it lives, this namespace's pods are marked Running and Ready, as by `deploy/local/kubelet-stand-in.sh`.
  Process kubelet_stand_in() const;

 private:
  std::string expand(std::string_view text) const;

  std::shared_ptr<Cluster> cluster_;
  std::string ns_;
};

}  // namespace trimtab::test
