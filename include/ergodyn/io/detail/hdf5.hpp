// RAII wrappers over HDF5's C interface, for checkpoints, fields and the models' input files. A
// failed HDF5 call throws a RunError; a file with the wrong contents throws an InputError. Needs
// the target ergodyn::hdf5.
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/core/index.hpp>
#include <ergodyn/io/detail/write_thread.hpp>

#include <hdf5.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <optional>
#include <utility>

namespace ergodyn::detail::hdf5 {

/// A small file can declare a huge dataset, since HDF5 reads zeros where nothing was written. So a
/// dataset that is larger than its stored bytes by over this factor is refused, before it is read.
inline constexpr hsize_t max_compression = 1024;

/// Every use of HDF5, the closing of a Handle included, must lie within the life of a Quiet.
///
/// It turns off HDF5's printing of errors, which exceptions carry instead; a thread-safe HDF5 keeps
/// that setting for each thread. Since HDF5 is often not thread-safe, it also waits for the jobs of
/// every WriteQueue, and keeps their thread paused.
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
  WriteThread::Pause pause_;
  H5E_auto2_t printer_ = nullptr;
  void* data_ = nullptr;
};

/// The innermost message on HDF5's error stack, or only the operating system's message if that
/// quotes one.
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

/// Returns the result of an HDF5 call, or throws the RunError "HDF5 cannot ACTION: CAUSE" if it is
/// negative.
template <class Status>
Status check(Status status, std::string_view action) {
  if (status < 0) throw RunError(concat("HDF5 cannot ", action, ": ", last_error()));
  return status;
}

/// Owns an HDF5 identifier of any kind: a file, group, dataset, type or property list.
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

/// A file access property list with HDF5's file locking off. That locking fails on many cluster
/// file systems, and a run already holds a lock on its folder.
inline Handle file_access() {
  Handle access(H5Pcreate(H5P_FILE_ACCESS), "make a property list");
#if H5_VERSION_GE(1, 12, 1) || (H5_VERSION_GE(1, 10, 7) && !H5_VERSION_GE(1, 12, 0))
  H5Pset_file_locking(access.id(), false, true);
#endif
  return access;
}

/// Creates a file, or truncates an existing one.
inline Handle create_file(const std::filesystem::path& path) {
  // With no buffer for small writes, a full disk fails the write and not the dataset's close. After
  // a failed close, HDF5 1.14 crashes when the file is closed.
  const Handle access = file_access();
  check(H5Pset_sieve_buf_size(access.id(), 0), "turn off a buffer");
  return {H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access.id()),
          "create " + path.string()};
}

/// Opens a file for reading.
inline Handle open_file(const std::filesystem::path& path) {
  return {H5Fopen(path.c_str(), H5F_ACC_RDONLY, file_access().id()), "open " + path.string()};
}

/// The names of the datasets and groups in a file or a group, in alphabetical order.
inline std::vector<std::string> names_in(hid_t group) {
  std::vector<std::string> names;
  const H5L_iterate_t keep = [](hid_t /*group*/, const char* name, const H5L_info_t* /*info*/,
                                void* all) -> herr_t {
    static_cast<decltype(names)*>(all)->emplace_back(name);
    return 0;
  };
  check(H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, nullptr, keep, &names), "list it");
  return names;
}

/// The HDF5 type of numbers of `width` bytes. `kind` is 'f' for floating point, 'i' for signed and
/// 'u' for unsigned.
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

/// An open dataset, with its shape and the type that its numbers have in memory.
class Dataset {
 public:
  using Shape = std::vector<hsize_t>;

  Dataset() = default;

