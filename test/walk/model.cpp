#include "walk/model.hpp"

#include <thread>

#include "base/hash.hpp"
#include "base/yaml.hpp"
#include "families/platform/plan/gate.hpp"
#include "families/platform/plan/rollout.hpp"
#include "runtime/apply/ownership.hpp"

namespace trimtab::walk {
namespace {

constexpr const char* marker_annotation = "walk.example.com/data";

std::string bare_name(const std::string& name) { return name.substr(name.find('/') + 1); }

bool has_data(const std::string& name) {
  return name.starts_with("PersistentVolumeClaim/") || name.starts_with("Vault/") || name.starts_with("Secret/");
}

std::string data_in(const Json& object) {
  return is_secret(object) ? kube::secret_value(object, "url").value_or("")
                           : kube::annotation_of(object, marker_annotation);
}

bool is_ready(const Json& object) {
  const Json& ready = kube::find_condition(at(object, "status"), "Ready");
  return text_at(ready, "status") == "True" && integer_at(ready, "observedGeneration") == kube::generation_of(object);
}

bool is_part_of(const Json& wanted, const Json& live) {
  if (!wanted.is_object()) return wanted == live;
  return std::ranges::all_of(wanted.items(),
                             [&](const auto& each) { return is_part_of(each.value(), at(live, each.key())); });
}

}  // namespace

void Model::destroyed(const std::string& name) {
  if (data_.erase(name) > 0 && wishes_are_met_) missing_.insert(name);
  if (name.starts_with("App/")) values_.erase(name);
}

void Model::wishes_changed() {
  missing_.clear();
  wishes_are_met_ = false;
}

void Model::previewed(std::string text) {
  preview_ = std::move(text);
  writes_before_preview_ = world_.first.writes().size();
}

bool Model::is_forfeited(const std::string& name) const {
  return std::ranges::any_of(forfeited_,
                             [&](const std::string& prefix) { return bare_name(name).starts_with(prefix); });
}

void Model::check_nothing_lost(const Objects& objects) {
  calm_ = false;
  for (const auto& [name, data] : TextMap(data_)) {
    const auto live = objects.find(name);
    if (live != objects.end() && !kube::is_deleting(live->second) && data_in(live->second) == data) continue;
    if (!is_forfeited(name))
      FAIL(name << (live == objects.end() ? " has gone" : " has lost its data") << " without consent");
    data_.erase(name);
  }
  for (const std::string& name : missing_) {
    if (objects.contains(name) && !kube::is_deleting(objects.at(name)) && !is_forfeited(name))
      FAIL(name << " has been made anew and empty, and no one has asked for that");
  }
  for (auto& [name, values] : values_) {
    if (!objects.contains(name)) continue;
    for (const auto& [field, value] : text_map_of(values)) {
      if (text_at(objects.at(name), "spec", field) == value) continue;
      if (std::ranges::all_of(accepted_versions_, [&](int version) { return has_field(version, field); }))
        FAIL("spec." << field << " of " << name << " has been dropped without accept-revision");
      values.erase(field);
    }
  }
}

void Model::check_at_rest(const Objects& objects) {
  check_nothing_lost(objects);
  check_preview();
  preview_.reset();
  for (const auto& [name, object] : objects) {
    if (!name.starts_with("App/")) continue;
    std::string difference;
    // A change of a live value takes a moment to be rendered.
    if (!became_true([&] { return (difference = difference_from_render(name)).empty(); }, 30s))
      FAIL(name << " is Ready, and " << difference);
  }
  check_versions(objects);
  note_standing_consents(objects);
  take_stock(objects);
}

/// Either would break a later apply, or the garbage collector.
void Model::check_versions(const Objects& objects) const {
  const auto crd = objects.find("CustomResourceDefinition/" + world_.apps.full_name());
  if (crd == objects.end()) return;
  for (const auto& [name, object] : objects) {
    for (const Json& entry : at(object, "metadata", name.starts_with("App/") ? "managedFields" : "ownerReferences")) {
      const auto is_its = [&](const Json& version) {
        return world_.group + "/" + text_at(version, "name") == text_at(entry, "apiVersion");
      };
      if (kube::group_of(entry) == world_.group && std::ranges::none_of(at(crd->second, "spec", "versions"), is_its))
        FAIL(name << " still refers to " << text_at(entry, "apiVersion"));
    }
  }
}

/// A consent that has not been used yet still counts, and so does the acceptance of the revision in use.
void Model::note_standing_consents(const Objects& objects) {
  std::erase_if(missing_, [&](const std::string& name) { return is_forfeited(name); });
  forfeited_.clear();
  for (const auto& [name, object] : objects) {
    if (!name.starts_with("App/") && !name.starts_with("Part/")) continue;
    const Consent consent = Consent::of(object, strings_of(at(object, "status", "spentConsents")));
    if (consent.unprotected) consented(bare_name(name) + "-");
    for (const Json& entry : at(object, "status", "guardedObjects")) {
      for (const std::string& token : {text_at(entry, "uid"), text_at(entry, "kind") + "/" + text_at(entry, "name")}) {
        if (consent.tokens.contains(token) && !consent.spent.contains(token)) consented(text_at(entry, "name"));
      }
    }
    for (const std::string& token : consent.tokens) {
      if (token.contains('/') && !consent.spent.contains(token)) consented(bare_name(token));
    }
  }
  if (const auto transform = objects.find("Transform/app"); transform != objects.end() && is_ready(transform->second)) {
    const std::string in_use = text_at(transform->second, "status", "resolvedCueRef", "digest");
    std::erase_if(accepted_versions_, [&](int version) {
      return world_.digest(version) != in_use && has_used(at(transform->second, "status"), world_.digest(version));
    });
  }
}

void Model::take_stock(const Objects& objects) {
  calm_ = objects.contains("Transform/app");
  values_.clear();
  for (const auto& [name, object] : objects) {
    if (name.starts_with("App/") || name.starts_with("Transform/"))
      calm_ &= is_ready(object) && !kube::is_deleting(object);
    if (kube::is_deleting(object)) continue;
    for (const char* field : {"word", "extra"}) {
      if (name.starts_with("App/") && at(object, "spec").contains(field))
        values_[name][field] = at(object, "spec", field);
    }
    if (!has_data(name) || data_.contains(name)) continue;
    const std::string data = data_in(object).empty() ? random_hex(8) : data_in(object);
    if (data == data_in(object) || world_.annotate(object, marker_annotation, data)) data_[name] = data;
  }
  wishes_are_met_ = calm_;
}

void Model::check_preview() const {
  if (!preview_) return;
  const std::vector<Write> writes = world_.first.writes();
  for (const Write& write : writes | std::views::drop(writes_before_preview_)) {
    // What is within a nested instance goes with it.
    const bool is_child = write.key.ns == world_.shop && write.resource != graphs.plural &&
                          !write.key.name.contains("-part-") &&
                          !(write.resource == "configmaps" && write.key.name.ends_with("-part"));
    if (write.verb != "delete" || write.status / 100 != 2 || !is_child) continue;
    const std::string suffix = write.key.name.substr(write.key.name.find('-'));
    if (!preview_->contains(suffix))
      FAIL("the preview did not name the deletion of " << write.key.name << ":\n" << *preview_);
  }
}

std::string Model::difference_from_render(const std::string& instance) const {
  const Objects objects = world_.objects();
  if (!objects.contains(instance) || !is_ready(objects.at(instance)) || kube::is_deleting(objects.at(instance)))
    return "";
  const Json& live = objects.at(instance);
  int version = 0;
  while (version < module_versions && world_.digest(version) != text_at(live, "status", "revision")) ++version;
  if (version == module_versions) return "is at no known revision";

  Json manifest = kube::new_object(world_.apps, kube::key_of(live));
  manifest["spec"] = Json::object();
  for (const auto& [field, value] : at(live, "spec").items()) {
    if (has_field(version, field)) manifest["spec"][field] = value;
  }
  const Strings files{world_.transform("app", version), world_.transform("part", 0), to_text(manifest),
                      to_text(world_.get(config_maps, world_.shop + "/settings"))};
  std::set<std::string> rendered;
  for (const Json& object : must(parse_yaml_documents(
           output_of(run({built("trimtab"), "render", "-f", "-"}, "---\n" + join(files, "\n---\n")))))) {
    const std::string name = name_of(object);
    rendered.insert(name);
    if (!objects.contains(name)) return name + " is missing";
    for (const char* part : {"data", "spec"}) {
      if (object.contains(part) && !is_part_of(at(object, part), at(objects.at(name), part)))
        return name + " differs from its render";
    }
  }
  const std::string graph = runtime::owner_name({graphs, {world_.shop, graph_name(world_.ref_of(live))}});
  for (const auto& [name, object] : objects) {
    const bool is_listed = kube::annotation_of(object, runtime::owner_annotation) == graph &&
                           !kube::label_of(object, runtime::owner_uid_label).empty();
    if (is_listed && !rendered.contains(name) && !kube::is_deleting(object)) return name + " is not rendered";
  }
  return "";
}

void Model::check_silence() const {
  const auto stored = [&] {
    return std::ranges::count_if(world_.first.writes(), [](const Write& write) { return write.status / 100 == 2; });
  };
  const auto is_silent = [&] {
    const auto before = stored();
    std::this_thread::sleep_for(3s);
    return stored() == before;
  };
  // A retry that is due, or the garbage collector, may still bring a last few writes.
  if (!became_true(is_silent, 20s)) FAIL("it goes on writing, last " << world_.first.writes().back());
}

}  // namespace trimtab::walk
