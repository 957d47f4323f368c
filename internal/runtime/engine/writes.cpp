// Context's writes. Each is logged, and its reply goes into the cache as this reconcile's own doing.

#include "base/log.hpp"
#include "runtime/engine/context_state.hpp"

namespace trimtab::runtime {

kube::Client Context::State::client(const std::optional<kube::Key>& as) const {
  return as ? services.client.as(*as) : services.client;
}

void Context::State::log_write(std::string_view verb, const kube::Ref& ref, std::string_view why) const {
  const std::string target = ref.subresource.empty() ? ref.text() : fmt::format("{} {}", ref.text(), ref.subresource);
  log::info("write",
            {{"verb", verb}, {"object", target}, {"for", self.text()}, {"reason", concealing(std::string(why))}});
}

bool Context::State::send(const Owner& about, const Event& event) const {
  const std::string object = about.ref.text();
  const auto sent =
      record_event(services.client, about.ref, about.uid, {event.type, event.reason, concealing(event.message)});
  if (sent) {
    log::info("write", {{"verb", "create"}, {"object", "Event"}, {"for", object}, {"reason", event.reason}});
  } else {
    log::warn("event not stored", {{"object", object}, {"reason", event.reason}, {"error", sent.error().message}});
  }
  return sent || (sent.error().http_status / 100 == 4 && sent.error().http_status != 429);
}

void Context::State::wrote(std::string_view verb, const kube::Ref& ref, Json& reply, std::string_view why) {
  log_write(verb, ref, why);
  if (text_at(reply, "kind") != ref.resource.kind) return;
  own_causes.insert(kube::is_finalized(reply) ? cause_of_removal(kube::uid_of(reply)) : cause_of(reply));
  services.cache.observe(ref.resource, reply);
  if (is_self(ref)) {
    confirmed = true;
    gone = kube::is_finalized(reply);
    current["metadata"] = at(reply, "metadata");
    // For a moment after a CRD has changed, a watch still prunes objects by the old schema.
    if (at(reply, "spec") != at(current, "spec")) {
      stale = true;
      requeue_after(0ms);
    }
  }
}

void Context::State::observe(const kube::Resource& resource, Json live) { services.cache.observe(resource, live); }

Error Context::State::refused(const kube::Ref& ref, const Json& seen, Error error) {
  if (!kube::is_conflict(error) && !kube::is_not_found(error)) return error;
  auto live = get_live({ref.resource, ref.key});
  if (!live) return live.error();
  const bool replaced = !*live || kube::uid_of(**live) != kube::uid_of(seen);
  if (replaced) services.cache.observe_removal(ref, kube::uid_of(seen));
  // A deletion is left to the watch, which shows each of its steps and so tells whether it is an orphaning one.
  const bool newly_deleted = !replaced && is_self(ref) && kube::is_deleting(**live) && !kube::is_deleting(seen);
  if (*live && !newly_deleted) services.cache.observe(ref.resource, **live);
  gone |= newly_deleted || (replaced && is_self(ref));
  stale |= replaced || kube::is_conflict(error);
  return error;
}

Result<> Context::State::require_current() {
  if (confirmed) return {};
  TRY(const auto live, get_live(self));
  if (live && cause_of(*live) == cause_of(current)) return {};
  return refused(self, current,
                 {.reason = kube::reasons::conflict, .message = self.text() + " has changed", .http_status = 409});
}

Result<> Context::State::ensure_finalizer(const TextMap& annotations) {
  return store_metadata(annotations, !kube::is_deleting(current));
}

Result<> Context::State::store_metadata(TextMap annotations, bool with_finalizer) {
  if (controller.record.lasting) {
    TRY(TextMap record, record_annotations({self.key, restored_from.value_or(remembered.uid), status},
                                           controller.record, restored_from.has_value()));
    annotations.merge(record);
  }
  Json change;
  for (const auto& [name, value] : annotations) {
    const Json wanted = value.empty() ? Json() : Json(value);
    if (at(current, "metadata", "annotations", name) != wanted) change["metadata"]["annotations"][name] = wanted;
  }
  const bool lacks_finalizer =
      with_finalizer && !controller.finalizer.empty() && !kube::has_finalizer(current, controller.finalizer);
  if (lacks_finalizer) {
    Json& finalizers = change["metadata"]["finalizers"] = at(current, "metadata", "finalizers");
    finalizers.push_back(controller.finalizer);
  }
  if (change.is_null()) return {};
  TRY(const Json reply,
      patch(self, current, std::move(change), lacks_finalizer ? "finalizer added" : "annotations changed"));
  if (at(reply, "spec") == at(current, "spec")) return {};
  return Error{.reason = kube::reasons::conflict, .message = self.text() + " has changed", .http_status = 409};
}

Result<Json> Context::State::patch(const kube::Ref& ref, const Json& seen, Json change, std::string_view why,
                                   const std::optional<kube::Key>& as) {
  change["metadata"]["resourceVersion"] = kube::version_of(seen);
  auto reply = client(as).patch(ref, change);
  if (!reply) return refused(ref, seen, reply.error());
  wrote("patch", ref, *reply, why);
  return reply;
}

Result<Removal> Context::State::delete_object(const kube::Resource& resource, const Json& seen, std::string_view why,
                                              const ChildPolicy& policy) {
  const kube::Ref ref{resource, kube::key_of(seen)};
  const std::string uid = kube::uid_of(seen);
  auto lingers = client(policy.write_as).remove(ref, uid, kube::version_of(seen), policy.dependents);
  if (!lingers) return refused(ref, seen, lingers.error());
  if (std::optional<Json>& object = *lingers) {
    wrote("delete", ref, *object, why);
    checkpointed |= is_self(ref);  // for its cleanup
    return Removal::Terminating;
  }
  log_write("delete", ref, why);
  own_causes.insert(cause_of_removal(uid));
  services.cache.observe_removal(ref, uid);
  gone |= is_self(ref);
  return Removal::Gone;
}

Result<> Context::ensure_finalizer(const TextMap& annotations) { return state_.ensure_finalizer(annotations); }

Ownership Context::ownership_of(const Json& child, const ChildPolicy& policy) const {
  return runtime::ownership_of(child, state_.owner(), policy);
}

Result<Applied> Context::apply(const kube::Resource& resource, Json desired, const ChildPolicy& policy) {
  TRY(Applied applied, apply_child(state_, resource, std::move(desired), policy));
  metrics()
      .counter("trimtab_applies_total", "Applies of children, made or skipped as needless.",
               {{"controller", state_.controller.name},
                {"result", applied.effect == Effect::Unchanged ? "skipped" : "made"}})
      .add();
  return applied;
}

Result<Json> Context::claim_child(const kube::Resource& resource, const Json& live, const ChildPolicy& policy) {
  return runtime::claim_child(state_, resource, live, policy);
}

Result<Removal> Context::delete_child(const kube::Ref& child, const ChildPolicy& policy, const std::string& uid) {
  TRY(const Removal removal, runtime::delete_child(state_, child, policy, uid));
  if (removal == Removal::Terminating) state_.lingering.push_back(child.text());
  return removal;
}

Result<Removal> Context::release_child(const kube::Ref& child, const ChildPolicy& policy) {
  return runtime::release_child(state_, child, policy);
}

Result<> Context::create_if_absent(const kube::Resource& resource, const Json& object, std::string_view why) {
  auto created = state_.services.client.create(resource, object);
  if (created) state_.wrote("create", {resource, kube::key_of(object)}, *created, why);
  if (created || created.error().is(kube::reasons::already_exists)) return {};
  return created.error();
}

Result<Json> Context::patch(const kube::Ref& ref, const Json& current, Json patch, std::string_view why,
                            const std::optional<kube::Key>& as) {
  return state_.patch(ref, current, std::move(patch), why, as);
}

Result<Removal> Context::delete_object(const kube::Resource& resource, const Json& current, std::string_view why) {
  return state_.delete_object(resource, current, why, {});
}

Result<Json> Context::post(const kube::Ref& ref, const Json& body, std::string_view why) {
  TRY(Json reply, state_.services.client.post(ref, body));
  state_.log_write("create", ref, why);
  return reply;
}

}  // namespace trimtab::runtime
