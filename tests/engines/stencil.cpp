// The stencil engine: apply_stencil on boxes of odd sizes and alignments, a Domain's boundaries,
// and its check of a stencil's accesses.
#include <ergodyn/engines/stencil.hpp>

#include "../support/domain.hpp"
#include "../support/spaces.hpp"

using namespace ergodyn;

namespace {

KOKKOS_FORCEINLINE_FUNCTION int pattern(int x, int y, int z) {
  return (7 * x * x + 13 * y * z + 5 * x * z + y) % 101;
}

template <class T>
struct Fill {
  GridView<T> grid;
  KOKKOS_FUNCTION void operator()(int x, int y, int z) const {
    grid(0, grid.cell(x, y, z)) += static_cast<T>(pattern(x, y, z));
  }
};

/// A sum with distinct weights, so that no two neighbours can be mistaken for each other.
template <class Cell>
KOKKOS_FORCEINLINE_FUNCTION auto weighted(const Cell& at) {
  return at(0, -2, 0, 0) + 2 * at(0, -1, 0, 0) + 3 * at(0, 1, 0, 0) + 5 * at(0, 2, 0, 0) +
         7 * at(0, 0, -2, 0) + 11 * at(0, 0, 1, 0) + 13 * at(0, 0, 0, -2) + 17 * at(0, 0, 0, -1) +
         19 * at(0, 0, 0, 1) + 23 * at(0, 0, 0, 2) + 29 * at(0, 0, 0, 0);
}

struct Known {
  Coordinates at;
  KOKKOS_FUNCTION int operator()(int /*component*/, int dx, int dy, int dz) const {
    return pattern(at[0] + dx, at[1] + dy, at[2] + dz);
  }
};

struct Plain {
  template <class Cell>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Cell& at) const {
    at.store(1, at(1) + weighted(at) + static_cast<decltype(at(1) + 0)>(at.x - at.y + 2 * at.z));
  }
};
struct Carried : Plain {
  [[maybe_unused]] static constexpr unsigned carried = 1;
};
struct Heavy : Carried {
  [[maybe_unused]] static constexpr bool heavy = true;
};

template <class T, class Space, class Stencil>
void check_stencil(const Box& box, Stencil stencil) {
  const Box whole{{},
                  {box.begin[0] + box.size[0] + 2, box.begin[1] + box.size[1] + 3,
                   box.begin[2] + box.size[2] + 2, 1}};
  const Space space;
  const StencilGrid<T, Space> grid(space, Cartesian({}, whole.size, {0, 0, 1, 1}),
                                   {whole.size, whole, 2, 2});
  const GridView<T> view = grid.view();
  apply_stencil(space, "fill", whole, Fill<T>{view});
  apply_stencil("sum", grid, box, stencil);
  std::vector<T> found(to_size(grid.stored().cells()));
  detail::copy_to_host(space, found.data(), view.data + view.pitch, std::ssize(found));
  Index wrong = 0;
  for (Index i = 0; i < std::ssize(found); ++i) {
    const Coordinates at = grid.stored().at(i);
    const bool inside = overlap_of(box, {at, {1, 1, 1, 1}}).cells() == 1;
    wrong += found[to_size(i)] !=
                     static_cast<T>(inside ? weighted(Known{at}) + at[0] - at[1] + 2 * at[2] : 0)
                 ? 1
                 : 0;
  }
  CHECK(wrong == 0);
}

}  // namespace

TEMPLATE_LIST_TEST_CASE("a stencil changes each cell of its box once, and no other", "[engines]",
                        Spaces) {
  std::mt19937 engine(5);
  const auto up_to = [&](unsigned most) { return static_cast<int>(engine() % most); };
  for (int trial = 0; trial < 24; ++trial) {
    const Box box{
        {2 + up_to(9), 2 + up_to(3), 2 + up_to(3), 0},
        {up_to(trial % 3 == 0 ? 300 : 40), 1 + up_to(20), 1 + up_to(trial % 4 == 0 ? 90 : 7), 1}};
    INFO("trial " << trial);
    check_stencil<float, TestType>(box, Plain{});
    check_stencil<float, TestType>(box, Carried{});
    check_stencil<double, TestType>(box, Heavy{});
  }
}

TEMPLATE_LIST_TEST_CASE("a domain's ghosts are periodic or mirrored, along each axis", "[engines]",
                        Spaces) {
  for (const std::vector<Index>& size : {std::vector<Index>{37}, {2, 19}, {70, 3}, {9, 18, 5}})
    domain_test::check_domain<TestType>(size);
  using Plane = Domain<float, TestType>;
  CHECK_ERROR(InputError, "one to three sides", Plane::validate({}, {}));
  CHECK_ERROR(InputError, "a side of size is 1", Plane::validate({}, {.size = {8, 1}, .depth = 2}));
  CHECK_ERROR(InputError, "GB", Plane::validate({}, {.size = {1 << 20, 1 << 20, 1 << 20}}));
  CHECK_ERROR(InputError, "has 1 components", Plane({}, {.size = {8, 8}}).fill_ghosts(1));
}

namespace {

/// Reads `reach` cells away where the cell's value is above `threshold`.
struct Reaching {
  int reach;
  int stored;
  double threshold = -1;

  template <class Cell>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Cell& cell) const {
    cell.store(stored, cell(stored) + 1 + (cell(stored) > threshold ? cell(0, 0, -reach) : 0));
  }
};

}  // namespace

TEST_CASE("a stencil that reaches too far, or stores another component, is refused", "[engines]") {
  const auto plane = [] { return Domain<double, Fastest>({}, {.size = {9, 8}, .components = 3}); };
  CHECK_NOTHROW(plane().apply("sound", Reaching{1, 1}, 1));
  CHECK_ERROR(InputError, "'far' reads further than the domain's depth, 1",
              plane().apply("far", Reaching{2, 1}, 1));
  CHECK_ERROR(InputError, "'stray' may store only components 1 to 1",
              plane().apply("stray", Reaching{1, 2}, 1));
  CHECK_ERROR(
      InputError, "an axis that the domain lacks",
      Domain<double, Fastest>({}, {.size = {9}, .components = 2}).apply("line", Reaching{1, 1}));
  // Only later data make this one reach too far, into the memory of the next component.
  auto late = Domain<double, Fastest>({}, {.size = {9, 8}, .components = 3});
  for (int step = 0; step < 16; ++step) late.apply("late", Reaching{-2, 1, 5}, 1);
  CHECK_ERROR(InputError, "'late' reads further", late.field("one", 1));
}
