// Advances a few-body encounter with a whole warp, for when a few long encounters hold up other
// work. The method is that of Encounter::advance, and the results differ from it only by rounding.
//
// The first lane does all but the direct integration, on a copy of the encounter in shared memory.
// In the integration each lane holds one component of the separation of one pair of points, so the
// stages of the Runge-Kutta method take one register each, and a force takes a few shuffles.
#pragma once

#include <ergodyn/core/cuda/runtime.hpp>
#include <ergodyn/engines/few_body/encounter.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::few_body {

/// One lane's part of the integration of three or four roots of a Hierarchy. Lane 4p + a has axis a
/// of pair p, in the order of DirectIntegrator::stop_distances. The other lanes are idle: they hold
/// a constant, and take no part in the sums.
class WarpIntegrator {
 public:
  __device__ WarpIntegrator(const Hierarchy& trees, int lane)
      : axis_(lane % lanes_per_pair), first_lane_(lane - axis_) {
    const int pair = lane / lanes_per_pair;
    j_ = pair < 1 ? 1 : pair < 3 ? 2 : pair < 6 ? 3 : max_bodies;
    i_ = pair - j_ * (j_ - 1) / 2;
    active_ = j_ < trees.root_count && axis_ < 3;
    if (!active_) return;
    const Node& a = trees.root(i_);
    const Node& b = trees.root(j_);
    x_ = b.x[axis_] - a.x[axis_];
    v_ = b.v[axis_] - a.v[axis_];
    pair_mass_ = a.mass + b.mass;
    mass_product_ = a.mass * b.mass;
    stop_distance_ = trees.interaction_distance(a, b);
    // Each of the other two points, k, pulls on j and on i.
    int k = -1;
    ERGODYN_UNROLL
    for (int other = 0; other < 2; ++other) {
      for (++k; k == i_ || k == j_;) ++k;
      const double mass = k < trees.root_count ? trees.root(k).mass : 0;
      sources_[2 * other] = lane_of(j_, k);
      weights_[2 * other] = j_ < k ? mass : -mass;
      sources_[2 * other + 1] = lane_of(i_, k);
      weights_[2 * other + 1] = i_ < k ? -mass : mass;
    }
  }

  /// As DirectIntegrator::integrate. Every lane must call it, and gets the same result.
  __device__ LegProgress integrate(int max_steps, double tolerance, double energy_scale,
                                   double& step_factor) {
    LegProgress done{};
    ERGODYN_NO_UNROLL
    for (; done.steps < max_steps; ++done.steps) {
      const double u = inverse_root(pair_square(x_));
      const double own_rate_squared = u * u * (pair_square(v_) + pair_mass_ * u);
      if (__any_sync(all_lanes, u * stop_distance_ > 1) != 0 && done.time > 0) break;
      double rate_squared = active_ ? own_rate_squared : 0;
      double max_u = active_ ? u : 0;
      double potential = mass_product_ * u;
      ERGODYN_UNROLL
      for (int distance = lanes_per_pair; distance < cuda::warp_size; distance *= 2) {
        rate_squared = math::max(rate_squared, __shfl_xor_sync(all_lanes, rate_squared, distance));
        max_u = math::max(max_u, __shfl_xor_sync(all_lanes, max_u, distance));
        potential += __shfl_xor_sync(all_lanes, potential, distance);
      }
      const double time_scale = inverse_root(rate_squared);
      const double h = step_factor * time_scale;
      const double allowed = step_tolerance(tolerance, math::quotient(energy_scale, potential));
      const float error = try_step(h, x_ * (u * u * u), math::quotient(max_u, allowed), time_scale);
      // The idle fourth lane of each pair has no scales, so it takes the first lane's step.
      done.time += error <= 1 ? __shfl_sync(all_lanes, h, 0) : 0;
      step_factor = next_step_factor(step_factor, __powf(error, 1.F / 16));
    }
    return done;
  }

  /// Writes the positions and velocities of the roots, relative to root 0.
  __device__ void store(Hierarchy& trees) const {
    if (!active_ || i_ != 0) return;
    trees.root(j_).x[axis_] = x_;
    trees.root(j_).v[axis_] = v_;
    if (j_ == 1) trees.root(0).x[axis_] = trees.root(0).v[axis_] = 0;
  }

 private:
  static constexpr int lanes_per_pair = 4;
  static constexpr unsigned all_lanes = 0xffffffff;

  /// The lane that has this lane's axis of the pair of the points a and b.
  __device__ int lane_of(int a, int b) const {
    const int high = math::max(a, b);
    return lanes_per_pair * (high * (high - 1) / 2 + math::min(a, b)) + axis_;
  }

