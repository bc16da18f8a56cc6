// The driver that ergodyn-su2 and ergodyn-su3 share. driver.cpp holds all that does not depend on
// the model's type, and is compiled once. A program supplies the types, through models.hpp.
#pragma once

#include <ergodyn/driver.hpp>
#include <ergodyn/engines/gauge/parameters.hpp>
#include <ergodyn/io/write_job.hpp>

namespace gauge_driver {

using namespace ergodyn;

/// A gauge theory of any type, with what RecordedGauge and StoredGauge need of it.
struct AnyGauge : AnyModel {
  std::function<Index()> step;
  std::function<void(const std::filesystem::path&)> save;
  std::function<WriteJob(const std::filesystem::path&)> save_later;
  std::function<void(const std::filesystem::path&)> load;
};

/// The functions of one type of model, on one backend.
struct ModelType {
  std::function<Description(const GaugeParameters&)> validate;
  std::function<Index(const GaugeParameters&)> max_batch_size;
  /// Builds a model from each set of parameters. Several models share a batch.
  std::function<std::vector<AnyGauge>(const std::vector<GaugeParameters>&)> make;
};

/// A gauge group that a program offers.
struct GroupChoice {
  std::string name;   ///< the value of --group
  std::string title;  ///< as in "SU(2)"
  int colours;        ///< of its gauge files; 0 if it has none
  /// Returns the type that --layout and --precision select on a backend. Kokkos must have started.
  ModelType (*model_type)(const std::string& backend, const driver::Flags& flags);
};

/// What sets one program apart.
struct GaugeProgram {
  std::string name;
  std::string about;
  std::string examples;
  double beta;                      ///< the default of --beta
  std::vector<GroupChoice> groups;  ///< the first is the default
};

/// The whole of a program's `main`.
int main(const GaugeProgram& program, int argc, char** argv);

}  // namespace gauge_driver
