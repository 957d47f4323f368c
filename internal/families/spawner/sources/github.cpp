#include "families/spawner/sources/github.hpp"

#include <algorithm>

#include "families/spawner/sources/commands.hpp"
#include "families/spawner/sources/history.hpp"
#include "families/spawner/sources/people.hpp"
#include "families/spawner/sources/pull_request.hpp"
#include "families/spawner/sources/status_text.hpp"

namespace trimtab::spawner {
namespace {

// clang-format off
/// All that is read of GitHub's replies, here or elsewhere.
const std::set<std::string> read_members{
    "actor", "author_association", "base", "body", "check_runs", "client_id", "comments", "commit_id", "created_at",
    "data", "draft", "errors", "event", "external_id", "filename", "full_name", "head", "html_url", "id", "issue",
    "label", "labels", "lastEditedAt", "line", "login", "message", "name", "number", "path", "performed_via_github_app",
    "permission", "private", "pullRequest", "pull_request", "pushed_at", "ref", "repo", "repository", "role_name",
    "sha", "state", "submitted_at", "title", "type", "updated_at", "user"};
// clang-format on

Remark remark_of(const Json& entry, const char* time_member) {
  return {Actor::author_of(entry), text_at(entry, "body"), parse_time(text_at(entry, time_member))};
}

struct ReviewVerdict {
  std::string state;
  std::optional<Timestamp> time;
};

ReviewVerdict verdict_of(const std::vector<Json>& reviews, const std::string& head) {
  std::map<std::string, ReviewVerdict> by_reviewer;
  for (const Json& review : reviews) {
    const Remark remark = remark_of(review, "submitted_at");
    const std::string state = lowercase(text_at(review, "state"));
    if ((state != "approved" && state != "changes_requested") || text_at(review, "commit_id") != head) continue;
    ReviewVerdict& latest = by_reviewer[lowercase(remark.author.login)];
    if (remark.time >= latest.time) latest = {state, remark.time};
  }
  ReviewVerdict verdict;
  for (const auto& [login, latest] : by_reviewer) {
    if (latest.state == verdict.state)
      verdict.time = std::max(verdict.time, latest.time);
    else if (verdict.state != "changes_requested")
      verdict = latest;
  }
  return verdict;
}

/// The comments on lines of the head commit, then the summaries of its reviews.
std::string review_comments_on(const std::vector<Json>& comments, const std::vector<Json>& reviews,
                               const std::string& head) {
  Strings entries;
  for (const Json& comment : comments) {
    const std::string body(trim(text_at(comment, "body")));
    if (body.empty() || text_at(comment, "commit_id") != head) continue;
    const std::int64_t line = integer_at(comment, "line");
    entries.push_back(
        fmt::format("{}{}\n{}", text_at(comment, "path"), line > 0 ? fmt::format(":{}", line) : "", body));
  }
  for (const Json& review : reviews) {
    const std::string summary(trim(text_at(review, "body")));
    const std::string state = lowercase(text_at(review, "state"));
    if (!summary.empty() && text_at(review, "commit_id") == head && state != "pending" && state != "dismissed")
      entries.push_back(summary);
  }
  return join_comments(std::move(entries), Keep::Newest);
}

/// One look at a repository.
class GitHubPoll {
 public:
  GitHubPoll(WebApi& github, const Repository& repository, const GitHubSource& source, std::string own_fork)
      : github_(github),
        repository_(repository),
        path_(repository_path(repository)),
        source_(source),
        own_fork_(std::move(own_fork)),
        people_(github, repository),
        trust_{.allowed = source.policy.allowed,
               .allows_strangers = source.allows_strangers,
               .directory = people_.directory()} {}

