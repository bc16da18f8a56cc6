// Newton's equations for three or four points, in adaptive steps of eighth order.
#pragma once

#include <ergodyn/core/vector.hpp>
#include <ergodyn/engines/few_body/detail/tableau.hpp>

namespace ergodyn::detail::few_body {

KOKKOS_FORCEINLINE_FUNCTION double inverse_distance(const Vector3& d) {
#ifdef __CUDA_ARCH__
  return ::rsqrt(squared(d));
#else
  return 1 / math::sqrt(squared(d));
#endif
}

/// Places and velocities are from point 0, which is to be one of the closest pair. That pair then
/// loses no digits, however close it comes.
template <int N>
struct Direct {
  using Others = Array<Vector3, N - 1>;

  Array<double, N> mass;
  Others x;
  Others v;
  Array<double, N*(N - 1) / 2> limits;  ///< for pairs (0, 1), (0, 2), (1, 2), (0, 3), ...

  struct Scales {
    double time;  ///< the shortest
    double distance;
    double depth;  ///< less the potential energy
    bool within_limit;
  };

  KOKKOS_FORCEINLINE_FUNCTION static Vector3 between(const Others& all, int i, int j) {
    return i == 0 ? all[j - 1] : difference(all[j - 1], all[i - 1]);
  }

  KOKKOS_FORCEINLINE_FUNCTION Others accelerations(const Others& at) const {
    Array<Vector3, N> each{};
    ERGODYN_UNROLL_INNER
    for (int j = 1; j < N; ++j) {
      ERGODYN_UNROLL_INNER
      for (int i = 0; i < j; ++i) {
        const Vector3 d = between(at, i, j);
        const double u = inverse_distance(d);
        each[i] = plus_times(each[i], mass[j] * (u * u * u), d);
        each[j] = plus_times(each[j], -mass[i] * (u * u * u), d);
      }
    }
    Others relative;
    ERGODYN_UNROLL_INNER
    for (int j = 1; j < N; ++j) relative[j - 1] = difference(each[j], each[0]);
    return relative;
  }

  KOKKOS_FORCEINLINE_FUNCTION Scales scales() const {
    double rate = 0;  // squared
    double nearest = 0;
    Scales found{};
    ERGODYN_UNROLL_INNER
    for (int j = 1; j < N; ++j) {
      ERGODYN_UNROLL_INNER
      for (int i = 0; i < j; ++i) {
        const double u = inverse_distance(between(x, i, j));
        rate = math::max(rate, u * u * (squared(between(v, i, j)) + (mass[i] + mass[j]) * u));
        nearest = math::max(nearest, u);
        found.depth += mass[i] * mass[j] * u;
        found.within_limit |= u * limits[j * (j - 1) / 2 + i] > 1;
      }
    }
    found.time = 1 / math::sqrt(rate);
    found.distance = 1 / nearest;
    return found;
  }

  struct Stages {
    Others f[Tableau::stages];
    Others dx[2];  ///< of the result, and of its error
    Others dv[2];
  };

  /// Works out one row of the tableau for the step h, from the stages before it.
  KOKKOS_FORCEINLINE_FUNCTION void evaluate(const Tableau& t, int row, double h,
                                            Stages& stages) const {
    Others far{};
    Others fast{};
    ERGODYN_UNROLL_INNER
    for (int j = 0; j < Tableau::stages; ++j) {
      add_times(far, t.position[row][j], stages.f[j]);
      if (row >= Tableau::result) add_times(fast, t.velocity[row][j], stages.f[j]);
    }
    ERGODYN_UNROLL_INNER
    for (int k = 0; k < N - 1; ++k) {
      far[k] = plus_times(times(h * h, far[k]), h * t.time[row], v[k]);
      fast[k] = times(h, fast[k]);
    }
    if (row < Tableau::stages) {
      stages.f[row] = accelerations(x + far);
    } else {
      stages.dx[row - Tableau::result] = far;
      stages.dv[row - Tableau::result] = fast;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static void add_times(Others& sum, double weight, const Others& f) {
    if (weight == 0) return;
    ERGODYN_UNROLL_INNER
    for (int k = 0; k < N - 1; ++k) sum[k] = plus_times(sum[k], weight, f[k]);
  }

  /// Takes the step h if its error is within `allowed`, a length; a velocity's counts for
  /// `lasting`. Returns the error's square over that of `allowed`.
  KOKKOS_FORCEINLINE_FUNCTION double step(double h, double allowed, double lasting) {
    Stages stages{};
#ifndef __CUDA_ARCH__
    // Unrolled, four points run slower on a CPU, and take seconds to compile.
    if constexpr (N > 3) {
      static constexpr Tableau t = prince_dormand();
      for (int row = 0; row <= Tableau::error; ++row) evaluate(t, row, h, stages);
    } else
#endif
    {
      constexpr Tableau t = prince_dormand();
      ERGODYN_UNROLL_INNER
      for (int row = 0; row <= Tableau::error; ++row) evaluate(t, row, h, stages);
    }
    const Others* const dx = stages.dx;
    const Others* const dv = stages.dv;
    double error = 0;
    ERGODYN_UNROLL_INNER
    for (int k = 0; k < N - 1; ++k)
      error += squared(dx[1][k]) + lasting * lasting * squared(dv[1][k]);
    error /= allowed * allowed;
    if (error <= 1) {
      x = x + dx[0];
      v = v + dv[0];
    }
    return error;
  }

  struct Progress {
    double time;
    int steps;
  };

  /// Until a pair is within its limit, for that many steps at most. A step is `pace` times the
  /// shortest time scale. The tolerance tightens where the potential is deeper than `energy`.
  KOKKOS_FUNCTION Progress integrate(int most, double tolerance, double energy, double& pace) {
    Progress done{};
    ERGODYN_NO_UNROLL
    for (; done.steps < most; ++done.steps) {
      const Scales now = scales();
      if (now.within_limit && done.time > 0) break;
      const double h = pace * now.time;
      const double allowed = math::max(1e-15, tolerance * math::min(1.0, energy / now.depth));
      const double error = step(h, allowed * now.distance, now.time);
      done.time += error <= 1 ? h : 0;
      const double root = math::sqrt(math::sqrt(math::sqrt(math::sqrt(error))));
      pace = math::min(0.7, pace * (root < 4 ? 0.8 / math::max(root, 0.5) : 0.2));
    }
    return done;
  }
};

}  // namespace ergodyn::detail::few_body
