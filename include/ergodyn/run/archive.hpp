// Archive is the visitor that a model's `serialize` function passes its state to. The same function
// thereby saves a checkpoint, loads one (hdf5_archive.hpp), and computes the state's hash
// (state_hash.hpp).
//
// Arrays are stored in their global order, with a View's last index varying fastest, whatever the
// memory layout, the backend and the number of ranks. So a run can resume with any of those
// changed.
#pragma once

#include <ergodyn/comm/communicator.hpp>
#include <ergodyn/core/box.hpp>
#include <ergodyn/core/hash.hpp>
#include <ergodyn/primitives/buffer.hpp>
#include <ergodyn/primitives/detail/view_numbers.hpp>

#include <functional>
#include <memory>

namespace ergodyn {

/// The block of a global two-dimensional array that one rank's View holds, in row-major order. For
/// example, the rows may be replicas and the columns particles.
struct Distribution {
  Index rows;                 ///< of the global array
  Index columns;              ///< of the global array
  Range mine;                 ///< the columns that this rank holds
  Range my_rows = {0, rows};  ///< the rows that this rank holds
  Index pitch = mine.count;   ///< the elements of the View from the start of one row to the next
};

/// The box of a global grid that one rank holds, with axis 0 varying fastest. It is saved as a
/// two-dimensional array with one row for each index along axis 3.
struct GridDistribution {
  Coordinates cells;    ///< the size of the global grid
  Box mine;             ///< the cells that this rank owns
  Box stored = mine;    ///< the cells in this rank's memory, with any ghost cells
  Index width = 1;      ///< the numbers that are saved for each cell
  Index pitch = width;  ///< the elements in memory from the start of one cell to the next
};

namespace detail {

class RelayArchive;

/// Indexes the numbers of the cells that a rank owns, skipping ghost cells. Element 0 is the rank's
/// number `first`.
template <class T>
struct InBox {
  T* data;
  GridDistribution grid;
  Index first;

  KOKKOS_FUNCTION T& operator[](Index i) const {
    return data[grid.stored.number_of(grid.mine.at((first + i) / grid.width)) * grid.pitch +
                (first + i) % grid.width];
  }
};

/// Indexes the elements of a Distribution that a functor locates, skipping the gaps between rows.
/// Element 0 is the rank's number `first`.
template <class Locate>
struct Located {
  Locate locate;
  Index length;
  Index pitch;
  Index first;

  KOKKOS_FUNCTION auto& operator[](Index i) const {
    return locate((first + i) / length * pitch + (first + i) % length);
  }
};

}  // namespace detail

/// Saves, loads or hashes a model's state, one named entry at a time.
///
/// The calls are collective: every rank must make the same ones in the same order. array() and
/// grid() wait for the device. Loading throws an InputError if an entry is missing, or has another
/// shape or type of number.
class Archive {
 public:
  /// For derived classes: `ranks` are the ranks that make the calls together.
  explicit Archive(Communicator ranks) : ranks_(std::move(ranks)) {}
  Archive(const Archive&) = delete;
  Archive& operator=(const Archive&) = delete;
  virtual ~Archive() = default;

  /// Whether the state is being overwritten. If so, the model must afterward rebuild whatever it
  /// derives from the state.
  virtual bool loading() const = 0;
  /// Whether the state is only being hashed. A model may then leave out what is a record of the run
  /// and not its state, such as averages that it keeps itself.
  virtual bool hashing() const { return false; }

  /// Visits a number that is the same on every rank.
  template <class T>
  requires std::is_arithmetic_v<T>
  void value(const std::string& name, T& number) {
    replicated(entry_for<T>(name), 1, [&](Index /*count*/) { return &number; });
  }

  /// Visits a std::vector of numbers, or a std::string, that is the same on every rank. Loading
  /// resizes it.
  template <class Container>
  void values(const std::string& name, Container& numbers) {
    const Index length = loading() ? any_length : std::ssize(numbers);
    replicated(entry_for<typename Container::value_type>(name), length, [&](Index count) {
      numbers.resize(to_size(count));
      return numbers.data();
    });
  }

