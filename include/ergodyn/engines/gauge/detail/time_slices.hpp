// Copies a gauge field between the device and the host, and to and from gauge files, one time slice
// (layer) at a time, so that the host need not hold the whole field.
//
// On the host, a slice is in the order of the files: sites with x varying fastest, and one link per
// axis at each site. E is the type of a link.
#pragma once

#include <ergodyn/engines/gauge/detail/file_writer.hpp>
#include <ergodyn/engines/gauge/detail/link_sweep.hpp>
#include <ergodyn/engines/gauge/reader.hpp>
#include <ergodyn/io/write_job.hpp>

namespace ergodyn::detail::gauge {

inline std::size_t links_per_layer(const sweep::Geometry& geometry) {
  return to_size(Index{geometry.dimensions} * sweep::cells_per_layer(geometry.sites));
}

/// Kernel that copies the links of one owned site at time t: from `layer` to `links` if `to_links`,
/// and otherwise back.
template <class E>
struct CopyLayer {
  LinkGrid grid;
  Links<E> links;
  int t;
  E* layer;
  bool to_links;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const LinkSite site =
        grid.at(static_cast<int>(i % 2), grid.owned.along(time_axis, t, 1).at(i / 2));
    E* const own =
        layer + links.axes * grid.geometry.sites.along(time_axis, t, 1).number_of(site.position);
    for (int axis = 0; axis < links.axes; ++axis)
      to_links ? links[axis].set(site, own[axis]) : void(own[axis] = links[axis](site));
  }
};

/// Copies the part of time slice t that this rank owns, to the device if `to_links`, and otherwise
/// from it. It does not refresh the ghosts. Throws an InputError if there is no such slice.
template <class Space, class E>
void copy_layer(const LinkSweep<Space, E>& sweep, const Links<E>& links, Index t,
                std::vector<E>& layer, bool to_links) {
  require_within<Index>("the time", t, 0, sweep.grid().geometry.sites.size[time_axis] - 1);
  const Box& owned = sweep.grid().owned;
  if (t < owned.begin[time_axis] || t >= owned.begin[time_axis] + owned.size[time_axis]) return;
  const auto buffer = to_buffer(sweep.space(), "ergodyn::gauge::layer", layer);
  for_each(sweep.space(), "ergodyn::gauge::layer", 2 * sweep::cells_per_layer(owned),
           CopyLayer<E>{sweep.grid(), links, static_cast<int>(t), buffer.data(), to_links});
  copy_to_host(sweep.space(), layer.data(), buffer.data(), to_links ? 0 : std::ssize(layer));
  wait_for(sweep.space());
}

/// Gathers time slice t on every rank. Collective.
template <class Space, class E>
std::vector<E> get_layer(const LinkSweep<Space, E>& sweep, const Links<E>& links, Index t) {
  std::vector<E> layer(links_per_layer(sweep.grid().geometry));
  copy_layer(sweep, links, t, layer, false);
  if (sweep.ranks().size() == 1) return layer;
  std::vector<std::uint32_t> words(layer.size() * sizeof(E) / 4);  // nonzero only on their owner
  std::memcpy(words.data(), layer.data(), 4 * words.size());
  sweep.ranks().sum(words);
  std::memcpy(static_cast<void*>(layer.data()), words.data(), 4 * words.size());
  return layer;
}

/// Copies a file's links to this rank's owned sites, and returns their hash.
template <class Space, class E>
std::string read_links(const GaugeReader& reader, const LinkSweep<Space, E>& sweep,
                       const Links<E>& links) {
  std::vector<E> layer(links_per_layer(sweep.grid().geometry));
  return reader.read([&](int t, const std::vector<double>& reals) {
    auto next = reals.begin();
    for (E& link : layer) {
      for (auto& component : link.x.values) component = static_cast<typename E::Real>(*next++);
    }
    copy_layer(sweep, links, t, layer, true);
  });
}

/// The components of a slice's links, as write_gauge_file takes them.
template <class E>
std::vector<double> reals_of(const std::vector<E>& layer) {
  std::vector<double> reals;
  reals.reserve(layer.size() * E::reals);
  for (const E& link : layer)
    reals.insert(reals.end(), std::begin(link.x.values), std::end(link.x.values));
  return reals;
}

/// Writes the links to a file. Collective.
template <class Space, class E>
void write_links(const std::filesystem::path& path, const GaugeRecord& record,
                 const LinkSweep<Space, E>& sweep, const Links<E>& links) {
  write_gauge_file(path, sweep.ranks(), record.colours, record,
                   [&](Index t) { return reals_of(get_layer(sweep, links, t)); });
}

/// Copies the links to rank 0, and returns the job that writes them there. A field that is too
/// large for one host to hold a few copies is written at once instead. Collective.
template <class Space, class E>
WriteJob write_links_later(const std::filesystem::path& path, const GaugeRecord& record,
                           const LinkSweep<Space, E>& sweep, const Links<E>& links) {
  constexpr Index max_copied_bytes = Index{1} << 30;
  const Index slices = record.size[time_axis];
  const Index bytes =
      slices * static_cast<Index>(links_per_layer(sweep.grid().geometry) * sizeof(E));
  if (bytes > max_copied_bytes) {
    write_links(path, record, sweep, links);
    return {};
  }
  std::vector<std::vector<E>> layers;
  for (Index t = 0; t < slices; ++t) {
    std::vector<E> layer = get_layer(sweep, links, t);
    if (sweep.ranks().is_root()) layers.push_back(std::move(layer));
  }
  if (!sweep.ranks().is_root()) return {};
  return {bytes, [path, record, layers = std::move(layers)] {
            write_gauge_file(path, Communicator(), record.colours, record,
                             [&](Index t) { return reals_of(layers[to_size(t)]); });
          }};
}

}  // namespace ergodyn::detail::gauge
