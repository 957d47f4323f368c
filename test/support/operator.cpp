#include "support/operator.hpp"

#include <fcntl.h>

#include <csignal>
#include <fstream>
#include <iostream>
#include <random>
#include <thread>

#include "admission/registration.hpp"
#include "base/yaml.hpp"
#include "families/platform/api/names.hpp"
#include "kube/conditions.hpp"
#include "kube/names.hpp"
#include "net/listener.hpp"

namespace trimtab::test {
namespace {

constexpr const char* probe_label = "test.trimtab.dev/webhook-probe";

/// Below the ephemeral range, so that no outgoing connection takes it while the operator restarts.
int unused_port() {
  for (std::random_device random;;) {
    const int port = std::uniform_int_distribution(10'000, 32'000)(random);
    if (listen_on(fmt::format("127.0.0.1:{}", port))) return port;
  }
}

/// Whether each Transform that is Ready has counted the instances that there are.
bool has_counted_instances(const Sandbox& sandbox) {
  const auto is_ready = [](const Json& object) { return kube::condition_holds(at(object, "status"), "Ready"); };
  return std::ranges::all_of(sandbox.list(platform::transforms), [&](const Json& transform) {
    const Json& kind = at(transform, "status", "generatedCRD");
    const Json& counted = at(transform, "status", "instances");
    if (!is_ready(transform) || kind.is_null()) return true;
    const auto instances = sandbox.client().list({{kube::group_of(kind), split(text_at(kind, "apiVersion"), '/').back(),
                                                   text_at(kind, "kind"), text_at(kind, "plural")}});
    return !instances || (integer_at(counted, "total") == std::ssize(*instances) &&
                          integer_at(counted, "ready") == std::ranges::count_if(*instances, is_ready));
  });
}

/// An entry for a check that trimtab lacks. Its refusal shows that the API server has the configuration and the CA.
Json probe_webhook(const std::string& configuration, const std::string& url) {
  const admission::Check probe{.resource = kube::builtin::config_maps,
                               .objects = kube::LabelSelector::equals(probe_label, kube::label_value(configuration)),
                               .guarded_operations = {admission::Operation::Create}};
  return admission::webhook_configuration("", {{"probe.test.trimtab.dev", probe}}, {.url = url})["webhooks"][0];
}

}  // namespace

std::vector<Write> writes_of(const Cluster& cluster, const kube::Key& account) {
  const std::string user = fmt::format(R"("username":"system:serviceaccount:{}:{}")", account.ns, account.name);
  std::vector<Write> writes;
  std::ifstream audit(cluster.folder() / "audit.log");
  for (std::string line; std::getline(audit, line) && !audit.eof();) {
    if (!line.contains(user)) continue;
    const Json entry = must(parse_json(line));
    const Json& target = at(entry, "objectRef");
    std::string resource = text_at(target, "resource");
    if (resource == "leases" || resource.ends_with("reviews")) continue;
    if (target.contains("subresource")) resource += "/" + text_at(target, "subresource");
    writes.push_back({text_at(entry, "verb"),
                      resource,
                      {text_at(target, "namespace"), text_at(target, "name")},
                      static_cast<int>(integer_at(entry, "responseStatus", "code"))});
  }
  return writes;
}

Operator::Operator(const Sandbox& sandbox, OperatorOptions options)
    : sandbox_(sandbox), options_(std::move(options)), folder_(must(TemporaryFolder::make())) {
  if (options_.own_namespace.empty()) options_.own_namespace = sandbox.ns();
  grant();
  if (options_.webhook) register_webhook();
  const kube::Config& admin = sandbox.client().config();
  const std::string token = sandbox.cluster().token(account());
  if (options_.behind_proxy) proxy_.emplace(admin, token);
  const std::string server = proxy_ ? proxy_->url() : admin.server.origin();
  must(write_file(folder_.path() / "kubeconfig", fmt::format(R"(
current-context: test
contexts: [{{name: test, context: {{cluster: test, user: test}}}}]
clusters: [{{name: test, cluster: {{server: "{}", certificate-authority: "{}"}}}}]
users: [{{name: test, user: {{token: "{}"}}}}])",
                                                             server, admin.ca.file.string(), token)));
  must(write_file(folder_.path() / "log", ""));
  if (options_.started) start();
}

