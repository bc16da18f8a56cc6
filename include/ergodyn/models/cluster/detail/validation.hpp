// Checks a star cluster's parameters, start and stellar evolution against each other and against
// the device's memory, and lists them for the run's summary and checkpoints. Nothing here
// allocates.
#pragma once

#include <ergodyn/models/cluster/evolve.hpp>
#include <ergodyn/models/cluster/start.hpp>

namespace ergodyn::detail::cluster {

/// The two steps of `Cluster::validate`. Both throw an InputError that names the cause.
template <class Space, class Generator, class ReducerTag, class LayoutTag>
class Validation {
 public:
  /// Describes a cluster without stellar evolution.
  static Description describe(const Space& space, const ClusterParameters& parameters,
                              const ClusterStart& start) {
    parameters.validate();
    if (parameters.galactic_radius) require_physical(start, "galactic-radius");
    if (parameters.until.time_myr) require_physical(start, "a time in Myr or Gyr");
    const ClusterParameters complete = start.with_defaults(parameters);
    require(
        !parameters.escape || parameters.galactic_radius || std::isfinite(*complete.tidal_radius),
        "escape needs a tide: set galactic-radius or tidal-radius");
    const double bytes = Stepper<Space, Generator, ReducerTag>::bytes_needed(
        start.objects(), start.binaries(), start.id_count_, complete.neighbours);
    require_memory(space, concat(start.objects(), " stars"), bytes);
    Description model = with_parameters(
        {.name = "cluster", .parameters = start.describe(), .bytes = bytes}, complete);
    // These may have been computed, so a resumed run does not compare their last bits.
    const auto number_or_none = [](const std::optional<double>& x) {
      return x && std::isfinite(*x) ? Json(without_last_bits(*x)) : Json("none");
    };
    if (!complete.encounter_steps) model.parameters.emplace_back("encounter_steps", "default");
    model.parameters.insert(
        model.parameters.end(),
        {{"dt", number_or_none(complete.dt)},
         {"tidal_radius",
          complete.galactic_radius ? Json("galactic") : number_or_none(complete.tidal_radius)},
         {"random", name_of<Generator>()}});
    if (!std::same_as<ReducerTag, Tree>)
      model.parameters.emplace_back("reducer", name_of<ReducerTag>());
    model.settings = Json::Members{{"layout", name_of<LayoutTag>()},
                                   {"until_collapse", complete.until.collapse},
                                   {"until_time", number_or_none(complete.until.time)}};
    if (complete.until.time_myr) model.settings.emplace_back("until_myr", *complete.until.time_myr);
    if (start.list_ && start.list_->units) {
      // They are parameters only where they change the run. Stellar evolution adds them itself.
      Json::Members& members = complete.galactic_radius ? model.parameters : model.settings;
      for (const auto& member : describe_units(*start.list_->units)) members.push_back(member);
    }
    model.machine = machine_of(space);
    model.work_per_step = static_cast<double>(start.objects());
    model.work_unit = "star steps";
    if (start.merged_binaries() > 0)
      model.warning = concat(start.merged_binaries(),
                             " of the binaries were degenerate (their stars touch, or their orbit "
                             "is invalid or extremely tight), and were merged into single stars");
    return model;
  }

  /// Checks that an evolution suits the start, and adds it to the description.
  template <class Evolution>
  static void add_evolution(Description& model, const Space& space,
                            const ClusterParameters& parameters, const ClusterStart& start,
                            const Evolution& evolution) {
    if constexpr (!MassRadiusRule<Evolution>) {
      require_physical(start, "stellar evolution");
      if constexpr (requires { evolution.min_mass() + evolution.max_mass(); }) {
        constexpr double rounding = 1e-6;
        const auto [lightest, heaviest] = start.mass_range().values;
        const double low = evolution.min_mass();
        const double high = evolution.max_mass();
        const bool too_light = lightest < low * (1 - rounding);
        require(!too_light && heaviest <= high * (1 + rounding), "initial masses reach ",
                rounded(too_light ? lightest : heaviest, 6),
                " solar masses, but the stellar evolution covers only ", low, " to ", high);
      }
      const double bytes = EvolvingPopulation<Space, Generator>::bytes_per_id *
                               static_cast<double>(start.id_count_) +
                           Storage<Space>::bytes_per_object * static_cast<double>(start.binaries());
      require_memory(space, concat("the evolution of stars with ids up to ", start.id_count_),
                     bytes);
      model.bytes += bytes;
      if (start.list_ && !parameters.galactic_radius) {
        for (const auto& member : describe_units(start.list_->units.value_or(ClusterUnits{})))
          model.parameters.push_back(member);
      }
    }
    describe_evolution(model, evolution);
  }

 private:
  static void require_physical(const ClusterStart& start, const char* what) {
    require(
        start.is_physical(), what,
        " needs physical units: set virial-radius, or use an input that has a scale of its own");
  }

  static Json::Members describe_units(const ClusterUnits& units) {
    return {{"mass_unit_msun", without_last_bits(units.mass)},
            {"length_unit_pc", without_last_bits(units.length)}};
  }
};

}  // namespace ergodyn::detail::cluster
