#include "families/platform/controller/admission/preview.hpp"

#include <algorithm>
#include <semaphore>

#include "families/platform/api/defaults.hpp"
#include "families/platform/api/deprecations.hpp"
#include "families/platform/api/encryption.hpp"
#include "families/platform/api/locate.hpp"
#include "families/platform/api/names.hpp"
#include "families/platform/controller/admission/wording.hpp"
#include "families/platform/controller/graph/preview.hpp"
#include "families/platform/controller/instance_reconciler.hpp"
#include "families/platform/controller/render_request.hpp"
#include "families/platform/controller/revisions.hpp"
#include "families/platform/plan/changes.hpp"
#include "families/platform/plan/guard.hpp"
#include "families/platform/render/charts.hpp"
#include "families/platform/render/rendering.hpp"
#include "families/platform/render/revision.hpp"
#include "kube/builtin.hpp"
#include "runtime/apply/refusal.hpp"

namespace trimtab::platform {
namespace {

/// Within the 5 s that the API server waits.
constexpr Duration plan_deadline = 3s;
/// More would take the threads that the checks which fail closed need.
constexpr std::ptrdiff_t max_plans_at_once = 4;
constexpr int plan_memory_mib = 128;

/// What all plans share.
struct Planner {
  explicit Planner(Settings given) : settings(std::move(given)), cue(own_share(settings.cue)) {}

  static CueLimits own_share(CueLimits limits) {
    limits.processes = 1;
    limits.memory_mib = std::min(limits.memory_mib, plan_memory_mib);
    return limits;
  }

  Settings settings;
  Cue cue;
  std::counting_semaphore<max_plans_at_once> places{max_plans_at_once};
};

/// The plan for one write.
class Planning {
 public:
  Planning(Planner& planner, const admission::Review& review, const std::stop_token& stop)
      : planner_(planner), review_(review), client_(review.client.until(stop)), stop_(stop) {}

  /// An error means that it could not tell.
  Result<> run() {
    const Result<bool> wanted = read_request();
    if (!wanted && !wanted.error().is(invalid_input)) return wanted.error();
    if (!wanted) return object_to(wanted.error());
    if (!*wanted) return {};
    TRY(const Module module, request_.load());
    const Result<Graph> after = render(request_, module, request_.input);
    if (!after && !after.error().is(invalid_input)) return after.error();
    const Result<Graph> before = baseline(module);

    const Result<> verdict = after ? require_compliance(after->violations) : after.error();
    if (!verdict) {
      // What is wrong with the stored spec too may be no more than the want of a live value.
      const Result<> earlier = before ? require_compliance(before->violations) : before.error();
      return object_to(verdict.error(),
                       module.observes && !earlier && earlier.error().message == verdict.error().message);
    }
    for (const Violation& violation : after->violations) {
      if (violation.severity == "Warning")
        plan.remarks.push_back((violation.path.empty() ? "" : violation.path + ": ") + violation.message);
    }
    if (!before) return before.error();
    TRY_VOID(compare(*before, *after));
    return module.observes && !graph_.is_null() ? add_losses_by_live_values(module) : Result<>();
  }

  Plan plan;
  std::string refusal;
  Strings deprecations;
  Admission mode = Admission::Warn;  ///< Until the Transform has been read.

 private:
  Result<> object_to(const Error& fault, bool is_doubtful = false) {
    const bool enforced = mode == Admission::Enforce && !is_doubtful && !is_restored();
    (enforced ? refusal : plan.remarks.emplace_back()) = fault.message;
    return {};
  }

  /// Only trimtab adds its finalizer, so an instance that is created with it has been stored before.
  bool is_restored() const {
    return review_.old_object.is_null() && kube::has_finalizer(review_.object, instance_finalizer);
  }

  /// False if no plan is wanted, or there is no revision to make one from, as in the middle of a restore.
  Result<bool> read_request() {
    TRY(const auto crd, client_.get({kube::builtin::crds, {.name = review_.resource.full_name()}}));
    const auto owner = transform_named_by(crd.value_or(Json()));
    if (!owner) return false;
    deprecations = deprecated_uses(at(review_.object, "spec"),
                                   parse_json(kube::annotation_of(*crd, deprecations_annotation)).value_or(Json()));
    TRY(const auto stored, client_.get({transforms, *owner}));
    if (!stored) return false;
    const Transform transform = transform_as_far_as_valid(*stored);
    mode = transform.admission;
    if (mode == Admission::Off) return false;

    if (!review_.old_object.is_null()) {
      const kube::Key key = kube::key_of(review_.object);
      TRY(auto graph, client_.get({graphs, {transform.home_of(key), graph_name({transform.instances, key})}}));
      if (graph && is_graph_of(*graph, review_.old_object)) graph_ = *std::move(graph);
    }
    read_revision_ = [this, ns = revisions_namespace(*crd, planner_.settings),
                      key = *owner](const std::string& digest) { return live_revision(client_, ns, key, digest); };
    transform_ = *stored;
    crd_ = *crd;
    TRY(request_, request_for(review_.object));
    if (!request_.lacking.empty()) plan.remarks.push_back(request_.lack_in_words());
    return !request_.revision.empty();
  }

