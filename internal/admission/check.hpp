#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/field.hpp"
#include "kube/discovery.hpp"

// What a family declares to have writes to its kinds checked.
namespace trimtab::admission {

enum class Operation : std::uint8_t { Create, Update, Delete };

/// One write that waits for a verdict.
struct Review {
  Operation operation = Operation::Create;
  kube::Key key;
  std::string subresource;
  Json object;               ///< Null for a delete.
  Json old_object;           ///< Null for a create.
  Json author;               ///< The request's `userInfo`.
  bool by_operator = false;  ///< The author is trimtab's own account.
  kube::Resource resource;   ///< Its group and plural.
  bool dry_run = false;
  bool orphans = false;  ///< A delete with `--cascade=orphan`.

  const kube::Client& client;  ///< For reading: a check has no side effects, and runs on a standby too.
  kube::Discovery& discovery;

  std::string author_name() const { return text_at(author, "username"); }
};

/// Something that a user may or may not do. An empty namespace means everywhere, an empty name any object.
struct Access {
  std::string verb;
  std::string group;
  std::string resource;  ///< Such as "pods" or "pods/eviction".
  kube::Key key;
};

/// No borrowed rights: asks the API server, by SubjectAccessReview, whether the author could do this alone.
Result<bool> author_may(const Review& review, const Access& access);

/// Refuses `field`, naming the author and the missing right, unless `author_may`.
Result<> require_access(const Review& review, const Access& access, const Field& field);

/// Refuses or warns through the field, which is the whole object (for a delete, the old one).
/// An error means that it could not tell, and refuses the write too.
using Inspector = std::function<Result<>(const Review&, const Field& object)>;

struct Check {
  kube::Resource resource;
  kube::LabelSelector objects;  ///< Must narrow a kind that is not trimtab's own to the objects with its labels.

  /// Runs on a create, and on an update that changes more than metadata and status.
  /// So removing a finalizer is never refused for a spec that was stored before a check existed.
  Inspector spec;

  /// Runs on each of `guarded_operations`, on the object and on each of `guarded_subresources`.
  Inspector guard;
  std::vector<Operation> guarded_operations;
  Strings guarded_subresources;

  /// For kinds that come and go. It is shown any kind that an `advisory_webhook` sends, and `resource` only names it.
  bool advisory = false;
};

}  // namespace trimtab::admission
