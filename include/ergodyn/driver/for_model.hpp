// The short way to a command-line program: from a struct of declared parameters, and a function
// that builds the model.
#pragma once

#include <ergodyn/driver/parameters.hpp>
#include <ergodyn/driver/plan.hpp>
#include <ergodyn/run/model_wrapper.hpp>

namespace ergodyn::driver {
namespace detail {

/// Adds the declared parameters, and their ranks, to a model's description. A resumed run must
/// then keep them, even if the model does not list them itself.
template <class Model, class Parameters>
class WithParameters : public ModelWrapper<Model> {
 public:
  WithParameters(Model&& model, const Parameters& parameters)
      : ModelWrapper<Model>(std::move(model)), parameters_(parameters) {}

  Description describe() {
    Description description = with_parameters(this->model().describe(), parameters_);
    if constexpr (requires { parameters_.ranks; }) description.ranks = parameters_.ranks;
    return description;
  }

 private:
  Parameters parameters_;
};

}  // namespace detail

/// The defaults of a program's --steps, --warmup and --measure-every.
struct RunLength {
  Index steps = 1000;        ///< the length of the run, with the warm-up
  Index warmup = 0;          ///< the step at which the averages start
  Index measure_every = 10;  ///< the steps between rows of the series
};

/// Returns a program for `driver::main`, with a flag and an entry in the summary for each declared
/// parameter.
///
/// Each point's model is built once before any run starts, so that its own checks of the input
/// come first too. If the parameters have a `Communicator ranks`, it gets the launcher's ranks;
/// otherwise the program refuses to run as several.
/// @param name     the program's name
/// @param about    one sentence for the top of --help
/// @param defaults the parameters that hold where no flag is given
/// @param make     `make(space, parameters)` returns a Runnable model on that execution space
/// @param length   the default length of a run
template <DeclaredParameters Parameters, class Make>
Driver for_model(const std::string& name, const std::string& about, const Parameters& defaults,
                 const Make& make, const RunLength& length = {}) {
  const std::vector<Flag> length_flags{
      {"steps", "N", concat(length.steps), "the length of the run, with the warm-up"},
      {"warmup", "N", concat(length.warmup), "the step at which the averages start"}};
  const auto make_plan = [=](const Flags& flags, const Context& context) {
    Parameters base = read_parameters(defaults, flags);
    if constexpr (requires { base.ranks = context.ranks; }) {
      base.ranks = context.ranks;
    } else {
      require(context.ranks.size() == 1, "this model runs on one rank; use threads, or a GPU");
    }
    const auto model_at = [base, make, backend = context.backend](const ScanPoint& point) {
      const Parameters parameters = at_point(base, point);
      check_parameters(parameters);
      return with_backend(backend, [&](auto space) {
        using Model = decltype(make(space, parameters));
        return AnyModel(
            detail::WithParameters<Model, Parameters>(make(space, parameters), parameters));
      });
    };
    Plan plan{flags.count("steps"), flags.count("warmup"), scan_axes(base, flags)};
    plan.check = [model_at](const ScanPoint& point) {
      return Forecast{model_at(point).describe()};
    };
    plan.models = ScanModels::one_by_one(model_at);
    plan.measure_every = length.measure_every;
    return plan;
  };
  return {name, about, "", flags_of(defaults) + length_flags, make_plan};
}

}  // namespace ergodyn::driver