  Result<RenderRequest> request_for(const Json& instance) const {
    const auto read_namespace = [&](const std::string& name) -> Result<Json> {
      TRY(auto found, client_.get({kube::builtin::namespaces, {.name = name}}));
      return std::move(found).value_or(Json());
    };
    TRY(std::string revision, revision_for(transform_, instance, graph_revision(graph_, instance), read_namespace));
    return render_request(transform_, crd_, instance, std::move(revision), read_revision_);
  }

  Result<Graph> render(const RenderRequest& request, const Module& module, Json input) {
    if (module.observes) input.emplace("observed", Json::object());
    TRY(const std::vector<Rendered> rendered, render_batch(planner_.cue, module, {std::move(input)}, stop_));
    TRY(Json output, rendered.front().output);
    const kube::Key key = kube::key_of(review_.object);
    const HelmRelease release{{request.transform.home_of(key), key.name}, at(request.input, "spec")};
    TRY(const std::string secret, request.charts.empty() || graph_.is_null() ? "" : read_key());
    return graph_with_charts(std::move(output), request.charts, key, release.key.ns,
                             past_of(graph_, at(review_.old_object, "status"), secret), planner_.settings.kinds,
                             [&](const ChartNode& node) -> Result<RenderedChart> {
                               TRY(const Chart chart,
                                   read_chart(request.stored, node.name, request.charts.at(node.name)));
                               TRY(Capabilities capabilities, read_capabilities(client_));
                               return render_chart(planner_.cue, chart, node, release, std::move(capabilities), stop_);
                             });
  }

  /// What the instance has now. The stored graph of a module that observes holds live values, so that is rendered anew.
  Result<Graph> baseline(const Module& module) {
    if (review_.old_object.is_null()) return Graph();
    if (module.observes) {
      TRY(const RenderRequest earlier, request_for(review_.old_object));
      if (earlier.revision == request_.revision) return render(earlier, module, earlier.input);
      TRY(const Module earlier_module, earlier.load());
      return render(earlier, earlier_module, earlier.input);
    }
    return graph_in_force();
  }

  Result<std::string> read_key() const {
    TRY(const auto secret,
        client_.get({kube::builtin::secrets, {planner_.settings.own_namespace, checksum_key_secret}}));
    return kube::secret_value(secret.value_or(Json()), "key").value_or("");
  }

  Result<Graph> graph_in_force() const {
    TRY(const std::string key, has_encrypted_values(at(graph_, "spec")) ? read_key() : "");
    return stored_nodes(graph_, kube::key_of(review_.object).ns, key);
  }

  /// What a guard such as `if observed.db != _|_` hides from a render without live values. A name may be made of a
  /// live value, so it is told only of a guarded object, which the instance's status names anyway.
  Result<> add_losses_by_live_values(const Module& module) {
    const Observer observer{
        .get = [&](const kube::Ref& ref, bool) { return client_.get(ref); },
        .list =
            [&](const kube::Ref& place, const kube::LabelSelector& labels) {
              return client_.list({.resource = place.resource, .ns = place.key.ns, .labels = labels});
            },
        .checksum_key = [&] { return read_key(); }};
    Json input = request_.input;
    TRY(input["observed"], observe(graph_, review_.discovery, observer));
    const Result<Graph> after = render(request_, module, std::move(input));
    if (!after) return Error{after.error().reason, "the module fails with the live values"};
    TRY(const Graph before, graph_in_force());
    for (const NodeChange& change : changes_between(before, *after)) {
      const Node& node = change.node();
      const bool may_lose = change.action == NodeChange::Action::Prune || change.action == NodeChange::Action::Change;
      if (!may_lose || node.only_reads() ||
          std::ranges::contains(plan.losses, name_of_object(node), &Plan::Loss::object))
        continue;
      TRY(auto loss, loss_by(change));
      if (loss && !loss->needs_acceptance && !may_hold_data(planner_.settings.kinds, node))
        loss->object = fmt::format("the {} of node {}", text_at(node.object, "kind"), node.id);
      if (loss) plan.losses.push_back(*std::move(loss));
    }
    return {};
  }

