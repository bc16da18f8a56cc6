// Builds a seismic model's Description: the parameters and hashes that identify it in a summary or
// on a resume, its constant results and warnings, and the memory that it needs. The check of that
// memory is here too.
#pragma once

#include <ergodyn/analysis/fingerprint.hpp>
#include <ergodyn/engines/stencil/detail/policies.hpp>
#include <ergodyn/models/seismic/detail/plan.hpp>
#include <ergodyn/models/seismic/detail/sloped_update.hpp>

namespace ergodyn::detail::seismic {

/// Estimates the device memory that this rank needs. The estimate is close unless the sources take
/// more memory than the grid.
template <class Space, class Real, class LayoutTag>
double bytes_needed(const Plan& plan, const Sources& sources) {
  using Grid = StencilGrid<Real, Space, Layout<LayoutTag>>;
  const std::size_t stations = plan.stations.size();
  // The count of stored Reals starts with the stations' sample buffer.
  double numbers = stations > 0 ? 0x1p22 : 0;
  for (std::size_t m = 0; m < plan.meshes.size(); ++m) {
    const Box box = plan.owned(m);
    const auto stored = [&](int axis) {
      return box.size[axis] + (plan.ranks.parts(axis) > 1 ? 2 * stencil_radius : 0);
    };
    const double plane = 1.0 * Grid::padded_row(stored(0)) * stored(1);
    numbers +=
        plane * static_cast<double>(box.size[2] * Grid::elements_per_cell(plan.components()) + 6);
    if (m == 0 && plan.terrain) numbers += Metric<Real>::components * plane;
    for (int axis = 0; plan.parameters.absorber == Absorber::cpml && axis < 3; ++axis) {
      const double layers = 2 * plan.parameters.absorber_width() *
                            plan.meshes.back().spacing[axis] / plan.meshes[m].spacing[axis];
      numbers += 6 * plane * box.size[2] * std::min(1.0, layers / box.size[axis]);
    }
  }
  double bytes = sizeof(Real) * numbers + (100.0 + 72 * sizeof(Real)) *
                                              static_cast<double>(sources.points.size() + stations);
  // Each map of an oscillator's response has seven doubles for a cell of the top.
  const double maps = static_cast<double>(plan.parameters.periods.size()) +
                      (plan.parameters.peak_displacement ? 1 : 0);
  bytes += 56 * maps * plan.owned(0).size[0] * plan.owned(0).size[1];
  for (const Pulse& pulse : sources.pulses) bytes += 16 * static_cast<double>(pulse.rates.size());
  return bytes;
}

/// The hash that a resume compares to detect changed sources or stations.
inline std::string hash_of(const Sources& sources, const std::vector<Vector3>& stations) {
  Fingerprint all;
  for (const PointSource& point : sources.points) {
    all.add("place", point.at.values);
    all.add("force", point.force.values);
    all.add("moment", point.moment.values);
    all.add("delay", {point.delay});
    all.add("pulse", {1.0 * point.pulse});
  }
  for (const Pulse& pulse : sources.pulses) {
    all.add("width", {pulse.width});
    all.add("rate", pulse.rates);
  }
  for (const Vector3& station : stations) all.add("station", station.values);
  return all.text();
}

/// Warns of sources that the grid does not resolve, and of aliased seismograms. Empty if all is
/// well.
inline std::string warnings_of(const Plan& plan) {
  std::vector<std::string> all;
  if (plan.frequency > plan.max_frequency) {
    all.push_back(concat("the sources reach ", rounded(plan.frequency, 3),
                         " Hz, and the grid can carry ", rounded(plan.max_frequency, 3),
                         " Hz; above that the motion is wrong, and its peaks may be too high"));
  }
  const Sampling& sampling = plan.parameters.sampling;
  const double nyquist = 0.5 / (static_cast<double>(sampling.every) * plan.dt);
  if (sampling.every > 1 &&
      std::min(plan.frequency, sampling.low_pass.value_or(plan.frequency)) > nyquist)
    all.push_back(concat("the seismograms alias frequencies above ", rounded(nyquist, 3),
                         " Hz; decimate less, or low-pass below that frequency"));
  return join(all, ". Also, ");
}

/// Returns bytes_needed(), or throws an InputError on all ranks if any lacks that much memory.
/// `cells` follows the cell count in the message. Collective.
template <class Real, class LayoutTag, class Space>
double require_room(const Space& space, const Plan& plan, const Sources& sources,
                    const char* cells) {
  const Communicator& ranks = plan.parameters.ranks;
  const double bytes = bytes_needed<Space, Real, LayoutTag>(plan, sources);
  ranks.agree(
      [&] { require_memory(space, concat(plan.cells(), cells), bytes, ranks.size_on_node()); });
  return bytes;
}

/// Describes the model, and throws an InputError if it does not fit in memory. Collective.
template <class Real, class ReducerTag, class LayoutTag, class Space>
Description describe(const Space& space, const Plan& plan, const Sources& sources) {
  const SeismicParameters& parameters = plan.parameters;
  Description description{.name = "seismic",
                          .machine = machine_of(space),
                          .ranks = parameters.ranks,
                          .work_per_step = 0,
                          .work_unit = "points",
                          .steps_per_look = 20};
  description.bytes = require_room<Real, LayoutTag>(space, plan, sources, " cells");
  for (const Mesh& mesh : plan.meshes)
    description.work_per_step += static_cast<double>(mesh.active().cells());
  // Record the values in use, so that a resumed run compares those and not the defaults.
  SeismicParameters used = parameters;
  used.vertical_spacing = parameters.dz();
  used.absorber_cells = parameters.absorber_width();
  used.dt = without_last_bits(plan.dt);
  description = with_parameters(std::move(description), used);
  const auto add = [&](const char* name, const auto& value) {
    description.parameters.emplace_back(name, value);
  };
  add("ground_hash", hex(plan.material.hash));
  if (plan.terrain) add("topography_hash", hex(plan.terrain->hash()));
  add("sources", sources.points.size());
  add("stations", plan.stations.size());
  add("points_hash", hash_of(sources, plan.stations));
  add("sample_every", parameters.sampling.every);
  add("precision", name_of<Real>());
  if (plan.low_passed_sources) add("band_limit", without_last_bits(plan.frequency));
  if (parameters.sampling.motion != GroundMotion::velocity)
    add("motion", ground_motion_names[static_cast<std::size_t>(parameters.sampling.motion)]);
  if (parameters.peak_displacement) add("peak_displacement", true);
  if (!parameters.periods.empty()) add("periods", join(parameters.periods, ","));
  if (plan.material.lossy) {
    add("q_highest", without_last_bits(plan.relaxation.highest()));
    add("q_reference", parameters.attenuation.reference);
  }
  description.constants["total_moment"] = sources.total_moment();
  description.constants["max_frequency"] = plan.frequency;
  if (plan.low_passed_sources) {
    description.constants["origin_time"] = plan.source_delay;
    description.note =
        concat("the sources reach ", rounded(sources.highest_frequency(), 3),
               " Hz, and are low-passed to the ", rounded(plan.frequency, 3),
               plan.frequency == parameters.max_frequency ? " Hz that was asked for"
                                                          : " Hz that the grid can carry");
  }
  description.warning = warnings_of(plan);
  return stencil::with_policies<ReducerTag, LayoutTag>(std::move(description));
}

/// Builds the Plan. Before a long survey of the velocity model, it throws an InputError if even a
/// grid without attenuation would not fit in memory.
template <class Real, class Space>
Plan checked_plan(const Space& space, const SeismicParameters& parameters, const Earth& earth,
                  const Sources& sources, const std::vector<Vector3>& stations) {
  return {parameters, earth, sources, stations, [&](const Plan& plan) {
            require_room<Real, SoA>(space, plan, sources, " cells, at the least,");
          }};
}

}  // namespace ergodyn::detail::seismic
