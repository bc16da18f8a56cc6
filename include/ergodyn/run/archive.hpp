// The visitor to which a model shows its state. One `serialize` saves, loads and hashes.
#pragma once

#include <ergodyn/comm/communicator.hpp>
#include <ergodyn/core/hash.hpp>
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

namespace detail {
class RelayArchive;
}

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
                                            numbers.resize(detail::to_size(count));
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
    const auto move = [&](const auto& elements, Index count, void* host) {
      loading() ? detail::scatter_from_host(space, elements, static_cast<const T*>(host), count)
                : detail::gather_to_host(space, static_cast<T*>(host), elements, count);
    };
    table({prefix_ + name, kind_of<T>(), sizeof(T)}, distribution, [&](Range local, void* host) {
      const detail::Pitched<T> elements{detail::strided(view), distribution.mine.count,
                                        distribution.pitch, local.begin};
      if (rows > 1 && elements.pitch != elements.length) return move(elements, local.count, host);
      move(elements.all.from(local.begin), local.count, host);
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
  static constexpr Index any_length = -1;
  static constexpr Index piece_length = Index{1} << 19;

  /// Gives the host memory for that many numbers.
  using Resize = std::function<void*(Index count)>;
  /// Moves a range of the View to or from host memory.
  using Stage = std::function<void(Range local, void* host)>;

  virtual void replicated(const Entry& entry, Index count, const Resize& resize) = 0;
  virtual void table(const Entry& entry, const Distribution& distribution, const Stage& stage) = 0;

  /// Calls visit(local range, global offset) for runs that are contiguous in the table and the
  /// View.
  template <class Visit>
  static void for_each_piece(const Distribution& part, const Visit& visit) {
    const bool whole_rows = part.mine.count == part.columns;
    const Index run = whole_rows ? part.my_rows.count * part.columns : part.mine.count;
    for (Index row = 0; row < (whole_rows ? 1 : part.my_rows.count); ++row) {
      for (Index done = 0; done < run; done += piece_length) {
        visit(Range{row * run + done, math::min(piece_length, run - done)},
              (part.my_rows.begin + row) * part.columns + part.mine.begin + done);
      }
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

  template <class T>
  void whole(const std::string& name, Index count, const Resize& resize) {
    replicated({prefix_ + name, kind_of<T>(), sizeof(T)}, count, resize);
  }

  Communicator ranks_;
  std::string prefix_;
};

}  // namespace ergodyn
