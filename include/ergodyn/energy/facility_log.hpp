// The energy that a facility's meter has logged, and its power usage effectiveness.
#pragma once

#include <ergodyn/energy/log_columns.hpp>
#include <ergodyn/io/decimals.hpp>
#include <ergodyn/io/timestamp.hpp>

#include <numeric>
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
  std::vector<std::string> doubts{};  ///< what was assumed, or may spoil the result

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
      layout_ = LogLayout::of(titles_, row.cells.size(), wanted_, where_, log_.doubts);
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
    const double start = log_.seconds[0];
    for (double& time : log_.seconds) time -= start;
    require(log_.seconds.back() > 0, file_, ": all its rows have the same time");
    for (const FacilityLog::Series* series : {&log_.total, &log_.it}) {
      require(!series->counts || std::is_sorted(series->values.begin(), series->values.end()),
              file_, ": '", series->title,
              "' falls somewhere; a column of energy must be the meter's running count");
      require(series->values.empty() || std::isfinite(log_.joules(*series) + log_.seconds.back()),
              file_, ": '", series->title, "' or its times are too large to add up");
    }
    require(!(log_.joules(log_.it) == 0), file_, ": '", log_.it.title, "' is 0 throughout");
    require(!(log_.pue() < 1), file_, ": '", log_.it.title, "' is more than '", log_.total.title,
            "', of which it is a part; check their order and their units");
    std::vector<double> gaps(log_.seconds.size());
    std::adjacent_difference(log_.seconds.begin(), log_.seconds.end(), gaps.begin());
    if (std::erase(gaps, 0.0) > 1)
      log_.doubts.emplace_back(
          "rows share a time, and are read as of one meter; if they are of several, add them up "
          "first");
    if (log_.pue() > 3)
      log_.doubts.emplace_back(
          "the total is over three times the IT equipment's; check their units");
    std::sort(gaps.begin(), gaps.end());
    // A spreadsheet counts days from 1900, and may save a date as that number.
    require(!*counted_ || layout_->time.has_unit || start < 3e4 || start > 8e4 ||
                gaps[gaps.size() / 2] >= 1,
            file_, ": its first time, ", start,
            ", may be a spreadsheet's date; put the unit in the header, as in 'time (days)' or "
            "'time (s)'");
    if (gaps.back() > 10 * gaps[gaps.size() / 2])
      log_.doubts.push_back(concat("the log has a gap of ", rounded(gaps.back(), 4),
                                   " s, over which the power is interpolated"));
    return std::move(log_);
  }

 private:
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
    std::string time = decimals_.with_point(cell(layout_->time.place), row.separator);
    if (layout_->date && !parse_number(time) && parse_timestamp(time).value_or(0) <= 86400)
      time = concat(cell(*layout_->date), ' ', time);
    const std::optional<double> count = parse_number(time);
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
      if ((from.counts ? unit.in_joules() : unit.in_watts()) == from.scale)
        number.resize(number.rfind(' '));
      const double value = parse_number(number).value_or(NAN);
      require(value >= 0 && std::isfinite(value), where_, "'", from.title, "' is '",
              cell(from.place).substr(0, 40), "'; it must be a number from 0 up");
      series->title = from.title;
      series->counts = from.counts;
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
  Decimals decimals_;
  FacilityLog log_;
};

}  // namespace detail

/// A table with a time, and the power or the running energy of the whole, of its IT equipment, or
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
