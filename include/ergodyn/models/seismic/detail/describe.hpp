// What tells one seismic model from another, and the memory that it takes.
#pragma once

#include <ergodyn/analysis/fingerprint.hpp>
#include <ergodyn/engines/stencil/grid.hpp>
#include <ergodyn/models/seismic/detail/plan.hpp>
#include <ergodyn/policies/detail/select.hpp>
#include <ergodyn/run/model.hpp>

namespace ergodyn::detail::seismic {

/// On one rank: an estimate, which is close unless the sources outweigh the grid.
template <class Space, class Real>
double bytes_needed(const Plan& plan, const Sources& sources, std::size_t stations) {
  double numbers = stations > 0 ? 0x1p22 : 0;
  for (std::size_t m = 0; m < plan.meshes.size(); ++m) {
    const Box box = plan.owned(m);
    const auto stored = [&](int axis) {
      return box.size[axis] + (plan.ranks.parts(axis) > 1 ? 2 * rim : 0);
    };
    const double plane = 1.0 * StencilGrid<Real, Space>::padded_row(stored(0)) * stored(1);
    numbers += plane * (box.size[2] * plan.components() + 6);
    for (int axis = 0; plan.given.absorber != Absorber::sponge && axis < 3; ++axis) {
      const double layers = 2 * plan.given.absorber_width() * plan.meshes.back().spacing[axis] /
                            plan.meshes[m].spacing[axis];
      numbers += 6 * plane * box.size[2] * std::min(1.0, layers / box.size[axis]);
    }
  }
  double bytes = sizeof(Real) * numbers + (100.0 + 72 * sizeof(Real)) *
                                              static_cast<double>(sources.points.size() + stations);
  for (const Pulse& pulse : sources.pulses) bytes += 16 * static_cast<double>(pulse.rates.size());
  return bytes;
}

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

inline std::string warnings_of(const Plan& plan) {
  std::vector<std::string> all;
  if (plan.frequency > plan.carried) {
    all.push_back(concat("the sources reach ", rounded(plan.frequency, 3),
                         " Hz, and the grid can carry ", rounded(plan.carried, 3),
                         " Hz; above that the motion is wrong, and its peaks may be too high"));
  }
  const Sampling& sampling = plan.given.sampling;
  const double nyquist = 0.5 / (static_cast<double>(sampling.every) * plan.dt);
  if (sampling.every > 1 &&
      std::min(plan.frequency, sampling.low_pass.value_or(plan.frequency)) > nyquist)
    all.push_back(concat("the samples alias what is above ", rounded(nyquist, 3),
                         " Hz; take more, or filter below that"));
  return join(all, ". Also, ");
}

inline Description describe(const Plan& plan, const Machine& machine, const char* precision,
                            const Sources& sources, const std::vector<Vector3>& stations) {
  const SeismicParameters& given = plan.given;
  Description description{.name = "seismic",
                          .machine = machine,
                          .ranks = given.ranks,
                          .work_per_step = 0,
                          .work_unit = "points",
                          .steps_per_look = 20};
  for (const Mesh& mesh : plan.meshes)
    description.work_per_step += static_cast<double>(mesh.active().cells());
  description.parameters =
      Json::Members{{"origin", join(given.origin.values, ",")},
                    {"size", join(given.size.values, ",")},
                    {"spacing", given.spacing},
                    {"vertical_spacing", given.hz()},
                    {"free_surface", given.free_surface},
                    {"absorber", absorber_names[static_cast<std::size_t>(given.absorber)]},
                    {"absorber_cells", given.absorber_width()},
                    {"dt", without_last_bits(plan.dt)},
                    {"ground_hash", hex(plan.ground.hash)},
                    {"sources", sources.points.size()},
                    {"stations", stations.size()},
                    {"points_hash", hash_of(sources, stations)},
                    {"sample_every", given.sampling.every},
                    {"precision", precision}};
  const auto add = [&](const char* name, const std::optional<double>& value) {
    if (value) description.parameters.emplace_back(name, *value);
  };
  add("coarse_below", given.coarse_below);
  add("high_pass", given.sampling.high_pass);
  add("low_pass", given.sampling.low_pass);
  if (plan.low_passed) add("band_limit", without_last_bits(plan.frequency));
  if (plan.ground.lossy) {
    add("q_highest", without_last_bits(plan.relaxation.highest()));
    add("q_reference", given.attenuation.reference);
  }
  description.constants["total_moment"] = sources.total_moment();
  description.constants["max_frequency"] = plan.frequency;
  if (plan.low_passed) {
    description.constants["origin_time"] = plan.delay;
    description.note = concat("the sources reach ", rounded(sources.highest_frequency(), 3),
                              " Hz, and are low-passed to the ", rounded(plan.frequency, 3),
                              " Hz that the grid can carry");
  }
  description.warning = warnings_of(plan);
  return description;
}

template <class Real, class Space>
void require_room(const Space& space, const Plan& plan, const char* cells, const Sources& sources,
                  const std::vector<Vector3>& stations) {
  plan.given.ranks.agree([&] {
    require_memory(space, concat(plan.cells(), ' ', cells),
                   bytes_needed<Space, Real>(plan, sources, stations.size()),
                   plan.given.ranks.size_on_node());
  });
}

/// Throws an InputError, and surveys nothing, if the memory would not hold a ground with no Q.
template <class Real, class Space>
Plan checked_plan(const Space& space, const SeismicParameters& given, const Earth& earth,
                  const Sources& sources, const std::vector<Vector3>& stations) {
  return {given, earth, sources, stations, [&](const Plan& plan) {
            require_room<Real>(space, plan, "cells, at the least,", sources, stations);
          }};
}

/// Throws an InputError if the memory is not there.
template <class Real, class Space>
Description checked_description(const Space& space, const Plan& plan, const Sources& sources,
                                const std::vector<Vector3>& stations) {
  require_room<Real>(space, plan, "cells", sources, stations);
  Description description = describe(plan, machine_of(space), name_of<Real>(), sources, stations);
  description.bytes = bytes_needed<Space, Real>(plan, sources, stations.size());
  return description;
}

}  // namespace ergodyn::detail::seismic
