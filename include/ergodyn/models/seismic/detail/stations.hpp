// Samples the seismic model's velocity after every step at the stations, which need not lie on the
// grid.
//
// Stations are interpolated, filtered and buffered on the device, so that a step does not wait for
// the host. A trace is one velocity component of one station. A point near the grid interface gets
// a part of its value from each mesh, and the parts are added on the host.
#pragma once

#include <ergodyn/models/seismic/detail/subgrid.hpp>
#include <ergodyn/models/seismic/seismograms.hpp>

namespace ergodyn::detail::seismic {

/// The optional fourth-order Butterworth high-pass and low-pass of a Sampling. Each is a cascade of
/// two second-order sections, designed by the bilinear transform. One more section turns the
/// velocity into displacement or acceleration, if that is wanted.
struct ButterworthFilter {
  static constexpr int max_sections = 5;
  /// The transfer function (b0 + b1/z + b2/z²)/(1 + a1/z + a2/z²).
  struct Section {
    double b0, b1, b2, a1, a2;
  };
  int count = 0;  ///< sections in use
  Array<Section, max_sections> sections{};

  ButterworthFilter(const Sampling& sampling, double dt) {
    for (const bool low : {false, true}) {
      const std::optional<double>& corner = low ? sampling.low_pass : sampling.high_pass;
      for (int pair = 0; corner && pair < 2; ++pair) {
        const double k = std::tan(math::pi * *corner * dt);
        const double damping = 2 * k * std::cos(math::pi * (2 * pair + 1) / 8);
        const double scale = 1 / (1 + damping + k * k);
        const double b0 = low ? k * k * scale : scale;
        sections[count++] = {b0, low ? 2 * b0 : -2 * b0, b0, 2 * (k * k - 1) * scale,
                             (1 - damping + k * k) * scale};
      }
    }
    if (sampling.motion == GroundMotion::displacement)
      sections[count++] = {dt / 2, dt / 2, 0, -1, 0};
    if (sampling.motion == GroundMotion::acceleration)
      sections[count++] = {1.5 / dt, -2 / dt, 0.5 / dt, 0, 0};
  }

  /// Filters the next value of a trace, in transposed direct form II. `state` has two numbers per
  /// section.
  KOKKOS_FUNCTION double operator()(double value, double* state) const {
    for (int k = 0; k < count; ++k, state += 2) {
      const Section& s = sections[k];
      const double in = value;
      value = math::fma(s.b0, in, state[0]);
      state[0] = math::fma(s.b1, in, math::fma(-s.a1, value, state[1]));
      state[1] = math::fma(s.b2, in, -s.a2 * value);
    }
    return value;
  }
};

/// Kernel: interpolates and filters one trace, and stores the sample.
template <class Real, class LayoutTag>
struct RecordTrace {
  GridView<Real, LayoutTag> grid;
  const PointWeights<Real>* all_weights;
  ButterworthFilter filter;
  double* states;
  Real* row;  ///< null if this step is not sampled

  KOKKOS_FUNCTION void operator()(Index trace) const {
    const PointWeights<Real>& weights = all_weights[trace / 3];
    const Real sum =
        interpolated(grid, static_cast<int>(trace % 3), weights[0], weights[1], weights[2]);
    const double value = filter(sum, states + 2 * filter.count * trace);
    if (row != nullptr) row[trace] = static_cast<Real>(value);
  }
};

/// Records the stations in this rank's part of mesh m.
template <class Space, class Real>
class StationRecorder {
 public:
  StationRecorder(const Space& space, const Plan& plan, std::size_t m, const Earth& earth)
      : space_(space),
        ranks_(plan.parameters.ranks),
        filter_(plan.parameters.sampling, plan.dt),
        every_(plan.parameters.sampling.every),
        station_count_(std::ssize(plan.stations)) {
    std::vector<PointWeights<Real>> all_weights;
    const Box owned = plan.owned(m);
    for (Index k = 0; k < station_count_; ++k) {
      const Vector3 at = plan.to_grid(plan.stations[to_size(k)]);
      if (!plan.reaches(m, at[2])) continue;
      const PointWeights<Real> weights = weights_at<Real>(plan, m, earth, at, false);
      if (!weights[0].is_owned_by(owned, 0) || !weights[1].is_owned_by(owned, 1)) continue;
      all_weights.push_back(weights);
      indices_.push_back(k);
    }
    counts_ = ranks_.all_gather(std::ssize(indices_));
    all_indices_ = ranks_.concatenate(indices_);
    weights_ = to_buffer(space, label, all_weights);
    states_ = zeros<double>(space, label, 2 * filter_.count * traces());
    constexpr Index max_buffered_values = Index{1} << 22;
    capacity_ = std::clamp<Index>(max_buffered_values / (3 * station_count_ + 1), 1, 1024);
    buffer_ = allocate<Real>(space, label, capacity_ * traces());
    // Sample 0 is all zeros, since the model starts at rest.
    host_samples_.resize(to_size(traces()));
  }

