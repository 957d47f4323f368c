#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "base/time.hpp"

namespace trimtab {

/// All that is wrong or doubtful about one input, each as "<path>: <what would be right>".
struct Problems {
  Strings errors;
  Strings warnings;

  /// A terminal error that lists the errors, if there are any.
  Result<> verdict(std::string reason) const;
};

/// A value that a user wrote, with its path. Reading a wrong one records the problem and gives a harmless default,
/// so a decoder is straight-line code and reports every mistake at once. Null counts as absent.
/// The value and the problems must outlive the field.
class Field {
 public:
  Field(const Json& value, Problems& problems, std::string path = "")
      : value_(&value), problems_(&problems), path_(std::move(path)) {}

  Field operator[](std::string_view key) const;
  std::vector<Field> items() const;
  std::vector<std::pair<std::string, Field>> members() const;

  /// A value that is made from this one, and whose problems are reported here.
  Field holding(const Json& value) const { return {value, *problems_, path_}; }

  bool present() const { return !value_->is_null(); }
  const Json& json() const { return *value_; }
  const std::string& path() const { return path_; }

  /// Refuses an absent value and empty text.
  Field required() const;

  /// `fallback` stands in for absent or empty text.
  std::string text(std::string_view fallback = "") const;
  std::string one_of(const Strings& choices, std::string_view fallback = "") const;
  Strings texts() const;
  TextMap text_map() const;
  bool boolean(bool fallback = false) const;
  std::optional<std::int64_t> integer(std::int64_t least = std::numeric_limits<std::int64_t>::min(),
                                      std::int64_t most = std::numeric_limits<std::int64_t>::max()) const;
  std::optional<Duration> duration() const;

  void refuse(std::string_view why) const;
  void warn(std::string_view why) const;

  /// The value of a parse of this field, whose failure becomes this field's problem.
  template <class T>
  std::optional<T> accept(Result<T> parsed) const {
    if (parsed) return *std::move(parsed);
    refuse(parsed.error().message);
    return std::nullopt;
  }

 private:
  /// Whether there is a value to read. One that is present but not of the right type is refused.
  bool holds(bool right_type, std::string_view type_name) const;

  const Json* value_;
  Problems* problems_;
  std::string path_;
};

/// Runs `decoder(Field)` over a whole object. Its problems become one terminal error under `reason`.
template <class Decoder>
auto decode(const Json& object, std::string reason, const Decoder& decoder)
    -> Result<std::invoke_result_t<Decoder, const Field&>> {
  Problems problems;
  auto decoded = decoder(Field(object, problems));
  TRY_VOID(problems.verdict(std::move(reason)));
  return decoded;
}

}  // namespace trimtab
