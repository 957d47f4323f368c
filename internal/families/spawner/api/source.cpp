#include "families/spawner/api/source.hpp"

#include <algorithm>

#include "families/spawner/api/task.hpp"
#include "net/url.hpp"

namespace trimtab::spawner {
namespace {

std::optional<bool> decode_flag(const Field& field) {
  return field.present() ? std::optional(field.boolean()) : std::nullopt;
}

Allowlist decode_allowlist(const Field& field) {
  Allowlist allowed{.minimum_permission = field["minimumPermission"].one_of(permission_levels)};
  for (const std::string& user : field["allowedUsers"].texts()) allowed.users.emplace_back(trim(user));
  for (const Field& team : field["allowedTeams"].items()) {
    const Strings parts = split(team.text(), '/');
    if (parts.size() != 2 || std::ranges::contains(parts, "")) team.refuse("must be org/team-slug");
    allowed.teams.push_back(team.text());
  }
  if (allowed.minimum_permission == "read")
    field["minimumPermission"].warn("trusts everyone, if the repository is public");
  return allowed;
}

CommentPolicy decode_comment_policy(const Field& source) {
  const Field field = source["commentPolicy"];
  const Field commands = field.present() ? field : source;  // where they were before there was a policy
  CommentPolicy policy{.trigger = std::string(trim(commands["triggerComment"].text())),
                       .allowed = decode_allowlist(field)};
  for (const std::string& command : commands["excludeComments"].texts()) {
    if (!trim(command).empty()) policy.excludes.emplace_back(trim(command));
  }
  return policy;
}

Reporting decode_reporting(const Field& field, bool has_commits) {
  Reporting reporting{.checks = field["checks"].present(), .check_name = field["checks"]["name"].text()};
  if (field["enabled"].boolean() || field["comments"].present()) {
    const bool sticky = field["comments"]["mode"].one_of({"PerTask", "Sticky"}) == "Sticky";
    reporting.comments = sticky ? Reporting::Comments::Sticky : Reporting::Comments::PerTask;
  }
  if (reporting.checks && !has_commits) field["checks"].refuse("needs pull requests, or events that are about them");
  return reporting;
}

std::vector<Pattern> decode_patterns(const Field& list, Result<Pattern> (*parse)(std::string_view)) {
  std::vector<Pattern> patterns;
  for (const Field& item : list.items()) {
    if (!item.text().empty()) patterns.push_back(item.accept(parse(item.text())).value_or(Pattern()));
  }
  return patterns;
}

FilePatterns decode_file_patterns(const Field& field) {
  return {decode_patterns(field["include"], Pattern::glob), decode_patterns(field["exclude"], Pattern::glob)};
}

std::optional<Pattern> decode_regex(const Field& field) {
  return field.text().empty() ? std::nullopt : field.accept(Pattern::regex(field.text()));
}

JsonPath decode_json_path(const Field& field) {
  return field.accept(JsonPath::parse(field.text())).value_or(JsonPath());
}

GitHubSource decode_github(const Field& field, bool pull_requests, bool allows_strangers) {
  GitHubSource source{.pull_requests = pull_requests,
                      .labels = field["labels"].texts(),
                      .exclude_labels = field["excludeLabels"].texts(),
                      .priority_labels = field["priorityLabels"].texts(),
                      .state = field["state"].one_of({"open", "closed", "all"}, "open"),
                      .author = field["author"].text(),
                      .exclude_authors = field["excludeAuthors"].texts(),
                      .policy = decode_comment_policy(field),
                      .reporting = decode_reporting(field["reporting"], pull_requests),
                      .types = field["types"].texts(),
                      .assignee = field["assignee"].text(),
                      .review_state = field["reviewState"].one_of({"approved", "changes_requested", "any"}),
                      .draft = decode_flag(field["draft"]),
                      .files = decode_file_patterns(field["filePatterns"]),
                      .allows_strangers = allows_strangers};
  if (const Field repo = field["repo"]; !repo.text().empty())
    source.repository = repo.accept(parse_repository(repo.text()));
  for (const Field& type : field["types"].items()) {
    if (type.text() != "issues" && type.text() != "pulls") type.warn("matches nothing; use issues or pulls");
  }
  if (source.types.empty()) source.types = {"issues"};
  if (source.review_state == "any") source.review_state.clear();
  return source;
}

JiraSource decode_jira(const Field& field) {
  JiraSource source{.base_url = field["baseUrl"].required().text(),
                    .project = decode_argument(field["project"].required()),
                    .jql = decode_argument(field["jql"]),
                    .secret = decode_reference(field["secretRef"].required())};
  while (source.base_url.ends_with('/')) source.base_url.pop_back();
  const auto url = field["baseUrl"].accept(parse_url(source.base_url));
  if (url && !url->user_info.empty()) field["baseUrl"].refuse("must hold no credentials; they belong in the Secret");
  return source;
}

void warn_of_idle_tests(const Field& filter) {
  const std::string event = filter["event"].text();
  const auto apply_if = [&](bool applies, std::initializer_list<const char*> names) {
    for (const char* name : names) {
      if (!applies && filter[name].present()) filter[name].warn("has no effect on the event " + event);
    }
  };
  apply_if(!subject_member(event).empty(),
           {"state", "labels", "excludeLabels", "bodyContains", "bodyPattern", "excludeBodyPatterns"});
  apply_if(subject_member(event) == "pull_request", {"draft"});
  apply_if(event == "issue_comment", {"commentOn"});
  apply_if(event == "check_run", {"conclusion", "checkName"});
  for (const Field& test : {filter["bodyContains"], filter["bodyPattern"]}) {
    if (test.text().contains("<!--") || test.text().contains('`'))
      test.warn("is not tested against code or HTML comments, where a reader would see no command");
  }
}

WebhookSource::Filter decode_webhook_filter(const Field& field) {
  warn_of_idle_tests(field);
  const std::string comment_on = field["commentOn"].one_of({"Issue", "PullRequest"});
  return {.event = field["event"].required().text(),
          .action = field["action"].text(),
          .body_contains = field["bodyContains"].text(),
          .body_pattern = decode_regex(field["bodyPattern"]),
          .exclude_body_patterns = decode_patterns(field["excludeBodyPatterns"], Pattern::regex),
          .labels = field["labels"].texts(),
          .exclude_labels = field["excludeLabels"].texts(),
          .state = field["state"].text(),
          .branch = field["branch"].text(),
          .tag = field["tag"].text(),
          .draft = decode_flag(field["draft"]),
          .comment_on_pull_request = comment_on.empty() ? std::nullopt : std::optional(comment_on == "PullRequest"),
          .author = field["author"].text(),
          .exclude_authors = field["excludeAuthors"].texts(),
          .conclusion = field["conclusion"].text(),
          .check_name = field["checkName"].text(),
          .files = decode_file_patterns(field["filePatterns"]),
          .allowed = decode_allowlist(field)};
}

WebhookSource decode_webhook(const Field& field, bool allows_strangers) {
  WebhookSource source{.events = field["events"].required().texts(),
                       .repository = field["repository"].text(),
                       .exclude_authors = field["excludeAuthors"].texts(),
                       .allows_strangers = allows_strangers};
  source.reporting =
      decode_reporting(field["reporting"], std::ranges::contains(source.events, "pull_request", subject_member));
  if (!source.repository.empty() &&
      parse_repository(source.repository).value_or(Repository()).full_name() != source.repository)
    field["repository"].refuse("must be owner/repo");
  for (const Field& filter : field["filters"].items()) {
    source.filters.push_back(decode_webhook_filter(filter));
    if (!std::ranges::contains(source.events, filter["event"].text()))
      filter["event"].warn("is not among the events, so this filter never matches");
  }
  return source;
}

LinearSource decode_linear(const Field& field) {
  LinearSource source{.types = field["types"].required().texts()};
  for (const Field& filter : field["filters"].items()) {
    source.filters.push_back({.type = filter["type"].text(),
                              .action = filter["action"].one_of({"create", "update", "remove"}),
                              .states = filter["states"].texts(),
                              .labels = filter["labels"].texts(),
                              .exclude_labels = filter["excludeLabels"].texts()});
    const std::string type = lowercase(filter["type"].text());
    if (!type.empty() && !std::ranges::contains(source.types, type, lowercase))
      filter["type"].warn("is not among the types, so this filter never matches");
  }
  return source;
}

std::vector<GenericSource::Filter> decode_generic_filters(const Field& list) {
  std::vector<GenericSource::Filter> filters;
  for (const Field& item : list.items()) {
    filters.push_back({decode_json_path(item["field"]), item["value"].text()});
    if (item["value"].present() != item["pattern"].text().empty()) item.refuse("needs either value or pattern");
    if (const auto pattern = decode_regex(item["pattern"])) filters.back().wanted = *pattern;
  }
  return filters;
}

GenericSource decode_generic(const Field& field) {
  GenericSource source{.name = field["source"].required().text(),
                       .filters = decode_generic_filters(field["filters"]),
                       .exclude_filters = decode_generic_filters(field["excludeFilters"])};
  if (!source.name.empty() && !kube::is_dns_label(source.name))
    field["source"].refuse("must be at most 63 lower-case letters, digits and inner hyphens");
  field["fieldMapping"]["id"].required();
  for (const auto& [name, path] : field["fieldMapping"].members()) source.variables[name] = decode_json_path(path);
  return source;
}

}  // namespace

bool FilePatterns::pass(const Strings& files) const {
  return empty() || std::ranges::any_of(files, [&](const std::string& file) {
           return !matches_any(exclude, file) && (include.empty() || matches_any(include, file));
         });
}

std::string_view subject_member(std::string_view event) {
  if (event == "issues" || event == "issue_comment") return "issue";
  return event.starts_with("pull_request") ? "pull_request" : "";
}

Source decode_source(const Field& when, bool allows_strangers) {
  if (when["slack"].present()) {
    when["slack"].refuse("is not supported: trimtab has no Slack source");
    return {};
  }
  const Strings known{"githubIssues", "githubPullRequests", "githubWebhook", "cron",
                      "jira",         "linearWebhook",      "webhook"};
  Strings given = known;
  std::erase_if(given, [&](const std::string& name) { return !when[name].present(); });
  if (given.size() != 1) {
    when.refuse(fmt::format("must hold exactly one of {}, and holds {}", join(known, ", "),
                            given.empty() ? "none" : join(given, " and ")));
    return {};
  }
  const std::string& kind = given.front();
  const Field field = when[kind];
  if (kind == "cron") {
    const std::string expression = field["schedule"].text();
    return CronSource{expression, field["schedule"].accept(Schedule::parse(expression)).value_or(Schedule())};
  }
  if (kind == "jira") return decode_jira(field);
  if (kind == "githubWebhook") return decode_webhook(field, allows_strangers);
  if (kind == "linearWebhook") return decode_linear(field);
  if (kind == "webhook") return decode_generic(field);
  return decode_github(field, kind == "githubPullRequests", allows_strangers);
}

}  // namespace trimtab::spawner
