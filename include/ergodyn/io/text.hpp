// Text files and numbers as people save and type them.
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/core/index.hpp>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <string_view>

namespace ergodyn {
namespace detail {

inline void replace_all(std::string& text, std::string_view from, std::string_view to) {
  std::size_t at = text.find(from);
  if (at == std::string::npos) return;
  std::string result;
  std::size_t done = 0;
  for (; at != std::string::npos; done = at + from.size(), at = text.find(from, done)) {
    result.append(text, done, at - done).append(to);
  }
  text = std::move(result.append(text, done));
}

inline std::string utf8_from_utf16(std::string_view bytes, bool big_endian) {
  const auto unit = [&](std::size_t i) -> unsigned {
    return static_cast<unsigned char>(bytes[i + (big_endian ? 1 : 0)]) |
           unsigned{static_cast<unsigned char>(bytes[i + (big_endian ? 0 : 1)])} << 8U;
  };
  std::string text;
  for (std::size_t i = 0; i + 1 < bytes.size(); i += 2) {
    unsigned code = unit(i);
    if (code >> 10U == 0x36 && i + 3 < bytes.size()) {
      code = 0x10000 + ((code & 0x3ffU) << 10U | (unit(i += 2) & 0x3ffU));
    }
    const unsigned tail = code < 0x80 ? 0 : (code < 0x800 ? 1 : (code < 0x10000 ? 2 : 3));
    text += static_cast<char>(tail == 0 ? code : 0xff80U >> tail | code >> (6 * tail));
    for (unsigned k = tail; k-- > 0;) text += static_cast<char>(0x80U | (code >> (6 * k) & 0x3fU));
  }
  return text;
}

/// Even if the rest of it is mistyped.
inline bool starts_like_number(std::string_view word) {
  const std::size_t digit = word.find_first_not_of("+-.\"'([");
  return digit < word.size() && word[digit] >= '0' && word[digit] <= '9';
}

/// Calls visit(number from 1, line without its end).
template <class Visit>
void for_each_line(std::string_view text, const Visit& visit) {
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    visit(number, text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

}  // namespace detail

/// A file as UTF-8 with '\n' line ends, whatever its byte-order mark, UTF-16 and line ends. Spaces,
/// minus signs and quotes that a word processor has dressed up become plain ones.
inline std::string read_text(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  require(file.is_open(), path.string(), ": ", std::strerror(errno));
  require(!std::filesystem::is_directory(path), path.string(), ": it is a folder, not a file");
  std::string text;
  for (std::string block(1U << 16U, '\0'); file;) {
    file.read(block.data(), std::ssize(block));
    text.append(block, 0, static_cast<std::size_t>(file.gcount()));
    require(text.find(std::string_view("\0\0\0\0", 4),
                      text.size() - static_cast<std::size_t>(file.gcount())) == std::string::npos,
            path.string(), ": it is not a text file");
  }
  require(!file.bad(), path.string(), ": it could not be read");

  if (text.size() >= 2) {
    const bool little = text.starts_with("\xff\xfe") || text[1] == '\0';
    const bool big = text.starts_with("\xfe\xff") || text[0] == '\0';
    if (little != big) text = detail::utf8_from_utf16(text, big);
  }
  require(text.find('\0') == std::string::npos, path.string(), ": it is not a text file");
  constexpr std::string_view plain[][2] = {{"\ufeff", ""},   {"\u200b", ""},  {"\r\r\n", "\n"},
                                           {"\r\n", "\n"},   {"\r", "\n"},    {"\x1a", ""},
                                           {"\u00a0", " "},  {"\u202f", " "}, {"\u2212", "-"},
                                           {"\u201c", "\""}, {"\u201d", "\""}};
  for (const auto& pair : plain) detail::replace_all(text, pair[0], pair[1]);
  return text;
}

/// The whole of `text` as a number, or nothing. Takes a leading +, Fortran's 1.0D+00, inf and nan.
inline std::optional<double> parse_number(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  std::string spelled(text);
  if (const auto d = spelled.find_first_of("dD"); d != std::string::npos) spelled[d] = 'e';
  double number = 0;
  const char* const end = spelled.data() + spelled.size();
  const auto result = std::from_chars(spelled.data(), end, number);
  if (result.ptr != end || result.ec != std::errc{}) return std::nullopt;
  return number;
}

inline double parse_finite(std::string_view name, std::string_view text) {
  const double value = parse_number(text).value_or(HUGE_VAL);
  require(std::isfinite(value), name, " has '", text, "', which is not a finite number");
  return value;
}

/// `value` as a count, or an InputError. 1e6 is one; 2.5 is not.
inline Index whole_number(std::string_view name, double value) {
  require(value == std::floor(value) && std::abs(value) < 0x1p62, name, " is ", value,
          "; it must be a whole number below 4.6e18");
  return static_cast<Index>(value);
}

inline Index parse_count(std::string_view name, std::string_view text) {
  const std::optional<double> value = parse_number(text);
  require(value.has_value(), name, " is '", text, "'; it must be one number");
  return whole_number(name, *value);
}

}  // namespace ergodyn
