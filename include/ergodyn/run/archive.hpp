// The visitor to which a model shows its state. One `serialize` saves, loads and hashes.
#pragma once

#include <ergodyn/comm/communicator.hpp>
#include <ergodyn/core/box.hpp>
#include <ergodyn/core/detail/hash.hpp>
#include <ergodyn/primitives/strided.hpp>

#include <functional>
#include <string>
#include <vector>

namespace ergodyn {

/// Which part of a global table of `rows` by `columns` one rank's View holds, a row after the
/// other.
struct Distribution {
  Index rows;
  Index columns;
  Range mine;                 ///< its columns
  Range my_rows = {0, rows};  ///< its rows
  Index pitch = mine.count;   ///< the elements from the start of one row to the next
};

/// One rank's box of a grid with `width` numbers a cell. It is saved as a table with a row for each
/// place along axis 3.
struct GridDistribution {
  Coordinates cells;  ///< of the whole grid
  Box mine;
  Box stored = mine;  ///< with any ghosts
  Index width = 1;
  Index pitch = width;  ///< the elements from the start of one cell to the next
};

namespace detail {

class RelayArchive;

/// The numbers of a GridDistribution's own cells, from number `first`.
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

}  // namespace detail

class Archive {
 public:
  explicit Archive(Communicator ranks) : ranks_(std::move(ranks)) {}
  Archive(const Archive&) = delete;
  Archive& operator=(const Archive&) = delete;
  virtual ~Archive() = default;

  /// Whether the state is being overwritten, so that what derives from it must be made again.
  virtual bool loading() const = 0;

  /// A number that every rank has.
  template <class T>
  requires std::is_arithmetic_v<T>
  void value(const std::string& name, T& number) {
    whole<T>(name, 1, [&](Index /*count*/) { return &number; });
  }

  /// A std::vector or std::string that every rank has. Loading resizes it.
  template <class Container>
  void values(const std::string& name, Container& numbers) {
    whole<typename Container::value_type>(name, loading() ? any_length : std::ssize(numbers),
                                          [&](Index count) {
                                            numbers.resize(to_size(count));
                                            return numbers.data();
                                          });
  }

  /// A one-dimensional View of numbers, in a model of one rank.
  template <ExecutionSpace Space, class View>
  void array(const Space& space, const std::string& name, const View& view) {
    array(space, name, view, {1, detail::length(view), {0, detail::length(view)}});
  }

  /// This rank's part of a table. It passes through the host in pieces of a few megabytes.
  template <ExecutionSpace Space, class View>
  void array(const Space& space, const std::string& name, const View& view,
             const Distribution& distribution) {
    using T = typename View::value_type;
    const Index rows = distribution.my_rows.count;
    const Index needed = rows > 0 ? (rows - 1) * distribution.pitch + distribution.mine.count : 0;
    require(detail::length(view) == needed, "Archive: '", name, "' has ", detail::length(view),
            " elements, and its distribution ", needed);
    const Part part{{distribution.columns, 1, 1, distribution.rows},
                    {distribution.mine, {0, 1}, {0, 1}, distribution.my_rows}};
    table({prefix_ + name, kind_of<T>(), sizeof(T)}, part, [&](Range local, void* host) {
      const detail::Pitched<T> elements{detail::strided(view), distribution.mine.count,
                                        distribution.pitch, local.begin};
      if (rows > 1 && elements.pitch != elements.length)
        return move<T>(space, elements, local.count, host);
      move<T>(space, elements.all.from(local.begin), local.count, host);
    });
  }

  /// This rank's box of a grid, whose stored cells start at `data` in the instance's memory.
  template <ExecutionSpace Space, class T>
  void grid(const Space& space, const std::string& name, T* data, const GridDistribution& grid) {
    Part part{};
    for (int axis = 0; axis < most_axes; ++axis) {
      const Index unit = axis == 0 ? grid.width : 1;
      part.extent[axis] = unit * grid.cells[axis];
      part.mine[axis] = {unit * grid.mine.begin[axis], unit * grid.mine.size[axis]};
    }
    table({prefix_ + name, kind_of<T>(), sizeof(T)}, part, [&](Range local, void* host) {
      move<T>(space, detail::InBox<T>{data, grid, local.begin}, local.count, host);
    });
  }

  /// The state of a part, with its names under `name`.
  template <class Part>
  void part(const std::string& name, Part& part) {
    const std::string outer = std::exchange(prefix_, prefix_ + name + '/');
    part.serialize(*this);
    prefix_ = outer;
  }

 protected:
  struct Entry {
    std::string name;
    char kind;  ///< 'f' floating, 'i' signed, 'u' unsigned
    std::size_t width;
  };
  /// A box of numbers in a grid of them. As a table, axis 3 runs down it and the others across.
  struct Part {
    Array<Index, most_axes> extent;
    Array<Range, most_axes> mine;

    Index columns() const { return extent[0] * extent[1] * extent[2]; }
  };
  static constexpr Index any_length = -1;
  static constexpr Index piece_length = Index{1} << 19;

  /// Gives the host memory for that many numbers.
  using Resize = std::function<void*(Index count)>;
  /// Moves a range of the View to or from host memory.
  using Stage = std::function<void(Range local, void* host)>;

  virtual void replicated(const Entry& entry, Index count, const Resize& resize) = 0;
  virtual void table(const Entry& entry, const Part& part, const Stage& stage) = 0;

  /// Calls visit(range) for pieces of a part's numbers.
  template <class Visit>
  static void for_each_piece(const Part& part, const Visit& visit) {
    Index count = 1;
    for (const Range& range : part.mine.values) count *= range.count;
    for (Index done = 0; done < count; done += piece_length)
      visit(Range{done, math::min(piece_length, count - done)});
  }

  /// Calls visit(offset in the piece, range in the table) for each run that is contiguous in both.
  template <class Visit>
  static void for_each_run(const Part& part, Range piece, const Visit& visit) {
    Index run = 1;
    for (int axis = 0; axis < most_axes; ++axis) {
      run *= part.mine[axis].count;
      if (part.mine[axis].count < part.extent[axis]) break;
    }
    for (Index i = piece.begin; i < piece.end();) {
      Index global = 0;
      Index stride = 1;
      Index rest = i;
      for (int axis = 0; axis < most_axes; ++axis) {
        global += (part.mine[axis].begin + rest % part.mine[axis].count) * stride;
        rest /= part.mine[axis].count;
        stride *= part.extent[axis];
      }
      const Index count = math::min(run - i % run, piece.end() - i);
      visit(i - piece.begin, Range{global, count});
      i += count;
    }
  }

  const Communicator& ranks() const { return ranks_; }

 private:
  friend class detail::RelayArchive;

  template <class T>
  static constexpr char kind_of() {
    static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8, "ergodyn: an Archive holds numbers");
    if (std::floating_point<T>) return 'f';
    return std::is_signed_v<T> && !std::same_as<T, char> ? 'i' : 'u';
  }

  template <class T, class Space, class Elements>
  void move(const Space& space, const Elements& elements, Index count, void* host) const {
    loading() ? detail::scatter_from_host(space, elements, static_cast<const T*>(host), count)
              : detail::gather_to_host(space, static_cast<T*>(host), elements, count);
  }

  template <class T>
  void whole(const std::string& name, Index count, const Resize& resize) {
    replicated({prefix_ + name, kind_of<T>(), sizeof(T)}, count, resize);
  }

  Communicator ranks_;
  std::string prefix_;
};

}  // namespace ergodyn
