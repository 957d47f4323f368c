#include "families/platform/plan/planner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/apply/child.hpp"

namespace trimtab::platform {
namespace {

constexpr std::size_t lines_in_a_message = 5;
constexpr std::size_t max_line_length = 2000;

std::variant<Removal, Hold> plan_removal(const Candidate& candidate, Cause cause, const Consent& consent) {
  using enum Candidate::Presence;
  Entry entry = candidate.entry;
  if (candidate.presence == Missing && entry.origin == Entry::Origin::Recorded && cause == Cause::Prune) {
    // The restore may yet bring it. Whoever deletes one that the graph has seen has decided.
    if (const auto loss = judge_loss(entry, Hold::Why::Missing, "", consent)) {
      if (const auto* hold = std::get_if<Hold>(&*loss)) return *hold;
      return Removal{entry, std::get<Acceptance>(*loss)};
    }
  }
  if (candidate.presence == Missing || candidate.presence == Foreign) return Removal{entry, Forget()};
  entry.uid = candidate.uid;
  return std::visit(
      [&]<class Case>(Case verdict) -> std::variant<Removal, Hold> {
        if constexpr (std::is_same_v<Case, Hold>) {
          return verdict;
        } else {
          return Removal{entry, std::move(verdict)};
        }
      },
      judge(candidate, cause, consent));
}

}  // namespace

RemovalPlan plan_removals(std::vector<Candidate> leaving, Cause cause, Consent consent) {
  std::ranges::stable_sort(leaving, std::greater(), [](const Candidate& each) { return each.entry.wave; });
  RemovalPlan plan;
  int held_wave = 0;
  for (const Candidate& candidate : leaving) {
    auto planned = plan_removal(candidate, cause, consent);
    if (auto* hold = std::get_if<Hold>(&planned)) {
      plan.holds.push_back(std::move(*hold));
      plan.kept.insert_range(candidate.entry.needed_by);
      held_wave = std::max(held_wave, candidate.entry.wave);
      continue;
    }
    const Removal& step = plan.steps.emplace_back(std::get<Removal>(std::move(planned)));
    if (const auto* acceptance = std::get_if<Acceptance>(&step.action)) consent.spent.insert_range(acceptance->tokens);
  }
  if (plan.holds.empty()) return plan;
  std::erase_if(plan.steps, [&](const Removal& step) {
    return cause == Cause::Teardown || step.entry.wave < held_wave || plan.keeps(step.entry.node_id);
  });
  return plan;
}

void keep_dependents(RemovalPlan& plan, const Entry& undecided, const Consent& consent) {
  const auto loss = judge_loss(undecided, Hold::Why::Guarded, "", consent);
  if (loss && std::holds_alternative<Hold>(*loss) && undecided.policy != Deletion::Orphan)
    plan.kept.insert_range(undecided.needed_by);
}

NodeStep plan_node(const Node& node, const Entry* entry, const NodeFacts& facts, const Consent& consent) {
  // Its object, if it has one, stays as it is: nothing is pruned while a node waits.
  if (!node.waiting_for.empty()) return Waiting{"waiting for " + node.waiting_for};
  // What has been applied in this very form is kept right, even while something that it depends on is down.
  const bool starts_a_run = facts.runs_once && !facts.completed && (facts.outdated || !facts.exists);
  if (!facts.awaited.empty() && (!facts.applied || starts_a_run))
    return Waiting{.message = "waiting for " + join(facts.awaited, ", "), .for_others = true};
  if (entry == nullptr) return Read();
  // A migration would run, and the pods that it is for would not follow.
  if (facts.prepares_for_held && !facts.completed && !facts.kept)
    return Waiting{.message = "it runs once what comes after it is no longer held", .for_others = true};

  const bool stays = facts.kept && !facts.applied;
  const char* const why_it_stays = "it stays as it is while an object that it depended on may still be deleted";
  if (facts.exists) {
    if (stays) return Keep{why_it_stays};
    if (facts.unseen) return Keep{"it is taken back, and waits for the module to see all objects"};
    // The time to live of a completed Job may end before the write.
    return Apply{.must_exist = facts.completed || (entry->guarded && entry->has_existed()), .anew = facts.outdated};
  }
  if (node.mode == Mode::Claim) return Waiting{.message = "it does not exist", .has_object = true};
  if (facts.completed) return Ready();
  if (const auto loss = judge_loss(*entry, Hold::Why::Missing, "", consent))
    return std::visit([](auto step) { return NodeStep(std::move(step)); }, *loss);
  if (stays) return Waiting{why_it_stays};
  return Apply();
}

void Progress::add(const std::string& node_id, const std::string& object, const NodeState& state) {
  if (const auto* hold = std::get_if<Hold>(&state)) holds_.push_back(*hold);
  if (const auto* waiting = std::get_if<Waiting>(&state); waiting != nullptr && !waiting->for_others) {
    const std::string message = truncate(waiting->message, max_line_length);
    waits_.push_back(message.starts_with("waiting for ")
                         ? fmt::format("node {} is {}", node_id, message)
                         : fmt::format("node {}{} is waiting: {}", node_id,
                                       waiting->has_object ? " (" + object + ")" : "", message));
  }
  if (const auto* error = std::get_if<Error>(&state)) {
    if (failures_.empty() && error->is(runtime::reasons::write_fight)) failure_.reason = error->reason;
    failures_.push_back(fmt::format("node {} failed: {}", node_id, truncate(error->message, max_line_length)));
    failure_.terminal &= error->terminal;
    failure_.retry_after = std::max(failure_.retry_after, error->retry_after);
  }
}

std::optional<Result<runtime::Outcome>> Progress::outcome(std::vector<Hold> more_holds, const kube::Ref& user,
                                                          const Consent& consent) const {
  more_holds.append_range(holds_);
  const std::string held = describe(more_holds, user, consent);
  if (!failures_.empty()) {
    Error failure = failure_;
    failure.message = summary_of(failures_) + (held.empty() ? "" : "; " + held);
    return failure;
  }
  const auto is_missing = [](const Hold& hold) { return hold.why == Hold::Why::Missing; };
  if (!std::ranges::all_of(more_holds, is_missing)) return terminal_error(reasons::deletion_held, held);
  if (!held.empty())
    return runtime::Outcome::waiting(reasons::awaiting_restore,
                                     held + (waits_.empty() ? "" : "; " + summary_of(waits_)));
  if (waits_.empty()) return std::nullopt;
  return runtime::Outcome::waiting("NodeWaiting", summary_of(waits_));
}

std::string summary_of(Strings lines) {
  if (lines.size() > lines_in_a_message) {
    lines[lines_in_a_message] = fmt::format("and {} more", lines.size() - lines_in_a_message);
    lines.resize(lines_in_a_message + 1);
  }
  return join(lines, "; ");
}

}  // namespace trimtab::platform
