// Writes trajectories in H5MD 1.1: de Buyl, Colberg and Höfling, "H5MD: a structured, efficient,
// and portable file format for molecular data". It reads back only what Trajectory needs to resume
// a file, and guards the file against a full disk or a killed process. Needs the CMake target
// ergodyn::hdf5.
#pragma once

#include <ergodyn/core/version.hpp>
#include <ergodyn/io/detail/file.hpp>
#include <ergodyn/io/detail/hdf5.hpp>
#include <ergodyn/models/md/detail/frame_layout.hpp>

#include <functional>

namespace ergodyn::detail::md {

using hdf5::Handle;
using Shape = hdf5::Dataset::Shape;

/// A callback that is given a file's layout, a frame's step and its first atom, and throws an
/// InputError if they show that the frame is from another run.
using CheckFrame = std::function<void(const FrameLayout& layout, Index step,
                                      const Vector3& position, const Vector3& velocity)>;

/// The frames of a trajectory that a resumed run keeps.
struct KeptFrames {
  std::size_t count = 0;             ///< in an H5MD file
  bool more = false;                 ///< whether an H5MD file has further frames, complete or not
  Index bytes = 0;                   ///< their length in a text file
  std::optional<Index> last_step{};  ///< empty if no frame is kept
  FrameLayout layout{};              ///< with which the file goes on
};

/// An HDF5 dataset whose first dimension counts the frames, and grows as they are appended.
class FrameSeries {
 public:
  FrameSeries() = default;

  /// Opens the dataset, or creates it if it does not exist. `frame` is the shape of one frame.
  /// Throws an InputError if an existing dataset has another shape.
  FrameSeries(hid_t parent, const char* name, hid_t type, Shape frame)
      : type_(type), shape_(std::move(frame)) {
    shape_.insert(shape_.begin(), 0);
    if (H5Lexists(parent, name, H5P_DEFAULT) > 0) {
      data_ = hdf5::open_numeric(parent, name);
      const Shape found = hdf5::Dataset::open_as(parent, name, type).shape();
      if (!found.empty()) shape_[0] = found[0];
      require(found == shape_, "it is the trajectory of other atoms");
      return;
    }
    auto max_shape = shape_;
    auto chunk = shape_;
    max_shape[0] = H5S_UNLIMITED;
    constexpr hsize_t scalars_per_chunk = 256;
    chunk[0] = rank() == 1 ? scalars_per_chunk : 1;
    if (rank() > 1) chunk[1] = to_size(rows_per_chunk());
    const Handle space(H5Screate_simple(rank(), shape_.data(), max_shape.data()), name);
    const Handle creation(H5Pcreate(H5P_DATASET_CREATE), name);
    hdf5::check(H5Pset_chunk(creation.id(), rank(), chunk.data()), name);
    data_ = {H5Dcreate2(parent, name, type, space.id(), H5P_DEFAULT, creation.id(), H5P_DEFAULT),
             name};
  }

  hid_t id() const { return data_.id(); }
  std::size_t frames() const { return shape_[0]; }

  void append(const void* values) {
    extend();
    write({0, rows()}, values);
  }

  /// Appends a frame whose row i is `row_of(i)`. It goes chunk by chunk, through a buffer that
  /// stays in the cache.
  template <class RowOf>
  void append_rows(const RowOf& row_of) {
    extend();
    std::vector<std::invoke_result_t<RowOf, Index>> chunk(to_size(rows_per_chunk()));
    for (Index first = 0; first < rows(); first += std::ssize(chunk)) {
      const Index count = std::min(std::ssize(chunk), rows() - first);
      for (Index i = 0; i < count; ++i) chunk[to_size(i)] = row_of(first + i);
      write({first, count}, chunk.data());
    }
  }

