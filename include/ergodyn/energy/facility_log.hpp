// The energy that a facility's meter has logged, and its power usage effectiveness.
#pragma once

#include <ergodyn/energy/log_columns.hpp>
#include <ergodyn/io/detail/decimals.hpp>
#include <ergodyn/io/detail/timestamp.hpp>

#include <numeric>
#include <set>
#include <utility>

namespace ergodyn {

struct FacilityLog {
  /// The readings of one column.
  struct Series {
    std::string title{};
    bool counts = false;           ///< whether they are joules so far, and not watts
    std::vector<double> values{};  ///< empty if the log has no such column
  };

  std::vector<double> seconds{};  ///< from the first row
  Series total{};
  Series it{};

  /// Power is taken as linear between rows.
  double joules(const Series& series, std::size_t first, std::size_t last) const {
    if (series.values.empty()) return NAN;
    if (series.counts) return series.values[last] - series.values[first];
    double sum = 0;
    for (std::size_t k = first; k < last; ++k)
      sum += (seconds[k + 1] - seconds[k]) * (series.values[k] + series.values[k + 1]) / 2;
    return sum;
  }
  double joules(const Series& series) const { return joules(series, 0, seconds.size() - 1); }

  /// The total over that of the IT equipment; NaN without both.
  double pue() const { return joules(total) / joules(it); }
};

namespace detail {

class LogReader {
 public:
  LogReader(std::string file, const LogColumns& wanted) : file_(std::move(file)), wanted_(wanted) {}

  void read_line(std::size_t number, std::string_view line) {
    where_ = concat(file_, ", line ", number, ": ");
    const TableLine parts(headed_ ? line : trimmed(line));
    if (!parts.remark.empty() && !layout_ && !headed_) consider_header(parts.remark, false);
    const Cells row = cells_of(parts.text, titles_.size());
    if (row.cells.empty()) return;
    if (!layout_) {
      const auto values = std::count_if(row.cells.begin(), row.cells.end(), starts_like_number);
      if (values == 0 || (!headed_ && (values == 1 || !starts_like_number(row.cells[0]))))
        return consider_header(line, true);
      layout_ = LogLayout::of(titles_, row.cells.size(), wanted_, where_);
    }
    take(row);
  }

  FacilityLog finish() && {
    require(log_.seconds.size() > 1, file_,
            ": it needs two rows or more, each with a time and a power");
    decimals_.require_one_mark(file_);
    if (log_.seconds.back() < log_.seconds.front()) {
      require(*counted_ || log_.seconds.front() > 86400, file_,
              ": its times of day run backward; across midnight they need a date");
      for (std::vector<double>* column : {&log_.seconds, &log_.total.values, &log_.it.values})
        std::reverse(column->begin(), column->end());
    }
    if (*counted_ && !layout_->time.has_unit) require_seconds();
    const double start = log_.seconds[0];
    for (double& time : log_.seconds) time -= start;
    finish(log_.total, layout_->total);
    finish(log_.it, layout_->it);
    require_even_rows();
    require(!(log_.joules(log_.it) == 0), file_, ": '", log_.it.title, "' is 0 throughout");
    require(!(log_.pue() < 1), file_, ": '", log_.it.title, "' is more than '", log_.total.title,
            "', of which it is a part; check their order and their units");
    return std::move(log_);
  }

 private:
  void finish(FacilityLog::Series& series, const std::optional<LogLayout::Column>& column) const {
    if (!column) return;
    std::vector<double>& values = series.values;
    if (column->per_interval) std::partial_sum(values.begin(), values.end(), values.begin());
    require(!series.counts || std::is_sorted(values.begin(), values.end()), file_, ": '",
            series.title, "' falls somewhere, which a running count cannot");
    require(std::isfinite(log_.joules(series) + log_.seconds.back()), file_, ": '", series.title,
            "' or its times are too large to add up");
  }

  /// The times between rows, shortest first.
  std::vector<double> gaps() const {
    std::vector<double> all(log_.seconds.size());
    std::adjacent_difference(log_.seconds.begin(), log_.seconds.end(), all.begin());
    all.erase(all.begin());
    std::sort(all.begin(), all.end());
    return all;
  }

