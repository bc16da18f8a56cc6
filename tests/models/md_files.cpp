// Reading LAMMPS data files, dumps and XYZ in the forms that people write, and reading back what
// ergodyn writes.
#include <ergodyn/models/md/lennard_jones.hpp>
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

Vector3 unwrapped_at(const Atoms& atoms, Index i) {
  return atoms.positions[to_size(i)] + atoms.box.span(vector_cast<double>(atoms.image(i)));
}

/// The boundary of each axis, as LAMMPS's letters, and then the number of dimensions.
std::string boundaries_of(const Atoms& atoms) {
  std::string letters;
  for (const bool open : atoms.box.open.values) letters += open ? 'f' : 'p';
  return concat(letters, atoms.box.dimensions);
}

/// The style, the coefficients, and the type and the atoms' ids of each bond or angle.
template <int Size>
std::string as_text(const Atoms& atoms, const Topology<Size>& topology) {
  std::string text = topology.style;
  for (const auto& numbers : topology.coefficients) text += concat(" (", join(numbers, " "), ')');
  for (const auto& group : topology.groups) {
    text += concat(' ', group.type, ':');
    for (const Index member : group.atoms.values) text += concat('<', atoms.id(member), '>');
  }
  return text;
}

void check_same(const Atoms& a, const Atoms& b, double error = 1e-13) {
  REQUIRE(a.size() == b.size());
  CHECK(distance(a.box.lengths, b.box.lengths) + distance(a.box.tilts, b.box.tilts) +
            distance(a.box.origin, b.box.origin) <
        1e-13);
  for (Index i = 0; i < a.size(); ++i) {
    CHECK((a.id(i) == b.id(i) && a.type(i) == b.type(i) && a.mass(a.type(i)) == b.mass(b.type(i))));
    CHECK(distance(unwrapped_at(a, i), unwrapped_at(b, i)) +
              distance(a.velocity(i), b.velocity(i)) <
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

const std::string chain_data = R"(LAMMPS data file via write_data, version 2 Aug 2023, units = real
3 atoms
2 atom types
2 bonds
2 bond types
1 angles
1 angle types
0 dihedrals
0 8 xlo xhi
0 8 ylo yhi
0 8 zlo zhi

Masses

1 12 # C
2 16 # O

Bond Coeffs # FENE/kk

2 30 2 1 1
1 30 1.5 1 1 # short

Angle Coeffs # cosine/squared/omp

1 1.5 120

Atoms # full

90 7 1 0.5 1 1 1
4 8 2 -0.5 2 1 1
60 9 1 0 3 1 1

Bonds

1 2 90 4
2 1 4 60

Angles

1 1 90 4 60

d_Size2

60 0.9
4 1.1
90 1
)";

/// Two copper atoms as ASE writes them, with the given keys and values after the positions.
std::string copper_xyz(const std::string& keys, const std::string& first,
                       const std::string& second) {
  return concat("2\n", keys, "\nCu 1 1 ", first, "\nCu 3 3 ", second, '\n');
}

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

TEST_CASE("a data file gives bonds, angles, molecules, properties, species and units", "[md]") {
  const Atoms atoms = parse(chain_data);
  const std::string bonds = "fene (30 1.5 1 1) (30 2 1 1) 2:<90><4> 1:<4><60>";
  CHECK(as_text(atoms, atoms.bonds) == bonds);
  CHECK(as_text(atoms, atoms.angles) == "cosine/squared (1.5 120) 1:<90><4><60>");
  CHECK(atoms.molecules == std::vector<Index>{8, 9, 7});
  CHECK(atoms.properties ==
        decltype(atoms.properties){{"Size2", {1.1, 0.9, 1}}, {"charge", {-0.5, 0, 0.5}}});
  CHECK(atoms.species == std::vector<std::string>{"C", "O"});
  CHECK(atoms.units == Units::real);
  CHECK(parse(chain_data, {.units = Units::real}).units == Units::real);
  CHECK_ERROR(InputError, "units are real, not metal", parse(chain_data, {.units = Units::metal}));

  const std::string labels =
      "Atom Type Labels\n\n1 Si\n2 Ge\n\nBond Type Labels\n\n1 A-B\n2 B-B\n\nMasses";
  const Atoms labelled = parse(
      with(with(with(chain_data, "Masses", labels), "1 2 90", "1 B-B 90"), "2 30 2", "B-B 30 2"));
  CHECK(as_text(labelled, labelled.bonds) == bonds);
  CHECK(labelled.species == std::vector<std::string>{"Si", "Ge"});
  CHECK(parse(with(chain_data, "# C", "# A")).species.empty());

  const std::string unstated = with(chain_data, " # FENE/kk", "");
  CHECK(parse(unstated).bonds.style.empty());
  CHECK(parse(with(unstated, " 30 ", " fene 30 ")).bonds.style == "hybrid");
  CHECK(parse(with(with(chain_data, "FENE/kk", "hybrid"), " 30 ", " fene 30 ")).bonds.style ==
        "hybrid");
  CHECK(parse(with(chain_data, "FENE/kk", "bond_style harmonic: K r0")).bonds.style == "harmonic");

  const Atoms plain = parse(data);  // its charges are 0, and it has coefficients but no bonds
  CHECK((plain.properties.empty() && !plain.units && as_text(plain, plain.bonds).empty()));
}

TEST_CASE("a data file without masses has none, unless its last type is unused", "[md]") {
  const std::string massless = with(data, "Masses\n\n2 4\n1 1.0\n", "");
  CHECK((parse(massless).masses.empty() && parse(massless).type_count() == 2));
  CHECK(parse(with(massless, "2 atom types", "3 atom types")).masses ==
        std::vector<double>{1, 1, 1});
}

TEST_CASE("dumps and XYZ give the columns that can be used, and skip the others", "[md]") {
  using Properties = decltype(Atoms::properties);
  for (const auto& [column, name] :
       {std::pair{"q", "charge"}, {"diameter", "diameter"}, {"d_Size", "Size"}})
    CHECK(parse(with(dump, "c_pe", column)).properties == Properties{{name, {-3, -3}}});
  CHECK(parse(dump).properties.empty());
  CHECK(parse(with(with(dump, "c_pe", "d_x"), "0.5 -3", "0.5 nan")).properties.empty());
  CHECK(parse(with(dump, "c_pe", "mol")).molecules == std::vector<Index>{-3, -3});
  CHECK(parse("ITEM: UNITS\nmetal\n" + dump + dump).units == Units::metal);

  const Atoms atoms =
      parse(copper_xyz("Lattice=\"9 0 0 0 9 0 0 0 9\" "
                       "Properties=species:S:1:pos:R:3:Size:R:1:broken:R:1:c_pe[1]:R:1:"
                       "tags:I:1:pair:R:2:initial_charges:R:1:mol-id:I:1",
                       "1 0.5 nan 1 1 1 1 -1 4", "2 1.5 2 2 2 2 2 1 5"));
  CHECK(atoms.properties == Properties{{"Size", {0.5, 1.5}}, {"charge", {-1, 1}}});
  CHECK(atoms.molecules == std::vector<Index>{4, 5});
}

TEST_CASE("in physical units, XYZ has ASE's momenta and standard masses", "[md]") {
  const std::string text =
      copper_xyz("Lattice=\"9 0 0 0 9 0 0 0 9\" Properties=species:S:1:pos:R:3:momenta:R:3",
                 "1 2 0 0", "2 0 0 0");
  for (const Units units : {Units::real, Units::metal}) {
    const Atoms atoms = parse(text, {.units = units});
    CHECK(atoms.masses == std::vector{63.546});
    // ASE's p²/2m is in eV. Its constants and LAMMPS's differ in the seventh digit.
    const UnitConstants constants = constants_of(units);
    const double kelvins =
        63.546 * squared(atoms.velocities[0]) * constants.kinetic / constants.boltzmann;
    CHECK(std::abs(kelvins / (4 / 63.546 / 8.617333e-5) - 1) < 1e-5);
  }
  CHECK_ERROR(InputError, "give the units", parse(text));
  CHECK_ERROR(InputError, "momenta but no masses",
              parse(with(text, "Cu 3", "Qq 3"), {.units = Units::metal}));
}

TEST_CASE("any axis of an XYZ file may be open, and only a flat slab is two-dimensional", "[md]") {
  const std::string slab = R"(Lattice="8 0 0 0 8 0 0 0 4" pbc="T T F")";
  CHECK(boundaries_of(parse(copper_xyz(slab, "1", "2"))) == "ppf3");
  CHECK(boundaries_of(parse(copper_xyz(slab, "1", "1"))) == "ppp2");
  CHECK(boundaries_of(parse(copper_xyz(slab, "1", "1"), {.dimensions = 3})) == "ppf3");
  CHECK(boundaries_of(parse(copper_xyz(slab + " Properties=species:S:1:pos:R:3:velo:R:3", "1 0 0 0",
                                       "1 0 0 1"))) == "ppf3");
  CHECK(boundaries_of(parse(copper_xyz(with(slab, "T T F", "F T F"), "1", "1"))) == "fpf3");
  CHECK(boundaries_of(parse(with(dump, "pp pp pp", "fm pp ss"))) == "fpf3");
  CHECK_ERROR(InputError, "out of the plane", parse(copper_xyz(slab, "1", "2"), {.dimensions = 2}));
  CHECK_ERROR(InputError, "no volume", parse(copper_xyz(with(slab, "0 8 0", "0 0 0"), "1", "2")));

  CHECK(parse(copper_xyz(slab, "0", "2")).box.lengths[2] == 4);
  for (const std::string& keys :
       {slab, with(slab, "0 0 4", "1 2 4"), with(slab, "0 0 4", "0 0 0"),
        std::string("pbc=\"F F F\""), std::string(R"(Lattice="0 0 0 0 0 0 0 0 20" pbc="F F T")")}) {
    INFO(keys);
    const Atoms atoms = parse(copper_xyz(keys, "-3", "9"));
    CHECK(distance(atoms.positions[0], {1, 1, -3}) + distance(atoms.positions[1], {3, 3, 9}) == 0);
    for (int axis = 0; axis < 3; ++axis) {
      for (const Vector3& position : atoms.positions) {
        const double fraction = atoms.box.fractional(position)[axis];
        CHECK((!atoms.box.open[axis] || (fraction > 0 && fraction < 1)));
      }
    }
  }
  CHECK(parse(copper_xyz(with(slab, "0 0 4", "0 0 0"), "100", "103")).box.lengths[2] == 4);

  const Atoms flagged =
      parse(with(data, "7 dwarves,", "LAMMPS data file from ergodyn, boundary = ppf,"));
  CHECK((flagged.image(1)[0] == 1 && flagged.image(1)[2] == 0 && flagged.positions[1][2] == 4.5));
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
  check(data, "0 bonds", "1 bonds", "has 1 bonds, and the file ends with no section of them");
  check(data, "Velocities", "Angles\n\n1 1 3 70 3\n\nVelocities", "header calls for 0");
  check(chain_data, "0 dihedrals", "2 dihedrals", "line 8: the file has dihedrals");
  check(chain_data, "d_Size2", "Impropers", "the file has impropers");
  check(chain_data, "d_Size2", "BondBond Coeffs", "the file has BondBond Coeffs");
  check(chain_data, "2 1 4 60", "2 1 4 61", "line 36: 0 atoms have the id 61");
  check(chain_data, "60 9", "4 9", "line 35: 2 atoms have the id 4");
  check(chain_data, "2 1 4 60", "2 3 4 60", "line 36: the type is 3");
  check(chain_data, "1 90 4 60", "1 90 4 90", "line 40: this angle has atom 90 twice");
  check(chain_data, "2 1 4 60\n", "", "Bonds has 1 lines, and the header calls for 2");
  check(chain_data, "2 bond types", "256 bond types", "from 1 to 255");
  check(chain_data, "2 30 2", "1 30 2", "has coefficients already");
  check(chain_data, "1.5 120", "1,5 120", "decimal point");
  check(chain_data, "Atoms # full", "Bonds", "Bonds must come after Atoms");
  check(chain_data, "60 0.9", "4 0.9", "atom 4 has a value of Size2 already");
  check(chain_data, "d_Size2", "d_mass", "cannot have the name 'mass'");
  check(chain_data, "d_Size2", "d_charge", "charge is given twice");
  check(chain_data, "= real", "= si", "line 1: the units are si");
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
  check(dump, "ITEM: TIMESTEP", "ITEM: UNITS\nnano\nITEM: TIMESTEP", "the units are nano");
  check(dump, "xsu", "xx", "no positions");
  check(dump, "ATOMS\n2", "ATOMS\n3", "cut off");
  check(dump, "ATOMS\n2", "ATOMS\n1", "is the number of atoms right");
  check(xyz, "Lattice", "Lettuce", "no Lattice");
  check(xyz, "flag", "pbc=\"T F\"", "must have three values");
  check(xyz, "flag", "pbc=\"T T ?\"", "must be T or F");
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
      const bool wrapped = output_format(name) == AtomsFormat::lammps_data;
      CHECK(distance(back.positions[1], wrapped ? atoms.positions[1] : unwrapped_at(atoms, 1)) ==
            0);
    }
  }
  for (const char* name : {"flat.data", "flat.xyz"}) {
    write_atoms(folder / name, on_grid({.dimensions = 2}, {2, 2, 1}, 0));
    CHECK(read_atoms(folder / name).box.dimensions == 2);
  }
  CHECK_ERROR(InputError, ".dcd is not written", write_atoms(folder / "a.dcd", two));
}

