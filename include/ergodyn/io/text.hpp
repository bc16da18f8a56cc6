// Reads and writes whole text files, and parses numbers as people type them. Every reader of a text
// format starts with read_text, so that it sees only UTF-8 with '\n' line ends.
#pragma once

#include <ergodyn/io/detail/file.hpp>

#include <iconv.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <optional>

namespace ergodyn {

/// Creates or replaces a file with `text`, atomically: after a crash or a full disk, the file has
/// either its old or its new contents. It writes PATH.part, syncs it and renames it. The folder
/// must exist. Throws a RunError if the write fails.
inline void write_text(const std::filesystem::path& path, std::string_view text) {
  detail::replace_file(path, [&](const std::filesystem::path& temporary) {
    detail::File(temporary, O_WRONLY | O_CREAT | O_TRUNC).write(text);
  });
}

namespace detail {

inline bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

/// Replaces each occurrence of `from` in one pass, so the time is linear in the text's length.
inline void replace_all(std::string& text, std::string_view from, std::string_view to) {
  std::size_t at = text.find(from);
  if (at == std::string::npos) return;
  std::string result;
  std::size_t done = 0;
  for (; at != std::string::npos; done = at + from.size(), at = text.find(from, done))
    result.append(text, done, at - done).append(to);
  text = std::move(result.append(text, done));
}

/// Converts UTF-16 with the C library's iconv. Throws an InputError if the bytes are not UTF-16.
inline std::string utf8_from_utf16(std::string bytes, bool big_endian, std::string_view file) {
  iconv_t converter = iconv_open("UTF-8", big_endian ? "UTF-16BE" : "UTF-16LE");
  require(reinterpret_cast<std::intptr_t>(converter) != -1, file,
          ": this system cannot convert UTF-16; save the file as UTF-8");
  std::string text(2 * bytes.size(), '\0');  // two bytes become at most three
  char* in = bytes.data();
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  require(in_left == 0, file, ": it is not valid UTF-16 at byte ", bytes.size() - in_left);
  text.resize(text.size() - out_left);
  return text;
}

/// Whether a word has a digit after any signs, point, quotes and brackets, even if the rest of it
/// is mistyped.
inline bool starts_like_number(std::string_view word) {
  const std::size_t digit = word.find_first_not_of("+-.\"'([");
  return digit < word.size() && word[digit] >= '0' && word[digit] <= '9';
}

/// Calls visit(line number from 1, line without its '\n') for each line of the text.
template <class Visit>
void for_each_line(std::string_view text, const Visit& visit) {
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    visit(number, text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

}  // namespace detail

/// Reads a text file, and returns it as UTF-8 with "\n" line ends and no byte-order mark.
///
/// The file is UTF-8, or UTF-16 with a byte-order mark. A word processor's non-breaking spaces,
/// minus signs and curly quotes become plain ones. Throws an InputError if the file cannot be read,
/// or is not text.
inline std::string read_text(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  require(file.is_open(), path.string(), ": ", std::strerror(errno));
  require(!std::filesystem::is_directory(path), path.string(), ": it is a folder, not a file");
  const char* const not_text =
      ": it is not a text file in UTF-8, or in UTF-16 with a byte-order mark";
  constexpr std::size_t block_bytes = 1U << 16U;
  std::string text;
  for (std::string block(block_bytes, '\0'); file;) {
    file.read(block.data(), std::ssize(block));
    const std::string_view bytes(block.data(), to_size(file.gcount()));
    // Stops early in a large binary file. UTF-16 has zero bytes, but not four in a row.
    require(bytes.find(std::string_view("\0\0\0\0", 4)) == bytes.npos, path.string(), not_text);
    text += bytes;
  }
  require(!file.bad(), path.string(), ": it could not be read");

  if (const bool big_endian = text.starts_with("\xfe\xff");
      big_endian || text.starts_with("\xff\xfe"))
    text = detail::utf8_from_utf16(std::move(text), big_endian, path.string());
  require(text.find('\0') == std::string::npos, path.string(), not_text);
  constexpr std::string_view plain[][2] = {{"\ufeff", ""},   {"\u200b", ""},  {"\r\r\n", "\n"},
                                           {"\r\n", "\n"},   {"\r", "\n"},    {"\x1a", ""},
                                           {"\u00a0", " "},  {"\u202f", " "}, {"\u2212", "-"},
                                           {"\u201c", "\""}, {"\u201d", "\""}};
  for (const auto& pair : plain) detail::replace_all(text, pair[0], pair[1]);
  return text;
}

/// Parses the whole of `text` as a number, in any locale; returns nothing if it is not one.
/// Surrounding blanks, a leading +, Fortran's 1.0D+00, inf and nan are accepted.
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

/// Parses `text` as a finite number, or throws an InputError that calls the value `name`.
inline double parse_finite(std::string_view name, std::string_view text) {
  const double value = parse_number(text).value_or(HUGE_VAL);
  require(std::isfinite(value), name, " has '", text, "', which is not a finite number");
  return value;
}

/// Converts `value` to an Index. Throws an InputError that calls the value `name` unless it is
/// whole, and smaller than 2⁶² in magnitude.
inline Index whole_number(std::string_view name, double value) {
  require(value == std::floor(value) && std::abs(value) < 0x1p62, name, " is ", value,
          "; it must be a whole number below 4.6e18");
  return static_cast<Index>(value);
}

/// Parses `text` as a whole number, such as 1000 or 1e6, which may be negative. Otherwise throws an
/// InputError that calls the value `name`.
inline Index parse_count(std::string_view name, std::string_view text) {
  const std::optional<double> value = parse_number(text);
  require(value.has_value(), name, " is '", text, "'; it must be one number");
  return whole_number(name, *value);
}

}  // namespace ergodyn
