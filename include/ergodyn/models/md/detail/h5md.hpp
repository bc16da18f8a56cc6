// Trajectories in H5MD 1.1: de Buyl, Colberg and Höfling, "H5MD: a structured, efficient, and
// portable file format for molecular data". Needs the target ergodyn::hdf5.
#pragma once

#include <ergodyn/core/version.hpp>
#include <ergodyn/engines/pair_forces/atoms.hpp>
#include <ergodyn/io/detail/hdf5_input.hpp>

#include <functional>

namespace ergodyn::detail::md {

/// Throws an InputError if a frame, known by its step and its first atom, is another run's.
using CheckFrame =
    std::function<void(Index step, const Vector3& position, const Vector3& velocity)>;

/// A dataset that grows by frames.
class FrameSeries {
 public:
  FrameSeries() = default;

  /// Opens it, or makes it if it is not there.
  FrameSeries(hid_t group, const char* name, hid_t type, hdf5::Dataset::Shape frame)
      : type_(type), shape_(std::move(frame)) {
    shape_.insert(shape_.begin(), 0);
    if (H5Lexists(group, name, H5P_DEFAULT) > 0) {
      data_ = hdf5::open_numeric(group, name);
      const hdf5::Handle space(H5Dget_space(data_.id()), name);
      hdf5::Dataset::Shape found(H5S_MAX_RANK);
      found.resize(
          to_size(hdf5::check(H5Sget_simple_extent_dims(space.id(), found.data(), nullptr), name)));
      if (!found.empty()) shape_[0] = found[0];
      require(found == shape_, "it is the trajectory of other atoms");
      return;
    }
    auto most = shape_;
    auto chunk = shape_;
    most[0] = H5S_UNLIMITED;
    chunk[0] = rank() == 1 ? 256 : 1;
    if (rank() > 1)
      chunk[1] = to_size(ceil_div(static_cast<Index>(shape_[1]),
                                  ceil_div(static_cast<Index>(shape_[1]), 1 << 15)));
    const hdf5::Handle space(H5Screate_simple(rank(), shape_.data(), most.data()), name);
    const hdf5::Handle creation(H5Pcreate(H5P_DATASET_CREATE), name);
    hdf5::check(H5Pset_chunk(creation.id(), rank(), chunk.data()), name);
    data_ = {H5Dcreate2(group, name, type, space.id(), H5P_DEFAULT, creation.id(), H5P_DEFAULT),
             name};
  }

  hid_t id() const { return data_.id(); }
  std::size_t frames() const { return shape_[0]; }

  void append(const void* values) {
    ++shape_[0];
    hdf5::check(H5Dset_extent(id(), shape_.data()), "extend a trajectory");
    const auto [in_memory, in_file] = select(frames() - 1, false);
    hdf5::check(H5Dwrite(id(), type_, in_memory.id(), in_file.id(), H5P_DEFAULT, values),
                "write a frame");
  }

  /// Appends a frame of another series of the same shape.
  void append_from(const FrameSeries& other, std::size_t frame) {
    const auto [in_memory, in_file] = other.select(frame, false);
    std::vector<char> bytes(H5Tget_size(type_) * to_size(H5Sget_select_npoints(in_file.id())));
    hdf5::check(H5Dread(other.id(), type_, in_memory.id(), in_file.id(), H5P_DEFAULT, bytes.data()),
                "read a frame");
    append(bytes.data());
  }

  /// Of a frame, its one value or its first vector.
  template <class T>
  T first(std::size_t frame) const {
    T value{};
    const auto [in_memory, in_file] = select(frame, true);
    hdf5::check(H5Dread(id(), type_, in_memory.id(), in_file.id(), H5P_DEFAULT, &value),
                "read a frame");
    return value;
  }

 private:
  std::pair<hdf5::Handle, hdf5::Handle> select(std::size_t frame, bool one_row) const {
    hdf5::Dataset::Shape start(shape_.size());
    auto count = shape_;
    start[0] = frame;
    std::fill_n(count.begin(), std::min(rank(), one_row ? 2 : 1), 1);
    hdf5::Handle in_file(H5Dget_space(id()), "select");
    hdf5::check(H5Sselect_hyperslab(in_file.id(), H5S_SELECT_SET, start.data(), nullptr,
                                    count.data(), nullptr),
                "select");
    return {hdf5::Handle(H5Screate_simple(rank(), count.data(), nullptr), "select"),
            std::move(in_file)};
  }