  /// Appends a frame of another series of the same shape.
  void append_from(const FrameSeries& other, std::size_t frame) {
    const auto [in_memory, in_file] = other.select(frame, {0, rows()});
    std::vector<char> bytes(H5Tget_size(type_) * to_size(H5Sget_select_npoints(in_file.id())));
    hdf5::check(H5Dread(other.id(), type_, in_memory.id(), in_file.id(), H5P_DEFAULT, bytes.data()),
                "read a frame");
    append(bytes.data());
  }

  /// Reads the scalar of a frame, or the vector of its first atom.
  template <class T>
  T first(std::size_t frame) const {
    T value{};
    const auto [in_memory, in_file] = select(frame, {0, 1});
    hdf5::check(H5Dread(id(), type_, in_memory.id(), in_file.id(), H5P_DEFAULT, &value),
                "read a frame");
    return value;
  }

 private:
  /// The rows of one frame; a scalar counts as one.
  Index rows() const { return rank() > 1 ? static_cast<Index>(shape_[1]) : 1; }

  Index rows_per_chunk() const {
    constexpr Index max_atoms_per_chunk = 1 << 15;
    return ceil_div(rows(), ceil_div(rows(), max_atoms_per_chunk));
  }

  void extend() {
    ++shape_[0];
    hdf5::check(H5Dset_extent(id(), shape_.data()), "extend a trajectory");
  }

  /// Writes some rows of the last frame.
  void write(Range part, const void* values) const {
    const auto [in_memory, in_file] = select(frames() - 1, part);
    hdf5::check(H5Dwrite(id(), type_, in_memory.id(), in_file.id(), H5P_DEFAULT, values),
                "write a frame");
  }

  /// The dataspaces, in memory and in the file, of some rows of a frame.
  std::pair<Handle, Handle> select(std::size_t frame, Range part) const {
    Shape start(shape_.size());
    auto count = shape_;
    start[0] = frame;
    count[0] = 1;
    if (rank() > 1) {
      start[1] = to_size(part.begin);
      count[1] = to_size(part.count);
    }
    Handle in_file(H5Dget_space(id()), "select");
    hdf5::check(H5Sselect_hyperslab(in_file.id(), H5S_SELECT_SET, start.data(), nullptr,
                                    count.data(), nullptr),
                "select");
    return {Handle(H5Screate_simple(rank(), count.data(), nullptr), "select"), std::move(in_file)};
  }

  int rank() const { return static_cast<int>(shape_.size()); }

  Handle data_;
  hid_t type_ = -1;
  Shape shape_;
};

/// An open H5MD file with the step, time, box, positions and velocities of each frame. H5MD
/// allows any periodic image of a position, so an unwrapped one needs no image flags.
class H5mdFile {
 public:
  enum class Mode { create, read, append };

  /// `atoms` gives the number of atoms. For a new file it also gives all that is constant, of which
  /// `layout` chooses the molecule ids and properties. An existing file stays wrapped if it is.
  H5mdFile(const std::filesystem::path& path, const Atoms& atoms, Mode mode,
           const FrameLayout& layout = {})
      : path_(path),
        atom_count_(atoms.size()),
        layout_(layout),
        velocity_factor_(atoms.units == Units::real ? fs_per_ps : 1) {
    const bool exists = mode != Mode::create;
    const hdf5::Quiet quiet;
    if (mode == Mode::create) file_ = hdf5::create_file(path);
    if (mode == Mode::read) file_ = hdf5::open_file(path);
    if (mode == Mode::append)
      file_ = {H5Fopen(path.c_str(), H5F_ACC_RDWR, hdf5::file_access().id()),
               "open " + path.string()};
    require(!exists || H5Lexists(file_.id(), "particles/trajectory/species", H5P_DEFAULT) > 0,
            "it was not written here");
    if (exists && H5Lexists(file_.id(), "particles/trajectory/image", H5P_DEFAULT) > 0)
      layout_ = FrameLayout{.wrapped = true};
    // MDAnalysis looks for a group named "trajectory" when it is given no topology.
    const Handle particles = open_group(open_group(file_.id(), "particles").id(), "trajectory");
    const Handle box = open_group(particles.id(), "box");
    const Handle position = open_group(particles.id(), "position");
    const hsize_t count = atoms.positions.size();
    // An H5MD element is a group of `step`, `time` and `value`. All share the steps and times.
    const auto element = [&](hid_t parent, const char* name, hid_t type, hsize_t rows) {
      const Handle created = open_group(parent, name);
      for (const char* shared : {"step", "time"}) {
        if (H5Lexists(created.id(), shared, H5P_DEFAULT) <= 0)
          hdf5::check(
              H5Lcreate_hard(position.id(), shared, created.id(), shared, H5P_DEFAULT, H5P_DEFAULT),
              "link");
      }
      return FrameSeries(created.id(), "value", type, {rows, 3});
    };
    series_[step] = {position.id(), "step", H5T_NATIVE_INT64, {}};
    series_[time] = {position.id(), "time", H5T_NATIVE_DOUBLE, {}};
    series_[positions] = element(particles.id(), "position", H5T_NATIVE_DOUBLE, count);
    series_[velocities] = element(particles.id(), "velocity", H5T_NATIVE_DOUBLE, count);
    if (layout_.wrapped) series_[images] = element(particles.id(), "image", H5T_NATIVE_INT, count);
    series_[edges] = element(box.id(), "edges", H5T_NATIVE_DOUBLE, 3);
    if (!exists) write_metadata(particles.id(), box.id(), atoms);
  }

