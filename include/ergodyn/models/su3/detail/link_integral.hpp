// The mean of one SU(3) link U with the density exp Tr(U J† + J U†), for multihit and for the exact
// plaquette in two dimensions.
//
// The method is that of de Forcrand and Roiesnel, "Refined methods for measuring large-distance
// correlations". The partition function is a contour integral around the origin,
//
//     Z = (1/πi) ∮ exp(q s) f(P(s)/s) ds,    q = 2 Re det J,    P(s) = det(1 + s J J†),
//
// with f(u) = Σ uⁿ / (n! (n + 1)!). The mean is the derivative of ln Z with respect to J*.
#pragma once

#include <ergodyn/core/angle.hpp>
#include <ergodyn/models/su3/detail/rows.hpp>

namespace ergodyn::detail::su3 {

/// Returns f(u) and its derivative, from `terms` terms of their series.
KOKKOS_INLINE_FUNCTION Array<Complex<double>, 2> bessel_series(const Complex<double>& u,
                                                               int terms) {
  const Complex<double> one{1, 0};
  Complex<double> f = one;
  Complex<double> slope = one;
  for (int term = terms; term > 0; --term) {
    const auto n = static_cast<double>(term);
    const double inverse = 1 / (n * (n + 1) * (n + 2));
    f = one.plus(u.times((n + 2) * inverse), f);
    slope = one.plus(u.times((n + 1) * inverse), slope);
  }
  return {{f, slope.times(0.5)}};
}

/// Returns the mean link, or NaNs if the integral would overflow or be lost to cancellation.
KOKKOS_INLINE_FUNCTION Array<double, 18> mean_link(const Array<double, 18>& source) {
  using Number = Complex<double>;
  using gauge::add_scaled;
  const Array<double, 18> no_mean = add_scaled(source, double{NAN}, source);
  const Array<double, 18> cofactors = conjugate_cofactors(source);
  const Number det = determinant(source);
  // The coefficients of s, s² and s³ in P.
  const Array<double, 3> p{gauge::dot(source, source), gauge::dot(cofactors, cofactors),
                           det.norm()};

  // Z is at most exp(6σ), where σ is the root mean square of the singular values. The contour is a
  // circle near the saddle point, on which the trapezoidal rule converges exponentially.
  constexpr double max_sigma = 100;
  const double sigma = math::sqrt(p[0] / 3);
  if (!(sigma < max_sigma)) return no_mean;
  const double radius = 1 / (1 + p[0]);
  const int points = 8 + static_cast<int>(7 * math::sqrt(sigma));  // on the upper half
  const int terms = 14 + static_cast<int>(math::fma(3.0, sigma, 9 * math::sqrt(sigma)));

  double z = 0;
  double magnitude = 0;  // of the terms of Z
  double z_by_q = 0;     // derivatives of Z
  Array<double, 3> z_by_p{};
  for (int point = 0; point < points; ++point) {
    const Phase<double> direction = math::sincos((point + 0.5) * math::pi / points);
    const Number s = Number{direction.cos, direction.sin}.times(radius);
    const Number inverse = Number{direction.cos, -direction.sin}.times(1 + p[0]);
    const Number u = (inverse + Number{p[0], 0}).plus(s, Number{p[1], 0} + s.times(p[2]));
    const Array<Number, 2> f = bessel_series(u, terms);
    const Number exponent = s.times(2 * det.re);
    const Phase<double> phase = math::sincos(exponent.im);
    const Number weight = s * Number{phase.cos, phase.sin}.times(math::exp(exponent.re));

    const Number term = weight * f[0];
    z += term.re;
    magnitude += math::abs(term.re) + math::abs(term.im);
    z_by_q += (s * term).re;
    Number derivative = weight * f[1];
    for (int k = 0; k < 3; ++k, derivative = derivative * s) z_by_p[k] += derivative.re;
  }
  constexpr double max_cancellation = 1e6;
  if (!(z * max_cancellation > magnitude)) return no_mean;

  const Array<double, 18> cubic = multiply(multiply(source, dagger(source)), source);
  const Number along_cofactors = det.times(z_by_p[2] / z) + Number{z_by_q / z, 0};
  return add_scaled(add_scaled(scaled(along_cofactors, cofactors), -z_by_p[1] / z, cubic),
                    math::fma(p[0], z_by_p[1], z_by_p[0]) / z, source);
}

}  // namespace ergodyn::detail::su3
