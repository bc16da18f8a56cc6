// Follows one star through the stages of its life, and integrates its wind.
//
// The stages and their end points are those of Hurley, Pols and Tout (see landmarks.hpp). The paths
// between the end points are our own simplification: they have no hook at the end of the main
// sequence, no blue loop, no blue horizontal branch and no helium giant, and a giant keeps its size
// until its envelope is gone.
#pragma once

#include <ergodyn/models/cluster/stellar/detail/mass_loss.hpp>

namespace ergodyn::detail::stellar {

/// The track of one initial mass, computed by the constructor.
class FittedLife {
 public:
  FittedLife(const Landmarks& fits, double initial_mass)
      : fits_(&fits), track_{initial_mass}, mass_(initial_mass) {
    main_sequence();
    turnoff_mass_ = mass_;
    law_ = fits.core_luminosity_law(mass_);
    if (!first_giant_stages()) {
      if (!has_flash()) helium_star(0);
    } else if (!core_helium_burning()) {
      helium_star(progress_);
    } else {
      asymptotic_giant_branch();
    }
    const TrackRow& last = track_.rows.back();
    const double helium = last.type == StellarType::giant ? last.core_mass : mass_;
    const double carbon = std::max(final_carbon_core(helium), carbon_core_);
    track_.rows.push_back(remnant_of(age_, mass_, helium, carbon));
  }

  const StellarTrack& track() const { return track_; }

  /// Whether a star between the two would be interpolated well: they go through the same stages,
  /// and leave similar remnants.
  bool resembles(const FittedLife& other) const {
    constexpr double max_difference = 0.1;
    const TrackRow& remnant = track_.rows.back();
    const TrackRow& other_remnant = other.track_.rows.back();
    return track_.rows.size() == other.track_.rows.size() && remnant.type == other_remnant.type &&
           has_flash() == other.has_flash() &&
           track_.rows.rbegin()[1].type == other.track_.rows.rbegin()[1].type &&
           std::abs(remnant.mass - other_remnant.mass) <= max_difference * remnant.mass &&
           std::abs(remnant.kick - other_remnant.kick) <= max_difference * pulsar_kick;
  }

 private:
  /// Every stage has this many rows, so that neighbouring tracks are matched row by row.
  static constexpr std::size_t rows_per_stage = 17;
  /// The growth of a core for the energy that its shells radiate, in solar units and Myr.
  static constexpr double helium_shell_rate = 7.66e-5;
  static constexpr double double_shell_rate = 1.27e-5;
  /// Of a solar mass of helium. It is our own limit, for the cores of the heaviest stars.
  static constexpr double eddington_luminosity = 6.5e4;

  /// A star at some progress through a stage, which runs from 0 to 1.
  struct Moment {
    double luminosity;
    double radius;
    double core;
    double duration;  ///< that the whole stage would take at the present rate, in Myr
  };

  static double geometric(double from, double to, double fraction) {
    return from * std::pow(to / from, fraction);
  }

  /// Adds the rows of a stage, in which the star is `moment_at(progress, mass)`. Returns false if
  /// the wind has taken the whole envelope before the stage's end.
  template <class MomentAt>
  bool stage(StellarType type, const MomentAt& moment_at) {
    constexpr double max_step = 1.0 / 64;
    constexpr double max_loss = 0.004;  // of the mass, in one step
    struct Step {
      double progress, age, mass;
    };
    std::vector<Step> steps{{0, age_, mass_}};
    const double metals = fits_->metallicity() / solar_metallicity;
    bool has_envelope = moment_at(0, mass_).core < mass_;
    if (!has_envelope) return false;
    progress_ = 0;
    for (double step = max_step; progress_ < 1 && has_envelope;) {
      const Moment middle = moment_at(std::min(progress_ + step / 2, 1.0), mass_);
      const TrackRow star{age_, type, mass_, middle.radius, middle.luminosity};
      const double loss_rate = 1e6 * middle.duration * wind_rate(star, metals, on_agb_);
      step = std::min(max_step, 1 - progress_);
      if (step * loss_rate > max_loss * mass_) step = max_loss * mass_ / loss_rate;
      const double core = moment_at(progress_ + step, mass_).core;
      has_envelope = mass_ - step * loss_rate > core;
      if (!has_envelope) {  // end the step where the falling mass meets the growing core
        const double envelope = mass_ - moment_at(progress_, mass_).core;
        step *= envelope / (envelope + core - (mass_ - step * loss_rate));
      }
      progress_ += step;
      age_ += step * middle.duration;
      mass_ -= step * loss_rate;
      steps.push_back({progress_, age_, mass_});
    }
    for (std::size_t k = 0; k < rows_per_stage; ++k) {
      const Step& step = steps[k * (steps.size() - 1) / (rows_per_stage - 1)];
      const Moment now = moment_at(step.progress, step.mass);
      track_.rows.push_back(
          {step.age, type, step.mass, now.radius, now.luminosity, std::min(now.core, step.mass)});
    }
    return has_envelope;
  }

