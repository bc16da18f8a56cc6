// The list of every reader of users' files, with sample inputs. Both seeded.cpp and the fuzzer
// damage the samples, and check that a reader then either succeeds or throws an InputError.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

struct Reader {
  std::string name;
  std::vector<std::string> seeds;  ///< small files that the reader accepts
  /// Reads a file. Whatever the file holds, it must return or throw an InputError.
  void (*read)(const std::filesystem::path& file);
  /// The places where the first seed states a count, which a test replaces with absurd ones. Each
  /// is a piece of the seed with the count in braces, as in "{2} atoms".
  std::vector<std::string> counts{};
};

std::vector<Reader> all_readers();
