#include "base/system.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "base/text.hpp"

namespace trimtab {

Error system_error(std::string_view activity) {
  return Error{"SystemError", std::generic_category().message(errno)}.during(activity);
}

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing here sets variables
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Result<std::string> read_file(const Path& path, std::size_t max_size) {
  const std::string activity = "reading " + path.string();
  // Opening standard input by name fails if it is a socket or, as under `sudo -u`, another user's pipe.
  const Descriptor file(path == "/dev/stdin" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                             : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return system_error(activity);
  std::string content;
  std::array<char, 16 * kibibyte> buffer{};
  while (const ssize_t size = read(file.get(), buffer.data(), buffer.size())) {
    if (size < 0) return system_error(activity);
    content.append(buffer.data(), static_cast<std::size_t>(size));
    if (content.size() > max_size) return invalid(fmt::format("{} is larger than {} bytes", path.string(), max_size));
  }
  return content;
}

Result<> write_file(const Path& path, std::string_view content) {
  const std::string activity = "writing " + path.string();
  std::string draft = path.parent_path() / ".draft-XXXXXX";
  const Descriptor file(mkostemp(draft.data(), O_CLOEXEC));
  if (!file) return system_error(activity);
  ssize_t written = 0;
  while (!content.empty() && (written = write(file.get(), content.data(), content.size())) > 0) {
    content.remove_prefix(static_cast<std::size_t>(written));
  }
  if (content.empty() && rename(draft.c_str(), path.c_str()) == 0) return {};
  Error error = system_error(activity);
  unlink(draft.c_str());
  return error;
}

Result<TemporaryFolder> TemporaryFolder::make() {
  std::string pattern = environment_variable("TMPDIR").value_or("/tmp") + "/trimtab-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) return system_error("making the folder " + pattern);
  return TemporaryFolder(pattern);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  if (!path_.empty()) std::filesystem::remove_all(path_, ignored);
}

}  // namespace trimtab
