// The part of TOML that a list of flags needs: keys with numbers, strings, booleans and arrays.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace ergodyn::driver {

struct TomlEntry {
  std::string where;  ///< "file, line n: ", to start a message with
  std::string key;
  std::string value;  ///< as it would be typed after the flag: an array becomes a,b,c, and one of
                      ///< arrays a,b;c,d
};

/// Words need no quotes. Anything outside that part of TOML is refused with file, line and cause.
std::vector<TomlEntry> read_flat_toml(const std::filesystem::path& file);

std::string toml_string(const std::string& text);

}  // namespace ergodyn::driver
