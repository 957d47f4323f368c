#include "families/spawner/sources/history.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "families/spawner/sources/github.hpp"

namespace trimtab::spawner {
namespace {

struct HistoryReader {
  WebApi& github;
  const Repository& repository;
  const Json& entry;
  bool is_pull_request;

  Result<std::vector<Json>> events() const {
    return github.list(fmt::format("{}/issues/{}/events", repository_path(repository), integer_at(entry, "number")), {},
                       WebApi::Pages::Last);
  }

  Result<std::vector<Labelling>> labellings() const {
    const auto all = events();
    if (!all && all.error().http_status != 404) return all.error();
    std::vector<Labelling> found;
    for (const Json& event : all.value_or(std::vector<Json>())) {
      if (text_at(event, "event") != "labeled") continue;
      // But for the author, by way of a template, only a collaborator can add a label.
      const bool is_insider = !same_name(text_at(event, "actor", "login"), text_at(entry, "user", "login"));
      found.push_back({text_at(event, "label", "name"), Actor::of(at(event, "actor"), is_insider),
                       parse_time(text_at(event, "created_at"))});
    }
    return found;
  }

  /// The issue or pull request with its `lastEditedAt`, which only GraphQL has; null if GitHub will not say.
  Result<Json> edit_record() const {
    if (!github.has_credentials()) return Json();
    const char* field = is_pull_request ? "pullRequest" : "issue";
    const auto data = github.query(
        fmt::format("query($owner: String!, $name: String!, $number: Int!) {{ repository(owner: $owner, name: $name) "
                    "{{ {}(number: $number) {{ lastEditedAt }} }} }}",
                    field),
        {{"owner", repository.owner}, {"name", repository.name}, {"number", integer_at(entry, "number")}},
        sha256_hex(text_at(entry, "updated_at") + text_at(entry, "body")));
    if (data) return at(*data, "repository", field);
    const Error& error = data.error();
    if (error.is(query_rejected) || error.http_status == 403 || error.http_status == 404) return Json();
    return error;
  }

  Result<std::optional<Timestamp>> last_edit() const {
    const Timestamp updated = parse_time(text_at(entry, "updated_at")).value_or(wall_clock());
    TRY(const Json record, edit_record());
    // Then any change may have been an edit, but for one within the second of the vouch, which is a change itself.
    if (record.is_null()) return updated - 1s;
    std::optional<Timestamp> edited = parse_time(text_at(record, "lastEditedAt"));
    TRY(const auto all, events());
    for (const Json& event : all) {
      if (text_at(event, "event") == "renamed") edited = std::max(edited, parse_time(text_at(event, "created_at")));
    }
    // It has changed since it was listed, so no vouch can have been for the text that is held here.
    return edited > updated ? Timestamp::max() : edited;
  }
};

}  // namespace

History history_of(WebApi& github, const Repository& repository, const Json& entry, bool is_pull_request) {
  const HistoryReader reader{github, repository, entry, is_pull_request};
  return {[reader] { return reader.labellings(); }, [reader] { return reader.last_edit(); }};
}

}  // namespace trimtab::spawner
