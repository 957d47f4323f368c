#include <random>

#include "families/platform/api/schema_change.hpp"
#include "fixture.hpp"

namespace trimtab::platform {
namespace {

/// Small schemas, edits of them, and values from a range so narrow that they meet every bound.
class SchemaDice {
 public:
  explicit SchemaDice(unsigned seed) : random_(seed) {}

  Json schema(int depth) {
    const Strings types{"integer", "number", "string", "boolean", "array", "object", "object"};
    Json made = {{"type", types[below(depth == 0 ? 4 : types.size())]}};
    if (made["type"] == "array") made["items"] = schema(depth - 1);
    if (made["type"] == "object" && below(3) == 0) made["additionalProperties"] = schema(depth - 1);
    if (made["type"] == "object" && made.size() == 1)
      made["properties"] = {{"a", schema(depth - 1)}, {"b", schema(depth - 1)}};
    for (auto count = below(3); count > 0; --count) constrain(made);
    return made;
  }

  void edit(Json& old) {
    Json* inner = old.contains("properties") ? &old["properties"].front() : nullptr;
    for (const char* key : {"items", "additionalProperties"}) {
      if (old.contains(key)) inner = &old[key];
    }
    const std::size_t choice = below(10);
    if (inner != nullptr && choice < 4) {
      edit(*inner);
    } else if (choice == 4) {
      old = schema(1);
    } else if (choice == 5 && old.contains("properties")) {
      old["properties"][below(2) == 0 ? "b" : "c"] = schema(0);
    } else if (choice == 6 && old.contains("properties") && !old.contains("required")) {
      old["properties"].erase("b");
    } else {
      constrain(old);
    }
  }

  Json value(const Json& of) {
    const std::string type = text_at(of, "type");
    if (true_at(of, "nullable") && below(4) == 0) return nullptr;
    if (type == "integer") return below(5);
    if (type == "number") return static_cast<double>(below(9)) / 2;
    if (type == "string") return std::string(below(5), below(2) == 0 ? 'a' : 'b');
    if (type == "boolean") return below(2) == 0;
    Json made = type == "array" ? Json::array() : Json::object();
    for (const char* key : {"a", "b", "c"}) {
      if (below(3) == 0) continue;
      if (type == "array") {
        made.push_back(value(at(of, "items")));
      } else if (const Json& member =
                     of.contains("properties") ? at(of, "properties", key) : at(of, "additionalProperties");
                 !member.is_null()) {
        made[key] = value(member);
      } else if (true_at(of, "x-kubernetes-preserve-unknown-fields")) {
        made[key] = below(2) == 0 ? Json("text") : Json({{"deep", 1}});
      }
    }
    return made;
  }

 private:
  std::size_t below(std::size_t limit) { return random_() % limit; }

  /// Sets or clears one keyword.
  void constrain(Json& of) {
    const std::string type = text_at(of, "type");
    Json choices = {{"nullable", true}};
    if (type == "integer" || type == "number") {
      choices.update({{"minimum", below(3)},
                      {"maximum", 2 + below(3)},
                      {"enum", {1, 2 + below(2)}},
                      {"multipleOf", 1 + below(2)}});
      if (of.contains("minimum")) choices["exclusiveMinimum"] = true;
    }
    if (type == "string")
      choices.update(
          {{"minLength", below(3)}, {"maxLength", 2 + below(3)}, {"pattern", below(2) == 0 ? "^a*$" : "^b*$"}});
    if (type == "array") choices.update({{"minItems", below(3)}, {"maxItems", 1 + below(3)}});
    if (type == "object") choices.update({{"minProperties", below(2)}, {"maxProperties", 1 + below(3)}});
    if (of.contains("properties"))
      choices.update({{"required", Strings{"a"}}, {"x-kubernetes-preserve-unknown-fields", true}});
    const auto chosen = std::next(choices.begin(), static_cast<std::ptrdiff_t>(below(choices.size())));
    if (of.contains(chosen.key()) && below(2) == 0) {
      of.erase(chosen.key());
    } else {
      of[chosen.key()] = *chosen;
    }
    if (!of.contains("minimum")) of.erase("exclusiveMinimum");
  }

  std::mt19937 random_;
};

kube::Resource serve_fields(const Sandbox& world, const std::string& kind, const Json& fields) {
  const kube::Resource resource{world.ns() + ".example.com", "v1", kind, lowercase(kind) + "s"};
  Json crd = kube::new_object(crds, {.name = resource.full_name()});
  crd["spec"] =
      yaml(fmt::format("{{group: {}, scope: Namespaced, names: {{kind: {}, plural: {}}}, versions: [{{name: v1, "
                       "served: true, storage: true}}]}}",
                       resource.group, kind, resource.plural));
  crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"] = {
      {"type", "object"}, {"properties", {{"spec", {{"type", "object"}, {"properties", fields}}}}}};
  must(world.client().create(crds, crd));
  EVENTUALLY(world.client().list({resource, world.ns()}).has_value());
  return resource;
}

/// What the API server stores of that spec, once the fields that it refuses are taken out.
Json accepted_part(const Sandbox& world, const kube::Resource& resource, Json spec) {
  while (true) {
    Json object = kube::new_object(resource, {world.ns(), "trial"});
    object["spec"] = spec;
    const auto stored = world.client().dry_run().create(resource, object);
    if (stored) return at(*stored, "spec");
    const std::size_t before = spec.size();
    for (const std::string& word : split(stored.error().message, '.')) spec.erase(word.substr(0, 4));
    for (const FieldError& field : stored.error().fields)
      spec.erase(field.path.substr(std::min<std::size_t>(5, field.path.size()), 4));
    INFO(stored.error().message);
    REQUIRE(spec.size() < before);
  }
}

TEST_CASE_METHOD(Sandbox, "what was valid before a change that is not called breaking is valid after it, and whole") {
  const unsigned seed = GENERATE(0U, 1U, 2U);
  SchemaDice dice(seed);
  Json before;
  Json after;
  for (int number = 100; number < 500; ++number) {
    const Json old = dice.schema(2);
    Json edited = old;
    dice.edit(edited);
    if (edited == old || !breaking_changes(old, edited).empty()) continue;
    before[fmt::format("f{}", number)] = old;
    after[fmt::format("f{}", number)] = edited;
  }
  REQUIRE(before.size() > 50);
  const kube::Resource olds = serve_fields(*this, "Old", before);
  const kube::Resource news = serve_fields(*this, "New", after);
  std::size_t compared = 0;
  for (int round = 0; round < 25; ++round) {
    Json spec;
    for (const auto& [name, schema] : before.items()) spec[name] = dice.value(schema);
    const Json stored = accepted_part(*this, olds, spec);
    const Json kept = accepted_part(*this, news, stored);
    for (const auto& [name, value] : stored.items()) {
      INFO("seed " << seed << ": " << to_text(before[name]) << " became " << to_text(after[name]));
      REQUIRE(at(kept, name) == value);
      ++compared;
    }
  }
  CHECK(compared > 500);
}

}  // namespace
}  // namespace trimtab::platform
