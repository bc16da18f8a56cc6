// FC-LSE below its public interface: the complement functions, the two antisymmetrisers, the
// orbitals, and the readers of XYZ and Molden files.
#include "../support/folder.hpp"
#include "../support/molecules.hpp"

using namespace ergodyn;
using namespace ergodyn::detail::fclse;
using detail::HostMatrix;

namespace {

/// The basis of a problem. A Jastrow factor that would be fitted gets random coefficients.
Basis basis_of(const FclseParameters& parameters) {
  Basis basis = Problem(parameters).basis;
  if (basis.jastrow.terms.size() > 1)
    basis.jastrow.initial_coefficients = uniform_numbers(count(basis.jastrow.terms), 0.05, 5);
  return basis;
}

/// Evaluates a basis. Each point has a row, with every φ and then every (H − E₀)φ.
template <class Space = Fastest, class Scale = Saturating>
HostMatrix rows_of(const Basis& basis, const std::vector<Vector3>& positions) {
  const Space space;
  const int electrons = basis.molecule.electrons();
  const Index points = count(positions) / electrons;
  DeviceArrays<Space> arrays(space);
  const Index pitch = round_up_to_tiles<RealOf<Space>>(points);
  const auto rows = zeros<double>(space, "rows", 2 * pitch * basis.size());
  const Evaluator<Space> evaluator(space, basis, scale_distances<Space, Scale>, points);
  evaluator.evaluate(upload_points(positions, electrons, arrays),
                     {rows.data(), points, 2 * basis.size(), pitch});
  return {static_cast<int>(pitch), 2 * basis.size(), to_vector(space, rows)};
}

/// Random points where, as in a real sample, each spin has an electron in each core. Without that
/// a determinant is nearly singular.
std::vector<Vector3> likely_positions(const Molecule& molecule, int points, unsigned seed) {
  std::vector<Vector3> positions = random_positions(points * molecule.electrons(), seed);
  const int nucleus_count = count(molecule.nuclei);
  for (int i = 0; i < count(positions); ++i) {
    const int e = i % molecule.electrons();
    const int k = e < molecule.up ? e : e - molecule.up;
    const Nucleus& nucleus = at(molecule.nuclei, k % nucleus_count);
    at(positions, i) = plus_times(nucleus.position, k < nucleus_count ? 1.0 / nucleus.charge : 1,
                                  at(positions, i));
  }
  return positions;
}

double potential_at(const Molecule& molecule, const std::vector<Vector3>& positions) {
  double sum = molecule.repulsion();
  for (int e = 0; e < count(positions); ++e) {
    const Nucleus electron{-1, at(positions, e)};
    for (const Nucleus& nucleus : molecule.nuclei)
      sum -= nucleus.charge / distance(electron, nucleus);
    for (int other = 0; other < e; ++other)
      sum += 1 / distance(electron, {-1, at(positions, other)});
  }
  return sum;
}

/// Compares the analytic Hφ with finite differences of fourth order at a random point. Returns the
/// largest error of any function, relative to the size of its terms.
template <class Scale = Saturating>
double hamiltonian_error(const Basis& basis, unsigned seed) {
  constexpr double h = 4e-3;  // where their rounding and their truncation meet
  const int n = basis.molecule.electrons();
  const std::vector<Vector3> centre = random_positions(n, seed);
  std::vector<Vector3> positions = centre;
  for (int k = 0; k < 3 * n; ++k) {
    for (const double step : {h, -h, 2 * h, -2 * h}) {
      positions.insert(positions.end(), centre.begin(), centre.end());
      at(positions, count(positions) - n + k / 3)[k % 3] += step;
    }
  }
  const HostMatrix rows = rows_of<Fastest, Scale>(basis, positions);
  double worst = 0;
  for (int f = 0; f < basis.size(); ++f) {
    double applied = (potential_at(basis.molecule, centre) - basis.reference_energy) * rows(0, f);
    double size = std::abs(rows(0, f));
    for (int row = 1; row < 1 + 12 * n; row += 4) {
      const double second = (16 * (rows(row, f) + rows(row + 1, f)) - rows(row + 2, f) -
                             rows(row + 3, f) - 30 * rows(0, f)) /
                            (12 * h * h);
      applied -= second / 2;
      size += std::abs(second);
    }
    const double error = std::abs(applied - rows(0, basis.size() + f)) / size;
    worst = error <= worst ? worst : error;
  }
  return worst;
}

/// A determinant's functions, written out term by term for the permutation antisymmetriser.
struct ExpandedDeterminant {
  ValenceBondFunctions explicit_functions;
  std::vector<int> owners;  ///< the determinant's function to which each term belongs

