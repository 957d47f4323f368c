#pragma once

#include "base/flag.hpp"
#include "families/platform/api/transform.hpp"
#include "families/platform/cli/manifests.hpp"
#include "families/platform/cue/cue.hpp"
#include "kube/client.hpp"
#include "runtime/kinds/kinds.hpp"

// What `trimtab render` and `trimtab diff` start from: Transforms and their modules, from a user's files.
namespace trimtab::platform {

struct DraftOptions {
  Strings files;
  std::string module_folder;  ///< Replaces the source of the first Transform.
  Strings named_folders;      ///< Each is NAME=FOLDER, and replaces the source of that Transform.
  std::string ns;             ///< For Transforms and instances that name none.
  std::string cue = "cue";
  std::string helm = "helm";
  std::string kinds_file;

  /// For all of the above but `ns`.
  std::vector<Flag> flags();
};

struct Draft {
  Transform transform;
  Module module;
  runtime::Kinds kinds;
  Json object;         ///< The Transform as it is written.
  std::string digest;  ///< Of the revision that the operator would make. Empty if a folder hides that.

  bool defines(const Json& object) const { return text_at(object, "kind") == transform.instances.kind; }
};

struct Drafts {
  std::vector<Draft> all;           ///< At least one, in the order of the files.
  std::vector<Manifest> instances;  ///< The objects of their kinds.
  std::vector<Manifest> others;     ///< The rest. One that names no namespace is left without.
  Strings warnings;

  /// Null if none defines the object's kind.
  const Draft* behind(const Json& object) const;
};

/// The options on which the user's own `cue` fetches.
Remote remote_of_user(Cue& cue);

bool is_transform(const Json& object);

/// The documents of all the files.
Result<std::vector<Manifest>> read_draft_files(const DraftOptions& options);

/// A ConfigMap or a Secret that a source needs is looked for in the files, then in `cluster` if that is given.
/// Dependencies come from where the user's own `cue` would take them.
Result<Drafts> load_drafts(std::vector<Manifest> manifests, const DraftOptions& options, Cue& cue,
                           const kube::Client* cluster = nullptr);

/// `#Render`'s input for an instance that a user has written. It refuses what the API server would.
Result<Json> checked_input(const Draft& draft, const Json& instance);

/// For a message: the file, and the object's kind and name.
std::string place_in_files(const Manifest& manifest);

/// For a message about a kind that is missing, where it may only be misspelt.
std::string kinds_found(const std::vector<Manifest>& manifests);

}  // namespace trimtab::platform
