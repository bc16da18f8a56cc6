#include "outputs.hpp"

#include <ergodyn/run/folder.hpp>

#include <set>

namespace ergodyn::driver {

namespace fs = std::filesystem;

using detail::same_path;

void check_output(const Flags& flags, const std::string& output, const std::string& input) {
  const fs::path path = fs::absolute(flags.text(output));
  const fs::path out = flags.text("out");
  const bool in_out = same_path(path.parent_path(), out);
  require(!fs::is_directory(path) && path.has_filename() &&
              (in_out || ::access(path.parent_path().c_str(), W_OK) == 0),
          "cannot write ", path.string(),
          ": it must name a file, in a folder that exists and can be written");
  const std::set<fs::path> endings{".csv", ".json", ".toml", ".png", ".xdmf", ".part"};
  const std::set<fs::path> names{detail::files::checkpoint, detail::files::previous_checkpoint,
                                 detail::files::fields, ".lock"};
  require(!same_path(path, out) &&
              !(in_out && (endings.contains(path.extension()) || names.contains(path.filename()))),
          "cannot write ", path.string(), ": the run keeps such names for its own files");
  require(!flags.given(input) || !same_path(path, flags.text(input)), "--", output,
          " names the file of --", input, ", which a resumed run would need");
  require(!fs::exists(path) || flags.on("overwrite") ||
              (flags.on("resume") && detail::holds_run(out) && flags.as_in_file(output)),
          path.string(), " exists: choose another name, or --overwrite it");
}

}  // namespace ergodyn::driver
