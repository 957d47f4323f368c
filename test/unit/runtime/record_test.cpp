#include "runtime/engine/record.hpp"

#include "runtime/engine/concealment.hpp"
#include "runtime/kinds/kinds.hpp"
#include "support/expect.hpp"

namespace trimtab::runtime {
namespace {

using namespace test;

const RecordSpec counted{.lasting = [](const Json& status) { return status_fields(status, {"count"}); }};

Json object_with(const std::string& metadata, const std::string& status) {
  Json object = yaml(fmt::format("{{metadata: {{{}}}, status: {}}}", metadata, status));
  object["metadata"]["annotations"] =
      must(record_annotations({{"shop", "one"}, "old", yaml("{count: 3, other: 4}")}, counted, false));
  return object;
}

TEST_CASE("a record fills only a status that was never written, and only that of its own object") {
  const auto [metadata, status, expected] = GENERATE(table<const char*, const char*, const char*>({
      {"namespace: shop, name: one", "null", "{count: 3}"},
      {"namespace: shop, name: one", "{observedGeneration: -1}", "{count: 3}"},
      {"namespace: shop, name: one", "{count: 1}", "{count: 1}"},
      {"namespace: shop, name: one", "{phase: Ready}", "{phase: Ready}"},
      {"namespace: shop, name: two", "null", "{}"},
      {"namespace: other, name: one", "null", "{}"},
  }));
  CAPTURE(metadata, status);
  CHECK(recalled_status(object_with(metadata, status), counted) == yaml(expected));
}

TEST_CASE("a record tells of a restore by its UID, and one that cannot be read is an error") {
  CHECK(is_restored(object_with("namespace: shop, name: one, uid: new", "null"), counted));
  CHECK(!is_restored(object_with("namespace: shop, name: one, uid: old", "null"), counted));
  CHECK(!is_restored(object_with("namespace: shop, name: two, uid: new", "null"), counted));
  for (const char* text : {"{", "[]", R"({"name": "one"})"})
    CHECK(error_of(read_record({{"metadata", {{"annotations", {{record_annotation, text}}}}}}, counted))
              .is(reasons::record_unreadable));
  CHECK(!record_annotations({.status = {{"count", std::string(max_record_bytes, 'x')}}}, counted, false));
}

TEST_CASE("an event keeps the field and the rule, and loses the value in any spelling") {
  const std::string long_value = "a long value that a message may cut short somewhere";
  const std::vector<Json> values{
      yaml(R"({a: hunter2, b: 'say "hi" now', c: ab, d: 7, e: 123456, f: data, name: orders})"), long_value};
  const auto [message, expected] = GENERATE_REF(table<std::string, std::string>({
      {R"(spec.a: must match "^x", but is "hunter2")", R"(spec.a: must match "^x", but is (hidden))"},
      {"spec.d: must be at most 5, but is 7; more", "spec.d: must be at most 5, but is (hidden); more"},
      {R"(data: Invalid value: "aHVudGVyMg==": too long)", "(hidden): Invalid value: (hidden): too long"},
      {R"(conflicting values "ab" and "say \"hi\" now")", "conflicting values (hidden) and (hidden)"},
      {"port 123456 of pg://hunter2@orders in metadata", "port (hidden) of pg://(hidden)@orders in metadata"},
      {"got " + long_value.substr(0, 30), "got (hidden)"},
  }));
  CHECK(without_values(message, values, {"orders"}) == expected);
}

TEST_CASE("only an immutable field counts as one") {
  const auto [group, kind, path, message,
              expected] = GENERATE(table<const char*, const char*, const char*, const char*, bool>({
      {"batch", "Job", "spec.template", "Invalid value: {}: field is immutable", true},
      {"apps", "StatefulSet", "spec",
       "Forbidden: updates to statefulset spec for fields other than 'replicas' are forbidden", true},
      {"apps", "Deployment", "", "ValidatingAdmissionPolicy 'p' denied request: replicas may only grow", false},
      {"", "PersistentVolumeClaim", "spec.resources", "Forbidden: field can not be less than status.capacity", false},
      {"example.com", "Disk", "spec.class", "Invalid value: \"string\": is immutable", true},
      {"example.com", "Disk", "spec.class", "Invalid value: \"string\": failed rule: self == oldSelf", true},
      {"example.com", "Disk", "spec.size", "Invalid value: \"integer\": failed rule: self >= oldSelf", false},
      {"example.com", "Disk", "spec.size", "Invalid value: \"integer\": cannot be changed to a smaller one", false},
  }));
  CAPTURE(kind, message);
  CHECK(Kinds().of(group, kind).means_immutable({path, "FieldValueInvalid", message}) == expected);
}

}  // namespace
}  // namespace trimtab::runtime
