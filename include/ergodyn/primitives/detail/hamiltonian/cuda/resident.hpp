// The resident (persistent) Cuda kernel of the force form of symplectic_steps: one launch takes all
// the stages of a call.
//
// The momenta stay in registers. The positions alternate between two arrays, so that a stage needs
// one barrier. If a replica fits in one block, these arrays are in its shared memory, and the block
// may hold several replicas. Otherwise they are in the L2 cache, and the barrier spans the grid of
// a cooperative launch.
#pragma once

#include <ergodyn/core/cuda/runtime.hpp>
#include <ergodyn/primitives/detail/hamiltonian/system.hpp>
#include <ergodyn/primitives/workspace.hpp>

#ifdef KOKKOS_ENABLE_CUDA

#include <cooperative_groups.h>

#include <algorithm>

namespace ergodyn::detail::hamiltonian {

/// The most threads of a block.
inline constexpr int resident_threads = 1024;
/// The most items of a thread. Their momenta take up to 18 of its 64 registers.
template <class Coordinate>
inline constexpr int resident_slots = std::clamp(72 / int{sizeof(Coordinate)}, 1, 8);

/// A Schedule as a kernel's argument.
template <class Real>
struct StageTable {
  static constexpr int max_period = 40;

  Stage<Real> stages[max_period + 2];  ///< the cycle, and then the first and the last stage
  int successors[max_period + 2]{};    ///< the stage after each, unless that is the last
  Times<Real> lead;
  int count;

