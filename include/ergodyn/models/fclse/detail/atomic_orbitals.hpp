// The built-in atomic orbitals of FC-LSE, which need no input file. They come at two levels of
// accuracy, both computed on the host:
//
// - `Ion` gives single exponents and rough energies by the screening rules of Slater, "Atomic
//   shielding constants". They set the valence-bond orbitals, the sampling density and γ's default.
// - `AtomicHartreeFock` solves for the orbitals of an atom's Slater determinant, up to argon.
#pragma once

#include <ergodyn/linalg/detail/host_matrix.hpp>
#include <ergodyn/models/fclse/detail/orbitals.hpp>

namespace ergodyn::detail::fclse {

/// An atom or an ion under Slater's screening rules.
struct Ion {
  int charge;                 ///< of the nucleus
  std::vector<int> shells{};  ///< the principal quantum number of each electron

  /// The ion whose electrons fill the lowest shells.
  static Ion ground_state(int charge, int electrons) {
    Ion ion{charge};
    for (int e = 0; e < electrons; ++e)
      ion.shells.push_back(e < 2 ? 1 : (e < 10 ? 2 : (e < 18 ? 3 : 4)));
    return ion;
  }

  /// The exponent ζ = (Z − screening)/n of one of the ion's electrons in shell `n`.
  double exponent(int n) const {
    const double same_shell = n == 1 ? 0.3 : 0.35;
    double screened = charge + same_shell;
    for (const int other : shells)
      screened -= other > n ? 0 : (other == n ? same_shell : (other == n - 1 ? 0.85 : 1));
    return std::max(screened, 0.3) / n;
  }

  /// The exponent of the outermost occupied shell.
  double outer_exponent() const { return exponent(std::ranges::max(shells)); }

  /// The total energy −Σζ²/2, in hartree.
  double energy() const {
    double sum = 0;
    for (const int n : shells) sum -= exponent(n) * exponent(n) / 2;
    return sum;
  }
};

/// The energy of a molecule to within a few per cent: the sum over its separate atoms, with any net
/// charge on the heaviest.
inline double estimate_energy(const Molecule& molecule) {
  std::vector<Nucleus> heaviest_first = molecule.nuclei;
  std::ranges::sort(heaviest_first, std::greater{}, &Nucleus::charge);
  int extra = -molecule.net_charge();
  double sum = 0;
  for (const Nucleus& nucleus : heaviest_first) {
    const int electrons = std::max(0, nucleus.charge + extra);
    extra -= electrons - nucleus.charge;
    sum += Ion::ground_state(nucleus.charge, electrons).energy();
  }
  return sum;
}

/// An s or p orbital of an atom.
struct AtomicOrbital {
  int n;     ///< the principal quantum number
  int axis;  ///< 0, 1 or 2 for p_x, p_y or p_z; −1 for s
};
/// The order in which the electrons of either spin fill an atom's orbitals.
inline constexpr AtomicOrbital aufbau[] = {{1, -1}, {2, -1}, {2, 2}, {2, 0}, {2, 1},
                                           {3, -1}, {3, 2},  {3, 0}, {3, 1}};

/// The coefficients of the Cartesian powers in a Shell, for an AtomicOrbital with that `axis`.
inline std::vector<double> angular_part(int axis) {
  std::vector<double> parts(axis < 0 ? 1 : 3);
  at(parts, std::max(axis, 0)) = 1;
  return parts;
}

/// The restricted Hartree–Fock orbitals of an atom, in an even-tempered basis of Slater functions.
/// Each level (1s, 2s, 2p, 3s or 3p) feels the spherical average of the others, and both spins
/// share its radial function. Integrals are sums over a logarithmic radial grid.
class AtomicHartreeFock {
 public:
  OccupiedOrbitals result;

