// The input of ergodyn-seismic. Scene reads the velocity model, the sources and the stations from
// the flags and the files that they name, and gives the input of each point of a scan.
#pragma once

#include "flag_values.hpp"

namespace seismic_example {

/// The input of one run.
struct SeismicCase {
  SeismicParameters parameters;
  Earth earth;
  std::shared_ptr<const Sources> sources;  ///< shared, since a rupture may be large
  SeismicOutput output;
};

/// Holds the input that all points of a scan share, and makes the sources of each point. Its scan
/// axes are the spacing, the pulse width, and for a fault the rupture speed and the hypocentre.
class Scene {
 public:
  Scene(const Flags& flags, const Context& context)
      : flags_(flags), context_(context), base_{parameters_of(flags, context), {}, {}, {}} {
    require_effect(flags);
    if (flags.given("reference")) {
      const Row row = one_row(flags, "reference", 2);
      reference_ = Geographic{row[0], row[1]};
      require(reference_->problem().empty(), "in reference, ", reference_->problem());
    }
    read_earth_model();
    axes_ = scan_axes(base_.parameters, flags);
    const bool file = flags.given("source");
    if (flags.given("pulse-width") || !file)
      axes_.push_back(ScanAxis::parse("pulse_width", flags.text("pulse-width")));
    if (file) read_source_file();
    if (flags.given("fault")) read_fault();
    read_stations_of_flags();
    if (flags.given("max-frequency")) fit_grid();
    read_output();
  }

  const std::vector<ScanAxis>& axes() const { return axes_; }
  const Vector3& size() const { return base_.parameters.size; }
  /// The flags that --max-frequency has derived, as they would be typed, each after a blank.
  const std::string& derived_flags() const { return derived_flags_; }

  /// The input at one point of the scan.
  SeismicCase at(const ScanPoint& point) const {
    SeismicCase run = base_;
    run.parameters = at_point(run.parameters, point);
    if (run.sources) return run;
    if (flags_.given("source")) {
      use_file(run, source_file(point["pulse_width"]));
    } else {
      Sources sources = sources_at(point);
      run.output.event = SeismicEvent{sources.hypocentre()};
      run.sources = placed(std::move(sources));
    }
    return run;
  }

 private:
  void read_earth_model() {
    std::optional<Geographic> reference = reference_;
    // The model and the topography need the first source's location, and an SRF file may need the
    // model's rigidity. So the sources are read once beforehand, in any rock.
    if (!reference && flags_.given("source") &&
        (flags_.given("topography") ||
         (flags_.given("model") && is_geographic_model(flags_.text("model"))))) {
      const auto any_rock = [](const Vector3&) { return Rock{6000, 3464, 2700}; };
      reference =
          read_sources(flags_.text("source"), {.pulse_width = 1, .rock_at = any_rock}).reference;
    }
    base_.earth = earth_of(flags_, reference);
  }

  /// Returns the position that lies `at[2]` below the ground, which is `at` without a topography.
  Vector3 below_ground(const std::string& what, Vector3 at) const {
    const std::optional<Topography>& topography = base_.earth.topography;
    if (!topography) return at;
    require(at[2] >= 0, what, " has the depth ", at[2],
            "; with --topography, depths count down from the ground");
    at[2] += topography->ground(at[0], at[1]);
    return at;
  }

  /// The position of a source whose depth is as the input gives it.
  Vector3 source_position(const Vector3& at) const {
    return flags_.text("source-depths") == "ground" ? below_ground("a source", at) : at;
  }

  std::shared_ptr<const Sources> placed(Sources sources) const {
    for (std::size_t k = 0; base_.earth.topography && k < sources.points.size(); ++k)
      sources.points[k].at = source_position(sources.points[k].at);
    return std::make_shared<const Sources>(std::move(sources));
  }

  /// The material at such a source, whose rigidity turns its slip into a moment.
  Rock rock_at_source(Vector3 at) const {
    if (!base_.earth.topography) return base_.earth.rock_at(at);
    at = source_position(at);
    return base_.earth.rock_at({at[0], at[1], std::max(at[2], base_.earth.low[2])});
  }

  /// The depth of the first solid below (x, y), in a velocity model that may have water on top.
  double solid_surface(double x, double y) const {
    constexpr double deepest_sea = 12e3;
    constexpr double step = 1;
    double z = 0;
    while (z < deepest_sea && base_.earth.rock_at({x, y, z}).vs == 0) z += step;
    return z < deepest_sea ? z : 0;
  }

  /// Whether a position is in the model, whose top a topography replaces.
  bool contains(const Vector3& at) const {
    const SeismicParameters& parameters = base_.parameters;
    const double z = flags_.given("topography") ? std::max(at[2], parameters.origin[2]) : at[2];
    return parameters.contains({at[0], at[1], z});
  }