  H5mdFile(const H5mdFile&) = delete;
  H5mdFile& operator=(const H5mdFile&) = delete;
  ~H5mdFile() {
    const hdf5::Quiet quiet;  // closing calls HDF5 too
    series_ = {};
    file_ = {};
  }

  /// Counts the complete frames up to step `last`. Calls `check` on the first frame, and on the
  /// frame of that step.
  KeptFrames frames_through(Index last, const CheckFrame& check) const {
    const hdf5::Quiet quiet;
    std::size_t complete = series_[step].frames();
    for (const Series k : stored()) complete = std::min(complete, series_[k].frames());
    hsize_t bytes = 0;
    hdf5::check(H5Fget_filesize(file_.id(), &bytes), "measure a trajectory");
    require(complete <= bytes, "it claims ", complete, " frames, and has ", bytes, " bytes");
    KeptFrames kept{.layout = layout_};
    for (; kept.count < complete; ++kept.count) {
      const auto next = series_[step].first<Index>(kept.count);
      // A kill can leave a frame that is counted but not written, whose step reads as 0.
      if (next > last || (next == 0 && kept.last_step > 0)) break;
      kept.last_step = next;
      if (kept.count == 0 || next == last)
        check(layout_, next, series_[positions].first<Vector3>(kept.count),
              times(1 / velocity_factor_, series_[velocities].first<Vector3>(kept.count)));
    }
    for (const Series k : stored()) kept.more = kept.more || series_[k].frames() > kept.count;
    return kept;
  }

  /// Appends a frame of another file. The step is written last, here and in `append`, so that it
  /// marks a complete frame.
  void append_from(const H5mdFile& other, std::size_t frame) {
    const hdf5::Quiet quiet;
    reserve_disk_space();
    for (const Series k : stored()) series_[k].append_from(other.series_[k], frame);
    flush();
  }

  /// Writes all that HDF5 has buffered, and gives back the reserved space that it has not used.
  void flush() const {
    const hdf5::Quiet quiet;
    hdf5::check(H5Fflush(file_.id(), H5F_SCOPE_LOCAL), "write a frame");
    hsize_t bytes = 0;
    hdf5::check(H5Fget_filesize(file_.id(), &bytes), "measure a trajectory");
    std::filesystem::resize_file(path_, bytes);
  }

