#pragma once

#include <string>
#include <string_view>

#include "base/json.hpp"

// A chart's sketch is the chart with a stand-in for each function that gives another result in each run, such as
// randAlphaNum, genCA and now. A stand-in depends on its arguments alone. So where a render of the sketch differs from
// a real one, the chart has made a value up; and where two renders of the sketch differ, something real has changed.
namespace trimtab::platform {

/// The chart's files that differ in its sketch, and the one that it adds. That is all, if it leaves nothing to chance.
TextMap sketch_of(const TextMap& files);
/// The same for values, which a chart may pass through `tpl`.
Json sketch_of_values(Json values);

/// The template with `keys` giving its result in order. Go's order changes from run to run, and would roll pods.
std::string with_sorted_keys(std::string_view text);

bool is_template(const std::string& path);

// What a sketch has in place of chance. The first is a pattern, which also finds base64 that has a stand-in within it.
inline constexpr const char* stand_in_pattern =
    "QQQQ(?:cert|hash)[0-9a-f]{52}|[A-Za-z0-9+/]*UVFR[A-Za-z0-9+/]*=*|[Qq]{4,}|7{4,}";
inline constexpr std::string_view random_characters = "Qq7";
/// It is followed by 16 digits that tell the family, and then by the recipe.
inline constexpr std::string_view certificate_stand_in = "QQQQcert";
/// It ends in 1 if what is hashed is itself made up.
inline constexpr std::string_view hash_stand_in = "QQQQhash";
bool has_stand_in_time(std::string_view text);

}  // namespace trimtab::platform
