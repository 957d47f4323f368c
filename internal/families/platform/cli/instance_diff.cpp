#include "families/platform/cli/instance_diff.hpp"

#include <algorithm>
#include <ranges>

#include "families/platform/api/encryption.hpp"
#include "families/platform/api/locate.hpp"
#include "families/platform/api/names.hpp"
#include "families/platform/cli/preview.hpp"
#include "families/platform/controller/graph/adoption.hpp"
#include "families/platform/controller/graph/moving_in.hpp"
#include "families/platform/controller/graph/preview.hpp"
#include "families/platform/controller/instance_reconciler.hpp"
#include "families/platform/plan/guard.hpp"
#include "families/platform/plan/inventory.hpp"
#include "families/platform/plan/keeping.hpp"
#include "families/platform/plan/secret_filling.hpp"
#include "families/platform/render/rendering.hpp"

namespace trimtab::platform {
namespace {

class InstanceComparison {
 public:
  InstanceComparison(LiveObjects& live, const Transform& transform, const Json& instance, const Json& stored_graph,
                     DryRunClients* dry_runs)
      : live_(live),
        transform_(transform),
        user_{{transform.instances, kube::key_of(instance)}, instance},
        graph_key_{transform.home_of(user_.ref.key), graph_name(user_.ref)},
        stored_graph_(stored_graph),
        dry_runs_(dry_runs) {}

  Result<InstanceDiff> with(const Graph& rendered) {
    for (const auto& [path, message, severity] : rendered.violations) {
      if (severity == "Warning") diff_.warnings.push_back(fmt::format("{}: {}", path, message));
    }
    for (const Node& node : rendered.nodes) {
      if (const Result<> permitted = check_permitted(node); !permitted)
        return InstanceDiff{.failure = permitted.error().message};
    }
    TRY(const Graph before, graph_in_force());
    const std::vector<NodeChange> changes = changes_between(before, rendered);
    if (!changes.empty()) foresee_made_up(before, rendered);
    for (const NodeChange& change : changes) {
      Json& described = diff_.changes.emplace_back(describe_change(change));
      if (const auto kept = kept_.find(change.node().id);
          kept != kept_.end() && change.after != nullptr && !(kept->second.lost + kept->second.disputed).empty())
        described["held"] = true;
      if (const Result<> examined = examine(change, described); !examined) {
        if (!is_verdict(examined.error())) return examined.error();
        if (!awaits_new_object(examined.error())) {
          diff_.refusals.push_back(fmt::format("node {}: {}", change.node().id, examined.error().message));
          diff_.refused_by_cluster |= !examined.error().is(runtime::reasons::name_clash);
        }
      }
      const std::string kind = text_at(change.node().object, "kind");
      if (change.action == NodeChange::Action::Create && (kind == "Namespace" || kind == "CustomResourceDefinition"))
        makes_places_ = true;
    }
    return std::move(diff_);
  }

 private:
  Result<> check_permitted(const Node& node) {
    if (!node.waiting_for.empty()) return {};
    const auto ref = locate(live_.discovery(), node.object);
    if (!ref) return ref.error().terminal ? Result<>(ref.error()) : Result<>();  // another node may yet bring its kind
    if (ref->resource.namespaced && ref->key.ns.empty())
      return invalid(fmt::format(
          "node {}: object.metadata.namespace: is required, because an instance of scope Cluster has none", node.id));
    TRY_VOID(permit_child(transform_, graph_key_.ns, *ref, node.only_reads() ? Use::Read : Use::Write));
    return node.only_reads() ? Result<>() : permit_binding(transform_, *ref, node.object);
  }

  /// What would become of the values that charts make up.
  void foresee_made_up(const Graph& before, const Graph& rendered) {
    std::vector<Holder> holders;
    for (const Node& node : rendered.nodes) {
      const auto earlier = std::ranges::find(before.nodes, node.id, &Node::id);
      if (node.made_up.empty() && (earlier == before.nodes.end() || earlier->made_up.empty())) continue;
      const auto ref = locate(live_.discovery(), node.object);
      const auto object = ref ? live_.get(*ref, false) : std::nullopt;
      if (!object) {
        diff_.warnings.push_back("it is not known whether the chart's made-up values can be kept: " +
                                 object.error().message);
        return;
      }
      holders.push_back({&node, object->value_or(Json())});
    }
    for (auto&& [holder, kept] : std::views::zip(holders, keep_made_up(holders)))
      kept_[holder.node->id] = std::move(kept);
  }

  /// A dry run cannot make the namespace or the CRD that a later object needs.
  bool awaits_new_object(const Error& error) const {
    return makes_places_ && (kube::is_not_found(error) || error.is(kube::reasons::not_served));
  }

  bool is_ours(const Json& object) const {
    return !stored_graph_.is_null() && kube::label_of(object, runtime::owner_uid_label) == kube::uid_of(stored_graph_);
  }

