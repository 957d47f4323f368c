// The init containers' scripts, run with the real git.

#include <random>

#include "runs.hpp"

namespace trimtab::spawner {
namespace {

/// The repositories under https://git.example/ are folders. `acme/shop` is there, with no commit.
struct Forge : Runs {
  Forge() {
    must(write_file(home / ".gitconfig", fmt::format("[user]\nname = t\nemail = t@example.com\n[url \"file://{}/\"]\n"
                                                     "insteadOf = https://git.example/\n",
                                                     home.string())));
    git(home, {"init", "-q", "-b", "main", "acme/shop"});
    add(workspaces, "plain", "repo: 'https://git.example/acme/shop'");
  }

  std::string git(const Path& where, Strings arguments, const std::string& input = "") const {
    arguments.insert(arguments.begin(), {"git", "-C", where});
    return std::string(trim(output_of(run(arguments, input, {{"HOME", home}, {"GITHUB_TOKEN", "t0ken"}}))));
  }

  /// Plans a commit that adds one file, and gives its number. `push` makes those that are planned.
  int commit(const std::string& ref, const std::vector<int>& parents) {
    ++commits;
    stream += fmt::format("commit {}\nmark :{}\ncommitter t <t@example.com> {} +0000\ndata 0\n", ref, commits,
                          1'700'000'000 + commits);
    for (const char* word = "from"; const int parent : parents)
      stream += fmt::format("{} :{}\n", std::exchange(word, "merge"), parent);
    stream += fmt::format("M 644 inline {}\ndata 0\n", commits);
    return commits;
  }
  int extend(const std::string& ref, int tip, int length) {
    for (int n = 0; n < length; ++n) tip = commit(ref, {tip});
    return tip;
  }
  void push() const { git(origin, {"fast-import", "--quiet", "--force"}, stream); }

  Path checkout(const std::string& task, const std::string& more) const {
    add_task(task, "prompt: p, " + more);
    REQUIRE(prepare(task, home / task) == "");  // NOLINT(readability-container-size-empty): shows the cause
    return home / task / "workspace/repo";
  }

  Path home = folder.path();
  Path origin = home / "acme/shop";
  std::string stream;
  int commits = 0;
};

TEST_CASE("the init containers prepare a real repository, whatever the names hold") {
  Forge world;
  world.commit("refs/heads/main", {world.commit("refs/heads/existing", {})});
  world.push();
  const std::string old = world.git(world.origin, {"rev-parse", "existing"});
  world.add(workspaces, "full", R"yaml(repo: "https://git.example/acme/shop", secretRef: {name: github},
    remotes: [{name: upstream, url: "https://git.example/acme/up.git"}],
    files: [{path: "./a b/$(id)'.md", content: "$HOME\r\n"}])yaml");
  world.add(workspaces, "pinned", fmt::format("repo: 'https://git.example/acme/shop', ref: '{}'", old));
  world.add(agent_configs, "c", "plugins: [{name: p, skills: [{name: s, content: skill}]}]");

  const Path fresh = world.checkout("fresh", "workspaceRef: {name: full}, agentConfigRef: {name: c}, branch: 'x$(id)'");
  CHECK(world.git(fresh, {"branch", "--show-current"}) == "x$(id)");
  CHECK(world.git(fresh, {"config", "remote.upstream.url"}) == "https://git.example/acme/up.git");
  CHECK(must(read_file(fresh / "a b/$(id)'.md")) == "$HOME\r\n");
  CHECK(must(read_file(world.home / "fresh/kelos/plugin/p/skills/s/SKILL.md")) == "skill");
  CHECK_THAT(world.git(fresh, {"credential", "fill"}, "url=https://git.example\n"),
             ContainsSubstring("username=x-access-token\npassword=t0ken"));
  CHECK(!must(read_file(fresh / ".git/config")).contains("from-secret"));

  const Path resumed = world.checkout("resumed", "workspaceRef: {name: full}, branch: existing");
  CHECK(world.git(resumed, {"rev-parse", "HEAD"}) == old);
  CHECK(world.git(resumed, {"rev-parse", "--abbrev-ref", "@{upstream}"}) == "origin/existing");
  CHECK(world.git(world.checkout("pinned", "workspaceRef: {name: pinned}"), {"rev-parse", "HEAD"}) == old);
  CHECK(world.git(world.checkout("ahead", "workspaceRef: {name: pinned}, branch: main"), {"merge-base", old, "HEAD"}) ==
        old);
}

TEST_CASE("a clone takes no other branch and no old history, and has the merge base that the whole repository has") {
  Forge world;
  std::mt19937 dice(7);  // NOLINT(bugprone-random-generator-seed): to be repeatable
  const auto up_to = [&](unsigned most) { return static_cast<int>(1 + (dice() % most)); };
  int base = world.extend("refs/heads/main", world.commit("refs/heads/main", {}), 600);
  const int ancient = base;
  for (int n = 0; n < 30; ++n) world.commit(fmt::format("refs/heads/other-{}", n), {base});
  constexpr int cases = 4;
  for (int n = 0; n < cases; ++n) {
    const std::string ref = fmt::format("refs/heads/work-{}", n);
    int work = world.extend(ref, base, up_to(12));
    // A short way from the base to where the work began, which hides the later merge from a shallow look.
    const int shortcut = world.commit("refs/heads/side", {base});
    base = world.extend("refs/heads/main", base, up_to(10));
    if (n % 2 == 1) work = world.commit(ref, {work, base});
    world.extend(ref, work, up_to(3));
    base = world.commit("refs/heads/main", {world.extend("refs/heads/main", base, 8 + up_to(4)), shortcut});
  }
  world.push();

  for (int n = 0; n < cases; ++n) {
    const std::string branch = fmt::format("work-{}", n);
    const Path clone = world.checkout(branch, "workspaceRef: {name: plain}, branch: " + branch);
    CHECK(world.git(clone, {"merge-base", "main", "HEAD"}) == world.git(world.origin, {"merge-base", "main", branch}));
    CHECK(world.git(clone, {"diff", "--name-only", "origin/main..."}) ==
          world.git(world.origin, {"diff", "--name-only", "main..." + branch}));
    CHECK(!world.git(clone, {"branch", "--all"}).contains("other-"));
    CHECK(parse_integer(world.git(clone, {"rev-list", "--count", "--all"})) < ancient);
  }
  const Path fresh = world.checkout("fresh", "workspaceRef: {name: plain}, branch: new");
  CHECK(world.git(fresh, {"rev-list", "--count", "--all"}) == "1");
  CHECK(world.git(fresh, {"diff", "main..."}).empty());
}

TEST_CASE("a pull request is checked out from its own ref, on a branch that tracks none of the base") {
  Forge world;
  const int root = world.commit("refs/heads/main", {});
  const int change = world.commit("refs/pull/7/head", {root});
  world.commit("refs/heads/pull/7/head", {root});
  world.extend("refs/heads/main", root, 20);
  world.push();
  world.git(world.home, {"clone", "-q", "--bare", "acme/shop", "bot/shop"});
  world.add(workspaces, "fork", "repo: 'https://git.example/bot/shop'");

  for (const auto& [task, where] : TextMap{{"direct", "workspaceRef: {name: plain}"},
                                           {"upstream", "workspaceRef: {name: fork}, upstreamRepo: acme/shop"}}) {
    const Path clone = world.checkout(task, "branch: refs/pull/7/head, " + where);
    CHECK(world.git(clone, {"branch", "--show-current"}) == "pull/7/head");
    CHECK(text_at(named(at(world.agent_of(task), "env"), "KELOS_BRANCH"), "value") == "pull/7/head");
    CHECK(world.git(clone, {"diff", "--name-only", "main..."}) == std::to_string(change));
    CHECK(world.git(clone, {"for-each-ref", "--format=%(upstream)", "refs/heads/pull"}).empty());
  }
  world.add_task("absent", "prompt: p, workspaceRef: {name: plain}, branch: refs/pull/8/head");
  CHECK_THAT(world.prepare("absent", world.home / "absent"), ContainsSubstring("refs/pull/8/head"));
}

TEST_CASE("each install of skills sees its own token and no other") {
  const Forge world;
  must(write_file(world.home / "npx", R"(#!/bin/sh
mkdir -p "$HOME/.agents/skills"
env | grep from-secret >"$HOME/.agents/skills/${4#*/}" || true
)"));
  std::filesystem::permissions(world.home / "npx", std::filesystem::perms::owner_all);
  world.add(agent_configs, "c", "skills: [{source: acme/open}, {source: acme/closed, secretRef: {name: github}}]");
  world.checkout("t", "agentConfigRefs: [{name: c}]");
  const Path skills = world.home / "t/kelos/plugin/skills-sh/skills";
  CHECK(must(read_file(skills / "open")).empty());
  CHECK(must(read_file(skills / "closed")) == "GITHUB_TOKEN=from-secret-github\n");

  world.add(agent_configs, "c", "skills: [{source: acme/closed, secretRef: {name: absent}}]");
  world.add_task("tokenless", "prompt: p, agentConfigRefs: [{name: c}]");
  CHECK_THAT(world.await_failure(tasks, "tokenless", "SkillsAuthSecretFailed"), ContainsSubstring("Secret absent"));
}

}  // namespace
}  // namespace trimtab::spawner