  /// Queues the recording of a step. Call it for every step from 1, once the ghost cells are up to
  /// date.
  template <class LayoutTag>
  void record(const GridView<Real, LayoutTag>& grid, Index step) {
    const bool is_sampled = step % every_ == 0;
    if (is_sampled && buffered_ == capacity_) fetch();
    if (is_sampled || filter_.count > 0)
      for_each_irregular<192>(space_, label, traces(),
                              RecordTrace<Real, LayoutTag>{
                                  grid, weights_.data(), filter_, states_.data(),
                                  is_sampled ? buffer_.data() + buffered_++ * traces() : nullptr});
  }

  /// Adds all ranks' samples since the last call to `all`, which must already have their size.
  /// Waits for the device. Collective.
  void collect(Seismograms& all) {
    fetch();
    host_samples_ = ranks_.concatenate(std::move(host_samples_));
    const Real* from = host_samples_.data();
    const Index* indices = all_indices_.data();
    for (const Index count : counts_) {
      for (Index sample = 0; sample < all.samples; ++sample) {
        double* const row = all.values.data() + 3 * sample * station_count_;
        for (Index k = 0; k < count; ++k) {
          for (int axis = 0; axis < 3; ++axis) row[3 * indices[k] + axis] += *from++;
        }
      }
      indices += count;
    }
    host_samples_.clear();
  }

  /// Saves or loads the filters' state, in the order of all stations, so that any number of ranks
  /// can load it. Loading discards buffered samples. Collective.
  void serialize(Archive& archive) {
    if (archive.loading()) {
      host_samples_.clear();
      buffered_ = 0;
    }
    if (filter_.count == 0) return;
    const Index per_station = 6 * filter_.count;
    std::vector<double> mine = to_vector(space_, states_);
    std::vector<double> all(to_size(per_station * station_count_));
    const auto in_all = [&](Index k) -> double& {
      return all[to_size(indices_[to_size(k / per_station)] * per_station + k % per_station)];
    };
    for (Index k = 0; k < std::ssize(mine); ++k) in_all(k) += mine[to_size(k)];
    ranks_.sum(all);
    archive.values("filters", all);
    if (!archive.loading()) return;
    require(std::ssize(all) == per_station * station_count_,
            "the saved filters are those of other stations");
    for (Index k = 0; k < std::ssize(mine); ++k) mine[to_size(k)] = in_all(k);
    copy_from_host(space_, states_.data(), mine.data(), std::ssize(mine));
  }

 private:
  static constexpr const char* label = "ergodyn::seismic::stations";

  Index traces() const { return 3 * std::ssize(indices_); }

  /// Moves the buffered samples from the device to the host.
  void fetch() {
    const std::size_t before = host_samples_.size();
    host_samples_.resize(before + to_size(buffered_ * traces()));
    copy_to_host(space_, host_samples_.data() + before, buffer_.data(),
                 std::exchange(buffered_, 0) * traces());
  }

  Space space_;
  Communicator ranks_;
  ButterworthFilter filter_;
  Index every_;                         ///< steps between samples
  Index station_count_;                 ///< stations in the whole model
  std::vector<Index> indices_;          ///< the model's index of each station here
  std::vector<std::ptrdiff_t> counts_;  ///< stations on each rank
  std::vector<Index> all_indices_;      ///< the `indices_` of all ranks, in order
  Buffer<PointWeights<Real>, Space> weights_;
  Buffer<double, Space> states_;    ///< of the filters
  Buffer<Real, Space> buffer_;      ///< the device buffer, indexed [sample][trace]
  Index capacity_ = 0;              ///< its capacity, in samples
  Index buffered_ = 0;              ///< the samples in it
  std::vector<Real> host_samples_;  ///< earlier samples, on the host
};

}  // namespace ergodyn::detail::seismic
