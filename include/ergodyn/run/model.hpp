// What makes a struct a model: four verbs, and the values that they return.
#pragma once

#include <ergodyn/comm/communicator.hpp>
#include <ergodyn/core/machine.hpp>
#include <ergodyn/io/field.hpp>
#include <ergodyn/io/json.hpp>
#include <ergodyn/run/archive.hpp>

#include <concepts>
#include <map>
#include <string>
#include <vector>

namespace ergodyn {

/// What the run loop does with an observable, besides writing it to the series.
enum class Role {
  averaged,   ///< reports its mean with an error bar, and its last value
  conserved,  ///< reports its largest relative drift, and stops the run if that is too large
  recorded,   ///< reports its last value
};

struct Observable {
  std::string name{};
  std::vector<double> values{};  ///< one for each replica
  Role role = Role::averaged;
  /// A conserved value that starts below this may drift by as much as if it had started here.
  double least_scale = 0;
};

struct Description {
  std::string name{};
  Json::Members parameters{};  ///< these must not change when a run is resumed
  Json::Members settings{};    ///< these may
  Machine machine{};
  Communicator ranks{};
  double work_per_step = 1;  ///< over all ranks and replicas, in `work_unit`
  std::string work_unit = "steps";
  std::map<std::string, double> exact{};  ///< known values of results, by name
};

/// A model may also have `std::vector<Field> fields()`, which a run writes out when it ends.
template <class M>
concept Runnable = requires(M model, Index steps, Archive& archive) {
  model.advance(steps);
  model.serialize(archive);
  { model.observe() } -> std::convertible_to<std::vector<Observable>>;
  { model.describe() } -> std::convertible_to<Description>;
};

}  // namespace ergodyn
