#include <ergodyn/core/version.hpp>
#include <ergodyn/driver/detail/common.hpp>

#include <iostream>

namespace ergodyn::driver {

namespace fs = std::filesystem;

namespace detail {

std::vector<Flag> folder_flags(const std::string& program) {
  return {{"config", "FILE", "",
           "a TOML file whose keys are the names of these flags; the command line overrides it, "
           "and its paths are relative to it"},
          {"out", "DIR", program + "-out",
           "the run's folder; the default gets a number if it is taken"},
          {"overwrite", "", "", "replace the run that the folder holds"}};
}

std::vector<Flag> dry_run_and_plot_flags() {
  return {{"dry-run", "", "",
           "check all input and write a summary with the memory needed, but run nothing"},
          {"plot", "", "", "draw plot.png; needs matplotlib and h5py"}};
}

std::vector<Flag> printing_flags() {
  return {{"quiet", "", "", "print nothing but errors and warnings"},
          {"help", "", "", "print this help"},
          {"version", "", "", "print the version"}};
}

fs::path default_folder(const std::string& name, bool new_run) {
  fs::path last = name;
  for (int number = 1;; ++number) {
    fs::path folder = number == 1 ? name : concat(name, '-', number);
    const bool in_use = new_run && launcher_ranks() < 2 && fs::exists(folder / ".lock") &&
                        !File(folder / ".lock", O_RDWR).try_lock();
    if (!holds_run(folder) && !in_use) return new_run ? folder : last;
    last = folder;
  }
}

std::string version_line(const std::string& program) {
  return concat(program, program.starts_with("ergodyn") ? " " : ", built with ergodyn ", version,
                '\n');
}

std::string examples_section(const std::string& examples) {
  return examples.empty() ? "" : "\nExamples:\n" + examples;
}

namespace {

/// A file or folder, whatever the path that leads to it: its device and inode.
using FileIdentity = std::pair<dev_t, ino_t>;

std::optional<FileIdentity> identity_of(const fs::path& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return {};
  return FileIdentity(status.st_dev, status.st_ino);
}

/// The files that a run removes from a folder and from its points: under --overwrite all its own,
/// and under --resume those of a run that has no checkpoint, and so starts afresh.
std::vector<fs::path> files_to_remove(const fs::path& folder, bool overwrite) {
  std::vector<fs::path> folders = ergodyn::detail::point_folders(folder);
  if (overwrite || folders.empty()) folders.push_back(folder);
  std::vector<fs::path> all;
  for (const fs::path& run : folders) {
    if (!overwrite && !ergodyn::detail::last_checkpoint(run).empty()) continue;
    for (const std::string& name : claimed_files(run)) {
      for (const std::string& file : matching_files(run, name)) all.push_back(run / file);
    }
  }
  return all;
}

}  // namespace

void require_inputs_survive(const Flags& flags, const std::vector<Flag>& known) {
  const bool overwrite = flags.on("overwrite");
  if (!overwrite && !(flags.given("resume") && flags.on("resume"))) return;
  for (const Flag& flag : known) {
    if (!flag.argument.starts_with("FILE") || !flags.given(flag.name)) continue;
    const std::vector<fs::path> paths = flags.paths(flag.name);
    // A folder among FILES stands for the files in it.
    std::set<FileIdentity> inputs;
    for (const fs::path& path : paths) {
      const bool is_folder = flag.argument == "FILES" && fs::is_directory(path);
      for (const fs::path& file :
           is_folder ? ergodyn::detail::list_folder(path) : std::vector{path}) {
        if (const auto identity = identity_of(file)) inputs.insert(*identity);
      }
    }
    for (const fs::path& file : files_to_remove(flags.text("out"), overwrite)) {
      const auto identity = identity_of(file);
      // A FILE may be an output, which does not exist yet.
      const bool named = identity ? inputs.contains(*identity) : same_path(file, paths[0]);
      require(!named, "--", flag.name, " names ", file.string(), ", which ",
              overwrite ? "--overwrite" : "--resume with no checkpoint",
              " would remove: copy it out, or choose another folder");
    }
  }
}

}  // namespace detail

int run_program(const Program& program, const std::vector<std::string>& arguments,
                const std::function<int(const Flags&)>& body) {
  const std::string& name = program.name;
  try {
    const std::vector<Flag> known =
        program.flags + detail::folder_flags(name) + detail::printing_flags();
    Flags flags(known);
    flags.read_command_line(arguments);
    if (flags.on("help") || flags.on("version")) {
      std::cout << (flags.on("help")
                        ? concat(name, ": ", program.about,
                                 "\n\nFlags, with defaults in brackets:\n", Flags::help(known),
                                 detail::examples_section(program.examples))
                        : detail::version_line(name));
      return 0;
    }
    if (flags.given("config")) flags.read_toml(flags.text("config"));
    if (!flags.given("out"))
      flags.set("out", detail::default_folder(flags.text("out"), !flags.on("overwrite")).string());
    detail::require_inputs_survive(flags, program.flags);
    return body(flags);
  } catch (const std::exception& error) {
    std::cerr << concat(name, ": ", error.what(), '\n');
    return dynamic_cast<const InputError*>(&error) != nullptr ? 2 : 1;
  }
}

std::vector<std::string> with_plot(const Flags& flags, std::vector<std::string> files) {
  if (flags.on("plot")) files.emplace_back(detail::files::plot);
  return files;
}

void require_vacant(const fs::path& folder, bool overwrite) {
  require(overwrite || !detail::holds_run(folder), "the folder ", folder.string(),
          " holds an earlier run: choose another folder, or --overwrite it");
}

Output::Output(const fs::path& folder, bool overwrite, std::vector<std::string> files)
    : folder_(folder) {
  require_vacant(folder, overwrite);
  lock_.emplace(folder, overwrite ? IfExists::overwrite : IfExists::refuse);
  files.emplace_back(detail::files::summary);
  detail::require_no_foreign_files(folder, files);
  detail::remove_run(folder);
  detail::claim_files(folder, files);
}

void Output::write(const std::string& name, std::string_view text) const {
  write_text(folder_ / name, text);
}

}  // namespace ergodyn::driver
