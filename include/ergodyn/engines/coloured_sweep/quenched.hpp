// Quenched: fixed data on the sites or the bonds of a ColouredSweep, such as the random fields or
// the couplings of a disordered model. Each sample has its own, which all its replicas and groups
// share.
#pragma once

#include <ergodyn/engines/coloured_sweep.hpp>
#include <ergodyn/engines/coloured_sweep/cluster_rule.hpp>

namespace ergodyn {

/// Where Quenched data lies.
enum class QuenchedOn {
  sites,  ///< one value for each site
  bonds,  ///< one value for each site and offset: the bond from x to x + δ
};

/// Device-side handle to Quenched data, for a rule or a term to hold by value. It is valid as long
/// as the Quenched, or a copy of it, lives.
template <class T>
struct QuenchedView {
  const T* data;        ///< this rank's values; a bond is stored at both of its ends
  Index first_site;     ///< the number of this rank's first site
  Index sites;          ///< this rank's sites in each sample
  Index first_sample;   ///< this rank's first sample
  int values_per_site;  ///< 1, or the number of directions

  /// The value on a site.
  template <class Site>
  KOKKOS_FORCEINLINE_FUNCTION const T& operator()(const Neighbourhood<Site>& site) const {
    return *at(site.sample, site.number);
  }
  /// The value on the bond between a site and `site.neighbours[n]`.
  template <class Site>
  KOKKOS_FORCEINLINE_FUNCTION const T& operator()(const Neighbourhood<Site>& site, int n) const {
    return at(site.sample, site.number)[site.direction(n)];
  }
  /// The value on the site that a ClusterRule is given.
  template <class Site>
  KOKKOS_FORCEINLINE_FUNCTION const T& operator()(const ClusterSite<Site>& site) const {
    return *at(site.sample, site.number);
  }
  /// The value on the bond that a ClusterRule is given.
  template <class Site>
  KOKKOS_FORCEINLINE_FUNCTION const T& operator()(const Bond<Site>& bond) const {
    return at(bond.sample, bond.number)[2 * bond.offset];
  }
  /// The data of the site with this `number`: one value if they are on sites, or one for each
  /// neighbour, in the order of Neighbourhood::neighbours, if they are on bonds.
  KOKKOS_FORCEINLINE_FUNCTION const T* at(Index sample, Index number) const {
    return data + ((sample - first_sample) * sites + number - first_site) * values_per_site;
  }
};

namespace detail::sweep {

/// The index of a site's value, or of its bond in a direction, among those of a whole sample. It is
/// −1 for a bond across an open edge.
KOKKOS_INLINE_FUNCTION Index quenched_index(const Topology& topology, QuenchedOn on, Index number,
                                            int direction) {
  if (on == QuenchedOn::sites) return number;
  Coordinates other = topology.sites().at(number);
  if (!topology.move(other, direction)) return -1;
  return (direction % 2 == 0 ? topology.sites().number_of(other) : number) * topology.offset_count +
         direction / 2;
}

/// Kernel that draws one stored value. Both ends of a bond draw the same numbers.
template <class T, class Generator, class Draw>
struct DrawQuenched {
  Topology topology;
  QuenchedOn on;
  QuenchedView<T> view;
  T* values;
  std::uint64_t seed;
  std::uint64_t stream;
  Draw draw;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Index site = i / view.values_per_site;
    const Index index = quenched_index(topology, on, view.first_site + site % view.sites,
                                       static_cast<int>(i % view.values_per_site));
    const auto sample = static_cast<std::uint64_t>(view.first_sample + site / view.sites);
    Draws<Generator> draws(random_key<Generator>(seed, stream + sample), index);
    if (index >= 0) values[i] = draw(draws);
  }
};

}  // namespace detail::sweep

/// Values of type T on the sites or the bonds of each sample of a ColouredSweep. They start as
/// `T{}`. Under MPI, each rank holds its own part, and every rank must make the same calls.
/// @tparam T a trivially copyable type other than bool; give a struct no padding
/// @tparam Space the sweep's execution space
template <class T, ExecutionSpace Space>
class Quenched {
  static_assert(std::is_trivially_copyable_v<T> && !std::same_as<T, bool>,
                "ergodyn: quenched data is trivially copyable; use a byte in place of a bool");