  ExpandedDeterminant(const Molecule& molecule, const DeterminantFunctions& sums)
      : explicit_functions{Particles::of(molecule)} {
    const int n = molecule.electrons();
    std::vector<int> slots;  // the determinant's, with the pairs first
    for (int k = 0; k < molecule.up; ++k) {
      slots.push_back(k);
      if (k < molecule.down) slots.push_back(molecule.up + k);
    }
    for (int f = 0; f < count(sums.functions); ++f) {
      for (const SlotMonomial& sum : at(sums.functions, f)) {
        for (int tuple = 0; tuple < (sum.slots == 1 ? n : (sum.slots == 2 ? n * n : n * n * n));
             ++tuple)
          add(sums, slots, sum, {tuple % n, tuple / n % n, tuple / n / n});
        owners.resize(explicit_functions.functions.size(), f);
      }
    }
    explicit_functions.sizes = {count(explicit_functions.functions)};
  }

  void add(const DeterminantFunctions& sums, const std::vector<int>& slots, const SlotMonomial& sum,
           const std::array<int, 3>& taken) {
    const int nuclei = explicit_functions.particles.nucleus_count;
    Monomial monomial;
    for (int i = 0; i < sum.slots; ++i) {
      const int level = at(sum.levels, sum.exchanged ? 1 - i : i);
      if (at(sums.occupation.levels, at(slots, at(taken, i))) != level) return;
      for (const int nucleus : at(sums.factors, at(sum.factors, i)))
        monomial.push_back(explicit_functions.index_of(at(taken, i), nucleus));
      for (int j = 0; j < i; ++j) {
        if (at(taken, i) == at(taken, j)) return;
        monomial.insert(monomial.end(), to_size(at(sum.pair_powers, 3 - i - j)),
                        explicit_functions.index_of(at(taken, i), nuclei + at(taken, j)));
      }
    }
    std::sort(monomial.begin(), monomial.end());
    Structure structure;
    for (const int slot : slots) structure.push_back(at(sums.occupation.orbitals, slot));
    if (sum.exchanged) std::swap(at(structure, taken[0]), at(structure, taken[1]));
    std::vector<Structure>& all = explicit_functions.structures;
    const auto number =
        static_cast<int>(std::find(all.begin(), all.end(), structure) - all.begin());
    if (number == count(all)) all.push_back(structure);
    explicit_functions.functions.push_back({number, monomial});
  }
};

std::vector<FclseParameters> varied_systems() {
  return {{.nuclei = parse_nuclei("H 0 0 0; H 0.3 0 1.4"), .spin = 2, .order = 3},
          {.nuclei = parse_nuclei("Li"), .spin = 3, .order = 3},
          {.nuclei = parse_nuclei("Li 0 0 -1; H 0 0.5 2"), .order = 2},
          {.nuclei = parse_nuclei("H 0 0 0; H 0 1.5 0; H 1.7 0 0.2"), .order = 2},
          {.nuclei = parse_nuclei("O"), .order = 3, .triple_order = 3},
          {.nuclei = parse_nuclei("Li"),
           .spin = 3,
           .order = 2,
           .antisymmetriser = Antisymmetriser::determinants},
          {.orbitals = example_orbitals("h2o"), .order = 2, .triple_order = 2}};
}

/// Collects the orbitals that the kernels' own code evaluates.
struct StoreJet {
  Jet<double>* all;
  KOKKOS_FUNCTION void operator()(int orbital, const Jet<double>& jet) const { all[orbital] = jet; }
};

std::vector<Jet<double>> orbitals_at(const Orbitals& orbitals, const Molecule& molecule,
                                     const Vector3& place) {
  DeviceArrays<Oracle> arrays({});
  const OrbitalsView view = OrbitalsView::of(orbitals, molecule, arrays);
  std::vector<Jet<double>> all(to_size(view.size));
  for (int group = 0; group < view.groups; ++group)
    view.evaluate(place, group, StoreJet{all.data()});
  return all;
}

}  // namespace

