// FC-LSE's expansion ψ = Σ c_i φ_i on the device. A `Basis` describes the complement functions φ_i.
// An `Evaluator` runs the kernels that turn sample points into rows of the matrix [B A], where B
// holds the weighted φ_i and A the weighted (H − E₀)φ_i. An `Expansion` consumes those rows: during
// a fit it accumulates [B A]ᵀ[B A] for eigenproblem.hpp, and afterwards it multiplies them by the
// coefficients. A point's weight is 1/√density, and E₀ is a fixed estimate of the energy.
//
// A block of points is split into slabs, whose rows exist at once, and a slab into chunks, whose
// intermediate tables exist at once. Memory therefore does not grow with the number of points.
#pragma once

#include <ergodyn/models/fclse/detail/determinants.hpp>
#include <ergodyn/models/fclse/detail/energy_accumulator.hpp>
#include <ergodyn/models/fclse/detail/permutations.hpp>

#include <variant>

namespace ergodyn::detail::fclse {

/// Everything that defines a set of complement functions, on the host.
struct Basis {
  Molecule molecule;
  Orbitals orbitals{};
  /// The list of functions, whose type also selects the antisymmetriser.
  std::variant<ValenceBondFunctions, DeterminantFunctions> functions{};
  std::vector<double> rates{};  ///< γ of g for each nucleus, and then for pairs of electrons
  JastrowForm jastrow{};
  double reference_energy = 0;  ///< E₀, an estimate of the energy that is subtracted from H

  /// The number of functions up to each order.
  const std::vector<int>& sizes() const {
    return std::visit(
        [](const auto& set) -> const auto& { return set.sizes; }, functions);
  }
  int size() const { return sizes().back(); }
};

/// Copies points that the caller has chosen to device memory that `arrays` owns, each with
/// weight 1. `positions` holds all the electrons of the first point, then those of the second, and
/// so on.
template <class Space, class Real = RealOf<Space>>
Points<Real> upload_points(const std::vector<Vector3>& positions, int electrons,
                           DeviceArrays<Space>& arrays) {
  require(count(positions) % electrons == 0, "the number of positions, ", positions.size(),
          ", must be a multiple of the number of electrons, ", electrons);
  const Index padded = round_up_to_tiles<Real>(count(positions) / electrons);
  std::vector<double> host(to_size(padded * (3 * electrons + 2)), 1);
  const UntiledView<Real> coordinates{{host.data(), 3 * electrons}};
  for (Index i = 0; i < 3 * std::ssize(positions); ++i)
    coordinates[i] = positions[to_size(i / 3)].values[i % 3];
  Arena<Real> arena{arrays.upload(host), padded};
  return Points<Real>::allocate(arena, electrons);
}

/// Evaluates every function of a basis, and H − E₀ applied to it, at sample points.
template <class Space>
class Evaluator {
 public:
  using Real = RealOf<Space>;

  /// `points` is the most that one call of `evaluate` will get. `launch_distances` sets the scaling
  /// function g.
  Evaluator(const Space& space, const Basis& basis, DistanceLauncher<Space> launch_distances,
            Index points)
      : space_(space),
        launch_distances_(launch_distances),
        jastrow_(basis.jastrow),
        arrays_(space),
        chunk_(chunk_for(space, basis, points)),
        tables_({arrays_.template reserve<double>(chunk_ * doubles_per_point(basis)), chunk_},
                basis, arrays_.upload(basis.molecule.nuclei)),
        orbitals_(OrbitalsView::of(basis.orbitals, basis.molecule, arrays_)),
        rates_(arrays_.upload(basis.rates)),
        jastrow_rates_(arrays_.upload(jastrow_.rates)) {
    if (!jastrow_.terms.empty())
      polynomials_ = arrays_.upload(jastrow_.polynomials(jastrow_.initial_coefficients));
    if (auto* antisymmetriser = std::get_if<0>(&tables_.antisymmetriser))
      antisymmetriser->load(std::get<0>(basis.functions), arrays_);
    if (auto* antisymmetriser = std::get_if<1>(&tables_.antisymmetriser))
      antisymmetriser->load(space, std::get<1>(basis.functions), basis.molecule.up, arrays_);
  }

  /// The device memory that the constructor would allocate for tables and scratch.
  static double bytes_needed(const Space& space, const Basis& basis, Index points) {
    Index doubles = chunk_for(space, basis, points) * doubles_per_point(basis);
    if (const auto* functions = std::get_if<1>(&basis.functions))
      doubles += Determinants<Real>::scratch_for(
          space, DeterminantPlan(*functions, shared_memory_doubles(space)));
    return 8 * static_cast<double>(doubles);
  }

  /// Sets the coefficients of the Jastrow factor's terms.
  void set_jastrow(const std::vector<double>& coefficients) {
    const auto polynomials = jastrow_.polynomials(coefficients);
    copy_from_host(space_, polynomials_, polynomials.data(), std::ssize(polynomials));
  }

