#include "runtime/cache/index_table.hpp"

#include <ranges>

namespace trimtab::runtime {

std::vector<Index::Entry> IndexTable::put(const kube::Key& key, const std::optional<Index::Entry>& entry) {
  std::vector<Index::Entry> moved;
  if (const auto known = entries_.find(key); known != entries_.end()) {
    if (known->second == entry) return moved;
    const auto filed = by_value_.find(known->second.value);
    filed->second.erase({known->second.rank, key});
    if (filed->second.empty()) by_value_.erase(filed);
    moved.push_back(std::move(entries_.extract(known).mapped()));
  }
  if (entry) {
    entries_.emplace(key, *entry);
    by_value_[entry->value].insert({entry->rank, key, entry->excerpt});
    moved.push_back(*entry);
  }
  return moved;
}

std::vector<Indexed> IndexTable::first(const std::string& value, std::size_t limit) const {
  const auto filed = by_value_.find(value);
  if (filed == by_value_.end()) return {};
  return std::ranges::to<std::vector>(filed->second | std::views::take(std::min(limit, filed->second.size())));
}

bool IndexTable::is_among_first(const std::string& value, const Indexed& place, std::size_t limit) const {
  const auto filed = by_value_.find(value);
  if (filed == by_value_.end() || filed->second.size() < limit) return true;
  return limit > 0 && place <= *std::next(filed->second.begin(), static_cast<long>(limit - 1));
}

}  // namespace trimtab::runtime
