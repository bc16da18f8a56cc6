// cuBLAS and cuSOLVER, and an exchange of rows that reads and writes each row once.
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

inline constexpr int most_exchanges = 1024;  ///< in one launch

struct RowMove {
  int from;
  int to;
};

/// Follows the two rows of each exchange back through them all.
template <class Pivot>
__global__ void trace_rows(const Pivot* pivots, int first, int count, RowMove* moves) {
  __shared__ int rows[most_exchanges];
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

/// A block takes a column.
template <int Threads>
__global__ void __launch_bounds__(Threads) move_rows(Block a, const RowMove* moves, int count) {
  constexpr int each = 2 * most_exchanges / Threads;
  double values[each];
#pragma unroll
  for (int k = 0; k < each; ++k) {
    const int i = k * Threads + static_cast<int>(threadIdx.x);
    if (i < count) values[k] = a(moves[i].from, blockIdx.x);
  }
  __syncthreads();
#pragma unroll
  for (int k = 0; k < each; ++k) {
    const int i = k * Threads + static_cast<int>(threadIdx.x);
    if (i < count) a(moves[i].to, blockIdx.x) = values[k];
  }
}

/// One of NVIDIA's handles, which `destroy` ends.
template <class Handle, class Status>
std::shared_ptr<Handle> owned(Handle* handle, Status (*destroy)(Handle*)) {
  return {handle, destroy};
}

}  // namespace cuda

template <>
class Blas<Kokkos::Cuda> {
 public:
  using Pivot = std::int64_t;

  explicit Blas(const Kokkos::Cuda& space, bool urgent = false)
      : space_(space),
        stream_(space.cuda_stream()),
        moves_(allocate<cuda::RowMove>(space, label, 2 * cuda::most_exchanges)) {
    const cuda::Launch launch(space, label);
    if (urgent) {
      int priorities[2] = {};
      launch(cudaDeviceGetStreamPriorityRange(priorities, priorities + 1));
      launch(cudaStreamCreateWithPriority(&stream_, cudaStreamNonBlocking, priorities[1]));
      own_stream_ = cuda::owned(stream_, cudaStreamDestroy);
    }
    cudaEvent_t event = nullptr;
    launch(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    event_ = cuda::owned(event, cudaEventDestroy);
    cublasHandle_t blas = nullptr;
    check(cublasCreate(&blas));
    blas_ = cuda::owned(blas, cublasDestroy);
    check(cublasSetStream(blas, stream_));
  }

  void follow(const Blas& other) const {
    const cuda::Launch launch(space_, label);
    launch(cudaEventRecord(event_.get(), other.stream_));
    launch(cudaStreamWaitEvent(stream_, event_.get()));
  }

  void subtract_product(const Block& c, const Block& a, const Block& b) const {
    if (c.empty()) return;
    const cuda::Launch launch(space_, "ergodyn::blas::gemm");
    const double factors[] = {-1, 1};
    check(cublasDgemm_64(blas_.get(), CUBLAS_OP_N, CUBLAS_OP_N, c.rows, c.columns, a.columns,
                         factors, a.data, a.pitch, b.data, b.pitch, factors + 1, c.data, c.pitch));
  }

  void multiply(double* y, const Block& a, const double* x) const {
    if (a.empty()) return;
    const cuda::Launch launch(space_, "ergodyn::blas::gemv");
    const double factors[] = {1, 0};
    check(cublasDgemv_64(blas_.get(), CUBLAS_OP_N, a.rows, a.columns, factors, a.data, a.pitch, x,
                         1, factors + 1, y, 1));
  }

  void add_square(const Block& c, const Block& a) const {
    if (a.empty()) return;
    const cuda::Launch launch(space_, "ergodyn::blas::syrk");
    const double one = 1;
    check(cublasDsyrk_64(blas_.get(), CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_T, a.columns, a.rows, &one,
                         a.data, a.pitch, &one, c.data, c.pitch));
  }

  void solve(Triangle triangle, const Block& a, const Block& b) const {
    if (b.empty()) return;
    const cuda::Launch launch(space_, "ergodyn::blas::trsm");
    const bool upper = triangle == Triangle::upper;
    const double one = 1;
    check(cublasDtrsm_64(blas_.get(), CUBLAS_SIDE_LEFT,
                         upper ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N,
                         upper ? CUBLAS_DIAG_NON_UNIT : CUBLAS_DIAG_UNIT, b.rows, b.columns, &one,
                         a.data, a.pitch, b.data, b.pitch));
  }

  void factor(const Block& a, Pivot* pivots, int* zero) {
    const cuda::Launch launch(space_, "ergodyn::blas::getrf");
    if (!solver_) start_solver();
    std::size_t bytes[2] = {};  // on the device, and on the host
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
                           bytes[1], zero));
  }

  void exchange_rows(const Block& a, const Pivot* pivots, Index count) const {
    const cuda::Launch launch(space_, "ergodyn::blas::exchange_rows");
    for (int first = 0; first < count && !a.empty(); first += cuda::most_exchanges) {
      const int some = std::min(cuda::most_exchanges, static_cast<int>(count) - first);
      cuda::trace_rows<<<static_cast<unsigned>(ceil_div(2 * some, 128)), 128, 0, stream_>>>(
          pivots, first, some, moves_.data());
      cuda::move_rows<256>
          <<<static_cast<unsigned>(a.columns), 256, 0, stream_>>>(a, moves_.data(), 2 * some);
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

  void start_solver() {
    cusolverDnHandle_t solver = nullptr;
    check(cusolverDnCreate(&solver));
    solver_ = cuda::owned(solver, cusolverDnDestroy);
    check(cusolverDnSetStream(solver, stream_));
    cusolverDnParams_t options = nullptr;
    check(cusolverDnCreateParams(&options));
    options_ = cuda::owned(options, cusolverDnDestroyParams);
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
