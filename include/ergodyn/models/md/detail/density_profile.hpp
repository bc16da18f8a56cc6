// The number density across an interface, for all atoms and for each type, and the surface tension.
// A slab may drift along a periodic axis, so each sample is shifted to put it in the middle.
#pragma once

#include <ergodyn/models/md/detail/sampled_atoms.hpp>
#include <ergodyn/primitives/histogram.hpp>

namespace ergodyn::detail::md_analysis {

/// The tension of each of a slab's two interfaces, from the pressure tensor of the whole box; see
/// Kirkwood and Buff, "The statistical mechanical theory of surface tension".
inline double surface_tension(const PeriodicBox& box, int axis, const Array<double, 6>& p) {
  const Vector3 n = unit_vector(box.reciprocal_edge(axis));
  const double normal = p[0] * n[0] * n[0] + p[1] * n[1] * n[1] + p[2] * n[2] * n[2] +
                        2 * (p[3] * n[0] * n[1] + p[4] * n[0] * n[2] + p[5] * n[1] * n[2]);
  const double tangential = (p[0] + p[1] + p[2] - normal) / (box.dimensions - 1);
  return box.width(axis) / 2 * (normal - tangential);
}

/// An atom's term of the longest density wave along the axis. A segment is a curve of Groups.
struct LongestWaveTerms {
  const Vector3* fractional;
  const std::uint8_t* types;
  int axis;

  KOKKOS_FORCEINLINE_FUNCTION Array<double, 2> operator()(Index curve, Index i) const {
    if (curve > 0 && types[i] + 1 != curve) return {};
    const Phase<double> phase = math::sincos(2 * math::pi * fractional[i].values[axis]);
    return {phase.cos, phase.sin};
  }
};

/// An atom's bin, in [group][layer], or −1 if it lies outside all layers.
struct LayerOfAtom {
  const Vector3* fractional;
  const std::uint8_t* types;  ///< null if there is one group
  int axis;
  bool periodic;
  double start;  ///< the fractional coordinate at which the first layer starts
  double layers_per_edge;
  Index layers;

  KOKKOS_FUNCTION Index operator()(Index i) const {
    const double s = fractional[i].values[axis] - start;
    const double layer = (periodic ? s - ::floor(s) : s) * layers_per_edge;
    if (!periodic && !(layer >= 0 && layer < static_cast<double>(layers))) return -1;
    return (types != nullptr ? types[i] * layers : 0) +
           math::min(static_cast<Index>(layer), layers - 1);
  }
};

template <class Space>
class DensityProfile {
 public:
  DensityProfile(const Space& space, const AtomBlock& block, const Geometry& geometry)
      : groups_(block),
        axis_(*geometry.normal),
        layers_in_box_(static_cast<Index>(
            std::min(std::ceil(layers_per_spacing * geometry.box.width(axis_) / geometry.spacing),
                     max_layers_in_box))),
        margin_(geometry.box.open[axis_] ? layers_in_box_ : 0),
        counts_(zeros<Index>(space, kernel_label, std::ssize(groups_.sizes) * layers())) {}

  /// Adds a sample from the fractional coordinates. Waits for the instance.
  void sample(SampledAtoms<Space>& atoms) {
    const bool periodic = margin_ == 0;
    const auto per_edge = static_cast<double>(layers_in_box_);
    const double start = periodic ? slab_centre(atoms) - 0.5 : -1;
    atoms.batch.launch();
    histogram(
        atoms.space, kernel_label, atoms.count,
        LayerOfAtom{atoms.fractional.data(), groups_.curves() > 1 ? atoms.types.data() : nullptr,
                    axis_, periodic, start, per_edge, layers()},
        counts_, workspace_);
    std::vector<Index> counts = to_vector(atoms.space, counts_);
    atoms.ranks.sum(counts);
    const auto length = to_size(layers());
    std::vector<double> curves(groups_.curves() * length);
    for (std::size_t k = 0; k < counts.size(); ++k) {
      const double density = static_cast<double>(counts[k]) * per_edge / atoms.box.volume();
      curves[k % length] += density;
      if (groups_.curves() > 1) curves[length + k] = density;
    }
    densities_.add(curves);
    const Vector3 normal = unit_vector(atoms.box.reciprocal_edge(axis_));
    extent_.add(std::array{dot(atoms.box.origin, normal), atoms.box.width(axis_)});
  }

  /// Leaves out the layers beyond an open box that no atom has reached.
  ResultTable table() const {
    ResultTable table{{"position"}};
    for (std::size_t c = 0; c < groups_.curves(); ++c)
      add_columns(table, Groups::name("density", c));
    Index first = 0;
    Index end = layers();
    while (first < margin_ && densities_[to_size(first)].value == 0) ++first;
    while (end > layers() - margin_ && densities_[to_size(end - 1)].value == 0) --end;
    const double origin = extent_[0].value;
    const double thickness = extent_[1].value / static_cast<double>(layers_in_box_);
    for (Index layer = first; layer < end; ++layer) {
      table.rows.push_back({origin + (static_cast<double>(layer - margin_) + 0.5) * thickness});
      for (std::size_t c = 0; c < groups_.curves(); ++c)
        add_cells(table, densities_[c * to_size(layers()) + to_size(layer)]);
    }
    return table;
  }

  void serialize(Archive& archive) {
    archive.value("slab_curve", slab_curve_);
    archive.part("densities", densities_);
    archive.part("extent", extent_);
  }

 private:
  static constexpr double layers_per_spacing = 10;
  static constexpr double max_layers_in_box = 2048;

  Index layers() const { return layers_in_box_ + 2 * margin_; }

  /// The fractional coordinate of the slab's centre, from the phase of the longest density wave.
  /// The first sample decides which atoms make the slab: all of them, or one type of a mixture
  /// that has separated. Without a clear wave, the box's own centre is kept.
  double slab_centre(SampledAtoms<Space>& atoms) {
    constexpr double min_structure_factor = 10;  // an ideal gas has 1
    const auto waves =
        atoms.sums_now(static_cast<Index>(groups_.curves()), atoms.count,
                       LongestWaveTerms{atoms.fractional.data(), atoms.types.data(), axis_});
    double strongest = min_structure_factor;
    for (std::size_t c = 0; densities_.count() == 0 && c < waves.size(); ++c) {
      const auto size = static_cast<double>(c == 0 ? atoms.total : groups_.sizes[c - 1]);
      const double power = waves[c][0] * waves[c][0] + waves[c][1] * waves[c][1];
      if (power <= strongest * size) continue;
      strongest = power / size;
      slab_curve_ = static_cast<Index>(c);
    }
    if (slab_curve_ < 0) return 0.5;
    const Array<double, 2>& wave = waves[to_size(slab_curve_)];
    return std::atan2(wave[1], wave[0]) / (2 * math::pi);
  }

  Groups groups_;
  int axis_;
  Index layers_in_box_;
  Index margin_;           ///< the layers on each side of an open box, which cover one more box
  Index slab_curve_ = -1;  ///< the curve whose atoms make the slab, or −1 for none
  Buffer<Index, Space> counts_;
  Workspace<Space> workspace_;
  CurveMean densities_;  ///< [curve][layer]
  CurveMean extent_;     ///< where the box starts along the normal, and its width
};

}  // namespace ergodyn::detail::md_analysis
