// Parses and writes the header of a NERSC file: lines of KEY = value, which the links follow.
#pragma once

#include <ergodyn/engines/gauge/detail/file_formats.hpp>

#include <map>

namespace ergodyn::detail::gauge {

/// Parses the text header of a NERSC file.
inline GaugeHeader read_nersc(const File& file) {
  const std::string text = lower_case(file.read({0, 1 << 16}));
  const std::size_t end = text.find('\n', text.find("end_header"));
  require(end != std::string::npos, "it is truncated or damaged: it has no line END_HEADER");
  std::map<std::string, std::string> values;
  std::string lines = text.substr(0, end);
  std::erase(lines, '\r');
  for (const std::string_view line : split(lines, '\n')) {
    const std::size_t equals = line.find('=');
    if (equals != std::string_view::npos)
      values[std::string(trimmed(line.substr(0, equals)))] = trimmed(line.substr(equals + 1));
  }
  const auto number = [&](const std::string& key) -> std::optional<double> {
    if (!values.contains(key)) return {};
    const std::optional<double> value = parse_number(values[key]);
    require(value.has_value(), "its ", key, " is '", values[key].substr(0, 40), "', not a number");
    return value;
  };

  GaugeHeader header;
  header.data = {static_cast<Index>(end + 1), file.size() - static_cast<Index>(end + 1)};
  header.beta = number_after(lines, "beta ");
  header.sweeps = static_cast<Index>(number_after(lines, "sequence_number").value_or(0));
  const std::string type = values["datatype"];
  const bool all_rows = type == "4d_su2_gauge_2x2" || type == "4d_su3_gauge_3x3";
  require(
      all_rows || type == "4d_su2_gauge" || type == "4d_su3_gauge", "its datatype is '",
      type.substr(0, 40),
      "', and only 4D_SU2_GAUGE, 4D_SU2_GAUGE_2x2, 4D_SU3_GAUGE and 4D_SU3_GAUGE_3x3 can be read");
  const int colours = header.colours = type[5] - '0';
  for (int axis = 1; axis <= 4; ++axis) {
    const std::string key = concat("dimension_", axis);
    require(values.contains(key), "its header has no ", key);
    header.size.push_back(parse_count(key, values[key]));
    const std::string side = concat("boundary_", axis);
    require(!values.contains(side) || values[side] == "periodic", "its ", side, " is not periodic");
  }

  // Programs disagree on the byte order of a bare IEEE32, so GaugeReader infers it from a link.
  const std::string format =
      values.contains("floating_point") ? values["floating_point"] : "ieee32";
  const std::string order = format.substr(std::min<std::size_t>(6, format.size()));
  require((format.starts_with("ieee32") || format.starts_with("ieee64")) &&
              (order.empty() || order == "big" || order == "little"),
          "its floating_point is '", format.substr(0, 40),
          "'; it must be IEEE32 or IEEE64, with BIG or LITTLE");
  LinkEncoding& encoding = header.encoding;
  encoding = LinkEncoding{.colours = colours,
                          .width = format[4] == '3' ? 4 : 8,
                          .rows = all_rows ? colours : colours - 1,
                          .big_endian = order != "little"};
  header.states_byte_order = !order.empty();
  // 4D_SU2_GAUGE has one row per link, but some programs pad it to the size of two.
  const double padded_bytes =
      2 * site_count(header.size) * static_cast<double>(encoding.site_bytes());
  if (encoding.rows == 1 && static_cast<double>(header.data.count) >= padded_bytes)
    encoding.padding = 1;

  if (values.contains("checksum")) header.nersc_sum = parse_checksum(values["checksum"]);
  header.plaquette = number("plaquette");
  header.link_trace = number("link_trace");
  return header;
}

/// The header of a NERSC file, which includes the checksum of the links that follow.
inline std::string nersc_head(const GaugeRecord& record, const LinkEncoding& encoding,
                              const Checksums& sums) {
  const int n = encoding.colours;
  std::string text =
      concat("BEGIN_HEADER\nHDR_VERSION = 1.0\nDATATYPE = 4D_SU", n, "_GAUGE",
             encoding.rows == n ? concat('_', n, 'x', n) : "", "\nSTORAGE_FORMAT = 1.0\n");
  for (std::size_t axis = 0; axis < 4; ++axis)
    text += concat("DIMENSION_", axis + 1, " = ", record.size[axis], '\n');
  for (int axis = 1; axis <= 4; ++axis) text += concat("BOUNDARY_", axis, " = PERIODIC\n");
  return concat(text, "LINK_TRACE = ", record.link_trace, "\nPLAQUETTE = ", record.plaquette,
                "\nCHECKSUM = ", hex(sums.nersc).substr(8), "\nENSEMBLE_ID = su", n,
                "\nENSEMBLE_LABEL = ", record.beta ? concat("beta ", *record.beta) : "none",
                "\nSEQUENCE_NUMBER = ", record.sweeps, "\nCREATOR = ergodyn ", version,
                "\nFLOATING_POINT = IEEE", 8 * record.width, "BIG\nEND_HEADER\n");
}

}  // namespace ergodyn::detail::gauge
