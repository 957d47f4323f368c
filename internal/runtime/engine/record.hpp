#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/json.hpp"
#include "kube/resource.hpp"

// The one record that outlasts a restore. A backup drops status and UIDs, so the part of a status that cannot be worked
// out again is mirrored into an annotation. That fills only a status which has never been written: otherwise the status
// is the truth. Whoever may create the object can forge it, so it may add holds and must justify nothing.
namespace trimtab::runtime {

/// `{namespace, name, uid, status}`, as JSON.
inline constexpr const char* record_annotation = "trimtab.dev/record";
/// Half of what an object's annotations may take together.
inline constexpr std::size_t max_record_bytes = std::size_t{128} << 10U;

namespace reasons {
inline constexpr Reason record_unreadable{"RecordLost"};
}  // namespace reasons

struct Record {
  kube::Key key;
  std::string uid;  ///< Another than its object's, if that has come out of a backup.
  Json status;
  bool converted = false;  ///< It is from the annotations of format 2.
};

/// What a controller wants to outlast a restore.
struct RecordSpec {
  /// The part of a status that must; see `status_fields`. With none there is no annotation.
  std::function<Json(const Json& status)> lasting;
  /// Reads format 2, which had an annotation of its own for each kind. Nothing if the object has none.
  std::function<Result<std::optional<Record>>(const Json& object)> convert;
  Strings converted_annotations;  ///< They go when the record is written.
  bool awaits_others = false;     ///< The rest of a backup matters to it, so its restore lasts until `end_restore`.
};

/// Those of the named members that a status has. "a.b" names a member of a member, and "conditions.Type" a condition.
Json status_fields(const Json& status, const Strings& names);

/// Nothing if the object has none, or is a copy of one in another namespace or under another name.
Result<std::optional<Record>> read_record(const Json& object, const RecordSpec& spec);
Error unreadable_record(std::string_view annotation = record_annotation);

/// Whether the status is absent or the CRD's default, or only says that the record cannot be read.
bool is_unwritten(const Json& status);
/// Whether it is from a backup, and its controller is not done with that.
bool is_restored(const Json& object, const RecordSpec& spec);

/// The status that the object has, or will have once it has been filled from its record.
Json recalled_status(const Json& object, const RecordSpec& spec);
Json recalled_status(const Json& object, const RecordSpec& spec, const std::optional<Record>& record);

/// The annotations that mirror a status. An empty value stands for one that must go.
Result<TextMap> record_annotations(const Record& record, const RecordSpec& spec, bool restored);

}  // namespace trimtab::runtime
