// Parses the dates and times of day in a facility's power log. Only unambiguous forms are accepted,
// so 01/03/2024, which may be in January or in March, is not.
#pragma once

#include <ergodyn/io/text.hpp>

#include <chrono>

namespace ergodyn::detail {

/// Returns the seconds since 1970 for "2024-03-01 12:00:00", the seconds since midnight for
/// "12:00:00", or nothing if the text is neither.
///
/// The date may have / or . in place of -, and may be "01.03.2024". The time may follow a T, may
/// lack its seconds, and may end in AM, PM, Z, UTC or an offset from UTC.
inline std::optional<double> parse_timestamp(std::string_view timestamp) {
  const std::string text = lower_case(trimmed(timestamp));
  std::string_view rest = text;
  const auto skip = [&](std::string_view word) {
    const bool found = rest.starts_with(word);
    if (found) rest.remove_prefix(word.size());
    return found;
  };
  const auto number = [&](std::string_view characters = "0123456789") {
    const std::string_view digits = rest.substr(0, rest.find_first_not_of(characters));
    rest.remove_prefix(digits.size());
    return digits.size() < 20 ? parse_number(digits).value_or(NAN) : NAN;
  };

  double seconds = 0;
  const std::size_t mark = text.find_first_not_of("0123456789");
  if (mark == std::string::npos) return std::nullopt;
  if (text[mark] != ':') {
    const std::string_view separator = std::string_view(text).substr(mark, 1);
    if (mark == 4 ? separator.find_first_of("-/.") != 0 : separator != ".") return std::nullopt;
    // The year, the month and the day.
    double parts[3] = {number(), skip(separator) ? number() : NAN,
                       skip(separator) ? number() : NAN};
    if (mark != 4) std::swap(parts[0], parts[2]);
    if (!(parts[0] >= 1000 && parts[0] <= 9999 && parts[1] <= 12 && parts[2] <= 31))
      return std::nullopt;
    const auto date = std::chrono::year(static_cast<int>(parts[0])) / static_cast<int>(parts[1]) /
                      static_cast<int>(parts[2]);
    if (!date.ok()) return std::nullopt;
    seconds = 86400 * static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count());
    if (rest.empty()) return seconds;
    skip("t");
    rest = trimmed(rest);
  }
  double hour = number();
  const double minute = skip(":") ? number() : NAN;
  const double second = skip(":") ? number("0123456789.") : 0;
  rest = trimmed(rest);
  if (const bool is_pm = skip("pm"); is_pm || skip("am"))
    hour = hour <= 12 ? std::fmod(hour, 12) + (is_pm ? 12 : 0) : NAN;
  rest = trimmed(rest);
  if (!skip("z")) skip("utc");
  if (const bool west = skip("-"); west || skip("+")) {
    const double first = number();  // the offset is hh:mm, hh or hhmm
    const double minutes = skip(":")
                               ? 60 * first + number()
                               : (first < 15 ? 60 * first : first - 40 * std::floor(first / 100));
    seconds += (west ? 60 : -60) * minutes;
  }
  if (!(rest.empty() && hour <= 24 && minute < 60 && second < 61) || std::isnan(seconds))
    return std::nullopt;
  return seconds + 3600 * hour + 60 * minute + second;
}

}  // namespace ergodyn::detail
