// Helpers for binary file formats: integers to and from bytes in either byte order.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace ergodyn::detail {

/// The unsigned integer stored in `bytes`, of which there are at most eight.
inline std::uint64_t unsigned_from(std::string_view bytes, bool big_endian = true) {
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i)
    value = value << 8U | static_cast<unsigned char>(bytes[big_endian ? i : bytes.size() - 1 - i]);
  return value;
}

/// Appends the lowest `width` bytes of `value`, the most significant first.
inline void append_big_endian(std::string& bytes, std::uint64_t value, int width) {
  while (width-- > 0) bytes += static_cast<char>(value >> (8 * width));
}

/// Views `count` values as bytes, in this machine's byte order.
template <class T>
std::string_view bytes_of(const T* values, std::size_t count = 1) {
  return {reinterpret_cast<const char*>(values), count * sizeof(T)};
}

}  // namespace ergodyn::detail
