#include "bench/whole_daemon.hpp"

#include "base/hash.hpp"
#include "base/yaml.hpp"
#include "bench/plans.hpp"
#include "bench/subject.hpp"
#include "kube/builtin.hpp"

namespace trimtab::bench {
namespace {

using Milliseconds = std::chrono::duration<double, std::milli>;

struct Addresses {
  std::string probes;
  std::string webhook;
};

/// Starts it, and gives the time until /readyz passed.
Result<double> start_until_ready(const Stage& stage, const Command& command, const Addresses& addresses,
                                 std::unique_ptr<Subject>& subject) {
  subject.reset();
  TRY(const Url url, parse_url("http://" + addresses.probes));
  HttpClient probes(url);
  TRY(subject, Subject::start(stage, command));
  while (now() - subject->started() < 30s) {
    if (const auto reply = probes.send({.target = "/readyz"}); reply && reply->ok())
      return Milliseconds(now() - subject->started()).count();
    TRY_VOID(subject->check());
    std::this_thread::sleep_for(2ms);
  }
  return subject->failure("it did not become ready");
}

/// Sends 2,000 reviews of one object's creation, 200 a second. Each is timed from when it was due, so that a slow
/// answer counts against those that it holds up. Gives the 99th percentile.
Result<double> admission_p99(const Stage& stage, const Addresses& addresses, const std::string& sample) {
  TRY(const std::string text, read_file(sample));
  TRY(auto documents, parse_yaml_documents(text));
  TRY(const auto registered, stage.admin().list({kube::builtin::validating_webhooks}));
  for (const Json& webhook : at(registered.at(0), "webhooks")) {
    const Json& rule = at(webhook, "rules").at(0);
    const std::string plural = text_of(at(rule, "resources").at(0));
    const auto object =
        std::ranges::find(documents, plural, [](const Json& each) { return lowercase(text_at(each, "kind")) + "s"; });
    if (object == documents.end()) continue;
    (*object)["metadata"]["namespace"] = stage_namespace;
    const Json review = {{"apiVersion", "admission.k8s.io/v1"},
                         {"kind", "AdmissionReview"},
                         {"request",
                          {{"uid", "bench"},
                           {"operation", "CREATE"},
                           {"namespace", stage_namespace},
                           {"resource", {{"group", at(rule, "apiGroups").at(0)}, {"resource", plural}}},
                           {"userInfo", {{"username", "admin"}, {"groups", Strings{"system:masters"}}}},
                           {"object", *object}}}};
    TRY(const Url url, parse_url(text_at(webhook, "clientConfig", "url")));
    TRY(const std::string authority, base64_decode(text_at(webhook, "clientConfig", "caBundle")));
    HttpClient client(url, {.ca_pem = authority});
    const HttpRequest request{.method = "POST", .target = url.target, .body = to_text(review)};

    std::vector<double> latencies(2000);
    const Instant first = now() + 10ms;
    TRY_VOID(on_eight_connections(latencies.size(), [&](std::size_t number) -> Result<> {
      const Instant due = first + (static_cast<int>(number) * 5ms);
      std::this_thread::sleep_until(due);
      TRY(const HttpResponse reply, client.send(request));
      latencies[number] = Milliseconds(now() - due).count();
      if (!reply.body.contains(R"("allowed":true)")) return Error{"Refused", reply.body};
      return {};
    }));
    return percentile(latencies, 0.99);
  }
  return invalid(fmt::format("the webhook at {} checks nothing in {}", addresses.webhook, sample));
}

Result<> create_strangers(const Stage& stage, std::size_t count) {
  const std::string payload = base64_encode(std::string(kibibyte, 'x'));
  return on_eight_connections(count, [&](std::size_t number) -> Result<> {
    const kube::Key key{stage_namespace, fmt::format("stranger-{}", number)};
    using namespace kube::builtin;
    for (const kube::Resource& resource : {secrets, config_maps, pods}) {
      Json object = kube::new_object(resource, key);
      if (resource == pods) {
        object["spec"]["containers"][0] = {{"name", "main"}, {"image", "example.com/stranger:1"}};
      } else {
        object["data"]["payload"] = payload;
      }
      TRY_VOID(stage.admin().create(resource, object));
    }
    return {};
  });
}

}  // namespace

Result<Figures> measure_whole_daemon(const Programs& programs, Duration idle_time, std::size_t strangers) {
  TRY(Stage stage, Stage::make());
  Addresses addresses;
  TRY(addresses.probes, stage.free_address());
  TRY(addresses.webhook, stage.free_address());
  Contender trimtab = trimtab_contender(programs);
  trimtab.command.arguments.append_range(
      Strings{"--health-probe-bind-address", addresses.probes, "--webhook-bind-address", addresses.webhook});
  TRY_VOID(trimtab.prepare(stage, trimtab.command));
  TRY_VOID(stage.apply_output({programs.trimtab, "webhook", "--url", "https://" + addresses.webhook, "--plans"}));

  TRY_VOID(stage.warm_up());

  std::unique_ptr<Subject> subject;
  TRY(const double start_time, start_until_ready(stage, trimtab.command, addresses, subject));
  std::this_thread::sleep_for(2s);
  const double cpu_before = subject->cpu_seconds();
  std::this_thread::sleep_for(idle_time);
  const double idle_memory = subject->resident_mib();
  Figures figures{{"Start until ready, ms", start_time},
                  {"Idle memory, MiB", idle_memory},
                  {"Idle CPU, % of a core",
                   100 * (subject->cpu_seconds() - cpu_before) / std::chrono::duration<double>(idle_time).count()}};

  for (const auto& [kind, file] : {std::pair("TaskBudget", "examples/spawner/budget.yaml"),
                                   {"SriovNetwork", "samples/sriov.yaml"},
                                   {"NodeTask", "samples/nodetask.yaml"}}) {
    TRY(const double latency, admission_p99(stage, addresses, Path("config") / file));
    figures.emplace_back(fmt::format("Admission p99 for a {}, ms", kind), latency);
  }

  // The watches of Pods, ConfigMaps and Secrets start with the first object that needs them. Each start lists afresh
  // what it watches.
  for (const char* file : {"samples/nodetask.yaml", "examples/platform/greeting.yaml",
                           "examples/spawner/workspace.yaml", "examples/spawner/pipeline.yaml"})
    TRY_VOID(stage.apply_file(Path("config") / file));
  const auto settled_memory = [&]() -> Result<double> {
    TRY_VOID(start_until_ready(stage, trimtab.command, addresses, subject));
    std::this_thread::sleep_for(5s);
    return subject->resident_mib();
  };
  TRY(const double alone, settled_memory());
  TRY_VOID(create_strangers(stage, strangers));
  TRY(const double among_strangers, settled_memory());
  figures.emplace_back("Memory while it watches Secrets, ConfigMaps and Pods, MiB", alone);
  figures.emplace_back(fmt::format("The same beside {} unrelated ones of each, MiB", strangers), among_strangers);

  TRY(const double planning, plan_p99(stage, programs.trimtab));
  figures.emplace_back("Dry run with a plan p99, ms", planning);
  return figures;
}

}  // namespace trimtab::bench
