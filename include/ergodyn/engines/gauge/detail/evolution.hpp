// Evolution: moves a copy of a gauge field along the force of an action. The gradient flow and the
// molecular dynamics of hybrid Monte Carlo are both sequences of its stages. E is a link's type.
//
// A stage first updates a field X in the Lie algebra from the force, and then replaces every link U
// with exp(drift × X) U. One kernel does both, and writes the links to a second copy.
#pragma once

#include <ergodyn/engines/gauge/action.hpp>
#include <ergodyn/engines/gauge/detail/link_sweep.hpp>
#include <ergodyn/engines/gauge/detail/staples.hpp>

namespace ergodyn::detail::gauge {

/// The coefficients of one stage: X ← keep × X + kick × force, and U ← exp(drift × X) U. The force
/// is that of the action at β = 1.
template <class Real>
struct Stage {
  Real keep;
  Real kick;
  Real drift;
  bool stores_x;  ///< false if the next stage has no use for X
};

/// Returns the sum of staples w of one link, for any action.
template <class E, class ActionTag>
KOKKOS_FORCEINLINE_FUNCTION typename E::Staple staple_of([[maybe_unused]] const ActionTag& action,
                                                         [[maybe_unused]] const LinkGrid& grid,
                                                         const Links<E>& links,
                                                         const LinkSite& site, int axis) {
  if constexpr (std::same_as<ActionTag, WilsonAction>)
    return Staples<E>{links, axis}(site);
  else
    return action.staple(GaugeSite<E>(grid, links, site, ActionTag::reach), Direction{axis});
}

/// Kernel of one stage.
template <class E, class ActionTag>
struct TakeStage {
  LinkGrid grid;
  Links<E> from;
  Links<E> to;
  Links<typename E::Algebra> algebra;
  Stage<typename E::Real> stage;
  ActionTag action;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const LinkSite& site, int axis) const {
    typename E::Staple w{};
    if (stage.kick != 0) w = staple_of(action, grid, from, site, axis);
    const E link = from[axis](site);
    typename E::Algebra x = w.times_dagger(link.staple()).algebra().times(stage.kick);
    if (stage.keep != 0) x = x.plus(stage.keep, algebra[axis](site));
    if (stage.stores_x) algebra[axis].set(site, x);
    if (stage.drift != 0) to[axis].set(site, (E::exp(x.times(stage.drift)) * link).reunitarised());
  }
};

/// Kernel that copies links, and converts them to staples if To is that type.
template <class To, class E>
struct CopyLinks {
  Links<To> to;
  Links<E> from;

  KOKKOS_FUNCTION void operator()(const LinkSite& site, int axis) const {
    if constexpr (std::same_as<To, E>)
      to[axis].set(site, from[axis](site));
    else
      to[axis].set(site, from[axis](site).staple());
  }
};

/// Owns the field X and two copies of the links, between which the stages alternate.
template <class Space, class E>
class Evolution {
 public:
  using Algebra = typename E::Algebra;

  /// The memory that it takes for each link.
  static constexpr std::size_t bytes_per_link = 2 * sizeof(E) + sizeof(Algebra);

  explicit Evolution(const LinkSweep<Space, E>& sweep)
      : next_(sweep.space(), sweep.domain(), label, sweep.dimensions()),
        latest_(sweep.space(), sweep.domain(), label, sweep.dimensions()),
        algebra_(sweep.space(), sweep.domain(), label, sweep.dimensions()) {}

  /// Makes `links` the start of the next stage. They are only read.
  void start_from(const Links<E>& links) { links_ = links; }
  /// The links after the stages so far, with their ghosts.
  const Links<E>& links() const { return links_; }
  const Links<Algebra>& algebra() const { return algebra_.view(); }

  /// Queues one stage.
  template <class ActionTag>
  void advance(const LinkSweep<Space, E>& sweep, const ActionTag& action,
               const Stage<double>& stage) {
    using Real = typename E::Real;
    const Stage<Real> rounded{static_cast<Real>(stage.keep), static_cast<Real>(stage.kick),
                              static_cast<Real>(stage.drift), stage.stores_x};
    sweep.for_each_link(
        label, sweep.dimensions(),
        TakeStage<E, ActionTag>{sweep.grid(), links_, next_.view(), algebra(), rounded, action});
    if (rounded.drift == 0) return;
    std::swap(next_, latest_);
    latest_.fill_ghosts();
    links_ = latest_.view();
  }

 private:
  static constexpr const char* label = "ergodyn::gauge::evolution";

  LinkField<E, Space> next_;
  LinkField<E, Space> latest_;
  LinkField<Algebra, Space> algebra_;
  Links<E> links_{};
};

}  // namespace ergodyn::detail::gauge
