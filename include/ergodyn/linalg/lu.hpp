// LU with partial pivoting, by panels. Needs the target ergodyn::linalg.
#pragma once

#include <ergodyn/linalg/detail/blas.hpp>
#include <ergodyn/primitives/strided.hpp>

#include <optional>

namespace ergodyn {

/// It looks ahead: on Cuda the next panel is factored while the rest is updated. As in HPL, rows of
/// earlier panels are left where they are, so the factors suit `solve`, and not LAPACK's getrs.
template <ExecutionSpace Space>
class Lu {
 public:
  /// For matrices of n rows, in panels of so many columns.
  Lu(const Space& space, Index n, std::optional<Index> block = {})
      : space_(space),
        n_(n),
        block_(checked_block(n, block)),
        main_(space),
        ahead_(space, true),
        pivots_(detail::allocate<typename detail::Blas<Space>::Pivot>(space, "ergodyn::lu", n)),
        zeros_(detail::allocate<int>(space, "ergodyn::lu", detail::ceil_div(n, block_))) {}

  /// Throws the InputError that the constructor would, or gives the block that it would take.
  static Index checked_block(Index n, std::optional<Index> block) {
    require_within<Index>("n", n, 1, 1 << 30);
    require_within<Index>("block", block.value_or(1), 1, 1 << 30);
    const Index usual = detail::is_cpu<Space> ? 256 : (n < 16384 ? 512 : 1024);
    return std::min(n, block.value_or(usual));
  }

  Index block() const { return block_; }

  /// In place. Waits for the instance, and throws a RunError if a pivot is zero.
  void factor(const Matrix<Space>& matrix) {
    const detail::Block a = detail::Block::of(matrix);
    require(a.rows == n_ && a.columns == n_, "the matrix is ", a.rows, " by ", a.columns, ", not ",
            n_, " by ", n_);
    matrix_ = matrix;
    ahead_.follow(main_);
    factor_panel(0);
    for (Index first = 0; first + block_ < n_; first += block_) {
      const Range next = panel_at(first + block_);
      main_.follow(ahead_);
      ahead_.follow(main_);
      eliminate(main_, first, a.columns_in({next.end(), n_ - next.end()}));
      eliminate(ahead_, first, a.columns_in(next));
      factor_panel(next.begin);
    }
    main_.follow(ahead_);
    const std::vector<int> found = to_vector(space_, zeros_);
    for (Index k = 0; k < std::ssize(found); ++k) {
      if (found[to_size(k)] == 0) continue;
      matrix_ = {};
      throw RunError(concat("the matrix is singular: column ", k * block_ + found[to_size(k)],
                            ", counted from 1, has no pivot"));
    }
  }

  /// Replaces each column of `sides` with its solution. Does not wait.
  void solve(const Matrix<Space>& sides) const {
    const detail::Block b = detail::Block::of(sides);
    require(matrix_.size() > 0, "no matrix has been factored");
    require(b.rows == n_, "the matrix has ", n_, " rows, and the right sides ", b.rows);
    for (Index first = 0; first < n_; first += block_) eliminate(main_, first, b);
    for (Index first = (n_ - 1) / block_ * block_; first >= 0; first -= block_) {
      const Range panel = panel_at(first);
      const detail::Block u = detail::Block::of(matrix_).columns_in(panel);
      main_.solve(detail::Triangle::upper, u.rows_in(panel), b.rows_in(panel));
      main_.subtract_product(b.rows_in({0, first}), u.rows_in({0, first}), b.rows_in(panel));
    }
  }

 private:
  Range panel_at(Index first) const { return {first, std::min(block_, n_ - first)}; }

  void factor_panel(Index first) {
    ahead_.factor(
        detail::Block::of(matrix_).columns_in(panel_at(first)).rows_in({first, n_ - first}),
        pivots_.data() + first, zeros_.data() + first / block_);
  }

  /// Does to some columns what was done to a panel.
  void eliminate(const detail::Blas<Space>& blas, Index first, const detail::Block& columns) const {
    const Range panel = panel_at(first);
    const Range below{panel.end(), n_ - panel.end()};
    const detail::Block l = detail::Block::of(matrix_).columns_in(panel);
    blas.exchange_rows(columns.rows_in({first, n_ - first}), pivots_.data() + first, panel.count);
    blas.solve(detail::Triangle::unit_lower, l.rows_in(panel), columns.rows_in(panel));
    blas.subtract_product(columns.rows_in(below), l.rows_in(below), columns.rows_in(panel));
  }

  Space space_;
  Index n_;
  Index block_;
  detail::Blas<Space> main_;
  detail::Blas<Space> ahead_;
  Buffer<typename detail::Blas<Space>::Pivot, Space> pivots_;
  Buffer<int, Space> zeros_;
  Matrix<Space> matrix_;
};

}  // namespace ergodyn
