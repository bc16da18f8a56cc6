// Starts and ends MPI and Kokkos for a command-line program, and ends all ranks when one fails. The
// rest of the library never does these things, since they belong to whoever owns `main`.
#pragma once

#include <ergodyn/comm/communicator.hpp>
#include <ergodyn/core/kokkos.hpp>
#include <ergodyn/core/stopwatch.hpp>
#include <ergodyn/driver/detail/common.hpp>

#ifdef ERGODYN_DRIVER_MPI
#include <ergodyn/comm/mpi.hpp>
#endif
#ifdef _OPENMP
#include <omp.h>
#endif

#include <cstdlib>
#include <iostream>
#include <optional>
#include <thread>

namespace ergodyn::driver::detail {

/// The backends that are built in, fastest first.
inline std::vector<std::string> built_backends() {
  return {
#ifdef KOKKOS_ENABLE_CUDA
      "cuda",
#endif
#ifdef KOKKOS_ENABLE_OPENMP
      "openmp",
#endif
#ifdef KOKKOS_ENABLE_SERIAL
      "serial",
#endif
  };
}

/// The flag --backend, whose default is the fastest.
inline Flag backend_flag() {
  return {"backend", "serial|openmp|cuda", built_backends().at(0),
          "where to run; built with " + join(built_backends(), ", ")};
}

// ergodyn::workload is compiled without MPI, and a program may link it beside ergodyn::driver. The
// two versions of the class therefore need different names for the linker.
#ifdef ERGODYN_DRIVER_MPI
inline namespace with_mpi {
#endif

/// Holds MPI and Kokkos for as long as the program runs.
class Process {
 public:
  /// Starts MPI only under a launcher: alone, it would cost a second and gain nothing.
  Process() {  // NOLINT(modernize-use-equals-default): it is empty only without MPI
#ifdef ERGODYN_DRIVER_MPI
    if (!may_have_other_ranks()) return;
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_dup(MPI_COMM_WORLD, &failures_);
    ranks_ = mpi_communicator(MPI_COMM_WORLD);
#endif
  }
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  ~Process() {
    kokkos_.reset();
#ifdef ERGODYN_DRIVER_MPI
    if (failures_ != MPI_COMM_NULL) MPI_Finalize();
#endif
  }

  const Communicator& ranks() const { return ranks_; }

  /// Collective. From now on, messages between GPUs do not pass through host memory.
  void use_cuda_aware_mpi() {
#ifdef ERGODYN_DRIVER_MPI
    if (ranks_.size() > 1) ranks_ = mpi_communicator(MPI_COMM_WORLD, {.cuda_aware = true});
#endif
  }

  /// Throws an InputError if the launcher's ranks have not found each other, so that each would
  /// run the whole job.
  void require_all_ranks() const {
#ifdef ERGODYN_DRIVER_MPI
    const char* const cause =
        "MPI sees only one; use the launcher of the MPI that it was built with";
#else
    const char* const cause = "it was built without MPI";
#endif
    require(ranks_.size() > 1 || launcher_ranks() < 2,
            "this program was started as several ranks, but ", cause);
  }

  /// The ranks of a node take its GPUs in turn, and share its cores.
  void start_kokkos() {
    std::vector<std::string> words{"ergodyn", "--kokkos-disable-warnings"};
#ifdef KOKKOS_ENABLE_CUDA
    int gpus = 0;
    const cudaError_t status = cudaGetDeviceCount(&gpus);
    ranks_.agree([&] {
      require(status == cudaSuccess && gpus > 0, "no GPU is usable (", cudaGetErrorString(status),
              "), and a Kokkos with Cuda starts no backend without one; use the release preset's "
              "program");
    });
    words.push_back(concat("--kokkos-device-id=", ranks_.rank_on_node() % gpus));
#endif
#ifdef _OPENMP
    const int cores = static_cast<int>(std::thread::hardware_concurrency()) / ranks_.size_on_node();
    if (std::getenv("OMP_NUM_THREADS") == nullptr)
      omp_set_num_threads(std::clamp(cores, 1, omp_get_max_threads()));
#endif
    std::vector<char*> pointers;
    pointers.reserve(words.size() + 1);
    for (std::string& word : words) pointers.push_back(word.data());
    int count = static_cast<int>(pointers.size());
    pointers.push_back(nullptr);
    kokkos_.emplace(count, pointers.data());
  }

  /// Prints the message once if every rank has failed. If the others go on, it ends them.
  int fail(int status, const std::string& message) {
#ifdef ERGODYN_DRIVER_MPI
    if (failures_ != MPI_COMM_NULL) {
      MPI_Request everyone = MPI_REQUEST_NULL;
      MPI_Ibarrier(failures_, &everyone);
      int arrived = 0;
      for (const Stopwatch watch; arrived == 0 && watch.seconds() < 5;)
        MPI_Test(&everyone, &arrived, MPI_STATUS_IGNORE);
      if (arrived == 0) {
        std::cerr << concat(message, " (on rank ", ranks_.rank(), ")\n");
        MPI_Abort(MPI_COMM_WORLD, status);
      }
    }
#endif
    if (ranks_.is_root()) std::cerr << message + '\n';
    return status;
  }

 private:
  Communicator ranks_;
  std::optional<Kokkos::ScopeGuard> kokkos_;
#ifdef ERGODYN_DRIVER_MPI
  MPI_Comm failures_ = MPI_COMM_NULL;
#endif
};

#ifdef ERGODYN_DRIVER_MPI
}  // namespace with_mpi
#endif
}  // namespace ergodyn::driver::detail
