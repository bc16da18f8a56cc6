// All the seismograms in one HDF5 file. Its whole room is set aside first and then filled with
// plain writes, so that a kill can never leave HDF5's own tables half changed.
#pragma once

#include <ergodyn/io/detail/binary.hpp>
#include <ergodyn/io/detail/hdf5.hpp>
#include <ergodyn/models/seismic/detail/files/traces.hpp>

namespace ergodyn::detail::seismic {

class Hdf5Traces final : public Traces {
 public:
  static constexpr const char* name = "seismograms.h5";

  explicit Hdf5Traces(const TraceLayout& layout)
      : path_(layout.folder / name),
        single_(layout.single),
        row_(3 * std::ssize(layout.stations.names) * (single_ ? 4 : 8)) {
    const hdf5::Quiet quiet;
    if (layout.kept > 0) examine(layout);
    if (room_ != layout.planned)
      replace_file(path_, [&](const std::filesystem::path& aside) { remake(aside, layout); });
    File(path_, O_WRONLY).write_at(count_at_, bytes_of(&layout.kept));
  }

  void append(const Seismograms& more) override {
    const Index count = more.first + more.samples;
    if (count > room_)
      throw RunError(concat(path_.string(), " has room for ", room_, " samples, not ", count));
    const std::vector<float> floats =
        single_ ? std::vector<float>(more.values.begin(), more.values.end()) : std::vector<float>{};
    const File file(path_, O_WRONLY);
    file.write_at(values_at_ + more.first * row_,
                  single_ ? bytes_of(floats.data(), floats.size())
                          : bytes_of(more.values.data(), more.values.size()));
    file.write_at(count_at_, bytes_of(&count));
  }

  void sync() const override { File(path_, O_WRONLY).sync(); }

 private:
  using Shape = hdf5::Dataset::Shape;

  hid_t type() const { return single_ ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE; }

  void examine(const TraceLayout& layout) {
    Index count = 0;
    try {
      const hdf5::Handle file = hdf5::open_file(path_);
      const auto values = hdf5::Dataset::open(file.id(), "velocity", type());
      const auto written = hdf5::Dataset::open(file.id(), "samples_written", H5T_NATIVE_INT64);
      const Shape& shape = values.shape();
      if (written.shape().empty() && shape.size() == 3 &&
          shape == Shape{shape[0], layout.stations.names.size(), 3}) {
        written.read(&count);
        std::tie(room_, values_at_, count_at_) =
            std::tuple(static_cast<Index>(shape[0]), values.offset(), written.offset());
      }
    } catch (const std::exception&) {
      count = 0;
    }
    require_kept(count >= layout.kept && room_ >= count, path_, layout.kept);
  }

  /// With the samples that are kept.
  void remake(const std::filesystem::path& aside, const TraceLayout& layout) {
    const Index earlier = values_at_;
    room_ = layout.planned;
    hdf5::Handle file = hdf5::create_file(aside);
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
    std::vector<double> times(to_size(room_));
    for (std::size_t k = 0; k < times.size(); ++k)
      times[k] = static_cast<double>(k) * layout.interval;
    add_names(file.id(), layout.stations.names);
    add("position", H5T_NATIVE_DOUBLE, {stations, 3}, layout.stations.places.data(), "m");
    add("time", H5T_NATIVE_DOUBLE, {times.size()}, times.data(), "s");
    add("origin_time", H5T_NATIVE_DOUBLE, {}, &layout.origin_time, "s");
    count_at_ = add("samples_written", H5T_NATIVE_INT64, {}, &layout.kept);
    values_at_ = add("velocity", type(), {times.size(), stations, 3}, nullptr, "m/s");
    file.close();
    constexpr Index piece = Index{1} << 24;
    for (Index done = 0; done < layout.kept * row_; done += piece)
      File(aside, O_WRONLY)
          .write_at(values_at_ + done,
                    File(path_, O_RDONLY)
                        .read({earlier + done, std::min(piece, layout.kept * row_ - done)}));
  }

  static void add_names(hid_t file, const std::vector<std::string>& names) {
    std::size_t width = 1;
    for (const std::string& one : names) width = std::max(width, one.size() + 1);
    std::string all;
    for (const std::string& one : names) all.append(one).append(width - one.size(), '\0');
    const hdf5::Handle text(H5Tcopy(H5T_C_S1), "make a type");
    H5Tset_size(text.id(), width);
    H5Tset_cset(text.id(), H5T_CSET_UTF8);
    auto data = hdf5::Dataset::create(file, "name", text.id(), {names.size()});
    data.write(all.data());
    data.close();
  }

  std::filesystem::path path_;
  bool single_;
  Index row_;  ///< the bytes of a sample
  Index room_ = 0;
  Index values_at_ = 0;
  Index count_at_ = 0;
};

}  // namespace ergodyn::detail::seismic
