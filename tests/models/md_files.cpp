// Reading LAMMPS data files, dumps and XYZ in the forms that people write, and reading back what
// ergodyn writes.
#include <ergodyn/md.hpp>
#include <ergodyn/models/md/trajectory.hpp>

#include "../support/folder.hpp"
#include "../support/pairs.hpp"

using namespace ergodyn;

namespace {

Atoms parse(const std::string& text, const ReadAtomsOptions& options = {}) {
  return read_atoms(TemporaryFolder().write("input", text), options);
}

std::string with(std::string text, const std::string& old, const std::string& other) {
  REQUIRE(text.find(old) != std::string::npos);
  detail::replace_all(text, old, other);
  return text;
}

void check_same(const Atoms& a, const Atoms& b, double error = 1e-13) {
  REQUIRE(a.size() == b.size());
  CHECK(distance(a.box.lengths, b.box.lengths) + distance(a.box.tilts, b.box.tilts) +
            distance(a.box.origin, b.box.origin) <
        1e-13);
  const auto unwrapped = [](const Atoms& atoms, Index i) {
    return atoms.positions[to_size(i)] + atoms.box.span(vector_cast<double>(atoms.image(i)));
  };
  for (Index i = 0; i < a.size(); ++i) {
    CHECK((a.id(i) == b.id(i) && a.type(i) == b.type(i) && a.mass(a.type(i)) == b.mass(b.type(i))));
    CHECK(distance(unwrapped(a, i), unwrapped(b, i)) + distance(a.velocity(i), b.velocity(i)) <
          error);
  }
}

// The three files below all describe these two atoms.
const Atoms two{.box = {{8, 4, 2}, {-2, 1, 0.5}, {1, 2, 3}},
                .positions = {{4.75, 3.25, 4}, {2.25, 5.375, 4.5}},
                .velocities = {{1, 2, 3}, {-1, 0, 0.5}},
                .types = {2, 1},
                .ids = {3, 70},
                .images = {{0, 0, 0}, {1, 0, -1}},
                .masses = {1, 4}};

const std::string data = R"(7 dwarves, and 2 atoms
# a comment
2 atoms
2 atom types
0 bonds
1 bond types

1 9 xlo xhi
2 6 ylo yhi  # another
3 5 zlo zhi
-2 1 0.5 xy xz yz

Masses

2 4
1 1.0

Bond Coeffs # harmonic

1 100 1

Pair Coeffs # lj/cut

1 1 1
2 4 2 3

Atoms # full

70 5 1 0 2.25 5.375 4.5 1 0 -1
3 5 2 0.0 4.75 3.25 4 0 0 0

Velocities

3 1 2 3
70 -1 0 0.5
)";

const std::string dump = R"(ITEM: TIMESTEP
40
ITEM: NUMBER OF ATOMS
2
ITEM: BOX BOUNDS xy xz yz pp pp pp
-1 10 -2
2 6.5 1
3 5 0.5
ITEM: ATOMS vz zsu c_pe type mass xsu id ysu vx vy
0.5 -0.25 -3 1 1 1.25 70 0.75 -1 0
3 0.5 -3 2 4 0.46875 3 0.25 1 2
)";

// Turned by a right angle about z.
const std::string xyz = R"(2
note="a \"b\" = c" flag Lattice = "0 8 0 -4 -2 0 -0.5 1 2" origin=[-2,1,3] Properties=id:I:1:species:S:1:type:I:1:pos:R:3:momenta:R:3:masses:R:1
70 Ar 1 -4.875 9.25 2.5 0 -1 0.5 1
3 Kr 2 -3.25 4.75 4 -8 4 12 4
)";

/// The least that RecordedMd needs, with two of a model's optional functions.
struct DoubtfulModel {
  void advance(Index /*steps*/) {}
  void serialize(Archive& /*archive*/) {}
  static std::vector<Observable> observe() { return {}; }
  static Description describe() { return {}; }
  static Index step() { return 0; }
  static Atoms snapshot() { return two; }
  static std::string warning() { return "in doubt"; }
  static std::optional<Index> ended_at() { return 7; }
};

}  // namespace

TEST_CASE("RecordedMd forwards the optional functions of its model", "[md]") {
  RecordedMd recorded(DoubtfulModel{}, "unused.dump", 10);
  CHECK(recorded.warning() == "in doubt");
  CHECK(recorded.ended_at() == 7);
}

TEST_CASE("the three formats give the same atoms", "[md]") {
  for (const std::string& text : {data, dump, xyz}) {
    INFO(text);
    check_same(parse(text), two);
    check_same(parse("\xef\xbb\xbf" + with(with(text, "\n", " \r\n"), " 0.5", " +5.0D-1")), two);
    check_same(parse(text.substr(0, text.size() - 1)), two);
  }
  check_same(parse(with(data, "Atoms # full", "Atoms")), two);
  check_same(parse(with(data, "7 dwarves, and 2 atoms", "12")), two);
  check_same(parse(with(with(with(data, "# full", ""), "70 5 1", "70 1"), "3 5 2", "3 2")), two);
  check_same(
      parse(with(with(data, "Masses\n\n2 4", "Atom Type Labels\n\n1 A\n2 B\n\nMasses\n\nB 4"),
                 "3 5 2", "3 5 B")),
      two);
  CHECK(parse(dump).step == 40);
  CHECK(parse(xyz).species == std::vector<std::string>{"Ar", "Kr"});
}

