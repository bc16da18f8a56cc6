// The Random policy: generators whose numbers depend on the seed, the item and the step, and never
// on the thread that asks for them. Results are then the same for any number of threads.
//
// There are two kinds. A keyed (counter-based) generator, such as Philox, has no state: `Draws`
// turns an item and a step into its counter. A stream generator, such as Lfsr113, stores a state
// for each item. primitives/dice.hpp gives both kinds one interface.
#pragma once

#include <ergodyn/core/angle.hpp>
#include <ergodyn/policies/detail/select.hpp>

namespace ergodyn {

/// The 64-bit key of a keyed generator. Make one with `random_key`.
using RandomKey = Array<std::uint32_t, 2>;
/// 128 bits: a block of random output, a counter, or the state of a stream.
using RandomBlock = Array<std::uint32_t, 4>;

/// A batch of random blocks, `Draws` for each of `Items` items, arranged for vector instructions:
/// word w of block d of item k is element [4 d + w][k].
template <int Items, int Draws>
using RandomRun = Array<Array<std::uint32_t, Items>, 4 * Draws>;

/// A counter-based generator: `generate(counter, key)` is a pure function, callable in kernels,
/// that returns 128 random bits.
template <class Tag>
concept KeyedGenerator = requires(RandomBlock counter, RandomKey key) {
  { Tag::generate(counter, key) } -> std::same_as<RandomBlock>;
};

/// The default generator, Philox4x32-10. Salmon, Moraes, Dror and Shaw, "Parallel random numbers:
/// as easy as 1, 2, 3".
struct Philox {
  static constexpr const char* name = "philox";              ///< name in summaries and checkpoints
  static constexpr int rounds = 10;                          ///< rounds per block
  static constexpr std::uint32_t multiplier_0 = 0xD2511F53;  ///< multiplies word 0 in each round
  static constexpr std::uint32_t multiplier_1 = 0xCD9E8D57;  ///< multiplies word 2 in each round

  /// Returns the key of the next round.
  KOKKOS_FORCEINLINE_FUNCTION static RandomKey next(RandomKey key) {
    return {key[0] + 0x9E3779B9U, key[1] + 0xBB67AE85U};
  }

  /// Returns the 128 random bits for the counter `x` under `key`.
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

/// A sequential generator with 128 bits of state, whose sequence is split into one stream per item.
///
/// `seeded(seed)` returns the first item's state. `next(state)` advances a state and returns 32
/// bits. `apart()` returns a functor that jumps ahead from one item's state to the next item's, and
/// whose `twice()` jumps twice as far.
template <class Tag>
concept StreamGenerator = requires(RandomBlock state, std::uint64_t seed) {
  { Tag::seeded(seed) } -> std::same_as<RandomBlock>;
  { Tag::next(state) } -> std::same_as<std::uint32_t>;
  { Tag::apart().twice()(state) } -> std::same_as<RandomBlock>;
};

/// The policy that chooses a model's random number generator, as in `Random<Philox>`.
/// @tparam Tag a KeyedGenerator or, where the model supports it, a StreamGenerator
template <class Tag>
struct Random {
  /// Whether the tag meets the concept. If not, compilation stops with a message.
  static constexpr bool valid = KeyedGenerator<Tag> || StreamGenerator<Tag>;
  static_assert(valid,
                "ergodyn: Random<T> takes Philox, Lfsr113, a StreamGenerator, or a type with "
                "`static RandomBlock generate(RandomBlock counter, RandomKey key)`");
};

namespace detail {

/// Finds the generator of a model that does not support stream generators. `type` is Philox by
/// default.
template <class... Policies>
struct KeyedGeneratorOf {
  using Chosen = TagOf<Random, Philox, Policies...>;
  static_assert(KeyedGenerator<Chosen>,
                "ergodyn: this model takes a keyed generator, such as Philox");
  using type = std::conditional_t<KeyedGenerator<Chosen>, Chosen, Philox>;
};

/// Converts random bits to a uniform number in (0, 1): an odd multiple of 2⁻⁵³, made from the
/// leading 52 bits of `high` and `low`.
KOKKOS_FORCEINLINE_FUNCTION double uniform_from_bits(std::uint32_t high,
                                                     std::uint32_t low = 0x80000000U) {
  return static_cast<double>((std::uint64_t{high} << 21U) | (low >> 11U) | 1U) * 0x1p-53;
}

/// Converts random bits to two independent standard normal numbers, by the Box–Muller method.
KOKKOS_FORCEINLINE_FUNCTION Array<double, 2> normals_from_bits(const RandomBlock& bits) {
  const double radius = math::sqrt(-2 * math::log(uniform_from_bits(bits[0], bits[1])));
  const auto phase = math::sincos(2 * math::pi * uniform_from_bits(bits[2], bits[3]));
  return {radius * phase.cos, radius * phase.sin};
}

}  // namespace detail

/// Returns the key for a seed and a replica number. Different keys give independent numbers.
template <KeyedGenerator Generator = Philox>
KOKKOS_INLINE_FUNCTION RandomKey random_key(std::uint64_t seed, std::uint64_t replica = 0) {
  const RandomBlock block = Generator::generate(
      {static_cast<std::uint32_t>(replica), static_cast<std::uint32_t>(replica >> 32U), 0, 0},
      {static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32U)});
  return {block[0], block[1]};
}

/// The random numbers of one item at one step. Construct it inside a kernel; it is cheap, and
/// stores nothing in memory.
///
/// The item's index (48 bits), the step (48 bits) and the number of the draw (32 bits) each have
/// their own field of the counter, so the numbers of different items and steps never overlap.
///
/// The narrow draws, `word`, `uniform_float` and `below`, take 32 bits each, so that four share a
/// block. They have blocks of their own, and so never change what the other draws return.
template <KeyedGenerator Generator = Philox>
class Draws {
 public:
  /// Starts at block number `draw` of item `index` at `step`. Both `index` and `step` must be from
  /// 0 to 2⁴⁸ − 1.
  KOKKOS_FORCEINLINE_FUNCTION Draws(RandomKey key, Index index, Index step = 0, int draw = 0)
      : key_(key),
        counter_{static_cast<std::uint32_t>(index), static_cast<std::uint32_t>(step),
                 bits_32_to_47(index) | (bits_32_to_47(step) << 16U),
                 static_cast<std::uint32_t>(draw)},
        narrow_block_(counter_[3] + first_narrow_block) {}

