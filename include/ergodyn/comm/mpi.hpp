// Makes a Communicator from an MPI_Comm. This is the only header that includes MPI; link the CMake
// target ergodyn::mpi to use it.
#pragma once

#include <ergodyn/comm/communicator.hpp>

#include <mpi.h>
#if defined(OPEN_MPI) && __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

#include <climits>

namespace ergodyn {

/// Options of `mpi_communicator`.
struct MpiOptions {
  /// Passes halo messages to MPI in GPU memory, in place of pinned host memory. This needs a
  /// CUDA-aware MPI, and has not been tested with one.
  bool cuda_aware = false;
};

namespace detail {

/// Returns false only if MPI reports that it cannot read GPU memory. Only Open MPI is asked,
/// because MPICH 3.4 aborts in the same query.
inline bool may_be_cuda_aware() {
#if defined(OPEN_MPI) && defined(MPIX_CUDA_AWARE_SUPPORT)
  return MPIX_Query_cuda_support() != 0;
#else
  return true;
#endif
}

/// Implements Transport on a duplicate of the caller's communicator, so that the library's messages
/// can never match the caller's. MPI's errors are thrown as RunErrors.
class MpiTransport final : public Transport {
 public:
  MpiTransport(MPI_Comm comm, const MpiOptions& options) {
    cuda_aware = options.cuda_aware;
    check(MPI_Comm_dup(comm, &comm_));
    check(MPI_Comm_rank(comm_, &rank));
    check(MPI_Comm_size(comm_, &size));
    MPI_Comm node = MPI_COMM_NULL;
    check(MPI_Comm_split_type(comm_, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &node));
    check(MPI_Comm_rank(node, &rank_on_node));
    check(MPI_Comm_size(node, &size_on_node));
    check(MPI_Comm_free(&node));
  }
  MpiTransport(const MpiTransport&) = delete;
  MpiTransport& operator=(const MpiTransport&) = delete;

  ~MpiTransport() override {
    int finalized = 0;
    MPI_Finalized(&finalized);
    if (finalized == 0) MPI_Comm_free(&comm_);
  }

  void all_gather(const void* mine, void* all, std::size_t bytes) const override {
    check(MPI_Allgather(mine, count(bytes), MPI_BYTE, all, count(bytes), MPI_BYTE, comm_));
  }
  void broadcast(void* data, std::size_t bytes, int from) const override {
    check(MPI_Bcast(data, count(bytes), MPI_BYTE, from, comm_));
  }

  // A request is returned as its Fortran handle, which is an integer in every MPI. Tags are raised
  // by 1 because a Transport's start at −1, and MPI's at 0.
  // NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it cannot follow such a handle
  std::int64_t post_send(const void* data, std::size_t bytes, int to, int tag) const override {
    MPI_Request request = MPI_REQUEST_NULL;
    check(MPI_Isend(data, count(bytes), MPI_BYTE, to, tag + 1, comm_, &request));
    return MPI_Request_c2f(request);
  }
  std::int64_t post_receive(void* data, std::size_t bytes, int from, int tag) const override {
    MPI_Request request = MPI_REQUEST_NULL;
    check(MPI_Irecv(data, count(bytes), MPI_BYTE, from, tag + 1, comm_, &request));
    return MPI_Request_c2f(request);
  }
  void wait(std::int64_t message) const override {
    MPI_Request request = MPI_Request_f2c(static_cast<MPI_Fint>(message));
    check(MPI_Wait(&request, MPI_STATUS_IGNORE));
  }
  // NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

 private:
  static int count(std::size_t bytes) {
    if (bytes > INT_MAX) throw RunError(concat("an MPI message of ", bytes, " bytes is too long"));
    return static_cast<int>(bytes);
  }

  static void check(int status) {
    if (status == MPI_SUCCESS) return;
    char text[MPI_MAX_ERROR_STRING] = {};
    int length = 0;
    MPI_Error_string(status, text, &length);
    throw RunError(concat("MPI: ", text));
  }

  MPI_Comm comm_ = MPI_COMM_NULL;
};

}  // namespace detail

/// Returns a Communicator over the ranks of `comm`. Collective. The caller initialises and
/// finalises MPI.
///
/// Throws an InputError if MPI is not initialised, or if `options.cuda_aware` is set and MPI
/// reports that it has no CUDA support.
inline Communicator mpi_communicator(MPI_Comm comm, const MpiOptions& options = {}) {
  int initialized = 0;
  MPI_Initialized(&initialized);
  require(initialized != 0, "mpi_communicator: call MPI_Init first");
  require(!options.cuda_aware || detail::may_be_cuda_aware(),
          "CUDA-aware MPI was asked for, and this Open MPI has no CUDA support");
  return Communicator(std::make_shared<detail::MpiTransport>(comm, options));
}

}  // namespace ergodyn
