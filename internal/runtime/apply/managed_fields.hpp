#pragma once

#include <map>
#include <string>
#include <string_view>

#include "runtime/apply/field_set.hpp"

// Who holds which fields of an object, by its `metadata.managedFields`.
namespace trimtab::runtime {

/// What that manager holds by its applies.
FieldSet applied_fields(const Json& object, std::string_view manager);
/// What everyone else holds, outside status.
FieldSet others_fields(const Json& object, std::string_view manager);

/// For each person's tool that has written since the object was made, the paths that it holds and `manager` does not.
/// The object must come from the API server.
std::map<std::string, Strings> added_by_people(const Json& object, std::string_view manager);

/// The managers other than `manager` that have applied to the object.
Strings other_appliers(const Json& object, std::string_view manager);

/// The object's `managedFields`, changed so that what `manager` holds and `desired` lacks will go with the next apply.
/// Such a field would stay for as long as an earlier writer shared it. Those are `earlier_appliers`, people's tools,
/// and all that have updated the object. A controller that has applied the field since keeps it.
Json without_dropped_fields(const Json& object, const Json& desired, std::string_view manager,
                            const Strings& earlier_appliers);

/// `managedFields` for a child that was created from a backup, as they would be had `manager` made it. Whoever restored
/// it holds every field, so its defaults would pass for someone's choices, and never follow a change.
Json without_restorer(const Json& object, std::string_view manager);

}  // namespace trimtab::runtime
