// An atom's Hartree–Fock orbitals, in even-tempered Slater functions. Each level feels the
// spherical average of the others, and both spins share it.
#pragma once

#include <ergodyn/linalg/detail/dense.hpp>
#include <ergodyn/models/fclse/detail/orbitals.hpp>
#include <ergodyn/models/fclse/detail/screening.hpp>

namespace ergodyn::detail::fclse {

class AtomicField {
 public:
  explicit AtomicField(const Molecule& atom) : charge_(atom.charge_of(0)) {
    Ion ion{charge_};
    for (int e = 0; e < atom.electrons(); ++e) {
      const int place = e < atom.up ? e : e - atom.up;
      const AtomicOrbital orbital = aufbau[place];
      const int level = 2 * orbital.n - (orbital.n == 1 ? 2 : (orbital.axis < 0 ? 3 : 2));
      if (level == count(levels_)) levels_.push_back({orbital.n, orbital.axis < 0 ? 0 : 1});
      ++at(at(levels_, level).electrons, e < atom.up ? 0 : 1);
      filling_.orbitals.push_back(place);
      filling_.levels.push_back(level);
      ion.numbers.push_back(orbital.n);
    }
    const double widest = 0.45 * ion.outer_exponent();
    radii_.push_back(1e-5 / charge_);
    while (radii_.back() < 30 / widest) radii_.push_back(radii_.back() * std::exp(spacing));
    for (int l = 0; l < 2; ++l) bases_.push_back(basis_of(l, widest));
    // From the bare nucleus, and with the repulsion let in slowly, so that an anion does not swing.
    for (Level& level : levels_) level.fock = at(bases_, level.l).bare;
    for (int turn = 0; turn < 40; ++turn) {
      for (Level& level : levels_) fill(level);
      for (Level& level : levels_) relax(level);
    }
    for (int e = 0; e < atom.up; ++e) add_orbital(e);
  }

  const Orbitals& orbitals() const { return orbitals_; }
  const Filling& filling() const { return filling_; }

 private:
  static constexpr double spacing = 0.04;  // of ln r

  struct Level {
    int n;
    int l;
    std::array<int, 2> electrons{};  ///< of each spin
    Dense fock{};
    Dense coefficients{};
    Dense radial{};

    double total() const { return electrons[0] + electrons[1]; }
  };
  /// Radial functions are r R(r) √dr at the radii, so that their products are integrals.
  struct RadialBasis {
    std::vector<double> exponents;
    Dense values{};
    Dense orthonormal{};
    Dense bare{};  ///< H without the repulsion
  };

  RadialBasis basis_of(int l, double widest) const {
    RadialBasis basis{{charge_ * (l == 0 ? 1.6 : 1.0)}};
    while (basis.exponents.back() > 1.3 * widest)
      basis.exponents.push_back(basis.exponents.back() / 1.6);
    basis.values = Dense::of(count(radii_), count(basis.exponents), [&](int i, int k) {
      const double r = at(radii_, i);
      return std::pow(r, l + 1) * std::exp(-at(basis.exponents, k) * r) * std::sqrt(r * spacing);
    });
    basis.orthonormal = orthonormal_basis(basis.values.transposed_times(basis.values), 1e-10);
    basis.bare = basis.values.transposed_times(
        Dense::of(count(radii_), basis.values.columns, [&](int i, int k) {
          const double zeta = at(basis.exponents, k);
          return ((zeta * (l + 1) - charge_) / at(radii_, i) - zeta * zeta / 2) *
                 basis.values(i, k);
        }));
    return basis;
  }

  void fill(Level& level) const {
    const RadialBasis& basis = at(bases_, level.l);
    const Dense vectors = symmetric_eigensystem(level.fock.in_basis(basis.orthonormal)).vectors;
    level.coefficients = basis.orthonormal.times(vectors.column(level.n - level.l - 1));
    level.radial = basis.values.times(level.coefficients);
  }

  /// The potential of the multipole k of the charge a b.
  std::vector<double> potential(int k, const Dense& a, const Dense& b) const {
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

  /// How much of `other`'s exchange of multipole k an electron of the level feels.
  static double exchange(const Level& level, const Level& other, int k) {
    const double alike =
        (level.electrons[0] * other.electrons[0] + level.electrons[1] * other.electrons[1]) /
        level.total();
    if (&level == &other) return k == 0 ? 1 : (k == 2 && level.l == 1 ? (alike - 1) / 5 : 0);
    if (level.l + other.l < 2) return k == level.l + other.l ? alike / (2 * k + 1) : 0;
    return k == 0 ? alike / 3 : (k == 2 ? alike * 2 / 15 : 0);
  }

  void relax(Level& level) const {
    const RadialBasis& basis = at(bases_, level.l);
    Dense applied{basis.values.rows, basis.values.columns};
    for (const Level& other : levels_) {
      const std::vector<double> direct = potential(0, other.radial, other.radial);
      for (int j = 0; j < applied.columns; ++j) {
        for (int i = 0; i < applied.rows; ++i)
          applied(i, j) += other.total() * at(direct, i) * basis.values(i, j);
        for (int k = 0; k <= 2; ++k) {
          const double weight = exchange(level, other, k);
          if (weight == 0) continue;
          const std::vector<double> crossed = potential(k, other.radial, basis.values.column(j));
          for (int i = 0; i < applied.rows; ++i)
            applied(i, j) -= weight * at(crossed, i) * other.radial(i, 0);
        }
      }
    }
    const Dense repulsion = basis.values.transposed_times(applied);
    level.fock = Dense::of(repulsion.rows, repulsion.rows, [&](int i, int j) {
      return 0.7 * level.fock(i, j) + 0.3 * (basis.bare(i, j) + repulsion(i, j));
    });
  }

  void add_orbital(int e) {
    const int which = at(filling_.levels, e);
    const Level& level = at(levels_, which);
    if (which == count(orbitals_.shells)) {
      Shell& shell = orbitals_.shells.emplace_back(Shell{0, level.l, false, {}});
      for (int k = 0; k < level.coefficients.rows; ++k)
        shell.primitives.push_back(
            {level.coefficients(k, 0) * std::sqrt((2 * level.l + 1) / (4 * math::pi)),
             at(at(bases_, level.l).exponents, k)});
    }
    orbitals_.shells.back().give(orbitals_.size++, angular_part(aufbau[e].axis));
  }

  int charge_;
  std::vector<double> radii_;
  std::vector<RadialBasis> bases_;
  std::vector<Level> levels_;
  Orbitals orbitals_;
  Filling filling_;
};

}  // namespace ergodyn::detail::fclse
