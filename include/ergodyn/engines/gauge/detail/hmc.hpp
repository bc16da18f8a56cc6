// Hybrid Monte Carlo for a gauge field, after Duane, Kennedy, Pendleton and Roweth, "Hybrid Monte
// Carlo". E is the type of a link.
//
// A trajectory draws a velocity X for each link, integrates dU/dt = X U under the Hamiltonian
// H = Σ m X·X / 2 + S, and keeps the result with probability min(1, exp(−ΔH)). The mass m is twice
// the group's `energy_factor`, which gives the usual kinetic energy, −Tr X² for SU(N).
#pragma once

#include <ergodyn/engines/gauge/detail/evolution.hpp>
#include <ergodyn/engines/gauge/detail/observables.hpp>
#include <ergodyn/engines/gauge/parameters.hpp>

#include <set>

namespace ergodyn::detail::gauge {

/// Throws an InputError unless the scheme's kicks and drifts read the same backward.
inline void require_reversible(const Scheme& scheme) {
  std::vector<Move> moves;  // each is a kick or a drift, and they alternate
  for (const Move& row : scheme.table) {
    for (const Move& move : {Move{row.kick, 0}, Move{0, row.drift}}) {
      if (move == Move{0, 0}) continue;
      if (moves.empty() || (moves.back().kick == 0) != (move.kick == 0)) moves.push_back({0, 0});
      moves.back() = {moves.back().kick + move.kick, moves.back().drift + move.drift};
    }
  }
  constexpr double tolerance = 1e-14;
  require(std::equal(moves.begin(), moves.end(), moves.rbegin(),
                     [](const Move& a, const Move& b) {
                       return std::abs(a.kick - b.kick) + std::abs(a.drift - b.drift) < tolerance;
                     }),
          "integrator is '", scheme.name,
          "', which is not reversible, so hybrid Monte Carlo would sample the wrong distribution");
}

/// Whether a group is continuous, judged by whether samples of its Haar measure have distinct
/// traces.
template <class Group>
bool is_continuous() {
  if constexpr (MatrixGaugeGroup<Group>) {
    return true;
  } else {
    constexpr std::size_t samples = 256;
    Draws<> draws(random_key(1), 0);
    std::set<double> traces;
    for (std::size_t sample = 0; sample < samples; ++sample) {
      GroupProposal<double> trial{0, -1};
      while (trial.margin < 0) trial = Group::propose(0.0, draws.block());
      traces.insert(Group::complete(trial.value, draws.block())[0]);
    }
    return traces.size() > samples * 9 / 10;
  }
}

/// The step size of the integrator, and its tuning.
class StepSize {
 public:
  /// The first guess is stable for the fastest mode of a free field, and shrinks with the number of
  /// degrees of freedom as ΔH requires.
  StepSize(const HmcOptions& options, double max_frequency, double degrees_of_freedom)
      : options_(options) {
    constexpr double small_system = 100;
    const Scheme& scheme = options.integrator.value();
    const double size = std::max(1.0, degrees_of_freedom / small_system);
    log_step_ = math::log(0.5 * scheme.stages() / std::max(1.0, max_frequency)) -
                math::log(size) / (2 * scheme.order);
    first_steps_ = steps();
  }

  /// The steps in a trajectory.
  int steps() const {
    if (options_.steps > 0) return options_.steps;
    const double count = std::ceil(options_.trajectory_length * math::exp(-log_step_));
    return static_cast<int>(std::clamp<double>(count, 1, HmcOptions::max_steps));
  }

  /// Whether trajectory number `number` is one of those that tune the step.
  bool is_tuning(Index number) const { return options_.steps == 0 && number < options_.tuning; }

