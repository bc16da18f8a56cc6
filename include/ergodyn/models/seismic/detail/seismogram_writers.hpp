// The writers behind RecordedSeismic, which append seismograms to CSV, SAC or HDF5 files as a run
// proceeds. Only rank 0 has one.
//
// A killed run may have written samples after its last checkpoint. On a resume, a writer's
// constructor therefore drops the samples after the first `kept`. If a file has fewer than that,
// the constructor throws an InputError and changes nothing.
#pragma once

#include <ergodyn/io/csv.hpp>
#include <ergodyn/io/detail/binary.hpp>
#include <ergodyn/io/detail/file.hpp>
#include <ergodyn/io/detail/hdf5.hpp>
#include <ergodyn/io/text.hpp>
#include <ergodyn/models/seismic/seismograms.hpp>

#include <array>

namespace ergodyn::detail::seismic {

/// Describes the seismograms that a writer is to hold.
struct SeismogramLayout {
  std::filesystem::path folder;  ///< the run's folder
  const StationList& stations;
  double interval;        ///< time between samples, in s
  bool single_precision;  ///< whether the model computes in float
  Index kept;             ///< samples written up to the checkpoint, or 0 in a new run
  Index planned;          ///< samples at the end of the run
  double origin_time;     ///< the simulation's time at the earthquake's time 0, in s
};

/// The interface of all three formats.
struct SeismogramWriter {
  virtual ~SeismogramWriter() = default;
  /// Writes the samples that follow those written so far.
  virtual void append(const Seismograms& samples) = 0;
  /// Waits until the samples are on the disk.
  virtual void sync() const = 0;
};

/// A station's name as a file name. Control characters, reserved characters and a leading dot
/// become %XX.
inline std::string file_stem(const std::string& name) {
  std::string stem;
  for (const char c : name) {
    const auto code = static_cast<unsigned char>(c);
    const bool plain = code >= 0x20 && code != 0x7f &&
                       std::string_view("/\\%:*?\"<>|").find(c) == std::string_view::npos &&
                       (c != '.' || !stem.empty());
    stem += plain ? concat(c)
                  : concat('%', "0123456789ABCDEF"[code / 16], "0123456789ABCDEF"[code % 16]);
  }
  return stem;
}

/// Throws the InputError for a file that lacks samples, unless `condition` holds.
inline void require_kept(bool condition, const std::filesystem::path& path, Index samples) {
  require(condition, "cannot resume: ", path.string(), " does not have the ", samples,
          " samples that the run has written to it");
}

/// The file names of all stations, with each of the endings, relative to the run's folder.
inline std::vector<std::string> station_files(const std::vector<std::string>& stations,
                                              const std::vector<std::string>& endings) {
  std::vector<std::string> names;
  for (const std::string& station : stations) {
    for (const std::string& ending : endings)
      names.push_back(concat("seismograms/", file_stem(station), ending));
  }
  return names;
}

/// The base of the formats that have files per station. No file stays open, since there may be
/// thousands.
class PerStationWriter : public SeismogramWriter {
 public:
  void sync() const override {
    for (const std::filesystem::path& path : paths_) File(path, O_WRONLY).sync();
    if (!paths_.empty()) File(paths_[0].parent_path(), O_RDONLY).sync();
  }

 protected:
  PerStationWriter(const SeismogramLayout& layout, const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      const std::filesystem::path& path = paths_.emplace_back(layout.folder / name);
      require_kept(layout.kept == 0 || std::filesystem::exists(path), path, layout.kept);
    }
  }

  const std::vector<std::filesystem::path>& paths() const { return paths_; }

 private:
  std::vector<std::filesystem::path> paths_;
};

/// One CSV file per station, with the columns time, vx, vy and vz.
class CsvWriter final : public PerStationWriter {
 public:
  static std::vector<std::string> files(const std::vector<std::string>& stations) {
    return station_files(stations, {".csv"});
  }

