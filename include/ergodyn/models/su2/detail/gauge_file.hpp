// What ILDG and NERSC files share: 2×2 complex matrices, row by row, four a site, x fastest.
#pragma once

#include <ergodyn/core/array.hpp>
#include <ergodyn/core/math.hpp>
#include <ergodyn/io/detail/binary.hpp>
#include <ergodyn/io/text.hpp>
#include <ergodyn/models/su2/parameters.hpp>

#include <bit>
#include <optional>
#include <vector>

namespace ergodyn::detail::gauge {

using Quaternion = Array<double, 4>;

/// The checksums of both formats.
struct Checksums {
  std::uint32_t nersc = 0;     ///< the sum of the 32-bit words
  std::uint32_t scidac_a = 0;  ///< each site's CRC, turned by its number modulo 29, and 31
  std::uint32_t scidac_b = 0;

  void add_site(Index number, std::string_view bytes, bool big_endian) {
    for (std::size_t i = 0; i < bytes.size(); i += 4)
      nersc += static_cast<std::uint32_t>(unsigned_from(bytes.substr(i, 4), big_endian));
    const std::uint32_t crc = crc32(bytes);
    scidac_a ^= std::rotl(crc, static_cast<int>(number % 29));
    scidac_b ^= std::rotl(crc, static_cast<int>(number % 31));
  }
};

/// What a file's header says.
struct GaugeHeader : GaugeFileInfo {
  Range data{};
  int width = 0;  ///< of a number, in bytes; 0 if it does not say
  int reals = 8;  ///< stored for a link
  int rows = 2;   ///< that mean something
  std::optional<bool> big_endian = true;
  std::optional<std::uint32_t> nersc_sum{};
  std::optional<std::array<std::uint32_t, 2>> scidac_sums{};
  std::optional<double> plaquette{};
  std::optional<double> link_trace{};

  Index site_bytes() const { return Index{4} * reals * width; }

  /// The link at those bytes, if it is in SU(2).
  std::optional<Quaternion> decode(std::string_view bytes, bool big) const {
    const auto real = [&](int i) -> double {
      const std::uint64_t word =
          unsigned_from(bytes.substr(to_size(i * width), to_size(width)), big);
      return width == 8 ? math::bit_cast<double>(word)
                        : math::bit_cast<float>(static_cast<std::uint32_t>(word));
    };
    const Quaternion q{real(0), real(3), real(2), real(1)};
    double flaw = std::abs(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3] - 1);
    if (rows == 2)
      flaw += std::abs(real(4) + q[2]) + std::abs(real(5) - q[1]) + std::abs(real(6) - q[0]) +
              std::abs(real(7) + q[3]);
    return flaw < 1e-4 ? std::optional(q) : std::nullopt;
  }
};

/// Both rows, big-endian.
template <class Real>
void append_matrix(std::string& bytes, const Array<Real, 4>& q) {
  for (const Real real : {q[0], q[3], q[2], q[1], -q[2], q[1], q[0], -q[3]})
    append_big_endian(bytes, math::bit_cast<math::Bits<Real>>(real), sizeof(Real));
}

inline std::uint32_t parse_checksum(std::string_view text) {
  if (text.starts_with("0x") || text.starts_with("0X")) text.remove_prefix(2);
  std::uint32_t sum = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), sum, 16);
  require(parsed.ec == std::errc{} && parsed.ptr == text.data() + text.size(), "its checksum is '",
          text.substr(0, 40), "', which is not 32 bits in hex");
  return sum;
}

/// The number after the first such key in a free text, as in "beta = 2.3," or "beta 2.3".
inline std::optional<double> number_after(const std::string& text, const std::string& key) {
  const std::size_t at = text.find(key);
  const std::size_t begin =
      at == std::string::npos ? at : text.find_first_not_of(" =", at + key.size());
  if (begin == std::string::npos) return {};
  const std::optional<double> number =
      parse_number(text.substr(begin, text.find_first_of(" ,\r\n", begin) - begin));
  return number && *number >= 0 && *number < 1e15 ? number : std::nullopt;
}

/// What a file that is being written records.
struct GaugeRecord : GaugeFileInfo {
  int width;
  double plaquette;
  double link_trace;
};

}  // namespace ergodyn::detail::gauge
