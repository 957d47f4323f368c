#include "conformance/trial.hpp"

#include <thread>

#include "base/guarded.hpp"
#include "conformance/lone_parent.hpp"

namespace trimtab::conformance {
namespace {

constexpr Reason divergent{"Divergent"};

Result<> expect_same(const Leaves& expected, const Leaves& found) {
  const Strings lines = differences(expected, found);
  if (lines.empty()) return {};
  return Error{divergent, join(lines, "; ")};
}

class Trial {
 public:
  Trial(const kube::Client& client, const Kind& kind, const std::string& name)
      : client_(client), kind_(kind), ref_(kind.ref(name)), parent_(client, owner_) {}
  ~Trial() { std::ignore = remove(); }  // frees a node port

  Result<Verdict> edit(const Json& form, const Mutation& mutation) {
    TRY(const Json fresh, apply(form));
    TRY(const auto edited, first_accepted(mutation, fresh, [&](const Json& changed) {
          return client_.with({.field_manager = "kubectl-edit"}).update(ref_, changed);
        }));
    if (!edited) return Verdict{Verdict::Outcome::Impossible};

    const bool blocks_apply = !client_.apply(ref_, sent(form), {kube::default_field_manager, true, /*dry_run=*/true});
    TRY(const Json repaired, apply(form));
    Leaves expected = kind_.leaves(fresh, form);
    const Leaves found = kind_.leaves(repaired, form);
    if (mutation.adds && !blocks_apply)
      expected = with_additions(expected, kind_.leaves(*edited, form), leaves_of(sent(form), kind_.schema), found);
    TRY_VOID(expect_same(expected, found));
    return rest(form);
  }

  Result<Verdict> change(const Json& from, const Json& to, Origin origin) {
    TRY(const Json fresh, preview(to));
    TRY_VOID(begin(from, origin));
    return arrive(to, fresh);
  }

  Result<Verdict> settle(const Json& form) {
    TRY(Json seen, apply(form));
    for (std::string version; std::exchange(version, kube::version_of(seen)) != kube::version_of(seen);) {
      std::this_thread::sleep_for(400ms);
      TRY(const auto live, client_.get(ref_));
      seen = live.value_or(Json());
    }
    return rest(form);
  }

  Result<Verdict> round_trip(const Json& form, const Mutation& mutation) {
    Json variant;
    TRY(const auto fresh_variant,
        first_accepted(mutation, form, [&](const Json& changed) { return preview(variant = changed); }));
    if (!fresh_variant) return Verdict{Verdict::Outcome::Impossible};
    TRY(const Json fresh, apply(form));
    TRY(Verdict there, arrive(variant, *fresh_variant).during("on the way there"));
    if (there.outcome != Verdict::Outcome::Converged) return there;
    return arrive(form, fresh).during("on the way back");
  }

 private:
  static Result<std::optional<Json>> first_accepted(const Mutation& mutation, const Json& object,
                                                    const std::function<Result<Json>(const Json&)>& send) {
    for (const Json& attempt : mutation.attempts) {
      // The server stores no empty list, so a patch of one has nothing to hold on to.
      const auto sent = guarded([&] { return send(object.patch(attempt)); });
      if (sent) return std::optional<Json>(*sent);
      // The server answers 500 to an apply that does not fit its schema, or names a class that it cannot look up.
      const std::string& message = sent.error().message;
      const bool is_misfit = message.contains("failed to create typed patch object") ||
                             message.contains("to proper version") || message.contains("invalid resource name");
      if (sent.error().http_status >= 500 && !is_misfit) return sent.error();
    }
    return std::nullopt;
  }

  Json sent(const Json& form) const { return runtime::with_ownership(owner_, kind_.named(form, ref_.key.name), {}); }

  /// What a create would give. Only before the object exists.
  Result<Json> preview(const Json& form) const { return client_.apply(ref_, sent(form), {.dry_run = true}); }

