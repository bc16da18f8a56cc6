// Domain's run-time check of a stencil's accesses. It finds a stencil that reads beyond the ghost
// cells, or stores a component whose ghosts will not be filled; either would silently give results
// that depend on the ranks. The check is a dry run of the stencil on a cell type that tests each
// access and stores nothing.
#pragma once

#include <ergodyn/engines/stencil/grid.hpp>

#include <algorithm>
#include <typeindex>

namespace ergodyn::detail::stencil {

/// The cells and components that a stencil may access.
struct AccessLimits {
  Array<int, 3> depth;  ///< 0 along an axis that the domain lacks
  int components;       ///< it may read any component below this
  int first_stored;     ///< the first component that it may store
  int stored;           ///< the number of components that it may store
};

/// The kinds of forbidden access. The last entry is their count.
enum AccessFault : int { no_fault, bad_store, bad_component, too_far, access_faults };

/// Has the interface of GridCell, but reports a forbidden access in `fault` and never stores.
template <class T, class LayoutTag>
struct CheckedCell {
  const GridView<T, LayoutTag>& grid;
  const AccessLimits& limits;
  int& fault;
  int x;
  int y;
  int z;

  KOKKOS_FORCEINLINE_FUNCTION T operator()(int component, int dx = 0, int dy = 0,
                                           int dz = 0) const {
    const bool in_reach = math::max(dx, -dx) <= limits.depth[0] &&
                          math::max(dy, -dy) <= limits.depth[1] &&
                          math::max(dz, -dz) <= limits.depth[2];
    const bool exists = component >= 0 && component < limits.components;
    if (in_reach && exists) return GridCell<T, LayoutTag>{grid, x, y, z}(component, dx, dy, dz);
    fault = in_reach ? bad_component : too_far;
    return 0;
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(int component, T /*value*/) const {
    if (component < limits.first_stored || component >= limits.first_stored + limits.stored)
      fault = bad_store;
  }
};

/// Kernel: the dry run of one cell. A fault is reported as `use * access_faults + fault`.
template <class T, class LayoutTag, class Stencil>
struct CheckAccess {
  Stencil stencil;
  GridView<T, LayoutTag> grid;
  Box box;
  AccessLimits limits;
  int use;  ///< index of this use in the AccessChecker
  int* fault_code;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Coordinates at = box.at(i);
    int fault = no_fault;
    stencil(CheckedCell<T, LayoutTag>{grid, limits, fault, at[0], at[1], at[2]});
    if (fault != no_fault) Kokkos::atomic_fetch_max(fault_code, use * access_faults + fault);
  }
};

/// Checks each use of a stencil at its first call, and again at calls 16, 256, 4096 and so on,
/// since the accesses may depend on the data. Only the first check waits for the device; a later
/// fault is reported by the next require_no_fault().
template <class Space>
class AccessChecker {
 public:
  AccessChecker(const Space& space, Communicator ranks)
      : space_(space), ranks_(std::move(ranks)), fault_code_(zeros<int>(space, label, 1)) {}

  /// Counts a call of the stencil, and queues a dry run if one is due.
  template <class T, class LayoutTag, class Stencil>
  void check(std::string_view name, const Stencil& stencil, const GridView<T, LayoutTag>& grid,
             const Box& box, const AccessLimits& limits) {
    // A call operator that takes only a GridCell cannot be given another cell.
    if constexpr (std::invocable<const Stencil&, CheckedCell<T, LayoutTag>>) {
      auto use = std::find_if(uses_.begin(), uses_.end(), [&](const Use& known) {
        return known.type == typeid(Stencil) && known.name == name &&
               known.limits.first_stored == limits.first_stored &&
               known.limits.stored == limits.stored;
      });
      if (use == uses_.end()) use = uses_.insert(use, {typeid(Stencil), std::string(name), limits});
      if (++use->calls < use->next_check) return;
      use->next_check *= 16;
      const auto index = static_cast<int>(use - uses_.begin());
      for_each(space_, label, box.cells(),
               CheckAccess<T, LayoutTag, Stencil>{stencil, grid, box, limits, index,
                                                  fault_code_.data()});
      pending_ = true;
      if (use->calls == 1) require_no_fault();
    }
  }

  /// Throws an InputError on every rank if a check has found a fault. Collective.
  void require_no_fault() const {
    if (!pending_) return;
    const std::vector<int> fault_codes = ranks_.all_gather(fetch(space_, fault_code_.data()));
    const int fault_code = *std::max_element(fault_codes.begin(), fault_codes.end());
    pending_ = fault_code != no_fault;
    if (!pending_) return;
    const Use& use = uses_[to_size(fault_code / access_faults)];
    const AccessLimits& limits = use.limits;
    const int fault = fault_code % access_faults;
    require(fault != too_far, "the stencil '", use.name,
            "' reads further than the domain's depth, ", limits.depth[0],
            ", or along an axis that the domain lacks");
    require(fault != bad_component, "the stencil '", use.name,
            "' reads a component that the domain lacks; it has ", limits.components);
    throw InputError(concat("the stencil '", use.name, "' may store only components ",
                            limits.first_stored, " to ", limits.first_stored + limits.stored - 1,
                            ", but stores another"));
  }

 private:
  static constexpr const char* label = "ergodyn::stencil::check";

  /// One way in which a stencil is applied: its type, its label and the components that it stores.
  struct Use {
    std::type_index type;
    std::string name;
    AccessLimits limits;
    Index calls = 0;
    Index next_check = 1;
  };

  Space space_;
  Communicator ranks_;
  Buffer<int, Space> fault_code_;  ///< the largest code that CheckAccess has reported
  std::vector<Use> uses_;
  mutable bool pending_ = false;  ///< whether `fault_code_` has to be read
};

}  // namespace ergodyn::detail::stencil
