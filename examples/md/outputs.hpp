// The files of atoms that ergodyn-md writes: the trajectories of --dump, and the last states of
// --save. Each replica has its own, and in a scan they lie in the folder of each point.
#pragma once

#include <ergodyn/driver.hpp>
#include <ergodyn/md.hpp>

namespace md_driver {

using namespace ergodyn;
using namespace ergodyn::driver;

class Outputs {
 public:
  /// Checks --dump and --save.
  Outputs(const Flags& flags, const Context& context, bool is_scan)
      : replicas_(flags.count("replicas")) {
    if (is_scan) scan_folder_ = flags.text("out");
    require(!is_scan || !flags.given("save"), "--save takes one run, not a scan");
    require(!flags.given("dump") || !flags.given("save") ||
                full_path(flags.text("dump")) != full_path(flags.text("save")),
            "--dump names the file of --save, and would replace it: choose another name");
    for (const std::string name : {"dump", "save"}) {
      if (!flags.given(name)) continue;
      const std::filesystem::path path = flags.text(name);
      const bool has_one_frame = output_format(path) == AtomsFormat::lammps_data;
      if (name == "dump") dump_ = path;
      if (is_scan) continue;
      for (Index replica = 0; replica < replicas_; ++replica)
        check_output(flags, name, of_replica(path, replica));
      if (has_one_frame || name == "save") last_states_.push_back(path);
    }
    if (!dump_.empty()) check_dump(flags, context);
  }

  bool is_scan() const { return scan_folder_.has_value(); }

  /// The steps between frames, or 0 without a trajectory.
  Index dump_every() const { return dump_every_; }

  std::filesystem::path trajectory(const ScanPoint& point, Index replica) const {
    const std::filesystem::path file = of_replica(dump_, replica);
    return scan_folder_ ? ScanReport{{}, {}, *scan_folder_}.folder_of(point) / file : file;
  }

  /// The names of the trajectories in the folder of a scan's point, as Description::files has them.
  std::vector<std::string> files_of_point() const {
    std::vector<std::string> names;
    for (Index replica = 0; scan_folder_ && dump_every_ > 0 && replica < replicas_; ++replica)
      names.push_back(of_replica(dump_, replica).string());
    return names;
  }

  /// The files that get a replica's last state when the run is complete.
  std::vector<std::filesystem::path> last_states(Index replica) const {
    std::vector<std::filesystem::path> paths;
    paths.reserve(last_states_.size());
    for (const std::filesystem::path& path : last_states_)
      paths.push_back(of_replica(path, replica));
    return paths;
  }

 private:
  static std::filesystem::path full_path(const std::filesystem::path& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  }

  /// Puts the replica's number before the ending, if there are several. A name such as data.last
  /// gets the ending .data, and so keeps its format.
  std::filesystem::path of_replica(const std::filesystem::path& path, Index replica) const {
    if (replicas_ == 1) return path;
    std::filesystem::path own = path;
    own.replace_filename(concat(path.stem().string(), '-', replica, path.extension().string()));
    if (output_format(own) != output_format(path)) own += ".data";
    return own;
  }

  void check_dump(const Flags& flags, const Context& context) {
    dump_every_ = flags.count("dump-every");
    require_within<Index>("dump-every", dump_every_, 1, max_md_steps);
    if (scan_folder_) {
      // A name from a configuration file or from resume.toml has been given a folder.
      const std::filesystem::path config = flags.text("config");
      if (flags.as_in_file("dump") &&
          (context.resumes_scan || dump_.parent_path() == config.parent_path()))
        dump_ = dump_.filename();
      require(dump_ == dump_.filename(),
              "in a scan each point has its own trajectory, in its folder, ",
              "so --dump takes a name without a folder");
      // The run's own files have the same names in the folder of a point as in that of the scan.
      check_output(flags, "dump", *scan_folder_ / dump_);
    } else if (flags.on("resume") && flags.as_in_file("dump")) {
      for (Index replica = 0; replica < replicas_; ++replica) {
        if (std::filesystem::exists(of_replica(dump_, replica))) continue;
        context.note(concat("the trajectory ",
                            replicas_ > 1 ? concat("of replica ", replica, ' ') : "",
                            "is not there, so it will have only the frames from here on"));
      }
    }
    const bool has_last_state = !scan_folder_ && output_format(dump_) == AtomsFormat::lammps_data;
    if (flags.count("steps") % dump_every_ != 0 && !has_last_state)
      context.note(
          "the last step is no multiple of --dump-every, so it will not be in the trajectory");
  }

  Index replicas_;
  std::optional<std::filesystem::path> scan_folder_;
  std::filesystem::path dump_;
  Index dump_every_ = 0;
  std::vector<std::filesystem::path> last_states_;
};

}  // namespace md_driver
