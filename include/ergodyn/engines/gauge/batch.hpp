// batch_gauge_models: advances several small gauge fields in the same kernels, so that a scan over
// β fills a GPU. Each field keeps the bits that it would have alone.
#pragma once

#include <ergodyn/engines/gauge.hpp>
#include <ergodyn/run/any_model.hpp>

namespace ergodyn {
namespace detail::gauge {

/// The models of a batch. The first one's kernels work on the links of all of them.
template <class Model>
class Batch {
 public:
  explicit Batch(std::vector<std::shared_ptr<Model>> models) : models_(std::move(models)) {
    static_assert(Model::Setup::is_wilson && std::same_as<typename Model::Order, Checkerboard>,
                  "ergodyn: a batch takes the Wilson action and Lattice<Checkerboard>");
    const typename Model::Parameters& first = models_.at(0)->parameters();
    std::vector<Member> members;
    for (const std::shared_ptr<Model>& model : models_) {
      const typename Model::Parameters& own = model->parameters();
      require(own.algorithm == GaugeAlgorithm::heat_bath && own.ranks.size() == 1,
              "a batch takes models that use the heat bath, on one rank");
      require(own.size == first.size && own.overrelax == first.overrelax &&
                  own.correlator == first.correlator,
              "the models of a batch must have the same size, overrelax and correlator");
      wait_for(model->sweep_.space());
      members.push_back({model->links_.view().first.data,
                         static_cast<typename Model::Real>(own.beta), model->key()});
    }
    require(site_count(first.size) * static_cast<double>(models_.size()) < 0x1p31,
            "a batch may hold at most 2^31 sites");
    members_ = to_buffer(models_[0]->sweep_.space(), "ergodyn::gauge::batch", members);
  }

  Model& operator[](int member) const { return *models_[to_size(member)]; }

  void advance(Index steps) {
    Model& first = (*this)[0];
    first.require_steps(steps);
    for (const std::shared_ptr<Model>& model : models_) require_step(*model, first.step_);
    const typename Model::LinkBatch all = links();
    for (Index step = first.step_; step < first.step_ + steps; ++step) {
      first.heat_bath(all, first.heat_bath_rule(0, step));  // each member supplies its own β
      for (int sweep = 0; sweep < first.parameters_.overrelax; ++sweep) first.overrelax_links(all);
    }
    for (const std::shared_ptr<Model>& model : models_) {
      model->step_ += steps;
      ++model->version_;
    }
  }

  /// The plaquettes and Polyakov loops of all members are measured together, when the first of them
  /// asks. The others reuse that measurement, unless their links have changed since.
  PendingObservation observe_later(int member) {
    Model& model = (*this)[member];
    if (versions_.empty() || !model.is_unchanged_since(versions_[to_size(member)])) {
      measurements_ = (*this)[0].measure_later(links());
      versions_.clear();
      for (const std::shared_ptr<Model>& each : models_) versions_.push_back(each->version_);
    }
    return model.complete_later(measurements_, member);
  }

  static void require_step(const Model& model, Index step) {
    if (model.step() != step)
      throw RunError(concat("the models of a batch must take the same steps, but one is at step ",
                            step, " and another at ", model.step()));
  }

 private:
  using Member = typename Model::LinkBatch::Member;

  typename Model::LinkBatch links() const {
    return {models_[0]->links_.view(), static_cast<int>(models_.size()), members_.data()};
  }

  std::vector<std::shared_ptr<Model>> models_;
  Buffer<Member, typename Model::Space> members_;
  typename Model::PendingMeasurements measurements_;
  std::vector<Index> versions_;  // of each member's links, when they were measured
};

/// One model of a batch, as a Runnable. The first member to be advanced advances the whole batch;
/// the others then only catch up their step counts.
template <class Model>
class BatchMember {
 public:
  BatchMember(std::shared_ptr<Batch<Model>> batch, int member)
      : batch_(std::move(batch)), member_(member), step_(model().step()) {}

  void advance(Index steps) {
    if (step_ == model().step()) batch_->advance(steps);
    step_ += steps;
    require_in_step();
  }

  std::vector<Observable> observe() { return observe_later()(); }
  PendingObservation observe_later() {
    require_in_step();
    return batch_->observe_later(member_);
  }
  void skip_costly_measurements(bool skip) { model().skip_costly_measurements(skip); }

  void serialize(Archive& archive) {
    require_in_step();
    model().serialize(archive);
    step_ = model().step();
  }

  const Description& describe() const { return model().describe(); }

 private:
  Model& model() const { return (*batch_)[member_]; }
  void require_in_step() const { Batch<Model>::require_step(model(), step_); }

  std::shared_ptr<Batch<Model>> batch_;
  int member_;
  Index step_;
};

}  // namespace detail::gauge

/// The most models with these parameters that are worth advancing together. It is 1 on a CPU, under
/// MPI, for hybrid Monte Carlo, and for a lattice that fills a GPU by itself.
template <ExecutionSpace Space>
Index max_gauge_batch(const Space& /*space*/, const GaugeParameters& parameters) {
  if (is_cpu<Space> || parameters.ranks.size() > 1 || parameters.algorithm == GaugeAlgorithm::hmc)
    return 1;
  constexpr double sites_that_fill_a_gpu = 1 << 20;
  constexpr double max_models = 128;  // each has files open in a scan
  return static_cast<Index>(
      std::clamp(sites_that_fill_a_gpu / detail::site_count(parameters.size), 1.0, max_models));
}

/// Returns one model for each of `models`, for example as the result of ScanModels::make. They are
/// advanced together, so each must be advanced by the same number of steps before any is advanced
/// again. Otherwise they throw a RunError. The models must share one execution space instance.
/// @throws InputError unless they use the heat bath on one rank, and have the same `size`,
///   `overrelax` and `correlator`
template <class Model>
std::vector<AnyModel> batch_gauge_models(std::vector<std::shared_ptr<Model>> models) {
  const auto count = static_cast<int>(models.size());
  require(count > 0, "a batch needs at least one model");
  const auto batch = std::make_shared<detail::gauge::Batch<Model>>(std::move(models));
  std::vector<AnyModel> members;
  members.reserve(to_size(count));
  for (int member = 0; member < count; ++member)
    members.emplace_back(detail::gauge::BatchMember<Model>(batch, member));
  return members;
}

}  // namespace ergodyn
