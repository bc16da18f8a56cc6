// Direct integration of Newton's equations for three or four point masses, with G = 1.
//
// The method is the embedded Runge-Kutta pair RK8(7)13M of Prince and Dormand, "High order embedded
// Runge-Kutta formulae", with an adaptive step. Encounter::advance uses it whenever more than two
// systems interact. One thread integrates one encounter, so the loops are unrolled to keep the
// stages in registers.
#pragma once

#include <ergodyn/core/vector.hpp>

namespace ergodyn::detail::few_body {

/// A Butcher tableau rewritten for x″ = f(x), so that each stage stores only its acceleration f.
/// A row gives the changes of x and x′ over a step h. There is a row for each stage, then one for
/// the result, and one for the estimate of the result's error.
struct Tableau {
  static constexpr int stages = 13;
  static constexpr int result = stages;     ///< the row of the eighth-order result
  static constexpr int error = stages + 1;  ///< the row of the seventh-order result minus that

  double velocity[stages + 2][stages];  ///< weights of h f in Δx′: the published table
  double position[stages + 2][stages];  ///< weights of h² f in Δx
  double time[stages + 2];              ///< weight of h x′ in Δx
};

KOKKOS_INLINE_FUNCTION constexpr Tableau prince_dormand() {
  Tableau t{{{},
             {1. / 18},
             {1. / 48, 1. / 16},
             {1. / 32, 0, 3. / 32},
             {5. / 16, 0, -75. / 64, 75. / 64},
             {3. / 80, 0, 0, 3. / 16, 3. / 20},
             {29443841. / 614563906, 0, 0, 77736538. / 692538347, -28693883. / 1125000000,
              23124283. / 1800000000},
             {16016141. / 946692911, 0, 0, 61564180. / 158732637, 22789713. / 633445777,
              545815736. / 2771057229., -180193667. / 1043307555},
             {39632708. / 573591083, 0, 0, -433636366. / 683701615, -421739975. / 2616292301.,
              100302831. / 723423059, 790204164. / 839813087, 800635310. / 3783071287.},
             {246121993. / 1340847787, 0, 0, -37695042795. / 15268766246., -309121744. / 1061227803,
              -12992083. / 490766935, 6005943493. / 2108947869, 393006217. / 1396673457,
              123872331. / 1001029789},
             {-1028468189. / 846180014, 0, 0, 8478235783. / 508512852, 1311729495. / 1432422823,
              -10304129995. / 1701304382, -48777925059. / 3047939560., 15336726248. / 1032824649,
              -45442868181. / 3398467696., 3065993473. / 597172653},
             {185892177. / 718116043, 0, 0, -3185094517. / 667107341, -477755414. / 1098053517,
              -703635378. / 230739211, 5731566787. / 1027545527, 5232866602. / 850066563,
              -4093664535. / 808688257, 3962137247. / 1805957418, 65686358. / 487910083},
             {403863854. / 491063109, 0, 0, -5068492393. / 434740067, -411421997. / 543043805,
              652783627. / 914296604, 11173962825. / 925320556, -13158990841. / 6184727034.,
              3936647629. / 1978049680, -160528059. / 685178525, 248638103. / 1413531060},
             {14005451. / 335480064, 0, 0, 0, 0, -59238493. / 1068277825, 181606767. / 758867731,
              561292985. / 797845732, -1041891430. / 1371343529, 760417239. / 1151165299,
              118820643. / 751138087, -528747749. / 2220607170., 1. / 4},
             // The seventh-order weights, which become the error row below.
             {13451932. / 455176623, 0, 0, 0, 0, -808719846. / 976000145, 1757004468. / 5645159321.,
              656045339. / 265891186, -3867574721. / 1518517206, 465885868. / 322736535,
              53011238. / 667516719, 2. / 45}},
            {},
            {}};
  for (int j = 0; j < Tableau::stages; ++j)
    t.velocity[Tableau::error][j] -= t.velocity[Tableau::result][j];
  for (int i = 0; i <= Tableau::error; ++i) {
    for (int j = 0; j < Tableau::stages; ++j) {
      t.time[i] += t.velocity[i][j];
      for (int k = 0; k < Tableau::stages; ++k)
        t.position[i][k] += t.velocity[i][j] * t.velocity[j][k];
    }
  }
  t.time[Tableau::result] = 1;
  t.time[Tableau::error] = 0;
  return t;
}

KOKKOS_FORCEINLINE_FUNCTION double inverse_distance(const Vector3& d) {
#ifdef __CUDA_ARCH__
  return ::rsqrt(squared(d));
#else
  return 1 / math::sqrt(squared(d));
#endif
}

/// The time and the steps, accepted and rejected, of one leg of an encounter.
struct LegProgress {
  double time;
  int steps;
};

/// The error allowed in one step, relative to the smallest separation. `tolerance` is tightened
/// while the potential energy is greater than at the start, by `initial_over_present`, so that
/// close passages do not spoil the energy.
KOKKOS_FORCEINLINE_FUNCTION double step_tolerance(double tolerance, double initial_over_present) {
  constexpr double min_tolerance = 1e-15;
  return math::max(min_tolerance, tolerance * math::min(1.0, initial_over_present));
}

/// The next step over the shortest time scale. The squared error goes as h¹⁶, and `root` is its
/// sixteenth root. The step changes by a factor from 0.2 to 1.6.
KOKKOS_FORCEINLINE_FUNCTION double next_step_factor(double step_factor, double root) {
  constexpr double max_step_factor = 0.7;
  constexpr double safety = 0.8;
  return math::min(max_step_factor,
                   step_factor * (root < 4 ? math::quotient(safety, math::max(root, 0.5)) : 0.2));
}

/// The state of N point masses, and the steps that advance it.
///
/// Positions and velocities are relative to point 0, which should belong to the closest pair. The
/// separation of that pair then loses no digits to cancellation, however small it becomes.
template <int N>
struct DirectIntegrator {
  /// A vector for each of the points 1 to N − 1.
  using Vectors = Array<Vector3, N - 1>;