TEST_CASE("molecules, properties, units and open axes come back", "[md]") {
  const TemporaryFolder folder;
  std::mt19937 engine(1);
  const auto chance = [&] { return engine() % 2 == 0; };
  for (unsigned seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    const std::vector<double> u = uniform_numbers(12, 3, seed);
    const int dimensions = seed % 4 == 0 ? 2 : 3;
    const double deep = dimensions == 3 ? 1 : 0;
    const PeriodicBox box{{7, 8, 9},
                          {u[0], deep * u[1], deep * u[2]},
                          {u[3], u[4], u[5]},
                          dimensions,
                          {chance(), chance(), dimensions == 3 && chance()}};
    Atoms atoms = on_grid(box, {3, 1, 1}, 0, seed);
    for (Vector3& position : atoms.positions)
      position = position + box.span({0.1, 0.1, 0.1 * deep});
    atoms.velocities.assign(3, {u[6], u[7], 0});  // so every system is flat, and stays so
    atoms.images.assign(3, {box.open[0] ? 0 : 2, box.open[1] ? 0 : -1, 0});
    atoms.ids = {5, 8, 13};
    atoms.types = {2, 1, 2};
    atoms.masses = {58.69, 63.546};
    atoms.species = {"Ni", "Cu"};
    atoms.units = static_cast<Units>(seed % 3);
    for (const char* name : {"charge", "diameter", "Spin_2"}) {
      if (chance()) atoms.properties[name] = {u[8], u[9], u[engine() % 8]};
    }
    if (chance()) atoms.molecules = {4, 4, 0};
    if (chance()) atoms.bonds = {{{{2, 0}, 2}, {{0, 1}, 1}}, "harmonic", {{u[10], 1}, {2, u[11]}}};
    if (chance()) atoms.angles = {{{{2, 0, 1}, 1}}};
    for (const std::string name : {"a.data", "a.lammpstrj", "a.xyz"}) {
      CAPTURE(name);
      write_atoms(folder / name, atoms);
      const bool is_dump = name == "a.lammpstrj";  // which has no place for dimensions or units
      const Atoms back = read_atoms(folder / name, {.dimensions = is_dump ? dimensions : 0});
      check_same(back, atoms);
      CHECK(boundaries_of(back) == boundaries_of(atoms));
      CHECK((back.properties == atoms.properties && back.molecules == atoms.molecules));
      CHECK(
          (back.species == atoms.species && back.units == (is_dump ? std::nullopt : atoms.units)));
      if (name != "a.data") continue;
      CHECK(as_text(back, back.bonds) == as_text(atoms, atoms.bonds));
      CHECK(as_text(back, back.angles) == as_text(atoms, atoms.angles));
    }
  }
}

