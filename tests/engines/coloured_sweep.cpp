// Runs a user's rule through every kernel of ColouredSweep, and compares the sites with a plain
// loop.
#include <ergodyn/run/state_hash.hpp>

#include "../support/mix.hpp"
#include "../support/plain_lattice.hpp"
#include "../support/spaces.hpp"
#include "../support/user_policies.hpp"

using namespace ergodyn;

namespace {

/// The last of four lattices: replica 1 of group 1.
constexpr Index last = 3;
RandomKey last_key() { return random_key(7, detail::scramble(9) + 1); }

template <class Space, class Site, class... Policies>
void check_checkerboard(const std::vector<Index>& size, const SweepTuning& tuning) {
  ColouredSweep<Space, Site, Policies...> sweep(
      Space{}, {.size = size, .seed = 7, .replicas = 2, .groups = {0, 9}, .tuning = tuning});
  sweep.start(Mix<Site>{});
  PlainLattice<Site> plain{size, sweep.sites(last), 1};
  sweep.advance(2, Mix<Site>{});
  sweep.advance(5, Mix<Site>{});
  for (Index step = 0; step < 7; ++step) {
    plain.sweep([&](const auto& site, Index number) {
      Draws<> draws = plain.draws(last_key(), number, step);
      return Mix<Site>{}(site, draws);
    });
  }
  CHECK((sweep.sites(last) == plain.sites));

  double sum = 0;
  for (Index number = 0; number < sweep.site_count(); ++number)
    sum += Weigh<Site>{}(plain.at(number));
  CHECK(sweep.sum(Weigh<Site>{})[last] == sum);
}

template <class Space, class Site>
void check_tiles(const std::vector<Index>& size, int side) {
  namespace sweep = detail::sweep;
  ColouredSweep<Space, Site, Lattice<DoubleCheckerboard>> tiled(
      Space{}, {.size = size, .seed = 7, .replicas = 2, .groups = {0, 9}, .lattice = {side, 3}});
  tiled.start(Mix<Site>{});
  PlainLattice<Site> plain{size, tiled.sites(last), 1};
  tiled.advance(2, Mix<Site>{});

  const auto geometry = sweep::Geometry::of(size, sweep::sites_per_word<Site>);
  const auto tiles = sweep::Tiles::coloured(geometry, side, sweep::sites_per_word<Site>,
                                            sizeof(sweep::Word<Site>));
  for (const int count : tiles.counts.values) CHECK((count == 1 || count % 2 == 0));
  const auto colour_of_tile = [&](const Coordinates& position) {
    int edges = 0;
    for (int a = 0; a < geometry.dimensions; ++a) {
      const int axis = sweep::storage_axis(a, geometry.dimensions);
      const int word = a == 0 ? position[a] / (2 * sweep::sites_per_word<Site>) : position[a];

      for (int tile = 1; tile < tiles.counts[axis]; ++tile)
        edges += tiles.edge(axis, tile) <= word ? 1 : 0;
    }
    return edges % 2;
  };
  std::vector<int> colours;
  colours.reserve(to_size(tiled.site_count()));
  for (Index number = 0; number < tiled.site_count(); ++number)
    colours.push_back(colour_of_tile(plain.at(number).position));
  for (Index visit = 0; visit < 4; ++visit) {
    for (Index hit = 0; hit < 3; ++hit) {
      plain.sweep([&](const auto& site, Index number) {
        Draws<> draws = plain.draws(last_key(), number, visit / 2 * 3 + hit);
        return colours[to_size(number)] == visit % 2 ? Mix<Site>{}(site, draws) : site.own;
      });
    }
  }
  CHECK((tiled.sites(last) == plain.sites));
}

/// A user's site type, with three numbers. Typewriter is a user's site order.
using Triple = Array<float, 3>;
struct Count {
  KOKKOS_FUNCTION Triple operator()(const Neighbourhood<Triple>& site, Draws<>& /*draws*/) const {
    return {site.own[0] + 1, site.neighbours[0][0], static_cast<float>(site.position[1])};
  }
};

/// Terms whose sum depends on the order of addition.
struct Rough {
  KOKKOS_FUNCTION double operator()(const Neighbourhood<Trio>& site) const {
    return 1 / (1.0 + digest(site.own));
  }
};
struct WholeNumber {
  KOKKOS_FUNCTION int operator()(const Neighbourhood<Trio>& site) const { return site.count; }
};

/// A reducer that counts the terms in place of adding them.
struct CountTerms {
  template <class T>
  struct Sum {
    double terms;
    KOKKOS_FUNCTION static Sum of(T /*term*/) { return {1}; }
    KOKKOS_FUNCTION Sum operator+(const Sum& other) const { return {terms + other.terms}; }
    KOKKOS_FUNCTION double value() const { return terms; }
  };
};

template <class Sweep>
struct AsModel : Sweep {
  using Sweep::Sweep;
  void advance(Index steps) { Sweep::advance(steps, Mix<Trio>{}); }
  static std::vector<Observable> observe() { return {}; }
};

}  // namespace

