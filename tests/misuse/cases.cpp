// Each case must fail to compile with one error, which contains the words in its comment.
#include <ergodyn/cluster.hpp>
#include <ergodyn/dendrite.hpp>
#include <ergodyn/hmf_study.hpp>
#include <ergodyn/ising.hpp>
#include <ergodyn/md.hpp>
#include <ergodyn/primitives.hpp>
#include <ergodyn/seismic.hpp>
#include <ergodyn/su2.hpp>

using namespace ergodyn;
using Space = Kokkos::DefaultHostExecutionSpace;

struct HalfField : Cosine {
  static double external_force(Phase<double> phase) { return phase.sin; }
};

#if CASE == 1  // RepeatedPolicy<ergodyn::Layout<ergodyn::SoA>
using Model = Hmf<Space, Layout<SoA>, Reducer<Tree>, Layout<AoS>>;
#elif CASE == 2   // UnknownPolicy<ergodyn::Leapfrog,
using Model = Hmf<Space, Leapfrog>;
#elif CASE == 3   // Integrator<T> takes a scheme
using Model = Hmf<Space, Integrator<Tree>>;
#elif CASE == 4   // Reducer<T> takes Tree
using Model = Hmf<Space, Reducer<SoA>>;
#elif CASE == 5   // Layout<T> takes SoA
using Model = Hmf<Space, Layout<Tree>>;
#elif CASE == 6   // Precision<T> takes float or double
using Model = Hmf<Space, Precision<int>>;
#elif CASE == 7   // Random<T> takes Philox
using Model = Hmf<Space, Random<Tree>>;
#elif CASE == 8   // an external field needs both
using Model = MeanField<Space, HalfField>;
#elif CASE == 9   // first argument is a Kokkos execution space
using Model = Hmf<Integrator<Leapfrog>>;
#elif CASE == 10  // an interaction is trivially copyable
using Model = MeanField<Space, Leapfrog>;
#else
using Model = Hmf<Space>;
#endif

#if CASE <= 10  // each case instantiates only its own model
double use() {
  Model model({}, {.particles = 1}, WaterBag{});
  model.advance(1);
  return model.magnetization();
}
#endif

#if CASE == 11  // UnknownPolicy<ergodyn::Integrator<ergodyn::Leapfrog>
using Magnet = Ising<Space, Integrator<Leapfrog>>;
#elif CASE == 12  // Lattice<T> takes Checkerboard
using Magnet = Ising<Space, Lattice<Tree>>;
#elif CASE == 13  // on Kokkos::Serial only
using Magnet = Ising<Kokkos::OpenMP, Lattice<RandomSite>>;
#else
using Magnet = Ising<Space>;
#endif

#if !defined(CASE) || (CASE >= 11 && CASE <= 14)
double use_lattice() {
  Magnet magnet({}, {.size = {4, 4}});
  magnet.advance(1);
#if CASE == 14  // a rule has
  magnet.spins().advance(1, Tree{});
#endif
  return magnet.energy();
}
#endif

#if CASE == 15  // UnknownPolicy<ergodyn::Neighbours<ergodyn::CellSearch>
using Gauge = Su2<Space, Neighbours<CellSearch>>;
#elif CASE == 16  // a gauge group has
using Gauge = GaugeTheory<Space, Tree>;
#elif CASE == 26  // visits a gauge field's sites in turn
using Gauge = Su2<Kokkos::OpenMP, Lattice<RandomSite>>;
#else
using Gauge = Su2<Space>;
#endif

#if !defined(CASE) || CASE == 15 || CASE == 16 || CASE == 26
double use_gauge() { return Gauge({}, {.size = {4, 4}}).plaquette().mean; }
#endif

#if CASE == 17  // takes Precision<double> or Precision<Mixed>
using Fluid = Md<Space, Precision<float>>;
#elif CASE == 18  // Neighbours<T> takes VerletLists
using Fluid = Md<Space, Neighbours<Tree>>;
#else
using Fluid = Md<Space>;
#endif

#if CASE == 19  // a pair potential is copyable
using Potential = Tree;
#else
using Potential = LennardJones;
#endif

#if !defined(CASE) || (CASE >= 17 && CASE <= 19)
double use_fluid() { return Fluid({}, {}, Potential{}, Crystal{}).pressure(); }
#endif

#if CASE == 20  // UnknownPolicy<ergodyn::Lattice<ergodyn::Checkerboard>
using Ground = Seismic<Space, Lattice<Checkerboard>>;
#else
using Ground = Seismic<Space>;
#endif

#if !defined(CASE) || CASE == 20
double use_ground() { return Ground({}, {}, Earth{}, Sources{}).dt(); }
#endif

#if CASE == 21  // UnknownPolicy<ergodyn::Precision<float>
using Globular = Cluster<Space, Precision<float>>;
#else
using Globular = Cluster<Space, Random<Lfsr113>>;
#endif

#if !defined(CASE) || CASE == 21
double use_cluster() { return Globular({}, {}, {Plummer{}, {}}).time(); }
#endif

#if CASE == 22  // this model takes a keyed generator
double use_stream() { return Su2<Space, Random<Lfsr113>>({}, {}).plaquette().mean; }
#endif

#if CASE == 23  // Scaling<T> takes Saturating
#include <ergodyn/fclse.hpp>
double use_scaling() { return Fclse<Space, Scaling<SoA>>({}, {}).solve().energy.value; }
#endif

#if CASE == 24  // UnknownPolicy<ergodyn::Integrator<ergodyn::Pefrl>
Index use_melt() { return Dendrite<Space, Integrator<Pefrl>>({}, {}).step(); }
#endif

#if CASE == 25  // in an external field, a uniform state is not stationary
struct WholeField : HalfField {
  static double external_potential(Phase<double> phase) { return phase.cos; }
};
double use_field() { return vlasov_growth_rate(WholeField{}, {1}, 1); }
#endif

#if CASE == 40  // a force takes (Index, Positions<T>)
void use_force(const Buffer<float, Space>& q, const Buffer<float, Space>& p, Workspace<Space>& w) {
  const auto force = [](Index i, const Positions<double>& x) { return -x(i); };
  symplectic_steps(Space{}, "chain", q, p, Leapfrog{}, 0.1, 1, force, w);
}
#elif CASE == 41  // q and p are writable Views
void use_views(const Buffer<float, Space>& q, const Buffer<double, Space>& p, Workspace<Space>& w) {
  symplectic_steps(Space{}, "chain", q, p, Leapfrog{}, 0.1, 1, Tree{}, w);
}
#elif CASE == 42  // holds no scheme
Scheme use_policy() { return Integrator<Scheme>{}; }
#endif