  /// Learns from trajectory number `number`, if that is one of those that tune. ΔH falls as the
  /// step to the power of the scheme's order, so each trajectory estimates the step that would meet
  /// the target. The tuned step is a running geometric mean of those estimates.
  /// Throws an UnstableRun if ΔH does not fall.
  void tune(Index number, double delta_h) {
    if (!is_tuning(number)) return;
    constexpr double target = 0.25;  // geometric mean of |ΔH| when 80% are accepted
    constexpr double max_log_change = 0.7;
    constexpr double memory = 0.25;  // the mean spans about this share of the trajectories so far
    constexpr int hopeless_steps =
        30;  // times the first count; ΔH should then be 900 times smaller
    if (std::isfinite(delta_h)) max_delta_h_ = std::max(max_delta_h_, std::abs(delta_h));
    if (steps() >= std::min(hopeless_steps * first_steps_, HmcOptions::max_steps) &&
        std::abs(delta_h) > std::max(2 * target, max_delta_h_ / 10))
      throw UnstableRun(
          concat("at step ", number, " hybrid Monte Carlo has a ΔH of ", rounded(delta_h, 3),
                 " with ", steps(),
                 " steps a trajectory, so it does not fall with the step size. Use double "
                 "precision or a shorter trajectory-length; if the action is your own, check that "
                 "its `staple` is the derivative of its `density`"));
    const double excess = math::log(std::clamp(std::abs(delta_h), 1e-100, 1e100) / target);
    const double change =
        std::clamp(-excess / options_.integrator.value().order, -max_log_change, max_log_change);
    const double estimate = math::log(options_.trajectory_length / steps()) + change;
    log_step_ += (estimate - log_step_) / std::max(1.0, memory * static_cast<double>(number));
  }

  void serialize(Archive& archive) {
    archive.value("log_step", log_step_);
    archive.value("max_delta_h", max_delta_h_);
  }

 private:
  HmcOptions options_;
  double log_step_;
  int first_steps_;
  double max_delta_h_ = 0;  // the largest finite |ΔH| of the tuning so far
};

/// Kernel that draws the velocities.
template <class Algebra, class Generator>
struct DrawVelocities {
  LinkGrid grid;
  Links<Algebra> velocities;
  typename Algebra::Real width;
  RandomKey key;
  Index step;

  KOKKOS_FUNCTION void operator()(const LinkSite& site, int axis) const {
    Draws<Generator> draws(key, grid.link_number(site, axis), step);
    velocities[axis].set(site, normal_components<Algebra>(draws).times(width));
  }
};

/// One site's contributions to two sums: X·X, and the action at β = 1.
template <class E, class ActionTag>
struct EnergyTerms {
  LinkGrid grid;
  Links<E> links;
  Links<typename E::Algebra> velocities;
  ActionTag action;

  KOKKOS_FORCEINLINE_FUNCTION Array<double, 2> operator()(Index /*lattice*/, const LinkSite& site,
                                                          int /*task*/) const {
    Array<double, 2> terms{};
    for (int axis = 0; axis < links.axes; ++axis) {
      const typename E::Algebra x = velocities[axis](site);
      terms[0] += x.dot(x);
    }
    if constexpr (std::same_as<ActionTag, WilsonAction>) {
      const Array<double, 3> traces = PlaquetteTerms<E>{{links}}(0, site, 0);
      const int planes = links.axes * (links.axes - 1) / 2;
      terms[1] = planes - (traces[0] + traces[1]);
    } else {
      terms[1] = action.density(GaugeSite<E>(grid, links, site, ActionTag::reach));
    }
    return terms;
  }
};

/// The molecular dynamics of one field. It refers to the sweep and the evolution.
template <class Space, class E, class ActionTag>
struct Dynamics {
  static constexpr double mass = 2 * E::Group::energy_factor;

  LinkSweep<Space, E>& sweep;
  Evolution<Space, E>& evolution;
  ActionTag action;
  double beta;

  /// Starts from `links`, with fresh velocities.
  template <class Generator>
  void start(const Links<E>& links, RandomKey key, Index step) const {
    const auto width = static_cast<typename E::Real>(1 / std::sqrt(mass));
    evolution.start_from(links);
    sweep.for_each_link("ergodyn::gauge::velocities", sweep.dimensions(),
                        DrawVelocities<typename E::Algebra, Generator>{
                            sweep.grid(), evolution.algebra(), width, key, step});
  }

  /// Queues `steps` steps of length `dt`. The last kick of a step joins the first of the next.
  void integrate(const Scheme& scheme, int steps, double dt) const {
    double kick = 0;
    for (int step = 0; step < steps; ++step) {
      for (const Move& move : scheme.table) {
        kick += move.kick;
        if (move.drift == 0) continue;
        evolution.advance(sweep, action, {1, kick * dt * beta / mass, move.drift * dt, true});
        kick = 0;
      }
    }
    if (kick != 0) evolution.advance(sweep, action, {1, kick * dt * beta / mass, 0, true});
  }

