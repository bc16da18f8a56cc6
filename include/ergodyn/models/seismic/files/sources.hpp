// Reads seismic sources from a file. There are two formats, which are told apart by their content:
// - CMTSOLUTION, the centroid moment tensors of the Global CMT project and SPECFEM;
// - SRF, Graves's Standard Rupture Format for finite faults, versions 1.0 and 2.0.
//
// Both use latitude, longitude and CGS units, which are converted to the model's x, y, z and SI.
#pragma once

#include <ergodyn/io/detail/lines.hpp>
#include <ergodyn/io/detail/timestamp.hpp>
#include <ergodyn/models/seismic/files/projection.hpp>
#include <ergodyn/models/seismic/seismograms.hpp>
#include <ergodyn/models/seismic/sources.hpp>

#include <array>

namespace ergodyn {

/// The options of read_sources().
struct SourceFileOptions {
  /// The point at x = y = 0; by default the first source.
  std::optional<Geographic> reference{};
  /// A Gaussian's σ in s, to replace CMTSOLUTION's half durations.
  std::optional<double> pulse_width{};
  std::optional<double> smoothing{};  ///< σ in s of a Gaussian to convolve every rate with
  /// The material at a position. It is needed for the points of an SRF file that give no rigidity,
  /// or that have tensile slip.
  std::function<Rock(const Vector3&)> rock_at{};
  /// SeismicParameters::max_frequency, in Hz. With it, a half duration of 0 becomes the sharpest
  /// Gaussian within that band; without it or `pulse_width`, such a file is refused.
  std::optional<double> max_frequency{};
};

/// The result of read_sources().
struct SourceFile {
  Sources sources{};                      ///< in the model's coordinates
  std::optional<Geographic> reference{};  ///< the point at x = y = 0, unless the file is in metres
  double origin_time = 0;                 ///< the simulation's time at the file's time 0, in s
  std::vector<std::string> notes{};       ///< remarks for the user about the file
  std::vector<std::string> warnings{};    ///< errors in the file that were corrected
  /// The hypocentre, and the date and the name of a CMTSOLUTION's first event. The date is the
  /// file's time 0.
  SeismicEvent event{};
};

namespace detail::seismic {

/// Rotates a tensor about z, from x toward y.
inline Array<double, 6> rotated_about_z(const Array<double, 6>& m, double degrees) {
  const std::complex<double> phasor = FaultAxes::phasor(degrees);
  const std::complex<double> horizontal = std::complex((m[0] - m[1]) / 2, m[3]) * phasor * phasor;
  const std::complex<double> vertical = std::complex(m[4], m[5]) * phasor;
  return {(m[0] + m[1]) / 2 + horizontal.real(),
          (m[0] + m[1]) / 2 - horizontal.real(),
          m[2],
          horizontal.imag(),
          vertical.real(),
          vertical.imag()};
}

/// The keys of an event in CMTSOLUTION.
inline constexpr std::array<const char*, 11> cmt_keys{
    "time shift", "half duration", "latitude", "longitude", "depth", "Mrr",
    "Mtt",        "Mpp",           "Mrt",      "Mrp",       "Mtp"};

/// The index in `cmt_keys` of the key that a line starts with, or their number if it has none.
inline std::size_t cmt_key_of(std::string_view line) {
  std::string word = lower_case(line.substr(0, line.find_first_of(":=")));
  std::erase_if(word, [](char c) { return c == ' ' || c == '\t' || c == '_' || c == '-'; });
  // SPECFEM3D Cartesian's names, whose values may be in metres.
  if (word == "latorutm") word = "latitude";
  if (word == "longorutm" || word == "lonorutm") word = "longitude";
  const auto matches = [&](std::string key) {
    std::erase(key, ' ');
    return lower_case(key) == word;
  };
  return to_size(std::find_if(cmt_keys.begin(), cmt_keys.end(), matches) - cmt_keys.begin());
}

/// Whether a line is part of an event's title: its name, or its hypocentre's date and position.
inline bool is_cmt_title(const Words& words) {
  const std::string first = lower_case(words[0]);
  const auto is_number = [](std::string_view word) { return parse_number(word).has_value(); };
  return first.starts_with("event") || first.starts_with("pde") ||
         std::count_if(words.begin(), words.end(), is_number) >= 8;
}

/// The origin time in an event's first line, in s since 1970. The line begins with the catalogue's
/// code, which may touch the year, as in "PDEW2015 1 1 9 42 0.70".
inline std::optional<double> cmt_origin_time(std::string_view line) {
  Words words;
  split_words(line.substr(std::min(line.find_first_of("0123456789"), line.size())), words);
  if (words.size() < 6) return {};
  return parse_timestamp(
      concat(words[0], '-', words[1], '-', words[2], ' ', words[3], ':', words[4], ':', words[5]));
}

/// Whether a CMTSOLUTION file gives a northing and an easting in metres. SPECFEM3D Cartesian allows
/// that under the keys latorUTM and longorUTM, and only their size tells.
inline bool cmt_is_in_metres(Lines lines) {
  while (lines.next_nonblank()) {
    const std::string line = lower_case(lines.bare());
    const std::size_t key = line.find("orutm");
    if (key == std::string::npos) continue;
    const double value = parse_number(line.substr(line.find_last_of(":= \t") + 1)).value_or(0);
    if (Geographic{value, 0}.exceeds_any_angle()) return true;
  }
  return false;
}

/// Reads CMTSOLUTION. An event is a title followed by lines of "key: value", in any order. Its
/// tensor is in dyne cm, with r up, t south and p east.
inline SourceFile read_cmt(Lines lines, const SourceFileOptions& options) {
  SourceFile file{.reference = options.reference};
  const bool in_metres = cmt_is_in_metres(lines);
  require(!in_metres || !options.reference, lines.file(),
          ": its latorUTM and longorUTM are in metres, so it takes no reference");
  std::array<std::optional<double>, cmt_keys.size()> values{};
  // Turns the values read so far into a point source, and clears them for the next event.
  const auto finish_event = [&] {
    const std::size_t event = file.sources.points.size() + 1;
    std::array<double, cmt_keys.size()> v{};
    for (std::size_t key = 0; key < cmt_keys.size(); ++key) {
      lines.require(values[key].has_value(), "event ", event, ", which ends here, has no '",
                    cmt_keys[key], ":'");
      v[key] = std::exchange(values[key], {}).value_or(0);
    }
    const auto [shift, half, latitude, longitude, depth, rr, tt, pp, rt, rp, tp] = v;
    const Geographic location{latitude, longitude};
    lines.require(in_metres || location.problem().empty(), "in event ", event, ", ",
                  location.problem());
    // SPECFEM's Gaussian, which mimics a triangle of that half duration.
    double sigma = options.pulse_width.value_or(half / (1.628 * std::sqrt(2.0)));
    if (sigma == 0 && options.max_frequency)
      sigma = Pulse::gaussian(1).highest_frequency() / *options.max_frequency;
    lines.require(sigma > 0, "event ", event, " has a half duration of ", half,
                  ", so it needs a pulse-width or a max-frequency");
    if (!file.reference && !in_metres) file.reference = location;
    PointSource& point = file.sources.points.emplace_back();
    point.at = file.reference ? file.reference->project(location, 1000 * depth)
                              : Vector3{latitude, longitude, 1000 * depth};
    point.moment = rotated_about_z({tt, pp, rr, -tp, rt, -rp},
                                   file.reference ? file.reference->north_at(location) : 0);
    for (double& part : point.moment.values) part *= 1e-7;
    point.delay = shift - 6 * sigma;
    point.pulse = static_cast<int>(event - 1);
    file.sources.pulses.push_back(Pulse::gaussian(sigma));
  };

  // Whether a title has been read and no key after it, as in a truncated file.
  bool after_title = false;
  bool in_first_title = true;
  while (lines.next_nonblank()) {
    const std::string_view line = lines.bare();
    const std::size_t key = cmt_key_of(line);
    after_title = key == cmt_keys.size() && (after_title || is_cmt_title(lines.words()));
    in_first_title = in_first_title && key == cmt_keys.size();
    if (in_first_title && lower_case(line).starts_with("event") && line.find(':') != line.npos) {
      file.event.name = trimmed(line.substr(line.find(':') + 1));
    } else if (in_first_title && !file.event.time) {
      file.event.time = cmt_origin_time(line);
    }
    if (key == cmt_keys.size()) continue;
    if (values[key]) finish_event();
    const std::size_t colon = std::min(line.find_first_of(":="), line.size() - 1);
    values[key] = lines.number(trimmed(line.substr(colon + 1)), cmt_keys[key]);
  }
  finish_event();
  lines.require(!after_title, "the file ends after the first lines of an event");
  if (!file.event.time)
    file.notes.emplace_back("the file's first line has no valid date, so SAC files begin in 1970");
  if (options.pulse_width)
    file.notes.emplace_back("the pulse's width replaces the file's half durations");
  return file;
}

/// Reads SRF. The file is a stream of words, whose line breaks mean nothing: the version, optional
/// PLANE headers, and blocks of POINTS. A point has up to three slips (along the rake, across it,
/// and opening), and each becomes a PointSource with its own table of rates.
class SrfReader {
 public:
  /// `lines` must be at the line with the version.
  SrfReader(Lines lines, const SourceFileOptions& options)
      : lines_(std::move(lines)), options_(options) {}