  /// Starts at block 0, and takes its first four narrow draws from `first_words`. An engine uses
  /// this to let neighbouring items share blocks. If `max_words_used` is not null, this object and
  /// its copies raise it to the number of narrow draws that they take.
  KOKKOS_FORCEINLINE_FUNCTION Draws(RandomKey key, Index index, Index step,
                                    const RandomBlock& first_words, int* max_words_used = nullptr)
      : Draws(key, index, step) {
    words_ = first_words;
    words_ready_ = 4;
    max_words_used_ = max_words_used;
  }

  /// Returns the next 128 random bits.
  KOKKOS_FORCEINLINE_FUNCTION RandomBlock block() {
    const RandomBlock bits = Generator::generate(counter_, key_);
    ++counter_[3];
    return bits;
  }

  /// Returns a uniform number in (0, 1), never 0 or 1. It uses one block.
  KOKKOS_INLINE_FUNCTION double uniform() {
    const RandomBlock bits = block();
    return detail::uniform_from_bits(bits[0], bits[1]);
  }

  /// Returns two independent standard normal numbers, by the Box–Muller method. It uses one block.
  KOKKOS_FORCEINLINE_FUNCTION Array<double, 2> normals() {
    return detail::normals_from_bits(block());
  }

  /// Returns one standard normal number. It uses one block.
  KOKKOS_INLINE_FUNCTION double normal() { return normals()[0]; }

  /// Returns 32 random bits. It is a narrow draw.
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t word() {
    if (words_used_ == words_ready_) {
      words_ = Generator::generate({counter_[0], counter_[1], counter_[2], narrow_block_++}, key_);
      words_ready_ += 4;
    }
    const std::uint32_t next = words_[0];
    words_ = {words_[1], words_[2], words_[3], 0};
    ++words_used_;
    if (max_words_used_ != nullptr) *max_words_used_ = math::max(*max_words_used_, words_used_);
    return next;
  }

  /// Returns a uniform float in (0, 1), never 0 or 1. It is a narrow draw. The chance that it is
  /// below p differs from p by less than 2⁻²³ p + 2⁻³².
  KOKKOS_FORCEINLINE_FUNCTION float uniform_float() {
    const std::uint32_t bits = has_remainder_ ? remainder_ : word();
    has_remainder_ = false;
    return math::fma(static_cast<float>(bits), 0x1.fffffep-33F, 0x1p-33F);
  }