  explicit CsvWriter(const SeismogramLayout& layout)
      : PerStationWriter(layout, files(layout.stations.names)),
        single_precision_(layout.single_precision) {
    std::vector<Index> lengths(paths().size());
    for (std::size_t k = 0; layout.kept > 0 && k < paths().size(); ++k)
      lengths[k] = length_kept(paths()[k], layout);
    for (std::size_t k = 0; k < paths().size(); ++k) {
      const File file(paths()[k], O_WRONLY | O_CREAT);
      file.truncate(lengths[k]);
      if (layout.kept == 0) file.write("time,vx,vy,vz\n");
    }
  }

  void append(const Seismograms& samples) override {
    std::vector<std::string> times;
    times.reserve(to_size(samples.samples));
    for (Index sample = 0; sample < samples.samples; ++sample)
      times.push_back(time_text(samples.time(sample)));
    for (Index station = 0; station < samples.stations; ++station) {
      Csv csv;
      for (Index sample = 0; sample < samples.samples; ++sample) {
        csv << times[to_size(sample)];
        for (int axis = 0; axis < 3; ++axis)
          single_precision_ ? csv << static_cast<float>(samples(sample, station, axis))
                            : csv << samples(sample, station, axis);
        csv.end_row();
      }
      File(paths()[to_size(station)], O_WRONLY | O_APPEND).write(csv.text());
    }
  }

 private:
  static std::string time_text(double time) { return rounded(time, 14); }

  /// The bytes of the header and the kept rows. The last of those must have the expected time.
  static Index length_kept(const std::filesystem::path& path, const SeismogramLayout& layout) {
    std::ifstream file(path, std::ios::binary);
    std::string line;
    for (Index row = 0; row <= layout.kept && file; ++row) std::getline(file, line);
    require_kept(
        file.good() && line.starts_with(
                           time_text(static_cast<double>(layout.kept - 1) * layout.interval) + ','),
        path, layout.kept);
    return file.tellg();
  }

  bool single_precision_;
};

/// The 632-byte header of a SAC file, version 6. The enums give the indices of the fields that are
/// set; all others hold SAC's value for "undefined", −12345.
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
  enum Integer {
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
  std::int32_t integers[40]{};
  char texts[192]{};

  /// The header of `count` samples along `axis`. The station's x, y and z go into USER0 to USER2.
  SacHeader(const std::string& name, const Vector3& at, int axis, double interval, Index count) {
    std::fill_n(reals, 70, -12345.0F);
    std::fill_n(integers, 40, -12345);
    for (int offset = 0; offset < 192; offset += 8) write(offset, offset == 16 ? "" : "-12345");
    reals[delta] = static_cast<float>(interval);
    reals[begin] = 0;
    reals[end] = static_cast<float>(static_cast<double>(count - 1) * interval);
    reals[station_depth] = static_cast<float>(at[2]);
    for (int k = 0; k < 3; ++k) reals[user + k] = static_cast<float>(at[k]);
    reals[azimuth] = axis == 1 ? 90 : 0;
    reals[incidence] = axis == 2 ? 0 : 90;
    // The reference time is the start of 1970.
    std::copy_n(std::array{1970, 1, 0, 0, 0, 0}.begin(), 6, integers + year);
    integers[version] = 6;
    integers[samples] = static_cast<std::int32_t>(count);
    integers[file_type] = 1;  // ITIME
    integers[quantity] = 5;   // IUNKN, since IVEL would mean nm/s
    integers[time_zero] = 9;  // IB
    // The logical fields LEVEN, LPSPOL, LOVROK and LCALDA, and an unused one.
    std::copy_n(std::array{1, 1, 1, 0, 0}.begin(), 5, integers + even);
    write(station, name);
    write(component, concat("HX", "NEZ"[axis]));
  }

 private:
  void write(int offset, std::string text) {
    text.resize(8, ' ');
    for (const char c : text) texts[offset++] = c >= ' ' && c <= '~' ? c : '?';
  }
};
static_assert(sizeof(SacHeader) == 632);

