#include <iostream>

#include "page_reader.hpp"

namespace trimtab::test {
namespace {

/// `until_true COMMAND...` repeats it until it succeeds, and `reason OBJECT REASON` tests its `Ready` condition.
const std::string waiting = R"sh(
until_true() { local end=$((SECONDS + 90)); until "$@"; do ((SECONDS < end)) || return; sleep 0.3; done; }
ready() { kubectl get $1 -o "jsonpath={.status.conditions[?(@.type=='Ready')].$2}"; }
reason() { [[ $(ready "$1" reason) == "$2" ]]; }
)sh";

/// A cluster with its controllers, where the archive's program runs with its webhook and only the rights that it asks
/// for.
struct Installed {
  Installed(const std::string& page, const std::string& families) : reader(page, *cluster, "default") {
    reader.variables = {
        {"FAMILIES", families},
        {"CUE_REGISTRY", "none"},
        {"FINISHING_COMPONENT", "migration"},
        {"WEBHOOK", "127.0.0.1:" + std::string(trim(output_of(
                                       run({"deploy/local/control-plane.sh", "free-port", cluster->folder()}))))}};
    reader.shell(R"sh(
kubectl create namespace trimtab-system
trimtab permissions --controllers $FAMILIES --namespace trimtab-system | kubectl apply -f -
trimtab webhook --controllers $FAMILIES --namespace trimtab-system --url https://$WEBHOOK --plans | kubectl apply -f -
helm template trimtab share/charts/trimtab -n trimtab-system --show-only templates/platform/roles.yaml | kubectl apply -f -)sh");
    must(write_file(reader.home() / "operator", output_of(run({"deploy/local/control-plane.sh", "kubeconfig",
                                                               cluster->folder(), "trimtab-system", "trimtab"}))));
    processes.push_back(
        reader.background("exec trimtab run --controllers $FAMILIES --kubeconfig ~/operator --namespace trimtab-system "
                          "--webhook-bind-address "
                          "$WEBHOOK --metrics-bind-address 0 --health-probe-bind-address 0 &>~/operator.log"));
    processes.push_back(
        reader.background("exec " + std::filesystem::absolute("deploy/local/kubelet-stand-in.sh").string()));
    prepare("until_true trimtab doctor --controllers $FAMILIES");
  }

  ~Installed() {
    if (std::uncaught_exceptions() == 0) return;
    std::cerr << cluster->kubectl({"get", "transforms,resourcegraphs", "-A", "-o", "wide"}).output
              << run({"tail", "-n", "30", reader.home() / "operator.log",
                      cluster->folder() / "kube-controller-manager.log"})
                     .output;
  }

  /// What the page takes to have happened, or a wait for what it promises.
  std::string prepare(const std::string& script) const { return reader.shell(waiting + script); }

  /// Makes way for the chart.
  void stop() {
    processes.clear();
    reader.shell("kubectl delete validatingwebhookconfigurations trimtab trimtab-plans");
  }

