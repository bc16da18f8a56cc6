// The seismic readers of stations, layers, CMTSOLUTION and SRF, and the map projection.
#include <ergodyn/models/seismic/files.hpp>

#include "../support/catch.hpp"
#include "../support/folder.hpp"
#include "../support/reference_data.hpp"

using namespace ergodyn;

namespace {

template <class Read>
auto from_text(const std::string& text, const Read& read) {
  const TemporaryFolder folder;
  return read(folder.write("input", text));
}

const Geographic kobe{34.7, 135.2};

StationList stations(const std::string& text) {
  return from_text(text, [](const auto& path) { return read_stations(path, kobe); });
}
Earth layers(const std::string& text) { return from_text(text, read_layers); }
SourceFile sources(const std::string& text, SourceFileOptions options = {}) {
  options.rock_at = [](const Vector3& at) {
    return at[2] < 1500 ? Rock{4000, 2000, 2500} : Rock{6000, 3000, 3000};
  };
  return from_text(text, [&](const auto& path) { return read_sources(path, options); });
}

double distance(const Vector3& a, const Vector3& b) { return std::sqrt(squared(difference(a, b))); }
bool is_near(double found, double expected) {
  return std::abs(found - expected) <= 1e-9 * std::abs(expected);
}

const std::string cmt =
    " PDE 2001  9  9 23 59 17.78  34.0745 -118.3792   6.4 4.2 4.2 HOLLYWOOD\n"
    "event name:     9703873\ntime shift:      2.0\nhalf duration:   1.0\n"
    "latitude:       34.7\nlongitude:    135.2\ndepth:           5.4\n"
    "Mrr: 1e22\nMtt: 2e22\nMpp: -3e22\nMrt: 4e22\nMrp: 5e22\nMtp: 6e22\n";

/// A square kilometre slips by a metre.
std::string srf_point(const std::string& depth, const std::string& rock,
                      const std::string& rake = "0") {
  return "135.2 34.7 " + depth + " 0 90 1e10 0.5 0.25 " + rock + "\n" + rake +
         " 100 5 0 0 0 0\n0 100 200\n100 0\n";
}
const std::string plane = "135.2 34.7 1 1 1 1\n0 90 0.5 0 0.5\n";
const std::string two_segments = "2.0\n# made up\nPLANE 2\n" + plane + plane + "POINTS 1\n" +
                                 srf_point("1", "1e5 2") + "POINTS 1\n" +
                                 srf_point("2", "-1 -1", "90");

}  // namespace

TEST_CASE("the projection is the transverse Mercator", "[seismic]") {
  // From PROJ.
  CHECK(distance(kobe.project({38.3, 140.1}), {410864.427, 428741.877, 0}) < 0.01);
  CHECK(std::abs(kobe.north_at({38.3, 140.1}) + 3.041540) < 1e-5);
  CHECK(distance(Geographic{-41, 179}.project({-43, -178}), {-226516.477, 244630.872, 0}) < 0.01);
}

TEST_CASE("stations read the same however they were saved", "[seismic]") {
  const std::string variants[] = {
      "A 1000 2000 0\n12 -500 250 30\n",
      "# within 10 km, by M. Smith\nA,1000,2000,0\r\n12,-500,250,30",
      "\xef\xbb\xbfName;Z;Y;X\nA;0;2000,0;1000\n12;30;250;-500\n",
      "site,x (km),y (km),z (m),remark\nA,1,2,0,a; b\n12,-0.5,0.25,30,\n",
      "name x(km) y(km) z(km)\nA 1 2 0\n12 -0.5 0.25 0.03\n",
      "name,x,y,z\n,km,km,km\nA,1,2,0\n12,-0.5,0.25,0.03\n",
      "name\t\tx\ty\tz\nA\t\t1000\t2000\t0\n12\t\t-500\t250\t30\n",
      "# in km\nA 1 2 0\n12 -0.5 0.25 0.03\n",
      "# name y x z, as surveyed\nA 1000 2000 0\n12 -500 250 30\n# name y x z\n",
      "name,lat,lon,x,y,z\nA,34,135,1000,2000,0\n12,34,135,-500,250,30\n",
  };
  for (const std::string& text : variants) {
    CAPTURE(text);
    const StationList listed = stations(text);
    REQUIRE(listed.names == std::vector<std::string>{"A", "12"});
    CHECK(distance(listed.positions[0], {1000, 2000, 0}) +
              distance(listed.positions[1], {-500, 250, 30}) <
          1e-9);
  }
  CHECK(stations("name,x,y,z\nA;b,1,2,3\nC,4,5,6\n").names == std::vector<std::string>{"A;b", "C"});
  CHECK(stations("A 1 2 3\nSUM 4 5 6\n").names == std::vector<std::string>{"A", "SUM"});
  CHECK(distance(stations("name,x,y\nA,1,2\n").positions.at(0), {1, 2, 0}) == 0);
  for (const char* text : {"site lat lon\nA 34.8 135.1\n",
                           "name,longitude (deg),latitude (deg),burial\nA,135.1,34.8,0\n",
                           "#Network|Station|Latitude|Longitude|Elevation|SiteName|StartTime|"
                           "EndTime\nXX|A|34.8|135.1|120|Some Hill, Japan|2001-01-01T00:00:00|\n"})
    CHECK(distance(stations(text).positions.at(0), kobe.project({34.8, 135.1})) == 0);
}

