// Reads the power log of a computing facility, a text table of times and of power or energy, and
// integrates it. With both the facility's total and its IT equipment's share, it also gives the
// power usage effectiveness (PUE). `ergodyn-meter --log` is the command for this.
#pragma once

#include <ergodyn/energy/log_columns.hpp>
#include <ergodyn/io/detail/table_reader.hpp>
#include <ergodyn/io/detail/timestamp.hpp>

#include <map>
#include <numeric>
#include <set>

namespace ergodyn {

/// The readings of a facility's log, in SI units and in order of time.
struct FacilityLog {
  /// The readings of one column.
  struct Series {
    std::string title{};           ///< the column's title in the header
    bool is_energy = false;        ///< the values are cumulative joules, and not watts
    std::vector<double> values{};  ///< one for each row; empty if the log lacks this column
  };

  std::vector<double> seconds{};  ///< the time of each row, since the first
  Series total{};                 ///< the whole facility
  Series it{};                    ///< the IT equipment alone

  /// The energy used between the rows `first` and `last`; NaN if the log lacks the series. Power is
  /// integrated by the trapezoid rule.
  double joules(const Series& series, std::size_t first, std::size_t last) const {
    if (series.values.empty()) return NAN;
    if (series.is_energy) return series.values[last] - series.values[first];
    double sum = 0;
    for (std::size_t k = first; k < last; ++k)
      sum += (seconds[k + 1] - seconds[k]) * (series.values[k] + series.values[k + 1]) / 2;
    return sum;
  }
  /// The energy used over the whole log; NaN if the log lacks the series.
  double joules(const Series& series) const { return joules(series, 0, seconds.size() - 1); }

  /// The power usage effectiveness: the total energy over the IT equipment's. NaN unless the log
  /// has both.
  double pue() const { return joules(total) / joules(it); }
};

namespace detail {

/// Interprets the rows of a TableReader as a log, and refuses what could be read in two ways.
class LogReader {
 public:
  LogReader(const std::string& file, std::string_view text, const LogColumns& options)
      : table_(file, text, true), options_(options) {}

  FacilityLog read() && {
    table_.read_preamble([&](const PreambleLine& line) { return is_header(line); }, is_row);
    const std::vector<std::string> titles = find_titles();
    table_.for_each_row([&](const Cells& cells) {
      const Cells row = with_dates_joined(cells);
      if (!layout_)
        layout_ =
            LogLayout::of(titles, row.cells.size(), options_, table_.where(table_.line_number()));
      table_.require(row.cells.size() <= layout_->width, "it has ", row.cells.size(),
                     " values, not ", layout_->width);
      require_one_device(row);
      log_.seconds.push_back(read_time(row));
      if (layout_->total) add_value(row, *layout_->total, log_.total);
      if (layout_->it) add_value(row, *layout_->it, log_.it);
    });
    check(log_.seconds.size() > 1, "it needs two rows or more, each with a time and a power");
    // A log may have its newest row first.
    if (log_.seconds.back() < log_.seconds.front()) {
      check(numeric_times_ || log_.seconds.front() > day,
            "its times of day run backward; across midnight they need a date");
      for (std::vector<double>* column : {&log_.seconds, &log_.total.values, &log_.it.values})
        std::reverse(column->begin(), column->end());
    }
    if (numeric_times_ && !layout_->time.has_unit) require_times_are_seconds();
    const double start = log_.seconds[0];
    for (double& time : log_.seconds) time -= start;
    finish_series(log_.total, layout_->total);
    finish_series(log_.it, layout_->it);
    require_no_gap();
    check(!(log_.joules(log_.it) == 0), "'", log_.it.title, "' is 0 throughout");
    check(!(log_.pue() < 1), "'", log_.it.title, "' is more than '", log_.total.title,
          "', of which it is a part; check their order and their units");
    return std::move(log_);
  }

 private:
  static constexpr double day = 86400;  ///< seconds

  /// Throws an InputError about the file as a whole, unless `condition` holds.
  template <class... Pieces>
  void check(bool condition, const Pieces&... message) const {
    require(condition, table_.file(), ": ", message...);
  }

  /// Turns energies per interval into a running count, and checks the series.
  void finish_series(FacilityLog::Series& series,
                     const std::optional<LogLayout::Column>& column) const {
    if (!column) return;
    std::vector<double>& values = series.values;
    if (column->per_interval) std::partial_sum(values.begin(), values.end(), values.begin());
    check(!series.is_energy || std::is_sorted(values.begin(), values.end()), "'", series.title,
          "' falls somewhere, which a running count cannot");
    check(std::isfinite(log_.joules(series) + log_.seconds.back()), "'", series.title,
          "' or its times are too large to add up");
  }

  /// The times between rows, shortest first.
  std::vector<double> sorted_gaps() const {
    std::vector<double> all(log_.seconds.size());
    std::adjacent_difference(log_.seconds.begin(), log_.seconds.end(), all.begin());
    all.erase(all.begin());
    std::sort(all.begin(), all.end());
    return all;
  }

