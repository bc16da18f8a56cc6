// How to add forces of your own on single atoms: a Lennard-Jones fluid between two walls, under
// gravity. The floor carries the fluid's weight, so its force exceeds the ceiling's by N m g.
//   walls [STEPS]
#include <ergodyn/md.hpp>

#include <iostream>

using namespace ergodyn;

// A soft ceiling, V = k (z − height)²/2 above its height. The floor is the shipped Wall.
struct Ceiling {
  double height;
  double k = 200;

  KOKKOS_FUNCTION FieldTerm operator()(const AtomState& atom) const {
    const double depth = math::max(atom.position[2] - height, 0.0);
    return {.energy = k * depth * depth / 2, .force = {0, 0, -k * depth}};
  }
};

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Index steps = argc > 1 ? parse_count("the number of steps", argv[1]) : 50000;

  const Crystal start{
      .cells = {4, 4, 10}, .density = 0.35, .temperature = 1.5, .open = {false, false, true}};
  const Wall floor{.axis = 2, .position = -0.5};
  const Ceiling ceiling{.height = start.box().lengths[2]};
  const double g = 0.1;
  Md<Kokkos::DefaultExecutionSpace> md({}, {.surroundings = {Dynamics::langevin, 1.5, 0, 2}},
                                       Forces(LennardJones{}, floor, ceiling, Gravity{{0, 0, -g}}),
                                       start);

  md.advance(10000);    // for the fluid to settle
  RunningMean support;  // the force of both walls on the fluid, over its weight
  std::vector<double> layers(5);
  for (Index step = 0; step < steps; step += 10) {
    md.advance(10);
    double force = 0;
    for (const Vector3& position : md.snapshot().positions) {
      force += floor({.position = position}).force[2] + ceiling({.position = position}).force[2];
      ++layers[to_size(std::clamp(static_cast<int>(5 * position[2] / ceiling.height), 0, 4))];
    }
    support.add(force / (g * static_cast<double>(md.atoms())));
  }
  std::cout << "support " << support.estimate().value << " ± " << support.estimate().error
            << "\ndensity from floor to ceiling:";
  for (const double count : layers)
    std::cout << ' ' << 5 * count / (support.count() * md.box().volume());
  std::cout << '\n';
}
