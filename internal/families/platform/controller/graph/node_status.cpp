#include "families/platform/controller/graph/node_status.hpp"

#include <array>

#include "base/hash.hpp"
#include "families/platform/api/encryption.hpp"

namespace trimtab::platform {
namespace {

constexpr std::size_t max_node_message = 512;

std::string form_of(const Node& node) {
  Json form = {{"object", node.object}, {"secretValues", secret_values_json(node.secret_values)}};
  // A hash of a Secret's values would help to guess them.
  if (!node.encrypted.empty()) form = without_secret_literals(std::move(form));
  const std::string values = node.secret_values.empty() ? "" : to_text(at(form, "secretValues"));
  return sha256_hex(to_text(at(form, "object")) + values + node.encrypted).substr(0, 16);
}

}  // namespace

NodeStatus::NodeStatus(runtime::Context& context, const Node& node, Timestamp now)
    : context_(context),
      node_(node),
      now_(now),
      form_(form_of(node)),
      stored_(at(context.status(), "nodeStates", node.id)) {
  if (!stored_.is_object()) stored_ = Json::object();
}

bool NodeStatus::was_taken_back() const {
  return integer_at(stored_, "takenBackIn") == kube::generation_of(context_.object());
}

void NodeStatus::note_taken_back(bool taken_back) {
  stored_["takenBackIn"] = kube::generation_of(context_.object());
  if (!taken_back) stored_.erase("takenBackIn");
}

void NodeStatus::note_readable(const kube::Ref& ref) {
  Json& written = stored_["resourceRef"] = {{"apiVersion", ref.resource.api_version()}, {"kind", ref.resource.kind}};
  if (!ref.key.name.empty()) written["name"] = ref.key.name;
  if (!ref.key.ns.empty()) written["namespace"] = ref.key.ns;
}

void NodeStatus::note_read() {
  stored_["appliedHash"] = form_;
  if (node_.mode == Mode::Mirror && !true_at(stored_, "adopted")) note_adopted("Mirror");
}

void NodeStatus::note_written(const kube::Ref& ref, const Written& written, bool in_this_form) {
  using enum runtime::Effect;
  static constexpr std::array effects{"unchanged", "created", "adopted", "changed", "repaired"};
  const runtime::Effect effect = written.applied.effect;
  if (effect != Unchanged)
    count_nodes(context_, written.replaced ? "replaced" : effects.at(static_cast<std::size_t>(effect)));
  if ((effect != Unchanged && effect != Repaired) || !stored_.contains("appliedAt"))
    stored_["appliedAt"] = format_time(now_);
  if (effect == Adopted) {
    stored_["previousManagers"] = written.earlier_managers;
    note_adopted("TakeOwnership");
  }
  note_readable(ref);
  if (in_this_form) stored_["appliedHash"] = form_;
  stored_["replicasHeldBy"] = written.autoscaler;
  if (written.autoscaler.empty()) stored_.erase("replicasHeldBy");
}

void NodeStatus::note_adopted(const char* strategy) {
  stored_["adopted"] = true;
  context_.metrics()
      .counter("trimtab_platform_adoptions_total", "Existing objects that a graph has adopted.",
               {{"strategy", strategy}})
      .add();
}

Json NodeStatus::with(const NodeState& state) && {
  for (const char* passing : {"message", "lastError", "uid"}) stored_.erase(passing);
  if (std::holds_alternative<Ready>(state)) {
    stored_["phase"] = node_.mode == Mode::Mirror || node_.mode == Mode::Claim ? "Adopted" : "Ready";
    stored_.emplace("readyAt", format_time(now_));
    return std::move(stored_);
  }
  stored_.erase("readyAt");
  if (const auto* waiting = std::get_if<Waiting>(&state)) {
    stored_.update({{"phase", waiting->has_object ? "WaitingReady" : "Pending"},
                    {"message", truncate(waiting->message, max_node_message)}});
  } else if (const auto* hold = std::get_if<Hold>(&state)) {
    stored_.update(
        {{"phase", "Pending"},
         {"message", hold->ref.text() + (hold->why == Hold::Why::Missing ? " is missing" : " waits for consent")}});
  } else {
    count_nodes(context_, "failed");
    stored_.update({{"phase", "Error"}, {"lastError", truncate(std::get<Error>(state).message, max_node_message)}});
  }
  return std::move(stored_);
}

void count_nodes(runtime::Context& context, const char* result, std::size_t amount) {
  context.metrics()
      .counter("trimtab_platform_nodes_total", "What has been done to nodes' objects.", {{"result", result}})
      .add(static_cast<double>(amount));
}

}  // namespace trimtab::platform
