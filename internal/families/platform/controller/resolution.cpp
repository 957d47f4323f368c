#include "families/platform/controller/resolution.hpp"

#include "base/hash.hpp"
#include "base/log.hpp"
#include "base/process.hpp"
#include "families/platform/controller/revisions.hpp"
#include "families/platform/render/revision.hpp"
#include "families/platform/source/source.hpp"
#include "kube/builtin.hpp"
#include "kube/secret.hpp"

namespace trimtab::platform {
namespace {

using kube::builtin::config_maps;
using runtime::Context;

/// With no owner reference: a revision must outlast a foreground deletion for as long as the instances do.
const runtime::ChildPolicy revision_policy{.link = runtime::Link::None, .create_only = true};

/// Secrets are read when needed, and never watched or cached.
Result<TextMap> read_pull_secret(const kube::Client& client, const Transform& transform, const std::string& name) {
  if (name.empty()) return TextMap();
  const kube::Ref ref{kube::builtin::secrets, {transform.key.ns, name}};
  log::info("reading a secret", {{"secret", ref.key.text()}, {"transform", transform.key.text()}});
  TRY(const auto secret, client.get(ref));
  if (!secret) return Error{"SecretNotFound", "there is no " + ref.text()};
  return kube::secret_data(*secret);
}

template <class Fetch>
auto timed_fetch(runtime::Metrics& metrics, const std::string& type, const Fetch& fetch) {
  const Instant started = now();
  auto fetched = fetch();
  TextMap labels{{"source", type}};
  metrics.histogram("trimtab_platform_fetch_seconds", "Duration of a fetch from git or a registry.", labels)
      .observe(seconds_since(started));
  labels["result"] = fetched ? "success" : "error";
  metrics.counter("trimtab_platform_fetches_total", "Fetches from git or a registry.", labels).add();
  return fetched;
}

struct Reading {
  Result<Snapshot> snapshot;
  Instant time;
};

std::string fetch_task(const Transform& transform) { return "fetch " + hash_of(transform.source); }

/// `previous` is what the last fetch gave, if that is known: an unchanged source is then not pulled again.
std::optional<Result<Reading>> fetch_async(Context& context, Shared& shared, const Transform& transform,
                                           const std::shared_ptr<const Snapshot>& previous = nullptr) {
  const auto read = [&reader = context.api_reader(), &metrics = context.metrics(), &shared, transform,
                     previous](const std::stop_token& stop) -> Result<Reading> {
    const auto export_data = [&](std::string_view text) { return shared.cue.export_data(text, stop); };
    TRY(TextMap secret, read_pull_secret(reader, transform, transform.source.pull_secret));
    auto snapshot = timed_fetch(metrics, transform.source.type, [&] {
      return fetch_remote(transform.source,
                          {.allowed_hosts = shared.settings.allowed_hosts,
                           .secret = std::move(secret),
                           .environment = inherited_environment(),
                           .stop = stop,
                           .dependencies = {.setting = shared.settings.cue_registry, .export_data = export_data},
                           .previous = previous});
    });
    if (!snapshot && !snapshot.error().terminal) return snapshot.error();  // the runtime tries again, with backoff
    return Reading{std::move(snapshot), now()};
  };
  return context.run_async<Reading>(fetch_task(transform), read, "fetch " + transform.source.ref);
}

/// Call it only once the last reading has been dealt with, or a module that takes longer than the interval to load
/// would never be loaded.
void fetch_again_when_due(Context& context, Shared& shared, const Transform& transform) {
  const auto reading = transform.source.is_remote() ? fetch_async(context, shared, transform) : std::nullopt;
  if (!reading || !*reading) return;
  const auto& [last, time] = **reading;
  if (const Instant due = time + transform.interval; now() < due) {
    context.requeue_after(time_until(due));
    return;
  }
  context.forget_async(fetch_task(transform));
  std::ignore = fetch_async(context, shared, transform, last ? std::make_shared<const Snapshot>(*last) : nullptr);
}

std::optional<Result<Snapshot>> read_module(Context& context, Shared& shared, const Transform& transform) {
  const Source& source = transform.source;
  if (source.is_remote()) {
    const auto reading = fetch_async(context, shared, transform);
    if (!reading) return std::nullopt;
    return *reading ? (*reading)->snapshot : reading->error();
  }
  if (source.type != "configmap") return snapshot_of_text(source);
  const kube::Key key{transform.key.ns, source.ref};
  const auto found = context.get({config_maps, key.ns, key.name}, key);
  if (!found) return Result<Snapshot>(found.error());
  if (!*found) return Result<Snapshot>(terminal_error("ModuleNotFound", "there is no ConfigMap " + key.text()));
  return snapshot_of_config_map(**found);
}

std::optional<Result<Chart>> fetch_chart_async(Context& context, const Settings& settings, const Transform& transform,
                                               const ChartSource& source) {
  const auto read = [&reader = context.api_reader(), &metrics = context.metrics(), &settings, transform,
                     source](const std::stop_token& stop) -> Result<Chart> {
    Remote remote{.allowed_hosts = settings.allowed_hosts, .environment = inherited_environment(), .stop = stop};
    TRY(remote.secret, read_pull_secret(reader, transform, source.pull_secret));
    return timed_fetch(metrics, "chart", [&] { return fetch_chart(source, remote); });
  };
  return context.run_async<Chart>(join({"chart", source.origin(), source.pull_secret}, " "), read,
                                  "fetch " + source.ref);
}

/// A version of a chart is fetched once: one that the revision in use has is taken from there, without its files.
std::optional<Result<Snapshot>> read_source(Context& context, Shared& shared, const Transform& transform,
                                            const Charts& stored) {
  auto snapshot = read_module(context, shared, transform);
  bool is_whole = true;
  for (const auto& [name, source] : transform.source.charts) {
    const bool is_stored = stored.contains(name) && stored.at(name).origin == source.origin();
    const auto chart = is_stored ? std::optional(Result<Chart>(stored.at(name)))
                                 : fetch_chart_async(context, shared.settings, transform, source);
    if (chart && !*chart) return Result<Snapshot>(chart->error().during("chart " + name));
    is_whole &= chart.has_value();
    if (chart && snapshot && *snapshot) (*snapshot)->charts[name] = **chart;
  }
  return is_whole ? snapshot : std::nullopt;
}

Result<> add_stored_files(Context& context, const std::string& ns, Charts& charts) {
  for (auto& [name, chart] : charts) {
    if (chart.files) continue;
    TRY(const auto in_use,
        find_revision(context, ns, context.object(), text_at(context.status(), "resolvedCueRef", "digest")));
    TRY(chart, read_chart(in_use.value_or(Json()), name, chart));
  }
  return {};
}

/// Loads in the quick lane and, if that is not long enough, in the slow one. Only the second is ever repeated.
std::optional<Result<Module>> load_async(Context& context, Shared& shared, const Snapshot& snapshot,
                                         const std::string& digest) {
  using Loaded = std::optional<Module>;
  const auto load_in = [&](Lanes::Lane lane) {
    return [&shared, snapshot, lane](const std::stop_token& stop) -> Result<Loaded> {
      Result<Module> module = Error{trimtab::reasons::cancelled, "it has not had its turn"};
      std::ignore =
          shared.lanes.run(lane, stop, [&](const std::stop_token& cut) { module = shared.cue.load(snapshot, cut); });
      if (module) return Loaded(*std::move(module));
      if (lane == Lanes::Lane::Quick && !module.error().terminal) return Loaded();
      return module.error();
    };
  };
  auto loaded = context.run_async<Loaded>("load " + digest, load_in(Lanes::Lane::Quick));
  if (loaded && *loaded && !**loaded)
    loaded = context.run_async<Loaded>("load slowly " + digest, load_in(Lanes::Lane::Slow), "slow modules");
  if (!loaded) return std::nullopt;
  return *loaded ? Result<Module>((*loaded)->value()) : loaded->error();
}

/// `left_out` names what of the source the module lacks. It is a warning when it is news.
void note_fetched(Context& context, const std::string& left_out) {
  if (!left_out.empty() && text_at(kube::find_condition(context.status(), "CueFetched"), "message") != left_out)
    context.warning_event("FilesLeftOut", left_out);
  context.set_condition({"CueFetched", kube::Truth::True, "Fetched", left_out});
}

/// The outline of a snapshot, once that is a stored revision.
Result<std::optional<Module>> store_revision(Context& context, Shared& shared, const Snapshot& snapshot,
                                             const std::string& digest) {
  const std::string& ns = shared.settings.own_namespace;
  TRY(auto stored, find_revision(context, ns, context.object(), digest, RevisionPart::Outline));
  if (!stored || is_outdated(at(*stored, "data"))) {
    auto module = load_async(context, shared, snapshot, digest);
    if (!module) return std::nullopt;
    if (*module) {
      TRY_VOID(add_stored_files(context, ns, (*module)->snapshot.charts));
      TRY(Json revision, build_revision(revision_key(ns, kube::uid_of(context.object()), digest), **module));
      if (at((*module)->schema, "properties").contains("platformRef"))
        revision["data"]["platformRef"] = text_at(context.object(), "spec", "cueRef", "ref");
      if (stored) TRY_VOID(context.delete_object(config_maps, *stored, "its schema is derived anew"));
      TRY(runtime::Applied applied, context.apply(config_maps, std::move(revision), revision_policy));
      stored.emplace(std::move(applied.object));
    } else if (!stored || !module->error().terminal) {
      return explaining(snapshot.warnings, *module).error();
    }
  }
  TRY(Module outline, revision_outline(*stored));
  return outline;
}

}  // namespace

std::string hash_of(const Source& source) {
  Strings parts{source.type, source.ref, source.path, source.pull_secret};
  for (const auto& [name, chart] : source.charts) parts.append_range(Strings{name, chart.origin()});
  return sha256_hex(to_text(parts)).substr(0, 16);
}

Result<std::optional<Resolved>> stored_revision(Context& context, const Settings& settings, const std::string& digest) {
  TRY(const auto stored,
      find_revision(context, settings.own_namespace, context.object(), digest, RevisionPart::Outline));
  if (!stored) return std::nullopt;
  TRY(const Module outline, revision_outline(*stored));
  return Resolved{.digest = digest,
                  .schema = outline.schema,
                  .status_schema = outline.status_schema,
                  .warnings = outline.warnings,
                  .outdated = is_outdated(at(*stored, "data")),
                  .charts = outline.snapshot.charts};
}

Result<std::optional<Resolved>> revision_in_use(Context& context, const Settings& settings) {
  const Json& recorded = at(context.status(), "resolvedCueRef");
  TRY(auto revision, stored_revision(context, settings, text_at(recorded, "digest")));
  if (revision) {
    revision->origin = text_at(recorded, "origin");
    revision->source_hash = text_at(recorded, "sourceHash");
  }
  return revision;
}

Result<std::optional<Resolved>> resolve(Context& context, Shared& shared, const Transform& transform,
                                        const std::optional<Resolved>& in_use) {
  const std::string source_hash = hash_of(transform.source);
  if (in_use && !in_use->outdated && in_use->source_hash == source_hash && is_pinned(transform.source)) {
    const Json& stored = kube::find_condition(context.status(), "CueFetched");
    note_fetched(context, text_at(stored, "status") == "True" ? text_at(stored, "message") : "");
    TRY_VOID(note_step(context, "SchemaExtracted", "Extracted", {}));
    return in_use;
  }

  context.status()["phase"] = "Fetching";
  const auto snapshot = read_source(context, shared, transform, in_use ? in_use->charts : Charts());
  if (!snapshot) return std::nullopt;
  if (!*snapshot) {
    fetch_again_when_due(context, shared, transform);
    return note_step(context, "CueFetched", "", snapshot->error()).error();
  }
  note_fetched(context, join((*snapshot)->warnings, "; "));

  context.status()["phase"] = "Generating";
  const std::string digest = (*snapshot)->digest();
  const auto outline = store_revision(context, shared, **snapshot, digest);
  if (outline && !*outline) return std::nullopt;
  fetch_again_when_due(context, shared, transform);
  TRY_VOID(note_step(context, "SchemaExtracted", "Extracted", outline ? Result<>() : outline.error()));
  return Resolved{
      digest, (*snapshot)->origin,     source_hash, (*outline)->schema, (*outline)->status_schema, (*outline)->warnings,
      false,  tag_of(transform.source)};
}

}  // namespace trimtab::platform
