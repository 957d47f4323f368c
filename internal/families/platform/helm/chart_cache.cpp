#include "families/platform/helm/chart_cache.hpp"

namespace trimtab::platform {

Result<std::shared_ptr<const TextMap>> ChartCache::files(const std::string& digest,
                                                         const std::function<Result<Chart>()>& load) {
  std::unique_lock lock(mutex_);
  std::erase_if(files_, [](const auto& entry) { return entry.second.expired(); });
  if (auto known = files_[digest].lock()) return known;
  lock.unlock();
  TRY(Chart chart, load());
  lock.lock();
  files_[digest] = chart.files;
  return std::move(chart.files);
}

Result<Capabilities> ChartCache::capabilities(const kube::Client& client, Instant since) {
  if (const std::scoped_lock lock(mutex_); read_ >= since) return capabilities_;
  const Instant started = now();
  TRY(Capabilities read, read_capabilities(client));
  const std::scoped_lock lock(mutex_);
  read_ = started;
  return capabilities_ = std::move(read);
}

}  // namespace trimtab::platform
