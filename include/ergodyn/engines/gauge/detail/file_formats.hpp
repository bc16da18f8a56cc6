// The ILDG and NERSC formats for SU(2) gauge fields: parsing and writing their headers, links and
// checksums. reader.hpp and time_slices.hpp move whole fields with these functions.
//
// Both formats store four links per site, with x varying fastest, and a link as a 2×2 complex
// matrix, row by row. A NERSC file starts with lines of KEY = value. An ILDG file is a sequence of
// LIME records, each a 144-byte header and a body padded to 8 bytes. One record holds the links,
// and others hold XML or text.
#pragma once

#include <ergodyn/core/version.hpp>
#include <ergodyn/engines/coloured_sweep/detail/decomposition.hpp>
#include <ergodyn/engines/gauge/file_info.hpp>
#include <ergodyn/io/detail/binary.hpp>

#include <bit>

namespace ergodyn::detail::gauge {

/// A link in the components of Su2Group.
using Quaternion = Array<double, 4>;

/// A link from a file or from the user may be this far from the group.
inline constexpr double unitarity_tolerance = 1e-4;

/// Accumulates the checksums of both formats, site by site.
struct Checksums {
  std::uint32_t nersc = 0;  ///< the sum of all 32-bit words
  /// XORs of the sites' CRC-32s, each rotated by the site's index modulo 29, and modulo 31.
  std::array<std::uint32_t, 2> scidac{};

  void add_site(Index number, std::string_view bytes, bool big_endian) {
    for (std::size_t i = 0; i < bytes.size(); i += 4)
      nersc += static_cast<std::uint32_t>(unsigned_from(bytes.substr(i, 4), big_endian));
    const std::uint32_t crc = crc32(bytes);
    scidac[0] ^= std::rotl(crc, static_cast<int>(number % 29));
    scidac[1] ^= std::rotl(crc, static_cast<int>(number % 31));
  }
};

/// The parsed header of a file in either format.
struct GaugeHeader : GaugeFileInfo {
  Range data{};   ///< the bytes of the file that hold the links
  int width = 0;  ///< bytes per real number; 0 if the header does not say
  int reals = 8;  ///< real numbers stored per link
  int rows = 2;   ///< matrix rows that hold data; one row determines an SU(2) matrix
  std::optional<bool> big_endian = true;  ///< empty if the header does not say
  // The values that the header states, for checking the links.
  std::optional<std::uint32_t> nersc_sum{};
  std::optional<std::array<std::uint32_t, 2>> scidac_sums{};
  std::optional<double> plaquette{};
  std::optional<double> link_trace{};

  Index site_bytes() const { return Index{4} * reals * width; }

  /// Decodes the link at the start of `bytes`, big-endian if `big`. Empty if it is not in SU(2).
  std::optional<Quaternion> decode(std::string_view bytes, bool big) const {
    const auto real = [&](int i) -> double {
      const std::uint64_t word =
          unsigned_from(bytes.substr(to_size(i * width), to_size(width)), big);
      return width == 8 ? math::bit_cast<double>(word)
                        : math::bit_cast<float>(static_cast<std::uint32_t>(word));
    };
    const Quaternion q{real(0), real(3), real(2), real(1)};
    double deviation = std::abs(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3] - 1);
    if (rows == 2)
      deviation += std::abs(real(4) + q[2]) + std::abs(real(5) - q[1]) + std::abs(real(6) - q[0]) +
                   std::abs(real(7) + q[3]);
    return deviation < unitarity_tolerance ? std::optional(q) : std::nullopt;
  }
};

/// Appends a link as a full 2×2 complex matrix, big-endian.
template <class Real>
void append_matrix(std::string& bytes, const Array<Real, 4>& q) {
  for (const Real real : {q[0], q[3], q[2], q[1], -q[2], q[1], q[0], -q[3]})
    append_big_endian(bytes, math::bit_cast<math::Bits<Real>>(real), sizeof(Real));
}

