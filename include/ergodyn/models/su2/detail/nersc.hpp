// NERSC files: lines of KEY = value, then the links.
#pragma once

#include <ergodyn/core/detail/hash.hpp>
#include <ergodyn/core/version.hpp>
#include <ergodyn/io/detail/file.hpp>
#include <ergodyn/models/su2/detail/gauge_file.hpp>

#include <map>

namespace ergodyn::detail::gauge {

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
    require(parse_number(values[key]).has_value(), "its ", key, " is '", values[key].substr(0, 40),
            "', which is no number");
    return parse_number(values[key]);
  };

  GaugeHeader header;
  header.data = {static_cast<Index>(end + 1), file.size() - static_cast<Index>(end + 1)};
  header.beta = number_after(lines, "beta ");
  header.sweeps = static_cast<Index>(number_after(lines, "sequence_number").value_or(0));
  const std::string type = values["datatype"];
  require(type == "4d_su2_gauge" || type == "4d_su2_gauge_2x2", "its datatype is '",
          type.substr(0, 40), "'", type.starts_with("4d_su3") ? ", which is SU(3)" : "",
          ", and only 4D_SU2_GAUGE and 4D_SU2_GAUGE_2x2 can be read");
  double sites = 1;
  for (int axis = 1; axis <= 4; ++axis) {
    const std::string key = concat("dimension_", axis);
    require(values.contains(key), "its header has no ", key);
    header.size.push_back(parse_count(key, values[key]));
    sites *= static_cast<double>(header.size.back());
    const auto boundary = values.find(concat("boundary_", axis));
    require(boundary == values.end() || boundary->second == "periodic", "its boundary_", axis,
            " is not periodic");
  }

  // Writers differ on the order of a bare IEEE32, so the links decide it.
  const std::string format =
      values.contains("floating_point") ? values["floating_point"] : "ieee32";
  const std::string order = format.substr(std::min<std::size_t>(6, format.size()));
  require((format.starts_with("ieee32") || format.starts_with("ieee64")) &&
              (order.empty() || order == "big" || order == "little"),
          "its floating_point is '", format.substr(0, 40),
          "'; it must be IEEE32 or IEEE64, with BIG or LITTLE");
  header.width = format[4] == '3' ? 4 : 8;
  header.big_endian = order.empty() ? std::nullopt : std::optional(order == "big");
  // The short type has one row, for which some writers keep the room of two.
  header.rows = type.ends_with("2x2") ? 2 : 1;
  if (header.rows == 1 && static_cast<double>(header.data.count) < sites * 32 * header.width)
    header.reals = 4;

  if (values.contains("checksum")) header.nersc_sum = parse_checksum(values["checksum"]);
  header.plaquette = number("plaquette");
  header.link_trace = number("link_trace");
  return header;
}

inline std::string nersc_head(const GaugeRecord& record, const Checksums& sums) {
  std::string text =
      "BEGIN_HEADER\nHDR_VERSION = 1.0\nDATATYPE = 4D_SU2_GAUGE_2x2\nSTORAGE_FORMAT = 1.0\n";
  for (std::size_t axis = 0; axis < 4; ++axis)
    text += concat("DIMENSION_", axis + 1, " = ", record.size[axis], '\n');
  for (int axis = 1; axis <= 4; ++axis) text += concat("BOUNDARY_", axis, " = PERIODIC\n");
  return concat(text, "LINK_TRACE = ", record.link_trace, "\nPLAQUETTE = ", record.plaquette,
                "\nCHECKSUM = ", hex(sums.nersc).substr(8),
                "\nENSEMBLE_ID = su2\nENSEMBLE_LABEL = ",
                record.beta ? concat("beta ", *record.beta) : "none",
                "\nSEQUENCE_NUMBER = ", record.sweeps, "\nCREATOR = ergodyn ", version,
                "\nFLOATING_POINT = IEEE", 8 * record.width, "BIG\nEND_HEADER\n");
}

}  // namespace ergodyn::detail::gauge
