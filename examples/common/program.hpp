// What all the programs share, whether or not they run a model: some flags, and their folder.
#pragma once

#include <ergodyn/run/folder.hpp>

#include <functional>

#include "flags.hpp"
#include "launcher.hpp"

namespace ergodyn::driver {

std::vector<Flag> operator+(std::vector<Flag> flags, const std::vector<Flag>& more);

/// --config, --out and --overwrite, of ergodyn-NAME.
std::vector<Flag> folder_flags(const std::string& name);
/// --dry-run and --plot.
std::vector<Flag> trial_flags();
/// --quiet, --help and --version.
std::vector<Flag> speech_flags();

/// Without --out, a new run takes the first free name, and --resume and --overwrite the last taken.
std::filesystem::path default_folder(const std::string& name, bool new_run);

/// A program with no checkpoint.
struct Program {
  std::string name;
  std::string about;
  std::string examples;
  std::vector<Flag> flags;
};

/// Reads the words and any configuration, settles --out, and returns what `body` does; or 2 after
/// bad input, and 1 after another error.
int run_program(const Program& program, const std::vector<std::string>& words,
                const std::function<int(const Flags&)>& body);

/// Those files, and plot.png if --plot is on.
std::vector<std::string> with_plot(const Flags& flags, std::vector<std::string> files);

/// Throws an InputError if --overwrite would remove a file that one of the `known` flags names.
void require_inputs_survive(const Flags& flags, const std::vector<Flag>& known);

/// Throws an InputError if the folder holds a run, unless that may be replaced.
void require_vacant(const std::filesystem::path& folder, bool overwrite);

/// Holds the folder of such a program, with any earlier run removed and those files noted as its
/// own.
class Output {
 public:
  Output(const std::filesystem::path& folder, bool overwrite, std::vector<std::string> files);

  const std::filesystem::path& folder() const { return folder_; }
  void write(const std::string& name, std::string_view text) const {
    detail::replace_text(folder_ / name, text);
  }

 private:
  std::filesystem::path folder_;
  std::optional<detail::FolderLock> lock_;
};

}  // namespace ergodyn::driver
