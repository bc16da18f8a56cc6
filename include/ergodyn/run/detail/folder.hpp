// The output folder of a run or scan: the names of its files, which of them the run owns, its lock,
// and the removal of an earlier run.
//
// A run never removes or replaces a file that it did not write. So it "claims" each name, by adding
// it to the list in `.files`, before it writes the file. Folders of format 1, from version 0.1.0,
// list only the model's own files; the rest are recognised by their contents.
//
// Nothing here is collective. Under MPI, only rank 0 may call the functions that change the folder.
#pragma once

#include <ergodyn/io/seal.hpp>
#include <ergodyn/io/text.hpp>
#include <ergodyn/run/options.hpp>

#include <set>

namespace ergodyn::detail {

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
inline constexpr const char* flags = "resume.toml";
inline constexpr const char* plot = "plot.png";
inline constexpr const char* claimed = ".files";
inline constexpr const char* lock = ".lock";

}  // namespace files

/// The folders points/NAME=VALUE,... of a scan, sorted by name.
inline std::vector<fs::path> point_folders(const fs::path& folder) {
  std::vector<fs::path> found = list_folder(folder / files::points);
  std::erase_if(found, [](const fs::path& path) {
    return path.filename().string().find('=') == std::string::npos || !fs::is_directory(path);
  });
  return found;
}

/// Expands a claimed name, in which a `*` stands for digits, to the files that match. A name
/// without a `*` is returned as it is, whether or not the file exists.
inline std::vector<std::string> matching_files(const fs::path& folder, const fs::path& name) {
  const std::string pattern = name.filename().string();
  const std::size_t star = pattern.find('*');
  if (star == std::string::npos) return {name.string()};
  std::vector<std::string> found;
  for (const fs::path& path : list_folder(folder / name.parent_path())) {
    std::string file = path.filename().string();
    const std::size_t end = file.find_first_not_of("0123456789", star);
    if (end > star && file.size() > star && file.replace(star, end - star, "*") == pattern)
      found.push_back((name.parent_path() / path.filename()).string());
  }
  return found;
}

/// The first 64 KB of a file, or "" if there is no such regular file.
inline std::string first_bytes_of(const fs::path& file) {
  constexpr Index max_bytes = 1 << 16;
  return fs::is_regular_file(file) ? File(file, O_RDONLY).read({0, max_bytes}) : "";
}

/// Whether the text of a summary.json is that of a dry run.
inline bool is_dry_run_summary(std::string_view summary) {
  return summary.find("\"dry_run\": true") != summary.npos;
}

/// The standard files of a run whose contents show that a run wrote them. This stands in for the
/// list in folders of format 1, and in folders that have lost it.
inline std::set<std::string> recognised_files(const fs::path& folder) {
  std::set<std::string> names;
  const std::string summary = first_bytes_of(folder / files::summary);
  if (summary.starts_with("{\n  \"complete\": ") && summary.find("\n  \"model\": ") != summary.npos)
    names.emplace(files::summary);
  const auto is_checkpoint = [&](const char* name) {
    return fs::is_regular_file(folder / name) && has_checksum(folder / name);
  };
  const bool finished = !names.empty() && !is_dry_run_summary(summary);
  const bool single = is_checkpoint(files::checkpoint) ||
                      is_checkpoint(files::previous_checkpoint) ||
                      (first_bytes_of(folder / files::series).starts_with("step,") &&
                       (finished || fs::exists(folder / files::flags)));
  const std::vector<fs::path> points = point_folders(folder);
  const bool scan = std::any_of(points.begin(), points.end(), [](const fs::path& point) {
    return fs::exists(point / files::lock) || fs::exists(point / files::checkpoint);
  });
  if (!finished && !single && !scan) return names;
  if (single) names.insert({files::checkpoint, files::previous_checkpoint, files::series});
  if (single || scan) names.emplace(files::flags);
  // The scan of a workload, or of ergodyn-tune, writes scan.csv with no points, and its summary
  // names the fastest setting.
  if (scan || summary.find("\"fastest\"") != summary.npos) names.emplace(files::scan);
  if (single && fs::exists(folder / files::scan_row)) names.emplace(files::scan_row);
  if (first_bytes_of(folder / files::replicas).starts_with("replica,"))
    names.emplace(files::replicas);
  if (first_bytes_of(folder / files::fields_index)
          .starts_with("<?xml version='1.0'?>\n<Xdmf Version='2.0'>"))
    names.insert({files::fields, files::fields_index});
  if (fs::exists(folder / "plot" / "plotting.py")) names.emplace(files::plot);
  return names;
}

/// The names that runs in this folder have claimed. Names that lead out of the folder are ignored.
inline std::set<std::string> claimed_files(const fs::path& folder) {
  std::set<std::string> names;
  if (fs::exists(folder / files::claimed)) {
    const File list(folder / files::claimed, O_RDONLY);
    const std::string text = list.read({0, list.size()});
    for (const std::string_view name : split(text, '\n')) {
      const fs::path path(name);
      if (path.is_relative() && path.has_filename() &&
          std::find(path.begin(), path.end(), "..") == path.end())
        names.emplace(name);
    }
  }
  // Only a list of format 2 is complete, and only such a list names summary.json.
  if (!names.contains(files::summary)) names.merge(recognised_files(folder));
  return names;
}

