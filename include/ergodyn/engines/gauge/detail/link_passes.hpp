// The portable kernels over the links of a gauge field, and their launcher. cuda/launcher.hpp runs
// the same kernels with launch shapes of its own.
//
// An update "rule" has the members `staples`, whose axis it updates, and `shares`. It is called as
// `rule(grid, sites, count)` with K sites of one colour, of which the first `count` are to change.
#pragma once

#include <ergodyn/engines/gauge/detail/links.hpp>
#include <ergodyn/primitives/for_each.hpp>

namespace ergodyn::detail::gauge {

/// The sites in one call of a rule: on a CPU, enough to fill its vectors.
template <class Space>
inline constexpr int sites_per_call = is_cpu<Space> ? 16 : 1;

/// Calls `body(arguments...)`. On a CPU, a program then has one compiled copy of a large body,
/// however many loops call it.
template <class Body, class... Arguments>
ERGODYN_NOINLINE void call_on_host(const Body& body, const Arguments&... arguments) {
  run_vectorised([&] {
    const Body local = body;  // so that stores through its pointers cannot alias its members
    local(arguments...);
  });
}
template <class Body, class... Arguments>
KOKKOS_FORCEINLINE_FUNCTION void call_outlined(const Body& body, const Arguments&... arguments) {
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__) || defined(__SYCL_DEVICE_ONLY__)
  body(arguments...);
#else
  call_on_host(body, arguments...);
#endif
}

/// Kernel that calls a rule on K consecutive sites of one colour in a box.
template <class Rule, int K>
struct LinkPass {
  LinkGrid grid;
  Box box;
  Rule rule;
  int colour;

  KOKKOS_FORCEINLINE_FUNCTION Index items() const { return (box.cells() + K - 1) / K; }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index item) const {
    const auto first = static_cast<int>(item * K);
    const auto count = static_cast<int>(K == 1 ? 1 : math::min<Index>(K, box.cells() - first));
    Array<LinkSite, K> sites;
    Coordinates cell{};
    for (int k = 0; k < K; ++k) {  // entries past the end repeat the last site
      const bool same_row = k > 0 && cell[0] + 1 < box.begin[0] + box.size[0];
      if (k < count)
        cell = same_row ? cell + Coordinates{1, 0, 0, 0} : box.at(static_cast<unsigned>(first + k));
      sites[k] = grid.at(colour, cell);
    }
    call_outlined(rule, grid, sites, count);
  }
};

/// Kernel that makes a LinkPass on each lattice of a batch.
template <class E, class Pass>
struct BatchPass {
  Pass pass;
  LinkBatch<E> batch;

  KOKKOS_FORCEINLINE_FUNCTION Index items() const { return batch.count * pass.items(); }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index item) const {
    const auto each = static_cast<unsigned>(pass.items());
    Pass own = pass;
    own.rule.select(batch.members[static_cast<unsigned>(item) / each]);
    own(static_cast<unsigned>(item) % each);
  }
};

/// Divides `tasks` tasks for each owned cell among work items. The items of a warp take the same
/// task on consecutive cells, and the next warps take the other tasks on those cells, so that all
/// of them share links in the L1 cache.
struct CellTasks {
  static constexpr unsigned group = 32;

  LinkGrid grid;
  int tasks;

  KOKKOS_FORCEINLINE_FUNCTION Index items() const {
    return (grid.owned.cells() + group - 1) / group * group * tasks;
  }

  /// Calls `work(cell, task)`, unless the item only pads the last group.
  template <class Work>
  KOKKOS_FORCEINLINE_FUNCTION void visit(Index item, const Work& work) const {
    const auto warp = static_cast<unsigned>(item / group);
    const auto count = static_cast<unsigned>(tasks);
    const unsigned cell = warp / count * group + static_cast<unsigned>(item) % group;
    if (cell < grid.owned.cells()) work(grid.cell_in_order(cell), static_cast<int>(warp % count));
  }
};

/// Kernel that calls `body(site, axis)` at each owned site. A task is one axis and one colour.
template <class Body>
struct AtEachLink {
  CellTasks work;
  Body body;

  KOKKOS_FORCEINLINE_FUNCTION Index items() const { return work.items(); }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index item) const {
    work.visit(
        item, [&](const Coordinates& cell, int task)
                  __attribute__((always_inline)) { body(work.grid.at(task % 2, cell), task / 2); });
  }
};

/// Queues kernels over links of type E on one execution space instance.
template <class Space, class E>
class LinkLauncher {
 public:
  LinkLauncher(const Space& space, const LinkGrid& /*grid*/) : space_(space) {}

  /// Queues a LinkPass or a BatchPass. The second argument is its colour.
  template <class Pass>
  void update(std::string_view label, int /*colour*/, const Pass& pass) const {
    constexpr Index min_links_per_thread = 64;
    for_each_in_grains(space_, label, pass.items(), min_links_per_thread / sites_per_call<Space>,
                       pass);
  }

  /// Applies a rule along each axis in turn, with fewer launches than one for each colour. Returns
  /// false, having done nothing, if that does not pay. Only Cuda has such kernels.
  template <class Rule>
  bool try_fused_sweep(std::string_view /*label*/, const Rule& /*rule*/) {
    return false;
  }

  /// Queues an AtEachLink.
  template <class Kernel>
  void at_each_link(std::string_view label, const Kernel& kernel) const {
    for_each(space_, label, kernel.items(), kernel);
  }

 private:
  Space space_;
};

}  // namespace ergodyn::detail::gauge
