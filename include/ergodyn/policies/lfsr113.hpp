// Random<Lfsr113>: L'Ecuyer, "Tables of maximally equidistributed combined LFSR generators".
#pragma once

#include <ergodyn/policies/random.hpp>

namespace ergodyn {

struct Lfsr113 {
  static constexpr const char* name = "lfsr113";

  /// Each of the four registers needs a bit set above those that it ignores.
  static RandomBlock seeded(std::uint64_t seed) {
    RandomBlock state = Draws<>(random_key(seed), 0).block();
    for (std::uint32_t& word : state.values) word |= 128U;
    return state;
  }

  KOKKOS_FORCEINLINE_FUNCTION static std::uint32_t next(RandomBlock& z) {
    z = {(z[0] & ~1U) << 18U ^ (z[0] << 6U ^ z[0]) >> 13U,
         (z[1] & ~7U) << 2U ^ (z[1] << 2U ^ z[1]) >> 27U,
         (z[2] & ~15U) << 7U ^ (z[2] << 13U ^ z[2]) >> 21U,
         (z[3] & ~127U) << 13U ^ (z[3] << 3U ^ z[3]) >> 12U};
    return z[0] ^ z[1] ^ z[2] ^ z[3];
  }

  /// Any number of steps is linear in the bits of each register.
  struct Jump {
    RandomBlock images[32];  ///< of each bit

    KOKKOS_FUNCTION RandomBlock operator()(const RandomBlock& state) const {
      RandomBlock after{};
      for (unsigned bit = 0; bit < 32; ++bit) {
        for (int w = 0; w < 4; ++w) after[w] ^= images[bit][w] & (0U - (state[w] >> bit & 1U));
      }
      return after;
    }

    Jump twice() const {
      Jump both{};
      for (int bit = 0; bit < 32; ++bit) both.images[bit] = (*this)(images[bit]);
      return both;
    }
  };

  /// Over 2 to that power of numbers.
  static Jump jump(int power) {
    Jump over{};
    for (unsigned bit = 0; bit < 32; ++bit) {
      over.images[bit] = {1U << bit, 1U << bit, 1U << bit, 1U << bit};
      next(over.images[bit]);
    }
    for (int k = 0; k < power; ++k) over = over.twice();
    return over;
  }

  /// As in Pattabiraman and others, "GPU-accelerated Monte Carlo simulations of dense stellar
  /// systems". The period has room for nearly 2³³ such streams.
  static Jump apart() { return jump(80); }
};

}  // namespace ergodyn
