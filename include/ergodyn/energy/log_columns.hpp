// Which columns of a facility's log are which, and in what units, by the words of their titles.
#pragma once

#include <ergodyn/io/detail/cells.hpp>

#include <map>

namespace ergodyn {

/// What a log's header does not say. Each member may be left empty.
struct LogColumns {
  // The titles of the columns.
  std::string time{};
  std::string total{};
  std::string it{};
  // Their units, such as "min" and "kW".
  std::string time_unit{};
  std::string total_unit{};
  std::string it_unit{};
  /// "counter" if a column of energy is a running count; "interval" if each row has the energy
  /// since the row before.
  std::string energy{};
  /// The longest time in seconds over which a power is interpolated. Without it, ten times the
  /// usual time between rows.
  std::optional<double> max_gap{};
};

namespace detail {

/// The words of a title, in lower case. Those of "TotalPower" and "ITLoad" are two each.
class Title {
 public:
  explicit Title(std::string text) {
    for (const char* micro : {"\u00b5", "\u03bc"}) replace_all(text, micro, "u");
    const auto is_upper = [&](std::size_t k) {
      return k < text.size() && text[k] >= 'A' && text[k] <= 'Z';
    };
    const auto is_lower = [&](std::size_t k) {
      return k < text.size() && text[k] >= 'a' && text[k] <= 'z';
    };
    for (std::size_t k = 0; k < text.size(); ++k) {
      if (!is_upper(k) && !is_lower(k)) continue;
      const bool joins = k > 0 && (is_upper(k - 1) || is_lower(k - 1));
      const bool hump =
          joins && is_upper(k) &&
          ((is_lower(k + 1) && is_lower(k + 2)) || (is_lower(k - 1) && words_.back().size() > 2));
      if ((!joins || hump) && !is_prefix_of(text[k])) words_.emplace_back();
      words_.back() += text[k];
    }
  }

  bool has(std::initializer_list<std::string_view> wanted) const {
    return std::any_of(words_.begin(), words_.end(), [&](const std::string& word) {
      return std::find(wanted.begin(), wanted.end(), lower_case(word)) != wanted.end();
    });
  }

  /// Of the last word that is one of the units. The case matters only for "mW" and "mJ".
  std::optional<double> scale(const std::map<std::string, double>& units) const {
    std::optional<double> found;
    for (const std::string& word : words_) {
      if (const auto unit = units.find(lower_case(word)); unit != units.end())
        found = unit->second / (word.starts_with("mW") || word == "mJ" ? 1e9 : 1);
    }
    return found;
  }

  std::optional<double> in_seconds() const {
    return scale({{"s", 1},
                  {"sec", 1},
                  {"secs", 1},
                  {"second", 1},
                  {"seconds", 1},
                  {"ms", 1e-3},
                  {"millis", 1e-3},
                  {"milliseconds", 1e-3},
                  {"msec", 1e-3},
                  {"us", 1e-6},
                  {"usec", 1e-6},
                  {"micros", 1e-6},
                  {"microseconds", 1e-6},
                  {"nanoseconds", 1e-9},
                  {"ns", 1e-9},
                  {"min", 60},
                  {"mins", 60},
                  {"minute", 60},
                  {"minutes", 60},
                  {"h", 3600},
                  {"hr", 3600},
                  {"hrs", 3600},
                  {"hour", 3600},
                  {"hours", 3600},
                  {"day", 86400},
                  {"days", 86400}});
  }
  std::optional<double> in_watts() const {
    return scale({{"w", 1},
                  {"watt", 1},
                  {"watts", 1},
                  {"kw", 1e3},
                  {"kilowatt", 1e3},
                  {"kilowatts", 1e3},
                  {"mw", 1e6},
                  {"megawatt", 1e6},
                  {"megawatts", 1e6},
                  {"gw", 1e9},
                  {"milliwatts", 1e-3}});
  }
  std::optional<double> in_joules() const {
    if (in_watts() && !is_time() && has({"h", "hr", "hour", "hours"})) return 3600 * *in_watts();
    return scale({{"j", 1},
                  {"joules", 1},
                  {"kj", 1e3},
                  {"kilojoules", 1e3},
                  {"mj", 1e6},
                  {"megajoules", 1e6},
                  {"wh", 3600},
                  {"kwh", 3.6e6},
                  {"mwh", 3.6e9}});
  }

