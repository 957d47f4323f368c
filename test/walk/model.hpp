#pragma once

#include <set>

#include "walk/world.hpp"

namespace trimtab::walk {

/// What users have stored, asked for and consented to. The moves tell it what they do, and it judges the cluster.
///
/// It knows of data only from a cluster at rest: then it writes a marker into each claim and Vault, and reads each
/// password. A marker outlasts a restore, as data would.
class Model {
 public:
  explicit Model(const World& world) : world_(world) {}

  /// The user has destroyed the object.
  void destroyed(const std::string& name);
  /// The objects whose names begin so may be deleted or made anew.
  void consented(const std::string& prefix) { forfeited_.insert(prefix); }
  /// An instance may come to want other objects, and so rightly forget those that are missing.
  void wishes_changed();
  void wrote_field(const std::string& instance, const std::string& field) {
    values_[instance].merge_patch({{field, nullptr}});
  }
  void accepted_version(int version) { accepted_versions_.insert(version); }
  /// A preview of the move that is being made, on a cluster at rest.
  void previewed(std::string text);
  void moved_in_haste() { preview_.reset(); }

  /// After any move.
  void check_nothing_lost(const Objects& objects);
  /// After a move that the cluster has come to rest from.
  void check_at_rest(const Objects& objects);
  void check_silence() const;

  /// Nothing has been done since the cluster was last at rest, and then all was Ready.
  bool is_calm() const { return calm_; }

 private:
  bool is_forfeited(const std::string& name) const;
  void note_standing_consents(const Objects& objects);
  void take_stock(const Objects& objects);
  void check_preview() const;
  void check_versions(const Objects& objects) const;
  /// Empty if the instance is not Ready, or its objects are as `trimtab render` has them.
  std::string difference_from_render(const std::string& instance) const;

  const World& world_;
  TextMap data_;                   ///< Of each guarded object, by name.
  std::set<std::string> missing_;  ///< Destroyed while their instance wanted them.
  std::set<std::string> forfeited_;
  std::map<std::string, Json> values_;  ///< The fields `word` and `extra` of each instance.
  std::set<int> accepted_versions_;
  std::optional<std::string> preview_;
  std::size_t writes_before_preview_ = 0;
  bool calm_ = false;
  bool wishes_are_met_ = false;
};

}  // namespace trimtab::walk