  Array<double, N> mass;
  Vectors x;
  Vectors v;
  /// `integrate` stops when a pair comes closer than its entry. The pairs are in the order (0, 1),
  /// (0, 2), (1, 2), (0, 3), and so on.
  Array<double, N*(N - 1) / 2> stop_distances;

  /// The scales of the present configuration, which set the step and its tolerance.
  struct Scales {
    double time;         ///< the shortest crossing or free-fall time of any pair
    double distance;     ///< the smallest separation
    double potential;    ///< the magnitude of the potential energy
    bool pair_is_close;  ///< whether any pair is within its stop distance
  };

  /// The vector of point j minus that of point i, for i < j.
  KOKKOS_FORCEINLINE_FUNCTION static Vector3 between(const Vectors& vectors, int i, int j) {
    return i == 0 ? vectors[j - 1] : difference(vectors[j - 1], vectors[i - 1]);
  }

  /// The accelerations relative to that of point 0.
  KOKKOS_FORCEINLINE_FUNCTION Vectors accelerations(const Vectors& positions) const {
    Array<Vector3, N> absolute{};
    ERGODYN_UNROLL_INNER
    for (int j = 1; j < N; ++j) {
      ERGODYN_UNROLL_INNER
      for (int i = 0; i < j; ++i) {
        const Vector3 d = between(positions, i, j);
        const double u = inverse_distance(d);
        absolute[i] = plus_times(absolute[i], mass[j] * (u * u * u), d);
        absolute[j] = plus_times(absolute[j], -mass[i] * (u * u * u), d);
      }
    }
    Vectors relative;
    ERGODYN_UNROLL_INNER
    for (int j = 1; j < N; ++j) relative[j - 1] = difference(absolute[j], absolute[0]);
    return relative;
  }