TEMPLATE_LIST_TEST_CASE("a checkerboard sweep matches the plain loop, with every kernel",
                        "[engines]", Spaces) {
  const SweepTuning tunings[] = {{},
                                 {.ghost_layers = 2},
                                 {.ghost_layers = 6},
                                 {.resident = false},
                                 {.resident = false, .run_layers = 7},
                                 {.resident = false, .both_colours = true}};
  for (const std::vector<Index>& size : awkward_lattices) {
    for (const SweepTuning& tuning : tunings) {
      INFO(join(size, "x") << ", tuning " << &tuning - tunings);
      check_checkerboard<TestType, bool>(size, tuning);
      check_checkerboard<TestType, std::uint8_t>(size, tuning);
      check_checkerboard<TestType, Trio, Layout<SoA>>(size, tuning);
      if constexpr (!is_cpu<TestType>) {  // only a GPU has kernels of their own for these
        check_checkerboard<TestType, std::uint16_t>(size, tuning);
        check_checkerboard<TestType, Trio>(size, tuning);
      }
    }
  }
}

TEMPLATE_LIST_TEST_CASE("a double checkerboard matches the plain loop", "[engines]", Spaces) {
  for (const std::vector<Index>& size : awkward_lattices) {
    for (const int side : {1, 5, 128}) {
      INFO(join(size, "x") << ", tile " << side);
      check_tiles<TestType, bool>(size, side);
      check_tiles<TestType, std::uint8_t>(size, side);
    }
  }
}

TEST_CASE("both colours of sites in one launch match a pass for each, in many bricks",
          "[engines]") {
  const auto sites = [](const SweepTuning& tuning) {
    ColouredSweep<Fastest, Trio, Layout<SoA>> sweep(
        {}, {.size = {512, 32, 26}, .replicas = 2, .tuning = tuning});
    sweep.advance(3, Mix<Trio>{});
    return sweep.sites(1);
  };
  CHECK((sites({.resident = false, .run_layers = 13, .both_colours = true}) ==
         sites({.resident = false})));
}

TEST_CASE("a layout moves the fields of a site, and changes neither results nor checkpoints",
          "[engines]") {
  const SweepParameters<> parameters{.size = {12, 6}, .replicas = 2, .groups = {0, 9}};
  AsModel<ColouredSweep<Fastest, Trio>> whole({}, parameters);
  AsModel<ColouredSweep<Fastest, Trio, Layout<SoA>>> split({}, parameters);
  AsModel<ColouredSweep<Fastest, Trio, Layout<Padded>>> padded({}, parameters);
  whole.advance(3);
  split.advance(3);
  padded.advance(3);
  const std::vector<Trio> words = to_vector(Fastest{}, whole.words());
  std::vector<std::uint32_t> by_field;
  for (const auto field : {&Trio::a, &Trio::b, &Trio::c}) {
    for (const Trio& word : words) by_field.push_back(word.*field);
  }
  std::vector<std::uint32_t> with_gaps;
  for (const Trio& word : words) with_gaps.insert(with_gaps.end(), {word.a, word.b, word.c, 0});
  with_gaps.pop_back();
  CHECK(to_vector(Fastest{}, split.words()) == by_field);
  CHECK(to_vector(Fastest{}, padded.words()) == with_gaps);
  CHECK(state_hash(split) == state_hash(whole));
  CHECK(state_hash(padded) == state_hash(whole));
}

