// A gauge group, and the arithmetic of its elements.
#pragma once

#include <ergodyn/policies/random.hpp>

namespace ergodyn {

/// A draw toward the density exp(α x[0]) on a group, which may have to be made again.
template <class Real>
struct GroupProposal {
  Real value;   ///< for `complete`
  Real margin;  ///< negative if it is rejected; NaN, which is found later, ends the tries
};

/// A group that is the unit sphere of an algebra of `reals` numbers, so that a sum of elements is a
/// multiple of one. Number 0 is the normalised trace, and the inverse negates the others.
template <class Group>
concept GaugeGroup = requires {
  Group::reals;
}
&&requires(Array<double, Group::reals> x, double alpha, RandomBlock random) {
  { Group::multiply(x, x) } -> std::same_as<decltype(x)>;
  { Group::propose(alpha, random) } -> std::same_as<GroupProposal<double>>;
  { Group::complete(alpha, random) } -> std::same_as<decltype(x)>;
  { Group::energy_factor } -> std::convertible_to<double>;
};

/// An element, or a sum of them. Every product that feeds a sum is an explicit fma, so vector and
/// scalar code give the same bits.
template <class GivenGroup, class GivenReal>
struct alignas(GivenGroup::reals * sizeof(GivenReal) % 16 == 0 ? 16
                                                               : sizeof(GivenReal)) GroupElement {
  using Group = GivenGroup;
  using Real = GivenReal;
  static constexpr int reals = Group::reals;

  Array<Real, reals> x;

  KOKKOS_FORCEINLINE_FUNCTION static GroupElement one() { return {{1}}; }

  KOKKOS_FORCEINLINE_FUNCTION GroupElement operator*(const GroupElement& other) const {
    return {Group::multiply(x, other.x)};
  }
  KOKKOS_FORCEINLINE_FUNCTION GroupElement operator+(const GroupElement& other) const {
    return plus(1, other);
  }

  /// This, and `factor` times the other.
  KOKKOS_FORCEINLINE_FUNCTION GroupElement plus(Real factor, const GroupElement& other) const {
    GroupElement sum;
    ERGODYN_UNROLL_INNER
    for (int i = 0; i < reals; ++i) sum.x[i] = math::fma(factor, other.x[i], x[i]);
    return sum;
  }
  KOKKOS_FORCEINLINE_FUNCTION GroupElement times(Real factor) const {
    return GroupElement{}.plus(factor, *this);
  }

  KOKKOS_FORCEINLINE_FUNCTION GroupElement dagger() const {
    GroupElement inverse;
    ERGODYN_UNROLL_INNER
    for (int i = 0; i < reals; ++i) inverse.x[i] = i == 0 ? x[i] : -x[i];
    return inverse;
  }

  /// The normalised trace of this times the other's dagger.
  KOKKOS_FORCEINLINE_FUNCTION Real dot(const GroupElement& other) const {
    Real sum = x[0] * other.x[0];
    ERGODYN_UNROLL_INNER
    for (int i = 1; i < reals; ++i) sum = math::fma(x[i], other.x[i], sum);
    return sum;
  }

  KOKKOS_FORCEINLINE_FUNCTION Real norm() const { return math::root(dot(*this)); }

  /// The element that this is a multiple of. For a sum of nothing, the identity.
  KOKKOS_FORCEINLINE_FUNCTION GroupElement unit() const {
    const Real square = dot(*this);
    const Real over_nothing = math::abs(square) - Real(1e-30);
    GroupElement element = times(math::inverse_root(square));
    ERGODYN_UNROLL_INNER
    for (int i = 0; i < reals; ++i)
      element.x[i] = math::if_negative(over_nothing, i == 0 ? 1 : 0, element.x[i]);
    return element;
  }

  /// One step of Newton's method toward norm 1, which undoes rounding.
  KOKKOS_FORCEINLINE_FUNCTION GroupElement reunitarised() const {
    return plus(math::fma(Real(-0.5), dot(*this), Real(0.5)), *this);
  }

  /// Without its trace: its part in the Lie algebra.
  KOKKOS_FORCEINLINE_FUNCTION GroupElement traceless() const {
    GroupElement part = *this;
    part.x[0] = 0;
    return part;
  }

  /// Of an element of the Lie algebra.
  KOKKOS_FORCEINLINE_FUNCTION GroupElement exp() const {
    const Real angle = norm();
    const Phase<Real> phase = math::sincos(angle);
    return one().times(phase.cos).plus(angle > 0 ? phase.sin / angle : 1, *this);
  }
};

/// The mean normalised trace under the density exp(α x[0]): I₂/I₁ for SU(2), and I₁/I₀ for U(1). It
/// is also the plaquette in two dimensions, at β = α.
template <GaugeGroup Group>
KOKKOS_INLINE_FUNCTION double mean_trace(double alpha) {
  double ratio = 0;  // by its continued fraction
  for (int n = 16 + static_cast<int>(7 * math::root(alpha)); n >= 0; --n)
    ratio = alpha / math::fma(alpha, ratio, 2.0 * n + Group::reals);
  return ratio;
}

}  // namespace ergodyn
