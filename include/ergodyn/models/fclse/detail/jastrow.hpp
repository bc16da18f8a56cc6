// The Jastrow factor J of FC-LSE, which multiplies every function of the expansion. ln J is a sum,
// over pairs of electrons and over nuclei, of a polynomial in three scaled distances: x and z from
// the two electrons to the nucleus, and y between the electrons. This is the form of Boys and
// Handy, "The determination of energies and wavefunctions with full electronic correlation".
//
// On the host, `JastrowForm` lists the terms, and `jastrow_step` improves their coefficients. In a
// kernel, `JastrowSlice` evaluates them; tiles.hpp explains its number type `Real`.
#pragma once

#include <ergodyn/models/fclse/detail/eigenproblem.hpp>
#include <ergodyn/models/fclse/detail/tiles.hpp>

#include <map>

namespace ergodyn::detail::fclse {

/// The highest total power in a term.
inline constexpr int jastrow_degree = 5;

/// The scaled distance 1/(1 + κr) − ½, with its two derivatives. Centring its range on 0 makes its
/// powers as unlike each other as they can be.
struct JastrowScaling {
  KOKKOS_FORCEINLINE_FUNCTION static Array<double, 3> at(double r, double rate) {
    const double y = 1 / (1 + rate * r);
    return {y - 0.5, -rate * y * y, 2 * rate * rate * y * y * y};
  }
};

/// One term of ln J: the sum of x^a z^b y^c over these nuclei and over all ordered pairs of
/// electrons.
struct JastrowTerm {
  std::vector<int> nuclei;
  int a;
  int b;
  int c;
};

/// The terms of a Jastrow factor.
struct JastrowForm {
  std::vector<JastrowTerm> terms{};            ///< none for J = 1
  std::vector<double> initial_coefficients{};  ///< one for each term, before any fit
  std::vector<double> rates{};  ///< κ for each nucleus, and then for pairs of electrons

  /// The fixed factor exp Σ r_ij/(2 + 2r_ij), up to a constant.
  static JastrowForm pade(const Molecule& molecule) {
    return {{{{0}, 0, 0, 1}}, {-0.25}, std::vector<double>(molecule.nuclei.size() + 1, 1)};
  }

  /// Every term up to `jastrow_degree`, with the constant first and all coefficients 0. The nuclei
  /// of one element share their terms.
  static JastrowForm general(const Molecule& molecule) {
    JastrowForm form{.rates = std::vector<double>(molecule.nuclei.size() + 1, 1)};
    std::map<int, std::vector<int>> by_element;
    for (int a = 0; a < count(molecule.nuclei); ++a) by_element[molecule.charge_of(a)].push_back(a);
    for (int c = 0; c <= jastrow_degree; ++c) form.terms.push_back({{0}, 0, 0, c});
    for (const auto& element : by_element) {
      for (int a = 1; a <= jastrow_degree; ++a) {
        for (int b = 0; b <= a; ++b) {
          for (int c = 0; a + b + c <= jastrow_degree; ++c)
            form.terms.push_back({element.second, a, b, c});
        }
      }
    }
    form.initial_coefficients.resize(form.terms.size());
    return form;
  }

  static constexpr int side = jastrow_degree + 1;
  /// The coefficients of x^a z^b y^c, as [a][b][c].
  using Polynomial = Array<Array<Array<double, side>, side>, side>;

