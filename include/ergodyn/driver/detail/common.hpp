// The steps that the programs of models (driver.cpp) share with the programs that have no
// checkpoint (program.cpp): the common flags, the help, and the choice of the output folder.
#pragma once

#include <ergodyn/driver/program.hpp>

namespace ergodyn::driver::detail {

// The library's private names are also spelled `detail::` in this folder.
using namespace ergodyn::detail;

/// --config, --out and --overwrite, for the program of that name.
std::vector<Flag> folder_flags(const std::string& program);
/// --dry-run and --plot.
std::vector<Flag> dry_run_and_plot_flags();
/// --quiet, --help and --version.
std::vector<Flag> printing_flags();

/// The line that --version prints. The version is the library's.
std::string version_line(const std::string& program);
/// The last section of --help, or nothing if there are no examples.
std::string examples_section(const std::string& examples);

/// The folder for a run without --out, among NAME, NAME-2 and so on: the first that is free for a
/// new run, and the last that is taken for --resume and --overwrite.
std::filesystem::path default_folder(const std::string& name, bool new_run);

/// Throws an InputError if --overwrite, or --resume with no checkpoint, would remove a file that
/// one of the `known` flags names.
void require_inputs_survive(const Flags& flags, const std::vector<Flag>& known);

}  // namespace ergodyn::driver::detail
