// Builds JSON text, for summary.json and for the parameters in a model's Description. It does not
// parse JSON. A checkpoint compares parameters by this text, so its spelling is a stored format.
#pragma once

#include <ergodyn/core/hash.hpp>
#include <ergodyn/core/text.hpp>

#include <cmath>
#include <utility>

namespace ergodyn {

/// A JSON value, held as its text. Numbers, bools and strings convert to it implicitly.
class Json {
 public:
  /// The (key, value) pairs of an object, in the order in which they are written.
  using Members = std::vector<std::pair<std::string, Json>>;

  /// Makes null.
  Json() = default;

  // NOLINTBEGIN(google-explicit-constructor): values are written as they stand, {"dt", 0.1}
  /// Makes a bool, or a number that reads back to the same bits. NaN and infinity, which JSON
  /// lacks, become null.
  template <class Number>
  requires std::is_arithmetic_v<Number>
  [[gnu::noinline]] Json(Number number) {
    if constexpr (std::same_as<Number, bool>) {
      text_ = number ? "true" : "false";
    } else if (std::isfinite(static_cast<double>(number))) {
      text_ = concat(number);
    }
  }
  /// Makes a string. Bytes that are not UTF-8 are taken as Latin-1.
  [[gnu::noinline]] Json(const char* text) : text_(quoted(text)) {}
  /// Makes a string, as from a `const char*`.
  Json(const std::string& text) : text_(quoted(text)) {}
  // NOLINTEND(google-explicit-constructor)

  /// Makes an array, on one line.
  [[gnu::noinline]] static Json array(const std::vector<Json>& values) {
    std::string text;
    for (const Json& value : values) text.append(text.empty() ? "" : ", ").append(value.text_);
    return from_text(concat('[', text, ']'));
  }

  /// Makes an object. With a negative `depth` it is on one line; otherwise each member has a line,
  /// indented for an object that is nested `depth` levels deep.
  [[gnu::noinline]] static Json object(const Members& members, int depth = -1) {
    const std::string end =
        depth < 0 ? "" : '\n' + std::string(2 * static_cast<std::size_t>(depth), ' ');
    std::string text;
    for (const auto& [key, value] : members) {
      if (!text.empty()) text += depth < 0 ? ", " : ",";
      text += concat(end, depth < 0 ? "" : "  ", quoted(key), ": ", value.text_);
    }
    return from_text(concat('{', text, text.empty() ? "" : end, '}'));
  }

  /// The value as JSON text.
  const std::string& text() const { return text_; }
  /// Compares the texts.
  bool operator==(const Json&) const = default;

  /// Wraps text that is already JSON, such as the result of text(). It is not checked.
  static Json from_text(std::string text) {
    Json json;
    json.text_ = std::move(text);
    return json;
  }

 private:
  /// The length in bytes of the well-formed UTF-8 character that starts `text`, or 0 if there is
  /// none. The ranges exclude overlong forms, surrogates and code points past U+10FFFF.
  static std::size_t character_length(std::string_view text) {
    const auto byte = [&](std::size_t i) {
      return static_cast<unsigned char>(i < text.size() ? text[i] : 0);
    };
    const unsigned lead = byte(0);
    if (lead < 0x80) return 1;
    if (lead < 0xc2 || lead > 0xf4) return 0;
    const std::size_t length = lead < 0xe0 ? 2 : (lead < 0xf0 ? 3 : 4);
    const unsigned low = lead == 0xe0 ? 0xa0 : (lead == 0xf0 ? 0x90 : 0x80);
    const unsigned high = lead == 0xed ? 0x9f : (lead == 0xf4 ? 0x8f : 0xbf);
    if (byte(1) < low || byte(1) > high) return 0;
    for (std::size_t i = 2; i < length; ++i) {
      if ((byte(i) & 0xc0U) != 0x80) return 0;
    }
    return length;
  }

  // A file name may hold any bytes; those that are not UTF-8 are written as Latin-1.
  [[gnu::noinline]] static std::string quoted(std::string_view text) {
    std::string out = "\"";
    while (!text.empty()) {
      const std::size_t length = character_length(text);
      const auto first = static_cast<unsigned char>(text[0]);
      if (length == 0 || first < 0x20 || first == 0x7f) {
        out.append("\\u").append(hex(first), 12);
      } else {
        if (first == '"' || first == '\\') out += '\\';
        out += text.substr(0, length);
      }
      text.remove_prefix(length == 0 ? 1 : length);
    }
    out += '"';
    return out;
  }

  std::string text_ = "null";
};

}  // namespace ergodyn
