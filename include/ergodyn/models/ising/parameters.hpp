// The parameters of the Ising model. Its energy is H = −J Σ s s' − h Σ s, summed over pairs of
// nearest neighbours and over sites, with s = ±1 and k_B = 1.
#pragma once

#include <ergodyn/engines/coloured_sweep/parameters.hpp>
#include <ergodyn/run/schedule.hpp>

namespace ergodyn {

/// The critical temperature of the square lattice for |J| = 1: 2 / ln(1 + √2).
inline constexpr double ising_critical_temperature = 2.269185314213022;

/// The Monte Carlo update of an Ising model.
enum class IsingAlgorithm {
  metropolis,     ///< flips single spins with probability min(1, exp(−ΔH/T))
  heat_bath,      ///< flips single spins with probability 1 / (1 + exp(ΔH/T))
  swendsen_wang,  ///< flips clusters, which is far faster near the critical point
};
/// The initial spins of an Ising model.
enum class IsingStart {
  cold,  ///< ordered: along the field, or staggered
  hot,   ///< each spin at random
};

/// The bonds of an Ising model.
enum class IsingGeometry {
  hypercubic,  ///< a chain, or a square, cubic or four-dimensional lattice
  triangular,  ///< a square lattice with the diagonal bonds from (x, y) to (x + 1, y + 1)
};
/// The edges of an Ising model's lattice, along all its axes.
enum class IsingBoundary {
  periodic,  ///< the last site of an axis is bonded to the first
  open,      ///< it is not
};

/// Parameters of an Ising model.
/// @tparam Order the tag of the model's `Lattice` policy
template <class Order = Checkerboard>
struct IsingParameters {
  std::vector<Index> size{};  ///< one to four sides, x first
  /// Different values from 1e-100 to 1e100. Each replica has one lattice at each of them.
  std::vector<double> temperatures{ising_critical_temperature};
  double coupling = 1;                                    ///< J; negative for an antiferromagnet
  double field = 0;                                       ///< h, the external magnetic field
  IsingAlgorithm algorithm = IsingAlgorithm::metropolis;  ///< the Monte Carlo update
  IsingStart start = IsingStart::cold;                    ///< the initial spins
  std::uint64_t seed = 1;                                 ///< of all the random numbers
  Index replicas = 1;  ///< independent lattices at each temperature
  /// Parallel tempering: the steps between swaps of neighbours in `temperatures`; 0 for none.
  Index swap_every = 0;
  Order lattice{};  ///< settings of the site order, such as DoubleCheckerboard's tile size
  /// The MPI ranks. With at least as many replicas as ranks, each rank gets whole replicas.
  /// Otherwise every lattice is cut into slabs along its last axis.
  Communicator ranks{};
  SweepTuning tuning{};  ///< choice of kernels; it never changes a result
  IsingGeometry geometry = IsingGeometry::hypercubic;  ///< the bonds
  IsingBoundary boundary = IsingBoundary::periodic;    ///< the edges
  /// If not empty, the temperature at each step, from 0 to 1e100. It replaces the one entry of
  /// `temperatures`.
  Schedule temperature_schedule{};
  Schedule field_schedule{};  ///< if not empty, the field at each step; it replaces `field`

  /// Whether the temperature or the field follows a schedule.
  bool has_schedule() const { return !temperature_schedule.empty() || !field_schedule.empty(); }

  /// Lists the parameters for the checks, the summary and the driver's flags. The ColouredSweep
  /// records the size, the replicas and the seed.
  std::vector<Parameter> declare() {
    static constexpr const char* algorithms[] = {"metropolis", "heatbath", "swendsen-wang"};
    static constexpr const char* starts[] = {"cold", "hot"};
    static constexpr const char* geometries[] = {"hypercubic", "triangular"};
    static constexpr const char* boundaries[] = {"periodic", "open"};
    return {
        Parameter("size", size,
                  "one to four sides: 64x64 is a square lattice, and 64 a "
                  "chain; a range is written 16x16:64x64:4")
            .scanned()
            .unrecorded(),
        Parameter("coupling", coupling, "J, negative for an antiferromagnet")
            .between(-1e100, 1e100)
            .scanned(),
        Parameter("field", field, "h, the external magnetic field")
            .between(-1e100, 1e100)
            .scanned(),
        Parameter("algorithm", algorithm, "the Monte Carlo update").one_of(algorithms),
        Parameter("start", start, "cold is ordered spins, and hot is random ones").one_of(starts),
        Parameter("replicas", replicas, "independent lattices at each temperature")
            .at_least(1)
            .unrecorded(),
        Parameter("swap_every", swap_every,
                  "sweeps between parallel-tempering swaps of neighbouring temperatures, or 0 "
                  "for no tempering")
            .at_least(0)
            .used_if(swap_every != 0),
        Parameter("geometry", geometry,
                  "the bonds; triangular adds the diagonal (1, 1) to a square lattice")
            .one_of(geometries)
            .used_if(geometry != IsingGeometry::hypercubic),
        Parameter("boundary", boundary, "the edges, along all axes")
            .one_of(boundaries)
            .used_if(boundary != IsingBoundary::periodic),
        Parameter("temperature_schedule", temperature_schedule,
                  "T as STEP:VALUE,STEP:VALUE,..., linear in between; it may reach 0"),
        Parameter("field_schedule", field_schedule,
                  "h as STEP:VALUE,STEP:VALUE,..., linear in between")};
  }
};

}  // namespace ergodyn
