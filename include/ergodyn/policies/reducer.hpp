// The Reducer policy: how a parallel sum is accumulated, and so what its last bits depend on.
//
// Floating-point addition is not associative. Tree fixes the order of the additions, Exact makes
// the order irrelevant by adding integers, and Atomic gives up reproducibility. A rule supplies the
// accumulator type `Sum<T>`; primitives/reduce.hpp does the summing.
#pragma once

#include <ergodyn/core/array.hpp>
#include <ergodyn/core/math.hpp>

namespace ergodyn {

/// An accumulator in fixed point, with a resolution of 2⁻⁶⁴. `FixedPointSum{}` is zero.
///
/// Each term is rounded once. After that the additions are of integers, so their order cannot
/// matter. Terms must be below 2³⁷ (1.4e11) in magnitude, and partial sums below 2⁴⁹ (5.6e14).
/// Anything else, including infinity and NaN, makes the value NaN.
class FixedPointSum {
 public:
  FixedPointSum() = default;

  /// Returns the sum that holds only `term`.
  KOKKOS_FORCEINLINE_FUNCTION static FixedPointSum of(double term) { return split(term).carried(); }

  /// Returns term(0) + ... + term(count − 1), for count <= 1024. It propagates the carry only once,
  /// so the loop vectorises.
  template <class Term>
  KOKKOS_FORCEINLINE_FUNCTION static FixedPointSum of_terms(int count, const Term& term) {
    FixedPointSum sum{};
    for (int i = 0; i < count; ++i) sum = sum.plus(split(term(i)));
    return sum.carried();
  }

  /// Adds two sums exactly.
  KOKKOS_FORCEINLINE_FUNCTION FixedPointSum operator+(const FixedPointSum& other) const {
    return plus(other).carried();
  }

  /// Returns the sum rounded to a double, or NaN if it has been out of range.
  KOKKOS_FORCEINLINE_FUNCTION double value() const {
    constexpr std::uint64_t quiet_nan = 0x7ff8000000000000;
    if (invalid_ != 0) return math::bit_cast<double>(quiet_nan);
    return math::fma(static_cast<double>(static_cast<std::int64_t>(high_)), 0x1p-13,
                     static_cast<double>(low_) * 0x1p-64);
  }

 private:
  static constexpr unsigned low_bits = 51;

  KOKKOS_FORCEINLINE_FUNCTION FixedPointSum(std::uint64_t high, std::uint64_t low,
                                            std::uint64_t invalid)
      : high_(high), low_(low), invalid_(invalid) {}

  // Splits a term into the two limbs. Adding 1.5 × 2^k to a number rounds it to a multiple of
  // 2^(k − 52), and that multiple is the change in the bit pattern.
  KOKKOS_FORCEINLINE_FUNCTION static FixedPointSum split(double term) {
    constexpr double high_offset = 0x1.8p39;
    constexpr double low_offset = 0x1.8p-12;
    const double high = term + high_offset;
    const double low = (term - (high - high_offset)) + low_offset;
    const std::uint64_t units = bits(high) - bits(high_offset);
    return {units, bits(low) - bits(low_offset), (units + (1ULL << 50U)) >> 51U};
  }

  KOKKOS_FORCEINLINE_FUNCTION static std::uint64_t bits(double x) {
    return math::bit_cast<std::uint64_t>(x);
  }

  // Adds limb by limb, without a carry.
  KOKKOS_FORCEINLINE_FUNCTION FixedPointSum plus(const FixedPointSum& other) const {
    return {high_ + other.high_, low_ + other.low_, invalid_ | other.invalid_};
  }

  // Propagates the carry, which brings `low_` into [0, 2^51), so that equal sums have equal limbs.
  KOKKOS_FORCEINLINE_FUNCTION FixedPointSum carried() const {
    const std::uint64_t high =
        high_ + static_cast<std::uint64_t>(static_cast<std::int64_t>(low_) >> low_bits);
    return {high, low_ & ((1ULL << low_bits) - 1), invalid_ | ((high + (1ULL << 62U)) >> 63U)};
  }

  // Two's complement in unsigned words, which may wrap.
  std::uint64_t high_;     // in units of 2^-13
  std::uint64_t low_;      // in units of 2^-64
  std::uint64_t invalid_;  // nonzero once a term or a sum has been out of range
};

/// An accumulator S for terms of type Term. `S{}` is zero, `S::of(term)` holds one term, and
/// `value()` returns the result. `a + b` must have the same bits as `b + a`.
template <class S, class Term>
concept PartialSum = std::is_trivially_copyable_v<S> && sizeof(S) % 4 == 0 &&
                     requires(const S& sum, Term term) {
  { S::of(term) } -> std::same_as<S>;
  { sum + sum } -> std::same_as<S>;
  { sum.value() } -> std::convertible_to<Term>;
};

/// A type with a member template `Sum<T>` that is a PartialSum.
template <class Tag>
concept ReducerRule = (PartialSum<typename Tag::template Sum<double>, double>);

/// An accumulator that holds the sum in the type of its terms.
template <class T>
struct PlainSum {
  T total;  ///< the sum so far

