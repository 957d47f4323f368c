#pragma once

#include "base/json.hpp"
#include "net/http_client.hpp"

// The API server's refusals as typed errors.
namespace trimtab::kube {

/// An error's reason is the Status's own or, where that says more, its cause's.
namespace reasons {
inline constexpr Reason already_exists{"AlreadyExists"};
inline constexpr Reason conflict{"Conflict"};
inline constexpr Reason disruption_budget{"DisruptionBudget"};
inline constexpr Reason field_manager_conflict{"FieldManagerConflict"};
inline constexpr Reason namespace_terminating{"NamespaceTerminating"};
inline constexpr Reason not_served{"NotServed"};  ///< No such resource or version, as when its CRD is missing.
inline constexpr Reason version_too_large{"ResourceVersionTooLarge"};
}  // namespace reasons

/// From a `Status` object, as a reply or an ERROR event carries it.
Error error_of_status(const Json& status);

/// From a reply that is not 2xx, whatever its body.
Error error_of_reply(const HttpResponse& reply);

inline bool is_not_found(const Error& error) { return error.http_status == 404; }

/// A precondition on the resource version or the UID has failed: read again and decide again.
inline bool is_conflict(const Error& error) { return error.http_status == 409 && error.is(reasons::conflict); }

/// The resource version is unusable, and only a new list can give one.
inline bool is_expired(const Error& error) { return error.http_status == 410 || error.is(reasons::version_too_large); }

/// etcd's own refusal comes as an internal error.
inline bool is_too_large(const Error& error) {
  return error.http_status == 413 || (error.http_status == 500 && (error.message.contains("request is too large") ||
                                                                   error.message.contains("message larger than max")));
}

/// A permission or a CRD is missing, which only an administrator can mend.
inline bool is_blocked(const Error& error) { return error.http_status == 403 || error.http_status == 404; }

}  // namespace trimtab::kube
