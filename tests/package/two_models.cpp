// A program that owns Kokkos, MPI and its Views. It takes turns with two models, each on its own
// instance and spread over the ranks, and compares them with lone runs.
#include "second.hpp"

#include <ergodyn/comm/mpi.hpp>

#include <iostream>

using Space = Kokkos::DefaultExecutionSpace;
using Model = ergodyn::Hmf<Space, ergodyn::Reducer<ergodyn::Exact>>;
using ergodyn::Index;

constexpr Index particles = 4099;
constexpr int rounds = 4;

#ifdef KOKKOS_ENABLE_CUDA
/// Its stream does not wait for the default one, so work that strays there is a race.
template <class>
class Instance {
 public:
  Instance() {
    if (cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking) != cudaSuccess)
      throw std::runtime_error("no Cuda stream");
  }
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance() { cudaStreamDestroy(stream_); }
  Kokkos::Cuda make() const { return Kokkos::Cuda(stream_); }

 private:
  cudaStream_t stream_ = nullptr;
};
#else
template <class Cpu>
struct Instance {
  Cpu make() const { return {}; }
};
#endif

void check(bool holds, const char* claim) {
  if (holds) return;
  std::cerr << "FAILED: " << claim << '\n';
  MPI_Abort(MPI_COMM_WORLD, 1);
}

/// The program's own kernel, between the model's steps.
template <class Momenta>
void cool(const Space& space, const Momenta& p) {
  Kokkos::parallel_for(
      Kokkos::RangePolicy<Space>(space, 0, p.extent(0)), KOKKOS_LAMBDA(Index i) { p(i) *= 0.75; });
}

/// A strided View's numbers, on the host.
template <class Column>
std::vector<double> values_of(const Space& space, const Column& column) {
  const Kokkos::View<double*> packed("packed", column.extent(0));
  Kokkos::fence();
  Kokkos::parallel_for(
      Kokkos::RangePolicy<Space>(space, 0, column.extent(0)),
      KOKKOS_LAMBDA(Index i) { packed(i) = column(i); });
  space.fence();
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, packed);
  return {host.data(), host.data() + host.size()};
}

void compare(MPI_Comm comm) {
  ergodyn::Particles start;
  for (Index i = 0; i < particles; ++i) {
    start.q.push_back(static_cast<double>(i - 2048) / 1024);
    start.p.push_back(static_cast<double>(i * 37 % 256 - 128) / 128);
  }

  Model lone(Space{}, {.particles = particles}, start);
  for (int round = 0; round < rounds; ++round) {
    lone.advance(10);
    cool(Space{}, lone.momenta());
  }
  const std::string lone_hmf = ergodyn::state_hash(lone);
  const std::string lone_ising = run_ising(SecondSpace{}, {}, rounds, [] {});

  const Instance<Space> first;
  const Instance<SecondSpace> second;
  const Space space = first.make();
  const ergodyn::Communicator ranks = ergodyn::mpi_communicator(comm);
  const ergodyn::Range mine = ranks.share(particles);

  // q and p are two columns of three.
  const Kokkos::View<double* [3], Kokkos::LayoutRight> table("table", std::size_t(mine.count));
  const auto host = Kokkos::create_mirror(table);
  for (Index i = 0; i < mine.count; ++i) {
    host(i, 0) = start.q[std::size_t(mine.begin + i)];
    host(i, 1) = 42;
    host(i, 2) = start.p[std::size_t(mine.begin + i)];
  }
  Kokkos::deep_copy(table, host);
  const auto q = Kokkos::subview(table, Kokkos::ALL, 0);
  const auto p = Kokkos::subview(table, Kokkos::ALL, 2);

  std::string hmf_hash;
  std::string ising_hash;
  {
    Model hmf(space, {.particles = particles, .ranks = ranks}, ergodyn::InPlace{q, p});
    check(hmf.mine().begin == mine.begin && hmf.mine().count == mine.count,
          "the model holds this rank's share");
    check(hmf.positions().data() == q.data() && hmf.momenta().data() == p.data(),
          "the model's state is the program's View");
    ising_hash = run_ising(second.make(), ranks, rounds, [&] {
      hmf.advance(10);
      cool(space, p);
    });
    hmf_hash = ergodyn::state_hash(hmf);
  }
  check(hmf_hash == lone_hmf, "HMF has the bits of a lone run");
  check(ising_hash == lone_ising, "Ising has the bits of a lone run");

  const std::vector<double> lone_q = values_of(Space{}, lone.positions());
  const std::vector<double> lone_p = values_of(Space{}, lone.momenta());
  check(lone_q != start.q, "the particles have moved");
  Kokkos::deep_copy(host, table);
  for (Index i = 0; i < mine.count; ++i) {
    const auto whole = std::size_t(mine.begin + i);
    check(host(i, 0) == lone_q[whole] && host(i, 2) == lone_p[whole],
          "the program's View holds the result once the model is gone");
    check(host(i, 1) == 42, "the column between q and p is left alone");
  }

  if (ranks.is_root())
    std::cout << "ranks " << ranks.size() << " on " << Space::name() << " and "
              << SecondSpace::name() << "\nhmf " << hmf_hash << "\nising " << ising_hash << '\n';
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  Kokkos::initialize(argc, argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm reversed = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);

  // It would catch any message that the library sent on the program's communicator.
  char letter = 0;
  MPI_Request open = MPI_REQUEST_NULL;
  MPI_Irecv(&letter, 1, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, reversed, &open);
  compare(reversed);
  MPI_Status status;
  int cancelled = 0;
  MPI_Cancel(&open);
  MPI_Wait(&open, &status);
  MPI_Test_cancelled(&status, &cancelled);
  check(cancelled != 0, "the library's messages stay apart from the program's");

  MPI_Comm_free(&reversed);
  Kokkos::finalize();
  MPI_Finalize();
  if (rank == 0) std::cout << "passed\n";
}
