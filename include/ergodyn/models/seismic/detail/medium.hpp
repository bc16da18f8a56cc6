// The physics of one cell of the seismic model: Newton's law turns an impulse into a change of
// velocity, and the viscoelastic Hooke's law turns a strain increment into a change of stress.
//
// Both are linear, so the main update, the absorbing layers, the grid interface and the sources
// each add their own part through the same two functions. A `Cell` is a GridCell or its Cuda
// equivalent; mesh.hpp lists its components and where they lie.
//
// The memory variables of attenuation are over half of the memory traffic. So where Q is high, they
// are coarse-grained as in Day, "Efficient simulation of constant Q using coarse-grained memory
// variables": the cell (x, y, z) keeps only the mechanism (x + y + z) mod 3, at three times its
// weight. Each kind of cell has its own unrelaxed moduli, as in Graves and Day, "Stability and
// accuracy analysis of coarse-grain viscoelastic simulations".
#pragma once

#include <ergodyn/models/seismic/detail/attenuation.hpp>
#include <ergodyn/models/seismic/detail/differences.hpp>

namespace ergodyn::detail::seismic {

/// A symmetric tensor: xx, yy, zz, xy, xz, yz. A strain's last three entries are engineering
/// strains, which are twice the tensor's.
template <class Real>
using Symmetric = Array<Real, 6>;

/// The effective moduli of a cell, which is transversely isotropic if it spans two materials. Cij
/// is in Voigt's notation. In a uniform material the first is λ + 2μ, `anisotropy` is 0, and the
/// others are μ.
enum Modulus : int {
  longitudinal,  ///< C33
  cross,         ///< (C33 − C13)/2
  in_plane,      ///< C66 at the node
  anisotropy,    ///< C11 − C33
  shear_xy,      ///< the shear modulus at σxy; the next two are those at σxz and σyz
  shear_xz,
  shear_yz,
  modulus_count
};

template <class Real>
using Moduli = Array<Real, modulus_count>;

// Smaller magnitudes than these are flushed to zero; see Medium::flush_tiny.
inline constexpr double min_velocity = 1e-27;
inline constexpr double min_stress = 1e-21;
inline constexpr double min_absorber_state = 1e-32;

/// The trapezium rule for the memory variables r of one relaxation mechanism: r ← decay × r +
/// drive(q) × C e, where q = 1/Q, C is the unrelaxed moduli and e the step's strain.
template <class Real>
struct Mechanism {
  Real decay;
  Array<Real, 3> weights;  ///< coefficients of drive(q)/q
  Real stiffening;         ///< Relaxation::stiffening, in a coarse-grained cell

  KOKKOS_FORCEINLINE_FUNCTION Real drive(Real q) const {
    return q * math::polynomial(q, weights[0], weights[1], weights[2]);
  }
};

/// The weights of σxx, σyy and σzz in a sum that must vanish in a cell of the free surface. They
/// are 0 in any other cell.
template <class Real>
using SurfaceCondition = Array<Real, 3>;
/// Stands in for the SurfaceCondition of a cell that is known to lie below the surface.
struct BelowSurface {};

/// An absorber's factors at one index along an axis, which a GPU loads at once: the supergrid's
/// compression on the node and on the half point, or else twice the sponge's damping. They are 1
/// outside the absorber, and with CPML.
template <class Real>
struct alignas(2 * sizeof(Real)) AbsorberFactors {
  Real node;
  Real half;
};

/// The relaxation mechanisms that a cell keeps.
enum class Losses { none, coarse_grained, all };

/// The constants and functions that every kernel needs to update a cell of one mesh.
template <class Real>
struct Medium {
  Array<Mechanism<Real>, mechanism_count> relaxation;
  Array<Mechanism<Real>, mechanism_count> single_mechanisms;  ///< of coarse-grained cells
  bool lossy;
  int coarse_grained_begin;  ///< the first plane whose memory variables are coarse-grained
  int coarse_grained_end;    ///< the first after those
  int surface_z;             ///< z of the free surface, or −1 if the mesh has none
  Array<const AbsorberFactors<Real>*, 3> absorber;  ///< along x, y and z
  Absorber absorber_kind;
  Array<Real, 3> is_absorber;  ///< [Absorber]: 1 for `absorber_kind`, and 0 for the others

