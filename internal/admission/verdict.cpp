#include "admission/verdict.hpp"

#include <algorithm>

#include "admission/registration.hpp"
#include "kube/builtin.hpp"
#include "kube/conditions.hpp"

namespace trimtab::admission {
namespace {

constexpr const char* review_version = "admission.k8s.io/v1";

std::optional<Operation> operation_of(const Json& request) {
  for (const Operation operation : {Operation::Create, Operation::Update, Operation::Delete}) {
    if (name_of(operation) == text_at(request, "operation")) return operation;
  }
  return std::nullopt;
}

bool covers(const Check& check, const Json& object) {
  return !object.is_null() && check.objects.matches(kube::FlatLabels(object));
}

Json without_metadata_and_status(Json object) {
  object.erase("metadata");
  object.erase("status");
  return object;
}

bool spec_applies(const Check& check, const Review& review) {
  if (!check.spec || !review.subresource.empty() || !covers(check, review.object)) return false;
  // An object that gains the label is as new to the check as one that is created.
  return !covers(check, review.old_object) ||
         without_metadata_and_status(review.object) != without_metadata_and_status(review.old_object);
}

bool guard_applies(const Check& check, const Review& review) {
  return check.guard && std::ranges::contains(check.guarded_operations, review.operation) &&
         (review.subresource.empty() || std::ranges::contains(check.guarded_subresources, review.subresource)) &&
         (covers(check, review.object) || covers(check, review.old_object));
}

Result<bool> namespace_is_going(const Review& review) {
  if (review.key.ns.empty()) return false;
  TRY(const auto ns, review.client.get({kube::builtin::namespaces, {.name = review.key.ns}}));
  return ns && kube::is_deleting(*ns);
}

}  // namespace

Result<Json> parse_review(std::string_view text) {
  TRY(Json review, parse_json(text));
  if (text_at(review, "apiVersion") != review_version || text_at(review, "kind") != "AdmissionReview") {
    return invalid(fmt::format("expected an AdmissionReview of {}", review_version));
  }
  const Json& request = at(review, "request");
  if (text_at(request, "uid").empty()) return invalid("request.uid is missing");
  const auto operation = operation_of(request);
  if (!operation) return invalid("request.operation must be CREATE, UPDATE or DELETE");
  if (operation != Operation::Delete && !at(request, "object").is_object()) return invalid("request.object is missing");
  if (operation != Operation::Create && !at(request, "oldObject").is_object()) {
    return invalid("request.oldObject is missing");
  }
  return std::move(review["request"]);
}

Result<Problems> examine(const Check& check, Json request, const Judge& judge) {
  const kube::Resource resource{.group = text_at(request, "resource", "group"),
                                .plural = text_at(request, "resource", "resource")};
  if (!check.advisory && resource.full_name() != check.resource.full_name())
    return invalid("this path checks only " + check.resource.full_name());
  Review review{.operation = operation_of(request).value(),
                .subresource = text_at(request, "subResource"),
                .object = std::move(request["object"]),
                .old_object = std::move(request["oldObject"]),
                .author = std::move(request["userInfo"]),
                .resource = resource,
                .dry_run = true_at(request, "dryRun"),
                .orphans = text_at(request, "options", "propagationPolicy") == "Orphan" ||
                           true_at(request, "options", "orphanDependents"),
                .client = judge.client,
                .discovery = judge.discovery};
  const Json& subject = review.operation == Operation::Delete ? review.old_object : review.object;
  review.key = {text_at(request, "namespace"), kube::key_of(subject).name};  // a collection's delete has no name
  review.by_operator = review.author_name() == judge.own_user;

  Problems problems;
  const Field field(subject, problems);
  if (spec_applies(check, review)) TRY_VOID(check.spec(review, field));
  if (guard_applies(check, review)) TRY_VOID(check.guard(review, field));
  if (review.operation == Operation::Delete && !problems.errors.empty()) {
    TRY(const bool going, namespace_is_going(review));
    if (going) return Problems();
  }
  return problems;
}

Json answer_for(const std::string& uid, const Result<Problems>& verdict) {
  Json response = {{"uid", uid}, {"allowed", verdict && verdict->errors.empty()}};
  const auto refuse = [&](int code, const char* reason, const std::string& message) {
    response["status"] = {{"code", code}, {"reason", reason}, {"message", truncate(message, kube::max_message_length)}};
  };
  if (!verdict) {
    refuse(500, "InternalError", "trimtab could not check it: " + verdict.error().message);
  } else {
    if (!verdict->errors.empty()) refuse(403, "Forbidden", join(verdict->errors, "; "));
    if (!verdict->warnings.empty()) response["warnings"] = verdict->warnings;
  }
  return {{"apiVersion", review_version}, {"kind", "AdmissionReview"}, {"response", std::move(response)}};
}

}  // namespace trimtab::admission
