// The concepts that a group must meet to be used in a GaugeTheory.
//
// A GaugeGroup, such as U(1) or SU(2), gives only its product and its heat bath, and GroupElement
// supplies the rest of the arithmetic. A MatrixGaugeGroup, such as SU(3), gives its own types,
// because a sum of its elements is no multiple of an element.
#pragma once

#include <ergodyn/policies/random.hpp>

namespace ergodyn {

/// One trial of the heat bath's rejection sampling, as returned by a GaugeGroup's `propose`. The
/// heat bath repeats trials until one is accepted, and passes that trial's `value` to `complete`.
template <class Real>
struct GroupProposal {
  /// The sampled variable that fixes the element's trace; only the group interprets it. Su2Group
  /// uses 1 − x[0], and U1Group the angle divided by π.
  Real value;
  /// Negative if the trial is rejected. Anything else accepts it, even NaN, so that a broken field
  /// cannot loop forever; the NaN then shows in the measurements.
  Real margin;
};

/// A gauge group whose elements are the unit vectors of an algebra, so that a sum of elements is a
/// multiple of an element. The inverse of x negates all but x[0]. The group provides, as static
/// members that work on the device for float and double:
/// - `reals`: the number of real components of an element.
/// - `multiply(a, b)`: the product of two Arrays of components.
/// - `propose(alpha, random)`: a GroupProposal for the density exp(α x[0]) under the Haar measure.
/// - `complete(value, random)`: a random element with the trace that an accepted proposal fixed.
/// - `energy_factor`: the normalisation of the gradient flow's energy density; see Su2Group.
/// - `name`, optionally: the model's name in output files.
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

/// A gauge group SU(N) with types of its own for a link, a sum of links and the Lie algebra.
/// docs/models/gauge-engine.md lists their functions, and Su3Group is the example.
///
/// The group provides:
/// - `Element<Real>`: a link, with the member types `Staple` and `Algebra`.
/// - `colours`: N, the rows of a matrix.
/// - `subgroups`: the number of SU(2) subgroups that an update visits.
/// - `energy_factor`, and optionally `name`, as for a GaugeGroup.
/// - `flow_target`, optionally: the default value of t²⟨E⟩ that defines t0.
template <class Group>
concept MatrixGaugeGroup = requires {
  typename Group::template Element<double>::Staple;
  typename Group::template Element<double>::Algebra;
  { Group::colours } -> std::convertible_to<int>;
  { Group::subgroups } -> std::convertible_to<int>;
  { Group::energy_factor } -> std::convertible_to<double>;
};

}  // namespace ergodyn
