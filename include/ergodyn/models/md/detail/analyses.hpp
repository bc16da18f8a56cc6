// The samples of all analyses of one system, and the results and tables that follow from them.
#pragma once

#include <ergodyn/models/md/analysis_parameters.hpp>
#include <ergodyn/models/md/detail/density_profile.hpp>
#include <ergodyn/models/md/detail/diffusion.hpp>
#include <ergodyn/models/md/detail/structure_factor.hpp>
#include <ergodyn/models/md/detail/viscosity.hpp>

namespace ergodyn::detail::md_analysis {

/// Whether an atom has left the box along an open axis by more than half the box's width.
inline bool has_evaporated(const AtomBlock& block) {
  const bool here = std::ranges::any_of(block.atoms.positions, [&](const Vector3& position) {
    const Vector3 fractional = block.atoms.box.fractional(position);
    return std::ranges::any_of(fractional.values, [](double s) { return std::abs(s - 0.5) > 1; });
  });
  return std::ranges::max(block.ranks.all_gather(int{here})) != 0;
}

/// The analyses that an MdAnalysis asks for, with their samples so far. Their kernels go to a
/// batch, which must be finished before the samples are read, or this object is destroyed while the
/// batch is in use.
template <class Space>
class Analyses {
 public:
  /// Sets the analyses up for the model's present state, or for a checkpoint that is being loaded.
  Analyses(PairSystem<Space>& system, const MdAnalysis& asked, KernelBatch<Space>& batch,
           Archive* checkpoint = nullptr)
      : batch_(batch) {
    const Space& space = system.space();
    const AtomBlock atoms = AtomBlock::of(system);
    std::optional<int> normal;
    if (asked.interface_axis) normal = static_cast<int>(*asked.interface_axis);
    geometry_ = Geometry::of(atoms, normal);
    if (checkpoint != nullptr) checkpoint->part("analysis/geometry", geometry_);
    groups_ = Groups(atoms).sizes.size();
    const double interval = system.parameters().dt * static_cast<double>(asked.sample_every);
    if (asked.diffusion || asked.samples_structure()) atoms_.emplace(space, atoms, batch);
    if (asked.diffusion)
      diffusion_.emplace(space, atoms, geometry_, interval,
                         asked.wave_number.value_or(geometry_.peak_wave_number()));
    if (asked.viscosity) stress_.emplace(interval);
    if (asked.structure) structure_factor_.emplace(space, geometry_);
    if (normal) profile_.emplace(space, atoms, geometry_);
  }

  bool has_structure_samples() const { return structure_samples_ > 0; }

  /// Samples the dynamics, the structure or both. The batch must be launched before the state
  /// changes.
  void sample(PairSystem<Space>& system, bool dynamics, bool structure) {
    if (structure || (dynamics && diffusion_)) atoms_->copy(system);
    if (dynamics && diffusion_) diffusion_->sample(*atoms_);
    if (dynamics && stress_ && is_bulk()) sample_stress(system);
    if (!structure) return;
    ++structure_samples_;
    atoms_->compute_fractional();
    if (profile_) profile_->sample(*atoms_);
    if (!structure_factor_) return;
    structure_factor_->sample(*atoms_);
    system.radial_distributions(batch_, [this](const std::vector<std::vector<double>>& all) {
      std::vector<double> curves;
      for (const std::vector<double>& g : all) curves.insert(curves.end(), g.begin(), g.end());
      radial_.add(curves);
    });
  }

  ResultTable radial_table(const PairSystem<Space>& system) const {
    ResultTable table{{"r"}};
    add_columns(table, "g");
    for (std::size_t a = 1; groups_ > 1 && a <= groups_; ++a) {
      for (std::size_t b = a; b <= groups_; ++b) add_columns(table, concat("g_", a, '_', b));
    }
    const RadialSampling& radial = system.parameters().radial;
    for (int bin = 0; bin < radial.bins; ++bin) {
      table.rows.push_back({(bin + 0.5) * *radial.radius / radial.bins});
      for (auto k = to_size(bin); k < radial_.points(); k += to_size(radial.bins))
        add_cells(table, radial_[k]);
    }
    return table;
  }

  ResultTable structure_factor_table() const { return structure_factor_->table(); }
  ResultTable profile_table() const { return profile_->table(); }
  ResultTable displacement_table() const { return diffusion_->averages().table(); }
  ResultTable stress_table(Units units) const { return stress_->table(viscosity_factor(units)); }

