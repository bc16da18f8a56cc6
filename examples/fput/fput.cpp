// The Fermi–Pasta–Ulam–Tsingou chain, V(r) = r²/2 + α r³/3 between fixed ends, started in its
// lowest mode. A model written outside the library.     fput [INTEGRATOR [STEPS [FOLDER]]]
#include <ergodyn/primitives.hpp>
#include <ergodyn/run.hpp>

using namespace ergodyn;
using Space = Kokkos::DefaultExecutionSpace;

struct Chain {
  Scheme scheme;
  Index bonds = 32;
  double alpha = 0.25;
  double dt = 0.1;
  Space space{};
  Buffer<double, Space> q = zeros<double>(space, "q", bonds + 1);  // both ends stay at rest
  Buffer<double, Space> p = zeros<double>(space, "p", bonds + 1);

  void start() const {
    for_each(space, "fput::start", bonds, [q = q, k = wavenumber()] KOKKOS_FUNCTION(Index i) {
      q(i) = math::sincos(k * static_cast<double>(i)).sin;
    });
  }

  void kick(double h) const {
    for_each(space, "fput::kick", bonds - 1, [q = q, p = p, a = alpha, h] KOKKOS_FUNCTION(Index i) {
      const double left = q(i + 1) - q(i);
      const double right = q(i + 2) - q(i + 1);
      p(i + 1) += h * (right - left) * (1 + a * (right + left));
    });
  }

  void drift(double h) const {
    for_each(space, "fput::drift", bonds,
             [q = q, p = p, h] KOKKOS_FUNCTION(Index i) { q(i) += h * p(i); });
  }

  void advance(Index steps) const {
    while (steps-- > 0)
      symplectic_step(
          scheme, dt, [&](double h) { kick(h); }, [&](double h) { drift(h); });
  }

  std::vector<Observable> observe() const {
    const auto [energy, mode_q, mode_p] =
        sum(space, "fput::observe", bonds,
            [q = q, p = p, a = alpha, k = wavenumber()] KOKKOS_FUNCTION(Index i) {
              const double r = q(i + 1) - q(i);
              const double shape = math::sincos(k * static_cast<double>(i)).sin;
              return Array<double, 3>{p(i) * p(i) / 2 + r * r * (0.5 + a * r / 3), q(i) * shape,
                                      p(i) * shape};
            })
            .values;
    const double omega = 2 * std::sin(wavenumber() / 2);
    const double in_mode =
        (mode_p * mode_p + std::pow(omega * mode_q, 2)) / static_cast<double>(bonds);
    return {{"energy", {energy}, Role::conserved}, {"lowest_mode_share", {in_mode / energy}}};
  }

  void serialize(Archive& archive) const {
    archive.array(space, "q", q);
    archive.array(space, "p", p);
  }

  Description describe() const {
    const Json::Members parameters{
        {"bonds", bonds}, {"alpha", alpha}, {"dt", dt}, {"integrator", scheme.name}};
    return {.name = "fput", .parameters = parameters, .machine = machine_of(space)};
  }

  double wavenumber() const { return math::pi / static_cast<double>(bonds); }
};

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const StopSignals signals;  // Ctrl-C writes a checkpoint

  Chain chain{Scheme::named(argc > 1 ? argv[1] : "blanes-moan4")};
  chain.start();
  const Report report = run(chain, {.steps = argc > 2 ? std::stol(argv[2]) : 110000,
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
