// Instantiates a gauge group's models for the shared driver: one for each backend, layout and
// precision.
#pragma once

#include <ergodyn/engines/gauge/batch.hpp>

#include "driver.hpp"

namespace gauge_driver {

template <class Model, class Space>
std::vector<AnyGauge> make_models(const Space& space, const std::vector<GaugeParameters>& batch) {
  std::vector<std::shared_ptr<Model>> models;
  models.reserve(batch.size());
  for (const GaugeParameters& parameters : batch)
    models.push_back(std::make_shared<Model>(space, parameters));
  std::vector<AnyModel> members;
  if (models.size() == 1) {
    members.emplace_back(*models[0]);
  } else {
    members = batch_gauge_models(models);
  }
  std::vector<AnyGauge> all;
  all.reserve(models.size());
  for (const std::shared_ptr<Model>& model : models) {
    all.push_back({std::move(members[all.size()]), [model] { return model->step(); },
                   [model](const std::filesystem::path& path) { model->save(path); },
                   [model](const std::filesystem::path& path) { return model->save_later(path); },
                   [model](const std::filesystem::path& path) { model->load(path); }});
  }
  return all;
}

template <class Model, class Space>
ModelType model_type_on(const Space& space) {
  return {[space](const GaugeParameters& one) { return Model::validate(space, one); },
          [space](const GaugeParameters& one) { return max_gauge_batch(space, one); },
          [space](const std::vector<GaugeParameters>& batch) {
            return make_models<Model>(space, batch);
          }};
}

/// The function for GroupChoice::model_type.
template <class Group>
ModelType model_type(const std::string& backend, const driver::Flags& flags) {
  using driver::with_policy;
  return driver::with_backend(backend, [&](auto space) {
    return with_policy<Layout, SoA, AoS>(flags.text("layout"), [&](auto layout) {
      return with_policy<Precision, double, float>(flags.text("precision"), [&](auto precision) {
        return model_type_on<
            GaugeTheory<decltype(space), Group, decltype(layout), decltype(precision)>>(space);
      });
    });
  });
}

}  // namespace gauge_driver
