// AnalysedMd makes a molecular dynamics model measure transport coefficients, structure and
// interfaces as it runs, all with errors. MdAnalysis says which of them.
#pragma once

#include <ergodyn/models/md/detail/density_profile.hpp>
#include <ergodyn/models/md/detail/diffusion.hpp>
#include <ergodyn/models/md/detail/structure_factor.hpp>
#include <ergodyn/models/md/detail/viscosity.hpp>
#include <ergodyn/run/model_wrapper.hpp>

namespace ergodyn {

/// An axis of a PeriodicBox. In a triclinic box it stands for the normal of the faces that this
/// edge joins.
enum class BoxAxis {
  x,  ///< the first edge
  y,  ///< the second edge
  z,  ///< the third edge, in three dimensions
};

/// The name of each BoxAxis in flags and summaries, in the order of the enum.
inline constexpr std::array<const char*, 3> box_axis_names{"x", "y", "z"};

/// The analyses of an AnalysedMd, and their sampling intervals. By default all are off.
struct MdAnalysis {
  /// Measures `diffusion_constant`, the mean squared displacement and the self-intermediate
  /// scattering function.
  bool diffusion = false;
  bool viscosity = false;        ///< measures `viscosity` and the stress correlation
  bool structure = false;        ///< measures g(r), its partials and S(q)
  bool pressure_tensor = false;  ///< averages `pressure_xx` and the other components
  /// The normal of a slab's interfaces. It adds `surface_tension` and the density profile.
  std::optional<BoxAxis> interface_axis{};
  Index sample_every = 10;      ///< steps between samples of the stress and the displacements
  Index structure_every = 200;  ///< steps between samples of g(r), S(q) and the density profile
  Index from = 0;               ///< the first step that may be sampled; give it the run's warm-up
  /// The q of the self-intermediate scattering function, in 1/length; above 0. If empty, it is near
  /// the main peak of a dense liquid's S(q).
  std::optional<double> wave_number{};

  /// Whether samples are taken at multiples of `sample_every`.
  bool samples_dynamics() const { return diffusion || viscosity; }
  /// Whether samples are taken at multiples of `structure_every`.
  bool samples_structure() const { return structure || interface_axis.has_value(); }

  /// Lists the parameters for the checks, the summary and a driver's flags. Those of an analysis
  /// that is off are not recorded.
  std::vector<Parameter> declare() {
    const auto switch_of = [](const char* name, bool& field, const char* help) {
      return Parameter(name, field, help).used_if(field).without_flag();
    };
    return {
        switch_of("measure_diffusion", diffusion, "measure the diffusion constant"),
        switch_of("measure_viscosity", viscosity, "measure the shear viscosity"),
        switch_of("measure_structure", structure, "measure g(r), its partials and S(q)"),
        switch_of("measure_pressure_tensor", pressure_tensor, "average the pressure tensor"),
        Parameter("interface_axis", interface_axis,
                  "the normal of a slab, for its surface tension and density profile")
            .one_of(box_axis_names),
        Parameter("sample_every", sample_every,
                  "the steps between samples of the stress and the displacements")
            .between(1, max_interval)
            .used_if(samples_dynamics()),
        Parameter("structure_every", structure_every,
                  "the steps between samples of g(r), S(q) and the density profile")
            .between(1, max_interval)
            .used_if(samples_structure()),
        Parameter("sample_from", from, "the first step that may be sampled")
            .between(0, max_md_steps)
            .used_if(samples_dynamics() || samples_structure())
            .without_flag(),
        Parameter("wave_number", wave_number,
                  "the q of the self-intermediate scattering function, by default near the main "
                  "peak of S(q)")
            .above(0)
            .used_if(diffusion)};
  }

