#include "program.hpp"

#include <ergodyn/core/version.hpp>

#include <iostream>

namespace ergodyn::driver {

namespace fs = std::filesystem;

std::vector<Flag> operator+(std::vector<Flag> flags, const std::vector<Flag>& more) {
  flags.insert(flags.end(), more.begin(), more.end());
  return flags;
}

std::vector<Flag> folder_flags(const std::string& name) {
  return {{"config", "FILE", "",
           "TOML with these flags' names; flags override it, and its paths are relative to it"},
          {"out", "DIR", concat("ergodyn-", name, "-out"),
           "the run's folder; the default gets a number if it is taken"},
          {"overwrite", "", "", "replace the run in the folder"}};
}

std::vector<Flag> trial_flags() {
  return {
      {"dry-run", "", "", "check all input, write the summary with the memory needed, run nothing"},
      {"plot", "", "", "draw plot.png; needs matplotlib and h5py"}};
}

std::vector<Flag> speech_flags() {
  return {{"quiet", "", "", "print nothing but errors and warnings"},
          {"help", "", "", "print this"},
          {"version", "", "", "print the version"}};
}

fs::path default_folder(const std::string& name, bool new_run) {
  fs::path last = name;
  for (int number = 1;; ++number) {
    fs::path folder = number == 1 ? name : concat(name, '-', number);
    const bool in_use = new_run && launcher_ranks() < 2 && fs::exists(folder / ".lock") &&
                        !detail::File(folder / ".lock", O_RDWR).try_lock();
    if (!detail::holds_run(folder) && !in_use) return new_run ? folder : last;
    last = folder;
  }
}

int run_program(const Program& program, const std::vector<std::string>& words,
                const std::function<int(const Flags&)>& body) {
  const std::string name = concat("ergodyn-", program.name);
  try {
    const std::vector<Flag> known = program.flags + folder_flags(program.name) + speech_flags();
    Flags flags(known);
    flags.read_command_line(words);
    if (flags.on("help") || flags.on("version")) {
      std::cout << (flags.on("help") ? concat(name, ": ", program.about,
                                              "\n\nFlags, with defaults in brackets:\n",
                                              Flags::help(known), "\nExamples:\n", program.examples)
                                     : concat(name, ' ', version, '\n'));
      return 0;
    }
    if (flags.given("config")) flags.read_toml(flags.text("config"));
    if (!flags.given("out"))
      flags.set("out", default_folder(flags.text("out"), !flags.on("overwrite")).string());
    require_inputs_survive(flags, program.flags);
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

void require_inputs_survive(const Flags& flags, const std::vector<Flag>& known) {
  if (!flags.on("overwrite")) return;
  const fs::path folder = flags.text("out");
  for (const Flag& flag : known) {
    if (flag.argument != "FILE" || !flags.given(flag.name)) continue;
    for (const std::string& name : detail::claimed_files(folder)) {
      for (const std::string& file : detail::files_named(folder, name))
        require(!detail::same_path(folder / file, flags.text(flag.name)), "--", flag.name,
                " names ", (folder / file).string(),
                ", which --overwrite would remove: copy it out, or choose another folder");
    }
  }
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
  detail::require_free(folder, files);
  detail::remove_run(folder);
  detail::claim_files(folder, files);
}

}  // namespace ergodyn::driver
