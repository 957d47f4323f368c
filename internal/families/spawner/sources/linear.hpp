#pragma once

#include "families/spawner/sources/delivery.hpp"

namespace trimtab::spawner {

inline constexpr const char* public_linear_api = "https://api.linear.app";

WebApiOptions linear_options(std::string base_url, std::string api_key);

/// One change that Linear has sent to the webhook.
struct LinearDelivery {
  using Wanted = LinearSource;
  static constexpr const char* member = "linearWebhook";

  std::string id;
  std::string event;  ///< Its type, in lower case.
  Json payload;

  static Result<LinearDelivery> of(std::string id, Json payload);
  /// Refuses one that was not sent within a minute of `present`, which may be a replay.
  Result<> check_fresh(Timestamp present) const;

  bool concerns(const LinearSource& source) const;
  /// Nothing if the filters rule it out.
  Result<std::optional<Work>> work_for(const LinearSource& source, const Lookups& lookups, Vetting& vetting);
  Json variables() const;

  std::optional<Strings> labels;  ///< Unset while neither the payload nor Linear has told them.
};

}  // namespace trimtab::spawner
