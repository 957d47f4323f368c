#include "walk/moves.hpp"

#include <iostream>
#include <random>
#include <thread>

#include "families/platform/plan/gate.hpp"
#include "families/platform/plan/rollout.hpp"
#include "families/platform/plan/versions.hpp"
#include "families/platform/render/rendering.hpp"
#include "support/backup.hpp"

namespace trimtab::walk {
namespace {

class Walker {
 public:
  void take(const Step& step);
  void begin();
  void end() const { model_.check_silence(); }

  void edit();
  void change_module();
  void accept_revision();
  void promote();
  void undo();
  void change_api_version();
  void accept_version_removal();
  void pin();
  void accept();
  void pause();
  void copy();
  void change_live_value();
  void delete_child();
  void delete_graph();
  void delete_definition();
  void delete_instance();
  void delete_namespace();
  void abandon();
  void strip();
  void kill();
  void restore();
  void sync();

 private:
  unsigned choose(std::size_t among) { return static_cast<unsigned>(random_() % among); }

  /// One of the objects whose names begin in one of those ways; null if there is none.
  Json pick(const Strings& prefixes, const std::function<bool(const Json&)>& fits = {}) {
    std::vector<Json> fitting;
    for (const auto& [name, object] : world_.objects()) {
      const auto begins = [&](const std::string& prefix) { return name.starts_with(prefix); };
      if (std::ranges::any_of(prefixes, begins) && (!fits || fits(object))) fitting.push_back(object);
    }
    if (fitting.empty()) return {};
    const Json& picked = fitting[choose(fitting.size())];
    std::cout << ' ' << name_of(picked);
    return picked;
  }

  bool try_delete(const Json& object, const char* propagation = "Background") const {
    return !object.is_null() &&
           world_.client().send({.method = "DELETE",
                                 .target = kube::path_of(world_.ref_of(object)) + "?propagationPolicy=" + propagation});
  }

  void run_rollout(const char* verb) const {
    std::cout << ' '
              << run({built("trimtab"), "rollout", verb, "transform/app", "-n", world_.team, "--kubeconfig",
                      world_.cluster().kubeconfig()})
                     .exit_code;
  }

  void rest() { model_.check_at_rest(world_.settle()); }
  void bring_back(Json object, const std::vector<Json>& definitions);