  Result<Discovery> run() && {
    Strings labels = source_.labels;
    std::erase_if(labels, [](const std::string& label) { return label.contains(','); });  // GitHub would split it
    TRY(const auto entries,
        source_.pull_requests
            ? github_.list(path_ + "/pulls", {{"state", source_.state}, {"sort", "updated"}, {"direction", "desc"}})
            : github_.list(path_ + "/issues", {{"state", source_.state},
                                               {"labels", join(labels, ",")},
                                               {"assignee", source_.assignee},
                                               {"creator", source_.author}}));
    if (!entries.empty() && trust_.allowed.empty() && !trust_.allows_strangers) {
      TRY(const Json described, github_.find(path_));
      trust_.is_private = true_at(described, "private");
    }
    Items items;
    std::set<std::int64_t> seen;  // a list that changes between pages repeats entries
    for (const Json& entry : entries) {
      if (!passes_filters(entry) || !seen.insert(integer_at(entry, "number")).second) continue;
      auto examined = examine(entry);
      if (!examined && examined.error().http_status == 410) continue;  // it was deleted after it was listed
      TRY(auto item, std::move(examined));
      if (item) items.push_back(*std::move(item));
    }
    return Discovery{std::move(items), {std::move(objections_), people_.permissions_known()}};
  }

 private:
  bool passes_filters(const Json& entry) const {
    const std::string author = text_at(entry, "user", "login");
    if (has_name(source_.exclude_authors, author) ||
        !labels_match(label_names(entry), source_.labels, source_.exclude_labels))
      return false;
    if (!source_.pull_requests)
      return std::ranges::contains(source_.types, entry.contains("pull_request") ? "pulls" : "issues");
    return (source_.author.empty() || same_name(source_.author, author)) &&
           (!source_.draft || *source_.draft == true_at(entry, "draft"));
  }

  using Entries = std::vector<Json>;

  /// What people have written about one item.
  struct Discussion {
    Entries comments;
    Entries inline_comments;
    Entries reviews;

    std::vector<Remark> remarks() const {
      std::vector<Remark> all;
      for (const Json& comment : comments) all.push_back(remark_of(comment, "created_at"));
      for (const Json& comment : inline_comments) all.push_back(remark_of(comment, "created_at"));
      for (const Json& review : reviews) all.push_back(remark_of(review, "submitted_at"));
      return all;
    }
  };

  Result<Entries> thread(const char* collection, const Item& item, const char* part) {
    TRY(Entries entries,
        github_.list(fmt::format("{}/{}/{}/{}", path_, collection, item.number, part), {}, WebApi::Pages::Last));
    std::erase_if(entries, [](const Json& entry) { return is_status_comment(text_at(entry, "body")); });
    return entries;
  }

  /// The entries whose authors pass that test of `Trust`.
  Result<Entries> by_those_it(Result<bool> (Trust::*regards)(const Actor&) const, const Entries& entries) const {
    Entries kept;
    for (const Json& entry : entries) {
      TRY(const bool counts, (trust_.*regards)(Actor::author_of(entry)));
      if (counts) kept.push_back(entry);
    }
    return kept;
  }

  /// Nothing if its files, reviews or comments rule it out, or no one who is trusted has asked for it.
  Result<std::optional<Item>> examine(const Json& entry) {
    const bool is_pull_request = source_.pull_requests || entry.contains("pull_request");
    const bool from_fork = is_from_fork(entry, own_fork_);
    const std::string head = text_at(entry, "head", "sha");
    Item item{.id = std::to_string(integer_at(entry, "number")),
              .number = integer_at(entry, "number"),
              .title = text_at(entry, "title"),
              .body = text_at(entry, "body"),
              .url = text_at(entry, "html_url"),
              .kind = is_pull_request ? "PR" : "Issue",
              .labels = label_names(entry),
              .branch = from_fork ? pull_ref(integer_at(entry, "number")) : text_at(entry, "head", "ref")};
    if (!source_.files.empty()) {
      TRY(const Strings files, changed_files(github_, repository_, item.number));
      if (!source_.files.pass(files)) return std::nullopt;
    }
    Discussion discussion;
    if (source_.pull_requests) {
      TRY(discussion.reviews, thread("pulls", item, "reviews"));
      TRY(const Entries binding, by_those_it(&Trust::obeys, discussion.reviews));
      const ReviewVerdict verdict = verdict_of(binding, head);
      if (!source_.review_state.empty() && verdict.state != source_.review_state) return std::nullopt;
      if (!source_.review_state.empty()) item.triggered = verdict.time;
      item.review_state = verdict.state;
      TRY(discussion.inline_comments, thread("pulls", item, "comments"));
    }
    if (at(entry, "comments") != 0) {
      TRY(discussion.comments, thread("issues", item, "comments"));
    }

    TRY(const Ruling ruling, rule_on(source_.policy, remark_of(entry, "created_at"), discussion.remarks(), trust_));
    if (ruling.choice == Ruling::Choice::Excluded) return std::nullopt;
    TRY(auto objection, vet(entry, is_pull_request, ruling));
    if (objection) {
      objections_.push_back(*std::move(objection));
      return std::nullopt;
    }
    TRY_VOID(quote(discussion, head, item));
    item.triggered = std::max(item.triggered, ruling.triggered);
    TRY(const bool trusted, source_.pull_requests && !from_fork ? true : vouches_for_code(entry, ruling));
    item.subject = Subject{.number = item.number, .is_pull_request = is_pull_request, .sha = head, .trusted = trusted};
    return item;
  }

