// The Jastrow factor: ln J is a sum over pairs of electrons, and over nuclei, of a polynomial in
// the three distances, each as 1/(1 + κr). Boys and Handy, "The determination of energies and
// wavefunctions with full electronic correlation", have this form.
#pragma once

#include <ergodyn/models/fclse/detail/tiles.hpp>
#include <ergodyn/models/fclse/molecule.hpp>

#include <map>

namespace ergodyn::detail::fclse {

inline constexpr int jastrow_degree = 5;

/// Less the middle of its range, so that its powers differ as much as they can.
struct Decaying {
  KOKKOS_FORCEINLINE_FUNCTION static Array<double, 3> at(double r, double rate) {
    const double y = 1 / (1 + rate * r);
    return {y - 0.5, -rate * y * y, 2 * rate * rate * y * y * y};
  }
};

/// The sum over those nuclei and over e ≠ e′ of x^a z^b y^c, where x and z belong to the
/// electrons' distances from the nucleus, and y to theirs from each other.
struct JastrowTerm {
  std::vector<int> nuclei;
  int a;
  int b;
  int c;
};

struct JastrowForm {
  std::vector<JastrowTerm> terms{};  ///< none for J = 1
  std::vector<double> start{};       ///< their coefficients before any fit
  std::vector<double> rates{};       ///< κ for each nucleus, and then for electrons

  /// exp Σ r/(2 + 2r), but for a constant factor.
  static JastrowForm pade(const Molecule& molecule) {
    return {{{{0}, 0, 0, 1}}, {-0.25}, std::vector<double>(molecule.nuclei.size() + 1, 1)};
  }

  /// Every term, the constant first. Nuclei of one element share theirs.
  static JastrowForm general(const Molecule& molecule) {
    JastrowForm form;
    form.rates.assign(molecule.nuclei.size() + 1, 1);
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
    form.start.resize(form.terms.size());
    return form;
  }

  static constexpr int side = jastrow_degree + 1;
  using Polynomial = Array<Array<Array<double, side>, side>, side>;

  /// Each nucleus's, for a pair that is counted once.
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

/// One nucleus's polynomial, once the first electron's x is put in.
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
        rest_[b][c] = q;
      }
    }
  }

  /// With derivatives by the first electron.
  KOKKOS_FORCEINLINE_FUNCTION Jet<Real> operator()(const Real& z, const Jet<Real>& y) const {
    Horner by_y;
    Horner slope_by_y;  // of the derivative by x
    Real by_x_twice{};
    ERGODYN_UNROLL_INNER
    for (int c = degree; c >= 0; --c) {
      Horner q = rest_[degree - c][c];
      ERGODYN_UNROLL_INNER
      for (int b = degree - c - 1; b >= 0; --b)
        q = {q.value * z + rest_[b][c].value, q.first * z + rest_[b][c].first,
             q.half_second * z + rest_[b][c].half_second};
      by_y.step(y.value, q.value);
      slope_by_y.step(y.value, q.first);
      by_x_twice = by_x_twice * y.value + q.half_second;
    }
    return {by_y.value, x_.gradient * slope_by_y.value + y.gradient * by_y.first,
            x_.laplacian * slope_by_y.value + y.laplacian * by_y.first +
                2.0 * (by_x_twice * x_.gradient.dot(x_.gradient) +
                       by_y.half_second * y.gradient.dot(y.gradient) +
                       slope_by_y.first * x_.gradient.dot(y.gradient))};
  }

 private:
  static constexpr int degree = jastrow_degree;

  /// A polynomial and its derivatives.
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
  Horner rest_[degree + 1][degree + 1];
};

}  // namespace ergodyn::detail::fclse
