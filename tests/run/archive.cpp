// An Archive stores a View of any rank and layout in one order, and with its shape.
#include <ergodyn/run.hpp>

#include <numeric>

#include "../support/folder.hpp"
#include "../support/spaces.hpp"

using namespace ergodyn;

namespace {

template <class Data>
using AnyStrides = Kokkos::View<Data, Kokkos::LayoutStride, Fastest::memory_space>;

/// A model whose state is one View.
template <class View>
struct Holder {
  View view;
  std::optional<Distribution> distribution{};

  void advance(Index /*steps*/) {}
  std::vector<Observable> observe() const { return {}; }
  void serialize(Archive& archive) {
    distribution ? archive.array(Fastest{}, "x", view, *distribution)
                 : archive.array(Fastest{}, "x", view);
  }
  Description describe() const { return {.name = "holder"}; }
};

template <class View>
std::string hash_of(const View& view, const std::optional<Distribution>& distribution = {}) {
  Holder<View> holder{view, distribution};
  return state_hash(holder);
}

/// Saves one View and loads another from it. Returns the numbers as they lie in the file.
template <class From, class To>
std::vector<int> through_file(const From& from, const To& to) {
  const TemporaryFolder folder;
  const auto file = detail::hdf5::create_file(folder / "state.h5");
  Holder<From> saved{from};
  Holder<To> loaded{to};
  save_state(saved, file.id());
  load_state(loaded, file.id());
  std::vector<int> numbers(from.size());
  if (!numbers.empty())
    detail::hdf5::Dataset::open(file.id(), "x", H5T_NATIVE_INT).read(numbers.data());
  return numbers;
}

std::vector<int> counting(std::size_t count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

}  // namespace

TEST_CASE("an archive stores every layout in row-major order", "[run]") {
  using Memory = Fastest::memory_space;
  // The larger one passes through the host in pieces, which end in the middle of a row.
  for (const std::size_t n : {0U, 2U, 15001U}) {
    const std::vector<int> ordered = counting(n * 35);
    const auto memory = to_buffer(Fastest{}, "right", ordered);
    const Kokkos::View<int***, Kokkos::LayoutRight, Memory> right(memory.data(), n, 5, 7);
    const Kokkos::View<int***, Kokkos::LayoutLeft, Memory> left("left", n, 5, 7);
    CHECK((through_file(right, left) == ordered));
    CHECK(hash_of(left) == hash_of(right));
    if (n == 0) continue;
    CHECK(to_vector(Fastest{}, Kokkos::subview(left, 1, Kokkos::ALL, 3)) ==
          std::vector{38, 45, 52, 59, 66});

    const Kokkos::View<int****, Kokkos::LayoutRight, Memory> wide("wide", n, 6, 7, 2);
    const auto inner = Kokkos::subview(wide, Kokkos::ALL, std::pair(1, 6), Kokkos::ALL, 1);
    CHECK((through_file(left, inner) == ordered));
    CHECK(hash_of(inner) == hash_of(right));
    CHECK(to_vector(Fastest{}, Kokkos::subview(wide, 1, Kokkos::ALL, 3, 1)) ==
          std::vector{0, 38, 45, 52, 59, 66});

    const Index rows = left.extent_int(0);
    CHECK(hash_of(left, Distribution{rows, 35, {0, 35}}) == hash_of(memory));
  }
}

TEST_CASE("an archive takes a single number, and Arrays", "[run]") {
  const auto numbers = to_buffer(Fastest{}, "numbers", counting(6));
  CHECK(through_file(Kokkos::subview(numbers, 4), Kokkos::subview(numbers, 0)) == std::vector{4});
  CHECK(to_vector(Fastest{}, numbers)[0] == 4);

  const auto pairs = zeros<Array<int, 2>>(Fastest{}, "pairs", 3);
  through_file(AnyStrides<int**>(numbers.data(), Kokkos::LayoutStride(3, 1, 2, 3)), pairs);
  const Array<int, 2> last = to_vector(Fastest{}, pairs)[2];
  CHECK((last[0] == 2 && last[1] == 5));
}

TEST_CASE("an archive refuses another shape of the same size", "[run]") {
  const auto numbers = zeros<int>(Fastest{}, "numbers", 24);
  const AnyStrides<int***> saved(numbers.data(), Kokkos::LayoutStride(2, 12, 3, 4, 4, 1));
  const AnyStrides<int***> turned(numbers.data(), Kokkos::LayoutStride(2, 12, 4, 3, 3, 1));
  const AnyStrides<int**> flat(numbers.data(), Kokkos::LayoutStride(2, 12, 12, 1));
  CHECK_ERROR(InputError, "is 2 x 3 x 4, and the model's is 2 x 4 x 3",
              through_file(saved, turned));
  CHECK_ERROR(InputError, "is 2 x 3 x 4, and the model's is 2 x 12", through_file(saved, flat));
  CHECK_ERROR(InputError, "is 2 x 12, and the model's is 1 x 24", through_file(flat, numbers));
  CHECK_ERROR(InputError, "has 24 elements, and its distribution 22",
              hash_of(flat, Distribution{2, 11, {0, 11}}));
}