  /// The supergrid's factor of a derivative along an axis, on a node or on a half point.
  /// @tparam KnownAbsorber `absorber_kind`, or `automatic` for a kernel that serves every kind
  template <Absorber KnownAbsorber = Absorber::automatic>
  KOKKOS_FORCEINLINE_FUNCTION Real compression(int axis, int index, bool half) const {
    const AbsorberFactors<Real>& both = absorber[axis][index];
    return only_with<Absorber::supergrid, KnownAbsorber>(half ? both.half : both.node);
  }

  /// Returns `factor` if the absorber is of this kind, and otherwise 1. A branch would keep a CPU
  /// from vectorising.
  template <Absorber Kind, Absorber KnownAbsorber>
  KOKKOS_FORCEINLINE_FUNCTION Real only_with(Real factor) const {
    if constexpr (KnownAbsorber == Absorber::automatic) {
      const Real weight = is_absorber[static_cast<int>(Kind)];
      return math::fma(weight, factor, 1 - weight);
    } else {
      return KnownAbsorber == Kind ? factor : 1;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION Losses losses_in(int z) const {
    if (!lossy) return Losses::none;
    return z >= coarse_grained_begin && z < coarse_grained_end ? Losses::coarse_grained
                                                               : Losses::all;
  }

  /// Calls `use.template operator()<Losses>(part)` for the parts of a box that keep the same
  /// mechanisms. The velocity pass needs none.
  template <bool VelocityPass, class Use>
  void for_each_part(const Box& box, const Use& use) const {
    if constexpr (!VelocityPass) {
      if (lossy) {
        const int end = box.begin[2] + box.size[2];
        const int first = std::clamp(coarse_grained_begin, box.begin[2], end);
        const int last = std::clamp(coarse_grained_end, first, end);
        use.template operator()<Losses::all>(box.along(2, box.begin[2], first - box.begin[2]));
        use.template operator()<Losses::coarse_grained>(box.along(2, first, last - first));
        return use.template operator()<Losses::all>(box.along(2, last, end - last));
      }
    }
    use.template operator()<Losses::none>(box);
  }

  /// Calls `use.template operator()<Losses>()`, for planes that are never coarse-grained.
  template <bool VelocityPass, class Use>
  void with_all_mechanisms(const Use& use) const {
    constexpr Losses all = VelocityPass ? Losses::none : Losses::all;
    lossy ? use.template operator()<all>() : use.template operator()<Losses::none>();
  }

  /// The main update of a cell. d[i][axis] is dt times the derivative along the axis, of the
  /// component that the pass has `differentiated` for direction i.
  template <bool VelocityPass, Losses Mechanisms, Absorber KnownAbsorber = Absorber::automatic,
            class Cell, class Surface>
  KOKKOS_FORCEINLINE_FUNCTION void apply_derivatives(const Cell& at, const Real (&d)[3][3],
                                                     const Surface& surface) const {
    const auto plus = [&](int i, int axis, Real sum) {
      const bool half = !staggered(differentiated<VelocityPass>(i, axis), axis);
      const int index = axis == 0 ? at.x : (axis == 1 ? at.y : at.z);
      return math::fma(compression<KnownAbsorber>(axis, index, half), d[i][axis], sum);
    };
    if constexpr (VelocityPass) {
      const auto divergence = [&](int i) { return plus(i, 2, plus(i, 1, plus(i, 0, 0))); };
      add_impulse<true>(at, {divergence(0), divergence(1), divergence(2)},
                        damping_at<KnownAbsorber>(at));
    } else {
      const auto shear = [&](int i, int j) { return plus(j, i, plus(i, j, 0)); };
      add_strain<Mechanisms, true>(
          at, {plus(0, 0, 0), plus(1, 1, 0), plus(2, 2, 0), shear(0, 1), shear(0, 2), shear(1, 2)},
          damping_at<KnownAbsorber>(at), surface);
    }
  }

  /// The only mechanism of a coarse-grained cell. Its constants are selected one by one, which a
  /// CPU can vectorise.
  template <class Cell>
  KOKKOS_FORCEINLINE_FUNCTION Mechanism<Real> mechanism_at(const Cell& at) const {
    const auto l = static_cast<unsigned>(at.x + at.y + at.z) % mechanism_count;
    const auto pick = [l](Real first, Real second, Real third) {
      return l == 0 ? first : (l == 1 ? second : third);
    };
    const auto& [a, b, c] = single_mechanisms.values;
    return {pick(a.decay, b.decay, c.decay),
            {pick(a.weights[0], b.weights[0], c.weights[0]),
             pick(a.weights[1], b.weights[1], c.weights[1]),
             pick(a.weights[2], b.weights[2], c.weights[2])},
            pick(a.stiffening, b.stiffening, c.stiffening)};
  }

  /// The sponge's factor for one step. It scales both the cell's old value and everything that the
  /// step adds; if the additions were not scaled, a strong sponge would be unstable.
  template <Absorber KnownAbsorber = Absorber::automatic, class Cell>
  KOKKOS_FORCEINLINE_FUNCTION Real damping_at(const Cell& at) const {
    return only_with<Absorber::sponge, KnownAbsorber>(
        absorber[0][at.x].node * (absorber[1][at.y].node * absorber[2][at.z].node));
  }

  /// Returns 0 for a value smaller than `threshold` in magnitude. Ahead of a wave front, values
  /// would otherwise pass through the subnormal range, where a CPU is very slow.
  KOKKOS_FORCEINLINE_FUNCTION static Real flush_tiny(Real value, Real threshold) {
    return math::only_if(!(math::abs(value) < threshold), value);
  }

  /// The z offset of the cell above: −1, or 0 in the first plane.
  template <class Cell>
  KOKKOS_FORCEINLINE_FUNCTION static int above(const Cell& at) {
    return at.z > 0 ? -1 : 0;
  }

  /// Whether any part of the cell at the offset `dz` is fluid. MaterialSampler gives a fluid the
  /// shear compliance 10¹² times its P-wave compliance.
  template <class Cell>
  KOKKOS_FORCEINLINE_FUNCTION static bool is_fluid(const Cell& at, int dz = 0) {
    return at(s_compliance, 0, 0, dz) > Real(1e8) * at(p_compliance, 0, 0, dz);
  }

  /// The mean of a material property over the cells that touch the position of `component`.
  template <class Cell>
  KOKKOS_FORCEINLINE_FUNCTION static Real mean(const Cell& at, int property, int component) {
    Real sum = 0;
    Real share = 1;
    ERGODYN_UNROLL_INNER
    for (int corner = 0; corner < 8; ++corner) {
      const bool x = (corner & 1) != 0;
      const bool y = (corner & 2) != 0;
      const bool up = (corner & 4) != 0;
      if ((x && !staggered(component, 0)) || (y && !staggered(component, 1)) ||
          (up && staggered(component, 2)))
        continue;
      const Real value = at(property, x ? 1 : 0, y ? 1 : 0, up ? above(at) : 0);
      sum = corner == 0 ? value : sum + value;
      if (corner == 1 || corner == 2 || corner == 4) share /= 2;
    }
    return share * sum;
  }

  /// The unrelaxed moduli of a cell. They are harmonic means, as for springs in series, except that
  /// a plane of nodes lies between two layers of cells that stretch side by side. Those are
  /// averaged as in Backus, "Long-wave elastic anisotropy produced by horizontal layering";
  /// otherwise the error at a horizontal interface would be of first order.
  template <class Cell>
  KOKKOS_FORCEINLINE_FUNCTION static Moduli<Real> moduli_at(const Cell& at) {
    Real mu[2];
    Real p[2];
    Real mu_xy[2];
    ERGODYN_UNROLL_INNER
    for (int layer = 0; layer < 2; ++layer) {
      const int dz = layer == 1 ? above(at) : 0;
      mu[layer] = math::reciprocal(at(s_compliance, 0, 0, dz));
      p[layer] = at(p_compliance, 0, 0, dz);
      mu_xy[layer] = math::reciprocal((at(s_compliance, 0, 0, dz) + at(s_compliance, 1, 0, dz)) +
                                      (at(s_compliance, 0, 1, dz) + at(s_compliance, 1, 1, dz)));
    }
    Moduli<Real> m;
    // The mean of μ/(λ + 2μ) over the two layers.
    const Real mean_ratio = Real(0.5) * math::fma(mu[0], p[0], mu[1] * p[1]);
    m[longitudinal] = math::reciprocal(mean(at, p_compliance, xx));
    m[cross] = m[longitudinal] * mean_ratio;
    m[in_plane] = Real(0.5) * (mu[0] + mu[1]);
    m[anisotropy] = math::fma(4 * m[cross], mean_ratio - 1,
                              2 * math::fma(mu[0], math::fma(-mu[0], p[0], Real(1)),
                                            mu[1] * math::fma(-mu[1], p[1], Real(1))));
    m[shear_xy] = 2 * (mu_xy[0] + mu_xy[1]);
    m[shear_xz] = math::reciprocal(mean(at, s_compliance, xz));
    m[shear_yz] = math::reciprocal(mean(at, s_compliance, yz));
    return m;
  }

  /// Adds an impulse per unit volume, divided by the density, to the velocity. `MainUpdate` is true
  /// for the one call per step that also damps the old velocity.
  template <bool MainUpdate, class Cell>
  KOKKOS_FORCEINLINE_FUNCTION void add_impulse(const Cell& at, const Array<Real, 3>& impulse,
                                               Real damping) const {
    Array<Real, 3> v;
    ERGODYN_UNROLL_INNER
    for (int i = 0; i < 3; ++i)
      v[i] = math::fma(damping * impulse[i], math::reciprocal(mean(at, density, i)),
                       (MainUpdate ? damping : 1) * at(i));
    ERGODYN_UNROLL_INNER
    for (int i = 0; i < 3; ++i) at.store(i, flush_tiny(v[i], Real(min_velocity)));
  }

  /// Adds the stress caused by a strain increment, and updates the memory variables.
  /// @tparam Mechanisms must be losses_in(at.z)
  /// @tparam MainUpdate true for the one call per step that also damps and relaxes the old values
  /// @param surface a SurfaceCondition, or BelowSurface
  /// @param source_stress if not null, a moment source's stress increment, which is added directly
  template <Losses Mechanisms, bool MainUpdate, class Cell, class Surface>
  KOKKOS_FORCEINLINE_FUNCTION void add_strain(
      const Cell& at, const Symmetric<Real>& strain, Real damping, const Surface& surface,
      const Symmetric<Real>* source_stress = nullptr) const {
    constexpr bool coarse = Mechanisms == Losses::coarse_grained;
    constexpr int used_mechanisms = Mechanisms == Losses::all ? mechanism_count : (coarse ? 1 : 0);
    Array<Mechanism<Real>, mechanism_count> mechanisms = relaxation;
    if constexpr (coarse) mechanisms[0] = mechanism_at(at);
    // Index 0 is for the stress, and index l for the memory variables of mechanism l.
    Moduli<Real> moduli[used_mechanisms + 1];
    moduli[0] = moduli_at(at);
    if constexpr (used_mechanisms > 0) {
      ERGODYN_UNROLL_INNER
      for (int m = 0; m < modulus_count; ++m) {
        const int where = m < shear_xy ? xx : xy + m - shear_xy;
        const Real q =
            mean(at, m == longitudinal ? p_loss : s_loss, where) *
            math::reciprocal(mean(at, m == longitudinal ? p_compliance : s_compliance, where));
        const Real elastic = moduli[0][m];
        if constexpr (coarse)
          moduli[0][m] = math::fma(elastic, q * mechanisms[0].stiffening, elastic);
        ERGODYN_UNROLL_INNER
        for (int l = 1; l <= used_mechanisms; ++l) {
          moduli[l][m] = elastic * mechanisms[l - 1].drive(q);
          moduli[0][m] = math::fma(Real(-0.5), moduli[l][m], moduli[0][m]);
        }
      }
    }
    Real next[used_mechanisms + 1][6];
    ERGODYN_UNROLL_INNER
    for (int part = 0; part < 6; ++part) {
      Real stress = at(xx + part);
      if (source_stress != nullptr) stress = math::fma(damping, (*source_stress)[part], stress);
      ERGODYN_UNROLL_INNER
      for (int l = 1; l <= used_mechanisms; ++l) {
        const Real r = at(memory + 6 * (l - 1) + part);
        next[l][part] = MainUpdate ? damping * (mechanisms[l - 1].decay * r) : r;
        if (MainUpdate) stress = math::fma(Real(-0.5) * (1 + mechanisms[l - 1].decay), r, stress);
      }
      next[0][part] = MainUpdate ? damping * stress : stress;
    }

    Symmetric<Real> e;
    ERGODYN_UNROLL_INNER
    for (int part = 0; part < 6; ++part) e[part] = math::fma(damping, strain[part], Real(0));
    if constexpr (!std::same_as<Surface, BelowSurface>) {
      // The surface takes the further normal strain that fulfils its condition.
      const Array<Real, 3> trial = plus_normal_stress(next[0], moduli[0], e.values);
      const Real zero[3] = {};
      const Real stiffness = dot(surface, plus_normal_stress(zero, moduli[0], surface.values));
      const Real multiplier = dot(surface, trial) * math::reciprocal(stiffness + (1 - surface[2]));
      ERGODYN_UNROLL_INNER
      for (int i = 0; i < 3; ++i) e[i] = math::fma(-multiplier, surface[i], e[i]);
    }
    ERGODYN_UNROLL_INNER
    for (int l = 0; l <= used_mechanisms; ++l) {
      const Array<Real, 3> normal = plus_normal_stress(next[l], moduli[l], e.values);
      ERGODYN_UNROLL_INNER
      for (int part = 0; part < 6; ++part) {
        const Real value = part < 3
                               ? normal[part % 3]
                               : math::fma(moduli[l][shear_xy + part % 3], e[part], next[l][part]);
        at.store(l == 0 ? xx + part : memory + 6 * (l - 1) + part,
                 flush_tiny(value, Real(min_stress)));
      }
    }
  }

  /// Hooke's law: adds to the three normal stresses `old` those of the normal strains `e`.
  KOKKOS_FORCEINLINE_FUNCTION static Array<Real, 3> plus_normal_stress(const Real* old,
                                                                       const Moduli<Real>& m,
                                                                       const Real* e) {
    const Real areal = e[0] + e[1];
    const Real lambda = math::fma(Real(-2), m[cross], m[longitudinal]);
    const auto horizontal = [&](int i) {
      const Real sum = math::fma(m[anisotropy], areal, math::fma(m[longitudinal], areal, old[i]));
      return math::fma(-2 * m[in_plane], e[1 - i], math::fma(lambda, e[2], sum));
    };
    return {horizontal(0), horizontal(1),
            math::fma(m[longitudinal], e[2], math::fma(lambda, areal, old[2]))};
  }

  /// The SurfaceCondition of plane z in a Cartesian mesh, if a cell `MayBeSurface`: σzz = 0.
  template <bool MayBeSurface>
  KOKKOS_FORCEINLINE_FUNCTION auto flat_surface([[maybe_unused]] int z) const {
    if constexpr (MayBeSurface) {
      return SurfaceCondition<Real>{0, 0, z == surface_z ? Real(1) : Real(0)};
    } else {
      return BelowSurface{};
    }
  }
};

}  // namespace ergodyn::detail::seismic