  /// Appends a frame. Velocities or image flags that it lacks are written as zeros.
  void append(const AtomsFrame& frame) {
    const hdf5::Quiet quiet;
    reserve_disk_space();
    const Vector3 cell[] = {frame.box.span({1, 0, 0}), frame.box.span({0, 1, 0}),
                            frame.box.span({0, 0, 1})};
    series_[positions].append_rows([&](Index i) { return layout_.position(frame, i); });
    series_[velocities].append_rows(
        [&](Index i) { return times(velocity_factor_, frame.velocity(i)); });
    if (layout_.wrapped) series_[images].append_rows([&](Index i) { return frame.image(i); });
    series_[edges].append(cell);
    series_[time].append(&frame.time);
    series_[step].append(&frame.step);
    flush();
  }

 private:
  enum Series : std::size_t { step, time, positions, velocities, images, edges, series_count };

  static constexpr double fs_per_ps = 1000;

  /// The list of `value_of(i)` for each atom i.
  template <class ValueOf>
  std::vector<std::invoke_result_t<ValueOf, Index>> per_atom(const ValueOf& value_of) const {
    std::vector<std::invoke_result_t<ValueOf, Index>> values(to_size(atom_count_));
    for (Index i = 0; i < atom_count_; ++i) values[to_size(i)] = value_of(i);
    return values;
  }

  /// The series that this file has, with the step last.
  std::vector<Series> stored() const {
    if (layout_.wrapped) return {positions, velocities, images, edges, time, step};
    return {positions, velocities, edges, time, step};
  }

  /// Lengthens the file by a frame, or throws a RunError if it cannot grow. A file that HDF5 has
  /// failed to extend cannot be opened again, so a full disk would lose all its frames.
  void reserve_disk_space() const {
    const Index bytes_per_atom = layout_.wrapped ? 60 : 48;
    const Index bytes = (bytes_per_atom + 1) * atom_count_ + 65536;  // with HDF5's metadata
    const std::uintmax_t size = std::filesystem::file_size(path_);
    const int file = ::open(path_.c_str(), O_WRONLY | O_CLOEXEC);
    const int error = ::posix_fallocate(file, static_cast<off_t>(size), bytes);
    ::close(file);
    if (error != ENOSPC && error != EDQUOT && error != EFBIG) return;
    std::filesystem::resize_file(path_, size);
    throw RunError(concat("cannot write ", path_.string(), ": ", std::strerror(error)));
  }

  /// Opens a group, or creates it if it does not exist.
  static Handle open_group(hid_t parent, const char* name) {
    return {H5Lexists(parent, name, H5P_DEFAULT) > 0
                ? H5Gopen2(parent, name, H5P_DEFAULT)
                : H5Gcreate2(parent, name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT),
            name};
  }

  /// An attribute of `count` values. A single value is stored as a scalar.
  static void write_attribute(hid_t object, const char* name, hid_t type, hsize_t count,
                              const void* values) {
    const Handle space(count == 1 ? H5Screate(H5S_SCALAR) : H5Screate_simple(1, &count, nullptr),
                       name);
    const Handle created(H5Acreate2(object, name, type, space.id(), H5P_DEFAULT, H5P_DEFAULT),
                         name);
    hdf5::check(H5Awrite(created.id(), type, values), name);
  }

  static Handle string_type(std::size_t size) {
    Handle type(H5Tcopy(H5T_C_S1), "make a string type");
    hdf5::check(H5Tset_size(type.id(), size), "make a string type");
    return type;
  }

  static void write_integers(hid_t object, const char* name, std::initializer_list<int> values) {
    write_attribute(object, name, H5T_NATIVE_INT, values.size(), values.begin());
  }

  /// Fixed-length strings, as the specification requires.
  static void write_strings(hid_t object, const char* name,
                            std::initializer_list<std::string> values) {
    std::size_t size = 0;
    for (const std::string& value : values) size = std::max(size, value.size() + 1);
    std::string padded;
    for (const std::string& value : values)
      padded += value + std::string(size - value.size(), '\0');
    write_attribute(object, name, string_type(size).id(), values.size(), padded.data());
  }

