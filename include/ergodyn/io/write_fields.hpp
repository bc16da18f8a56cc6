// Writes Fields to an HDF5 file, with an XDMF file beside it that lets ParaView open them. Needs
// the target ergodyn::hdf5.
#pragma once

#include <ergodyn/io/detail/hdf5.hpp>
#include <ergodyn/io/field.hpp>
#include <ergodyn/io/text.hpp>

namespace ergodyn {
namespace detail {

/// Throws an InputError unless the name is safe in an HDF5 path, in XML and in a file name.
inline void require_plain_name(std::string_view what, const std::string& name) {
  constexpr std::string_view plain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
  require(!name.empty() && name.find_first_not_of(plain) == std::string::npos, what, " is called '",
          name, "'; a name takes only letters, digits, _ and -");
}

/// The contents of an XDMF Grid element: a regular mesh, padded to three dimensions, with an
/// attribute for each of the fields `names` in the HDF5 `file`.
inline std::string xdmf_cells(const std::vector<Field::Axis>& field_axes,
                              const std::vector<std::string>& names, const std::string& file) {
  // One cell thick, since ParaView's older reader finds no values on a grid with no thickness.
  const Field::Axis& last = field_axes.back();
  std::vector<Field::Axis> axes(
      3 - field_axes.size(), {"", 1, 0, (last.high - last.low) / static_cast<double>(last.cells)});
  axes.insert(axes.end(), field_axes.begin(), field_axes.end());
  std::string points;
  std::string origin;
  std::string spacing;
  std::string cells;
  for (const Field::Axis& axis : axes) {
    points += concat(' ', axis.cells + 1);
    origin += concat(' ', axis.low);
    spacing += concat(' ', (axis.high - axis.low) / static_cast<double>(axis.cells));
    cells += concat(' ', axis.cells);
  }
  const std::string triple = "    <DataItem Format='XML' Dimensions='3' Precision='8'>";
  std::string text =
      concat("   <Topology TopologyType='3DCoRectMesh' Dimensions='", trimmed(points),
             "'/>\n   <Geometry GeometryType='ORIGIN_DXDYDZ'>\n", triple, origin, "</DataItem>\n",
             triple, spacing, "</DataItem>\n   </Geometry>\n");
  for (const std::string& name : names)
    text += concat("   <Attribute Name='", name,
                   "' Center='Cell'>\n    <DataItem Format='HDF' Precision='8' Dimensions='",
                   trimmed(cells), "'>", file, ":/", name, "/values</DataItem>\n   </Attribute>\n");
  return text;
}

/// Writes an XDMF file around the text of its Grid elements.
inline void write_xdmf(const std::filesystem::path& path, const std::string& grids) {
  write_text(path, "<?xml version='1.0'?>\n<Xdmf Version='2.0'>\n <Domain>\n" + grids +
                       " </Domain>\n</Xdmf>\n");
}

/// Writes the datasets NAME/values and NAME/AXIS_edges of one field.
inline void write_field(hid_t file, const Field& field) {
  const auto write = [&](const std::string& name, const hdf5::Dataset::Shape& shape,
                         const std::vector<double>& values) {
    auto dataset = hdf5::Dataset::create(file, field.name + '/' + name, H5T_NATIVE_DOUBLE, shape);
    dataset.write(values.data());
    dataset.close();
  };
  require_plain_name("a field", field.name);
  require_within<std::size_t>("the number of a field's axes", field.axes.size(), 1, 3);
  hdf5::Dataset::Shape shape;
  Index cells = 1;
  for (const Field::Axis& axis : field.axes) {
    require_plain_name("an axis", axis.name);
    shape.push_back(to_size(axis.cells));
    cells *= axis.cells;
    std::vector<double> edges;
    for (Index i = 0; i <= axis.cells; ++i) {
      edges.push_back(
          std::lerp(axis.low, axis.high, static_cast<double>(i) / static_cast<double>(axis.cells)));
    }
    write(axis.name + "_edges", {edges.size()}, edges);
  }
  require(cells == std::ssize(field.values), "field '", field.name, "' has ", cells, " cells and ",
          field.values.size(), " values");
  write("values", shape, field.values);
}

/// Replaces the HDF5 file at `path` atomically.
inline void write_field_file(const std::filesystem::path& path, const std::vector<Field>& fields) {
  const hdf5::Quiet quiet;
  replace_file(path, [&](const std::filesystem::path& temporary) {
    hdf5::Handle file = hdf5::create_file(temporary);
    for (const Field& field : fields) write_field(file.id(), field);
    file.close();
  });
}

}  // namespace detail

/// Writes `fields.h5` and `fields.xdmf` in an existing folder, replacing each atomically.
///
/// The HDF5 file has NAME/values and NAME/AXIS_edges for each field; the XDMF file lists the fields
/// of two or three dimensions. Under MPI, call it on one rank. Throws an InputError if a field's
/// names or sizes are invalid, and a RunError if a write fails.
inline void write_fields(const std::filesystem::path& folder, const std::vector<Field>& fields) {
  detail::write_field_file(folder / "fields.h5", fields);
  std::string grids;
  for (const Field& field : fields) {
    if (field.axes.size() > 1)
      grids += concat("  <Grid Name='", field.name, "'>\n",
                      detail::xdmf_cells(field.axes, {field.name}, "fields.h5"), "  </Grid>\n");
  }
  detail::write_xdmf(folder / "fields.xdmf", grids);
}

}  // namespace ergodyn
