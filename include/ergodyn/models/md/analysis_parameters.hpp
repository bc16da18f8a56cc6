// MdAnalysis: which analyses of molecular dynamics to make, and how often to sample them.
#pragma once

#include <ergodyn/engines/pair_forces/system.hpp>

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

}  // namespace ergodyn
