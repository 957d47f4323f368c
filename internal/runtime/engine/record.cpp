#include "runtime/engine/record.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kube/conditions.hpp"
#include "kube/object.hpp"

namespace trimtab::runtime {

Json status_fields(const Json& status, const Strings& names) {
  Json fields = Json::object();
  for (const std::string& name : names) {
    const Strings path = split(name, '.');
    if (path.front() == "conditions") {
      const auto condition = kube::Condition::of(kube::find_condition(status, path.back()));
      if (condition.type.empty()) continue;
      fields["conditions"].push_back({{"type", condition.type},
                                      {"status", at(kube::find_condition(status, path.back()), "status")},
                                      {"reason", condition.reason},
                                      {"message", truncate(condition.message, 4096)}});
    } else if (const Json& outer = at(status, path.front()); path.size() == 1 && !outer.is_null()) {
      fields[name] = outer;
    } else if (path.size() == 2 && !at(outer, path.back()).is_null()) {
      fields[path.front()][path.back()] = at(outer, path.back());
    }
  }
  return fields;
}

Error unreadable_record(std::string_view annotation) {
  return terminal_error(reasons::record_unreadable,
                        fmt::format("the annotation {} cannot be read, so what has been done for this object is "
                                    "unknown; restore the annotation, or remove it to start afresh",
                                    annotation));
}

Result<std::optional<Record>> read_record(const Json& object, const RecordSpec& spec) {
  if (!spec.lasting) return std::nullopt;
  const std::string text = kube::annotation_of(object, record_annotation);
  const Json stored = text.empty() ? Json() : parse_json(text).value_or(Json());
  std::optional<Record> record;
  if (at(stored, "status").is_object() && stored.contains("name")) {
    record = {{text_at(stored, "namespace"), text_at(stored, "name")}, text_at(stored, "uid"), at(stored, "status")};
  } else if (spec.convert) {
    TRY(record, spec.convert(object));
    if (record) record->converted = true;
  }
  if (!record && !text.empty()) return unreadable_record();
  if (record && record->key != kube::key_of(object)) record.reset();
  return record;
}

bool is_unwritten(const Json& status) {
  return status.size() == status.count("observedGeneration") ||
         kube::Condition::of(kube::find_condition(status, "Ready")).is(reasons::record_unreadable);
}

bool is_restored(const Json& object, const RecordSpec& spec) {
  const auto record = read_record(object, spec);
  if (!record) return is_unwritten(at(object, "status"));
  return *record && (*record)->uid != kube::uid_of(object);
}

Json recalled_status(const Json& object, const RecordSpec& spec) {
  return recalled_status(object, spec, read_record(object, spec).value_or(std::nullopt));
}

Json recalled_status(const Json& object, const RecordSpec& spec, const std::optional<Record>& record) {
  const Json& stored = at(object, "status");
  Json status = is_unwritten(stored) ? Json::object() : stored;
  if (!record || !(record->converted || is_unwritten(stored))) return status;
  const Json lasting = spec.lasting(record->status);
  for (const auto& [name, value] : lasting.items()) {
    if (name != "conditions") status.emplace(name, value);
  }
  for (const Json& condition : at(lasting, "conditions")) {
    if (kube::find_condition(status, text_at(condition, "type")).is_null())
      kube::set_condition(status, kube::Condition::of(condition), kube::generation_of(object));
  }
  return status;
}

Result<TextMap> record_annotations(const Record& record, const RecordSpec& spec, bool restored) {
  TextMap annotations;
  if (!spec.lasting) return annotations;
  for (const std::string& name : spec.converted_annotations) annotations[name] = "";
  std::string& text = annotations[record_annotation];
  if (const Json lasting = spec.lasting(record.status); !lasting.empty() || restored) {
    text = to_text({{"namespace", record.key.ns}, {"name", record.key.name}, {"uid", record.uid}, {"status", lasting}});
  }
  if (text.size() <= max_record_bytes) return annotations;
  return terminal_error("RecordTooLarge", fmt::format("what must outlast a restore takes {} KiB, and may take {}",
                                                      text.size() >> 10U, max_record_bytes >> 10U));
}

}  // namespace trimtab::runtime
