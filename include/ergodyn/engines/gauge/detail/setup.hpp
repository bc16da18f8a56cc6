// GaugeSetup: the checks of a GaugeTheory's parameters, the defaults that follow from them, and its
// Description. Nothing here allocates a field.
#pragma once

#include <ergodyn/engines/gauge/detail/hmc.hpp>
#include <ergodyn/engines/gauge/detail/report.hpp>
#include <ergodyn/engines/gauge/detail/time_slices.hpp>
#include <ergodyn/engines/gauge/detail/wilson_loops.hpp>
#include <ergodyn/engines/gauge/su2_group.hpp>

namespace ergodyn::detail::gauge {

/// E is the type of a link, and the other arguments are the tags of the model's policies.
template <class Space, class E, class LayoutTag, class Order, class SchemeTag, class ActionTag>
struct GaugeSetup {
  using Group = typename E::Group;
  using Parameters = GaugeParametersOf<Order>;

  static constexpr int colours = LinkType<Group, double>::colours;
  static constexpr bool is_wilson = std::same_as<ActionTag, WilsonAction>;
  static constexpr bool has_file_format =
      std::same_as<Group, Su2Group> || (colours == 3 && E::reals == 12);

  /// Fills in the size from the file to load, and the algorithm and integrator from the policies.
  static Parameters completed(Parameters parameters) {
    if (!is_wilson) parameters.algorithm = GaugeAlgorithm::hmc;
    std::optional<Scheme>& scheme = parameters.hmc.integrator;
    if constexpr (!std::same_as<SchemeTag, Scheme>) {
      require(!scheme || scheme->table == Scheme(SchemeTag{}).table,
              "hmc.integrator differs from the model's Integrator policy; give only one of them");
      scheme = Scheme(SchemeTag{});
    }
    if (!scheme) scheme = Scheme(BlanesMoan4{});
    if (!parameters.load.empty()) {
      require_file_format();
      parameters.ranks.agree([&] {
        parameters.size = GaugeReader(parameters.load, parameters.size, colours).info().size;
      });
    }
    return parameters;
  }

  static void require_file_format(int dimensions = max_axes) {
    require(has_file_format && dimensions == max_axes,
            "gauge files hold SU(2) and SU(3) in four dimensions only");
  }

  static LinkDomain domain(const Parameters& parameters) {
    return LinkDomain::of(parameters.size, parameters.ranks, parameters.rank_grid,
                          ActionTag::reach);
  }

  /// Checks parameters that are completed, and describes the model.
  static Description validate(const Space& space, const Parameters& parameters,
                              [[maybe_unused]] const ActionTag& action) {
    const LinkDomain divided = domain(parameters);
    check_parameters(parameters);
    check_loops(parameters.loops, parameters.size);
    check(parameters.flow);
    check_correlator(parameters.correlator, parameters.size);
    check_algorithm(parameters);
    const Tiling tiling = checked_tiling(parameters.lattice);
    const double bytes = bytes_needed(parameters, divided);
    std::string hash;
    parameters.ranks.agree([&] {
      const std::string size = join(parameters.size, "x");
      require_memory(space, "the links of " + size + " sites", bytes,
                     parameters.ranks.size_on_node());
      require(divided.stored_sites() < 0x1p31, "size is ", size,
              "; a rank may hold at most 2^31 sites");
      if (!parameters.load.empty())
        hash = GaugeReader(parameters.load, parameters.size, colours).read([](int, const auto&) {});
    });

    Description description = describe<Group>(parameters, tiling, hash);
    description.bytes = bytes;
    description.machine = machine_of(space);
    if (is_wilson && parameters.size.size() == 2) add_exact_values(description, parameters.beta);
    if (parameters.algorithm == GaugeAlgorithm::hmc) {
      description.work_per_step = site_count(parameters.size) *
                                  static_cast<double>(parameters.size.size()) *
                                  (1 + parameters.overrelax);
      if (parameters.hmc.steps == 0) description.tuning_steps = parameters.hmc.tuning;
    }
    if (!is_wilson) description.parameters.emplace_back("action", name_of<ActionTag>());
    if constexpr (DeclaredParameters<ActionTag>) {
      check_parameters(action);
      description = with_parameters(std::move(description), action);
    }
    return description;
  }

