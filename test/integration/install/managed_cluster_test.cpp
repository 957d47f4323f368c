#include "admission/certificates.hpp"
#include "base/hash.hpp"
#include "helm.hpp"

namespace trimtab::test {
namespace {

Json pod_of(const Objects& objects, const std::string& deployment) {
  const Objects all = of_kind(objects, "Deployment");
  const auto found = std::ranges::find(all, deployment, [](const Json& each) { return kube::key_of(each).name; });
  REQUIRE(found != all.end());
  return at(*found, "spec", "template", "spec");
}

TextMap variables_of(const Json& pod) {
  TextMap variables;
  for (const Json& each : pod["containers"][0]["env"]) variables[text_at(each, "name")] = text_at(each, "value");
  return variables;
}

TEST_CASE("the webhook's port is a value, and on the host network no two pods want the same port") {
  const Json gke = pod_of(rendered({"webhook.port=10250"}), "trimtab");
  CHECK_THAT(to_text(gke["containers"][0]["args"]), ContainsSubstring("--webhook-bind-address=:10250"));
  CHECK(gke["containers"][0]["ports"][2] == yaml("{name: webhook, containerPort: 10250}"));
  CHECK(!gke.contains("hostNetwork"));

  const Objects eks = rendered({"hostNetwork=true", "metricsPort=9180", "controllers.vm.enabled=true"});
  std::set<std::int64_t> ports;
  for (const char* name : {"trimtab", "trimtab-vm"}) {
    const Json pod = pod_of(eks, name);
    CHECK(true_at(pod, "hostNetwork"));
    CHECK(pod["dnsPolicy"] == "ClusterFirstWithHostNet");
    for (const Json& port : pod["containers"][0]["ports"]) {
      const std::int64_t number = integer_at(port, "containerPort");
      CHECK(ports.insert(number).second);
      CHECK_THAT(to_text(pod["containers"][0]["args"]), ContainsSubstring(fmt::format("-bind-address=:{}\"", number)));
    }
  }
  CHECK(ports.contains(9180));
  CHECK(of_kind(eks, "Deployment").at(0)["spec"]["strategy"]["rollingUpdate"]["maxSurge"] == 0);
}

TEST_CASE("the network policy lets konnectivity's agents in, and OpenShift's DNS and the proxy out") {
  const Json policy = of_kind(rendered({"networkPolicy.enabled=true", "proxy.https=http://proxy.example.com:3128",
                                        "networkPolicy.apiServer[0].ipBlock.cidr=10.0.0.0/28"}),
                              "NetworkPolicy")
                          .at(0)["spec"];
  CHECK_THAT(to_text(policy["ingress"][2]["from"]), ContainsSubstring("10.0.0.0/28") &&
                                                        ContainsSubstring(R"({"k8s-app":"konnectivity-agent"})") &&
                                                        ContainsSubstring(R"({"app":"konnectivity-agent"})"));
  CHECK_THAT(to_text(policy["egress"]),
             ContainsSubstring(R"({"port":5353,"protocol":"UDP"})") && ContainsSubstring(R"({"port":3128})"));
}

TEST_CASE("under Cilium, where an ipBlock matches no node, the API server is let through as an entity") {
  Strings settings{"networkPolicy.enabled=true", "networkPolicy.apiServer[0].ipBlock.cidr=10.0.0.0/28"};
  CHECK(of_kind(rendered(settings), "CiliumNetworkPolicy").empty());
  const std::string detected =
      output_of(run({"helm", "template", "trimtab", chart, "-n", "trimtab-system", "--set", join(settings, ","),
                     "--api-versions", "cilium.io/v2/CiliumNetworkPolicy"}));
  const Json policy = of_kind(must(parse_yaml_documents(detected)), "CiliumNetworkPolicy").at(0);
  CHECK(policy["spec"]["egress"] == yaml(R"([{toEntities: [kube-apiserver],
    toPorts: [{ports: [{port: "443", protocol: TCP}, {port: "6443", protocol: TCP}]}]}])"));
  CHECK(policy["spec"]["ingress"] == yaml(R"([{fromEntities: [kube-apiserver, host, remote-node],
    toPorts: [{ports: [{port: "9443", protocol: TCP}]}]}])"));
  settings.emplace_back("networkPolicy.cilium=true");
  CHECK(of_kind(rendered(settings), "CiliumNetworkPolicy").at(0) == policy);
}

