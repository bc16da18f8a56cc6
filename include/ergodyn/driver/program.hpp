// The framework for a program that has no checkpoint, such as ergodyn-meter: flags, a configuration
// file, the exit status, and an output folder in which no file of the user's is ever replaced. The
// programs of models share the folder's rules. Link it with ergodyn::driver or ergodyn::workload.
#pragma once

#include <ergodyn/driver/flags.hpp>
#include <ergodyn/driver/launcher.hpp>
#include <ergodyn/run/detail/folder.hpp>

#include <functional>

namespace ergodyn::driver {

/// A command-line program with no checkpoint.
struct Program {
  std::string name;         ///< of the program; its messages and default folder start with it
  std::string about;        ///< one sentence for the top of --help
  std::string examples;     ///< lines for the end of --help, or nothing
  std::vector<Flag> flags;  ///< its own; all have --config, --out, --overwrite and --quiet
};

/// Reads the `arguments` and any configuration file, chooses the output folder, and returns what
/// `body` returns. If something throws, it prints the message and returns 2 for an InputError and 1
/// for any other.
int run_program(const Program& program, const std::vector<std::string>& arguments,
                const std::function<int(const Flags&)>& body);

/// Returns the names in `files`, and "plot.png" too if --plot is on.
std::vector<std::string> with_plot(const Flags& flags, std::vector<std::string> files);

/// Throws an InputError if `folder` holds an earlier run, unless `overwrite` allows replacing it.
void require_vacant(const std::filesystem::path& folder, bool overwrite);

/// A program's output folder, which is locked against other runs for as long as this object lives.
class Output {
 public:
  /// Locks the folder, removes an earlier run's files if `overwrite` allows it, and records `files`
  /// and summary.json as this run's own. Throws an InputError if the folder is in use, or if one of
  /// those names is taken by a file that no run wrote.
  Output(const std::filesystem::path& folder, bool overwrite, std::vector<std::string> files);

  /// The folder's path.
  const std::filesystem::path& folder() const { return folder_; }
  /// Writes one of the files. A failure throws a RunError, and leaves its earlier text in place.
  void write(const std::string& name, std::string_view text) const;

 private:
  std::filesystem::path folder_;
  std::optional<ergodyn::detail::FolderLock> lock_;
};

/// Draws plot.png in a finished run's folder. It leaves the Python scripts in the folder's plot/,
/// where a user can change them, and runs those. Throws a RunError if the plot cannot be drawn.
void plot(const std::filesystem::path& folder);

}  // namespace ergodyn::driver