TEST_CASE("stations that could be misread are refused", "[seismic]") {
  const std::pair<std::string, std::string> cases[] = {
      {"A 1000 2000 0 roof\nB 1 2 3\n", "line 1: it has 5 values"},
      {"A;b,1,2,3\nC,4,5,6\n", "line 1"},
      {"A 1 2 3\nA 4 5 6\n", "line 2: there is already a station 'A'"},
      {"A 1 2 3\nB 4 5 6\nTOTAL 5 7 9\n", "line 3: 'TOTAL' seems to head a summary"},
      {"# place lat lon depth\nA 34.8 135.1 0\n", "mention 'lat'"},
      {"name,x,y,z\n,deg,deg,m\nA,34.8,135.1,0\n", "mention 'deg'"},
      {"name,x,y,z\n,km,km,m\nA,1,2,30\n", "in m or in km"},
      {"name x y z (km)\nA 1 2 30\n", "in m or in km"},
      {"name,x (km),y (km),z\nA,1,2,30\n", "in m or in km"},
      {"name,x (ft),y (ft),z (ft)\nA,1,2,30\n", "'ft'"},
      {"name,lat,lon,depth_ft\nA,34.8,135.1,30\n", "'depth_ft'"},
      {"name,x,y,elevation\nA,1,2,-30\n", "'elevation'"},
      {"name,x (km),y (km)\nA,1e308,0\n", "line 2: station 'A' is at no finite place"},
      {"name,x,y\n\"Some\nHill\",1,2\n", "line 2: a quote is not closed"},
      {"name\tx\ty\tz\nA\t1\t\t3\n", "line 2: y is ''"},
      {"name,lat,lon\nA,135.1,34.8\n", "a latitude must be"},
  };
  for (const auto& one : cases) CHECK_ERROR(InputError, one.second, stations(one.first));
}

TEST_CASE("layers read the same however they were saved, or are refused", "[seismic]") {
  const std::string variants[] = {
      "0 4000 2000 2600 120 40\n1000 6000 3464 2700 150 70\n",
      "Thk,Vp,Vs,rho,Qs,Qp\n1,4,2,2.6,40,120\n0,6,3.464,2.7,70,150\n",
      "# depth rho(g/cm^3) vp(km/s) vs(km/s) Qp Qs\n0 2.6 4 2 120 40\n1 2.7 6 3.464 150 70\n",
      "z vp vs rho qp qs\n(m) (km/s) (km/s) (g/cm3) - -\n0 4 2 2.6 120 40\n1e3 6 3.464 2.7 150 70",
      "# depths are in km\n0 4000 2000 2600 120 40\n1 6000 3464 2700 150 70\n",
      "# depth vp vs rho Qs Qp after: a survey\n0 4 2 2.6 40 120\n1 6 3.464 2.7 70 150\n",
  };
  for (const std::string& text : variants) {
    CAPTURE(text);
    const Earth earth = layers(text);
    const Rock top = earth.rock_at({0, 0, 999});
    const Rock deep = earth.rock_at({0, 0, 1001});
    CHECK(distance({top.vp, top.vs, top.density}, {4000, 2000, 2600}) +
              distance({deep.vp, deep.vs, deep.density}, {6000, 3464, 2700}) <
          1e-9);
    CHECK(distance({top.qp, top.qs, deep.qs}, {120, 40, 70}) == 0);
  }
  CHECK(layers("depth vp vs rho qp qs\n0 1500 0 1000 1e4 0\n").rock_at({}).vs == 0);
  const std::pair<std::string, std::string> cases[] = {
      {"depth vp vs rho\n1000 4000 2000 2600\n9000 6000 3464 2700\n", "that of a layer's top"},
      {"1 4 2 2.6\n0 6 3.4 2.7\n", "give it a header"},
      {"# z, the speeds, density, Qs and Qp\n0 6 3.4 2.7 70 150\n", "give it a header"},
      {"depth,vp (ft/s),vs (ft/s),rho\n0,13000,6500,2.6\n", "'ft/s'"},
      {"depth vp vs rho q\n0 4000 2000 2600 40\n", "both Qp and Qs"},
      {"depth vp vs rho\n0 4000 3800 2600\n", "Vs is too high for Vp"},
  };
  for (const auto& one : cases) CHECK_ERROR(InputError, one.second, layers(one.first));
}