TEST_CASE("species are numbered by name, and ASE's momenta count before other velocities", "[md]") {
  const std::string head =
      "2\nLattice=\"9 0 0 0 9 0 0 0 9\" "
      "Properties=species:S:1:pos:R:3:velo:R:3:momenta:R:3:masses:R:1:bonds:S:1\n";
  const Atoms atoms = parse(head + "B 1 1 1 9 9 9 6 0 0 2 _\nA 3 3 3 9 9 9 1 0 0 5 _\n");
  CHECK(atoms.types == std::vector{2, 1});
  CHECK(atoms.masses == std::vector<double>{5, 2});
  CHECK(atoms.species == std::vector<std::string>{"A", "B"});
  CHECK(atoms.velocities[0][0] == 3);
  CHECK_ERROR(InputError, "has bonds",
              parse(head + "B 1 1 1 9 9 9 6 0 0 2 1(1)\nA 3 3 3 9 9 9 1 0 0 5 _\n"));
}

TEST_CASE("pair coefficients mix as in LAMMPS", "[md]") {
  const Atoms atoms = parse(data);
  const auto geometric = lennard_jones_mixture(atoms, 2)(1, 2);
  CHECK((geometric.potential.epsilon == 2 && geometric.potential.sigma == std::sqrt(2.0) &&
         geometric.cutoff == std::sqrt(6.0)));
  const auto arithmetic = lennard_jones_mixture(atoms, 2, Mixing::arithmetic)(1, 2);
  CHECK((arithmetic.potential.epsilon == 2 && arithmetic.potential.sigma == 1.5 &&
         arithmetic.cutoff == 2.5));
  CHECK_ERROR(InputError, "style morse",
              lennard_jones_mixture(parse(with(data, "lj/cut", "morse")), 2));
}

TEST_CASE("what cannot be used is refused, with its line", "[md]") {
  const auto check = [](const std::string& text, const char* old, const char* other,
                        const char* words) {
    CHECK_ERROR(InputError, words, parse(with(text, old, other)));
    CHECK_ERROR(InputError, "input", parse(with(text, old, other)));
  };
  check(data, "0 bonds", "1 bonds", "line 5: the file has bonds");
  check(data, "Velocities", "Angles\n\n1 1 3 70 3\n\nVelocities", "has angles");
  check(data, "5 1 0 2.25", "5 1 -0.5 2.25", "line 29: this atom has a charge, -0.5");
  check(data, "2 atoms\n2", "3 atoms\n2", "has 2 lines, and the header calls for 3");
  check(data, "Velocities", "Velocites", "'Velocites' is no section");
  check(data, "70 -1", "71 -1", "0 atoms have the id 71");
  check(data, "70 5", "3 5", "2 atoms have the id 3");
  check(data, "3 5 2", "3 5 3", "the type is 3");
  check(data, "4.75", "4,75", "decimal point");
  check(data, "4.75", "nan", "finite number");
  check(data, "1 9 xlo", "9 1 xlo", "end after it begins");
  check(data, "\n2 4\n", "\n2 0\n", "mass of type 2");
  check(data, "# full", "# sphere", "style is sphere");
  check(data, "7 dwarves", "LAMMPS data file via write_data, units = metal", "units are metal");
  check(dump, "pp pp pp", "pp pp fs", "boundary fs");
  check(dump, "c_pe", "q", "has a charge");
  check(dump, "xsu", "xx", "no positions");
  check(dump, "ATOMS\n2", "ATOMS\n3", "cut off");
  check(dump, "ATOMS\n2", "ATOMS\n1", "is the number of atoms right");
  check(xyz, "Lattice", "Lettuce", "no Lattice");
  check(xyz, "flag", "pbc=\"T F T\"", "must be periodic");
  check(xyz, "masses", "charge", "has a charge");
  check(xyz, "masses", "other", "momenta but no masses");
  check(xyz, "-0.5 1 2", "0 4 0", "no volume");
  CHECK_ERROR(InputError, "empty", parse(""));
}

TEST_CASE("a file cut anywhere is refused, or has lost only digits or a last section", "[md]") {
  for (const std::string& text : {data, dump, xyz}) {
    for (std::size_t length = 1; length < text.size(); ++length) {
      try {
        const Index found = parse(text.substr(0, length)).size();
        CHECK(found == 2);
      } catch (const InputError& error) {
        CHECK(std::string(error.what()).find("input, line") != std::string::npos);
      }
    }
  }
}