  KOKKOS_FORCEINLINE_FUNCTION Scales scales() const {
    double max_rate_squared = 0;
    double max_inverse_distance = 0;
    Scales result{};
    ERGODYN_UNROLL_INNER
    for (int j = 1; j < N; ++j) {
      ERGODYN_UNROLL_INNER
      for (int i = 0; i < j; ++i) {
        const double u = inverse_distance(between(x, i, j));
        max_rate_squared = math::max(max_rate_squared,
                                     u * u * (squared(between(v, i, j)) + (mass[i] + mass[j]) * u));
        max_inverse_distance = math::max(max_inverse_distance, u);
        result.potential += mass[i] * mass[j] * u;
        result.pair_is_close |= u * stop_distances[j * (j - 1) / 2 + i] > 1;
      }
    }
    result.time = 1 / math::sqrt(max_rate_squared);
    result.distance = 1 / max_inverse_distance;
    return result;
  }

  /// The values of the tableau's rows in one step.
  struct Stages {
    Vectors f[Tableau::stages];  ///< the accelerations at each stage
    Vectors dx[2];               ///< the change of position, and its estimated error
    Vectors dv[2];               ///< the change of velocity, and its estimated error
  };

  /// Evaluates one row of the tableau for the step h, from the stages before it.
  KOKKOS_FORCEINLINE_FUNCTION void evaluate(const Tableau& t, int row, double h,
                                            Stages& stages) const {
    Vectors dx{};
    Vectors dv{};
    ERGODYN_UNROLL_INNER
    for (int j = 0; j < Tableau::stages; ++j) {
      add_times(dx, t.position[row][j], stages.f[j]);
      if (row >= Tableau::result) add_times(dv, t.velocity[row][j], stages.f[j]);
    }
    ERGODYN_UNROLL_INNER
    for (int k = 0; k < N - 1; ++k) {
      dx[k] = plus_times(times(h * h, dx[k]), h * t.time[row], v[k]);
      dv[k] = times(h, dv[k]);
    }
    if (row < Tableau::stages) {
      stages.f[row] = accelerations(x + dx);
    } else {
      stages.dx[row - Tableau::result] = dx;
      stages.dv[row - Tableau::result] = dv;
    }
  }

  /// Adds `weight` times `f` to `sum`. Unrolling removes the tableau's zeros at compile time.
  KOKKOS_FORCEINLINE_FUNCTION static void add_times(Vectors& sum, double weight, const Vectors& f) {
    if (weight == 0) return;
    ERGODYN_UNROLL_INNER
    for (int k = 0; k < N - 1; ++k) sum[k] = plus_times(sum[k], weight, f[k]);
  }

  /// Tries a step h, and returns (error / max_error)². The step is accepted if that is at most 1.
  /// The error is a length: errors of velocity count as the distance they make in `time_scale`.
  KOKKOS_FORCEINLINE_FUNCTION double try_step(double h, double max_error, double time_scale) {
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
    const Vectors* const dx = stages.dx;
    const Vectors* const dv = stages.dv;
    double error = 0;
    ERGODYN_UNROLL_INNER
    for (int k = 0; k < N - 1; ++k)
      error += squared(dx[1][k]) + time_scale * time_scale * squared(dv[1][k]);
    error /= max_error * max_error;
    if (error <= 1) {
      x = x + dx[0];
      v = v + dv[0];
    }
    return error;
  }

  /// Tries up to `max_steps` steps. After the first accepted step, it stops as soon as a pair is
  /// within its stop distance.
  ///
  /// A step is `step_factor` times the shortest time scale, and `step_factor` is adapted for the
  /// next call too. `energy_scale` is the magnitude of the potential energy at the encounter's
  /// start.
  KOKKOS_FUNCTION LegProgress integrate(int max_steps, double tolerance, double energy_scale,
                                        double& step_factor) {
    LegProgress done{};
    ERGODYN_NO_UNROLL
    for (; done.steps < max_steps; ++done.steps) {
      const Scales now = scales();
      if (now.pair_is_close && done.time > 0) break;
      const double h = step_factor * now.time;
      const double allowed = step_tolerance(tolerance, energy_scale / now.potential);
      const double error = try_step(h, allowed * now.distance, now.time);
      done.time += error <= 1 ? h : 0;
      step_factor =
          next_step_factor(step_factor, math::sqrt(math::sqrt(math::sqrt(math::sqrt(error)))));
    }
    return done;
  }
};

}  // namespace ergodyn::detail::few_body
