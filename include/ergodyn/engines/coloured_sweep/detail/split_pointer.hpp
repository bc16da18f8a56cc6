// Addresses sites that are structs when the Layout policy stores their fields apart.
//
// The fields of an Array are its elements. C++ cannot list the members of any other struct, so it
// is cut into pieces as wide as its alignment, but at most 8 bytes. For a struct of three floats,
// those pieces are its members.
#pragma once

#include <ergodyn/core/array.hpp>
#include <ergodyn/core/math.hpp>
#include <ergodyn/policies/layout.hpp>

namespace ergodyn::detail::sweep {

/// The unsigned integer of 1, 2, 4 or (for any greater number) 8 bytes.
template <std::size_t Bytes>
using Unsigned =
    std::conditional_t<(Bytes > 2), std::conditional_t<Bytes == 4, std::uint32_t, std::uint64_t>,
                       std::conditional_t<Bytes == 2, std::uint16_t, std::uint8_t>>;

/// The type of each field of a Site.
template <class Site>
struct FieldOf {
  using type = std::conditional_t<std::is_scalar_v<Site>, Site, Unsigned<alignof(Site)>>;
};
template <class T, int N>
struct FieldOf<Array<T, N>> : FieldOf<T> {};

template <class Site>  // NOLINTNEXTLINE(bugprone-sizeof-expression): a number is its own field
inline constexpr int field_count = sizeof(Site) / sizeof(typename FieldOf<Site>::type);

/// Acts as a `Site*` for sites whose fields lie where the layout Tag puts them.
template <class Site, class Tag>
struct SplitPointer {
  using LayoutTag = Tag;
  using Field = typename FieldOf<Site>::type;
  using Fields = Array<Field, field_count<Site>>;

  /// Acts as a `Site&`.
  struct Reference {
    Field* first;
    Index field_stride;

    // NOLINTNEXTLINE(google-explicit-constructor)
    KOKKOS_FORCEINLINE_FUNCTION operator Site() const {
      Fields fields;
      ERGODYN_UNROLL_INNER
      for (int f = 0; f < field_count<Site>; ++f) fields[f] = first[f * field_stride];
      return math::bit_cast<Site>(fields);
    }
    KOKKOS_FORCEINLINE_FUNCTION void set(const Site& site) const {
      const auto fields = math::bit_cast<Fields>(site);
      ERGODYN_UNROLL_INNER
      for (int f = 0; f < field_count<Site>; ++f) first[f * field_stride] = fields[f];
    }
  };

  Field* data;
  Strides strides;

  KOKKOS_FORCEINLINE_FUNCTION SplitPointer operator+(Index sites) const {
    // With a constant stride, a host loop over sites vectorises.
    return {data + (std::same_as<Tag, SoA> ? sites : sites * strides.item), strides};
  }
  KOKKOS_FORCEINLINE_FUNCTION Reference operator[](Index site) const {
    return {(*this + site).data, strides.field};
  }
};

/// Indexes the bytes of split sites as if the sites were stored whole, which is how they are
/// archived.
template <class Pointer>
struct SiteBytes {
  Pointer sites;

  KOKKOS_FUNCTION unsigned char& operator()(Index byte) const {
    constexpr Index site_bytes = sizeof(typename Pointer::Fields);
    constexpr Index field_bytes = sizeof(typename Pointer::Field);
    auto* const field =
        (sites + byte / site_bytes).data + byte % site_bytes / field_bytes * sites.strides.field;
    return reinterpret_cast<unsigned char*>(field)[byte % field_bytes];
  }
};

/// Stores `value` as `to[i]`, through either kind of pointer.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION void put(T* to, Index i, const T& value) {
  to[i] = value;
}
template <class Site, class Tag>
KOKKOS_FORCEINLINE_FUNCTION void put(const SplitPointer<Site, Tag>& to, Index i,
                                     const Site& value) {
  to[i].set(value);
}

}  // namespace ergodyn::detail::sweep