  /// Solves the equations by a fixed number of damped self-consistent iterations.
  explicit AtomicHartreeFock(const Molecule& atom) : charge_(atom.charge_of(0)) {
    Ion ion{charge_};
    for (int e = 0; e < atom.electrons(); ++e) {
      const int index = e < atom.up ? e : e - atom.up;
      const AtomicOrbital orbital = aufbau[index];
      // The levels 1s, 2s, 2p, 3s and 3p have the numbers 0 to 4.
      const int level = orbital.n == 1 ? 0 : 2 * orbital.n - (orbital.axis < 0 ? 3 : 2);
      if (level == count(levels_)) levels_.push_back({orbital.n, orbital.axis < 0 ? 0 : 1});
      ++at(at(levels_, level).electrons, e < atom.up ? 0 : 1);
      result.occupation.orbitals.push_back(index);
      result.occupation.levels.push_back(level);
      ion.shells.push_back(orbital.n);
    }
    const double min_exponent = 0.45 * ion.outer_exponent();
    radii_.push_back(1e-5 / charge_);
    while (radii_.back() < 30 / min_exponent) radii_.push_back(radii_.back() * std::exp(spacing));
    for (int l = 0; l < 2; ++l) bases_.push_back(basis_of(l, min_exponent));
    // Start from the bare nucleus and mix in the repulsion slowly, so that an anion does not
    // oscillate.
    for (Level& level : levels_) level.fock = at(bases_, level.l).core_hamiltonian;
    for (int iteration = 0; iteration < iterations; ++iteration) {
      for (Level& level : levels_) diagonalise(level);
      for (Level& level : levels_) update_fock(level);
    }
    for (int e = 0; e < atom.up; ++e) add_orbital(e);
  }

 private:
  static constexpr double spacing = 0.04;          ///< of the grid, in ln r
  static constexpr double exponent_ratio = 1.6;    ///< between neighbouring basis functions
  static constexpr double overlap_cutoff = 1e-10;  ///< see `orthonormal_basis`
  static constexpr int iterations = 40;

  /// One subshell, with its current solution.
  struct Level {
    int n;
    int l;
    std::array<int, 2> electrons{};  ///< of each spin
    HostMatrix fock{};               ///< in the radial basis of its l
    HostMatrix coefficients{};       ///< of its radial function, in that basis
    HostMatrix radial{};             ///< its radial function on the grid

    double total() const { return electrons[0] + electrons[1]; }
  };
  /// The radial basis of one l. A function R is stored on the grid as r R(r) √dr, so that a dot
  /// product is an integral.
  struct RadialBasis {
    std::vector<double> exponents;
    HostMatrix values{};            ///< [radius][function]
    HostMatrix orthonormal{};       ///< its columns are orthonormal combinations of the functions
    HostMatrix core_hamiltonian{};  ///< the kinetic energy plus the attraction of the nucleus
  };

  /// Makes the basis, with exponents that fall from about Z to about `min_exponent`.
  RadialBasis basis_of(int l, double min_exponent) const {
    RadialBasis basis{{charge_ * (l == 0 ? exponent_ratio : 1.0)}};
    while (basis.exponents.back() > 1.3 * min_exponent)
      basis.exponents.push_back(basis.exponents.back() / exponent_ratio);
    basis.values = HostMatrix::of(count(radii_), count(basis.exponents), [&](int i, int k) {
      const double r = at(radii_, i);
      return std::pow(r, l + 1) * std::exp(-at(basis.exponents, k) * r) * std::sqrt(r * spacing);
    });
    basis.orthonormal =
        orthonormal_basis(basis.values.transposed_times(basis.values), overlap_cutoff);
    basis.core_hamiltonian = basis.values.transposed_times(
        HostMatrix::of(count(radii_), basis.values.columns, [&](int i, int k) {
          const double zeta = at(basis.exponents, k);
          return ((zeta * (l + 1) - charge_) / at(radii_, i) - zeta * zeta / 2) *
                 basis.values(i, k);
        }));
    return basis;
  }

