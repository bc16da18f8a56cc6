// Reading embedded-atom potentials. Each table of a sample file counts up from its own hundred, so
// a value shows where it came from.
#include <ergodyn/models/md/eam_file.hpp>

#include <map>

#include "../support/catch.hpp"
#include "../support/folder.hpp"

namespace eam_file_test {
namespace {

using namespace ergodyn;
using Names = std::vector<std::string>;

constexpr int density_points = 6;
constexpr int distance_points = 7;
const std::string grid = "6 0.5 7 0.25 1.4\n";

std::string table(int first, int points = distance_points, int per_line = 5) {
  std::string text;
  for (int k = 1; k <= points; ++k)
    text += concat(first + k - 1, ".0", k % per_line == 0 || k == points ? '\n' : ' ');
  return text;
}

const std::string funcfl = "DATE: 2000-01-01 UNITS: metal\n 29 63.55 3.615 FCC\n" + grid +
                           table(100, density_points) + table(200) + table(300);

/// A file of nickel and aluminium, in the setfl or the Finnis–Sinclair format.
std::string alloy(bool finnis_sinclair, int per_line = 5) {
  const auto in_r = [&](int first) { return table(first, distance_points, per_line); };
  const auto element = [&](const char* line, int first) {
    return line + table(first, density_points, per_line) + in_r(first + 100) +
           (finnis_sinclair ? in_r(first + 200) : "");
  };
  return "1 2 3\n\n# three\n2 Ni Al\n" + grid + element("28 58.71 3.52 fcc\n", 100) +
         element("13 26.98\n", 400) + in_r(700) + in_r(800) + in_r(900);
}

EamTables parse(const std::string& text, const Names& elements = {}, const char* name = "a.eam") {
  return read_eam(TemporaryFolder().write(name, text), elements);
}

std::string with(std::string text, const std::string& old, const std::string& other) {
  REQUIRE(text.find(old) != std::string::npos);
  detail::replace_all(text, old, other);
  return text;
}

/// The first value of each table.
std::string firsts(const EamTables& tables) {
  std::string text;
  for (const auto* list : {&tables.embedding, &tables.density, &tables.pair_times_r}) {
    for (const std::vector<double>& values : *list) text += concat(values[0], ' ');
    text += '|';
  }
  return text;
}

TEST_CASE("a funcfl file gives LAMMPS's tables, which are one point shorter", "[md]") {
  const EamTables tables = parse(funcfl);
  const EamTables::Element& copper = tables.elements.at(0);
  CHECK(concat(copper.name, ' ', copper.mass, ' ', copper.lattice_constant, ' ', copper.lattice) ==
        "Cu 63.55 3.615 fcc");
  CHECK((tables.cutoff == 1.4 && tables.distance_step == 0.25 && tables.density_step == 0.5));
  CHECK(tables.max_density == 2.5);
  CHECK(tables.embedding.at(0) == std::vector<double>{100, 101, 102, 103, 104});
  CHECK(tables.density.at(0) == std::vector<double>{300, 301, 302, 303, 304, 305});
  CHECK(tables.pair_times_r.at(0).back() == 27.2 * 0.529 * 205 * 205);
  CHECK(parse(funcfl, {"Cu", "Cu"}).density == std::vector(4, tables.density[0]));
}

TEST_CASE("the content tells setfl from Finnis-Sinclair, and elements map to types", "[md]") {
  for (const int per_line : {1, 2, 3, 4, 5, 100}) {
    CAPTURE(per_line);
    CHECK(firsts(parse(alloy(false, per_line))) == "100 400 |200 500 200 500 |700 800 800 900 |");
    // Nickel's second density, 300, is the one that it makes at an atom of aluminium.
    CHECK(firsts(parse(alloy(true, per_line))) == "100 400 |200 500 300 600 |700 800 800 900 |");
  }
  const EamTables tables = parse(alloy(true), {"Al", "Ni", "Al"});
  CHECK(firsts(tables) ==
        "400 100 400 |600 300 600 500 200 500 600 300 600 |900 800 900 800 700 800 900 800 900 |");
  CHECK((tables.elements[0].name == "Al" && tables.elements[0].lattice_constant == 0));
  CHECK((tables.elements[1].mass == 58.71 && tables.max_density == 2.5));
  CHECK((tables.embedding[0].back() == 405 && tables.density[0].back() == 606));
  CHECK_ERROR(InputError, "a.eam: it has no element 'Cu', only Ni, Al",
              parse(alloy(true), {"Ni", "Cu"}));
}

TEST_CASE("a potential may have Fortran's numbers, padded lines and closing notes", "[md]") {
  for (const std::string& text : {funcfl, alloy(false), alloy(true)}) {
    for (const std::string& other :
         {with(with(text, ".0 ", "0.0D-01\t"), "\n", "\r\n"), with(text, "105.0", "105.0 0 0 0 0"),
          text + "Fitted in 1999\n"})
      CHECK(firsts(parse(other)) == firsts(parse(text)));
  }
}

TEST_CASE("a potential that is cut off, or of another kind, is refused", "[md]") {
  for (const std::string& text : {funcfl, alloy(false), alloy(true)}) {
    for (std::size_t length = 0; length <= text.rfind(' '); ++length)
      CHECK_ERROR(InputError, "a.eam, line", parse(text.substr(0, length)));
  }
  const std::string setfl = alloy(false);
  CHECK_ERROR(InputError, "units are real", parse(with(funcfl, "metal", "real")));
  CHECK_ERROR(InputError, "atomic number is 0", parse(with(funcfl, " 29 ", " 0 ")));
  CHECK_ERROR(InputError, "dr is -0.25", parse(with(funcfl, "0.25", "-0.25")));
  CHECK_ERROR(InputError, "line 9: a value of the density is 'NaN'",
              parse(with(funcfl, "306.0", "NaN")));
  CHECK_ERROR(InputError, "not finite", parse(with(funcfl, "200.0", "1e200")));
  CHECK_ERROR(InputError, "2 names for 3 elements", parse(with(setfl, "2 Ni", "3 Ni")));
  CHECK_ERROR(InputError, "mass of Al should be here", parse(with(alloy(true), "13 26.98\n", "")));
  CHECK_ERROR(InputError, "eam/he", parse(with(alloy(true), "1.4\n", "1.4 2\n")));
  CHECK_ERROR(InputError, "eam/cd", parse(setfl + "# h(x)\n2 1 -1 0.5\n"));
  CHECK_ERROR(InputError, "(adp)", parse(setfl + table(0) + table(0)));
  CHECK_ERROR(InputError, "MEAM", parse("# a title\nrc = 4\n", {}, "Cu.meam"));
  CHECK_ERROR(InputError, "must be funcfl", parse("# a title\nrc = 4\n"));
}

TEST_CASE("the potentials that come with LAMMPS are read, or refused by name", "[md]") {
  const std::filesystem::path folder = "/usr/share/lammps/potentials";
  if (!exists(folder)) {
    WARN("LAMMPS's potentials are not installed");
    return;
  }
  const std::map<std::string, std::string> refusals{
      {".eam", ""},         {".alloy", ""},    {".fs", ""},      {".he", "eam/he"},
      {".cdeam", "eam/cd"}, {".adp", "(adp)"}, {".meam", "MEAM"}};
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::filesystem::path& path = entry.path();
    const auto expected = refusals.find(path.extension());
    if (expected == refusals.end()) continue;
    const std::string refusal = message_of<InputError>([&] { read_eam(path); });
    CAPTURE(path, refusal);
    CHECK((expected->second.empty() ? refusal.empty()
                                    : refusal.find(expected->second) != std::string::npos));
  }
}

}  // namespace
}  // namespace eam_file_test
