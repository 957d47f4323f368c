#include "runtime/apply/refusal.hpp"

#include <algorithm>
#include <set>

#include "runtime/apply/child.hpp"
#include "runtime/apply/managed_fields.hpp"

namespace trimtab::runtime {
namespace {

bool says(const std::vector<FieldError>& fields, std::string_view words) {
  return std::ranges::any_of(fields, [&](const FieldError& field) { return field.message.contains(words); });
}

/// Without the addresses and ports that its stored self holds.
Json without_own_allocations(Json desired, const Json& live, const Kind& kind) {
  std::set<Json> held;
  for (const FieldPath& path : kind.allocated) held.insert_range(path.values(live));
  for (const FieldPath& path : kind.allocated) {
    for (const Json::json_pointer& place : path.find(desired)) {
      if (held.contains(desired[place])) desired[place.parent_pointer()].erase(place.back());
    }
  }
  return desired;
}

/// The server validates a new object before it finds that the name is taken.
Result<> check_as_new(const kube::Client& dry_run, const kube::Ref& ref, Json desired, const Json& live,
                      const Kind& kind) {
  for (const char* precondition : {"uid", "resourceVersion"}) desired["metadata"].erase(precondition);
  auto created = dry_run.create(ref.resource, desired);
  // It allocates before it validates, so what the old object holds would hide every fault of the new one.
  if (!created && !kind.allocated.empty() && says(created.error().fields, "already allocated"))
    created = dry_run.create(ref.resource, without_own_allocations(std::move(desired), live, kind));
  if (created) return {};
  const Error& error = created.error();
  // A quota that has no room for a second one is no fault of the object's.
  if (error.is(kube::reasons::already_exists) || error.message.contains("exceeded quota")) return {};
  return error;
}

Error immutable(const kube::Ref& ref, const std::vector<FieldError>& fields) {
  Strings paths;
  for (const FieldError& field : fields) {
    if (!std::ranges::contains(paths, field.path)) paths.push_back(field.path);
  }
  Error error =
      terminal_error(reasons::immutable_field, fmt::format("{} of {} is immutable", join(paths, ", "), ref.text()));
  if (!fields.front().message.ends_with("field is immutable")) error.message += " (" + fields.front().message + ")";
  error.fields = fields;
  return error;
}

}  // namespace

Json patch_towards(const Json& live, const Json& target) {
  Json patch = merge_patch_between(live, target);
  patch["metadata"]["resourceVersion"] = kube::version_of(live);
  return patch;
}

Result<Cleared> diagnose_refusal(const kube::Client& client, const kube::Ref& ref, const Json& desired,
                                 const Json& live, std::string_view manager, const Kind& kind, const Error& refusal) {
  const kube::Client dry_run = client.dry_run();
  TRY_VOID(check_as_new(dry_run, ref, desired, live, kind));

  const Merged merged = merge(desired, live, manager);
  const auto refused_in = [&](const Json& target) -> Result<std::vector<FieldError>> {
    const auto patched = dry_run.patch(ref, patch_towards(live, target));
    if (patched) return std::vector<FieldError>();
    if (is_refusal(patched.error())) return patched.error().fields;
    return patched.error();
  };
  const auto count_refusals = [&](const Json& target) -> Result<std::size_t> {
    TRY(const auto fields, refused_in(target));
    return fields.size();
  };
  std::vector<FieldError> refused = refusal.fields;
  if (!says(refused, "immutable")) {
    // The server's own merge keeps more of a dropped value alive than this one does, and makes null of an emptied map.
    TRY(refused, refused_in(merged.object));
    if (refused.empty()) return Cleared{merged.object};
    TRY(auto cleared, clear_the_way(merged, refusal.fields, count_refusals));
    if (cleared) return *std::move(cleared);
  }
  const auto is_immutable = [&](const FieldError& field) { return kind.means_immutable(field); };
  if (!std::ranges::all_of(refused, is_immutable)) return refusal;
  return immutable(ref, refused);
}

std::optional<Error> unspoken_refusal(const Json& desired, const Json& live, std::string_view manager,
                                      const Kind& kind) {
  for (const FieldRule& rule : kind.kept_silently) {
    FieldSet ours = applied_fields(live, manager);
    for (const FieldPath::Step& step : rule.path.steps()) ours = ours.field(step.text);
    if (ours.is_held() && text_of(rule.path.in(desired)).empty() && rule.holds(desired, live))
      return Error{.reason = trimtab::reasons::invalid,
                   .http_status = 422,
                   .fields = {{rule.path.text(), "FieldValueInvalid", "field is immutable"}}};
  }
  return std::nullopt;
}

}  // namespace trimtab::runtime
