// The main update of the seismic model in the planes that follow a topography; terrain.hpp defines
// their coordinates. The method is that of O'Reilly, Yeh, Olsen and others, "A high-order
// finite-difference method on staggered curvilinear grids for seismic wave propagation applications
// with topography".
//
// The wave field keeps its Cartesian components. With the Jacobian J = ∂z/∂ζ = 1 + t g′,
//
//   ∂/∂z = (1/J) ∂/∂ζ,  and at constant z,  ∂/∂x = ∂/∂x − (g/J) (∂t/∂x) ∂/∂ζ.
//
// The last term lies at the wrong point of a staggered grid. So it takes a centred difference along
// ζ, which is then interpolated along x. The velocity pass is exactly minus the adjoint of the
// stress pass. The scheme thus conserves a discrete energy on any ground, and is reciprocal. The
// adjoint's boundary terms make the traction vanish on the surface.
//
// A product is written fma(a, b, 0) where a compiler might otherwise fuse it with the next sum,
// which would change the bits from one backend to another.
#pragma once

#include <ergodyn/models/seismic/detail/medium.hpp>
#include <ergodyn/models/seismic/detail/terrain.hpp>
#include <ergodyn/primitives/buffer.hpp>

namespace ergodyn::detail::seismic {

/// The shape of the mesh, for kernels. `component` is the velocity or the stress at whose position
/// a value is wanted.
template <class Real>
struct Metric {
  static constexpr int surface_flag = 12;
  static constexpr int components = 13;

  /// t, ∂t/∂x and ∂t/∂y, each at the four horizontal positions of a cell; and then 1 if the
  /// column has Terrain::has_surface_condition, or else 0.
  GridView<Real> columns{};
  const Real* taper = nullptr;  ///< [z][node or half point]: g and g′
  int planes = 0;               ///< Terrain::sloped_planes; the rest of this holds only for those

  KOKKOS_FORCEINLINE_FUNCTION Real g(int component, int z) const {
    return taper[4 * z + (staggered(component, 2) ? 2 : 0)];
  }
  KOKKOS_FORCEINLINE_FUNCTION Real slope(int axis, int component, int x, int y) const {
    return columns(4 * (1 + axis) + position_of(component), columns.cell(x, y, 0));
  }
  KOKKOS_FORCEINLINE_FUNCTION Real jacobian(int component, int x, int y, int z) const {
    return math::fma(columns(position_of(component), columns.cell(x, y, 0)),
                     taper[4 * z + (staggered(component, 2) ? 3 : 1)], Real(1));
  }
  /// The Jacobian in any plane.
  KOKKOS_FORCEINLINE_FUNCTION Real jacobian_anywhere(int component, int x, int y, int z) const {
    return z < planes ? jacobian(component, x, y, z) : 1;
  }

  /// With the slopes a and b, a surface without traction has σzz = a² σxx + b² σyy + 2ab σxy. The
  /// adjoint's boundary terms ensure that only to the order of the scheme, and leave the surface
  /// too stiff. So it is also imposed, unless σxy, which lies elsewhere, has much of a part in it.
  KOKKOS_FORCEINLINE_FUNCTION SurfaceCondition<Real> surface(int x, int y, int z) const {
    const Real a = slope(0, xx, x, y);
    const Real b = slope(1, xx, x, y);
    const Real imposed = math::only_if(z == 0, columns(surface_flag, columns.cell(x, y, 0)));
    return {-imposed * a * a, -imposed * b * b, imposed};
  }

  KOKKOS_FORCEINLINE_FUNCTION static constexpr int position_of(int component) {
    return (staggered(component, 0) ? 1 : 0) + (staggered(component, 1) ? 2 : 0);
  }
};

/// Owns the device memory of a Metric.
template <class Space, class Real>
class MetricStorage {
 public:
  /// A Cartesian mesh.
  MetricStorage() = default;

