// The bytes of the links in a gauge file, and their checksums. ILDG and NERSC agree on the bytes:
// four links per site, with x varying fastest, and each link a complex matrix, row by row. The last
// row follows from the others, and may be left out.
//
// In memory, a link is the components of its group: the quaternion for SU(2), and the first two
// rows for SU(3).
#pragma once

#include <ergodyn/core/index.hpp>

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace ergodyn::detail::gauge {

/// A link from a file or from the user may be this far from the group.
inline constexpr double unitarity_tolerance = 1e-4;

/// The number of components of a link of SU(2) or SU(3) in memory.
constexpr int components_of(int colours) { return colours == 2 ? 4 : 12; }

/// Converts a word of 32 or 64 bits between this machine's byte order and a file's.
template <class Word>
Word in_byte_order(Word word, bool big_endian) {
  if (big_endian == (std::endian::native == std::endian::big)) return word;
  if constexpr (sizeof(Word) == 4) {
    return __builtin_bswap32(word);
  } else {
    return __builtin_bswap64(word);
  }
}

template <class Word>
Word word_at(const char* bytes, bool big_endian) {
  Word word = 0;
  std::memcpy(&word, bytes, sizeof(Word));
  return in_byte_order(word, big_endian);
}

/// The CRC-32 of zlib, of a multiple of eight bytes. Table k holds the remainder of a byte that k
/// zero bytes follow, so that the look-ups for eight bytes do not wait for each other.
inline std::uint32_t crc32_of_words(std::string_view bytes) {
  static constexpr auto tables = [] {
    constexpr std::uint32_t polynomial = 0xedb88320U;
    std::array<std::array<std::uint32_t, 256>, 8> entries{};
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      std::uint32_t rest = byte;
      for (auto& table : entries) {
        for (int bit = 0; bit < 8; ++bit) rest = (rest >> 1U) ^ ((rest & 1U) * polynomial);
        table[byte] = rest;
      }
    }
    return entries;
  }();
  std::uint32_t crc = ~0U;
  for (std::size_t at = 0; at < bytes.size(); at += 8) {
    const std::uint64_t word = word_at<std::uint64_t>(bytes.data() + at, false) ^ crc;
    const auto part = [&](unsigned k) { return tables[7 - k][(word >> (8 * k)) & 0xffU]; };
    crc = part(7) ^ part(6) ^ part(5) ^ part(4) ^ part(3) ^ part(2) ^ part(1) ^ part(0);
  }
  return ~crc;
}

/// Accumulates the checksums of both formats, site by site. They cover only the stored rows.
struct Checksums {
  std::uint32_t nersc = 0;  ///< the sum of all 32-bit words
  /// XORs of the sites' CRC-32s, each rotated by the site's index modulo 29, and modulo 31.
  std::array<std::uint32_t, 2> scidac{};

  void add_site(Index number, std::string_view bytes, bool big_endian) {
    std::uint32_t sum = 0;
    for (std::size_t at = 0; at < bytes.size(); at += 4)
      sum += word_at<std::uint32_t>(bytes.data() + at, big_endian);
    nersc += sum;
    const std::uint32_t crc = crc32_of_words(bytes);
    scidac[0] ^= std::rotl(crc, static_cast<int>(number % 29));
    scidac[1] ^= std::rotl(crc, static_cast<int>(number % 31));
  }
};

/// The real and imaginary parts of a 2×2 or 3×3 matrix, row by row.
using MatrixReals = std::array<double, 18>;

