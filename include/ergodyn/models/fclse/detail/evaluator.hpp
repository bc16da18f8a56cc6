// From points to the rows of φ and (H − E₀)φ.
#pragma once

#include <ergodyn/models/fclse/detail/determinants.hpp>
#include <ergodyn/models/fclse/detail/permutations.hpp>

#include <variant>

namespace ergodyn::detail::fclse {

/// A set of functions, whole.
struct Basis {
  Molecule molecule;
  Orbitals orbitals;
  std::variant<Products, LevelSums> functions;
  std::vector<double> rates;  ///< γ for each nucleus, and then for electrons
  JastrowForm jastrow{};
  double shift = 0;  ///< E₀

  /// The functions up to each order.
  const std::vector<int>& sizes() const {
    return std::visit([](const auto& all) -> const std::vector<int>& { return all.sizes; },
                      functions);
  }
  int size() const { return sizes().back(); }
};

/// Points of the caller's own, an electron after the other, each with weight 1.
template <class Space>
struct GivenPoints {
  using Real = RealOf<Space>;

  Index size;
  Buffer<double, Space> memory;
  Points<Real> tables{};

  GivenPoints(const Space& space, const std::vector<Vector3>& places, int electrons)
      : size(std::ssize(places) / electrons) {
    require(size * electrons == std::ssize(places), "there are ", places.size(),
            " places, for points of ", electrons, " electrons");
    memory = allocate<double>(space, "ergodyn::fclse::places",
                              in_whole_tiles<Real>(size) * (3 * electrons + 2));
    fill(space, memory.data(), length(memory), 1);
    Arena<Real> arena{memory.data(), in_whole_tiles<Real>(size)};
    tables = Points<Real>::in(arena, electrons);
    scatter_from_host(space, Untiled<Real>{tables.places},
                      reinterpret_cast<const double*>(places.data()), 3 * std::ssize(places));
  }
};

template <class Space>
class Evaluator {
 public:
  using Real = RealOf<Space>;

  /// For calls of up to so many points.
  Evaluator(const Space& space, const Basis& basis, Scaler<Space> scaler, Index points)
      : space_(space),
        scaler_(scaler),
        jastrow_(basis.jastrow),
        constants_(space),
        chunk_(chunk_for(space, basis, points)),
        memory_(allocate<double>(space, "ergodyn::fclse::tables", chunk_ * numbers_a_point(basis))),
        tables_({memory_.data(), chunk_}, basis, constants_.keep(basis.molecule.nuclei)),
        orbitals_(OrbitalsView::of(basis.orbitals, basis.molecule, constants_)),
        rates_(constants_.keep(basis.rates)),
        jastrow_rates_(constants_.keep(jastrow_.rates)),
        polynomials_(jastrow_.terms.empty()
                         ? nullptr
                         : constants_.keep(jastrow_.polynomials(jastrow_.start))) {
    if (auto* view = std::get_if<0>(&tables_.view))
      view->load(std::get<0>(basis.functions), constants_);
    if (auto* view = std::get_if<1>(&tables_.view))
      view->load(space, std::get<1>(basis.functions), basis.molecule.up, constants_);
  }

  static double bytes_needed(const Space& space, const Basis& basis, Index points) {
    Index numbers = chunk_for(space, basis, points) * numbers_a_point(basis);
    if (const auto* sums = std::get_if<1>(&basis.functions))
      numbers +=
          DeterminantsView<Real>::scratch_for(space, StemPlan(*sums, numbers_on_chip(space)));
    return 8 * static_cast<double>(numbers);
  }

  void set_jastrow(const std::vector<double>& coefficients) {
    const auto polynomials = jastrow_.polynomials(coefficients);
    copy_from_host(space_, polynomials_, polynomials.data(), std::ssize(polynomials));
  }

  /// A row for each of the first points. It also writes the rest of the last tile.
  void evaluate(const Points<Real>& points, const Block& rows) const {
    for (Index first = 0; first < rows.rows; first += chunk_) {
      const Index some = std::min(chunk_, rows.rows - first);
      Electrons<Real> all = tables_.electrons;
      all.points = points.from(first);
      const int n = all.particles.electrons;
      if (polynomials_ != nullptr)
        scale_distances<Space, Decaying>(
            space_, some, {all.particles, jastrow_rates_, all.points.places, {}, all.scaled});
      for_each_item(space_, "ergodyn::fclse::field", some, n, FindField<Real>{all, polynomials_});
      for_each_item(space_, "ergodyn::fclse::orbitals", some, n * orbitals_.groups,
                    FindOrbitals<Real>{all, orbitals_});
      scaler_(space_, some, {all.particles, rates_, all.points.places, all.field, all.scaled});
      std::visit(
          [&](const auto& view) {
            view.evaluate(space_, some, all, {rows.rows_in({first, some})});
          },
          tables_.view);
    }
  }

 private:
  struct Tables {
    using View = std::variant<PermutationsView<Real>, DeterminantsView<Real>>;

    Arena<Real> arena;
    Electrons<Real> electrons;
    View view;

    Tables(const Arena<Real>& memory, const Basis& basis, const Nucleus* nuclei)
        : arena(memory),
          electrons(arena, Particles::of(basis.molecule, nuclei), basis.orbitals.size,
                    basis.molecule.repulsion() - basis.shift),
          view(basis.functions.index() == 0
                   ? View(PermutationsView<Real>(arena, std::get<0>(basis.functions)))
                   : View(DeterminantsView<Real>(arena, std::get<1>(basis.functions)))) {}
  };

  static Index numbers_a_point(const Basis& basis) {
    return Tables({}, basis, nullptr).arena.numbers;
  }

  /// The points whose tables exist at once: on a CPU what a core's cache holds, and else 2 GB.
  static Index chunk_for([[maybe_unused]] const Space& space, const Basis& basis, Index points) {
    const Index a_tile = 8 * numbers_a_point(basis) * points_a_tile<Real>;
    Index tiles = ceil_div(Index{1} << (is_cpu<Space> ? 18 : 31), a_tile);
    if constexpr (is_cpu<Space>) tiles *= space.concurrency();
    return std::min(tiles * points_a_tile<Real>, in_whole_tiles<Real>(points));
  }

  Space space_;
  Scaler<Space> scaler_;
  JastrowForm jastrow_;
  Constants<Space> constants_;
  Index chunk_;
  Buffer<double, Space> memory_;
  Tables tables_;
  OrbitalsView orbitals_;
  const double* rates_;
  const double* jastrow_rates_;
  JastrowForm::Polynomial* polynomials_;
};

}  // namespace ergodyn::detail::fclse