  /// Whether --max-frequency derives the box, which then holds all the sources.
  bool derives_box() const {
    return flags_.given("max-frequency") && !(flags_.given("origin") && flags_.given("size"));
  }

  /// Derives the flags of the grid that are not given, and records them for --resume.
  void fit_grid() {
    const FixedGrid fixed{flags_.given("origin"), flags_.given("size"), flags_.given("spacing"),
                          flags_.given("coarse-below")};
    // The grid must suit every point of a scan: the largest spacing, and the longest pulse.
    std::vector<ScanAxis> largest = axes_;
    for (ScanAxis& axis : largest)
      axis.values = {*std::max_element(axis.values.begin(), axis.values.end())};
    // A fault's patches follow the spacing, which is not yet known. Only their extent matters here.
    Scene outline = *this;
    if (outline.fault_) {
      outline.fault_->asperities.clear();
      outline.flags_.set("patch", concat(std::max(fault_->length, fault_->width) / 64));
    }
    const SeismicCase run = outline.at(scan_points(largest)[0]);
    const SeismicParameters fitted = with_fitted_grid(run.parameters, run.earth, *run.sources,
                                                      run.output.stations.positions, fixed);
    const std::pair<const char*, std::string> values[] = {
        {"origin", join(fitted.origin.values, ",")},
        {"size", join(fitted.size.values, ",")},
        {"spacing", concat(fitted.spacing)},
        {"coarse-below", fitted.coarse_below ? concat(*fitted.coarse_below) : "none"}};
    Flags completed = flags_;
    for (const auto& [flag, value] : values) {
      if (flags_.given(flag)) continue;
      completed.set(flag, value);
      context_.remember(flag, value);
      derived_flags_ += concat(" --", flag, ' ', value);
    }
    base_.parameters = parameters_of(completed, context_);
    axes_[0] = scan_axes(base_.parameters, completed)[0];
  }

  SourceFile source_file(std::optional<double> pulse_width) const {
    if (pulse_width) require_positive("pulse-width", *pulse_width);
    return read_sources(
        flags_.text("source"),
        {reference_, pulse_width, flags_.number_if_given("smoothing"),
         [this](const Vector3& at) {
           return rock_at_source(derives_box() || contains(at) ? at : base_.parameters.nearest(at));
         },
         base_.parameters.max_frequency});
  }

  /// Reads --source once, for its notes and its reference, which the stations may need.
  void read_source_file() {
    SourceFile file =
        source_file(axes_.size() > 1 ? std::optional(axes_[1].values[0]) : std::nullopt);
    for (const std::string& note : file.notes) context_.note(note);
    for (const std::string& warning : file.warnings) context_.warn(warning);
    if (!reference_ && file.reference)
      context_.note("the first source is at x = y = 0; see --reference");
    reference_ = file.reference;
    base_.output.event = file.event;
    // Axis 0 is the spacing, and axis 1 any --pulse-width. With that, each point reads the file
    // again. An SRF file has its own slip rates and ignores that flag, so its sources are shared.
    if (axes_.size() == 1 || !file.sources.pulses[0].rates.empty()) {
      axes_.resize(1);
      use_file(base_, std::move(file));
    }
  }

  /// Gives a run the sources of a file. A dry run warns of those outside the model and moves them
  /// inside, so that the rest of the input can be checked. In a real run the model refuses them.
  void use_file(SeismicCase& run, SourceFile file) const {
    const SeismicParameters& parameters = base_.parameters;
    Index outside = 0;
    std::string first;
    for (std::size_t k = 0;
         flags_.on("dry-run") && !derives_box() && k < file.sources.points.size(); ++k) {
      Vector3& at = file.sources.points[k].at;
      if (contains(at)) continue;
      if (outside++ == 0) first = parameters.outside_message(concat("source ", k + 1), at);
      at = parameters.nearest(at);
    }
    if (outside > 0)
      context_.warn(concat(first, outside > 1 ? concat(", and so are ", outside - 1, " more") : "",
                           "; a run would refuse that"));
    run.output.origin_time = file.origin_time;
    run.sources = placed(std::move(file.sources));
  }

  void read_fault() {
    const Row row = one_row(flags_, "fault", 8);
    require(flags_.number("moment") > 12, "moment is ", flags_.text("moment"),
            "; it is in N m, which for a magnitude Mw is 10^(1.5 Mw + 9.1)");
    fault_ = Fault{vector_at(row), row[3], row[4], row[5], row[6], row[7], flags_.number("moment")};
    for (const Row& entry : flags_.numbers("asperities", {5}))
      fault_->asperities.push_back({{entry[0], entry[1]}, {entry[2], entry[3]}, entry[4]});
    for (const Row& entry : flags_.numbers("hypocentres", {2}))
      hypocentres_.emplace_back(OnFault{entry[0], entry[1]});
    if (hypocentres_.empty()) hypocentres_.emplace_back();
    axes_.push_back(ScanAxis::parse("rupture_speed", flags_.text("rupture-speed")));
    flags_.suggest("hypocentre", concat("1:", hypocentres_.size(), ':', hypocentres_.size()));
    axes_.push_back(ScanAxis::parse("hypocentre", flags_.text("hypocentre"), true));
  }

