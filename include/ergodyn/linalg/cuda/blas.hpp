// The Cuda form of `Blas`, whose functions detail/blas.hpp documents. It queues cuBLAS and cuSOLVER
// calls on a stream. Only the row swaps of LU have kernels of their own: they first compose a
// panel's swaps into one permutation, so that each row is read and written once.
#pragma once

#include <ergodyn/core/cuda/runtime.hpp>
#include <ergodyn/linalg/matrix.hpp>
#include <ergodyn/primitives/workspace.hpp>

#ifdef KOKKOS_ENABLE_CUDA

#include <cublas_v2.h>
#include <cusolverDn.h>

#include <memory>
#include <vector>

namespace ergodyn::detail {
namespace cuda {

inline constexpr int max_swaps = 1024;  ///< in one launch

/// The net effect of the swaps on one row.
struct RowMove {
  int from;
  int to;
};

/// Composes `count` swaps, of row j with row pivots[j] − 1 from j = `first` on, into 2 `count`
/// moves. Each thread takes one row that a swap touches, and traces it back through all the swaps
/// to its source.
template <class Pivot>
__global__ void compose_swaps(const Pivot* pivots, int first, int count, RowMove* moves) {
  __shared__ int rows[max_swaps];
  for (int j = static_cast<int>(threadIdx.x); j < count; j += static_cast<int>(blockDim.x))
    rows[j] = static_cast<int>(pivots[first + j] - 1);
  __syncthreads();
  const auto i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i >= 2 * count) return;
  const int to = i < count ? first + i : rows[i - count];
  int from = to;
  for (int j = count - 1; j >= 0; --j)
    from = from == first + j ? rows[j] : (from == rows[j] ? first + j : from);
  moves[i] = {from, to};
}

/// Applies `count` moves. A block takes one column, and reads all its sources before it writes any.
template <int Threads>
__global__ void __launch_bounds__(Threads)
    move_rows(MatrixBlock a, const RowMove* moves, int count) {
  constexpr int rows_per_thread = 2 * max_swaps / Threads;
  double values[rows_per_thread];
#pragma unroll
  for (int k = 0; k < rows_per_thread; ++k) {
    const int i = k * Threads + static_cast<int>(threadIdx.x);
    if (i < count) values[k] = a(moves[i].from, blockIdx.x);
  }
  __syncthreads();
#pragma unroll
  for (int k = 0; k < rows_per_thread; ++k) {
    const int i = k * Threads + static_cast<int>(threadIdx.x);
    if (i < count) a(moves[i].to, blockIdx.x) = values[k];
  }
}

}  // namespace cuda

/// A queue of cuBLAS and cuSOLVER calls. They return before the device has finished.
template <>
class Blas<Kokkos::Cuda> {
 public:
  using Pivot = std::int64_t;