  /// Plain numbers with no unit are seconds, unless they could be a clock's or a calendar's.
  void require_seconds() const {
    const std::vector<double>& times = log_.seconds;
    const auto is_clock = [&](double limit) {
      return std::all_of(times.begin(), times.end(), [&](double time) {
        return time >= 0 && time <= limit && time == std::floor(time) &&
               std::fmod(time, 100) < 60 && std::fmod(time, 10000) < 6000;
      });
    };
    const char* const remedy =
        "; put the unit in the header, as in 'time (s)', or give --time-unit";
    // Past a full hour a clock's number jumps by 40 more than its minutes do.
    const std::vector<double> steps = gaps();
    const bool jumps = steps.back() == steps.front() + 40;
    const auto is_pointed_clock = [](double time) {
      const double minutes = 100 * (time - std::floor(time));
      return time >= 1 && time <= 24 && minutes < 59.5 &&
             std::abs(minutes - std::round(minutes)) < 1e-9;
    };
    require(!(is_clock(240000) && (times[0] >= 100 || zero_padded_ || jumps)) &&
                !(has_point_ && std::all_of(times.begin(), times.end(), is_pointed_clock)),
            file_, ": its times, from ", times[0],
            ", may be seconds or a clock's, as 1130 for 11:30. Write a clock's with colons",
            remedy);
    // A spreadsheet counts days from 1900, and may save a date as that number.
    require(times[0] < 3e4 || times[0] > 8e4 || steps[times.size() / 2 - 1] > 1, file_,
            ": its first time, ", times[0], ", may be a spreadsheet's date", remedy);
    require(times[0] < 19700101 || times[0] > 21001231, file_, ": its first time, ", times[0],
            ", may be a date, which needs dashes as in 2024-03-01", remedy);
  }

  void require_even_rows() const {
    const std::vector<double> all = gaps();
    require(all[0] > 0, file_,
            ": rows share a time, so they may be of several devices; give one row for each time, "
            "with their sum");
    // A running count alone knows what was used in a gap.
    const auto has_gaps = [](const std::optional<LogLayout::Column>& column) {
      return column && (!column->is_energy || column->per_interval);
    };
    const double usual = all[(all.size() - 1) / 2];
    require(!(has_gaps(layout_->total) || has_gaps(layout_->it)) ||
                all.back() <= wanted_.max_gap.value_or(10 * usual),
            file_, ": it has a gap of ", rounded(all.back(), 4), " s, where rows are usually ",
            rounded(usual, 4),
            " s apart. If they are all of one device, and none is missing that matters, raise "
            "--max-gap");
  }

  /// Refuses a column whose value changes and then comes back, as when devices take turns.
  void require_one_device(const Cells& row) {
    devices_.resize(layout_->devices.size());
    for (std::size_t k = 0; k < devices_.size(); ++k) {
      const LogLayout::Column& column = layout_->devices[k];
      if (column.place >= row.cells.size()) continue;
      auto& [seen, last] = devices_[k];
      const std::string& name = row.cells[column.place];
      require(seen.insert(name).second || name == last, where_,
              "the rows are of several devices, with '", column.title, "' ", name, " and ", last,
              "; give the rows of one, or one row for each time with their sum");
      last = name;
    }
  }

  /// A date and its time are one cell, if only a blank is between them.
  static Cells cells_of(std::string_view line, std::size_t most) {
    Cells row = is_tabbed(line) ? Cells::between_tabs(line, most) : Cells(line);
    for (std::size_t k = 0; row.separator == ' ' && k + 1 < row.cells.size(); ++k) {
      const std::string both = concat(row.cells[k], ' ', row.cells[k + 1]);
      if (!parse_timestamp(both) && lower_case(both) != "date time") continue;
      row.cells[k] = both;
      row.cells.erase(row.cells.begin() + static_cast<Index>(k--) + 1);
    }
    return row;
  }

  /// The last line that names a time is the header. One of units may follow it.
  void consider_header(std::string_view line, bool binding) {
    const std::vector<std::string> cells = cells_of(line, headed_ ? titles_.size() : 0).cells;
    if (headed_ && cells.size() == titles_.size() &&
        std::any_of(cells.begin(), cells.end(), LogLayout::is_power_unit)) {
      for (std::size_t k = 0; k < cells.size(); ++k) titles_[k] += concat(' ', cells[k]);
    } else if (cells.size() > 1 && (binding || LogLayout::names_time(cells))) {
      if (headed_ && !LogLayout::names_time(cells)) return;
      titles_ = cells;
      headed_ = binding && LogLayout::names_time(cells) &&
                line.find(": ") == std::string_view::npos &&
                std::none_of(cells.begin(), cells.end(), [](const std::string& cell) {
                  return parse_number(cell) || parse_timestamp(cell);
                });
    }
  }

