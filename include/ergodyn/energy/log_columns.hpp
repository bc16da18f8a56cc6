// Which columns of a facility's log are which, and in what units, by the words of their titles.
#pragma once

#include <ergodyn/io/cells.hpp>

#include <map>

namespace ergodyn {

/// The titles of columns, where their words would not tell.
struct LogColumns {
  std::string time{};
  std::string total{};
  std::string it{};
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
  /// Of a column that is neither.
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
    bool counts = false;
  };

  std::size_t width;
  Column time{};
  std::optional<std::size_t> date{};  ///< if it has a column of its own
  std::optional<Column> total{};
  std::optional<Column> it{};

  static bool is_power_unit(const std::string& cell) {
    return cell.size() < 8 && Title(cell).has_unit();
  }
  static bool names_time(const std::vector<std::string>& titles) {
    return std::any_of(titles.begin(), titles.end(),
                       [](const std::string& title) { return Title(title).is_time(); });
  }

  /// `width` is that of the first row.
  static LogLayout of(std::vector<std::string> titles, std::size_t width, const LogColumns& wanted,
                      const std::string& where, std::vector<std::string>& doubts) {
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
    const std::optional<double> unit = Title(titles[*time]).in_seconds();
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
      if (total && it) doubts.push_back(concat("'", titles[*total], "' is read as the total"));
    }
    require(total || it, where, "none of the columns is a power: ", join(titles, ", "),
            "; choose with --total-column");
    require(total != it, where, "the total and the IT equipment have the same column");
    const auto column = [&](std::size_t place) {
      const Title title(titles[place]);
      const std::optional<double> scale = title.in_joules() ? title.in_joules() : title.in_watts();
      require(scale || !title.has({"energy"}), where, "'", titles[place],
              "' needs its unit, as in 'energy (kWh)'");
      if (!scale)
        doubts.push_back(concat("'", titles[place], "' names no unit, and is read as watts"));
      return Column{place, titles[place], scale.value_or(1), scale.has_value(),
                    title.in_joules().has_value()};
    };
    if (total) layout.total = column(*total);
    if (it) layout.it = column(*it);
    require(!total || !it || layout.total->has_unit == layout.it->has_unit, where, "of '",
            titles[total.value_or(0)], "' and '", titles[it.value_or(0)], "', only one has a unit");
    return layout;
  }
};

}  // namespace detail
}  // namespace ergodyn