  /// 1/√x. CUDA's rsqrt has a branch, which would keep two stages from overlapping.
  __device__ static double inverse_root(double x) {
    double y;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(x));
    const double error = math::fma(-x * y, y, 1.0);
    return math::fma(y * error, math::fma(0.375, error, 0.5), y);
  }

  /// The squared length of the pair's vector of which this lane has `component`.
  __device__ double pair_square(double component) const {
    return squared(Vector3{__shfl_sync(all_lanes, component, first_lane_),
                           __shfl_sync(all_lanes, component, first_lane_ + 1),
                           __shfl_sync(all_lanes, component, first_lane_ + 2)});
  }

  /// The relative acceleration of the pair, given every pair's `field`, its separation over r³.
  __device__ double acceleration(double field) const {
    double pulls[4];
    ERGODYN_UNROLL
    for (int k = 0; k < 4; ++k) pulls[k] = __shfl_sync(all_lanes, field, sources_[k]);
    return math::fma(weights_[1], pulls[1], math::fma(weights_[0], pulls[0], -pair_mass_ * field)) +
           math::fma(weights_[3], pulls[3], weights_[2] * pulls[2]);
  }

  /// Σ weights[k] f[k]. Unrolling removes the tableau's zeros at compile time.
  __device__ __forceinline__ static double combine(const double (&weights)[Tableau::stages],
                                                   const double (&f)[Tableau::stages]) {
    double sum = 0;
    ERGODYN_UNROLL
    for (int k = 0; k < Tableau::stages; ++k)
      sum = weights[k] == 0 ? sum : math::fma(weights[k], f[k], sum);
    return sum;
  }

  /// As DirectIntegrator::try_step, given the present `field` and 1 over the largest error allowed.
  __device__ __forceinline__ float try_step(double h, double field, double inverse_max_error,
                                            double time_scale) {
    constexpr Tableau t = prince_dormand();
    h = active_ ? h : 0;
    double f[Tableau::stages]{acceleration(field)};
    const auto dx = [&](int row) {
      return math::fma(h * h, combine(t.position[row], f), h * t.time[row] * v_);
    };
    // The position of a stage does not depend on the stage just before it, so they go in twos.
    ERGODYN_UNROLL
    for (int row = 1; row < Tableau::stages; row += 2) {
      const double x[2]{x_ + dx(row), x_ + dx(row + 1)};
      const double square[2]{pair_square(x[0]), pair_square(x[1])};
      const double u[2]{inverse_root(square[0]), inverse_root(square[1])};
      f[row] = acceleration(x[0] * u[0] * (u[0] * u[0]));
      f[row + 1] = acceleration(x[1] * u[1] * (u[1] * u[1]));
    }
    const auto x_error = static_cast<float>(dx(Tableau::error) * inverse_max_error);
    const auto v_error = static_cast<float>(combine(t.velocity[Tableau::error], f) *
                                            (h * time_scale * inverse_max_error));
    float error = active_ && i_ == 0 ? x_error * x_error + v_error * v_error : 0;
    ERGODYN_UNROLL
    for (int distance = 1; distance < cuda::warp_size / 2; distance *= 2)
      error += __shfl_xor_sync(all_lanes, error, distance);
    error = __shfl_sync(all_lanes, error, 0);  // the pairs of point 0 are in the lower half
    if (error <= 1) {
      x_ += dx(Tableau::result);
      v_ = math::fma(h, combine(t.velocity[Tableau::result], f), v_);
    }
    return error;
  }

  int axis_;
  int first_lane_;  ///< of this lane's pair
  int i_;           ///< the pair's vectors are those of point `j_` minus those of point `i_`
  int j_;
  bool active_;
  double x_ = 1;
  double v_ = 0;
  double pair_mass_ = 0;
  double mass_product_ = 0;
  double stop_distance_ = 0;
  int sources_[4]{};     ///< the lanes of the four pairs that share a point with this one
  double weights_[4]{};  ///< the signed masses by which their fields accelerate this pair
};

/// The shared memory and the steps of one warp's encounter.
class WarpEncounter {
 public:
  /// Sets `to` to `from`, advanced as by Encounter::advance. Every lane of a warp must call it.
  __device__ void advance(const Encounter& from, Encounter& to, const EncounterAccuracy& accuracy,
                          Index more_steps) {
    const int lane = static_cast<int>(threadIdx.x) % cuda::warp_size;
    auto& encounter = *reinterpret_cast<Encounter*>(encounter_);
    auto& trees = *reinterpret_cast<Hierarchy*>(trees_);
    const Index end = from.steps + more_steps;
    if (lane == 0) encounter = from;
    while (true) {
      int integrate = 0;
      if (lane == 0) integrate = int{to_next_integration(encounter, trees, accuracy, end)};
      __syncwarp();
      if (__shfl_sync(0xffffffff, integrate, 0) == 0) break;
      WarpIntegrator points(trees, lane);
      double step_factor = encounter.step_factor;
      const LegProgress done = points.integrate(encounter.steps_per_leg(), accuracy.tolerance,
                                                encounter.energy_scale, step_factor);
      __syncwarp();
      points.store(trees);
      __syncwarp();
      if (lane != 0) continue;
      encounter.step_factor = step_factor;
      encounter.end_leg(trees, done);
    }
    if (lane == 0) to = encounter;
  }

 private:
  /// Takes Kepler legs until a leg needs the direct integration, and then returns true. Returns
  /// false if the encounter has ended, or has reached step `end`.
  __device__ static bool to_next_integration(Encounter& encounter, Hierarchy& trees,
                                             const EncounterAccuracy& accuracy, Index end) {
    while (encounter.finished == 0 && encounter.steps < end) {
      while (encounter.merge_one_pair(accuracy)) {
      }
      // A returned Hierarchy would pass through local memory.
      new (&trees) Hierarchy(encounter.bodies.values, static_cast<int>(encounter.count),
                             accuracy.perturbation, encounter.contact_distance);
      if (!encounter.begin_leg(trees, accuracy)) return false;
      if (trees.root_count > 2) return true;
      encounter.end_leg(trees, Encounter::kepler_leg(trees));
    }
    return false;
  }

  // Shared memory cannot hold types that have constructors.
  alignas(Encounter) char encounter_[sizeof(Encounter)];
  alignas(Hierarchy) char trees_[sizeof(Hierarchy)];
};

}  // namespace ergodyn::detail::few_body

#endif