TEST_CASE("a data file has the smallest atom style, and encloses its atoms", "[md]") {
  const TemporaryFolder folder;
  Atoms atoms = parse(chain_data);
  const auto has = [&](const char* text) {
    write_atoms(folder / "a.data", atoms);
    return folder.read("a.data").find(text) != std::string::npos;
  };
  CHECK(has("Atoms # full"));
  const auto charges = std::exchange(atoms.properties, {});
  CHECK(has("Atoms # angle"));
  atoms.angles.groups.clear();
  CHECK((has("Atoms # bond") && !has("Angle")));
  atoms.bonds.coefficients.pop_back();
  CHECK(!has("Bond Coeffs"));
  atoms.bonds = {};
  atoms.molecules.clear();
  CHECK(has("Atoms # atomic"));
  atoms.properties = charges;
  CHECK(has("Atoms # charge"));
  atoms.box.open[2] = true;
  atoms.positions[0][2] = 10;
  CHECK(has("\n0 10.001 zlo zhi"));
}

TEST_CASE("a property's name cannot change the structure of a file", "[md]") {
  const TemporaryFolder folder;
  for (const char* name :
       {"", "two words", "a:R:3", "a\"b", "a\nb", "a/b", "a#", "Pos", "Charge", "box"}) {
    Atoms atoms = two;
    atoms.properties[name] = {1, 2};
    CHECK_ERROR(InputError, "cannot be written with the name",
                write_atoms(folder / "a.xyz", atoms));
    CHECK_ERROR(InputError, "cannot be written with the name",
                Trajectory(folder / "a.h5md", atoms));
  }
  CHECK(std::filesystem::is_empty(folder / ""));
}

