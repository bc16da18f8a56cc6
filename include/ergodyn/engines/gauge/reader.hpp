// Reads SU(2) gauge fields from ILDG and NERSC files. detail/file_formats.hpp describes both
// formats.
//
// gauge_file_info reads only a file's header. GaugeTheory loads the links through GaugeReader,
// which holds one time slice at a time, and verifies the length, the checksums and each link's
// unitarity.
#pragma once

#include <ergodyn/engines/gauge/detail/file_formats.hpp>

namespace ergodyn::detail::gauge {

/// Detects the format from the file's first bytes, and parses its header.
inline GaugeHeader read_header(const std::filesystem::path& path) {
  require(std::filesystem::is_regular_file(path), "there is no such file");
  const File file(path, O_RDONLY);
  if (file.read({0, 4}) == lime_magic) return read_ildg(file);
  require(lower_case(file.read({0, 64})).find("begin_header") != std::string::npos,
          "it is neither an ILDG nor a NERSC file");
  return read_nersc(file);
}

/// Calls `work`, and turns any exception into an InputError that names the file.
template <class Work>
auto with_file_in_errors(const std::filesystem::path& path, const Work& work) {
  try {
    return work();
  } catch (const std::exception& error) {
    throw InputError(concat("cannot load ", path.string(), ": ", error.what()));
  }
}

/// A gauge file whose header has been read. Every error is an InputError that names the file and
/// the cause.
class GaugeReader {
 public:
  /// `size` may be empty if the file states it.
  GaugeReader(std::filesystem::path path, const std::vector<Index>& size) : path_(std::move(path)) {
    with_file_in_errors(path_, [&] {
      header_ = read_header(path_);
      resolve_size(size);
      // If the header leaves the byte order open, take the one in which the first link is unitary.
      const auto first = File(path_, O_RDONLY).read({header_.data.begin, header_.site_bytes()});
      if (!header_.big_endian) header_.big_endian = header_.decode(first, true).has_value();
    });
  }

  const GaugeFileInfo& info() const { return header_; }

  /// Calls `visit(t, links)` for each time slice, with its Quaternions in the file's order. Returns
  /// a hash of the links. Bad checksums and links are reported only after the last slice.
  template <class Visit>
  std::string read(const Visit& visit) const {
    Checksums sums;
    with_file_in_errors(path_, [&] {
      const File file(path_, O_RDONLY);
      const Index layer_bytes = header_.data.count / header_.size[3];
      const Index link_bytes = header_.site_bytes() / 4;
      std::optional<Index> first_bad_site;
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
          if (!link && !first_bad_site) first_bad_site = site;
          links[to_size(i)] = link.value_or(Quaternion{});
        }
        visit(static_cast<int>(t), links);
      }
      require(header_.nersc_sum.value_or(sums.nersc) == sums.nersc &&
                  header_.scidac_sums.value_or(sums.scidac) == sums.scidac,
              "it is damaged: its checksum does not match its links");
      require(!first_bad_site, "a link of site ", first_bad_site.value_or(0),
              " is not in SU(2): the file is damaged, or of another size or group");
    });
    return hex(std::uint64_t{sums.scidac[0]} << 32U | sums.scidac[1]);
  }

  /// Compares the values measured on the loaded links with those in the header, if it has them.
  void check_against_header(double plaquette, double link_trace) const {
    constexpr double tolerance = 1e-5;  // headers give six digits or more
    const auto check = [&](const char* name, std::optional<double> stated, double found) {
      require(std::abs(stated.value_or(found) - found) < tolerance, "cannot load ", path_.string(),
              ": its header's ", name, " is ", stated.value_or(0), ", but its links give ", found);
    };
    check("plaquette", header_.plaquette, plaquette);
    check("link trace", header_.link_trace, link_trace);
  }

 private:
  /// Fills in the size and precision if the header lacks them, and checks the data's length.
  void resolve_size(const std::vector<Index>& requested) {
    require(!requested.empty() || !header_.size.empty(), "it does not state its size; give one");
    if (header_.size.empty()) header_.size = requested;
    const std::string size = join(header_.size, "x");
    require(requested.empty() || requested == header_.size, "its size is ", size,
            ", and the size given is ", join(requested, "x"));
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

/// Reads the size, β and sequence number from the header of an ILDG or NERSC file.
/// @throws InputError if the file is missing, of another format or gauge group, or its header is
///   bad
inline GaugeFileInfo gauge_file_info(const std::filesystem::path& path) {
  return detail::gauge::with_file_in_errors(
      path, [&]() -> GaugeFileInfo { return detail::gauge::read_header(path); });
}

}  // namespace ergodyn
