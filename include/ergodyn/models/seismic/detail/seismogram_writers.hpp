// The writers behind RecordedSeismic, which append seismograms to CSV, SAC or HDF5 files as a run
// proceeds. Only rank 0 has one.
//
// A killed run may have written samples after its last checkpoint. On a resume, a writer's
// constructor therefore drops the samples after the first `kept`. If a file has fewer than that,
// the constructor throws an InputError and changes nothing.
#pragma once

#include <ergodyn/io/csv.hpp>
#include <ergodyn/io/detail/binary.hpp>
#include <ergodyn/io/detail/hdf5.hpp>
#include <ergodyn/io/text.hpp>
#include <ergodyn/models/seismic/detail/sac.hpp>

namespace ergodyn::detail::seismic {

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

/// The files of these stations' seismograms, relative to the run's folder.
inline std::vector<std::string> seismogram_files(TraceFormat format,
                                                 const std::vector<std::string>& stations) {
  if (format == TraceFormat::hdf5 && !stations.empty()) return {"seismograms.h5"};
  std::vector<std::string> names;
  for (const std::string& station : stations) {
    const std::string stem = "seismograms/" + file_stem(station);
    if (format == TraceFormat::csv) names.push_back(stem + ".csv");
    if (format == TraceFormat::sac)
      names.insert(names.end(), {stem + ".N.sac", stem + ".E.sac", stem + ".Z.sac"});
  }
  return names;
}

/// The base of the three formats. It needs at least one station. No file stays open, since there
/// may be thousands.
class SeismogramWriter {
 public:
  virtual ~SeismogramWriter() = default;

  /// Writes the samples that follow those written so far.
  virtual void append(const Seismograms& samples) = 0;

  /// Waits until the samples are on the disk.
  void sync() const {
    for (const std::filesystem::path& path : paths_) File(path, O_WRONLY).sync();
    File(paths_[0].parent_path(), O_RDONLY).sync();
  }

 protected:
  SeismogramWriter(const SeismogramLayout& layout, TraceFormat format) : layout_(layout) {
    for (const std::string& name : seismogram_files(format, layout.stations.names)) {
      paths_.push_back(layout.folder / name);
      require_kept(std::filesystem::exists(paths_.back()), paths_.back());
    }
  }

  /// On a resume, throws the InputError for a file that lacks samples, unless `condition` holds.
  void require_kept(bool condition, const std::filesystem::path& path) const {
    require(layout_.kept == 0 || condition, "cannot resume: ", path.string(), " does not have the ",
            layout_.kept, " samples that the run has written to it");
  }

  SeismogramLayout layout_;
  std::vector<std::filesystem::path> paths_;  ///< in the order of seismogram_files
};

/// One CSV file per station, with the columns time, vx, vy and vz. A displacement has u in
/// place of v, and an acceleration a.
class CsvWriter final : public SeismogramWriter {
 public:
  explicit CsvWriter(const SeismogramLayout& layout) : SeismogramWriter(layout, TraceFormat::csv) {
    const char symbol = "uva"[static_cast<int>(layout.motion)];
    std::vector<Index> lengths(paths_.size());
    for (std::size_t k = 0; layout.kept > 0 && k < paths_.size(); ++k)
      lengths[k] = length_kept(paths_[k]);
    for (std::size_t k = 0; k < paths_.size(); ++k) {
      const File file(paths_[k], O_WRONLY | O_CREAT);
      file.truncate(lengths[k]);
      if (layout.kept == 0) file.write(concat("time,", symbol, "x,", symbol, "y,", symbol, "z\n"));
    }
  }

