// The Integrator policy: symplectic splitting schemes for separable Hamiltonians, H = T(p) + V(q).
//
// One time step is a sequence of kicks, which change the momenta, and drifts, which change the
// positions. A scheme is the table of their coefficients. It is either a tag type such as Leapfrog,
// fixed at compile time, or a Scheme value, chosen at run time.
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/policies/detail/select.hpp>

#include <array>
#include <cstddef>

namespace ergodyn {

/// One row of a splitting scheme: first p += kick · dt · F(q), and then q += drift · dt · p.
struct Move {
  double kick;   ///< as a fraction of the time step; may be 0 or negative
  double drift;  ///< as a fraction of the time step; may be 0 or negative

  /// Compares both coefficients exactly.
  bool operator==(const Move&) const = default;
};

/// Whether a symmetric scheme starts and ends with a kick or with a drift.
enum class Outermost {
  kick,  ///< like velocity Verlet
  drift  ///< like position Verlet
};

/// Builds the table of a time-symmetric scheme from the first half of its coefficients.
///
/// They alternate between kicks and drifts, starting with `outermost`. Leave out the two in the
/// middle: they follow from the kicks and the drifts each summing to one.
template <class... Coefficients>
constexpr auto palindrome(Outermost outermost, Coefficients... first_half) {
  constexpr std::size_t count = sizeof...(first_half);
  std::array<double, 2 * count + 3> sequence{first_half...};
  std::array<double, 2> sums{};
  for (std::size_t i = 0; i != count; ++i) sums[i % 2] += sequence[i];
  sequence[count] = 0.5 - sums[count % 2];
  sequence[count + 1] = 1 - 2 * sums[(count + 1) % 2];
  for (std::size_t i = 0; i <= count; ++i) sequence[sequence.size() - 1 - i] = sequence[i];

  std::array<Move, count + 2> table{};
  for (std::size_t i = 0; i < sequence.size(); ++i) {
    const std::size_t slot = i + (outermost == Outermost::drift ? 1 : 0);
    (slot % 2 == 0 ? table[slot / 2].kick : table[slot / 2].drift) = sequence[i];
  }
  return table;
}

/// Symplectic Euler: a whole kick, then a whole drift. It is not time-symmetric.
struct Symplectic1 {
  static constexpr const char* name = "symplectic1";  ///< name in summaries and checkpoints
  static constexpr int order = 1;                     ///< order of accuracy in dt
  /// The kicks and drifts of one step.
  static constexpr std::array<Move, 1> table{{{1, 1}}};
};

/// Leapfrog in its velocity Verlet form: half a kick, a drift, half a kick.
struct Leapfrog {
  static constexpr const char* name = "leapfrog";  ///< name in summaries and checkpoints
  static constexpr int order = 2;                  ///< order of accuracy in dt
  /// The kicks and drifts of one step.
  static constexpr auto table = palindrome(Outermost::kick);
};

/// Forest and Ruth's scheme ("Fourth-order symplectic integration"): three leapfrog steps of θ,
/// 1 − 2θ and θ times dt. It starts with a drift, which halves its energy error on a pendulum.
struct Symplectic4 {
  static constexpr const char* name = "symplectic4";   ///< name in summaries and checkpoints
  static constexpr int order = 4;                      ///< order of accuracy in dt
  static constexpr double theta = 1.3512071919596578;  ///< θ = 1/(2 − ∛2)
  /// The kicks and drifts of one step.
  static constexpr auto table = palindrome(Outermost::drift, theta / 2, theta);
};

/// The position-extended Forest–Ruth-like scheme, with four force evaluations. Omelyan, Mryglod and
/// Folk, "Optimized Forest-Ruth- and Suzuki-like algorithms for integration of motion in many-body
/// systems".
struct Pefrl {
  static constexpr const char* name = "pefrl";  ///< name in summaries and checkpoints
  static constexpr int order = 4;               ///< order of accuracy in dt
  /// The kicks and drifts of one step.
  static constexpr auto table = palindrome(Outermost::drift, 0.1786178958448091,
                                           0.5 + 0.2123418310626056, -0.06626458266981843);
};

/// Yoshida's scheme ("Construction of higher order symplectic integrators"): a symmetric sequence
/// of seven leapfrog steps.
struct Symplectic6 {
  static constexpr const char* name = "symplectic6";  ///< name in summaries and checkpoints
  static constexpr int order = 6;                     ///< order of accuracy in dt
  static constexpr double w1 = 0.7845136104775573;    ///< first and last leapfrog step, over dt
  static constexpr double w2 = 0.23557321335935813;   ///< second and sixth step, over dt
  static constexpr double w3 = -1.177679984178871;    ///< third and fifth step, over dt
  /// The kicks and drifts of one step.
  static constexpr auto table =
      palindrome(Outermost::drift, w1 / 2, w1, (w1 + w2) / 2, w2, (w2 + w3) / 2, w3);
};

/// A fourth-order scheme with six force evaluations and a very small error. Blanes and Moan,
/// "Practical symplectic partitioned Runge-Kutta and Runge-Kutta-Nyström methods".
struct BlanesMoan4 {
  static constexpr const char* name = "blanes-moan4";  ///< name in summaries and checkpoints
  static constexpr int order = 4;                      ///< order of accuracy in dt
  /// The kicks and drifts of one step.
  static constexpr auto table =
      palindrome(Outermost::kick, 0.0829844064174052, 0.245298957184271, 0.396309801498368,
                 0.604872665711080, -0.0390563049223486);
};

/// A sixth-order scheme with eleven force evaluations. Blanes and Moan, "Practical symplectic
/// partitioned Runge-Kutta and Runge-Kutta-Nyström methods".
struct BlanesMoan6 {
  static constexpr const char* name = "blanes-moan6";  ///< name in summaries and checkpoints
  static constexpr int order = 6;                      ///< order of accuracy in dt
  /// The kicks and drifts of one step.
  static constexpr auto table =
      palindrome(Outermost::kick, 0.0414649985182624, 0.123229775946271, 0.198128671918067,
                 0.290553797799558, -0.0400061921041533, -0.127049212625417, 0.0752539843015807,
                 -0.246331761062075, -0.0115113874206879, 0.357208872795928);
};

/// A type with an `order` of accuracy and a `table` of Moves, whose kicks and drifts each sum to 1.
template <class Tag>
concept SymplecticScheme = std::default_initializable<Tag> && requires(const Tag& scheme) {
  { *std::begin(scheme.table) } -> std::convertible_to<Move>;
  { scheme.order } -> std::convertible_to<int>;
};

/// The policy that chooses a model's time integrator, as in `Integrator<Leapfrog>`.
/// @tparam Tag a SymplecticScheme; `Scheme` leaves the choice to run time
template <class Tag>
struct Integrator {
  /// Whether the tag meets the concept. If not, compilation stops with a message.
  static constexpr bool valid = SymplecticScheme<Tag>;
  static_assert(valid,
                "ergodyn: Integrator<T> takes a scheme such as Leapfrog, or a type with an "
                "`order` and a `table` of Move{kick, drift}");
};

struct Scheme;

namespace detail {

/// Returns the scheme that an `Integrator<Tag>{}` stands for when it is a function's argument.
template <class Tag>
constexpr auto scheme_of() {
  static_assert(!std::same_as<Tag, Scheme>,
                "ergodyn: Integrator<Scheme>{} holds no scheme; pass the Scheme itself");
  return TagOf<Integrator, Symplectic4, Integrator<Tag>>{};
}

}  // namespace detail

/// A splitting scheme as a run-time value. Any SymplecticScheme or Integrator converts to it.
struct Scheme {
  std::string name;         ///< name in summaries and checkpoints
  int order;                ///< order of accuracy in dt
  std::vector<Move> table;  ///< the kicks and drifts of one step

