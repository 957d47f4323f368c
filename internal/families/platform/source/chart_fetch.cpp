#include "families/platform/source/chart_fetch.hpp"

#include <re2/re2.h>

#include "base/hash.hpp"
#include "base/yaml.hpp"
#include "families/platform/source/oci.hpp"
#include "families/platform/source/registry.hpp"

namespace trimtab::platform {
namespace {

constexpr std::size_t max_index_size = 48 * mebibyte;
constexpr std::size_t max_parsed_index = 2 * mebibyte;
constexpr std::size_t max_chart_archive = 8 * mebibyte;
constexpr std::string_view oci_scheme = "oci://";

bool is_exact_version(const std::string& version) {
  static const RE2 semantic(R"(v?\d+(\.\d+){0,2}(-[\w.-]+)?(\+[\w.-]+)?)");
  return RE2::FullMatch(version, semantic);
}

std::string_view without_v(std::string_view version) { return version.substr(version.starts_with('v') ? 1 : 0); }

Result<OciRef> oci_ref_of(const ChartSource& source) {
  TRY(OciRef ref, parse_oci_ref(source.ref));
  const bool has_reference = source.ref.find(':', source.ref.rfind('/')) != std::string::npos;
  if (has_reference == !source.version.empty() && !(has_reference && ref.is_pinned()))
    return invalid("needs a version, either beside ref or as a tag or digest in it");
  if (has_reference && !ref.is_pinned() && !is_exact_version(ref.reference))
    return invalid("its tag must be a version such as 1.2.3");
  if (!has_reference) ref.reference = source.version;
  std::ranges::replace(ref.reference, '+', '_');  // as Helm pushes it
  return ref;
}

Result<Url> https_url_of(const std::string& ref) {
  auto url = parse_url(ref);
  if (!url || (url->scheme != "https" && !is_loopback(url->host)) || url->target.size() < 2 ||
      url->target.ends_with('/'))
    return invalid("must be oci://HOST/REPOSITORY, or the https URL of a chart repository followed by /NAME");
  if (!url->user_info.empty()) return invalid("must not hold a login; put that into a pull secret");
  return url;
}

Result<std::string> pull_from_registry(const ChartSource& source, const Remote& remote) {
  TRY(const OciRef ref, oci_ref_of(source));
  Registry registry({ref.registry, ref.repository}, remote);
  TRY(const std::string text, registry.manifest(ref.reference));
  TRY(const Json manifest, parse_json(text).during("its manifest"));
  for (const Json& layer : at(manifest, "layers")) {
    const std::string type = text_at(layer, "mediaType");
    const bool is_chart =
        type == "application/vnd.cncf.helm.chart.content.v1.tar+gzip" || type == "application/tar+gzip";
    if (is_chart && is_sha256(text_at(layer, "digest")))
      return registry.blob(text_at(layer, "digest"), max_chart_archive);
  }
  return terminal_error("ChartNotFound", "that artifact is no Helm chart");
}

/// The login goes only to the repository's own origin.
Result<std::string> download(const Url& url, const Url& repository, const Remote& remote, std::size_t limit) {
  const std::string user = remote.word("username");
  const bool signs_in = !user.empty() && url.origin() == repository.origin();
  TRY(HttpResponse reply, send_within(remote, repository.scheme, url, {.max_body = limit},
                                      signs_in ? "Basic " + base64_encode(user + ":" + remote.word("password")) : ""));
  if (!reply.ok()) return refusal_by(url.host, reply, "for " + url.target.substr(0, url.target.find('?')));
  return std::move(reply.body);
}

Result<std::string> pull_from_repository(const ChartSource& source, const Remote& remote) {
  TRY(const Url named, https_url_of(source.ref));
  if (named.target.ends_with(".tgz")) return download(named, named, remote, max_chart_archive);
  const std::string folder = named.target.substr(0, named.target.rfind('/') + 1);
  const std::string name = named.target.substr(folder.size());
  Url url = named;
  url.target = folder + "index.yaml";
  TRY(const std::string index,
      download(url, named, remote, max_index_size).during("the repository's index, beside the chart's name " + name));
  TRY(const Json entry, find_in_index(index, name, source.version));
  const Strings places = strings_of(at(entry, "urls"));
  if (places.empty())
    return Error{"ChartNotFound", fmt::format("the repository lists no version {} of {}", source.version, name)};

  const std::string& place = places.front();
  if (place.starts_with(oci_scheme)) {
    Remote elsewhere = remote;
    for (const char* key : {"username", "password"}) elsewhere.secret.erase(key);
    return pull_from_registry({.ref = place}, elsewhere);
  }
  TRY(url,
      parse_url(place.contains("://") ? place : named.origin() + (Path(folder) / place).lexically_normal().string()));
  TRY(std::string archive, download(url, named, remote, max_chart_archive));
  if (const std::string digest = text_at(entry, "digest"); !digest.empty() && !digest.ends_with(sha256_hex(archive)))
    return fetch_failure(fmt::format("what {} sent does not have the digest that the index gives", url.host));
  return archive;
}

/// The lines from the one that starts so, up to the next that belongs to no item of its list.
std::string_view list_under(std::string_view text, const std::string& heading) {
  const std::size_t start = text.find(heading);
  if (start == std::string_view::npos) return {};
  std::size_t end = start + 1;
  while ((end = text.find('\n', end)) != std::string_view::npos) {
    const std::string_view line = text.substr(++end, 3);
    if (line != "  -" && line != "   " && !line.starts_with('\n') && !line.starts_with('\r')) break;
  }
  return text.substr(start, end - start);
}

}  // namespace

Result<> check_chart_source(const ChartSource& source) {
  if (!source.version.empty() && !is_exact_version(source.version))
    return invalid("version must be one version, such as 1.2.3, so that a new one is a change that you make");
  if (source.ref.starts_with(oci_scheme)) {
    TRY_VOID(oci_ref_of(source));
    return {};
  }
  TRY(const Url url, https_url_of(source.ref).during("ref"));
  if (url.target.ends_with(".tgz") != source.version.empty())
    return invalid("needs a version, unless ref is the URL of an archive, which takes none");
  return {};
}

Result<Chart> fetch_chart(const ChartSource& source, const Remote& remote) {
  TRY_VOID(check_chart_source(source));
  TRY(const std::string archive,
      (source.ref.starts_with(oci_scheme) ? pull_from_registry : pull_from_repository)(source, remote));
  TRY(Chart chart, chart_of_archive(archive));
  chart.origin = source.origin();
  return chart;
}

Result<> complete_chart(Chart& chart, Remote remote) {
  TRY(const auto missing, missing_dependencies(*chart.files));
  if (missing.empty()) return {};
  for (const char* key : {"username", "password"}) remote.secret.erase(key);  // they are for the module's source
  TextMap files = *chart.files;
  for (const auto& [name, repository, version] : missing) {
    const ChartSource source{join({repository, name}, repository.ends_with('/') ? "" : "/"), version};
    if (!check_chart_source(source)) {
      return terminal_error("ChartNotFound", fmt::format("its dependency {} has no one version and URL; run helm "
                                                         "dependency update, and keep Chart.lock or charts/",
                                                         name));
    }
    TRY(const Chart dependency, fetch_chart(source, remote).during("dependency " + name));
    add_dependency(files, name, dependency);
    TRY(chart, chart_of(files));
  }
  return {};
}

Result<Json> find_in_index(std::string_view index, const std::string& name, const std::string& version) {
  const auto is_it = [&](const Json& entry) { return without_v(text_at(entry, "version")) == without_v(version); };
  if (index.size() <= max_parsed_index) {
    TRY(const Json whole, parse_yaml(index, Scalars::Spelled, RepeatedKeys::LastWins).during("the repository's index"));
    const Json& entries = at(whole, "entries", name);
    const auto found = std::ranges::find_if(entries, is_it);
    return found == entries.end() ? Json() : *found;
  }
  constexpr std::string_view item_start = "\n  - ";
  const std::string_view list = list_under(index, fmt::format("\n  {}:", name));
  for (std::size_t start = list.find(item_start); start != std::string_view::npos;) {
    const std::size_t end = list.find(item_start, start + 1);
    const std::string_view item = list.substr(start, end - start);
    start = end;
    if (item.size() > max_parsed_index || !item.contains(without_v(version))) continue;
    TRY(const Json parsed, parse_yaml(item, Scalars::Spelled, RepeatedKeys::LastWins).during("the repository's index"));
    if (parsed.is_array() && is_it(parsed.front())) return parsed.front();
  }
  return Json();
}

}  // namespace trimtab::platform
