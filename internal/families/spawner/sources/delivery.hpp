#pragma once

#include <optional>
#include <string>

#include "families/spawner/api/source.hpp"
#include "families/spawner/sources/web_api.hpp"
#include "families/spawner/sources/work.hpp"

namespace trimtab::spawner {

/// Where a delivery finds what its payload lacks. Only these hosts get the tokens, whatever a payload's URLs say.
struct Lookups {
  WebApi* github = nullptr;
  WebApi* linear = nullptr;  ///< Null without a key.
  /// The names of Linear's states and labels by their ids, as earlier deliveries have shown them.
  TextMap* linear_names = nullptr;
};

/// `<spawner>-<event>-<hash of the id>`, within 63 characters.
std::string delivery_task_name(const std::string& spawner, const std::string& event, const std::string& id);

/// The same as Kelos forms it, which cuts a long name at the cost of the hash. Empty if too little of that is left to
/// tell deliveries apart.
std::string kelos_delivery_task_name(const std::string& spawner, const std::string& event, const std::string& id);

/// One event that GitHub has sent to the webhook.
struct Delivery {
  using Wanted = WebhookSource;
  static constexpr const char* member = "githubWebhook";  ///< Of `spec.when`.

  std::string id;
  std::string event;
  Json payload;

  /// Refuses a payload that lacks what its event is about.
  static Result<Delivery> of(std::string id, std::string event, Json payload);

  /// Whether the source listens to this event of this repository, whatever its filters say.
  bool concerns(const WebhookSource& source) const;
  /// Nothing if the filters rule it out, or if `vetting` gains an objection. GitHub is asked only once the payload has
  /// passed what it can.
  Result<std::optional<Work>> work_for(const WebhookSource& source, const Lookups& lookups, Vetting& vetting);

  /// What templates see. What the event lacks is null.
  Json variables() const;

  std::string repository() const { return text_at(payload, "repository", "full_name"); }
  /// The issue or pull request in the payload; null for other events.
  const Json& subject() const { return at(payload, subject_member(event)); }
  /// The comment or review; null if it has neither.
  const Json& remark() const { return at(payload, payload.contains("comment") ? "comment" : "review"); }
  /// Its pull request, as far as that is known; null if it has none.
  const Json& pull() const;
  /// Of its issue or pull request; 0 if it has none.
  std::int64_t number() const { return integer_at(subject().is_null() ? pull() : subject(), "number"); }
  bool is_about_pull_request() const { return !pull().is_null() || subject().contains("pull_request"); }
  /// As the sender names them; empty if it has none.
  std::string branch() const;
  std::string tag() const;

  std::optional<Json> fetched_pull;  ///< A comment's payload lacks the head of its pull request.
  std::optional<Strings> fetched_files;
};

}  // namespace trimtab::spawner
