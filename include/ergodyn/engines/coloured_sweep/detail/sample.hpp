// Sites of one lattice, brought to the host in their natural order.
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/partition.hpp>
#include <ergodyn/primitives/strided.hpp>

namespace ergodyn::detail::sweep {

/// A std::vector<bool> has no memory to copy into.
template <class Site>
using HostSite = std::conditional_t<std::same_as<Site, bool>, std::uint8_t, Site>;

template <class Site>
struct SampleSite {
  Lattices<Site> lattices;
  Index lattice;
  Box samples;
  Coordinates every;
  HostSite<Site>* values;

  KOKKOS_FUNCTION void operator()(Index i) const {
    Coordinates site = samples.at(i);
    for (int axis = 0; axis < most_axes; ++axis) site[axis] *= every[axis];
    values[i] = lattices.get(lattices[lattice], site);
  }
};

template <class Space, class Site>
std::vector<HostSite<Site>> sample(const Space& space, const Partition& part,
                                   const Lattices<Site>& lattices, Index lattice,
                                   const std::vector<Index>& strides) {
  const Geometry& geometry = part.geometry;
  require_within<Index>("lattice", lattice, 0, part.replicas * part.groups - 1);
  require(strides.empty() || std::ssize(strides) == geometry.dimensions, "there are ",
          strides.size(), " strides for ", geometry.dimensions, " axes");
  Coordinates every{1, 1, 1, 1};
  for (int axis = 0; axis < std::ssize(strides); ++axis) {
    require_within<Index>("a stride", strides[to_size(axis)], 1, 1 << 30);
    every[kept_axis(axis, geometry.dimensions)] = static_cast<int>(strides[to_size(axis)]);
  }

  const Box words = part.owned();
  Box samples{};
  for (int axis = 0; axis < most_axes; ++axis) {
    const Index sites_a_word = axis == kept_axis(0, geometry.dimensions) ? 2 * lanes<Site> : 1;
    const auto sample_at = [&](int word) {
      return static_cast<int>(
          ceil_div(std::min<Index>(word * sites_a_word, geometry.sites.size[axis]), every[axis]));
    };
    const int first = sample_at(words.begin[axis]);
    samples = samples.along(axis, first, sample_at(words.begin[axis] + words.size[axis]) - first);
  }

  const Index local = lattice - part.my_replicas.begin * part.groups;
  const Index count = local >= 0 && local < lattices.count ? samples.cells() : 0;
  const auto values = allocate<HostSite<Site>>(space, "ergodyn::sweep::sample", count);
  for_each(space, "ergodyn::sweep::sample", count,
           SampleSite<Site>{lattices, local, samples, every, values.data()});
  return part.ranks.concatenate(to_vector(space, values));
}

}  // namespace ergodyn::detail::sweep
