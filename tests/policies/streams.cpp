// The stream generator Lfsr113: its known answers, its jumps ahead, and the per-item streams of a
// DiceCup.
#include <ergodyn/policies/random.hpp>
#include <ergodyn/primitives/dice.hpp>

#include "../support/spaces.hpp"

using namespace ergodyn;

namespace {

RandomBlock stepped(RandomBlock state, Index steps) {
  for (Index k = 0; k < steps; ++k) Lfsr113::next(state);
  return state;
}

auto words_of(const RandomBlock& state) { return std::vector(state.values, state.values + 4); }

struct SecondBlock {
  Dice<Lfsr113> dice;
  std::uint32_t* out;
  KOKKOS_FUNCTION void operator()(Index i) const {
    dice.of(i, 3).block();
    out[i] = dice.of(i).block()[3];
  }
};

}  // namespace

TEST_CASE("lfsr113 has the known answer of GSL's taus113", "[policies]") {
  RandomBlock state{69069};
  for (int k = 1; k < 4; ++k) state[k] = 69069U * state[k - 1];
  state = stepped(state, 10 + 999);
  CHECK(Lfsr113::next(state) == 1925420673U);
}

TEST_CASE("a jump is as many steps", "[policies]") {
  const RandomBlock state = stepped(Lfsr113::seeded(7), 1);
  for (int power = 0; power <= 20; ++power)
    CHECK(words_of(Lfsr113::jump(power)(state)) == words_of(stepped(state, Index{1} << power)));
  // A register of k bits has the period 2^k − 1, so 2^80 steps are 2^(80 mod k).
  const int bits[] = {31, 29, 28, 25};
  for (int w = 0; w < 4; ++w)
    CHECK(Lfsr113::apart()(state)[w] == stepped(state, Index{1} << 80 % bits[w])[w]);
}

TEMPLATE_LIST_TEST_CASE("each item's stream begins a jump after the last's", "[policies]", Spaces) {
  const TestType space;
  const DiceCup<Lfsr113, TestType> cup(space, 5, 1025);
  const auto out = zeros<std::uint32_t>(space, "out", 1025);
  for_each(space, "draw", 1025, SecondBlock{cup.at(9), out.data()});
  const Lfsr113::Jump jump = Lfsr113::apart();
  std::vector<std::uint32_t> expected;
  for (RandomBlock start = Lfsr113::seeded(5); expected.size() < 1025; start = jump(start)) {
    RandomBlock state = stepped(start, 7);
    expected.push_back(Lfsr113::next(state));
  }
  CHECK(to_vector(space, out) == expected);
}
