#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "families/spawner/sources/delivery.hpp"
#include "families/spawner/sources/github.hpp"
#include "families/spawner/sources/history.hpp"
#include "families/spawner/sources/markdown.hpp"
#include "families/spawner/sources/people.hpp"
#include "families/spawner/sources/pull_request.hpp"
#include "families/spawner/sources/status_text.hpp"

// Which of GitHub's deliveries a source wants.
namespace trimtab::spawner {
namespace {

using DeliveryFilter = WebhookSource::Filter;

bool allows_value(const std::string& wanted, const std::string& found) { return wanted.empty() || wanted == found; }

bool allows_name(const std::string& glob, const std::string& name) {
  return glob.empty() || (!name.empty() && fnmatch(glob.c_str(), name.c_str(), FNM_PATHNAME) == 0);
}

/// The parts of an issue or pull request that an event can edit and a filter can test.
struct Standing {
  std::string state;
  Strings labels;
  bool draft = false;
  std::string body;  ///< Of the comment or review, if the event has one.
};

Standing standing_after(const Delivery& delivery) {
  const Json& subject = delivery.subject();
  return {text_at(subject, "state"), label_names(subject), true_at(subject, "draft"),
          text_at(delivery.remark().is_null() ? subject : delivery.remark(), "body")};
}

/// Nothing unless the event is an edit that must have made the filter true. It need not have where the filter names
/// the action, and has no test that such an edit could turn.
std::optional<Standing> standing_before(const Delivery& delivery, const DeliveryFilter& filter) {
  const std::string action = text_at(delivery.payload, "action");
  const std::string label = text_at(delivery.payload, "label", "name");
  const bool has_conditions = !filter.state.empty() || !filter.labels.empty() || !filter.exclude_labels.empty();
  Standing before = standing_after(delivery);
  bool is_tested = false;
  if (action == "labeled") {
    std::erase(before.labels, label);
    is_tested = !filter.labels.empty();
  } else if (action == "unlabeled") {
    before.labels.push_back(label);
    is_tested = !filter.exclude_labels.empty();
  } else if (action == "closed" || action == "reopened") {
    before.state = action == "closed" ? "open" : "closed";
  } else if (action == "ready_for_review" || action == "converted_to_draft") {
    before.draft = !before.draft;
  } else if (action == "edited" && filter.tests_body()) {
    if (const Json& earlier = at(delivery.payload, "changes", "body"); !earlier.is_null())
      before.body = text_at(earlier, "from");
    return before;
  } else {
    return std::nullopt;
  }
  const bool must_turn = filter.action.empty() ? has_conditions || filter.tests_body() : is_tested;
  return must_turn ? std::optional(before) : std::nullopt;
}

bool standing_passes(const Standing& standing, const DeliveryFilter& filter) {
  if (subject_member(filter.event) == "pull_request" && filter.draft == !standing.draft) return false;
  const std::string prose = filter.tests_body() ? prose_of(standing.body) : "";
  return allows_value(filter.state, standing.state) &&
         labels_match(standing.labels, filter.labels, filter.exclude_labels) && prose.contains(filter.body_contains) &&
         (!filter.body_pattern || filter.body_pattern->matches(prose)) &&
         !matches_any(filter.exclude_body_patterns, standing.body);
}

bool subject_passes(const Delivery& delivery, const DeliveryFilter& filter) {
  if (delivery.subject().is_null()) return true;
  const bool is_comment = delivery.event == "issue_comment";
  if (is_comment && filter.comment_on_pull_request == !delivery.is_about_pull_request()) return false;
  // Taking a command back does not give it.
  const std::string action = text_at(delivery.payload, "action");
  if ((action == "deleted" || action == "dismissed") && filter.tests_body() && filter.action.empty()) return false;
  const auto before = standing_before(delivery, filter);
  return standing_passes(standing_after(delivery), filter) && !(before && standing_passes(*before, filter));
}

/// All of a filter's tests that never need a request.
bool payload_passes(const Delivery& delivery, const DeliveryFilter& filter) {
  const std::string sender = text_at(delivery.payload, "sender", "login");
  const Json& run = at(delivery.payload, "check_run");
  return filter.event == delivery.event && allows_value(filter.action, text_at(delivery.payload, "action")) &&
         (filter.author.empty() || same_name(filter.author, sender)) && !has_name(filter.exclude_authors, sender) &&
         allows_name(filter.tag, delivery.tag()) && subject_passes(delivery, filter) &&
         (run.is_null() || (allows_value(filter.conclusion, text_at(run, "conclusion")) &&
                            allows_name(filter.check_name, text_at(run, "name"))));
}

/// A report of trimtab's or Kelos's own, or a push that leaves nothing to check out.
bool is_never_work(const Delivery& delivery) {
  return is_status_comment(text_at(delivery.remark(), "body")) || is_status_check(at(delivery.payload, "check_run")) ||
         (delivery.event == "push" && true_at(delivery.payload, "deleted"));
}

/// A payload shows an association only beside a text. But some things can be done by no one from outside.
Actor sender_in(const Delivery& delivery) {
  const Json& payload = delivery.payload;
  const std::string login = text_at(payload, "sender", "login");
  for (const Json* text : {&delivery.remark(), &delivery.subject()}) {
    if (text_at(*text, "user", "login") == login && !text->is_null()) return Actor::author_of(*text);
  }
  const bool is_privileged = std::ranges::contains(Strings{"push", "create", "delete", "release"}, delivery.event) ||
                             (!delivery.subject().is_null() &&
                              std::ranges::contains(Strings{"labeled", "unlabeled", "assigned", "closed", "reopened"},
                                                    text_at(payload, "action")));
  return Actor::of(at(payload, "sender"), is_privileged || login == text_at(payload, "repository", "owner", "login"));
}

bool gives_trigger(const Delivery& delivery, const DeliveryFilter& filter) {
  return filter.tests_body() && !delivery.subject().is_null() && !delivery.remark().is_null();
}

Act act_in(const Delivery& delivery, const DeliveryFilter& filter, const History& history) {
  const Json& payload = delivery.payload;
  const bool adds_label =
      text_at(payload, "action") == "labeled" && has_name(filter.labels, text_at(payload, "label", "name"));
  Act act{.sender = sender_in(delivery), .vouches = adds_label || gives_trigger(delivery, filter)};
  if (!delivery.subject().is_null())
    act.subject = Candidate{delivery.number(), Actor::author_of(delivery.subject()), filter.labels, {}, history, true};
  for (const Json& part : payload) {
    if (&part != &delivery.subject() && part.contains("user") && part.contains("body"))
      act.writers.push_back(Actor::author_of(part));
  }
  return act;
}

Result<> look_up_pull(Delivery& delivery, const Lookups& lookups) {
  if (!delivery.is_about_pull_request() || !delivery.pull().is_null() || !lookups.github->has_credentials()) return {};
  TRY(const Repository repository, parse_repository(delivery.repository()));
  TRY(delivery.fetched_pull,
      lookups.github->find(fmt::format("{}/pulls/{}", repository_path(repository), delivery.number())));
  return {};
}

Strings pushed_files(const Json& payload) {
  std::set<std::string> paths;
  for (const Json& commit : at(payload, "commits")) {
    for (const char* change : {"added", "removed", "modified"}) paths.insert_range(strings_of(at(commit, change)));
  }
  return {paths.begin(), paths.end()};
}

Result<Strings> files_changed_by(Delivery& delivery, const Lookups& lookups) {
  if (!delivery.is_about_pull_request()) return pushed_files(delivery.payload);
  if (!delivery.fetched_files) {
    TRY(const Repository repository, parse_repository(delivery.repository()));
    TRY(delivery.fetched_files, changed_files(*lookups.github, repository, delivery.number()));
  }
  return *delivery.fetched_files;
}

Result<Work> work_of_delivery(const Delivery& delivery, const DeliveryFilter& filter, const Strings& files,
                              const Trust& trust) {
  Work work{.variables = delivery.variables()};
  work.variables["ChangedFiles"] = files;
  if (delivery.number() == 0) return work;
  bool trusted = !delivery.pull().is_null() && !is_from_fork(delivery.pull(), delivery.repository());
  if (!trusted && delivery.is_about_pull_request() && (!filter.author.empty() || gives_trigger(delivery, filter))) {
    TRY(trusted, trust.trusts(sender_in(delivery)));
  }
  work.subject = Subject{.number = delivery.number(),
                         .is_pull_request = delivery.is_about_pull_request(),
                         .repository = delivery.repository(),
                         .sha = text_at(work.variables, "HeadSHA"),
                         .trusted = trusted};
  return work;
}

}  // namespace

bool Delivery::concerns(const WebhookSource& source) const {
  return std::ranges::contains(source.events, event) &&
         (source.repository.empty() || same_name(source.repository, repository()));
}

Result<std::optional<Work>> Delivery::work_for(const WebhookSource& source, const Lookups& lookups, Vetting& vetting) {
  if (is_never_work(*this) || has_name(source.exclude_authors, text_at(payload, "sender", "login")))
    return std::nullopt;
  std::vector<DeliveryFilter> filters = source.filters;
  if (filters.empty()) filters.push_back({.event = event});
  std::erase_if(filters, [&](const DeliveryFilter& filter) { return !payload_passes(*this, filter); });
  if (filters.empty()) return std::nullopt;
  TRY_VOID(look_up_pull(*this, lookups));

  const Repository place = parse_repository(repository()).value_or(Repository());
  const History history = history_of(*lookups.github, place, subject(), is_about_pull_request());
  People people(*lookups.github, place);
  std::optional<Work> work;
  std::optional<std::string> objection;
  for (const DeliveryFilter& filter : filters) {
    if (!allows_name(filter.branch, branch())) continue;
    TRY(const Strings files, filter.files.empty() ? pushed_files(payload) : files_changed_by(*this, lookups));
    if (!filter.files.pass(files)) continue;
    const Trust trust{filter.allowed, true_at(payload, "repository", "private"), source.allows_strangers, filter.author,
                      people.directory()};
    TRY(objection, objection_to(act_in(*this, filter, history), trust));
    if (objection) continue;
    TRY(Work found, work_of_delivery(*this, filter, files, trust));
    // A later filter may yet vouch for a fork's code.
    const bool is_best = !is_about_pull_request() || (found.subject && found.subject->trusted);
    if (!work || is_best) work = std::move(found);
    if (is_best) break;
  }
  if (!work && objection) vetting.objections.push_back(*objection);
  vetting.permissions_known = people.permissions_known();
  return work;
}

}  // namespace trimtab::spawner
