#pragma once

#include <optional>
#include <string>

#include "runtime/engine/context.hpp"

// Objects that want one thing take turns, the oldest first. `status.turn` goes from Waiting through Claimed to Held, so
// the line outlives the process and no worker waits for another.
//
// Two workers may decide at the same moment, so an object holds the turn only if, after its claim is stored, it sees no
// other claim. Of two claims the younger steps back.
namespace trimtab::runtime {

enum class Turn : std::uint8_t { Held, Claimed, Waiting };

/// Nothing if the object is in no line.
std::optional<Turn> stored_turn(const Json& object);

/// For the index of a `Line`. It ranks the holder first, then the claims, then the oldest.
Index::Entry place_in_line(std::string line, const Json& object, Turn turn);

/// The line in which the object that is being reconciled stands, or would.
struct Line {
  kube::Resource resource;
  const Index& index;
  std::string name;
};

/// Why an object has not got its turn.
struct Queued {
  /// The one that goes first. Only those near the front are told, or each turn would wake and rewrite all.
  std::string behind;
  bool is_next = false;  ///< Nothing is in its way, and another reconcile follows at once.
};

/// Joins the line if another is ahead; nothing if none is.
Result<std::optional<Queued>> wait_in_line(Context& context, const Line& line);

/// Takes one step towards the turn; nothing once this reconcile's status has it. Act only once that is stored.
Result<std::optional<Queued>> take_turn(Context& context, const Line& line);

/// Gives up the turn, or the place in the line.
void leave_line(Context& context);

}  // namespace trimtab::runtime