  /// The stored graph, without the nodes whose objects `adoptFrom` has yet to take.
  Result<Graph> graph_in_force() {
    Graph graph = stored_nodes(stored_graph_, user_.ref.key.ns,
                               has_encrypted_values(at(stored_graph_, "spec")) ? live_.key() : "");
    for (const Node& node : graph.nodes) {
      if (!node.encrypted.empty())
        diff_.warnings.push_back(
            fmt::format("node {}: its values are not compared, since you may not read the Secret {}", node.id,
                        checksum_key_secret));
    }
    if (transform_.adopt_from == AdoptFrom::Nothing) return graph;
    for (Node& node : std::exchange(graph.nodes, {})) {
      const auto ref = locate(live_.discovery(), node.object);
      if (node.waiting_for.empty() && !node.only_reads() && ref) {
        TRY(const auto object, live_.get(*ref, false));
        if (object && !is_ours(*object)) continue;
      }
      graph.nodes.push_back(std::move(node));
    }
    return graph;
  }

  /// Corrects and completes the description of a change by the live object.
  Result<> examine(const NodeChange& change, Json& described) {
    using enum NodeChange::Action;
    const Node& node = change.node();
    if (change.action == Prune) return examine_prune(node, described);
    const bool may_adopt = change.action == Create && transform_.adopt_from != AdoptFrom::Nothing;
    if ((change.action != Create && change.action != Change) || node.only_reads() ||
        (dry_runs_ == nullptr && !may_adopt))
      return {};

    TRY(const kube::Ref ref, locate(live_.discovery(), node.object));
    TRY(const auto object, live_.get(ref, false));
    if (object && !is_ours(*object)) {
      TRY_VOID(require_adoptable(node, ref, *object));
      described = describe_adoption(node, *object);
    }
    if (dry_runs_ == nullptr || (object && leaves_alone(node))) return {};
    TRY(const kube::Client writer, dry_runs_->for_home(graph_key_.ns));
    Node completed = node;
    const auto kept = kept_.find(node.id);
    if (kept != kept_.end()) completed.object = kept->second.object;
    const Json desired =
        as_applied(completed, graph_key_, object && is_ours(*object) ? kube::uid_of(stored_graph_) : "",
                   is_guarded(node.deletion, may_hold_data(live_.kinds(), node)));
    const auto replaces = dry_run_apply(writer, live_.kinds(), ref, node, desired, object.value_or(Json()));
    if (!replaces) return redacted(replaces.error(), kept == kept_.end() ? Strings() : kept->second.values);
    if (!*replaces) return {};
    described["action"] = "replace";
    TRY(const Fate fate, fate_of(live_.reader(), stored_graph_, user_.object, node, Cause::Replacement));
    if (fate == Fate::Held) described["held"] = true;
    return {};
  }

  Result<> examine_prune(const Node& node, Json& described) {
    const auto ref = locate(live_.discovery(), node.object);
    if (!ref) return {};  // its kind has gone, and it with it
    TRY(const Fate fate, fate_of(live_.reader(), stored_graph_, user_.object, node, Cause::Prune));
    if (fate == Fate::Held) described["held"] = true;
    if (fate == Fate::Left) described["action"] = "release";
    if (dry_runs_ == nullptr || fate == Fate::Left) return {};
    TRY(const auto object, live_.get(*ref, false));
    if (!object || !is_ours(*object) || kube::has_finalizer(*object, instance_finalizer)) return {};
    TRY(const kube::Client writer, dry_runs_->for_home(graph_key_.ns));
    TRY_VOID(writer.remove(*ref, kube::uid_of(*object)));
    return {};
  }

  Result<> require_adoptable(const Node& node, const kube::Ref& ref, const Json& object) const {
    if (kube::annotation_of(object, runtime::owner_annotation) == runtime::owner_name({graphs, graph_key_})) return {};
    auto moves_in = may_move_in(live_.client(), transform_.adopt_from, user_, ref, object);
    if (!moves_in && moves_in.error().is(runtime::reasons::name_clash)) moves_in.error().terminal = true;
    TRY(const bool taken, std::move(moves_in));
    const bool held = is_held_by_other(object, kube::uid_of(stored_graph_));
    if (taken || (!held && (node.mode == Mode::Adopt || node.force))) return {};
    return terminal_error(
        runtime::reasons::name_clash,
        fmt::format("{} exists, and {}", ref.text(),
                    held ? "belongs to another controller" : "only applyPolicy.mode Adopt would take it over"));
  }

  LiveObjects& live_;
  const Transform& transform_;
  UserObject user_;
  kube::Key graph_key_;
  const Json& stored_graph_;
  DryRunClients* dry_runs_;
  InstanceDiff diff_;
  std::map<std::string, Kept> kept_;  ///< By node id.
  bool makes_places_ = false;         ///< An earlier change makes a Namespace or a CRD.
};

}  // namespace

Result<InstanceDiff> diff_instance(LiveObjects& live, const Transform& transform, const Json& instance,
                                   const Json& stored_graph, const Graph& rendered, DryRunClients* dry_runs) {
  return InstanceComparison(live, transform, instance, stored_graph, dry_runs).with(rendered);
}

}  // namespace trimtab::platform