  static void check_loops(const WilsonLoopOptions& loops, const std::vector<Index>& size) {
    check(loops, size);
    require(is_wilson || !loops.multihit, "multihit needs the Wilson action");
  }

  /// The chain of hybrid Monte Carlo, if the parameters select it.
  static std::optional<HybridMonteCarlo> hybrid_monte_carlo(const Parameters& parameters) {
    if (parameters.algorithm != GaugeAlgorithm::hmc) return std::nullopt;
    const auto dimensions = static_cast<double>(parameters.size.size());
    const double max_frequency = std::sqrt(2 * dimensions * parameters.beta / Group::energy_factor);
    const double degrees = site_count(parameters.size) * dimensions * E::Algebra::reals;
    return HybridMonteCarlo(parameters.hmc, StepSize(parameters.hmc, max_frequency, degrees));
  }

 private:
  static void check_algorithm(const Parameters& parameters) {
    require(TiledOrder<Order> || parameters.ranks.size() == 1, "there are ",
            parameters.ranks.size(),
            " ranks, but this site order cannot divide a lattice among ranks");
    if (parameters.algorithm != GaugeAlgorithm::hmc) return;
    require(is_continuous<Group>(),
            "hybrid Monte Carlo needs a continuous group; use the heat bath");
    require_reversible(parameters.hmc.integrator.value());
    require(std::same_as<Order, Checkerboard>,
            "hybrid Monte Carlo moves all links at once, so it takes no other Lattice<> order");
    require(is_wilson || parameters.overrelax == 0, "overrelax needs the Wilson action");
    require(*std::min_element(parameters.size.begin(), parameters.size.end()) >= ActionTag::reach,
            "size is ", join(parameters.size, "x"), "; the action needs sides of at least ",
            ActionTag::reach);
  }

  /// In two dimensions the plaquettes are independent, so each has the mean of a single link.
  static void add_exact_values(Description& description, double beta) {
    using Wide = typename LinkType<Group, double>::type;
    const double plaquette = Wide::one().staple().mean_link(beta).trace()[0];
    description.exact = {{"plaquette", plaquette},
                         {"creutz_2_2", -std::log(plaquette)},
                         {"string_tension", -std::log(plaquette)}};
    description.note = "exact values are for an infinite lattice";
  }

  /// An upper estimate of one rank's memory: the fields, halo messages and a few time slices.
  static double bytes_needed(const Parameters& parameters, const LinkDomain& divided) {
    const int dimensions = divided.grid.dimensions();
    constexpr Index many_sites = 1 << 20;  // to count the gaps that a layout leaves
    const Index span = required_span<LayoutTag>(many_sites, dimensions * Pieces<E>::count);
    std::size_t per_site = Pieces<E>::bytes * to_size(ceil_div(span, many_sites));
    per_site += sizeof(typename E::Real) * to_size(dimensions) / 2;  // PlaquetteShares
    if (parameters.loops.size > 0)
      per_site += WilsonLoopMeter<Space, E, Exact>::bytes_per_site(parameters.loops, dimensions);
    if (parameters.flow.time > 0 || parameters.algorithm == GaugeAlgorithm::hmc)
      per_site += to_size(dimensions) * Evolution<Space, E>::bytes_per_link;
    const double stored = divided.stored_sites();
    const double ghosts = stored - 2 * static_cast<double>(divided.grid.owned.cells());
    const double layer = site_count(parameters.size) / static_cast<double>(parameters.size.back());
    constexpr double partial_sums = 1.01;
    constexpr double small_buffers = 4096;
    return static_cast<double>(per_site) * (partial_sums * stored + ghosts) +
           sizeof(E) * (2 + dimensions) * layer + small_buffers;
  }
};

}  // namespace ergodyn::detail::gauge