  /// With `swap_version`, the points are read in the layout of the version that the file does not
  /// declare.
  SourceFile read(bool swap_version) && {
    const double version = number("the version");
    lines_.require(version == 1 || version == 2, "the SRF version is ", version,
                   "; it must be 1.0 or 2.0");
    const bool has_rock = (version == 2) != swap_version;
    if (swap_version)
      file_.notes.push_back(concat("the file says version ", version,
                                   ".0, but its points are those of ", 3 - version, ".0"));
    while (more()) {
      const std::string word = lower_case(token(""));
      lines_.require(word == "plane" || word == "points", "'", word.substr(0, 40),
                     "' stands where PLANE or POINTS should; a count before it may be too small");
      const Index count = count_field("the count after " + word);
      for (Index k = 0; k < count; ++k) word == "plane" ? read_plane() : read_point(has_rock);
      blocks_ += word == "points" ? 1 : 0;
    }
    lines_.require(blocks_ >= planes_ || points_ >= declared_points_, "the file ends after ",
                   points_, " points, but its ", planes_, " planes have ", declared_points_);
    lines_.require(!file_.sources.points.empty(), "no point of the file slips");
    if (planes_ > 0 && points_ != declared_points_)
      file_.notes.push_back(
          concat("the file's planes have ", declared_points_, " points, and it lists ", points_));
    if (mismatched_ > 0)
      file_.warnings.push_back(
          concat("the slip rates of ", mismatched_,
                 " slips do not integrate to the stated slip, and are scaled so that they do"));
    if (options_.pulse_width)
      file_.notes.emplace_back(
          "an SRF file has its own slip rates, so the pulse's width is not used");
    return std::move(file_);
  }

