#include "families/platform/plan/keeping.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <ranges>
#include <set>

#include "base/hash.hpp"
#include "families/platform/plan/noted_values.hpp"
#include "kube/object.hpp"
#include "runtime/apply/ownership.hpp"

namespace trimtab::platform {
namespace {

using Nature = MadeUpValue::Nature;

using Derivation = std::string (*)(std::string_view);

/// One value in one field.
struct Slot {
  const MadeUpValue& wanted;
  std::size_t holder = 0;
  std::string path;
  bool is_in_secret = false;
  bool stands_alone = false;  ///< It is a whole key of a Secret, and so never a copy of another value.
  bool has_existed = false;
  std::string live;  ///< Empty if it is not found.
  Json noted;        ///< What the annotation has on it; null for one that trimtab has not made.

  const Slot* original = nullptr;  ///< The slot that it follows, if any.
  Derivation derive = nullptr;
  std::string value;
  std::string issue;  ///< Of a certificate: tells the render that it is from.

  bool differs(const char* key, const std::string& now) const { return !noted.is_null() && text_at(noted, key) != now; }
  bool has_new_recipe() const { return differs("recipe", wanted.recipe); }
  int rank() const { return (live.empty() ? 2 : 0) + (stands_alone ? 0 : 1); }
};

bool is_by_position(const runtime::FieldPath& path) {
  return std::ranges::contains(path.steps(), runtime::FieldPath::Step::Type::Index, &runtime::FieldPath::Step::type);
}

/// A value that a release of Helm's has, and that its takeover would change. It may be one that `lookup` has found.
std::string overwritten_key(const Json& live, const Json& object) {
  if (!is_secret(object) || kube::annotation_of(live, helm_release_annotation).empty() ||
      !kube::label_of(live, runtime::owner_uid_label).empty())
    return "";
  for (const auto& [key, value] : at(object, "data").items()) {
    if (!text_at(live, "data", key).empty() && at(live, "data", key) != value) return key;
  }
  return "";
}

class Keeping {
 public:
  explicit Keeping(const std::vector<Holder>& holders)
      : holders_(holders), kept_(holders.size()), has_lost_(holders.size()) {}

  std::vector<Kept> run() && {
    for (std::size_t index = 0; index < holders_.size(); ++index) read(index);
    link_copies();
    survey();
    for (Slot& slot : slots_) {
      if (slot.original == nullptr) decide(slot);
    }
    for (Slot& slot : slots_) slot.value = value_of(slot);
    encode_anew();
    auto next = slots_.cbegin();
    for (std::size_t index = 0; index < holders_.size(); ++index) write(index, next);
    return std::move(kept_);
  }

 private:
  void read(std::size_t index) {
    const auto& [node, live, accepted] = holders_[index];
    const Json notes = parse_json(kube::annotation_of(live, made_up_annotation)).value_or(Json());
    std::set<std::string> paths;
    for (const MadeUpField& field : node->made_up) {
      paths.insert(field.path.text());
      const Json& note = at(notes, field.path.text());
      const bool may_be_another = note.is_null() && !notes.empty() && is_by_position(field.path);
      const std::string text = may_be_another ? "" : field.text_in(field.path.in(live));
      const LiveValues found = find_live_values(field, text, note);
      const auto is_absent = [](const LiveValue& value) { return value.text.empty(); };
      // A value whose place is gone may be the one that seems absent, and is then disputed.
      if (found.has_others && !accepted && is_secret(node->object) && std::ranges::none_of(found.values, is_absent))
        kept_[index].lost = field.path.steps().back().text;
      for (std::size_t place = 0; place < field.values.size(); ++place) {
        slots_.push_back(
            {.wanted = field.values[place],
             .holder = index,
             .path = field.path.text(),
             .is_in_secret = is_secret(node->object),
             .stands_alone = is_secret(node->object) && field.is_one_value(),
             .has_existed = note.is_null() ? !text.empty() : found.has_others || !found.values[place].note.is_null(),
             .live = found.values[place].text,
             .noted = found.values[place].note});
      }
    }
    for (const auto& [text, note] : notes.items()) {
      const auto path = runtime::FieldPath::parse(text);
      if (!path || paths.contains(text) || !true_at(note, "lasts") || path->in(live).is_null()) continue;
      if (!is_secret(node->object)) {
        has_lost_[index] = true;
      } else if (path->in(node->object).is_null() && !accepted) {
        kept_[index].lost = path->steps().back().text;
      }
    }
  }

