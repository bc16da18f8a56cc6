// The checksum (the "seal") at the end of a checkpoint file. It is appended after HDF5's own end of
// file, where HDF5 ignores it. HDF5 can crash on damaged input, so the checksum is verified before
// HDF5 opens the file.
//
// The seal is "\nergodyn checksum ", 16 hex digits and "\n". The digits are scramble(length) plus
// hash_words of all earlier bytes, taken as 64-bit words and padded with zeros.
#pragma once

#include <ergodyn/core/hash.hpp>
#include <ergodyn/io/detail/file.hpp>

namespace ergodyn::detail {

inline constexpr std::string_view seal_mark = "\nergodyn checksum ";
inline constexpr Index seal_length = std::ssize(seal_mark) + 16 + 1;  // digits and '\n'

/// The seal of the first `length` bytes of a file.
inline std::string compute_seal(const File& file, Index length) {
  constexpr Index block = Index{1} << 22;
  std::uint64_t hash = scramble(to_size(length));
  for (Index done = 0; done < length; done += block) {
    std::string bytes = file.read({done, std::min(block, length - done)});
    bytes.resize((bytes.size() + 7) / 8 * 8);
    hash += hash_words(0, to_size(done / 8), bytes.data(), bytes.size() / 8, 8);
  }
  return concat(seal_mark, hex(hash), '\n');
}

/// Appends a seal to a finished file.
inline void seal(const std::filesystem::path& path) {
  const File file(path, O_RDWR | O_APPEND);
  file.write(compute_seal(file, file.size()));
}

/// Whether the file ends in a seal, which may be wrong.
inline bool has_seal(const std::filesystem::path& path) {
  const File file(path, O_RDONLY);
  return file.read({std::max<Index>(file.size() - seal_length, 0), seal_length})
      .starts_with(seal_mark);
}

/// Says why the file's seal is missing or wrong; returns "" if it is right.
inline std::string seal_error(const std::filesystem::path& path) {
  if (!has_seal(path)) return "it has no checksum, so it is cut short, damaged or not ergodyn's";
  const File file(path, O_RDONLY);
  const Index length = file.size() - seal_length;
  if (file.read({length, seal_length}) != compute_seal(file, length))
    return "it is damaged: its checksum does not match";
  return {};
}

}  // namespace ergodyn::detail
