#pragma once

#include <string>
#include <string_view>

#include "base/result.hpp"

// Whole texts, in memory. Unpacking refuses, with a terminal error, what is damaged or expands past `limit` bytes.
namespace trimtab::platform {

inline bool is_gzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

Result<std::string> gunzip(std::string_view bytes, std::size_t limit);

/// It finds repetitions that are megabytes apart, as in the versions of one API.
Result<std::string> zstd_compress(std::string_view bytes);
Result<std::string> zstd_decompress(std::string_view bytes, std::size_t limit);

}  // namespace trimtab::platform