 private:
  /// Whether any word is left. Moves to the next line if this one is used up.
  bool more() {
    for (; word_ == lines_.words().size(); word_ = 0) {
      if (!lines_.next_nonblank()) return false;
    }
    return true;
  }

  /// The next word. `name` is the field that is expected, for error messages.
  std::string_view token(std::string_view name) {
    const bool there = more();
    lines_.require(there, "the file ends before ", name, ", after ", points_, " whole points");
    return lines_.words()[word_++];
  }
  double number(std::string_view name) { return lines_.number(token(name), name); }
  Index count_field(std::string_view name) {
    return lines_.whole(token(name), name, 0, Sources::max_points);
  }

  /// Skips a plane's header, keeping only the number of its points.
  void read_plane() {
    for (const char* name : {"ELON", "ELAT"}) number(name);
    const auto along = static_cast<double>(count_field("NSTK"));
    declared_points_ += along * static_cast<double>(count_field("NDIP"));
    for (const char* name : {"LEN", "WID", "STK", "DIP", "DTOP", "SHYP", "DHYP"}) number(name);
    ++planes_;
  }

  /// Reads a point. With `has_rock` it gives VS and DEN, as in version 2.0.
  void read_point(bool has_rock) {
    const double longitude = number("LON");
    const Geographic location{number("LAT"), longitude};
    lines_.require(location.problem().empty(), location.problem());
    if (!file_.reference) file_.reference = location;
    PointSource point{file_.reference->project(location, 1000 * number("DEP"))};
    const double strike = number("STK") + file_.reference->north_at(location);
    const FaultAxes axes(strike, number("DIP"));
    const double area = 1e-4 * number("AREA");
    lines_.require(area >= 0, "AREA must not be negative");
    point.delay = number("TINIT");
    const double dt = number("DT");
    // The format writes −1 for an unknown Vs or density.
    const double vs = has_rock ? 1e-2 * number("VS") : -1;
    const double density = has_rock ? 1e3 * number("DEN") : -1;
    const bool known = vs > 0 && density > 0;
    lines_.require(!known || (vs >= 80 && vs < 1e5 && density < 3e4),
                   "VS must be in cm/s and DEN in g/cm^3, and these are not");
    const double rake = number("RAKE");
    double slips[3];
    Index counts[3];
    for (int k = 0; k < 3; ++k) {
      slips[k] = number(concat("SLIP", k + 1));
      counts[k] = count_field(concat("NT", k + 1));
    }
    for (int k = 0; k < 3; ++k) {
      Pulse pulse = read_pulse(dt, counts[k], slips[k]);
      if (slips[k] == 0) continue;
      const double potency = area * 1e-2 * slips[k];
      const double rigidity = known ? density * vs * vs : rock_at(point.at).rigidity();
      point.moment =
          axes.tensor(potency * rigidity, k < 2 ? axes.slip(rake + 90 * k) : axes.normal);
      // Opening adds the isotropic term λ × potency.
      if (k == 2) {
        const Rock rock = rock_at(point.at);
        for (int i = 0; i < 3; ++i)
          point.moment[i] += potency * (rock.density * rock.vp * rock.vp - 2 * rock.rigidity());
      }
      point.pulse = static_cast<int>(file_.sources.pulses.size());
      file_.sources.pulses.push_back(std::move(pulse));
      file_.sources.points.push_back(point);
      point.continues = true;
    }
    ++points_;
  }