TEST_CASE("the functions are counted as symmetry demands", "[fclse]") {
  const auto sizes = [](const char* atoms, int order, std::optional<int> spin = {}) {
    return Problem({.nuclei = parse_nuclei(atoms), .spin = spin, .order = order}).basis.sizes();
  };
  CHECK(sizes("He", 6) == std::vector{1, 3, 7, 13, 22, 34, 50});
  CHECK(sizes("H 0 0 0; H 1 2 3", 3) == std::vector{2, 8, 26, 64});
  CHECK(sizes("Li", 4) == std::vector{1, 5, 18, 50, 120});
  CHECK(sizes("He", 6, 2).back() == 84);
  CHECK(sizes("Be", 4).back() == 323);
  CHECK(sizes("Li 0 0 0; H 0 0 3.015", 3).back() == 629);
  // Three levels: g of each, g_ij in six pairs of them, and the other coupling in all but 1s² and
  // 2s².
  CHECK(sizes("Ne", 1) == std::vector{1, 14});
}

TEST_CASE("no function of a determinant repeats the others", "[fclse]") {
  for (const FclseParameters& parameters :
       {FclseParameters{.nuclei = parse_nuclei("Ne"), .order = 3},
        FclseParameters{.orbitals = example_orbitals("n2"), .order = 2}}) {
    const Basis basis = Problem(parameters).basis;
    const HostMatrix rows = rows_of(basis, random_positions(800 * basis.molecule.electrons(), 1));
    const HostMatrix b =
        HostMatrix::of(800, basis.size(), [&](int i, int f) { return rows(i, f) / rows(i, 0); });
    CHECK(orthonormal_basis(b.transposed_times(b), 1e-14).columns == basis.size());
  }
}

TEST_CASE("every function changes sign when two electrons of a spin change places", "[fclse]") {
  for (const FclseParameters& parameters : varied_systems()) {
    const Basis basis = basis_of(parameters);
    const int n = basis.molecule.electrons();
    std::vector<Vector3> positions = likely_positions(basis.molecule, 1, 2);
    for (int e = 1; e < n; ++e) {
      if (e == basis.molecule.up) continue;
      for (int k = 0; k < n; ++k)
        positions.push_back(at(positions, k == e ? e - 1 : (k == e - 1 ? e : k)));
    }
    const HostMatrix rows = rows_of(basis, positions);
    CAPTURE(format_nuclei(basis.molecule.nuclei));
    int wrong = 0;
    for (int row = 1; row < count(positions) / n; ++row) {
      for (int f = 0; f < rows.columns; ++f) {
        // Rounding is on the scale of function 0, even where a function is near a node of its own.
        const double size =
            std::abs(rows(0, f)) + std::abs(rows(0, f < basis.size() ? 0 : basis.size()));
        wrong += std::abs(rows(row, f) + rows(0, f)) < 1e-11 * size ? 0 : 1;
      }
    }
    CHECK(wrong == 0);
  }
}

