// Reads and writes the TOML files that hold a program's flags: a user's configuration, and the
// resume.toml of a run. toml++ parses them; this turns each value into the text of a flag.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace ergodyn::driver::detail {

/// One `key = value` of a file.
struct TomlEntry {
  std::string where;  ///< "file, line n: ", to start a message with
  std::string key;
  /// As it would be typed after the flag: an array becomes a,b,c, and an array of arrays a,b;c,d.
  std::string value;
  std::vector<std::string> items;  ///< the elements of an array, or else the value alone
};

/// Returns the file's entries. Throws an InputError with the file, line and cause if it is not
/// valid TOML, or if a value is one that no flag takes, such as a table.
std::vector<TomlEntry> read_flat_toml(const std::filesystem::path& file);

/// Returns `text` as a TOML string, with its quotes, which `read_flat_toml` reads back unchanged.
std::string toml_string(const std::string& text);

}  // namespace ergodyn::driver::detail
