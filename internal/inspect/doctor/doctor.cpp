#include "inspect/doctor/doctor.hpp"

#include <algorithm>
#include <ranges>

#include "inspect/doctor/examination.hpp"

namespace trimtab::inspect {
namespace {

constexpr int max_owners_climbed = 8;

/// Turns the families' switches on as a profile has them, and drops from it what is no switch of theirs.
void set_switches(const daemon::Families& families, Strings& switches) {
  Strings known;
  for (const daemon::Family& family : families) {
    for (const Flag& flag : family.flags) {
      auto* const* target = std::get_if<bool*>(&flag.target);
      if (target == nullptr) continue;
      **target = std::ranges::contains(switches, flag.name);
      if (**target) known.push_back(flag.name);
    }
  }
  switches = std::move(known);
}

class Doctor {
 public:
  Doctor(const daemon::Families& families, const DoctorOptions& options, Kinds& kinds, Examination& exam)
      : families_(families),
        options_(options),
        kinds_(kinds),
        exam_(exam),
        forest_{exam.reader, exam.kinds, options.operator_namespace, options.name.empty()} {
    for (const daemon::Family& family : families) all_families_.push_back(family.name);
    examined_ = options.families.empty() ? all_families_ : options.families;
  }

  Result<> run() {
    exam_.installations = find_installations(exam_.reader, options_.operator_namespace, all_families_);
    if (!options_.kind.empty()) {
      TRY(resource_, exam_.kinds.resolve(options_.kind));
      if (const Kind* kind = exam_.kinds.find(*resource_)) examined_ = {kind->family};
    }
    TRY_VOID(options_.name.empty() ? gather_all() : gather_one());
    for (const Node& tree : exam_.trees) note_targets(tree);

    if (exam_.installations.empty()) report_no_operator(exam_);
    check_overlap(exam_);
    for (Installation& installation : exam_.installations) TRY_VOID(check_installation(installation));
    if (resource_ && exam_.trees.empty()) check_served(*resource_);
    for (const Node& tree : exam_.trees) {
      if (tree.kind != nullptr && tree.kind->generator) check_generator_permissions(exam_, tree);
    }
    for (const Kind* kind : examined_kinds()) check_conversion(exam_, kind->resource);
    if (!named_ && !exam_.report.ns.empty() && check_namespace(exam_, exam_.report.ns) == nullptr)
      check_watched(exam_, exam_.report.ns);
    if (named_ || !resource_) check_orphans(exam_, places_, examined_, named_ ? &*named_ : nullptr);
    check_objects(exam_);
    check_upgrade(exam_);
    return exam_.reader.contact();
  }

 private:
  Result<> gather_one() {
    const std::string ns = exam_.report.ns = resource_->namespaced ? options_.namespace_for(exam_.reader.client()) : "";
    if (!exam_.catalog.find(resource_->full_name())) return {};
    const Result<Object> named = read_named(exam_.reader, *resource_, {ns, options_.name});
    if (!named && named.error().message.contains("conversion webhook") && kinds_.find(*resource_) != nullptr)
      return {};  // `check_conversion` says more
    TRY(const Object asked, named);
    kinds_.recognise(exam_.reader, asked);
    const Object object = owner_behind(asked);
    if (const auto mark = exam_.reader.marks().of(*object.json); mark && exam_.kinds.find(object.resource) == nullptr) {
      // Its parent is gone, or is not to be read.
      named_ = object;
      check_orphans(exam_, {{object.resource, object.ref().key.ns, object.ref().key.name}}, examined_, nullptr);
      exam_.trees.push_back(forest_.grow(object));
      return {};
    }
    const Kind* kind = exam_.kinds.find(object.resource);
    if (kind == nullptr) return not_ours(asked.ref().text() + " is not of trimtab's kinds, nor owned by one");
    examined_ = {kind->family};
    named_ = object;
    plant_generator_of(*kind);
    exam_.trees.push_back(forest_.grow(object));
    places_.insert_range(exam_.kinds.places_below(object, options_.operator_namespace));
    return {};
  }

  /// Those that are served, of the families and the kind that are asked about.
  std::vector<const Kind*> examined_kinds() const {
    std::vector<const Kind*> kinds;
    for (const auto& [name, kind] : kinds_.all()) {
      if (std::ranges::contains(examined_, kind.family) && exam_.catalog.find(name) &&
          (!resource_ || named_ || kind.resource == *resource_))
        kinds.push_back(&kind);
    }
    return kinds;
  }

