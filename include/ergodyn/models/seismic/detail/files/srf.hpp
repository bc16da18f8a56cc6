// Graves's Standard Rupture Format, 1.0 and 2.0. It is in cm and g, and its lines mean nothing.
#pragma once

#include <ergodyn/models/seismic/files/source_file.hpp>

namespace ergodyn::detail::seismic {

class SrfReader {
 public:
  /// `Lines` is at the one with the version. With `other_points`, they are read as those of the
  /// other version.
  SrfReader(Lines lines, const SourceReading& given, bool other_points)
      : lines_(std::move(lines)), given_(given), other_points_(other_points) {}

  SourceFile read() && {
    const double version = number("the version");
    lines_.require(version == 1 || version == 2, "the SRF version is ", version,
                   "; it must be 1.0 or 2.0");
    has_rock_ = (version == 2) != other_points_;
    if (other_points_)
      file_.notes.push_back(concat("the file says version ", version,
                                   ".0, but its points are those of ", 3 - version, ".0"));
    while (more()) {
      const std::string word = lower_case(token(""));
      lines_.require(word == "plane" || word == "points", "'", word.substr(0, 40),
                     "' stands where PLANE or POINTS should; a count before it may be too small");
      const Index count = whole("the count after " + word);
      for (Index k = 0; k < count; ++k) word == "plane" ? read_plane() : read_point();
      blocks_ += word == "points" ? 1 : 0;
    }
    lines_.require(blocks_ >= planes_ || points_ >= in_planes_, "the file ends after ", points_,
                   " points, but its ", planes_, " planes have ", in_planes_);
    lines_.require(!file_.sources.points.empty(), "no point of the file slips");
    if (planes_ > 0 && points_ != in_planes_)
      file_.notes.push_back(
          concat("the file's planes have ", in_planes_, " points, and it lists ", points_));
    if (mismatched_ > 0)
      file_.warnings.push_back(
          concat("the rates of ", mismatched_,
                 " slips do not add up to them, and are scaled so that they do"));
    return std::move(file_);
  }

 private:
  bool more() {
    for (; word_ == lines_.words().size(); word_ = 0) {
      if (!lines_.next_filled()) return false;
    }
    return true;
  }

  std::string_view token(std::string_view name) {
    const bool there = more();
    lines_.require(there, "the file ends before ", name, ", after ", points_, " whole points");
    return lines_.words()[word_++];
  }
  double number(std::string_view name) { return lines_.number(token(name), name); }
  Index whole(std::string_view name) { return lines_.whole(token(name), name, 0, Sources::most); }

  void read_plane() {
    for (const char* name : {"ELON", "ELAT"}) number(name);
    const auto along = static_cast<double>(whole("NSTK"));
    in_planes_ += along * static_cast<double>(whole("NDIP"));
    for (const char* name : {"LEN", "WID", "STK", "DIP", "DTOP", "SHYP", "DHYP"}) number(name);
    ++planes_;
  }

  void read_point() {
    const double longitude = number("LON");
    const Geographic place{number("LAT"), longitude};
    const char* const fault = place.fault();
    lines_.require(fault == nullptr, fault != nullptr ? fault : "");
    const Geographic& reference = file_.reference_for(place);
    PointSource point{reference.place(place, 1000 * number("DEP"))};
    const double strike = number("STK") + reference.north_at(place);
    const FaultAxes axes(strike, number("DIP"));
    const double area = 1e-4 * number("AREA");
    lines_.require(area >= 0, "AREA must not be negative");
    point.delay = number("TINIT");
    const double dt = number("DT");
    const double vs = has_rock_ ? 1e-2 * number("VS") : -1;  // which is written for none
    const double density = has_rock_ ? 1e3 * number("DEN") : -1;
    const bool known = vs > 0 && density > 0;
    lines_.require(!known || (vs >= 80 && vs < 1e5 && density < 3e4),
                   "VS must be in cm/s and DEN in g/cm^3, and these are not");
    const double rake = number("RAKE");
    double slips[3];
    Index counts[3];
    for (int k = 0; k < 3; ++k) {
      slips[k] = number(concat("SLIP", k + 1));
      counts[k] = whole(concat("NT", k + 1));
    }
    for (int k = 0; k < 3; ++k) {
      Pulse pulse = read_pulse(dt, counts[k], slips[k]);
      if (slips[k] == 0) continue;
      const double potency = area * 1e-2 * slips[k];
      const double rigidity = known ? density * vs * vs : rock_at(point.at).rigidity();
      point.moment =
          axes.tensor(potency * rigidity, k < 2 ? axes.slip(rake + 90 * k) : axes.normal);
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

  /// A slip with no rates takes two of its time steps.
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
    lines_.require(given_.rock_at != nullptr,
                   "this point needs the ground's moduli, and there is no rock_at");
    return given_.rock_at(at);
  }

  Lines lines_;
  const SourceReading& given_;
  bool other_points_;
  SourceFile file_{{}, given_.reference};
  std::size_t word_ = 0;
  bool has_rock_ = false;
  Index planes_ = 0;
  Index blocks_ = 0;
  Index mismatched_ = 0;
  double points_ = 0;
  double in_planes_ = 0;
};

}  // namespace ergodyn::detail::seismic
