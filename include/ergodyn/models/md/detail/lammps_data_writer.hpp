// Writes LAMMPS data files, in the form that both LAMMPS's read_data and lammps_data.hpp read.
#pragma once

#include <ergodyn/core/version.hpp>
#include <ergodyn/models/md/detail/text_formats.hpp>

namespace ergodyn::detail::md {

/// Starts a section. Its comment is the first word of `style`, if there is one.
inline void start_section(TextWriter& out, std::string_view name, std::string_view style = {}) {
  style = style.substr(0, style.find_first_of(" \t\r\n"));
  out.line(concat('\n', name, style.empty() ? "" : " # ", style, '\n'));
}

/// Writes the title, which holds what a data file has no keywords for, and the header.
inline void write_data_header(TextWriter& out, const Atoms& atoms, const PeriodicBox& box) {
  std::string boundary;
  for (int axis = 0; axis < 3; ++axis)
    boundary += axis < box.dimensions && box.open[axis] ? 'f' : 'p';
  out.line(concat("LAMMPS data file from ergodyn ", version, ", timestep = ", atoms.step,
                  ", units = ", unit_name(atoms.units.value_or(Units::lj)), ", dimension = ",
                  box.dimensions, box.has_open_axis() ? ", boundary = " + boundary : "", '\n'));
  out.line(atoms.size(), "atoms");
  out.line(atoms.type_count(), "atom types");
  const auto write_counts = [&](const auto& topology, const std::string& kind) {
    if (topology.groups.empty()) return;
    out.line(topology.groups.size(), kind + 's');
    out.line(topology.type_count(), kind, "types");
  };
  write_counts(atoms.bonds, "bond");
  write_counts(atoms.angles, "angle");
  out.line("");
  for (int axis = 0; axis < 3; ++axis)
    out.line(box.origin[axis], box.origin[axis] + box.lengths[axis],
             concat("xyz"[axis], "lo ", "xyz"[axis], "hi"));
  if (box.tilted()) out.line(box.tilts, "xy xz yz");
}

inline void write_masses(TextWriter& out, const Atoms& atoms) {
  start_section(out, "Masses");
  for (int type = 1; type <= atoms.type_count(); ++type) {
    out.add(type, atoms.mass(type));
    const auto offset = to_size(type - 1);
    if (offset < atoms.species.size() && is_chemical_symbol(atoms.species[offset]))
      out.add('#', atoms.species[offset]);
    out.line();
  }
}

inline void write_pair_coefficients(TextWriter& out, const Atoms& atoms) {
  if (atoms.pairs.empty()) return;
  const bool unlike = std::any_of(atoms.pairs.begin(), atoms.pairs.end(),
                                  [](const PairCoefficients& pair) { return pair.a != pair.b; });
  start_section(out, unlike ? "PairIJ Coeffs" : "Pair Coeffs", atoms.pair_style);
  for (const auto& [a, b, numbers] : atoms.pairs)
    out.line(unlike ? concat(a, ' ', b) : concat(a), join(numbers, " "));
}

/// Writes "Bond Coeffs" or "Angle Coeffs", if every type has coefficients. LAMMPS refuses a section
/// that lacks a type.
template <int Size>
void write_bonded_coefficients(TextWriter& out, std::string_view section,
                               const Topology<Size>& topology) {
  const auto& lines = topology.coefficients;
  if (topology.groups.empty() || std::ssize(lines) < topology.type_count() ||
      std::any_of(lines.begin(), lines.end(), [](const auto& numbers) { return numbers.empty(); }))
    return;
  start_section(out, section, topology.style);
  for (std::size_t k = 0; k < lines.size(); ++k) out.line(k + 1, join(lines[k], " "));
}

/// Writes the section Atoms, in the smallest atom style that holds the atoms.
inline void write_atom_lines(TextWriter& out, const Atoms& atoms) {
  const auto charges = atoms.properties.find("charge");
  const bool charged = charges != atoms.properties.end();
  const bool angles = !atoms.angles.groups.empty();
  const bool molecular = angles || !atoms.bonds.groups.empty() || !atoms.molecules.empty();
  const char* const uncharged_style = angles ? "angle" : (molecular ? "bond" : "atomic");
  start_section(out, "Atoms", charged ? (molecular ? "full" : "charge") : uncharged_style);
  for (Index i = 0; i < atoms.size(); ++i) {
    out.add(atoms.id(i));
    if (molecular) out.add(atoms.molecules.empty() ? 0 : atoms.molecules[to_size(i)]);
    out.add(atoms.type(i));
    if (charged) out.add(charges->second[to_size(i)]);
    out.line(atoms.positions[to_size(i)], periodic_image(atoms, i));
  }
}

/// Writes the section Bonds or Angles.
template <int Size>
void write_groups(TextWriter& out, std::string_view section, const Atoms& atoms,
                  const Topology<Size>& topology) {
  if (topology.groups.empty()) return;
  start_section(out, section);
  Index serial = 0;
  for (const BondedGroup<Size>& group : topology.groups) {
    out.add(++serial, group.type);
    for (const Index member : group.atoms.values) out.add(atoms.id(member));
    out.line();
  }
}

/// Writes a data file. Its box encloses the atoms along open axes, or LAMMPS would lose some.
inline void write_data(TextWriter& out, const Atoms& original) {
  const PeriodicBox enclosing = enclosing_box(original);
  const std::optional<Atoms> retilted = with_small_tilts(original, enclosing);
  const Atoms& atoms = retilted ? *retilted : original;
  write_data_header(out, atoms, retilted ? retilted->box : enclosing);
  write_masses(out, atoms);
  write_pair_coefficients(out, atoms);
  write_bonded_coefficients(out, "Bond Coeffs", atoms.bonds);
  write_bonded_coefficients(out, "Angle Coeffs", atoms.angles);
  write_atom_lines(out, atoms);
  if (!atoms.velocities.empty()) {
    start_section(out, "Velocities");
    for (Index i = 0; i < atoms.size(); ++i) out.line(atoms.id(i), atoms.velocity(i));
  }
  write_groups(out, "Bonds", atoms, atoms.bonds);
  write_groups(out, "Angles", atoms, atoms.angles);
  for (const auto& [name, values] : atoms.properties) {
    if (name == "charge") continue;
    start_section(out, "d_" + name);
    for (Index i = 0; i < atoms.size(); ++i) out.line(atoms.id(i), values[to_size(i)]);
  }
}

}  // namespace ergodyn::detail::md
