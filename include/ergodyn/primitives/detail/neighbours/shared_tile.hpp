// The layout of staged particles in a GPU's shared memory.
#pragma once

#include <ergodyn/primitives/detail/neighbours/tile.hpp>

namespace ergodyn::detail::neighbours {

/// `Length` numbers that one instruction loads.
template <class Real, int Length>
struct alignas(Length * sizeof(Real)) Packed {
  Real numbers[Length];
};

/// A staged tile in shared memory. The threads of a warp read scattered slots, so bank conflicts
/// make the time grow with the bytes read, and fall with the width of a load. The three coordinates
/// and the `Count` values therefore lie in arrays of 16, 8 and 4 bytes, with no padding, and types
/// are left out unless `Typed`.
template <class Real, bool Typed, int Count>
struct SharedTile {
  static constexpr bool simd = false;
  static constexpr int numbers = 3 + Count;
  static constexpr int bytes_per_slot = numbers * sizeof(Real) + (Typed ? 1 : 0);

  Real* memory;
  int slots;

  KOKKOS_FORCEINLINE_FUNCTION StagedParticle<Real> operator[](int slot) const {
    return content(slot).particle;
  }

  KOKKOS_FORCEINLINE_FUNCTION SlotContent<Real, Count> content(int slot) const {
    Array<Real, numbers> all;
    copy<false>(slot, all);
    SlotContent<Real, Count> content{
        {{all[0], all[1], all[2]}, Typed ? static_cast<Real>(types()[slot]) : 0}, {}};
    ERGODYN_UNROLL
    for (int k = 0; k < Count; ++k) content.values[k] = all[3 + k];
    return content;
  }

  KOKKOS_FORCEINLINE_FUNCTION void set(int slot, const StagedParticle<Real>& particle,
                                       const Values<Real, Count>& values) const {
    Array<Real, numbers> all{particle.position[0], particle.position[1], particle.position[2]};
    ERGODYN_UNROLL
    for (int k = 0; k < Count; ++k) all[3 + k] = values[k];
    copy<true>(slot, all);
    if constexpr (Typed) types()[slot] = static_cast<std::uint8_t>(particle.type);
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION std::uint8_t* types() const {
    return reinterpret_cast<std::uint8_t*>(memory + numbers * slots);
  }

  /// Stores or loads a slot's numbers from `First` on, in the widest pieces that are left.
  template <bool Store, int First = 0>
  KOKKOS_FORCEINLINE_FUNCTION void copy(int slot, Array<Real, numbers>& all) const {
    constexpr int left = numbers - First;
    constexpr int length = left >= 4 && sizeof(Real) == 4 ? 4 : (left >= 2 ? 2 : 1);
    auto* const address = reinterpret_cast<Packed<Real, length>*>(memory + First * slots) + slot;
    Packed<Real, length> piece;
    if constexpr (!Store) piece = *address;
    ERGODYN_UNROLL
    for (int k = 0; k < length; ++k)
      (Store ? piece.numbers[k] : all[First + k]) = Store ? all[First + k] : piece.numbers[k];
    if constexpr (Store) *address = piece;
    if constexpr (left > length) copy<Store, First + length>(slot, all);
  }
};

}  // namespace ergodyn::detail::neighbours