  /// Takes the level's radial function from the eigenvectors of its Fock matrix.
  void diagonalise(Level& level) const {
    const RadialBasis& basis = at(bases_, level.l);
    const Eigensystem states = symmetric_eigensystem(level.fock.in_basis(basis.orthonormal));
    level.coefficients = basis.orthonormal.times(states.vectors.column(level.n - level.l - 1));
    level.radial = basis.values.times(level.coefficients);
  }

  /// The radial potential ∫ a(r′) b(r′) r_<^k / r_>^(k+1) dr′ at each radius of the grid.
  std::vector<double> multipole_potential(int k, const HostMatrix& a, const HostMatrix& b) const {
    std::vector<double> sums(radii_.size());
    double inner = 0;
    double outer = 0;
    for (int i = 0, j = a.rows - 1; j >= 0; ++i, --j) {
      inner = inner * std::exp(-k * spacing) + a(i, 0) * b(i, 0);
      at(sums, i) += inner / at(radii_, i);
      at(sums, j) += outer *= std::exp(-k * spacing);
      outer += a(j, 0) * b(j, 0) / at(radii_, j);
    }
    return sums;
  }

  /// The weight of multipole `k` in the exchange between one electron of `level` and all of
  /// `other`.
  static double exchange_weight(const Level& level, const Level& other, int k) {
    const double same_spin =
        (level.electrons[0] * other.electrons[0] + level.electrons[1] * other.electrons[1]) /
        level.total();
    if (&level == &other) return k == 0 ? 1 : (k == 2 && level.l == 1 ? (same_spin - 1) / 5 : 0);
    if (level.l + other.l < 2) return k == level.l + other.l ? same_spin / (2 * k + 1) : 0;
    return k == 0 ? same_spin / 3 : (k == 2 ? same_spin * 2 / 15 : 0);
  }

  /// Mixes the Fock matrix of the current orbitals into the level's previous one.
  void update_fock(Level& level) const {
    const RadialBasis& basis = at(bases_, level.l);
    HostMatrix applied{basis.values.rows, basis.values.columns};
    for (const Level& other : levels_) {
      const std::vector<double> direct = multipole_potential(0, other.radial, other.radial);
      for (int j = 0; j < applied.columns; ++j) {
        for (int i = 0; i < applied.rows; ++i)
          applied(i, j) += other.total() * at(direct, i) * basis.values(i, j);
        for (int k = 0; k <= 2; ++k) {
          const double weight = exchange_weight(level, other, k);
          if (weight == 0) continue;
          const auto exchange = multipole_potential(k, other.radial, basis.values.column(j));
          for (int i = 0; i < applied.rows; ++i)
            applied(i, j) -= weight * at(exchange, i) * other.radial(i, 0);
        }
      }
    }
    const HostMatrix repulsion = basis.values.transposed_times(applied);
    level.fock = HostMatrix::of(repulsion.rows, repulsion.rows, [&](int i, int j) {
      return 0.7 * level.fock(i, j) + 0.3 * (basis.core_hamiltonian(i, j) + repulsion(i, j));
    });
  }

  /// Appends the orbital of the spin-up electron `e` to the result.
  void add_orbital(int e) {
    const int level_index = at(result.occupation.levels, e);
    const Level& level = at(levels_, level_index);
    if (level_index == count(result.orbitals.shells)) {
      Shell& shell = result.orbitals.shells.emplace_back(Shell{0, level.l, false, {}});
      for (int k = 0; k < level.coefficients.rows; ++k)
        shell.primitives.push_back(
            {level.coefficients(k, 0) * std::sqrt((2 * level.l + 1) / (4 * math::pi)),
             at(at(bases_, level.l).exponents, k)});
    }
    result.orbitals.shells.back().set_coefficients(result.orbitals.size++,
                                                   angular_part(aufbau[e].axis));
  }

  int charge_;
  std::vector<double> radii_;
  std::vector<RadialBasis> bases_;
  std::vector<Level> levels_;
};

}  // namespace ergodyn::detail::fclse
