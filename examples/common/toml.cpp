#include "toml.hpp"

#include <ergodyn/core/detail/hash.hpp>
#include <ergodyn/io/text.hpp>

#include <algorithm>

namespace ergodyn::driver {
namespace {

/// The character with that code, given as four hex digits.
std::string character(const std::string& digits) {
  const unsigned long code = std::stoul(digits, nullptr, 16);
  return detail::utf8_from_utf16(
      std::string{static_cast<char>(code >> 8U), static_cast<char>(code)}, true);
}

class TomlReader {
 public:
  explicit TomlReader(const std::filesystem::path& file)
      : file_(file.string()), text_(read_text(file) + '\n') {}

  std::vector<TomlEntry> entries() {
    std::vector<TomlEntry> all;
    while (skip_blanks(true)) {
      TomlEntry entry{where(), {}, {}};
      require(next() != '[', where(), "a [table] is not used here; put the keys at the top level");
      entry.key = item("=#\n");
      require(take('=') && !entry.key.empty(), entry.where,
              "expected `key = value`, or a comment that starts with #");
      skip_blanks(false);
      const bool bare = next() != '[' && next() != '"' && next() != '\'';
      entry.value = take('[') ? array() : item("#\n");
      require(!bare || entry.value.find(',') == std::string::npos, entry.where, entry.key,
              " has a comma; write decimals with a point, a list as [a, b], and text in quotes");
      require(next() == '\n', where(), "something follows the value of ", entry.key);
      all.push_back(std::move(entry));
    }
    return all;
  }

 private:
  char next() const { return at_ < text_.size() ? text_[at_] : '\n'; }

  bool take(char wanted) {
    const bool there = next() == wanted;
    at_ += there ? 1 : 0;
    return there;
  }

  /// It counts only the lines since it was last asked.
  std::string where() {
    for (; counted_ < std::min(at_, text_.size() - 1); ++counted_)
      line_ += text_[counted_] == '\n' ? 1 : 0;
    return concat(file_, ", line ", line_, ": ");
  }

  /// Comments too. Returns whether anything is left.
  bool skip_blanks(bool lines) {
    for (; at_ < text_.size(); ++at_) {
      if (next() == '#') at_ = text_.find('\n', at_);
      if (next() != ' ' && next() != '\t' && !(lines && next() == '\n')) return true;
    }
    return false;
  }

  /// A quoted string, or bare text up to one of the `ends`.
  std::string item(std::string_view ends) {
    std::string text;
    if (next() == '"' || next() == '\'') {
      const char quote = text_[at_++];
      while (!take(quote)) {
        require(next() != '\n', where(), "a quote is not closed");
        text += quote == '"' && take('\\') ? escaped() : std::string(1, text_[at_++]);
      }
    } else {
      const std::size_t end = text_.find_first_of(ends, at_);
      text = trimmed(std::string_view(text_).substr(at_, end - at_));
      at_ = end;
      std::string digits = text;
      std::erase(digits, '_');
      if (parse_number(digits)) text = digits;
    }
    skip_blanks(false);
    return text;
  }

  std::string escaped() {
    const char letter = next();
    ++at_;
    const std::size_t simple = std::string_view("\"\\tnrbf").find(letter);
    if (simple != std::string_view::npos) return {"\"\\\t\n\r\b\f"[simple]};
    const std::string digits = text_.substr(at_, 4);
    require(letter == 'u' && digits.size() == 4 &&
                digits.find_first_not_of("0123456789abcdefABCDEF") == std::string::npos,
            where(), "a backslash starts no known escape; put a Windows path in single quotes");
    at_ += 4;
    return character(digits);
  }

  /// Arrays in it are its rows.
  std::string array(bool outer = true) {
    const std::string opened = where();
    std::vector<std::string> items;
    const bool rows = outer && skip_blanks(true) && next() == '[';
    while (skip_blanks(true) && next() != ']') {
      require(take('[') == rows, where(), "an array holds either values or arrays of values");
      items.push_back(rows ? array(false) : item(",]#\n"));
      skip_blanks(true);
      if (!take(',')) break;
    }
    require(take(']'), opened, "an array needs commas between its items, and a closing ]");
    skip_blanks(false);
    return join(items, rows ? ";" : ",");
  }

  std::string file_;
  std::string text_;
  std::size_t at_ = 0;
  std::size_t counted_ = 0;
  Index line_ = 1;  ///< at `counted_`
};

}  // namespace

std::vector<TomlEntry> read_flat_toml(const std::filesystem::path& file) {
  return TomlReader(file).entries();
}

std::string toml_string(const std::string& text) {
  std::string quoted;
  for (const char c : text) {
    const auto code = static_cast<unsigned char>(c);
    quoted += code < 0x20 || code == 0x7f ? "\\u" + detail::hex(code).substr(12)
                                          : concat(c == '"' || c == '\\' ? "\\" : "", c);
  }
  // What read_text would make plain must survive in a path.
  for (const char* code : {"00a0", "200b", "201c", "201d", "202f", "2212", "feff"}) {
    detail::replace_all(quoted, character(code), concat("\\u", code));
  }
  return '"' + quoted + '"';
}

}  // namespace ergodyn::driver