  /// Collects the terms into one polynomial for each nucleus. It is symmetric in x and z, and gives
  /// the whole contribution of an unordered pair of electrons.
  std::vector<Polynomial> polynomials(const std::vector<double>& coefficients) const {
    std::vector<Polynomial> all(terms.empty() ? 0 : rates.size() - 1);
    for (int k = 0; k < count(terms); ++k) {
      const JastrowTerm& term = at(terms, k);
      for (const int nucleus : term.nuclei) {
        at(all, nucleus)[term.a][term.b][term.c] += at(coefficients, k);
        at(all, nucleus)[term.b][term.a][term.c] += at(coefficients, k);
      }
    }
    return all;
  }
};

/// One round of the Jastrow factor's fit. Returns the change in each coefficient.
///
/// Let Ψ be J times the determinant. `matrices` have each term of ln J times Ψ as their functions,
/// on `points` sample points. Their eigenvector is Ψ (1 + δ), where δ has mean 0. The new wave
/// function is Ψ e^δ, with δ scaled down if it is large. This is the linear method of Umrigar,
/// Toulouse, Filippi, Sorella and Hennig, "Alleviation of the fermion-sign problem by optimization
/// of many-body wave functions".
inline std::vector<double> jastrow_step(const JastrowForm& form, int electrons,
                                        const SampledMatrices& matrices, Index points) {
  const double others = electrons - 1;
  // The first term is the constant 1 for each ordered pair of electrons.
  const double constant = others * (others + 1);
  const double norm = matrices.overlap(0, 0);

  // Where no point has fallen, δ could be anything, and e^δ would then outweigh all the rest. So
  // each term is penalised as if one point lay where the term is largest in all the pairs of one
  // electron.
  Regularisation regularisation{.cutoff = 1e-11, .level_shift = 0.3};
  const double one_point = norm / (constant * constant * static_cast<double>(points));
  for (const JastrowTerm& term : form.terms) {
    const int degree = term.a + term.b + term.c;
    const double largest = degree == 0 ? 0 : others * std::pow(0.5, degree);
    regularisation.ridge.push_back(one_point * largest * largest);
  }

  std::vector<double> step = matrices.solve(1, 0, regularisation).coefficients;
  double overlap = 0;
  for (int k = 0; k < count(step); ++k) overlap += at(step, k) * matrices.overlap(0, k);
  // The standard deviation of δ.
  const double spread = std::sqrt(std::max(0.0, norm / (overlap * overlap) - 1));
  for (int k = 0; k < count(step); ++k)
    at(step, k) =
        (at(step, k) * norm / overlap - (k == 0 ? 1 : 0)) / constant / std::max(1.0, 2 * spread);
  return step;
}

/// One nucleus's polynomial with the first electron's x substituted. What remains is a polynomial
/// in z and y, which is then cheap to evaluate for each other electron.
template <class Real>
class JastrowSlice {
 public:
  KOKKOS_FORCEINLINE_FUNCTION JastrowSlice(const JastrowForm::Polynomial& polynomial,
                                           const Jet<Real>& x)
      : x_(x) {
    ERGODYN_UNROLL_INNER
    for (int b = 0; b <= degree; ++b) {
      ERGODYN_UNROLL_INNER
      for (int c = 0; c <= degree - b; ++c) {
        Horner q{Real{} + polynomial[degree - b - c][b][c]};
        ERGODYN_UNROLL_INNER
        for (int a = degree - b - c - 1; a >= 0; --a) q.step(x.value, polynomial[a][b][c]);
        coefficients_[b][c] = q;
      }
    }
  }

  /// The polynomial for one other electron, with derivatives by the first electron's position.
  KOKKOS_FORCEINLINE_FUNCTION Jet<Real> operator()(const Real& z, const Jet<Real>& y) const {
    Horner by_y;
    // The derivative by x, as a polynomial in y.
    Horner slope_by_y;
    Real by_x_twice{};
    ERGODYN_UNROLL_INNER
    for (int c = degree; c >= 0; --c) {
      Horner q = coefficients_[degree - c][c];
      ERGODYN_UNROLL_INNER
      for (int b = degree - c - 1; b >= 0; --b)
        q = {q.value * z + coefficients_[b][c].value, q.first * z + coefficients_[b][c].first,
             q.half_second * z + coefficients_[b][c].half_second};
      by_y.step(y.value, q.value);
      slope_by_y.step(y.value, q.first);
      by_x_twice = by_x_twice * y.value + q.half_second;
    }
    return {by_y.value, vector_sum(x_.gradient * slope_by_y.value, y.gradient * by_y.first),
            x_.laplacian * slope_by_y.value + y.laplacian * by_y.first +
                2.0 * (by_x_twice * plain_dot(x_.gradient, x_.gradient) +
                       by_y.half_second * plain_dot(y.gradient, y.gradient) +
                       slope_by_y.first * plain_dot(x_.gradient, y.gradient))};
  }

 private:
  static constexpr int degree = jastrow_degree;

  /// Horner's rule for a polynomial, its first derivative and half of its second.
  struct Horner {
    Real value{};
    Real first{};
    Real half_second{};

    template <class Coefficient>
    KOKKOS_FORCEINLINE_FUNCTION void step(const Real& x, const Coefficient& coefficient) {
      half_second = half_second * x + first;
      first = first * x + value;
      value = value * x + coefficient;
    }
  };

  Jet<Real> x_;
  Horner coefficients_[degree + 1][degree + 1];  ///< of z^b y^c, with their derivatives by x
};

}  // namespace ergodyn::detail::fclse