  MetricStorage(const Space& space, const Terrain& terrain, const Mesh& mesh, const Box& owned) {
    const char* const label = "ergodyn::seismic::metric";
    Box stored = owned.along(2, 0, 1);
    for (int axis = 0; axis < 2; ++axis)
      stored = stored.along(axis, owned.begin[axis] - stencil_radius,
                            owned.size[axis] + 2 * stencil_radius);
    std::vector<Real> values(to_size(GridView<Real>::span_of(stored, components)));
    const GridView<Real> on_host(values.data(), stored, components);
    for (Index k = 0; k < stored.cells(); ++k) {
      const Coordinates at = stored.at(k);
      const Index cell = on_host.cell(at[0], at[1], 0);
      on_host(Metric<Real>::surface_flag, cell) =
          terrain.has_surface_condition(2 * at[0], 2 * at[1]) ? 1 : 0;
      for (int c = 0; c < Metric<Real>::surface_flag; ++c) {
        const int i = 2 * at[0] + c % 2;
        const int j = 2 * at[1] + c / 2 % 2;
        on_host(c, cell) =
            static_cast<Real>(c < 4 ? terrain.offset(i, j) : terrain.slope(c / 4 - 1, i, j));
      }
    }
    std::vector<Real> taper;
    for (int half = 0; half < 2 * (terrain.sloped_planes() + stencil_radius); ++half) {
      const double zeta = mesh.position(2, half / 2.0);
      taper.push_back(static_cast<Real>(terrain.taper(zeta)));
      taper.push_back(static_cast<Real>(terrain.taper_slope(zeta)));
    }
    columns_ = to_buffer(space, label, values);
    taper_ = to_buffer(space, label, taper);
    metric_ =
        Metric<Real>{{columns_.data(), stored, components}, taper_.data(), terrain.sloped_planes()};
  }

  const Metric<Real>& view() const { return metric_; }

 private:
  static constexpr int components = Metric<Real>::components;

  Buffer<Real, Space> columns_;
  Buffer<Real, Space> taper_;
  Metric<Real> metric_;
};

/// The two differences along ζ in the interior planes, times dt.
template <class Real>
struct SlopedInterior {
  InteriorDifference<Real> staggered_difference;
  Real inner;
  Real outer;

  SlopedInterior(double dt, double h)
      : staggered_difference{{dt, h}},
        inner(static_cast<Real>(2 * dt / (3 * h))),
        outer(static_cast<Real>(-dt / (12 * h))) {}

  /// The centred difference in plane z of `f(dz)`, which lies on half points or on nodes.
  template <class Function>
  KOKKOS_FORCEINLINE_FUNCTION Real centred(bool /*half*/, int /*z*/, const Function& f) const {
    return math::fma(inner, f(1) - f(-1), outer * (f(2) - f(-2)));
  }
};

/// The same for the four planes at the surface, in one of the two passes.
template <class Real>
struct SlopedBoundary {
  static constexpr int planes = BoundaryDifference<Real>::planes;
  static constexpr int reach = BoundaryDifference<Real>::reach;

  BoundaryDifference<Real> staggered_difference;
  Real weights[2][planes][reach] = {};  ///< of the centred difference, on nodes and on half points

  SlopedBoundary(const Mesh& mesh, bool velocity_pass, double dt)
      : staggered_difference(mesh, true, dt) {
    const double scale = dt / mesh.spacing[2];
    // A flat surface gets its vertical strain from the condition σzz = 0. Here it is a one-sided
    // difference, which needs vz at the surface.
    for (int k = 0; k < 3; ++k) {
      const double entry = scale * surface_value(true, k);
      if (velocity_pass) {
        staggered_difference.weights[1][k][0] += static_cast<Real>(entry / mesh.weight(k, true));
      } else {
        staggered_difference.weights[0][0][k] -= static_cast<Real>(entry / mesh.weight(0, false));
      }
    }
    for (const bool half : {false, true}) {
      for (int to = 0; to < planes; ++to) {
        for (int from = 0; from < reach; ++from) {
          const double entry = velocity_pass ? -weighted_difference(half, from, to)
                                             : weighted_difference(half, to, from);
          weights[half ? 1 : 0][to][from] =
              static_cast<Real>(scale * entry / mesh.weight(to, half));
        }
      }
    }
  }

  template <class Function>
  KOKKOS_FORCEINLINE_FUNCTION Real centred(bool half, int z, const Function& f) const {
    Real sum = 0;
    ERGODYN_UNROLL_INNER
    for (int k = 0; k < reach; ++k) sum = math::fma(weights[half ? 1 : 0][z][k], f(k - z), sum);
    return sum;
  }

  /// The weight of plane k in the value at the surface.
  static double surface_value(bool half, int k) {
    if (!half) return k == 0 ? 1 : 0;
    return k < 3 ? lagrange(k, 3, -0.5) : 0;
  }