  bool is_time() const {
    return has({"time", "timestamp", "datetime", "date", "t", "ts", "elapsed", "epoch"}) ||
           (in_seconds() && words_.size() == 1);
  }
  bool is_it() const { return has({"it", "ict", "server", "servers", "compute"}); }
  bool is_total() const {
    return !is_it() && has({"total", "facility", "site", "mains", "overall", "building"});
  }
  /// Whether it has "mw", "mwh" or "mj" in a case that does not tell milli from mega.
  bool has_unclear_prefix() const {
    const auto is_capitals = [](const std::string& word) {
      return word.find_first_of("abcdefghijklmnopqrstuvwxyz") == std::string::npos;
    };
    // As in "POWER_MW".
    const bool all_capitals =
        std::all_of(words_.begin(), words_.end(), is_capitals) &&
        std::any_of(words_.begin(), words_.end(), [](const auto& word) { return word.size() > 3; });
    return std::any_of(words_.begin(), words_.end(), [&](const std::string& given) {
      const std::string word = all_capitals ? lower_case(given) : given;
      return word == "mw" || word == "mwh" || word == "mj" || word == "Mw";
    });
  }

  /// "counter" or "interval" if it says which kind of energy it holds, and else nothing.
  std::string energy_kind() const {
    const bool counter =
        has({"counter", "count", "cumulative", "cumulated", "accumulated", "running"});
    const bool interval = has({"interval", "delta"});
    if (counter == interval) return {};
    return counter ? "counter" : "interval";
  }

  /// Whether its values may name the device that a row is of.
  bool is_device() const {
    return !has_unit() && !is_time() &&
           has({"index",    "id",   "gpu",   "device", "uuid", "serial",  "node",   "host",
                "hostname", "name", "meter", "sensor", "pdu",  "rack",    "socket", "channel",
                "phase",    "card", "dev",   "board",  "cpu",  "package", "outlet", "circuit"}) &&
           !has({"utilization", "temp", "temperature", "memory", "clocks", "power", "count"});
  }

  /// Of a column that is neither the total nor the IT equipment's.
  bool is_other() const {
    return has({"non", "cooling", "chiller", "hvac", "lighting", "limit", "id"}) ||
           (!has_unit() && has({"va", "kva", "var", "kvar", "factor", "volts", "voltage", "amps",
                                "current", "temp", "temperature", "pue"}));
  }
  bool has_unit() const { return in_watts() || in_joules(); }

 private:
  /// As in "k W" and "KiloWatts", where the last word and the next are one unit.
  bool is_prefix_of(char next) const {
    if (words_.empty() || std::string_view("WwJj").find(next) == std::string_view::npos)
      return false;
    const std::string last = lower_case(words_.back());
    return last == "k" || last == "m" || last == "kilo" || last == "mega" || last == "milli";
  }

  std::vector<std::string> words_;
};

struct LogLayout {
  struct Column {
    std::size_t place = 0;
    std::string title{};
    double scale = 1;  ///< to SI
    bool has_unit = false;
    bool is_energy = false;
    bool per_interval = false;  ///< of an energy: whether it is no running count
  };

  std::size_t width;
  Column time{};
  std::optional<std::size_t> date{};  ///< if it has a column of its own
  std::optional<Column> total{};
  std::optional<Column> it{};
  std::vector<Column> devices{};  ///< columns that may tell the rows of several devices apart

  static bool is_power_unit(const std::string& cell) {
    return cell.size() < 8 && Title(cell).has_unit();
  }
  static bool names_time(const std::vector<std::string>& titles) {
    return std::any_of(titles.begin(), titles.end(),
                       [](const std::string& title) { return Title(title).is_time(); });
  }

