#include "runtime/context.hpp"

#include <algorithm>
#include <ranges>

#include "base/log.hpp"
#include "runtime/memory.hpp"

namespace trimtab::runtime {

Context::Context(const Services& services, Background& background, const Controller& controller, Memory& memory,
                 const Cached& cached)
    : services_(services),
      background_(background),
      controller_(controller),
      memory_(memory),
      self_{controller.resource, cached.key},
      object_(cached.json()),
      status_(at(object_, "status").is_object() ? at(object_, "status") : Json::object()),
      orphaning_(cached.orphaning) {}

Result<const Informer*> Context::follow(const std::shared_ptr<Informer>& informer, const kube::Key& key,
                                        const kube::LabelSelector& filter) {
  interests_.push_back(informer->follow(memory_, key, filter));  // before reading, so that no change slips between
  const InformerState state = informer->state();
  // Terminal, because the informer goes on trying and wakes its followers when it succeeds.
  if (state.error && state.blocked()) return terminal_error(state.error->reason, state.error->message);
  return state.synced ? informer.get() : nullptr;
}

Result<std::optional<Json>> Context::get(const kube::Selection& selection, const kube::Key& key) {
  const auto watched = services_.cache.watch_in(selection, key.ns);
  TRY(const Informer* informer, follow(watched, key));
  if (informer == nullptr) {
    TRY(auto live, get_live({selection.resource, key}));
    if (live && !watched->selection().contains(*live)) return std::nullopt;
    return live;
  }
  const CachedPtr cached = informer->get(key);
  if (!cached) return std::nullopt;
  return std::optional<Json>(cached->json());
}

Result<std::vector<CachedPtr>> Context::matching(const kube::Selection& selection, const kube::LabelSelector& filter) {
  std::vector<CachedPtr> objects;
  for (const auto& watched : services_.cache.watch(selection)) {
    TRY(const Informer* informer, follow(watched, {}, filter));
    if (informer != nullptr) {
      std::ranges::copy_if(informer->list(""), std::back_inserter(objects),
                           [&](const CachedPtr& cached) { return filter.matches(cached->labels); });
      continue;
    }
    kube::Selection narrowed = watched->selection();
    narrowed.labels.requirements.append_range(filter.requirements);
    Packer packer;
    TRY_VOID(services_.client.for_each(narrowed, [&](const Json& live) {
      objects.push_back(std::make_shared<const Cached>(Cached::of(live, packer)));
    }));
  }
  return objects;
}

Result<std::vector<Json>> Context::list(const kube::Selection& selection, const kube::LabelSelector& filter) {
  TRY(const auto objects, matching(selection, filter));
  return std::ranges::to<std::vector>(objects | std::views::transform(&Cached::json));
}

Result<std::size_t> Context::count(const kube::Selection& selection, const kube::LabelSelector& filter) {
  TRY(const auto objects, matching(selection, filter));
  return objects.size();
}

std::any& Context::kept_survey(std::type_index summary) {
  surveys_.insert(memory_.surveys.extract(summary));
  return surveys_[summary];
}

Result<std::optional<Json>> Context::get_live(const kube::Ref& ref) { return services_.client.get(ref); }

Result<> Context::hold(const TextMap& annotations) {
  Json change;
  for (const auto& [name, value] : annotations) {
    const Json wanted = value.empty() ? Json() : Json(value);
    if (at(object_, "metadata", "annotations", name) != wanted) change["metadata"]["annotations"][name] = wanted;
  }
  const bool lacks_finalizer = !controller_.finalizer.empty() && !kube::has_finalizer(object_, controller_.finalizer);
  if (lacks_finalizer) {
    Json& finalizers = change["metadata"]["finalizers"] = at(object_, "metadata", "finalizers");
    finalizers.push_back(controller_.finalizer);
  }
  if (!change.is_null())
    TRY_VOID(patch(self_, object_, std::move(change), lacks_finalizer ? "finalizer added" : "annotations changed"));
  return {};
}

Result<> Context::create_if_absent(const kube::Resource& resource, const Json& object, std::string_view why) {
  auto created = services_.client.create(resource, object);
  if (created) wrote("create", {resource, kube::key_of(object)}, *created, why);
  if (created || created.error().reason == "AlreadyExists") return {};
  return created.error();
}

Result<Json> Context::patch(const kube::Ref& ref, const Json& current, Json patch, std::string_view why) {
  patch["metadata"]["resourceVersion"] = kube::version_of(current);
  auto reply = services_.client.patch(ref, patch);
  if (!reply) return refused(ref, current, reply.error());
  wrote("patch", ref, *reply, why);
  return reply;
}

Result<Removal> Context::erase(const kube::Resource& resource, const Json& current, std::string_view why) {
  const kube::Ref ref{resource, kube::key_of(current)};
  const std::string uid = kube::uid_of(current);
  auto lingering = services_.client.remove(ref, uid, kube::version_of(current));
  if (!lingering) return refused(ref, current, lingering.error());
  if (std::optional<Json>& object = *lingering) {
    wrote("delete", ref, *object, why);
    if (is_self(ref)) again_after(0ms);  // for its cleanup
    return Removal::Terminating;
  }
  log_write("delete", ref, why);
  own_causes_.push_back(cause_of_removal(uid));
  services_.cache.observe_removal(ref, uid);
  gone_ |= is_self(ref);
  return Removal::Gone;
}

Result<Json> Context::post(const kube::Ref& ref, const Json& body, std::string_view why) {
  TRY(Json reply, services_.client.post(ref, body));
  log_write("create", ref, why);
  return reply;
}

void Context::log_write(std::string_view verb, const kube::Ref& ref, std::string_view why) const {
  const std::string target = ref.subresource.empty() ? ref.text() : fmt::format("{} {}", ref.text(), ref.subresource);
  log::info("write", {{"verb", verb}, {"object", target}, {"for", self_.text()}, {"reason", why}});
}

void Context::wrote(std::string_view verb, const kube::Ref& ref, Json& reply, std::string_view why) {
  log_write(verb, ref, why);
  if (text_at(reply, "kind") != ref.resource.kind) return;
  own_causes_.push_back(kube::is_finalized(reply) ? cause_of_removal(kube::uid_of(reply)) : cause_of(reply));
  services_.cache.observe(ref.resource, reply);
  if (is_self(ref)) {
    gone_ = kube::is_finalized(reply);
    object_["metadata"] = at(reply, "metadata");
  }
}

Error Context::refused(const kube::Ref& ref, const Json& current, Error error) {
  if (!kube::is_conflict(error) && !kube::is_not_found(error)) return error;
  auto live = get_live({ref.resource, ref.key});
  if (!live) return live.error();
  const bool replaced = !*live || kube::uid_of(**live) != kube::uid_of(current);
  if (replaced) services_.cache.observe_removal(ref, kube::uid_of(current));
  // A deletion is left to the watch, which shows each of its steps and so tells whether it is an orphaning one.
  const bool newly_deleted = !replaced && is_self(ref) && kube::is_deleting(**live) && !kube::is_deleting(current);
  if (*live && !newly_deleted) services_.cache.observe(ref.resource, **live);
  gone_ |= newly_deleted || (replaced && is_self(ref));
  stale_ |= replaced || kube::is_conflict(error);
  return error;
}

void Context::set_condition(const Condition& condition) {
  runtime::set_condition(status_, condition, kube::generation_of(object_));
}

void Context::note(std::string reason, std::string message) {
  notes_.emplace_back(std::move(reason), std::move(message));
}

void Context::again_after(Duration delay) { again_ = std::min(again_.value_or(delay), delay); }

std::function<void()> Context::waker() const {
  return [&queue = memory_.queue, work = memory_.work] { queue.add(work, Priority::Fresh); };
}

bool Context::others_wait() const { return memory_.queue.has_waiting(memory_.work.lane); }

void Context::forget_aside(const std::string& name) { memory_.asides.erase(name); }

std::optional<Result<AnyValue>> Context::run_aside(const std::string& name, Background::Task task) {
  Memory::Aside& aside = memory_.asides[name];
  aside.wanted = true;
  if (auto finished = aside.job ? aside.job->result() : std::nullopt) {
    aside.job.reset();
    if (!*finished)
      aside.retry_at = now() + std::max(aside.backoff.next(), finished->error().retry_after.value_or(0ms));
    aside.latest.emplace(*std::move(finished));
  }
  const bool needs_run = !aside.latest || (!*aside.latest && !aside.latest->error().terminal);
  if (needs_run && !aside.job) {
    if (now() >= aside.retry_at) {
      aside.job.emplace(background_.start(std::move(task), waker()));
    } else {
      again_after(time_until(aside.retry_at));
    }
  }
  return aside.latest;
}

}  // namespace trimtab::runtime