  /// Reads `count` slip rates. If they have no area, the slip gets a triangle two samples long.
  Pulse read_pulse(double dt, Index count, double slip) {
    lines_.require(dt > 0 || slip == 0, "DT is ", dt, "; it must be above 0");
    Pulse pulse{dt};
    for (Index n = 0; n < count; ++n) pulse.rates.push_back(number("a slip rate"));
    if (slip == 0) return pulse;
    const double sum = dt * std::accumulate(pulse.rates.begin(), pulse.rates.end(), 0.0);
    mismatched_ += std::abs(sum - slip) > 0.05 * std::abs(slip) ? 1 : 0;
    if (count < 2 || pulse.rates.back() != 0) pulse.rates.push_back(0);
    return pulse.area() != 0 ? pulse : Pulse::triangle(2 * dt);
  }

  Rock rock_at(const Vector3& at) const {
    lines_.require(options_.rock_at != nullptr,
                   "this point needs the moduli of the velocity model, and there is no rock_at");
    return options_.rock_at(at);
  }

  Lines lines_;
  const SourceFileOptions& options_;
  SourceFile file_{{}, options_.reference};
  std::size_t word_ = 0;        ///< index of the next word in its line
  Index planes_ = 0;            ///< PLANE headers read
  Index blocks_ = 0;            ///< POINTS blocks read
  Index mismatched_ = 0;        ///< slips that differ by over 5% from their rates' integral
  double points_ = 0;           ///< points read, whether they slip or not
  double declared_points_ = 0;  ///< points that the PLANE headers announce
};

/// Reads SRF as its declared version, or failing that as the other one, since some files declare
/// the wrong version.
inline SourceFile read_srf(const Lines& lines, const SourceFileOptions& options) {
  try {
    return SrfReader(lines, options).read(false);
  } catch (const InputError& as_declared) {
    try {
      return SrfReader(lines, options).read(true);
    } catch (const InputError&) {
      throw as_declared;
    }
  }
}

/// Recognises the format of `text` and reads it. `name` is the file's name, for error messages.
inline SourceFile read_by_format(const std::string& name, std::string text,
                                 const SourceFileOptions& options) {
  // Commas separate values, unless the file has no decimal point and they may be decimal commas.
  if (text.find('.') != std::string::npos) std::replace(text.begin(), text.end(), ',', ' ');
  const Lines start(name, text);
  std::optional<Lines> version;
  for (Lines lines = start; lines.next_nonblank();) {
    if (cmt_key_of(lines.bare()) < cmt_keys.size()) return read_cmt(start, options);
    const Words& words = lines.words();
    const auto begins_block = [&](std::size_t k) {
      const std::string word = k < words.size() ? lower_case(words[k]) : "";
      return (word == "plane" || word == "points") &&
             (k + 1 == words.size() || parse_number(words[k + 1]));
    };
    if (parse_number(words[0]) && (words.size() == 1 || begins_block(1))) version = lines;
    if (!begins_block(0) && !(version && begins_block(1))) continue;
    lines.require(version.has_value(), "an SRF file must begin with its version, 1.0 or 2.0");
    return read_srf(*version, options);
  }
  throw InputError(name +
                   ": it is neither CMTSOLUTION, with lines such as 'Mrr:', nor SRF, with POINTS");
}

}  // namespace detail::seismic

/// Reads a CMTSOLUTION or SRF file. If any source would begin before time 0, all are delayed by
/// SourceFile::origin_time. Throws an InputError if the file is invalid.
inline SourceFile read_sources(const std::filesystem::path& path,
                               const SourceFileOptions& options = {}) {
  const std::string_view problem = options.reference ? options.reference->problem() : "";
  require(problem.empty(), "in the reference, ", problem);
  require_positive("smoothing", options.smoothing.value_or(1));
  require_positive("max-frequency", options.max_frequency.value_or(1));
  SourceFile file = detail::seismic::read_by_format(path.string(), read_text(path), options);
  file.event.hypocentre = file.sources.hypocentre();
  if (options.smoothing) detail::seismic::smooth(file.sources, *options.smoothing);
  file.origin_time = detail::seismic::delay_to_start(file.sources);
  if (file.origin_time > 0)
    file.notes.push_back(concat("the file's time 0 is at ", rounded(file.origin_time, 6),
                                " s, so that no source begins before the run"));
  return file;
}

}  // namespace ergodyn