  World world_;
  Model model_{world_};
  std::mt19937 random_{std::random_device()()};  ///< Each step seeds it anew.
  bool is_at_rest_ = true;
};

struct Move {
  const char* name;
  int weight;
  void (Walker::*make)();
};

const std::vector<Move> moves{{"edit", 14, &Walker::edit},
                              {"module", 8, &Walker::change_module},
                              {"accept-revision", 3, &Walker::accept_revision},
                              {"promote", 6, &Walker::promote},
                              {"undo", 3, &Walker::undo},
                              {"api-version", 3, &Walker::change_api_version},
                              {"accept-version-removal", 2, &Walker::accept_version_removal},
                              {"pin", 5, &Walker::pin},
                              {"accept", 9, &Walker::accept},
                              {"pause", 3, &Walker::pause},
                              {"copy", 1, &Walker::copy},
                              {"live-value", 2, &Walker::change_live_value},
                              {"delete-child", 5, &Walker::delete_child},
                              {"delete-graph", 5, &Walker::delete_graph},
                              {"delete-definition", 2, &Walker::delete_definition},
                              {"delete-instance", 3, &Walker::delete_instance},
                              {"delete-namespace", 1, &Walker::delete_namespace},
                              {"abandon", 2, &Walker::abandon},
                              {"strip", 6, &Walker::strip},
                              {"kill", 3, &Walker::kill},
                              {"restore", 4, &Walker::restore},
                              {"sync", 6, &Walker::sync}};

const Strings child_kinds{"ConfigMap/a", "ConfigMap/b", "Secret/", "PersistentVolumeClaim/", "Vault/", "Part/"};

std::string message_of(const Json& object) {
  return text_at(kube::find_condition(at(object, "status"), "Ready"), "message");
}

/// What follows "name=" in a command that trimtab has printed.
std::string value_offered(const Json& object, const std::string& annotation) {
  const std::string message = message_of(object);
  if (!message.contains(annotation + "=")) return "";
  const std::size_t start = message.find(annotation + "=") + annotation.size() + 1;
  return message.substr(start, message.find_first_of(" ;", start) - start);
}

void Walker::begin() {
  EVENTUALLY((world_.client().list({world_.parts, world_.shop}) && world_.client().list({world_.apps, world_.shop})));
  sync();
  for (const char* name : {"/a", "/b"}) world_.await_ready(world_.apps, world_.shop + name);
  rest();
}

void Walker::take(const Step& step) {
  std::cout << "> " << steps_text({step});
  random_.seed(step.choice);
  const auto move = std::ranges::find(moves, step.move, &Move::name);
  if (move == moves.end()) FAIL("there is no move " << step.move);
  (this->*move->make)();
  std::cout << '\n' << std::flush;
  is_at_rest_ = !step.in_haste;
  if (is_at_rest_) {
    rest();
    return;
  }
  std::this_thread::sleep_for(choose(200) * 1ms);
  model_.moved_in_haste();
  model_.check_nothing_lost(world_.objects());
}

void Walker::edit() {
  const Json instance = pick({"App/"});
  if (instance.is_null()) return;
  // A field that only one version has must often be in use by the time that version is left.
  const std::string field = has_field(world_.version, "extra") && choose(3) > 0
                                ? "extra"
                                : Strings{"disk", "disk", "vault", "part", "word", "extra"}[choose(6)];
  const bool is_text = field == "word" || field == "extra";
  Json change;
  change["spec"][field] = at(instance, "spec", field) == false;
  if (is_text) change["spec"][field] = choose(4) == 0 ? Json() : Json(std::to_string(random_()));
  std::cout << ' ' << to_text(change);
  if (model_.is_calm()) {
    const Finished tried =
        world_.cluster().kubectl({"patch", world_.apps.full_name(), kube::key_of(instance).name, "-n", world_.shop,
                                  "--type=merge", "--dry-run=server", "-p", to_text(change)});
    // A plan fails open, also without a word if the webhook is late.
    if (tried.errors.contains("this ") && !tried.errors.contains("no plan")) {
      std::string preview = tried.errors;
      for (std::size_t found = 0; (found = preview.find("of node ", found)) != std::string::npos;)
        preview.replace(found, 8, "-");
      model_.previewed(preview);
    }
  }
  model_.wrote_field(name_of(instance), field);
  if (!is_text) model_.wishes_changed();
  world_.try_patch(instance, change);
}

void Walker::change_module() {
  world_.version = (world_.version + 1 + static_cast<int>(choose(module_versions - 1))) % module_versions;
  std::cout << ' ' << world_.version;
  const std::string transform = world_.transform("app", world_.version);
  if (model_.is_calm()) {
    const Finished told = run({built("trimtab"), "diff", "-f", "-", "--kubeconfig", world_.cluster().kubeconfig(),
                               "--operator-namespace", world_.home},
                              transform);
    std::string prunes;
    for (const std::string& line : split(told.output, '\n')) prunes += line.contains("  prune ") ? line : "";
    model_.previewed(prunes);
  }
  model_.wishes_changed();
  std::ignore = world_.try_apply(transform);
}

void Walker::accept_revision() {
  const Json transform = pick({"Transform/app"});
  const std::string offered = value_offered(transform, accept_annotation);
  if (offered.empty()) return;
  for (int version = 0; version < module_versions; ++version) {
    if (offered.starts_with(world_.digest(version))) model_.accepted_version(version);
  }
  model_.wishes_changed();
  world_.annotate(transform, accept_annotation, offered);
}

void Walker::promote() {
  model_.wishes_changed();
  run_rollout("promote");
}

void Walker::undo() {
  const Json transform = pick({"Transform/app"}, std::not_fn(is_paused));
  model_.wishes_changed();
  if (!transform.is_null()) run_rollout("undo");
}

void Walker::change_api_version() {
  world_.api_stage = (world_.api_stage + 1 + choose(2)) % api_versions.size();
  std::cout << ' ' << api_versions.at(world_.api_stage);
  model_.wishes_changed();
  std::ignore = world_.try_apply(world_.transform("app", world_.version));
}

void Walker::accept_version_removal() {
  const Json transform = pick({"Transform/app"});
  if (!transform.is_null()) world_.annotate(transform, accept_version_removal_annotation, "v1,v2");
}

void Walker::pin() {
  const Json instance = pick({"App/"});
  if (instance.is_null()) return;
  const bool is_pinned = !kube::annotation_of(instance, pin_annotation).empty();
  const int version = choose(2) == 0 ? world_.version : static_cast<int>(choose(module_versions));
  std::cout << ' ' << (is_pinned ? "off" : std::to_string(version));
  model_.wishes_changed();
  world_.annotate(instance, pin_annotation, is_pinned ? Json() : Json(world_.digest(version)));
}

void Walker::accept() {
  const Json instance = pick({"App/", "Part/"}, [](const Json& each) {
    return message_of(each).contains(
        fmt::format("/{} --overwrite {}", kube::key_of(each).name, accept_deletion_annotation));
  });
  Strings tokens = split(value_offered(instance, accept_deletion_annotation), ',');
  const bool by_name = choose(2) == 0;
  for (std::string& token : tokens) {
    if (token.contains('/')) model_.consented(token.substr(token.find('/') + 1));
    for (const Json& entry : at(instance, "status", "guardedObjects")) {
      if (text_at(entry, "uid") != token) continue;
      model_.consented(text_at(entry, "name"));
      if (by_name) token = text_at(entry, "kind") + "/" + text_at(entry, "name");
    }
  }
  std::cout << ' ' << join(tokens, ",");
  if (!tokens.empty()) world_.annotate(instance, accept_deletion_annotation, join(tokens, ","));
}

void Walker::pause() {
  Json object = pick({"App/", "Transform/app"}, is_paused);
  if (object.is_null()) object = pick({"App/", "Transform/app"});
  if (object.is_null()) return;
  world_.try_patch(object, {{"metadata", {{"labels", {{paused_label, is_paused(object) ? Json() : Json("")}}}}}});
}

void Walker::copy() {
  Json instance = pick({"App/a", "App/b"}, std::not_fn(kube::is_deleting));
  if (instance.is_null()) return;
  instance = as_saved(instance);
  instance["metadata"]["name"] = "c";
  std::ignore = world_.client().create(world_.apps, instance);
}

void Walker::change_live_value() {
  std::ignore = world_.client().patch({config_maps, {world_.shop, "settings"}},
                                      {{"data", {{"tone", std::to_string(random_())}}}});
}

void Walker::delete_child() {
  const Json child = pick(child_kinds);
  if (text_at(child, "kind") == "Part") model_.wishes_changed();
  if (try_delete(child)) model_.destroyed(name_of(child));
}

void Walker::delete_graph() { try_delete(pick({"ResourceGraph/"}), choose(3) == 0 ? "Foreground" : "Background"); }

void Walker::delete_definition() {
  const Json object = pick({"ConfigMap/revision-", "Transform/", "CustomResourceDefinition/"});
  if (text_at(object, "kind") == crds.kind) model_.wishes_changed();
  try_delete(object);
}

void Walker::delete_instance() {
  const Json instance = pick({"App/"});
  if (instance.is_null()) return;
  model_.wishes_changed();
  const unsigned way = choose(3);
  std::cout << std::array{" plainly", " past the webhook", " with consent"}.at(way);
  if (way == 1) world_.first.kill();
  if (way == 2) {
    model_.consented(kube::key_of(instance).name + "-");
    world_.annotate(instance, deletion_protection_annotation, "off");
  }
  if (try_delete(instance, choose(3) == 0 ? "Foreground" : "Background")) model_.destroyed(name_of(instance));
  if (way == 1) world_.first.start();
}

void Walker::delete_namespace() {
  const std::string& name = choose(2) == 0 ? world_.shop : world_.team;
  std::cout << ' ' << name;
  const Json stored = world_.get(namespaces, name);
  if (stored.is_null()) return;
  model_.wishes_changed();
  if (name == world_.shop) {
    model_.consented("");
    for (const auto& [each, object] : world_.objects()) model_.destroyed(each);
  }
  world_.remove(namespaces, name);
  if (!became_true([&] { return world_.get(namespaces, name).is_null(); }, 3min))
    FAIL("the deletion of a namespace does not finish");
  if (name == world_.shop) rest();
}

void Walker::abandon() {
  const Json instance = pick({"App/", "Part/"}, kube::is_deleting);
  model_.wishes_changed();
  if (!instance.is_null()) world_.annotate(instance, abandon_annotation, "true");
}

/// As `kubectl replace` does with a manifest that has nothing of trimtab's.
void Walker::strip() {
  Strings kinds = child_kinds;
  kinds.append_range(Strings{"Secret/", "App/", "Transform/", "CustomResourceDefinition/", "ResourceGraph/"});
  const Json object = pick(kinds, std::not_fn(kube::is_deleting));
  if (object.is_null()) return;
  Json change = yaml("metadata: {labels: null, ownerReferences: null, finalizers: null}");
  for (const auto& [name, value] : text_map_of(at(object, "metadata", "annotations"))) {
    if (!name.starts_with("walk.")) change["metadata"]["annotations"][name] = nullptr;
  }
  if (!kube::annotation_of(object, pin_annotation).empty()) model_.wishes_changed();
  world_.try_patch(object, change);
}

void Walker::kill() {
  Operator& replica = choose(2) == 0 ? world_.first : world_.second;
  replica.kill();
  replica.start();
}

/// As a tool that applies a repository does.
void Walker::sync() {
  world_.install();
  for (const char* name : {"a", "b"}) {
    Json instance = kube::new_object(world_.apps, {world_.shop, name});
    instance["spec"]["word"] = "first";
    instance["metadata"]["labels"]["canary"] = std::string(name) == "a" ? "true" : "false";
    if (world_.client().create(world_.apps, instance)) model_.wishes_changed();
  }
}

void Walker::bring_back(Json object, const std::vector<Json>& definitions) {
  const kube::Resource resource = world_.ref_of(object).resource;
  const auto definition = std::ranges::find(definitions, kube::Key{.name = resource.full_name()}, kube::key_of);
  if (definition != definitions.end()) std::ignore = world_.client().create(crds, *definition);
  Result<Json> created;
  const auto is_there = [&] {
    created = world_.client().create(resource, object);
    return created || created.error().is(kube::reasons::already_exists);
  };
  if (!became_true(is_there)) FAIL(created.error().message);
}

/// A backup as Velero takes it, without what is being deleted, and its restore in any order into an emptied cluster.
void Walker::restore() {
  // A backup of an object whose marks have just been taken off has nothing to go by.
  if (!is_at_rest_) rest();
  for (Operator* replica : {&world_.first, &world_.second}) replica->kill();
  const Objects objects = world_.objects();
  const bool with_graphs = choose(2) == 0;
  std::vector<Json> backup;
  std::vector<Json> definitions;
  for (const auto& [name, object] : objects) {
    const auto definition = objects.find("CustomResourceDefinition/" + world_.ref_of(object).resource.full_name());
    if (kube::is_deleting(object) || (definition != objects.end() && kube::is_deleting(definition->second))) {
      model_.wishes_changed();
    } else if (with_graphs || !name.starts_with("ResourceGraph/")) {
      backup.push_back(as_saved(object));
      if (text_at(object, "kind") == crds.kind) definitions.push_back(backup.back());
    }
  }

  const kube::Ref admission{validating_webhooks, {.name = world_.first.webhook_configuration()}};
  const Json webhooks = at(must(world_.client().get(admission)).value(), "webhooks");
  must(world_.client().patch(admission, {{"webhooks", nullptr}}));
  for (const bool of_definitions : {false, true}) {
    for (const auto& [name, object] : objects) {
      if ((text_at(object, "kind") == crds.kind) != of_definitions) continue;
      const auto is_wiped = [&] {
        try_delete(object);
        if (!of_definitions) world_.try_patch(object, yaml("metadata: {finalizers: null}"));
        return !must(world_.client().get(world_.ref_of(object)));
      };
      EVENTUALLY(is_wiped());
    }
  }
  must(world_.client().patch(admission, {{"webhooks", webhooks}}));
  for (Operator* replica : {&world_.first, &world_.second}) replica->start();
  EVENTUALLY(world_.first.metric("leader_election_master_status") +
                 world_.second.metric("leader_election_master_status") ==
             1);

  std::ranges::shuffle(backup, random_);
  for (const Json& object : backup) {
    bring_back(object, definitions);
    std::this_thread::sleep_for(choose(100) * 1ms);
  }
}

}  // namespace

Steps steps_from_seed(unsigned seed, int count) {
  std::mt19937 random(seed);
  std::vector<const char*> urn;
  for (const Move& move : moves) urn.insert(urn.end(), static_cast<std::size_t>(move.weight), move.name);
  Steps steps(static_cast<std::size_t>(count));
  for (Step& step : steps)
    step = {urn[random() % urn.size()], static_cast<unsigned>(random() % 1000), random() % 3 == 0};
  return steps;
}

std::string steps_text(const Steps& steps) {
  Strings words;
  for (const Step& step : steps)
    words.push_back(fmt::format("{}:{}{}", step.move, step.choice, step.in_haste ? "!" : ""));
  return join(words, ",");
}

Steps parse_steps(const std::string& text) {
  Steps steps;
  for (const std::string& word : split(text, ',')) {
    const std::size_t colon = word.find(':');
    steps.push_back(
        {word.substr(0, colon), static_cast<unsigned>(std::stoul(word.substr(colon + 1))), word.ends_with('!')});
  }
  return steps;
}

void take(const Steps& steps) {
  Walker walker;
  walker.begin();
  for (const Step& step : steps) walker.take(step);
  walker.take({"live-value"});
  walker.end();
}

}  // namespace trimtab::walk
