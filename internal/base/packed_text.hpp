#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

namespace trimtab {

/// A text that is kept as its difference from others like it. It outlives its packer, and any thread may read it.
class PackedText {
 public:
  std::string text() const;
  std::size_t size() const { return size_; }
  /// What it holds besides the examples that it shares.
  std::size_t packed_size() const { return bytes_.size(); }

 private:
  friend class Packer;

  std::shared_ptr<const std::string> examples_;
  std::string bytes_;
  std::size_t size_ = 0;
};

/// Packs texts that resemble each other, such as the objects of one kind, with a few of them as LZ4's dictionary.
/// Safe across threads.
class Packer {
 public:
  PackedText pack(std::string_view text);

 private:
  std::mutex mutex_;
  std::shared_ptr<const std::string> examples_ = std::make_shared<const std::string>();
  std::size_t packed_since_example_ = 0;
};

}  // namespace trimtab
