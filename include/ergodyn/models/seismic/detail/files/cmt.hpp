// CMTSOLUTION: centroid moment tensors in dyne cm, with r up, t south and p east.
#pragma once

#include <ergodyn/models/seismic/files/source_file.hpp>

#include <array>

namespace ergodyn::detail::seismic {

/// From x and y as they would be if north were along x.
inline Array<double, 6> turned(const Array<double, 6>& m, double degrees) {
  const std::complex<double> turn = FaultAxes::turn(degrees);
  const std::complex<double> flat = std::complex((m[0] - m[1]) / 2, m[3]) * turn * turn;
  const std::complex<double> steep = std::complex(m[4], m[5]) * turn;
  return {(m[0] + m[1]) / 2 + flat.real(),
          (m[0] + m[1]) / 2 - flat.real(),
          m[2],
          flat.imag(),
          steep.real(),
          steep.imag()};
}

class CmtReader {
 public:
  CmtReader(Lines lines, const SourceReading& given) : lines_(std::move(lines)), given_(given) {}

  /// The number of its key, or `keys.size()`.
  static std::size_t key_of(std::string_view line) {
    std::string word = lower_case(line.substr(0, line.find_first_of(":=")));
    std::erase_if(word, [](char c) { return c == ' ' || c == '\t' || c == '_' || c == '-'; });
    const auto is_it = [&](std::string key) {
      std::erase(key, ' ');
      return lower_case(key) == word;
    };
    return to_size(std::find_if(keys.begin(), keys.end(), is_it) - keys.begin());
  }

  static constexpr std::array<const char*, 11> keys{
      "time shift", "half duration", "latitude", "longitude", "depth", "Mrr",
      "Mtt",        "Mpp",           "Mrt",      "Mrp",       "Mtp"};

  SourceFile read() && {
    bool titled = false;  // whether the last lines may begin an event
    while (lines_.next_filled()) {
      const std::string_view line = lines_.bare();
      const std::size_t key = key_of(line);
      titled = key == keys.size() && (titled || begins_event());
      if (key == keys.size()) continue;
      if (values_[key]) finish_event();
      const std::size_t colon = std::min(line.find_first_of(":="), line.size() - 1);
      values_[key] = lines_.number(trimmed(line.substr(colon + 1)), keys[key]);
    }
    finish_event();
    lines_.require(!titled, "the file ends after the first lines of an event");
    if (given_.pulse_width)
      file_.notes.emplace_back("the pulse's width replaces the file's half durations");
    return std::move(file_);
  }

 private:
  /// With its name, or with a hypocentre's date and place.
  bool begins_event() {
    const std::string first = lower_case(lines_.words()[0]);
    return first.starts_with("event") || first.starts_with("pde") ||
           std::count_if(lines_.words().begin(), lines_.words().end(),
                         [](std::string_view word) { return parse_number(word).has_value(); }) >= 8;
  }

  void finish_event() {
    const std::size_t event = file_.sources.points.size() + 1;
    std::array<double, keys.size()> v{};
    for (std::size_t key = 0; key < keys.size(); ++key) {
      lines_.require(values_[key].has_value(), "event ", event, ", which ends here, has no '",
                     keys[key], ":'");
      v[key] = std::exchange(values_[key], {}).value_or(0);
    }
    const auto [shift, half, latitude, longitude, depth, rr, tt, pp, rt, rp, tp] = v;
    const Geographic place{latitude, longitude};
    const char* const fault = place.fault();
    lines_.require(fault == nullptr, "in event ", event, ", ", fault != nullptr ? fault : "");
    // SPECFEM's Gaussian, which is like a triangle of that half duration.
    const double sigma = given_.pulse_width.value_or(half / (1.628 * std::sqrt(2.0)));
    lines_.require(sigma > 0, "event ", event, " has a half duration of ", half,
                   ", so it needs a pulse-width above 0");
    const Geographic& reference = file_.reference_for(place);
    Array<double, 6> moment = turned({tt, pp, rr, -tp, rt, -rp}, reference.north_at(place));
    for (double& part : moment.values) part *= 1e-7;
    file_.sources.points.push_back({reference.place(place, 1000 * depth),
                                    moment,
                                    {},
                                    shift - 6 * sigma,
                                    static_cast<int>(event - 1)});
    file_.sources.pulses.push_back(Pulse::gaussian(sigma));
  }

  Lines lines_;
  const SourceReading& given_;
  SourceFile file_{{}, given_.reference};
  std::array<std::optional<double>, keys.size()> values_{};
};

}  // namespace ergodyn::detail::seismic