  std::shared_ptr<Cluster> cluster = Cluster::own("*,-node-lifecycle-controller");
  PageReader reader;
  std::vector<Process> processes;
};

TEST_CASE("each page of the manual that has commands is read by a test") {
  std::string tests;
  for (const auto& entry : std::filesystem::directory_iterator("test/integration/install"))
    tests += must(read_file(entry.path()));
  for (const auto& entry : std::filesystem::directory_iterator("docs")) {
    const std::string page = entry.path().filename();
    // The benchmark's commands need a checkout, and CI runs them there.
    if (!page.ends_with(".md") || page.starts_with("performance")) continue;
    CAPTURE(page);
    CHECK(
        (tests.contains('"' + page + '"') || !std::ranges::contains(blocks_of(entry.path()), "sh", &Block::language)));
  }
}

TEST_CASE("the commands of the tutorial, and of the pages that go on from it, work from the archive") {
  Installed world("platform-tutorial.md", "platform");
  PageReader& reader = world.reader;
  std::filesystem::create_symlink("../libexec/cue", reader.archive() / "bin/cue");
  reader.follow("Start a module");
  reader.folder = "web-app";
  for (const char* heading : {"See what it makes", "Use a value that only the cluster knows", "Install it"})
    reader.follow(heading);
  CHECK_THAT(reader.follow("Change it"), ContainsSubstring("+ spec.ports[0].port: 8000"));
  const std::string clean_up = reader.blocks("Clean up");

  reader.turn_to("platform-inputs.md");
  reader.follow("Publish the schema");
  CHECK_THAT(reader.shell("jq -e . web-app.schema.json && cat web-app.md"), ContainsSubstring("spec.image"));

  reader.turn_to("platform-modules.md");
  CHECK_THAT(reader.follow("Render without a cluster"), ContainsSubstring("kind: CustomResourceDefinition"));
  reader.shell("sed -i 's/port: 8000,/port: 9000,/' main.cue");
  CHECK_THAT(reader.follow("See what a change would do"), ContainsSubstring("+ spec.ports[0].port: 9000"));

  reader.turn_to("platform-rollouts.md");
  const auto await_port = [&](int port) {
    world.prepare(
        fmt::format("kubectl wait --for 'jsonpath={{.spec.ports[0].port}}={}' service/hello --timeout 1m\n"
                    "until_true reason webapp/hello Completed; kubectl wait --for condition=Ready transform/web-app",
                    port));
  };
  await_port(8000);
  reader.shell("kubectl patch transform web-app --type merge --patch-file /dev/stdin <<'YAML'\n" +
               reader.blocks("Roll a change out", "yaml") + "YAML");
  world.prepare("kubectl apply -k .; until_true reason transform/web-app AwaitingApproval");
  reader.follow("Approve a wave");
  await_port(9000);
  reader.follow("Go back");
  await_port(8000);
  reader.variables["DIGEST"] = reader.shell("kubectl get webapp/hello -o 'jsonpath={.status.revision}'");
  CHECK_THAT(reader.follow("New, paused and pinned instances"), ContainsSubstring("annotated"));
  reader.shell("kubectl rollout restart deployment/hello; kubectl rollout status deployment/hello --timeout 1m");
  CHECK_THAT(reader.follow("Edit an object in an emergency"), ContainsSubstring("rolled back"));
  await_port(8000);

  reader.turn_to("platform-rights.md");
  reader.follow("Grant trimtab what a Transform needs");
  reader.shell("kubectl create namespace shop");
  CHECK_THAT(reader.follow("Let people use the API"), ContainsSubstring("created"));
  reader.follow("Write objects as a team's own account");
  world.prepare("until_true kubectl auth can-i create deployments -n shop --as system:serviceaccount:shop:deployer");
  reader.shell(clean_up);

  reader.turn_to("gitops.md");
  reader.folder = "repository";
  create_directory(reader.archive() / reader.folder);
  reader.follow("Lay out the repository");
  reader.shell(
      "kubectl create namespace platform; kubectl create namespace argocd; kubectl create configmap argocd-cm -n "
      "argocd");
  reader.follow("With Argo CD");
  CHECK_THAT(reader.shell("kubectl get configmap argocd-cm -n argocd -o yaml"),
             ContainsSubstring("example.com_WebApp"));
  world.prepare("until_true kubectl apply -k .; until_true reason 'webapp/hello -n shop' Completed");
  CHECK_THAT(reader.follow("Check a change in CI"), ContainsSubstring("unchanged"));
  reader.shell("kubectl delete -n platform transform/web-app --wait=false");
  reader.follow("Delete it");
  world.prepare("until_true reason 'webapp/hello -n shop' TransformGone");
  reader.finish_page();
}

TEST_CASE("the commands of the page on charts work from the archive") {
  Installed world("charts.md", "platform");
  PageReader& reader = world.reader;
  std::filesystem::create_symlink("../libexec/cue", reader.archive() / "bin/cue");
  reader.follow("Wrap a chart");
  reader.folder = "cache";
  reader.follow("Install it");
  const Strings told = split(trim(reader.follow("Change an instance")), '\n');
  REQUIRE(told.front().ends_with("@hello:6379"));
  CHECK(told.back() == told.front().substr(0, told.front().size() - 4) + "7000");

  reader.shell(R"sh(helm install legacy charts/redis
kubectl patch transform cache --type merge -p '{"spec": {"adoptFrom": "Helm"}}')sh");
  const std::string state =
      "kubectl get secret/legacy deployment/legacy -o 'jsonpath={.items[*].metadata.uid} {..data} {..template}'";
  const std::string before = reader.shell(state);
  reader.follow("Take over a release");
  world.prepare("sed s/hello/legacy/ instance.yaml | kubectl apply -f -; until_true reason cache/legacy Completed");
  CHECK(reader.shell(state) == before);
  CHECK_THAT(reader.follow("Cut the API down"), ContainsSubstring("maxMemory"));
  reader.finish_page();
}

TEST_CASE("the commands of the pages on examples, data, Jobs and migrating work from the archive") {
  Installed world("platform-examples.md", "platform");
  PageReader& reader = world.reader;
  reader.folder = "share/config/examples/platform";
  reader.follow("Install them");
  CHECK_THAT(reader.follow("Use them"), ContainsSubstring("postgres"));
  CHECK_THAT(reader.follow("App"), ContainsSubstring("READY"));
  reader.folder.clear();

  reader.turn_to("platform-data.md");
  world.prepare(R"sh(
until_true reason 'database/orders -n shop' Completed
kubectl patch -n shop database/orders --type merge -p '{"spec": {"storage": {"persistent": false}}}'
until_true reason 'database/orders -n shop' DeletionHeld)sh");
  reader.follow("Accept a deletion");
  world.prepare("kubectl wait -n shop --for delete pvc/orders-data --timeout 1m");
  CHECK_THAT(reader.follow("Delete an instance"), ContainsSubstring("deleted"));

  reader.turn_to("kinds.md");
  world.prepare(R"sh(
cd share/config/samples
trimtab rbac -f platform-3-backend-transform.yaml | kubectl apply -f -
until_true kubectl apply -f platform-1-transform.yaml -f platform-3-backend-transform.yaml -f platform-4-backend.yaml
until_true reason backend/orders Completed)sh");
  const std::string job_uids = "kubectl get jobs -o 'jsonpath={.items[*].metadata.uid}'";
  const std::string first_run = reader.shell(job_uids);
  reader.follow("Jobs");
  EVENTUALLY(!std::set<std::string>{"", first_run}.contains(reader.shell(job_uids)));

  // The takeovers themselves have tests of their own.
  reader.turn_to("migrating.md");
  world.prepare("until_true kubectl apply -f share/config/samples/platform-2-webservice.yaml");
  reader.shell(
      "sed 's/^spec:/&\\n  adoptFrom: Pequod/' share/config/samples/platform-1-transform.yaml >transform.yaml");
  CHECK_THAT(reader.follow("Move from Pequod"), ContainsSubstring("hello condition met"));
  reader.shell("helm create web; helm install -n shop web ./web");
  CHECK_THAT(reader.follow("Move from Helm"), ContainsSubstring("uninstalled"));
  world.stop();
  reader.shell("kubectl create namespace kelos-system; kubectl create deployment kelos -n kelos-system --image kelos");
  CHECK_THAT(reader.follow("Take over from Kelos"), ContainsSubstring("STATUS: deployed"));
  reader.finish_page();
}

TEST_CASE(
    "the commands of the pages on Transforms, changes, troubleshooting, agents and backups work from the archive") {
  Installed world("platform.md", "platform,spawner");
  PageReader& reader = world.reader;
  reader.follow("Define a kind");
  reader.try_manifest("Write a graph by hand");

  reader.turn_to("platform-changes.md");
  reader.variables["DIGEST"] = trim(world.prepare(R"sh(
kubectl apply -f - <<<'{apiVersion: pequod.io/v1alpha1, kind: Greeting, metadata: {name: hi}, spec: {text: Hi}}' >&2
until_true reason greeting/hi Completed
sed 's/{text: string}/{text: "Hi" | "Bye"}/' greeting.yaml | kubectl apply -f - >&2
until_true reason transform/greeting BreakingChange
ready transform/greeting message | grep -oP 'accept-revision=\Ksha256:\w+')sh"));
  reader.follow("Accept a breaking change");
  world.prepare(
      "kubectl wait --for condition=Ready transform/greeting --timeout 1m\n"
      "kubectl patch transform greeting --type merge --patch-file /dev/stdin <<'YAML'\n" +
      reader.blocks("Move to a new version", "yaml") + R"sh(YAML
until_true kubectl get greetings.v1.pequod.io
kubectl patch transform greeting --type merge -p '{"spec": {"versions": null}}'
until_true reason transform/greeting VersionRemovalHeld)sh");
  reader.follow("Move to a new version");
  reader.shell("kubectl wait --for condition=Ready transform/greeting --timeout 1m");

  reader.turn_to("troubleshooting.md");
  world.prepare(R"sh(
kubectl create namespace shop
kubectl apply -f share/config/samples/platform-1-transform.yaml
until_true kubectl apply -n shop -f share/config/samples/platform-2-webservice.yaml
until_true reason 'webservice/hello -n shop' Completed)sh");
  CHECK_THAT(reader.follow("Troubleshooting"),
             ContainsSubstring("No problem") && ContainsSubstring("Deployment/hello"));

  reader.turn_to("spawner.md");
  reader.variables.insert({{"ANTHROPIC_API_KEY", "none"}, {"GITHUB_TOKEN", "none"}});
  reader.shell("kubectl config set-context --current --namespace shop");
  reader.try_manifest("Run a Task");
  reader.follow("Run a Task");
  world.prepare("until_true reason task/typos Running");
  reader.follow("Follow or stop a Task");

  reader.turn_to("spawner-safety.md");
  CHECK_THAT(reader.follow("Leave agents on safely"), ContainsSubstring("taskbudget.kelos.dev/daily"));

  reader.turn_to("spawner-sources.md");
  CHECK_THAT(reader.follow("Work on GitHub issues and pull requests"), ContainsSubstring("Fix issue #42"));
  const std::string receive_webhooks = reader.blocks("Receive webhooks");

  reader.turn_to("backup.md");
  reader.parse_only("With Velero");
  reader.follow("With kubectl");
  reader.shell("kubectl delete -n default greeting/hi; kubectl delete task/typos");
  reader.follow("Restore the files");
  world.prepare("until_true reason 'greeting/hi -n default' Completed; until_true reason task/typos TaskCancelled");
  reader.finish_page();

  world.stop();
  reader.variables["WEBHOOK_SECRET"] = "none";
  reader.shell("helm install trimtab share/charts/trimtab -n trimtab-system --take-ownership --force-conflicts\n" +
               receive_webhooks + "kubectl get -n trimtab-system service/trimtab-receiver");
}

TEST_CASE("the commands for installing, upgrading and uninstalling work from the archive") {
  const auto cluster = bare_cluster();
  PageReader reader("security.md", *cluster, "default");
  CHECK_THAT(reader.follow("See what trimtab may do"), ContainsSubstring("pods/eviction"));

  reader.turn_to("../CHANGELOG.md");
  const std::string upgrade = reader.blocks("How to upgrade");

  reader.turn_to("install.md");
  const std::string deployments = "kubectl get deployments -n trimtab-system -o yaml";
  CHECK_THAT(reader.shell(reader.blocks("Get the command line") + "kubectl trimtab version"),
             ContainsSubstring("trimtab 0."));
  reader.follow("Install with Helm");
  std::filesystem::copy_file(cluster->folder() / "ca.crt", reader.archive() / "company-ca.pem");
  reader.follow("Use a company's proxy or CA");
  CHECK_THAT(reader.shell(upgrade + deployments),
             ContainsSubstring("REVISION: 3") && ContainsSubstring("proxy.example.com:3128"));
  CHECK_THAT(reader.shell(reader.blocks("Uninstall") + deployments), ContainsSubstring("items: []"));

  reader.shell("kubectl delete crds --selector app.kubernetes.io/name=trimtab");
  CHECK_THAT(reader.shell(reader.blocks("Install without Helm") + deployments), ContainsSubstring("platform,nodetask"));
  CHECK_THAT(reader.shell(reader.blocks("Uninstall without Helm") + deployments), ContainsSubstring("items: []"));

  const std::string address =
      "127.0.0.1:" +
      std::string(trim(output_of(run({"deploy/local/control-plane.sh", "free-port", cluster->folder()}))));
  reader.variables = {{"ADDRESS", address}, {"WEBHOOK_URL", "https://" + address}};
  // No test may listen beyond loopback. The reader makes the kubeconfig once the account exists.
  const std::string prelude = R"sh(trap 'kill $(jobs -p); wait' EXIT
trimtab() {
  [[ $1 == run ]] || { command trimtab "$@"; return; }
  cp "$KUBECONFIG" trimtab.kubeconfig
  kubectl --kubeconfig trimtab.kubeconfig config set-credentials trimtab --token "$(kubectl create token -n trimtab-system trimtab)"
  kubectl --kubeconfig trimtab.kubeconfig config set-context --current --user trimtab --namespace trimtab-system
  exec trimtab "${@/#:9443/$ADDRESS}" --metrics-bind-address 0 --health-probe-bind-address 0
}
)sh";
  CHECK_THAT(
      reader.shell(waiting + prelude + reader.blocks("Run it outside the cluster") + "until_true trimtab doctor"),
      ContainsSubstring("No problem"));
  reader.finish_page();
}

}  // namespace
}  // namespace trimtab::test
