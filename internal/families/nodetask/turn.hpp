#pragma once

#include <optional>

#include "runtime/engine/controller.hpp"
#include "runtime/engine/turns.hpp"

// Tasks on one target take turns.
namespace trimtab::nodetask {

/// Whether the stored status has the turn. Only then may the task remove a pod.
bool holds_turn(const runtime::Context& context);

/// As their namesakes in the runtime, with the reason to wait in words.
Result<std::optional<runtime::Outcome>> wait_for_target(runtime::Context& context);
Result<std::optional<runtime::Outcome>> take_target(runtime::Context& context);

}  // namespace trimtab::nodetask