  /// The centred difference for unit spacing, with each row multiplied by Mesh::weight. It sums by
  /// parts: its symmetric part is only the product of two values at the surface. The six entries of
  /// its antisymmetric part in the first four planes make it exact for linear functions, and leave
  /// the least error for quadratic ones.
  static double weighted_difference(bool half, int row, int column) {
    constexpr double corner[2][3][4] = {
        {{0, 0.576764245919265, -0.042417380727419, -0.034346865191846},
         {0, 0, 0.605292737757795, -0.028528491838530},
         {0, 0, 0, 0.646208690363709}},
        {{0, 1.328325181140330, -0.458733695613993, 0.067908514473667},
         {0, 0, 0.922475543420988, -0.219150362280651},
         {0, 0, 0, 0.734575181140329}}};
    constexpr double interior[reach] = {0, 2.0 / 3, -1.0 / 12};
    const int low = std::min(row, column);
    const int high = std::max(row, column);
    const double above_diagonal =
        low < high && high < planes ? corner[half ? 1 : 0][low][high] : interior[high - low];
    return (row < column ? 1 : -1) * above_diagonal -
           surface_value(half, row) * surface_value(half, column) / 2;
  }
};

/// Stencil: the main update of a pass. `Vertical` is SlopedInterior or SlopedBoundary.
template <class Real, bool VelocityPass, Losses Mechanisms, class Vertical, class LayoutTag>
struct SlopedUpdate {
  using Cell = GridCell<Real, LayoutTag>;

  Medium<Real> medium;
  GridView<Real, LayoutTag> grid;
  Metric<Real> metric;
  Difference<Real> horizontal;
  Vertical vertical;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int x, int y, int z) const {
    const Cell at{grid, x, y, z};
    Real d[3][3];
    ERGODYN_UNROLL_INNER
    for (int i = 0; i < 3; ++i) {
      d[i][0] = along(at, i, 0);
      d[i][1] = along(at, i, 1);
      d[i][2] = vertical.staggered_difference(at, differentiated<VelocityPass>(i, 2));
      const Real per_height =
          math::reciprocal(metric.jacobian(VelocityPass ? i : stress_of(i, 2), x, y, z));
      ERGODYN_UNROLL_INNER
      for (int axis = VelocityPass ? 0 : 2; axis < 3; ++axis)
        d[i][axis] = math::fma(per_height, d[i][axis], Real(0));
    }
    if constexpr (std::same_as<Vertical, SlopedBoundary<Real>>) {
      medium.template apply_derivatives<VelocityPass, Mechanisms>(at, d, metric.surface(x, y, z));
    } else {
      medium.template apply_derivatives<VelocityPass, Mechanisms>(at, d, BelowSurface{});
    }
  }

  /// The derivative at constant z along a horizontal axis, for direction i. In the velocity pass it
  /// is multiplied by the Jacobian.
  KOKKOS_FORCEINLINE_FUNCTION Real along(const Cell& at, int i, int axis) const {
    const int stress = stress_of(i, axis);
    const int from = differentiated<VelocityPass>(i, axis);
    Real values[4];
    Real along_zeta[4];
    ERGODYN_UNROLL_INNER
    for (int k = 0; k < 4; ++k) {
      const int offset = k - (staggered(from, axis) ? 2 : 1);
      const int dx = axis == 0 ? offset : 0;
      const int dy = axis == 1 ? offset : 0;
      const auto in_column = [&](int dz) {
        const Real value = at(from, dx, dy, dz);
        return VelocityPass ? math::fma(metric.g(stress, at.z + dz), value, Real(0)) : value;
      };
      values[k] = at(from, dx, dy, 0);
      along_zeta[k] = vertical.centred(i == 2, at.z, in_column);
      if constexpr (VelocityPass) {
        values[k] =
            math::fma(metric.jacobian(stress, at.x + dx, at.y + dy, at.z), values[k], Real(0));
        along_zeta[k] =
            math::fma(metric.slope(axis, stress, at.x + dx, at.y + dy), along_zeta[k], Real(0));
      }
    }
    const Real tilt =
        math::fma(Real(-9), along_zeta[1] + along_zeta[2], along_zeta[0] + along_zeta[3]);
    Real weight = Real(1) / 16;
    if constexpr (!VelocityPass)
      weight *= metric.g(stress, at.z) * metric.slope(axis, stress, at.x, at.y) *
                math::reciprocal(metric.jacobian(stress, at.x, at.y, at.z));
    return math::fma(weight, tilt, horizontal.of(values));
  }
};

}  // namespace ergodyn::detail::seismic
