// One time's links between the device and the host, where they are in the files' order; and the
// writing of files from those.
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/link_sweep.hpp>
#include <ergodyn/models/su2/detail/ildg.hpp>
#include <ergodyn/models/su2/detail/nersc.hpp>
#include <ergodyn/models/su2/detail/update.hpp>

namespace ergodyn::detail::gauge {

/// The links of one of this rank's sites of time t.
template <class E>
struct CopyLayer {
  sweep::LinkGrid grid;
  Links<E> links;
  int t;
  E* layer;
  bool to_links;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const LinkSite site =
        grid.at(static_cast<int>(i % 2), grid.owned.along(time_axis, t, 1).at(i / 2));
    E* link = layer + grid.geometry.dimensions *
                          grid.geometry.sites.along(time_axis, t, 1).number_of(site.position);
    for (int axis = 0; axis < most_axes; ++axis) {
      if (grid.has(axis)) to_links ? links[axis](site) = *link++ : * link++ = links[axis](site);
    }
  }
};

/// Copies the part of `layer` that this rank owns, one way or the other.
template <class Space, class E>
void copy_layer(const sweep::LinkSweep<Space, E>& sweep, const Links<E>& links, int t,
                std::vector<E>& layer, bool to_links) {
  const Box& owned = sweep.grid().owned;
  if (t < owned.begin[time_axis] || t >= owned.begin[time_axis] + owned.size[time_axis]) return;
  const auto buffer = to_buffer(sweep.space(), "ergodyn::gauge::layer", layer);
  for_each(sweep.space(), "ergodyn::gauge::layer", 2 * sweep::columns_of(owned),
           CopyLayer<E>{sweep.grid(), links, t, buffer.data(), to_links});
  layer = to_vector(sweep.space(), buffer);
}

/// On every rank.
template <class Space, class E>
std::vector<E> get_layer(const sweep::LinkSweep<Space, E>& sweep, const Links<E>& links, int t) {
  const sweep::Geometry& geometry = sweep.grid().geometry;
  std::vector<E> layer(to_size(Index{geometry.dimensions} * sweep::columns_of(geometry.sites)));
  copy_layer(sweep, links, t, layer, false);
  std::vector<std::uint32_t> words(layer.size() * sizeof(E) / 4);  // each is zero but on one rank
  std::memcpy(words.data(), layer.data(), 4 * words.size());
  sweep.ranks().sum(words);
  std::memcpy(static_cast<void*>(layer.data()), words.data(), 4 * words.size());
  return layer;
}

/// NERSC if the name ends in .nersc, and else ILDG. An earlier file stands until the new one is
/// whole.
template <class Space, class E>
void write_gauge_file(const std::filesystem::path& path, const sweep::LinkSweep<Space, E>& sweep,
                      const Links<E>& links, const GaugeRecord& record) {
  const Communicator& ranks = sweep.ranks();
  const auto stream = [&](const auto& put) {
    Checksums sums;
    Index site = 0;
    for (int t = 0; t < record.size[3]; ++t) {
      const std::vector<E> layer = get_layer(sweep, links, t);
      ranks.on_root([&] {
        std::string bytes;
        for (const E& link : layer) append_matrix(bytes, link.x);
        const std::size_t each = to_size(32 * record.width);
        for (std::size_t at = 0; at < bytes.size(); at += each)
          sums.add_site(site++, std::string_view(bytes).substr(at, each), true);
        put(bytes);
      });
    }
    return sums;
  };
  const bool nersc = lower_case(path.extension().string()) == ".nersc";
  const std::string head =
      nersc ? nersc_head(record, stream([](const std::string&) {}))
            : ildg_head(record, sweep.grid().geometry.sites.cells() * 32 * record.width);
  const auto fill = [&](const std::filesystem::path& aside) {
    std::optional<File> file;
    ranks.on_root([&] { file.emplace(aside, O_WRONLY | O_CREAT | O_TRUNC).write(head); });
    const Checksums sums = stream([&](const std::string& bytes) { file->write(bytes); });
    ranks.on_root([&] { file->write(nersc ? "" : ildg_tail(sums)); });
  };
  ranks.agree([&] { ranks.is_root() ? replace_file(path, fill) : fill({}); });
}

}  // namespace ergodyn::detail::gauge
