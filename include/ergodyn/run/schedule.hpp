// Schedule: a parameter that changes during a run, such as the temperature of a quench. It is a
// function of the step alone, so a run that resumes goes on with it from where it stopped.
#pragma once

#include <ergodyn/run/parameter.hpp>

namespace ergodyn {

/// A piecewise linear function of the step. It is constant before its first point and after its
/// last. Two points at the same step make a jump, and that step has the later value.
class Schedule {
 public:
  /// A corner of the function.
  struct Point {
    Index step;    ///< from 0 to 2⁴⁸
    double value;  ///< finite
  };

  /// An empty schedule, which stands for none.
  Schedule() = default;

  /// Throws an InputError, which starts with `name`, unless the points are valid and in order.
  explicit Schedule(std::vector<Point> points, std::string_view name = "the schedule")
      : points_(std::move(points)) {
    for (std::size_t i = 0; i < points_.size(); ++i) {
      const auto [step, value] = points_[i];
      require_within<Index>(concat("a step of ", name), step, 0, Index{1} << 48);
      require(math::is_finite(value), name, " has the value ", value, "; it must be finite");
      require(i == 0 || step >= points_[i - 1].step, name, " has step ", step, " after step ",
              i == 0 ? 0 : points_[i - 1].step, "; give the steps in order");
      require(i < 2 || step > points_[i - 2].step, name, " has three values at step ", step);
    }
  }

  /// Reads `STEP:VALUE,STEP:VALUE,...`. An empty text gives an empty schedule. Throws an
  /// InputError, which starts with `name`, on any other text.
  static Schedule parse(std::string_view text, std::string_view name = "the schedule") {
    std::vector<Point> points;
    if (trimmed(text).empty()) return {};
    for (const std::string_view point : split(text, ',')) {
      const std::vector<std::string_view> parts = split(point, ':');
      require(parts.size() == 2, name, " has '", point, "'; write STEP:VALUE,STEP:VALUE,...");
      points.push_back({parse_count(concat("a step of ", name), trimmed(parts[0])),
                        parse_finite(concat("a value of ", name), trimmed(parts[1]))});
    }
    return Schedule(std::move(points), name);
  }

  /// The text that `parse` reads.
  std::string text() const {
    std::string all;
    for (const auto [step, value] : points_)
      all += concat(all.empty() ? "" : ",", step, ':', value);
    return all;
  }

  /// Whether there are no points.
  bool empty() const { return points_.empty(); }
  /// The points, in order.
  const std::vector<Point>& points() const { return points_; }

  /// The value at a step, or `otherwise` if the schedule is empty. A model takes the step from n to
  /// n + 1 with the value at n.
  double at(Index step, double otherwise = unknown) const {
    return empty() ? otherwise : interpolate(points_.data(), std::ssize(points_), step);
  }

  /// The value at a step, from a copy of points(), of which there must be at least one. A kernel
  /// may call it.
  KOKKOS_FUNCTION static double interpolate(const Point* points, Index count, Index step) {
    Index next = 0;  // the first point after the step
    for (Index end = count; next < end;) {
      const Index middle = (next + end) / 2;
      step < points[middle].step ? end = middle : next = middle + 1;
    }
    if (next == 0) return points[0].value;
    const Point last = points[next - 1];
    if (next == count) return last.value;
    const double share =
        static_cast<double>(step - last.step) / static_cast<double>(points[next].step - last.step);
    return math::fma(share, points[next].value - last.value, last.value);
  }

 private:
  std::vector<Point> points_;
};

/// Lets a Schedule be a Parameter, and so a driver's flag.
template <>
struct ParameterText<Schedule> {
  static constexpr ParameterKind kind = ParameterKind::word;  ///< any text
  /// Returns Schedule::text.
  static std::string format(const Schedule& value) { return value.text(); }
  /// Returns Schedule::parse.
  static Schedule parse(std::string_view name, std::string_view text) {
    return Schedule::parse(text, name);
  }
};

}  // namespace ergodyn