  void append(const Seismograms& samples) override {
    std::vector<std::string> times(to_size(samples.samples));
    for (Index k = 0; k < samples.samples; ++k) times[to_size(k)] = time_text(samples.first + k);
    for (Index station = 0; station < samples.stations; ++station) {
      Csv csv;
      for (Index sample = 0; sample < samples.samples; ++sample) {
        csv << times[to_size(sample)];
        for (int axis = 0; axis < 3; ++axis) {
          const double value = samples(sample, station, axis);
          layout_.single_precision ? csv << static_cast<float>(value) : csv << value;
        }
        csv.end_row();
      }
      File(paths_[to_size(station)], O_WRONLY | O_APPEND).write(csv.text());
    }
  }

 private:
  std::string time_text(Index sample) const {
    return rounded(static_cast<double>(sample) * layout_.interval, 14);
  }

  /// The bytes of the header and the kept rows. The last of those must have the expected time.
  Index length_kept(const std::filesystem::path& path) const {
    std::ifstream file(path, std::ios::binary);
    std::string line;
    for (Index row = 0; row <= layout_.kept && file; ++row) std::getline(file, line);
    require_kept(file.good() && line.starts_with(time_text(layout_.kept - 1) + ','), path);
    return file.tellg();
  }
};

/// Three SAC files per station: north, east and up, in SI units and in this machine's byte order.
class SacWriter final : public SeismogramWriter {
 public:
  explicit SacWriter(const SeismogramLayout& layout) : SeismogramWriter(layout, TraceFormat::sac) {
    require(layout.planned <= 0x7fffffff, "SAC cannot hold ", layout.planned, " samples");
    for (std::size_t k = 0; layout.kept > 0 && k < paths_.size(); ++k)
      require_kept(File(paths_[k], O_RDONLY).size() >= length_of(layout.kept), paths_[k]);
    // Appending no samples writes the headers, and cuts the files back to the kept samples.
    SacWriter::append({.first = layout.kept});
  }

  void append(const Seismograms& samples) override {
    std::vector<float> values(to_size(samples.samples));
    for (std::size_t trace = 0; trace < paths_.size(); ++trace) {
      const auto axis = static_cast<int>(trace % 3);
      const auto station = static_cast<Index>(trace / 3);
      const double north = layout_.true_north ? layout_.north_at(trace / 3) * math::pi / 180 : 0;
      const std::complex<double> to_north = std::polar(1.0, -north);
      for (Index k = 0; k < samples.samples; ++k) {
        const std::complex<double> horizontal =
            std::complex(samples(k, station, 0), samples(k, station, 1)) * to_north;
        const Vector3 motion{horizontal.real(), horizontal.imag(), -samples(k, station, 2)};
        values[to_size(k)] = static_cast<float>(motion[axis]);
      }
      const SacHeader header(layout_, trace / 3, codes_[trace / 3], axis,
                             samples.first + samples.samples);
      const File file(paths_[trace], O_WRONLY | O_CREAT);
      file.truncate(length_of(samples.first));
      file.write_at(length_of(samples.first), bytes_of(values.data(), values.size()));
      file.write_at(0, bytes_of(&header));
    }
  }

 private:
  static Index length_of(Index samples) { return Index{sizeof(SacHeader)} + 4 * samples; }

  std::vector<std::string> codes_ = sac_station_codes(layout_.stations);
};

/// One HDF5 file for all stations. Space for the whole run is allocated first and then filled with
/// plain file writes, so that a kill can never leave HDF5's metadata half updated.
class Hdf5Writer final : public SeismogramWriter {
 public:
  explicit Hdf5Writer(const SeismogramLayout& layout)
      : SeismogramWriter(layout, TraceFormat::hdf5) {
    const hdf5::Quiet quiet;
    if (layout.kept > 0) require_kept(read_offsets(), path_);
    if (capacity_ != layout.planned)
      replace_file(path_, [&](const std::filesystem::path& temporary) { create(temporary); });
    File(path_, O_WRONLY).write_at(count_offset_, bytes_of(&layout.kept));
  }

