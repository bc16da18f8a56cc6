// Records the velocity at the stations, on the device.
#pragma once

#include <ergodyn/models/seismic/detail/region.hpp>
#include <ergodyn/models/seismic/seismograms.hpp>

namespace ergodyn::detail::seismic {

struct Filter {
  static constexpr int most = 4;
  struct Section {
    double b0, b1, a1, a2;  // and b2 is b0
  };
  int count = 0;
  Array<Section, most> sections{};

  Filter(const Sampling& sampling, double dt) {
    for (const bool low : {false, true}) {
      const std::optional<double>& corner = low ? sampling.low_pass : sampling.high_pass;
      for (int pair = 0; corner && pair < 2; ++pair) {
        const double k = std::tan(math::pi * *corner * dt);
        const double damping = 2 * k * std::cos(math::pi * (2 * pair + 1) / 8);
        const double scale = 1 / (1 + damping + k * k);
        const double b0 = low ? k * k * scale : scale;
        sections[count++] = {b0, low ? 2 * b0 : -2 * b0, 2 * (k * k - 1) * scale,
                             (1 - damping + k * k) * scale};
      }
    }
  }

  KOKKOS_FUNCTION double operator()(double value, double* state) const {
    for (int k = 0; k < count; ++k, state += 2) {
      const Section& s = sections[k];
      const double in = value;
      value = math::fma(s.b0, in, state[0]);
      state[0] = math::fma(s.b1, in, math::fma(-s.a1, value, state[1]));
      state[1] = math::fma(s.b0, in, -s.a2 * value);
    }
    return value;
  }
};

template <class Real>
struct Listen {
  GridView<Real> grid;
  const Spread<Real>* spreads;
  Filter filter;
  double* states;
  Real* row;  ///< null if this step is not sampled

  KOKKOS_FUNCTION void operator()(Index trace) const {
    const Spread<Real>& spread = spreads[trace / 3];
    const Real sum =
        interpolated(grid, static_cast<int>(trace % 3), spread[0], spread[1], spread[2]);
    const double value = filter(sum, states + 2 * filter.count * trace);
    if (row != nullptr) row[trace] = static_cast<Real>(value);
  }
};

/// Those in a rank's part of one mesh.
template <class Space, class Real>
class Stations {
 public:
  Stations(const Space& space, const Plan& plan, std::size_t m, const std::vector<Vector3>& all)
      : space_(space),
        ranks_(plan.given.ranks),
        filter_(plan.given.sampling, plan.dt),
        every_(plan.given.sampling.every),
        total_(std::ssize(all)) {
    std::vector<Spread<Real>> spreads;
    for (std::size_t k = 0; k < all.size(); ++k) {
      if (!plan.reaches(m, all[k][2])) continue;
      const Spread<Real> spread = spread_of<Real>(plan, m, all[k], false);
      if (!spread[0].is_in(plan.owned(m), 0) || !spread[1].is_in(plan.owned(m), 1)) continue;
      spreads.push_back(spread);
      numbers_.push_back(static_cast<Index>(k));
    }
    counts_ = ranks_.all_gather(std::ssize(numbers_));
    all_numbers_ = ranks_.concatenate(numbers_);
    spreads_ = to_buffer(space, label, spreads);
    states_ = zeros<double>(space, label, 2 * filter_.count * traces());
    room_ = std::clamp<Index>((Index{1} << 22) / (3 * total_ + 1), 1, 1024);
    rows_ = allocate<Real>(space, label, room_ * traces());
    kept_.resize(to_size(traces()));  // at rest at step 0
  }

  /// Once for each step from 1, when the ghosts are up to date.
  void listen(const GridView<Real>& grid, Index step) {
    const bool samples = step % every_ == 0;
    if (samples && waiting_ == room_) fetch();
    if (samples || filter_.count > 0)
      for_each_irregular<192>(
          space_, label, traces(),
          Listen<Real>{grid, spreads_.data(), filter_, states_.data(),
                       samples ? rows_.data() + waiting_++ * traces() : nullptr});
  }

  /// Adds every rank's samples since the last call.
  void give(Seismograms& all) {
    fetch();
    kept_ = ranks_.concatenate(std::move(kept_));
    const Real* from = kept_.data();
    const Index* numbers = all_numbers_.data();
    for (const Index count : counts_) {
      for (Index sample = 0; sample < all.samples; ++sample) {
        double* const row = all.values.data() + 3 * sample * total_;
        for (Index k = 0; k < count; ++k) {
          for (int axis = 0; axis < 3; ++axis) row[3 * numbers[k] + axis] += *from++;
        }
      }
      numbers += count;
    }
    kept_.clear();
  }

  void serialize(Archive& archive) {
    if (archive.loading()) {
      kept_.clear();
      waiting_ = 0;
    }
    if (filter_.count == 0) return;
    const Index each = 6 * filter_.count;
    std::vector<double> mine = to_vector(space_, states_);
    std::vector<double> all(to_size(each * total_));
    const auto in_all = [&](Index k) -> double& {
      return all[to_size(numbers_[to_size(k / each)] * each + k % each)];
    };
    for (Index k = 0; k < std::ssize(mine); ++k) in_all(k) += mine[to_size(k)];
    ranks_.sum(all);
    archive.values("filters", all);
    if (!archive.loading()) return;
    require(std::ssize(all) == each * total_, "the saved filters are those of other stations");
    for (Index k = 0; k < std::ssize(mine); ++k) mine[to_size(k)] = in_all(k);
    copy_from_host(space_, states_.data(), mine.data(), std::ssize(mine));
  }

 private:
  static constexpr const char* label = "ergodyn::seismic::stations";

  Index traces() const { return 3 * std::ssize(numbers_); }

  void fetch() {
    const std::size_t before = kept_.size();
    kept_.resize(before + to_size(waiting_ * traces()));
    copy_to_host(space_, kept_.data() + before, rows_.data(),
                 std::exchange(waiting_, 0) * traces());
  }

  Space space_;
  Communicator ranks_;
  Filter filter_;
  Index every_;
  Index total_;
  std::vector<Index> numbers_;
  std::vector<std::ptrdiff_t> counts_;  ///< of each rank's stations
  std::vector<Index> all_numbers_;
  Buffer<Spread<Real>, Space> spreads_;
  Buffer<double, Space> states_;
  Buffer<Real, Space> rows_;
  Index room_ = 0;
  Index waiting_ = 0;       ///< rows on the device
  std::vector<Real> kept_;  ///< and those on the host
};

}  // namespace ergodyn::detail::seismic