  /// `width` is that of the first row.
  static LogLayout of(std::vector<std::string> titles, std::size_t width, const LogColumns& wanted,
                      const std::string& where) {
    if (titles.size() < width || (titles.size() > width && !names_time(titles))) {
      require(width == 2 && !names_time(titles), where, "it has ", width,
              " values, and no header above it names as many columns, as in 'time,total_kw,it_kw'");
      titles = {"time", "power"};
    }
    const auto find = [&](const std::string& name, const char* flag, const auto& suits) {
      std::vector<std::size_t> places;
      for (std::size_t k = 0; k < titles.size(); ++k) {
        if (name.empty() ? suits(Title(titles[k])) : lower_case(titles[k]) == lower_case(name))
          places.push_back(k);
      }
      require(name.empty() || !places.empty(), where, "no column is called '", name, "'; they are ",
              join(titles, ", "));
      if (places.size() > 1 && name.empty() &&
          !std::all_of(places.begin(), places.end(),
                       [&](std::size_t k) { return Title(titles[k]).in_joules(); }))
        std::erase_if(places, [&](std::size_t k) { return Title(titles[k]).in_joules(); });
      require(places.size() < 2, where, "the ", flag, " column may be '",
              titles[places.empty() ? 0 : places[0]], "' or '",
              titles[places.empty() ? 0 : places.back()], "'; choose with --", flag, "-column");
      return places.empty() ? std::nullopt : std::optional(places[0]);
    };

    LogLayout layout{titles.size()};
    const auto is_date = [](const Title& title) {
      return title.has({"date"}) && !title.has({"time"});
    };
    layout.date = find("", "time", is_date);
    std::optional<std::size_t> time = find(wanted.time, "time", [&](const Title& title) {
      return title.is_time() && !is_date(title) && !title.in_watts();
    });
    if (!time) time = layout.date;
    if (time == layout.date) layout.date.reset();
    require(time.has_value(), where, "none of the columns is a time: ", join(titles, ", "),
            "; choose with --time-column");
    const std::optional<double> unit =
        Title(wanted.time_unit.empty() ? titles[*time] : wanted.time_unit).in_seconds();
    require(unit || wanted.time_unit.empty(), "time-unit is '", wanted.time_unit,
            "'; it must be one such as s, ms, min, h or days");
    require(Title(titles[*time]).has({"hh"}) || !Title(titles[*time]).has({"mm"}), where, "'",
            titles[*time], "' lacks the hours, as in 00:01:30");
    layout.time = {*time, titles[*time], unit.value_or(1), unit.has_value()};

    // Beside columns that have units, one called "site" or "server" is a name.
    const bool units = std::any_of(titles.begin(), titles.end(), [](const std::string& title) {
      return Title(title).has_unit();
    });
    const auto meters = [&](const Title& title) {
      return !title.is_other() &&
             (title.has_unit() ||
              (!title.is_time() && (!units || title.has({"it", "total", "power", "energy"}))));
    };
    const auto it =
        find(wanted.it, "it", [&](const Title& title) { return meters(title) && title.is_it(); });
    auto total = find(wanted.total, "total",
                      [&](const Title& title) { return meters(title) && title.is_total(); });
    if (!total && wanted.it.empty()) {
      total = find("", "total", [&](const Title& title) {
        return meters(title) && !title.is_it() && (title.has_unit() || title.has({"power"}));
      });
      require(!total || !it, where, "'", titles[total.value_or(0)],
              "' may or may not be the facility's total; name it with --total-column, or give "
              "--it-column to leave it out");
    }
    require(total || it, where, "none of the columns is a power: ", join(titles, ", "),
            "; choose with --total-column");
    require(total != it, where, "the total and the IT equipment have the same column");
    if (total)
      layout.total = column_of(*total, titles[*total], wanted.total_unit, "total", wanted, where);
    if (it) layout.it = column_of(*it, titles[*it], wanted.it_unit, "it", wanted, where);
    for (std::size_t k = 0; k < titles.size(); ++k) {
      if (k != time && k != total && k != it && Title(titles[k]).is_device())
        layout.devices.push_back({k, titles[k]});
    }
    return layout;
  }

 private:
  /// A column of power or energy. `unit` is the value of its flag, which takes the title's place.
  static Column column_of(std::size_t place, const std::string& name, const std::string& unit,
                          const char* flag, const LogColumns& wanted, const std::string& where) {
    const std::string& text = unit.empty() ? name : unit;
    const Title title(text);
    require(title.has_unit(), where, "'", text,
            "' names no unit of power or energy; put one in the header, as in '", name,
            " (kW)', or give --", flag, "-unit");
    require(!title.has_unclear_prefix(), where, "the unit of '", text,
            "' may be in milli or in mega, as milliwatts or megawatts; write mW or MW in the "
            "header, or give --",
            flag, "-unit");
    if (!title.in_joules()) return {place, name, title.in_watts().value_or(1), true};
    const std::string kind = wanted.energy.empty() ? Title(name).energy_kind() : wanted.energy;
    require(kind == "counter" || kind == "interval", where, "'", name,
            "' may be a running count, or the energy of each interval; say which with --energy "
            "counter or --energy interval");
    return {place, name, title.in_joules().value_or(1), true, true, kind == "interval"};
  }
};

}  // namespace detail
}  // namespace ergodyn