TEST_CASE("CMTSOLUTION is turned from up, south and east, and from dyne cm", "[seismic]") {
  const SourceFile file = sources(cmt + "\n" + cmt);
  REQUIRE(file.sources.points.size() == 2);
  const PointSource& point = file.sources.points[1];
  CHECK(distance(point.at, {0, 0, 5400}) < 1e-9);
  const double expected[] = {2e15, -3e15, 1e15, -6e15, 4e15, -5e15};
  for (int k = 0; k < 6; ++k) CHECK(is_near(point.moment[k], expected[k]));
  CHECK(is_near(file.sources.total_moment(), 2e15 * std::sqrt(7.0 + 77)));
  CHECK(is_near(point.delay + 6 * file.sources.pulses[1].width - file.origin_time, 2));
  CHECK(is_near(sources(cmt, {.pulse_width = 0.3, .smoothing = 0.4}).sources.pulses[0].width, 0.5));

  CHECK_ERROR(InputError, "has no 'Mtp:'", sources(cmt.substr(0, cmt.find("Mtp"))));
  CHECK_ERROR(InputError, "first lines of an event",
              sources(cmt + cmt.substr(0, cmt.find("event"))));
  CHECK_ERROR(InputError, "neither", sources("name,x,y,z\n"));
}

TEST_CASE("every segment of an SRF file is read, whatever its lines", "[seismic]") {
  std::string flowed = two_segments;
  std::replace(flowed.begin() + static_cast<Index>(flowed.find("PLANE")), flowed.end(), '\n', ' ');
  for (const std::string& text : {two_segments, flowed}) {
    const Sources all = sources(text).sources;
    REQUIRE(all.points.size() == 2);
    CHECK(is_near(all.points[0].moment[3], 2e9 * 1e6));      // the file's rigidity
    CHECK(is_near(all.points[1].moment[5], -2.7e10 * 1e6));  // and the ground's
    CHECK(is_near(all.total_moment(), 2.9e16));
    CHECK(all.points[1].delay == 0.5);
  }
  CHECK(is_near(sources("1.0\nPOINTS 1\n" + srf_point("1", "")).sources.total_moment(), 1e16));
  CHECK_ERROR(InputError, "cm/s", sources("2.0\nPOINTS 1\n" + srf_point("1", "3464 2.7")));
  for (std::size_t end = 0; end + 2 < two_segments.size(); ++end) {
    CAPTURE(end);
    CHECK_ERROR(InputError, "input", sources(two_segments.substr(0, end)));
  }
}

TEST_CASE("smoothing keeps a slip's centre in time, and adds to its variance", "[seismic]") {
  for (const double sigma : {0.3, 1.0, 7.0}) {
    const SourceFile file = sources(two_segments, {.smoothing = sigma});
    const Pulse& pulse = file.sources.pulses[0];
    Vector3 sums{};
    for (std::size_t k = 0; k < pulse.rates.size(); ++k) {
      const double t = file.sources.points[0].delay + static_cast<double>(k) * pulse.width -
                       file.origin_time - 1;
      sums = plus_times(sums, pulse.rates[k], Vector3{1, t, t * t});
    }
    CHECK(std::abs(sums[1] / sums[0]) < 1e-4 * sigma);
    CHECK(std::abs(sums[2] / sums[0] / (sigma * sigma + 0.03125) - 1) < 1e-3);
  }
}

namespace {

/// As much of a model as RecordedSeismic needs before a run.
struct WarningModel {
  Description describe() const { return {.name = "seismic"}; }
  SeismicParameters parameters() const { return {}; }
  Index station_count() const { return 0; }
  std::string warning() const { return "a late warning"; }
};

}  // namespace

TEST_CASE("a recorded seismic model forwards its model's warning", "[seismic]") {
  CHECK(RecordedSeismic(WarningModel{}, {}).warning() == "a late warning");
}

TEST_CASE("files that other programs wrote", "[.formats]") {
  const auto cmt = reference_file("formats/CMTSOLUTION");
  const auto srf = reference_file("formats/gauss2.srf");
  const auto layers = reference_file("formats/openswpc_lhm.dat");
  CHECK(std::abs(read_sources(cmt).sources.total_moment() / 8.0981e18 - 1) < 1e-4);
  CHECK(is_near(sources(read_text(srf)).sources.total_moment(), 1e10 * 2e6 * 2));
  const Rock rock = read_layers(layers).rock_at({0, 0, 20e3});
  CHECK(distance({rock.vp, rock.vs, rock.density}, {6700, 3830, 2800}) < 1e-9);
}
