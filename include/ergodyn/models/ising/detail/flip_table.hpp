// The chance that a spin flips, to 32 bits, for each case that it can be in.
#pragma once

#include <ergodyn/core/bits.hpp>
#include <ergodyn/models/ising/parameters.hpp>

#include <cmath>

namespace ergodyn::detail::ising {

/// A uniform 32-bit number is below this, from 0 to 2^32, with that chance.
inline std::uint64_t threshold_of(double chance) {
  return static_cast<std::uint64_t>(std::llround(std::fmin(chance, 1) * 0x1p32));
}

/// Case 2u + s is a spin s, 1 for up, with u unsatisfied bonds.
struct alignas(16) FlipTable {
  static constexpr int cases = 2 * (2 * 4 + 1);
  static constexpr int top_bits = 8;

  // Masks: every lane holds the same bit.
  Array<Array<bits::Word, top_bits>, cases> top;  ///< the threshold's highest bits, lowest first
  Array<bits::Word, cases> certain;               ///< whether it is 2^32
  bits::Word antiferromagnet;
  Array<std::uint32_t, cases> threshold;  ///< without that 33rd bit

  template <class Parameters>
  static FlipTable at(double temperature, const Parameters& model) {
    const auto mask = [](bool set) { return set ? ~0U : 0U; };
    const auto bonds = static_cast<int>(2 * model.size.size());
    FlipTable table{};
    table.antiferromagnet = mask(model.coupling < 0);
    for (int unsatisfied = 0; unsatisfied <= bonds; ++unsatisfied) {
      for (int up = 0; up < 2; ++up) {
        const double cost =
            2 *
            (std::abs(model.coupling) * (bonds - 2 * unsatisfied) + model.field * (2 * up - 1)) /
            temperature;
        const std::uint64_t threshold =
            threshold_of(model.algorithm == IsingAlgorithm::heat_bath ? 1 / (1 + std::exp(cost))
                                                                      : std::exp(-cost));
        const int c = 2 * unsatisfied + up;
        table.certain[c] = mask(threshold >> 32U != 0);
        table.threshold[c] = static_cast<std::uint32_t>(threshold);
        for (int bit = 0; bit < top_bits; ++bit)
          table.top[c][bit] = mask((threshold >> (32 - top_bits + bit) & 1U) != 0);
      }
    }
    return table;
  }

  /// Whether up and down are alike, and just the flips that cost nothing are certain: Metropolis
  /// without a field.
  bool is_plain(int dimensions) const {
    for (int c = 0; c < 2 * (2 * dimensions + 1); ++c) {
      if (threshold[c] != threshold[c ^ 1] || (certain[c] != 0) != (c / 2 >= dimensions))
        return false;
    }
    return true;
  }

  bool always_flips(int dimensions) const {
    return std::count(certain.values, certain.values + cases, ~0U) == 2 * (2 * dimensions + 1);
  }
};

}  // namespace ergodyn::detail::ising
