// A thin, checked layer over HDF5's C interface. Needs the target ergodyn::hdf5.
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/core/index.hpp>

#include <hdf5.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace ergodyn::detail::hdf5 {

/// Keeps HDF5 from printing while it lives; errors become exceptions instead.
class Quiet {
 public:
  Quiet() {
    H5Eget_auto2(H5E_DEFAULT, &printer_, &data_);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  }
  Quiet(const Quiet&) = delete;
  Quiet& operator=(const Quiet&) = delete;
  ~Quiet() { H5Eset_auto2(H5E_DEFAULT, printer_, data_); }

 private:
  H5E_auto2_t printer_ = nullptr;
  void* data_ = nullptr;
};

/// The innermost cause of the last error; the system's own words where HDF5 quotes them.
inline std::string last_error() {
  std::string cause;
  const H5E_walk2_t keep = [](unsigned /*depth*/, const H5E_error2_t* error, void* text) -> herr_t {
    if (error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_DOWNWARD, keep, &cause);
  constexpr std::string_view quote = "error message = '";
  const std::size_t at = cause.find(quote);
  if (at == std::string::npos) return cause;
  return cause.substr(at + quote.size(), cause.find('\'', at + quote.size()) - at - quote.size());
}

template <class Status>
Status check(Status status, std::string_view action) {
  if (status < 0) throw RunError(concat("HDF5 cannot ", action, ": ", last_error()));
  return status;
}

/// Owns an identifier of any kind.
class Handle {
 public:
  Handle() = default;
  Handle(hid_t id, std::string_view action) : id_(check(id, action)) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, -1)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  hid_t id() const { return id_; }

  /// Closing writes what is buffered, so a writer calls this to learn whether that failed.
  void close() { check(H5Idec_ref(std::exchange(id_, -1)), "finish writing"); }

 private:
  hid_t id_ = -1;
};

/// HDF5's own file lock fails on many cluster file systems, and a run has its folder's lock.
inline Handle file_access() {
  Handle access(H5Pcreate(H5P_FILE_ACCESS), "make a property list");
#if H5_VERSION_GE(1, 12, 1) || (H5_VERSION_GE(1, 10, 7) && !H5_VERSION_GE(1, 12, 0))
  H5Pset_file_locking(access.id(), false, true);
#endif
  return access;
}

inline Handle create_file(const std::filesystem::path& path) {
  // With no buffer for small writes, a full disk fails the write and not the dataset's close. After
  // a failed close, HDF5 1.14 crashes when the file is closed.
  const Handle access = file_access();
  check(H5Pset_sieve_buf_size(access.id(), 0), "turn off a buffer");
  return {H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access.id()),
          "create " + path.string()};
}

inline Handle open_file(const std::filesystem::path& path) {
  return {H5Fopen(path.c_str(), H5F_ACC_RDONLY, file_access().id()), "open " + path.string()};
}

/// `kind` is 'f' for floating, 'i' for signed and 'u' for unsigned.
inline hid_t native_type(char kind, std::size_t width) {
  if (kind == 'f') return width == 4 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
  const bool sign = kind == 'i';
  switch (width) {
    case 1: return sign ? H5T_NATIVE_INT8 : H5T_NATIVE_UINT8;
    case 2: return sign ? H5T_NATIVE_INT16 : H5T_NATIVE_UINT16;
    case 4: return sign ? H5T_NATIVE_INT32 : H5T_NATIVE_UINT32;
    default: return sign ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64;
  }
}

class Dataset {
 public:
  using Shape = std::vector<hsize_t>;

  Dataset() = default;