TEST_CASE("H of every function agrees with finite differences", "[fclse]") {
  for (const FclseParameters& parameters : varied_systems()) {
    const Basis basis = basis_of(parameters);
    CAPTURE(format_nuclei(basis.molecule.nuclei));
    for (unsigned seed = 1; seed <= 3; ++seed) CHECK(hamiltonian_error(basis, seed) < 1e-6);
  }
  const Problem water({.orbitals = example_orbitals("h2o")});
  CHECK(hamiltonian_error<JastrowScaling>(water.jastrow_basis.value(), 1) < 1e-6);
  CHECK(hamiltonian_error<Rational>(basis_of(varied_systems()[2]), 1) < 1e-6);
  CHECK(hamiltonian_error<Linear>(basis_of(varied_systems()[2]), 1) < 1e-6);
  CHECK(hamiltonian_error<Hyperbolic>(basis_of(varied_systems()[2]), 1) < 1e-6);
}

TEST_CASE("the two antisymmetrisers are equal", "[fclse]") {
  for (const FclseParameters& parameters :
       {FclseParameters{.nuclei = parse_nuclei("C"), .order = 3, .triple_order = 3},
        FclseParameters{
            .orbitals = example_orbitals("n2"), .charge = 9, .order = 3, .triple_order = 3}}) {
    const Basis sums = basis_of(parameters);
    const ExpandedDeterminant expanded(sums.molecule,
                                       std::get<DeterminantFunctions>(sums.functions));
    Basis terms = sums;
    terms.functions = expanded.explicit_functions;
    const std::vector<Vector3> positions = random_positions(3 * sums.molecule.electrons(), 3);
    const HostMatrix found = rows_of(sums, positions);
    const HostMatrix each = rows_of<Oracle>(terms, positions);
    for (int point = 0; point < 3; ++point) {
      HostMatrix totals{2, found.columns};  // and their terms' sizes
      for (int k = 0; k < each.columns; ++k) {
        const int column = at(expanded.owners, k % terms.size()) + k / terms.size() * sums.size();
        totals(0, column) += each(point, k);
        totals(1, column) += std::abs(each(point, k));
      }
      // Each pair αβ − βα counts the determinant twice.
      const double factor =
          std::copysign(std::pow(2, sums.molecule.down), totals(0, 0) / found(point, 0));
      int wrong = 0;
      for (int f = 0; f < found.columns; ++f)
        wrong += std::abs(factor * found(point, f) - totals(0, f)) < 1e-10 * totals(1, f) ? 0 : 1;
      CHECK(wrong == 0);
    }
  }
}

TEST_CASE("a determinant's function does not depend on those summed with it", "[fclse]") {
  // These have batches of every width, and benzene's tables are too large for a GPU's block.
  std::set<int> widths;
  for (const FclseParameters& parameters :
       {FclseParameters{.nuclei = parse_nuclei("Ne"), .order = 6},
        FclseParameters{.nuclei = parse_nuclei("Ne"), .order = 12},
        FclseParameters{.orbitals = example_orbitals("c2h2"), .order = 3},
        FclseParameters{.orbitals = example_orbitals("benzene")}}) {
    const Basis whole = basis_of(parameters);
    const auto& all = std::get<DeterminantFunctions>(whole.functions);
    for (const FunctionBatch& batch :
         DeterminantPlan(all, shared_memory_doubles(Fastest{})).batches)
      widths.insert(batch.functions.width);
    const std::vector<Vector3> positions = likely_positions(whole.molecule, 4, 4);
    const HostMatrix together = rows_of(whole, positions);
    int wrong = 0;
    for (int first = 0, end = 0; first < whole.size(); first = end) {
      end = std::min(first + 97, whole.size());
      end += end < whole.size() && at(all.functions, end)[0].exchanged ? 1 : 0;
      Basis few = whole;
      few.functions =
          DeterminantFunctions{all.occupation,
                               all.factors,
                               {all.functions.begin() + first, all.functions.begin() + end},
                               {end - first}};
      const HostMatrix apart = rows_of<Oracle>(few, positions);
      for (int k = 0; k < apart.columns; ++k) {
        const int column = first + k % few.size() + k / few.size() * whole.size();
        double size = 0;
        double error = 0;
        for (int point = 0; point < 4; ++point) {
          size += std::abs(apart(point, k));
          error += std::abs(apart(point, k) - together(point, column));
        }
        wrong += error < 1e-10 * size ? 0 : 1;
      }
    }
    CHECK(wrong == 0);
  }
  CHECK(widths.size() == FunctionGroup::max_size);
}

