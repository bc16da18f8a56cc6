// Compares Buckets with a stable sort, and NeighbourList with a search of all pairs.
#include <ergodyn/primitives.hpp>
#include <ergodyn/run/hdf5_archive.hpp>

#include <numeric>

#include "../support/folder.hpp"
#include "../support/pairs.hpp"

using namespace ergodyn;

namespace {

/// For each particle, counts the neighbours, and sums functions of their numbers and separations.
struct AddUpPairs {
  double* sums;
  KOKKOS_FUNCTION void operator()(Index i, Index j, const Vector3& d, double r2) const {
    sums[4 * i] += 1;
    sums[4 * i + 1] += static_cast<double>(j * j);
    sums[4 * i + 2] += d[0] + 2 * d[1] + 3 * d[2];
    sums[4 * i + 3] += r2;
  }
};

template <class Space>
bool update(NeighbourList<Space>& list, const Atoms& atoms) {
  std::vector<double> flat;
  for (const Vector3& at : atoms.positions) flat.insert(flat.end(), at.values, at.values + 3);
  const auto buffer = to_buffer(Space{}, "positions", flat);
  return list.update(atoms.box,
                     Kokkos::View<double**, Kokkos::LayoutRight, typename Space::memory_space>(
                         buffer.data(), atoms.positions.size(), 3));
}

template <class Space>
void check_pairs(const NeighbourList<Space>& list, const Atoms& atoms, double cutoff) {
  std::vector<double> expected(4 * atoms.positions.size());
  const auto sums = to_buffer(Space{}, "sums", expected);
  list.for_each_pair("note", AddUpPairs{sums.data()});
  all_pairs(atoms, cutoff, [&](Index i, Index j, const Vector3& d) {
    AddUpPairs{expected.data()}(i, j, d, squared(d));
  });
  const std::vector<double> found = to_vector(Space{}, sums);
  std::size_t wrong = 0;
  for (std::size_t k = 0; k < found.size(); ++k)
    wrong += std::abs(found[k] - expected[k]) <= 1e-6 ? 0 : 1;
  CHECK(wrong == 0);
}

template <class Space>
void check_both(const Atoms& atoms, double cutoff, double skin = 0) {
  NeighbourList<Space> lists({}, atoms.size(), cutoff, skin);
  NeighbourList<Space> cells({}, atoms.size(), cutoff, skin, Neighbours<CellSearch>{});
  for (auto* list : {&lists, &cells}) {
    CHECK(update(*list, atoms));
    check_pairs(*list, atoms, cutoff);
  }
}

}  // namespace

TEMPLATE_LIST_TEST_CASE("buckets hold their items in order, and leave out those of no bucket",
                        "[primitives]", Spaces) {
  Buckets<TestType> buckets;
  for (const Index count : awkward_sizes) {
    const Index many = count / 3 + 1;
    std::vector<Index> of;
    std::vector<int> expected;
    for (const double x : uniform_numbers(count, 0.6, 3)) {
      of.push_back(static_cast<Index>(std::floor((x + 0.5) * static_cast<double>(many))));
      if (of.back() >= 0 && of.back() < many) expected.push_back(static_cast<int>(of.size()) - 1);
    }
    const auto bucket = [&](int i) { return of[to_size(i)]; };
    std::stable_sort(expected.begin(), expected.end(),
                     [&](int a, int b) { return bucket(a) < bucket(b); });
    std::vector<int> starts(to_size(many + 1));
    for (const int i : expected) ++starts[to_size(bucket(i) + 1)];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());

    const auto on_device = to_buffer(TestType{}, "of", of);
    buckets.sort({}, "sort", count, many, element_of(on_device));
    CHECK(to_vector(TestType{}, buckets.starts()) == starts);
    std::vector<int> order = to_vector(TestType{}, buckets.order());
    order.resize(expected.size());
    CHECK(order == expected);
  }
}

TEMPLATE_LIST_TEST_CASE("random boxes, thin, tilted and flat, have the pairs of brute force",
                        "[primitives]", Spaces) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    INFO("seed " << seed);
    const std::vector<double> u = uniform_numbers(10, 1, seed);
    PeriodicBox box{.origin = {50 * u[0], u[1], -3}, .dimensions = seed % 4 == 3 ? 2 : 3};
    for (int axis = 0; axis < 3; ++axis) {
      box.lengths[axis] = 4 * std::exp(1.7 * u[to_size(2 + axis)]);
      if (seed % 3 != 0 && (axis == 0 || box.dimensions == 3))
        box.tilts[axis] = 2 * u[to_size(5 + axis)];
    }

    const double count = std::min(2 * box.volume(), 200 * (u[9] + 1));
    Atoms atoms{box};  // most lie outside it
    const std::vector<double> edges =
        uniform_numbers(3 * (1 + static_cast<Index>(count)), 2, seed + 100);
    for (std::size_t k = 0; k < edges.size(); k += 3)
      atoms.positions.push_back(
          box.span({edges[k], edges[k + 1], box.dimensions == 3 ? edges[k + 2] : 0}));
    check_both<TestType>(atoms, 1.6 + u[8], seed % 2 == 0 ? 0 : 0.4);
  }
  const Atoms many_tiles = on_grid({{30, 17, 19}, {3, -4, 5}}, {20, 18, 18}, 0.5);
  check_both<TestType>(many_tiles, 2.5, 0.3);
}