  /// Plain numbers with no unit are read as seconds. This throws an InputError if they could also
  /// be times of day (1130, 113000 or 11.30) or dates.
  void require_times_are_seconds() const {
    const std::vector<double>& times = log_.seconds;
    const auto is_clock = [&](double limit) {
      return std::all_of(times.begin(), times.end(), [&](double time) {
        return time >= 0 && time <= limit && time == std::floor(time) &&
               std::fmod(time, 100) < 60 && std::fmod(time, 10000) < 6000;
      });
    };
    const char* const remedy =
        "; put the unit in the header, as in 'time (s)', or give --time-unit";
    // From 1159 to 1200, a time of day jumps by 40 more than its minutes do.
    const std::vector<double> steps = sorted_gaps();
    const bool jumps = steps.back() == steps.front() + 40;
    const auto is_clock_with_point = [](double time) {
      const double minutes = 100 * (time - std::floor(time));
      return time >= 1 && time <= 24 && minutes < 59.5 &&
             std::abs(minutes - std::round(minutes)) < 1e-9;
    };
    check(!(is_clock(240000) && (times[0] >= 100 || zero_padded_ || jumps)) &&
              !(has_point_ && std::all_of(times.begin(), times.end(), is_clock_with_point)),
          "its times, from ", times[0],
          ", may be seconds or a clock's, as 1130 for 11:30. Write a clock's with colons", remedy);
    // A spreadsheet counts days from 1900, and may save a date as that number. The range is from
    // 1982 to 2119, with a median step of at most a day.
    check(times[0] < 3e4 || times[0] > 8e4 || steps[times.size() / 2 - 1] > 1, "its first time, ",
          times[0], ", may be a spreadsheet's date", remedy);
    check(times[0] < 19700101 || times[0] > 21001231, "its first time, ", times[0],
          ", may be a date, which needs dashes as in 2024-03-01", remedy);
  }

  /// Throws an InputError if two rows share a time, or are too far apart to interpolate.
  void require_no_gap() const {
    const std::vector<double> all = sorted_gaps();
    check(all[0] > 0,
          "rows share a time, so they may be of several devices; give one row for each time, "
          "with their sum");
    // Only a running count records what was used during a gap.
    const auto is_interpolated = [](const std::optional<LogLayout::Column>& column) {
      return column && (!column->is_energy || column->per_interval);
    };
    const double median = all[(all.size() - 1) / 2];
    check(!(is_interpolated(layout_->total) || is_interpolated(layout_->it)) ||
              all.back() <= options_.max_gap.value_or(10 * median),
          "it has a gap of ", rounded(all.back(), 4), " s, where rows are usually ",
          rounded(median, 4),
          " s apart. If they are all of one device, and none is missing that matters, raise "
          "--max-gap");
  }

  /// Throws an InputError if a column that may name a device returns to an earlier value: the rows
  /// then belong to several devices in turn.
  void require_one_device(const Cells& row) {
    for (const LogLayout::Column& column : layout_->devices) {
      if (column.position >= row.cells.size()) continue;
      auto& [seen, last] = devices_[column.position];
      const std::string& name = row.cells[column.position];
      table_.require(seen.insert(name).second || name == last,
                     "the rows are of several devices, with '", column.title, "' ", name, " and ",
                     last, "; give the rows of one, or one row for each time with their sum");
      last = name;
    }
  }

  /// Makes one cell of a date and a time that a blank has separated.
  static Cells with_dates_joined(Cells row) {
    for (std::size_t k = 0; row.separator == ' ' && k + 1 < row.cells.size(); ++k) {
      const std::string both = concat(row.cells[k], ' ', row.cells[k + 1]);
      if (!parse_timestamp(both) && lower_case(both) != "date time") continue;
      row.cells[k] = both;
      row.cells.erase(row.cells.begin() + static_cast<Index>(k--) + 1);
    }
    return row;
  }

  /// Without a header, a row starts with a time and has another number.
  static bool is_row(const Cells& line) {
    const std::vector<std::string> cells = with_dates_joined(line).cells;
    return starts_like_number(cells[0]) &&
           std::any_of(cells.begin() + 1, cells.end(), starts_like_number);
  }

  /// A header names a time, and is no title such as "Date: 2024-03-01".
  bool is_header(const PreambleLine& line) const {
    const std::vector<std::string>& cells = line.cells.cells;
    return cells.size() > 1 && !is_unit_line(line) && any_title(cells, &ColumnTitle::is_time) &&
           line.text.find(": ") == std::string_view::npos &&
           std::none_of(cells.begin(), cells.end(), [](const std::string& cell) {
             return parse_number(cell) || parse_timestamp(cell);
           });
  }

