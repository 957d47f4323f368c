#include "families/spawner/sources/rehearsal.hpp"

#include "families/spawner/sources/generic.hpp"
#include "families/spawner/sources/item.hpp"
#include "families/spawner/sources/linear.hpp"

namespace trimtab::spawner {
namespace {

/// With a value for each, so that a template goes into its conditions.
Json example_variables(const TaskSpawner& spawner) {
  Json variables = blank_variables(spawner);
  for (Json& value : variables) {
    if (value.is_string() && text_of(value).empty()) value = "example";
    if (value.is_number()) value = 1;
    if (value.is_array()) value.push_back("example");
  }
  return variables;
}

void rehearse_template(const Field& field, const Json& variables) {
  const auto parsed = Template::parse(field.text());
  if (!parsed) return;  // decoding has said why
  const auto rendered = parsed->render(variables);
  if (rendered || (at(variables, "Payload").is_null() && field.text().contains("Payload")))
    return;  // it differs by event
  if (rendered.error().is(missing_key))
    field.refuse(rendered.error().message);
  else
    field.warn("fails for an example: " + rendered.error().message);
}

void rehearse_templates(const TaskSpawner& spawner, const Field& pattern) {
  Json variables = example_variables(spawner);
  rehearse_template(pattern["nameTemplate"], lasting_variables(variables));
  for (const Field& source : pattern["contextSources"].items()) {
    rehearse_template(source["http"]["url"], variables);
    rehearse_template(source["http"]["body"], variables);
    for (const auto& [name, value] : source["http"]["headers"].members()) rehearse_template(value, variables);
  }
  for (const ContextSource& source : spawner.context_sources) variables["Context"][source.name] = "example";
  rehearse_template(pattern["promptTemplate"], variables);
  rehearse_template(pattern["branch"], variables);
  for (const char* kind : {"labels", "annotations"}) {
    for (const auto& [name, value] : pattern["metadata"][kind].members()) rehearse_template(value, variables);
  }
}

Json blank_source_variables(const TaskSpawner& spawner) {
  if (const auto* generic = std::get_if<GenericSource>(&spawner.source)) return GenericDelivery().variables(*generic);
  if (std::holds_alternative<LinearSource>(spawner.source)) return LinearDelivery().variables();
  if (!std::holds_alternative<WebhookSource>(spawner.source)) return Item().variables();
  Json variables = Delivery().variables();
  for (Json& value : variables) {
    if (value.is_null()) value = "";
  }
  variables["Number"] = 0;
  variables["Payload"] = nullptr;
  return variables;
}

}  // namespace

Json blank_variables(const TaskSpawner& spawner) {
  return with_common_variables(blank_source_variables(spawner), "manual", wall_clock());
}

void check_spawner_spec(const Field& object) {
  const Field spec = object["spec"];
  rehearse_templates(decode_task_spawner(object), spec["taskTemplate"]);
  std::vector<Field> intervals{spec["pollInterval"]};
  for (const auto& [name, source] : spec["when"].members()) intervals.push_back(source["pollInterval"]);
  for (const Field& interval : intervals) {
    if (!interval.text().empty()) interval.accept(parse_poll_interval(interval.text()));
  }
}

}  // namespace trimtab::spawner
