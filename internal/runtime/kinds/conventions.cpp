#include "runtime/kinds/conventions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "kube/conditions.hpp"
#include "kube/object.hpp"

namespace trimtab::runtime {
namespace {

/// A name or a phrase, taken apart: "LastBackupSucceeded", "HEALTH_OK" or "Cluster in healthy state".
class Words {
 public:
  explicit Words(std::string_view text) {
    unsigned char before = ' ';
    for (std::size_t i = 0; i < std::min(text.size(), max_length); ++i) {
      const auto letter = static_cast<unsigned char>(text[i]);
      const bool leads_word = i + 1 < text.size() && std::islower(static_cast<unsigned char>(text[i + 1])) != 0;
      if (std::isalpha(letter) != 0) {
        if (std::isalpha(before) == 0 || (std::isupper(letter) != 0 && (std::islower(before) != 0 || leads_word)))
          words_.emplace_back();
        words_.back() += static_cast<char>(std::tolower(letter));
      }
      before = letter;
    }
  }

  // A vocabulary is a list of words, each between spaces.
  bool has(std::string_view vocabulary) const {
    return std::ranges::any_of(words_, [&](const std::string& word) { return is_in(word, vocabulary); });
  }
  bool starts_with(std::string_view vocabulary) const { return !words_.empty() && is_in(words_.front(), vocabulary); }
  bool ends_with(std::string_view vocabulary) const { return !words_.empty() && is_in(words_.back(), vocabulary); }
  /// As one word, so that "UpToDate" is "uptodate".
  bool is(std::string_view vocabulary) const { return is_in(join(words_, ""), vocabulary); }
  /// Whether it has a word such as "creating" or "rebalancing", other than those that name a steady state or a thing.
  bool has_activity() const {
    return std::ranges::any_of(words_, [](const std::string& word) {
      return word.ends_with("ing") && !is_in(word, " running serving existing listening streaming monitoring binding ");
    });
  }

 private:
  static constexpr std::size_t max_length = 256;

  static bool is_in(const std::string& word, std::string_view vocabulary) {
    return vocabulary.contains(" " + word + " ");
  }

  Strings words_;
};

constexpr std::string_view good =
    " ready available healthy synced synchronized accepted programmed established succeeded successful success "
    "complete completed reconciled deployed installed bound valid validated applied provisioned admitted attached "
    "connected online operational stable published ok ";
/// As a phase these say that all is well. As a condition they are often False while it is.
constexpr std::string_view good_phases =
    " running active green created exists initialized done finished up enabled serving true configured normal "
    "current latest issued ";
constexpr std::string_view final_words = " failed failure invalid stalled terminal denied rejected aborted ";
constexpr std::string_view bad =
    " failed failure invalid stalled terminal denied rejected aborted fail failing fails error errors errored err "
    "degraded unhealthy unavailable unready unsuccessful unreachable unschedulable unsupported unresolved not orphan "
    "conflict conflicted fallback missing blocked broken offline down lost expired timeout timedout exceeded pending "
    "outdated incompatible misconfigured crashed critical fatal ";
constexpr std::string_view bad_phases =
    " unknown new red yellow warn warning partial partially progress queued scheduled submitted suspended paused "
    "stopped inactive disabled canceled cancelled terminated deleted false no out drifted inconclusive required "
    "needed ";
constexpr std::string_view busy_conditions =
    " reconciling progressing progress issuing updating upgrading creating provisioning initializing deploying "
    "installing scaling restarting starting processing waiting unpacking deleting terminating ";
/// These count even beside a `Ready` that is True.
constexpr std::string_view main_conditions =
    " ready available healthy synced accepted programmed resolvedrefs reconciled uptodate ";
constexpr std::string_view status_keys = " phase state status health ";

/// Weighs what the parts of a status say.
class Evidence {
 public:
  Evidence(const Json& live, const Kind& kind) : live_(live), kind_(kind) {}

  Health verdict() && {
    const Json& status = at(live_, "status");
    if (status.empty()) return {Health::State::Unknown, "", "it has no status yet"};
    if (status.is_string()) weigh_phase("status", status);
    weigh(status, "status", true);
    weigh_parents();
    weigh_counts(status);
    if (objection_) return *std::move(objection_);
    return is_supported_ ? Health() : Health{Health::State::Unknown, "", "its status says nothing that trimtab knows"};
  }

