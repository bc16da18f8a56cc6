// Swendsen and Wang, "Nonuniversal critical dynamics in Monte Carlo simulations".
#pragma once

#include <ergodyn/models/ising/detail/clusters.hpp>
#include <ergodyn/models/ising/detail/flip_table.hpp>
#include <ergodyn/primitives/strided.hpp>

namespace ergodyn::detail::ising {

inline constexpr double cluster_bytes_a_site = 5;

template <class Space, class Generator>
class SwendsenWang {
 public:
  template <class Parameters>
  SwendsenWang(const Space& space, const sweep::Lattices<bool>& lattices, const Parameters& model)
      : space_(space),
        sites_(lattices.count * lattices.geometry.sites.cells()),
        parents_(
            allocate<std::uint32_t>(space, "ergodyn::ising::parents", sites_ + lattices.count)),
        marks_(allocate<std::uint8_t>(space, "ergodyn::ising::marks", sites_)) {
    std::vector<BondChances> chances;
    for (const double temperature : model.temperatures) {
      const auto bond = [&](double strength) {
        return threshold_of(-std::expm1(-2 * std::abs(strength) / temperature));
      };
      chances.push_back({bond(model.coupling), bond(model.field)});
    }
    chances_ = to_buffer(space, "ergodyn::ising::chances", chances);
    clusters_ = {lattices,
                 chances_.data(),
                 model.coupling >= 0,
                 model.field > 0,
                 parents_.data(),
                 marks_.data(),
                 0};
  }

  void advance(Range steps) {
    const sweep::Geometry& geometry = clusters_.lattices.geometry;
    const Index words = clusters_.lattices.count * geometry.words.cells();
    const int length = is_cpu<Space> ? geometry.x_of(geometry.sites.size) : 2;  // it divides a row
    for (clusters_.step = steps.begin; clusters_.step < steps.end(); ++clusters_.step) {
      for_each_in_grains(space_, "ergodyn::ising::bonds", sites_ / length, 4,
                         DrawBonds<Generator>{clusters_, length});
      for_each(space_, "ergodyn::ising::join", sites_, JoinBonds<Generator>{clusters_});
      for_each(space_, "ergodyn::ising::coins", sites_, FollowCoins<Generator>{clusters_});
      for_each(space_, "ergodyn::ising::flip", words, FlipMarked<Generator>{clusters_});
    }
  }

 private:
  Space space_;
  Index sites_;
  Buffer<std::uint32_t, Space> parents_;
  Buffer<std::uint8_t, Space> marks_;
  Buffer<BondChances, Space> chances_;
  Clusters<Generator> clusters_{};
};

}  // namespace ergodyn::detail::ising