  /// The Hamiltonian. It is summed exactly under every Reducer, because the chain branches on it.
  double energy() const {
    const auto sums = sweep.template sum<Exact>(
        "ergodyn::gauge::hamiltonian",
        EnergyTerms<E, ActionTag>{sweep.grid(), evolution.links(), evolution.algebra(), action});
    return math::fma(beta, sums[1], mass / 2 * sums[0]);
  }
};

/// The state of the Markov chain, apart from the links.
class HybridMonteCarlo {
 public:
  /// `options` must name the integrator.
  HybridMonteCarlo(const HmcOptions& options, StepSize step_size)
      : scheme_(options.integrator.value()),
        mean_length_(options.trajectory_length),
        step_size_(std::move(step_size)) {}

  /// The latest trajectory, if there has been any.
  std::optional<HmcTrajectory> latest() const {
    return latest_.steps > 0 ? std::optional(latest_) : std::nullopt;
  }

  /// Makes trajectory number `step`, and waits for the device. Throws an UnstableRun if the action
  /// of `links` is not finite, or if the chain cannot move.
  template <class Generator, class Space, class E, class ActionTag>
  void advance(const Dynamics<Space, E, ActionTag>& dynamics, LinkField<E, Space>& links,
               RandomKey key, Index step) {
    constexpr double length_spread = 0.4;
    const LinkSweep<Space, E>& sweep = dynamics.sweep;
    // The trajectory's own random numbers have the first index that no link uses.
    Draws<Generator> draws(key, max_axes * sweep.grid().geometry.sites.cells(), step);
    const double length = mean_length_ * math::fma(length_spread, draws.uniform() - 0.5, 1.0);

    dynamics.template start<Generator>(links.view(), key, step);
    const double before = dynamics.energy();
    if (!std::isfinite(before))
      throw UnstableRun(concat("at step ", step,
                               " the action is not finite; if it is your own, check that its paths "
                               "stay within its `reach`"));
    const int steps = step_size_.steps();
    dynamics.integrate(scheme_, steps, length / steps);
    const double after = dynamics.energy();
    const double delta_h = std::isfinite(after) ? after - before : HUGE_VAL;

    latest_ = {delta_h, -math::log(draws.uniform()) > delta_h, steps};
    step_size_.tune(step, delta_h);
    if (!step_size_.is_tuning(step)) require_motion(step);
    if (!latest_.accepted) return;
    sweep.for_each_link("ergodyn::gauge::accept", sweep.dimensions(),
                        CopyLinks<E, E>{links.view(), dynamics.evolution.links()});
    links.fill_ghosts();
  }

  void serialize(Archive& archive) {
    step_size_.serialize(archive);
    archive.value("first_rejections", first_rejections_);
    int accepted = latest_.accepted ? 1 : 0;
    archive.value("delta_h", latest_.delta_h);
    archive.value("accepted", accepted);
    archive.value("steps", latest_.steps);
    latest_.accepted = accepted != 0;
  }

 private:
  static constexpr int has_moved = -1;

  /// Stops a chain that accepts none of its first trajectories with a fixed step. Steps that suit
  /// a thermalised field may never leave a cold start.
  void require_motion(Index step) {
    constexpr int max_rejections = 50;
    if (latest_.accepted) first_rejections_ = has_moved;
    if (first_rejections_ != has_moved) ++first_rejections_;
    if (first_rejections_ < max_rejections) return;
    throw UnstableRun(
        concat("at step ", step, " hybrid Monte Carlo has accepted none of ", max_rejections,
               " trajectories of ", latest_.steps,
               " steps. Raise hmc-steps, or leave it out and give a warmup, which tunes it"));
  }

  Scheme scheme_;
  double mean_length_;
  StepSize step_size_;
  HmcTrajectory latest_{0, false, 0};
  int first_rejections_ = 0;  // since the tuning ended; `has_moved` once a trajectory is accepted
};

}  // namespace ergodyn::detail::gauge