TEST_CASE("Molden's functions up to g have the values that PySCF gives them", "[fclse]") {
  const std::tuple<const char*, double, double> files[] = {
      {"spherical", 0.1490921692, 0.1475070224}, {"cartesian", -0.0657282372, 0.2373550331}};
  for (const auto& [name, first, second] : files) {
    const FclseParameters parameters{
        .orbitals = read_molden(in_source(concat("tests/models/molden/", name, ".molden"))),
        .charge = 1};
    const Basis basis = Problem(parameters).basis;
    CHECK(basis.molecule.up == (name[0] == 's' ? 2 : 1));
    const auto found = orbitals_at(basis.orbitals, basis.molecule, {-0.6, 0.7, 0.4});
    CHECK(std::abs(found.at(0).value - first) < 1e-9);
    CHECK(std::abs(found.at(1).value - second) < 1e-9);
  }
}

TEST_CASE("repaired orbitals have Kato's cusp, and join the Gaussians smoothly", "[fclse]") {
  const Basis basis = Problem({.orbitals = example_orbitals("h2co")}).basis;
  for (const Nucleus& nucleus : basis.molecule.nuclei) {
    const auto along = [&](double r) {
      return orbitals_at(basis.orbitals, basis.molecule,
                         plus_times(nucleus.position, r, {0.6, 0, 0.8}));
    };
    const double radius = std::min(0.7 / nucleus.charge, 0.4);
    for (int p = 0; p < basis.orbitals.size; ++p) {
      const Jet<double> near = at(along(1e-9), p);
      CHECK(std::abs(0.5e-9 * near.laplacian + nucleus.charge * near.value) < 1e-5);
      const Jet<double> inside = at(along(radius - 1e-10), p);
      const Jet<double> outside = at(along(radius + 1e-10), p);
      CHECK(std::abs(inside.value - outside.value) +
                std::abs(inside.gradient[2] - outside.gradient[2]) <
            1e-6);
    }
  }
}

TEST_CASE("atoms are read as people type and save them", "[fclse]") {
  const std::string pair = "H 0 0 0; Li 0 0 3";
  for (const char* text : {"h 0 0 0;LI 0 0 3.0;", "H1, 0, 0, 0\nLi2,0,0,0.3D+1",
                           "1 0 0 0; 3\t0\t0\t+3", "H; Li 0 0 3"})
    CHECK(format_nuclei(parse_nuclei(text)) == pair);
  CHECK_ERROR(InputError, "'Xx' is an unknown element", parse_nuclei("Xx 0 0 0"));
  CHECK_ERROR(InputError, "three coordinates", parse_nuclei("H 0 0 0 H 0 0 1"));
  CHECK_ERROR(InputError, "'1,4'", parse_nuclei("H 0 0 0; H 0 0 1,4"));
  CHECK_ERROR(InputError, "nuclei 1 and 3 are coincident", parse_nuclei("H; H 0 0 1; He"));

  const TemporaryFolder folder;
  const auto read = [&](const std::string& text) {
    return read_nuclei(folder.write("a.xyz", text));
  };
  const std::string atoms = "H 0 0 0\nLi 0 0 1.587531632709\n";
  for (const std::string head : {"2\nLiH\n", "2\n\n", "2\n", "", "# by hand\n2\nH 1 2 3\n",
                                 "\xef\xbb\xbf 2\r\n-8.07\r\n", "lithium hydride\n"}) {
    CAPTURE(head);
    const std::vector<Nucleus> found = read(head + atoms + "\n");
    REQUIRE(found.size() == 2);
    CHECK(distance(found[1], {3, {0, 0, 3}}) < 1e-12);
  }
  CHECK_ERROR(InputError, "first line says 3", read("3\n\n" + atoms));
  CHECK_ERROR(InputError, "first line says 1e+18", read("1e18\n\n" + atoms));
  CHECK_ERROR(InputError, "line 5: a second frame", read("2\n\n" + atoms + "2\n\n" + atoms));
  for (const std::string first : {"H 0 0 O", "Lithium 0 0 0", "Li 0.0;0.0;0.0", "bohr"})
    CHECK_ERROR(InputError, "line 1: ", read(first + "\nH 0 0 1\n"));
  CHECK_ERROR(InputError, "nuclear charge", read("Li 3.0 0 0 0\nH 1.0 0 0 1.6\n"));
}

