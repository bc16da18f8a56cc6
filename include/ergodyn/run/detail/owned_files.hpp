// Which files in a folder a run has written. A run removes or replaces no others.
//
// The list is in `.files`, and a name goes there before its file is written.
#pragma once

#include <ergodyn/io/detail/file.hpp>
#include <ergodyn/io/seal.hpp>

#include <algorithm>
#include <set>
#include <vector>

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

}  // namespace files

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

/// The first bytes of a file, or nothing if it is not there.
inline std::string head_of(const std::filesystem::path& file) {
  return std::filesystem::is_regular_file(file) ? File(file, O_RDONLY).read({0, 1 << 16}) : "";
}

/// The files that every run writes, as far as their contents show them to be a run's. This serves
/// folders of format 1, whose list has only the model's own files, and folders that have no list.
inline std::set<std::string> recognised_files(const std::filesystem::path& folder) {
  namespace fs = std::filesystem;
  std::set<std::string> names;
  const std::string summary = head_of(folder / files::summary);
  if (summary.starts_with("{\n  \"complete\": ") && summary.find("\n  \"model\": ") != summary.npos)
    names.emplace(files::summary);
  const auto is_sealed = [&](const char* name) {
    return fs::is_regular_file(folder / name) && has_seal(folder / name);
  };
  const bool finished = !names.empty() && summary.find("\"dry_run\": true") == summary.npos;
  const bool single = is_sealed(files::checkpoint) || is_sealed(files::previous_checkpoint) ||
                      (head_of(folder / files::series).starts_with("step,") &&
                       (finished || fs::exists(folder / files::flags)));
  const std::vector<fs::path> points = point_folders(folder);
  const bool scan = std::any_of(points.begin(), points.end(), [](const fs::path& point) {
    return fs::exists(point / ".lock") || fs::exists(point / files::checkpoint);
  });
  if (!finished && !single && !scan) return names;
  if (single) names.insert({files::checkpoint, files::previous_checkpoint, files::series});
  if (single || scan) names.emplace(files::flags);
  // A tuning writes scan.csv with no points, and its summary names the fastest setting.
  if (scan || summary.find("\"fastest\"") != summary.npos) names.emplace(files::scan);
  if (single && fs::exists(folder / files::scan_row)) names.emplace(files::scan_row);
  if (head_of(folder / files::replicas).starts_with("replica,")) names.emplace(files::replicas);
  if (head_of(folder / files::fields_index)
          .starts_with("<?xml version='1.0'?>\n<Xdmf Version='2.0'>"))
    names.insert({files::fields, files::fields_index});
  if (fs::exists(folder / "plot" / "plotting.py")) names.emplace(files::plot);
  return names;
}

/// The names that runs in this folder have claimed. A `*` in a name stands for any digits.
inline std::set<std::string> claimed_files(const std::filesystem::path& folder) {
  std::set<std::string> names;
  if (std::filesystem::exists(folder / files::claimed)) {
    const File list(folder / files::claimed, O_RDONLY);
    const std::string text = list.read({0, list.size()});
    for (const std::string_view name : split(text, '\n')) {
      const std::filesystem::path path(name);
      if (path.is_relative() && path.has_filename() &&
          std::find(path.begin(), path.end(), "..") == path.end())
        names.emplace(name);
    }
  }
  // Only a list of format 2 is complete, and only such a list names summary.json.
  if (!names.contains(files::summary)) names.merge(recognised_files(folder));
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
              (folder / file).string(),
              ", which no run here has written: move it away, or choose another folder");
  }
}

/// Notes files as the run's own, before it writes them, and makes their folders. The first call for
/// a folder must name summary.json.
inline void claim_files(const std::filesystem::path& folder,
                        const std::vector<std::string>& names) {
  std::set<std::string> all = claimed_files(folder);
  all.insert(names.begin(), names.end());
  replace_text(folder / files::claimed, join(all, "\n") + '\n');
  for (const std::string& name : names)
    std::filesystem::create_directories((folder / name).parent_path());
}

/// Removes a file if it is the run's own, and gives up its name.
inline void release_file(const std::filesystem::path& folder, const std::string& name) {
  std::set<std::string> all = claimed_files(folder);
  if (all.erase(name) == 0) return;
  std::filesystem::remove(folder / name);
  replace_text(folder / files::claimed, join(all, "\n") + '\n');
}

}  // namespace ergodyn::detail
