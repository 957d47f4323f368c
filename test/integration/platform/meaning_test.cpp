#include <catch2/generators/catch_generators_range.hpp>
#include <ranges>

#include "families/platform/api/crd.hpp"
#include "families/platform/api/defaults.hpp"
#include "families/platform/cue/batch.hpp"
#include "kube/object.hpp"
#include "module_generator.hpp"
#include "support/sandbox.hpp"

namespace trimtab::platform {
namespace {

using namespace test;

/// A module, its CRD on the real API server, and `cue` itself to compare with.
class MeaningTrial : public Sandbox {
 public:
  explicit MeaningTrial(const TextMap& files) : module_(must(cue_.load(must(snapshot_of(files)), {}))) {
    const Json crd =
        build_crd({.key = {ns(), "app"}, .instances = kind_, .versions = {{kind_.version}}}, module_.schema);
    must(client().create(kube::builtin::crds, crd));
    await(kube::builtin::crds, kind_.full_name(),
          [](const Json& live) { return kube::condition_holds(at(live, "status"), "Established"); });
    EVENTUALLY(client().list({kind_, ns()}).has_value());
    for (const auto& [path, content] : files) {
      std::filesystem::create_directories((folder_.path() / path).parent_path());
      must(write_file(folder_.path() / path, content));
    }
  }
  MeaningTrial(const MeaningTrial&) = delete;
  ~MeaningTrial() { std::ignore = client().remove({kube::builtin::crds, {.name = kind_.full_name()}}, ""); }

  /// The spec as the API server would store it.
  Result<Json> stored(const Json& spec) const {
    Json instance = kube::new_object(kind_, {ns(), "a"});
    instance["spec"] = spec;
    TRY(const Json reply, client().apply(ref(kind_, "a"), instance, {.dry_run = true}));
    return at(reply, "spec");
  }

  /// What `cue export` makes of each spec; empty if it refuses.
  Strings by_cue(const std::vector<Json>& specs) const {
    must(write_file(folder_.path() / "specs.json", to_text({{"specs", specs}})));
    const char* expression = "[for spec in specs {*json.Marshal(#Input & spec) | \"\"}]";
    const Finished finished = must(run_process({.arguments = {"cue", "export", ".", "specs.json", "-e", expression},
                                                .environment = {{"HOME", folder_.path()}},
                                                .folder = folder_.path()},
                                               {.deadline = patience}));
    return strings_of(must(parse_json(output_of(finished)))) | std::views::transform(canonical) |
           std::ranges::to<Strings>();
  }

  /// What the module gets for each stored spec, or "refused: <why>".
  Strings by_trimtab(const std::vector<Json>& specs) {
    Strings meanings(specs.size());
    auto left = std::ranges::to<std::vector>(std::views::iota(std::size_t{0}, specs.size()));
    while (!left.empty()) {
      std::vector<Json> inputs;
      inputs.reserve(left.size());
      for (const std::size_t index : left)
        inputs.push_back({{"metadata", {{"name", "a"}}}, {"spec", must(spec_for(specs[index], module_.schema))}});
      const auto rendered = must(render_batch(cue_, module_, inputs, {}));
      for (const auto& [index, result] : std::views::zip(std::exchange(left, {}), rendered)) {
        if (result.standing == Rendered::Standing::Untried) left.push_back(index);
        meanings[index] = result.output ? canonical(text_of(at(*result.output, "nodes").at(0)))
                                        : "refused: " + result.output.error().message;
      }
    }
    return meanings;
  }

 private:
  /// With its keys in order. 1 and 1.0 stay apart.
  static std::string canonical(const std::string& text) { return text.empty() ? "" : to_text(must(parse_json(text))); }

