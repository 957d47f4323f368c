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
};

void report_orphans(Examination& exam, const std::string& parent, const Brood& brood) {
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
           {"To keep it, as after a delete with --cascade=orphan, take trimtab's mark off", join(keeping, " && ")},
           {"Or delete it, with all that it holds", join(deleting, " && ")}}});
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
      if (resource && !parents.is_gone(parent)) continue;
      Brood& brood = orphans[parent.text()];
      brood.children.push_back({place.resource, &child});
      brood.mark = mark->source;
    }
  }
  for (const auto& [parent, brood] : orphans) report_orphans(exam, parent, brood);
}

}  // namespace trimtab::inspect