/// Three SAC files per station: north, east and up, in m/s and in this machine's byte order.
class SacWriter final : public PerStationWriter {
 public:
  static std::vector<std::string> files(const std::vector<std::string>& stations) {
    return station_files(stations, {".N.sac", ".E.sac", ".Z.sac"});
  }

  explicit SacWriter(const SeismogramLayout& layout)
      : PerStationWriter(layout, files(layout.stations.names)),
        stations_(layout.stations),
        origin_time_(layout.origin_time) {
    require(layout.planned <= 0x7fffffff, "SAC cannot hold ", layout.planned, " samples");
    for (const std::filesystem::path& path : paths())
      require_kept(layout.kept == 0 || File(path, O_RDONLY).size() >= length_of(layout.kept), path,
                   layout.kept);
    write({layout.kept, 0, std::ssize(stations_.names), layout.interval});
  }

  void append(const Seismograms& samples) override { write(samples); }

 private:
  static Index length_of(Index samples) { return Index{sizeof(SacHeader)} + 4 * samples; }

  void write(const Seismograms& samples) const {
    std::vector<float> values(to_size(samples.samples));
    for (std::size_t trace = 0; trace < paths().size(); ++trace) {
      const auto axis = static_cast<int>(trace % 3);
      for (Index k = 0; k < samples.samples; ++k)
        values[to_size(k)] = static_cast<float>((axis == 2 ? -1 : 1) *
                                                samples(k, static_cast<Index>(trace / 3), axis));
      SacHeader header(stations_.names[trace / 3], stations_.positions[trace / 3], axis,
                       samples.interval, samples.first + samples.samples);
      header.reals[SacHeader::origin] = static_cast<float>(origin_time_);
      const File file(paths()[trace], O_WRONLY | O_CREAT);
      file.truncate(length_of(samples.first));
      file.write_at(length_of(samples.first), bytes_of(values.data(), values.size()));
      file.write_at(0, bytes_of(&header));
    }
  }

  StationList stations_;
  double origin_time_;
};

/// One HDF5 file for all stations. Space for the whole run is allocated first and then filled with
/// plain file writes, so that a kill can never leave HDF5's metadata half updated.
class Hdf5Writer final : public SeismogramWriter {
 public:
  static constexpr const char* name = "seismograms.h5";

  explicit Hdf5Writer(const SeismogramLayout& layout)
      : path_(layout.folder / name),
        single_precision_(layout.single_precision),
        sample_bytes_(3 * std::ssize(layout.stations.names) * (single_precision_ ? 4 : 8)) {
    const hdf5::Quiet quiet;
    if (layout.kept > 0) read_offsets(layout);
    if (capacity_ != layout.planned)
      replace_file(path_,
                   [&](const std::filesystem::path& temporary) { create(temporary, layout); });
    File(path_, O_WRONLY).write_at(count_offset_, bytes_of(&layout.kept));
  }

  void append(const Seismograms& samples) override {
    const Index count = samples.first + samples.samples;
    if (count > capacity_)
      throw RunError(concat(path_.string(), " has room for ", capacity_, " samples, not ", count));
    const std::vector<float> floats =
        single_precision_ ? std::vector<float>(samples.values.begin(), samples.values.end())
                          : std::vector<float>{};
    const File file(path_, O_WRONLY);
    file.write_at(values_offset_ + samples.first * sample_bytes_,
                  single_precision_ ? bytes_of(floats.data(), floats.size())
                                    : bytes_of(samples.values.data(), samples.values.size()));
    file.write_at(count_offset_, bytes_of(&count));
  }

  void sync() const override { File(path_, O_WRONLY).sync(); }

 private:
  using Shape = hdf5::Dataset::Shape;

  hid_t type() const { return single_precision_ ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE; }

