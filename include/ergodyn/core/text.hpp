// Small string helpers for messages and text files. Numbers are written with the fewest digits that
// read back to the same bits, whatever the locale.
#pragma once

#include <charconv>
#include <cmath>
#include <concepts>
#include <iterator>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace ergodyn {
namespace detail {

/// Appends a string or a number to `text`. The functions here are out of line because a program has
/// hundreds of messages, which would otherwise take long to compile.
[[gnu::noinline]] inline void append(std::string& text, std::string_view piece) { text += piece; }

template <class Number>
requires std::is_arithmetic_v<Number>
[[gnu::noinline]] void append(std::string& text, Number number) {
  if constexpr (std::same_as<Number, char>) {
    text += number;
  } else {
    if constexpr (std::floating_point<Number>) {  // 100000, not 1e+05
      if (std::abs(number) < 1e15 && number == std::floor(number))
        return append(text, static_cast<long long>(number));
    }
    char digits[32];
    text += std::string_view(digits, std::to_chars(digits, std::end(digits), number).ptr);
  }
}

/// A type-erased reference to a string or a number, so that all messages share one compiled
/// function. It must not outlive the value that it refers to.
class TextPiece {
 public:
  template <class T>
  explicit TextPiece(const T& value)
      : value_(static_cast<const void*>(&value)), append_(append_value<T>) {}
  explicit TextPiece(const char* text) : value_(text), append_(append_characters) {}

  void append_to(std::string& text) const { append_(text, value_); }

 private:
  template <class T>
  static void append_value(std::string& text, const void* value) {
    append(text, *static_cast<const T*>(value));
  }
  static void append_characters(std::string& text, const void* characters) {
    append(text, static_cast<const char*>(characters));
  }

  const void* value_;
  void (*append_)(std::string&, const void*);
};

[[gnu::noinline]] inline std::string concat_pieces(std::initializer_list<TextPiece> pieces) {
  std::string text;
  for (const TextPiece& piece : pieces) piece.append_to(text);
  return text;
}

}  // namespace detail

/// Joins strings, characters and numbers into one string: `concat("n = ", 3)` is "n = 3".
template <class... Pieces>
std::string concat(const Pieces&... pieces) {
  return detail::concat_pieces({detail::TextPiece(pieces)...});
}

/// Joins the strings or numbers of a container, with `separator` between them.
template <class Pieces>
[[gnu::noinline]] std::string join(const Pieces& pieces, std::string_view separator) {
  std::string text;
  std::string_view gap;
  for (const auto& piece : pieces) {
    text += gap;
    detail::append(text, piece);
    gap = separator;
  }
  return text;
}

/// Formats a number for people to read, with at most `digits` significant digits (1 to 17).
[[gnu::noinline]] inline std::string rounded(double number, int digits) {
  char text[32];
  char* end = std::to_chars(text, std::end(text), number, std::chars_format::general, digits).ptr;
  return {text, end};
}

/// Splits `text` at each `separator`, and keeps empty parts. The parts are views into `text`.
[[gnu::noinline]] inline std::vector<std::string_view> split(std::string_view text,
                                                             char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = text.find(separator); end != std::string_view::npos;
       end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

/// Returns `text` with the ASCII letters A to Z in lower case.
[[gnu::noinline]] inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

/// Returns a view of `text` without its leading and trailing spaces, tabs and newlines.
inline std::string_view trimmed(std::string_view text) {
  const auto first = text.find_first_not_of(" \t\n");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t\n") - first + 1);
}

}  // namespace ergodyn
