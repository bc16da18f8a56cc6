// One set of functions on the instance: their rows a slab at a time, and the sum of the rows'
// squares.
#pragma once

#include <ergodyn/models/fclse/detail/evaluator.hpp>
#include <ergodyn/models/fclse/detail/lse.hpp>
#include <ergodyn/models/fclse/tally.hpp>

namespace ergodyn {

/// ψ and Hψ at one point.
struct WaveValue {
  double value;
  double applied;
};

namespace detail::fclse {

template <class Space>
class Expansion {
 public:
  using Real = RealOf<Space>;

  /// For blocks of which this rank has so many points.
  Expansion(const Space& space, const Basis& basis, Scaler<Space> scaler, Index points)
      : space_(space),
        size_(basis.size()),
        slab_(slab_for(size_, points)),
        evaluator_(space, basis, scaler, slab_),
        blas_(space),
        rows_(allocate<double>(space, "ergodyn::fclse::rows", pitch() * (2 * size_ + 2))),
        square_(zeros<double>(space, "ergodyn::fclse::square", 4 * size_ * size_)),
        coefficients_(zeros<double>(space, "ergodyn::fclse::coefficients", size_)) {}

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

  /// Adds the first points to the matrices, and the first function to the tally.
  void fit(const Points<Real>& points, Index count, EnergyTally<Space>& tally) {
    for_each_slab(points, count, [&](Range slots, const Block& rows) {
      blas_.add_square(square(), rows);
      tally.add(slots, rows.data, &rows(0, size_));
    });
  }

  /// Calls `use(slots, ψ, (H − E₀)ψ)`, with the last two on the instance.
  template <class Use>
  void apply(const Points<Real>& points, Index count, const Use& use) {
    double* const results = rows_.data() + 2 * size_ * pitch();
    for_each_slab(points, count, [&](Range slots, const Block& rows) {
      for (const Index half : {0, 1})
        blas_.multiply(results + half * pitch(), rows.columns_in({half * size_, size_}),
                       coefficients_.data());
      use(slots, results, results + pitch());
    });
  }

  /// Over all the ranks.
  SampledMatrices matrices(const Communicator& ranks) const {
    Dense sum{static_cast<int>(2 * size_), static_cast<int>(2 * size_), to_vector(space_, square_)};
    ranks.sum(sum.values);
    return SampledMatrices(std::move(sum));
  }

  void clear() { fill(space_, square_.data(), length(square_), 0); }

  /// Each rank's sum is kept apart, so that a resumed run adds in the same order. Fewer ranks add
  /// up the parts.
  void serialize(Archive& archive, const std::string& name, const Communicator& ranks) {
    int parts = ranks.size();
    archive.value(name + "/parts", parts);
    if (archive.loading()) clear();
    for (int part = 0; part < parts; ++part) {
      const Index held = part % ranks.size() == ranks.rank() ? length(square_) : 0;
      const bool extra = part >= ranks.size();
      const Buffer<double, Space> view =
          held > 0 && !extra ? square_ : allocate<double>(space_, "ergodyn::fclse::part", held);
      archive.array(space_, concat(name, "/square_", part), view, {1, length(square_), {0, held}});
      if (extra)
        for_each(space_, "ergodyn::fclse::join", held, AddElements{square_.data(), view.data()});
      wait_for(space_);
    }
  }

  struct AddElements {
    double* to;
    const double* from;
    KOKKOS_FUNCTION void operator()(Index i) const { to[i] += from[i]; }
  };

 private:
  /// A CPU's stays in its cache. It must not depend on the threads, or the sums would.
  static Index slab_for(Index size, Index points) {
    const Index wanted =
        is_cpu<Space> ? std::max<Index>(512, (1 << 17) / size) : (Index{1} << 26) / size;
    return in_whole_tiles<Real>(std::min(points, wanted / 64 * 64));
  }

  Index pitch() const { return slab_ + 8; }  // not a power of two, for the caches
  Block square() const { return {square_.data(), 2 * size_, 2 * size_, 2 * size_}; }

  template <class Visit>
  void for_each_slab(const Points<Real>& points, Index count, const Visit& visit) {
    for (Index first = 0; first < count; first += slab_) {
      const Block rows{rows_.data(), std::min(slab_, count - first), 2 * size_, pitch()};
      evaluator_.evaluate(points.from(first), rows);
      visit(Range{first, rows.rows}, rows);
    }
  }

  Space space_;
  Index size_;
  Index slab_;
  Evaluator<Space> evaluator_;
  Blas<Space> blas_;
  Buffer<double, Space> rows_;
  Buffer<double, Space> square_;
  Buffer<double, Space> coefficients_;
};

template <class Space>
std::vector<WaveValue> values_at(const Space& space, Expansion<Space>& expansion,
                                 const Basis& basis, const std::vector<Vector3>& places) {
  const GivenPoints<Space> points(space, places, basis.molecule.electrons());
  std::vector<WaveValue> all;
  expansion.apply(points.tables, points.size,
                  [&](Range slots, const double* values, const double* applied) {
                    std::vector<double> both(to_size(2 * slots.count));
                    copy_to_host(space, both.data(), values, slots.count);
                    copy_to_host(space, both.data() + slots.count, applied, slots.count);
                    for (std::size_t i = 0; i < both.size() / 2; ++i)
                      all.push_back({both[i], both[both.size() / 2 + i] + basis.shift * both[i]});
                  });
  return all;
}

}  // namespace detail::fclse
}  // namespace ergodyn
