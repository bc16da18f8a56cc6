// The folder of a run: what it holds, its lock, and what may be done to an earlier run there.
#pragma once

#include <ergodyn/run/detail/owned_files.hpp>

#include <algorithm>
#include <optional>
#include <set>
#include <vector>

namespace ergodyn {

/// What to do with a folder that holds an earlier run.
enum class IfExists { refuse, resume, overwrite };

namespace detail {
/// The checkpoint to resume from, or an empty path. A crash between the two renames of a new one
/// leaves only the one before.
inline std::filesystem::path last_checkpoint(const std::filesystem::path& folder) {
  for (const char* name : {files::checkpoint, files::previous_checkpoint}) {
    if (std::filesystem::exists(folder / name)) return folder / name;
  }
  return {};
}

/// Whether the folder has a file of that name which a run has written.
inline bool holds_own(const std::filesystem::path& folder, const char* name) {
  return std::filesystem::exists(folder / name) && claimed_files(folder).contains(name);
}

/// A dry run's summary is not a run's.
inline bool holds_summary(const std::filesystem::path& folder) {
  return holds_own(folder, files::summary) &&
         head_of(folder / files::summary).find("\"dry_run\": true") == std::string::npos;
}

inline bool holds_single_run(const std::filesystem::path& folder) {
  return holds_own(folder, files::series) || holds_own(folder, files::checkpoint) ||
         holds_own(folder, files::previous_checkpoint);
}

inline bool holds_scan(const std::filesystem::path& folder) {
  if (holds_own(folder, files::scan)) return true;
  const std::vector<std::filesystem::path> points = point_folders(folder);
  return std::any_of(points.begin(), points.end(), [](const std::filesystem::path& point) {
    return !claimed_files(point).empty();
  });
}

inline bool holds_run(const std::filesystem::path& folder) {
  return holds_single_run(folder) || holds_summary(folder) || holds_scan(folder);
}

/// Removes the files that a run or scan has written, and no others. Checkpoints go first, so that
/// an interrupted removal never leaves one without its series.
inline void remove_run(const std::filesystem::path& folder) {
  const std::set<std::string> own = claimed_files(folder);
  if (own.empty()) return;
  // Write the list out first: a folder of format 1 is recognised by files that are about to go.
  claim_files(folder, {files::summary});
  for (const char* name : {files::summary, files::previous_checkpoint, files::checkpoint}) {
    if (own.contains(name)) std::filesystem::remove(folder / name);
  }
  for (const std::filesystem::path name : own) {
    for (const char* ending : {"", ".part"}) {
      for (const std::string& file : files_named(folder, name.string() + ending))
        std::filesystem::remove(folder / file);
    }
    if (name.has_parent_path()) ::rmdir((folder / name.parent_path()).c_str());
  }
  for (const std::filesystem::path& point : point_folders(folder)) {
    if (claimed_files(point).empty()) continue;
    remove_run(point);
    std::filesystem::remove(point / ".lock");
    ::rmdir(point.c_str());
    ::rmdir((folder / files::points).c_str());
  }
  std::filesystem::remove(folder / files::claimed);
}

/// Makes the folder and holds it. Throws an InputError if it is in use, or may not be used.
class FolderLock {
 public:
  FolderLock(const std::filesystem::path& folder, IfExists if_exists) {
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    require(!error, "cannot make the folder ", folder.string(), ": ", error.message());
    require(::access(folder.c_str(), W_OK) == 0, "cannot write in the folder ", folder.string());
    lock_.emplace(folder / ".lock", O_RDWR | O_CREAT);
    require(lock_->try_lock(), "another run is using the folder ", folder.string());
    require(if_exists != IfExists::refuse || !holds_run(folder), "the folder ", folder.string(),
            " holds an earlier run: choose another folder, or --resume or --overwrite it");
  }

 private:
  std::optional<File> lock_;
};

}  // namespace detail
}  // namespace ergodyn
