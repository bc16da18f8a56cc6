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

// The force on mass i. The first and the last mass are the fixed ends.
struct Springs {
  double alpha;

  KOKKOS_FUNCTION double operator()(Index i, const Positions<double>& q) const {
    if (i == 0 || i == q.size() - 1) return 0;
    const double left = q(i) - q(i - 1);
    const double right = q(i + 1) - q(i);
    return (right - left) * math::fma(alpha, right + left, 1.0);
  }
};

template <class Space>
struct Chain {
  ChainParameters parameters;
  double wavenumber = math::pi / double(parameters.bonds);  // of the lowest mode
  Buffer<double, Space> positions = zeros<double>(Space{}, "q", parameters.bonds + 1);
  Buffer<double, Space> momenta = zeros<double>(Space{}, "p", parameters.bonds + 1);
  Workspace<Space> workspace{};

  void start() const {
    const auto q = positions;
    const double k = wavenumber;
    const auto displace = KOKKOS_LAMBDA(Index i) { q(i) = math::sincos(k * double(i)).sin; };
    for_each(Space{}, "fput::start", parameters.bonds, displace);
  }

  void advance(Index steps) {
    symplectic_steps(Space{}, "fput", positions, momenta, parameters.integrator, parameters.dt,
                     steps, Springs{parameters.alpha}, workspace);
  }

  std::vector<Observable> observe() {
    const auto q = positions;
    const auto p = momenta;
    const double k = wavenumber;
    const double alpha = parameters.alpha;
    const auto terms = KOKKOS_LAMBDA(Index i) {
      const double r = q(i + 1) - q(i);
      const double energy = p(i) * p(i) / 2 + r * r * (0.5 + alpha * r / 3);
      const double mode = math::sincos(k * double(i)).sin;
      return Array<double, 3>{energy, q(i) * mode, p(i) * mode};
    };
    const auto sums = sum(Space{}, "fput::observe", parameters.bonds, terms, workspace);
    const auto& [energy, mode_q, mode_p] = sums.values;
    const double in_mode =
        (mode_p * mode_p + std::pow(2 * std::sin(k / 2) * mode_q, 2)) / double(parameters.bonds);
    return {{"energy", {energy}, Role::conserved}, {"lowest_mode_share", {in_mode / energy}}};
  }

  void serialize(Archive& archive) const {
    archive.array(Space{}, "q", positions);
    archive.array(Space{}, "p", momenta);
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
