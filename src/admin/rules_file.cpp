#include "rules_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "json.hpp"
#include "spillway/config/load.hpp"

namespace spillway::admin {
namespace {

void require_success(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

// A new file beside another. Unless it has taken that one's place, it is removed.
class Draft {
 public:
  explicit Draft(const std::filesystem::path& original)
      : path_(original.parent_path() / ".spillway-draft-XXXXXX"),
        descriptor_(::mkostemp(path_.data(), O_CLOEXEC)) {
    require_success(descriptor_ >= 0);
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    ::close(descriptor_);
    ::unlink(path_.c_str());
  }

  void write(std::string_view text, const struct stat& like) const {
    while (!text.empty()) {
      const ssize_t written = ::write(descriptor_, text.data(), text.size());
      require_success(written >= 0);
      text.remove_prefix(static_cast<std::size_t>(written));
    }
    // Only root may give a file away, but anyone may keep a group that they belong to.
    require_success(::fchown(descriptor_, like.st_uid, like.st_gid) == 0 ||
                    ::fchown(descriptor_, -1, like.st_gid) == 0 || errno == EPERM);
    require_success(::fchmod(descriptor_, like.st_mode) == 0 && ::fsync(descriptor_) == 0);
  }

  void move_to(const std::filesystem::path& file) const {
    require_success(::rename(path_.c_str(), file.c_str()) == 0);
  }

 private:
  std::string path_;
  int descriptor_;
};

std::optional<std::string> why_read_only(const std::filesystem::path& file) {
  std::error_code error;
  const std::filesystem::path real = std::filesystem::canonical(file, error);
  struct statx status{};
  if (error || ::statx(AT_FDCWD, real.c_str(), 0, STATX_TYPE | STATX_MODE, &status) != 0 ||
      !S_ISREG(status.stx_mode)) {
    return "The rules file is gone, or is not a regular file.";
  }
  for (const std::filesystem::path& needed : {real, real.parent_path()}) {
    if (::faccessat(AT_FDCWD, needed.c_str(), W_OK, AT_EACCESS) == 0) continue;
    if (errno == EROFS) return "The rules file is on a read-only mount.";
    return fmt::format("The rules file is read-only: Spillway may not write to {}.",
                       needed.string());
  }
  // Root could write to it all the same.
  if ((status.stx_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) == 0) return "The rules file is read-only.";
  if ((status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0) {
    return "The rules file is mounted by itself, so it cannot be replaced; mount its folder.";
  }
  return std::nullopt;
}

}  // namespace

// A pipe can be read only once, and a file may have gone.
std::string text_on_disk(const RulesSource& source) {
  std::error_code missing;
  if (!std::filesystem::is_regular_file(source.file, missing)) return source.text;
  return config::read_rules_file(source.file);
}

std::optional<std::string> why_not_editable(const RulesSource& source, const std::string& text) {
  if (valid_utf8(text) != text || text.find('\0') != std::string::npos) {
    return "The rules file is not UTF-8, so an edit here would change more than you meant.";
  }
  return why_read_only(source.file);
}

bool replace_file(const std::filesystem::path& file, const std::string& expected,
                  const std::string& text) {
  const std::filesystem::path real = std::filesystem::canonical(file);
  struct stat original{};
  require_success(::stat(real.c_str(), &original) == 0);
  const Draft draft(real);
  draft.write(text, original);
  // Checked after the slow part, to leave other writers the smallest gap.
  if (config::read_rules_file(file) != expected) return false;
  draft.move_to(real);
  return true;
}

}  // namespace spillway::admin
