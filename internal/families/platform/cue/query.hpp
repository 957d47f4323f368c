#pragma once

#include <map>
#include <vector>

#include "families/platform/cue/cue.hpp"

namespace trimtab::platform {

/// Asks cue one thing about each input of a batch.
///
/// A `body` is the content of a struct. It sees `trimtabRender`, which is `#Render` with the input filled in,
/// `trimtabSpare`, which is the same but evaluated apart, `trimtabSpec`, which is the spec under its definition alone,
/// `trimtabStatus`, and `trimtabIndex`.
class BatchQuery {
 public:
  /// The module and the inputs must outlive the query.
  static Result<BatchQuery> open(Cue& cue, const Module& module, const std::vector<Json>& inputs,
                                 const std::stop_token& stop);

  const Module& module() const { return *module_; }
  const Json& input(std::size_t index) const { return inputs_->at(index); }
  std::size_t size() const { return inputs_->size(); }

  /// `verb` is "export" or "eval".
  Result<Evaluated> ask(const char* verb, std::string_view body) const;
  /// The errors of an export for each of those inputs alone, in one run. Nothing if they cannot be told apart.
  Result<std::optional<std::vector<CueReport>>> errors_of_each(const std::vector<std::size_t>& inputs,
                                                               std::string_view body) const;
  /// What an export has printed, as a list with an element for each input.
  Result<Json> answers(const Evaluated& exported) const;

 private:
  BatchQuery(Cue::Workspace workspace, const Module& module, const std::vector<Json>& inputs, std::string list)
      : workspace_(std::move(workspace)), module_(&module), inputs_(&inputs), list_(std::move(list)) {}

  /// `filter` is a clause that picks the inputs.
  std::string expression(std::string_view body, std::string_view filter = "") const;

  Cue::Workspace workspace_;
  const Module* module_;
  const std::vector<Json>* inputs_;
  std::string list_;
};

/// A clause that binds `trimtabItem` to each of the numbers that are listed for the input at hand.
std::string for_items_of_input(const std::map<std::size_t, std::vector<std::size_t>>& items);

}  // namespace trimtab::platform