/// Parses a hexadecimal checksum. As in all of this file, an error calls the file "it", since the
/// reader puts the file's name before the message.
inline std::uint32_t parse_checksum(std::string_view text) {
  if (text.starts_with("0x") || text.starts_with("0X")) text.remove_prefix(2);
  std::uint32_t sum = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), sum, 16);
  require(parsed.ec == std::errc{} && parsed.ptr == text.data() + text.size(), "its checksum is '",
          text.substr(0, 40), "', which is not 32 bits in hex");
  return sum;
}

/// The number after the first occurrence of `key` in free text, as in "beta = 2.3," or "beta 2.3".
inline std::optional<double> number_after(const std::string& text, const std::string& key) {
  const std::size_t at = text.find(key);
  const std::size_t begin =
      at == std::string::npos ? at : text.find_first_not_of(" =", at + key.size());
  if (begin == std::string::npos) return {};
  const std::optional<double> number =
      parse_number(text.substr(begin, text.find_first_of(" ,\r\n", begin) - begin));
  return number && *number >= 0 && *number < 1e15 ? number : std::nullopt;
}

/// The metadata to write into a file's header.
struct GaugeRecord : GaugeFileInfo {
  int width;  ///< bytes per real number
  double plaquette;
  double link_trace;
};

inline constexpr std::string_view lime_magic = "\x45\x67\x89\xab";
inline constexpr Index lime_header_bytes = 144;

/// The text of the first XML element called `name`, if there is one.
inline std::optional<std::string> xml_text(const std::string& xml, const std::string& name) {
  const std::size_t open = xml.find('<' + name + '>');
  if (open == std::string::npos) return {};
  const std::size_t begin = open + name.size() + 2;
  std::string text = xml.substr(begin, xml.find('<', begin) - begin);
  std::erase(text, '\r');
  return std::string(trimmed(text));
}

/// Reads the group, precision and size from the XML of an ildg-format record.
inline void read_ildg_format(const std::string& xml, GaugeHeader& header) {
  const auto needed = [&](const std::string& name) {
    const std::optional<std::string> text = xml_text(xml, name);
    require(text.has_value(), "its ildg-format record has no <", name, '>');
    return *text;
  };
  const std::string field = lower_case(needed("field"));
  require(field == "su2gauge", "its field is '", field.substr(0, 40), "'",
          field == "su3gauge" ? ", which is SU(3)" : "", ", and only su2gauge can be read");
  const Index bits = parse_count("its precision", needed("precision"));
  require(bits == 32 || bits == 64, "its precision is ", bits, "; it must be 32 or 64");
  header.width = static_cast<int>(bits / 8);
  const Index rows = parse_count("its rows", xml_text(xml, "rows").value_or("2"));
  require_within<Index>("the number of its rows", rows, 1, 2);
  header.rows = static_cast<int>(rows);
  header.reals = 4 * header.rows;
  header.size.clear();
  for (const char* side : {"lx", "ly", "lz", "lt"})
    header.size.push_back(parse_count(side, needed(side)));
}

/// Walks through the LIME records of an ILDG file, without reading the links.
inline GaugeHeader read_ildg(const File& file) {
  GaugeHeader header;
  bool written_by_ergodyn = false;
  const Index end = file.size();
  for (Index at = 0; at < end;) {
    const std::string head = file.read({at, lime_header_bytes});
    require(std::ssize(head) == lime_header_bytes, "it is truncated, in a record's header at byte ",
            at);
    require(head.starts_with(lime_magic), "it is damaged: there is no LIME record at byte ", at);
    const std::uint64_t length = unsigned_from(std::string_view(head).substr(8, 8));
    at += lime_header_bytes;
    require(length <= to_size(end - at), "it is truncated: a record claims ", length,
            " bytes, and ", end - at, " are left");
    const Range body{at, static_cast<Index>(length)};
    const std::string type = head.substr(16, head.find('\0', 16) - 16);
    const auto xml = [&] { return file.read({body.begin, std::min<Index>(body.count, 1 << 16)}); };
    if (type == "xlf-info") {
      header.beta = number_after(xml(), "beta");
      header.sweeps = static_cast<Index>(number_after(xml(), "trajectory nr").value_or(0));
      written_by_ergodyn = xml().find("creator = ergodyn") != std::string::npos;
    }
    if (type == "ildg-format") read_ildg_format(xml(), header);
    if (type == "ildg-binary-data") {
      require(header.data.begin == 0, "it holds more than one field");
      header.data = body;
    }
    if (type == "scidac-checksum" && header.data.begin > 0 && !header.scidac_sums)
      header.scidac_sums = {parse_checksum(xml_text(xml(), "suma").value_or("")),
                            parse_checksum(xml_text(xml(), "sumb").value_or(""))};
    at += ceil_div(body.count, 8) * 8;
  }
  require(header.data.begin > 0,
          "it is truncated, or no gauge field: it has no ildg-binary-data record");
  require(header.scidac_sums || !written_by_ergodyn, "it is truncated: its checksum is missing");
  return header;
}