  /// Reads the capacity and the datasets' offsets from the file of a resumed run.
  void read_offsets(const SeismogramLayout& layout) {
    Index count = 0;
    try {
      const hdf5::Handle file = hdf5::open_file(path_);
      const auto values = hdf5::Dataset::open(file.id(), "velocity", type());
      const auto written = hdf5::Dataset::open(file.id(), "samples_written", H5T_NATIVE_INT64);
      const Shape& shape = values.shape();
      if (written.shape().empty() && shape.size() == 3 &&
          shape == Shape{shape[0], layout.stations.names.size(), 3}) {
        written.read(&count);
        std::tie(capacity_, values_offset_, count_offset_) =
            std::tuple(static_cast<Index>(shape[0]), values.offset(), written.offset());
      }
    } catch (const std::exception&) {
      count = 0;
    }
    require_kept(count >= layout.kept && capacity_ >= count, path_, layout.kept);
  }

  /// Creates a file at `temporary` with space for the planned samples, and copies the kept ones
  /// into it.
  void create(const std::filesystem::path& temporary, const SeismogramLayout& layout) {
    const Index old_offset = values_offset_;
    capacity_ = layout.planned;
    hdf5::Handle file = hdf5::create_file(temporary);
    const auto add = [&](const char* title, hid_t kind, const Shape& shape, const void* values,
                         const std::string& units = "") {
      auto data = hdf5::Dataset::create(file.id(), title, kind, shape, true);
      if (values != nullptr) data.write(values);
      if (!units.empty()) data.annotate("units", units);
      const Index offset = data.offset();
      data.close();
      return offset;
    };
    const std::size_t stations = layout.stations.names.size();
    std::vector<double> times(to_size(capacity_));
    for (std::size_t k = 0; k < times.size(); ++k)
      times[k] = static_cast<double>(k) * layout.interval;
    add_names(file.id(), layout.stations.names);
    add("position", H5T_NATIVE_DOUBLE, {stations, 3}, layout.stations.positions.data(), "m");
    add("time", H5T_NATIVE_DOUBLE, {times.size()}, times.data(), "s");
    add("origin_time", H5T_NATIVE_DOUBLE, {}, &layout.origin_time, "s");
    count_offset_ = add("samples_written", H5T_NATIVE_INT64, {}, &layout.kept);
    values_offset_ = add("velocity", type(), {times.size(), stations, 3}, nullptr, "m/s");
    file.close();
    constexpr Index chunk_bytes = Index{1} << 24;
    for (Index done = 0; done < layout.kept * sample_bytes_; done += chunk_bytes)
      File(temporary, O_WRONLY)
          .write_at(values_offset_ + done,
                    File(path_, O_RDONLY)
                        .read({old_offset + done,
                               std::min(chunk_bytes, layout.kept * sample_bytes_ - done)}));
  }

  /// Writes the stations' names as fixed-length UTF-8 strings.
  static void add_names(hid_t file, const std::vector<std::string>& names) {
    std::size_t width = 1;
    for (const std::string& station : names) width = std::max(width, station.size() + 1);
    std::string all;
    for (const std::string& station : names)
      all.append(station).append(width - station.size(), '\0');
    const hdf5::Handle text(H5Tcopy(H5T_C_S1), "make a type");
    H5Tset_size(text.id(), width);
    H5Tset_cset(text.id(), H5T_CSET_UTF8);
    auto data = hdf5::Dataset::create(file, "name", text.id(), {names.size()});
    data.write(all.data());
    data.close();
  }

  std::filesystem::path path_;
  bool single_precision_;
  Index sample_bytes_;       ///< bytes of one sample of all stations
  Index capacity_ = 0;       ///< samples that the file has space for
  Index values_offset_ = 0;  ///< byte offset of the dataset "velocity"
  Index count_offset_ = 0;   ///< byte offset of the dataset "samples_written"
};

}  // namespace ergodyn::detail::seismic