  /// Creates a contiguous dataset, and any groups in its path. With `allocate_now` its space in the
  /// file is reserved at once, so that offset() is known.
  static Dataset create(hid_t group, const std::string& name, hid_t type, const Shape& shape,
                        bool allocate_now = false) {
    const std::string action = "create " + name;
    const Handle space(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr),
                       action);
    const Handle links(H5Pcreate(H5P_LINK_CREATE), action);
    const Handle creation(H5Pcreate(H5P_DATASET_CREATE), action);
    check(H5Pset_create_intermediate_group(links.id(), 1), action);
    check(H5Pset_fill_time(creation.id(), H5D_FILL_TIME_NEVER), action);
    if (allocate_now) check(H5Pset_alloc_time(creation.id(), H5D_ALLOC_TIME_EARLY), action);
    const hid_t id =
        H5Dcreate2(group, name.c_str(), type, space.id(), links.id(), creation.id(), H5P_DEFAULT);
    return {{id, action}, type};
  }

  /// Opens a dataset of a saved state. Throws an InputError if it is missing, or holds numbers of
  /// another kind or width than `type`.
  static Dataset open(hid_t group, const std::string& name, hid_t type) {
    const hid_t id = H5Dopen2(group, name.c_str(), H5P_DEFAULT);
    require(id >= 0, "the saved state has no '", name, "'");
    Dataset data({id, name}, type);
    const Handle stored(H5Dget_type(id), name);
    require(H5Tget_class(stored.id()) == H5Tget_class(type) &&
                H5Tget_size(stored.id()) == H5Tget_size(type),
            "the saved '", name, "' has numbers of another type: ", H5Tget_size(stored.id()),
            " bytes each, against the model's ", H5Tget_size(type));
    hsize_t bytes = H5Tget_size(type);
    for (const hsize_t extent : data.shape_) bytes *= extent;
    require(H5Dget_storage_size(id) >= bytes / max_compression, "the saved '", name,
            "' claims more than the file holds");
    return data;
  }

  /// Opens a dataset whose numbers HDF5 will convert to `type` when they are read.
  static Dataset open_as(hid_t group, const std::string& name, hid_t type) {
    return {{H5Dopen2(group, name.c_str(), H5P_DEFAULT), "open " + name}, type};
  }

  /// The byte offset in the file of a contiguous dataset's first number.
  Index offset() const {
    return check(static_cast<Index>(H5Dget_offset(data_.id())), "find the numbers");
  }
  const Shape& shape() const { return shape_; }
  void close() { data_.close(); }

  /// Writes the whole dataset.
  void write(const void* values) const {
    check(H5Dwrite(data_.id(), type_, H5S_ALL, H5S_ALL, H5P_DEFAULT, values), "write");
  }
  /// Reads the whole dataset.
  void read(void* values) const {
    check(H5Dread(data_.id(), type_, H5S_ALL, H5S_ALL, H5P_DEFAULT, values), "read");
  }

  /// Attaches a string attribute.
  void annotate(const char* name, const std::string& text) const {
    const Handle type(H5Tcopy(H5T_C_S1), name);
    check(H5Tset_size(type.id(), text.size() + 1), name);
    const Handle space(H5Screate(H5S_SCALAR), name);
    const Handle attribute(
        H5Acreate2(data_.id(), name, type.id(), space.id(), H5P_DEFAULT, H5P_DEFAULT), name);
    check(H5Awrite(attribute.id(), type.id(), text.c_str()), name);
  }

  /// Reads an attribute that is one number; returns nothing if there is no such attribute.
  std::optional<double> attribute(const char* name) const {
    if (H5Aexists(data_.id(), name) <= 0) return {};
    const Handle attribute(H5Aopen(data_.id(), name, H5P_DEFAULT), name);
    require(H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute.id()), name).id()) == 1,
            "the attribute ", name, " must be one number");
    double value = 0;
    check(H5Aread(attribute.id(), H5T_NATIVE_DOUBLE, &value), concat("read the attribute ", name));
    return value;
  }

  /// Reads an attribute that is one string; returns nothing if there is no such attribute.
  std::optional<std::string> text_attribute(const char* name) const {
    if (H5Aexists(data_.id(), name) <= 0) return {};
    const Handle attribute(H5Aopen(data_.id(), name, H5P_DEFAULT), name);
    const Handle type(H5Aget_type(attribute.id()), name);
    const auto count =
        H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute.id()), name).id());
    if (count == 0) return {};  // how netCDF stores an empty text
    require(H5Tget_class(type.id()) == H5T_STRING && count == 1, "the attribute ", name,
            " must be one text");
    const std::string action = concat("read the attribute ", name);
    if (H5Tis_variable_str(type.id()) > 0) {
      char* text = nullptr;
      check(H5Aread(attribute.id(), type.id(), static_cast<void*>(&text)), action);
      const std::unique_ptr<char, herr_t (*)(void*)> owner(text, H5free_memory);
      return text != nullptr ? text : "";
    }
    std::string text(H5Tget_size(type.id()), '\0');
    check(H5Aread(attribute.id(), type.id(), text.data()), action);
    return text.substr(0, text.find('\0'));
  }

  /// The names of the dimension scales of its axes, which in netCDF-4 are the variable's
  /// dimensions. Returns none if the dataset has no scales, and "" for an axis that has none.
  std::vector<std::string> dimension_names() const {
    const char* const name = "DIMENSION_LIST";
    if (H5Aexists(data_.id(), name) <= 0) return {};
    const Handle attribute(H5Aopen(data_.id(), name, H5P_DEFAULT), name);
    const Handle space(H5Aget_space(attribute.id()), name);
    const Handle type(H5Tvlen_create(H5T_STD_REF_OBJ), name);
    require(H5Sget_simple_extent_npoints(space.id()) == std::ssize(shape_), "the attribute ", name,
            " must have an entry for each axis");
    hvl_t scales[H5S_MAX_RANK]{};  // nvcc 13.0 crashes on a std::vector of this unnamed struct
    check(H5Aread(attribute.id(), type.id(), scales), "read the dimensions");
    std::vector<std::string> names;
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
      const hvl_t& scale = scales[axis];
      char path[256] = "";
      if (scale.len > 0) H5Rget_name(data_.id(), H5R_OBJECT, scale.p, path, sizeof path);
      H5free_memory(scale.p);
      names.push_back(std::filesystem::path(path).filename().string());
    }
    return names;
  }

  /// Reads a one-dimensional dataset of fixed-length strings.
  std::vector<std::string> texts() const {
    const Handle type(H5Dget_type(data_.id()), "read a type");
    const std::size_t width = H5Tget_size(type.id());
    constexpr std::size_t limit = 4096;  // on the strings' number and length
    require(H5Tget_class(type.id()) == H5T_STRING && H5Tis_variable_str(type.id()) == 0 &&
                shape_.size() == 1 && shape_[0] < limit && width < limit,
            "a list of names is not a few strings of one length");
    std::string all(width * shape_[0], '\0');
    check(H5Dread(data_.id(), type.id(), H5S_ALL, H5S_ALL, H5P_DEFAULT, all.data()), "read names");
    std::vector<std::string> each;
    for (std::size_t at = 0; at < all.size(); at += width)
      each.push_back(all.substr(at, std::min(width, all.find('\0', at) - at)));
    return each;
  }

  /// Writes or reads the elements `run` of a dataset, counted in row-major order. In two dimensions
  /// that takes up to three hyperslabs: the end of a row, whole rows, and the start of a row.
  void transfer(bool writing, Range run, void* values) const {
    const std::size_t rank = shape_.size();
    for (Index done = 0; done < run.count;) {
      // The largest box that starts at the next element and is contiguous.
      Shape start(rank);
      Shape count(rank, 1);
      hsize_t position = to_size(run.begin + done);
      hsize_t elements = 1;
      bool grows = true;
      for (std::size_t axis = rank; axis-- > 0; position /= shape_[axis]) {
        start[axis] = position % shape_[axis];
        if (!grows) continue;
        count[axis] =
            std::min<hsize_t>(shape_[axis] - start[axis], to_size(run.count - done) / elements);
        elements *= count[axis];
        grows = count[axis] == shape_[axis];
      }
      const Handle in_file(H5Dget_space(data_.id()), "select");
      const Handle in_memory(H5Screate_simple(static_cast<int>(rank), count.data(), nullptr),
                             "select");
      check(H5Sselect_hyperslab(in_file.id(), H5S_SELECT_SET, start.data(), nullptr, count.data(),
                                nullptr),
            "select");
      char* const at = static_cast<char*>(values) + to_size(done) * H5Tget_size(type_);
      check(writing ? H5Dwrite(data_.id(), type_, in_memory.id(), in_file.id(), H5P_DEFAULT, at)
                    : H5Dread(data_.id(), type_, in_memory.id(), in_file.id(), H5P_DEFAULT, at),
            writing ? "write" : "read");
      done += static_cast<Index>(elements);
    }
  }

 private:
  Dataset(Handle data, hid_t type) : data_(std::move(data)), type_(type) {
    const Handle space(H5Dget_space(data_.id()), "read a shape");
    shape_.resize(to_size(check(H5Sget_simple_extent_ndims(space.id()), "read a shape")));
    H5Sget_simple_extent_dims(space.id(), shape_.data(), nullptr);
  }

  Handle data_;
  hid_t type_ = -1;
  Shape shape_;
};

