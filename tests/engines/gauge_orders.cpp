// Compares each order of a gauge field's heat bath with a plain loop, and with the exact plaquette.
#include <ergodyn/su2.hpp>

#include <map>

#include "../support/averages.hpp"
#include "../support/gauge_field.hpp"
#include "../support/user_policies.hpp"

using namespace ergodyn;

namespace {

/// A user's TiledOrder.
struct Bricks {
  int side = 3;
  Tiling tiling() const { return {side, 2}; }
};

/// The heat bath of the default seed and stream, one link at a time.
template <class E>
struct PlainHeatBath {
  PlainField<E> field;
  double beta;
  RandomKey key;

  template <class Model>
  explicit PlainHeatBath(const Model& model)
      : field(model),
        beta(model.parameters().beta),
        key(random_key(1, detail::hash_text(concat(join(model.size(), "x"), ' ', beta)))) {}

  /// Updates the link from `x` along `mu`, with the random numbers of site number `item`.
  void update(const Coordinates& x, int mu, Index item, Index sweep) {
    E w{};
    for (int nu = 0; nu < field.dimensions; ++nu) {
      for (const int side : {1, -1}) {
        if (nu != mu) w = w + field.walk(x, {{nu, side}, {mu, 1}, {nu, -side}});
      }
    }
    Draws<> draws(key, 4 * item + (mu == field.dimensions - 1 ? 3 : mu), sweep);
    const RandomBlock direction = draws.block();
    GroupProposal<double> trial{0, -1};
    while (trial.margin < 0) trial = E::Group::propose(beta * w.norm(), draws.block());
    field.link(x, mu) = E{E::Group::complete(trial.value, direction)} * w.unit();
  }

  /// Takes one step of a tiled order. It finishes each tile before it starts the next, so it agrees
  /// with the model only if tiles of one colour share no plaquette.
  void step(Index step, Tiling tiling) {
    std::map<std::pair<int, Index>, std::vector<Index>> tiles;  // by colour and number
    for (Index i = 0; i < field.sites.cells(); ++i) {
      Coordinates tile{};
      int colour = 0;
      for (int axis = 0; axis < field.dimensions; ++axis) {
        const int side = field.sites.size[axis];
        int count = 1;
        while (tiling.tile > 0 && count * tiling.tile < side) count += count == 1 ? 1 : 2;
        tile[axis] = field.sites.at(i)[axis] * count / side;
        colour += tile[axis] % 2 << axis;
      }
      tiles[{colour, field.sites.number_of(tile)}].push_back(i);
    }
    for (const auto& [name, sites] : tiles) {
      for (int pass = 0; pass < tiling.hits * field.dimensions * 2; ++pass) {
        for (const Index i : sites) {
          const Coordinates x = field.sites.at(i);
          if ((x[0] + x[1] + x[2] + x[3]) % 2 == pass % 2)
            update(x, pass / 2 % field.dimensions, i,
                   step * tiling.hits + pass / 2 / field.dimensions);
        }
      }
    }
  }

  /// Takes one step of a SerialOrder.
  template <SerialOrder Order>
  void step(Index step, Order order) {
    const Index sites = field.sites.cells();
    for (Index visit = 0; visit < sites; ++visit) {
      Draws<> draws(key, 4 * sites + visit, step);
      const Coordinates x = field.sites.at(order.site(visit, sites, draws));
      for (int mu = 0; mu < field.dimensions; ++mu) update(x, mu, visit, step);
    }
  }
};

/// Checks an order of the heat bath against a plain loop, and against the exact plaquette.
template <class Space, class Order>
void check_order(const Order& order) {
  using Model = Su2<Space, Lattice<Order>>;
  for (const std::vector<Index>& size :
       {std::vector<Index>{2, 2}, {38, 6}, {6, 10, 4}, {4, 6, 2, 8}}) {
    Model model({}, {.size = size, .beta = 2, .start = GaugeStart::hot, .lattice = order});
    PlainHeatBath<typename Model::Element> plain(model);
    model.advance(2);
    for (const Index step : {0, 1}) {
      if constexpr (TiledOrder<Order>) {
        plain.step(step, order.tiling());
      } else {
        plain.step(step, order);
      }
    }
    const PlainField<typename Model::Element> found(model);
    double gap = 0;
    for (std::size_t i = 0; i < found.links.size(); ++i)
      gap = std::max(gap, found.links[i].plus(-1, plain.field.links[i]).norm());
    INFO(join(size, "x"));
    CHECK(gap < 1e-9);  // rounding, which each update can amplify; a wrong order gives about 1
  }
}

template <class Space, class Order>
void check_plaquette_of_order(const Order& order) {
  Su2<Space, Lattice<Order>> model({}, {.size = {14, 10}, .beta = 2.3, .lattice = order});
  check_result(run_model(model, {.steps = 3100, .measure_every = 1, .warmup = 100}), "plaquette",
               std::cyl_bessel_i(2, 2.3) / std::cyl_bessel_i(1, 2.3), 0.0015);
}

}  // namespace

TEST_CASE("every tiled order of the heat bath has the exact plaquette", "[su2][long]") {
  for (const DoubleCheckerboard order : {DoubleCheckerboard{1, 1}, {4, 3}, {128, 2}})
    check_plaquette_of_order<Fastest>(order);
  check_plaquette_of_order<Fastest>(Checkerboard{});
  check_plaquette_of_order<Fastest>(Bricks{});
}

TEST_CASE("each tiled order of the heat bath is its plain loop", "[su2][bits]") {
  check_order<Fastest>(Checkerboard{});
  for (const DoubleCheckerboard order : {DoubleCheckerboard{1, 1}, {4, 3}, {128, 2}})
    check_order<Fastest>(order);
  check_order<Fastest>(Bricks{});

  const GaugeParametersOf<DoubleCheckerboard> parameters{
      .size = {22, 12, 10, 6}, .overrelax = 1, .lattice = {5, 2}};
  Su2<Fastest, Lattice<DoubleCheckerboard>, Layout<AoS>> parallel({}, parameters);
  Su2<Oracle, Lattice<DoubleCheckerboard>> serial({}, parameters);
  parallel.advance(1);
  parallel.advance(1);
  serial.advance(2);
  CHECK(state_hash(parallel) == state_hash(serial));
  CHECK(serial.describe().work_per_step == 3 * 4 * 22 * 12 * 10 * 6);
  CHECK_ERROR(InputError, "hits is 0", decltype(serial)({}, {.size = {4, 4}, .lattice = {2, 0}}));
}

#ifdef KOKKOS_ENABLE_SERIAL
TEST_CASE("each serial order of the heat bath is its plain loop, with the exact plaquette",
          "[su2]") {
  check_order<Kokkos::Serial>(RandomSite{});
  check_plaquette_of_order<Kokkos::Serial>(RandomSite{});
  check_order<Kokkos::Serial>(Typewriter{});
  check_plaquette_of_order<Kokkos::Serial>(Typewriter{});
}
#endif