  Result<Json> apply(const Json& form) {
    const runtime::ChildPolicy policy{.may_adopt = [](const Json& /*existing*/) { return true; }};
    TRY_VOID(runtime::apply_child(parent_, kind_.resource, kind_.named(form, ref_.key.name), policy));
    TRY(auto live, client_.get(ref_));
    return live.value_or(Json());
  }

  Result<> begin(const Json& form, Origin origin) {
    if (origin == Origin::Adopted) TRY_VOID(client_.apply(ref_, kind_.named(form, ref_.key.name), {"helm"}));
    if (origin == Origin::Restored) {
      Json saved = sent(form);
      saved["metadata"].erase("ownerReferences");
      saved["metadata"]["labels"][runtime::owner_uid_label] = "earlier";
      TRY_VOID(client_.with({.field_manager = "kubectl-create"}).create(kind_.resource, saved));
    }
    TRY_VOID(apply(form));
    return {};
  }

  Result<Verdict> arrive(const Json& form, const Json& fresh) {
    auto arrived = apply(form);
    if (!arrived && arrived.error().is(runtime::reasons::immutable_field))
      return confirm_immutable(arrived.error(), fresh);
    // A dry run allocates nothing, so it lets a node port pass that is out of range.
    if (!arrived && arrived.error().http_status == 422 && !can_create(form))
      return Verdict{Verdict::Outcome::Impossible};
    TRY(Json live, std::move(arrived));
    live["metadata"]["annotations"].erase(runtime::earlier_managers_annotation);
    TRY_VOID(expect_same(kind_.leaves(fresh, form), kind_.leaves(live, form)));
    return rest(form);
  }

  bool can_create(const Json& form) const {
    std::ignore = remove();
    return client_.create(kind_.resource, kind_.named(form, ref_.key.name + "-anew")).has_value();
  }

  Result<std::string> remove() const { return client_.send({.method = "DELETE", .target = kube::path_of(ref_)}); }

  Result<Verdict> confirm_immutable(const Error& error, Json fresh) const {
    for (const char* field : {"uid", "resourceVersion", "managedFields"}) fresh["metadata"].erase(field);
    TRY(const auto live, client_.get(ref_));
    fresh["metadata"]["resourceVersion"] = kube::version_of(live.value_or(Json()));
    if (client_.dry_run().update(ref_, fresh)) return Error{divergent, error.message + ", yet an update can do it"};
    return Verdict{Verdict::Outcome::Immutable, error.message};
  }

  Result<Verdict> rest(const Json& form) const {
    LoneParent restarted(client_, owner_);
    TRY_VOID(runtime::apply_child(restarted, kind_.resource, kind_.named(form, ref_.key.name), {}));
    if (restarted.writes() > 0) return Error{divergent, "it writes again after a restart"};
    return Verdict();
  }

  const kube::Client& client_;
  const Kind& kind_;
  kube::Ref ref_;
  runtime::Owner owner_{{{"test.trimtab.dev", "v1", "Parent", "parents"}, {kind_.ns, "parent"}}, "parent-uid"};
  LoneParent parent_;
};

Verdict verdict_of(const Result<Verdict>& result) {
  return result ? *result : Verdict{Verdict::Outcome::Divergent, result.error().message};
}

}  // namespace

Verdict try_edit(const kube::Client& client, const Kind& kind, const std::string& name, const Json& form,
                 const Mutation& mutation) {
  return verdict_of(Trial(client, kind, name).edit(form, mutation));
}

Verdict try_settling(const kube::Client& client, const Kind& kind, const std::string& name, const Json& form) {
  return verdict_of(Trial(client, kind, name).settle(form));
}

Verdict try_change(const kube::Client& client, const Kind& kind, const std::string& name, const Json& from,
                   const Json& to, Origin origin) {
  return verdict_of(Trial(client, kind, name).change(from, to, origin));
}

Verdict try_round_trip(const kube::Client& client, const Kind& kind, const std::string& name, const Json& form,
                       const Mutation& mutation) {
  return verdict_of(Trial(client, kind, name).round_trip(form, mutation));
}

}  // namespace trimtab::conformance