TEMPLATE_LIST_TEST_CASE("the reducer adds up a sweep's sums, unless they are of integers",
                        "[engines]", Spaces) {
  const SweepParameters<> parameters{.size = {128, 64}};
  ColouredSweep<TestType, Trio, Reducer<Tree>, Layout<SoA>> tree({}, parameters);
  tree.start(Mix<Trio>{});
  const PlainLattice<Trio> plain{parameters.size, tree.sites()};
  std::vector<double> sums;
  sums.reserve(plain.sites.size());
  for (Index number = 0; number < tree.site_count(); ++number)
    sums.push_back(Rough{}(plain.at(number)));
  for (std::size_t left = sums.size() / 2; left > 0; left /= 2) {
    for (std::size_t i = 0; i < left; ++i) sums[i] = sums[2 * i] + sums[2 * i + 1];
  }
  CHECK(tree.sum(Rough{})[0] == sums[0]);

  const ColouredSweep<TestType, Trio, Layout<SoA>, Reducer<CountTerms>> counted({}, parameters);
  CHECK(counted.sum(Weigh<Trio>{})[0] == 128 * 64);
  CHECK(counted.sum(WholeNumber{})[0] == 4 * 128 * 64);
}

TEMPLATE_LIST_TEST_CASE("sites() with strides copies every n-th site", "[engines]", Spaces) {
  ColouredSweep<TestType, bool> sweep(TestType{}, {.size = {70, 6, 4}});
  sweep.start(Mix<bool>{});
  const auto all = sweep.sites();
  std::vector<std::uint8_t> expected;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (i % 70 % 3 == 0 && i / 70 % 6 % 5 == 0 && i < 420) expected.push_back(all[i]);
  }
  CHECK(sweep.sites(0, {3, 5, 4}) == expected);
  CHECK_ERROR(InputError, "lattice is 1", sweep.sites(1));
}

#ifdef KOKKOS_ENABLE_SERIAL
TEST_CASE("a site may be a struct, and an order a user's", "[engines]") {
  struct Model {
    ColouredSweep<Kokkos::Serial, Triple, Lattice<Typewriter>> sweep{{}, {.size = {4, 2}}};
    void advance(Index steps) { sweep.advance(steps, Count{}); }
    void serialize(Archive& archive) { sweep.serialize(archive); }
    static std::vector<Observable> observe() { return {}; }
    Description describe() const { return sweep.describe(); }
  } model;
  model.advance(3);
  const std::vector<Triple> sites = model.sweep.sites();
  for (std::size_t i = 0; i < 8; ++i) {
    CHECK(sites[i][0] == 3);
    CHECK(sites[i][1] == (i % 4 == 0 ? 2 : 3));
    CHECK(sites[i][2] == (i < 4 ? 0 : 1));
  }
  const std::string before = state_hash(model);
  model.sweep.words()(7)[2] = 5;
  CHECK(state_hash(model) != before);
}
#endif

TEST_CASE("a lattice that cannot be coloured or held is refused", "[engines]") {
  using Sweep = ColouredSweep<Fastest, bool>;
  CHECK_ERROR(InputError, "size is 8x7; each side must be even", Sweep({}, {.size = {8, 7}}));
  CHECK_ERROR(InputError, "size is 0x8; each side must be at least 2", Sweep({}, {.size = {0, 8}}));
  CHECK_ERROR(InputError, "1 to 4 sides", Sweep({}, {}));
  CHECK_ERROR(InputError, "1 to 4 sides", Sweep({}, {.size = {2, 2, 2, 2, 2}}));
  CHECK_ERROR(InputError, "2^47 sites", Sweep({}, {.size = {1 << 29, 1 << 29}}));
  CHECK_ERROR(InputError, "longest side last", Sweep({}, {.size = {1 << 20, 1 << 20, 2}}));
  CHECK_ERROR(InputError, "memory", Sweep({}, {.size = {1 << 23, 1 << 23}}));
  CHECK_ERROR(InputError, "replicas is 0", Sweep({}, {.size = {8}, .replicas = 0}));
  CHECK_ERROR(InputError, "steps is -1", Sweep({}, {.size = {8}}).advance(-1, Mix<bool>{}));
}