  /// What one render has drawn once and used twice stays equal, also in base64 or as a hash.
  void link_copies() {
    std::map<std::string, const Slot*> originals;
    for (const Slot& slot : slots_) {
      if (slot.wanted.draw.size() < shortest_shared_draw || slot.wanted.nature == Nature::Following ||
          slot.wanted.nature == Nature::Encoded)
        continue;
      const Slot*& best = originals[slot.wanted.draw];
      if (best == nullptr || slot.rank() < best->rank()) best = &slot;
    }
    std::map<std::string, std::pair<const Slot*, Derivation>> derived;
    for (const auto& [draw, slot] : originals) {
      for (const Derivation derive : {base64_encode, sha256_hex}) derived[derive(draw)] = {slot, derive};
    }
    for (Slot& slot : slots_) {
      const std::string& draw = slot.wanted.draw;
      if (slot.rank() == 0 && !derived.contains(draw)) continue;
      if (const auto source = derived.find(draw);
          source != derived.end() && (slot.live.empty() || !source->second.first->live.empty())) {
        std::tie(slot.original, slot.derive) = source->second;
      } else if (slot.rank() > 0 && originals.contains(draw) && originals.at(draw) != &slot) {
        slot.original = originals.at(draw);
      }
    }
  }

  void survey() {
    TextMap first_issue;
    for (const Slot& slot : slots_) {
      if (slot.original != nullptr) continue;
      const std::string& family = slot.wanted.family;
      if (slot.wanted.nature == Nature::Random)
        is_draw_outdated_ |= !slot.live.empty() && slot.live != slot.wanted.draw;
      if (slot.wanted.nature == Nature::Verifier && (slot.live.empty() || slot.has_new_recipe()))
        renew_passwords_for(slot);
      if (slot.wanted.nature != Nature::Certificate) continue;
      const std::string issue = text_at(slot.noted, "issue");
      if (slot.live.empty() || slot.has_new_recipe() || first_issue.emplace(family, issue).first->second != issue)
        due_.insert(family);
    }
    for (const Slot& slot : slots_) issues_.emplace(slot.wanted.family, sha256_hex(slot.wanted.draw).substr(0, 8));
  }

  /// The new hash is of a new draw. Which one cannot be told, so it is taken for one in its own object, if that has
  /// any.
  void renew_passwords_for(const Slot& verifier) {
    const auto is_password = [](const Slot& slot) { return slot.wanted.nature == Nature::Random && slot.is_in_secret; };
    const bool is_beside = std::ranges::any_of(
        slots_, [&](const Slot& slot) { return is_password(slot) && slot.holder == verifier.holder; });
    for (const Slot& slot : slots_) {
      if (is_password(slot) && (!is_beside || slot.holder == verifier.holder)) due_draws_.insert(slot.wanted.draw);
    }
  }

  void encode_anew() {
    TextMap kept;
    for (const Slot& slot : slots_) {
      if (slot.wanted.nature == Nature::Random && slot.wanted.draw.size() >= shortest_shared_draw)
        kept.emplace(slot.wanted.draw, slot.value);
    }
    for (Slot& slot : slots_) {
      if (slot.wanted.nature != Nature::Encoded) continue;
      std::string text = base64_decode(slot.wanted.draw).value_or("");
      for (const auto& [draw, value] : kept) text = replace_all(text, draw, value);
      slot.value = base64_encode(text);
    }
  }

