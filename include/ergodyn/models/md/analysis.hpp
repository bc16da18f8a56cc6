// AnalysedMd makes a molecular dynamics model measure transport coefficients, structure and
// interfaces as it runs, all with errors. MdAnalysis says which of them.
#pragma once

#include <ergodyn/models/md/detail/analyses.hpp>
#include <ergodyn/run/model_wrapper.hpp>

namespace ergodyn {

template <ExecutionSpace Space>
class MdBatch;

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
  const auto count = static_cast<double>(sampled_block(atoms, description.ranks).count);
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

/// Wraps a molecular dynamics model so that it samples what an MdAnalysis asks for as it advances.
/// The wrapper is Runnable, so pass it to `run` in place of the model. It leaves the trajectory
/// unchanged, and its results have the same bits for any threads, calls of `advance` or resumes.
///
/// If the MdAnalysis asks for nothing, the description, the observables and the checkpoint are
/// those of the model. If the model spans several ranks, all functions are collective.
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
      : AnalysedMd(std::forward<Model>(wrapped), analysis, nullptr) {}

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
    for (const Index end = step() + steps; step() < end; sample_if_due())
      model().advance(std::min(end - step(), steps_to_sample()));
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
    batch_->finish();
    int started = analyses_ ? 1 : 0;
    archive.value("analysis/started", started);
    archive.value("analysis/next_sample", next_sample_);
    if (archive.loading()) {
      analyses_.reset();
      if (started != 0)
        analyses_ = std::make_shared<Analyses>(model(), analysis_, *batch_, &archive);
    }
    if (analyses_) archive.part("analysis", *analyses_);
  }

 private:
  friend class MdBatch<Space>;
  using ModelWrapper<Model>::model;
  enum class Of { dynamics, structure };

  /// `shared` is the batch of several systems' kernels, or null.
  AnalysedMd(Model&& wrapped, const MdAnalysis& analysis,
             std::shared_ptr<KernelBatch<Space>> shared)
      : ModelWrapper<Model>(std::forward<Model>(wrapped)),
        analysis_(analysis),
        batch_(shared ? std::move(shared) : std::make_shared<KernelBatch<Space>>(model().space())) {
    const Communicator& ranks = model().parameters().ranks;
    ranks.agree([&] {
      require_memory(model().space(), "the analysis", described({.ranks = ranks}).bytes,
                     ranks.size_on_node());
    });
    next_sample_ = first_sample_from(step());
    sample_if_due();
  }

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
      if (detail::md_analysis::has_evaporated(detail::md_analysis::AtomBlock::of(model())))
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

  Index steps_to_sample() const {
    require(step() <= next_sample_, "the model has passed the sample of step ", next_sample_,
            "; advance it only through its AnalysedMd");
    return next_sample_ - step();
  }

  /// Adds the kernels of a sample to the batch, if one is due.
  void add_sample_if_due() {
    if (step() != next_sample_) return;
    if (!analyses_) analyses_ = std::make_shared<Analyses>(model(), analysis_, *batch_);
    batch_->next_system();
    analyses_->sample(model(), analysis_.samples_dynamics() && step() % analysis_.sample_every == 0,
                      analysis_.samples_structure() && step() % analysis_.structure_every == 0);
    next_sample_ = first_sample_from(step() + 1);
    // The ranks exchange their sums as they take them over, which they must all do at once.
    if (model().parameters().ranks.size() > 1) batch_->finish();
  }

  void sample_if_due() {
    if (step() != next_sample_) return;
    add_sample_if_due();
    batch_->launch();
  }

  /// The analyses from which to report the dynamics, or the structure. If they have no such
  /// sample, returns temporary ones, whose structure is that of the present state.
  std::shared_ptr<const Analyses> sampled(Of kind) {
    const bool structure = kind == Of::structure;
    batch_->finish();
    if (analyses_ && (!structure || analyses_->has_structure_samples())) return analyses_;
    const auto present = std::make_shared<Analyses>(model(), analysis_, *batch_);
    present->sample(model(), false, structure);
    batch_->finish();
    return present;
  }

  MdAnalysis analysis_;
  std::shared_ptr<KernelBatch<Space>> batch_;
  Index next_sample_ = 0;
  /// Null until the first sample, since a barostat may change the density during the warm-up.
  std::shared_ptr<Analyses> analyses_;
};

/// Deduces a reference for an lvalue model, and a value for an rvalue.
template <class Model>
AnalysedMd(Model&&, MdAnalysis) -> AnalysedMd<Model>;

}  // namespace ergodyn
