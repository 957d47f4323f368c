// The program behind `make conformance`: apply and drift, against the API server and its OpenAPI.

#include <iostream>
#include <ranges>
#include <regex>

#include "base/hash.hpp"
#include "conformance/trial.hpp"
#include "daemon/command_line.hpp"
#include "support/as_test.hpp"

namespace trimtab::conformance {
namespace {

struct Settings {
  std::string only;
  int sample = 0;
  std::string seed = "1";
};

struct Case {
  std::string name;  ///< "<sweep>:<kind>:<form>:<what happens>".
  std::function<Verdict(const std::string& object_name)> run;
};

/// The cases that are known to diverge. docs/reliability.md gives their causes.
const std::vector<std::pair<std::string, std::regex>>& known_divergences() {
  static const auto known = [] {
    std::vector<std::pair<std::string, std::regex>> patterns;
    for (const char* pattern :
         {":DaemonSet:waiting:.*:/spec/updateStrategy/type$", "^vary:.*:fill:.*/volumes/./image$",
          "^edit:Job:.*:remove:/metadata/labels$", "^edit:ServiceAccount:.*:remove:/secrets/./name$",
          "^vary:Service:.*:fill:/spec/ipFamilyPolicy$"})
      patterns.emplace_back(pattern, pattern);
    return patterns;
  }();
  return known;
}

/// Empty if there is none.
std::string exclusion_of(const Case& one) {
  for (const auto& [text, pattern] : known_divergences()) {
    if (std::regex_search(one.name, pattern)) return text;
  }
  return "";
}

/// More than this share of alterations that the server refuses would mean that the sweep no longer tests much.
constexpr double max_impossible = 0.4;

/// Forms of one kind have much in common, and a mutation of what they share is tried on the first alone.
void add_mutation_cases(const kube::Client& client, const Kind& kind, std::vector<Case>& cases) {
  std::set<std::string> tried;
  for (const auto& [name, form] : kind.forms) {
    for (const Mutation& mutation : mutations_of(form, kind.schema)) {
      if (!tried.insert(to_text(mutation.attempts)).second) continue;
      const std::string subject = join({kind.resource.kind, name, mutation.name}, ":");
      cases.emplace_back("edit:" + subject, [&, mutation](const std::string& object) {
        return try_edit(client, kind, object, form, mutation);
      });
      cases.emplace_back("vary:" + subject, [&, mutation](const std::string& object) {
        return try_round_trip(client, kind, object, form, mutation);
      });
    }
  }
}

void add_change_cases(const kube::Client& client, const Kind& kind, std::vector<Case>& cases) {
  const std::map<std::string, Origin> origins{
      {"created", Origin::Created}, {"adopted", Origin::Adopted}, {"restored", Origin::Restored}};
  for (const auto& [from, to, origin] : std::views::cartesian_product(kind.forms, kind.forms, origins)) {
    cases.emplace_back(join({"change", kind.resource.kind, from.first, to.first, origin.first}, ":"),
                       [&client, &kind, before = from.second, after = to.second, how = origin.second](
                           const std::string& object) { return try_change(client, kind, object, before, after, how); });
  }
}

void add_settling_cases(const kube::Client& client, const Kind& kind, std::vector<Case>& cases) {
  for (const auto& [name, form] : kind.forms) {
    cases.emplace_back(join({"settle", kind.resource.kind, name}, ":"),
                       [&](const std::string& object) { return try_settling(client, kind, object, form); });
  }
}

/// A seed ranks each case by its name alone. Every sample has the `settle` sweep, the known divergences, and the
/// changes to a `vacant` form, since empty values are where an apply differs most from a create.
void choose(std::vector<Case>& cases, const Settings& settings) {
  const std::regex wanted(settings.only);
  std::erase_if(cases, [&](const Case& one) { return !std::regex_search(one.name, wanted); });
  if (settings.sample <= 0 || std::ssize(cases) <= settings.sample) return;
  std::ranges::sort(cases, {}, [&](const Case& one) { return sha256_hex(settings.seed + one.name); });
  const auto is_optional = [](const Case& one) {
    return !one.name.starts_with("settle:") && !(one.name.starts_with("change:") && one.name.contains(":vacant:")) &&
           exclusion_of(one).empty();
  };
  cases.erase(std::remove_if(cases.begin() + settings.sample, cases.end(), is_optional), cases.end());
}

void run_cases(const Settings& settings) {
  const auto cluster = test::Cluster::own();
  const std::vector<Kind> kinds = load_kinds(*cluster);
  std::vector<Case> cases;
  for (const Kind& kind : kinds) {
    add_mutation_cases(cluster->client(), kind, cases);
    add_change_cases(cluster->client(), kind, cases);
  }
  // The garbage collector would take the objects, whose parent does not exist.
  const auto controlled = test::Cluster::own("*,-node-lifecycle-controller,-garbage-collector-controller");
  const std::vector<Kind> controlled_kinds = load_kinds(*controlled, {"test/conformance/controlled.yaml"});
  for (const Kind& kind : controlled_kinds) add_settling_cases(controlled->client(), kind, cases);
  choose(cases, settings);

  using enum Verdict::Outcome;
  std::map<std::string, std::map<Verdict::Outcome, int>> tallies;
  int failures = 0;
  int impossible = 0;
  std::set<std::string> still_diverging;
  for (const auto& [number, one] : std::views::enumerate(cases)) {
    const Verdict verdict = one.run(fmt::format("case-{}", number));
    ++tallies[one.name.substr(0, one.name.find(':'))][verdict.outcome];
    if (verdict.outcome == Impossible) ++impossible;
    if (verdict.outcome != Divergent) continue;
    const bool is_known = !exclusion_of(one).empty();
    still_diverging.insert(exclusion_of(one));
    if (!is_known) ++failures;
    std::cout << fmt::format("{} {}: {}\n", one.name, is_known ? "diverges, as is known" : "DIVERGES",
                             truncate(verdict.detail, 600))
              << std::flush;
  }
  std::cout << fmt::format("{} kinds\n", kinds.size());
  for (auto& [sweep, tally] : tallies) {
    std::cout << fmt::format(
        "{}: {} converged, {} named an immutable field, {} divergent; {} that the server refuses\n", sweep,
        tally[Converged], tally[Immutable], tally[Divergent], tally[Impossible]);
  }
  REQUIRE(!cases.empty());
  CHECK(failures == 0);
  if (!settings.only.empty()) return;
  CHECK(impossible <= max_impossible * static_cast<double>(cases.size()));
  for (const std::string& exclusion : known_divergences() | std::views::keys) {
    INFO(exclusion << " no longer diverges");
    CHECK(still_diverging.contains(exclusion));
  }
}

}  // namespace
}  // namespace trimtab::conformance

int main(int argc, char** argv) {
  using namespace trimtab;
  conformance::Settings settings;
  return daemon::run_command_line(
      {{"sweep",
        "Edit and change objects of many kinds, and compare each with a fresh create",
        {{"--only", &settings.only, "a regular expression that picks cases"},
         {"--sample", &settings.sample, "run only so many"},
         {"--seed", &settings.seed, "picks the sample"}},
        [&] { return test::as_test("conformance", [&] { conformance::run_cases(settings); }); }}},
      argc, argv);
}
