#include "families/platform/plan/history.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "families/platform/api/names.hpp"
#include "families/platform/api/schema_change.hpp"

namespace trimtab::platform {
namespace {

constexpr std::size_t abbreviated_size = 19;
constexpr std::size_t max_history = 50;
constexpr std::ptrdiff_t revisions_kept = 10;
constexpr Duration time_for_restore = 24h;

Error held_change(std::string_view danger, const Strings& fields, const std::string& digest,
                  const RevisionConsent& consent) {
  const std::string acceptance = fmt::format("{}={}", accept_annotation, consent.value_for(digest));
  return terminal_error(reasons::breaking_change,
                        fmt::format("the new schema {}: {}. To go on: {}", danger, truncate(join(fields, "; "), 8000),
                                    annotate_command({transforms, consent.transform}, acceptance)));
}

/// Formats 1 and 2 name only the revision in use and the one before.
History earlier_history(const Json& status) {
  const Json& resolved = at(status, "resolvedCueRef");
  const Timestamp since = parse_time(text_at(resolved, "fetchedAt")).value_or(Timestamp());
  History history;
  history.put_in_use({text_at(resolved, "previousDigest"), since});
  history.put_in_use({.revision = text_at(resolved, "digest"),
                      .since = since,
                      .origin = text_at(resolved, "origin"),
                      .unfinished = at(status, "rollout").contains("step")});
  return history;
}

}  // namespace

bool is_digest(std::string_view text) {
  constexpr std::string_view prefix = "sha256:";
  return text.starts_with(prefix) && text.size() == prefix.size() + 64 &&
         text.find_first_not_of("0123456789abcdef", prefix.size()) == std::string_view::npos;
}

std::string abbreviated(const std::string& digest) { return digest.substr(0, abbreviated_size); }

bool names_revision(std::string_view text, const std::string& digest) {
  return text.size() >= abbreviated_size && digest.starts_with(text);
}

History History::of(const Json& status) {
  if (!status.contains("history")) return earlier_history(status);
  History history;
  for (const Json& each : at(status, "history")) {
    history.put_in_use({text_at(each, "revision"), parse_time(text_at(each, "since")).value_or(Timestamp()),
                        text_at(each, "origin"), text_at(each, "tag"), true_at(each, "unfinished")});
  }
  return history;
}

Json History::json() const {
  Json list = Json::array();
  for (const auto& [revision, since, origin, tag, unfinished] : entries) {
    Json& stored = list.emplace_back(Json{{"revision", revision}, {"since", format_time(since)}});
    if (!origin.empty()) stored["origin"] = origin;
    if (!tag.empty()) stored["tag"] = tag;
    if (unfinished) stored["unfinished"] = true;
  }
  return list;
}

const History::Entry* History::find(std::string_view text) const {
  const auto found =
      std::ranges::find_if(entries, [&](const Entry& each) { return names_revision(text, each.revision); });
  return found == entries.end() ? nullptr : &*found;
}

bool History::is_unfinished(const std::string& digest) const {
  const Entry* entry = find(digest);
  return entry != nullptr && entry->unfinished;
}

std::string History::last_finished(const std::string& besides) const {
  for (const Entry& entry : entries | std::views::reverse) {
    if (!entry.unfinished && entry.revision != besides) return entry.revision;
  }
  return "";
}

void History::put_in_use(Entry entry) {
  if (!is_digest(entry.revision)) return;
  if (const auto known = std::ranges::find(entries, entry.revision, &Entry::revision); known != entries.end()) {
    entry.unfinished &= known->unfinished;
    entries.erase(known);
  }
  entries.push_back(std::move(entry));
  if (entries.size() <= max_history) return;
  // However many have failed since, the last good one is where new instances start, and where an undo leads.
  entries.erase(entries.begin() + (entries.front().revision == last_finished("") ? 1 : 0));
}

bool has_used(const Json& status, const std::string& digest) {
  return is_digest(digest) && (History::of(status).find(digest) != nullptr ||
                               std::ranges::contains(at(status, "instanceRevisions"), Json(digest)));
}

RevisionConsent RevisionConsent::of(const Json& transform, const Json& status) {
  RevisionConsent consent{kube::key_of(transform), kube::annotation_of(transform, accept_annotation),
                          text_at(status, "spentAcceptance")};
  // Format 2 has not kept track, so whatever it has left is spent unless it names the revision in use.
  const std::string in_use = text_at(status, "resolvedCueRef", "digest");
  if (!status.contains("history") && !in_use.empty() && !consent.accepts(in_use)) consent.spent = consent.value;
  if (consent.spent != consent.value) consent.spent.clear();
  return consent;
}

Result<> decide_revision(const RevisionChange& change, const RevisionConsent& consent) {
  if (change.is_way_back && !change.restoring) return decide_narrowing(change.digest, change.dropped, consent);
  if (change.breaking.empty() || !(change.has_instances || change.restoring) || consent.accepts(change.digest))
    return {};
  return held_change("could break stored instances", change.breaking, change.digest, consent);
}

Result<> decide_narrowing(const std::string& digest, const Strings& dropped, const RevisionConsent& consent) {
  if (dropped.empty() || consent.accepts(digest)) return {};
  return held_change("would drop stored values", dropped, digest, consent);
}

void ValuesAtStake::examine(const Json& instance) {
  const auto schemas =
      std::ranges::to<std::vector>(earlier | std::views::transform([](const Json& each) { return &each; }));
  for (const std::string& field : dropped_values(at(instance, "spec"), schema, schemas))
    holders[field].insert(kube::key_of(instance).text());
}

Strings ValuesAtStake::sentences() const {
  Strings found;
  for (const auto& [field, names] : holders)
    found.push_back(fmt::format("{} is set in {}{}", field, *names.begin(),
                                names.size() > 1 ? fmt::format(" and {} more", names.size() - 1) : ""));
  return found;
}

Json Undo::json() const {
  if (request.empty()) return {};
  Json stored = {{"request", request}};
  if (is_active()) stored["insteadOf"] = instead_of;
  return stored;
}

Undo decide_undo(Undo undo, const std::string& request, const std::string& source, const std::string& in_use) {
  // A Transform that is new, as from a repository that still has the annotation, has nothing to go back to.
  if (request.empty() || in_use.empty()) return {request};
  if (request != undo.request) {
    if (!undo.is_active()) undo.instead_of = in_use;
    return {request, source.empty() ? undo.instead_of : source};
  }
  if (!source.empty() && source != undo.instead_of) undo.instead_of.clear();
  return undo;
}

bool is_worth_keeping(const StoredRevision& stored, std::size_t rank, const History& history, Timestamp now) {
  const History::Entry* entry = history.find(stored.digest);
  if (entry != nullptr && &history.entries.back() - entry < revisions_kept) return true;
  if (entry == nullptr && std::cmp_less(rank, revisions_kept)) return true;
  const bool has_served = entry != nullptr && entry->since >= stored.created - 2s;  // the two clocks differ
  return !has_served && rank < max_history && now - stored.created < time_for_restore;
}

}  // namespace trimtab::platform
