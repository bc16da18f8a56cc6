// Builds the models of ergodyn-md. All replicas of the points that run together form one MdBatch.
#pragma once

#include <ergodyn/models/md/batch.hpp>
#include <ergodyn/models/md/replicas.hpp>
#include <ergodyn/models/md/trajectory.hpp>

#include "outputs.hpp"
#include "run_input.hpp"

namespace md_driver {

/// Returns `use(std::type_identity<Model>{}, arguments...)`, where Model is the type that the flags
/// choose, and the arguments are those of its constructor.
template <class Space, class Use>
auto with_model(const Space& space, const RunInput& run, const Flags& flags, const Use& use) {
  PairPolicies<Space> policies;
  const auto set = [&](auto policy) { policies.set(policy); };
  with_policy<Neighbours, VerletLists, CellSearch>(flags.text("neighbours"), set);
  with_policy<Reducer, Tree, Atomic, Exact>(flags.text("reducer"), set);
  with_policy<Layout, SoA, AoS>(flags.text("layout"), set);
  return with_policy<Precision, double, Mixed>(flags.text("precision"), [&](auto precision) {
    const std::type_identity<Md<Space, Integrator<Scheme>, decltype(precision)>> model;
    return run.terms.visit(space, run.types(), [&](const auto& forces) {
      return use(model, space, run.parameters, forces, run.start(), policies);
    });
  });
}

/// One replica of any backend and precision, with the further functions that RecordedMd needs. It
/// refers to a member of an MdBatch.
struct AnyMd : ModelWrapper<AnyModel> {
  /// Snapshots carry the coefficients of the `terms`, so that a data file has them.
  template <class Member>
  AnyMd(Member& member, const std::shared_ptr<const Terms>& terms)
      : ModelWrapper(AnyModel(member)),
        step([&member] { return member.step(); }),
        snapshot([&member, terms] {
          Atoms atoms = member.snapshot();
          terms->name_potential_in(atoms);
          return atoms;
        }),
        snapshot_later([&member] { return member.snapshot_later(); }) {}

  std::function<Index()> step;
  std::function<Atoms()> snapshot;
  std::function<PendingFrame()> snapshot_later;
};

/// An MdBatch of any backend.
struct AnyBatch {
  std::vector<AnyMd> members;                ///< [point][replica of this rank]
  std::function<void(Index steps)> advance;  ///< it also owns the MdBatch
};

/// A point's model, which claims the files that its replicas write in its folder.
struct PointModel : ModelWrapper<AnyModel> {
  std::vector<std::string> files;

  Description describe() { return with_files(model().describe(), files); }

  static Description with_files(Description description, const std::vector<std::string>& files) {
    description.files = [files](Index /*steps*/) { return files; };
    return description;
  }
};

/// Checks and builds the models of a command line. With at least as many replicas as ranks, the
/// ranks share the replicas. Otherwise all ranks share the atoms of each.
class Models {
 public:
  Models(RunInput common, Flags flags, const Context& context, const MdAnalysis& analysis,
         Outputs outputs)
      : common_(std::move(common)),
        flags_(std::move(flags)),
        backend_(context.backend),
        analysis_(analysis),
        outputs_(std::move(outputs)),
        replicas_(flags_.count("replicas")) {
    (replicas_ >= context.ranks.size() ? replica_ranks_ : common_.parameters.ranks) = context.ranks;
    mine_ = replica_ranks_.share(replicas_);
  }

  /// Small systems gain from sharing a batch. The limits bound its memory and its open files.
  Index max_batch_size(const ScanPoint& point) const {
    constexpr Index max_systems = 256;
    constexpr Index max_points = 128;
    if (input_at(common_, flags_, point).size() > max_resident_atoms) return 1;
    return std::clamp<Index>(max_systems / replicas_, 1, max_points);
  }

  Forecast check(const ScanPoint& point) const {
    constexpr double max_averages = 15;  // the state variables, the stress and the box's sides
    const RunInput run = input_at(common_, flags_, point);
    const auto validate = []<class Model>(std::type_identity<Model>, const auto&... arguments) {
      return Model::validate(arguments...);
    };
    Description all;
    with_backend(backend_, [&](const auto& space) {
      replica_ranks_.agree([&] { all = with_model(space, run, flags_, validate); });
      all = with_analysis(all, analysis_, run.size(), run.start().dimensions());
      if (outputs_.dump_every() > 0)
        all.bytes += static_cast<double>(run.size() * AtomsFrame::bytes_per_atom);
      if (replicas_ == 1) return;
      all = as_replicas(describe_ensemble(descriptions_of_replicas(all, run), replica_ranks_));
      require(flags_.count("steps") == 0 || !has_no_randomness(run),
              "the atoms start at rest, so the replicas would all be the same; give the atoms "
              "velocities, or use --ensemble langevin");
      all.ranks.agree([&] {
        require_memory(space, concat(mine_.count, " replicas"), all.bytes,
                       all.ranks.size_on_node());
      });
    });
    return {PointModel::with_files(all, outputs_.files_of_point()),
            max_averages * static_cast<double>(replicas_)};
  }

