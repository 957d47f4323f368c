#include "net/listener.hpp"
#include "support/cluster.hpp"

namespace trimtab::test {
namespace {

Finished run_trimtab(Strings arguments) {
  arguments.insert(arguments.begin(), built("trimtab"));
  return must(run_process({.arguments = arguments}, {.deadline = patience}));
}

TEST_CASE("version and help work without a cluster") {
  CHECK(output_of(run_trimtab({"version"})).starts_with("trimtab 0."));
  CHECK(output_of(run_trimtab({"--version"})) == output_of(run_trimtab({"version"})));
  const std::string help = lowercase(output_of(run_trimtab({"--help"})));
  std::size_t place = 0;
  for (const char* next : {"install and run:", "  run ", "  doctor ", "  task ", "own pods:", "  spawn "}) {
    CAPTURE(next, help);
    REQUIRE((place = help.find(next, place)) != std::string::npos);
  }
  CHECK_THAT(help, !ContainsSubstring("commands:"));
  CHECK_THAT(output_of(run_trimtab({"run", "--help"})),
             ContainsSubstring("--watch-namespaces") && ContainsSubstring("--resource-prefix"));
}

TEST_CASE("a wrong flag or kubeconfig exits non-zero with one line that names the cause") {
  const Listener taken = must(listen_on("127.0.0.1:0"));
  const std::map<std::string, std::string> causes{
      {"--no-such-flag", "--no-such-flag"},
      {"--workers=many", "--workers"},
      {"--workers=0", "--workers"},
      {"--qps=-1", "--qps"},
      {"--leader-elect=perhaps", "--leader-elect"},
      {"--leader-election-lease=soon", "not a duration"},
      {"--controllers=sriov,nothing", "no family \"nothing\""},
      {"--watch-namespaces=a,B", "--watch-namespaces"},
      {"--log-level=loud", "--log-level"},
      {"--log-format=xml", "--log-format"},
      {"--resource-prefix=", "--resource-prefix"},
      {"--context=nowhere", "no context named \"nowhere\""},
      {"--kubeconfig=no-such-file", "no-such-file"},
      {"--kubeconfig=LICENSE", "LICENSE"},
      {"--kubeconfig=", "no kubeconfig found"},
      {"--metrics-bind-address=8080", "host:port"},
      {fmt::format("--metrics-bind-address=127.0.0.1:{}", taken.port), "already in use"}};
  for (const auto& [flag, cause] : causes) {
    const Finished finished =
        run_trimtab({"run", "--kubeconfig", Cluster::shared()->kubeconfig(), "--watch-namespaces=unused",
                     "--metrics-bind-address=0", "--health-probe-bind-address=0", "--webhook-bind-address=0", flag});
    CAPTURE(flag, finished.errors);
    CHECK(finished.exit_code != 0);
    CHECK(std::ranges::count(finished.errors, '\n') == 1);
    CHECK_THAT(finished.errors, ContainsSubstring(cause));
  }
}

}  // namespace
}  // namespace trimtab::test
