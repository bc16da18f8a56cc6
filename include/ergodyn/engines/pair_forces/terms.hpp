// The terms of which a model's forces are composed, beyond the plain PairPotential of
// potential.hpp: pair potentials that read properties of the atoms, density-dependent potentials,
// bonds, angles and external fields. Forces adds up any number of them, in one kernel.
//
// Every term is a copyable functor whose calls run on the device, and it may hold Views. The
// optional members that PairPotential lists serve all of them. Atom types count from 1.
#pragma once

#include <ergodyn/core/vector.hpp>
#include <ergodyn/engines/pair_forces/potential.hpp>

#include <tuple>

namespace ergodyn {

/// The values of the properties that a term reads, for one atom. The term names them, as keys of
/// Atoms::properties, with a member such as `static constexpr std::array reads{"diameter"}`.
template <class Term, class Real = double>
using PropertiesOf = Array<Real, static_cast<int>(Term::reads.size())>;

/// A pair potential that depends on properties of both atoms: a functor from r² and two Arrays of
/// the values that it `reads` to a PairTerm. It must be symmetric in the atoms.
///
/// It may have a member `cutoff_factor(a, b)`, callable on the host too, which multiplies the
/// cutoff of each pair. The engine finds the longest cutoff by pairing each atom with itself, and
/// with the atoms that have the extreme values.
template <class P>
concept PropertyPotential = std::copy_constructible<P> &&
    requires(const P& potential, double r2, const PropertiesOf<P>& values) {
  { potential(r2, values, values) } -> std::same_as<PairTerm<double>>;
};

/// A pair potential with a cutoff, and optionally a truncation, in place of the model's.
template <class Potential>
struct CutAt {
  Potential potential;                     ///< a PairPotential or a PropertyPotential
  double cutoff;                           ///< above 0
  std::optional<Truncation> truncation{};  ///< if empty, PairParameters::truncation
};
/// Deduces the type of the potential.
template <class Potential, class... Rest>
CutAt(Potential, Rest...) -> CutAt<Potential>;

/// An energy, and its derivative with respect to the argument that it was computed from.
struct EnergyAndSlope {
  double energy;  ///< the function's value
  double slope;   ///< its derivative
};

/// A many-body potential E = Σᵢ F(ρᵢ) + ½ Σᵢⱼ φ(rᵢⱼ) with ρᵢ = Σⱼ f(rᵢⱼ), which takes two passes
/// over the pairs. For an atom of type a and a neighbour of type b,
/// - `density(r2, a, b)` returns f and −f′/r, as a PairTerm;
/// - `pair(r2, a, b)` returns φ and −φ′/r;
/// - `embed(rho, a)` returns F and F′.
///
/// `cutoff()` and `types()` are called on the host. r is never above the cutoff, and the engine
/// does not shift the functions there. If `types()` is 1, all atoms count as type 1.
template <class P>
concept DensityPotential = std::copy_constructible<P> &&
    requires(const P& potential, double x, int type) {
  { potential.density(x, type, type) } -> std::same_as<PairTerm<double>>;
  { potential.pair(x, type, type) } -> std::same_as<PairTerm<double>>;
  { potential.embed(x, type) } -> std::same_as<EnergyAndSlope>;
  { potential.cutoff() } -> std::convertible_to<double>;
  { potential.types() } -> std::convertible_to<int>;
};

/// A functor from the cosine of the angle at the middle atom to the energy, and its derivative with
/// respect to that cosine.
template <class P>
concept AnglePotential = std::copy_constructible<P> && requires(const P& potential, double cosine) {
  { potential(cosine) } -> std::same_as<EnergyAndSlope>;
};

/// The forces of Atoms::bonds. A bond's potential is a PairPotential that is never cut off.
///
/// The potential may have a member `stiffness()`, a typical V″, which shortens the default time
/// step to suit it, and `special_bonds()`, which returns the default of
/// PairParameters::special_bonds.
template <PairPotential Potential>
struct Bonds {
  std::vector<Potential> by_type;  ///< [type − 1]; a single one serves all types

  /// Gives all bonds one potential.
  explicit Bonds(const Potential& potential) : by_type{potential} {}
  /// Gives each type of bond its own.
  explicit Bonds(std::vector<Potential> potentials) : by_type(std::move(potentials)) {}
};

/// The forces of Atoms::angles.
template <AnglePotential Potential>
struct Angles {
  std::vector<Potential> by_type;  ///< [type − 1]; a single one serves all types

  /// Gives all angles one potential.
  explicit Angles(const Potential& potential) : by_type{potential} {}
  /// Gives each type of angle its own.
  explicit Angles(std::vector<Potential> potentials) : by_type(std::move(potentials)) {}
};

/// The argument of an ExternalField. Only the members that the field uses are computed.
struct AtomState {
  Vector3 position{};   ///< wrapped into the box along its periodic axes
  Vector3 unwrapped{};  ///< continuous in time, as the energy of a uniform field needs
  double mass = 1;      ///< in the model's units
  int type = 1;         ///< from 1
};

/// The value of an ExternalField at one atom.
struct FieldTerm {
  double energy;  ///< V
  Vector3 force;  ///< −∇V
};

/// A force on each atom alone, such as gravity or a wall: a functor from an AtomState to a
/// FieldTerm. If it `reads` properties, their Array is its second argument.
///
/// Its energy counts as potential energy. It adds nothing to the pressure, so it must not vary
/// along an axis that a barostat stretches.
template <class F>
concept ExternalField = std::copy_constructible<F> &&(
    requires(const F& field, AtomState atom) {
      { field(atom) } -> std::same_as<FieldTerm>;
    } ||
    requires(const F& field, AtomState atom, PropertiesOf<F> values) {
      { field(atom, values) } -> std::same_as<FieldTerm>;
    });

/// The sum of several terms, as in `Forces(LennardJones{}, Bonds(Fene{}), Gravity{{0, 0, -1}})`. A
/// term is a PairPotential, a Mixture, a PropertyPotential, a CutAt, a DensityPotential, Bonds,
/// Angles or an ExternalField.
template <class... Terms>
struct Forces {
  std::tuple<Terms...> terms;  ///< in the order in which they are added up

  /// Copies the terms.
  explicit Forces(const Terms&... all) : terms(all...) {}
};

}  // namespace ergodyn
