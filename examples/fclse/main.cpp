// ergodyn-fclse
#include <ergodyn/models/fclse/detail/problem.hpp>
#include <ergodyn/models/fclse/files.hpp>

#include "case.hpp"

namespace ergodyn::driver {
namespace {

std::vector<Flag> fclse_flags() {
  return {
      {"atoms",
       "TEXT",
       "He 0 0 0",
       "each element and its place in bohr, as in \"H 0 0 0; H 0 0 1.4011\"",
       {"xyz"}},
      {"xyz", "FILE", "", "the atoms, in angstrom", {"atoms"}},
      {"molden", "FILE", "",
       "the atoms and their orbitals; molecules of over four electrons need it"},
      {"bond", "VALUES", "", "move the second of two atoms to this distance, in bohr"},
      {"charge", "VALUES", "0", "of the whole"},
      {"spin", "VALUES", "",
       "2S, the unpaired electrons; by default the file's, Hund's, or the least"},
      {"state", "VALUES", "0",
       "1 is the first excited state of the same spin and symmetry; up to four electrons"},
      {"order", "VALUES", "",
       "the highest total power in a function; by default 1 to 5, as suits the size"},
      {"points", "N", "",
       "that fit the functions: by default 524288, with determinants 131072, or 100 a function"},
      {"fresh-points", "N", "", "that then give the energy; by default as many"},
      {"block", "N", "4096", "the points of a step, and the walkers; a GPU wants 32768"},
      {"scaling", "saturating|rational|linear", "saturating",
       "g is (1 - exp(-gamma r))/gamma, r/(1 + gamma r), or r"},
      {"gamma", "VALUES", "", "per bohr; by default it suits the orbitals"},
      {"antisymmetriser", "auto|permutations|determinants", "auto",
       "permutations up to four electrons"},
      {"jastrow", "auto|none|pade|fitted", "auto",
       "fitted with determinants, and else pade for four electrons"},
      {"jastrow-points", "N", "32768", "in the last round of its fit"},
      {"triple-order", "N", "0",
       "with determinants, add the functions of two and three r_ij up to this order"},
      {"exponents", "LIST", "", "with permutations, in place of those in the summary"}};
}

int small_number(const std::string& name, double value) {
  require_within(name, value, -1e6, 1e6);
  return static_cast<int>(whole_number(name, value));
}

FclseCase case_of(const Flags& flags, const Context& context) {
  FclseParameters given{.block = flags.count("block"),
                        .seed = context.seed,
                        .jastrow_points = flags.count("jastrow-points"),
                        .triple_order = small_number("triple-order", flags.number("triple-order")),
                        .ranks = context.ranks};
  require(!flags.given("atoms") || !flags.given("xyz"), "give --atoms or --xyz, not both");
  if (flags.given("molden")) given.orbitals = read_molden(flags.text("molden"));
  if (flags.given("xyz")) {
    given.nuclei = read_nuclei(flags.text("xyz"));
  } else if (flags.given("atoms") || !given.orbitals) {
    given.nuclei = parse_nuclei(flags.text("atoms"));
  }
  if (flags.given("points")) given.points = flags.count("points");
  if (flags.given("fresh-points")) given.fresh_points = flags.count("fresh-points");
  if (flags.text("antisymmetriser") != "auto")
    given.antisymmetriser =
        choice<Antisymmetriser>(antisymmetriser_names, flags.text("antisymmetriser"));
  if (flags.text("jastrow") != "auto")
    given.jastrow = choice<Jastrow>(jastrow_names, flags.text("jastrow"));
  if (flags.given("exponents"))
    given.exponents = ScanAxis::parse("exponents", flags.text("exponents")).values;
  return {given, flags.text("scaling")};
}

void set_bond(FclseParameters& given, double bond) {
  require(given.nuclei.size() == 2 && !given.orbitals,
          "bond is for two atoms, without a Molden file");
  require_within("bond", bond, 0.01, 1000);
  const Vector3 along = difference(given.nuclei[1].position, given.nuclei[0].position);
  const double length = std::sqrt(squared(along));
  for (int axis = 0; axis < 3; ++axis)
    given.nuclei[1].position[axis] = given.nuclei[0].position[axis] + along[axis] / length * bond;
}

FclseCase case_at(FclseCase run, const ScanPoint& point) {
  FclseParameters& given = run.parameters;
  for (const auto& [name, value, text] : point.values) {
    if (name == "bond") set_bond(given, value);
    if (name == "charge") given.charge = small_number(name, value);
    if (name == "spin") given.spin = small_number(name, value);
    if (name == "state") given.state = small_number(name, value);
    if (name == "gamma") given.gamma = value;
    if (name == "order") given.order = small_number(name, value);
  }
  return run;
}

Plan fclse_plan(const Flags& flags, const Context& context) {
  Plan plan{0, 0};
  plan.measure_every = 4;
  for (const std::string name : {"charge", "spin", "state", "bond", "gamma", "order"}) {
    if (flags.given(name))
      plan.axes.push_back(
          ScanAxis::parse(name, flags.text(name), name != "bond" && name != "gamma"));
  }
  const auto base = std::make_shared<FclseCase>(case_of(flags, context));
  // All the points of a scan take the same steps.
  plan.count_steps = [base, points = scan_points(plan.axes)] {
    const auto most = [&](const auto& of) {
      Index found = 0;
      for (const ScanPoint& point : points)
        found = std::max(found, of(detail::fclse::Problem(case_at(*base, point).parameters)));
      return found;
    };
    if (points.size() > 1)
      base->parameters.points =
          most([](const auto& problem) { return *problem.parameters.points; });
    return most([](const auto& problem) { return detail::fclse::Schedule(problem).steps(); });
  };
  plan.check = [=](const ScanPoint& point) {
    return check_on<FclseOn>(context.backend, case_at(*base, point));
  };
  plan.models = ScanModels::one_by_one([=](const ScanPoint& point) {
    return make_on<FclseOn>(context.backend, case_at(*base, point));
  });
  return plan;
}

}  // namespace
}  // namespace ergodyn::driver

int main(int argc, char** argv) {
  namespace driver = ergodyn::driver;
  return driver::main(
      {"ergodyn-fclse",
       "the energy of an atom or a molecule in hartree, by free complement functions and the local "
       "Schrödinger equation.",
       "  ergodyn-fclse --atoms \"Li 0 0 0\" --order 1:5:5 --plot\n"
       "  ergodyn-fclse --atoms \"H 0 0 0; H 0 0 1.4011\" --bond 0.8:5:15 --order 3 --plot\n"
       "  ergodyn-fclse --molden examples/inputs/fclse/h2o.molden --order 2\n",
       driver::fclse_flags(), driver::fclse_plan},
      argc, argv);
}
