// Converts between the cells that files describe and a PeriodicBox: a cell of any three edges is
// rotated, an open axis is made to enclose the atoms, and large tilts are reduced for LAMMPS.
#pragma once

#include <ergodyn/engines/pair_forces/frame.hpp>
#include <ergodyn/io/detail/lines.hpp>

namespace ergodyn::detail::md {

using Edges = std::array<Vector3, 3>;

/// Sets the box from any three edge vectors. The box, positions and velocities are rotated to
/// LAMMPS's form, with the first edge along x and the second in the xy plane. A left-handed cell is
/// mirrored.
inline void set_box_from_edges(Atoms& atoms, const Edges& edges, const Vector3& origin,
                               const Lines& lines) {
  Edges axes{};
  for (std::size_t k = 0; k < 3; ++k) {
    Vector3 rest = edges[k];
    for (std::size_t j = 0; j < k; ++j) rest = plus_times(rest, -dot(rest, axes[j]), axes[j]);
    const double length = std::sqrt(squared(rest));
    lines.require(length > 1e-12 * std::sqrt(squared(edges[k])),
                  "the edges of the box enclose no volume");
    axes[k] = {rest[0] / length, rest[1] / length, rest[2] / length};
  }
  const auto rotated = [&](const Vector3& v) {
    return Vector3{dot(v, axes[0]), dot(v, axes[1]), dot(v, axes[2])};
  };
  const Vector3 b = rotated(edges[1]);
  const Vector3 c = rotated(edges[2]);
  atoms.box.lengths = {rotated(edges[0])[0], b[1], c[2]};
  atoms.box.tilts = {b[0], c[0], c[1]};
  atoms.box.origin = rotated(origin);
  for (Vector3& position : atoms.positions) position = rotated(position);
  for (Vector3& v : atoms.velocities) v = rotated(v);
}

/// A unit vector to stand in for an edge that is zero. It is normal to the other edges, and makes
/// the cell right-handed. Where that leaves a choice, it lies near its own Cartesian axis.
inline Vector3 missing_edge(const Edges& edges, int axis) {
  const Vector3& next = edges[to_size((axis + 1) % 3)];
  const Vector3& last = edges[to_size((axis + 2) % 3)];
  Vector3 normal = cross(next, last);
  const Vector3& other = squared(next) > 0 ? next : last;
  for (int k = 0; k < 3 && squared(normal) == 0; ++k) {
    normal[(axis + k) % 3] = 1;
    if (squared(other) > 0) normal = cross(other, cross(normal, other));
  }
  const double length = std::sqrt(squared(normal));
  return {normal[0] / length, normal[1] / length, normal[2] / length};
}

/// The lowest and the highest fractional coordinate of the atoms along an edge.
inline std::pair<double, double> fractional_extent(const Atoms& atoms, int axis) {
  std::pair extent{HUGE_VAL, -HUGE_VAL};
  for (const Vector3& position : atoms.positions) {
    const double coordinate = atoms.box.fractional(position)[axis];
    extent = {std::min(extent.first, coordinate), std::max(extent.second, coordinate)};
  }
  return extent;
}

/// Moves two faces of the box to the fractional coordinates `low` and `high` along an edge. The
/// fractional coordinates along the other edges stay as they are.
inline void move_faces(PeriodicBox& box, int axis, double low, double high) {
  Vector3 shift{};
  shift[axis] = low;
  box.origin = box.origin + box.span(shift);
  const double factor = high - low;
  box.lengths[axis] *= factor;
  if (axis == 1) box.tilts[0] *= factor;
  if (axis == 2) box.tilts = {box.tilts[0], factor * box.tilts[1], factor * box.tilts[2]};
}

/// Returns the box of the atoms, enlarged along each open axis where atoms lie outside it.
inline PeriodicBox enclosing_box(const Atoms& atoms) {
  constexpr double margin = 1e-4;  // of the length, so that rounding leaves no atom outside
  PeriodicBox box = atoms.box;
  for (int axis = 0; axis < box.dimensions; ++axis) {
    if (!box.open[axis]) continue;
    const auto [low, high] = fractional_extent(atoms, axis);
    const double gap = margin * (std::max(high, 1.0) - std::min(low, 0.0));
    move_faces(box, axis, low < 0 ? low - gap : 0, high >= 1 ? high + gap : 1);
  }
  return box;
}

/// The image flags of atom i, with 0 along an axis that is not periodic.
/// @tparam State Atoms or AtomsFrame
template <class State>
Array<int, 3> periodic_image(const State& atoms, Index i) {
  Array<int, 3> image = atoms.image(i);
  for (int axis = 0; axis < 3; ++axis) {
    if (atoms.box.open[axis] || axis >= atoms.box.dimensions) image[axis] = 0;
  }
  return image;
}

/// The position of atom i, moved by its image flags.
template <class State>
Vector3 unwrapped_position(const State& atoms, Index i) {
  return atoms.positions[to_size(i)] +
         atoms.box.span(vector_cast<double>(periodic_image(atoms, i)));
}

/// Returns the same system in a cell whose tilts along periodic axes are at most half a side, as
/// LAMMPS requires without `box tilt large`. Each atom keeps its unwrapped position, so molecules
/// stay whole. Returns nothing, and copies nothing, if the tilts are small already.
inline std::optional<Atoms> with_small_tilts(const Atoms& original, const PeriodicBox& old) {
  Vector3 tilts = old.tilts;
  auto& [xy, xz, yz] = tilts.values;
  const Vector3& sides = old.lengths;
  const auto excess = [&](double tilt, int axis) {
    return !old.open[axis] && std::abs(tilt) > sides[axis] / 2 ? std::round(tilt / sides[axis]) : 0;
  };
  xz -= excess(yz, 1) * xy;
  yz -= excess(yz, 1) * sides[1];
  xz -= excess(xz, 0) * sides[0];
  xy -= excess(xy, 0) * sides[0];
  if (squared(difference(tilts, old.tilts)) == 0) return {};
  Atoms atoms = original;
  atoms.box = old;
  atoms.box.tilts = tilts;
  atoms.images.resize(atoms.positions.size());
  for (Index i = 0; i < atoms.size(); ++i) {
    const Vector3 unwrapped = unwrapped_position(original, i);
    const Vector3 image = atoms.box.image_of(unwrapped);
    require(neighbours::image_in_range(image), "the box is too tilted for a LAMMPS data file");
    atoms.positions[to_size(i)] = difference(unwrapped, atoms.box.span(image));
    atoms.images[to_size(i)] = vector_cast<int>(image);
  }
  return atoms;
}

}  // namespace ergodyn::detail::md
