#pragma once

#include <filesystem>

namespace ergodyn::driver {

/// examples/common/plotting.py and the driver's own plot.py. The build compiles them in.
extern const char* const plotting_module;
extern const char* const plot_script;

/// Leaves both scripts in the folder's plot/, where a user can change them, and runs them.
void plot(const std::filesystem::path& folder);

}  // namespace ergodyn::driver