 private:
  /// The first one stands, unless a later one is a failure.
  void object(Health health) {
    if (!objection_ || (objection_->state != Health::State::Failed && health.state == Health::State::Failed))
      objection_ = std::move(health);
  }

  void weigh(const Json& status, const std::string& path, bool is_top) {
    if (!status.is_object()) return;
    weigh_conditions(at(status, "conditions"));
    for (const auto& [key, value] : status.items()) {
      const Words name(key);
      const std::string where = fmt::format("{}.{}", path, truncate(key, 64));
      if (name.starts_with(" previous desired target ")) continue;
      if (value.is_boolean() && name.is(" ready isready readytouse healthy available synced applied valid ")) {
        weigh_claim(value == true, where + " is false");
      } else if (value.is_string() && name.ends_with(status_keys)) {
        // Beside `Ready`, only a field that is named so plainly speaks of the whole object.
        if (!is_ready_ || (is_top && name.is(status_keys))) weigh_phase(where, value);
      } else if (name.ends_with(" error errors ") || name.is(" errormessage failuremessage failurereason ")) {
        if (!is_ready_ && (value.is_structured() ? !value.empty() : !text_of(value).empty()))
          object(Health::in_progress(fmt::format("{} is {}", where, truncate(to_text(value), 512))));
      } else if (is_top && !is_ready_ && name.ends_with(" state status health result operation ")) {
        weigh(value, where, false);
      } else if (is_top && value.is_array()) {
        if (!name.has(" history last recent events backups runs conditions ")) weigh_parts(value, where);
      } else if (is_top && at(value, "health").is_string()) {
        weigh_phase(where + ".health", at(value, "health"));
      }
    }
  }

  void weigh_claim(bool holds, std::string otherwise) {
    is_supported_ |= holds;
    if (!holds) object(Health::in_progress(std::move(otherwise)));
  }

  void weigh_phase(const std::string& where, const Json& value) {
    const Words phase(text_of(value));
    const std::string detail = text_at(live_, "status", "message");
    const std::string said =
        fmt::format("{} is {}{}{}", where, truncate(text_of(value), 256), detail.empty() ? "" : ": ", detail);
    const bool is_under_way =
        phase.has_activity() || (kind_.runs_to_completion && phase.has(" running active created "));
    if (phase.has(final_words) && !is_ready_ && !is_under_way) {
      object({Health::State::Failed, "Failed", said});
    } else if (phase.has(bad) || phase.has(bad_phases) || is_under_way) {
      object(Health::in_progress(said));
    } else {
      is_supported_ |= phase.has(good) || phase.has(good_phases) || phase.is(" uptodate insync atlatestknown ");
    }
  }

  void weigh_conditions(const Json& conditions) {
    if (!conditions.is_array()) return;
    // Some controllers append, so the last of a type counts.
    std::map<std::string, const Json*> latest;
    for (const Json& condition : conditions) latest[text_at(condition, "type")] = &condition;
    if (const auto ready = latest.extract("Ready")) {
      weigh_condition(*ready.mapped());
      is_ready_ = !objection_;
    }
    for (const auto& [type, condition] : latest) weigh_condition(*condition);
  }

  void weigh_condition(const Json& condition) {
    const Words type(text_at(condition, "type"));
    const Words reason(text_at(condition, "reason"));
    const bool holds = at(condition, "status") == true || lowercase(text_at(condition, "status")) == "true";
    if (lags(condition, live_)) {
      if (type.is(main_conditions)) object(Health::not_yet_observed());
    } else if (type.starts_with(" no on ") || text_at(condition, "severity") == "Info") {
      return;
    } else if (type.has(bad)) {
      const bool is_final = type.has(" stalled terminal ") || (!is_ready_ && type.is(final_words));
      if (holds) object(is_final ? failure_in(condition) : Health::unmet(condition));
    } else if (type.ends_with(busy_conditions)) {
      // A Deployment's `Progressing` stays True once it is done, and many have copied that.
      if (holds ? !reason.ends_with(good) && !(is_ready_ && type.is(" progressing ") && reason.has(good_phases))
                : reason.has(" exceeded aborted failed "))
        object(Health::unmet(condition));
    } else if (type.is(main_conditions) || (!is_ready_ && (type.ends_with(good) || type.ends_with(" date ")))) {
      is_supported_ |= holds;
      const bool is_refused = type.is(" accepted ") && text_at(condition, "status") == "False" &&
                              !reason.has_activity() && !reason.ends_with(" reconciled programmed ready ");
      if (!holds) object(is_refused ? failure_in(condition) : Health::unmet(condition));
    }
  }

