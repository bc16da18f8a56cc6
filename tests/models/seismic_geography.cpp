// The seismic model's geography: geodesics, the files of catalogues, networks and reference models,
// topography, and the grid that is fitted to them.
#include <ergodyn/models/seismic/files.hpp>

#include <random>

#include "../support/folder.hpp"
#include "../support/seismograms.hpp"

using namespace ergodyn;

namespace {
namespace geography {

const Geographic sion{46.2, 7.3};

/// Writes a file that lasts until the next call.
std::filesystem::path saved(const std::string& text, const char* name = "input") {
  static const TemporaryFolder folder;
  std::filesystem::remove(folder / name);
  return folder.write(name, text);
}

/// A text as it is, and as other editors save it.
std::vector<std::string> as_saved(const std::string& text) {
  std::vector<std::string> all{text, text, text, "\xef\xbb\xbf" + text.substr(0, text.size() - 1),
                               "# a remark\n" + text + "\n\n"};
  detail::replace_all(all[1], "\n", "\r\n");
  detail::replace_all(all[2], " ", "\t");
  return all;
}

std::string with(std::string text, const char* from, const char* to) {
  REQUIRE(text.find(from) != std::string::npos);
  detail::replace_all(text, from, to);
  return text;
}

double gap(const Vector3& a, const Vector3& b) { return std::sqrt(squared(difference(a, b))); }

void check_rock(const Earth& earth, double depth, const Rock& expected) {
  CAPTURE(depth);
  const Rock rock = earth.rock_at({0, 0, depth});
  CHECK(gap({rock.vp, rock.vs, rock.density}, {expected.vp, expected.vs, expected.density}) < 1e-9);
  CHECK(gap({1 / rock.qp, 1 / rock.qs, 0}, {1 / expected.qp, 1 / expected.qs, 0}) < 1e-15);
}

double uniform(std::mt19937& engine, double low, double high) {
  return std::lerp(low, high, static_cast<double>(engine()) / 0x1p32);
}

TEST_CASE("locating a point undoes its projection, and geodesics are those of WGS 84",
          "[seismic]") {
  std::mt19937 engine(1);
  for (int trial = 0; trial < 200; ++trial) {
    const Geographic reference{uniform(engine, -75, 75), uniform(engine, -360, 360)};
    const Vector3 at{uniform(engine, -1e6, 1e6), uniform(engine, -1e6, 1e6), 0};
    CHECK(gap(reference.project(reference.locate(at)), at) < 0.01);
  }
  // From ObsPy's gps2dist_azimuth.
  const Geodesic path = Geographic{34.7, 135.2}.path_to({38.3, 140.1});
  CHECK(std::abs(path.distance - 593378.263) < 0.01);
  CHECK(gap({path.azimuth, path.back_azimuth, 0}, {46.2612343, 229.1784623, 0}) < 1e-6);
  const Geodesic equator = Geographic{0, 179}.path_to({0, -179});
  CHECK(gap({equator.distance, equator.azimuth, equator.arc}, {6378137 * math::pi / 90, 90, 2}) <
        1e-3);
  CHECK(sion.path_to(sion).distance == 0);
}

TEST_CASE("CMTSOLUTION gives its date and name, and may be in SPECFEM's metres", "[seismic]") {
  const std::string text =
      " PDEW2015  1  2  9 42  0.70  46.0 7.0 10.0 0.0 4.8 VALAIS\nevent name: 201501020942A\n"
      "time shift: 5\nhalf duration: 1\nlatorUTM: 46.2\nlongorUTM: 7.3\ndepth: 2\n"
      "Mrr: 1e22\nMtt: 1e22\nMpp: 1e22\nMrt: 0\nMrp: 0\nMtp: 0\n";
  for (const std::string& variant : as_saved(text)) {
    const SourceFile file = read_sources(saved(variant));
    CHECK(file.event.time == 1420191720.7);
    CHECK(file.event.name == "201501020942A");
    CHECK(file.reference.value_or(Geographic{}).latitude == 46.2);
    CHECK(gap(file.event.hypocentre, {0, 0, 2000}) < 1e-9);
  }
  CHECK(!read_sources(saved(with(text, " 1  2", "13  2"))).event.time);
  const std::string metres = with(text, "46.2", "67000");
  const SourceFile local = read_sources(saved(metres));
  CHECK((!local.reference && gap(local.event.hypocentre, {67000, 7.3, 2000}) == 0));
  CHECK_ERROR(InputError, "in metres", read_sources(saved(metres), {.reference = sion}));
  const std::string step = with(text, "duration: 1", "duration: 0");
  CHECK_ERROR(InputError, "max-frequency", read_sources(saved(step)));
  CHECK(std::abs(read_sources(saved(step), {.max_frequency = 2}).sources.highest_frequency() - 2) <
        1e-12);
}

TEST_CASE("STATIONS and FDSN text keep their networks, elevations and burials", "[seismic]") {
  const std::string specfem = "A XX 46.22 7.33 500 0\nA 1E 46.21 7.36 -20 50\n";
  const std::string fdsn =
      "#Network | Station | Location | Channel | Latitude | Longitude | Elevation | Depth | "
      "Azimuth "
      "| Dip | SensorDescription | Scale | ScaleFreq | ScaleUnits | SampleRate | StartTime | "
      "EndTime\n"
      "XX|A||BHZ|46.22|7.33|500|0|0|-90|STS #2, \"new|1|1|M/S|20|2010-01-01T00:00:00|\n"
      "XX|A||BHN|46.22|7.33|500|0|0|0|STS|1|1|M/S|20|2010-01-01T00:00:00|\n"
      "1E|A|--|BHZ|46.21|7.36|-20|50|0|-90|STS|1|1|M/S|20|2010-01-01T00:00:00|\n";
  for (const std::string& text :
       {specfem, "station network lat lon elevation burial\n" + specfem, fdsn}) {
    for (const std::string& variant : as_saved(text)) {
      CAPTURE(variant);
      const StationList list = read_stations(saved(variant), sion);
      REQUIRE(list.names == std::vector<std::string>{"XX.A", "1E.A"});
      CHECK(gap(list.positions[1], sion.project({46.21, 7.36}, 50)) == 0);
      const StationSite site = list.site(1);
      CHECK(
          (site.network == "1E" && site.code == "A" && site.elevation == -20 && site.burial == 50));
    }
  }
  const std::string moved =
      fdsn +
      "XX|A||BHZ|46.5|7.33|9|0|0|-90|STS|1|1|M/S|20|2000-01-01T00:00:00|2010-01-01T00:00:00\n";
  CHECK(read_stations(saved(moved), sion, false, 1e9).site(0).elevation == 9);
  CHECK(read_stations(saved(moved), sion, false, 1.5e9).site(0).elevation == 500);
  CHECK_ERROR(InputError, "another place on line 2", read_stations(saved(moved), sion));
  const char* const rearranged =
      "\"Start "
      "Time\",Elevation,Longitude,Latitude,Station,\"#Network\"\n2010-01-01,9,7.3,46.2,A,XX\n";
  CHECK(read_stations(saved(rearranged), sion).names.at(0) == "XX.A");
  CHECK(read_stations(saved(with(fdsn, "|--|", "|10|")), sion).names[1] == "1E.A.10");
  CHECK_ERROR(InputError, "needs a reference", read_stations(saved(specfem)));
  CHECK_ERROR(InputError, "line 2: it has 5 values",
              read_stations(saved(with(specfem, " 50\n", "\n")), sion));
  CHECK_ERROR(InputError, "a latitude must", read_stations(saved("A XX 135 34 0 0\n"), sion));
  CHECK(gap(read_stations(saved("A XX 67000 200 0 5\n")).positions.at(0), {67000, 200, 5}) == 0);
  CHECK_ERROR(InputError, "too large for degrees",
              read_stations(saved("A XX 67000 200 0 5\n"), sion));
  // Six columns under another header are a table.
  CHECK(gap(read_stations(saved("name kind x y z gain\nA b 1000 2000 3 4\n")).positions.at(0),
            {1000, 2000, 3}) == 0);
}

TEST_CASE("no two stations share their codes in SAC", "[seismic]") {
  std::mt19937 engine(2);
  for (int trial = 0; trial < 50; ++trial) {
    std::set<std::string> names{"alone"};
    while (names.size() < 40) {
      std::string name = engine() % 2 == 0 ? "basin-" : "basin";
      for (auto letters = engine() % 5; letters-- > 0;) name += "~12\xc3\xa9"[engine() % 5];
      names.insert(name);
    }
    const auto codes = detail::seismic::sac_station_codes({{names.begin(), names.end()}});
    CHECK(codes[0] == "alone");
    CHECK(std::set(codes.begin(), codes.end()).size() == names.size());
    CHECK(
        std::all_of(codes.begin(), codes.end(), [](const auto& code) { return code.size() <= 8; }));
  }
}

TEST_CASE("TauP's models are linear between their depths", "[seismic]") {
  const std::string nd =
      "0 1.5 0 1 0 0\n1 1.5 0 1 0 0\nseafloor\n1 5 3 2.6 200 100\n11 6 3.5 2.8 400 200 // lower\n"
      "mantle\n11 8 4.5 3.3 0 0\n";
  for (const std::string& variant : as_saved(nd)) {
    const Earth earth = read_earth(saved(variant, "model.nd"));
    check_rock(earth, 999, {1500, 0, 1000});
    check_rock(earth, 3500, {5250, 3125, 2650, 250, 125});
    check_rock(earth, 50000, {8000, 4500, 3300});
  }
  const std::string tvel = "2 layers - P\n1066a - S\n0 5 3 2.6\n10 6 3.5 2.8\n";
  for (const std::string& variant : as_saved(tvel))
    check_rock(read_earth(saved(variant, "model.TVEL")), 5000, {5500, 3250, 2700});
  const std::pair<std::string, const char*> cases[] = {
      {with(tvel, "2.8", "NaN"), "line 4: the density is 'NaN'"},
      {with(tvel, " 2.6", ""), "line 3: it has 3 values"},
      {with(tvel, "0 5 3", "O 5 3"), "must begin at the surface"},
      {with(tvel, "0 5 3", "0 5000 3000"), "km/s"},
      {tvel + "5 6 3.5 2.8\n", "must not decrease"},
      {with(tvel, "0 5 3", "0 5 0"), "a fluid grades"}};
  for (const auto& one : cases)
    CHECK_ERROR(InputError, one.second, read_earth(saved(one.first, "model.tvel")));
}

TEST_CASE("model96 has thicknesses, and Q or its inverse", "[seismic]") {
  const std::string text =
      "MODEL.01\n3 2 1 iterations\nISOTROPIC\nKGS\nFLAT EARTH\n1-D\nCONSTANT "
      "VELOCITY\nLINE08\n\nLINE10\n"
      "LINE11\nH(KM) VP(KM/S) VS(KM/S) RHO(GM/CC) QP QS ETAP ETAS FREFP FREFS\n"
      "2 5 3 2.5 0.005 100 0 0 1 1\n8 6 3.5 2.7 0 0 0 0 1 1\n0 8 4.5 3.3 100 50 0 0 10 1\n";
  for (const std::string& variant : as_saved(text)) {
    const Earth earth = read_earth(saved(variant));
    check_rock(earth, 1999, {5000, 3000, 2500, 200, 100});
    check_rock(earth, 9999, {6000, 3500, 2700});
    check_rock(earth, 10001, {8000 * (1 - std::log(10) / (100 * math::pi)), 4500, 3300, 100, 50});
  }
  check_rock(read_earth(saved(with(text, "\n2 5", "\n-2 5"))), 1, {6000, 3500, 2700});
  CHECK_ERROR(InputError, "depends on frequency",
              read_earth(saved(with(text, "100 0 0", "100 0 0.5"))));
  CHECK_ERROR(InputError, "must be ISOTROPIC",
              read_earth(saved(with(text, "ISO", "TRANSVERSE ISO"))));
  CHECK_ERROR(InputError, "line 13: it has 9", read_earth(saved(with(text, "0.005 ", ""))));
  CHECK_ERROR(InputError, "nccopy", read_earth(saved(std::string("CDF\1\0\0\0\0", 8))));
}

TEST_CASE("a gradient is the limit of thin layers", "[seismic][long]") {
  const Earth gradient =
      graded_earth({{0, {3000, 1600, 2200, 80, 40}}, {800, {5400, 3000, 2600, 200, 100}}});
  const auto recorded = [](const Earth& earth) {
    return simulate({.size = {1200, 800, 900}, .absorber = Absorber::sponge, .absorber_cells = 3},
                    earth,
                    gaussian_source({{200, 300, 600}, double_couple(1e15, 30, 60, 70)}, 0.15),
                    {{1100, 600, 0}}, 2)
        .values;
  };
  const Trace expected = recorded(gradient);
  const auto error_of = [&](int count) {
    std::vector<Layer> layers;
    for (int k = 0; k <= count; ++k) {
      const double f = std::min((k + 0.5) / count, 1.0);
      layers.push_back(
          {800.0 * k / count,
           {3000 + 2400 * f, 1600 + 1400 * f, 2200 + 400 * f, 80 + 120 * f, 40 + 60 * f}});
    }
    return misfit(recorded(Earth::layered(layers)), expected);
  };
  // Layers with the material of their middle converge at second order.
  const double coarse = error_of(8);
  const double fine = error_of(32);
  CAPTURE(coarse, fine);
  CHECK((fine < coarse / 12 && fine < 1e-3));
}

TEST_CASE("every form of a grid of elevations gives the same smooth ground", "[seismic]") {
  std::mt19937 engine(3);
  for (const bool degrees : {false, true}) {
    const double cell = degrees ? 0.125 : 500;
    const double south = degrees ? 46 : -1000;
    const double west = degrees ? 7 : -1500;
    std::string values;
    std::string east_first;
    std::string north_first;
    std::vector<Vector3> nodes;
    for (int row = 4; row >= 0; --row, values += '\n') {
      for (int column = 0; column < 6; ++column) {
        const double north = south + row * cell;
        const double east = west + column * cell;
        const double height = std::round(uniform(engine, -300, 300));
        values += concat(height, ' ');
        east_first += concat(east, ' ', north, ' ', height, '\n');
        north_first.insert(0, concat(north, ' ', east, ' ', height, '\n'));
        nodes.push_back(degrees ? sion.project({north, east}, -height)
                                : Vector3{north, east, -height});
      }
    }
    std::vector<std::string> texts{
        concat("ncols 6\nnrows 5\nxllcenter ", west, "\nyllcenter ", south, "\ncellsize ", cell,
               '\n', values),
        // A row of NODATA lies along the north.
        concat("NCOLS 6\nNROWS 6\nXLLCORNER ", west - cell / 2, "\nYLLCORNER ", south - cell / 2,
               "\nDX ", cell, "\nDY ", cell, "\nNODATA_value 999\n999 999 999 999 999 999 ",
               values),
        (degrees ? "lat lon elevation\n" : "north east elevation\n") + north_first,
        (degrees ? "x y z\n" : "easting northing z\n") + east_first};
    if (degrees) texts.insert(texts.end(), {east_first, north_first});
    for (const std::string& text : texts) {
      for (const std::string& variant : as_saved(text)) {
        CAPTURE(variant);
        const Topography land = read_topography(saved(variant), sion);
        double error = 0;
        for (const Vector3& node : nodes)
          error = std::max(error, std::abs(land.ground(node[0], node[1]) - node[2]));
        CHECK(error < 1e-3);
      }
    }
    const Topography land = read_topography(saved(texts[0]), sion);
    for (const Vector3& node : nodes) {
      CHECK((land.low[0] < node[0] && node[0] < land.high[0] && land.low[1] < node[1] &&
             node[1] < land.high[1]));
      // Linear interpolation would have a kink of about 0.03 in degrees, and 0.5 in metres.
      const auto along = [&](double d) { return land.ground(node[0] + d, node[1] + d); };
      CHECK(std::abs(along(0.01) - 2 * along(0) + along(-0.01)) / 0.01 < 2e-4);
    }
    CHECK(land.ground(land.low[0] - 1e4, land.low[1] - 1e4) ==
          land.ground(land.low[0] - 2e4, land.low[1] - 2e4));
  }
  const Topography plane = read_topography(
      saved("ncols 3\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 100\n10 30 50\n0 20 40\n"));
  CHECK(gap({plane.low[0], plane.high[0], plane.high[1]}, {0, 200, 300}) == 0);
  for (const double at : {0.0, 70.0, 200.0})
    CHECK(std::abs(plane.ground(at, 1.5 * at) + 0.1 * (at - 50) + 0.2 * (1.5 * at - 50)) < 1e-12);
}

TEST_CASE("elevations that could be misread are refused", "[seismic]") {
  const std::string esri =
      "ncols 3\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 10\n1 2 3\n4 5 6\n";
  const std::string metres = "# metres\n" + esri;
  CHECK(read_topography(saved(metres)).ground(5, 15) == -5);
  const std::pair<std::string, const char*> cases[] = {
      {esri, "in degrees or in metres"},
      {with(metres, " 5 ", " -9999 "), "NODATA) at 5 north, 15 east"},
      {with(metres, " 6\n", "\n"), "has 5 elevations"},
      {with(metres, "xllcorner 0\n", ""), "one of xllcorner and xllcenter"},
      {with(esri, "yllcorner 0", "yllcorner 5100000"), "such as UTM"},
      {"x y z\n0 0 1\n0 900 2\n900 0 3\n900 900 4\n", "may point east"},
      {"0 0 1\n0 9 2\n9 0 3\n9 9 4\n", "in degrees or in metres"},
      {"lon lat z\n7 46 1\n7 47 2\n8 46 3\n", "3 rows for a grid of 2 x 2"},
      {"lon lat z\n7 46 1\n7 47 2\n7.1 46 3\n8 47 4\n", "regular grid"},
      {"lon lat z\n70 46 1\n70 47 2\n71 46 3\n71 47 4\n", "no area near the reference"}};
  for (const auto& one : cases)
    CHECK_ERROR(InputError, one.second, read_topography(saved(one.first), sion));
  CHECK_ERROR(InputError, "the longitude or the latitude",
              read_topography(saved("7 7 1\n7 8 2\n8 7 3\n8 8 4\n"), Geographic{7.5, 7.5}));
}

TEST_CASE("a fitted grid holds its input, and resolves its frequency", "[seismic]") {
  std::mt19937 engine(4);
  int with_two_grids = 0;
  for (int trial = 0; trial < 40; ++trial) {
    const double slow = uniform(engine, 400, 3000);
    const Earth earth = Earth::layered({{0, {2 * slow, slow, 2200}},
                                        {uniform(engine, 100, 2000), granite},
                                        {30e3, {8000, 4500, 3300}}});
    const Sources quake = gaussian_source({{0, 0, uniform(engine, 0, 20e3)}, {1e15}}, 0.01);
    const Vector3 station{uniform(engine, 40e3, 80e3), uniform(engine, -50e3, 50e3), 0};
    const double frequency = uniform(engine, 0.1, 1);
    const SeismicParameters fitted =
        with_fitted_grid({.max_frequency = frequency}, earth, quake, {station});
    const detail::seismic::Plan plan(fitted, earth, quake, {station}, {});
    CHECK(std::abs(plan.frequency / frequency - 1) < 1e-12);
    CHECK(plan.max_frequency < 1.1 * frequency);
    CHECK(fitted.size[2] > 30e3);
    with_two_grids += fitted.coarse_below ? 1 : 0;
  }
  CHECK((with_two_grids > 0 && with_two_grids < 40));

  Earth bounded = Earth::uniform(granite);
  bounded.low[0] = -700.5;
  bounded.high = {1e5, 1e5, 4000.5};
  const Sources quake = gaussian_source({{0, 0, 2000}, {1e15}}, 0.01);
  const SeismicParameters given{.size = {9000, 9000, 3000}, .spacing = 50, .max_frequency = 2};
  const SeismicParameters cut = with_fitted_grid(given, bounded, quake, {});
  CHECK_NOTHROW(bounded.require_cover(cut.origin, cut.origin + cut.size));
  const SeismicParameters kept =
      with_fitted_grid(given, bounded, quake, {{8000, 0, 0}}, {.size = true, .spacing = true});
  CHECK((gap(kept.origin, {-500, -4500, 0}) == 0 && gap(kept.size, given.size) == 0 &&
         kept.spacing == 50));
  CHECK_ERROR(InputError, "flat Earth", with_fitted_grid(given, bounded, quake, {{-2e6, 0, 0}}));
}

}  // namespace geography
}  // namespace