  explicit StageTable(const Schedule<Real>& schedule)
      : lead(schedule.lead), count(static_cast<int>(schedule.count)) {
    const auto period = static_cast<int>(schedule.cycle.size());
    std::copy(schedule.cycle.begin(), schedule.cycle.end(), stages);
    for (int row = 0; row < period; ++row) successors[row] = (row + 1) % period;
    stages[max_period] = schedule.first;
    successors[max_period] = successors[0];
    stages[max_period + 1] = schedule.count > 1 ? schedule.last : schedule.first;
  }
};

/// How the threads that share a barrier, a block or the grid, divide their replicas.
struct Team {
  int replicas;
  int threads_per_replica;  ///< thread t holds items t, t + threads_per_replica, and so on
};

/// Advances the replicas from `first_replica` on, as many as the launch has room for. With
/// WholeGrid, `scratch` has room for two copies of their positions.
template <class System, bool WholeGrid>
__global__ void __launch_bounds__(resident_threads, 1)
    resident_kernel(const __grid_constant__ System system,
                    const __grid_constant__ StageTable<typename System::Real> table, Team team,
                    Index first_replica, typename System::Real* scratch) {
  using Real = typename System::Real;
  using Coordinate = typename System::Coordinate;
  constexpr int slots = resident_slots<Coordinate>;
  constexpr int first_stage = StageTable<Real>::max_period;
  extern __shared__ __align__(16) unsigned char position_memory[];

  const auto thread = static_cast<int>((WholeGrid ? blockIdx.x * blockDim.x : 0) + threadIdx.x);
  const int stride = team.threads_per_replica;
  const int member = thread / stride;
  const Index replica =
      first_replica + (WholeGrid ? 0 : Index{blockIdx.x} * team.replicas) + member;
  const auto items = static_cast<int>(system.items);
  const int first = thread % stride;
  const int held = member < team.replicas && replica < system.replicas
                       ? (items - first + stride - 1) / stride
                       : 0;
  const auto for_each_item = [&](const auto& body) {
    ERGODYN_UNROLL
    for (int j = 0; j < slots; ++j) {
      if (j >= held) break;
      body(j, first + j * stride);
    }
  };

  // The replica's two arrays of positions.
  const int numbers = items * NumbersIn<Coordinate>::count;
  Real* now = (WholeGrid ? scratch : reinterpret_cast<Real*>(position_memory)) + member * numbers;
  Real* next = now + team.replicas * numbers;
  const auto array = [&](Real* memory) { return Field<Coordinate>::packed(memory, items); };

  Coordinate p[slots];
  for_each_item([&](int j, int i) {
    const Coordinate q = system.q.from(replica).load(i);
    p[j] = system.p.from(replica).load(i);
    array(now).store(i, table.lead.count > 0 ? system.drifted(q, table.lead, replica, i, p[j]) : q);
  });

  Stage<Real> stage = table.stages[first_stage];
  int successor = table.successors[first_stage];
  ERGODYN_NO_UNROLL
  for (int left = table.count - 1; left >= 0; --left) {
    // Fetched a stage ahead, so that the work after the barrier does not wait for the table.
    const int row = left > 1 ? successor : first_stage + 1;
    const Stage<Real> coming = table.stages[row];
    successor = table.successors[row];
    if constexpr (WholeGrid) {
      cooperative_groups::this_grid().sync();
    } else {
      __syncthreads();
    }
    for_each_item([&](int j, int i) {
      const Coordinate q = array(now).load(i);
      p[j] = system.kicked(p[j], stage.kicks, replica, i, array(now).positions(items));
      array(next).store(i, system.drifted(q, stage.drifts, replica, i, p[j]));
    });
    Real* const read = now;
    now = next;
    next = read;
    stage = coming;
  }

  // Only the last stage can lack a drift, and then the positions that it has stored are unused.
  for_each_item([&](int j, int i) {
    system.q.from(replica).store(i, array(stage.drifts.count > 0 ? now : next).load(i));
    system.p.from(replica).store(i, p[j]);
  });
}

inline Index whole_warps(Index threads) {
  return ceil_div(threads, cuda::warp_size) * cuda::warp_size;
}

/// Gives each block one or more replicas. Returns false if a replica does not fit in a block.
template <class System>
bool advance_in_blocks(const Kokkos::Cuda& space, std::string_view label, const System& system,
                       const StageTable<typename System::Real>& table) {
  using Coordinate = typename System::Coordinate;
  constexpr Index max_slots = resident_slots<Coordinate>;
  constexpr Index small_block = 256;  // small replicas share a block of up to so many threads
  const Index bytes = 2 * system.items * Index{sizeof(Coordinate)};
  const int max_bytes = cuda::attribute(space, cudaDevAttrMaxSharedMemoryPerBlockOptin);
  if (system.items > max_slots * resident_threads || bytes > max_bytes) return false;

  // With more items, a thread spends less of its time between stages; but each multiprocessor needs
  // enough threads to hide latency, and each replica enough to avoid bank conflicts.
  constexpr Index busy_threads = 512;
  const Index replicas_per_processor =
      ceil_div(system.replicas, cuda::attribute(space, cudaDevAttrMultiProcessorCount));
  constexpr Index min_threads = 16;
  const Index slots =
      std::clamp<Index>(math::min(ceil_div(replicas_per_processor * system.items, busy_threads),
                                  system.items / min_threads),
                        1, max_slots);
  const Index threads = ceil_div(system.items, slots);
  const Index together = std::clamp<Index>(math::min(small_block / threads, replicas_per_processor),
                                           1, max_bytes / bytes);

  const auto kernel = resident_kernel<System, false>;
  cuda::Launch(space, label)
      .allow_shared_memory(kernel, max_bytes)
      .kernel_with_shared_memory(
          kernel, ceil_div(system.replicas, together),
          static_cast<int>(whole_warps(together * threads)), together * bytes, system, table,
          Team{static_cast<int>(together), static_cast<int>(threads)}, 0, nullptr);
  return true;
}

/// Spreads the replicas over the whole GPU, in as many launches as they need. Returns false if one
/// replica does not fit.
template <class System>
bool advance_in_grid(const Kokkos::Cuda& space, std::string_view label, System system,
                     StageTable<typename System::Real> table, Workspace<Kokkos::Cuda>& workspace) {
  using Real = typename System::Real;
  using Coordinate = typename System::Coordinate;
  const Index processors = cuda::attribute(space, cudaDevAttrMultiProcessorCount);
  const Index all_threads = processors * resident_threads;
  const Index max_replicas =
      all_threads / whole_warps(ceil_div(system.items, resident_slots<Coordinate>));
  if (max_replicas == 0 || cuda::attribute(space, cudaDevAttrCooperativeLaunch) == 0) return false;

  const Index together = ceil_div(system.replicas, ceil_div(system.replicas, max_replicas));
  const Index threads = math::min(whole_warps(system.items),
                                  all_threads / together / cuda::warp_size * cuda::warp_size);
  constexpr Index min_block = 256;
  const Index block = math::max(min_block, whole_warps(ceil_div(together * threads, processors)));
  Team team{static_cast<int>(together), static_cast<int>(threads)};
  Real* scratch = std::get<0>(workspace.template arrays<Real>(
      space, 2 * together * system.items * NumbersIn<Coordinate>::count));

  const auto kernel = resident_kernel<System, true>;
  const cuda::Launch launch(space, label);
  launch.prefer_cache(kernel);
  for (Index first = 0; first < system.replicas; first += together) {
    void* arguments[] = {&system, &table, &team, &first, &scratch};
    launch(cudaLaunchCooperativeKernel(
        kernel, dim3(static_cast<unsigned>(ceil_div(together * threads, block))),
        dim3(static_cast<unsigned>(block)), arguments, 0, launch.stream()));
  }
  return true;
}

/// Advances the system with the resident kernel. Returns false, and does nothing, if a replica or
/// the scheme is too large for it.
template <class System>
bool advance_resident(const Kokkos::Cuda& space, std::string_view label, const System& system,
                      const Schedule<typename System::Real>& schedule,
                      Workspace<Kokkos::Cuda>& workspace) {
  using Table = StageTable<typename System::Real>;
  if (std::ssize(schedule.cycle) > Table::max_period) return false;
  const Table table(schedule);
  return advance_in_blocks(space, label, system, table) ||
         advance_in_grid(space, label, system, table, workspace);
}

}  // namespace ergodyn::detail::hamiltonian

#endif
