// The Action policy, by which a user gives a gauge theory an action of their own, and the paths of
// links that such an action is written with. examples/symanzik/symanzik.hpp shows one.
#pragma once

#include <ergodyn/engines/gauge/detail/links.hpp>

namespace ergodyn {

/// One step along an axis of the lattice.
struct Direction {
  int axis;       ///< from 0 for x, to the last axis for time
  int sign = +1;  ///< +1 for a step forward, and −1 for a step backward

  /// The opposite direction.
  KOKKOS_FORCEINLINE_FUNCTION Direction operator-() const { return {axis, -sign}; }
};

/// Device-side handle to a gauge field as seen from one site. An action's functions receive it.
/// @tparam Element the type of a link
template <class Element>
class GaugeSite {
 public:
  using Real = typename Element::Real;      ///< float or double
  using Staple = typename Element::Staple;  ///< the type of a sum of products of links

  /// The engine makes it; `reach` is that of the action.
  KOKKOS_FORCEINLINE_FUNCTION GaugeSite(const detail::gauge::LinkGrid& grid,
                                        const detail::gauge::Links<Element>& links,
                                        const detail::gauge::LinkSite& site, int reach)
      : grid_(grid), links_(links), site_(site), reach_(reach) {}

  /// The number of axes of the lattice.
  KOKKOS_FORCEINLINE_FUNCTION int dimensions() const { return links_.axes; }

  /// Returns the product of the links along a path of up to 16 Directions that starts at this site.
  /// It is NaN if the path leaves the action's reach, or takes an axis that the lattice lacks.
  template <std::same_as<Direction>... Directions>
  KOKKOS_FORCEINLINE_FUNCTION Staple path(Directions... directions) const {
    static_assert(sizeof...(directions) <= 16, "ergodyn: a path has at most 16 steps");
    // The steps are packed into one number, so that a GPU can loop over them without an array.
    std::uint64_t steps = 0;
    unsigned shift = 0;
    ((steps |= std::uint64_t{packed(directions)} << shift, shift += step_bits), ...);
    return walk(steps, sizeof...(directions));
  }

  /// Returns the normalised trace, Re Tr U / Tr 1, of the product along a closed path.
  template <std::same_as<Direction>... Directions>
  KOKKOS_FORCEINLINE_FUNCTION double loop(Directions... directions) const {
    return path(directions...).trace()[0];
  }

 private:
  static constexpr unsigned step_bits = 4;

  /// The lowest bit says whether the step goes backward, and the next three hold its axis.
  KOKKOS_FORCEINLINE_FUNCTION static unsigned packed(Direction step) {
    return 2 * math::min(static_cast<unsigned>(step.axis), 7U) + (step.sign < 0 ? 1 : 0);
  }

  KOKKOS_INLINE_FUNCTION Staple walk(std::uint64_t steps, int count) const {
    Element product = Element::one();
    Coordinates offset{};  // along the storage axes
    int colour = site_.colour;
    ERGODYN_NO_UNROLL
    for (int n = 0; n < count; ++n, steps >>= step_bits) {
      const bool backward = (steps & 1U) != 0;
      const auto axis = static_cast<int>(steps >> 1U & 7U);
      const int along = detail::sweep::storage_axis(axis, dimensions());
      Coordinates next = offset;
      ERGODYN_UNROLL_INNER
      for (int a = 0; a < max_axes; ++a) next[a] += a != along ? 0 : (backward ? -1 : 1);
      const int distance = detail::gauge::component(next, along);
      if (axis >= dimensions() || distance > reach_ || distance < -reach_)
        return product.staple().times(static_cast<Real>(NAN));

      const Element link =
          links_[axis](backward ? 1 - colour : colour, backward ? cell_at(next) : cell_at(offset));
      if (n == 0)
        product = backward ? link.dagger() : Element{link};
      else
        product = backward ? product.times_dagger(link) : product * link;
      offset = next;
      colour = 1 - colour;
    }
    return product.staple();
  }

  /// The stored cell that holds the site at `offset` from this one.
  KOKKOS_FORCEINLINE_FUNCTION int cell_at(const Coordinates& offset) const {
    const Box& stored = grid_.stored;
    int cell = 0;
    ERGODYN_UNROLL_INNER
    for (int a = max_axes - 1; a >= 0; --a) {
      const int width = a == 0 ? 2 : 1;  // of a cell, in sites
      const int local = site_.position[a] + offset[a] - width * stored.begin[a];
      cell = cell * stored.size[a] + detail::wrapped(local, width * stored.size[a]) / width;
    }
    return cell;
  }

  const detail::gauge::LinkGrid& grid_;
  detail::gauge::Links<Element> links_;
  detail::gauge::LinkSite site_;
  int reach_;
};

/// The default action, S = β Σ (1 − P), where P is the normalised trace of a plaquette. It has
/// tuned kernels, and is the only action with a heat bath.
struct WilsonAction {
  static constexpr const char* name = "wilson";  ///< name in summaries and checkpoints
  static constexpr int reach = 1;                ///< see GaugeAction
};

/// A user's action, S = β Σₓ density(x), which hybrid Monte Carlo samples. It is a small struct
/// that kernels copy, with:
/// - `reach`: a static constant. No path goes farther than this from its start, along any axis.
/// - `density(site)`: a double, given the GaugeSite at x.
/// - `staple(site, mu)`: the Staple w of the link U from x along the Direction mu. A small change
///   dU must change S by −β Re Tr(dU w†) / Tr 1. For a term −c × loop in the density, w holds c
///   times each path from x to x + mu that closes such a loop with U.
/// - `name`, optionally, for the summary.
/// - `declare()`, optionally, which lists its coefficients so that a resumed run must keep them.
template <class Tag>
concept GaugeAction = std::is_trivially_copyable_v<Tag> && requires {
  requires Tag::reach >= 1;
};

/// The policy that chooses a gauge theory's action, as in `Action<Symanzik>`.
/// @tparam Tag WilsonAction, or a user's GaugeAction
template <class Tag>
struct Action {
  /// Whether the tag meets the concept. If not, compilation stops with a message.
  static constexpr bool valid = GaugeAction<Tag>;
  static_assert(valid,
                "ergodyn: Action<T> takes a struct with `static constexpr int reach`, "
                "`density(site)` and `staple(site, mu)`");
};

}  // namespace ergodyn
