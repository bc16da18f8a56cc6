// ColouredSweep with tables of offsets, open axes, quenched data and pairs of replicas, against
// plain loops over the bonds.
#include <ergodyn/engines/coloured_sweep/quenched.hpp>
#include <ergodyn/run/state_hash.hpp>

#include "../support/disorder.hpp"
#include "../support/spaces.hpp"

using namespace ergodyn;

namespace {

/// One lattice in natural order, which finds neighbours by their coordinates.
template <class Site>
struct PlainGraph {
  SweepParameters<> shape;
  std::vector<detail::sweep::HostSite<Site>> sites;
  std::vector<int> bonds;  // as Quenched::values gives them
  std::vector<int> fields;
  int replica;

  Offsets offsets() const {
    return shape.offsets.empty() ? hypercubic_offsets(static_cast<int>(shape.size.size()))
                                 : shape.offsets;
  }

  /// The number of the site that lies `sign` times an offset away, or −1.
  Index moved(Index number, const Coordinates& offset, int sign) const {
    Index other = 0;
    Index stride = 1;
    for (std::size_t axis = 0; axis < shape.size.size(); ++axis) {
      const Index side = shape.size[axis];
      const Index place = number / stride % side + sign * offset.values[axis];
      if (shape.open.values[axis] && (place < 0 || place >= side)) return -1;
      other += (place + side) % side * stride;
      stride *= side;
    }
    return other;
  }

  /// The value that the rule Disordered must return.
  Site next(Index number, Index step) const {
    auto hash = static_cast<std::uint32_t>(number + 3 * step + 5 * replica + 7 * (replica / 2) +
                                           fields[to_size(number)]);
    const Offsets table = offsets();
    for (std::size_t direction = 0; direction < 2 * table.size(); ++direction) {
      const Index other = moved(number, table[direction / 2], direction % 2 == 0 ? -1 : 1);
      if (other < 0) continue;
      const int bond =
          bonds[to_size(direction % 2 == 0 ? other : number) * table.size() + direction / 2];
      hash = stirred(hash, static_cast<Site>(sites[to_size(other)]), static_cast<int>(direction),
                     bond);
    }
    return site_from<Site>(hash);
  }
};

template <class Space, class Site, class... Policies>
void check_lattice(SweepParameters<> parameters, int colours) {
  INFO(join(parameters.size, "x") << " with " << parameters.offsets.size() << " offsets");
  parameters.replicas = 4;
  parameters.replicas_per_sample = 2;
  parameters.groups = {0, 9};
  DisorderedModel<Space, Site, Policies...> model(parameters);
  CHECK(model.sweep.colours() == colours);
  PlainGraph<Site> plain{parameters, model.sweep.sites(7), model.bonds.values(1),
                         model.fields.values(1), 3};
  const auto topology =
      detail::sweep::Topology::of(parameters.size, parameters.offsets, parameters.open);
  const auto colour_of = [&](Index number) {
    return topology.colouring.of(topology.sites().at(number));
  };
  int clashes = 0;
  for (Index number = 0; number < model.sweep.site_count(); ++number) {
    for (const Coordinates& offset : plain.offsets()) {
      const Index other = plain.moved(number, offset, 1);
      clashes += other >= 0 && colour_of(other) == colour_of(number) ? 1 : 0;
    }
  }
  CHECK(clashes == 0);

  model.advance(1);
  model.advance(2);
  for (int pass = 0; pass < 3 * colours; ++pass) {
    for (Index number = 0; number < model.sweep.site_count(); ++number) {
      if (colour_of(number) == pass % colours)
        plain.sites[to_size(number)] = plain.next(number, pass / colours);
    }
  }
  CHECK((model.sweep.sites(7) == plain.sites));

  const auto partner = model.sweep.sites(5);
  Index overlap = 0;
  for (std::size_t i = 0; i < partner.size(); ++i)
    overlap += 3 + digest(static_cast<Site>(partner[i])) % 8 *
                       (1 + digest(static_cast<Site>(plain.sites[i])) % 8);
  const std::vector<Index> overlaps = model.sweep.sum_pairs(Overlap<Site>{});
  REQUIRE(overlaps.size() == 4);
  CHECK(overlaps[3] == overlap);
}

template <class Space, class Site, class... Policies>
void check_lattices() {
  const auto check = check_lattice<Space, Site, Policies...>;
  check({.size = {66, 6}, .offsets = triangular_offsets()}, 3);
  check({.size = {9, 3}, .offsets = triangular_offsets()}, 3);
  check({.size = {8, 10}, .offsets = triangular_offsets()}, 4);
  check({.size = {5, 5}, .offsets = triangular_offsets()}, 5);
  check({.size = {7, 4}, .offsets = triangular_offsets(), .open = {true, true}}, 3);
  check({.size = {6, 10}, .offsets = square_with_diagonals_offsets()}, 4);
  check({.size = {131}, .offsets = {{1}, {2}}, .open = {true}}, 3);
  check({.size = {65, 4, 3}, .open = {true, false, true}}, 2);
  check({.size = {2, 3, 2, 4}, .open = {false, true, false, false}}, 2);
  check({.size = {32, 6, 4}}, 2);
  check({.size = {64, 6}, .tuning = {.resident = false}}, 2);
}

struct UnlikeWords {
  template <class AnyPatch>
  KOKKOS_FUNCTION int of_words(const AnyPatch& a, const AnyPatch& b) const {
    int unlike = 0;
    for (int k = 0; k < a.size(); ++k) unlike += bits::count(a.own[k] ^ b.own[k]);
    return unlike;
  }
};

}  // namespace

