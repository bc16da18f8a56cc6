// Random numbers for each of many items, from a keyed generator or from streams alike.
#pragma once

#include <ergodyn/policies/random.hpp>
#include <ergodyn/primitives/strided.hpp>

namespace ergodyn {
namespace detail {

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
    return unit(bits[0], bits[1]);
  }
};

template <class Jump>
struct JumpStreams {
  Jump jump;
  const RandomBlock* from;
  RandomBlock* to;
  KOKKOS_FUNCTION void operator()(Index i) const { to[i] = jump(from[i]); }
};

}  // namespace detail

/// What a kernel takes. A stream goes on from where it was, whatever the step and the purpose, so
/// only one thread of a kernel may use an item's.
template <class Generator>
struct Dice {
  RandomKey key;
  Index step;
  RandomBlock* states;

  /// Something with `block()` and `uniform()`. A purpose is from 0 to 127.
  KOKKOS_FORCEINLINE_FUNCTION auto of(Index item, [[maybe_unused]] int purpose = 0) const {
    if constexpr (KeyedGenerator<Generator>) {
      return Draws<Generator>(key, item, step, purpose << 24);
    } else {
      return detail::StreamDraws<Generator>{states + item};
    }
  }
};

/// Holds the streams, if the generator has them: 16 bytes an item.
template <class Generator, ExecutionSpace Space>
class DiceCup {
 public:
  static constexpr double bytes_an_item = KeyedGenerator<Generator> ? 0 : sizeof(RandomBlock);

  DiceCup([[maybe_unused]] const Space& space, std::uint64_t seed, [[maybe_unused]] Index items) {
    if constexpr (KeyedGenerator<Generator>) {
      key_ = random_key<Generator>(seed);
    } else {
      require(items > 0, "there are ", items, " items to give streams to");
      words_ = detail::allocate<std::uint32_t>(space, "ergodyn::dice", 4 * items);
      const RandomBlock first = Generator::seeded(seed);
      detail::copy_from_host(space, states(), &first, 1);
      auto jump = Generator::apart();
      for (Index done = 1; done < items; done *= 2, jump = jump.twice())
        for_each(space, "ergodyn::dice::jump", math::min(done, items - done),
                 detail::JumpStreams<decltype(jump)>{jump, states(), states() + done});
    }
  }

  Dice<Generator> at(Index step) const { return {key_, step, states()}; }
  /// Four for each stream, to be saved with a state.
  const Buffer<std::uint32_t, Space>& words() const { return words_; }

 private:
  RandomBlock* states() const { return reinterpret_cast<RandomBlock*>(words_.data()); }

  RandomKey key_{};
  Buffer<std::uint32_t, Space> words_;
};

}  // namespace ergodyn
