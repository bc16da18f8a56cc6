// Reads a gauge file of either format, a time at a time, and checks all that it can.
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/partition.hpp>
#include <ergodyn/models/su2/detail/ildg.hpp>
#include <ergodyn/models/su2/detail/nersc.hpp>

namespace ergodyn::detail::gauge {

inline GaugeHeader read_header(const std::filesystem::path& path) {
  require(std::filesystem::is_regular_file(path), "there is no such file");
  const File file(path, O_RDONLY);
  if (file.read({0, 4}) == lime_magic) return read_ildg(file);
  require(lower_case(file.read({0, 64})).find("begin_header") != std::string::npos,
          "it is neither an ILDG nor a NERSC file");
  return read_nersc(file);
}

template <class Work>
auto while_loading(const std::filesystem::path& path, const Work& work) {
  try {
    return work();
  } catch (const std::exception& error) {
    throw InputError(concat("cannot load ", path.string(), ": ", error.what()));
  }
}

/// Every method throws an InputError that names the file and the cause.
class GaugeReader {
 public:
  /// `size` may be empty if the file states it.
  GaugeReader(std::filesystem::path path, const std::vector<Index>& size) : path_(std::move(path)) {
    while_loading(path_, [&] {
      header_ = read_header(path_);
      settle_size(size);
      const File file(path_, O_RDONLY);
      const std::string first = file.read({header_.data.begin, header_.site_bytes()});
      if (!header_.big_endian) header_.big_endian = header_.decode(first, true).has_value();
    });
  }

  const GaugeFileInfo& info() const { return header_; }

  /// Calls `visit(t, links)` with each time's links in the file's order. Returns a hash of them.
  template <class Visit>
  std::string read(const Visit& visit) const {
    Checksums sums;
    while_loading(path_, [&] {
      const File file(path_, O_RDONLY);
      const Index layer_bytes = header_.data.count / header_.size[3];
      const Index link_bytes = header_.site_bytes() / 4;
      std::optional<Index> flawed;
      std::vector<Quaternion> links(to_size(layer_bytes / link_bytes));
      for (Index t = 0; t < header_.size[3]; ++t) {
        const std::string bytes = file.read({header_.data.begin + t * layer_bytes, layer_bytes});
        require(std::ssize(bytes) == layer_bytes, "it was truncated while it was read");
        for (Index i = 0; i < std::ssize(links); ++i) {
          const std::string_view rest = std::string_view(bytes).substr(to_size(i * link_bytes));
          const Index site = (t * std::ssize(links) + i) / 4;
          if (i % 4 == 0)
            sums.add_site(site, rest.substr(0, to_size(4 * link_bytes)), *header_.big_endian);
          const std::optional<Quaternion> link = header_.decode(rest, *header_.big_endian);
          if (!link && !flawed) flawed = site;
          links[to_size(i)] = link.value_or(Quaternion{});
        }
        visit(static_cast<int>(t), links);
      }
      require(header_.nersc_sum.value_or(sums.nersc) == sums.nersc &&
                  header_.scidac_sums.value_or(std::array{sums.scidac_a, sums.scidac_b}) ==
                      std::array{sums.scidac_a, sums.scidac_b},
              "it is damaged: its checksum does not match its links");
      require(!flawed, "a link of site ", flawed.value_or(0),
              " is not in SU(2): the file is damaged, or of another size or group");
    });
    return hex(std::uint64_t{sums.scidac_a} << 32U | sums.scidac_b);
  }

  /// Headers round these to six digits or more.
  void require_agrees(double plaquette, double link_trace) const {
    while_loading(path_, [&] {
      require(std::abs(header_.plaquette.value_or(plaquette) - plaquette) < 1e-5,
              "its header's plaquette is ", header_.plaquette.value_or(0), ", and its links' is ",
              plaquette);
      require(std::abs(header_.link_trace.value_or(link_trace) - link_trace) < 1e-5,
              "its header's link trace is ", header_.link_trace.value_or(0), ", and its links' is ",
              link_trace);
    });
  }

 private:
  void settle_size(const std::vector<Index>& given) {
    require(!given.empty() || !header_.size.empty(), "it does not state its size, so give that");
    if (header_.size.empty()) header_.size = given;
    const std::string size = join(header_.size, "x");
    require(given.empty() || given == header_.size, "its size is ", size,
            ", and the size given is ", join(given, "x"));
    require(header_.size.size() == 4, "the size given is ", size,
            ", and gauge files have four sides");
    sweep::check_size(header_.size, 1);

    const Index links = 4 * header_.size[0] * header_.size[1] * header_.size[2] * header_.size[3];
    const Index bytes = header_.data.count;
    require(bytes != links * 18 * 4 && bytes != links * 18 * 8,
            "it has the length of an SU(3) field of size ", size);
    const bool stated = header_.width > 0;
    if (!stated) header_.width = bytes == links * 8 * 4 ? 4 : 8;
    const Index needed = links / 4 * header_.site_bytes();
    require(bytes == needed, stated && bytes < needed ? "it is truncated: " : "", "it has ", bytes,
            " bytes of links, and an SU(2) field of size ", size, " has ", needed);
  }

  std::filesystem::path path_;
  GaugeHeader header_;
};

}  // namespace ergodyn::detail::gauge

namespace ergodyn {

/// Throws an InputError if its header cannot be read.
inline GaugeFileInfo gauge_file_info(const std::filesystem::path& path) {
  return detail::gauge::while_loading(
      path, [&]() -> GaugeFileInfo { return detail::gauge::read_header(path); });
}

}  // namespace ergodyn
