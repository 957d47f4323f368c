#pragma once

#include <map>
#include <set>
#include <vector>

#include "runtime/cache/index.hpp"

namespace trimtab::runtime {

/// The content of one index. Not thread-safe.
class IndexTable {
 public:
  /// Files an object under `entry`, in place of where it was. Gives the entries that have gone or come.
  std::vector<Index::Entry> put(const kube::Key& key, const std::optional<Index::Entry>& entry);

  std::vector<Indexed> first(const std::string& value, std::size_t limit) const;

  /// Whether an object in that place is, or would be, among the first `limit` of that value.
  bool is_among_first(const std::string& value, const Indexed& place, std::size_t limit) const;

 private:
  std::map<kube::Key, Index::Entry> entries_;
  std::map<std::string, std::set<Indexed>> by_value_;
};

}  // namespace trimtab::runtime