  Error not_ours(const std::string& message) {
    const auto& failure = generated_crds(exam_.reader).failure;
    return invalid(failure ? message + ", as far as can be told: " + failure->message : message);
  }

  /// The nearest object of trimtab's kinds that is, or owns, this one; failing that, its furthest owner.
  Object owner_behind(Object object) {
    for (int climbed = 0; climbed < max_owners_climbed && exam_.kinds.find(object.resource) == nullptr; ++climbed) {
      const Json& controller = kube::controller_of(*object.json);
      const std::string api_version = text_at(controller, "apiVersion");
      const Mark owner = exam_.reader.marks()
                             .of(*object.json)
                             .value_or(Mark{api_version.contains('/') ? split(api_version, '/').front() : "",
                                            text_at(controller, "kind"),
                                            {object.ref().key.ns, text_at(controller, "name")},
                                            text_at(controller, "uid")});
      const auto resource = exam_.catalog.find(owner.group, owner.kind);
      const Json* found =
          resource ? exam_.reader.get({*resource, owner.key}, "the owner of " + object.ref().text()) : nullptr;
      if (found == nullptr || found->is_null() || (!owner.uid.empty() && kube::uid_of(*found) != owner.uid)) break;
      object = {*resource, found};
    }
    return object;
  }

  /// An instance depends on what generates its kind, which may be in any namespace.
  void plant_generator_of(const Kind& kind) {
    if (!kind.generated_by) return;
    const kube::Ref& generator = *kind.generated_by;
    const std::string purpose = fmt::format("the {} behind {}", generator.resource.kind, kind.resource.full_name());
    if (generator.key.name.empty()) {
      exam_.reader.skip(purpose, invalid("its CRD, which names it, cannot be listed"));
      return;
    }
    const Json* found = exam_.reader.get(generator, purpose);
    if (found != nullptr && !found->is_null()) plant({generator.resource, found});
  }

  void plant(const Object& object) {
    if (!forest_.planted.contains(kube::uid_of(*object.json))) exam_.trees.push_back(forest_.grow(object));
  }

  /// Generators first, and what has an owner last: by then it mostly stands in that owner's tree.
  int planting_order(const Object& object) const {
    const Kind& kind = *kinds_.find(object.resource);
    if (kind.generator) return 0;
    if (exam_.reader.marks().owners_of(*object.json).empty()) return 1;
    return kind.generated_by ? 2 : 3;
  }

  /// The namespace to go through: the one asked for, else all, else the context's.
  std::string scope(const std::vector<const Kind*>& kinds) {
    if (!options_.ns.empty()) return options_.ns;
    std::optional<Error> refusal;
    for (const Kind* kind : kinds) {
      if (!kind->resource.namespaced) continue;
      refusal = exam_.reader.list({kind->resource}, "").failure;
      if (!refusal) break;
    }
    if (!refusal) {
      exam_.reader.read_all_namespaces();
      return "";
    }
    exam_.reader.skip("other namespaces", *refusal);
    return options_.namespace_for(exam_.reader.client());
  }

  Result<> gather_all() {
    if (resource_ && exam_.kinds.find(*resource_) == nullptr)
      return not_ours(resource_->full_name() + " are not of trimtab's kinds; name one, to check what owns it");
    const std::vector<const Kind*> kinds = examined_kinds();
    const auto generates = [](const Kind* kind) { return kind->generator.has_value(); };
    if (!resource_ && std::ranges::any_of(kinds, generates) && generated_crds(exam_.reader).failure)
      exam_.reader.skip("instances that have made nothing yet", *generated_crds(exam_.reader).failure);
    const std::string ns = exam_.report.ns = scope(kinds);
    std::vector<Object> objects;
    std::vector<const Kind*> in_use;
    for (const Kind* kind : kinds) {
      if (!ns.empty() && !kind->resource.namespaced && !resource_) continue;
      const Listing& listing = exam_.reader.list({kind->resource, ns}, kind->resource.full_name());
      for (const Json& object : listing.objects) objects.push_back({kind->resource, &object});
      if (!listing.objects.empty()) in_use.push_back(kind);
      add_place(kind->resource, ns);
      for (const kube::Resource& child : kind->children) add_place(child, ns);
    }
    std::ranges::stable_sort(objects, {}, [&](const Object& object) { return planting_order(object); });
    for (const Object& object : objects) {
      if (planting_order(object) == 0) plant(object);
    }
    for (const Kind* kind : in_use) {
      if (!ns.empty() || resource_) plant_generator_of(*kind);
    }
    for (const Object& object : objects) plant(object);

    for (const Node& tree : exam_.trees) {
      if (!tree.kind->generator) continue;
      for (const std::string& name : tree.kind->generator->descendants(*tree.object.json)) {
        if (const auto child = exam_.catalog.find(name)) add_place(*child, ns);
      }
    }
    return {};
  }

