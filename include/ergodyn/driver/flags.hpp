// The flags of a command-line program, and their values. A value comes from the command line, or
// else from a TOML file whose keys are the flags' names, or else from the flag's default.
#pragma once

#include <ergodyn/core/index.hpp>

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

/// The framework for command-line programs. It needs the target ergodyn::driver.
namespace ergodyn::driver {

/// The declaration of one flag.
struct Flag {
  std::string name;  ///< without the leading dashes, as in "seed-radius"
  /// The value's placeholder in the help. An empty one makes the flag a switch, "a|b" a choice, and
  /// "FILE" or "DIR" a path, which in a TOML file is relative to that file. "FILES" takes any
  /// number of paths: the words after the flag, which may be repeated, or a list in a TOML file.
  std::string argument;
  std::string default_value;  ///< as it would be typed; empty if there is none, or it is derived
  std::string help;           ///< what the flag sets, for `--help`
  /// The flag's alternatives: if it is given, a file of lower priority does not supply those.
  std::vector<std::string> replaces{};
};

/// Returns the first list of flags followed by the second.
std::vector<Flag> operator+(std::vector<Flag> flags, const std::vector<Flag>& more);

/// The values of a program's flags. Every function throws an InputError, which names the flag and
/// what it takes, if a value is of the wrong kind or the flag is unknown.
class Flags {
 public:
  /// Starts with none of the `known` flags given.
  explicit Flags(std::vector<Flag> known) : known_(std::move(known)) {}

  /// Reads the arguments that follow the program's name. Arguments that belong to no flag are the
  /// values of the `positional` flags, in that order. Returns the names of those that got one.
  std::vector<std::string> read_command_line(const std::vector<std::string>& arguments,
                                             const std::vector<std::string>& positional = {});
  /// Reads a TOML file. Flags that are already given keep their values, so read the most important
  /// source first.
  void read_toml(const std::filesystem::path& file);

  /// Whether the flag has a value other than by default.
  bool given(const std::string& name) const { return given_.contains(name); }
  /// Gives the flag a value, replacing any that it has.
  void set(const std::string& name, const std::string& value) { given_[name] = value; }
  /// Gives the flag a value, unless it is already given.
  void suggest(const std::string& name, const std::string& value) { given_.emplace(name, value); }
  /// Whether a flag names the same path as in the file that was read last. When a run is resumed,
  /// that file is its resume.toml.
  bool as_in_file(const std::string& name) const;

  /// The flag's value as text, or its default. For a flag that takes FILES, use `paths`.
  const std::string& text(const std::string& name) const;
  /// The paths of a flag that takes FILES, FILE or DIR; none if it is not given.
  std::vector<std::filesystem::path> paths(const std::string& name) const;
  /// The names of the flags that take FILE or FILES.
  std::vector<std::string> file_flags() const;
  /// Whether a switch is on.
  bool on(const std::string& name) const { return text(name) == "true"; }
  /// The flag's value as a number.
  double number(const std::string& name) const;
  /// The flag's value as a number, or nothing if the flag is not given.
  std::optional<double> number_if_given(const std::string& name) const;
  /// The flag's value as a whole number, which may be written 1e6.
  Index count(const std::string& name) const;
  /// The cells of a table that is written "a,b;c,d", in TOML `[[a, b], [c, d]]`, or "none". The
  /// number of cells in each row must be one of the `widths`.
  std::vector<std::vector<std::string>> rows(const std::string& name,
                                             const std::vector<std::size_t>& widths) const;
  /// The cells of a table as `rows` reads it, each of which must be a finite number.
  std::vector<std::vector<double>> numbers(const std::string& name,
                                           const std::vector<std::size_t>& widths) const;

  /// The lines of `--help` for these flags.
  static std::string help(const std::vector<Flag>& flags);
  /// The text of a TOML file with those of `flags` that are given. Its paths are absolute.
  std::string toml(const std::vector<Flag>& flags) const;

 private:
  const Flag& find(std::string name, const std::string& where) const;

  std::vector<Flag> known_;
  std::map<std::string, std::string> given_;
  std::map<std::string, std::string> in_last_file_;
};

}  // namespace ergodyn::driver