  /// Visits a View of any rank and layout, whose elements are numbers or Arrays of numbers. It is
  /// stored with its shape, to which Arrays add a last axis; n numbers in a line are stored as 1 ×
  /// n. In a model of several ranks it throws an InputError unless all hold the same numbers;
  /// shares of an array need a Distribution.
  template <ExecutionSpace Space, class View>
  void array(const Space& space, const std::string& name, const View& view) {
    const auto numbers = detail::numbers_of(view);
    using T = typename decltype(numbers)::Number;
    constexpr int rank = decltype(numbers)::rank;
    if (ranks_.size() > 1 && !loading()) require_same_on_all_ranks(space, name, numbers);
    const Index count = numbers.size();
    Part part{{count, 1, 1, 1}, {Range{0, count}, {0, 1}, {0, 1}, {0, 1}}, rank > 1 ? rank : 0};
    for (int axis = 0; axis < rank; ++axis) part.shape[axis] = numbers.extents[axis];
    if (!loading() && !ranks_.is_root()) part.mine[0].count = 0;  // one copy is saved or hashed
    table(entry_for<T>(name), part,
          [&](Range local, void* host) { copy_numbers(space, numbers, local, host); });
  }

  /// Visits this rank's block of a global array, which passes through the host in pieces of a few
  /// megabytes. A View of several axes holds the block in row-major order, and has no pitch. Throws
  /// an InputError if the View's size does not fit the distribution.
  template <ExecutionSpace Space, class View>
  void array(const Space& space, const std::string& name, const View& view,
             const Distribution& distribution) {
    const auto numbers = detail::numbers_of(view);
    using T = typename decltype(numbers)::Number;
    constexpr int rank = decltype(numbers)::rank;
    const Index rows = distribution.my_rows.count;
    const Index columns = distribution.mine.count;
    const bool padded = rank == 1 && rows > 1 && distribution.pitch != columns;
    const Index needed = padded ? (rows - 1) * distribution.pitch + columns : rows * columns;
    require(numbers.size() == needed, "Archive: '", name, "' has ", numbers.size(),
            " elements, and its distribution ", needed);
    table(entry_for<T>(name), part_of(distribution), [&](Range local, void* host) {
      if (!padded) return copy_numbers(space, numbers, local, host);
      const detail::Pitched<T> elements{
          {numbers.data, numbers.strides[0]}, columns, distribution.pitch, local.begin};
      copy_elements<T>(space, elements, local.count, host);
    });
  }

  /// Visits this rank's block of a global array that no View describes. `locate(i)`, which is
  /// called in kernels, returns a reference to what would be element i of that View.
  template <ExecutionSpace Space, class Locate>
  void elements(const Space& space, const std::string& name, const Locate& locate,
                const Distribution& distribution) {
    using T = std::remove_reference_t<decltype(locate(Index{}))>;
    table(entry_for<T>(name), part_of(distribution), [&](Range local, void* host) {
      const detail::Located<Locate> located{locate, distribution.mine.count, distribution.pitch,
                                            local.begin};
      copy_elements<T>(space, located, local.count, host);
    });
  }

  /// Visits this rank's box of a global grid. `data` points to the first stored cell, in the memory
  /// of `space`.
  template <ExecutionSpace Space, class T>
  void grid(const Space& space, const std::string& name, T* data, const GridDistribution& grid) {
    Part part{};
    for (int axis = 0; axis < max_axes; ++axis) {
      const Index unit = axis == 0 ? grid.width : 1;
      part.extent[axis] = unit * grid.cells[axis];
      part.mine[axis] = {unit * grid.mine.begin[axis], unit * grid.mine.size[axis]};
    }
    table(entry_for<T>(name), part, [&](Range local, void* host) {
      copy_elements<T>(space, detail::InBox<T>{data, grid, local.begin}, local.count, host);
    });
  }

  /// Visits an object that has its own `serialize`. Its entries get the prefix "name/".
  template <class Part>
  void part(const std::string& name, Part& part) {
    const std::string outer = std::exchange(prefix_, prefix_ + name + '/');
    part.serialize(*this);
    prefix_ = outer;
  }

 protected:
  /// The name and the type of number of an entry.
  struct Entry {
    std::string name;   ///< with the prefixes of the enclosing parts
    char kind;          ///< 'f' for floating point, 'i' for signed, 'u' for unsigned
    std::size_t width;  ///< the bytes of one number
  };
  /// One rank's box of a four-dimensional global array, with axis 0 varying fastest. In a file,
  /// axis 3 is the row, and the other three make up the column, unless it has a `shape`.
  struct Part {
    /// The most axes of a `shape`: a View's eight, and one for elements that are Arrays.
    static constexpr int max_rank = 9;

    Array<Index, max_axes> extent;   ///< of the global array
    Array<Range, max_axes> mine;     ///< this rank's range along each axis
    int rank = 0;                    ///< the number of axes in `shape`, or 0 if there is none
    Array<Index, max_rank> shape{};  ///< in a file, with the last axis varying fastest

