// Finds a stencil that reads further than the ghosts reach, or stores a component whose ghosts will
// not be filled. It calls the stencil with a cell that notes each access and stores nothing.
#pragma once

#include <ergodyn/engines/stencil/grid.hpp>
#include <ergodyn/primitives/for_each.hpp>
#include <ergodyn/primitives/strided.hpp>

#include <algorithm>
#include <string>
#include <typeindex>
#include <vector>

namespace ergodyn::detail::stencil {

/// What a stencil may touch.
struct AccessLimits {
  Array<int, 3> depth;  ///< 0 along an axis that the domain lacks
  int components;
  int first_stored;
  int stored;
};

enum AccessFault : int { no_fault, bad_store, bad_component, too_far, access_faults };

template <class T>
struct CheckedCell {
  const GridView<T>& grid;
  const AccessLimits& limits;
  int& fault;
  int x;
  int y;
  int z;

  KOKKOS_FORCEINLINE_FUNCTION T operator()(int component, int dx = 0, int dy = 0,
                                           int dz = 0) const {
    const bool near = math::max(dx, -dx) <= limits.depth[0] &&
                      math::max(dy, -dy) <= limits.depth[1] &&
                      math::max(dz, -dz) <= limits.depth[2];
    const bool exists = component >= 0 && component < limits.components;
    if (near && exists) return GridCell<T>{grid, x, y, z}(component, dx, dy, dz);
    fault = near ? bad_component : too_far;
    return 0;
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(int component, T /*value*/) const {
    if (component < limits.first_stored || component >= limits.first_stored + limits.stored)
      fault = bad_store;
  }
};

template <class T, class Stencil>
struct CheckAccess {
  Stencil stencil;
  GridView<T> grid;
  Box box;
  AccessLimits limits;
  int use;
  int* verdict;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Coordinates at = box.at(i);
    int fault = no_fault;
    stencil(CheckedCell<T>{grid, limits, fault, at[0], at[1], at[2]});
    if (fault != no_fault) Kokkos::atomic_fetch_max(verdict, use * access_faults + fault);
  }
};

/// Checks each use of a stencil at its first call, and again at calls 16, 256, 4096 and so on,
/// since what it touches may depend on the data. Only the first check waits for the instance.
template <class Space>
class AccessChecker {
 public:
  AccessChecker(const Space& space, Communicator ranks)
      : space_(space), ranks_(std::move(ranks)), verdict_(zeros<int>(space, label, 1)) {}

  template <class T, class Stencil>
  void check(std::string_view name, const Stencil& stencil, const GridView<T>& grid, const Box& box,
             const AccessLimits& limits) {
    // A call operator that takes only a GridCell cannot be given another cell.
    if constexpr (std::invocable<const Stencil&, CheckedCell<T>>) {
      const std::size_t place = place_of(typeid(Stencil), name, limits);
      Use& use = uses_[place];
      if (++use.calls < use.next_check) return;
      use.next_check *= 16;
      for_each(space_, label, box.cells(),
               CheckAccess<T, Stencil>{stencil, grid, box, limits, static_cast<int>(place),
                                       verdict_.data()});
      pending_ = true;
      if (use.calls == 1) require_no_fault();
    }
  }

  /// Throws an InputError on every rank if a check has found a fault.
  void require_no_fault() const {
    if (!pending_) return;
    const std::vector<int> verdicts = ranks_.all_gather(fetch(space_, verdict_.data()));
    const int verdict = *std::max_element(verdicts.begin(), verdicts.end());
    pending_ = verdict != no_fault;
    if (!pending_) return;
    const Use& use = uses_[to_size(verdict / access_faults)];
    const AccessLimits& limits = use.limits;
    const int fault = verdict % access_faults;
    require(fault != too_far, "the stencil '", use.name,
            "' reads further than the domain's depth, ", limits.depth[0],
            ", or along an axis that the domain lacks");
    require(fault != bad_component, "the stencil '", use.name,
            "' reads a component that the domain lacks; it has ", limits.components);
    throw InputError(concat("the stencil '", use.name, "' stores a component outside the ",
                            limits.stored, " from number ", limits.first_stored,
                            " that it may change"));
  }

 private:
  static constexpr const char* label = "ergodyn::stencil::check";

  struct Use {
    std::type_index type;
    std::string name;
    AccessLimits limits;
    Index calls = 0;
    Index next_check = 1;
  };

  std::size_t place_of(std::type_index type, std::string_view name, const AccessLimits& limits) {
    for (std::size_t k = 0; k < uses_.size(); ++k) {
      const Use& use = uses_[k];
      if (use.type == type && use.name == name && use.limits.first_stored == limits.first_stored &&
          use.limits.stored == limits.stored)
        return k;
    }
    uses_.push_back({type, std::string(name), limits});
    return uses_.size() - 1;
  }

  Space space_;
  Communicator ranks_;
  Buffer<int, Space> verdict_;  ///< the place of a use that is at fault, and its AccessFault
  std::vector<Use> uses_;
  mutable bool pending_ = false;
};

}  // namespace ergodyn::detail::stencil
