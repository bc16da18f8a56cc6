// The evolutionary tracks that ergodyn ships, computed on the host from published fits.
// docs/models/stellar-evolution.md gives the sources, the accuracy and the limits.
#pragma once

#include <ergodyn/models/cluster/stellar/detail/fitted_life.hpp>
#include <ergodyn/models/cluster/stellar/tracks.hpp>

namespace ergodyn {

/// Tracks of single stars from 0.08 to 300 solar masses, with winds, remnants and natal kicks.
///
/// @param metallicity the mass fraction Z of metals, from 0.0001 to 0.03; the Sun's is 0.02
/// @throws InputError if the metallicity is outside that range
inline StellarTracks fitted_tracks(double metallicity) {
  constexpr double min_mass = 0.08;
  constexpr double max_mass = 300;
  constexpr int intervals = 170;          // so that neighbouring masses differ by 5%
  constexpr double finest_ratio = 1.002;  // of neighbouring masses, where the stars' fate changes
  require_within("metallicity", metallicity, 0.0001, 0.03);

  using detail::stellar::FittedLife;
  const detail::stellar::Landmarks fits(metallicity);
  std::vector<FittedLife> lives{{fits, min_mass}};
  for (int k = 1; k <= intervals; ++k) {
    const double share = static_cast<double>(k) / intervals;
    lives.emplace_back(fits, max_mass * std::pow(min_mass / max_mass, 1 - share));
  }
  for (std::size_t k = 1; k < lives.size();) {
    const double light = lives[k - 1].track().initial_mass;
    const double heavy = lives[k].track().initial_mass;
    if (heavy < finest_ratio * light || lives[k].resembles(lives[k - 1])) {
      ++k;
    } else {
      lives.emplace(lives.begin() + static_cast<Index>(k), fits, std::sqrt(light * heavy));
    }
  }

  std::vector<StellarTrack> tracks;
  tracks.reserve(lives.size());
  for (const FittedLife& life : lives) tracks.push_back(life.track());
  StellarTracks table(std::move(tracks));
  table.summary_.metallicity = metallicity;
  return table;
}

}  // namespace ergodyn