  /// Returns a whole number from 0 to `count` − 1, each with the chance 1/`count` to within 2⁻³².
  /// `count` is at least 1, and the result must fit in T. It is a narrow draw.
  ///
  /// If T has one byte, at least 24 of the bits are left over, and the next `uniform_float` takes
  /// them in place of a new word. A Metropolis step with few states then needs only one word.
  template <std::integral T = int>
  KOKKOS_FORCEINLINE_FUNCTION T below(int count) {
    const std::uint64_t product = std::uint64_t{word()} * static_cast<std::uint32_t>(count);
    if constexpr (sizeof(T) == 1) {
      remainder_ = static_cast<std::uint32_t>(product);
      has_remainder_ = true;
    }
    return static_cast<T>(product >> 32U);
  }

 private:
  static constexpr std::uint32_t first_narrow_block = 0x80000000;

  KOKKOS_FORCEINLINE_FUNCTION static std::uint32_t bits_32_to_47(Index value) {
    return static_cast<std::uint32_t>(value >> 32) & 0xffffU;
  }

  RandomKey key_;
  RandomBlock counter_;
  std::uint32_t narrow_block_;  // the number of the next block for narrow draws
  RandomBlock words_{};         // the words that are ready for narrow draws
  int words_ready_ = 0;         // the words made so far, whether used or not
  int words_used_ = 0;
  int* max_words_used_ = nullptr;
  std::uint32_t remainder_ = 0;  // the bits that `below` has left over
  bool has_remainder_ = false;
};

/// A StreamGenerator of period about 2¹¹³ that combines four linear feedback shift registers.
/// L'Ecuyer, "Tables of maximally equidistributed combined LFSR generators".
struct Lfsr113 {
  static constexpr const char* name = "lfsr113";  ///< name in summaries and checkpoints

  /// Returns a valid state for `seed`. Each register ignores up to 7 low bits and needs a higher
  /// one set, so bit 7 is always set.
  static RandomBlock seeded(std::uint64_t seed) {
    RandomBlock state = Draws<>(random_key(seed), 0).block();
    for (std::uint32_t& word : state.values) word |= 128U;
    return state;
  }

  /// Advances the state `z` by one step, and returns 32 random bits.
  KOKKOS_FORCEINLINE_FUNCTION static std::uint32_t next(RandomBlock& z) {
    z = {(z[0] & ~1U) << 18U ^ (z[0] << 6U ^ z[0]) >> 13U,
         (z[1] & ~7U) << 2U ^ (z[1] << 2U ^ z[1]) >> 27U,
         (z[2] & ~15U) << 7U ^ (z[2] << 13U ^ z[2]) >> 21U,
         (z[3] & ~127U) << 13U ^ (z[3] << 3U ^ z[3]) >> 12U};
    return z[0] ^ z[1] ^ z[2] ^ z[3];
  }

  /// A jump ahead by a fixed number of steps. Each register's update is linear over GF(2), so a
  /// jump is a 32 × 32 bit matrix for each register.
  struct Jump {
    RandomBlock images[32];  ///< images[b][w] is what bit b of register w becomes

    /// Returns `state` after the jump.
    KOKKOS_FUNCTION RandomBlock operator()(const RandomBlock& state) const {
      RandomBlock after{};
      for (unsigned bit = 0; bit < 32; ++bit) {
        for (int w = 0; w < 4; ++w) after[w] ^= images[bit][w] & (0U - (state[w] >> bit & 1U));
      }
      return after;
    }

    /// Returns the jump that is twice as long.
    Jump twice() const {
      Jump both{};
      for (int bit = 0; bit < 32; ++bit) both.images[bit] = (*this)(images[bit]);
      return both;
    }
  };

  /// Returns the jump over 2^power steps.
  static Jump jump(int power) {
    Jump result{};
    for (unsigned bit = 0; bit < 32; ++bit) {
      result.images[bit] = {1U << bit, 1U << bit, 1U << bit, 1U << bit};
      next(result.images[bit]);
    }
    for (int k = 0; k < power; ++k) result = result.twice();
    return result;
  }

  /// Returns the jump between the streams of consecutive items: 2⁸⁰ steps, as in Pattabiraman and
  /// others, "GPU-accelerated Monte Carlo simulations of dense stellar systems". The period has
  /// room for nearly 2³³ such streams.
  static Jump apart() { return jump(80); }
};

}  // namespace ergodyn
