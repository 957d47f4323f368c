#include <algorithm>

#include "inspect/doctor/examination.hpp"
#include "kube/builtin.hpp"
#include "runtime/apply/ownership.hpp"

namespace trimtab::inspect {
namespace {

/// The lists tell who is there. Only a parent that they lack is read, in case it is newer than they are.
class Parents {
 public:
  explicit Parents(Reader& reader) : reader_(reader) {}

  /// By name, since a parent that was restored or made again inherits the children, and may be using them.
  bool is_gone(const kube::Ref& parent) {
    const Listing& listing = reader_.list({parent.resource, parent.key.ns}, "");
    auto [index, fresh] = indexes_.try_emplace(&listing);
    if (fresh) {
      for (const Json& each : listing.objects) index->second.insert(kube::key_of(each));
    }
    if (index->second.contains(parent.key)) return false;
    const Json* live = reader_.get(parent, "whether the children of " + parent.resource.full_name() + " have a parent");
    return live != nullptr && live->is_null();
  }

 private:
  Reader& reader_;
  std::map<const Listing*, std::set<kube::Key>> indexes_;
};

struct Brood {
  std::vector<Object> children;
  std::string mark;
  const Kind* parent = nullptr;
};

/// True also if that cannot be told.
bool is_named_by_a_pod(Examination& exam, const kube::Key& key,
                       std::map<std::string, std::optional<std::string>>& pods) {
  const auto [known, fresh] = pods.try_emplace(key.ns, "");
  const auto note = [&text = known->second](const Json& pod) {
    *text += to_text({at(pod, "metadata"), at(pod, "spec")});
  };
  if (fresh && !exam.reader.client().for_each({kube::builtin::pods, key.ns}, note)) known->second.reset();
  return known->second.value_or(key.name).contains(key.name);
}

/// Whether it is sure that nothing is lost with them: none may hold data, serve traffic or be in a pod's use.
bool is_disposable(Examination& exam, const Brood& brood, std::map<std::string, std::optional<std::string>>& pods) {
  if (brood.parent == nullptr || brood.parent->generator || brood.parent->inventory || brood.parent->generated_by)
    return false;
  return std::ranges::none_of(brood.children, [&](const Object& child) {
    return !child.resource.namespaced || exam.kinds.find(child.resource) != nullptr ||
           child.resource == kube::builtin::persistent_volume_claims || child.resource == kube::builtin::services ||
           is_named_by_a_pod(exam, child.ref().key, pods);
  });
}

/// The children that instances are yet to make, as after a restore or during a pause.
void gather_expected(const Examination& exam, const Node& node, std::set<std::string>& expected) {
  if (node.kind != nullptr && node.kind->generated_by) {
    const kube::Ref& generator = *node.kind->generated_by;
    const daemon::Generator& declared = *exam.kinds.find(generator.resource)->generator;
    const kube::Ref ref = node.object.ref();
    const kube::Key key{ref.key.ns.empty() ? generator.key.ns : ref.key.ns, declared.instance_child_name(ref)};
    expected.insert(kube::Ref{declared.instance_child, key}.text());
  }
  for (const Node& child : node.children) gather_expected(exam, child, expected);
}

void report_orphans(Examination& exam, const std::string& parent, const Brood& brood, bool disposable) {
  Strings keeping;
  Strings deleting;
  for (const Object& child : brood.children) {
    const char* verb = brood.mark == runtime::owner_uid_label ? "label" : "annotate";
    keeping.push_back(exam.shell.kubectl(verb, child.ref(), {brood.mark + "-"}));
    deleting.push_back(exam.shell.kubectl("delete", child.ref(), {"--wait=false"}));
  }
  Finding& finding = exam.report.add(
      {.reason = "Orphaned",
       .object = brood.children.front().ref().text(),
       .cause = fmt::format("it was made for a {} that is gone, so nothing will update or delete it", parent),
       .fixes = {
           {"To keep it, as after a delete with --cascade=orphan, take trimtab's mark off", join(keeping, " && ")}}});
  if (disposable) finding.fixes.push_back({"Or delete it, since no pod uses it", join(deleting, " && ")});
  if (brood.parent != nullptr && brood.parent->generator)
    finding.fixes = {{"Apply that again from its file, and it takes this back",
                      exam.shell.kubectl({"apply", "-f", "transform.yaml"})}};
  if (brood.parent != nullptr && brood.parent->generated_by)
    finding.fixes = {{"Apply that again from its file, and it takes this back",
                      exam.shell.kubectl({"apply", "-f", "instance.yaml"})},
                     {"Or delete this alone, and keep the objects that it made",
                      exam.shell.kubectl("delete", brood.children.front().ref(), {"--cascade=orphan"})}};
  exam.symptoms.emplace_back(Strings{"the " + parent + " is gone"}, &finding);
  for (const Object& child : brood.children) {
    finding.affects.insert(child.ref().text());
    exam.explained[kube::uid_of(*child.json)] = &finding;
    exam.symptoms.emplace_back(Strings{child.ref().text() + " already exists"}, &finding);
    if (child.resource == kube::builtin::crds) exam.blocked_kinds[child.ref().key.name] = &finding;
  }
}

}  // namespace

void check_orphans(Examination& exam, const std::set<kube::Selection>& places, const Strings& families,
                   const Object* only) {
  Parents parents(exam.reader);
  std::set<std::string> seen;
  std::set<std::string> expected;
  for (const Node& tree : exam.trees) gather_expected(exam, tree, expected);
  std::map<std::string, Brood> orphans;
  for (const kube::Selection& place : places) {
    for (const Json& child : exam.reader.list(place, "children that are " + place.resource.full_name()).objects) {
      const auto mark = exam.reader.marks().of(child);
      if (!mark || kube::is_deleting(child) || !seen.insert(kube::uid_of(child)).second) continue;
      const auto resource = exam.catalog.find(mark->group, mark->kind);
      const Kind* kind = resource ? exam.kinds.find(*resource) : nullptr;
      if (kind != nullptr && !std::ranges::contains(families, kind->family)) continue;
      const kube::Ref parent{kind != nullptr ? kind->resource : resource.value_or(kube::Resource{.kind = mark->kind}),
                             mark->key};
      if (only != nullptr && (parent.resource != only->resource || parent.key != only->ref().key)) continue;
      if (expected.contains(parent.text()) || (resource && !parents.is_gone(parent))) continue;
      Brood& brood = orphans[parent.text()];
      brood.children.push_back({place.resource, &child});
      brood.mark = mark->source;
      brood.parent = kind;
    }
  }
  std::map<std::string, std::optional<std::string>> pods;
  for (const auto& [parent, brood] : orphans) report_orphans(exam, parent, brood, is_disposable(exam, brood, pods));
}

}  // namespace trimtab::inspect
