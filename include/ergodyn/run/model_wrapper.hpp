// A base class for a model that adds something to another model, such as the writing of a
// trajectory. RecordedMd, RecordedSeismic and RecordedCluster are built on it. AnyModel and
// Ensemble use it to call the functions that a model may lack.
#pragma once

#include <ergodyn/run/model.hpp>
#include <ergodyn/run/options.hpp>

namespace ergodyn {
namespace detail {

template <class M>
concept HasFields = requires(M& model) {
  model.fields();
};

}  // namespace detail

/// Forwards every function of Runnable, the optional ones included, to the wrapped model. A derived
/// class redefines those that it adds to.
/// @tparam Model the model's type, which the wrapper then owns, or a reference to a model
template <class Model>
class ModelWrapper {
 public:
  /// Takes over an rvalue, or refers to an lvalue.
  explicit ModelWrapper(Model&& model) : model_(std::forward<Model>(model)) {}

  /// Advances the wrapped model.
  void advance(Index steps) { model_.advance(steps); }
  /// Saves, loads or hashes the wrapped model's state.
  void serialize(Archive& archive) { model_.serialize(archive); }
  /// Returns the wrapped model's observables.
  std::vector<Observable> observe() { return model_.observe(); }
  /// Tells the wrapped model whether to skip its costly measurements, if it has that function.
  void skip_costly_measurements([[maybe_unused]] bool skip) {
    if constexpr (requires { model_.skip_costly_measurements(skip); })
      model_.skip_costly_measurements(skip);
  }
  /// Returns the wrapped model's description.
  Description describe() { return model_.describe(); }
  /// Returns the wrapped model's fields, if it has that function.
  std::vector<Field> fields() requires detail::HasFields<Model> { return model_.fields(); }
  /// Returns the wrapped model's results that are no series, if it has any.
  std::vector<Result> findings() {
    std::vector<Result> results;
    if constexpr (requires { model_.findings(); }) results = model_.findings();
    return results;
  }
  /// Returns the wrapped model's warning, or an empty text.
  std::string warning() {
    std::string text;
    if constexpr (requires { model_.warning(); }) text = model_.warning();
    return text;
  }
  /// Returns the step at which the wrapped model has ended by itself, if it has.
  std::optional<Index> ended_at() {
    std::optional<Index> step;
    if constexpr (requires { model_.ended_at(); }) step = model_.ended_at();
    return step;
  }
  /// Lets the wrapped model open its files, if it has that function.
  void open([[maybe_unused]] const RunOptions& options) {
    if constexpr (requires { model_.open(options); }) model_.open(options);
  }

 protected:
  /// The wrapped model.
  Model& model() { return model_; }
  /// The wrapped model.
  const std::remove_reference_t<Model>& model() const { return model_; }

 private:
  Model model_;
};

}  // namespace ergodyn
