// A driver's flags, from the command line and from TOML files with the same names.
#pragma once

#include <ergodyn/core/index.hpp>

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ergodyn::driver {

struct Flag {
  std::string name;
  /// Shown in the help. Empty makes a switch, FILE and DIR a path, and a|b a choice.
  std::string argument;
  std::string fallback;
  std::string help;
  /// If it is given, those are not taken from a file of lower priority.
  std::vector<std::string> replaces{};
  /// Its value may stand alone on the command line.
  bool bare = false;
};

/// Every method throws an InputError that names the flag and what it takes.
class Flags {
 public:
  explicit Flags(std::vector<Flag> known) : known_(std::move(known)) {}

  void read_command_line(const std::vector<std::string>& words);
  /// Takes the flags that are not given yet, so files are read in order of priority.
  void read_toml(const std::filesystem::path& file);

  bool given(const std::string& name) const { return given_.contains(name); }
  void set(const std::string& name, const std::string& value) { given_[name] = value; }

  /// Sets a flag that is not given yet.
  void suggest(const std::string& name, const std::string& value) { given_.emplace(name, value); }
  /// Whether this path is the one in the file that was read last.
  bool as_in_file(const std::string& name) const;

  const std::string& text(const std::string& name) const;
  bool on(const std::string& name) const { return text(name) == "true"; }
  double number(const std::string& name) const;
  std::optional<double> number_if_given(const std::string& name) const;
  Index count(const std::string& name) const;
  /// The cells of a,b;c,d, or of TOML's [[a, b], [c, d]], or of none. Each row must be one of those
  /// widths.
  std::vector<std::vector<std::string>> rows(const std::string& name,
                                             const std::vector<std::size_t>& widths) const;
  /// Likewise, of finite numbers.
  std::vector<std::vector<double>> numbers(const std::string& name,
                                           const std::vector<std::size_t>& widths) const;
  std::uint64_t seed(const std::string& name) const;

  /// The help for some of the flags.
  static std::string help(const std::vector<Flag>& flags);
  /// Those of `flags` that were given, as a TOML file.
  std::string toml(const std::vector<Flag>& flags) const;

 private:
  const Flag& find(std::string name, const std::string& where) const;

  std::vector<Flag> known_;
  std::map<std::string, std::string> given_;
  std::map<std::string, std::string> in_file_;
};

}  // namespace ergodyn::driver