  /// A giant's stage in which a shell adds `rate` times the luminosity to the core, and the star
  /// brightens by the core's law. `helium_core(progress, core of the law)` gives the true core.
  template <class HeliumCore>
  bool shell_burning(double from, double to, double rate, const HeliumCore& helium_core) {
    const double log_range = std::log(std::max(to / from, 1.0));
    return stage(StellarType::giant, [&](double progress, double m) {
      const double luminosity = from * std::exp(progress * log_range);
      const double core = law_.core(luminosity);
      const bool is_steep = law_.d * std::pow(core, law_.p - law_.q) < law_.b;
      return Moment{luminosity, red_radius(m, luminosity), helium_core(progress, core),
                    core * log_range / ((is_steep ? law_.p : law_.q) * rate * luminosity)};
    });
  }

  /// The star follows the fits for its present mass. We calibrated the curves between the ends of
  /// the main sequence on the Sun, and on Hurley, Pols and Tout's full formulae.
  void main_sequence() {
    stage(StellarType::main_sequence, [&](double progress, double m) {
      const auto growth = [&](double rise, double max_slope, double power) {
        const double slope = std::min(0.7 * rise, max_slope);
        return std::exp(slope * progress + (rise - slope) * std::pow(progress, power));
      };
      const double luminosity = fits_->zero_age_luminosity(m);
      const double radius = fits_->zero_age_radius(m);
      const double brightening = std::log(fits_->turnoff_luminosity(m) / luminosity);
      const double swelling = std::log(fits_->turnoff_radius(m) / radius);
      return Moment{luminosity * growth(brightening, 0.8, 5),
                    radius * growth(swelling, std::clamp(0.27 * m, 0.1, 0.55),
                                    3 + 6 * swelling / std::max(m * m, 1.0)),
                    0, fits_->turnoff_age(m)};
    });
  }

  bool has_flash() const { return turnoff_mass_ < fits_->flash_mass(); }
  bool is_massive() const { return turnoff_mass_ > fits_->max_giant_branch_mass(); }

  double red_radius(double m, double luminosity) const {
    return on_agb_ || is_massive() ? fits_->agb_radius(m, luminosity)
                                   : fits_->giant_radius(m, luminosity);
  }

  /// The Hertzsprung gap and the giant branch, until helium ignites.
  bool first_giant_stages() {
    const double m0 = turnoff_mass_;
    const TrackRow turnoff = track_.rows.back();
    const double ignition = fits_->ignition_luminosity(m0);
    const double base = is_massive() ? ignition : fits_->giant_luminosity(m0);
    const double core = has_flash() ? law_.core(base) : fits_->ignition_core(m0);
    const double max_radius = is_massive() ? fits_->blue_radius(m0) : HUGE_VAL;
    const double duration = fits_->giant_age(m0) - fits_->turnoff_age(m0);
    const bool has_envelope = stage(StellarType::giant, [&](double progress, double m) {
      const double radius = std::min(max_radius, red_radius(m, base));
      return Moment{geometric(turnoff.luminosity, base, progress),
                    geometric(turnoff.radius, radius, progress), core, duration};
    });
    if (!has_envelope || is_massive()) return has_envelope;
    const double rate = std::pow(10, std::max(-4.8, std::min(-5.7 + 0.8 * m0, -4.1 + 0.14 * m0)));
    return shell_burning(base, ignition, rate,
                         [&](double, double by_law) { return has_flash() ? by_law : core; });
  }

