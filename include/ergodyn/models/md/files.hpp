// Reads and writes one configuration of Atoms as a LAMMPS data file, a LAMMPS dump or extended XYZ.
// For a file of many frames, or for H5MD, see trajectory.hpp.
#pragma once

#include <ergodyn/models/md/detail/lammps_data.hpp>
#include <ergodyn/models/md/detail/lammps_data_writer.hpp>
#include <ergodyn/models/md/detail/lammps_dump.hpp>
#include <ergodyn/models/md/detail/xyz.hpp>

namespace ergodyn {

/// The file formats for Atoms.
enum class AtomsFormat {
  lammps_data,  ///< the input of LAMMPS's read_data; holds one frame
  lammps_dump,  ///< a LAMMPS text dump
  xyz,          ///< extended XYZ
  h5md,         ///< H5MD, which only Trajectory writes, and nothing here reads
};

/// The format in which a file of this name is written:
/// - a data file for `.data`, `.lmp`, `.lammps-data` or `data.*`;
/// - XYZ for `.xyz` or `.extxyz`;
/// - H5MD for `.h5md`, `.h5` or `.hdf5`;
/// - a dump for any other name.
///
/// Throws an InputError for the extension of a format that cannot be written, such as `.dcd` or
/// `.gz`.
inline AtomsFormat output_format(const std::filesystem::path& path) {
  const std::string extension = lower_case(path.extension().string());
  using detail::is_one_of;
  require(!is_one_of(extension, {".gz", ".bz2", ".xz", ".zst", ".bin", ".dcd", ".xtc", ".trr",
                                 ".nc", ".pdb", ".gro", ".gsd", ".traj", ".cfg", ".cif", ".vtk"}),
          path.string(), ": ", extension, " is not written; use .lammpstrj, .data, .xyz or .h5md");
  if (is_one_of(extension, {".xyz", ".extxyz"})) return AtomsFormat::xyz;
  if (is_one_of(extension, {".h5md", ".h5", ".hdf5"})) return AtomsFormat::h5md;
  const bool data =
      is_one_of(extension, {".data", ".lmp", ".lammps-data"}) ||
      (path.stem() == "data" && !is_one_of(extension, {".dump", ".lammpstrj", ".lammpsdump"}));
  return data ? AtomsFormat::lammps_data : AtomsFormat::lammps_dump;
}

/// The options of read_atoms.
struct ReadAtomsOptions {
  Index frame = -1;    ///< from 0, or back from the end if negative
  int dimensions = 0;  ///< 2 or 3; 0 takes 3 unless the file says 2
  /// The units of the run, if they are known. A file that states other units is refused. With real
  /// or metal, an XYZ file's momenta are in ASE's units, and its missing masses the standard ones.
  std::optional<Units> units{};
  std::optional<Array<bool, 3>> open{};  ///< if set, which axes are open, whatever the file says
};

namespace detail::md {

/// Detects the format from the content. The line "N atom types" is looked for first, because a data
/// file's title may look like the first line of another format.
inline AtomsFormat detect_format(Lines lines) {
  Lines rest = lines;
  rest.next();  // the title
  constexpr int max_header_lines = 50;
  for (int k = 0; k < max_header_lines && rest.next_nonblank(); ++k) {
    const Words& words = rest.words();
    if (words.size() == 3 && words[1] == "atom" && words[2] == "types")
      return AtomsFormat::lammps_data;
  }
  lines.next_nonblank();
  if (lower_case(lines.bare()).starts_with("item:")) return AtomsFormat::lammps_dump;
  return parse_number(lines.bare()) ? AtomsFormat::xyz : AtomsFormat::lammps_data;
}

/// Opens the axes, drops the image flags along them, and enlarges the box to hold the atoms.
inline void set_open_axes(Atoms& atoms, const Array<bool, 3>& open) {
  atoms.box.open = {open[0], open[1], open[2] && atoms.box.dimensions == 3};
  if (!atoms.box.has_open_axis()) return;
  for (Index i = 0; i < std::ssize(atoms.images); ++i)
    atoms.images[to_size(i)] = periodic_image(atoms, i);
  atoms.box = enclosing_box(atoms);
}

}  // namespace detail::md

/// Reads one frame of a LAMMPS data file, a LAMMPS dump or extended XYZ, whichever the content
/// shows it to be. The atoms are sorted by id. The whole file is read into memory.
///
/// Throws an InputError, which names the line, if the file is malformed, states units other than
/// `lj`, `real` or `metal`, or has something that Atoms cannot hold, such as dihedrals.
inline Atoms read_atoms(const std::filesystem::path& path, const ReadAtomsOptions& options = {}) {
  using namespace detail::md;
  const auto [frame, dimensions, units, open] = options;
  if (dimensions != 0) require_within("dimensions", dimensions, 2, 3);
  const std::string extension = lower_case(path.extension().string());
  require(extension != ".gz", path.string(), ": it is compressed; unpack it first");
  require(extension != ".h5md", path.string(),
          ": H5MD is written but not read; start from a data file, a dump or XYZ");
  const std::string text = read_text(path);
  require(!trimmed(text).empty(), path.string(), ": the file is empty");
  const detail::Lines lines(path.string(), text);
  const AtomsFormat format = detect_format(lines);
  require(format != AtomsFormat::lammps_data || frame == 0 || frame == -1, path.string(),
          ": there is no frame ", frame, "; a data file has one");
  Atoms atoms = format == AtomsFormat::lammps_data ? DataReader(lines, dimensions, units).read()
                : format == AtomsFormat::xyz       ? XyzReader(lines, dimensions, units).read(frame)
                                             : DumpReader(lines, dimensions, units).read(frame);
  set_open_axes(atoms, open.value_or(atoms.box.open));
  try {
    atoms.validate();
  } catch (const InputError& error) {
    throw InputError(path.string() + ": " + error.what());
  }
  return atoms;
}

/// Writes the atoms with full precision, in the output_format of the path. An existing file is
/// replaced only once the new one is complete. Throws an InputError for invalid atoms, a property
/// whose name no file can hold, or an H5MD name, and a RunError if writing fails.
inline void write_atoms(const std::filesystem::path& path, const Atoms& atoms) {
  const AtomsFormat format = output_format(path);
  require(format != AtomsFormat::h5md, path.string(), ": H5MD is written by a Trajectory");
  detail::md::require_writable(atoms);
  detail::replace_file(path, [&](const std::filesystem::path& temporary) {
    using namespace detail::md;
    const detail::File file(temporary, O_WRONLY | O_CREAT | O_TRUNC);
    TextWriter out(file);
    const AtomsFrame frame = AtomsFrame::of(atoms);
    if (format == AtomsFormat::lammps_data) write_data(out, atoms);
    if (format == AtomsFormat::lammps_dump) write_dump(out, atoms, frame, FrameLayout::of(atoms));
    if (format == AtomsFormat::xyz) write_xyz(out, atoms, frame, FrameLayout::of(atoms));
    out.flush();
  });
}

}  // namespace ergodyn