  explicit Blas(const Kokkos::Cuda& space, bool high_priority = false)
      : space_(space),
        stream_(space.cuda_stream()),
        moves_(allocate<cuda::RowMove>(space, label, 2 * cuda::max_swaps)) {
    const cuda::Launch launch(space, label);
    if (high_priority) {
      int priorities[2] = {};
      launch(cudaDeviceGetStreamPriorityRange(priorities, priorities + 1));
      launch(cudaStreamCreateWithPriority(&stream_, cudaStreamNonBlocking, priorities[1]));
      own_stream_.reset(stream_, cudaStreamDestroy);
    }
    cudaEvent_t event = nullptr;
    launch(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    event_.reset(event, cudaEventDestroy);
    cublasHandle_t blas = nullptr;
    check(cublasCreate(&blas));
    blas_.reset(blas, cublasDestroy);
    check(cublasSetStream(blas, stream_));
  }

  void wait_on(const Blas& other) const {
    const cuda::Launch launch(space_, label);
    launch(cudaEventRecord(event_.get(), other.stream_));
    launch(cudaStreamWaitEvent(stream_, event_.get()));
  }

  void subtract_product(const MatrixBlock& c, const MatrixBlock& a, const MatrixBlock& b) const {
    if (c.empty()) return;
    const cuda::Launch launch(space_, "ergodyn::blas::gemm");
    const double factors[] = {-1, 1};
    check(cublasDgemm_64(blas_.get(), CUBLAS_OP_N, CUBLAS_OP_N, c.rows, c.columns, a.columns,
                         factors, a.data, a.pitch, b.data, b.pitch, factors + 1, c.data, c.pitch));
  }

  void multiply(double* y, const MatrixBlock& a, const double* x) const {
    if (a.empty()) return;
    const cuda::Launch launch(space_, "ergodyn::blas::gemv");
    const double factors[] = {1, 0};
    check(cublasDgemv_64(blas_.get(), CUBLAS_OP_N, a.rows, a.columns, factors, a.data, a.pitch, x,
                         1, factors + 1, y, 1));
  }

  void add_gram(const MatrixBlock& c, const MatrixBlock& a) const {
    if (a.empty()) return;
    const cuda::Launch launch(space_, "ergodyn::blas::syrk");
    const double one = 1;
    check(cublasDsyrk_64(blas_.get(), CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_T, a.columns, a.rows, &one,
                         a.data, a.pitch, &one, c.data, c.pitch));
  }

  void solve(Triangle triangle, const MatrixBlock& a, const MatrixBlock& b) const {
    if (b.empty()) return;
    const cuda::Launch launch(space_, "ergodyn::blas::trsm");
    const bool upper = triangle == Triangle::upper;
    const double one = 1;
    check(cublasDtrsm_64(blas_.get(), CUBLAS_SIDE_LEFT,
                         upper ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N,
                         upper ? CUBLAS_DIAG_NON_UNIT : CUBLAS_DIAG_UNIT, b.rows, b.columns, &one,
                         a.data, a.pitch, b.data, b.pitch));
  }

  /// Waits for the device only when cuSOLVER's workspace has to grow.
  void factor(const MatrixBlock& a, Pivot* pivots, int* zero_pivot) {
    const cuda::Launch launch(space_, "ergodyn::blas::getrf");
    if (!solver_) start_solver();
    // The size of the workspace on the device, and on the host.
    std::size_t bytes[2] = {};
    check(cusolverDnXgetrf_bufferSize(solver_.get(), options_.get(), a.rows, a.columns, CUDA_R_64F,
                                      a.data, a.pitch, CUDA_R_64F, bytes, bytes + 1));
    if (bytes[0] > work_.size() || bytes[1] > host_work_.size()) {
      launch(cudaStreamSynchronize(stream_));
      reserve(space_, work_, label, static_cast<Index>(bytes[0]));
      host_work_.resize(std::max(bytes[1], host_work_.size()));
      wait_for(space_);
    }
    check(cusolverDnXgetrf(solver_.get(), options_.get(), a.rows, a.columns, CUDA_R_64F, a.data,
                           a.pitch, pivots, CUDA_R_64F, work_.data(), bytes[0], host_work_.data(),
                           bytes[1], zero_pivot));
  }

  /// Launches its kernels itself, because `Launch::kernel` uses the stream of `space_`, and a
  /// high-priority queue has another.
  void exchange_rows(const MatrixBlock& a, const Pivot* pivots, Index count) const {
    const cuda::Launch launch(space_, "ergodyn::blas::exchange_rows");
    for (int first = 0; first < count && !a.empty(); first += cuda::max_swaps) {
      const int swaps = std::min(cuda::max_swaps, static_cast<int>(count) - first);
      cuda::compose_swaps<<<static_cast<unsigned>(ceil_div(2 * swaps, 128)), 128, 0, stream_>>>(
          pivots, first, swaps, moves_.data());
      cuda::move_rows<256>
          <<<static_cast<unsigned>(a.columns), 256, 0, stream_>>>(a, moves_.data(), 2 * swaps);
      launch(cudaGetLastError());
    }
  }

 private:
  static constexpr const char* label = "ergodyn::blas";

  static void check(cublasStatus_t status) {
    if (status != CUBLAS_STATUS_SUCCESS)
      throw RunError(concat("cuBLAS: ", cublasGetStatusString(status)));
  }
  static void check(cusolverStatus_t status) {
    if (status != CUSOLVER_STATUS_SUCCESS)
      throw RunError(concat("cuSOLVER failed with code ", static_cast<int>(status)));
  }

  /// Creates the cuSOLVER handle. That is left until the first factorisation, as most queues need
  /// none.
  void start_solver() {
    cusolverDnHandle_t solver = nullptr;
    check(cusolverDnCreate(&solver));
    solver_.reset(solver, cusolverDnDestroy);
    check(cusolverDnSetStream(solver, stream_));
    cusolverDnParams_t options = nullptr;
    check(cusolverDnCreateParams(&options));
    options_.reset(options, cusolverDnDestroyParams);
  }

  template <class Handle>
  using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

  Kokkos::Cuda space_;
  cudaStream_t stream_;
  Owned<cudaStream_t> own_stream_;
  Buffer<cuda::RowMove, Kokkos::Cuda> moves_;
  Buffer<char, Kokkos::Cuda> work_;
  std::vector<char> host_work_;
  Owned<cudaEvent_t> event_;
  Owned<cublasHandle_t> blas_;
  Owned<cusolverDnHandle_t> solver_;
  Owned<cusolverDnParams_t> options_;
};

}  // namespace ergodyn::detail

#endif
