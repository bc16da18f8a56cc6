// Decides which columns of a facility's power log hold the time, the total power and the IT
// equipment's power, and in what units. It goes by keywords in the header, such as "Total (kW)".
// LogColumns lets the user say what the header leaves open. facility_log.hpp reads the rows.
#pragma once

#include <ergodyn/io/text.hpp>

namespace ergodyn {

/// Column titles and units for a facility's log whose header is unclear. Any member may be empty.
struct LogColumns {
  std::string time{};   ///< the title of the column of times, in any case
  std::string total{};  ///< the title of the column of the whole facility's power or energy
  std::string it{};     ///< the title of the IT equipment's column

  std::string time_unit{};   ///< the unit of times that are plain numbers, such as "min"
  std::string total_unit{};  ///< the unit of the total, such as "kW" or "kWh"
  std::string it_unit{};     ///< the unit of the IT equipment's column
  /// "counter" if a column of energy is a running count; "interval" if each row has the energy
  /// since the row before.
  std::string energy{};
  /// The longest time in seconds over which a power is interpolated. The default is ten times the
  /// median time between rows.
  std::optional<double> max_gap{};
};

namespace detail {

/// A column's title, split into words at each character that is no letter, and at the capitals of
/// "TotalPower" and "ITLoad".
class ColumnTitle {
 public:
  explicit ColumnTitle(std::string text) {
    for (const char* micro : {"\u00b5", "\u03bc"}) replace_all(text, micro, "u");
    const auto is_upper = [&](std::size_t k) { return text[k] >= 'A' && text[k] <= 'Z'; };
    const auto is_lower = [&](std::size_t k) { return text[k] >= 'a' && text[k] <= 'z'; };
    for (std::size_t k = 0; k < text.size(); ++k) {
      if (!is_upper(k) && !is_lower(k)) continue;
      const bool continues_word = k > 0 && (is_upper(k - 1) || is_lower(k - 1));
      // The text ends in '\0', which is no letter, so looking ahead stops there.
      const bool new_camel_case_word =
          continues_word && is_upper(k) &&
          ((is_lower(k + 1) && is_lower(k + 2)) || (is_lower(k - 1) && words_.back().size() > 2));
      if ((!continues_word || new_camel_case_word) && !continues_prefix(text[k]))
        words_.emplace_back();
      words_.back() += text[k];
    }
  }

  /// Whether one of the words, in lower case, is among the keywords.
  bool has(std::initializer_list<std::string_view> keywords) const {
    return std::any_of(words_.begin(), words_.end(), [&](const std::string& word) {
      return is_one_of(lower_case(word), keywords);
    });
  }

  /// The title's unit in seconds, if it has a unit of time. in_watts and in_joules do the same for
  /// power and energy.
  std::optional<double> in_seconds() const {
    return scale({{1, {"s", "sec", "secs", "second", "seconds"}},
                  {1e-3, {"ms", "msec", "millis", "milliseconds"}},
                  {1e-6, {"us", "usec", "micros", "microseconds"}},
                  {1e-9, {"ns", "nanoseconds"}},
                  {60, {"min", "mins", "minute", "minutes"}},
                  {3600, {"h", "hr", "hrs", "hour", "hours"}},
                  {86400, {"day", "days"}}});
  }
  std::optional<double> in_watts() const {
    return scale({{1e-3, {"milliwatts"}},
                  {1, {"w", "watt", "watts"}},
                  {1e3, {"kw", "kilowatt", "kilowatts"}},
                  {1e6, {"mw", "megawatt", "megawatts"}},
                  {1e9, {"gw"}}});
  }
  std::optional<double> in_joules() const {
    if (in_watts() && !is_time() && has({"h", "hr", "hour", "hours"})) return 3600 * *in_watts();
    return scale({{1, {"j", "joules"}},
                  {1e3, {"kj", "kilojoules"}},
                  {1e6, {"mj", "megajoules"}},
                  {3600, {"wh"}},
                  {3.6e6, {"kwh"}},
                  {3.6e9, {"mwh"}}});
  }

  bool is_time() const {
    return has({"time", "timestamp", "datetime", "date", "t", "ts", "elapsed", "epoch"}) ||
           (in_seconds() && words_.size() == 1);
  }
  /// Whether the column has only the day, and so may go with another for the time of day.
  bool is_date() const { return has({"date"}) && !has({"time"}); }
  bool is_it() const { return has({"it", "ict", "server", "servers", "compute"}); }
  bool is_total() const {
    return !is_it() && has({"total", "facility", "site", "mains", "overall", "building"});
  }
  /// Whether it has "mw", "mwh" or "mj" in a case that does not tell milli from mega.
  bool has_unclear_prefix() const {
    // In "POWER_MW" the capitals say nothing.
    const bool all_capitals =
        join(words_, "").find_first_of("abcdefghijklmnopqrstuvwxyz") == std::string::npos &&
        std::any_of(words_.begin(), words_.end(), [](const auto& word) { return word.size() > 3; });
    return std::any_of(words_.begin(), words_.end(), [&](const std::string& word) {
      return is_one_of(all_capitals ? lower_case(word) : word, {"mw", "mwh", "mj", "Mw"});
    });
  }