/// The full matrix of a link. The third row of SU(3) is the conjugate cross product of the others.
inline MatrixReals matrix_of(const double* x, int colours) {
  if (colours == 2) return {x[0], x[3], x[2], x[1], -x[2], x[1], x[0], -x[3]};
  MatrixReals matrix{};
  std::memcpy(matrix.data(), x, 12 * sizeof(double));
  const double* const y = x + 6;
  for (std::size_t column = 0; column < 6; column += 2) {
    const std::size_t j = (column + 2) % 6;
    const std::size_t k = (column + 4) % 6;
    matrix[12 + column] = x[j] * y[k] - x[j + 1] * y[k + 1] - x[k] * y[j] + x[k + 1] * y[j + 1];
    matrix[13 + column] = x[k] * y[j + 1] + x[k + 1] * y[j] - x[j] * y[k + 1] - x[j + 1] * y[k];
  }
  return matrix;
}

/// How far a link is from having orthonormal rows.
inline double unitarity_error(const double* x, int colours) {
  if (colours == 2) return std::abs(x[0] * x[0] + x[1] * x[1] + x[2] * x[2] + x[3] * x[3] - 1);
  const double* const y = x + 6;
  double xx = 0;
  double yy = 0;
  double real = 0;
  double imaginary = 0;
  for (int i = 0; i < 6; i += 2) {
    xx += x[i] * x[i] + x[i + 1] * x[i + 1];
    yy += y[i] * y[i] + y[i + 1] * y[i + 1];
    real += x[i] * y[i] + x[i + 1] * y[i + 1];
    imaginary += x[i] * y[i + 1] - x[i + 1] * y[i];
  }
  return std::abs(xx - 1) + std::abs(yy - 1) + std::abs(real) + std::abs(imaginary);
}

/// How a file stores one link.
struct LinkEncoding {
  int colours = 0;  ///< 2 or 3
  int width = 0;    ///< bytes per real number, 4 or 8
  int rows = 0;     ///< matrix rows that hold data: `colours`, or one less
  int padding = 0;  ///< unused rows after those
  bool big_endian = true;

  Index link_bytes() const { return Index{2} * colours * (rows + padding) * width; }
  Index site_bytes() const { return 4 * link_bytes(); }

  /// Decodes the link at `bytes` into its components `x`. Returns whether it is in the group.
  bool decode(const char* bytes, double* x) const {
    MatrixReals stored{};
    width == 8 ? read_reals<double, std::uint64_t>(bytes, stored)
               : read_reals<float, std::uint32_t>(bytes, stored);
    if (colours == 2) {
      const double quaternion[] = {stored[0], stored[3], stored[2], stored[1]};
      std::memcpy(x, quaternion, sizeof(quaternion));
    } else {
      std::memcpy(x, stored.data(), 12 * sizeof(double));
    }
    double error = unitarity_error(x, colours);
    if (rows == colours) {
      const MatrixReals expected = matrix_of(x, colours);
      for (std::size_t i = reals() - to_size(2 * colours); i < reals(); ++i)
        error += std::abs(stored[i] - expected[i]);
    }
    return error < unitarity_tolerance;
  }

  /// Encodes the link with components `x` at `bytes`.
  void encode(const double* x, char* bytes) const {
    const MatrixReals matrix = matrix_of(x, colours);
    width == 8 ? write_reals<double, std::uint64_t>(matrix, bytes)
               : write_reals<float, std::uint32_t>(matrix, bytes);
  }

  /// The real numbers per link that hold data.
  std::size_t reals() const { return to_size(2 * colours * rows); }

  template <class Real, class Word>
  void read_reals(const char* bytes, MatrixReals& matrix) const {
    for (std::size_t i = 0, count = reals(); i < count; ++i)
      matrix[i] = std::bit_cast<Real>(word_at<Word>(bytes + i * sizeof(Word), big_endian));
  }

  template <class Real, class Word>
  void write_reals(const MatrixReals& matrix, char* bytes) const {
    for (std::size_t i = 0, count = reals(); i < count; ++i) {
      const Word word =
          in_byte_order(std::bit_cast<Word>(static_cast<Real>(matrix[i])), big_endian);
      std::memcpy(bytes + i * sizeof(Word), &word, sizeof(Word));
    }
  }
};

}  // namespace ergodyn::detail::gauge
