// Reads a file of sources, whichever its format.
#pragma once

#include <ergodyn/models/seismic/detail/files/cmt.hpp>
#include <ergodyn/models/seismic/detail/files/srf.hpp>
#include <ergodyn/models/seismic/detail/smoothing.hpp>

namespace ergodyn {
namespace detail::seismic {

/// Some files give one version and have the points of the other.
inline SourceFile read_srf(const Lines& lines, const SourceReading& given) {
  try {
    return SrfReader(lines, given, false).read();
  } catch (const InputError& as_declared) {
    try {
      return SrfReader(lines, given, true).read();
    } catch (const InputError&) {
      throw as_declared;
    }
  }
}

inline SourceFile read_by_format(const std::string& name, std::string text,
                                 const SourceReading& given) {
  if (text.find('.') != std::string::npos)  // or else commas may be decimal ones
    std::replace(text.begin(), text.end(), ',', ' ');
  const Lines start(name, text);
  std::optional<Lines> version;
  for (Lines lines = start; lines.next_filled();) {
    if (CmtReader::key_of(lines.bare()) < CmtReader::keys.size())
      return CmtReader(start, given).read();
    const Words& words = lines.words();
    const auto begins_block = [&](std::size_t k) {
      const std::string word = k < words.size() ? lower_case(words[k]) : "";
      return (word == "plane" || word == "points") &&
             (k + 1 == words.size() || parse_number(words[k + 1]));
    };
    if (parse_number(words[0]) && (words.size() == 1 || begins_block(1))) version = lines;
    if (!begins_block(0) && !(version && begins_block(1))) continue;
    lines.require(version.has_value(), "an SRF file must begin with its version, 1.0 or 2.0");
    SourceFile file = read_srf(version.value_or(lines), given);
    if (given.pulse_width)
      file.notes.emplace_back(
          "an SRF file has its own slip rates, so the pulse's width is not used");
    return file;
  }
  throw InputError(name +
                   ": it is neither CMTSOLUTION, with lines such as 'Mrr:', nor SRF, with POINTS");
}

}  // namespace detail::seismic

/// CMTSOLUTION or SRF. If any source would begin before time 0, all are delayed alike.
inline SourceFile read_sources(const std::filesystem::path& path, const SourceReading& given = {}) {
  const char* const fault = given.reference ? given.reference->fault() : nullptr;
  require(fault == nullptr, "in the reference, ", fault != nullptr ? fault : "");
  require_positive("smoothing", given.smoothing.value_or(1));
  SourceFile file = detail::seismic::read_by_format(path.string(), read_text(path), given);
  if (given.smoothing) detail::seismic::smooth(file.sources, *given.smoothing);
  file.origin_time = detail::seismic::delay_to_start(file.sources);
  if (file.origin_time > 0)
    file.notes.push_back(concat("the file's time 0 is at ", rounded(file.origin_time, 6),
                                " s, so that no source begins before the run"));
  return file;
}

}  // namespace ergodyn