TEMPLATE_LIST_TEST_CASE("rounding loses no pair of a perfect lattice on the edges of the cells",
                        "[primitives]", Spaces) {
  for (const double spacing : {1.0, 0.1, 1.6795961913825073}) {
    for (const double origin : {0.0, -0.7, 1e4}) {
      const Atoms atoms =
          on_grid({times(spacing, Vector3{8, 12, 6}), {}, {origin, origin, origin}}, {8, 12, 6}, 0);
      for (const double shells : {1 + 1e-9, 2 - 1e-9, 2 + 1e-9})
        check_both<TestType>(atoms, shells * spacing);
    }
  }
}

TEMPLATE_LIST_TEST_CASE("a clump overflows every buffer, and loses no pair", "[primitives]",
                        Spaces) {
  for (const double side : {12.0, 300.0}) {
    Atoms atoms = on_grid({{2, 2, 2}, {}, {-1, -1, -1}}, {10, 10, 8}, 0.5);  // around a corner
    atoms.box = {{side, side, side}};
    check_both<TestType>(atoms, 1.5, 0.3);
  }
}

TEMPLATE_LIST_TEST_CASE("particles on, just outside and far outside the box have their neighbours",
                        "[primitives]", Spaces) {
  Atoms atoms = on_grid({{9, 9, 9}}, {6, 6, 6}, 0.3);
  atoms.positions[0] = {-1e-17, 9, std::nextafter(9.0, 10.0)};
  atoms.positions[1] = {std::nextafter(9.0, 0.0), -1e-9, 4};
  atoms.positions[2][1] += 9e6;
  check_both<TestType>(atoms, 2.5);

  NeighbourList<TestType> list({}, atoms.size(), 2.5);
  for (const double lost : {1e30, std::nan("")}) {
    atoms.positions[7][2] = lost;
    CHECK_ERROR(InputError, "particle 7 has a position that is not finite", update(list, atoms));
  }
  CHECK_ERROR(InputError, "update must come", list.for_each_pair("note", AddUpPairs{}));
}

TEMPLATE_LIST_TEST_CASE("lists last for half the skin, and a wrap hides no move", "[primitives]",
                        Spaces) {
  Atoms atoms = on_grid({{9, 9, 9}}, {7, 7, 7}, 0.3);
  atoms.positions[0] = {0.1, 0.1, 0.1};
  NeighbourList<TestType> list({}, atoms.size(), 2, 0.5);
  update(list, atoms);
  for (const auto& [move, rebuilds] :
       {std::pair{-0.24, false}, {-0.02, true}, {9 - 0.6, true}, {0.2, false}}) {
    atoms.positions[0][0] += move;
    CHECK(update(list, atoms) == rebuilds);
    check_pairs(list, atoms, 2);
  }
  atoms.box.lengths[1] = 8.8;
  CHECK(update(list, atoms));
  check_pairs(list, atoms, 2);
}

TEST_CASE("the offset of a list does not overflow in a large system", "[primitives]") {
  const detail::neighbours::SlotLists lists{nullptr, nullptr, 16, 32};
  CHECK(lists.offset(2000000001) == Index{32000000001});
}

TEMPLATE_LIST_TEST_CASE("a list that is saved and loaded visits its pairs to the same bits",
                        "[primitives][bits]", Spaces) {
  Atoms atoms = on_grid({{9, 10, 11}, {1, 2, -1}}, {8, 8, 8}, 0.4);
  const auto move = [&](unsigned seed) {
    const std::vector<double> steps = uniform_numbers(3 * atoms.size(), 0.08, seed);
    for (std::size_t k = 0; k < steps.size(); ++k)
      atoms.positions[k / 3][static_cast<int>(k % 3)] += steps[k];
  };
  const auto sums_of = [&](const NeighbourList<TestType>& list) {
    const auto sums = zeros<double>(TestType{}, "sums", 4 * atoms.size());
    list.for_each_pair("note", AddUpPairs{sums.data()});
    return to_vector(TestType{}, sums);
  };
  NeighbourList<TestType> first({}, atoms.size(), 2.5, 0.8);
  NeighbourList<TestType> resumed({}, atoms.size(), 2.5, 0.8);
  update(first, atoms);
  move(1);
  REQUIRE_FALSE(update(first, atoms));
  const TemporaryFolder folder;
  const detail::hdf5::Handle file = detail::hdf5::create_file(folder / "list.h5");
  detail::Hdf5Archive saving(file.id(), detail::Hdf5Archive::Mode::save, {});
  detail::Hdf5Archive loading(file.id(), detail::Hdf5Archive::Mode::load, {});
  saving.part("list", first);
  loading.part("list", resumed);
  for (unsigned seed = 2; seed < 20; ++seed) {
    CHECK(sums_of(first) == sums_of(resumed));
    move(seed);
    CHECK(update(first, atoms) == update(resumed, atoms));
  }
}