  /// "counter" or "interval" if the title says which kind of energy the column holds; otherwise "".
  std::string energy_kind() const {
    const bool counter =
        has({"counter", "count", "cumulative", "cumulated", "accumulated", "running"});
    const bool interval = has({"interval", "delta"});
    if (counter == interval) return {};
    return counter ? "counter" : "interval";
  }

  /// Whether the column's values may name the device that a row belongs to.
  bool is_device() const {
    return !has_unit() && !is_time() &&
           has({"index",    "id",   "gpu",   "device", "uuid", "serial",  "node",   "host",
                "hostname", "name", "meter", "sensor", "pdu",  "rack",    "socket", "channel",
                "phase",    "card", "dev",   "board",  "cpu",  "package", "outlet", "circuit"}) &&
           !has({"utilization", "temp", "temperature", "memory", "clocks", "power", "count"});
  }

  /// Whether the title rules out both the total and the IT equipment, as "Cooling (kW)" does.
  bool is_other() const {
    return has({"non", "cooling", "chiller", "hvac", "lighting", "limit", "id"}) ||
           (!has_unit() && has({"va", "kva", "var", "kvar", "factor", "volts", "voltage", "amps",
                                "current", "temp", "temperature", "pue"}));
  }
  bool has_unit() const { return in_watts() || in_joules(); }

 private:
  struct Unit {
    double factor;                                  ///< to SI
    std::initializer_list<std::string_view> names;  ///< in lower case
  };

  /// The factor of the last word that is one of the `units`. Case is ignored, so the tables give
  /// "mw" as mega; only a spelling with "mW" or "mJ" is milli, and 10⁹ times smaller.
  std::optional<double> scale(std::initializer_list<Unit> units) const {
    std::optional<double> found;
    for (const std::string& word : words_) {
      for (const Unit& unit : units) {
        if (is_one_of(lower_case(word), unit.names))
          found = unit.factor / (word.starts_with("mW") || word == "mJ" ? 1e9 : 1);
      }
    }
    return found;
  }

  /// Whether the last word is a unit's prefix and `next` starts the unit, as in "k W" and
  /// "KiloWatts".
  bool continues_prefix(char next) const {
    return !words_.empty() && std::string_view("WwJj").find(next) != std::string_view::npos &&
           is_one_of(lower_case(words_.back()), {"k", "m", "kilo", "mega", "milli"});
  }

  std::vector<std::string> words_;
};

/// Whether one of the `titles` has a property, such as &ColumnTitle::is_time.
inline bool any_title(const std::vector<std::string>& titles, bool (ColumnTitle::*has)() const) {
  return std::any_of(titles.begin(), titles.end(),
                     [&](const std::string& title) { return (ColumnTitle(title).*has)(); });
}

/// The positions and units of a log's columns.
struct LogLayout {
  struct Column {
    std::size_t position = 0;
    std::string title{};
    double scale = 1;  ///< the factor to seconds, watts or joules
    bool has_unit = false;
    bool is_energy = false;
    bool per_interval = false;  ///< it holds each interval's energy, and not a running count
  };

  std::size_t width;  ///< the number of columns
  Column time{};
  std::optional<std::size_t> date{};  ///< the position of a separate column of dates
  std::optional<Column> total{};
  std::optional<Column> it{};
  std::vector<Column> devices{};  ///< columns that may tell the rows of several devices apart