  std::vector<AnyModel> make(const std::vector<ScanPoint>& points) {
    latest_.reset();
    replica_ranks_.agree([&] {
      latest_ =
          with_backend(backend_, [&](const auto& space) { return make_batch(space, points); });
    });
    std::vector<AnyModel> replicas = recorded_in_lockstep(points);
    std::vector<AnyModel> models;
    for (auto next = std::make_move_iterator(replicas.begin()); models.size() < points.size();
         next += mine_.count) {
      AnyModel model =
          replicas_ == 1 ? *next : AnyModel(MdReplicas({next, next + mine_.count}, replica_ranks_));
      if (flags_.count("steps") == 0 && failure_.empty()) failure_ = model.warning();
      models.emplace_back(PointModel{ModelWrapper(std::move(model)), outputs_.files_of_point()});
    }
    // Only a scan builds models again. Otherwise no rank need keep all atoms of the input.
    if (!outputs_.is_scan()) common_.atoms.reset();
    return models;
  }

  /// Writes the last states of a complete run. A run that only minimises has failed if it has not
  /// converged, though its state is kept.
  void finish() {
    replica_ranks_.agree([&] {
      for (Index k = 0; k < mine_.count; ++k) {
        for (const std::filesystem::path& path : outputs_.last_states(mine_.begin + k)) {
          const Atoms atoms = latest_->members[to_size(k)].snapshot();
          common_.parameters.ranks.on_root([&] {
            output_format(path) == AtomsFormat::h5md ? Trajectory(path, atoms).append(atoms)
                                                     : write_atoms(path, atoms);
          });
        }
      }
    });
    if (!failure_.empty()) throw RunError(failure_);
  }

 private:
  /// Whether the seed has no effect on a run.
  static bool has_no_randomness(const RunInput& run) {
    if (run.parameters.surroundings.dynamics == Dynamics::langevin) return false;
    if (!run.atoms) return run.crystal.temperature == 0 && run.types() == 1;
    if (run.atoms->velocities.empty()) return run.atoms->temperature == 0;
    return std::ranges::all_of(run.atoms->velocities,
                               [](const Vector3& velocity) { return squared(velocity) == 0; });
  }

  /// The descriptions of this rank's replicas, which differ from the first only in their seeds.
  std::vector<Description> descriptions_of_replicas(const Description& first,
                                                    const RunInput& run) const {
    std::vector<Description> all(to_size(mine_.count), first);
    for (Index k = 0; k < mine_.count; ++k) {
      PairParameters<> parameters = run.parameters;
      parameters.seed = replica_seed(parameters.seed, mine_.begin + k);
      const Json::Members seeded = with_parameters(Description{}, parameters).parameters;
      const auto is_seed = [](const auto& member) { return member.first == "seed"; };
      *std::ranges::find_if(all[to_size(k)].parameters, is_seed) =
          *std::ranges::find_if(seeded, is_seed);
    }
    return all;
  }

  template <class Space>
  std::shared_ptr<AnyBatch> make_batch(const Space& space,
                                       const std::vector<ScanPoint>& points) const {
    const auto batch = std::make_shared<MdBatch<Space>>(space);
    const auto terms = std::make_shared<const Terms>(common_.terms);
    const auto any = std::make_shared<AnyBatch>();
    for (const ScanPoint& point : points) {
      const RunInput run = input_at(common_, flags_, point);
      with_model(space, run, flags_,
                 [&]<class Model>(std::type_identity<Model>, const Space& /*space*/,
                                  PairParameters<> parameters, const auto&... arguments) {
                   for (Index replica = mine_.begin; replica < mine_.end(); ++replica) {
                     parameters.seed = replica_seed(run.parameters.seed, replica);
                     Model system(space, parameters, arguments...);
                     // With the same velocities from a file, the replicas would not be independent.
                     if (replica > 0 && run.atoms && !run.atoms->velocities.empty())
                       system.thermalize(system.temperature());
                     any->members.emplace_back(batch->add(std::move(system), analysis_), terms);
                   }
                 });
    }
    any->advance = [batch, mine = mine_, is_one = replicas_ == 1](Index steps) {
      try {
        batch->advance(steps);
      } catch (const UnstableRun& error) {
        if (is_one) throw;
        const Index failed = batch->systems().first_failed().value_or(0);
        throw UnstableRun(concat("replica ", mine.begin + failed % mine.count, ": ", error.what()));
      }
    };
    return any;
  }

  /// The members of the latest batch, which stop together for each frame of their trajectories.
  std::vector<AnyModel> recorded_in_lockstep(const std::vector<ScanPoint>& points) const {
    const Index every = outputs_.dump_every();
    const auto recorders = std::make_shared<std::deque<RecordedMd<AnyMd&>>>();
    std::vector<AnyModel> models;
    for (const ScanPoint& point : points) {
      for (Index replica = mine_.begin; replica < mine_.end(); ++replica) {
        AnyMd& member = latest_->members[models.size()];
        every == 0 ? models.emplace_back(member)
                   : models.emplace_back(recorders->emplace_back(
                         member, outputs_.trajectory(point, replica), every));
      }
    }
    return in_lockstep(std::move(models), [batch = latest_, recorders, every](Index steps) {
      if (every == 0) return batch->advance(steps);
      const auto take_frames = [&] {
        for (RecordedMd<AnyMd&>& recorder : *recorders) recorder.advance(0);
      };
      for (take_frames(); steps > 0; take_frames()) {
        const Index now = std::min(steps, every - batch->members[0].step() % every);
        batch->advance(now);
        steps -= now;
      }
    });
  }

  RunInput common_;
  Flags flags_;
  std::string backend_;
  MdAnalysis analysis_;
  Outputs outputs_;
  Index replicas_;
  Communicator replica_ranks_;  ///< that share the replicas
  Range mine_;                  ///< this rank's replicas
  std::shared_ptr<AnyBatch> latest_;
  std::string failure_;
};

}  // namespace md_driver
