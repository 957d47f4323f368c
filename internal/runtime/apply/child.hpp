#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "kube/client.hpp"
#include "runtime/kinds/field_path.hpp"

// The terms of `Context::apply` and `Context::delete_child`.
namespace trimtab::runtime {

namespace reasons {
inline constexpr Reason name_clash{"NameClash"};                ///< The object is someone else's.
inline constexpr Reason write_fight{"WriteFight"};              ///< Its repairs are being slowed.
inline constexpr Reason child_terminating{"ChildTerminating"};  ///< It must go before it can be made again.
inline constexpr Reason child_missing{"ChildMissing"};
inline constexpr Reason immutable_field{"ImmutableField"};  ///< Only a new object can be as desired.
}  // namespace reasons

/// The owner reference that a child gets, wherever Kubernetes allows one.
enum class Link : std::uint8_t { Controller, Plain, None };

/// How `apply` learns of a child's changes.
enum class Watch : std::uint8_t {
  Everywhere,   ///< By one watch on all children of its kind.
  InNamespace,  ///< By a watch on its own namespace, for rights that reach no further.
  Never,        ///< It is read from the API server each time, and never kept in memory.
};

struct ChildPolicy {
  /// For a kind whose API names its own annotation for the owner, which the desired object then carries. Such children
  /// get none of trimtab's labels, and are watched unfiltered.
  struct OwnerAnnotation {
    std::string name;
    std::string value;
  };
  std::optional<OwnerAnnotation> owner_annotation;

  /// Whether to take over an existing object that is not this parent's. It may read through the context, and an error
  /// is passed on. By default only an `Ownership::Inherited` one is taken.
  std::function<Result<bool>(const Json& existing)> may_adopt;
  /// Adoption takes fields that others set to other values, where otherwise it is a `FieldManagerConflict`.
  /// What is inherited is always taken by force.
  bool adopt_by_force = true;

  bool must_exist = false;  ///< A missing object is not made: that is a `ChildMissing`.
  TextMap annotations;      ///< Applied with it, and left out of its hash.
  Link link = Link::Controller;
  std::string field_manager = kube::default_field_manager;
  bool create_only = false;       ///< Once it exists, nothing but its ownership is written.
  std::vector<FieldPath> ignore;  ///< Fields that are set at creation, and then keep their live values.
  Watch watch = Watch::Everywhere;
  kube::Dependents dependents = kube::Dependents::Delete;  ///< What its deletion does to those that it owns.
  /// For a Secret: its values stay out of the applied hash, and are compared with the live ones instead.
  bool confidential = false;
  /// The service account that writes the child, by impersonation. Reads remain trimtab's own.
  std::optional<kube::Key> write_as;
};

enum class Effect : std::uint8_t { Unchanged, Created, Adopted, Changed, Repaired };

struct Applied {
  Effect effect = Effect::Unchanged;
  Json object;         ///< As it now is.
  std::string undone;  ///< Of a repair: who had changed what.
};

enum class Removal : std::uint8_t {
  Gone,
  Terminating,  ///< Its going brings another reconcile.
  Left,         ///< It is someone else's, or the parent was deleted with `--cascade=orphan`.
};

}  // namespace trimtab::runtime
