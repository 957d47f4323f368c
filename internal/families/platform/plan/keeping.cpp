#include "families/platform/plan/keeping.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <ranges>
#include <set>

#include "base/hash.hpp"
#include "kube/object.hpp"

namespace trimtab::platform {
namespace {

using Nature = MadeUpValue::Nature;

/// Shorter ones may be equal by chance.
constexpr std::size_t shortest_shared_draw = 4;

using Derivation = std::string (*)(std::string_view);

/// One value in one field.
struct Slot {
  const MadeUpValue& wanted;
  std::size_t holder = 0;
  std::string path;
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

/// By their noted places while the field is as it was written, since the text around them may be about to change.
std::optional<Strings> live_parts(const MadeUpField& field, const std::string& text, const Json& note) {
  if (!note.is_null() && std::cmp_equal(text.size(), integer_at(note, "size"))) {
    Strings parts;
    for (const Json& each : at(note, "values")) {
      const auto start = std::min(static_cast<std::size_t>(integer_at(each, "at")), text.size());
      parts.push_back(text.substr(start, static_cast<std::size_t>(integer_at(each, "length"))));
    }
    if (parts.size() == field.values.size()) return parts;
    // With more values than before, the text has them only if someone has put them there.
    if (parts.size() > field.values.size()) return std::nullopt;
  }
  const auto size_of_draw = [](const MadeUpValue& value) { return value.draw.size(); };
  return parts_between(text, field.literals,
                       std::ranges::to<std::vector>(field.values | std::views::transform(size_of_draw)));
}

bool is_by_position(const runtime::FieldPath& path) {
  return std::ranges::contains(path.steps(), runtime::FieldPath::Step::Type::Index, &runtime::FieldPath::Step::type);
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
      const auto parts = live_parts(field, text, note);
      const Json& noted = at(note, "values");
      for (std::size_t place = 0; place < field.values.size(); ++place) {
        slots_.push_back({.wanted = field.values[place],
                          .holder = index,
                          .path = field.path.text(),
                          .stands_alone = is_secret(node->object) && field.is_one_value(),
                          .has_existed = !text.empty() || !note.is_null(),
                          .live = parts ? parts->at(place) : "",
                          .noted = noted.is_array() && noted.size() == field.values.size() ? noted[place] : Json()});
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
      if (slot.wanted.draw.size() < shortest_shared_draw || slot.wanted.nature == Nature::Following) continue;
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
      if (slot.wanted.nature != Nature::Certificate) continue;
      const std::string issue = text_at(slot.noted, "issue");
      if (slot.live.empty() || slot.has_new_recipe() || first_issue.emplace(family, issue).first->second != issue)
        due_.insert(family);
    }
    for (const Slot& slot : slots_) issues_.emplace(slot.wanted.family, sha256_hex(slot.wanted.draw).substr(0, 8));
  }

  void decide(Slot& slot) {
    const MadeUpValue& wanted = slot.wanted;
    // What takes the place of a value that is gone from a plain object may be that value, under a new name.
    bool is_due = slot.live.empty();
    bool needs_consent = is_due && (slot.has_existed || has_lost_[slot.holder]);
    switch (wanted.nature) {
      case Nature::Random:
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
      case Nature::Opaque:
        needs_consent |= is_due ? is_draw_outdated_ : slot.has_new_recipe();
        is_due |= slot.has_new_recipe();
        break;
    }
    const bool waits = needs_consent && !holders_[slot.holder].accepted;
    if (waits) kept_[slot.holder].disputed = slot.path;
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
      for (const std::string& literal : field.literals | std::views::drop(1)) {
        note["values"].push_back(note_of(*slot, text.size()));
        const Nature nature = slot->wanted.nature;
        if (slot->original == nullptr && nature != Nature::Following && nature != Nature::Checksum)
          note["lasts"] = true;
        kept.values.append_range(Strings{slot->value, base64_encode(slot->value)});
        text += slot++->value + literal;
      }
      note["size"] = text.size();
      for (const Json::json_pointer& place : field.path.find(node.object)) kept.object[place] = field.value_for(text);
    }
    if (!notes.is_null()) kept.object["metadata"]["annotations"][made_up_annotation] = to_text(notes);
  }

  const std::vector<Holder>& holders_;
  std::vector<Kept> kept_;
  std::vector<bool> has_lost_;
  std::deque<Slot> slots_;
  std::set<std::string> due_;  ///< The families that need a certificate which the kept ones would not fit.
  TextMap issues_;             ///< Of the draws, by family.
  bool is_draw_outdated_ =
      false;  ///< A password is kept from an earlier render, so what is derived from its draw is wrong.
};

}  // namespace

std::vector<Kept> keep_made_up(const std::vector<Holder>& holders) { return Keeping(holders).run(); }

}  // namespace trimtab::platform
