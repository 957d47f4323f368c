#include "families/platform/source/archive.hpp"

#include "../support/gzip.hpp"
#include "families/platform/source/compression.hpp"
#include "targets.hpp"

namespace trimtab::fuzz {

void archive(std::string_view input) {
  const std::string packed = test::gzip(input);
  expect(platform::gunzip(packed, input.size()) == input, "what is packed unpacks");
  expect(!platform::gunzip(packed.substr(0, packed.size() - 1), input.size()), "a stream that is cut short is refused");
  expect(platform::zstd_decompress(input, mebibyte).value_or("").size() <= mebibyte, "zstd keeps to its limit");

  for (const auto& files : {platform::read_archive(input), platform::read_archive(packed)}) {
    expect(files || files.error().terminal, "a refusal is terminal");
    std::size_t size = 0;
    const platform::Archive read = files.value_or(platform::Archive());
    for (const auto& [path, content] : read.files) {
      const std::string place = (Path("/module") / path).lexically_normal();
      expect(!path.empty() && place == "/module/" + path && !path.contains('\0'), "each file lies inside the module");
      size += content.size();
    }
    expect(size <= platform::max_unpacked_size, "the files keep to their limit");
  }
}

}  // namespace trimtab::fuzz
