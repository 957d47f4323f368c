#pragma once

#include <cstdint>

#include "base/time.hpp"

namespace trimtab::runtime {

/// The latest reconciles of one object that came to nothing. While something that it reads keeps changing in ways that
/// do not matter to it, it is reconciled once a second. A change to the object itself never waits.
class Noise {
 public:
  /// When that version of the object may be reconciled.
  Instant next_reconcile(std::uint64_t version) const {
    return version == version_ && count_ >= free_reconciles ? last_ + pause : Instant();
  }

  void note_reconcile(std::uint64_t version, bool wrote, Instant time) {
    const bool goes_on = !wrote && version == version_ && time - last_ < 2 * pause;
    count_ = goes_on ? count_ + 1 : 0;
    version_ = version;
    last_ = time;
  }

 private:
  static constexpr std::uint64_t free_reconciles = 20;
  static constexpr Duration pause = 1s;

  std::uint64_t version_ = 0;
  std::uint64_t count_ = 0;
  Instant last_;
};

}  // namespace trimtab::runtime
