// Per-item random numbers in kernels, with one interface for keyed and for stream generators.
//
// A model owns a DiceCup, which holds the key or the streams' states. For each step it passes a
// Dice, a small handle, to its kernels. A model that uses only keyed generators can use `Draws`
// directly.
#pragma once

#include <ergodyn/policies/random.hpp>
#include <ergodyn/primitives/buffer.hpp>

namespace ergodyn {
namespace detail {

/// The counterpart of Draws for a StreamGenerator: each draw advances the stored state of one item.
template <class Generator>
struct StreamDraws {
  RandomBlock* state;

  KOKKOS_FORCEINLINE_FUNCTION RandomBlock block() {
    RandomBlock now = *state;
    RandomBlock bits{};
    for (std::uint32_t& word : bits.values) word = Generator::next(now);
    *state = now;
    return bits;
  }

  KOKKOS_FORCEINLINE_FUNCTION double uniform() {
    const RandomBlock bits = block();
    return uniform_from_bits(bits[0], bits[1]);
  }
};

/// Kernel that starts new streams by jumping ahead from existing ones.
template <class Jump>
struct JumpStreams {
  Jump jump;
  const RandomBlock* from;
  RandomBlock* to;
  KOKKOS_FUNCTION void operator()(Index i) const { to[i] = jump(from[i]); }
};

}  // namespace detail

/// Device-side handle to per-item random numbers at one step. Get it from DiceCup::at and capture
/// it by value.
///
/// With a StreamGenerator, drawing advances the item's stored state, so at most one thread may draw
/// for an item.
/// @tparam Generator a KeyedGenerator or a StreamGenerator
template <class Generator>
struct Dice {
  RandomKey key;        ///< used by a keyed generator only
  Index step;           ///< used by a keyed generator only
  RandomBlock* states;  ///< one per item; used by a stream generator only

  /// Returns the generator of one item, which has `block()` and `uniform()` like Draws.
  ///
  /// With a keyed generator, each `purpose` from 0 to 127 gives independent numbers at the same
  /// step. A stream ignores the step and the purpose, and continues where it stopped.
  KOKKOS_FORCEINLINE_FUNCTION auto of(Index item, [[maybe_unused]] int purpose = 0) const {
    if constexpr (KeyedGenerator<Generator>) {
      constexpr int purpose_shift = 24;  // each purpose has 2^24 blocks of its own
      return Draws<Generator>(key, item, step, purpose << purpose_shift);
    } else {
      return detail::StreamDraws<Generator>{states + item};
    }
  }
};

/// Owns the random number state of many items: only a key for a KeyedGenerator, or one stream per
/// item for a StreamGenerator.
template <class Generator, ExecutionSpace Space>
class DiceCup {
 public:
  /// The device memory per item: 16 bytes for a stream, and none for a keyed generator.
  static constexpr double bytes_per_item = KeyedGenerator<Generator> ? 0 : sizeof(RandomBlock);

  /// Seeds the generator. For streams, it allocates and initialises `items` states, and throws an
  /// InputError unless `items` is positive.
  DiceCup([[maybe_unused]] const Space& space, std::uint64_t seed, [[maybe_unused]] Index items) {
    if constexpr (KeyedGenerator<Generator>) {
      key_ = random_key<Generator>(seed);
    } else {
      require(items > 0, "there are ", items,
              " items to give random streams to; there must be at least 1");
      words_ = detail::allocate<std::uint32_t>(space, "ergodyn::dice", 4 * items);
      const RandomBlock first = Generator::seeded(seed);
      detail::copy_from_host(space, states(), &first, 1);
      auto jump = Generator::apart();
      for (Index done = 1; done < items; done *= 2, jump = jump.twice())
        for_each(space, "ergodyn::dice::jump", math::min(done, items - done),
                 detail::JumpStreams<decltype(jump)>{jump, states(), states() + done});
    }
  }

  /// Returns the handle for kernels at `step`. It is valid as long as this DiceCup lives.
  Dice<Generator> at(Index step) const { return {key_, step, states()}; }
  /// Returns the streams' states, four words each, which a checkpoint must save. It is empty for a
  /// keyed generator.
  const Buffer<std::uint32_t, Space>& words() const { return words_; }

 private:
  RandomBlock* states() const { return reinterpret_cast<RandomBlock*>(words_.data()); }

  RandomKey key_{};
  Buffer<std::uint32_t, Space> words_;
};

}  // namespace ergodyn