  static std::string name_of_object(const Node& node) {
    return text_at(node.object, "kind") + " " + kube::key_of(unmarked(node.object)).text();
  }

  Result<std::optional<Plan::Loss>> loss_by(const NodeChange& change) {
    const Node& node = change.node();
    const bool replaced = change.action == NodeChange::Action::Change;
    if (replaced && !would_be_replaced(node).value_or(false)) return std::nullopt;
    TRY(const Fate fate, fate_of(Reader::of(client_, planner_.settings.kinds), graph_, review_.object, node,
                                 replaced ? Cause::Replacement : Cause::Prune));
    if (fate == Fate::Left) return std::nullopt;
    return Plan::Loss{name_of_object(node), replaced, fate == Fate::Held};
  }

  Result<> compare(const Graph& before, const Graph& after) {
    const auto waited = [&](const std::string& id) {
      const auto node = std::ranges::find(before.nodes, id, &Node::id);
      return node != before.nodes.end() && !node->waiting_for.empty();
    };
    for (const Node& node : before.nodes) {
      if (!node.waiting_for.empty() && !std::ranges::contains(after.nodes, node.id, &Node::id))
        plan.losses.push_back({"what node " + node.id + " has made, if anything"});
    }
    for (const Node& node : after.nodes) {
      if (!node.waiting_for.empty()) plan.undecided.push_back(node.id);
    }
    for (const NodeChange& change : changes_between(before, after)) {
      const Node& node = change.node();
      if (change.action != NodeChange::Action::Wait && !node.only_reads() && !waited(node.id)) TRY_VOID(note(change));
    }
    return {};
  }

  Result<> note(const NodeChange& change) {
    using enum NodeChange::Action;
    std::optional<Plan::Loss> loss;
    if (change.action == Prune || change.action == Change) {
      TRY(loss, loss_by(change));
    }
    if (loss) {
      plan.losses.push_back(*std::move(loss));
    } else if (change.action == Create) {
      plan.creates.push_back(name_of_object(change.node()));
    } else {
      (change.action == Change ? plan.changes : plan.releases).push_back(name_of_object(change.node()));
    }
    return {};
  }

  /// By dry runs, on an object that is the graph's own and as the account that writes it.
  Result<bool> would_be_replaced(const Node& node) {
    if (!node.replace_if_immutable || leaves_alone(node) || graph_.is_null()) return false;
    TRY(const kube::Ref ref, locate(review_.discovery, node.object));
    TRY(const auto live, client_.get(ref));
    if (!live || kube::label_of(*live, runtime::owner_uid_label) != kube::uid_of(graph_)) return false;
    const std::string& account = request_.transform.service_account;
    if (account != text_at(graph_, "status", "serviceAccountName")) return false;
    const kube::Client writer = account.empty() ? client_ : client_.as({kube::key_of(graph_).ns, account});

    return needs_replacing(writer.dry_run(), planner_.settings.kinds, ref, node, unmarked(node.object), *live);
  }

  Planner& planner_;
  const admission::Review& review_;
  kube::Client client_;
  std::stop_token stop_;
  RevisionReader read_revision_;
  Json transform_;
  Json crd_;
  Json graph_;  ///< Null unless it is this instance's.
  RenderRequest request_;
};

void plan_write(Planner& planner, const admission::Review& review, const Field& object) {
  if (review.by_operator || kube::is_deleting(review.object)) return;
  const std::string no_plan = "trimtab has no plan for this change: ";
  if (!planner.places.try_acquire()) {
    object.warn(no_plan + "too many are being made");
    return;
  }
  const auto release = [](Planner* held) { held->places.release(); };
  const std::unique_ptr<Planner, decltype(release)> place(&planner, release);

  run_within(plan_deadline, {}, [&](const std::stop_token& stop) {
    Planning planning(planner, review, stop);
    if (const Result<> planned = planning.run(); !planned) {
      planning.plan.remarks.push_back(no_plan + (stop.stop_requested() ? "it took too long" : planned.error().message));
    }
    if (!planning.refusal.empty()) object.refuse(planning.refusal);
    Strings warnings = planning.mode == Admission::Off ? Strings() : warnings_for(planning.plan, review.dry_run);
    warnings.append_range(planning.deprecations);
    for (const std::string& warning : warnings) object.warn(warning);
  });
}

}  // namespace

admission::Check plan_check(const Settings& settings) {
  const auto planner = std::make_shared<Planner>(settings);
  return {.resource = any_instance,
          .spec = [planner](const admission::Review& review, const Field& object) -> Result<> {
            plan_write(*planner, review, object);
            return {};
          },
          .advisory = true};
}

}  // namespace trimtab::platform