  /// Makes the groups on the way too. If it is `placed`, it has its room in the file at once.
  static Dataset create(hid_t group, const std::string& name, hid_t type, const Shape& shape,
                        bool placed = false) {
    const std::string action = "create " + name;
    const Handle space(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr),
                       action);
    const Handle links(H5Pcreate(H5P_LINK_CREATE), action);
    const Handle creation(H5Pcreate(H5P_DATASET_CREATE), action);
    check(H5Pset_create_intermediate_group(links.id(), 1), action);
    check(H5Pset_fill_time(creation.id(), H5D_FILL_TIME_NEVER), action);
    if (placed) check(H5Pset_alloc_time(creation.id(), H5D_ALLOC_TIME_EARLY), action);
    return {
        {H5Dcreate2(group, name.c_str(), type, space.id(), links.id(), creation.id(), H5P_DEFAULT),
         action},
        type,
        shape};
  }

  /// Throws an InputError if it is missing, or holds numbers of another kind or width.
  static Dataset open(hid_t group, const std::string& name, hid_t type) {
    const hid_t id = H5Dopen2(group, name.c_str(), H5P_DEFAULT);
    require(id >= 0, "the saved state has no '", name, "'");
    Handle data(id, name);
    const Handle stored(H5Dget_type(id), name);
    require(H5Tget_class(stored.id()) == H5Tget_class(type) &&
                H5Tget_size(stored.id()) == H5Tget_size(type),
            "the saved '", name, "' has numbers of another type: ", H5Tget_size(stored.id()),
            " bytes each, against the model's ", H5Tget_size(type));
    const Shape shape = shape_of(data, name);
    hsize_t bytes = H5Tget_size(type);
    for (const hsize_t extent : shape) bytes *= extent;
    require(H5Dget_storage_size(id) >= bytes / 1024, "the saved '", name,
            "' claims more than the file holds");
    return {std::move(data), type, shape};
  }

  /// To be read as that type, whatever kind of number it holds.
  static Dataset open_as(hid_t group, const std::string& name, hid_t type) {
    Handle data(H5Dopen2(group, name.c_str(), H5P_DEFAULT), "open " + name);
    Shape shape = shape_of(data, name);
    return {std::move(data), type, std::move(shape)};
  }

  /// Where its numbers begin in the file, if they are all in one run.
  Index offset() const {
    return check(static_cast<Index>(H5Dget_offset(data_.id())), "find the numbers");
  }
  const Shape& shape() const { return shape_; }
  void close() { data_.close(); }

  void write(const void* values) const {
    check(H5Dwrite(data_.id(), type_, H5S_ALL, H5S_ALL, H5P_DEFAULT, values), "write");
  }
  void read(void* values) const {
    check(H5Dread(data_.id(), type_, H5S_ALL, H5S_ALL, H5P_DEFAULT, values), "read");
  }

  void annotate(const char* name, const std::string& text) const {
    const Handle type(H5Tcopy(H5T_C_S1), name);
    check(H5Tset_size(type.id(), text.size() + 1), name);
    const Handle space(H5Screate(H5S_SCALAR), name);
    const Handle attribute(
        H5Acreate2(data_.id(), name, type.id(), space.id(), H5P_DEFAULT, H5P_DEFAULT), name);
    check(H5Awrite(attribute.id(), type.id(), text.c_str()), name);
  }

  /// An attribute that is one number, if it has that.
  std::optional<double> attribute(const char* name) const {
    if (H5Aexists(data_.id(), name) <= 0) return {};
    const Handle attribute(H5Aopen(data_.id(), name, H5P_DEFAULT), name);
    require(H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute.id()), name).id()) == 1,
            "the attribute ", name, " must be one number");
    double value = 0;
    check(H5Aread(attribute.id(), H5T_NATIVE_DOUBLE, &value), concat("read the attribute ", name));
    return value;
  }

  /// Those of a list of strings of one length.
  std::vector<std::string> texts() const {
    const Handle type(H5Dget_type(data_.id()), "read a type");
    const std::size_t width = H5Tget_size(type.id());
    require(H5Tget_class(type.id()) == H5T_STRING && H5Tis_variable_str(type.id()) == 0 &&
                shape_.size() == 1 && shape_[0] < 4096 && width < 4096,
            "a list of names is not a few strings of one length");
    std::string all(width * shape_[0], '\0');
    check(H5Dread(data_.id(), type.id(), H5S_ALL, H5S_ALL, H5P_DEFAULT, all.data()), "read names");
    std::vector<std::string> each;
    for (std::size_t at = 0; at < all.size(); at += width)
      each.push_back(all.substr(at, std::min(width, all.find('\0', at) - at)));
    return each;
  }

  /// Moves a run of a two-dimensional dataset, counted along its rows, to or from `values`.
  void transfer(bool writing, Range run, void* values) const {
    const auto columns = static_cast<Index>(shape_[1]);
    for (Index done = 0; done < run.count;) {
      const Index column = (run.begin + done) % columns;
      const Index rows = column == 0 ? (run.count - done) / columns : 0;
      const Index width = rows > 0 ? columns : std::min(columns - column, run.count - done);
      const hsize_t start[] = {to_size((run.begin + done) / columns), to_size(column)};
      const hsize_t count[] = {to_size(std::max<Index>(rows, 1)), to_size(width)};
      const Handle in_file(H5Dget_space(data_.id()), "select");
      const Handle in_memory(H5Screate_simple(2, count, nullptr), "select");
      check(H5Sselect_hyperslab(in_file.id(), H5S_SELECT_SET, start, nullptr, count, nullptr),
            "select");
      char* const at = static_cast<char*>(values) + to_size(done) * H5Tget_size(type_);
      writing ? check(H5Dwrite(data_.id(), type_, in_memory.id(), in_file.id(), H5P_DEFAULT, at),
                      "write")
              : check(H5Dread(data_.id(), type_, in_memory.id(), in_file.id(), H5P_DEFAULT, at),
                      "read");
      done += static_cast<Index>(count[0] * count[1]);
    }
  }

 private:
  Dataset(Handle data, hid_t type, Shape shape)
      : data_(std::move(data)), type_(type), shape_(std::move(shape)) {}

  static Shape shape_of(const Handle& data, const std::string& name) {
    const Handle space(H5Dget_space(data.id()), name);
    Shape shape(to_size(check(H5Sget_simple_extent_ndims(space.id()), name)));
    H5Sget_simple_extent_dims(space.id(), shape.data(), nullptr);
    return shape;
  }

  Handle data_;
  hid_t type_ = -1;
  Shape shape_;
};

}  // namespace ergodyn::detail::hdf5
