// The readers of users' files, as the seeded tests and the fuzzer both take them.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

struct Reader {
  std::string name;
  std::vector<std::string> seeds;  ///< small files that it accepts
  /// Whatever the file holds, it returns or throws an InputError.
  void (*read)(const std::filesystem::path& file);
  /// The counts in the first seed, each in {} among the text around it.
  std::vector<std::string> counts{};
};

std::vector<Reader> all_readers();
