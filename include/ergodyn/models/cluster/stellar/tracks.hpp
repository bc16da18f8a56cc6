// A table of single stars' evolutionary tracks, and its interpolation on the device. fits.hpp fills
// such a table from published fits, and track_file.hpp reads one from a file.
#pragma once

#include <ergodyn/analysis/fingerprint.hpp>
#include <ergodyn/io/json.hpp>
#include <ergodyn/models/cluster/stellar/detail/interpolated_star.hpp>
#include <ergodyn/primitives/buffer.hpp>

#include <optional>

namespace ergodyn {
namespace detail::stellar {

/// What the host knows of a table. It is trivially copyable, so that a kernel can capture it.
struct TableSummary {
  double min_mass = 0;
  double max_mass = 0;
  double metallicity = 0;  ///< 0 unless the table is that of fitted_tracks
  char hash[17] = {};      ///< 16 hexadecimal digits and a null

  Json::Members describe() const {
    if (metallicity > 0) return {{"metallicity", metallicity}};
    return {{"tracks_hash", std::string(hash)}};
  }
};

}  // namespace detail::stellar

/// A table of tracks in the memory of `Space`, which gives the state of a star of any mass at any
/// age. Get it from StellarTracks::on and capture it by value; copies share the memory.
///
/// A star is interpolated between the two neighbouring tracks, in log mass and at equal phase.
/// Outside the table's range it follows the end track, with all masses scaled in proportion.
template <ExecutionSpace Space>
class DeviceTracks {
 public:
  /// The state at `age`, in Myr from 0 on, of a star of `initial_mass`, in solar masses above 0.
  ///
  /// From one `next_age` to the next, the mass falls by at most 1%, and the radius and the
  /// luminosity change by at most 10%. Those ages include each change of type, the largest radius,
  /// the last living state and the lifetime. A remnant's `next_age` is infinite.
  KOKKOS_FUNCTION StellarState operator()(double initial_mass, double age) const {
    return star(initial_mass).at(age);
  }

  /// The first age, in Myr, at which a star of `initial_mass` is a remnant.
  KOKKOS_FUNCTION double lifetime(double initial_mass) const {
    return star(initial_mass).lifetime();
  }

  /// The initial mass of the lightest track, in solar masses.
  double min_mass() const { return summary_.min_mass; }
  /// The initial mass of the heaviest track, in solar masses.
  double max_mass() const { return summary_.max_mass; }
  /// The same as StellarTracks::describe.
  Json::Members describe() const { return summary_.describe(); }

 private:
  friend class StellarTracks;

  KOKKOS_FUNCTION detail::stellar::InterpolatedStar star(double initial_mass) const {
    const detail::stellar::TrackPair* const pairs = pairs_.data();
    const int tracks = static_cast<int>(pairs_.extent(0) + 1) / 2;
    const Index k = detail::stellar::last_where(
        tracks, [&](Index j) { return pairs[2 * j].light_mass <= initial_mass; });
    const bool is_between = k + 1 < tracks && initial_mass > pairs[2 * k].light_mass;
    return {pairs[2 * k + (is_between ? 1 : 0)], knots_.data(), peaks_.data(), initial_mass};
  }

  /// Pair 2k is track k with itself, and pair 2k + 1 is track k with track k + 1.
  Buffer<detail::stellar::TrackPair, Space> pairs_;
  Buffer<detail::stellar::TrackKnot, Space> knots_;
  Buffer<detail::stellar::RadiusPeak, Space> peaks_;
  detail::stellar::TableSummary summary_;
};

/// A table of evolutionary tracks of single stars, on the host.
class StellarTracks {
 public:
  /// Takes one or more tracks, in any order. Throws an InputError that names the track and the
  /// cause if a track is invalid (see StellarTrack), or if two have the same initial mass.
  explicit StellarTracks(std::vector<StellarTrack> tracks) : tracks_(std::move(tracks)) {
    require(!tracks_.empty(), "a table of stellar tracks needs at least one track");
    for (const StellarTrack& track : tracks_) track.validate();
    std::ranges::sort(tracks_, {}, &StellarTrack::initial_mass);
    for (std::size_t k = 1; k < tracks_.size(); ++k) {
      require(tracks_[k].initial_mass > tracks_[k - 1].initial_mass,
              "two tracks have the initial mass ", tracks_[k].initial_mass);
    }
    summary_.min_mass = tracks_.front().initial_mass;
    summary_.max_mass = tracks_.back().initial_mass;
    hash_of(tracks_).copy(summary_.hash, sizeof(summary_.hash) - 1);
  }

  /// The tracks, in order of initial mass.
  const std::vector<StellarTrack>& tracks() const { return tracks_; }
  /// The initial mass of the lightest track, in solar masses.
  double min_mass() const { return summary_.min_mass; }
  /// The initial mass of the heaviest track, in solar masses.
  double max_mass() const { return summary_.max_mass; }

  /// The metallicity of the table of fitted_tracks, and nothing for any other.
  std::optional<double> metallicity() const {
    return summary_.metallicity > 0 ? std::optional(summary_.metallicity) : std::nullopt;
  }

  /// The entry that identifies the table among a run's parameters: `metallicity` for the table of
  /// fitted_tracks, and otherwise `tracks_hash`, which ignores the last bits of the numbers.
  Json::Members describe() const { return summary_.describe(); }

  /// Prepares the table for interpolation, copies it to the memory of `space`, and waits for the
  /// copy. Call it once, and keep the result.
  template <ExecutionSpace Space>
  DeviceTracks<Space> on(const Space& space) const {
    detail::stellar::PairedTracks paired;
    for (std::size_t k = 0; k + 1 < 2 * tracks_.size(); ++k)
      paired.add(tracks_[k / 2], tracks_[(k + 1) / 2]);
    DeviceTracks<Space> device;
    device.pairs_ = to_buffer(space, "ergodyn::stellar::pairs", paired.pairs);
    device.knots_ = to_buffer(space, "ergodyn::stellar::knots", paired.knots);
    device.peaks_ = to_buffer(space, "ergodyn::stellar::peaks", paired.peaks);
    device.summary_ = summary_;
    return device;
  }

 private:
  friend StellarTracks fitted_tracks(double metallicity);

  /// Ages go in as logarithms, or the lifetimes of dwarfs would hide a change to a massive star.
  static std::string hash_of(const std::vector<StellarTrack>& tracks) {
    detail::Fingerprint hash;
    for (const StellarTrack& track : tracks) {
      hash.add("mass", {track.initial_mass});
      for (const TrackRow& row : track.rows) {
        hash.add("age", {std::log1p(row.age)});
        hash.add("type", {static_cast<double>(row.type)});
        hash.add("mass", {row.mass, row.type == StellarType::giant ? row.core_mass : 0});
        if (is_remnant(row.type)) {
          hash.add("kick", {row.kick});
        } else {
          hash.add("surface", {std::log(row.radius), std::log(row.luminosity)});
        }
      }
    }
    return hash.text();
  }

  std::vector<StellarTrack> tracks_;
  detail::stellar::TableSummary summary_;
};

}  // namespace ergodyn
