// Reads SU(2) and SU(3) gauge fields from ILDG and NERSC files.
//
// gauge_file_info reads only a file's header. GaugeTheory loads the links through GaugeReader,
// which holds one time slice at a time, and verifies the length, the checksums and each link's
// unitarity.
#pragma once

#include <ergodyn/engines/gauge/detail/ildg.hpp>
#include <ergodyn/engines/gauge/detail/nersc.hpp>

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
  /// @param size may be empty if the file states it
  /// @param colours 2 for SU(2) or 3 for SU(3); a file of the other group is refused
  GaugeReader(std::filesystem::path path, const std::vector<Index>& size, int colours)
      : path_(std::move(path)) {
    with_file_in_errors(path_, [&] {
      header_ = read_header(path_);
      if (header_.colours != 0) require_group(header_.colours, colours, "it holds");
      header_.colours = colours;
      resolve_size(size);
      resolve_encoding();
    });
  }

  const GaugeFileInfo& info() const { return header_; }

  /// Calls `visit(t, reals)` for each time slice, with the components of its links in the file's
  /// order: 4 per link for SU(2), and 12 for SU(3). Returns a hash of the links. Bad checksums and
  /// links are reported only after the last slice.
  template <class Visit>
  std::string read(const Visit& visit) const {
    Checksums sums;
    with_file_in_errors(path_, [&] {
      const File file(path_, O_RDONLY);
      const Index sites = header_.size[0] * header_.size[1] * header_.size[2];
      std::optional<Index> first_bad_site;
      std::vector<double> reals;
      for (Index t = 0; t < header_.size[3]; ++t) {
        read_sites(file, {t * sites, sites}, reals, sums, first_bad_site);
        visit(static_cast<int>(t), std::as_const(reals));
      }
      require(header_.nersc_sum.value_or(sums.nersc) == sums.nersc &&
                  header_.scidac_sums.value_or(sums.scidac) == sums.scidac,
              "it is damaged: its checksum does not match its links");
      require(!first_bad_site, "a link of site ", first_bad_site.value_or(0), " is not in SU(",
              header_.colours, "): the file is damaged, or of another size or group");
    });
    return hex(std::uint64_t{sums.scidac[0]} << 32U | sums.scidac[1]);
  }

  /// The components of the first site's links, unverified. They tell most fields apart.
  std::vector<double> first_site() const {
    return with_file_in_errors(path_, [&] {
      std::vector<double> reals;
      Checksums sums;
      std::optional<Index> first_bad_site;
      read_sites(File(path_, O_RDONLY), {0, 1}, reals, sums, first_bad_site);
      return reals;
    });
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
  static void require_group(int found, int wanted, std::string_view evidence) {
    require(found == wanted, evidence, " an SU(", found, ") field, and the model is SU(", wanted,
            "); use ergodyn-su", found, " or the class Su", found);
  }

  /// Fills in the size if the header lacks it.
  void resolve_size(const std::vector<Index>& requested) {
    require(!requested.empty() || !header_.size.empty(), "it does not state its size; give one");
    if (header_.size.empty()) header_.size = requested;
    const std::string size = join(header_.size, "x");
    require(requested.empty() || requested == header_.size, "its size is ", size,
            ", and the size given is ", join(requested, "x"));
    require(header_.size.size() == 4, "the size given is ", size,
            ", and gauge files have four sides");
    sweep::check_size(header_.size, 1);
  }

  /// Infers what the header does not say about the encoding, and checks the data's length.
  void resolve_encoding() {
    const Index sites = header_.size[0] * header_.size[1] * header_.size[2] * header_.size[3];
    const Index bytes = header_.data.count;
    LinkEncoding& encoding = header_.encoding;
    const bool stated = encoding.width > 0;
    if (!stated) {
      encoding = {header_.colours, 8, header_.colours};
      for (const LinkEncoding& full : {LinkEncoding{2, 4, 2}, {2, 8, 2}, {3, 4, 3}, {3, 8, 3}}) {
        if (bytes == sites * full.site_bytes()) encoding = full;
      }
      require_group(encoding.colours, header_.colours, "it has the length of");
    }
    const Index needed = sites * encoding.site_bytes();
    require(bytes == needed, stated && bytes < needed ? "it is truncated: " : "", "it has ", bytes,
            " bytes of links, and an SU(", header_.colours, ") field of size ",
            join(header_.size, "x"), " has ", needed);
    if (header_.states_byte_order) return;
    // Take the order in which the first link is unitary.
    const std::string first =
        File(path_, O_RDONLY).read({header_.data.begin, encoding.link_bytes()});
    require(std::ssize(first) == encoding.link_bytes(), "it was truncated while it was read");
    MatrixReals link{};
    encoding.big_endian = encoding.decode(first.data(), link.data());
  }

  /// Decodes a range of sites into `reals`, and adds them to `sums`. It reads them in pieces that
  /// stay in the cache.
  void read_sites(const File& file, Range sites, std::vector<double>& reals, Checksums& sums,
                  std::optional<Index>& first_bad_site) const {
    constexpr Index max_piece = 128;
    const LinkEncoding encoding = header_.encoding;
    const Index site_bytes = encoding.site_bytes();
    const Index components = components_of(encoding.colours);
    reals.resize(to_size(4 * sites.count * components));
    double* link = reals.data();
    for (Index site = sites.begin, end = sites.begin + sites.count; site < end;) {
      const Index length = std::min(max_piece, end - site) * site_bytes;
      const std::string bytes = file.read({header_.data.begin + site * site_bytes, length});
      require(std::ssize(bytes) == length, "it was truncated while it was read");
      for (const char* at = bytes.data(); at < bytes.data() + length; ++site) {
        sums.add_site(site, {at, to_size(site_bytes)}, encoding.big_endian);
        for (int axis = 0; axis < 4; ++axis, at += site_bytes / 4, link += components) {
          if (!encoding.decode(at, link) && !first_bad_site) first_bad_site = site;
        }
      }
    }
  }

  std::filesystem::path path_;
  GaugeHeader header_;
};

}  // namespace ergodyn::detail::gauge

namespace ergodyn {

/// Reads the size, β, sequence number and group from the header of an ILDG or NERSC file.
/// @throws InputError if the file is missing, of another format, of a group other than SU(2) and
/// SU(3), or its header is bad
inline GaugeFileInfo gauge_file_info(const std::filesystem::path& path) {
  return detail::gauge::with_file_in_errors(
      path, [&]() -> GaugeFileInfo { return detail::gauge::read_header(path); });
}

}  // namespace ergodyn
