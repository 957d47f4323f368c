#include "families/platform/controller/revisions.hpp"

#include <algorithm>
#include <ranges>

#include "families/platform/api/names.hpp"
#include "families/platform/render/revision.hpp"
#include "kube/builtin.hpp"

namespace trimtab::platform {
namespace {

constexpr std::string_view digest_prefix = "sha256:";

/// The value of `revision_label`.
std::string label_for(const std::string& digest) { return digest.substr(digest_prefix.size(), 32); }

std::optional<runtime::Index::Entry> file_by_transform(const Json& revision) {
  return runtime::Index::Entry{kube::annotation_of(revision, runtime::owner_annotation),
                               kube::label_of(revision, revision_label)};
}

constexpr runtime::Index revisions_by_transform{file_by_transform};

/// Each is ranked by its label.
Result<std::vector<runtime::Indexed>> revisions_of(runtime::Context& context, const std::string& ns,
                                                   const kube::Key& transform) {
  return context.lookup(revision_index(ns), revisions_by_transform, runtime::owner_name({transforms, transform}));
}

/// The metadata of this Transform's revisions, the newest first.
Result<std::vector<Json>> own_revisions(runtime::Context& context, const std::string& ns) {
  TRY(const auto found, revisions_of(context, ns, context.self().key));
  std::vector<Json> revisions;
  for (const runtime::Indexed& each : found) {
    TRY(auto revision, context.get(revision_index(ns), each.key));
    if (revision) revisions.push_back(*std::move(revision));
  }
  std::ranges::stable_sort(revisions, std::greater(),
                           [](const Json& revision) { return text_at(revision, "metadata", "creationTimestamp"); });
  return revisions;
}

Result<> remove_revision(runtime::Context& context, const Json& revision) {
  if (context.orphaning() || kube::is_deleting(revision)) return {};
  TRY_VOID(context.delete_object(kube::builtin::config_maps, revision, "no instance needs this revision"));
  return {};
}

Json without_files(Json revision) {
  revision.erase("binaryData");
  return revision;
}

}  // namespace

Result<std::optional<Json>> get_revision(runtime::Context& context, const kube::Key& key, RevisionPart part) {
  return context.get(runtime::owned(kube::builtin::config_maps), key,
                     part == RevisionPart::Outline ? without_files : nullptr);
}

Result<std::optional<Json>> find_revision(runtime::Context& context, const std::string& ns, const Json& transform,
                                          const std::string& digest, RevisionPart part) {
  if (!is_digest(digest)) return std::nullopt;
  TRY(auto found, get_revision(context, revision_key(ns, kube::uid_of(transform), digest), part));
  const auto will_do = [&] { return found && !is_outdated(at(*found, "data")); };
  if (will_do()) return found;
  // One from a backup has another name, and format 2 has stored some twice.
  TRY(const auto all, revisions_of(context, ns, kube::key_of(transform)));
  for (const runtime::Indexed& each : all) {
    if (each.rank != label_for(digest) || will_do()) continue;
    TRY(auto copy, get_revision(context, each.key, part));
    if (copy) found.swap(copy);
  }
  return found;
}

Result<std::optional<Json>> live_revision(const kube::Client& client, const std::string& ns, const kube::Key& transform,
                                          const std::string& digest) {
  if (!is_digest(digest)) return std::nullopt;
  const auto of_digest = kube::LabelSelector::equals(revision_label, label_for(digest));
  TRY(auto copies, client.list({.resource = kube::builtin::config_maps, .ns = ns, .labels = of_digest}));
  std::ranges::stable_sort(copies, {}, [](const Json& copy) { return is_outdated(at(copy, "data")); });
  for (Json& copy : copies) {
    if (kube::annotation_of(copy, runtime::owner_annotation) == runtime::owner_name({transforms, transform}))
      return std::optional<Json>(std::move(copy));
  }
  return std::nullopt;
}

Result<> collect_revisions(runtime::Context& context, const std::string& ns, const Digests& needed, Timestamp now) {
  TRY(const auto revisions, own_revisions(context, ns));
  const History history = History::of(context.status());
  for (std::size_t rank = 0; const Json& revision : revisions) {
    const StoredRevision stored{std::string(digest_prefix) + kube::label_of(revision, revision_label),
                                parse_time(text_at(revision, "metadata", "creationTimestamp")).value_or(now)};
    const auto is_it = [&](const std::string& digest) { return digest.starts_with(stored.digest); };
    if (!is_worth_keeping(stored, rank++, history, now) && std::ranges::none_of(needed, is_it))
      TRY_VOID(remove_revision(context, revision));
  }
  return {};
}

Result<> remove_revisions(runtime::Context& context, const std::string& ns) {
  TRY(const auto revisions, own_revisions(context, ns));
  for (const Json& revision : revisions) TRY_VOID(remove_revision(context, revision));
  return {};
}

}  // namespace trimtab::platform
