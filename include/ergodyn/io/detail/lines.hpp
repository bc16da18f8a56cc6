// A cursor over the lines of a text file, for formats with a fixed grammar, such as LAMMPS's files,
// Molden and Matrix Market. Its errors name the file and the line. table_reader.hpp builds the
// reader of free-form tables on it.
#pragma once

#include <ergodyn/io/text.hpp>

namespace ergodyn::detail {

using Words = std::vector<std::string_view>;

/// Fills `words` with the words of `text`, which are separated by runs of the characters `blanks`.
inline void split_words(std::string_view text, Words& words, std::string_view blanks = " \t") {
  words.clear();
  for (std::size_t at = 0; (at = text.find_first_not_of(blanks, at)) < text.size();
       at += words.back().size())
    words.push_back(text.substr(at, text.find_first_of(blanks, at) - at));
}

/// A cursor that starts before the first line of a text, which must outlive it. A copy remembers
/// its position, and so can look ahead. `#` starts a comment.
class Lines {
 public:
  Lines(std::string file, std::string_view text) : file_(std::move(file)), rest_(text) {}

  /// Moves to the next line; returns false at the end of the text.
  bool next() {
    if (rest_.empty()) return false;
    line_ = rest_.substr(0, rest_.find('\n'));
    rest_.remove_prefix(std::min(line_.size() + 1, rest_.size()));
    ++number_;
    is_split_ = false;
    return true;
  }

  /// Moves to the next line that is neither blank nor only a comment; returns false if there is
  /// none.
  bool next_nonblank() {
    while (next()) {
      if (!bare().empty()) return true;
    }
    return false;
  }

  /// The file's name, for messages.
  const std::string& file() const { return file_; }
  /// The number of the current line, from 1.
  Index line_number() const { return number_; }
  /// The whole current line.
  std::string_view line() const { return line_; }
  /// The current line, trimmed and without its comment.
  std::string_view bare() const { return trimmed(line_.substr(0, line_.find('#'))); }
  /// The current line's text after the `#`, or "".
  std::string_view comment() const {
    return trimmed(line_.substr(std::min(line_.find('#'), line_.size() - 1) + 1));
  }

  /// The words of bare().
  const Words& words() {
    if (!std::exchange(is_split_, true)) split_words(bare(), words_);
    return words_;
  }

  /// Throws an InputError with the file, the line and the message, unless `condition` holds.
  template <class... Pieces>
  void require(bool condition, const Pieces&... message) const {
    ergodyn::require(condition, file_, ", line ", number_, ": ", message...);
  }

  /// Parses a word as a finite number. An error calls the value `name`.
  double number(std::string_view word, std::string_view name) const {
    const std::optional<double> value = parse_number(word);
    require(value && std::isfinite(*value), name, " is '", word.substr(0, 40),
            "'; it must be a finite number",
            word.find(',') == std::string_view::npos
                ? ""
                : ", with a decimal point, and blanks between numbers");
    return value.value_or(0);
  }

  /// Parses a word as a whole number from `low` to `high`.
  Index whole(std::string_view word, std::string_view name, Index low, Index high) const {
    const double value = number(word, name);
    require(value == std::floor(value) && value >= static_cast<double>(low) &&
                value <= static_cast<double>(high),
            name, " is ", word, "; it must be a whole number from ", low, " to ", high);
    return static_cast<Index>(value);
  }

  /// Throws an InputError unless the line has `count` words. `what` names the kind of line.
  void require_words(std::size_t count, std::string_view what) {
    require(words().size() == count, "there are ", words().size(), " values here, where ", what,
            " takes ", count);
  }

 private:
  std::string file_;
  std::string_view rest_;
  std::string_view line_;
  Index number_ = 0;
  Words words_;
  bool is_split_ = false;
};

}  // namespace ergodyn::detail
