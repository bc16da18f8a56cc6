#pragma once

#include <ergodyn/core/math.hpp>

#include <cstdint>

namespace ergodyn {

/// A sum in units of 2^-64. Each term is rounded once; after that the additions are of integers,
/// so their order cannot matter. Terms must be below 2^37 (1.4e11) and partial sums below 2^49
/// (5.6e14). Anything else, infinity and NaN included, makes the value NaN.
class FixedPointSum {
 public:
  FixedPointSum() = default;

  KOKKOS_FORCEINLINE_FUNCTION static FixedPointSum of(double term) { return split(term).carried(); }

  /// The sum of term(0) to term(count − 1), for count <= 1024. With one carry, it vectorises.
  template <class Term>
  KOKKOS_FORCEINLINE_FUNCTION static FixedPointSum of_run(int count, const Term& term) {
    FixedPointSum sum{};
    for (int i = 0; i < count; ++i) sum = sum.plus(split(term(i)));
    return sum.carried();
  }

  KOKKOS_FORCEINLINE_FUNCTION FixedPointSum operator+(const FixedPointSum& other) const {
    return plus(other).carried();
  }

  KOKKOS_FORCEINLINE_FUNCTION double value() const {
    if (invalid_ != 0) return math::bit_cast<double>(std::uint64_t{0x7ff8000000000000});
    return math::fma(static_cast<double>(static_cast<std::int64_t>(high_)), 0x1p-13,
                     static_cast<double>(low_) * 0x1p-64);
  }

 private:
  static constexpr unsigned low_bits = 51;

  KOKKOS_FORCEINLINE_FUNCTION FixedPointSum(std::uint64_t high, std::uint64_t low,
                                            std::uint64_t invalid)
      : high_(high), low_(low), invalid_(invalid) {}

  // Adding 1.5 × 2^k rounds to a multiple of 2^(k − 52), which is then the change in the bits.
  KOKKOS_FORCEINLINE_FUNCTION static FixedPointSum split(double term) {
    constexpr double high_offset = 0x1.8p39;
    constexpr double low_offset = 0x1.8p-12;
    const double high = term + high_offset;
    const double low = (term - (high - high_offset)) + low_offset;
    const std::uint64_t units = bits(high) - bits(high_offset);
    return {units, bits(low) - bits(low_offset), (units + (1ULL << 50U)) >> 51U};
  }

  KOKKOS_FORCEINLINE_FUNCTION static std::uint64_t bits(double x) {
    return math::bit_cast<std::uint64_t>(x);
  }

  KOKKOS_FORCEINLINE_FUNCTION FixedPointSum plus(const FixedPointSum& other) const {
    return {high_ + other.high_, low_ + other.low_, invalid_ | other.invalid_};
  }

  // Brings `low_` into [0, 2^51), so that equal sums have equal limbs.
  KOKKOS_FORCEINLINE_FUNCTION FixedPointSum carried() const {
    const std::uint64_t high =
        high_ + static_cast<std::uint64_t>(static_cast<std::int64_t>(low_) >> low_bits);
    return {high, low_ & ((1ULL << low_bits) - 1), invalid_ | ((high + (1ULL << 62U)) >> 63U)};
  }

  // Two's complement in unsigned words, which may wrap. `FixedPointSum{}` is zero.
  std::uint64_t high_;  // in units of 2^-13
  std::uint64_t low_;   // in units of 2^-64
  std::uint64_t invalid_;
};

}  // namespace ergodyn
