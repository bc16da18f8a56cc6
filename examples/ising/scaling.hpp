// The results of an Ising scan over sizes and temperatures: `critical_temperature` and `nu`. This
// file picks the points that share a transition and reads their series, for `critical_point`.
// It uses only what the points have stored, so a resumed scan gives what an unbroken one does.
#pragma once

#include <ergodyn/analysis/scaling.hpp>
#include <ergodyn/run/read_series.hpp>
#include <ergodyn/run/scan_models.hpp>

namespace ergodyn::ising_scaling {

/// One point of the scan.
class Point {
 public:
  Point(const ScanPoint& point, const Report& report) : point_(&point), report_(&report) {}

  std::vector<Index> sides() const { return point_->at("size").sides(); }
  Index shortest_side() const {
    const std::vector<Index> all = sides();
    return *std::min_element(all.begin(), all.end());
  }
  double coupling() const { return (*point_)["coupling"]; }
  double field() const { return (*point_)["field"]; }
  /// T/|J|, on which alone the spins depend if there is no field.
  double reduced_temperature() const { return (*point_)["temperature"] / std::abs(coupling()); }

  /// A parameter of the run as text, or "" if it is not recorded.
  std::string parameter(std::string_view name) const {
    for (const auto& [key, value] : report_->description.parameters) {
      if (key != name) continue;
      std::string text = value.text();
      std::erase(text, '"');
      return text;
    }
    return "";
  }
  Index count(std::string_view name) const { return parse_count(name, parameter(name)); }

  bool is_disordered() const {
    return std::any_of(report_->results.begin(), report_->results.end(),
                       [](const Result& result) { return result.name == "overlap_binder"; });
  }

  /// The Binder cumulant of the order parameter, as 1 − ⟨m⁴⟩/(3⟨m²⟩²).
  Estimate cumulant() const {
    if (!is_disordered()) return (*report_)[coupling() < 0 ? "staggered_binder" : "binder"];
    return (*report_)["overlap_binder"];
  }

  /// Whether so many bonds of a two-dimensional lattice are frustrated that it orders only at
  /// T = 0. The cumulants of small sizes can cross nonetheless.
  bool is_planar_glass() const {
    if (!is_disordered() || sides().size() != 2) return false;
    const double share = parse_number(parameter("negative_share")).value_or(0.5);
    const double negative = coupling() < 0 ? 1 - share : share;
    // The shares of negative bonds at which the order of the two lattices ends.
    if (parameter("geometry") == "triangular") return negative > 0.165;
    return std::min(negative, 1 - negative) > 0.11;
  }

  /// The standard deviation of H/|J|.
  double energy_spread() const {
    return reduced_temperature() * std::sqrt(sites() * (*report_)["specific_heat"].value);
  }

  /// The histogram of the series after the warm-up; none if the series is too short.
  std::optional<EnergyHistogram> histogram(const ScanReport& scan) const {
    // More rows than this add little, since the corrections to scaling then dominate the errors.
    constexpr double max_rows = 1e6;
    const Index every = count("measure_every");
    const Index warmup = count("warmup");
    const double rows = static_cast<double>(report_->step - warmup) / static_cast<double>(every) *
                        parse_number(parameter("replicas")).value_or(1);
    const auto stride = static_cast<Index>(std::ceil(std::max(1.0, rows / max_rows)));
    const char* const order = coupling() < 0 ? "staggered_magnetization" : "magnetization";
    std::vector<std::vector<double>> series =
        read_series(scan.folder_of(*point_), {"energy", order}, warmup, every * stride);
    if (series[0].size() < EnergyHistogram::blocks) return {};
    const double scale = sites() / std::abs(coupling());
    for (double& energy : series[0]) energy *= scale;
    return BinderRun::from_series(reduced_temperature(), series[0], series[1]).histogram;
  }

 private:
  double sites() const { return (*point_)["size"]; }

