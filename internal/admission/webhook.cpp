#include "admission/webhook.hpp"

#include "admission/verdict.hpp"
#include "base/log.hpp"
#include "kube/builtin.hpp"
#include "kube/identity.hpp"

namespace trimtab::admission {
namespace {

/// An object and its old state, each at the API server's limit of 3 MiB, and what goes with them.
constexpr std::size_t max_review = 7 * mebibyte;
/// Parsed JSON is many times the size of its text, so reviews above this take turns.
constexpr std::size_t large_review = 256 * kibibyte;
/// Within the configuration's 10 s, so that the author learns what was slow.
constexpr Duration request_deadline = 8s;

Result<Json> read_configuration(const kube::Client& client, const std::string& name) {
  TRY(auto configuration, client.get({kube::builtin::validating_webhooks, {.name = name}}));
  if (configuration) return *std::move(configuration);
  return Error{"NotRegistered",
               fmt::format("there is no ValidatingWebhookConfiguration {}; `trimtab webhook` prints one", name)};
}

Result<KeyPair> read_pair(const Path& folder) {
  KeyPair pair;
  TRY(pair.certificate, read_file(folder / "tls.crt", mebibyte));
  TRY(pair.key, read_file(folder / "tls.key", mebibyte));
  return pair;
}

void count_review(runtime::Metrics& metrics, const std::string& check, const char* result, double amount = 1) {
  metrics
      .counter("trimtab_admission_reviews_total", "Admission reviews, by result.",
               {{"check", check}, {"result", result}})
      .add(amount);
}

const char* result_of(const Result<Problems>& verdict) {
  if (!verdict) return "error";
  return verdict->errors.empty() ? "allowed" : "refused";
}

}  // namespace

Webhook::Webhook(WebhookSettings settings, Checks checks, const kube::Client& client, runtime::Metrics& metrics,
                 std::stop_token leaving)
    : settings_(std::move(settings)),
      checks_(std::move(checks)),
      client_(client.with({.deadline = request_deadline, .after_request = client.options().after_request})),
      discovery_(client_),
      metrics_(metrics),
      leaving_(std::move(leaving)) {
  for (const auto& [name, check] : checks_) {
    for (const char* result : {"allowed", "refused", "error"}) count_review(metrics_, name, result, 0);
  }
}

Result<std::unique_ptr<Webhook>> Webhook::start(WebhookSettings settings, Checks checks, const kube::Client& client,
                                                runtime::Metrics& metrics, std::stop_token leaving) {
  std::unique_ptr<Webhook> webhook(
      new Webhook(std::move(settings), std::move(checks), client, metrics, std::move(leaving)));
  Webhook& self = *webhook;
  TRY(self.server_, HttpServer::start({.address = self.settings_.address, .tls = true, .max_body = max_review},
                                      [&self](const IncomingRequest& request) { return self.answer(request); }));
  self.upkeep_ = std::jthread([&self](const std::stop_token& stop) { self.keep_up(stop); });
  return webhook;
}

Webhook::~Webhook() {
  // The API server does not repeat a request that meets a closing connection, so let it close them first.
  for (const Instant end = now() + 2s; now() < std::min(end, last_request_.load() + 500ms);) {
    std::this_thread::sleep_for(50ms);
  }
  upkeep_ = {};
  server_.reset();
}

Result<> Webhook::readiness() const {
  const std::scoped_lock lock(readiness_mutex_);
  return readiness_;
}

HttpResponse Webhook::answer(const IncomingRequest& request) {
  if (!request.path.starts_with(path_prefix)) return {.status = 404, .body = "not found\n"};
  if (request.method != "POST") return {.status = 405, .headers = {{"Allow", "POST"}}, .body = "use POST\n"};
  const Instant start = now();
  last_request_ = start;
  std::unique_lock turn(large_review_mutex_, std::defer_lock);
  if (request.body.size() > large_review) turn.lock();

  const auto check = checks_.find(request.path.substr(path_prefix.size()));
  const std::string name = check != checks_.end() ? check->first : "unknown";
  Result<Json> review = parse_review(request.body);
  if (!review) {
    count_review(metrics_, name, "malformed");
    return {.status = 400, .body = review.error().message + "\n"};
  }
  const std::string uid = text_at(*review, "uid");
  const Result<Problems> verdict = check != checks_.end()
                                       ? examine(check->second, *std::move(review), {client_, discovery_, own_user_})
                                       : invalid("this replica does not run the family that checks it");
  if (!verdict) log::warn("a write could not be checked", {{"check", name}, {"error", verdict.error().message}});
  count_review(metrics_, name, result_of(verdict));
  metrics_.histogram("trimtab_admission_duration_seconds", "Time taken to reach a verdict.", {{"check", name}})
      .observe(seconds_since(start));

  HttpResponse response{.headers = {{"Content-Type", "application/json"}}, .body = to_text(answer_for(uid, verdict))};
  if (leaving_.stop_requested()) response.headers["Connection"] = "close";
  return response;
}

void Webhook::keep_up(const std::stop_token& stop) {
  const kube::Client client = client_.until(stop);
  SharedCertificate shared(client, {settings_.own_namespace, secret_name(settings_.configuration)},
                           settings_.certificate_lifetime);
  const Duration period = std::min<Duration>(settings_.certificate_lifetime / 30, 5s);
  Backoff backoff{200ms, period};
  std::string last_failure;
  for (Duration pause = 0s; sleep_for(pause, stop);) {
    const Result<> refreshed = refresh(client, shared);
    const bool lost_a_race = !refreshed && refreshed.error().http_status == 409;
    const std::string failure = refreshed || lost_a_race || stop.stop_requested() ? "" : refreshed.error().message;
    if (std::exchange(last_failure, failure) != failure && !failure.empty()) {
      log::warn("the webhook's certificate cannot be kept current", {{"error", failure}});
    }
    if (refreshed) backoff.reset();
    pause = refreshed ? period : backoff.next();
    const std::scoped_lock lock(readiness_mutex_);
    if (!readiness_) readiness_ = refreshed;
  }
}

Result<> Webhook::refresh(const kube::Client& client, SharedCertificate& shared) {
  if (own_user_.empty()) {
    TRY(const Json identity, kube::own_identity(client));
    own_user_ = text_at(identity, "username");
  }
  if (settings_.certificate_folder.empty()) {
    TRY(Json configuration, read_configuration(client, settings_.configuration));
    TRY(const KeyPair pair, shared.refresh(std::move(configuration)));
    return present(pair);
  }
  if (!readiness()) TRY_VOID(read_configuration(client, settings_.configuration));
  TRY(const KeyPair pair, read_pair(settings_.certificate_folder));
  return present(pair).during(settings_.certificate_folder);
}

Result<> Webhook::present(const KeyPair& pair) {
  if (pair == presented_ && !pair.key.empty()) return {};
  TRY(const Timestamp expiry, expiry_of(pair.certificate));
  TRY_VOID(server_->set_certificate(pair.certificate, pair.key));
  presented_ = pair;
  metrics_.gauge("trimtab_webhook_certificate_expiry_timestamp_seconds", "When the certificate being served expires.")
      .set(static_cast<double>(Timestamp::clock::to_time_t(expiry)));
  log::info("the webhook has a new certificate", {{"expires", format_time(expiry)}});
  return {};
}

}  // namespace trimtab::admission
