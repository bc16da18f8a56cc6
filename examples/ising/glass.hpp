// The part of ergodyn-ising that gives the bonds disorder: its flags, the bond file, and the
// defaults that suit a spin glass.
#pragma once

#include <ergodyn/driver.hpp>
#include <ergodyn/ising_glass.hpp>

namespace ising_glass {

using namespace ergodyn;
using namespace ergodyn::driver;

/// The flags of this file.
inline std::vector<Flag> disorder_flags() {
  constexpr Index default_samples = 16;
  std::vector<Flag> flags = flags_of(IsingDisorder{.samples = default_samples});
  flags[0].default_value = "";  // without --disorder, the bonds are all J
  flags[0].replaces = {"bonds"};
  flags.push_back(
      {"bonds",
       "FILE",
       "",
       "a row 'i j J' for each bond that is not 0, with the sites numbered from 0 and x "
       "fastest; --coupling multiplies them",
       {"disorder", "samples", "negative-share", "missing-share"}});
  return flags;
}

/// The bonds that the flags ask for, if any. `lattice` has the geometry and the boundary.
inline std::optional<IsingDisorder> read_disorder(const Flags& flags, IsingParameters<> lattice,
                                                  const std::vector<ScanPoint>& points) {
  const bool random = flags.given("disorder");
  require(!random || !flags.given("bonds"), "give --disorder or --bonds, not both");
  require(random || !flags.given("samples") || flags.count("samples") == 1,
          "--samples counts sets of random bonds, and needs --disorder; for more lattices with the "
          "same bonds, give --replicas");
  require(random || !flags.given("missing-share"), "--missing-share needs --disorder");
  require(flags.text("disorder") == "pm" || !flags.given("negative-share"),
          "--negative-share needs --disorder pm");
  if (!random && !flags.given("bonds")) return {};
  require(flags.text("lattice") == Checkerboard::name, "lattice is ", flags.text("lattice"),
          "; disordered bonds take only the checkerboard");
  if (random) return read_parameters(IsingDisorder{.samples = flags.count("samples")}, flags);

  require(flags.given("size"), "--bonds needs the --size of its lattice");
  lattice.size = points[0].at("size").sides();
  for (const ScanPoint& point : points)
    require(point.at("size").sides() == lattice.size, "--bonds is for one size, not for several");
  return IsingDisorder{.given = read_ising_bonds(flags.text("bonds"), lattice)};
}

/// Suggests the algorithm, the start, the length of a run and the steps between measurements.
/// `sites` is that of the largest lattice.
inline void suggest_defaults(Flags& flags, const IsingDisorder& disorder,
                             const std::vector<ScanPoint>& points, double sites) {
  // Metropolis is twice as fast where the spins are updated 32 at a time. Elsewhere it gains
  // little, and mixes badly around loose spins.
  const auto is_large = [](const ScanPoint& point) {
    constexpr double min_sites = 64;
    return point.at("size").sides().size() > 1 && point["size"] >= min_sites;
  };
  const bool in_words = flags.text("disorder") == "pm" && disorder.missing_share == 0 &&
                        flags.text("geometry") == "hypercubic" &&
                        flags.text("boundary") == "periodic";
  const bool metropolis = in_words && std::all_of(points.begin(), points.end(), is_large);
  flags.suggest("algorithm", metropolis ? "metropolis" : "heatbath");
  if (!disorder.is_nearly_ordered()) flags.suggest("start", "hot");
  flags.suggest("sweeps", disorder.samples == 1 ? "100000" : "10000");

  // A measurement costs several sweeps of words. Among many samples, their spread hides the noise
  // of having fewer measurements.
  const double many_spins = flags.count("swap-every") > 0 ? 0x1p17 : 0x1p21;
  const bool many =
      disorder.samples > 1 && sites * static_cast<double>(disorder.samples) >= many_spins;
  constexpr double sites_that_relax_slowly = 4096;
  const char* const seldom = sites >= sites_that_relax_slowly ? "250" : "100";
  flags.suggest("measure-every", in_words && many ? seldom : "10");
}

}  // namespace ising_glass
