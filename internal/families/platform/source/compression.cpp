#include "families/platform/source/compression.hpp"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include <array>
#include <memory>

#include "base/system.hpp"
#include "base/text.hpp"

namespace trimtab::platform {
namespace {

constexpr int gzip_framing = MAX_WBITS + 16;

Error damaged_stream() { return terminal_error("InvalidArchive", "the archive is damaged"); }

Error expands_past(std::size_t limit) {
  return terminal_error("ModuleTooLarge", fmt::format("the archive expands past {} MiB", limit / mebibyte));
}

z_stream stream_over(std::string_view bytes) {
  return {.next_in = reinterpret_cast<const Bytef*>(bytes.data()), .avail_in = static_cast<uInt>(bytes.size())};
}

}  // namespace

Result<std::string> gunzip(std::string_view bytes, std::size_t limit) {
  z_stream stream = stream_over(bytes);
  int state = inflateInit2(&stream, gzip_framing);
  std::string output;
  std::array<char, 16 * kibibyte> piece{};
  while (state == Z_OK && output.size() <= limit) {
    stream.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream.avail_out = piece.size();
    state = inflate(&stream, Z_NO_FLUSH);
    output.append(piece.data(), piece.size() - stream.avail_out);
    const bool has_next_member = state == Z_STREAM_END && is_gzip(bytes.substr(bytes.size() - stream.avail_in));
    if (has_next_member) state = inflateReset(&stream);
  }
  inflateEnd(&stream);
  if (output.size() > limit) return expands_past(limit);
  if (state != Z_STREAM_END) return damaged_stream();
  return output;
}

Result<std::string> zstd_compress(std::string_view bytes) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  // A high level, with tables of 5 MiB where it would take 64.
  for (const auto& [parameter, value] : {std::pair{ZSTD_c_compressionLevel, 16},
                                         {ZSTD_c_enableLongDistanceMatching, 1},
                                         {ZSTD_c_hashLog, 18},
                                         {ZSTD_c_chainLog, 20}})
    ZSTD_CCtx_setParameter(context.get(), parameter, value);
  std::string output(ZSTD_compressBound(bytes.size()), '\0');
  const std::size_t size = ZSTD_compress2(context.get(), output.data(), output.size(), bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0) return Error{"CompressionFailed", ZSTD_getErrorName(size)};
  return output.substr(0, size);
}

Result<std::string> zstd_decompress(std::string_view bytes, std::size_t limit) {
  const auto size = ZSTD_getFrameContentSize(bytes.data(), bytes.size());
  if (size == ZSTD_CONTENTSIZE_UNKNOWN || size == ZSTD_CONTENTSIZE_ERROR) return damaged_stream();
  if (size > limit) return expands_past(limit);
  std::string output(size, '\0');
  if (ZSTD_decompress(output.data(), output.size(), bytes.data(), bytes.size()) != size) return damaged_stream();
  return output;
}

}  // namespace trimtab::platform