  int rank() const { return static_cast<int>(shape_.size()); }

  hdf5::Handle data_;
  hid_t type_ = -1;
  hdf5::Dataset::Shape shape_;
};

class H5mdFile {
 public:
  enum class Mode { create, read, append };

  /// `atoms` are the ones whose frames it holds.
  H5mdFile(const std::filesystem::path& path, const Atoms& atoms, Mode mode) {
    const bool keep = mode != Mode::create;
    const hdf5::Quiet quiet;
    file_ = keep ? hdf5::Handle(
                       H5Fopen(path.c_str(), mode == Mode::read ? H5F_ACC_RDONLY : H5F_ACC_RDWR,
                               hdf5::file_access().id()),
                       "open " + path.string())
                 : hdf5::create_file(path);
    require(!keep || H5Lexists(file_.id(), "particles/trajectory/image", H5P_DEFAULT) > 0,
            "it was not written here");
    // Given no topology, MDAnalysis looks for this name.
    const hdf5::Handle all = group(group(file_.id(), "particles").id(), "trajectory");
    const hdf5::Handle box = group(all.id(), "box");
    const hdf5::Handle position = group(all.id(), "position");
    const hsize_t count = atoms.positions.size();
    const auto element = [&](hid_t parent, const char* name, hid_t type, hsize_t rows) {
      const hdf5::Handle made = group(parent, name);
      for (const char* shared : {"step", "time"}) {
        if (H5Lexists(made.id(), shared, H5P_DEFAULT) <= 0)
          hdf5::check(
              H5Lcreate_hard(position.id(), shared, made.id(), shared, H5P_DEFAULT, H5P_DEFAULT),
              "link");
      }
      return FrameSeries(made.id(), "value", type, {rows, 3});
    };
    series_[step] = {position.id(), "step", H5T_NATIVE_INT64, {}};
    series_[time] = {position.id(), "time", H5T_NATIVE_DOUBLE, {}};
    series_[positions] = element(all.id(), "position", H5T_NATIVE_DOUBLE, count);
    series_[velocities] = element(all.id(), "velocity", H5T_NATIVE_DOUBLE, count);
    series_[images] = element(all.id(), "image", H5T_NATIVE_INT, count);
    series_[edges] = element(box.id(), "edges", H5T_NATIVE_DOUBLE, 3);
    if (!keep) describe(all.id(), box.id(), atoms);
  }

  struct Frames {
    std::size_t count = 0;
    std::optional<Index> last_step{};
    bool more = false;  ///< whether the file has later frames, whole or not
  };

  /// The whole frames up to a step. It checks the first, and the one of that step.
  Frames frames_through(Index last, const CheckFrame& check) const {
    const hdf5::Quiet quiet;
    std::size_t whole = series_[step].frames();
    for (const FrameSeries& series : series_) whole = std::min(whole, series.frames());
    hsize_t bytes = 0;
    hdf5::check(H5Fget_filesize(file_.id(), &bytes), "measure a trajectory");
    require(whole <= bytes, "it claims ", whole, " frames, and has ", bytes, " bytes");
    Frames kept;
    for (; kept.count < whole; ++kept.count) {
      const auto next = series_[step].first<Index>(kept.count);
      // A kill can leave a frame that is counted but not written, whose step reads as 0.
      if (next > last || (next == 0 && kept.last_step > 0)) break;
      kept.last_step = next;
      if (kept.count == 0 || next == last)
        check(next, series_[positions].first<Vector3>(kept.count),
              series_[velocities].first<Vector3>(kept.count));
    }
    for (const FrameSeries& series : series_) kept.more = kept.more || series.frames() > kept.count;
    return kept;
  }

  void append_from(const H5mdFile& other, std::size_t frame) {
    const hdf5::Quiet quiet;
    for (const Series k : {positions, velocities, images, edges, time, step})
      series_[k].append_from(other.series_[k], frame);
    flush();
  }

  void flush() const { hdf5::check(H5Fflush(file_.id(), H5F_SCOPE_LOCAL), "write a frame"); }

  void append(const Atoms& atoms) {
    const hdf5::Quiet quiet;
    const Vector3 cell[] = {atoms.box.span({1, 0, 0}), atoms.box.span({0, 1, 0}),
                            atoms.box.span({0, 0, 1})};
    const auto append_or_zeros = [&](FrameSeries& series, const auto& list) {
      using List = std::remove_cvref_t<decltype(list)>;
      series.append(list.empty() ? List(atoms.positions.size()).data() : list.data());
    };
    series_[positions].append(atoms.positions.data());
    append_or_zeros(series_[velocities], atoms.velocities);
    append_or_zeros(series_[images], atoms.images);
    series_[edges].append(cell);
    series_[time].append(&atoms.time);
    series_[step].append(&atoms.step);
    flush();
  }

