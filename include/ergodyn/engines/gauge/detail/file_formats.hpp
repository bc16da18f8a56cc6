// What the headers of ILDG and NERSC files have in common. ildg.hpp and nersc.hpp parse and write
// them, and reader.hpp and file_writer.hpp move whole fields.
//
// The parsers' errors call the file "it", since the reader puts the file's name before the message.
#pragma once

#include <ergodyn/core/hash.hpp>
#include <ergodyn/core/version.hpp>
#include <ergodyn/engines/coloured_sweep/detail/decomposition.hpp>
#include <ergodyn/engines/gauge/detail/link_encoding.hpp>
#include <ergodyn/engines/gauge/file_info.hpp>
#include <ergodyn/io/detail/binary.hpp>
#include <ergodyn/io/detail/file.hpp>
#include <ergodyn/io/text.hpp>

namespace ergodyn::detail::gauge {

/// The parsed header of a file in either format.
struct GaugeHeader : GaugeFileInfo {
  Range data{};                   ///< the bytes of the file that hold the links
  LinkEncoding encoding{};        ///< its width is 0 if the header does not give the encoding
  bool states_byte_order = true;  ///< if not, GaugeReader infers it from a link
  // The values that the header states, for checking the links.
  std::optional<std::uint32_t> nersc_sum{};
  std::optional<std::array<std::uint32_t, 2>> scidac_sums{};
  std::optional<double> plaquette{};
  std::optional<double> link_trace{};
};

/// Parses a hexadecimal checksum.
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

}  // namespace ergodyn::detail::gauge
