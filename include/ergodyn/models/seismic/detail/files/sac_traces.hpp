// Seismograms as SAC, version 6, in this machine's byte order: north, east and up, in m/s.
#pragma once

#include <ergodyn/io/detail/binary.hpp>
#include <ergodyn/models/seismic/detail/files/traces.hpp>

#include <array>

namespace ergodyn::detail::seismic {

struct SacHeader {
  enum Real {
    delta = 0,
    begin = 5,
    end = 6,
    origin = 7,
    station_depth = 34,
    user = 40,
    azimuth = 57,
    incidence = 58
  };
  enum Whole {
    year = 0,
    version = 6,
    samples = 9,
    file_type = 15,
    quantity = 16,
    time_zero = 17,
    even = 35
  };
  enum Text { station = 0, component = 160 };

  float reals[70]{};
  std::int32_t wholes[40]{};
  char texts[192]{};

  /// x, y and z are in USER0 to USER2.
  SacHeader(const std::string& name, const Vector3& at, int axis, double interval, Index count) {
    std::fill_n(reals, 70, -12345.0F);
    std::fill_n(wholes, 40, -12345);
    for (int place = 0; place < 192; place += 8) write(place, place == 16 ? "" : "-12345");
    reals[delta] = static_cast<float>(interval);
    reals[begin] = 0;
    reals[end] = static_cast<float>(static_cast<double>(count - 1) * interval);
    reals[station_depth] = static_cast<float>(at[2]);
    for (int k = 0; k < 3; ++k) reals[user + k] = static_cast<float>(at[k]);
    reals[azimuth] = axis == 1 ? 90 : 0;
    reals[incidence] = axis == 2 ? 0 : 90;
    std::copy_n(std::array{1970, 1, 0, 0, 0, 0}.begin(), 6, wholes + year);
    wholes[version] = 6;
    wholes[samples] = static_cast<std::int32_t>(count);
    wholes[file_type] = 1;  // ITIME
    wholes[quantity] = 5;   // IUNKN, since IVEL would mean nm/s
    wholes[time_zero] = 9;  // IB
    std::copy_n(std::array{1, 1, 1, 0, 0}.begin(), 5, wholes + even);
    write(station, name);
    write(component, concat("HX", "NEZ"[axis]));
  }

 private:
  void write(int place, std::string text) {
    text.resize(8, ' ');
    for (const char c : text) texts[place++] = c >= ' ' && c <= '~' ? c : '?';
  }
};
static_assert(sizeof(SacHeader) == 632);

class SacTraces final : public StationFiles {
 public:
  static std::vector<std::string> files(const std::vector<std::string>& stations) {
    return station_files(stations, {".N.sac", ".E.sac", ".Z.sac"});
  }

  explicit SacTraces(const TraceLayout& layout)
      : StationFiles(layout, files(layout.stations.names)),
        stations_(layout.stations),
        origin_time_(layout.origin_time) {
    require(layout.planned <= 0x7fffffff, "SAC cannot hold ", layout.planned, " samples");
    for (const std::filesystem::path& path : paths())
      require_kept(layout.kept == 0 || File(path, O_RDONLY).size() >= length_of(layout.kept), path,
                   layout.kept);
    write({layout.kept, 0, std::ssize(stations_.names), layout.interval});
  }

  void append(const Seismograms& more) override { write(more); }

 private:
  static Index length_of(Index samples) { return Index{sizeof(SacHeader)} + 4 * samples; }

  void write(const Seismograms& more) const {
    std::vector<float> values(to_size(more.samples));
    for (std::size_t trace = 0; trace < paths().size(); ++trace) {
      const auto axis = static_cast<int>(trace % 3);
      for (Index k = 0; k < more.samples; ++k)
        values[to_size(k)] =
            static_cast<float>((axis == 2 ? -1 : 1) * more(k, static_cast<Index>(trace / 3), axis));
      SacHeader header(stations_.names[trace / 3], stations_.places[trace / 3], axis, more.interval,
                       more.first + more.samples);
      header.reals[SacHeader::origin] = static_cast<float>(origin_time_);
      const File file(paths()[trace], O_WRONLY | O_CREAT);
      file.truncate(length_of(more.first));
      file.write_at(length_of(more.first), bytes_of(values.data(), values.size()));
      file.write_at(0, bytes_of(&header));
    }
  }

  StationList stations_;
  double origin_time_;
};

}  // namespace ergodyn::detail::seismic
