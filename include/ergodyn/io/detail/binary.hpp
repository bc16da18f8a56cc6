// Helpers for binary file formats: integers to and from bytes in either byte order, and the CRC-32
// checksum.
#pragma once

#include <array>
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

/// The CRC-32 of zlib and Ethernet (reflected polynomial 0xedb88320), by a lookup table.
inline std::uint32_t crc32(std::string_view bytes) {
  static constexpr auto table = [] {
    std::array<std::uint32_t, 256> entries{};
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      std::uint32_t rest = byte;
      for (int bit = 0; bit < 8; ++bit) rest = (rest >> 1U) ^ ((rest & 1U) * 0xedb88320U);
      entries[byte] = rest;
    }
    return entries;
  }();
  std::uint32_t crc = ~0U;
  for (const char byte : bytes)
    crc = table[(crc ^ static_cast<unsigned char>(byte)) & 0xffU] ^ (crc >> 8U);
  return ~crc;
}

}  // namespace ergodyn::detail
