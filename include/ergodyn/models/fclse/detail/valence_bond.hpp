// The start for up to four electrons: products of single Slater orbitals, with valence-bond spin.
#pragma once

#include <ergodyn/models/fclse/detail/products.hpp>
#include <ergodyn/models/fclse/detail/screening.hpp>

namespace ergodyn::detail::fclse {

inline constexpr int most_permuted = 4;

/// e^(−ζr), times a coordinate if it is a p orbital. The complement functions make its nodes.
struct SlaterOrbital {
  int nucleus;
  int n;
  int axis;
  double exponent;

  bool operator==(const SlaterOrbital&) const = default;
};

class ValenceBond {
 public:
  /// An excited state has an outer electron that many shells higher.
  ValenceBond(const Molecule& molecule, int state)
      : molecule_(molecule), products_{Particles::of(molecule)} {
    if (count(molecule.nuclei) == 1) {
      add_atom(state);
      return;
    }
    add_structures(count(molecule.nuclei) == 2 && molecule.charge_of(0) == molecule.charge_of(1),
                   state);
    require(!products_.structures.empty(), "no built-in orbitals hold a spin of ",
            molecule.up - molecule.down, " in this molecule; give a Molden file");
  }

  const std::vector<SlaterOrbital>& slaters() const { return slaters_; }
  const Products& products() const { return products_; }

  /// Each different one once, the largest first.
  std::vector<double> exponents() const {
    std::vector<double> all;
    all.reserve(slaters_.size());
    for (const SlaterOrbital& one : slaters_) all.push_back(one.exponent);
    std::sort(all.rbegin(), all.rend());
    all.erase(std::unique(all.begin(), all.end()), all.end());
    return all;
  }

  void replace_exponents(const std::vector<double>& given) {
    const std::vector<double> old = exponents();
    require(given.size() == old.size(), "there are ", given.size(), " exponents, to replace ",
            old.size(), ": ", join(old, ", "));
    for (SlaterOrbital& one : slaters_)
      one.exponent = given[to_size(std::find(old.begin(), old.end(), one.exponent) - old.begin())];
  }

  Orbitals orbitals() const {
    Orbitals all;
    for (const SlaterOrbital& one : slaters_) {
      const int degree = one.axis < 0 ? 0 : 1;
      all.shells.push_back(
          {one.nucleus, degree, false, {{std::pow(one.exponent, degree + 1.5), one.exponent}}});
      all.shells.back().give(all.size++, angular_part(one.axis));
    }
    return all;
  }

 private:
  int number_of(SlaterOrbital orbital) {
    orbital.exponent = std::round(1000 * orbital.exponent) / 1000;
    if (std::find(slaters_.begin(), slaters_.end(), orbital) == slaters_.end())
      slaters_.push_back(orbital);
    return static_cast<int>(std::find(slaters_.begin(), slaters_.end(), orbital) -
                            slaters_.begin());
  }

  void add_atom(int state) {
    std::vector<AtomicOrbital> taken;
    for (int k = 0; k < molecule_.up; ++k)
      taken.insert(taken.end(), k < molecule_.down ? 2 : 1, aufbau[k]);
    taken.back().n += state;
    Ion ion{molecule_.charge_of(0)};
    for (const AtomicOrbital& one : taken) ion.numbers.push_back(one.n);
    // A bounded g cannot lengthen a tail, and that of 1s² is longer than Slater's mean.
    const double looser = ion.numbers == std::vector{1, 1} ? 0.15 : 0;
    Structure structure;
    for (const AtomicOrbital& one : taken)
      structure.push_back(number_of({0, one.n, one.axis, ion.exponent(one.n) - looser}));
    products_.offer(structure);
  }