  void take(const Cells& row) {
    require(row.cells.size() <= layout_->width, where_, "it has ", row.cells.size(),
            " values, not ", layout_->width);
    const auto cell = [&](std::size_t place) {
      return place < row.cells.size() ? row.cells[place] : std::string();
    };
    require_one_device(row);
    std::string time = decimals_.with_point(cell(layout_->time.place), row.separator);
    if (layout_->date && !parse_number(time) && parse_timestamp(time).value_or(0) <= 86400)
      time = concat(cell(*layout_->date), ' ', time);
    const std::optional<double> count = parse_number(time);
    zero_padded_ = zero_padded_ || (time.size() >= 4 && time[0] == '0' && time[1] != '.');
    has_point_ = has_point_ || (time.size() > 3 && time[time.size() - 3] == '.');
    const double seconds =
        count ? *count * layout_->time.scale : parse_timestamp(time).value_or(NAN);
    require(std::isfinite(seconds), where_, "the time is '", time.substr(0, 40),
            "'; it must be a number, or as in 2024-03-01 12:00:00");
    require(!count || layout_->time.has_unit || *count > 1e8 ||
                !Title(layout_->time.title).has({"date", "datetime"}),
            where_, "the date is ", time,
            "; write it as in 2024-03-01, or put its unit in the header, as in 'date (days)'");
    require(!count || *count < 1e11 || layout_->time.has_unit, where_, "the time is ", time,
            ", which is too large for seconds; put its unit in the header, as in 'time (ms)'");
    require(
        std::exchange(counted_, count.has_value()).value_or(count.has_value()) == count.has_value(),
        where_, "the time is '", time, "', which is not in the form of the rows above");
    if (!log_.seconds.empty())
      require((seconds - log_.seconds.back()) * (log_.seconds.back() - log_.seconds.front()) >= 0,
              where_, "the time, ", time,
              ", is out of order; across midnight it needs a date, and across a change of the "
              "clocks an offset");
    log_.seconds.push_back(seconds);
    for (const auto& [column, series] :
         {std::pair(&layout_->total, &log_.total), std::pair(&layout_->it, &log_.it)}) {
      if (!*column) continue;
      const LogLayout::Column& from = **column;
      std::string number = decimals_.with_point(cell(from.place), row.separator);
      const Title unit(
          number.substr(std::min(number.rfind(' '), number.size())));  // as in "70.5 W"
      if ((from.is_energy ? unit.in_joules() : unit.in_watts()) == from.scale)
        number.resize(number.rfind(' '));
      const double value = parse_number(number).value_or(NAN);
      require(value >= 0 && std::isfinite(value), where_, "'", from.title, "' is '",
              cell(from.place).substr(0, 40), "'; it must be a number from 0 up");
      series->title = from.title;
      series->counts = from.is_energy;
      series->values.push_back(value * from.scale);
    }
  }

  std::string file_;
  LogColumns wanted_;
  std::string where_;
  std::vector<std::string> titles_;
  bool headed_ = false;
  std::optional<LogLayout> layout_;
  std::optional<bool> counted_;  ///< whether times are plain numbers
  bool zero_padded_ = false;     ///< whether a time is written as 0015
  bool has_point_ = false;       ///< or as 11.30
  /// For each column that may name a device, its values so far and the last.
  std::vector<std::pair<std::set<std::string>, std::string>> devices_;
  Decimals decimals_;
  FacilityLog log_;
};

}  // namespace detail

/// A table with a time, and the power or the energy of the whole, of its IT equipment, or
/// of both. What is ambiguous is refused with file, line and cause.
inline FacilityLog read_facility_log(const std::filesystem::path& file,
                                     const LogColumns& columns = {}) {
  detail::LogReader reader(file.string(), columns);
  detail::for_each_line(read_text(file), [&](std::size_t number, std::string_view line) {
    reader.read_line(number, line);
  });
  return std::move(reader).finish();
}

}  // namespace ergodyn
