#pragma once

#include "runtime/apply/parent.hpp"

namespace trimtab::conformance {

/// A parent for the runtime's apply that needs no watch, so that a case has no race and waits for nothing. It reads the
/// API server, and shows the apply only what the cache would keep. A new one is a process that has restarted.
class LoneParent final : public runtime::Parent {
 public:
  LoneParent(const kube::Client& client, runtime::Owner owner);
  LoneParent(const LoneParent&) = delete;

  /// How many requests were not reads, dry runs included.
  int writes() const { return writes_; }

  const Json& object() const override { return object_; }
  runtime::Owner owner() const override { return owner_; }
  bool orphaning() const override { return false; }
  const runtime::Kinds& kinds() const override { return kinds_; }
  bool began_generation() const override { return true; }
  Result<> require_current() override { return {}; }
  bool is_stale() const override { return false; }
  Result<> ensure_finalizer(const TextMap& /*annotations*/) override { return {}; }
  void requeue_after(Duration /*delay*/) override {}
  std::map<std::string, runtime::ChildState>& children() override { return children_; }

  Result<std::optional<Json>> get(const kube::Selection& selection, const kube::Key& key) override;
  Result<std::optional<Json>> get_live(const kube::Ref& ref) override { return client_.get(ref); }
  Result<> watch(const kube::Selection& /*selection*/, const kube::Key& /*key*/) override { return {}; }
  void observe(const kube::Resource& /*resource*/, Json /*live*/) override {}

  kube::Client client(const std::optional<kube::Key>& /*as*/) const override { return client_; }
  void wrote(std::string_view verb, const kube::Ref& ref, Json& reply, std::string_view why) override;
  Result<runtime::Removal> delete_object(const kube::Resource& resource, const Json& current, std::string_view why,
                                         const runtime::ChildPolicy& policy) override;

 private:
  kube::Client client_;
  runtime::Owner owner_;
  Json object_ = {{"metadata", {{"generation", 1}}}};
  std::map<std::string, runtime::ChildState> children_;
  runtime::Kinds kinds_;
  int writes_ = 0;
};

}  // namespace trimtab::conformance