/// Throws an InputError if writing one of `names` would replace a file that no run has claimed.
inline void require_no_foreign_files(const fs::path& folder,
                                     const std::vector<std::string>& names) {
  const std::set<std::string> own = claimed_files(folder);
  for (const std::string& name : names) {
    if (own.contains(name)) continue;
    for (const std::string& file : matching_files(folder, name))
      require(!fs::exists(folder / file), "the run would replace ", (folder / file).string(),
              ", which no run here has written: move it away, or choose another folder");
  }
}

/// Adds names to the list, and makes their subfolders. The first call for a folder must include
/// summary.json, which marks the list as complete.
inline void claim_files(const fs::path& folder, const std::vector<std::string>& names) {
  std::set<std::string> all = claimed_files(folder);
  all.insert(names.begin(), names.end());
  write_text(folder / files::claimed, join(all, "\n") + '\n');
  for (const std::string& name : names) fs::create_directories((folder / name).parent_path());
}

/// Removes a file and its name from the list, if the name is claimed.
inline void release_file(const fs::path& folder, const std::string& name) {
  std::set<std::string> all = claimed_files(folder);
  if (all.erase(name) == 0) return;
  fs::remove(folder / name);
  write_text(folder / files::claimed, join(all, "\n") + '\n');
}

/// The checkpoint to resume from, or an empty path. A crash between the two renames that install a
/// new checkpoint leaves only the previous one.
inline fs::path last_checkpoint(const fs::path& folder) {
  for (const char* name : {files::checkpoint, files::previous_checkpoint}) {
    if (fs::exists(folder / name)) return folder / name;
  }
  return {};
}

/// Whether the file `name` exists in the folder, and a run has claimed it.
inline bool holds_own(const fs::path& folder, const char* name) {
  return fs::exists(folder / name) && claimed_files(folder).contains(name);
}

/// Whether the folder has the summary of a real run, and not of a dry run.
inline bool holds_summary(const fs::path& folder) {
  return holds_own(folder, files::summary) &&
         !is_dry_run_summary(first_bytes_of(folder / files::summary));
}

/// Whether the folder holds a scan, finished or not.
inline bool holds_scan(const fs::path& folder) {
  const auto is_used = [](const fs::path& point) { return !claimed_files(point).empty(); };
  const std::vector<fs::path> points = point_folders(folder);
  return holds_own(folder, files::scan) || std::any_of(points.begin(), points.end(), is_used);
}

/// Whether the folder holds any run or scan, finished or not.
inline bool holds_run(const fs::path& folder) {
  return holds_own(folder, files::series) || holds_own(folder, files::checkpoint) ||
         holds_own(folder, files::previous_checkpoint) || holds_summary(folder) ||
         holds_scan(folder);
}

/// Removes the files that a run or scan has written, and no others. Checkpoints go first, so that
/// an interrupted removal never leaves one without its series.
inline void remove_run(const fs::path& folder) {
  const std::set<std::string> own = claimed_files(folder);
  if (own.empty()) return;
  // Write the list out first: a folder of format 1 is recognised by files that are about to go.
  claim_files(folder, {files::summary});
  for (const char* name : {files::summary, files::previous_checkpoint, files::checkpoint}) {
    if (own.contains(name)) fs::remove(folder / name);
  }
  for (const fs::path name : own) {
    for (const char* ending : {"", ".part"}) {
      for (const std::string& file : matching_files(folder, name.string() + ending))
        fs::remove(folder / file);
    }
    if (name.has_parent_path()) ::rmdir((folder / name.parent_path()).c_str());
  }
  for (const fs::path& point : point_folders(folder)) {
    if (claimed_files(point).empty()) continue;
    remove_run(point);
    fs::remove(point / files::lock);
    ::rmdir(point.c_str());
    ::rmdir((folder / files::points).c_str());
  }
  fs::remove(folder / files::claimed);
}

/// Creates the folder, and holds its lock for this object's lifetime. Throws an InputError if the
/// folder cannot be written, if another run is using it, or if it holds a run and `if_exists`
/// refuses that.
class FolderLock {
 public:
  FolderLock(const fs::path& folder, IfExists if_exists) {
    std::error_code error;
    fs::create_directories(folder, error);
    require(!error, "cannot make the folder ", folder.string(), ": ", error.message());
    require(::access(folder.c_str(), W_OK) == 0, "cannot write in the folder ", folder.string());
    lock_.emplace(folder / files::lock, O_RDWR | O_CREAT);
    require(lock_->try_lock(), "another run is using the folder ", folder.string());
    require(if_exists != IfExists::refuse || !holds_run(folder), "the folder ", folder.string(),
            " holds an earlier run: choose another folder, or --resume or --overwrite it");
  }

 private:
  std::optional<File> lock_;
};

}  // namespace ergodyn::detail
