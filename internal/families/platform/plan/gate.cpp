#include "families/platform/plan/gate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "families/platform/api/names.hpp"

namespace trimtab::platform {
namespace {

constexpr std::size_t max_objects_named = 8;
/// So that the command fits into a condition's message.
constexpr std::size_t max_tokens_offered = 200;

std::string name_token(const kube::Ref& ref) { return ref.resource.kind + "/" + ref.key.name; }

/// A token of the annotation that names the object. One that is spent counts only for the loss that it was spent on.
std::optional<std::string> token_for(const kube::Ref& ref, const std::string& uid, const Consent& consent,
                                     bool accepted) {
  const std::string name = lowercase(name_token(ref));
  for (const std::string& token : consent.tokens) {
    if ((token == uid || lowercase(token) == name) && (accepted || !consent.spent.contains(token))) return token;
  }
  return std::nullopt;
}

Hold hold_on(Hold::Why why, const kube::Ref& ref, const std::string& uid, const Consent& consent, std::string detail) {
  return {why, ref, uid.empty() || consent.spent.contains(uid) ? name_token(ref) : uid, std::move(detail)};
}

/// What would be lost with a Namespace or a nested instance.
std::vector<Content> at_stake(const Candidate& candidate) {
  std::vector<Content> contents = candidate.contents;
  std::erase_if(contents, [&](const Content& each) {
    if (!candidate.is_instance) return false;
    return each.policy == Deletion::Orphan ||
           (candidate.entry.policy == Deletion::Delete && each.policy != Deletion::Confirm);
  });
  return contents;
}

/// The tokens by which the object may go: its own, or one for each thing in it. Nothing if one is lacking.
std::optional<Strings> tokens_for(const Candidate& candidate, bool guarded_itself, const std::vector<Content>& contents,
                                  const Consent& consent, bool accepted) {
  if (auto own = token_for(candidate.entry.ref, candidate.uid, consent, accepted)) return Strings{*std::move(own)};
  if (guarded_itself) return std::nullopt;
  Strings tokens;
  for (const Content& each : contents) {
    const auto token = token_for(each.ref, each.uid, consent, accepted);
    if (!token) return std::nullopt;
    tokens.push_back(*token);
  }
  return tokens;
}

/// The annotation is a tenant's text, and goes into a command.
bool is_plain_word(std::string_view token) {
  return std::ranges::all_of(token, [](unsigned char each) {
    return std::isalnum(each) != 0 || std::string_view("-./:").contains(static_cast<char>(each));
  });
}

template <class T, class Name>
std::string list_of(const std::vector<T>& objects, const Name& name_of_one) {
  Strings names;
  for (const T& each : objects | std::views::take(max_objects_named)) names.push_back(name_of_one(each));
  if (objects.size() > names.size()) names.push_back(fmt::format("{} more", objects.size() - names.size()));
  return join(names, " and ");
}

std::string accept_command(const std::vector<Hold>& holds, const kube::Ref& user, const Consent& consent) {
  Strings tokens;
  for (const Hold& hold : holds) tokens.push_back(hold.token);
  // The command replaces the annotation, so it repeats what is yet to be used.
  std::ranges::copy_if(consent.tokens, std::back_inserter(tokens), [&](const std::string& each) {
    return !consent.spent.contains(each) && (each.contains('/') || each.contains('-'));
  });
  std::erase_if(tokens, std::not_fn(is_plain_word));
  tokens.resize(std::min(tokens.size(), max_tokens_offered));
  return annotate_command(user, fmt::format("{}={}", accept_deletion_annotation, join(tokens, ",")));
}

std::string describe_alike(const std::vector<Hold>& holds, const kube::Ref& user, const std::string& to_accept) {
  const std::string objects = list_of(holds, [](const Hold& hold) { return hold.ref.text() + hold.detail; });
  const kube::Ref& first = holds.front().ref;
  switch (holds.front().why) {
    case Hold::Why::Guarded:
      return fmt::format("the deletion of {} is held, since data could be lost. To accept it: {}", objects, to_accept);
    case Hold::Why::Disrupts:
      return fmt::format("the replacement of {} is held, since all its pods would stop at once. To accept it: {}",
                         objects, to_accept);
    case Hold::Why::Protected:
      return fmt::format("data could be lost with {}. To delete that too: {}; to leave it for a successor: {}", objects,
                         annotate_command(user, fmt::format("{}=off", deletion_protection_annotation)),
                         annotate_command(user, fmt::format("{}=true", abandon_annotation)));
    case Hold::Why::Unproven:
      return fmt::format(
          "trimtab cannot tell that it has made {}, and so does not delete it. If it should go: kubectl delete{}{} "
          "{}/{}",
          objects, first.key.ns.empty() ? "" : " -n ", first.key.ns, first.resource.full_name(),
          is_plain_word(first.key.name) ? first.key.name : "NAME");
    case Hold::Why::Missing:
      return fmt::format("{} {} existed before and cannot be found. Restore it, or go on without its data: {}", objects,
                         holds.size() == 1 ? "has" : "have", to_accept);
    case Hold::Why::LosesValue:
      return fmt::format("a generated value would be lost from {}. Put it back, or accept that: {}", objects,
                         to_accept);
    case Hold::Why::Renewal:
      return fmt::format(
          "the chart makes up a value for {}, and trimtab cannot both keep it and follow this change. Undo the "
          "change, give the value in the chart's values, or take a new one: {}",
          objects, to_accept);
  }
  std::unreachable();
}

}  // namespace

Consent Consent::of(const Json& object, const Strings& spent) {
  Consent consent{.unprotected = kube::annotation_of(object, deletion_protection_annotation) == "off",
                  .abandons = kube::annotation_of(object, abandon_annotation) == "true"};
  for (const std::string& token : split(kube::annotation_of(object, accept_deletion_annotation), ',')) {
    if (!trim(token).empty()) consent.tokens.emplace(trim(token));
  }
  for (const std::string& token : spent) {
    if (consent.tokens.contains(token)) consent.spent.insert(token);
  }
  return consent;
}

void note_replacement(Candidate& candidate, const runtime::Kind& kind, const Json& desired, const Json& live) {
  candidate.readopts_pods = kind.readopts_pods();
  for (const runtime::FieldPath& path : kind.readopts_pods_unless) {
    const auto values_in = [&](const Json& object) {
      const Json found = path.values(object);
      std::set<Json> values(found.begin(), found.end());
      values.erase("");  // as the server stores what is not set
      return values;
    };
    if (candidate.unfollowable.empty() && values_in(desired) != values_in(live)) candidate.unfollowable = path.text();
  }
}

Verdict judge(const Candidate& candidate, Cause cause, const Consent& consent) {
  const Entry& entry = candidate.entry;
  const bool disrupts = cause == Cause::Replacement && !candidate.unfollowable.empty();
  const bool orphans = cause == Cause::Replacement && candidate.readopts_pods && !disrupts;
  Permit permit(entry.ref, candidate.uid, orphans);
  if (entry.policy == Deletion::Orphan || candidate.marked == Deletion::Orphan) return Release();

  // A nested instance that is being deleted has lost nothing yet: it waits for this verdict.
  const bool accepted = entry.accepted && entry.uid == candidate.uid;
  if (candidate.presence == Candidate::Presence::Terminating && (accepted || !candidate.is_instance)) return permit;

  const bool guarded_itself = entry.policy == Deletion::Confirm || candidate.marked == Deletion::Confirm ||
                              (entry.policy == Deletion::Default && !candidate.is_instance && !orphans &&
                               (entry.guarded || candidate.holds_data || disrupts));
  const std::vector<Content> contents = at_stake(candidate);
  // A nested instance reads its consent from the stored entry, and a replacement its size.
  const bool must_be_stored = (candidate.is_instance && !candidate.contents.empty()) ||
                              (cause == Cause::Replacement && candidate.readopts_pods);
  const auto allow = [&](Strings tokens) -> Verdict {
    if (accepted || (tokens.empty() && !must_be_stored)) return permit;
    return Acceptance{std::move(tokens)};
  };
  if (!guarded_itself && contents.empty()) return allow({});

  const std::string detail =
      contents.empty()
          ? ""
          : fmt::format(" (which holds {})", list_of(contents, [](const Content& each) { return each.ref.text(); }));
  const auto hold = [&](Hold::Why why) { return hold_on(why, entry.ref, candidate.uid, consent, detail); };
  if (cause != Cause::Teardown) {
    if (candidate.unproven) return hold(Hold::Why::Unproven);
    auto tokens = tokens_for(candidate, guarded_itself, contents, consent, accepted);
    if (tokens) return allow(*std::move(tokens));
    if (!disrupts) return hold(Hold::Why::Guarded);
    return hold_on(Hold::Why::Disrupts, entry.ref, candidate.uid, consent,
                   fmt::format(", whose pods cannot follow a change of {}{}", candidate.unfollowable,
                               candidate.holds_data ? " and whose claims go with it" : ""));
  }
  if (consent.abandons) return Release{"it may hold data"};
  if (!consent.unprotected) return hold(Hold::Why::Protected);
  if (const auto kept = std::ranges::find(contents, Deletion::Orphan, &Content::policy); kept != contents.end())
    return Release{fmt::format("it holds {}, which is to be left in place", kept->ref.text())};
  return candidate.unproven ? hold(Hold::Why::Unproven) : allow({});
}

std::optional<std::variant<Acceptance, Hold>> judge_loss(const Entry& entry, Hold::Why why, const std::string& detail,
                                                         const Consent& consent) {
  if (!entry.guarded || !entry.has_existed() || entry.accepted) return std::nullopt;
  return judge_renewal(entry, why, detail, consent);
}

std::variant<Acceptance, Hold> judge_renewal(const Entry& entry, Hold::Why why, const std::string& detail,
                                             const Consent& consent) {
  if (auto token = token_for(entry.ref, entry.uid, consent, false)) return Acceptance{{*std::move(token)}};
  return hold_on(why, entry.ref, entry.uid, consent, detail);
}

std::string describe(const std::vector<Hold>& holds, const kube::Ref& user, const Consent& consent) {
  std::map<Hold::Why, std::vector<Hold>> by_reason;
  for (const Hold& hold : holds) by_reason[hold.why].push_back(hold);
  // Two commands would overwrite each other.
  std::vector<Hold> acceptable = holds;
  std::erase_if(acceptable,
                [](const Hold& hold) { return hold.why == Hold::Why::Protected || hold.why == Hold::Why::Unproven; });
  const std::string command = acceptable.empty() ? "" : accept_command(acceptable, user, consent);
  const bool is_shared =
      std::ranges::any_of(acceptable, [&](const Hold& hold) { return hold.why != acceptable.front().why; });
  Strings sentences;
  for (const auto& alike : by_reason | std::views::values)
    sentences.push_back(describe_alike(alike, user, is_shared ? "see below" : command));
  if (is_shared) sentences.push_back("to accept all of that: " + command);
  return join(sentences, "; ");
}

}  // namespace trimtab::platform