 private:
  static constexpr double max_interval = 1e9;
};

/// Returns a model's `description` with the parameters and the device memory that an AnalysedMd
/// adds for so many `atoms`. It builds nothing, and so serves a dry run. Throws an InputError if a
/// parameter is out of range, or the interface's axis is not among the box's `dimensions`.
inline Description with_analysis(Description description, const MdAnalysis& analysis, Index atoms,
                                 int dimensions) {
  using namespace detail::md_analysis;
  check_parameters(analysis);
  require(dimensions == 3 || analysis.interface_axis != BoxAxis::z,
          "interface-axis is z, but the box has two dimensions");
  constexpr double bytes_per_atom = 2 * sizeof(Vector3) + 1;
  constexpr double partial_sum_bytes_per_atom = 12;
  const auto count = static_cast<double>(atoms);
  if (analysis.diffusion || analysis.samples_structure())
    description.bytes += bytes_per_atom * count;
  if (analysis.structure) description.bytes += partial_sum_bytes_per_atom * count;
  if (analysis.diffusion)
    description.bytes += static_cast<double>(
        to_size(tracer_slots * std::min(max_tracers, atoms * max_partial_types)) * sizeof(Vector3));
  return with_parameters(std::move(description), analysis);
}

/// Returns the normal of the slab that the atoms evidently form: the box's only open axis, or else
/// the only axis that crosses a wide, nearly empty layer. Returns nothing for a bulk phase, a
/// droplet or a wire.
inline std::optional<BoxAxis> interface_axis_of(const Atoms& atoms) {
  constexpr double max_vapour_filling = 0.25;
  constexpr double min_uniform_filling = 0.5;
  const PeriodicBox& box = atoms.box;
  std::optional<BoxAxis> normal;
  for (int axis = 0; axis < box.dimensions; ++axis) {
    const double filling =
        box.open[axis] ? 0 : detail::md_analysis::Layers(atoms, axis).min_filling();
    if (filling >= min_uniform_filling) continue;
    if (normal || filling > max_vapour_filling) return {};
    normal = static_cast<BoxAxis>(axis);
  }
  return normal;
}

namespace detail::md_analysis {

/// Whether an atom has left the box along an open axis by more than half the box's width.
inline bool has_evaporated(const Atoms& atoms) {
  return std::ranges::any_of(atoms.positions, [&](const Vector3& position) {
    const Vector3 fractional = atoms.box.fractional(position);
    return std::ranges::any_of(fractional.values, [](double s) { return std::abs(s - 0.5) > 1; });
  });
}

/// The analyses that an MdAnalysis asks for, with their samples so far.
template <class Space>
class Analyses {
 public:
  /// Sets the analyses up for the model's present state, or for a checkpoint that is being loaded.
  Analyses(PairSystem<Space>& system, const MdAnalysis& asked, Archive* checkpoint = nullptr) {
    const Space& space = system.space();
    const Atoms atoms = system.snapshot();
    std::optional<int> normal;
    if (asked.interface_axis) normal = static_cast<int>(*asked.interface_axis);
    geometry_ = Geometry::of(atoms, normal);
    if (checkpoint != nullptr) checkpoint->part("analysis/geometry", geometry_);
    groups_ = Groups(atoms).sizes.size();
    const double interval = system.parameters().dt * static_cast<double>(asked.sample_every);
    if (asked.diffusion || asked.samples_structure()) atoms_.emplace(space, atoms);
    if (asked.diffusion)
      diffusion_.emplace(space, atoms, geometry_, interval,
                         asked.wave_number.value_or(geometry_.peak_wave_number()));
    if (asked.viscosity) stress_.emplace(interval);
    if (asked.structure) structure_factor_.emplace(space, geometry_);
    if (normal) profile_.emplace(space, atoms, geometry_);
  }

  bool has_structure_samples() const { return structure_samples_ > 0; }

  /// Samples the dynamics, the structure or both. Waits for the instance.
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
    std::vector<double> curves;
    for (const std::vector<double>& g : system.radial_distributions())
      curves.insert(curves.end(), g.begin(), g.end());
    radial_.add(curves);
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
    const int dimensions = geometry_.box.dimensions;
    if (stress_->samples() % samples_per_temperature != 0)
      return stress_->add(shear_stresses(system.pressure_tensor(), dimensions));
    const PairMeasurement now = system.measure();
    state_.add(std::array{now.temperature, now.volume});
    stress_->add(shear_stresses(now.pressure_tensor, dimensions));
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

