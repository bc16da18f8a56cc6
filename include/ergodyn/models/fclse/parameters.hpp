// The parameters of FC-LSE, the solver for the Schrödinger equation of atoms and molecules in
// <ergodyn/fclse.hpp>. An optional field that is left empty gets a value that suits the molecule.
#pragma once

#include <ergodyn/comm/communicator.hpp>
#include <ergodyn/models/fclse/molecule.hpp>
#include <ergodyn/run/parameter.hpp>

namespace ergodyn {

/// How the complement functions are made antisymmetric in the electrons.
enum class Antisymmetriser {
  permutations,  ///< sums over all permutations of valence-bond structures; up to four electrons
  determinants,  ///< uses a Slater determinant of an atom's own orbitals, or of the given orbitals
};

/// The Jastrow factor, which multiplies every complement function.
enum class Jastrow {
  none,    ///< the factor is 1
  pade,    ///< the fixed factor exp Σ r_ij/(2 + 2 r_ij)
  fitted,  ///< a factor that is optimised before the functions are fitted; needs determinants
};

namespace detail::fclse {

inline constexpr int max_order = 30;
inline constexpr Index max_points = Index{1} << 40;
inline constexpr Index min_jastrow_points = 2048;  ///< in one round of the Jastrow factor's fit

inline constexpr const char* antisymmetriser_names[] = {"auto", "permutations", "determinants"};
inline constexpr const char* jastrow_names[] = {"auto", "none", "pade", "fitted"};

/// Converts an optional enumeration to and from its index in a list of names that starts with
/// "auto", which stands for no value.
template <class Enum>
struct AutoOrEnumText {
  static constexpr ParameterKind kind = ParameterKind::word;

  static std::string format(const std::optional<Enum>& value) {
    return concat(value ? static_cast<int>(*value) + 1 : 0);
  }
  static std::optional<Enum> parse(std::string_view name, std::string_view text) {
    const Index index = parse_count(name, text);
    return index == 0 ? std::nullopt : std::optional(static_cast<Enum>(index - 1));
  }
};

}  // namespace detail::fclse

/// Lets the flag --antisymmetriser take "auto".
template <>
struct ParameterText<std::optional<Antisymmetriser>>
    : detail::fclse::AutoOrEnumText<Antisymmetriser> {};

/// Lets the flag --jastrow take "auto".
template <>
struct ParameterText<std::optional<Jastrow>> : detail::fclse::AutoOrEnumText<Jastrow> {};

/// What `Fclse` is to solve, and how. `declare` has the range and the default of each number.
///
/// The wave function is a sum of complement functions: orbitals times powers of g(r), the scaling
/// function of a distance (see scaling.hpp), antisymmetrised and multiplied by a Jastrow factor.
struct FclseParameters {
  std::vector<Nucleus> nuclei{};  ///< 1 to 64, in bohr; may be left empty if `orbitals` is given
  /// The orbitals of the determinant. A molecule of more than four electrons needs them.
  std::optional<MolecularOrbitals> orbitals{};
  std::optional<int> charge{};  ///< the net charge; it must leave 1 to 100 electrons
  std::optional<int> spin{};    ///< 2S, the number of unpaired electrons
  int state = 0;                ///< 0 for the lowest state of its spin and symmetry, 1 for the next

  std::optional<int> order{};           ///< the highest total power of g in a function
  std::optional<Index> points{};        ///< the sample points on which the functions are fitted
  std::optional<Index> fresh_points{};  ///< the sample points on which the energy is then measured
  Index block = 4096;                   ///< the points in one step, and the number of walkers
  std::uint64_t seed = 1;               ///< of the random numbers

  std::optional<Antisymmetriser> antisymmetriser{};  ///< by default permutations, where possible
  std::optional<Jastrow> jastrow{};                  ///< by default fitted, with determinants
  Index jastrow_points = 32768;   ///< the points in the last round of the Jastrow factor's fit
  int triple_order = 0;           ///< with determinants, the order of three-electron functions
  std::optional<double> gamma{};  ///< γ of the scaling function g, in 1/bohr
  /// With permutations, replaces the orbitals' distinct exponents, in the order from the largest to
  /// the smallest. Each is from 0.01 to 100, in 1/bohr.
  std::vector<double> exponents{};
  Communicator ranks{};  ///< the MPI ranks that share each block of points

  /// Lists the parameters that are single values, with their help and their ranges.
  std::vector<Parameter> declare() {
    using namespace detail::fclse;
    return {
        Parameter("charge", charge, "the net charge of the atom or molecule; by default 0")
            .scanned(),
        Parameter("spin", spin,
                  "2S, the number of unpaired electrons; by default that of the Molden file, of "
                  "Hund's rule in an atom, or else the lowest possible")
            .scanned(),
        Parameter("state", state,
                  "0 for the lowest state of its spin and symmetry, 1 for the next, and so on; "
                  "excited states need permutations")
            .between(0, 10)
            .scanned(),
        Parameter("gamma", gamma,
                  "the rate of the scaling function g (by default from the orbitals)")
            .unit("1/bohr")
            .between(1e-3, 1e3)
            .scanned(),
        Parameter("order", order,
                  "the highest total power of g in a function; by default lower for larger systems")
            .between(0, max_order)
            .scanned(),
        Parameter("points", points,
                  "the sample points on which the functions are fitted; by default 524288, or "
                  "131072 with determinants, and at least 100 for each function")
            .between(1, max_points)
            .setting(),
        Parameter("fresh_points", fresh_points,
                  "the sample points on which the energy is then measured; by default --points")
            .between(1, max_points)
            .setting(),
        Parameter("block", block,
                  "the points in one step, and the number of walkers; use 32768 on a GPU")
            .between(std::max(64, ranks.size()), 1 << 22),
        Parameter("seed", seed, "the seed of the random numbers"),
        Parameter("antisymmetriser", antisymmetriser,
                  "auto takes permutations for up to four electrons without a Molden file, and "
                  "otherwise determinants")
            .one_of(antisymmetriser_names),
        Parameter("jastrow", jastrow,
                  "the Jastrow factor; auto fits one with determinants, and with permutations "
                  "takes pade for four electrons and none for fewer")
            .one_of(jastrow_names),
        Parameter("jastrow_points", jastrow_points,
                  "the sample points in the last round of the Jastrow factor's fit")
            .between(min_jastrow_points, max_points)
            .unrecorded(),  // it is always checked, but recorded only if the factor is fitted
        Parameter("triple_order", triple_order,
                  "with determinants, adds functions of three electrons up to this order")
            .between(0, max_order)
            .used_if(antisymmetriser != Antisymmetriser::permutations)};
  }
};

}  // namespace ergodyn
