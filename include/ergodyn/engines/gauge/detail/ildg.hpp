// Parses and writes all of an ILDG file but its links. The file is a sequence of LIME records, each
// a 144-byte header and a body padded to 8 bytes. One record holds the links, and others XML or
// text.
#pragma once

#include <ergodyn/engines/gauge/detail/file_formats.hpp>

namespace ergodyn::detail::gauge {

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
  require(field == "su2gauge" || field == "su3gauge", "its field is '", field.substr(0, 40),
          "', and only su2gauge and su3gauge can be read");
  const int colours = header.colours = field[2] - '0';
  const Index bits = parse_count("its precision", needed("precision"));
  require(bits == 32 || bits == 64, "its precision is ", bits, "; it must be 32 or 64");
  const Index rows = parse_count("its rows", xml_text(xml, "rows").value_or(concat(colours)));
  require_within<Index>("the number of its rows", rows, colours - 1, colours);
  header.encoding = {colours, static_cast<int>(bits / 8), static_cast<int>(rows)};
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

/// The part of an ILDG file before the links.
inline std::string ildg_head(const GaugeRecord& record, const LinkEncoding& encoding) {
  const std::vector<Index>& l = record.size;
  const Index bytes = l[0] * l[1] * l[2] * l[3] * encoding.site_bytes();
  const bool reduced = encoding.rows < encoding.colours;  // which needs version 1.2 of the format
  return lime_record("xlf-info",
                     concat("plaquette = ", record.plaquette, "\ntrajectory nr = ", record.sweeps,
                            record.beta ? concat("\nbeta = ", *record.beta) : "",
                            "\ncreator = ergodyn ", version, '\n'),
                     true, true) +
         lime_record(
             "ildg-format",
             concat(xml_declaration, R"(<ildgFormat xmlns="http://www.lqcd.org/ildg"><version>)",
                    reduced ? "1.2" : "1.0", "</version><field>su", encoding.colours,
                    "gauge</field>", reduced ? concat("<rows>", encoding.rows, "</rows>") : "",
                    "<precision>", 8 * record.width, "</precision><lx>", l[0], "</lx><ly>", l[1],
                    "</ly><lz>", l[2], "</lz><lt>", l[3], "</lt></ildgFormat>"),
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

}  // namespace ergodyn::detail::gauge
