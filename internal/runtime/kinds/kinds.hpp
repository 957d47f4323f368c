#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/json.hpp"
#include "kube/resource.hpp"

namespace trimtab::runtime {

/// What is known about one kind.
struct Kind {
  bool built_in = false;
  bool cluster_scoped = false;  ///< Known without a cluster to ask.
  bool holds_data = false;      ///< Each of its objects may.
  Json holds_data_when;         ///< Tests that an object of another kind passes if it may.
  Strings immutable_when;       ///< How the refusal of a custom kind's immutable field ends.
  Strings not_immutable_when;   ///< Words of a refusal that a new object would not mend.

  bool may_hold_data(const Json& object) const;
  /// Whether a refusal of a change, which a new object would not meet, means that the field cannot change.
  bool means_immutable(const FieldError& refusal) const;
};

/// The table of kinds, `config/kinds.yaml`. A cheap handle.
class Kinds {
 public:
  Kinds();

  const Kind& of(std::string_view group, std::string_view kind) const;
  const Kind& of(const kube::Resource& resource) const { return of(resource.group, resource.kind); }
  const Kind& of(const Json& object) const;

 private:
  struct Table;
  std::shared_ptr<const Table> table_;
};

/// The value at a path such as "spec.replicas"; null if there is none.
const Json& at_path(const Json& object, std::string_view path);

}  // namespace trimtab::runtime
