// A one-dimensional velocity model whose material varies linearly between given depths, as in the
// reference models PREM, IASP91 and ak135.
#pragma once

#include <ergodyn/models/seismic/earth.hpp>

namespace ergodyn {

/// The material at one depth.
struct DepthSample {
  double depth;  ///< in m
  Rock rock;     ///< the material there
};

/// A flat Earth that is linear in depth between `samples`, which are listed from the top down. Two
/// samples at one depth make a discontinuity. The first material also extends upward without limit,
/// and the last downward.
///
/// Throws an InputError if a material is invalid, if a depth decreases, or if a fluid grades into a
/// solid with no discontinuity.
inline Earth graded_earth(std::vector<DepthSample> samples) {
  require(!samples.empty(), "there are no depths");
  for (std::size_t k = 0; k < samples.size(); ++k) {
    const auto& [depth, rock] = samples[k];
    const DepthSample& above = samples[k > 0 ? k - 1 : 0];
    require(std::abs(depth) < 1e9, "the depth ", depth, " m is in no planet");
    require(rock.problem().empty(), "at the depth ", depth, " m, ", rock.problem());
    require(depth >= above.depth, "the depth ", depth, " m follows ", above.depth,
            " m; depths must not decrease");
    require(depth == above.depth || (rock.vs == 0) == (above.rock.vs == 0), "between the depths ",
            above.depth, " and ", depth,
            " m a fluid grades into a solid; repeat the depth at which they meet");
  }
  const auto interpolate = [all = std::move(samples)](const Vector3& at) {
    const auto is_above = [](double z, const DepthSample& sample) { return z < sample.depth; };
    const auto below = std::upper_bound(all.begin(), all.end(), at[2], is_above);
    if (below == all.begin()) return all.front().rock;
    if (below == all.end()) return all.back().rock;
    const double fraction = (at[2] - below[-1].depth) / (below->depth - below[-1].depth);
    const auto mix = [&](double Rock::*property) {
      const double a = below[-1].rock.*property;
      const double b = below->rock.*property;
      // Next to an infinite Q, it is the loss 1/Q that varies linearly.
      return std::isfinite(a + b) ? std::lerp(a, b, fraction)
                                  : 1 / std::lerp(1 / a, 1 / b, fraction);
    };
    return Rock{mix(&Rock::vp), mix(&Rock::vs), mix(&Rock::density), mix(&Rock::qp),
                mix(&Rock::qs)};
  };
  return {.rock_at = interpolate, .flat = true};
}

}  // namespace ergodyn