    /// The length of a row in the file.
    Index columns() const { return extent[0] * extent[1] * extent[2]; }
  };
  /// As the `count` of replicated(): take the length that was saved.
  static constexpr Index any_length = -1;
  /// The most numbers that pass through the host at once.
  static constexpr Index piece_length = Index{1} << 19;

  /// Resizes an entry to `count` numbers, and returns their address on the host.
  using Resize = std::function<void*(Index count)>;
  /// Copies a range of this rank's numbers to the host buffer; or from it, when loading.
  using Stage = std::function<void(Range local, void* host)>;

  /// Implements value() and values(): an entry of `count` numbers that every rank has.
  virtual void replicated(const Entry& entry, Index count, const Resize& resize) = 0;
  /// Implements array() and grid(): an entry of which each rank has a part.
  virtual void table(const Entry& entry, const Part& part, const Stage& stage) = 0;

  /// Calls visit(range) for consecutive ranges of a part's numbers, each at most piece_length long.
  template <class Visit>
  static void for_each_piece(const Part& part, const Visit& visit) {
    Index count = 1;
    for (const Range& range : part.mine.values) count *= range.count;
    for (Index done = 0; done < count; done += piece_length)
      visit(Range{done, math::min(piece_length, count - done)});
  }

  /// Splits a piece into runs that are contiguous in the global array too, and calls visit(offset
  /// in the piece, range in the global array) for each.
  template <class Visit>
  static void for_each_run(const Part& part, Range piece, const Visit& visit) {
    Index run = 1;
    for (int axis = 0; axis < max_axes; ++axis) {
      run *= part.mine[axis].count;
      if (part.mine[axis].count < part.extent[axis]) break;
    }
    for (Index i = piece.begin; i < piece.end();) {
      Index global = 0;
      Index stride = 1;
      Index rest = i;
      for (int axis = 0; axis < max_axes; ++axis) {
        global += (part.mine[axis].begin + rest % part.mine[axis].count) * stride;
        rest /= part.mine[axis].count;
        stride *= part.extent[axis];
      }
      const Index count = math::min(run - i % run, piece.end() - i);
      visit(i - piece.begin, Range{global, count});
      i += count;
    }
  }

  /// The ranks that make the calls together.
  const Communicator& ranks() const { return ranks_; }

 private:
  friend class detail::RelayArchive;

  static Part part_of(const Distribution& distribution) {
    return {{distribution.columns, 1, 1, distribution.rows},
            {distribution.mine, {0, 1}, {0, 1}, distribution.my_rows}};
  }

  template <class T>
  Entry entry_for(const std::string& name) const {
    static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8, "ergodyn: an Archive holds numbers");
    const char integer = std::is_signed_v<T> && !std::same_as<T, char> ? 'i' : 'u';
    return {prefix_ + name, std::floating_point<T> ? 'f' : integer, sizeof(T)};
  }

  template <class Space, class T, int Rank>
  void require_same_on_all_ranks(const Space& space, const std::string& name,
                                 const detail::RowMajor<T, Rank>& numbers) {
    const std::size_t count = to_size(numbers.size());
    const auto host = std::make_unique<T[]>(count);
    copy_numbers(space, numbers, {0, numbers.size()}, host.get());
    const std::vector<std::uint64_t> hashes =
        ranks_.all_gather(detail::hash_words(0, 0, host.get(), count, sizeof(T)));
    for (const std::uint64_t hash : hashes)
      require(hash == hashes[0], "Archive: '", name,
              "' differs between the ranks, so pass its Distribution to `array`");
  }

  template <class Space, class T, int Rank>
  void copy_numbers(const Space& space, detail::RowMajor<T, Rank> numbers, Range range,
                    void* host) const {
    if constexpr (Rank > 1) {
      numbers.first = range.begin;
      if (!numbers.contiguous()) return copy_elements<T>(space, numbers, range.count, host);
    }
    const detail::Strided<T> line{numbers.data, Rank == 1 ? numbers.strides[0] : 1};
    copy_elements<T>(space, line.from(range.begin), range.count, host);
  }

  template <class T, class Space, class Elements>
  void copy_elements(const Space& space, const Elements& elements, Index count, void* host) const {
    loading() ? detail::scatter_from_host(space, elements, static_cast<const T*>(host), count)
              : detail::gather_to_host(space, static_cast<T*>(host), elements, count);
  }

  Communicator ranks_;
  std::string prefix_;
};

}  // namespace ergodyn