  Result<std::optional<std::string>> vet(const Json& entry, bool is_pull_request, const Ruling& ruling) {
    const std::int64_t number = integer_at(entry, "number");
    if (ruling.choice == Ruling::Choice::AskedByStranger) return unvouched(number);
    return objection_to(Candidate{number, Actor::author_of(entry), source_.labels, ruling.triggered,
                                  history_of(github_, repository_, entry, is_pull_request),
                                  ruling.triggered_by || !source_.review_state.empty()},
                        trust_);
  }

  /// Gives the item the part of its discussion that may go into a prompt.
  Result<> quote(const Discussion& discussion, const std::string& head, Item& item) const {
    TRY(const Entries comments, by_those_it(&Trust::hears, discussion.comments));
    TRY(const Entries inline_comments, by_those_it(&Trust::hears, discussion.inline_comments));
    TRY(const Entries reviews, by_those_it(&Trust::hears, discussion.reviews));
    Strings bodies;
    for (const Json& comment : comments) bodies.push_back(text_at(comment, "body"));
    item.comments = join_comments(std::move(bodies), Keep::Newest);
    item.review_comments = review_comments_on(inline_comments, reviews, head);
    return {};
  }

  /// A trigger does not speak for what is pushed after it.
  Result<bool> vouches_for_code(const Json& entry, const Ruling& ruling) const {
    const auto pushed = parse_time(text_at(entry, "head", "repo", "pushed_at"));
    if (!ruling.triggered_by || (ruling.triggered && ruling.triggered < pushed)) return false;
    return trust_.trusts(*ruling.triggered_by);
  }

  WebApi& github_;
  const Repository& repository_;
  std::string path_;
  const GitHubSource& source_;
  std::string own_fork_;
  People people_;
  Trust trust_;
  Strings objections_;
};

}  // namespace

WebApiOptions github_options(std::string base_url, std::string token_file) {
  const char* credentials = token_file.empty() ? "the token in GITHUB_TOKEN" : "the App's token";
  return {
      .service = "GitHub",
      .base_url = std::move(base_url),
      .accept = "application/vnd.github.v3+json",
      .authorization =
          [file = std::move(token_file)] {
            const std::string token(trim(read_file(file).value_or(environment_variable("GITHUB_TOKEN").value_or(""))));
            return token.empty() ? "" : "token " + token;
          },
      .credentials = credentials,
      .members = read_members};
}

std::string github_app_id() { return std::string(trim(environment_variable("GITHUB_APP_ID").value_or(""))); }

std::string repository_path(const Repository& repository) {
  return fmt::format("/repos/{}/{}", url_escape(repository.owner), url_escape(repository.name));
}

Result<Strings> changed_files(WebApi& github, const Repository& repository, std::int64_t number) {
  TRY(const auto entries,
      github.list(fmt::format("{}/pulls/{}/files", repository_path(repository), number), {}, WebApi::Pages::Files));
  Strings paths;
  for (const Json& entry : entries) paths.push_back(text_at(entry, "filename"));
  return paths;
}

Result<Discovery> discover_on_github(WebApi& github, const Repository& repository, const GitHubSource& source,
                                     const std::string& own_fork) {
  return GitHubPoll(github, repository, source, own_fork).run();
}

}  // namespace trimtab::spawner