 private:
  enum Series : std::size_t { step, time, positions, velocities, images, edges, all_series };

  static hdf5::Handle group(hid_t parent, const char* name) {
    return {H5Lexists(parent, name, H5P_DEFAULT) > 0
                ? H5Gopen2(parent, name, H5P_DEFAULT)
                : H5Gcreate2(parent, name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT),
            name};
  }

  /// An attribute of `count` values. A single value is stored as a scalar.
  static void attribute(hid_t object, const char* name, hid_t type, hsize_t count,
                        const void* values) {
    const hdf5::Handle space(
        count == 1 ? H5Screate(H5S_SCALAR) : H5Screate_simple(1, &count, nullptr), name);
    const hdf5::Handle made(H5Acreate2(object, name, type, space.id(), H5P_DEFAULT, H5P_DEFAULT),
                            name);
    hdf5::check(H5Awrite(made.id(), type, values), name);
  }

  static hdf5::Handle string_type(std::size_t size) {
    hdf5::Handle type(H5Tcopy(H5T_C_S1), "make a string type");
    hdf5::check(H5Tset_size(type.id(), size), "make a string type");
    return type;
  }

  static void integers(hid_t object, const char* name, std::initializer_list<int> values) {
    attribute(object, name, H5T_NATIVE_INT, values.size(), values.begin());
  }

  /// Fixed-length strings, as the specification requires.
  static void strings(hid_t object, const char* name, std::initializer_list<std::string> values) {
    std::size_t size = 0;
    for (const std::string& value : values) size = std::max(size, value.size() + 1);
    std::string padded;
    for (const std::string& value : values)
      padded += value + std::string(size - value.size(), '\0');
    attribute(object, name, string_type(size).id(), values.size(), padded.data());
  }

  /// The units module wants a fixed length here too. But h5py returns such a string as bytes, and
  /// MDAnalysis then refuses the whole file, so this one attribute has a variable length.
  static void unit(const FrameSeries& series, const char* text) {
    attribute(series.id(), "unit", string_type(H5T_VARIABLE).id(), 1,
              static_cast<const void*>(&text));
  }

  void describe(hid_t all, hid_t box, const Atoms& atoms) const {
    const hdf5::Handle h5md = group(file_.id(), "h5md");
    integers(h5md.id(), "version", {1, 1});
    strings(group(h5md.id(), "author").id(), "name", {"unknown"});
    strings(group(h5md.id(), "creator").id(), "name", {"ergodyn"});
    strings(group(h5md.id(), "creator").id(), "version", {version});
    // Readers take no other dimension, so a plane is a box that is open along z.
    integers(box, "dimension", {3});
    strings(box, "boundary",
            {"periodic", "periodic", atoms.box.dimensions == 3 ? "periodic" : "none"});
    // MDAnalysis wants units. Any may stand for reduced ones, and these leave the numbers alone.
    const hdf5::Handle units = group(group(h5md.id(), "modules").id(), "units");
    integers(units.id(), "version", {1, 0});
    strings(units.id(), "system", {"SI with Angstrom"});
    unit(series_[time], "ps");
    unit(series_[positions], "Angstrom");
    unit(series_[edges], "Angstrom");
    unit(series_[velocities], "Angstrom ps-1");
    const auto fixed = [&](const char* name, hid_t type, const auto& value_of) {
      std::vector<decltype(value_of(0))> values(atoms.positions.size());
      for (Index i = 0; i < atoms.size(); ++i) values[to_size(i)] = value_of(i);
      hdf5::Dataset::create(all, name, type, hdf5::Dataset::Shape(1, values.size()))
          .write(values.data());
    };
    fixed("id", H5T_NATIVE_INT64, [&](Index i) { return atoms.id(i); });
    fixed("species", H5T_NATIVE_INT, [&](Index i) { return atoms.type(i); });
    fixed("mass", H5T_NATIVE_DOUBLE, [&](Index i) { return atoms.mass(atoms.type(i)); });
  }

  hdf5::Handle file_;
  std::array<FrameSeries, all_series> series_;
};

}  // namespace ergodyn::detail::md