  /// A massive star crosses from the blue to the red. Any other star settles on the giant branch at
  /// a luminosity that we calibrated on the full formulae.
  bool core_helium_burning() {
    constexpr double clump_dimming = 2.5;
    const TrackRow ignition = track_.rows.back();
    const double end = fits_->agb_luminosity(turnoff_mass_);
    const double end_core = std::max(fits_->agb_core(turnoff_mass_), ignition.core_mass);
    const double blue_share = is_massive() ? fits_->blue_share(turnoff_mass_) : 0;
    const double duration = fits_->helium_burning_time(turnoff_mass_);
    return stage(StellarType::giant, [&](double progress, double m) {
      const double luminosity = is_massive()
                                    ? geometric(ignition.luminosity, end, progress)
                                    : geometric(end / clump_dimming, end, progress * progress);
      const double redness = progress < blue_share ? std::pow(progress / blue_share, 3) : 1;
      return Moment{luminosity, geometric(ignition.radius, red_radius(m, luminosity), redness),
                    std::lerp(ignition.core_mass, end_core, progress), duration};
    });
  }

  /// The carbon-oxygen core grows until the star explodes, or until it meets the helium core, which
  /// the second dredge-up has reduced. Thermal pulses then go on until the envelope is gone or the
  /// core collapses. Their dredge-up undoes a part of the core's growth: equation 73.
  void asymptotic_giant_branch() {
    on_agb_ = true;
    const TrackRow base = track_.rows.back();
    const double helium = base.core_mass;
    const bool explodes = helium >= min_iron_helium_core;
    const double dredged =
        explodes ? helium : std::min({helium, 0.44 * helium + 0.448, max_white_dwarf_mass});
    carbon_core_ = std::min(helium, law_.core(base.luminosity));
    const double by_law = law_.luminosity(explodes ? final_carbon_core(helium) : dredged);
    const double end = std::max(base.luminosity, std::min(by_law, eddington_luminosity * mass_));
    const bool has_envelope = shell_burning(
        base.luminosity, end, helium_shell_rate,
        [&](double progress, double) { return std::lerp(helium, dredged, progress); });
    if (!has_envelope || dredged >= max_white_dwarf_mass) return;
    const double kept = 1 - std::min(0.9, 0.3 + 0.001 * std::pow(turnoff_mass_, 5));
    const double start = law_.core(end);
    shell_burning(end, law_.luminosity(start + (max_white_dwarf_mass - dredged) / kept),
                  double_shell_rate,
                  [&](double, double core) { return dredged + kept * (core - start); });
  }

  /// A stripped core burns the rest of its helium, of which the share `burnt` is gone: equations 77
  /// to 83, with the radius kept at its first value for the mass.
  void helium_star(double burnt) {
    using std::pow;
    stage(StellarType::helium_star, [&](double progress, double m) {
      const double tau = std::lerp(burnt, 1.0, progress);
      const auto [radius, zero_age] = helium_star_structure(m).values;
      return Moment{zero_age * (1 + 0.45 * tau + std::max(0.0, 0.85 - 0.08 * m) * tau * tau),
                    radius, 0,
                    (1 - burnt) * (0.4129 + 18.81 * pow(m, 4) + 1.853 * pow(m, 6)) / pow(m, 6.5)};
    });
  }

  const Landmarks* fits_;
  StellarTrack track_;
  double mass_;
  double age_ = 0;
  double progress_ = 0;      ///< through the latest stage
  double turnoff_mass_ = 0;  ///< at the end of the main sequence; it sets the later stages
  double carbon_core_ = 0;   ///< at the base of the asymptotic giant branch
  CoreLuminosityLaw law_{};
  bool on_agb_ = false;
};

}  // namespace ergodyn::detail::stellar
