// A checksum of a whole file, appended to it. HDF5 ignores what follows its own end, and is not
// safe on damaged input, so a sealed file is verified before HDF5 sees it.
#pragma once

#include <ergodyn/core/detail/hash.hpp>
#include <ergodyn/io/detail/file.hpp>

namespace ergodyn::detail {

inline constexpr std::string_view seal_mark = "\nergodyn checksum ";
inline constexpr Index seal_length = std::ssize(seal_mark) + 17;

inline std::string seal_of(const File& file, Index length) {
  constexpr Index block = Index{1} << 22;
  std::uint64_t hash = scramble(to_size(length));
  for (Index done = 0; done < length; done += block) {
    std::string bytes = file.read({done, std::min(block, length - done)});
    bytes.resize((bytes.size() + 7) / 8 * 8);
    hash += hash_words(0, to_size(done / 8), bytes.data(), bytes.size() / 8, 8);
  }
  return concat(seal_mark, hex(hash), '\n');
}

inline void seal(const std::filesystem::path& path) {
  const File file(path, O_RDWR | O_APPEND);
  file.write(seal_of(file, file.size()));
}

/// Whether the file ends in a checksum, right or not.
inline bool has_seal(const std::filesystem::path& path) {
  const File file(path, O_RDONLY);
  return file.read({std::max<Index>(file.size() - seal_length, 0), seal_length})
      .starts_with(seal_mark);
}

/// Why the file cannot be trusted; empty if it can.
inline std::string flaw_in_sealed(const std::filesystem::path& path) {
  if (!has_seal(path)) return "it has no checksum, so it is cut short, damaged or not ergodyn's";
  const File file(path, O_RDONLY);
  const Index length = file.size() - seal_length;
  if (file.read({length, seal_length}) != seal_of(file, length))
    return "it is damaged: its checksum does not match";
  return {};
}

}  // namespace ergodyn::detail
