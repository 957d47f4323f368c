#include "runtime/engine/context_state.hpp"

namespace trimtab::runtime {

Context::State::State(const Services& shared, const Controller& owner, ObjectState& kept, const Cached& cached)
    : services(shared),
      controller(owner),
      remembered(kept),
      self{owner.resource, cached.key},
      current(cached.json()),
      status(at(current, "status").is_object() ? at(current, "status") : Json::object()),
      is_orphaning(cached.orphaning) {}

const Json& Context::object() const { return state_.current; }
const kube::Ref& Context::self() const { return state_.self; }
bool Context::orphaning() const { return state_.is_orphaning; }

bool Context::restored() const { return state_.restored_from.has_value(); }
void Context::end_restore() { state_.restored_from.reset(); }
void Context::conceal(Json values) { state_.concealed.push_back(std::move(values)); }
const Kinds& Context::kinds() const { return state_.kinds(); }
const kube::Client& Context::api_reader() const { return state_.services.reader; }
kube::Discovery& Context::discovery() const { return state_.services.discovery; }
Metrics& Context::metrics() const { return state_.services.metrics; }
bool Context::may_watch(const kube::Selection& selection) { return state_.services.cache.may_watch(selection); }
const Strings& Context::watched_namespaces() const { return state_.services.cache.namespaces(); }

Json& Context::status() { return state_.status; }

void Context::set_condition(const kube::Condition& condition) {
  kube::set_condition(state_.status, condition, kube::generation_of(state_.current));
}

void Context::checkpoint() { state_.checkpointed = true; }

void Context::mark_status_as_passing() { state_.status_is_passing = true; }

void Context::event(std::string reason, std::string message) {
  state_.events.push_back({"Normal", std::move(reason), std::move(message)});
}

void Context::warning_event(std::string reason, std::string message) {
  state_.events.push_back({"Warning", std::move(reason), std::move(message)});
}

void Context::record_act(const Owner& about, std::string reason, std::string message) {
  std::ignore = state_.send(about, {"Normal", std::move(reason), std::move(message)});
}

void Context::set_gauge(const std::string& name, const std::string& help, Series series) {
  state_.remembered.gauges[name] = metrics().publish({name, help, std::move(series)});
}

void Context::rest_for(Duration pause) {
  state_.remembered.not_before = std::max(state_.remembered.not_before, now() + std::min<Duration>(pause, 2s));
}

void Context::requeue_after(Duration delay) { state_.requeue_after(delay); }

std::function<void()> Context::waker() const {
  return [&queue = state_.remembered.queue, work = state_.remembered.work] { queue.add(work, Priority::Fresh); };
}

std::size_t Context::backlog() const { return state_.remembered.queue.waiting(state_.remembered.work.lane); }

void Context::forget_async(const std::string& name) { state_.remembered.tasks.erase(name); }

const Context::AnyResult* Context::run_any(const std::string& name, const std::string& group, AsyncTask::Body task) {
  state_.wanted_tasks.insert(name);
  AsyncTask& running = state_.remembered.tasks.try_emplace(name).first->second;
  const std::string& ns = state_.self.key.ns;
  running.advance(state_.services.tasks,
                  {.tenant = ns, .group = group.empty() ? state_.controller.name + " in " + ns : group},
                  std::move(task), waker());
  if (const auto delay = running.retry_in()) requeue_after(*delay);
  return running.latest();
}

}  // namespace trimtab::runtime
