// The header of a SAC file, and the codes under which stations appear in it.
#pragma once

#include <ergodyn/models/seismic/detail/seismogram_layout.hpp>

#include <chrono>
#include <map>

namespace ergodyn::detail::seismic {

/// A text as a field of a SAC header holds it: in printable ASCII, and cut or padded to its width.
inline std::string sac_text(std::string text, std::size_t width = 8) {
  text.resize(width, ' ');
  for (char& c : text) c = c >= ' ' && c <= '~' ? c : '?';
  return text;
}

/// Each station's KSTNM. Stations that the 8 bytes of SAC's fields would not tell apart get the
/// endings ~1, ~2 and so on, since ObsPy would take their traces for those of one station.
inline std::vector<std::string> sac_station_codes(const StationList& stations) {
  const auto id = [&](std::size_t k, const std::string& code) {
    const StationSite site = stations.site(k);
    return sac_text(site.network) + sac_text(code) + sac_text(site.location);
  };
  std::vector<std::string> codes;
  std::map<std::string, int> uses;
  for (std::size_t k = 0; k < stations.names.size(); ++k)
    ++uses[id(k, codes.emplace_back(sac_text(stations.site(k).code)))];
  Index number = 0;
  for (std::size_t k = 0; k < codes.size(); ++k) {
    const std::string stem(trimmed(codes[k]));
    for (bool taken = uses[id(k, codes[k])] > 1; taken; taken = uses[id(k, codes[k])]++ > 0) {
      const std::string ending = concat('~', ++number);
      codes[k] = stem.substr(0, 8 - ending.size()) + ending;
    }
    codes[k] = std::string(trimmed(codes[k]));
  }
  return codes;
}

/// The 632-byte header of a SAC file, version 6. The comments give SAC's names of the fields that
/// are set; all others hold its value for "undefined", −12345.
struct SacHeader {
  float reals[70]{};
  std::int32_t integers[40]{};
  char texts[192]{};

  /// The header of `count` samples of one station along `axis`. `code` is its KSTNM.
  SacHeader(const SeismogramLayout& layout, std::size_t station, const std::string& code, int axis,
            Index count) {
    std::fill_n(reals, 70, -12345.0F);
    std::fill_n(integers, 40, -12345);
    // Each text has 8 bytes, except KEVNM, which has bytes 8 to 23.
    for (int offset = 0; offset < 192; offset += 8) write(offset, offset == 16 ? "" : "-12345");
    integers[6] = 6;                                 // NVHDR
    integers[9] = static_cast<std::int32_t>(count);  // NPTS
    integers[15] = 1;                                // IFTYPE is ITIME
    integers[16] = 5;                                // IDEP is IUNKN, since IVEL would mean nm/s
    // The logical fields LEVEN, LPSPOL, LOVROK and LCALDA, and an unused one.
    std::copy_n(std::array{1, 1, 1, 0, 0}.begin(), 5, integers + 35);
    write(0, code);                         // KSTNM
    write(136, layout.unit());              // KUSER0
    write(160, concat("HX", "NEZ"[axis]));  // KCMPNM
    const double grid_north = layout.true_north ? 0 : -layout.north_at(station);
    set(57, axis == 2 ? 0 : std::fmod(360 + grid_north + 90 * axis, 360));  // CMPAZ
    set(58, axis == 2 ? 0 : 90);                                            // CMPINC
    set_times(layout, count);
    set_station(layout, station);
    if (layout.event) set_event(layout, *layout.event, station);
  }

 private:
  void set(int index, double value) { reals[index] = static_cast<float>(value); }
  void write(int offset, const std::string& text, std::size_t width = 8) {
    sac_text(text, width).copy(texts + offset, width);
  }

  /// The reference time is the event's origin time, to the millisecond. Without a date, it is the
  /// first sample, at the start of 1970.
  void set_times(const SeismogramLayout& layout, Index count) {
    using namespace std::chrono;
    const std::optional<double> date = layout.event ? layout.event->time : std::nullopt;
    const sys_time<milliseconds> reference(milliseconds(std::llround(1000 * date.value_or(0))));
    const sys_days day = floor<days>(reference);
    const year this_year = year_month_day(day).year();
    const hh_mm_ss clock(reference - day);
    const Index parts[] = {int{this_year},          (day - sys_days(this_year / 1 / 0)).count(),
                           clock.hours().count(),   clock.minutes().count(),
                           clock.seconds().count(), clock.subseconds().count()};
    for (int k = 0; k < 6; ++k)
      integers[k] = static_cast<std::int32_t>(parts[k]);  // NZYEAR to NZMSEC
    integers[17] = date ? 11 : 9;                         // IZTYPE is IO or IB
    const double begin = date ? -layout.origin_time : 0;
    set(0, layout.interval);                                           // DELTA
    set(5, begin);                                                     // B
    set(6, begin + static_cast<double>(count - 1) * layout.interval);  // E
    set(7, begin + layout.origin_time);                                // O
  }

  void set_station(const SeismogramLayout& layout, std::size_t station) {
    const Vector3& at = layout.stations.positions[station];
    const StationSite site = layout.stations.site(station);
    if (!site.network.empty()) write(168, site.network);   // KNETWK
    if (!site.location.empty()) write(24, site.location);  // KHOLE
    if (site.elevation) set(33, *site.elevation);          // STEL
    set(34, site.burial.value_or(at[2]));                  // STDP
    for (int k = 0; k < 3; ++k) set(40 + k, at[k]);        // USER0 to USER2
    if (!layout.reference) return;
    const Geographic location = layout.reference->locate(at);
    set(31, location.latitude);   // STLA
    set(32, location.longitude);  // STLO
  }

  void set_event(const SeismogramLayout& layout, const SeismicEvent& event, std::size_t station) {
    if (!event.name.empty()) write(8, event.name, 16);  // KEVNM
    const Geodesic path = layout.path_to(station);
    set(38, event.hypocentre[2] / 1000);  // EVDP
    set(50, path.distance / 1000);        // DIST
    set(51, path.azimuth);                // AZ
    set(52, path.back_azimuth);           // BAZ
    if (!layout.reference) return;
    const Geographic epicentre = layout.reference->locate(event.hypocentre);
    set(35, epicentre.latitude);   // EVLA
    set(36, epicentre.longitude);  // EVLO
    set(53, path.arc);             // GCARC
  }
};
static_assert(sizeof(SacHeader) == 632);

}  // namespace ergodyn::detail::seismic
