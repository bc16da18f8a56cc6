#include <ergodyn/driver/detail/common.hpp>
#include <ergodyn/driver/detail/spawn.hpp>

#include <cstdlib>

namespace ergodyn::driver {
namespace detail {

// The texts of plotting.py and of the program's own script. cmake/driver.cmake compiles them in.
extern const char* const plotting_module;
extern const char* const plot_script;

}  // namespace detail
namespace {

bool succeeds(const std::vector<std::string>& command) {
  const detail::Child child = detail::spawn(command);
  return child.error == 0 && detail::wait_for(child) == 0;
}

/// The first Python on the path is often not the one that the system's packages are for.
std::string python_that_plots() {
  const char* const chosen = std::getenv("ERGODYN_PYTHON");
  const std::vector<std::string> pythons =
      chosen != nullptr ? std::vector<std::string>{chosen}
                        : std::vector<std::string>{"python3", "/usr/bin/python3"};
  for (const std::string& python : pythons) {
    const char* const test =
        "import sys, importlib.util as u; sys.exit(not (u.find_spec('matplotlib') and "
        "u.find_spec('h5py')))";
    if (succeeds({python, "-c", test})) return python;
  }
  throw RunError(
      "the results are saved, but --plot needs a Python with matplotlib and h5py: install "
      "python3-matplotlib and python3-h5py, or set ERGODYN_PYTHON");
}

}  // namespace

void plot(const std::filesystem::path& folder) {
  const std::filesystem::path scripts = std::filesystem::absolute(folder) / "plot";
  std::filesystem::create_directories(scripts);
  for (const auto& [name, text] : {std::pair{"plotting.py", detail::plotting_module},
                                   std::pair{"plot.py", detail::plot_script}}) {
    if (!std::filesystem::exists(scripts / name)) write_text(scripts / name, text);
  }
  if (!succeeds({python_that_plots(), "-B", (scripts / "plot.py").string(),
                 scripts.parent_path().string()})) {
    throw RunError("the results are saved, but " + (scripts / "plot.py").string() + " failed");
  }
}

}  // namespace ergodyn::driver