  /// Where to look for orphans.
  void add_place(const kube::Resource& resource, const std::string& ns) {
    if (resource.namespaced || ns.empty()) places_.insert(exam_.kinds.children_in(resource, ns));
  }

  void note_targets(const Node& node) {
    if (node.kind != nullptr) exam_.targets[node.kind->family].merge(node.kind->targets_of(*node.object.json));
    if (node.kind == nullptr && !named_ && exam_.reader.marks().of(*node.object.json))
      add_place(node.object.resource, exam_.report.ns);
    for (const Node& child : node.children) note_targets(child);
  }

  Result<Patient> patient_for(Installation& installation, const Strings& families) {
    Strings none;
    set_switches(families_, installation.profile ? installation.profile->switches : none);
    TRY(auto declarations,
        daemon::declare(families_, families, {.own_namespace = installation.key.ns, .webhook_enabled = true}));
    return Patient{installation, std::move(declarations)};
  }

  Result<> check_installation(Installation& installation) {
    Strings families = examined_;
    std::erase_if(families, [&](const std::string& family) {
      // Of an installation that cannot be seen, only what has objects is known to be wanted.
      if (!installation.profile) return !exam_.targets.contains(family);
      return !installation.runs(family) || (named_ && !installation.watches(named_->ref().key.ns));
    });
    if (families.empty() && installation.profile) return {};
    if (!installation.profile) {
      exam_.reader.skip("which families and namespaces the operator serves",
                        invalid("neither a lease nor a Deployment could tell"));
    }
    TRY(Patient patient, patient_for(installation, families));
    if (families.empty()) patient.declarations.clear();
    check_crds(exam_, patient);
    check_permissions(exam_, patient);
    check_registration(exam_, patient);
    check_running(exam_, installation);
    Strings namespaces{installation.key.ns};
    if (!exam_.report.ns.empty()) namespaces.insert(namespaces.begin(), exam_.report.ns);
    if (installation.profile) namespaces.append_range(installation.profile->namespaces | std::views::take(1));
    check_reachability(exam_, patient, namespaces);
    return {};
  }

  /// For a kind that was asked about and has no objects, perhaps because its family was never installed.
  void check_served(const kube::Resource& resource) {
    if (exam_.catalog.find(resource.full_name()) || exam_.installations.empty()) return;
    const std::string& family = exam_.kinds.find(resource)->family;
    Installation* serving = installation_for(exam_, family, "");
    if (serving == nullptr) {
      report_disabled(exam_, family).is_problem = true;
    } else if (const auto patient = patient_for(*serving, {family})) {
      check_crds(exam_, *patient);
    }
  }

  const daemon::Families& families_;
  const DoctorOptions& options_;
  Kinds& kinds_;
  Examination& exam_;
  Forest forest_;
  Strings all_families_;
  Strings examined_;
  std::optional<kube::Resource> resource_;
  std::optional<Object> named_;
  std::set<kube::Selection> places_;
};

}  // namespace

Strings Patient::families() const { return std::ranges::to<Strings>(declarations | std::views::keys); }

Result<Json> diagnose(const daemon::Families& families, const DoctorOptions& options) {
  const daemon::Environment environment{.own_namespace = options.operator_namespace};
  TRY_VOID(daemon::declare(families, options.families, environment));
  TRY(const auto declarations, daemon::declare(families, {}, environment));
  TRY(const kube::Client client, kube::Client::open(options.cluster));
  TRY(const Catalog catalog, Catalog::fetch(client));
  Reader reader(client, Marks(declarations));
  Kinds kinds(declarations, catalog);
  kinds.add_generated(reader, options.namespace_for(client));
  const Shell shell(options.cluster, options.as_plugin);
  Report report;
  Examination exam{
      reader, catalog, kinds, shell, report, options.operator_namespace, options.grace, !options.name.empty()};
  TRY_VOID(Doctor(families, options, kinds, exam).run());
  report.unchecked = reader.skipped();
  return report.json();
}

}  // namespace trimtab::inspect
