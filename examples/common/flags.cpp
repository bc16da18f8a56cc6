#include "flags.hpp"

#include <ergodyn/io/detail/file.hpp>
#include <ergodyn/io/text.hpp>

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "toml.hpp"

namespace ergodyn::driver {
namespace {

std::size_t edit_distance(const std::string& a, const std::string& b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replace = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replace, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

bool is_path(const Flag& flag) { return flag.argument == "FILE" || flag.argument == "DIR"; }

/// A switch or a choice in its one spelling; anything else as it is.
std::string accepted(const Flag& flag, const std::string& value, const std::string& where) {
  if (value.empty() && flag.argument == "ROWS" && where != "--") return "none";
  require(!value.empty(), where, flag.name, " has no value");
  const std::string choices = flag.argument.empty() ? "true|false" : flag.argument;
  if (choices.find('|') == std::string::npos) return value;
  const auto letters = [](std::string_view text) {
    std::string word = lower_case(text);
    std::erase_if(word, [](char c) { return c == '-' || c == '_' || c == ' '; });
    return word;
  };
  std::string word = letters(value);
  if (word == "fp64") word = "double";
  if (word == "fp32" || word == "single") word = "float";
  const std::vector<std::string_view> words = split(choices, '|');
  for (const std::string_view choice : words) {
    if (letters(choice) == word) return std::string(choice);
  }
  throw InputError(
      concat(where, flag.name, " is '", value, "'; it must be one of ", join(words, ", ")));
}

}  // namespace

const Flag& Flags::find(std::string name, const std::string& where) const {
  name = lower_case(name);
  std::replace(name.begin(), name.end(), '_', '-');
  const Flag& nearest =
      *std::min_element(known_.begin(), known_.end(), [&](const Flag& a, const Flag& b) {
        return edit_distance(name, a.name) < edit_distance(name, b.name);
      });
  require(nearest.name == name, where, "there is no flag '", name, "'",
          edit_distance(name, nearest.name) <= 2 ? concat("; did you mean '", nearest.name, "'?")
                                                 : "; --help lists them");
  return nearest;
}

void Flags::read_command_line(const std::vector<std::string>& words) {
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == "-h") {
      set("help", "true");
      continue;
    }
    const auto bare =
        std::find_if(known_.begin(), known_.end(), [](const Flag& flag) { return flag.bare; });
    if (!word->starts_with("-") && bare != known_.end() && !given(bare->name)) {
      set(bare->name, accepted(*bare, *word, ""));
      continue;
    }
    require(word->starts_with("--"), "'", *word,
            "' is not a flag, nor the value of one; --help lists them");
    const std::size_t equals = word->find('=');
    const Flag& flag = find(word->substr(2, equals - 2), "");
    require(!given(flag.name), "--", flag.name, " is given twice");
    std::string value = flag.argument.empty() ? "true" : "";
    if (equals != std::string::npos) {
      value = word->substr(equals + 1);
    } else if (value.empty() && word + 1 != words.end() && !word[1].starts_with("--")) {
      value = *++word;
    }
    set(flag.name, accepted(flag, value, "--"));
  }
}

void Flags::read_toml(const std::filesystem::path& file) {
  in_file_.clear();
  std::set<std::string> replaced;
  for (const Flag& flag : known_) {
    if (given(flag.name)) replaced.insert(flag.replaces.begin(), flag.replaces.end());
  }
  for (const TomlEntry& entry : read_flat_toml(file)) {
    const Flag& flag = find(entry.key, entry.where);
    require(flag.name != "config", entry.where, "one configuration cannot name another");
    require(!in_file_.contains(flag.name), entry.where, flag.name, " is given twice");
    const std::string value = accepted(flag, entry.value, entry.where);
    in_file_[flag.name] = is_path(flag) ? (file.parent_path() / value).string() : value;
    if (!replaced.contains(flag.name)) given_.emplace(flag.name, in_file_[flag.name]);
  }
}

bool Flags::as_in_file(const std::string& name) const {
  return in_file_.contains(name) && detail::same_path(in_file_.at(name), text(name));
}

const std::string& Flags::text(const std::string& name) const {
  return given(name) ? given_.at(name) : find(name, "").fallback;
}

double Flags::number(const std::string& name) const {
  const std::optional<double> value = parse_number(text(name));
  require(value.has_value(), name, " is '", text(name), "'; it must be one number");
  return *value;
}

std::optional<double> Flags::number_if_given(const std::string& name) const {
  return given(name) ? std::optional(number(name)) : std::nullopt;
}

std::vector<std::vector<std::string>> Flags::rows(const std::string& name,
                                                  const std::vector<std::size_t>& widths) const {
  std::vector<std::vector<std::string>> all;
  if (lower_case(text(name)) == "none") return all;
  for (const std::string_view row : split(text(name), ';')) {
    if (trimmed(row).empty()) continue;
    std::vector<std::string>& cells = all.emplace_back();
    for (const std::string_view cell : split(row, ',')) cells.emplace_back(trimmed(cell));
    require(std::count(widths.begin(), widths.end(), cells.size()) > 0, name, " has '", row,
            "', which is ", cells.size(), cells.size() == 1 ? " value" : " values", "; it takes ",
            join(widths, " or "), ", with commas between");
  }
  return all;
}

std::vector<std::vector<double>> Flags::numbers(const std::string& name,
                                                const std::vector<std::size_t>& widths) const {
  std::vector<std::vector<double>> all;
  for (const std::vector<std::string>& row : rows(name, widths)) {
    all.emplace_back();
    for (const std::string& cell : row) all.back().push_back(parse_finite(name, cell));
  }
  return all;
}

Index Flags::count(const std::string& name) const { return parse_count(name, text(name)); }

std::uint64_t Flags::seed(const std::string& name) const {
  const std::string& digits = text(name);
  std::uint64_t seed = 0;
  const char* const end = digits.data() + digits.size();
  const auto parsed = std::from_chars(digits.data(), end, seed);
  if (parsed.ptr == end && parsed.ec == std::errc{}) return seed;
  const double value = parse_number(digits).value_or(-1);
  require(value >= 0 && value < 0x1p53 && value == std::floor(value), name, " is '", digits,
          "'; it must be a whole number from 0 to 2^64 - 1");
  return static_cast<std::uint64_t>(value);
}

std::string Flags::help(const std::vector<Flag>& flags) {
  constexpr std::size_t indent = 28;
  constexpr std::size_t width = 100;
  std::string text;
  for (const Flag& flag : flags) {
    std::string line = concat("  --", flag.name, ' ', flag.argument);
    const std::string words =
        flag.help + (flag.fallback.empty() ? "" : concat(" [", flag.fallback, ']'));
    bool started = false;
    for (const std::string_view word : split(words, ' ')) {
      if (line.size() + (started ? word.size() : 0) >= (started ? width : indent))
        text += std::exchange(line, "") + '\n';
      line.resize(std::max(line.size() + 1, indent), ' ');
      line += word;
      started = true;
    }
    text += line + '\n';
  }
  return text;
}

std::string Flags::toml(const std::vector<Flag>& flags) const {
  std::string lines;
  for (const Flag& flag : flags) {
    if (!given(flag.name)) continue;
    const std::string& value = text(flag.name);
    lines += concat(flag.name, " = ",
                    toml_string(is_path(flag) ? std::filesystem::absolute(value).string() : value),
                    '\n');
  }
  return lines;
}

}  // namespace ergodyn::driver