  /// Fills row k of `rows` from point k. It also writes the rows up to the end of the last tile, so
  /// the pitch must leave room for them. Does not wait for the device.
  void evaluate(const Points<Real>& points, const MatrixBlock& rows) const {
    for (Index first = 0; first < rows.rows; first += chunk_) {
      const Index size = std::min(chunk_, rows.rows - first);
      ElectronTables<Real> tables = tables_.electrons;
      tables.points = points.from(first);
      const int n = tables.particles.electrons;
      if (polynomials_ != nullptr)
        scale_distances<Space, JastrowScaling>(space_, size, tables.distance_job(jastrow_rates_));
      for_each_item(space_, "ergodyn::fclse::jastrow", size, n,
                    ComputeJastrowAndPotential<Real>{tables, polynomials_});
      for_each_item(space_, "ergodyn::fclse::orbitals", size, n * orbitals_.groups,
                    ComputeOrbitals<Real>{tables, orbitals_});
      launch_distances_(space_, size, tables.distance_job(rates_, tables.jastrow_potential));
      const OutputRows<Real> output{rows.row_range({first, size})};
      std::visit([&](const auto& view) { antisymmetrise(space_, size, tables, view, output); },
                 tables_.antisymmetriser);
    }
  }

 private:
  /// The intermediate tables of one chunk, which share one buffer.
  struct Tables {
    using Any = std::variant<Permutations<Real>, Determinants<Real>>;

    Arena<Real> arena;
    ElectronTables<Real> electrons;
    Any antisymmetriser;

    Tables(const Arena<Real>& memory, const Basis& basis, const Nucleus* nuclei)
        : arena(memory),
          electrons(arena, Particles::of(basis.molecule, nuclei), basis.orbitals.size,
                    basis.molecule.repulsion() - basis.reference_energy),
          antisymmetriser(basis.functions.index() == 0
                              ? Any(Permutations<Real>(arena, std::get<0>(basis.functions)))
                              : Any(Determinants<Real>(arena, std::get<1>(basis.functions)))) {}
  };

  static Index doubles_per_point(const Basis& basis) {
    return Tables({}, basis, nullptr).arena.doubles;
  }

  /// The points in a chunk. Their tables take 256 KiB for each CPU thread, to stay in cache, and up
  /// to 2 GiB on a GPU.
  static Index chunk_for([[maybe_unused]] const Space& space, const Basis& basis, Index points) {
    const Index bytes_per_tile = 8 * doubles_per_point(basis) * points_per_tile<Real>;
    constexpr Index target_bytes = Index{1} << (is_cpu<Space> ? 18 : 31);
    Index tiles = ceil_div(target_bytes, bytes_per_tile);
    if constexpr (is_cpu<Space>) tiles *= space.concurrency();
    return std::min(tiles * points_per_tile<Real>, round_up_to_tiles<Real>(points));
  }

  Space space_;
  DistanceLauncher<Space> launch_distances_;
  JastrowForm jastrow_;
  DeviceArrays<Space> arrays_;
  Index chunk_;
  Tables tables_;
  OrbitalsView orbitals_;
  const double* rates_;
  const double* jastrow_rates_;
  JastrowForm::Polynomial* polynomials_ = nullptr;  ///< null without a Jastrow factor
};

/// The coefficients c_i of a basis, and this rank's part of the Gram matrix [B A]ᵀ[B A].
template <class Space>
class Expansion {
 public:
  using Real = RealOf<Space>;

  /// `points` is this rank's share of a block.
  Expansion(const Space& space, const Basis& basis, DistanceLauncher<Space> launch_distances,
            Index points)
      : space_(space),
        size_(basis.size()),
        slab_(slab_for(size_, points)),
        evaluator_(space, basis, launch_distances, slab_),
        blas_(space),
        rows_(allocate<double>(space, "ergodyn::fclse::rows", pitch() * (2 * size_ + 2))),
        gram_(zeros<double>(space, "ergodyn::fclse::gram", 4 * size_ * size_)),
        coefficients_(zeros<double>(space, "ergodyn::fclse::coefficients", size_)) {}

  /// The device memory that the constructor would allocate.
  static double bytes_needed(const Space& space, const Basis& basis, Index points) {
    const Index size = basis.size();
    const Index slab = slab_for(size, points);
    return Evaluator<Space>::bytes_needed(space, basis, slab) +
           8 * static_cast<double>(2 * size * (2 * size + slab));
  }

  void set_jastrow(const std::vector<double>& coefficients) {
    evaluator_.set_jastrow(coefficients);
  }
  void set_coefficients(const std::vector<double>& coefficients) {
    copy_from_host(space_, coefficients_.data(), coefficients.data(), std::ssize(coefficients));
  }

