// What a telescope would see of a cluster with stellar evolution: its light in projection, and the
// velocities along the line of sight. This header also counts the remnants.
//
// Each object is a spherical shell, so its projection is exact. The part of a shell of radius r
// that lies outside the projected radius R is μ = √(1 − R²/r²), the cosine of an angle from the
// line of sight, and over that part the squared velocity along the line averages as a cubic in μ.
#pragma once

#include <ergodyn/io/field.hpp>
#include <ergodyn/models/cluster/detail/stepper.hpp>

namespace ergodyn {

/// The stars of a cluster with stellar evolution, from `Cluster::census`. It counts those in
/// binaries and in encounters, and none that have escaped.
struct StellarCensus {
  Index white_dwarfs = 0;        ///< their number
  Index neutron_stars = 0;       ///< their number
  Index black_holes = 0;         ///< their number
  double black_hole_mass = 0;    ///< of all the black holes, in solar masses
  double luminosity = 0;         ///< bolometric, in solar luminosities
  double half_light_radius = 0;  ///< in projection, in parsecs; 0 if there is no light
};

namespace detail::cluster {

/// The terms of object i in the sums of a StellarCensus. It also stores the object's luminosity.
struct CensusTerms {
  enum : int { white_dwarfs, neutron_stars, black_holes, black_hole_mass, luminosity, count };

  Objects objects;
  const StarRecord* records;
  double time;
  double* luminosities;

  KOKKOS_FUNCTION Array<double, count> operator()(Index i) const {
    Array<double, count> terms{};
    for (const Index star : objects.star_ids(i).values) {
      if (star < 0) continue;
      const StarRecord& record = records[star];
      terms[white_dwarfs] += record.type == StellarType::white_dwarf ? 1 : 0;
      terms[neutron_stars] += record.type == StellarType::neutron_star ? 1 : 0;
      terms[black_holes] += record.type == StellarType::black_hole ? 1 : 0;
      terms[black_hole_mass] += record.type == StellarType::black_hole ? record.mass : 0;
      terms[luminosity] += record.luminosity_at(time);
    }
    luminosities[i] = terms[luminosity];
    return terms;
  }
};

/// The light of object i in each of some adjacent rings on the sky, and then that light times its
/// squared velocity along the line of sight.
struct RingTerms {
  static constexpr int rings = 8;

  Objects objects;
  const double* luminosities;
  Array<double, rings + 1> edges;  ///< in ascending order

  KOKKOS_FUNCTION Array<double, 2 * rings> operator()(Index i) const {
    const double u = 1 / objects(i, radius);
    const double across = objects(i, v_t) * objects(i, v_t) / 2;
    const double excess = (objects(i, v_r) * objects(i, v_r) - across) / 3;
    const auto cosine = [u](double edge) {
      return math::sqrt(math::max(0.0, 1 - edge * u * (edge * u)));
    };
    Array<double, 2 * rings> terms{};
    double a = cosine(edges[0]);
    ERGODYN_UNROLL
    for (int k = 0; k < rings; ++k) {
      const double b = cosine(edges[k + 1]);
      terms[k] = luminosities[i] * (a - b);
      terms[rings + k] = terms[k] * (across + excess * (a * a + a * b + b * b));
      a = b;
    }
    return terms;
  }
};

/// Counts the stars of a stepper that has stellar evolution, and then projects their light. It uses
/// Storage::scratch for as long as it lives.
template <class Stepper>
class Projection {
 public:
  explicit Projection(Stepper& stepper)
      : stepper_(stepper),
        units_(stepper.stellar->units),
        luminosities_(std::get<0>(stepper.storage.scratch.template arrays<double>(
            stepper.space(), stepper.storage.count))),
        sums_(
            stepper.sum_of(label, stepper.storage.count,
                           CensusTerms{stepper.storage.objects(), stepper.stellar->table().records,
                                       stepper.stellar->time, luminosities_})) {}

  StellarCensus census() {
    return {std::llround(sums_[CensusTerms::white_dwarfs]),
            std::llround(sums_[CensusTerms::neutron_stars]),
            std::llround(sums_[CensusTerms::black_holes]),
            sums_[CensusTerms::black_hole_mass],
            sums_[CensusTerms::luminosity],
            sums_[CensusTerms::luminosity] > 0 ? half_light_radius() : 0};
  }

  /// The fields `surface_brightness` and `velocity_dispersion`, in 64 bins of log₁₀ (R / pc).
  std::vector<Field> profiles() {
    constexpr Index bins = 8 * RingTerms::rings;
    constexpr double lowest = -3.4;
    constexpr double width = 0.1;
    const Field::Axis axis{"log_projected_radius", bins, lowest, lowest + width * bins};
    Field brightness{"surface_brightness", {axis}, {}};
    Field dispersion{"velocity_dispersion", {axis}, {}};
    for (Index first = 0; first < bins; first += RingTerms::rings) {
      Edges edges = edges_from(lowest + width * static_cast<double>(first), width);
      const auto sums = ring_sums(edges);
      for (int k = 0; k < RingTerms::rings; ++k) {
        const double area = math::pi * (edges[k + 1] * edges[k + 1] - edges[k] * edges[k]);
        brightness.values.push_back(sums[k] / area);
        dispersion.values.push_back(
            sums[k] > 0 ? units_.speed() * std::sqrt(sums[RingTerms::rings + k] / sums[k]) : 0);
      }
    }
    return {brightness, dispersion};
  }

 private:
  using Edges = Array<double, RingTerms::rings + 1>;
  static constexpr const char* label = "ergodyn::cluster::projection";

  /// Edges in parsecs that start at 10 to the power `lowest`, and are `width` decades apart.
  static Edges edges_from(double lowest, double width) {
    Edges edges{};
    for (int k = 0; k <= RingTerms::rings; ++k) edges[k] = std::pow(10.0, lowest + width * k);
    return edges;
  }

  Array<double, 2 * RingTerms::rings> ring_sums(Edges edges) {
    for (double& edge : edges.values) edge /= units_.length;
    return stepper_.sum_of(label, stepper_.storage.count,
                           RingTerms{stepper_.storage.objects(), luminosities_, edges});
  }

  /// Divides the ring that holds the median of the light a few times, and interpolates in the last.
  double half_light_radius() {
    constexpr int rounds = 3;
    double lowest = std::log10(units_.length) - 5;
    double width = 8;                                    // in decades
    double wanted = sums_[CensusTerms::luminosity] / 2;  // the light that is still to be passed
    double in_ring = 0;
    for (int round = 0; round < rounds; ++round) {
      width /= RingTerms::rings;
      Edges edges = edges_from(lowest, width);
      if (wanted == sums_[CensusTerms::luminosity] / 2) edges[0] = 0;
      const auto sums = ring_sums(edges);
      int k = 0;
      for (; k + 1 < RingTerms::rings && sums[k] < wanted; ++k) wanted -= sums[k];
      lowest += width * k;
      in_ring = sums[k];
    }
    return std::pow(10.0, lowest + width * (in_ring > wanted ? wanted / in_ring : 1));
  }

  Stepper& stepper_;
  ClusterUnits units_;
  double* luminosities_;
  Array<double, CensusTerms::count> sums_;
};

}  // namespace detail::cluster
}  // namespace ergodyn
