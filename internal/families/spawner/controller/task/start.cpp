#include "families/spawner/controller/task/start.hpp"

#include "families/spawner/controller/causes.hpp"
#include "families/spawner/controller/references.hpp"
#include "families/spawner/controller/task/branch_lock.hpp"
#include "families/spawner/controller/task/children.hpp"
#include "families/spawner/controller/task/dependencies.hpp"
#include "families/spawner/controller/task/secrets.hpp"
#include "families/spawner/controller/task/spawner_hold.hpp"
#include "families/spawner/gotemplate/template.hpp"
#include "kube/builtin.hpp"

namespace trimtab::spawner {
namespace {

using runtime::Context;
using runtime::Outcome;

class TaskStart {
 public:
  TaskStart(Context& context, const Task& task, TaskShared& shared)
      : context_(context),
        task_(task),
        shared_(shared),
        budgets_(context, task, shared.starting),
        launch_{.task = task} {}

  Result<std::variant<Json, Outcome>> run() && {
    TRY(const auto awaited, take_turn());
    if (awaited) {
      context_.status()["phase"] = "Waiting";
      return *awaited;
    }
    TRY(const bool has_token, provide_token(context_, launch_, shared_.settings));
    if (!has_token) return Outcome::waiting("MintingToken", "asking GitHub for a token");
    TRY_VOID(check_skill_tokens(context_, launch_.config));
    TRY_VOID(provide_mcp_servers(context_, launch_));
    TRY_VOID(provide_logins(context_, launch_));
    TRY_VOID(render_prompt());
    TRY(Json job, create_job());
    return job;
  }

 private:
  using Awaited = Result<std::optional<Outcome>>;

  Awaited take_turn() {
    // Its Job was refused, or the request was lost. It has its branch, and tries again if it may still spend.
    if (true_at(context_.status(), "started")) {
      TRY(auto forbidden, check_spending());
      if (forbidden) {
        context_.status()["started"] = false;
        runtime::leave_line(context_);
        return forbidden;
      }
      TRY(dependencies_, read_dependencies(context_, task_));
      TRY_VOID(read_references());
      return std::nullopt;
    }
    // A long queue reads nothing else.
    if (runtime::stored_turn(context_.object()) == runtime::Turn::Waiting) {
      if (Awaited behind = wait_for_branch(context_, task_); !behind || *behind) return behind;
    }
    if (Awaited awaited = check_all_but_branch(); !awaited || *awaited) {
      const bool is_passing =
          !awaited && !awaited.error().terminal && !awaited.error().is(runtime::reasons::name_clash);
      if (!is_passing) runtime::leave_line(context_);
      return awaited;
    }
    return take_branch(context_, task_);
  }

  Awaited check_all_but_branch() {
    TRY(dependencies_, read_dependencies(context_, task_));
    if (!dependencies_.awaited.empty()) return Outcome::waiting("WaitingForDependency", dependencies_.awaited);
    if (Awaited forbidden = check_spending(); !forbidden || *forbidden) return forbidden;
    TRY_VOID(read_references());
    TRY_VOID(check_job_name_is_free(context_));
    if (!true_at(context_.status(), "restored")) return std::nullopt;
    return wait_for_secrets(context_, launch_);
  }

  Awaited check_spending() {
    TRY(auto held, wait_for_spawner(context_));
    if (!held) return budgets_.obstacle();
    kube::remove_condition(context_.status(), budget_blocked);
    return held;
  }

  Result<> read_references() {
    if (!task_.agent.workspace.empty()) {
      TRY(launch_.workspace, read_workspace(context_, task_.agent.workspace));
    }
    TRY(launch_.config, read_agent_configs(context_, task_.agent.agent_configs));
    return {};
  }

  Result<> render_prompt() {
    if (task_.agent.depends_on.empty()) return {};
    const auto parsed = Template::parse(task_.prompt);
    auto prompt = parsed ? parsed->render({{"Deps", dependencies_.results}}) : parsed.error();
    if (!prompt) {
      context_.event("PromptNotRendered", "The prompt is used as it is written: " + prompt.error().message);
      return {};
    }
    std::erase(*prompt, '\0');
    if (prompt->size() > max_argument)
      return invalid(fmt::format("the rendered prompt is longer than {} bytes", max_argument));
    launch_.task.prompt = *std::move(prompt);
    return {};
  }

  Result<> provide_files(const kube::Ref& file_set, const std::vector<File>& files) {
    if (!files.empty()) TRY_VOID(context_.apply(file_set.resource, build_file_set(file_set.key, files)));
    return {};
  }

  Result<Json> create_job() {
    const TaskChildren children = TaskChildren::of(task_.key);
    if (launch_.workspace) TRY_VOID(provide_files(children.files, launch_.workspace->files));
    TRY_VOID(provide_files(children.plugins, launch_.config.plugin_files));
    TRY(const auto ns, context_.get_live({kube::builtin::namespaces, {.name = task_.key.ns}}));
    launch_.confinement = Confinement::of(ns.value_or(Json()));

    context_.status()["started"] = true;  // the apply stores it in the record before it sends the Job
    auto applied = context_.apply(children.job.resource, build_job(launch_, shared_.settings), {.create_only = true});
    if (!applied && is_malformed_job(applied.error()))
      return terminal_error(causes::job_build_failed, applied.error().message);
    if (!applied) return applied.error();
    shared_.metrics.count_created(context_, task_);
    context_.event("TaskCreated", "Created " + children.job.text());
    if (!task_.branch.empty() && !launch_.workspace)
      context_.warning_event("BranchWithoutWorkspace", "Without a workspaceRef no branch is checked out");
    return std::move(applied->object);
  }

  Context& context_;
  const Task& task_;
  TaskShared& shared_;
  BudgetCheck budgets_;
  Dependencies dependencies_;
  Launch launch_;
};

}  // namespace

Result<std::variant<Json, Outcome>> start_task(Context& context, const Task& task, TaskShared& shared) {
  return TaskStart(context, task, shared).run();
}

}  // namespace trimtab::spawner
