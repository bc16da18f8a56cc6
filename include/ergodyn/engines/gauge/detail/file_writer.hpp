// Writes a gauge field to an ILDG or NERSC file, one time slice at a time, so that the host never
// holds the whole field.
#pragma once

#include <ergodyn/comm/communicator.hpp>
#include <ergodyn/engines/gauge/detail/ildg.hpp>
#include <ergodyn/engines/gauge/detail/nersc.hpp>

#include <functional>

namespace ergodyn::detail::gauge {

/// Writes a NERSC file if `path` ends in .nersc, and otherwise an ILDG file. SU(3) matrices lose
/// their third row if .3x2 comes before the extension. An existing file is replaced only once the
/// new one is complete. Collective; the root rank writes.
/// @param slice collective; returns the links of time slice t, in the form that GaugeReader gives
inline void write_gauge_file(const std::filesystem::path& path, const Communicator& ranks,
                             int colours, const GaugeRecord& record,
                             const std::function<std::vector<double>(Index t)>& slice) {
  const bool nersc = lower_case(path.extension().string()) == ".nersc";
  const bool two_rows = lower_case(path.stem().extension().string()) == ".3x2";
  const LinkEncoding encoding{colours, record.width, two_rows ? 2 : colours};
  const Index sites = record.size[0] * record.size[1] * record.size[2];  // of one slice
  const Index site_bytes = encoding.site_bytes();
  const Index components = components_of(colours);

  const auto fill = [&](const std::filesystem::path& temporary) {
    std::optional<File> file;
    Checksums sums;
    std::string bytes;
    ranks.on_root([&] {
      bytes.resize(to_size(sites * site_bytes));
      file.emplace(temporary, O_WRONLY | O_CREAT | O_TRUNC)
          .write(nersc ? nersc_head(record, encoding, sums) : ildg_head(record, encoding));
    });
    for (Index t = 0; t < record.size[3]; ++t) {
      const std::vector<double> links = slice(t);
      ranks.on_root([&] {
        for (Index site = 0; site < sites; ++site) {
          for (Index i = 4 * site; i < 4 * (site + 1); ++i)
            encoding.encode(links.data() + i * components, bytes.data() + i * site_bytes / 4);
          sums.add_site(t * sites + site, {bytes.data() + site * site_bytes, to_size(site_bytes)},
                        encoding.big_endian);
        }
        file->write(bytes);
      });
    }
    // A NERSC header holds the checksum, which has a fixed width and can be filled in afterwards.
    ranks.on_root([&] {
      nersc ? file->write_at(0, nersc_head(record, encoding, sums)) : file->write(ildg_tail(sums));
    });
  };
  ranks.agree([&] { ranks.is_root() ? replace_file(path, fill) : fill({}); });
}

}  // namespace ergodyn::detail::gauge