  /// The ways to share out the electrons that leave enough of them unpaired, by their rough energy.
  std::map<double, std::vector<std::vector<int>>> sharings() const {
    const int centres = count(molecule_.nuclei);
    require(centres <= 6, "built-in orbitals are for up to 6 nuclei; give a Molden file");
    std::vector<Monomial> homes(1);
    for (int e = 0; e < molecule_.electrons(); ++e) homes = raised(homes, centres, 1);
    std::map<double, std::vector<std::vector<int>>> all;
    for (const Monomial& home : homes) {
      std::vector<int> held(to_size(centres));
      for (const int nucleus : home) ++at(held, nucleus);
      double energy = 0;
      int unpaired = 0;
      bool fits = true;
      for (int a = 0; a < centres; ++a) {
        energy += Ion::ground(molecule_.charge_of(a), at(held, a)).energy();
        unpaired += at(held, a) % 2;
        fits = fits && at(held, a) <= (molecule_.charge_of(a) <= 2 ? 2 : 4);
      }
      if (fits && unpaired >= molecule_.up - molecule_.down)
        all[std::round(1e6 * energy)].push_back(held);
    }
    return all;
  }

  /// Those of the two lowest energies, such as a bond's covalent and ionic structures.
  void add_structures(bool mirrored, int state) {
    std::vector<Structure> all;
    auto kinds = sharings();
    for (int kind = 0; kind < 2 && !kinds.empty(); ++kind, kinds.erase(kinds.begin())) {
      for (const std::vector<int>& held : kinds.begin()->second) couple(held, all);
    }
    if (state > 0) add_promoted(all, state);
    for (int k = 0; mirrored && k < count(slaters_); ++k) {
      SlaterOrbital image = at(slaters_, k);
      image.nucleus = 1 - image.nucleus;
      products_.mirror.push_back(number_of(image));
    }
    // Either spin fills σg and σu in turn.
    products_.parity = (molecule_.up / 2 + molecule_.down / 2) % 2 == 0 ? 1 : -1;
    for (const Structure& structure : all) products_.offer(structure);
  }

  /// For each of a structure's loosest orbitals, adds one where that is as wide as a Rydberg
  /// state's.
  void add_promoted(std::vector<Structure>& all, int state) {
    const int core = std::max(1, protons(molecule_.nuclei) - molecule_.electrons() + 1);
    for (const Structure& structure : std::vector(all)) {
      double loosest = HUGE_VAL;
      for (const int orbital : structure)
        loosest = std::min(loosest, at(slaters_, orbital).exponent);
      for (int slot = 0; slot < count(structure); ++slot) {
        SlaterOrbital orbital = at(slaters_, at(structure, slot));
        if (orbital.exponent > loosest) continue;
        orbital.n += state;
        orbital.exponent = 1.1 * core / orbital.n;
        at(all.emplace_back(structure), slot) = number_of(orbital);
      }
    }
  }

  /// Adds Rumer's couplings: each electron that closes a bond takes the last one still open.
  void couple(const std::vector<int>& held, std::vector<Structure>& all) {
    Structure closed;
    std::vector<int> single;
    for (int a = 0; a < count(held); ++a) {
      for (int e = 0; e < at(held, a); ++e) {
        const bool alone = e == at(held, a) - 1 && e % 2 == 0;
        (alone ? single : closed)
            .push_back(number_of({a, 1 + e / 2, -1, exponent_in_bond(a, at(held, a), 1 + e / 2)}));
      }
    }
    for (unsigned closing = 0; closing < 1U << single.size(); ++closing) {
      Structure structure = closed;
      std::vector<int> open;
      for (std::size_t k = 0; k < single.size(); ++k) {
        if ((closing >> k & 1U) == 0) {
          open.push_back(single[k]);
        } else if (!open.empty()) {
          structure.insert(structure.end(), {open.back(), single[k]});
          open.pop_back();
        }
      }
      if (count(structure) != 2 * molecule_.down ||
          count(structure) + count(open) != molecule_.electrons())
        continue;
      structure.insert(structure.end(), open.begin(), open.end());
      all.push_back(structure);
    }
  }

  /// An anion keeps its atom's. A hydrogen shrinks as a neighbour nears, to 1.2 in H₂.
  double exponent_in_bond(int nucleus, int held, int n) const {
    const int charge = molecule_.charge_of(nucleus);
    const double shrunk = charge == 1 ? 0.8 * std::exp(-molecule_.room_of(nucleus)) : 0;
    return Ion::ground(charge, std::min(held, charge)).exponent(n) + shrunk;
  }

  Molecule molecule_;
  std::vector<SlaterOrbital> slaters_;
  Products products_;
};

}  // namespace ergodyn::detail::fclse