  void decide(Slot& slot) {
    const MadeUpValue& wanted = slot.wanted;
    // What takes the place of a value that is gone from a plain object may be that value, under a new name.
    bool is_due = slot.live.empty();
    bool needs_consent = is_due && (slot.has_existed || has_lost_[slot.holder]);
    switch (wanted.nature) {
      case Nature::Random:
        if (!is_due && due_draws_.contains(wanted.draw) && slot.live != wanted.draw) is_due = needs_consent = true;
        break;
      case Nature::Encoded:
        needs_consent = false;
        break;
      case Nature::Following:
      case Nature::Checksum:
        is_due |=
            slot.has_new_recipe() && (wanted.nature == Nature::Following || slot.differs("subject", wanted.subject));
        needs_consent = false;
        break;
      case Nature::Certificate:
        if (slot.differs("rotation", wanted.rotation)) {
          is_due = true;
          needs_consent = false;
        } else if (!is_due && due_.contains(wanted.family) && slot.live != wanted.draw) {
          is_due = needs_consent = true;
        }
        break;
      case Nature::Verifier:
      case Nature::Opaque:
        needs_consent |= is_due ? is_draw_outdated_ : slot.has_new_recipe();
        is_due |= slot.has_new_recipe();
        break;
    }
    const bool waits = needs_consent && !holders_[slot.holder].accepted;
    if (std::string& disputed = kept_[slot.holder].disputed; waits && !disputed.ends_with(slot.path))
      disputed += (disputed.empty() ? "" : " and ") + slot.path;
    slot.value = slot.live.empty() || (is_due && !waits) ? wanted.draw : slot.live;
    slot.issue = slot.value == wanted.draw ? issues_.at(wanted.family) : text_at(slot.noted, "issue");
  }

  static std::string value_of(const Slot& slot) {
    if (slot.original == nullptr) return slot.value;
    return slot.derive == nullptr ? value_of(*slot.original) : slot.derive(value_of(*slot.original));
  }

  static Json note_of(const Slot& slot, std::size_t start) {
    Json note = {{"at", start}, {"length", slot.value.size()}, {"recipe", slot.wanted.recipe}};
    const Slot* source = &slot;
    while (source->original != nullptr) source = source->original;
    if (slot.wanted.nature == Nature::Checksum) note["subject"] = slot.wanted.subject;
    if (slot.wanted.nature == Nature::Certificate)
      note.update({{"issue", source->issue}, {"rotation", slot.wanted.rotation}});
    return note;
  }

  void write(std::size_t index, std::deque<Slot>::const_iterator& slot) {
    const Node& node = *holders_[index].node;
    Kept& kept = kept_[index];
    kept.object = node.object;
    Json notes;
    for (const MadeUpField& field : node.made_up) {
      Json& note = notes[field.path.text()];
      std::string text = field.literals.front();
      for (std::size_t place = 0; place < field.values.size(); ++place) {
        Json& noted = note["values"].emplace_back(note_of(*slot, text.size()));
        if (!field.is_one_value()) noted["around"] = surroundings_of(field, place);
        if (slot->original == nullptr && slot->wanted.lasts()) note["lasts"] = noted["lasts"] = true;
        kept.values.append_range(Strings{slot->value, base64_encode(slot->value)});
        text += slot++->value + field.literals[place + 1];
      }
      note["size"] = text.size();
      for (const Json::json_pointer& place : field.path.find(node.object)) kept.object[place] = field.value_for(text);
    }
    if (!notes.is_null()) kept.object["metadata"]["annotations"][made_up_annotation] = to_text(notes);
    if (!holders_[index].accepted && kept.lost.empty()) kept.lost = overwritten_key(holders_[index].live, kept.object);
  }

  const std::vector<Holder>& holders_;
  std::vector<Kept> kept_;
  std::vector<bool> has_lost_;
  std::deque<Slot> slots_;
  std::set<std::string> due_;        ///< The families that need a certificate which the kept ones would not fit.
  std::set<std::string> due_draws_;  ///< The passwords that a new `Verifier` is taken to be of.
  TextMap issues_;                   ///< Of the draws, by family.
  /// A password is kept from an earlier render, so what is derived from its draw is wrong.
  bool is_draw_outdated_ = false;
};

}  // namespace

std::vector<Kept> keep_made_up(const std::vector<Holder>& holders) { return Keeping(holders).run(); }

}  // namespace trimtab::platform