Operator::~Operator() {
  if (proxy_) proxy_->heal();
  const int exit_code = process_ ? stop() : 0;
  if (options_.webhook) {
    std::ignore = sandbox_.client().send(
        {.method = "DELETE",
         .target = kube::path_of({kube::builtin::validating_webhooks, {.name = webhook_configuration()}})});
  }
  if (exit_code != 0 || std::uncaught_exceptions() > 0) {
    const std::string text = read_file(folder_.path() / "log", 256 * mebibyte).value_or("");
    std::cerr << "The end of the operator's log:\n"
              << text.substr(text.size() - std::min<std::size_t>(text.size(), 12'000));
  }
  if (std::uncaught_exceptions() == 0) CHECK(exit_code == 0);
}

void Operator::grant() const {
  Strings arguments{built(options_.program), "permissions",          "--controllers",     options_.families,
                    "--namespace",           options_.own_namespace, "--service-account", options_.account};
  arguments.append_range(options_.family_flags);
  for (Json& object : must(parse_yaml_documents(output_of(run(arguments))))) {
    if (text_at(object, "kind").starts_with("Cluster")) object["metadata"]["name"] = cluster_role();
    if (text_at(object, "kind") == "ClusterRoleBinding") object["roleRef"]["name"] = cluster_role();
    sandbox_.apply(to_text(object));
  }
  EVENTUALLY(sandbox_.cluster().allows(account(), "create", kube::builtin::events, "default"));
  EVENTUALLY(sandbox_.cluster().allows(account(), "create", kube::builtin::leases, options_.own_namespace));
}

void Operator::register_webhook() {
  webhook_port_ = unused_port();
  const std::string url = fmt::format("https://127.0.0.1:{}", webhook_port_);
  Strings arguments{built(options_.program), "webhook",        "--controllers",
                    options_.families,       "--namespace",    options_.own_namespace,
                    "--service-account",     options_.account, "--webhook-configuration",
                    webhook_configuration(), "--url",          url};
  arguments.append_range(options_.family_flags);
  std::vector<Json> objects = must(parse_yaml_documents(output_of(run(arguments))));

  Json& webhooks = objects.front()["webhooks"];
  if (sandbox_.cluster().folder() == environment_variable("TRIMTAB_CONTROL_PLANE").value_or("")) {
    const std::string ours = fmt::format(
        "(has(request.namespace) ? request.namespace : has(request.name) ? request.name : '').startsWith('{}')",
        sandbox_.ns());
    for (Json& webhook : webhooks) webhook["matchConditions"].push_back({{"name", "this-test"}, {"expression", ours}});
  }
  webhooks.push_back(probe_webhook(webhook_configuration(), url));
  for (const Json& object : objects) sandbox_.apply(to_text(object));
  EVENTUALLY(sandbox_.cluster().allows(account(), "create", kube::builtin::subject_access_reviews, ""));
}

bool Operator::webhook_answers() const {
  const kube::Ref ref = sandbox_.ref(kube::builtin::config_maps, "webhook-probe");
  Json probe = kube::new_object(ref.resource, ref.key);
  probe["metadata"]["labels"][probe_label] = kube::label_value(webhook_configuration());
  const auto applied = sandbox_.client().apply(ref, probe, {.dry_run = true});
  return !applied && applied.error().message.contains("denied the request");
}

std::vector<Write> Operator::writes() const {
  std::vector<Write> all = writes_of(sandbox_.cluster(), account());
  std::erase_if(all, [&](const Write& write) {
    return write.resource == kube::builtin::validating_webhooks.plural ||
           (write.resource == "secrets" && write.key.name == admission::secret_name(webhook_configuration()));
  });
  return all;
}

void Operator::revoke(const kube::Resource& resource, const std::string& verb) const {
  Json rules = Json::array();
  for (Json rule : sandbox_.get(kube::builtin::cluster_roles, cluster_role()).at("rules")) {
    Strings verbs = strings_of(rule["verbs"]);
    if (text_of(rule["resources"][0]) == resource.plural) std::erase(verbs, verb);
    rule["verbs"] = verbs;
    if (!verbs.empty()) rules.push_back(rule);
  }
  sandbox_.patch(kube::builtin::cluster_roles, cluster_role(), to_text({{"rules", rules}}));
  EVENTUALLY(!sandbox_.cluster().allows(account(), verb, resource, sandbox_.ns()));
}

void Operator::launch() {
  Strings watched{sandbox_.ns(), options_.own_namespace};
  watched.append_range(options_.also_watch);
  Command command{
      .arguments = {built(options_.program), "run", "--kubeconfig", folder_.path() / "kubeconfig", "--controllers",
                    options_.families, "--namespace", options_.own_namespace, "--watch-namespaces", join(watched, ","),
                    "--leader-elect=false", "--metrics-bind-address=127.0.0.1:0",
                    "--health-probe-bind-address=127.0.0.1:0", "--webhook-bind-address=0"},
      .environment = options_.environment,
      .ends_with_thread = true};
  if (options_.webhook) {
    command.arguments.push_back(fmt::format("--webhook-bind-address=127.0.0.1:{}", webhook_port_));
    command.arguments.push_back("--webhook-configuration=" + webhook_configuration());
  }
  command.arguments.append_range(options_.family_flags);
  command.arguments.append_range(options_.flags);
  command.environment.merge(inherited_environment());
  log_start_ = log().size();
  const Descriptor output(open((folder_.path() / "log").c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  process_.emplace(must(Process::start(command, -1, output.get(), output.get())));
  EVENTUALLY((port_of("probes") != 0 || process().wait(0ms)));
  if (process().wait(0ms)) FAIL("it exited:\n" << log().substr(log_start_));
}

void Operator::start() {
  launch();
  EVENTUALLY(fetch("/readyz").status == 200);
  if (options_.webhook) EVENTUALLY(webhook_answers());
}

int Operator::stop() {
  process().signal(SIGTERM);
  const int exit_code = process().wait(patience).value_or(-1);
  process_.reset();
  return exit_code;
}

void Operator::restart() {
  REQUIRE(stop() == 0);
  start();
}

std::string Operator::log() const { return must(read_file(folder_.path() / "log", 256 * mebibyte)); }

int Operator::port_of(const std::string& what) const {
  std::ifstream file(folder_.path() / "log");
  file.seekg(static_cast<std::streamoff>(log_start_));
  for (std::string line; std::getline(file, line) && !file.eof();) {
    if (line.contains("serving") && line.contains(what))
      return std::stoi(line.substr(line.find_first_of("0123456789", line.rfind("port"))));
  }
  return 0;
}

HttpResponse Operator::fetch(const std::string& path) const {
  return must(
      HttpClient({"http", "", "127.0.0.1", port_of(path == "/metrics" ? "metrics" : "probes")}).send({.target = path}));
}

double Operator::metric(const std::string& name, const std::string& labels) const {
  std::optional<double> sum;
  for (const std::string& line : split(fetch("/metrics").body, '\n')) {
    if ((line.starts_with(name + "{") || line.starts_with(name + " ")) && line.contains(labels))
      sum = sum.value_or(0) + std::stod(line.substr(line.rfind(' ')));
  }
  return sum.value_or(std::numeric_limits<double>::quiet_NaN());
}

void Operator::await_idle() const {
  // Two equal counts, a moment apart, with every queued item accounted for.
  double before = -1;
  const auto is_idle = [&] {
    std::this_thread::sleep_for(200ms);
    const double queued = metric("workqueue_adds_total");
    return std::exchange(before, queued) == queued && metric("workqueue_depth") == 0 &&
           metric("controller_runtime_active_workers") == 0;
  };
  REQUIRE(became_true(is_idle));
}

void Operator::expect_quiet(const std::function<void()>& action, Duration time) const {
  // The API server may put off the first watch of a new kind for a second, in which the operator only seems idle.
  std::ignore = became_true([&] { return has_counted_instances(sandbox_); }, 5s);
  await_idle();
  const auto before = std::ssize(writes());
  action();
  await_idle();
  std::this_thread::sleep_for(time);
  const std::vector<Write> all = writes();
  CHECK(std::vector(all.begin() + before, all.end()) == std::vector<Write>());
}

}  // namespace trimtab::test
