// Atoms from and to LAMMPS data files, LAMMPS dumps and extended XYZ.
#pragma once

#include <ergodyn/io/detail/file.hpp>
#include <ergodyn/models/md/detail/lammps_data.hpp>
#include <ergodyn/models/md/detail/lammps_dump.hpp>
#include <ergodyn/models/md/detail/xyz.hpp>

namespace ergodyn {

enum class AtomsFormat { lammps_data, lammps_dump, xyz, h5md };

/// What a file of that name is written as: by .data, .lmp or data.*; .xyz or .extxyz; .h5md, .h5 or
/// .hdf5; and else as a dump. Throws an InputError for the name of a format that is not written.
inline AtomsFormat format_named(const std::filesystem::path& path) {
  const std::string ending = lower_case(path.extension().string());
  const auto among = [&](const std::set<std::string>& endings) { return endings.contains(ending); };
  require(!among({".gz", ".bz2", ".xz", ".zst", ".bin", ".dcd", ".xtc", ".trr", ".nc", ".pdb",
                  ".gro", ".gsd", ".traj", ".cfg", ".cif", ".vtk"}),
          path.string(), ": ", ending, " is not written; use .lammpstrj, .data, .xyz or .h5md");
  if (among({".xyz", ".extxyz"})) return AtomsFormat::xyz;
  if (among({".h5md", ".h5", ".hdf5"})) return AtomsFormat::h5md;
  const bool data = among({".data", ".lmp", ".lammps-data"}) ||
                    (path.stem() == "data" && !among({".dump", ".lammpstrj", ".lammpsdump"}));
  return data ? AtomsFormat::lammps_data : AtomsFormat::lammps_dump;
}

struct AtomsReading {
  Index frame = -1;    ///< from 0, or back from the end
  int dimensions = 0;  ///< 0 takes 3, unless the file says 2
};

namespace detail::md {

/// By the content. A data file's title may be anything, even the first line of another format.
inline AtomsFormat format_of(Lines lines) {
  Lines rest = lines;
  rest.next();
  for (int k = 0; k < 50 && rest.next_filled(); ++k) {
    const Words& words = rest.words();
    if (words.size() == 3 && words[1] == "atom" && words[2] == "types")
      return AtomsFormat::lammps_data;
  }
  lines.next_filled();
  if (lower_case(lines.bare()).starts_with("item:")) return AtomsFormat::lammps_dump;
  return parse_number(lines.bare()) ? AtomsFormat::xyz : AtomsFormat::lammps_data;
}

inline void write_frame(const File& file, AtomsFormat format, const Atoms& atoms) {
  const auto sink = [&](std::string_view text) { file.write(text); };
  Printer out(sink);
  if (format == AtomsFormat::lammps_data) print_data(out, atoms);
  if (format == AtomsFormat::lammps_dump) print_dump(out, atoms);
  if (format == AtomsFormat::xyz) print_xyz(out, atoms);
  out.finish();
}

}  // namespace detail::md

/// The atoms of a text file in any of the three formats, in the order of their ids. Throws an
/// InputError that names the line for what it cannot read, and for bonds and charges.
inline Atoms read_atoms(const std::filesystem::path& path, const AtomsReading& options = {}) {
  using namespace detail::md;
  const std::string ending = lower_case(path.extension().string());
  require(ending != ".gz", path.string(), ": it is compressed; unpack it first");
  require(ending != ".h5md", path.string(),
          ": H5MD is written but not read; start from a data file, a dump or XYZ");
  const std::string text = read_text(path);
  require(!trimmed(text).empty(), path.string(), ": the file is empty");
  detail::Lines lines(path.string(), text);
  const AtomsFormat format = format_of(lines);
  require(format != AtomsFormat::lammps_data || options.frame == 0 || options.frame == -1,
          path.string(), ": there is no frame ", options.frame, "; a data file has one");
  Atoms atoms = format == AtomsFormat::lammps_data ? DataReader(lines).read()
                : format == AtomsFormat::xyz       ? XyzReader(lines).read(options.frame)
                                                   : DumpReader(lines).read(options.frame);
  if (options.dimensions != 0) atoms.box.dimensions = options.dimensions;
  try {
    atoms.validate();
  } catch (const InputError& error) {
    throw InputError(path.string() + ": " + error.what());
  }
  return atoms;
}

/// One frame as text, in the format of its name, with every digit. A failure leaves any old file.
inline void write_atoms(const std::filesystem::path& path, const Atoms& atoms) {
  const AtomsFormat format = format_named(path);
  require(format != AtomsFormat::h5md, path.string(), ": H5MD is written by a Trajectory");
  atoms.validate();
  detail::replace_file(path, [&](const std::filesystem::path& aside) {
    detail::md::write_frame(detail::File(aside, O_WRONLY | O_CREAT | O_TRUNC), format, atoms);
  });
}

}  // namespace ergodyn