 public:
  /// Allocates the values. `name` is their entry in a checkpoint, and selects their random stream.
  /// @throws InputError if they do not fit in memory
  template <class Sweep>
  Quenched(const Sweep& sweep, std::string name, QuenchedOn on)
      : space_(detail::sweep::Access::site_sweep(sweep).space()),
        parts_(detail::sweep::Access::site_sweep(sweep).decomposition()),
        name_(std::move(name)),
        on_(on),
        width_(on == QuenchedOn::sites ? 1 : 2 * parts_.topology.offset_count) {
    const Index count = parts_.local_samples().count * parts_.owned_sites().count * width_;
    parts_.ranks.agree([&] {
      require_memory(space_, name_, static_cast<double>(count) * sizeof(T),
                     parts_.ranks.size_on_node());
    });
    values_ = zeros<T>(space_, "ergodyn::sweep::quenched", count);
  }

  /// Queues a kernel that sets each value to `distribution(draws)`. The Draws depend only on the
  /// seed, the name, the sample and the site or bond.
  template <KeyedGenerator Generator = Philox, class Distribution>
  void draw(std::uint64_t seed, const Distribution& distribution) {
    for_each(space_, "ergodyn::sweep::quenched", detail::length(values_),
             detail::sweep::DrawQuenched<T, Generator, Distribution>{
                 parts_.topology, on_, view(), values_.data(), seed, detail::hash_text(name_),
                 distribution});
  }

  /// Sets the values from the host. `values` holds one sample, which every sample then gets, or all
  /// of them in turn. In a sample, the bond of site i along offset k is number `i * offsets + k`;
  /// entries for bonds across an open edge are ignored. Throws an InputError if the length is
  /// neither.
  void set(const std::vector<T>& values) {
    const Index each = values_per_sample();
    require(std::ssize(values) == each || std::ssize(values) == each * parts_.samples(), name_,
            " has ", values.size(), " values, but a sample needs ", each);
    const QuenchedView<T> own = view();
    std::vector<T> stored(values_.size());
    for (Index i = 0; i < std::ssize(stored); ++i) {
      const Index site = i / width_;
      const Index sample = std::ssize(values) == each ? 0 : own.first_sample + site / own.sites;
      const Index index = detail::sweep::quenched_index(
          parts_.topology, on_, own.first_site + site % own.sites, static_cast<int>(i % width_));
      if (index >= 0) stored[to_size(i)] = values[to_size(sample * each + index)];
    }
    detail::copy_from_host(space_, values_.data(), stored.data(), std::ssize(stored));
  }

  /// Returns a host copy of one sample, in the order that `set` takes. Waits for the device, and
  /// every rank gets all of it. Throws an InputError if there is no such sample.
  std::vector<T> values(Index sample = 0) const {
    require_within<Index>("sample", sample, 0, parts_.samples() - 1);
    std::vector<T> forward;
    if (const Range held = parts_.local_samples(); sample >= held.begin && sample < held.end()) {
      const QuenchedView<T> own = view();
      const std::vector<T> stored =
          detail::fetch(space_, own.at(sample, own.first_site), own.sites * width_);
      const std::size_t stride = on_ == QuenchedOn::sites ? 1 : 2;
      for (std::size_t i = stride - 1; i < stored.size(); i += stride) forward.push_back(stored[i]);
    }
    return parts_.ranks.concatenate(forward);
  }

  /// The handle for rules and terms.
  QuenchedView<T> view() const {
    return {values_.data(), parts_.owned_sites().begin, parts_.owned_sites().count,
            parts_.local_samples().begin, width_};
  }

  /// Saves, loads or hashes the values, as a table with a row for each sample.
  void serialize(Archive& archive) {
    using Unit = std::conditional_t<std::is_arithmetic_v<T>, T, unsigned char>;
    constexpr Index units = std::is_arithmetic_v<T> ? 1 : sizeof(T);
    const Index per_site = units * width_;
    const Range own = parts_.owned_sites();
    archive.array(
        space_, name_,
        Buffer<Unit, Space>(reinterpret_cast<Unit*>(values_.data()), values_.size() * units),
        {parts_.samples(),
         per_site * parts_.topology.sites().cells(),
         {per_site * own.begin, per_site * own.count},
         parts_.local_samples()});
  }

 private:
  Index values_per_sample() const { return parts_.topology.sites().cells() * ((width_ + 1) / 2); }

  Space space_;
  detail::sweep::Decomposition parts_;
  std::string name_;
  QuenchedOn on_;
  int width_;  // the values stored for each site
  Buffer<T, Space> values_;
};

}  // namespace ergodyn