  /// Adds `count` points to the Gram matrix, and the first function's energy at them to
  /// `accumulator`.
  void fit(const Points<Real>& points, Index count, EnergyAccumulator<Space>& accumulator) {
    for_each_slab(points, count, [&](Range range, const MatrixBlock& rows) {
      blas_.add_gram(gram(), rows);
      accumulator(range, rows.data, &rows(0, size_));
    });
  }

  /// Evaluates ψ at `count` points. For each slab it calls `use(range of points, ψ, (H − E₀)ψ)`,
  /// whose last two arguments point to weighted values in device memory.
  template <class Use>
  void apply(const Points<Real>& points, Index count, const Use& use) {
    double* const results = rows_.data() + 2 * size_ * pitch();
    for_each_slab(points, count, [&](Range range, const MatrixBlock& rows) {
      for (const Index half : {0, 1})
        blas_.multiply(results + half * pitch(), rows.column_range({half * size_, size_}),
                       coefficients_.data());
      use(range, results, results + pitch());
    });
  }

  /// ψ and Hψ at the points that `upload_points` makes of `positions`. `basis` must be the
  /// constructor's. Waits for the device.
  std::vector<WaveValue> values_at(const Basis& basis, const std::vector<Vector3>& positions) {
    const int electrons = basis.molecule.electrons();
    DeviceArrays<Space> arrays(space_);
    std::vector<WaveValue> result;
    const auto collect = [&](Range range, const double* values, const double* applied) {
      const std::vector<double> psi = fetch(space_, values, range.count);
      const std::vector<double> shifted = fetch(space_, applied, range.count);
      for (std::size_t i = 0; i < psi.size(); ++i)
        result.push_back({psi[i], shifted[i] + basis.reference_energy * psi[i]});
    };
    apply(upload_points(positions, electrons, arrays), count(positions) / electrons, collect);
    return result;
  }

  /// The Gram matrix summed over all ranks. Collective, and waits for the device.
  SampledMatrices matrices(const Communicator& ranks) const {
    const auto side = static_cast<int>(2 * size_);
    HostMatrix sum{side, side, to_vector(space_, gram_)};
    ranks.sum(sum.values);
    return SampledMatrices(std::move(sum));
  }

  /// Sets the Gram matrix to 0.
  void clear() { fill(space_, gram_.data(), length(gram_), 0); }

  /// Saves or loads the Gram matrix. Each rank's part is stored separately, so that a resumed run
  /// adds in the same order. A run that resumes on fewer ranks adds up the surplus parts.
  void serialize(Archive& archive, const std::string& name, const Communicator& ranks) {
    int parts = ranks.size();
    archive.value(name + "/parts", parts);
    if (archive.loading()) clear();
    for (int part = 0; part < parts; ++part) {
      const Index size = part % ranks.size() == ranks.rank() ? length(gram_) : 0;
      const Buffer<double, Space> view =
          part == ranks.rank() ? gram_ : allocate<double>(space_, "ergodyn::fclse::part", size);
      archive.array(space_, concat(name, "/square_", part), view, {1, length(gram_), {0, size}});
      if (part >= ranks.size())
        for_each(space_, "ergodyn::fclse::join", size, AddElements{gram_.data(), view.data()});
      wait_for(space_);
    }
  }

  /// Adds one array to another. It is public because a Cuda kernel's type must be.
  struct AddElements {
    double* to;
    const double* from;
    KOKKOS_FUNCTION void operator()(Index i) const { to[i] += from[i]; }
  };

 private:
  /// The points in a slab, whose rows take about 2 MiB on a CPU, to stay in cache, and 1 GiB on a
  /// GPU. The size must not depend on the number of threads, or the rounding of the sums would.
  static Index slab_for(Index size, Index points) {
    const Index target =
        is_cpu<Space> ? std::max<Index>(512, (1 << 17) / size) : (Index{1} << 26) / size;
    return round_up_to_tiles<Real>(std::min(points, target / 64 * 64));
  }

  /// The distance between columns. The padding avoids a power of two, which would cause cache
  /// conflicts.
  Index pitch() const { return slab_ + 8; }
  MatrixBlock gram() const { return {gram_.data(), 2 * size_, 2 * size_, 2 * size_}; }

  /// Evaluates each slab in turn, and calls `visit(range of points, rows)`.
  template <class Visit>
  void for_each_slab(const Points<Real>& points, Index count, const Visit& visit) {
    for (Index first = 0; first < count; first += slab_) {
      const MatrixBlock rows{rows_.data(), std::min(slab_, count - first), 2 * size_, pitch()};
      evaluator_.evaluate(points.from(first), rows);
      visit(Range{first, rows.rows}, rows);
    }
  }

  Space space_;
  Index size_;  ///< the number of functions
  Index slab_;
  Evaluator<Space> evaluator_;
  Blas<Space> blas_;
  Buffer<double, Space> rows_;  ///< [B A] of a slab, and two more columns for ψ and (H − E₀)ψ
  Buffer<double, Space> gram_;
  Buffer<double, Space> coefficients_;
};

}  // namespace ergodyn::detail::fclse