TEST_CASE("Molden files of other programs' normalisations give the same orbitals", "[fclse]") {
  using detail::fclse::Dialect;
  const std::pair<Dialect, const char*> cases[] = {{Dialect::orca, "spherical"},
                                                   {Dialect::old_psi4, "spherical"},
                                                   {Dialect::turbomole, "cartesian"},
                                                   {Dialect::cfour, "cartesian"},
                                                   {Dialect::cartesian_psi4, "cartesian"}};
  for (const auto& [dialect, name] : cases) {
    const MolecularOrbitals right =
        read_molden(in_source(concat("tests/models/molden/", name, ".molden")));
    // Each dialect only scales the numbers, so this undoes it.
    MolecularOrbitals written = right;
    const MolecularOrbitals scaled = from_dialect(right, dialect);
    const auto undo = [](std::vector<double>& numbers, const std::vector<double>& after) {
      for (std::size_t k = 0; k < numbers.size(); ++k)
        numbers[k] *= after[k] != 0 ? numbers[k] / after[k] : 1;
    };
    for (std::size_t k = 0; k < right.shells.size(); ++k)
      undo(written.shells[k].coefficients, scaled.shells[k].coefficients);
    for (std::size_t k = 0; k < right.orbitals.size(); ++k)
      undo(written.orbitals[k].coefficients, scaled.orbitals[k].coefficients);
    const MolecularOrbitals read = in_molden_conventions(written);
    INFO(static_cast<int>(dialect));
    for (std::size_t k = 0; k < right.orbitals[0].coefficients.size(); ++k)
      CHECK(std::abs(read.orbitals[0].coefficients[k] - right.orbitals[0].coefficients[k]) < 1e-12);
    CHECK(worst_overlap(read, {0, 1}).error < 1e-6);
  }
}

TEST_CASE("a Molden file that cannot give a determinant is refused", "[fclse]") {
  const TemporaryFolder folder;
  const std::string whole = read_text(in_source("examples/inputs/fclse/h2o.molden"));
  const auto use = [&](const std::string& text) {
    return Problem({.orbitals = read_molden(folder.write("a.molden", text))}).basis.size();
  };
  const auto with = [&](std::string_view from, std::string_view to) {
    std::string text = whole;
    detail::replace_all(text, from, to);
    return text;
  };
  CHECK(use(lower_case(with("\n", "\r\n\n"))) == use(whole));
  CHECK_ERROR(InputError, "not orthonormal", use(with("(AU)", "(Angs)")));
  CHECK_ERROR(InputError, "not orthonormal", use(with("[5d]", "")));
  CHECK_ERROR(InputError, "not orthonormal",
              use(whole.substr(0, whole.find("  8  ", whole.rfind("Occup")))));
  CHECK_ERROR(InputError, "give the charge", use(whole.substr(0, whole.rfind(" Sym"))));
  CHECK_ERROR(InputError, "no section [mo]", use(whole.substr(0, whole.find("[MO]"))));
  CHECK_ERROR(InputError, "occupation is 1.98", use(with("2.00000", "1.98")));
  CHECK_ERROR(InputError, "pseudopotential", use(with("[MO]", "[core]\n1 : 2\n[MO]")));
  CHECK_ERROR(InputError, "are not those of",
              Problem({.nuclei = parse_nuclei("O"), .orbitals = example_orbitals("h2o")}));
}