TEST_CASE("frames are chosen from either end, and a torn one hides no other", "[md]") {
  const std::string three = dump + with(dump, "\n40\n", "\n50\n") + with(dump, "\n40\n", "\n60\n");
  CHECK(parse(three).step == 60);
  CHECK(parse(three, {.frame = 0}).step == 40);
  CHECK(parse(three + dump.substr(0, 70), {.frame = -2}).step == 60);
  CHECK_ERROR(InputError, "cut off in frame 3", parse(three + dump.substr(0, 70)));
  CHECK_ERROR(InputError, "no frame 3", parse(three, {.frame = 3}));
}

TEST_CASE("what is written comes back", "[md]") {
  const TemporaryFolder folder;
  for (unsigned seed = 0; seed < 8; ++seed) {
    const std::vector<double> u = uniform_numbers(6, 3, seed);
    Atoms atoms = on_grid({{7, 8, 9}, {u[0], u[1], u[2]}, {u[3], u[4], u[5]}}, {2, 1, 1}, 1, seed);
    std::tie(atoms.types, atoms.ids, atoms.images, atoms.masses) =
        std::tie(two.types, two.ids, two.images, two.masses);
    atoms.velocities = {{u[5], 1e-300, u[1]}, {u[0], u[2], 1e20}};
    atoms.species = {"two words\n", "#"};
    for (const char* name : {"a.data", "a.lammpstrj", "a.xyz"}) {
      write_atoms(folder / name, atoms);
      const Atoms back = read_atoms(folder / name);
      check_same(back, atoms);
      CHECK(distance(back.positions[1], atoms.positions[1]) == 0);
    }
  }
  for (const char* name : {"flat.data", "flat.xyz"}) {
    write_atoms(folder / name, on_grid({.dimensions = 2}, {2, 2, 1}, 0));
    CHECK(read_atoms(folder / name).box.dimensions == 2);
  }
  CHECK_ERROR(InputError, ".dcd is not written", write_atoms(folder / "a.dcd", two));
}

TEST_CASE("a data file has tilts that LAMMPS takes, and the same unwrapped atoms", "[md]") {
  const TemporaryFolder folder;
  const auto unwrapped = [](const Atoms& atoms, Index i) {
    return atoms.positions[to_size(i)] + atoms.box.span(vector_cast<double>(atoms.image(i)));
  };
  for (unsigned seed = 0; seed < 20; ++seed) {
    const std::vector<double> u = uniform_numbers(3, 25, seed);
    Atoms atoms = on_grid({{7, 8, 9}, {u[0], u[1], u[2]}}, {3, 2, 2}, 1, seed);
    atoms.images.assign(12, {1, -2, 3});
    write_atoms(folder / "a.data", atoms);
    const Atoms back = read_atoms(folder / "a.data");
    const Vector3& tilts = back.box.tilts;
    CHECK(std::max({std::abs(tilts[0]) / 7, std::abs(tilts[1]) / 7, std::abs(tilts[2]) / 8}) <=
          0.5);
    for (const Vector3& edge : {Vector3{0, 1, 0}, Vector3{0, 0, 1}}) {
      for (const double count : back.box.fractional_displacement(atoms.box.span(edge)).values)
        CHECK(std::abs(count - std::round(count)) < 1e-12);
    }
    for (Index i = 0; i < 12; ++i) CHECK(distance(unwrapped(back, i), unwrapped(atoms, i)) < 1e-12);
  }
}

TEST_CASE("a trajectory goes on from a step, and refuses to cut another's file", "[md]") {
  const TemporaryFolder folder;
  const auto at = [](Index step) {
    Atoms atoms = two;
    atoms.step = step;
    return atoms;
  };
  for (const std::string name : {"a.lammpstrj", "a.xyz", "a.h5md"}) {
    {
      Trajectory first(folder / name, two);
      for (const Index step : {0, 10, 20}) first.append(at(step));
    }
    if (name != "a.h5md")
      folder.write(name, folder.read(name).substr(0, folder.read(name).size() - 3));
    CHECK(Trajectory(folder / name, at(25), true).last_step() == (name == "a.h5md" ? 20 : 10));
    Atoms other = two;
    other.velocities[0][1] += 1e-6;
    CHECK_ERROR(InputError, "step 0 is that of another run",
                Trajectory(folder / name, at(5), true, &other));
    other.step = 10;
    CHECK_ERROR(InputError, "step 10 is that of another run",
                Trajectory(folder / name, other, true));
    CHECK(Trajectory(folder / name, at(10), true, &two).last_step() == 10);
    CHECK(Trajectory(folder / name, at(9), true).last_step() == 0);
    CHECK(Trajectory(folder / name, at(25), true).last_step() == 0);
    CHECK_ERROR(InputError, "cannot go on with",
                Trajectory(folder / name, on_grid({}, {3, 1, 1}, 0), true));
    CHECK(Trajectory(folder / name, at(25), true).last_step() == 0);
  }
  CHECK_ERROR(InputError, "step is nan",
              Trajectory(folder.write("b.dump", with(dump, "\n40\n", "\nnan\n")), two, true));
}
