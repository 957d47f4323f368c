#include "runtime/engine/turns.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "kube/object.hpp"

namespace trimtab::runtime {
namespace {

constexpr std::array<std::string_view, 3> turn_names{"Held", "Claimed", "Waiting"};

char rank_of(Turn turn) { return static_cast<char>('0' + std::to_underlying(turn)); }

void set_turn(Context& context, Turn turn) { context.status()["turn"] = turn_names.at(std::to_underlying(turn)); }

/// The front of a line, as one object sees it.
struct Front {
  Queued queued;
  bool rival_is_ahead = false;
  bool rival_has_claimed = false;
};

Result<Front> look_at_front(Context& context, const Line& line) {
  constexpr std::size_t front_size = 4;
  const Turn turn = stored_turn(context.object()).value_or(Turn::Waiting);
  const Index::Entry place = place_in_line(line.name, context.object(), turn);
  const Indexed self{place.rank, context.self().key};
  TRY(auto front, context.lookup_front({line.resource}, line.index, place, front_size));
  const bool is_near = front.size() < front_size || !(front.back() < self);
  std::erase_if(front, [&](const Indexed& each) { return each.key == self.key; });
  if (front.empty()) return Front();
  const Indexed& rival = front.front();
  return Front{{is_near ? rival.key.name : ""}, rival < self, rival.rank.starts_with(rank_of(Turn::Claimed))};
}

}  // namespace

std::optional<Turn> stored_turn(const Json& object) {
  const auto* const found = std::ranges::find(turn_names, text_at(object, "status", "turn"));
  if (found == turn_names.end()) return std::nullopt;
  return static_cast<Turn>(found - turn_names.begin());
}

Index::Entry place_in_line(std::string line, const Json& object, Turn turn) {
  return {std::move(line), rank_of(turn) + text_at(object, "metadata", "creationTimestamp")};
}

Result<std::optional<Queued>> wait_in_line(Context& context, const Line& line) {
  TRY(const Front front, look_at_front(context, line));
  if (!front.rival_is_ahead) return std::nullopt;
  set_turn(context, Turn::Waiting);
  return front.queued;
}

Result<std::optional<Queued>> take_turn(Context& context, const Line& line) {
  TRY(const Front front, look_at_front(context, line));
  if (front.rival_is_ahead) {
    set_turn(context, Turn::Waiting);
    return front.queued;
  }
  const bool has_claimed = stored_turn(context.object()) == Turn::Claimed;
  // The younger claim steps back, unless it was stored and checked before this one was.
  if (has_claimed && front.rival_has_claimed) return front.queued;
  set_turn(context, has_claimed ? Turn::Held : Turn::Claimed);
  context.checkpoint();
  if (has_claimed) return std::nullopt;
  return Queued{.is_next = true};
}

void leave_line(Context& context) { context.status().erase("turn"); }

}  // namespace trimtab::runtime