  /// Whether the line is under the header, and gives its units, as in "s,kW,kW".
  bool is_unit_line(const PreambleLine& line) const {
    const auto& header = table_.header;
    const auto is_unit = [](const auto& cell) {
      return cell.size() < 8 && ColumnTitle(cell).has_unit();
    };
    const std::vector<std::string>& cells = line.cells.cells;
    return header && line.number > header->number && !line.is_comment &&
           cells.size() == with_dates_joined(header->cells).cells.size() &&
           std::any_of(cells.begin(), cells.end(), is_unit);
  }

  /// The columns' titles, with any units from the line below them. If no header was recognised, the
  /// last line that could be one serves: a comment that names a time, or any line of several cells.
  std::vector<std::string> find_titles() {
    const std::vector<PreambleLine>& lines = table_.preamble;
    for (auto line = lines.rbegin(); !table_.header && line != lines.rend(); ++line) {
      const std::vector<std::string>& cells = line->cells.cells;
      if (cells.size() > 1 && (!line->is_comment || any_title(cells, &ColumnTitle::is_time)))
        table_.header = *line;
    }
    if (!table_.header) return {};
    std::vector<std::string> titles = with_dates_joined(table_.header->cells).cells;
    for (const PreambleLine& line : lines) {
      if (!is_unit_line(line)) continue;
      for (std::size_t k = 0; k < titles.size(); ++k) titles[k] += concat(' ', line.cells[k]);
    }
    return titles;
  }

  /// The time of a row, in seconds.
  double read_time(const Cells& row) {
    constexpr double min_unix_time = 1e8;   // above any date written as 20240301
    constexpr double max_unix_time = 1e11;  // a larger time is in milliseconds or less
    const LogLayout::Column& column = layout_->time;
    std::string time = table_.numeric_cell(row, column.position);
    if (layout_->date && !parse_number(time) && parse_timestamp(time).value_or(0) <= day)
      time = concat(row[*layout_->date], ' ', time);
    const std::optional<double> count = parse_number(time);
    zero_padded_ = zero_padded_ || (time.size() >= 4 && time[0] == '0' && time[1] != '.');
    has_point_ = has_point_ || (time.size() > 3 && time[time.size() - 3] == '.');
    const double seconds = count ? *count * column.scale : parse_timestamp(time).value_or(NAN);
    table_.require(std::isfinite(seconds), "the time is '", time.substr(0, 40),
                   "'; it must be a number, or as in 2024-03-01 12:00:00");
    if (count && !column.has_unit) {
      table_.require(
          *count > min_unix_time || !ColumnTitle(column.title).has({"date", "datetime"}),
          "the date is ", time,
          "; write it as in 2024-03-01, or put its unit in the header, as in 'date (days)'");
      table_.require(
          *count < max_unix_time, "the time is ", time,
          ", which is too large for seconds; put its unit in the header, as in 'time (ms)'");
    }
    if (log_.seconds.empty()) numeric_times_ = count.has_value();
    table_.require(numeric_times_ == count.has_value(), "the time is '", time,
                   "', which is not in the form of the rows above");
    const std::vector<double>& above = log_.seconds;
    table_.require(above.empty() || (seconds - above.back()) * (above.back() - above.front()) >= 0,
                   "the time, ", time,
                   ", is out of order; across midnight it needs a date, and across a change of the "
                   "clocks an offset");
    return seconds;
  }

  void add_value(const Cells& row, const LogLayout::Column& column, FacilityLog::Series& series) {
    std::string number = table_.numeric_cell(row, column.position);
    // A cell may repeat its column's unit, as in "70.5 W".
    const ColumnTitle unit(number.substr(std::min(number.rfind(' '), number.size())));
    if ((column.is_energy ? unit.in_joules() : unit.in_watts()) == column.scale)
      number.resize(number.rfind(' '));
    const double value = parse_number(number).value_or(NAN);
    table_.require(value >= 0 && std::isfinite(value), "'", column.title, "' is '",
                   row[column.position].substr(0, 40), "'; it must be a number from 0 up");
    series.title = column.title;
    series.is_energy = column.is_energy;
    series.values.push_back(value * column.scale);
  }

  TableReader table_;
  LogColumns options_;
  std::optional<LogLayout> layout_;
  bool numeric_times_ = false;  ///< the times are plain numbers, and not timestamps
  bool zero_padded_ = false;    ///< some time is written as in 0015
  bool has_point_ = false;      ///< some time is written as in 11.30
  /// By the position of each column that may name a device: its values so far and the last.
  std::map<std::size_t, std::pair<std::set<std::string>, std::string>> devices_;
  FacilityLog log_;
};

}  // namespace detail

/// Reads a table with a column of times, and the power or energy of the facility, of its IT
/// equipment, or of both.
///
/// Columns and units are found from the header, unless `columns` gives them. Throws an InputError
/// with the file, the line and the cause if the log is ambiguous, has a gap, or has fewer than two
/// rows.
inline FacilityLog read_facility_log(const std::filesystem::path& file,
                                     const LogColumns& columns = {}) {
  return detail::LogReader(file.string(), read_text(file), columns).read();
}

}  // namespace ergodyn
