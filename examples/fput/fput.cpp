// The Fermi–Pasta–Ulam–Tsingou chain, V(r) = r²/2 + α r³/3 between fixed ends, started in its
// lowest mode. A model written outside the library.     fput [INTEGRATOR [STEPS [FOLDER]]]
#include <ergodyn/primitives.hpp>
#include <ergodyn/run.hpp>

using namespace ergodyn;
using Space = Kokkos::DefaultExecutionSpace;

// What the kernels see. Each lambda takes a copy of it to the GPU.
struct Springs {
  Index bonds = 32;
  double alpha = 0.25;
  double k = math::pi / static_cast<double>(bonds);                  // of the lowest mode
  Buffer<double, Space> q = zeros<double>(Space{}, "q", bonds + 1);  // both ends stay at rest
  Buffer<double, Space> p = zeros<double>(Space{}, "p", bonds + 1);

  KOKKOS_FUNCTION double mode(Index i) const { return math::sincos(k * double(i)).sin; }
};

struct Chain {
  Scheme scheme;
  double dt = 0.1;
  Springs springs{};

  void start() const {
    const Springs s = springs;
    const auto displace = KOKKOS_LAMBDA(Index i) { s.q(i) = s.mode(i); };
    for_each(Space{}, "fput::start", s.bonds, displace);
  }

  void advance(Index steps) const {
    const Springs s = springs;
    const auto kick = KOKKOS_LAMBDA(Index i, double h) {
      const double left = s.q(i + 1) - s.q(i);
      const double right = s.q(i + 2) - s.q(i + 1);
      s.p(i + 1) += h * (right - left) * (1 + s.alpha * (right + left));
    };
    const auto drift = KOKKOS_LAMBDA(Index i, double h) { s.q(i + 1) += h * s.p(i + 1); };
    symplectic_steps(Space{}, "fput", s.bonds - 1, scheme, dt, steps, kick, drift);
  }

  std::vector<Observable> observe() const {
    const Springs s = springs;
    const auto terms = KOKKOS_LAMBDA(Index i) {
      const double r = s.q(i + 1) - s.q(i);
      const double energy = s.p(i) * s.p(i) / 2 + r * r * (0.5 + s.alpha * r / 3);
      return Array<double, 3>{energy, s.q(i) * s.mode(i), s.p(i) * s.mode(i)};
    };
    const auto [energy, q, p] = sum(Space{}, "fput::observe", s.bonds, terms).values;
    const double in_mode = (p * p + std::pow(2 * std::sin(s.k / 2) * q, 2)) / double(s.bonds);
    return {{"energy", {energy}, Role::conserved}, {"lowest_mode_share", {in_mode / energy}}};
  }

  void serialize(Archive& archive) const {
    archive.array(Space{}, "q", springs.q);
    archive.array(Space{}, "p", springs.p);
  }

  Description describe() const {
    const Json::Members parameters{{"bonds", springs.bonds},
                                   {"alpha", springs.alpha},
                                   {"dt", dt},
                                   {"integrator", scheme.name}};
    return {.name = "fput", .parameters = parameters, .machine = machine_of(Space{})};
  }
};

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const StopSignals signals;  // Ctrl-C writes a checkpoint

  Chain chain{Scheme::named(argc > 1 ? argv[1] : "blanes-moan4")};
  chain.start();
  const Report report = run(chain, {.steps = argc > 2 ? parse_count("STEPS", argv[2]) : 110000,
                                    .measure_every = 100,
                                    .out = argc > 3 ? argv[3] : "ergodyn-fput-out",
                                    .if_exists = IfExists::resume,
                                    .progress = &std::cerr});
  std::cout << report;
  return report.exit_status();
} catch (const std::exception& error) {
  std::cerr << "fput: " << error.what() << '\n';
  return 1;
}
