// The checksum at the end of a checkpoint file. It is appended after HDF5's own end of
// file, where HDF5 ignores it. HDF5 can crash on damaged input, so the checksum is verified before
// HDF5 opens the file.
//
// The checksum is "\nergodyn checksum ", 16 hex digits and "\n". The digits are scramble(length)
// plus hash_words of all earlier bytes, taken as 64-bit words and padded with zeros.
#pragma once

#include <ergodyn/core/hash.hpp>
#include <ergodyn/io/detail/file.hpp>

namespace ergodyn::detail {

inline constexpr std::string_view checksum_mark = "\nergodyn checksum ";
inline constexpr Index checksum_length = std::ssize(checksum_mark) + 16 + 1;  // digits and '\n'

/// The checksum of the first `length` bytes of a file.
inline std::string checksum_text(const File& file, Index length) {
  constexpr Index block = Index{1} << 22;
  std::uint64_t hash = scramble(to_size(length));
  for (Index done = 0; done < length; done += block) {
    std::string bytes = file.read({done, std::min(block, length - done)});
    bytes.resize((bytes.size() + 7) / 8 * 8);
    hash += hash_words(0, to_size(done / 8), bytes.data(), bytes.size() / 8, 8);
  }
  return concat(checksum_mark, hex(hash), '\n');
}

/// Appends a checksum to a finished file.
inline void append_checksum(const std::filesystem::path& path) {
  const File file(path, O_RDWR | O_APPEND);
  file.write(checksum_text(file, file.size()));
}

/// Whether the file ends in a checksum, which may be wrong.
inline bool has_checksum(const std::filesystem::path& path) {
  const File file(path, O_RDONLY);
  return file.read({std::max<Index>(file.size() - checksum_length, 0), checksum_length})
      .starts_with(checksum_mark);
}

/// Says why the file's checksum is missing or wrong; returns "" if it is right.
inline std::string checksum_error(const std::filesystem::path& path) {
  if (!has_checksum(path))
    return "it has no checksum, so it is cut short, damaged or not ergodyn's";
  const File file(path, O_RDONLY);
  const Index length = file.size() - checksum_length;
  if (file.read({length, checksum_length}) != checksum_text(file, length))
    return "it is damaged: its checksum does not match";
  return {};
}

}  // namespace ergodyn::detail