TEST_CASE("a data file has tilts that LAMMPS takes, and the same unwrapped atoms", "[md]") {
  const TemporaryFolder folder;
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
    for (Index i = 0; i < 12; ++i)
      CHECK(distance(unwrapped_at(back, i), unwrapped_at(atoms, i)) < 1e-12);
  }
  // An open edge is no lattice vector, so it cannot be subtracted from another.
  write_atoms(folder / "a.data",
              {.box = {.lengths = {7, 8, 9}, .tilts = {6, 0, 7}, .open = {false, true, false}},
               .positions = {{1, 1, 0}}});
  CHECK(distance(read_atoms(folder / "a.data").box.tilts, {-1, 0, 7}) == 0);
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

TEST_CASE("a resumed trajectory keeps its columns", "[md]") {
  const TemporaryFolder folder;
  Atoms atoms{.box = {{8, 8, 8}},
              .positions = {{1, 2, 3}},
              .velocities = {{4, 5, 6}},
              .images = {{1, 0, -1}},
              .species = {"Ni"},
              .properties = {{"size", {0.5}}},
              .molecules = {7},
              .units = Units::lj};
  Atoms later = atoms;
  later.step = 10;
  // These frames are as ergodyn 0.1.0 wrote them.
  const std::pair<const char*, std::string> wrapped[] = {
      {"old.dump",
       "ITEM: TIMESTEP\n@\nITEM: NUMBER OF ATOMS\n1\nITEM: BOX BOUNDS pp pp pp\n0 8\n0 8\n0 8\n"
       "ITEM: ATOMS id type x y z ix iy iz vx vy vz mass\n1 1 1 2 3 1 0 -1 4 5 6 1\n"},
      {"old.xyz",
       "1\nLattice=\"8 0 0 0 8 0 0 0 8\" Origin=\"0 0 0\" "
       "Properties=species:S:1:pos:R:3:momenta:R:3:"
       "masses:R:1:id:I:1:type:I:1:image:I:3 pbc=\"T T T\" Step=@ Time=0\n"
       "Ar 1 2 3 4 5 6 1 1 1 1 0 -1\n"}};
  for (const auto& [name, frame] : wrapped) {
    Trajectory(folder.write(name, with(frame, "@", "0")), atoms, true).append(later);
    CHECK(folder.read(name) == with(frame, "@", "0") + with(frame, "@", "10"));
  }

  using detail::md::H5mdFile;
  const std::filesystem::path h5md = folder / "old.h5md";
  H5mdFile(h5md, atoms, H5mdFile::Mode::create, {.wrapped = true}).append(AtomsFrame::of(atoms));
  for (int leg = 0; leg < 2; ++leg) Trajectory(h5md, atoms, true).append(later);  // the second cuts
  std::vector<double> heights;
  const auto note = [&](const auto& layout, Index, const Vector3& position, const Vector3&) {
    CHECK(layout.wrapped);
    heights.push_back(position[2]);
  };
  CHECK(H5mdFile(h5md, atoms, H5mdFile::Mode::read).frames_through(10, note).count == 2);
  CHECK(heights == std::vector<double>{3, 3});

  atoms.units = later.units = Units::metal;
  Atoms bare = later;
  bare.properties.clear();
  for (const char* name : {"new.dump", "new.xyz"}) {
    Trajectory(folder / name, atoms).append(atoms);
    later.properties["extra"] = {1};
    Trajectory(folder / name, later, true, &atoms).append(later);
    CHECK(read_atoms(folder / name).properties == atoms.properties);
    CHECK(read_atoms(folder / name).positions[0][2] == -5);
    CHECK_ERROR(InputError, "cannot write its columns", Trajectory(folder / name, bare, true));
    CHECK_ERROR(InputError, "lacks its trajectory's property size",
                Trajectory(folder / name, later, true).append(bare));
  }
}

TEST_CASE("in real units, H5MD has velocities in angstroms per picosecond, and resumes", "[md]") {
  const TemporaryFolder folder;
  Atoms atoms = two;
  atoms.units = Units::real;
  atoms.properties["size"] = {3, 4};
  Trajectory(folder / "a.h5md", atoms).append(atoms);
  CHECK(Trajectory(folder / "a.h5md", atoms, true).last_step() == 0);
  const detail::hdf5::Handle file = detail::hdf5::open_file(folder / "a.h5md");
  const auto first_of = [&](const std::string& name) {
    const auto dataset = detail::hdf5::open_numeric(file.id(), "particles/trajectory/" + name);
    std::array<double, 6> values{};
    REQUIRE(H5Dread(dataset.id(), H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT,
                    values.data()) >= 0);
    return values[0];
  };
  CHECK(first_of("velocity/value") == 1000);
  CHECK(first_of("size") == 3);
}
