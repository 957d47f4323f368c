#include "families/spawner/sources/generic.hpp"

#include <algorithm>

namespace trimtab::spawner {

Result<std::optional<Work>> GenericDelivery::work_for(const GenericSource& source, const Lookups& /*lookups*/,
                                                      Vetting& /*vetting*/) {
  const auto matches = [&](const GenericSource::Filter& filter) {
    const auto text = filter.field.text_in(payload);
    if (!text) return false;
    const auto* pattern = std::get_if<Pattern>(&filter.wanted);
    return pattern != nullptr ? pattern->matches(*text) : *text == std::get<std::string>(filter.wanted);
  };
  if (!std::ranges::all_of(source.filters, matches) || std::ranges::any_of(source.exclude_filters, matches))
    return std::nullopt;
  Work work{.variables = variables(source)};
  const std::string mapped = text_at(work.variables, "id");
  id = fmt::format("generic-{}-{}", event, mapped.empty() ? digest : mapped);
  return work;
}

Json GenericDelivery::variables(const GenericSource& source) const {
  Json all = TextMap{{"Kind", "GenericWebhook"}};
  all["Payload"] = payload;
  for (const auto& [name, path] : source.variables) all[name] = path.text_in(payload).value_or("");
  for (const char* name : {"ID", "Title", "Body", "URL"}) all.emplace(name, text_at(all, lowercase(name)));
  return all;
}

}  // namespace trimtab::spawner