  static Health failure_in(const Json& condition) {
    Health failure = Health::failed(condition);
    failure.message = Health::unmet(condition).message;
    return failure;
  }

  /// Parts that report a phase of their own can only speak against the whole.
  void weigh_parts(const Json& list, const std::string& where) {
    for (const Json& part : list) {
      for (const char* key : {"phase", "state"}) {
        if (const Words phase(text_at(part, key)); phase.has(bad))
          object(Health::in_progress(fmt::format("one of {} is {}", where, truncate(text_at(part, key), 256))));
      }
    }
  }

  /// As in the Gateway API, where each parent, ancestor or listener reports for itself.
  void weigh_parents() {
    std::vector<const Json*> reporting;
    for (const std::string_view list : {"parents", "ancestors", "listeners"}) {
      for (const Json& parent : at(live_, "status", list)) {
        const Json& conditions = at(parent, "conditions");
        if (conditions.is_null()) continue;
        const auto is_stale = [&](const Json& each) { return lags(each, live_); };
        // A parent that the spec no longer names may never report again.
        if (list == "parents" && !conditions.empty() && std::ranges::all_of(conditions, is_stale)) continue;
        reporting.push_back(&at(parent, "parentRef"));
        is_supported_ = false;
        for (const Json& condition : conditions) weigh_condition(condition);
        if (!is_supported_) object(Health::in_progress(fmt::format("one of its {} has not accepted it yet", list)));
      }
    }
    if (!at(live_, "status").contains("parents")) return;
    for (const Json& wanted : at(live_, "spec", "parentRefs")) {
      const auto is_it = [&](const Json* parent) {
        const auto agrees = [&](const char* key) {
          return !wanted.contains(key) || at(*parent, key) == at(wanted, key);
        };
        return agrees("name") && agrees("sectionName") && (agrees("namespace") || !parent->contains("namespace"));
      };
      if (std::ranges::none_of(reporting, is_it))
        object(Health::in_progress(fmt::format("its parent {} has not accepted it yet", text_at(wanted, "name"))));
    }
  }

  /// Such as `readyReplicas` beside `replicas`, or `availableNodes` beside `expectedNodes`.
  void weigh_counts(const Json& status) {
    for (const std::string things : {"Replicas", "Instances", "Nodes", "Members"}) {
      const Json* wanted = &at(live_, "spec", lowercase(things));
      for (const std::string& key : {"desired" + things, "expected" + things, lowercase(things)}) {
        if (!wanted->is_number_integer()) wanted = &at(status, key);
      }
      if (!wanted->is_number_integer()) continue;
      for (const std::string how : {"updated", "ready", "available"}) {
        const Json& count = at(status, how + things);
        if (!count.is_number_integer()) continue;
        is_supported_ |= how != "updated";
        if (count < *wanted)
          object(Health::in_progress(
              fmt::format("{} of {} {} are {}", to_text(count), to_text(*wanted), lowercase(things), how)));
      }
    }
    if (at(status, "updatedReplicas").is_number_integer() &&
        integer_at(status, "replicas") > integer_at(status, "updatedReplicas"))
      object(Health::in_progress("old replicas are still running"));
  }

  const Json& live_;
  const Kind& kind_;
  bool is_supported_ = false;
  bool is_ready_ = false;  ///< By its condition `Ready`, which outweighs lesser signs.
  std::optional<Health> objection_;
};

}  // namespace

Health conventional_health(const Json& live, const Kind& kind) { return Evidence(live, kind).verdict(); }

}  // namespace trimtab::runtime
