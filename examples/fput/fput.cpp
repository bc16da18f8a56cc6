// The Fermi–Pasta–Ulam–Tsingou chain: masses between fixed ends, joined by springs with the
// potential V(r) = r²/2 + α r³/3, and started in the lowest normal mode. It shows a model that is
// written outside the library, and gets a full command-line program from it.
#include <ergodyn/driver.hpp>
#include <ergodyn/primitives.hpp>

using namespace ergodyn;

struct ChainParameters {
  Index bonds = 32;
  double alpha = 0.25;
  double dt = 0.1;
  Scheme integrator = Scheme::named("blanes-moan4");

  std::vector<Parameter> declare() {
    return {Parameter("bonds", bonds, "the number of springs").between(2, 1e8).scanned(),
            Parameter("alpha", alpha, "the strength of the cubic term").scanned(),
            Parameter("dt", dt, "the time step").above(0).scanned(),
            Parameter("integrator", integrator, "a symplectic scheme, such as leapfrog")};
  }
};

// The data that the kernels use. Each lambda takes a copy of it to the GPU.
template <class Space>
struct Springs {
  Index bonds;
  double alpha;
  double k = math::pi / static_cast<double>(bonds);  // the wavenumber of the lowest mode
  Buffer<double, Space> q = zeros<double>(Space{}, "q", bonds + 1);  // both ends stay at rest
  Buffer<double, Space> p = zeros<double>(Space{}, "p", bonds + 1);

  KOKKOS_FUNCTION double mode(Index i) const { return math::sincos(k * double(i)).sin; }
};

template <class Space>
struct Chain {
  ChainParameters parameters;
  Springs<Space> springs{parameters.bonds, parameters.alpha};

  void start() const {
    const Springs<Space> s = springs;
    const auto displace = KOKKOS_LAMBDA(Index i) { s.q(i) = s.mode(i); };
    for_each(Space{}, "fput::start", s.bonds, displace);
  }

  void advance(Index steps) const {
    const Springs<Space> s = springs;
    const auto kick = KOKKOS_LAMBDA(Index i, double h) {
      const double left = s.q(i + 1) - s.q(i);
      const double right = s.q(i + 2) - s.q(i + 1);
      s.p(i + 1) += h * (right - left) * (1 + s.alpha * (right + left));
    };
    const auto drift = KOKKOS_LAMBDA(Index i, double h) { s.q(i + 1) += h * s.p(i + 1); };
    symplectic_steps(Space{}, "fput", s.bonds - 1, parameters.integrator, parameters.dt, steps,
                     kick, drift);
  }

  std::vector<Observable> observe() const {
    const Springs<Space> s = springs;
    const auto terms = KOKKOS_LAMBDA(Index i) {
      const double r = s.q(i + 1) - s.q(i);
      const double energy = s.p(i) * s.p(i) / 2 + r * r * (0.5 + s.alpha * r / 3);
      return Array<double, 3>{energy, s.q(i) * s.mode(i), s.p(i) * s.mode(i)};
    };
    const Array<double, 3> sums = sum(Space{}, "fput::observe", s.bonds, terms);
    const auto& [energy, q, p] = sums.values;
    const double in_mode = (p * p + std::pow(2 * std::sin(s.k / 2) * q, 2)) / double(s.bonds);
    return {{"energy", {energy}, Role::conserved}, {"lowest_mode_share", {in_mode / energy}}};
  }

  void serialize(Archive& archive) const {
    archive.array(Space{}, "q", springs.q);
    archive.array(Space{}, "p", springs.p);
  }

  Description describe() const {
    return with_parameters({.name = "fput", .machine = machine_of(Space{})}, parameters);
  }
};

int main(int argc, char** argv) {
  const auto make = [](auto space, const ChainParameters& parameters) {
    Chain<decltype(space)> chain{parameters};
    chain.start();
    return chain;
  };
  driver::Driver program =
      driver::for_model("fput", "the Fermi-Pasta-Ulam-Tsingou chain.", ChainParameters{}, make,
                        {.steps = 110000, .measure_every = 100});
  program.positional = {"integrator", "steps", "out"};
  return driver::main(program, argc, argv);
}