/// Opens a dataset of another program's file. Throws an InputError unless it exists, and holds
/// integers or floating-point numbers.
inline Handle open_numeric(hid_t group, const std::string& name) {
  const hid_t id = H5Dopen2(group, name.c_str(), H5P_DEFAULT);
  require(id >= 0, "it has no dataset '", name, "'");
  Handle data(id, name);
  const H5T_class_t kind = H5Tget_class(Handle(H5Dget_type(id), name).id());
  require(kind == H5T_INTEGER || kind == H5T_FLOAT, name, " must hold plain numbers");
  return data;
}

/// The number of elements, as a double, because a damaged shape may overflow an integer.
inline double count_of(const Dataset& data) {
  double count = 1;
  for (const hsize_t extent : data.shape()) count *= static_cast<double>(extent);
  return count;
}

/// Opens a dataset of another program's file, to be read as `type`. Beyond open_numeric's checks,
/// it throws an InputError if the file stores far fewer numbers than the shape claims.
inline Dataset open_numbers(hid_t group, const std::string& name, hid_t type) {
  const Handle stored = open_numeric(group, name);
  const bool is_virtual =
      H5Pget_layout(Handle(H5Dget_create_plist(stored.id()), name).id()) == H5D_VIRTUAL;
  const auto bytes = static_cast<double>(H5Dget_storage_size(stored.id()));
  Dataset data = Dataset::open_as(group, name, type);
  require(is_virtual || count_of(data) <= max_compression * bytes, name, " claims ", count_of(data),
          " numbers, and the file has ", bytes, " bytes of them");
  return data;
}

}  // namespace ergodyn::detail::hdf5
