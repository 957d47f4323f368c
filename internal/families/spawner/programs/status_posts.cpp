#include "families/spawner/programs/status_posts.hpp"

#include <ranges>

#include "families/spawner/api/kinds.hpp"
#include "families/spawner/programs/report_marks.hpp"
#include "families/spawner/sources/github.hpp"
#include "families/spawner/sources/status_text.hpp"

namespace trimtab::spawner {
namespace {

std::string sentence_on(const Json& task, const std::string& state) {
  const TextMap phrases{{"accepted", "was accepted"}, {"in_progress", "is in progress"}, {"cancelled", "was deleted"}};
  return fmt::format("Task `{}` {}.", kube::key_of(task).name,
                     phrases.contains(state) ? phrases.at(state) : "has " + state);
}

}  // namespace

StatusPosts::StatusPosts(const GitHubAccount& account, const Repository& repository, kube::Key spawner)
    : account_(account), path_(repository_path(repository)), spawner_(std::move(spawner)) {}

Result<std::int64_t> StatusPosts::comment(const Json& task, std::int64_t id, const std::string& state) const {
  const auto number = parse_integer(kube::annotation_of(task, marks::source_number));
  if (!number) return invalid(fmt::format("{} must be a number", marks::source_number));
  const std::string thread = fmt::format("{}/issues/{}/comments", path_, *number);
  const bool sticky = kube::annotation_of(task, marks::comment_mode) == "Sticky";
  const std::string marker = sticky ? fmt::format("{}{} -->", sticky_marker, spawner_.text())
                                    : fmt::format("{}{} -->", task_marker, kube::uid_of(task));
  const Json body = {{"body", sentence_on(task, state) + "\n\n" + marker}};
  if (id == 0) {
    TRY(id, find_comment(thread, marker, sticky));
  }
  if (id != 0) {
    const auto edited = account_.api.write("PATCH", fmt::format("{}/issues/comments/{}", path_, id), body);
    if (edited) return id;
    if (edited.error().http_status != 404) return edited.error();  // else someone has deleted the comment
  }
  TRY(const Json posted, account_.api.write("POST", thread, body));
  return integer_at(posted, "id");
}

Result<std::int64_t> StatusPosts::find_comment(const std::string& thread, const std::string& marker,
                                               bool must_be_own) const {
  TRY(const auto comments, account_.api.list(thread, {}, WebApi::Pages::Last));
  for (const Json& comment : std::views::reverse(comments)) {
    if (!trim(text_at(comment, "body")).ends_with(marker)) continue;
    TRY(const bool usable, must_be_own ? is_own(comment) : true);
    if (usable) return integer_at(comment, "id");
  }
  return 0;
}

Result<bool> StatusPosts::is_own(const Json& comment) const {
  if (!account_.app_id.empty()) {
    const Json& app = at(comment, "performed_via_github_app");
    return account_.app_id == std::to_string(integer_at(app, "id")) || account_.app_id == text_at(app, "client_id");
  }
  TRY(const Json user, account_.api.get("/user"));
  return same_name(text_at(user, "login"), text_at(comment, "user", "login"));
}

Result<std::int64_t> StatusPosts::check_run(const Json& task, std::int64_t id, const std::string& state) const {
  Json run = {{"status", state == "in_progress" ? state : "completed"}};
  const TextMap conclusions{{"succeeded", "success"}, {"failed", "failure"}, {"cancelled", "cancelled"}};
  if (conclusions.contains(state)) run["conclusion"] = conclusions.at(state);
  run["name"] = kube::annotation_of(task, marks::check_name);
  if (text_at(run, "name").empty()) run["name"] = "Kelos: " + spawner_.name;
  run["output"] = TextMap{{"title", text_at(run, "name")}, {"summary", sentence_on(task, state)}};
  if (id == 0) {
    TRY(id, find_check_run(task));
  }
  if (id != 0) {
    TRY_VOID(account_.api.write("PATCH", fmt::format("{}/check-runs/{}", path_, id), run));
    return id;
  }
  run["head_sha"] = kube::annotation_of(task, marks::source_sha);
  run["external_id"] = kube::uid_of(task);
  TRY(const Json posted, account_.api.write("POST", path_ + "/check-runs", run));
  return integer_at(posted, "id");
}

Result<std::int64_t> StatusPosts::find_check_run(const Json& task) const {
  const std::string sha = kube::annotation_of(task, marks::source_sha);
  if (sha.empty() || sha.contains('.')) return invalid(fmt::format("{} must name a commit", marks::source_sha));
  const TextMap parameters{
      {"check_name", kube::annotation_of(task, marks::check_name)}, {"filter", "all"}, {"per_page", "100"}};
  const auto found =
      account_.api.get(fmt::format("{}/commits/{}/check-runs{}", path_, url_escape(sha), query_string(parameters)));
  if (!found) return found.error().http_status == 404 ? Result<std::int64_t>(0) : found.error();
  for (const Json& run : at(*found, "check_runs")) {
    if (text_at(run, "external_id") == kube::uid_of(task)) return integer_at(run, "id");
  }
  return 0;
}

bool StatusPosts::is_hopeless(const Error& error) const {
  if (error.http_status == 410 || error.http_status == 422) return true;
  if (error.http_status == 403) return error.message.contains("is locked") || error.message.contains("was archived");
  // A token that has lost sight of the whole repository gets 404 too, and that can be mended.
  return error.http_status == 404 && account_.api.get(path_ + "/issues?per_page=1").has_value();
}

}  // namespace trimtab::spawner