  void append(const Seismograms& samples) override {
    const Index count = samples.first + samples.samples;
    if (count > capacity_)
      throw RunError(concat(path_.string(), " has room for ", capacity_, " samples, not ", count));
    std::vector<float> floats;
    if (layout_.single_precision) floats.assign(samples.values.begin(), samples.values.end());
    const File file(path_, O_WRONLY);
    file.write_at(values_offset_ + samples.first * sample_bytes_,
                  layout_.single_precision
                      ? bytes_of(floats.data(), floats.size())
                      : bytes_of(samples.values.data(), samples.values.size()));
    file.write_at(count_offset_, bytes_of(&count));
  }

 private:
  using Shape = hdf5::Dataset::Shape;

  hid_t type() const { return layout_.single_precision ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE; }

  /// Reads the capacity and the datasets' offsets from the file of a resumed run. Returns false if
  /// the file is damaged or lacks samples.
  bool read_offsets() {
    try {
      const hdf5::Handle file = hdf5::open_file(path_);
      const auto values = hdf5::Dataset::open(file.id(), layout_.quantity(), type());
      const auto written = hdf5::Dataset::open(file.id(), "samples_written", H5T_NATIVE_INT64);
      const Shape& shape = values.shape();
      if (!written.shape().empty() || shape.size() != 3 || shape != Shape{shape[0], stations_, 3})
        return false;
      Index count = 0;
      written.read(&count);
      capacity_ = static_cast<Index>(shape[0]);
      values_offset_ = values.offset();
      count_offset_ = written.offset();
      return count >= layout_.kept && capacity_ >= count;
    } catch (const std::exception&) {
      return false;
    }
  }

  /// Creates a file at `temporary` with space for the planned samples, and copies the kept ones
  /// into it.
  void create(const std::filesystem::path& temporary) {
    const Index old_offset = values_offset_;
    capacity_ = layout_.planned;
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
    // The names are UTF-8 strings of one fixed length.
    std::size_t width = 1;
    for (const std::string& name : layout_.stations.names) width = std::max(width, name.size() + 1);
    std::string names;
    for (const std::string& name : layout_.stations.names)
      names.append(name).append(width - name.size(), '\0');
    const hdf5::Handle text(H5Tcopy(H5T_C_S1), "make a type");
    H5Tset_size(text.id(), width);
    H5Tset_cset(text.id(), H5T_CSET_UTF8);
    std::vector<double> times(to_size(capacity_));
    for (std::size_t k = 0; k < times.size(); ++k)
      times[k] = static_cast<double>(k) * layout_.interval;
    add("name", text.id(), {stations_}, names.data());
    add("position", H5T_NATIVE_DOUBLE, {stations_, 3}, layout_.stations.positions.data(), "m");
    add("time", H5T_NATIVE_DOUBLE, {times.size()}, times.data(), "s");
    add("origin_time", H5T_NATIVE_DOUBLE, {}, &layout_.origin_time, "s");
    count_offset_ = add("samples_written", H5T_NATIVE_INT64, {}, &layout_.kept);
    values_offset_ =
        add(layout_.quantity(), type(), {times.size(), stations_, 3}, nullptr, layout_.unit());
    file.close();
    constexpr Index chunk_bytes = Index{1} << 24;
    const Index kept_bytes = layout_.kept * sample_bytes_;
    for (Index done = 0; done < kept_bytes; done += chunk_bytes) {
      const Range chunk{old_offset + done, std::min(chunk_bytes, kept_bytes - done)};
      File(temporary, O_WRONLY).write_at(values_offset_ + done, File(path_, O_RDONLY).read(chunk));
    }
  }

  std::filesystem::path path_ = paths_[0];
  std::size_t stations_ = layout_.stations.names.size();
  /// The bytes of one sample of all stations.
  Index sample_bytes_ = static_cast<Index>(3 * stations_) * (layout_.single_precision ? 4 : 8);
  Index capacity_ = 0;       ///< samples that the file has space for
  Index values_offset_ = 0;  ///< byte offset of the dataset of the samples
  Index count_offset_ = 0;   ///< byte offset of the dataset "samples_written"
};

}  // namespace ergodyn::detail::seismic