  Geometry geometry_;
  std::size_t groups_ = 1;
  Index structure_samples_ = 0;
  std::optional<SampledAtoms<Space>> atoms_;
  std::optional<Diffusion<Space>> diffusion_;
  std::optional<GreenKubo> stress_;
  CurveMean state_;  ///< the temperature and the volume
  std::optional<StructureFactor<Space>> structure_factor_;
  CurveMean radial_;  ///< [curve][bin]
  std::optional<DensityProfile<Space>> profile_;
};

}  // namespace detail::md_analysis

/// Wraps a molecular dynamics model so that it samples what an MdAnalysis asks for as it advances.
/// The wrapper is Runnable, so pass it to `run` in place of the model. It leaves the trajectory
/// unchanged, and its results have the same bits for any threads, calls of `advance` or resumes.
///
/// If the MdAnalysis asks for nothing, the description, the observables and the checkpoint are
/// those of the model.
/// @tparam Model deduced: a reference for an lvalue, and an owned model for an rvalue. It is a
///   PairSystem, or derives from one.
template <class Model>
class AnalysedMd : public ModelWrapper<Model> {
  using Space = std::remove_cvref_t<decltype(std::declval<Model&>().space())>;
  using Analyses = detail::md_analysis::Analyses<Space>;

 public:
  /// Samples at the multiples of each interval from `analysis.from` on, starting with the present
  /// step if it is one. Throws an InputError if the analysis is invalid or does not fit in memory.
  AnalysedMd(Model&& wrapped, const MdAnalysis& analysis)
      : ModelWrapper<Model>(std::forward<Model>(wrapped)), analysis_(analysis) {
    require_memory(model().space(), "the analysis", described({}).bytes);
    next_sample_ = first_sample_from(step());
    sample_if_due();
  }

  /// A wrapper can be moved, but not copied.
  AnalysedMd(AnalysedMd&&) noexcept = default;

  /// The steps that the model has taken.
  Index step() const { return model().step(); }
  /// Copies the model's state to the host.
  Atoms snapshot() { return model().snapshot(); }
  /// Queues a copy of the model's positions and velocities to the host.
  PendingFrame snapshot_later() { return model().snapshot_later(); }

  /// Advances the model, stopping for each sample that is due. Throws an InputError if the model
  /// has been advanced past a sample without this wrapper.
  void advance(Index steps) {
    require_within<Index>("steps", steps, 0, max_md_steps - step());
    require(step() <= next_sample_, "the model has passed the sample of step ", next_sample_,
            "; advance it only through its AnalysedMd");
    for (const Index end = step() + steps; step() < end; sample_if_due())
      model().advance(std::min(end, next_sample_) - step());
  }

  /// The model's observables, with the pressure tensor averaged and the surface tension added if
  /// the analysis asks for them. Waits for the instance.
  std::vector<Observable> observe() {
    constexpr std::array names{"pressure_xx", "pressure_yy", "pressure_zz",
                               "pressure_xy", "pressure_xz", "pressure_yz"};
    std::vector<Observable> all = model().observe();
    Array<double, 6> pressure{};
    for (Observable& observable : all) {
      const auto found = std::find(names.begin(), names.end(), observable.name);
      if (found == names.end()) continue;
      pressure[static_cast<int>(found - names.begin())] = observable.values[0];
      if (analysis_.pressure_tensor) observable.role = Role::averaged;
    }
    if (!analysis_.interface_axis) return all;
    const double tension = detail::md_analysis::surface_tension(
        model().box(), static_cast<int>(*analysis_.interface_axis), pressure);
    all.push_back({"surface_tension", std::vector{tension}});
    const UnitConstants units = constants_of(model().units());
    if (model().units() != Units::lj)
      all.push_back({"surface_tension_si", std::vector{tension * units.pascals * units.metres}});
    return all;
  }

  /// The model's description, with the analysis's parameters, memory and tables. Its functions
  /// refer to this object, so do not call them once it has moved.
  Description describe() {
    Description description = described(model().describe());
    auto& tables = description.tables;
    using Averages = const RunAverages&;
    if (analysis_.structure) {
      tables["radial_distribution"] = [this](Averages) {
        return sampled(Of::structure)->radial_table(model());
      };
      tables["structure_factor"] = [this](Averages) {
        return sampled(Of::structure)->structure_factor_table();
      };
    }
    if (analysis_.interface_axis)
      tables["density_profile"] = [this](Averages) {
        return sampled(Of::structure)->profile_table();
      };
    if (analysis_.diffusion)
      tables["displacement"] = [this](Averages) {
        return sampled(Of::dynamics)->displacement_table();
      };
    if (analysis_.viscosity)
      tables["stress_correlation"] = [this](Averages) {
        return sampled(Of::dynamics)->stress_table(model().units());
      };
    description.review = [this](const ResultsUnderReview& results) { review(results); };
    return description;
  }