  const ScanPoint* point_;
  const Report* report_;
};

/// The different values of `of(point)`.
template <class Function>
auto distinct(const std::vector<Point>& points, const Function& of) {
  std::set<std::invoke_result_t<Function, Point>> values;
  for (const Point& point : points) values.insert(std::invoke(of, point));
  return values;
}

/// Keeps the points that share one transition, and says in `notes` which ones it has left out.
/// Throws an InputError with the reason if no two sizes remain.
inline void select(std::vector<Point>& points, std::vector<std::string>& notes) {
  const auto leave_out = [&](const char* which, const char* reason, const auto& is_unfit) {
    if (std::erase_if(points, is_unfit) > 0) notes.emplace_back(which);
    require(distinct(points, &Point::sides).size() > 1, reason);
  };
  const Point any = points[0];
  require(any.parameter("temperature_schedule").empty() && any.parameter("field_schedule").empty(),
          "a run with a schedule is not in equilibrium; scan without one");
  constexpr double min_samples = 8;
  require(!any.is_disordered() || parse_number(any.parameter("samples")).value_or(1) >= min_samples,
          "each size has bonds of its own, so a crossing needs an average over them; give at least "
          "8 samples");
  require(distinct(points, [](const Point& point) { return point.sides().size(); }).size() == 1,
          "the sizes differ in their dimension; scan each dimension alone");
  require(any.sides().size() > 1,
          "a chain orders only at T = 0; for square lattices, write sizes such as 16x16");
  const auto shape = [](const Point& point) {
    std::multiset<double> ratios;
    for (const Index side : point.sides())
      ratios.insert(static_cast<double>(side) / static_cast<double>(point.shortest_side()));
    return ratios;
  };
  require(distinct(points, shape).size() == 1,
          "the sizes differ in shape; give them all the same ratios of sides");

  leave_out("sides below 4", "it takes two sizes whose sides are at least 4; add larger sizes",
            [](const Point& point) { return point.shortest_side() < 4; });
  leave_out("J = 0", "spins with no coupling do not order; give a coupling",
            [](const Point& point) { return point.coupling() == 0; });
  if (any.parameter("geometry") == "triangular" && !any.is_disordered())
    leave_out("J < 0",
              "the triangular antiferromagnet is frustrated, and has no staggered order; give a "
              "positive coupling",
              [](const Point& point) { return point.coupling() < 0; });
  leave_out("frustrated bonds",
            "a spin glass in two dimensions orders only at T = 0; scan cubic sizes, or fewer "
            "negative bonds",
            [](const Point& point) { return point.is_planar_glass(); });
  // Staggered order survives a field, which only lowers its Tc.
  const bool one_antiferromagnet = any.coupling() < 0 && !any.is_disordered() &&
                                   distinct(points, &Point::coupling).size() == 1 &&
                                   distinct(points, &Point::field).size() == 1;
  if (!one_antiferromagnet)
    leave_out("a field",
              "a field removes the transition, or moves that of an antiferromagnet; scan at field "
              "0, or one antiferromagnet in one field",
              [](const Point& point) { return point.field() != 0; });
}

/// The expected corrections to scaling. The factors are from runs at the known Tc.
inline ScalingCorrections corrections_of(const Point& point) {
  const std::size_t dimensions = point.sides().size();
  ScalingCorrections corrections;
  if (dimensions == 4) corrections = {2, 2};  // they fall only as powers of ln L
  if (point.is_disordered()) corrections = {2, 4};
  if (point.parameter("boundary") == "open") {
    corrections.cumulant *= dimensions == 2 ? 1 : 1.5;
    corrections.slope *= dimensions == 2 ? 2 : 7;
  }
  return corrections;
}

/// The points of one size, by T/|J|.
using Ladder = std::map<double, Point>;

/// Gives histograms to the runs that can have weight at the temperature `crossing`.
inline void add_histograms(BinderCurve& curve, const Ladder& ladder, double crossing,
                           const ScanReport& scan) {
  constexpr std::size_t min_runs = 4;
  constexpr std::size_t max_runs = 64;
  constexpr double max_deviations = 6;            // by which the mean energy would have to shift
  std::multimap<double, BinderRun*> by_distance;  // in 1/T
  for (BinderRun& run : curve.runs)
    by_distance.emplace(std::abs(1 / run.temperature - 1 / crossing), &run);
  std::size_t nearer = 0;
  for (const auto& [distance, run] : by_distance) {
    const Point& point = ladder.at(run->temperature);
    if (nearer < min_runs || distance * point.energy_spread() < max_deviations)
      run->histogram = point.histogram(scan);
    if (++nearer == max_runs) break;
  }
}

/// The critical point in T/|J|.
inline CriticalPoint analyse(const std::vector<Point>& points, const ScanReport& scan) {
  // A curve has one run at each T/|J|, so of the points that share one, only the first counts.
  std::map<double, Ladder> ladders;
  for (const Point& point : points)
    ladders[static_cast<double>(point.shortest_side())].emplace(point.reduced_temperature(), point);
  std::vector<BinderCurve> curves;
  for (const auto& [size, ladder] : ladders) {
    curves.push_back({size});
    for (const auto& [temperature, point] : ladder)
      curves.back().runs.push_back({temperature, point.cumulant()});
  }
  // The series of a glass lack the overlap, and thinned ones lack most measurements.
  const bool reweight =
      !points[0].is_disordered() && points[0].parameter("rows_per_decade").empty();
  const double crossing = rough_crossing(curves);
  if (reweight && !std::isnan(crossing)) {
    for (BinderCurve& curve : curves) add_histograms(curve, ladders[curve.size], crossing, scan);
  }
  CriticalPoint found = critical_point(std::move(curves), corrections_of(points[0]));
  if (points[0].is_disordered() && !found.reason.empty())
    found.reason += ". With disorder, the errors fall mainly with more samples";
  return found;
}

/// The function for ScanModels::analyse. It adds nothing unless the scan varies the size, and also
/// the temperature or the coupling.
inline void add_results(ScanReport& scan) {
  std::vector<Point> points;
  std::set<std::pair<double, double>> conditions;
  for (const auto& [point, report] : scan.points) {
    points.emplace_back(point, report);
    conditions.emplace(point["temperature"], point["coupling"]);
  }
  if (distinct(points, &Point::sides).size() < 2 || conditions.size() < 2) return;

  CriticalPoint found;
  std::vector<std::string> left_out;
  try {
    select(points, left_out);
    found = analyse(points, scan);
  } catch (const InputError& error) {
    found.reason = error.what();
  }
  const auto add = [&](const char* name, Estimate estimate, double scale = 1) {
    estimate.value *= scale;
    estimate.error *= scale;
    scan.total.results.push_back(
        {name, estimate, true, unknown, estimate.reliable ? "" : found.reason});
  };
  const std::set<double> strengths =
      distinct(points, [](const Point& point) { return std::abs(point.coupling()); });
  add("critical_temperature", found.temperature, strengths.empty() ? 1 : *strengths.begin());
  if (strengths.size() > 1 && !found.sizes.empty()) {
    scan.total.results.back().withhold(
        "it is proportional to |J|, which the scan varies; see critical_temperature_over_coupling");
    add("critical_temperature_over_coupling", found.temperature);
  }
  add("nu", found.nu);

  if (found.sizes.empty()) return;
  for (const Index side : distinct(points, &Point::shortest_side)) {
    if (std::count(found.sizes.begin(), found.sizes.end(), static_cast<double>(side)) == 0)
      left_out.push_back(concat("side ", side, " (add temperatures near the crossing)"));
  }
  if (left_out.empty()) return;
  std::string& note = scan.total.description.note;
  note = concat("the finite-size scaling leaves out the points with ",
                join(left_out, ", and with "), note.empty() ? "" : ". Also, ", note);
}

}  // namespace ergodyn::ising_scaling