/// The header of a LIME record. Records are grouped into messages, and `first` and `last` say
/// whether this record begins or ends one.
inline std::string lime_header(const std::string& type, Index length, bool first, bool last) {
  std::string bytes(lime_magic);
  append_big_endian(bytes, 1, 2);
  append_big_endian(bytes, (first ? 0x8000U : 0) | (last ? 0x4000U : 0), 2);
  append_big_endian(bytes, to_size(length), 8);
  bytes += type;
  bytes.resize(lime_header_bytes);
  return bytes;
}

inline std::string lime_record(const std::string& type, std::string body, bool first, bool last) {
  const std::string header = lime_header(type, std::ssize(body), first, last);
  body.resize(to_size(ceil_div(std::ssize(body), 8) * 8));
  return header + body;
}

inline constexpr std::string_view xml_declaration = R"(<?xml version="1.0" encoding="UTF-8"?>)";

/// The part of an ILDG file before the links, which take `bytes` bytes.
inline std::string ildg_head(const GaugeRecord& record, Index bytes) {
  const std::vector<Index>& l = record.size;
  return lime_record("xlf-info",
                     concat("plaquette = ", record.plaquette, "\ntrajectory nr = ", record.sweeps,
                            record.beta ? concat("\nbeta = ", *record.beta) : "",
                            "\ncreator = ergodyn ", version, '\n'),
                     true, true) +
         lime_record(
             "ildg-format",
             concat(xml_declaration,
                    R"(<ildgFormat xmlns="http://www.lqcd.org/ildg"><version>1.0</version>)",
                    "<field>su2gauge</field><precision>", 8 * record.width, "</precision><lx>",
                    l[0], "</lx><ly>", l[1], "</ly><lz>", l[2], "</lz><lt>", l[3],
                    "</lt></ildgFormat>"),
             true, false) +
         lime_header("ildg-binary-data", bytes, false, false);
}

/// The part of an ILDG file after the links.
inline std::string ildg_tail(const Checksums& sums) {
  // Some readers insist on a logical file name, which only a catalogue can give.
  return lime_record("ildg-data-lfn", "lfn://", false, false) +
         lime_record("scidac-checksum",
                     concat(xml_declaration, "<scidacChecksum><version>1.0</version><suma>",
                            hex(sums.scidac[0]).substr(8), "</suma><sumb>",
                            hex(sums.scidac[1]).substr(8), "</sumb></scidacChecksum>"),
                     false, true);
}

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
  require(type == "4d_su2_gauge" || type == "4d_su2_gauge_2x2", "its datatype is '",
          type.substr(0, 40), "'", type.starts_with("4d_su3") ? ", which is SU(3)" : "",
          ", and only 4D_SU2_GAUGE and 4D_SU2_GAUGE_2x2 can be read");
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
  header.width = format[4] == '3' ? 4 : 8;
  header.big_endian = order.empty() ? std::nullopt : std::optional(order == "big");
  // 4D_SU2_GAUGE has one row per link, but some programs pad it to the size of two.
  header.rows = type.ends_with("2x2") ? 2 : 1;
  const double padded_bytes = site_count(header.size) * 32 * header.width;
  if (header.rows == 1 && static_cast<double>(header.data.count) < padded_bytes) header.reals = 4;

  if (values.contains("checksum")) header.nersc_sum = parse_checksum(values["checksum"]);
  header.plaquette = number("plaquette");
  header.link_trace = number("link_trace");
  return header;
}

/// The header of a NERSC file, which includes the checksum of the links that follow.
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