TEST_CASE("one proxy and one CA in the values reach every pod, and the API server is reached directly") {
  const Objects objects = rendered(
      {"proxy.https=http://me:pa$(ss)@proxy:3128", "proxy.noProxy={.corp}", "extraCA=-----BEGIN CERTIFICATE-----",
       "controllers.vm.enabled=true", "controllers.spawner.receiver.enabled=true",
       "controllers.spawner.receiver.secretName=s", "controllers.spawner.receiver.namespaces={shop}"});
  for (const char* name : {"trimtab", "trimtab-vm", "trimtab-receiver"}) {
    TextMap variables = variables_of(pod_of(objects, name));
    CHECK(variables["HTTPS_PROXY"] == "http://me:pa$$(ss)@proxy:3128");
    CHECK(variables["NO_PROXY"] == "$(KUBERNETES_SERVICE_HOST),.svc,.cluster.local,.corp");
    CHECK(variables["TRIMTAB_EXTRA_CA"] == "-----BEGIN CERTIFICATE-----");
  }
}

TEST_CASE("an extra CA is trusted besides the system's, and one that is no certificate is refused") {
  const auto cluster = Cluster::shared();
  const std::string theirs = must(read_file(cluster->folder() / "ca.crt"));
  const std::string other = must(admission::issue_certificate({"other"}, wall_clock() + 1h, wall_clock())).authority;
  const TemporaryFolder folder = must(TemporaryFolder::make());
  const auto probe = [&](const std::string& roots, const std::string& extra) {
    must(write_file(folder.path() / "roots", roots));
    return run({built("trimtab"), "probe", cluster->client().config().server.origin() + "/readyz"}, "",
               {{"SSL_CERT_FILE", folder.path() / "roots"}, {"TRIMTAB_EXTRA_CA", extra}});
  };
  CHECK(probe(other, theirs).exit_code == 0);
  CHECK(probe(theirs, other).exit_code == 0);
  CHECK(probe(other, other).exit_code != 0);
  CHECK_THAT(probe(theirs, "ca.crt").errors, ContainsSubstring("TRIMTAB_EXTRA_CA"));
}

TEST_CASE("Helm and the appliers of GitOps tools upgrade a release whose caBundle trimtab has written, with no flag") {
  const auto cluster = bare_cluster();
  const auto helm = [&](const char* verb, const Strings& more) {
    Strings words{"helm", verb, "trimtab", chart, "-n", "default", "--kubeconfig", cluster->kubeconfig()};
    words.append_range(more);
    output_of(run(words));
  };
  const auto stored = [&] {
    return *must(cluster->client().get({kube::builtin::validating_webhooks, {.name = "trimtab"}}));
  };
  const auto bundle = [&] { return text_at(stored()["webhooks"][0], "clientConfig", "caBundle"); };
  helm("install", {"--set", "watchNamespaces={shop}"});
  CHECK(kube::annotation_of(stored(), "admissions.enforcer/disabled") == "true");
  {
    const Process trimtab = must(Process::start(
        {.arguments = {built("trimtab"), "run", "--kubeconfig", cluster->kubeconfig(), "--namespace=default",
                       "--controllers=sriov", "--metrics-bind-address=0", "--health-probe-bind-address=0",
                       "--webhook-bind-address=127.0.0.1:0", "--log-level=error"}},
        -1, -1, -1));
    EVENTUALLY(!bundle().empty());
    EVENTUALLY(!to_text(stored()["metadata"]["managedFields"]).contains("caBundle"));
  }
  const std::string written = bundle();

  helm("upgrade", {"--set", "watchNamespaces={shop,till},webhook.port=10250"});
  CHECK(bundle() == written);

  // Flux's drift correction applies on the server, and Argo CD by default as `kubectl apply` does.
  const std::string manifest =
      output_of(run({"helm", "get", "manifest", "trimtab", "-n", "default", "--kubeconfig", cluster->kubeconfig()}));
  for (const char* way : {"--server-side --force-conflicts", "--server-side=false"}) {
    Strings words{"apply", "--field-manager=gitops", "--dry-run=server", "-o", "json", "-f", "-"};
    words.append_range(split(way, ' '));
    CHECK(output_of(cluster->kubectl(words, manifest)).contains(written));
  }

  helm("upgrade",
       {"--reuse-values", "--set",
        "webhook.certificate.source=secret,webhook.certificate.secretName=a,webhook.certificate.caBundle=PEM"});
  CHECK(bundle() == base64_encode("PEM"));
}

}  // namespace
}  // namespace trimtab::test
