// Context's reads. Each follows an informer before it looks, so that no change slips between.

#include <algorithm>
#include <ranges>

#include "kube/builtin.hpp"
#include "runtime/engine/context_state.hpp"

namespace trimtab::runtime {

Result<bool> Context::State::depend_on(Informer::Interest interest) {
  const InformerState state = interest.informer().state();
  dependencies.interests.push_back(std::move(interest));
  // Terminal, because the informer goes on trying and wakes its followers when it succeeds.
  if (state.error && state.blocked()) return terminal_error(state.error->reason, state.error->message);
  return state.synced;
}

Result<> Context::State::watch(const kube::Selection& selection, const kube::Key& key) {
  TRY_VOID(depend_on(services.cache.watch_in(selection, key.ns)->follow(remembered, key)));
  return {};
}

Result<std::optional<Json>> Context::State::get(const kube::Selection& selection, const kube::Key& key) {
  return get(selection, key, nullptr);
}

Result<std::optional<Json>> Context::State::get(const kube::Selection& selection, const kube::Key& key,
                                                Json (*extractor)(Json)) {
  const auto informer = services.cache.watch_in(selection, key.ns);
  const auto fetch = [&] { return services.client.get({selection.resource, key}); };
  TRY(const bool synced, depend_on(informer->follow(remembered, key)));
  if (!synced) {
    TRY(auto live, fetch());
    if (live && !selection.labels.matches(kube::FlatLabels(*live))) return std::nullopt;
    return extractor != nullptr ? std::move(live).transform(extractor) : live;
  }
  CachedPtr cached = informer->get(key);
  if (cached && informer->selection().metadata_only && !selection.metadata_only) {
    TRY(cached, services.cache.whole(*cached, fetch));
    dependencies.wholes.push_back(cached);
  }
  if (!cached || !selection.labels.matches(cached->labels)) return std::nullopt;
  return std::optional<Json>(extractor != nullptr ? services.cache.extract(cached, extractor) : cached->json());
}

Result<std::optional<Json>> Context::State::get_live(const kube::Ref& ref) {
  auto live = services.client.get_served(ref);
  if (live || !live.error().is(kube::reasons::not_served)) return live;
  TRY(const auto served, services.discovery.served_version_of(ref.resource));
  if (served) return services.client.get_served({*served, ref.key, ref.subresource});

  // Objects outlast their last served version, but not their CRD. Without the right to look, a CRD counts as removed.
  const auto crd = services.client.get({kube::builtin::crds, {.name = ref.resource.full_name()}});
  if (!crd && !kube::is_blocked(crd.error())) return crd.error();
  if (crd && *crd) return live;
  return std::nullopt;
}

Result<std::vector<CachedPtr>> Context::State::matching(const kube::Selection& selection,
                                                        const kube::LabelSelector& filter,
                                                        std::optional<std::size_t> max_bytes) {
  constexpr std::size_t page_of_large_objects = 8;
  std::vector<CachedPtr> objects;
  std::size_t bytes = 0;
  const auto add = [&](CachedPtr cached) -> Result<> {
    bytes += cached->packed.size();
    objects.push_back(std::move(cached));
    if (bytes <= max_bytes.value_or(bytes)) return {};
    return terminal_error(trimtab::reasons::output_too_large, "there is too much of " + selection.text());
  };
  for (const auto& informer : services.cache.watch(selection)) {
    TRY(const bool synced, depend_on(informer->follow(remembered, {}, filter)));
    if (synced) {
      for (const CachedPtr& cached : informer->list("")) {
        if (filter.matches(cached->labels)) TRY_VOID(add(cached));
      }
      continue;
    }
    kube::Selection narrowed = informer->selection();
    narrowed.labels.requirements.append_range(filter.requirements);
    Packer packer;
    kube::Page page;
    do {
      TRY(page,
          services.client.list_page(narrowed, page.next, max_bytes ? page_of_large_objects : kube::default_page_size));
      for (const Json& live : page.items) TRY_VOID(add(std::make_shared<const Cached>(Cached::of(live, packer))));
    } while (!page.next.empty());
  }
  return objects;
}

Result<std::optional<Json>> Context::get(const kube::Selection& selection, const kube::Key& key,
                                         Json (*extractor)(Json)) {
  return state_.get(selection, key, extractor);
}

Result<std::optional<Json>> Context::get(const kube::Resource& resource, const kube::Key& key, const View& view,
                                         const std::string& reader) {
  const auto informer = state_.services.cache.watch_in({resource}, key.ns);
  TRY(const bool synced, state_.depend_on(informer->follow(state_.remembered, key, view, reader)));
  if (!synced) return state_.services.client.get({resource, key});
  const CachedPtr cached = informer->get(key);
  return cached ? std::optional<Json>(cached->json()) : std::nullopt;
}

Result<std::optional<Json>> Context::get_live(const kube::Ref& ref) { return state_.get_live(ref); }

Result<std::vector<Json>> Context::list(const kube::Selection& selection, const kube::LabelSelector& filter) {
  TRY(const auto objects, state_.matching(selection, filter));
  return std::ranges::to<std::vector>(objects | std::views::transform(&Cached::json));
}

Result<std::vector<Json>> Context::list_within(std::size_t max_bytes, const kube::Selection& selection,
                                               const kube::LabelSelector& filter) {
  TRY(const auto objects, state_.matching(selection, filter, max_bytes));
  return std::ranges::to<std::vector>(objects | std::views::transform(&Cached::json));
}

Result<std::size_t> Context::count(const kube::Selection& selection, const kube::LabelSelector& filter) {
  TRY(const auto objects, state_.matching(selection, filter));
  return objects.size();
}

Result<std::vector<Indexed>> Context::lookup(const kube::Selection& selection, const Index& index,
                                             const std::string& value, std::size_t limit) {
  return lookup_from(std::nullopt, selection, index, value, limit);
}

Result<std::vector<Indexed>> Context::lookup_front(const kube::Selection& selection, const Index& index,
                                                   const Index::Entry& place, std::size_t limit) {
  return lookup_from(Indexed{place.rank, self().key}, selection, index, place.value, limit);
}

Result<std::vector<Indexed>> Context::lookup_from(const std::optional<Indexed>& place, const kube::Selection& selection,
                                                  const Index& index, const std::string& value, std::size_t limit) {
  std::vector<Indexed> found;
  for (const auto& informer : state_.services.cache.watch(selection)) {
    TRY(const bool synced, state_.depend_on(informer->follow(state_.remembered, index, value, limit, place)));
    if (synced) {
      found.append_range(informer->lookup(index, value, limit) | std::views::as_rvalue);
      continue;
    }
    TRY_VOID(state_.services.client.for_each(informer->selection(), [&](const Json& live) {
      if (auto entry = index.entry_of(live); entry && entry->value == value)
        found.push_back({std::move(entry->rank), kube::key_of(live), std::move(entry->excerpt)});
    }));
  }
  if (!std::ranges::is_sorted(found)) std::ranges::sort(found);
  found.resize(std::min(found.size(), limit));
  return found;
}

Result<> Context::for_each_summary(std::type_index type, const kube::Selection& selection,
                                   const kube::LabelSelector& filter,
                                   const std::function<std::any(const Json&)>& summarise,
                                   const std::function<void(const std::any&)>& visit) {
  TRY(const auto objects, state_.matching(selection, filter));
  Dependencies::Summaries& earlier = state_.remembered.dependencies.summaries[type];
  Dependencies::Summaries& summaries = state_.dependencies.summaries[type];
  for (const CachedPtr& object : objects) {
    summaries.insert(earlier.extract(object));
    std::any& summary = summaries[object];
    if (!summary.has_value()) summary = summarise(object->json());
    visit(summary);
  }
  return {};
}

}  // namespace trimtab::runtime
