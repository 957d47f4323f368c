#include <iostream>

#include "families/platform/cli/preview.hpp"
#include "families/platform/cli/schema_export.hpp"
#include "subcommands.hpp"
#include "support/transform_fields.hpp"

namespace trimtab::cmd {
namespace {

struct SchemaOptions {
  platform::DraftOptions draft;
  std::string output = "jsonschema";
};

Result<int> print_schema(const SchemaOptions& options) {
  if (options.output != "jsonschema" && options.output != "markdown")
    return invalid("--output must be jsonschema or markdown");
  TRY(auto manifests, platform::read_draft_files(options.draft));
  TRY_VOID(check_transform_fields(manifests));
  platform::Cue cue(platform::preview_limits(options.draft.cue, options.draft.helm));
  TRY(const platform::Drafts drafts, platform::load_drafts(std::move(manifests), options.draft, cue));
  if (drafts.all.size() > 1)
    return invalid(fmt::format("there must be one object of kind Transform, and there are {}", drafts.all.size()));
  for (const std::string& warning : drafts.warnings) std::cerr << "warning: " << warning << '\n';
  const platform::Draft& draft = drafts.all.front();
  std::cout << (options.output == "markdown" ? platform::markdown_of(draft)
                                             : to_text(platform::json_schema_of(draft), 2) + "\n");
  return 0;
}

}  // namespace

daemon::Subcommand schema() {
  const auto options = std::make_shared<SchemaOptions>();
  std::vector<Flag> flags = options->draft.flags();
  std::erase_if(flags, [](const Flag& flag) { return flag.name == "--kinds" || flag.name == "--module-of"; });
  flags.push_back({"-o,--output", &options->output, "jsonschema or markdown"});
  return {"schema", "Print the schema of a Transform's instances, for an editor or a portal", flags,
          [options] { return print_schema(*options); }};
}

}  // namespace trimtab::cmd
