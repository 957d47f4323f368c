#include "families/platform/cue/schema.hpp"

#include <random>

#include "families/platform/api/crd.hpp"
#include "families/platform/api/defaults.hpp"
#include "families/platform/api/renames.hpp"
#include "families/platform/api/schema_change.hpp"
#include "families/platform/cue/attributes.hpp"
#include "families/platform/cue/cue.hpp"
#include "families/platform/cue/cue_syntax.hpp"
#include "support/expect.hpp"

namespace trimtab::platform {
namespace {

using namespace test;

Result<Module> module_of_text(const std::string& text) {
  return Cue({.deadline = patience}).load(must(snapshot_of(TextMap{{"module.cue", text}})), {});
}

/// The fields are on line 2.
Result<Module> module_with_input(const std::string& fields) {
  return module_of_text("#Render: {}\n#Input: {" + fields + "}");
}

Json schema_with_input(const std::string& fields) { return must(module_with_input(fields)).schema; }

Result<ExtractedSchema> schema_without_cue(const std::string& text, const char* name) {
  return structural_schema(text, name, SchemaUse::Spec, [](const std::string&) { return Result<Json>(); });
}

TEST_CASE("a schema keeps descriptions, defaults, enums, bounds, patterns, maps and lists") {
  const Json schema = without_notes(must(module_of_text(must(read_file("test/unit/platform/demanding.cue")))).schema);
  CHECK(schema["required"] == yaml("[image, owner]"));
  const Json expected = yaml(R"(
image: {type: string, pattern: '^\w+$', minLength: 2}
port: {type: integer, description: Where it listens., default: 80, minimum: 0, exclusiveMinimum: true,
       maximum: 65536, exclusiveMaximum: true}
owner: {type: string}
mode: {type: string, enum: [plain, tls], default: plain}
certificate: {type: string}
size: {type: string, default: 1Gi, pattern: '^[0-9]+Gi$'}
host: {type: string}
args: {type: array, items: {type: string}, default: [serve]}
env:
  type: array
  maxItems: 8
  items: {type: object, required: [name],
          properties: {name: {type: string, minLength: 1}, value: {type: string}}}
labels: {type: object, additionalProperties: {type: string}}
resources: {type: object, default: {}, properties: {cpu: {type: string, default: "1"}}}
target: {x-kubernetes-int-or-string: true}
ratio: {type: number, minimum: -0.5}
note: {type: string, nullable: true}
open: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {a: {type: integer}}}
any: {x-kubernetes-preserve-unknown-fields: true, nullable: true}
tree:
  type: object
  required: [name]
  properties:
    name: {type: string}
    children: {type: array, items: {x-kubernetes-preserve-unknown-fields: true, nullable: true}}
volume:
  type: object
  default: {kind: memory}
  properties: {kind: {type: string, enum: [disk, memory]}, gigabytes: {type: integer}}
)");
  for (const auto& [name, member] : expected.items()) {
    INFO(name);
    CHECK(at(schema, "properties", name) == member);
  }
}

TEST_CASE("a literal is a choice of its own only if the pattern beside it does not take it") {
  const Json fields = schema_with_input(R"(taken: =~"^\\d+$" | *"1", other: *"auto" | =~"^\\d+$")")["properties"];
  CHECK(without_notes(at(fields, "taken")) == yaml(R"({type: string, default: "1", pattern: '^\d+$'})"));
  CHECK(at(fields, "other", "anyOf") == yaml(R"([{enum: [auto]}, {pattern: '^\d+$'}])"));
}

TEST_CASE("mangled text gives a schema or an error, and nothing worse") {
  const std::string sound = must(read_file("test/unit/platform/demanding.cue")) +
                            R"cue(#Input: {a: int @immutable() @formerly(b.c), @validate(rule="self.a > 1")})cue";
  REQUIRE(schema_without_cue(sound, "#Input").has_value());
  std::mt19937 random(4);  // NOLINT(bugprone-random-generator-seed): to be repeatable
  for (int round = 0; round < 120; ++round) {
    std::string text = sound;
    for (int edit = 0; edit < 3; ++edit) text[random() % text.size()] = sound[random() % sound.size()];
    if (round % 4 == 0) text.resize(random() % text.size());
    INFO(text);
    const auto read = schema_without_cue(with_marked_attributes("a.cue", text).value_or(text), "#Input");
    REQUIRE((read ? text_at(read->schema, "type") == "object" : read.error().terminal));
  }
  CHECK(error_of(parse_cue("#Input: " + std::string(100'000, '['))).terminal);
}

TEST_CASE("syntax that only cue can read leaves the whole spec to the render") {
  const ExtractedSchema read = must(schema_without_cue("#Input: {try {a: b?} else {a: 1} ~ }", "#Input"));
  CHECK(true_at(read.schema, "x-kubernetes-preserve-unknown-fields"));
  CHECK(read.warnings.size() == 1);
  CHECK(error_of(schema_without_cue("#Input: {a: int @immutable(), ~ }", "#Input")).terminal);
}

TEST_CASE("a schema that is too large for a CRD leaves its deepest fields to the render") {
  std::string doubling = "#D0: {a: int}\n";
  for (int level = 1; level < 25; ++level) doubling += fmt::format("#D{0}: {{a: #D{1}, b: #D{1}}}\n", level, level - 1);
  const Json schema = must(schema_without_cue(doubling, "#D24")).schema;
  CHECK(text_at(schema, "properties", "a", "properties", "b", "type") == "object");
  CHECK(to_text(without_notes(schema)).size() < 400'000);
}

TEST_CASE("a bad use of an attribute is refused with its line and the remedy") {
  const auto [fields, words] = GENERATE(table<std::string, std::string>({
      {"a: int @immutable(yes)", "takes no arguments"},
      {"a: [...{b: int @immutable()}]", "spec.a[].b"},
      {"a: _ @immutable()", "give it one type"},
      {R"(a: int @validate("self > 1"))", "takes only rule and message"},
      {R"(a: int @validate(message="no"))", "has no rule"},
      {R"(a: int, b: bool, if b {a: _ @validate(rule="self > 1")})", "only under a condition"},
      {"a: int @formerly()", "takes one path"},
      {"a: int @formerly(b), b: int", "spec.b, which is still a field"},
      {"a: int @formerly(c), b: int @formerly(c)", "as another field does"},
      {"a: int @formerly(b.c), b: int", "no struct"},
  }));
  const Error error = error_of(module_with_input(fields));
  CHECK(error.reason == "InvalidSchema");
  CHECK_THAT(error.message, ContainsSubstring("module.cue:2: @") && ContainsSubstring(words));
}

TEST_CASE("an attribute that can have no effect is warned of") {
  CHECK_THAT(join(must(module_with_input("a: string | {b: int @immutable()}")).warnings, "\n"),
             ContainsSubstring("module.cue:2: @immutable has no effect"));
  CHECK(must(module_with_input("a: int @imutable() @go(A), b: int @imutable()")).warnings ==
        Strings{"the attribute @imutable has no effect; did you mean @immutable?"});
}

TEST_CASE("a rename breaks nothing, and each revision gets the value under its own name") {
  const auto [was, now, old_spec, new_spec] = GENERATE(table<std::string, std::string, std::string, std::string>({
      {"size: *1 | int", "disk: *1 | int @formerly(size)", "{size: 2}", "{disk: 2}"},
      {"size: int", "db: disk: int @formerly(size)", "{size: 2}", "{db: {disk: 2}}"},
      {"db: size: int", "disk: int @formerly(db.size)", "{db: {size: 2}}", "{disk: 2}"},
      {R"("a-b": int)", "c: int @formerly(a-b)", "{a-b: 2}", "{c: 2}"},
      {"l: [...{a: int}]", "l: [...{b: int @formerly(a)}]", "{l: [{a: 1}, {a: 2}]}", "{l: [{b: 1}, {b: 2}]}"},
      {"db: {a: int, k: int}", "store: {b: int @formerly(db.a), k: int} @formerly(db)", "{db: {a: 1, k: 2}}",
       "{store: {b: 1, k: 2}}"},
      {R"(a: int, @validate(rule="self.a > 0"))", R"(b: int @formerly(a), @validate(rule="self.b > 0"))", "{a: 1}",
       "{b: 1}"},
  }));
  INFO(now);
  const Json earlier = schema_with_input(was);
  const Json later = schema_with_input(now);
  CHECK(breaking_changes(earlier, later) == Strings());
  CHECK(must(spec_for(yaml(old_spec), later)) == yaml(new_spec));
  CHECK(must(spec_for(yaml(new_spec), later)) == yaml(new_spec));

  const Json crd = build_crd({.key = {"a", "app"}, .versions = {{"v1"}}}, accepting_both(later, earlier));
  CHECK_THAT(to_text(crd), ContainsSubstring("Deprecated") && !ContainsSubstring("x-trimtab"));
  const Json rolled_back = with_renames(earlier, crd);
  CHECK(must(spec_for(yaml(old_spec), rolled_back)) == yaml(old_spec));
  CHECK(breaking_changes(later, earlier) == Strings());
  CHECK(must(spec_for(yaml(new_spec), rolled_back)) == yaml(old_spec));
}

TEST_CASE("two names of one field must agree") {
  const Json schema = schema_with_input("disk: int @formerly(size)");
  CHECK(must(spec_for(yaml("{size: 1, disk: 1}"), schema)) == yaml("{disk: 1}"));
  const Error error = error_of(spec_for(yaml("{size: 1, disk: 2}"), schema));
  CHECK(error.reason == "InvalidInput");
  CHECK_THAT(error.message, ContainsSubstring("spec.disk") && ContainsSubstring("spec.size"));
}

TEST_CASE("a new rule, or an old name that is dropped, is a breaking change") {
  const Json renamed = schema_with_input("b: int @formerly(a)");
  CHECK(breaking_changes(renamed, schema_with_input("b?: int")) == Strings{"spec.a is removed"});
  const Json ruled = schema_with_input(R"(b?: int @validate(rule="self > 0"))");
  const Json free = schema_with_input("b?: int");
  CHECK(breaking_changes(free, ruled) == Strings{"spec.b has a new rule"});
  CHECK(breaking_changes(free, accepting_both(ruled, free)) == Strings());
}

}  // namespace
}  // namespace trimtab::platform
