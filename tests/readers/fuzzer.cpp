// A libFuzzer target for the reader that the environment variable ERGODYN_READER names. It first
// writes that reader's sample files into the corpus folder, which is the last argument.
#include <ergodyn/core/error.hpp>

#include <cstdint>
#include <iostream>

#include "../support/folder.hpp"
#include "readers.hpp"

namespace {

Reader chosen() {
  const char* const name = std::getenv("ERGODYN_READER");
  std::string names;
  for (const Reader& reader : all_readers()) {
    if (name != nullptr && reader.name == name) return reader;
    names += ' ' + reader.name;
  }
  std::cerr << "ERGODYN_READER must be one of:" << names << '\n';
  std::exit(2);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are libFuzzer's
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  const std::filesystem::path corpus = (*argv)[*argc - 1];
  int number = 0;
  for (const std::string& seed : chosen().seeds) {
    if (std::filesystem::is_directory(corpus))
      std::ofstream(corpus / ("seed-" + std::to_string(++number)), std::ios::binary) << seed;
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t count) {
  static const Reader reader = chosen();
  static const TemporaryFolder folder;
  try {
    reader.read(folder.write("input", {reinterpret_cast<const char*>(bytes), count}));
  } catch (const ergodyn::InputError&) {
    // Any other exception is a finding.
  }
  return 0;
}
// NOLINTEND(readability-identifier-naming)
