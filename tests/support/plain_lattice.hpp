// A reference implementation of the checkerboard sweep for tests: one array in natural order,
// updated by a plain loop.
#pragma once

#include <ergodyn/engines/coloured_sweep.hpp>

template <class Site>
struct PlainLattice {
  std::vector<ergodyn::Index> size;
  std::vector<ergodyn::detail::sweep::HostSite<Site>> sites;
  int group = 0;

  ergodyn::Neighbourhood<Site> at(ergodyn::Index number) const {
    const auto value = [&](ergodyn::Index i) {
      return static_cast<Site>(sites[static_cast<std::size_t>(i)]);
    };
    ergodyn::Neighbourhood<Site> site{value(number), {}, 0, {}, group};
    ergodyn::Index stride = 1;
    for (const ergodyn::Index side : size) {
      const ergodyn::Index place = number / stride % side;
      site.position[site.count / 2] = static_cast<int>(place);
      for (const ergodyn::Index step : {side - 1, ergodyn::Index{1}})
        site.neighbours[site.count++] = value(number + ((place + step) % side - place) * stride);
      stride *= side;
    }
    return site;
  }

  /// The random numbers of a site, with its first narrow draws from the blocks of its quad.
  ergodyn::Draws<> draws(ergodyn::RandomKey key, ergodyn::Index number, ergodyn::Index step) const {
    const ergodyn::Coordinates position = at(number).position;
    const auto& [x, y, z, t] = position.values;
    const ergodyn::Index row = number / size[0];
    const ergodyn::Index rows_per_layer =
        size.size() > 1 ? std::ssize(sites) / size[0] / size.back() : 1;
    const auto quad =
        static_cast<std::uint32_t>(row % rows_per_layer * ((size[0] + 7) / 8) + x / 8);
    ergodyn::RandomBlock words{};
    for (int n = 0; n < 4; ++n) {
      const auto tag = 0xc0000000U + static_cast<std::uint32_t>((x + y + z + t) % 2 * 4 + n);
      words[n] = ergodyn::Philox::generate({quad, static_cast<std::uint32_t>(row / rows_per_layer),
                                            static_cast<std::uint32_t>(step), tag},
                                           key)[x / 2 % 4];
    }
    return {key, number, step, words};
  }

  /// `update(site, number)` gives the next value: first of the even sites, then of the odd.
  template <class Update>
  void sweep(const Update& update) {
    for (int colour = 0; colour < 2; ++colour) {
      for (ergodyn::Index number = 0; number < std::ssize(sites); ++number) {
        const auto site = at(number);
        const auto& [x, y, z, t] = site.position.values;
        if ((x + y + z + t) % 2 == colour)
          sites[static_cast<std::size_t>(number)] = update(site, number);
      }
    }
  }
};
