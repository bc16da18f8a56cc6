#include <ergodyn/driver/detail/common.hpp>
#include <ergodyn/driver/detail/toml.hpp>
#include <ergodyn/io/text.hpp>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

namespace ergodyn::driver {
namespace {

/// Levenshtein's distance, to suggest the flag that a misspelt name was meant to be.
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

bool takes_many(const Flag& flag) { return flag.argument == "FILES"; }

bool is_path(const Flag& flag) {
  return flag.argument == "FILE" || flag.argument == "DIR" || takes_many(flag);
}

/// Lies between the paths of FILES, since no path can hold it.
constexpr std::string_view path_separator("\0", 1);

/// Returns the value of a switch or a choice as the flag declares it, whatever its case and dashes.
/// Any other value is returned as it is. `where` starts the message if the value is refused.
std::string canonical_value(const Flag& flag, const std::string& value, const std::string& where) {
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

std::vector<Flag> operator+(std::vector<Flag> flags, const std::vector<Flag>& more) {
  flags.insert(flags.end(), more.begin(), more.end());
  return flags;
}

const Flag& Flags::find(std::string name, const std::string& where) const {
  std::replace(name.begin(), name.end(), '_', '-');
  const auto distance = [&](const Flag& flag) {
    return edit_distance(lower_case(name), lower_case(flag.name));
  };
  const Flag& nearest =
      *std::min_element(known_.begin(), known_.end(),
                        [&](const Flag& a, const Flag& b) { return distance(a) < distance(b); });
  require(distance(nearest) == 0, where, "there is no flag '", name, "'",
          distance(nearest) <= 2 ? concat("; did you mean '", nearest.name, "'?")
                                 : "; --help lists them");
  return nearest;
}

std::vector<std::string> Flags::read_command_line(const std::vector<std::string>& arguments,
                                                  const std::vector<std::string>& positional) {
  CLI::App parser;
  parser.set_help_flag();  // --help is a flag like the others
  parser.allow_extras();   // so that `find` can say what is wrong with an unknown one
  parser.option_defaults()->ignore_case()->take_all();
  for (const Flag& flag : known_) {
    std::string names = (flag.name == "help" ? "-h,--" : "--") + flag.name;
    std::string with_underscores = flag.name;
    std::replace(with_underscores.begin(), with_underscores.end(), '-', '_');
    if (with_underscores != flag.name) names += ",--" + with_underscores;
    flag.argument.empty() ? parser.add_flag(names) : parser.add_option(names);
    if (takes_many(flag)) parser.get_option("--" + flag.name)->expected(1, -1)->allow_extra_args();
  }
  try {
    parser.parse(std::vector(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::ArgumentMismatch&) {  // any flag but the last takes the word after it
    throw InputError(arguments.back() + " has no value");
  } catch (const CLI::ParseError& error) {
    throw InputError(error.what());
  }

  for (const Flag& flag : known_) {
    std::vector<std::string> values = parser.get_option("--" + flag.name)->results();
    require(values.size() < 2 || takes_many(flag), "--", flag.name, " is given twice");
    for (std::string& value : values) {
      const bool next_flag =
          value.starts_with("--") && std::count(arguments.begin(), arguments.end(), value) > 0;
      value = canonical_value(flag, next_flag ? "" : value, "--");
    }
    if (!values.empty()) set(flag.name, join(values, path_separator));
  }
  std::vector<std::string> filled;
  for (const std::string& word : parser.remaining()) {
    if (word.size() > 2 && word.starts_with("--")) find(word.substr(2, word.find('=') - 2), "");
    require(!word.starts_with('-') && filled.size() < positional.size(), "'", word,
            "' is not a flag, nor the value of one; --help lists them");
    const Flag& flag = find(positional[filled.size()], "");
    require(!given(flag.name), "--", flag.name, " is given twice");
    set(flag.name, canonical_value(flag, word, ""));
    filled.push_back(flag.name);
  }
  return filled;
}

void Flags::read_toml(const std::filesystem::path& file) {
  in_last_file_.clear();
  std::set<std::string> replaced;
  for (const Flag& flag : known_) {
    if (given(flag.name)) replaced.insert(flag.replaces.begin(), flag.replaces.end());
  }
  for (const detail::TomlEntry& entry : detail::read_flat_toml(file)) {
    const Flag& flag = find(entry.key, entry.where);
    require(flag.name != "config", entry.where, "one configuration cannot name another");
    require(!in_last_file_.contains(flag.name), entry.where, flag.name, " is given twice");
    std::vector<std::string> values = takes_many(flag) ? entry.items : std::vector{entry.value};
    for (std::string& value : values) {
      value = canonical_value(flag, value, entry.where);
      if (is_path(flag)) value = (file.parent_path() / value).string();
    }
    in_last_file_[flag.name] = join(values, path_separator);
    if (!replaced.contains(flag.name)) given_.emplace(flag.name, in_last_file_[flag.name]);
  }
}

bool Flags::as_in_file(const std::string& name) const {
  return in_last_file_.contains(name) && detail::same_path(in_last_file_.at(name), text(name));
}

const std::string& Flags::text(const std::string& name) const {
  return given(name) ? given_.at(name) : find(name, "").default_value;
}

std::vector<std::filesystem::path> Flags::paths(const std::string& name) const {
  if (!given(name)) return {};
  const std::vector<std::string_view> names = split(text(name), path_separator[0]);
  return {names.begin(), names.end()};
}

std::vector<std::string> Flags::file_flags() const {
  std::vector<std::string> names;
  for (const Flag& flag : known_) {
    if (flag.argument.starts_with("FILE")) names.push_back(flag.name);
  }
  return names;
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

std::string Flags::help(const std::vector<Flag>& flags) {
  constexpr std::size_t indent = 28;
  constexpr std::size_t width = 100;
  std::string text;
  for (const Flag& flag : flags) {
    std::string line = concat("  --", flag.name, ' ', flag.argument);
    const std::string words =
        flag.help + (flag.default_value.empty() ? "" : concat(" [", flag.default_value, ']'));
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
    std::vector<std::string> values;
    if (is_path(flag)) {
      for (const std::filesystem::path& path : paths(flag.name))
        values.push_back(detail::toml_string(std::filesystem::absolute(path).string()));
    } else {
      values = {detail::toml_string(text(flag.name))};
    }
    lines += concat(flag.name, " = ",
                    values.size() == 1 ? values[0] : concat("[\n  ", join(values, ",\n  "), "\n]"),
                    '\n');
  }
  return lines;
}

}  // namespace ergodyn::driver
