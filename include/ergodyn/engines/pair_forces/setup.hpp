// Everything that is fixed when a model is built, checked and with its defaults filled in.
#pragma once

#include <ergodyn/engines/pair_forces/crystal.hpp>
#include <ergodyn/engines/pair_forces/detail/choices.hpp>

namespace ergodyn {

/// A Crystal or Atoms. It refers to them, and is meant only as an argument.
struct PairStart {
  const Crystal* crystal = nullptr;
  const Atoms* atoms = nullptr;

  PairStart(const Crystal& given) : crystal(&given) {}  // NOLINT(google-explicit-constructor)
  PairStart(const Atoms& given) : atoms(&given) {}      // NOLINT(google-explicit-constructor)

  int dimensions() const {
    return crystal != nullptr ? crystal->dimensions() : atoms->box.dimensions;
  }

  /// By type; empty if all are 1.
  std::vector<double> masses() const {
    return atoms != nullptr ? atoms->masses : std::vector<double>{};
  }
};

namespace detail::pair_forces {

/// Of a seed.
enum Stream : std::uint64_t { noise_stream, velocity_stream, type_stream };

template <class Space>
struct Setup {
  PairParameters<> parameters;
  Choices<Space> choices;
  PeriodicBox box;            ///< at the start
  std::vector<Index> counts;  ///< by type
  std::vector<double> masses;
  double cutoff;  ///< the longest
  neighbours::Plan plan{};
  double mass = 0;
  // Each times the volume.
  double tail_energy = 0;
  double tail_virial = 0;

  Setup(const PairParameters<>& given, const Choices<Space>& chosen, const PairStart& start)
      : parameters(given), choices(chosen), cutoff(chosen.field->longest_cutoff()) {
    start.crystal != nullptr ? take(*start.crystal) : take(*start.atoms);
    const Index count = std::accumulate(counts.begin(), counts.end(), Index{0});
    const auto types = static_cast<int>(counts.size());
    require(field().types() == 0 || field().types() >= types, "the atoms have ", types,
            " types, and the mixture ", field().types());
    require(count > 1 || parameters.surroundings.dynamics == Dynamics::nve,
            "a thermostat needs at least two atoms");
    parameters.skin = parameters.skin.value_or(cutoff * usual_skin());
    plan = {
        count, cutoff + *parameters.skin, choices.keeps_lists,
        parameters.tuning.tile > 0 ? parameters.tuning.tile : neighbours::usual_tile<Space>(count)};
    if (choices.in_float && !is_cpu<Space> && parameters.tuning.tile == 0) enlarge_tiles();
    if (choices.in_float) require_digits();
    for (int a = 0; a < types; ++a) {
      mass += masses[to_size(a)] * static_cast<double>(counts[to_size(a)]);
      for (int b = 0; parameters.tail && b < types; ++b) {
        const double pairs = static_cast<double>(counts[to_size(a)] * counts[to_size(b)]) / 2;
        tail_energy += pairs * field().survey(a, b).tail_energy;
        tail_virial += pairs * field().survey(a, b).tail_virial;
      }
    }
  }

  const ForceField<Space>& field() const { return *choices.field; }
  Index atoms() const { return plan.particles; }
  RandomKey key(Stream stream) const { return choices.key(parameters.seed, stream); }
  /// As LAMMPS counts them: the momentum is fixed.
  double freedom() const { return static_cast<double>((atoms() - 1) * box.dimensions); }

  /// An estimate for an even fluid, with what a measurement and a wide g(r) take.
  double bytes() const {
    const double radius = parameters.radial.radius.value_or(0);
    const auto count = static_cast<double>(atoms());
    const double own = count * (Storage<Space>::bytes_each + 8 * 8) + plan.bytes(box);
    try {
      return own +
             (radius > cutoff
                  ? 72 * count + neighbours::Plan{atoms(), radius, false, plan.tile}.bytes(box)
                  : 0);
    } catch (const InputError& error) {
      throw InputError(
          concat("rdf-radius is ", radius, ", and as a cutoff it is too long: ", error.what()));
    }
  }

 private:
  /// As a share of the cutoff: the fastest for a dense liquid.
  double usual_skin() const { return choices.keeps_lists ? 0.18 : 0.06; }

  /// A GPU has room for twice as many atoms in float.
  void enlarge_tiles() {
    neighbours::Plan larger = plan;
    for (larger.tile = static_cast<int>(std::min<Index>(atoms() / 250, 2048)); larger.tile > 900;
         larger.tile -= 128) {
      if (larger.usual_room(box, larger.grid(box)).slots > 8200) continue;
      plan = larger;
      return;
    }
  }

  /// A position in float is measured from the centre of its tile.
  void require_digits() const {
    const neighbours::Grid grid = plan.grid(box);
    for (int axis = 0; axis < box.dimensions; ++axis) {
      require(
          box.lengths[axis] / grid.tiles[axis] < 500 * cutoff,
          "the box is too empty for mixed precision to keep its digits: shrink it, or use double");
    }
  }

  void take(const Crystal& crystal) {
    crystal.validate();
    box = crystal.box();
    counts = crystal.counts();
    masses.assign(counts.size(), 1);
  }

  void take(const Atoms& given) {
    given.validate();
    box = given.box;
    counts.resize(to_size(given.type_count()));
    for (Index i = 0; i < given.size(); ++i) ++counts[to_size(given.type(i) - 1)];
    for (int type = 1; type <= std::ssize(counts); ++type) masses.push_back(given.mass(type));
  }
};

}  // namespace detail::pair_forces
}  // namespace ergodyn