TEMPLATE_LIST_TEST_CASE(
    "any lattice is coloured validly, and its sweep matches a loop over its bonds", "[engines]",
    Spaces) {
  check_lattices<TestType, bool>();
  check_lattices<TestType, Trio, Layout<SoA>>();
}

TEST_CASE("a term of words sums over pairs of replicas", "[engines]") {
  DisorderedModel<Fastest, bool> model(
      {.size = {70, 6}, .replicas = 4, .groups = {0, 1, 2}, .replicas_per_sample = 4});
  const auto a = model.sweep.sites(2 * 3 + 1);
  const auto b = model.sweep.sites(3 * 3 + 1);
  Index unlike = 0;
  for (std::size_t i = 0; i < a.size(); ++i) unlike += a[i] != b[i] ? 1 : 0;
  CHECK(model.sweep.sum_pairs(UnlikeWords{})[3 + 1] == unlike);

  const ColouredSweep<Fastest, bool> open(
      {}, {.size = {6, 6}, .replicas = 2, .open = {true, true}, .replicas_per_sample = 2});
  CHECK_ERROR(InputError, "terms that take one site", open.sum_pairs(UnlikeWords{}));
  CHECK_ERROR(InputError, "an even number",
              (ColouredSweep<Fastest, bool>({}, {.size = {6, 6}}).sum_pairs(UnlikeWords{})));
}

TEST_CASE("quenched data belongs to its sample, and can be given", "[engines]") {
  const SweepParameters<> three{.size = {3, 2}, .replicas = 3, .open = {true, false}};
  DisorderedModel<Fastest, bool> model(three);
  const DisorderedModel<Fastest, bool> alone(
      {.size = three.size, .groups = {4, 5}, .open = three.open});
  CHECK(model.bonds.values(0) == alone.bonds.values(0));
  CHECK(model.bonds.values(1) != model.bonds.values(0));

  const std::string drawn = state_hash(model);
  model.bonds.set({1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12});
  CHECK(model.bonds.values(2) == std::vector{1, 2, 3, 4, 0, 6, 7, 8, 9, 10, 0, 12});
  CHECK(state_hash(model) != drawn);
  CHECK_ERROR(InputError, "bonds has 2 values, but a sample needs 12", model.bonds.set({1, 2}));
  CHECK_ERROR(InputError, "sample is 3", model.bonds.values(3));
}

TEST_CASE("a table of offsets that makes no lattice is refused", "[engines]") {
  using Sweep = ColouredSweep<Fastest, bool>;
  CHECK_ERROR(InputError, "no colouring",
              Sweep({}, {.size = {37, 37}, .offsets = triangular_offsets()}));
  CHECK_ERROR(InputError, "its own neighbour", Sweep({}, {.size = {4, 4}, .offsets = {{0, 0}}}));
  CHECK_ERROR(InputError, "repeats a bond",
              Sweep({}, {.size = {4, 4}, .offsets = {{1, 0}, {-1, 0}}}));
  CHECK_ERROR(InputError, "does not fit",
              Sweep({}, {.size = {4}, .offsets = triangular_offsets()}));
  CHECK_ERROR(InputError, "an axis that it lacks", Sweep({}, {.size = {4}, .open = {true, true}}));
  CHECK_ERROR(InputError, "must divide",
              Sweep({}, {.size = {4}, .replicas = 3, .replicas_per_sample = 2}));
  CHECK_ERROR(InputError, "an order with tiles",
              (ColouredSweep<Fastest, bool, Lattice<DoubleCheckerboard>>(
                  {}, {.size = {4}, .open = {true}})));
}