  /// Finds the columns among the header's `titles`; `width` is the number of cells in the first
  /// row. Throws an InputError that starts with `where` if a column is missing or ambiguous.
  static LogLayout of(std::vector<std::string> titles, std::size_t width, const LogColumns& options,
                      const std::string& where) {
    const bool names_time = any_title(titles, &ColumnTitle::is_time);
    if (titles.size() < width || (titles.size() > width && !names_time)) {
      require(width == 2 && !names_time, where, "it has ", width,
              " values, and no header above it names as many columns, as in 'time,total_kw,it_kw'");
      titles = {"time", "power"};
    }
    // The column called `name`, or without a name the only candidate. A power is preferred to an
    // energy.
    const auto find = [&](const std::string& name, const char* flag, const auto& is_candidate) {
      std::vector<std::size_t> matches;
      for (std::size_t k = 0; k < titles.size(); ++k) {
        if (name.empty() ? is_candidate(ColumnTitle(titles[k]))
                         : lower_case(titles[k]) == lower_case(name))
          matches.push_back(k);
      }
      require(name.empty() || !matches.empty(), where, "no column is called '", name,
              "'; they are ", join(titles, ", "));
      if (matches.empty()) return std::optional<std::size_t>();
      const auto is_energy = [&](std::size_t k) { return ColumnTitle(titles[k]).in_joules(); };
      if (name.empty() && !std::all_of(matches.begin(), matches.end(), is_energy))
        std::erase_if(matches, is_energy);
      require(matches.size() == 1, where, "the ", flag, " column may be '", titles[matches[0]],
              "' or '", titles[matches.back()], "'; choose with --", flag, "-column");
      return std::optional(matches[0]);
    };

    LogLayout layout{titles.size()};
    layout.date = find("", "time", [](const ColumnTitle& title) { return title.is_date(); });
    std::optional<std::size_t> time = find(options.time, "time", [](const ColumnTitle& title) {
      return title.is_time() && !title.is_date() && !title.in_watts();
    });
    if (!time) time = layout.date;
    if (time == layout.date) layout.date.reset();
    require(time.has_value(), where, "none of the columns is a time: ", join(titles, ", "),
            "; choose with --time-column");
    const std::optional<double> unit =
        ColumnTitle(options.time_unit.empty() ? titles[*time] : options.time_unit).in_seconds();
    require(unit || options.time_unit.empty(), "time-unit is '", options.time_unit,
            "'; it must be one such as s, ms, min, h or days");
    require(ColumnTitle(titles[*time]).has({"hh"}) || !ColumnTitle(titles[*time]).has({"mm"}),
            where, "'", titles[*time], "' lacks the hours, as in 00:01:30");
    layout.time = {*time, titles[*time], unit.value_or(1), unit.has_value()};

    // Beside columns that have units, one called "site" or "server" is a name.
    const bool units = any_title(titles, &ColumnTitle::has_unit);
    const auto is_metered = [&](const ColumnTitle& title) {
      return !title.is_other() &&
             (title.has_unit() ||
              (!title.is_time() && (!units || title.has({"it", "total", "power", "energy"}))));
    };
    const auto it = find(options.it, "it", [&](const ColumnTitle& title) {
      return is_metered(title) && title.is_it();
    });
    auto total = find(options.total, "total", [&](const ColumnTitle& title) {
      return is_metered(title) && title.is_total();
    });
    if (!total && options.it.empty()) {
      total = find("", "total", [&](const ColumnTitle& title) {
        return is_metered(title) && !title.is_it() && (title.has_unit() || title.has({"power"}));
      });
      require(!total || !it, where, "'", titles[total.value_or(0)],
              "' may or may not be the facility's total; name it with --total-column, or give "
              "--it-column to leave it out");
    }
    require(total || it, where, "none of the columns is a power: ", join(titles, ", "),
            "; choose with --total-column");
    require(total != it, where, "the total and the IT equipment have the same column");
    if (total)
      layout.total = metered(*total, titles[*total], options.total_unit, "total", options, where);
    if (it) layout.it = metered(*it, titles[*it], options.it_unit, "it", options, where);
    for (std::size_t k = 0; k < titles.size(); ++k) {
      if (k != time && k != total && k != it && ColumnTitle(titles[k]).is_device())
        layout.devices.push_back({k, titles[k]});
    }
    return layout;
  }

 private:
  /// Describes a column of power or energy. `unit` is the user's, and overrides the title's; `flag`
  /// is "total" or "it", for messages.
  static Column metered(std::size_t position, const std::string& name, const std::string& unit,
                        const char* flag, const LogColumns& options, const std::string& where) {
    const std::string& text = unit.empty() ? name : unit;
    const ColumnTitle title(text);
    require(title.has_unit(), where, "'", text,
            "' names no unit of power or energy; put one in the header, as in '", name,
            " (kW)', or give --", flag, "-unit");
    require(!title.has_unclear_prefix(), where, "the unit of '", text,
            "' may be in milli or in mega, as milliwatts or megawatts; write mW or MW in the "
            "header, or give --",
            flag, "-unit");
    if (!title.in_joules()) return {position, name, title.in_watts().value_or(1), true};
    const std::string kind =
        options.energy.empty() ? ColumnTitle(name).energy_kind() : options.energy;
    require(kind == "counter" || kind == "interval", where, "'", name,
            "' may be a running count, or the energy of each interval; say which with --energy "
            "counter or --energy interval");
    return {position, name, title.in_joules().value_or(1), true, true, kind == "interval"};
  }
};

}  // namespace detail
}  // namespace ergodyn