  /// Returns the sum that holds only `term`.
  KOKKOS_FORCEINLINE_FUNCTION static PlainSum of(T term) { return {term}; }
  /// Adds two sums.
  KOKKOS_FORCEINLINE_FUNCTION PlainSum operator+(const PlainSum& other) const {
    return {total + other.total};
  }
  /// Returns the sum. −0 becomes +0, so that padding a sum with zeros never changes its bits.
  KOKKOS_FORCEINLINE_FUNCTION T value() const { return total + T{}; }
  /// Adds `other` to this sum with an atomic operation.
  KOKKOS_FORCEINLINE_FUNCTION void add_atomically(const PlainSum& other) {
    detail::fetch_add(&total, other.total);
  }
};

/// Pairwise summation, the default: terms 2i and 2i + 1 are added, then those sums in pairs, and so
/// on. The order depends only on the number of terms, so every backend and thread count gives the
/// same bits from the same terms.
struct Tree {
  static constexpr const char* name = "tree";  ///< name in summaries and checkpoints
  /// The accumulator.
  template <class T>
  using Sum = PlainSum<T>;
};

/// Each tile of terms is added to the total atomically when it is done. This saves a kernel launch,
/// but the last bits vary from run to run.
struct Atomic {
  static constexpr const char* name = "atomic";  ///< name in summaries and checkpoints
  static constexpr bool any_order = true;        ///< permits atomic additions
  /// The accumulator.
  template <class T>
  using Sum = PlainSum<T>;
};

/// Fixed-point summation: the same bits however the terms are shared among threads, backends and
/// ranks. See FixedPointSum for its range and resolution.
struct Exact {
  static constexpr const char* name = "exact";  ///< name in summaries and checkpoints
  /// The accumulator. Integers are exact already.
  template <class T>
  using Sum = std::conditional_t<std::floating_point<T>, FixedPointSum, PlainSum<T>>;
};

/// The policy that chooses how sums are accumulated, as in `Reducer<Exact>`.
/// @tparam Tag a ReducerRule
template <class Tag>
struct Reducer {
  /// Whether the tag meets the concept. If not, compilation stops with a message.
  static constexpr bool valid = ReducerRule<Tag>;
  static_assert(valid,
                "ergodyn: Reducer<T> takes Tree, Atomic, Exact, or a type with a template `Sum<T>` "
                "that has `of(term)`, `+` and `value()`");
};

namespace detail {

/// Whether a rule permits its tiles to be added atomically, in any order.
template <class Tag>
inline constexpr bool allows_any_order = requires(typename Tag::template Sum<double> sum) {
  requires Tag::any_order;
  sum.add_atomically(sum);
};

/// Whether a rule adds doubles in fixed point, which has a limited range.
template <class Tag>
inline constexpr bool is_fixed_point =
    std::same_as<typename Tag::template Sum<double>, FixedPointSum>;

/// The power of two that brings `largest`, the greatest magnitude of a sum's terms, into [1, 2).
/// Terms of any size suit a FixedPointSum once they are multiplied by it.
inline double fixed_point_scale(double largest) {
  return std::isnormal(largest) ? std::ldexp(1.0, -std::ilogb(largest)) : 1;
}

/// Converts between terms and the accumulators of the rule Tag. A term is a number or an Array of
/// numbers; an Array has one accumulator per element.
template <class Tag, class Term>
struct Summation {
  using Sum = typename Tag::template Sum<Term>;
  KOKKOS_FORCEINLINE_FUNCTION static Sum of(Term term) { return Sum::of(term); }
  KOKKOS_FORCEINLINE_FUNCTION static Term value(const Sum& sum) {
    return static_cast<Term>(sum.value());
  }
};

template <class Tag, class T, int N>
struct Summation<Tag, Array<T, N>> {
  using Sum = Array<typename Summation<Tag, T>::Sum, N>;
  KOKKOS_FORCEINLINE_FUNCTION static Sum of(const Array<T, N>& terms) {
    Sum sum{};
    for (int i = 0; i < N; ++i) sum[i] = Summation<Tag, T>::of(terms[i]);
    return sum;
  }
  KOKKOS_FORCEINLINE_FUNCTION static Array<T, N> value(const Sum& sum) {
    Array<T, N> values{};
    for (int i = 0; i < N; ++i) values[i] = Summation<Tag, T>::value(sum[i]);
    return values;
  }
};

/// A ReducerRule that finds the maximum in place of the sum. Its identity is 0, so the terms must
/// not be negative.
struct MaxRule {
  template <class T>
  struct Sum {
    T largest;
    KOKKOS_FUNCTION static Sum of(T term) { return {term}; }
    KOKKOS_FUNCTION Sum operator+(const Sum& other) const {
      return {math::max(largest, other.largest)};
    }
    KOKKOS_FUNCTION T value() const { return largest; }
  };
};

}  // namespace detail
}  // namespace ergodyn
