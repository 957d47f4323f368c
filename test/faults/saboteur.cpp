#include "faults/saboteur.hpp"

#include <regex>

#include "faults/portrait.hpp"
#include "kube/object.hpp"

namespace trimtab::faults {
namespace {

using test::Fault;
using test::Passing;

/// The same for the same request in every run: "tasks/a/status", or "configmaps/a@other" in the run's namespace with
/// that suffix.
std::string steady_path(const Passing& request) {
  std::string path = masked(request.target.substr(0, request.target.find('?')));
  Strings parts = split(path, '/');
  const std::ptrdiff_t version_end = parts.at(1) == "api" ? 3 : 4;
  if (std::ssize(parts) <= version_end) return path;  // discovery
  parts.erase(parts.begin(), parts.begin() + version_end);
  std::string place;
  if (parts.size() > 2 && parts[0] == "namespaces") {
    if (!parts[1].ends_with('_')) place = "@" + parts[1].substr(parts[1].rfind('-') + 1);
    parts.erase(parts.begin(), parts.begin() + 2);
  }
  static const std::regex generated_name(".*-[a-z0-9]{5}");
  if (parts.size() > 1 && parts[0] == "pods" && std::regex_match(parts[1], generated_name)) parts[1] = "_";
  return join(parts, "/") + place;
}

/// Tells a watch from the others, and is the same when it is resumed.
std::string watch_identity(const std::string& sender, const Passing& watch) {
  Strings parts = split(watch.target, '&');
  std::erase_if(parts, [](const std::string& part) {
    return part.starts_with("resourceVersion=") || part.starts_with("timeoutSeconds=");
  });
  return sender + join(parts, "&");
}

}  // namespace

void Saboteur::tap(const std::string& sender, test::FaultProxy& proxy, const std::string& ns,
                   const test::FaultProxy::Rule& usual) {
  proxy.inject([=, this](const Passing& request) {
    // An operator also watches the kinds that other runs have generated, which are no part of this story.
    if (request.target.starts_with("/apis/test-") && !request.target.starts_with("/apis/" + ns)) return Fault();
    return judge(sender, request, usual ? usual(request).value_or(Fault()) : Fault());
  });
  proxy.gate_events([=, this](const Passing& watch, std::string_view event) {
    return !event.contains(ns) || event.starts_with(R"({"type":"BOOKMARK")") || admit(sender, watch);
  });
}

void Saboteur::begin_step(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  step_ = name;
  occurrences_.clear();
}

bool Saboteur::passes_point(const std::string& signature) {
  stirred_ = now();
  traffic_.points.push_back(fmt::format("{}:{}:{}", step_, signature, ++occurrences_[signature]));
  const bool strikes = !retired_ && traffic_.points.back() == plan_.point;
  struck_ |= strikes;
  return strikes;
}

Fault Saboteur::judge(const std::string& sender, const Passing& request, Fault usual) {
  const std::scoped_lock lock(mutex_);
  const auto linger = [this] {
    std::unique_lock waiting(mutex_);
    await_release(waiting);
  };
  if (sender == victim_) return {.before = linger, .hang_up = true};
  if (request.is_watch() && watch_identity(sender, request) == expired_watch_) {
    expired_watch_.clear();
    stirred_ = now();
    return {.reply = test::status_reply(410, "Expired")};
  }

  const std::string verb = request.is_watch() ? "WATCH" : request.method;
  const std::string path = steady_path(request);
  // A watch that is resumed by the clock belongs to no step.
  if (request.is_watch() && !opened_.insert(watch_identity(sender, request)).second) return usual;
  const bool strikes = passes_point(fmt::format("{}:{}:{}", sender, verb, path));
  if (is_write(verb, path)) traffic_.writes.push_back(traffic_.points.back());
  if (strikes && plan_.fault == harm::error) return {.reply = test::status_reply(500, "InternalError")};
  if (strikes && plan_.fault == harm::conflict) return {.reply = test::status_reply(409, "Conflict")};
  if (request.is_watch() || usual.reply) return usual;

  ++under_way_;
  usual.lose_reply = strikes;
  if (is_write(verb, path)) usual.overhear = [this, path](const HttpResponse& reply) { note_reply(path, reply); };
  usual.after = [this, sender, fatal = strikes && plan_.fault == harm::killed] {
    std::unique_lock replied(mutex_);
    --under_way_;
    stirred_ = now();
    if (!fatal) return;
    victim_ = sender;
    await_release(replied);
  };
  return usual;
}

void Saboteur::note_reply(const std::string& path, const HttpResponse& reply) {
  if (reply.status != 201 || path.starts_with("events")) return;
  const std::string name = masked(kube::key_of(parse_json(reply.body).value_or(Json())).name);
  const std::scoped_lock lock(mutex_);
  ++traffic_.creations[path.contains('/') ? path : path + "/" + name];
}

bool Saboteur::admit(const std::string& sender, const Passing& watch) {
  std::unique_lock lock(mutex_);
  const std::string identity = watch_identity(sender, watch);
  if (passes_point(fmt::format("{}:EVENT:{}", sender, steady_path(watch)))) held_watch_ = identity;
  if (held_watch_ != identity) return true;
  await_release(lock);
  if (plan_.fault != harm::expired) return true;
  expired_watch_ = identity;
  return false;
}

void Saboteur::await_release(std::unique_lock<std::mutex>& lock) {
  released_.wait(lock, [&] { return retired_ || (victim_.empty() && held_watch_.empty()); });
}

void Saboteur::let_go() {
  const std::scoped_lock lock(mutex_);
  victim_.clear();
  held_watch_.clear();
  stirred_ = now();
  released_.notify_all();
}

void Saboteur::retire() {
  const std::scoped_lock lock(mutex_);
  retired_ = true;
  released_.notify_all();
}

bool Saboteur::has_struck() const {
  const std::scoped_lock lock(mutex_);
  return struck_;
}

std::string Saboteur::victim() const {
  const std::scoped_lock lock(mutex_);
  return victim_;
}

bool Saboteur::holds_watch() const {
  const std::scoped_lock lock(mutex_);
  return !held_watch_.empty();
}

Duration Saboteur::lull() const {
  const std::scoped_lock lock(mutex_);
  return under_way_ > 0 ? 0ms : -time_until(stirred_);
}

void Saboteur::stir() {
  const std::scoped_lock lock(mutex_);
  stirred_ = now();
}

Traffic Saboteur::traffic() const {
  const std::scoped_lock lock(mutex_);
  return traffic_;
}

}  // namespace trimtab::faults
