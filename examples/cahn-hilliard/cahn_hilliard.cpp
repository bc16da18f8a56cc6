// The Cahn-Hilliard equation of a mixture that separates: ∂c/∂t = ∇²μ, with μ = c³ − c − κ∇²c.
// It shows a user's own model on the stencil engine, with MPI, checkpoints and a scan over the mean
// concentration and κ.
//
//   [mpirun -n 4] cahn-hilliard [MEANS [KAPPAS [STEPS [MAX_WALL]]]]
#include <ergodyn/comm/mpi.hpp>
#include <ergodyn/core/vector.hpp>
#include <ergodyn/engines/stencil.hpp>
#include <ergodyn/policies/random.hpp>
#include <ergodyn/run.hpp>

using namespace ergodyn;
using Space = Kokkos::DefaultExecutionSpace;
// Policies may follow, as in Domain<double, Space, Reducer<Exact>, Layout<AoS>>.
using Mixture = Domain<double, Space>;
enum Component : int { c, mu };  // the concentration and the chemical potential

// An Euler step takes two passes, because each reads the neighbours of what the other writes.
// Pass<mu> computes μ from c, and Pass<c> adds dt ∇²μ to c.
template <Component Changed>
struct Pass {
  double factor;  // κ in Pass<mu>, and dt in Pass<c>

  template <class Cell>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Cell& cell) const {
    constexpr int k = Changed == mu ? c : mu;
    const double laplacian =
        cell(k, -1) + cell(k, 1) + cell(k, 0, -1) + cell(k, 0, 1) - 4 * cell(k);
    const double local = Changed == mu ? cell(c) * math::fma(cell(c), cell(c), -1.0) : cell(c);
    cell.store(Changed, math::fma(Changed == mu ? -factor : factor, laplacian, local));
  }
};

// The initial state: the mean concentration, with uniform noise of ±0.05.
struct Quench {
  double mean;
  RandomKey key = random_key(1);

  template <class Cell>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Cell& cell) const {
    cell.store(c, math::fma(0.1, Draws<>(key, cell.x, cell.y).uniform() - 0.5, mean));
  }
};

struct CahnHilliard {
  double mean;
  double kappa;
  Communicator ranks;
  Mixture domain{Space{}, {.size = {128, 128}, .components = 2, .ranks = ranks}};

  CahnHilliard(const ScanPoint& point, Communicator communicator)
      : mean(point["mean"]), kappa(point["kappa"]), ranks(std::move(communicator)) {
    require_within("kappa", kappa, 0.25, 2.5);  // resolved by the grid, and stable with this dt
    domain.apply("quench", Quench{mean}, c);
  }

  void advance(Index steps) {
    for (; steps > 0; --steps) {
      domain.apply("potential", Pass<mu>{kappa}, mu);
      domain.apply("diffuse", Pass<c>{0.01}, c);
    }
  }

  std::vector<Observable> observe() {
    const double half = kappa / 2;
    const auto terms = KOKKOS_LAMBDA(const Mixture::Cell& cell) {
      const Vector3 gradient{cell(c, 1) - cell(c), cell(c, 0, 1) - cell(c), 0};
      const double gap = 1 - cell(c) * cell(c);
      return Array<double, 2>{cell(c), gap * gap / 4 + half * squared(gradient)};
    };
    const auto [mass, energy] = domain.sum("observe", terms).values;
    return {{"mass", {mass}, Role::conserved, 1}, {"free_energy", {energy}, Role::latest}};
  }

  void serialize(Archive& archive) { domain.serialize(archive, "c", c); }
  std::vector<Field> fields() const { return {domain.field("c", c)}; }
  Description describe() const {
    return domain.describe("cahn_hilliard", Json::Members{{"mean", mean}, {"kappa", kappa}});
  }
};

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const StopSignals signals;
  const Communicator ranks = mpi_communicator(MPI_COMM_WORLD);
  const auto argument = [&](int k, const char* otherwise) {
    return k < argc ? argv[k] : otherwise;
  };
  int status = 1;
  try {
    const std::vector axes{ScanAxis::parse("mean", argument(1, "0,0.3")),
                           ScanAxis::parse("kappa", argument(2, "0.5,1"))};
    RunOptions options{parse_count("STEPS", argument(3, "2e4")), 500};
    options.out = "ergodyn-cahn-hilliard-out";
    options.if_exists = IfExists::resume;
    options.max_wall = parse_finite("MAX_WALL", argument(4, "3600"));
    const auto make = [&](const ScanPoint& point) { return CahnHilliard(point, ranks); };
    const Report report = scan(axes, options, make, ranks).total;
    if (ranks.is_root()) std::cout << report;
    status = report.exit_status();
  } catch (const std::exception& error) {
    if (ranks.is_root()) std::cerr << "cahn-hilliard: " << error.what() << '\n';
  }
  MPI_Finalize();
  return status;
}
