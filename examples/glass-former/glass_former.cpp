// How to write a pair potential that reads a property of the atoms: the polydisperse soft spheres
// of Ninarello, Berthier and Coslovich, "Models and algorithms for the next generation of glass
// transition studies". They are cooled from the liquid, and then relaxed to an inherent structure.
//   glass-former [STEPS [FILE]]
#include <ergodyn/md.hpp>

#include <iostream>

using namespace ergodyn;

// V(r) = (σ/r)¹², where σ is a little less than the mean of the two diameters.
struct SoftSpheres {
  static constexpr std::array reads{"diameter"};

  template <class Real>
  KOKKOS_FUNCTION Real cutoff_factor(Array<Real, 1> a, Array<Real, 1> b) const {
    return (a[0] + b[0]) / 2 * (1 - Real(0.2) * math::abs(a[0] - b[0]));
  }

  template <class Real>
  KOKKOS_FUNCTION PairTerm<Real> operator()(Real r2, Array<Real, 1> a, Array<Real, 1> b) const {
    const Real sigma = cutoff_factor(a, b);
    const Real s2 = sigma * sigma * reciprocal(r2);
    const Real s6 = s2 * s2 * s2;
    return {.energy = s6 * s6, .force = 12 * s6 * s6 * reciprocal(r2)};
  }
};

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Index steps = argc > 1 ? parse_count("the number of steps", argv[1]) : 50000;

  // The diameters have the distribution 1/σ³ from 0.725 to 1.609, whose mean is 1.
  Atoms atoms = Crystal{.cells = {5, 5, 5}, .density = 1, .temperature = 0.5}.atoms();
  for (Index i = 0; i < atoms.size(); ++i) {
    const double share = Draws(random_key(1), i).uniform();
    atoms.properties["diameter"].push_back(
        1 / std::sqrt((1 - share) / (0.725 * 0.725) + share / (1.609 * 1.609)));
  }

  // Each pair is cut off at 1.25 times its own σ. The start is relaxed, as large atoms overlap.
  Md<Kokkos::DefaultExecutionSpace> md({},
                                       {.cutoff = 1.25,
                                        .truncation = Truncation::smooth,
                                        .surroundings = {Dynamics::nvt},
                                        .temperature_schedule = Schedule({{0, 0.5}, {steps, 0.05}}),
                                        .minimize = true},
                                       SoftSpheres{}, atoms);
  for (int part = 0; part < 5; ++part) {
    md.reset_displacements();
    md.advance(steps / 5);
    const PairMeasurement now = md.measure();
    std::cout << "T = " << now.temperature << ", U = " << now.potential_energy
              << ", MSD = " << now.mean_squared_displacement << '\n';
  }
  md.minimize();
  std::cout << "inherent structure: U = " << md.potential_energy() << '\n';
  if (argc > 2) write_atoms(argv[2], md.snapshot());
}
