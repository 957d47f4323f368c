#pragma once

#include <cstdint>
#include <vector>

#include "families/platform/api/made_up.hpp"

namespace trimtab::platform {

inline constexpr const char* hook_annotation = "helm.sh/hook";

/// One object of a chart's render.
struct ChartObject {
  Json object;
  MadeUpFields made_up;
};
using ChartObjects = std::vector<ChartObject>;

/// The objects in what `helm template` has printed, in its order. They have no nulls, a Secret has only `data`, and a
/// Pod that is a hook has become a Job, so that it is known to have run.
Result<std::vector<Json>> read_chart_objects(std::string_view printed);

/// Such as "Deployment/web".
std::string name_in_chart(const Json& object);

/// What its annotation `helm.sh/hook` lists; none for an object that is no hook.
Strings hook_events(const Json& object);
/// Whether it is a hook, and not for an install or an upgrade.
bool is_left_out(const Json& object);
inline bool is_job(const Json& object) {
  return text_at(object, "apiVersion") == "batch/v1" && text_at(object, "kind") == "Job";
}

/// A JSON merge patch, but that the items of a list which all have a `name` are merged by that.
void patch_object(Json& object, const Json& patch);

}  // namespace trimtab::platform
