#include <ergodyn/core/hash.hpp>
#include <ergodyn/driver/detail/toml.hpp>
#include <ergodyn/io/text.hpp>

#include <toml++/toml.h>

namespace ergodyn::driver::detail {
namespace {

// A file name, or a comment, may hold bytes that are not UTF-8, which TOML forbids. While toml++
// parses, each byte above 127 therefore stands as a character of Unicode's private area.
constexpr unsigned first_high_byte = 0x80;

std::string stand_in(unsigned byte) {
  return {'\xef', static_cast<char>(0x9cU | byte >> 6U), static_cast<char>(0x80U | (byte & 0x3fU))};
}

std::string with_stand_ins(const std::string& text) {
  std::string hidden;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    hidden += byte < first_high_byte ? std::string(1, c) : stand_in(byte);
  }
  return hidden;
}

std::string without_stand_ins(std::string_view text) {
  std::string bytes;
  while (!text.empty()) {
    const auto at = [&](std::size_t k) {
      return k < text.size() ? static_cast<unsigned char>(text[k]) : 0U;
    };
    const unsigned byte = first_high_byte | (at(1) & 1U) << 6U | (at(2) & 0x3fU);
    const bool hidden = text.starts_with(stand_in(byte));
    bytes += hidden ? static_cast<char>(byte) : text[0];
    text.remove_prefix(hidden ? 3 : 1);
  }
  return bytes;
}

std::string location(const std::filesystem::path& file, const toml::source_region& region) {
  return concat(file.string(), ", line ", region.begin.line, ": ");
}

/// The text of a flag for a value that lies within `depth` arrays.
std::string flag_text(const toml::node& node, const std::string& where, int depth = 0) {
  if (const auto* text = node.as_string()) return without_stand_ins(text->get());
  if (const auto* integer = node.as_integer()) return concat(integer->get());
  if (const auto* real = node.as_floating_point()) return concat(real->get());
  if (const auto* boolean = node.as_boolean()) return boolean->get() ? "true" : "false";
  require(!node.is_table(), where, "a [table] is not used here; put the keys at the top level");
  const toml::array* const array = node.as_array();
  require(array != nullptr, where, "no flag takes a date or a time; put the text in quotes");
  const bool has_rows = depth == 0 && !array->empty() && array->front().is_array();
  std::vector<std::string> items;
  for (const toml::node& item : *array) {
    require(item.is_array() == has_rows, where, "an array holds either values or arrays of values");
    items.push_back(flag_text(item, where, depth + 1));
  }
  return join(items, has_rows ? ";" : ",");
}

}  // namespace

std::vector<TomlEntry> read_flat_toml(const std::filesystem::path& file) {
  toml::table table;
  try {
    table = toml::parse(with_stand_ins(read_text(file)));
  } catch (const toml::parse_error& error) {
    throw InputError(concat(location(file, error.source()), "it is not valid TOML (",
                            error.description(),
                            "). Write `key = value`, with decimals as 0.5, a list as [a, b], and "
                            "words, shapes and ranges in quotes"));
  }
  std::vector<TomlEntry> entries;
  for (const auto& [key, node] : table) {
    const std::string where = location(file, key.source());
    entries.push_back({where, without_stand_ins(key.str()), flag_text(node, where), {}});
    TomlEntry& entry = entries.back();
    if (const toml::array* const array = node.as_array(); array != nullptr && !array->empty()) {
      for (const toml::node& item : *array) entry.items.push_back(flag_text(item, where));
    } else {
      entry.items = {entry.value};
    }
  }
  return entries;
}

std::string toml_string(const std::string& text) {
  std::string quoted;
  for (const char c : text) {
    const auto code = static_cast<unsigned char>(c);
    quoted += code < 0x20 || code == 0x7f ? "\\u" + ergodyn::hex(code).substr(12)
                                          : concat(c == '"' || c == '\\' ? "\\" : "", c);
  }
  // `read_text` replaces these typographic characters, but in a path they must survive.
  constexpr std::string_view escapes[][2] = {
      {"\u00a0", "\\u00a0"}, {"\u200b", "\\u200b"}, {"\u201c", "\\u201c"}, {"\u201d", "\\u201d"},
      {"\u202f", "\\u202f"}, {"\u2212", "\\u2212"}, {"\ufeff", "\\ufeff"}};
  for (const auto& pair : escapes) ergodyn::detail::replace_all(quoted, pair[0], pair[1]);
  return '"' + quoted + '"';
}

}  // namespace ergodyn::driver::detail
