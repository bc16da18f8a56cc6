// The folder of a run: the names in it, its lock, and what may be done to an earlier run there.
#pragma once

#include <ergodyn/io/file.hpp>

#include <algorithm>
#include <optional>
#include <set>
#include <vector>

namespace ergodyn {

/// What to do with a folder that holds an earlier run.
enum class IfExists { refuse, resume, overwrite };

namespace detail {
namespace files {

inline constexpr const char* checkpoint = "checkpoint.h5";
inline constexpr const char* previous_checkpoint = "checkpoint.previous.h5";
inline constexpr const char* series = "series.csv";
inline constexpr const char* summary = "summary.json";
inline constexpr const char* replicas = "replicas.csv";
inline constexpr const char* fields = "fields.h5";
inline constexpr const char* fields_index = "fields.xdmf";
inline constexpr const char* scan = "scan.csv";
inline constexpr const char* points = "points";
inline constexpr const char* scan_row = "scan-row.csv";
inline constexpr const char* claimed = ".files";

}  // namespace files

/// The checkpoint to resume from, or an empty path. A crash between the two renames of a new one
/// leaves only the one before.
inline std::filesystem::path last_checkpoint(const std::filesystem::path& folder) {
  for (const char* name : {files::checkpoint, files::previous_checkpoint}) {
    if (std::filesystem::exists(folder / name)) return folder / name;
  }
  return {};
}

/// The subfolders that a scan has made, in the order of their names.
inline std::vector<std::filesystem::path> point_folders(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> found;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(folder / files::points, absent)) {
    const bool named_so = entry.path().filename().string().find('=') != std::string::npos;
    if (named_so && entry.is_directory()) found.push_back(entry.path());
  }
  std::sort(found.begin(), found.end());
  return found;
}

inline bool holds_scan(const std::filesystem::path& folder) {
  return std::filesystem::exists(folder / files::scan) || !point_folders(folder).empty();
}

/// A dry run's summary is not a run's.
inline bool holds_summary(const std::filesystem::path& folder) {
  return std::filesystem::exists(folder / files::summary) &&
         File(folder / files::summary, O_RDONLY).read({0, 256}).find("\"dry_run\": true") ==
             std::string::npos;
}

inline bool holds_run(const std::filesystem::path& folder) {
  return !last_checkpoint(folder).empty() || std::filesystem::exists(folder / files::series) ||
         holds_summary(folder) || holds_scan(folder);
}

/// The name itself; or if it has a `*`, the files that have digits there.
inline std::vector<std::string> files_named(const std::filesystem::path& folder,
                                            const std::filesystem::path& name) {
  const std::string pattern = name.filename().string();
  const std::size_t place = pattern.find('*');
  if (place == std::string::npos) return {name.string()};
  std::vector<std::string> found;
  std::error_code absent;
  for (const auto& entry :
       std::filesystem::directory_iterator(folder / name.parent_path(), absent)) {
    std::string file = entry.path().filename().string();
    const std::size_t end = file.find_first_not_of("0123456789", place);
    if (end > place && file.size() > place && file.replace(place, end - place, "*") == pattern)
      found.push_back((name.parent_path() / entry.path().filename()).string());
  }
  return found;
}

/// Those that a model has written there itself.
inline std::set<std::string> claimed_files(const std::filesystem::path& folder) {
  std::set<std::string> names;
  if (!std::filesystem::exists(folder / files::claimed)) return names;
  const File list(folder / files::claimed, O_RDONLY);
  const std::string text = list.read({0, list.size()});
  for (const std::string_view name : split(text, '\n')) {
    const std::filesystem::path path(name);
    if (path.is_relative() && path.has_filename() &&
        std::find(path.begin(), path.end(), "..") == path.end())
      names.emplace(name);
  }
  return names;
}

/// Throws an InputError if a file that no run has written has one of those names.
inline void require_free(const std::filesystem::path& folder,
                         const std::vector<std::string>& names) {
  const std::set<std::string> own = claimed_files(folder);
  for (const std::string& name : names) {
    if (own.contains(name)) continue;
    for (const std::string& file : files_named(folder, name))
      require(!std::filesystem::exists(folder / file), "the run would replace ",
              (folder / file).string(), ", which no run here has written: move it away");
  }
}

/// Notes files as the run's own, before it writes them, and makes their folders.
inline void claim_files(const std::filesystem::path& folder,
                        const std::vector<std::string>& names) {
  if (names.empty()) return;
  std::set<std::string> all = claimed_files(folder);
  all.insert(names.begin(), names.end());
  replace_text(folder / files::claimed, join(all, "\n") + '\n');
  for (const std::string& name : names)
    std::filesystem::create_directories((folder / name).parent_path());
}

/// Removes the files that a run or scan writes, and no others. Checkpoints go first, so that an
/// interrupted removal never leaves one without its series.
inline void remove_run(const std::filesystem::path& folder) {
  for (const char* name :
       {files::summary, files::previous_checkpoint, files::checkpoint, files::series,
        files::replicas, files::scan, files::scan_row, files::fields, files::fields_index}) {
    std::filesystem::remove(folder / name);
    std::filesystem::remove(folder / concat(name, ".part"));
  }
  std::error_code not_empty;
  for (const std::filesystem::path name : claimed_files(folder)) {
    for (const char* ending : {"", ".part"}) {
      for (const std::string& file : files_named(folder, name.string() + ending))
        std::filesystem::remove(folder / file);
    }
    if (name.has_parent_path()) ::rmdir((folder / name.parent_path()).c_str());
  }
  std::filesystem::remove(folder / files::claimed);
  for (const std::filesystem::path& point : point_folders(folder)) {
    remove_run(point);
    std::filesystem::remove(point / ".lock");
    std::filesystem::remove(point, not_empty);
  }
  if (std::filesystem::is_directory(folder / files::points))
    std::filesystem::remove(folder / files::points, not_empty);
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
    for (const char* name : {files::replicas, files::fields, files::fields_index}) {
      require(if_exists == IfExists::overwrite || holds_run(folder) ||
                  !std::filesystem::exists(folder / name),
              "the run would replace ", (folder / name).string(),
              ": choose another folder, or --overwrite");
    }
  }

 private:
  std::optional<File> lock_;
};

}  // namespace detail
}  // namespace ergodyn
