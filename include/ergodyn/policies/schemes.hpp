// The shipped symplectic schemes, as tables.
#pragma once

#include <array>
#include <cstddef>

namespace ergodyn {

/// One row of a scheme: p += kick dt F(q), then q += drift dt p.
struct Move {
  double kick;
  double drift;

  bool operator==(const Move&) const = default;
};

/// Which of the two a symmetric scheme starts and ends with.
enum class Outermost { kick, drift };

/// The table of a symmetric scheme from the first half of its coefficients, kicks and drifts by
/// turns. The two in the middle are left out: they follow from each kind summing to one.
template <class... Coefficients>
constexpr auto palindrome(Outermost outermost, Coefficients... first_half) {
  constexpr std::size_t given = sizeof...(first_half);
  std::array<double, 2 * given + 3> sequence{first_half...};
  std::array<double, 2> sums{};
  for (std::size_t i = 0; i != given; ++i) sums[i % 2] += sequence[i];
  sequence[given] = 0.5 - sums[given % 2];
  sequence[given + 1] = 1 - 2 * sums[(given + 1) % 2];
  for (std::size_t i = 0; i <= given; ++i) sequence[sequence.size() - 1 - i] = sequence[i];

  std::array<Move, given + 2> table{};
  for (std::size_t i = 0; i < sequence.size(); ++i) {
    const std::size_t slot = i + (outermost == Outermost::drift ? 1 : 0);
    (slot % 2 == 0 ? table[slot / 2].kick : table[slot / 2].drift) = sequence[i];
  }
  return table;
}

/// Symplectic Euler.
struct Symplectic1 {
  static constexpr const char* name = "symplectic1";
  static constexpr int order = 1;
  static constexpr std::array<Move, 1> table{{{1, 1}}};
};

/// Velocity Verlet: half a kick, a drift, half a kick.
struct Leapfrog {
  static constexpr const char* name = "leapfrog";
  static constexpr int order = 2;
  static constexpr auto table = palindrome(Outermost::kick);
};

/// Leapfrog steps of θ, 1 − 2θ and θ, with θ = 1/(2 − ∛2). Forest and Ruth, "Fourth-order
/// symplectic integration". Drifting first halves its energy error on a pendulum.
struct Symplectic4 {
  static constexpr const char* name = "symplectic4";
  static constexpr int order = 4;
  static constexpr double theta = 1.3512071919596578;
  static constexpr auto table = palindrome(Outermost::drift, theta / 2, theta);
};

/// Omelyan, Mryglod and Folk, "Optimized Forest-Ruth- and Suzuki-like algorithms for integration
/// of motion in many-body systems".
struct Pefrl {
  static constexpr const char* name = "pefrl";
  static constexpr int order = 4;
  static constexpr auto table = palindrome(Outermost::drift, 0.1786178958448091,
                                           0.5 + 0.2123418310626056, -0.06626458266981843);
};

/// Seven leapfrog steps. Yoshida, "Construction of higher order symplectic integrators".
struct Symplectic6 {
  static constexpr const char* name = "symplectic6";
  static constexpr int order = 6;
  static constexpr double w1 = 0.7845136104775573;
  static constexpr double w2 = 0.23557321335935813;
  static constexpr double w3 = -1.177679984178871;
  static constexpr auto table =
      palindrome(Outermost::drift, w1 / 2, w1, (w1 + w2) / 2, w2, (w2 + w3) / 2, w3);
};

/// Blanes and Moan, "Practical symplectic partitioned Runge-Kutta and Runge-Kutta-Nyström methods".
struct BlanesMoan4 {
  static constexpr const char* name = "blanes-moan4";
  static constexpr int order = 4;
  static constexpr auto table =
      palindrome(Outermost::kick, 0.0829844064174052, 0.245298957184271, 0.396309801498368,
                 0.604872665711080, -0.0390563049223486);
};

/// From the same paper.
struct BlanesMoan6 {
  static constexpr const char* name = "blanes-moan6";
  static constexpr int order = 6;
  static constexpr auto table =
      palindrome(Outermost::kick, 0.0414649985182624, 0.123229775946271, 0.198128671918067,
                 0.290553797799558, -0.0400061921041533, -0.127049212625417, 0.0752539843015807,
                 -0.246331761062075, -0.0115113874206879, 0.357208872795928);
};

}  // namespace ergodyn
