#pragma once

#include <optional>
#include <string>

#include "base/json.hpp"

// `@immutable()`, `@validate(...)`, `@formerly(...)` and `@deprecated(...)`.
namespace trimtab::platform {

inline constexpr Reason invalid_schema{"InvalidSchema"};

bool mentions_attributes(std::string_view text);

/// A source file, changed so that `cue def` prints each of these attributes, with its position. cue would drop one
/// that follows a definition, and tells no positions. Lines stay as they are. Nothing if the file has none.
std::optional<std::string> with_marked_attributes(const std::string& path, std::string_view text);

struct SchemaAttribute {
  enum class Kind : std::uint8_t { Immutable, Validate, Formerly, Deprecated };
  Kind kind = Kind::Immutable;
  std::string position;  ///< Such as "module.cue:3".
  std::string rule;
  std::string message;
  Strings former_path;

  /// "<position>: @<name> <words>".
  std::string remark(std::string_view words) const;
  Error refusal(std::string_view words) const { return terminal_error(invalid_schema, remark(words)); }
};

/// For an attribute whose name looks like a slip of one of these, a warning.
std::optional<std::string> misspelling_in(std::string_view text);

/// Nothing if it is some other tool's.
Result<std::optional<SchemaAttribute>> read_attribute(std::string_view text);

}  // namespace trimtab::platform
