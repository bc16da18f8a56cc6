// The stencil engine: apply_stencil on boxes of odd sizes and alignments, a Domain's boundaries,
// its policies, and its check of a stencil's accesses.
#include <ergodyn/engines/stencil.hpp>

#include "../support/domain.hpp"
#include "../support/folder.hpp"
#include "../support/run.hpp"
#include "../support/spaces.hpp"
#include "../support/term_counter.hpp"
#include "../support/user_policies.hpp"

using namespace ergodyn;

namespace {

KOKKOS_FORCEINLINE_FUNCTION int pattern(int x, int y, int z) {
  return (7 * x * x + 13 * y * z + 5 * x * z + y) % 101;
}

template <class T, class LayoutTag>
struct Fill {
  GridView<T, LayoutTag> grid;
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

template <class T, class Space, class LayoutTag = SoA, class Stencil>
void check_stencil(const Box& box, Stencil stencil) {
  const Box whole{{},
                  {box.begin[0] + box.size[0] + 2, box.begin[1] + box.size[1] + 3,
                   box.begin[2] + box.size[2] + 2, 1}};
  const Space space;
  const StencilGrid<T, Space, Layout<LayoutTag>> grid(
      space, Cartesian({}, whole.size, {0, 0, 1, 1}), {whole.size, whole, 2, 2});
  const GridView<T, LayoutTag> view = grid.view();
  apply_stencil(space, "fill", whole, Fill<T, LayoutTag>{view});
  apply_stencil("sum", grid, box, stencil);
  std::vector<T> found(to_size(grid.stored().cells()));
  detail::gather_to_host(space, found.data(),
                         detail::Strided<T>{view.data + view.pitch, view.step()},
                         std::ssize(found));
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
    check_stencil<float, TestType, Padded>(box, Carried{});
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

namespace {

/// Smooths component `From` into component 1 − From, and stirs it with the cell's coordinates.
template <int From>
struct Stir {
  template <class Cell>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Cell& cell) const {
    const double around = cell(From, -1, 1) + cell(From, 1, 0, -1) + cell(From, 0, -1, 1);
    cell.store(1 - From, math::fma(0.3, around, 1.0 * pattern(cell.x, cell.y, cell.z)));
  }
};

struct FirstComponent {
  template <class Cell>
  KOKKOS_FUNCTION double operator()(const Cell& cell) const {
    return cell(0);
  }
};

template <class LayoutTag>
struct Stirred {
  Domain<double, Fastest, Layout<LayoutTag>> domain{
      {}, {.size = {37, 19, 5}, .components = 2, .ends = {Ends::mirrored}}};

  void advance(Index steps) {
    for (; steps > 0; --steps) {
      domain.apply("there", Stir<0>{}, 1);
      domain.apply("back", Stir<1>{}, 0);
    }
  }
  std::vector<Observable> observe() {
    return {{"total", {domain.sum("total", FirstComponent{})}, Role::latest}};
  }
  void serialize(Archive& archive) {
    domain.serialize(archive, "first", 0);
    domain.serialize(archive, "second", 1);
  }
  Description describe() const { return domain.describe("stirred", {}); }
};

/// The distances in memory from a value to that of the next cell, and of the next component.
template <class View>
std::array<Index, 2> distances_in(const View& view) {
  const auto* const value = &view(0, view.cell(3, 2, 1));
  return {&view(0, view.cell(4, 2, 1)) - value, &view(1, view.cell(3, 2, 1)) - value};
}

}  // namespace

TEST_CASE("a domain's layout moves its values, and changes no bit across a resume", "[engines]") {
  domain_test::check_domain<Fastest, Layout<AoS>>({9, 18, 5});
  domain_test::check_domain<Fastest, Layout<Padded>>({70, 3});
  Stirred<SoA> whole;
  Stirred<SoA> soa;
  Stirred<AoS> aos;
  Stirred<Padded> padded;
  CHECK(distances_in(soa.domain.view())[0] == 1);
  CHECK(distances_in(soa.domain.view())[1] > Index{37} * 19 * 5);
  CHECK(distances_in(aos.domain.view()) == std::array<Index, 2>{2, 1});
  CHECK(distances_in(padded.domain.view()) == std::array<Index, 2>{3, 1});
  CHECK(padded.describe().bytes == 1.5 * soa.describe().bytes);
  CHECK(soa.describe().settings.empty());
  CHECK(aos.describe().settings == Json::Members{{"layout", "aos"}});

  // Each model goes on from the checkpoint of the one before.
  const TemporaryFolder folder;
  Index steps = 0;
  const auto check_leg = [&](auto& leg) {
    whole.advance(3);
    steps += 3;
    const Report report =
        run_model(leg, {.steps = steps, .out = folder / "run", .if_exists = IfExists::resume});
    CHECK(report.state_hash == state_hash(whole));
    CHECK(report["total"].value == whole.domain.sum("total", FirstComponent{}));
    CHECK((leg.domain.field("second", 1).values == whole.domain.field("second", 1).values));
  };
  check_leg(aos);
  check_leg(padded);
  check_leg(soa);
}

TEST_CASE("a domain's reducer accumulates every term of its sums", "[engines]") {
  using domain_test::cancelling_sum;
  CHECK(cancelling_sum<Fastest>() != 60);
  CHECK(cancelling_sum<Fastest, Reducer<Exact>>() == 60);
  CHECK(cancelling_sum<Fastest, Reducer<TermCounter>, Layout<SoA>>() == 120 * 0x1p30);
  // These sums are of whole numbers, over several tiles, so any order of addition is exact.
  domain_test::check_domain<Fastest, Layout<AoS>, Reducer<Atomic>>({120, 3, 20});
  CHECK(Domain<float, Fastest>::validate({}, {.size = {8}}).parameters ==
        Json::Members{{"size", "8"}});
  CHECK(Domain<float, Fastest, Reducer<Exact>>::validate({}, {.size = {8}}).parameters ==
        Json::Members{{"size", "8"}, {"reducer", "exact"}});
}
