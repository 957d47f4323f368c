#pragma once

#include <mutex>

#include "families/platform/helm/helm.hpp"

namespace trimtab::platform {

/// What the renders that are under way share. Safe across threads.
class ChartCache {
 public:
  /// `load` is called unless another render still has the files of that digest.
  Result<std::shared_ptr<const TextMap>> files(const std::string& digest, const std::function<Result<Chart>()>& load);

  /// As they were at `since`, or later.
  Result<Capabilities> capabilities(const kube::Client& client, Instant since);

 private:
  std::mutex mutex_;  ///< Guards all below.
  std::map<std::string, std::weak_ptr<const TextMap>> files_;
  Capabilities capabilities_;
  Instant read_ = Instant::min();
};

}  // namespace trimtab::platform