  /// Makes the default scheme, Symplectic4.
  Scheme() : Scheme(Symplectic4{}) {}

  /// Makes a scheme from a table, and drops its rows of zeros. Throws an InputError unless the
  /// kicks and the drifts each sum to 1.
  Scheme(std::string scheme_name, int scheme_order, std::vector<Move> scheme_table)
      : name(std::move(scheme_name)), order(scheme_order), table(std::move(scheme_table)) {
    std::erase(table, Move{0, 0});
    Move sum{0, 0};
    for (const Move& move : table) sum = {sum.kick + move.kick, sum.drift + move.drift};
    constexpr double tolerance = 1e-12;
    require(std::abs(sum.kick - 1) < tolerance && std::abs(sum.drift - 1) < tolerance,
            "the kicks of integrator '", name, "' sum to ", sum.kick, " and its drifts to ",
            sum.drift, "; each must sum to 1");
  }

  /// Converts a tag, such as `Leapfrog{}`.
  template <class Tag>
  requires(!std::same_as<Tag, Scheme> && SymplecticScheme<Tag>)
      Scheme(const Tag& tag)  // NOLINT(google-explicit-constructor): a tag is a scheme
      : Scheme(detail::name_of<Tag>(), tag.order, {std::begin(tag.table), std::end(tag.table)}) {}

