// ergodyn-fclse: finds the energy of an atom or a molecule. Most flags come from
// FclseParameters::declare; this file adds the molecule, the bond length and the scaling function.
#include <ergodyn/driver.hpp>
#include <ergodyn/fclse.hpp>

namespace {

using namespace ergodyn;
using namespace ergodyn::driver;

std::vector<Flag> fclse_flags() {
  const std::vector<Flag> molecule{
      {.name = "atoms",
       .argument = "TEXT",
       .default_value = "He 0 0 0",
       .help = "each element and its position in bohr, as in \"H 0 0 0; H 0 0 1.4011\"",
       .replaces = {"xyz"}},
      {.name = "xyz",
       .argument = "FILE",
       .default_value = "",
       .help = "reads the atoms from an XYZ file, in angstrom",
       .replaces = {"atoms"}},
      {"molden", "FILE", "",
       "reads the atoms and their orbitals from a Molden file, which a molecule of more than four "
       "electrons needs"},
      {"bond", "VALUES", "",
       "moves the second of two atoms to this distance from the first, in bohr"}};
  const std::vector<Flag> functions{
      {"scaling", "saturating|rational|linear", "saturating",
       "the scaling function g of a distance r: (1 - exp(-gamma r))/gamma, r/(1 + gamma r), or r"},
      {"exponents", "LIST", "",
       "with permutations, replaces the orbital exponents that the summary lists, in that order"}};
  return molecule + flags_of(FclseParameters{}) + functions;
}

/// The parameters that all the points of a scan share.
FclseParameters read_base(const Flags& flags, const Context& context) {
  auto base = read_parameters(FclseParameters{.seed = context.seed, .ranks = context.ranks}, flags);
  require(!flags.given("atoms") || !flags.given("xyz"), "give --atoms or --xyz, not both");
  if (flags.given("molden")) base.orbitals = read_molden(flags.text("molden"));
  if (flags.given("xyz")) {
    base.nuclei = read_nuclei(flags.text("xyz"));
  } else if (flags.given("atoms") || !base.orbitals) {
    base.nuclei = parse_nuclei(flags.text("atoms"));
  }
  if (flags.given("exponents"))
    base.exponents = ScanAxis::parse("exponents", flags.text("exponents")).values;
  return base;
}

/// An axis for each scanned flag that is given. Their order names the folders of a scan's points.
std::vector<ScanAxis> read_axes(const FclseParameters& base, const Flags& flags) {
  std::vector<ScanAxis> axes = scan_axes(base, flags);
  std::erase_if(axes, [&](const ScanAxis& axis) { return !flags.given(axis.name); });
  if (flags.given("bond")) {
    const auto follows_bond = [](const ScanAxis& axis) {
      return axis.name == "gamma" || axis.name == "order";
    };
    axes.insert(std::find_if(axes.begin(), axes.end(), follows_bond),
                ScanAxis::parse("bond", flags.text("bond")));
  }
  return axes;
}

/// Moves the second nucleus along the bond, to the distance `bond` from the first.
void set_bond(FclseParameters& parameters, double bond) {
  std::vector<Nucleus>& nuclei = parameters.nuclei;
  require(nuclei.size() == 2 && !parameters.orbitals,
          "--bond needs exactly two atoms, and no Molden file");
  require_within("bond", bond, 0.01, 1000);
  const Vector3 along = difference(nuclei[1].position, nuclei[0].position);
  const double length = std::sqrt(squared(along));
  for (int axis = 0; axis < 3; ++axis)
    nuclei[1].position[axis] = nuclei[0].position[axis] + along[axis] / length * bond;
}

FclseParameters parameters_at(const FclseParameters& base, const ScanPoint& point) {
  FclseParameters parameters = at_point(base, point);
  for (const ScanValue& value : point.values) {
    if (value.name == "bond") set_bond(parameters, value.number);
  }
  return parameters;
}

/// The largest value of one field of FclseSize among the points of a scan.
Index largest(Index FclseSize::*field, const FclseParameters& base,
              const std::vector<ScanPoint>& points) {
  Index result = 0;
  for (const ScanPoint& point : points)
    result = std::max(result, fclse_size(parameters_at(base, point)).*field);
  return result;
}

std::string subject_of(const FclseParameters& base) {
  const std::vector<Nucleus>& nuclei = base.orbitals ? base.orbitals->nuclei : base.nuclei;
  return nuclei.size() == 1 ? concat("an atom with Z = ", nuclei[0].charge)
                            : concat("a molecule of ", nuclei.size(), " atoms");
}

Plan fclse_plan(const Flags& flags, const Context& context) {
  const auto base = std::make_shared<FclseParameters>(read_base(flags, context));

  // Calls `use` with an instance of the execution space, and the policy of the scaling function.
  const auto with_types = [backend = context.backend,
                           scaling = flags.text("scaling")](const auto& use) {
    return with_backend(backend, [&](auto space) {
      return with_policy<Scaling, Saturating, Rational, Linear>(
          scaling, [&](auto policy) { return use(space, policy); });
    });
  };
  Plan plan{.steps = 0,
            .warmup = 0,
            .axes = read_axes(*base, flags),
            .measure_every = 4,
            .subject = subject_of(*base),
            .step_name = "blocks"};
  // All the runs of a scan fit on as many points, and take as many steps, as the largest needs.
  plan.count_steps = [base, points = scan_points(plan.axes)] {
    if (points.size() > 1) base->points = largest(&FclseSize::points, *base, points);
    return largest(&FclseSize::steps, *base, points);
  };
  plan.check = [=](const ScanPoint& point) {
    return with_types([&]<class Space, class Policy>(Space space, Policy) {
      return Forecast{Fclse<Space, Policy>::validate(space, parameters_at(*base, point))};
    });
  };
  plan.models = ScanModels::one_by_one([=](const ScanPoint& point) {
    return with_types([&]<class Space, class Policy>(Space space, Policy) {
      return AnyModel(Fclse<Space, Policy>(space, parameters_at(*base, point)));
    });
  });
  return plan;
}

}  // namespace

int main(int argc, char** argv) {
  const Driver fclse{
      .name = "ergodyn-fclse",
      .about =
          "finds the energy of an atom or a molecule, in hartree, by free complement functions and "
          "the local Schrödinger equation.",
      .examples =
          "  ergodyn-fclse --atoms \"Li 0 0 0\" --order 1:5:5 --plot\n"
          "  ergodyn-fclse --atoms \"H 0 0 0; H 0 0 1.4011\" --bond 0.8:5:15 --order 3 --plot\n"
          "  ergodyn-fclse --molden examples/inputs/fclse/h2o.molden --order 2\n",
      .flags = fclse_flags(),
      .plan = fclse_plan};
  return driver::main(fclse, argc, argv);
}
