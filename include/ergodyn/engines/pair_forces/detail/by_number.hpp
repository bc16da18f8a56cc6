// Copies per-atom data between the rows of the device's arrays and tables that are ordered by the
// atoms' numbers. With several ranks, each rank's tables hold one block of the numbers.
#pragma once

#include <ergodyn/engines/pair_forces/detail/stepper.hpp>

namespace ergodyn::detail::pair_forces {

/// Copies columns between an array and a table whose rows are by number.
template <class T>
struct CopyByNumber {
  Rows<T> stored;
  Rows<T> numbered;
  const int* numbers;  ///< of the array's rows; null if they are by number too
  int fields;
  bool to_numbered;

  KOKKOS_FUNCTION void operator()(Index i) const {
    for (int field = 0; field < fields; ++field) {
      T& here = stored(i, field);
      T& there = numbered(numbers != nullptr ? numbers[i] : i, field);
      (to_numbered ? there : here) = to_numbered ? here : there;
    }
  }
};

/// It is valid until the lists are rebuilt. All its functions are collective.
template <class Space>
class ByNumber {
 public:
  /// Throws an InputError unless the ranks' blocks follow each other, and cover all atoms.
  ByNumber(const Stepper<Space>& stepper, Range block)
      : stepper_(stepper), block_(block), copier_(stepper.space) {
    const Communicator& ranks = stepper.ranks();
    std::vector<Index> ends{0};
    for (const Range& theirs : ranks.all_gather(block)) {
      require(theirs.begin == ends.back() && theirs.count >= 0, "the atoms of rank ",
              ends.size() - 1, " start with number ", theirs.begin, ", not ", ends.back());
      ends.push_back(theirs.end());
    }
    require(ends.back() == stepper.setup.atoms(), "the ranks have asked for ", ends.back(),
            " atoms, and there are ", stepper.setup.atoms());
    if (ranks.size() == 1) return;

    const std::vector<int> numbers =
        fetch(space(), stepper.arrays().numbers, stepper.storage.count);
    std::vector<Routes::Route> routes(numbers.size());
    for (std::size_t row = 0; row < numbers.size(); ++row) {
      const auto end = std::upper_bound(ends.begin(), ends.end(), numbers[row]);
      routes[row] = {static_cast<int>(row), static_cast<int>(end - ends.begin() - 1)};
    }
    routes_ = Routes(ranks, routes);
    std::vector<int> places = routes_.deliver(numbers);
    for (int& place : places) place -= static_cast<int>(block.begin);
    rows_ = upload_rows(space(), row_buffer_, routes_.rows());
    places_ = upload_rows(space(), place_buffer_, places);
  }

  Range block() const { return block_; }

  /// Copies `width` columns of an array whose rows are by index to the table of this rank's block,
  /// or back from it.
  template <class T>
  void copy(const Rows<T>& array, const Rows<T>& numbered, int width, bool to_numbered) {
    copy_rows(array, stepper_.arrays().numbers, numbered, width, to_numbered);
  }

  /// Does the same for one of the storage's tables by number; see AtomArrays::table_row.
  template <class T>
  void copy_table(const Rows<T>& table, const Rows<T>& numbered, int width, bool to_numbered) {
    copy_rows(table, nullptr, numbered, width, to_numbered);
  }

  /// Device memory for `width` numbers of each atom of the block, with up to 24 bytes for each. It
  /// is that of the scratch positions, if they are large enough.
  template <class T>
  Rows<T> scratch(int width) {
    double* const memory = block_.count <= stepper_.storage.capacity()
                               ? stepper_.arrays().scratch.data
                               : reserve(space(), large_scratch_, label, 3 * block_.count);
    return {reinterpret_cast<T*>(memory), {width, 1}};
  }

  /// Returns the block's rows of an array or a table on the host. `Value` is a number, or an Array
  /// of three.
  template <class Value, class T>
  std::vector<Value> download(const Rows<T>& from, bool is_table = false) {
    constexpr int width = std::same_as<Value, T> ? 1 : 3;
    const Rows<T> numbered = scratch<T>(width);
    is_table ? copy_table(from, numbered, width, true) : copy(from, numbered, width, true);
    return fetch(space(), reinterpret_cast<const Value*>(numbered.data), block_.count);
  }

 private:
  static constexpr const char* label = "ergodyn::pair_forces::transfer";

  const Space& space() const { return stepper_.space; }

  template <class T>
  void copy_rows(const Rows<T>& stored, const int* numbers, const Rows<T>& numbered, int width,
                 bool to_numbered) {
    if (stepper_.ranks().size() == 1)
      return for_each(space(), label, block_.count,
                      CopyByNumber<T>{stored, numbered, numbers, width, to_numbered});
    to_numbered ? copier_.copy(routes_, stored, rows_, numbered, places_, width)
                : copier_.copy(routes_, numbered, places_, stored, rows_, width, true);
  }

  const Stepper<Space>& stepper_;
  Range block_;
  Routes routes_;
  RowList rows_;    ///< of this rank's atoms, in the order in which they are sent
  RowList places_;  ///< in the block, of the atoms in the order in which they arrive
  Buffer<int, Space> row_buffer_;
  Buffer<int, Space> place_buffer_;
  Buffer<double, Space> large_scratch_;
  RoutedCopy<Space> copier_;
};

}  // namespace ergodyn::detail::pair_forces
