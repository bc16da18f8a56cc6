// Solves dense linear systems by blocked, right-looking LU factorisation with partial pivoting, as
// in HPL. LAPACK or cuSOLVER factors each panel of columns, and BLAS updates the rest of the
// matrix. It needs the CMake target ergodyn::linalg.
#pragma once

#include <ergodyn/linalg/detail/blas.hpp>
#include <ergodyn/primitives/buffer.hpp>

#include <optional>

namespace ergodyn {

/// The LU factorisation of a square matrix: call `factor`, and then `solve` any number of times.
///
/// On Cuda it looks ahead: the next panel is factored while the rest of the matrix is updated. As
/// in HPL, later row swaps are not applied to earlier panels, so the factors suit `solve` but not
/// LAPACK's getrs.
template <ExecutionSpace Space>
class Lu {
  using Blas = detail::Blas<Space>;
  using Block = detail::MatrixBlock;

 public:
  /// Prepares to factor matrices of n × n.
  /// @param space the execution space instance
  /// @param n from 1 to 2³⁰
  /// @param block the columns in a panel, at least 1; by default 256 on a CPU, and on a GPU 512, or
  /// 1024 from n = 16384 on
  /// @throws InputError if `n` or `block` is out of range
  Lu(const Space& space, Index n, std::optional<Index> block = {})
      : space_(space),
        n_(n),
        block_(checked_block(n, block)),
        main_(space),
        lookahead_(space, true),
        pivots_(detail::allocate<typename Blas::Pivot>(space, "ergodyn::lu", n)),
        zero_pivots_(detail::allocate<int>(space, "ergodyn::lu", detail::ceil_div(n, block_))) {}

  /// Throws the InputError that the constructor would, or returns the panel width that it would
  /// use.
  static Index checked_block(Index n, std::optional<Index> block) {
    require_within<Index>("n", n, 1, 1 << 30);
    require_within<Index>("block", block.value_or(1), 1, 1 << 30);
    const Index default_block = is_cpu<Space> ? 256 : (n < 16384 ? 512 : 1024);
    return std::min(n, block.value_or(default_block));
  }

  /// Overwrites `matrix` with its factors, and keeps a reference to it for `solve`. Waits for the
  /// device.
  /// @throws InputError if the matrix is not n × n
  /// @throws RunError if a pivot is zero; the message names its column
  void factor(const Matrix<Space>& matrix) {
    const Block a = Block::of(matrix);
    require(a.rows == n_ && a.columns == n_, "the matrix is ", a.rows, " by ", a.columns, ", not ",
            n_, " by ", n_);
    matrix_ = matrix;
    lookahead_.wait_on(main_);
    factor_panel(0);
    for (Index first = 0; first + block_ < n_; first += block_) {
      const Range next = panel_at(first + block_);
      main_.wait_on(lookahead_);
      lookahead_.wait_on(main_);
      eliminate(main_, first, a.column_range({next.end(), n_ - next.end()}));
      eliminate(lookahead_, first, a.column_range(next));
      factor_panel(next.begin);
    }
    main_.wait_on(lookahead_);
    const std::vector<int> zero_pivots = to_vector(space_, zero_pivots_);
    for (Index k = 0; k < std::ssize(zero_pivots); ++k) {
      if (zero_pivots[to_size(k)] == 0) continue;
      matrix_ = {};
      throw RunError(concat("the matrix is singular: column ", k * block_ + zero_pivots[to_size(k)],
                            ", counted from 1, has no pivot"));
    }
  }

  /// Replaces each column b of `right_sides` with the solution x of Ax = b. Does not wait for the
  /// device.
  /// @throws InputError if no matrix has been factored, or if `right_sides` does not have n rows
  void solve(const Matrix<Space>& right_sides) const {
    const Block b = Block::of(right_sides);
    require(matrix_.size() > 0, "no matrix has been factored");
    require(b.rows == n_, "the matrix has ", n_, " rows, but the right-hand sides have ", b.rows);
    for (Index first = 0; first < n_; first += block_) eliminate(main_, first, b);
    for (Index first = (n_ - 1) / block_ * block_; first >= 0; first -= block_) {
      const Range panel = panel_at(first);
      const Block u = Block::of(matrix_).column_range(panel);
      main_.solve(detail::Triangle::upper, u.row_range(panel), b.row_range(panel));
      main_.subtract_product(b.row_range({0, first}), u.row_range({0, first}), b.row_range(panel));
    }
  }

 private:
  /// The columns of the panel that starts at column `first`.
  Range panel_at(Index first) const { return {first, std::min(block_, n_ - first)}; }

  void factor_panel(Index first) {
    const Block panel = Block::of(matrix_).column_range(panel_at(first));
    lookahead_.factor(panel.row_range({first, n_ - first}), pivots_.data() + first,
                      zero_pivots_.data() + first / block_);
  }

  /// Applies the row swaps and the elimination of the panel at column `first` to other `columns`.
  void eliminate(const Blas& blas, Index first, const Block& columns) const {
    const Range panel = panel_at(first);
    const Range below{panel.end(), n_ - panel.end()};
    const Block l = Block::of(matrix_).column_range(panel);
    blas.exchange_rows(columns.row_range({first, n_ - first}), pivots_.data() + first, panel.count);
    blas.solve(detail::Triangle::unit_lower, l.row_range(panel), columns.row_range(panel));
    blas.subtract_product(columns.row_range(below), l.row_range(below), columns.row_range(panel));
  }

  Space space_;
  Index n_;
  Index block_;
  Blas main_;       ///< updates the trailing matrix
  Blas lookahead_;  ///< updates and factors the next panel
  Buffer<typename Blas::Pivot, Space> pivots_;
  Buffer<int, Space> zero_pivots_;  ///< for each panel, its first zero pivot from 1, or 0
  Matrix<Space> matrix_;
};

}  // namespace ergodyn