  /// The model's findings, followed by the diffusion constants and the viscosity from the samples
  /// so far. Waits for the instance.
  std::vector<Result> findings() {
    std::vector<Result> all = ModelWrapper<Model>::findings();
    if (!analysis_.samples_dynamics()) return all;
    for (Result& result : sampled(Of::dynamics)->findings(model()))
      all.push_back(std::move(result));
    return all;
  }

  /// Saves, loads or hashes the model and the samples.
  void serialize(Archive& archive) {
    model().serialize(archive);
    if (!analysis_.samples_dynamics() && !analysis_.samples_structure()) return;
    int started = analyses_ ? 1 : 0;
    archive.value("analysis/started", started);
    archive.value("analysis/next_sample", next_sample_);
    if (archive.loading()) {
      analyses_.reset();
      if (started != 0) analyses_ = std::make_shared<Analyses>(model(), analysis_, &archive);
    }
    if (analyses_) archive.part("analysis", *analyses_);
  }

 private:
  using ModelWrapper<Model>::model;
  enum class Of { dynamics, structure };

  Description described(Description description) const {
    return with_analysis(std::move(description), analysis_, model().atoms(),
                         model().box().dimensions);
  }

  /// Marks the averages that do not mean what their names say, in this system.
  void review(const ResultsUnderReview& results) {
    const auto distrust = [&](std::string_view prefix, const char* why) {
      for (Result& result : results.all) {
        if (!result.averaged || !result.name.starts_with(prefix)) continue;
        result.reason.clear();  // a longer run would not help
        result.distrust(why);
      }
    };
    if (model().box().has_open_axis()) {
      distrust("density", "the box has an open axis, so its volume is not that of the atoms");
      if (detail::md_analysis::has_evaporated(snapshot()))
        distrust("",
                 "atoms have evaporated through an open boundary, so there is no equilibrium; "
                 "make that axis periodic, with room for a vapour");
    }
    if (!analysis_.interface_axis) return;
    const PairParameters<>& parameters = model().parameters();
    const AxisGroups& groups = parameters.barostat.axes;
    for (int axis = 0; axis < 3 && parameters.surroundings.dynamics == Dynamics::npt; ++axis) {
      if (axis != static_cast<int>(*analysis_.interface_axis) &&
          (groups.count == 0 || groups.of_axis[axis] != AxisGroups::none))
        distrust("surface_tension",
                 "the barostat stretches the interface, and so sets its tension");
    }
    if (!sampled(Of::dynamics)->is_fluid(model()))
      distrust(
          "surface_tension",
          "the atoms stay near their neighbours: the run is too short, or the slab is solid, and "
          "this is a stress and not its surface energy");
  }

  /// The first step from `first` on at which a sample is due.
  Index first_sample_from(Index first) const {
    const auto multiple = [&](bool wanted, Index every) {
      return wanted ? detail::ceil_div(std::max(first, analysis_.from), every) * every
                    : std::numeric_limits<Index>::max();
    };
    return std::min(multiple(analysis_.samples_dynamics(), analysis_.sample_every),
                    multiple(analysis_.samples_structure(), analysis_.structure_every));
  }

  void sample_if_due() {
    if (step() != next_sample_) return;
    if (!analyses_) analyses_ = std::make_shared<Analyses>(model(), analysis_);
    analyses_->sample(model(), analysis_.samples_dynamics() && step() % analysis_.sample_every == 0,
                      analysis_.samples_structure() && step() % analysis_.structure_every == 0);
    next_sample_ = first_sample_from(step() + 1);
  }

  /// The analyses from which to report the dynamics, or the structure. If they have no such
  /// sample, returns temporary ones, whose structure is that of the present state.
  std::shared_ptr<const Analyses> sampled(Of kind) {
    const bool structure = kind == Of::structure;
    if (analyses_ && (!structure || analyses_->has_structure_samples())) return analyses_;
    const auto present = std::make_shared<Analyses>(model(), analysis_);
    present->sample(model(), false, structure);
    return present;
  }

  MdAnalysis analysis_;
  Index next_sample_ = 0;
  /// Null until the first sample, since a barostat may change the density during the warm-up.
  std::shared_ptr<Analyses> analyses_;
};

/// Deduces a reference for an lvalue model, and a value for an rvalue.
template <class Model>
AnalysedMd(Model&&, MdAnalysis) -> AnalysedMd<Model>;

}  // namespace ergodyn