  Cue cue_{{.deadline = patience, .memory_mib = 1024}};
  Module module_;
  kube::Resource kind_{ns() + ".example.com", "v1", "App", "apps"};
  TemporaryFolder folder_ = must(TemporaryFolder::make());
};

/// What is stored when a spec is made without one of its section's fields, and is then given it: the defaults of the
/// first version stay.
std::optional<Json> stored_after_edit(const MeaningTrial& trial, const Json& spec, std::size_t choice) {
  const Json& section = spec.front();
  if (section.empty()) return std::nullopt;
  const auto field = std::next(section.begin(), static_cast<std::ptrdiff_t>(choice % section.size()));
  Json earlier = spec;
  earlier.front().erase(field.key());
  auto stored = trial.stored(earlier);
  if (!stored) return std::nullopt;
  stored->front()[field.key()] = *field;
  return std::optional<Json>(std::in_place, must(trial.stored(*stored)));
}

void compare_with_cue(ModuleGenerator& generator, std::size_t count) {
  INFO(generator.files().at("module.cue"));
  MeaningTrial trial(generator.files());
  std::vector<Json> specs;
  std::generate_n(std::back_inserter(specs), count, [&] { return generator.spec(); });
  const Strings meanings = trial.by_cue(specs);
  CHECK(std::ranges::count(meanings, "") < std::ssize(specs) * 3 / 4);

  std::vector<Json> stored;
  std::vector<std::size_t> origins;
  for (std::size_t index = 0; index < specs.size(); ++index) {
    INFO(to_text(specs[index]));
    const auto reply = trial.stored(specs[index]);
    if (meanings[index].empty() && !reply) continue;
    stored.push_back(must(reply));
    origins.push_back(index);
    if (meanings[index].empty()) continue;
    if (const auto edited = stored_after_edit(trial, specs[index], index)) {
      stored.push_back(*edited);
      origins.push_back(index);
    }
  }
  for (const auto& [spec, origin, meaning] : std::views::zip(stored, origins, trial.by_trimtab(stored))) {
    INFO("given " << to_text(specs[origin]) << "\nstored " << to_text(spec) << "\nmeans " << meaning);
    CHECK(meanings[origin] == (meaning.starts_with("refused: ") ? "" : meaning));
  }
}

/// `TRIMTAB_SCHEMA_SEEDS` is how many to try in place of the quick sample.
unsigned schema_seeds(unsigned sample) {
  return static_cast<unsigned>(
      parse_integer(environment_variable("TRIMTAB_SCHEMA_SEEDS").value_or("")).value_or(sample));
}

/// `TRIMTAB_SCHEMA_SEED` is the first of them.
unsigned first_schema_seed() {
  return static_cast<unsigned>(parse_integer(environment_variable("TRIMTAB_SCHEMA_SEED").value_or("")).value_or(0));
}

TEST_CASE("an instance means what cue says it means") {
  const auto [input, spec, meaning] = GENERATE(table<std::string, std::string, std::string>({
      {"ratio: *1.0 | float", "{}", R"({"ratio":1.0})"},
      {"ratio: *1.0 | float", R"({"ratio": 2.0})", R"({"ratio":2.0})"},
      {"web: #L & {port: 443}", "{}", R"({"web":{"port":443}})"},
      {"cache: *null | {size: *1 | int}", "{}", R"({"cache":null})"},
      {R"(tier: *"dev" | string, replicas: *1 | int, if tier == "prod" {replicas: 3})", R"({"tier": "prod"})",
       R"({"replicas":3,"tier":"prod"})"},
      {"v: string, meta: #M & {#Version: v}", R"({"v": "1"})", R"({"meta":{"version":"1"},"v":"1"})"},
  }));
  MeaningTrial trial({{"module.cue", fmt::format(R"(package a
import "encoding/json"
#L: port: *80 | int
#M: {{#Version: string, version: string & #Version}}
#Input: {{{}}}
#Render: {{input: _, output: nodes: [json.Marshal(input.spec)]}})",
                                                 input)}});
  const Json given = must(parse_json(spec));
  CHECK(trial.by_cue(std::vector(1, given)) == Strings{meaning});
  CHECK(trial.by_trimtab(std::vector(1, must(trial.stored(given)))) == Strings{meaning});
}

TEST_CASE("generated instances mean the same through the CRD as to cue") {
  const unsigned seed = first_schema_seed() + GENERATE(range(0U, schema_seeds(3)));
  INFO("seed " << seed);
  ModuleGenerator generator(seed, 14, 0);
  compare_with_cue(generator, 60);
}

TEST_CASE("generated instances of large modules with vendored types mean the same through the CRD as to cue") {
  const unsigned seed = first_schema_seed() + GENERATE(range(0U, (schema_seeds(1) + 4) / 5));
  INFO("seed " << seed);
  ModuleGenerator generator(1000 + seed, 30, 200);
  compare_with_cue(generator, 40);
}

}  // namespace
}  // namespace trimtab::platform
