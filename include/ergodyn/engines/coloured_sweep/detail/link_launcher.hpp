// How a backend runs a pass over links. cuda/link_launcher.hpp specialises it.
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/links.hpp>
#include <ergodyn/primitives/for_each.hpp>

namespace ergodyn::detail::sweep {

/// The sites that a link rule gets at once: a vector's worth on a CPU.
template <class Space>
inline constexpr int link_patch = is_cpu<Space> ? 16 : 1;

/// K cells of a box, in their order.
template <class Rule, int K>
struct LinkPass {
  LinkGrid grid;
  Box box;
  Rule rule;
  int colour;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index item) const {
    const auto first = static_cast<int>(item * K);
    const auto count = static_cast<int>(K == 1 ? 1 : math::min<Index>(K, box.cells() - first));
    Array<LinkSite, K> sites;
    Coordinates cell{};
    for (int k = 0; k < K; ++k) {  // places past the end repeat the last site
      const bool same_row = k > 0 && cell[0] + 1 < box.begin[0] + box.size[0];
      if (k < count) cell = same_row ? cell + Coordinates{1, 0, 0, 0} : box.at(first + k);
      sites[k] = grid.at(colour, cell);
    }
    rule(sites, count);
  }
};

template <class Space, class T>
class LinkLauncher {
 public:
  LinkLauncher(const Space& space, const LinkGrid& grid) : space_(space), grid_(grid) {}

  /// One colour of a box.
  template <class Rule>
  void pass(std::string_view label, const Box& box, int colour, const Rule& rule) const {
    constexpr int patch = link_patch<Space>;
    for_each_in_grains(space_, label, ceil_div(box.cells(), patch), 4,
                       LinkPass<Rule, patch>{grid_, box, rule, colour});
  }

  /// Takes a whole lattice through both colours at once, and returns true, if that is faster.
  template <class Rule>
  static bool both_colours(std::string_view /*label*/, const Rule& /*rule*/) {
    return false;
  }

 private:
  Space space_;
  LinkGrid grid_;
};

}  // namespace ergodyn::detail::sweep