  /// H5MD's units module asks for a fixed-length string here too. But h5py returns such a string as
  /// bytes, and MDAnalysis then refuses the whole file, so this attribute has a variable length.
  static void write_unit(const FrameSeries& series, const char* text) {
    write_attribute(series.id(), "unit", string_type(H5T_VARIABLE).id(), 1,
                    static_cast<const void*>(&text));
  }

  /// Writes the attributes that H5MD requires, and the data that do not change between frames.
  void write_metadata(hid_t particles, hid_t box, const Atoms& atoms) const {
    const Handle h5md = open_group(file_.id(), "h5md");
    write_integers(h5md.id(), "version", {1, 1});
    write_strings(open_group(h5md.id(), "author").id(), "name", {"unknown"});
    write_strings(open_group(h5md.id(), "creator").id(), "name", {"ergodyn"});
    write_strings(open_group(h5md.id(), "creator").id(), "version", {version});
    // Other programs accept only dimension 3, so a 2D box is written as one that is not periodic
    // along z.
    write_integers(box, "dimension", {3});
    const auto boundary = [&](int axis) {
      return axis < atoms.box.dimensions && !atoms.box.open[axis] ? "periodic" : "none";
    };
    write_strings(box, "boundary", {boundary(0), boundary(1), boundary(2)});
    // MDAnalysis requires units. Reduced values get its own, Å and ps, so it leaves them unscaled.
    const Handle units = open_group(open_group(h5md.id(), "modules").id(), "units");
    write_integers(units.id(), "version", {1, 0});
    write_strings(units.id(), "system", {"SI with Angstrom"});
    write_unit(series_[time], atoms.units == Units::real ? "fs" : "ps");
    write_unit(series_[positions], "Angstrom");
    write_unit(series_[edges], "Angstrom");
    write_unit(series_[velocities], "Angstrom ps-1");
    const auto write_per_atom = [&](const char* name, hid_t type, const auto& value_of) {
      const auto values = per_atom(value_of);
      hdf5::Dataset::create(particles, name, type, Shape(1, values.size())).write(values.data());
    };
    write_per_atom("id", H5T_NATIVE_INT64, [&](Index i) { return atoms.id(i); });
    write_per_atom("species", H5T_NATIVE_INT, [&](Index i) { return atoms.type(i); });
    write_per_atom("mass", H5T_NATIVE_DOUBLE, [&](Index i) { return atoms.mass(atoms.type(i)); });
    if (layout_.molecules)
      write_per_atom("molecule", H5T_NATIVE_INT64,
                     [&](Index i) { return atoms.molecules[to_size(i)]; });
    for (const std::string& name : layout_.properties) {
      const std::vector<double>& values = atoms.properties.at(name);
      write_per_atom(name.c_str(), H5T_NATIVE_DOUBLE, [&](Index i) { return values[to_size(i)]; });
    }
  }

  std::filesystem::path path_;
  Index atom_count_;
  FrameLayout layout_;
  /// Converts velocities to Å/ps, because MDAnalysis 2.4 reads those in Å/fs 10⁶ times too small.
  double velocity_factor_;
  Handle file_;
  std::array<FrameSeries, series_count> series_;
};

/// A process that is killed while writing leaves a file whose length differs from the one in its
/// superblock, and HDF5 then refuses all or part of it. This corrects the superblock of a file that
/// ergodyn wrote, and returns whether it was wrong.
inline bool repair_superblock(const std::filesystem::path& path) {
  constexpr std::string_view version_0("\x89HDF\r\n\x1a\n\0", 9);
  constexpr std::size_t length_at = 40;  // little-endian, in the HDF5 File Format Specification
  const File file(path, O_RDWR);
  const std::string head = file.read({0, 1 << 16});
  if (!head.starts_with(version_0) || head.find("ergodyn") == std::string::npos) return false;
  std::string length;
  for (int byte = 0; byte < 8; ++byte) length += static_cast<char>(file.size() >> (8 * byte));
  if (head.compare(length_at, 8, length) == 0) return false;
  file.write_at(length_at, length);
  return true;
}

}  // namespace ergodyn::detail::md
