// Random<Generator>: numbers that are a function of who asks, never of which thread does.
#pragma once

#include <ergodyn/core/angle.hpp>
#include <ergodyn/core/array.hpp>
#include <ergodyn/policies/detail/select.hpp>

#include <concepts>
#include <cstdint>

namespace ergodyn {

using RandomKey = Array<std::uint32_t, 2>;
using RandomBlock = Array<std::uint32_t, 4>;

/// A pure function from a counter and a key to 128 random bits.
template <class Tag>
concept KeyedGenerator = requires(RandomBlock counter, RandomKey key) {
  { Tag::generate(counter, key) } -> std::same_as<RandomBlock>;
};

/// Philox4x32-10. Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3".
struct Philox {
  static constexpr const char* name = "philox";
  static constexpr int rounds = 10;
  static constexpr std::uint32_t multiplier_0 = 0xD2511F53;
  static constexpr std::uint32_t multiplier_1 = 0xCD9E8D57;

  /// The key of the next round.
  KOKKOS_FORCEINLINE_FUNCTION static RandomKey next(RandomKey key) {
    return {key[0] + 0x9E3779B9U, key[1] + 0xBB67AE85U};
  }

  KOKKOS_FORCEINLINE_FUNCTION static RandomBlock generate(RandomBlock x, RandomKey key) {
    ERGODYN_UNROLL_INNER
    for (int round = 0; round < rounds; ++round) {
      const std::uint64_t a = std::uint64_t{multiplier_0} * x[0];
      const std::uint64_t b = std::uint64_t{multiplier_1} * x[2];
      x = {static_cast<std::uint32_t>(b >> 32U) ^ x[1] ^ key[0], static_cast<std::uint32_t>(b),
           static_cast<std::uint32_t>(a >> 32U) ^ x[3] ^ key[1], static_cast<std::uint32_t>(a)};
      key = next(key);
    }
    return x;
  }
};

/// A sequence with a state of 128 bits. `apart()` is the jump from one item's part of it to the
/// next.
template <class Tag>
concept StreamGenerator = requires(RandomBlock state, std::uint64_t seed) {
  { Tag::seeded(seed) } -> std::same_as<RandomBlock>;
  { Tag::next(state) } -> std::same_as<std::uint32_t>;
  { Tag::apart().twice()(state) } -> std::same_as<RandomBlock>;
};

template <class Tag>
struct Random {
  static constexpr bool valid = KeyedGenerator<Tag> || StreamGenerator<Tag>;
  static_assert(valid,
                "ergodyn: Random<T> takes Philox, Lfsr113, a StreamGenerator, or a type with "
                "`static RandomBlock generate(RandomBlock counter, RandomKey key)`");
};

namespace detail {

/// The generator of a model that keeps no stream.
template <class... Policies>
struct KeyedOnly {
  using Given = TagOf<Random, Philox, Policies...>;
  static_assert(KeyedGenerator<Given>,
                "ergodyn: this model takes a keyed generator, such as Philox");
  using type = std::conditional_t<KeyedGenerator<Given>, Given, Philox>;
};

/// An odd multiple of 2⁻⁵³, from the leading 52 of those bits.
KOKKOS_FORCEINLINE_FUNCTION double unit(std::uint32_t high, std::uint32_t low = 0x80000000U) {
  return static_cast<double>((std::uint64_t{high} << 21U) | (low >> 11U) | 1U) * 0x1p-53;
}

}  // namespace detail

/// The key of one replica of one seed.
template <KeyedGenerator Generator = Philox>
KOKKOS_INLINE_FUNCTION RandomKey random_key(std::uint64_t seed, std::uint64_t replica = 0) {
  const RandomBlock block = Generator::generate(
      {static_cast<std::uint32_t>(replica), static_cast<std::uint32_t>(replica >> 32U), 0, 0},
      {static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32U)});
  return {block[0], block[1]};
}

/// The random numbers of one item at one step. Index (48 bits), step (48) and draw (32) each have
/// their own field of the counter, so no stream runs into another.
template <KeyedGenerator Generator = Philox>
class Draws {
 public:
  /// It starts at block number `draw`.
  KOKKOS_FORCEINLINE_FUNCTION Draws(RandomKey key, Index index, Index step = 0, int draw = 0)
      : key_(key),
        counter_{static_cast<std::uint32_t>(index), static_cast<std::uint32_t>(step),
                 top(index) | (top(step) << 16U), static_cast<std::uint32_t>(draw)} {}

  /// The next 128 bits.
  KOKKOS_FORCEINLINE_FUNCTION RandomBlock block() {
    const RandomBlock bits = Generator::generate(counter_, key_);
    ++counter_[3];
    return bits;
  }

  /// Uniform on (0, 1), never either end. Takes one block.
  KOKKOS_INLINE_FUNCTION double uniform() {
    const RandomBlock bits = block();
    return detail::unit(bits[0], bits[1]);
  }

  /// Two that are normal with mean 0 and variance 1, by Box and Muller's method. Takes one block.
  KOKKOS_FORCEINLINE_FUNCTION Array<double, 2> normals() {
    const RandomBlock bits = block();
    const double radius = math::sqrt(-2 * math::log(detail::unit(bits[0], bits[1])));
    const auto phase = math::sincos(2 * math::pi * detail::unit(bits[2], bits[3]));
    return {radius * phase.cos, radius * phase.sin};
  }

  /// The first of those.
  KOKKOS_INLINE_FUNCTION double normal() { return normals()[0]; }

 private:
  KOKKOS_FORCEINLINE_FUNCTION static std::uint32_t top(Index value) {
    return static_cast<std::uint32_t>(value >> 32) & 0xffffU;
  }

  RandomKey key_;
  RandomBlock counter_;
};

}  // namespace ergodyn