  /// Whether the atoms have moved past their neighbours. A few fast atoms above a solid raise the
  /// mean squared displacement too, so F_s must also have decayed, if it is measured.
  bool is_fluid(const PairSystem<Space>& system) const {
    constexpr double max_scattering = 0.2;
    const std::vector<double> scattering =
        diffusion_ ? displacement_table()["self_scattering"] : std::vector<double>{};
    return system.measure().mean_squared_displacement > geometry_.spacing * geometry_.spacing &&
           (scattering.empty() || scattering.back() < max_scattering);
  }

  std::vector<Result> findings(const PairSystem<Space>& system) const {
    const UnitConstants units = constants_of(system.units());
    std::vector<Result> all;
    const auto add = [&](Result result, double si_unit) {
      if (system.parameters().surroundings.dynamics == Dynamics::langevin &&
          !std::isnan(result.estimate.value)) {
        result.reason.clear();  // a longer run would not help
        result.distrust("the friction of Langevin dynamics changes it; use nve or nvt");
      }
      all.push_back(result);
      if (system.units() != Units::lj) all.push_back(in_si_units(result, si_unit));
    };
    for (std::size_t curve = 0; diffusion_ && curve < diffusion_->curves(); ++curve)
      add(diffusion_->averages().diffusion_constant(curve, geometry_.spacing),
          units.metres * units.metres / units.seconds);
    if (stress_) add(viscosity(system), units.pascals * units.seconds / units.viscosity);
    if (diffusion_) all.push_back({"wave_number", {diffusion_->wave_number()}});
    return all;
  }

  void serialize(Archive& archive) {
    archive.part("geometry", geometry_);
    archive.value("structure_samples", structure_samples_);
    if (diffusion_) archive.part("diffusion", *diffusion_);
    if (stress_) {
      archive.part("stress", *stress_);
      archive.part("state", state_);
    }
    if (structure_factor_) {
      archive.part("structure_factor", *structure_factor_);
      archive.part("radial", radial_);
    }
    if (profile_) archive.part("profile", *profile_);
  }

 private:
  double mean_temperature() const { return state_[0].value; }
  double mean_volume() const { return state_[1].value; }
  bool is_bulk() const { return !geometry_.normal && !geometry_.box.has_open_axis(); }

  void sample_stress(const PairSystem<Space>& system) {
    // The temperature needs a whole measurement, but fewer samples than the stress.
    constexpr Index samples_per_temperature = 8;
    if (stress_->samples() % samples_per_temperature == 0) {
      const PairMeasurement now = system.measure();
      state_.add(std::array{now.temperature, now.volume});
      latest_stress_ = now.pressure_tensor;
    } else {
      latest_stress_ = system.pressure_tensor();
    }
    batch_.on_host(
        [this] { stress_->add(shear_stresses(latest_stress_, geometry_.box.dimensions)); });
  }

  /// V/(kT), with the factors that turn the integral of a squared pressure into a viscosity.
  double viscosity_factor(Units units) const {
    const UnitConstants constants = constants_of(units);
    return mean_volume() / (constants.boltzmann * mean_temperature()) / constants.pressure *
           constants.viscosity;
  }

  Result viscosity(const PairSystem<Space>& system) const {
    Result result = stress_->viscosity(viscosity_factor(system.units()));
    if (!is_bulk()) {
      result.withhold("the Green-Kubo relation needs a uniform fluid, without an interface");
    } else if (mean_temperature() == 0) {
      result.withhold("the temperature is 0");
    } else if (!std::isnan(result.estimate.value) && !is_fluid(system)) {
      // The phonons of a crystal give the integral a plateau too.
      result.reason.clear();
      result.distrust(
          "the atoms stay near their neighbours: the system is no fluid, or the run is too short");
    }
    return result;
  }

  KernelBatch<Space>& batch_;
  Geometry geometry_;
  std::size_t groups_ = 1;
  Index structure_samples_ = 0;
  std::optional<SampledAtoms<Space>> atoms_;
  std::optional<Diffusion<Space>> diffusion_;
  std::optional<GreenKubo> stress_;
  Array<double, 6> latest_stress_{};
  CurveMean state_;  ///< the temperature and the volume
  std::optional<StructureFactor<Space>> structure_factor_;
  CurveMean radial_;  ///< [curve][bin]
  std::optional<DensityProfile<Space>> profile_;
};

}  // namespace ergodyn::detail::md_analysis
