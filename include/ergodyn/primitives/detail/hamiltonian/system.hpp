// The state that the force form of symplectic_steps advances, and the kick and the drift of one
// item. Every kernel calls these, so all give the same bits.
#pragma once

#include <ergodyn/core/math.hpp>
#include <ergodyn/primitives/detail/hamiltonian/schedule.hpp>
#include <ergodyn/primitives/positions.hpp>

namespace ergodyn::detail::hamiltonian {

template <class Coordinate>
using RealOf = typename NumbersIn<Coordinate>::Number;

/// Returns component c of an Array, or a number itself.
template <class Coordinate>
KOKKOS_FORCEINLINE_FUNCTION auto& component(Coordinate& x, [[maybe_unused]] int c) {
  if constexpr (NumbersIn<std::remove_const_t<Coordinate>>::is_array) {
    return x[c];
  } else {
    return x;
  }
}

/// Returns x after it has changed at `rate` for each of the times, of which there is at least one.
template <class Coordinate, class Real>
KOKKOS_FORCEINLINE_FUNCTION Coordinate advanced(Coordinate x, const Times<Real>& times,
                                                const Coordinate& rate) {
  ERGODYN_UNROLL_INNER
  for (int c = 0; c < NumbersIn<Coordinate>::count; ++c) {
    Real& value = component(x, c);
    value = math::fma(times.first, component(rate, c), value);
#ifdef __CUDA_ARCH__
    if (times.count > 1) value = math::fma(times.second, component(rate, c), value);
#else
    // A branch would keep the loop from vectorising. Adding −0 · 0 changes no bit of any number.
    value = math::fma(times.second, times.count > 1 ? component(rate, c) : Real{0}, value);
#endif
  }
  return x;
}

/// The positions or the momenta of all replicas, as a pointer and strides. It owns nothing.
template <class Coordinate>
struct Field {
  static constexpr int components = NumbersIn<Coordinate>::count;

  RealOf<Coordinate>* data;
  Index replica_stride;
  Index pitch;  ///< the stride between components
  Index item_stride = 1;

  /// Lays out replicas of `items` items with no gaps, each as a structure of arrays.
  KOKKOS_FORCEINLINE_FUNCTION static Field packed(RealOf<Coordinate>* memory, Index items) {
    return {memory, components * items, items};
  }

  /// Returns the replicas from number `replica` on.
  KOKKOS_FORCEINLINE_FUNCTION Field from(Index replica) const {
    return {data + replica * replica_stride, replica_stride, pitch, item_stride};
  }
  /// As `from`, for a field whose item stride is 1, which the compiler then knows.
  KOKKOS_FORCEINLINE_FUNCTION Field contiguous_from(Index replica) const {
    return {data + replica * replica_stride, replica_stride, pitch};
  }

  /// Returns the first replica as a force sees it. The item stride must be 1.
  KOKKOS_FORCEINLINE_FUNCTION Positions<Coordinate> positions(Index items) const {
    return {data, items, pitch};
  }
  /// Returns item i of the first replica.
  KOKKOS_FORCEINLINE_FUNCTION Coordinate load(Index i) const {
    return positions(0)(i * item_stride);
  }
  /// Sets item i of the first replica.
  KOKKOS_FORCEINLINE_FUNCTION void store(Index i, const Coordinate& x) const {
    ERGODYN_UNROLL_INNER
    for (int c = 0; c < components; ++c) data[i * item_stride + c * pitch] = component(x, c);
  }
};

/// Whether a force or a velocity takes the number of the replica as a third argument.
template <class Functor, class Argument>
concept TakesReplica = std::is_invocable_v<const Functor&, Index, const Argument&, Index>;

/// Whether a functor of (item, Argument), or of (item, Argument, replica), returns a Coordinate.
template <class Functor, class Argument, class Coordinate>
inline constexpr bool returns_coordinate =
    std::is_invocable_r_v<Coordinate, const Functor&, Index, const Argument&> ||
    std::is_invocable_r_v<Coordinate, const Functor&, Index, const Argument&, Index>;

/// The velocity of an item of mass 1.
struct UnitMass {
  template <class Coordinate>
  KOKKOS_FORCEINLINE_FUNCTION Coordinate operator()(Index /*item*/, const Coordinate& p) const {
    return p;
  }
};

/// The replicas of a Hamiltonian system, with the user's functors.
template <class CoordinateType, class Force, class Velocity>
struct System {
  using Coordinate = CoordinateType;
  using Real = RealOf<Coordinate>;

  Field<Coordinate> q;
  Field<Coordinate> p;
  Index replicas;
  Index items;  ///< in each replica
  Force force;
  Velocity velocity;

  /// Returns the momentum of item i after the kicks.
  KOKKOS_FORCEINLINE_FUNCTION Coordinate kicked(const Coordinate& momentum,
                                                const Times<Real>& kicks, Index replica, Index i,
                                                const Positions<Coordinate>& positions) const {
    return advanced(momentum, kicks, call(force, i, positions, replica));
  }

  /// Returns the position of item i after the drifts.
  KOKKOS_FORCEINLINE_FUNCTION Coordinate drifted(const Coordinate& position,
                                                 const Times<Real>& drifts, Index replica, Index i,
                                                 const Coordinate& momentum) const {
    return advanced(position, drifts, call(velocity, i, momentum, replica));
  }

 private:
  template <class Functor, class Argument>
  KOKKOS_FORCEINLINE_FUNCTION static Coordinate call(const Functor& functor, Index i,
                                                     const Argument& argument,
                                                     [[maybe_unused]] Index replica) {
    if constexpr (TakesReplica<Functor, Argument>) {
      return static_cast<Coordinate>(functor(i, argument, replica));
    } else {
      return static_cast<Coordinate>(functor(i, argument));
    }
  }
};

/// One pass of a stage over memory. It reads the positions in `from`, and leaves them in `to`. The
/// item strides of both, and of the system's momenta, are 1.
template <class Coordinate>
struct Pass {
  Stage<RealOf<Coordinate>> stage;
  Field<Coordinate> from;
  Field<Coordinate> to;

  /// Updates item i, whose position and momentum are q and p.
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION void update(const System& system, Index replica, Index i,
                                          Coordinate q, Coordinate p) const {
    if (stage.kicks.count > 0) {
      p = system.kicked(p, stage.kicks, replica, i, from.from(replica).positions(system.items));
      system.p.contiguous_from(replica).store(i, p);
    }
    if (stage.drifts.count > 0) q = system.drifted(q, stage.drifts, replica, i, p);
    if (stage.drifts.count > 0 || to.data != from.data) to.contiguous_from(replica).store(i, q);
  }
};

}  // namespace ergodyn::detail::hamiltonian