  /// Converts a policy, such as `Integrator<Leapfrog>{}`.
  template <class Tag>
  Scheme(Integrator<Tag> /*policy*/)  // NOLINT(google-explicit-constructor): it names a scheme
      : Scheme(detail::scheme_of<Tag>()) {}

  /// Returns whether the force must be evaluated after this row of the table: whether the row
  /// drifts and the next one, cyclically, kicks.
  bool needs_force_after(std::size_t row) const {
    return table[row].drift != 0 && table[(row + 1) % table.size()].kick != 0;
  }

  /// Returns the number of force evaluations per step.
  int stages() const {
    int count = 0;
    for (std::size_t row = 0; row < table.size(); ++row) count += needs_force_after(row) ? 1 : 0;
    return count;
  }

  /// Returns the text that identifies the scheme in a checkpoint: the name of a shipped scheme, or
  /// the name and the table of a user's, since two of those may share a name.
  std::string identity() const {
    for (const Scheme& known : shipped()) {
      if (known.name == name && known.table == table) return name;
    }
    std::string text = name;
    for (const Move& move : table) text += concat(" (", move.kick, ", ", move.drift, ')');
    return text;
  }

  /// Returns all the schemes that come with the library.
  static std::vector<Scheme> shipped() {
    return {Symplectic1{}, Leapfrog{},    Symplectic4{}, Pefrl{},
            Symplectic6{}, BlanesMoan4{}, BlanesMoan6{}};
  }

  /// Returns the shipped scheme of this name, ignoring case, hyphens and underscores. Throws an
  /// InputError that lists the names if there is none.
  static Scheme named(std::string_view wanted) {
    const auto normalised = [](std::string_view text) {
      std::string letters = lower_case(text);
      std::erase_if(letters, [](char c) { return c == '-' || c == '_'; });
      return letters;
    };
    std::vector<std::string> names;
    for (const Scheme& scheme : shipped()) {
      if (normalised(scheme.name) == normalised(wanted)) return scheme;
      names.push_back(scheme.name);
    }
    throw InputError(concat("integrator is '", wanted, "'; it must be one of ", join(names, ", ")));
  }
};

/// Takes one step of size `dt` by calling two host functions: `kick(h)` must do p += h F(q), and
/// `drift(h)` must do q += h p. For kernels over many items, see `symplectic_steps`.
template <SymplecticScheme Tag, class Kick, class Drift>
void symplectic_step(const Tag& scheme, double dt, const Kick& kick, const Drift& drift) {
  for (const Move& move : scheme.table) {
    if (move.kick != 0) kick(move.kick * dt);
    if (move.drift != 0) drift(move.drift * dt);
  }
}

/// Takes one step of the scheme that a policy names, such as `Integrator<Symplectic4>{}`.
template <class Tag, class Kick, class Drift>
void symplectic_step(Integrator<Tag> /*policy*/, double dt, const Kick& kick, const Drift& drift) {
  symplectic_step(detail::scheme_of<Tag>(), dt, kick, drift);
}

}  // namespace ergodyn