  /// The sources of --fault, --tensors and --forces together.
  Sources sources_at(const ScanPoint& point) const {
    require_positive("pulse-width", point["pulse_width"]);
    Sources all{{}, {Pulse::gaussian(point["pulse_width"])}};
    if (fault_) {
      Fault fault = *fault_;
      const Index number = whole_number("hypocentre", point["hypocentre"]);
      require_within<Index>("hypocentre", number, 1, std::ssize(hypocentres_));
      fault.hypocentre = hypocentres_[to_size(number - 1)];
      fault.rupture_speed = point["rupture_speed"];
      fault.patch = flags_.number_if_given("patch").value_or(point["spacing"]);
      fault.pulse = all.pulses[0];
      Earth around_fault = base_.earth;
      if (base_.earth.topography)
        around_fault.rock_at = [this](const Vector3& at) { return rock_at_source(at); };
      all = fault.sources(around_fault);
    }
    if (flags_.given("tensors") || !(fault_ || flags_.given("forces"))) {
      for (const Row& row : flags_.numbers("tensors", {9, 10}))
        all.points.push_back({.at = vector_at(row),
                              .moment = {row[3], row[4], row[5], row[6], row[7], row[8]},
                              .delay = row.size() > 9 ? row[9] : 0});
    }
    for (const Row& row : flags_.numbers("forces", {6, 7}))
      all.points.push_back({vector_at(row), {}, vector_at(row, 3), row.size() > 6 ? row[6] : 0});
    return all;
  }

  /// Reads --stations or --receivers.
  void read_stations_of_flags() {
    StationList& stations = base_.output.stations;
    if (flags_.given("stations")) {
      stations = read_stations(flags_.text("stations"), reference_,
                               flags_.text("unclear-units") == "assume",
                               base_.output.event.value_or(SeismicEvent{}).time);
    }
    for (std::size_t k = 0; k < stations.sites.size(); ++k) {
      Vector3& at = stations.positions[k];
      if (flags_.text("network-conventions") == "off") {
        stations.names[k] = stations.sites[k].code;
      } else if (!base_.earth.topography) {
        at[2] += solid_surface(at[0], at[1]);
      }
    }
    for (const std::vector<std::string>& row : flags_.rows("receivers", {4})) {
      stations.names.push_back(row[0]);
      const auto number = [&](std::size_t k) { return parse_finite("receivers", row[k]); };
      stations.positions.push_back({number(1), number(2), number(3)});
    }
    for (std::size_t k = 0; k < stations.names.size(); ++k)
      stations.positions[k] =
          below_ground("station '" + stations.names[k] + "'", stations.positions[k]);
  }

  /// Checks the stations against the box, and reads the options of the output files.
  void read_output() {
    const SeismicParameters& parameters = base_.parameters;
    SeismicOutput& output = base_.output;
    StationList& stations = output.stations;
    if (!flags_.given("stations") && !flags_.given("receivers")) {
      Vector3 centre =
          parameters.origin + Vector3{parameters.size[0] / 2, parameters.size[1] / 2, 0};
      if (flags_.given("topography")) centre = below_ground("centre", {centre[0], centre[1], 0});
      stations = {{"centre"}, {centre}};
    }
    output.reference = reference_;
    output.true_north = flags_.text("network-conventions") == "on";
    for (std::size_t k = 0; k < stations.names.size(); ++k) {
      if (!contains(stations.positions[k]))
        throw InputError(parameters.outside_message("station '" + stations.names[k] + "'",
                                                    stations.positions[k]) +
                         (flags_.given("size") || flags_.given("max-frequency")
                              ? ""
                              : "; give --max-frequency, and the box is fitted to the input"));
    }
    if (flags_.given("format"))
      Parameter("format", output.format, "")
          .one_of(SeismicOutput::format_names)
          .assign(flags_.text("format"));
    output.snapshots = {flags_.number_if_given("snapshot-spacing"),
                        flags_.text("snapshot") == "volume"};
  }

  Flags flags_;
  Context context_;
  SeismicCase base_;  ///< has no sources if they differ between the points
  std::optional<Geographic> reference_;
  std::vector<ScanAxis> axes_;
  std::string derived_flags_;
  std::optional<Fault> fault_;
  std::vector<std::optional<OnFault>> hypocentres_;
};

}  // namespace seismic_example
