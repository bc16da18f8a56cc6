// Seismograms on disk, which grow as a run goes on.
#pragma once

#include <ergodyn/io/detail/file.hpp>
#include <ergodyn/models/seismic/seismograms.hpp>

namespace ergodyn::detail::seismic {

struct TraceLayout {
  std::filesystem::path folder;
  const StationList& stations;
  double interval;
  bool single;  ///< whether floats hold all that there is
  Index kept;   ///< the samples that a resumed run has had
  Index planned;
  double origin_time;
};

/// Opening one drops the samples after those `kept`. It throws an InputError, having changed
/// nothing, if they are not all there.
struct Traces {
  virtual ~Traces() = default;
  virtual void append(const Seismograms& more) = 0;
  /// Waits until they are on the disk.
  virtual void sync() const = 0;
};

/// A station's name as that of a file: any byte that is not plain in one becomes %XX.
inline std::string file_stem(const std::string& name) {
  std::string stem;
  for (const char c : name) {
    const auto code = static_cast<unsigned char>(c);
    const bool plain = code >= 0x20 && code != 0x7f &&
                       std::string_view("/\\%:*?\"<>|").find(c) == std::string_view::npos &&
                       (c != '.' || !stem.empty());
    stem += plain ? concat(c)
                  : concat('%', "0123456789ABCDEF"[code / 16], "0123456789ABCDEF"[code % 16]);
  }
  return stem;
}

inline void require_kept(bool condition, const std::filesystem::path& path, Index samples) {
  require(condition, "cannot resume: ", path.string(), " does not have the ", samples,
          " samples that the run has written to it");
}

inline std::vector<std::string> station_files(const std::vector<std::string>& stations,
                                              const std::vector<std::string>& endings) {
  std::vector<std::string> names;
  for (const std::string& station : stations) {
    for (const std::string& ending : endings)
      names.push_back(concat("seismograms/", file_stem(station), ending));
  }
  return names;
}

/// None stays open, since they may be thousands.
class StationFiles : public Traces {
 public:
  void sync() const override {
    for (const std::filesystem::path& path : paths_) File(path, O_WRONLY).sync();
    if (!paths_.empty()) File(paths_[0].parent_path(), O_RDONLY).sync();
  }

 protected:
  StationFiles(const TraceLayout& layout, const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      const std::filesystem::path& path = paths_.emplace_back(layout.folder / name);
      require_kept(layout.kept == 0 || std::filesystem::exists(path), path, layout.kept);
    }
  }

  const std::vector<std::filesystem::path>& paths() const { return paths_; }

 private:
  std::vector<std::filesystem::path> paths_;
};

}  // namespace ergodyn::detail::seismic
