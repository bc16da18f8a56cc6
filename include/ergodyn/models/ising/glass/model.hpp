// The class IsingGlass: Monte Carlo simulation of H = −J Σ J_ij s_i s_j − h Σ s_i, for many
// samples of the bonds J_ij at once.
//
// It combines a ColouredSweep, which stores the spins, with Quenched bonds and optionally with
// parallel tempering. It keeps its own averages, since their errors are taken over the samples.
#pragma once

#include <ergodyn/models/ising/glass/detail/real_bonds.hpp>
#include <ergodyn/models/ising/glass/detail/results.hpp>
#include <ergodyn/models/ising/glass/detail/sign_bonds.hpp>

#include <variant>

namespace ergodyn {

/// A batch of Ising lattices with disordered bonds: one for each sample, replica and temperature.
///
/// Lattice `(sample * replicas + replica) * temperatures.size() + t` is at temperature number t.
/// Under MPI, every rank must make the same calls.
/// @tparam SpaceType a Kokkos execution space
/// @tparam Policies as for Ising. `Reducer` adds up the energies of real bonds.
template <class SpaceType, class... Policies>
class IsingGlass {
  using Sweep = ColouredSweep<SpaceType, bool, Policies...>;
  using Space = typename Sweep::Space;
  using Moments = detail::ising::Moments;

 public:
  /// The parameters that it shares with Ising. `replicas` counts those of one sample, and is
  /// rounded up to an even number, since an overlap takes two.
  using Parameters = IsingParameters<typename Sweep::Order>;

  /// Allocates the lattices, and sets their bonds and initial spins.
  /// @throws InputError if a parameter is out of range, the algorithm is Swendsen–Wang or would not
  ///   be ergodic, or the lattices do not fit in memory
  IsingGlass(const Space& space, const Parameters& parameters, const IsingDisorder& disorder,
             const IsingAveraging& averaging = {})
      : description_(validate(space, parameters, disorder)),
        parameters_(with_even_replicas(parameters)),
        disorder_(disorder),
        averaging_(averaging),
        sweep_(space, sweep_parameters(parameters_, disorder)),
        bonds_(has_only_signs(parameters_, disorder)
                   ? Bonds(std::in_place_index<0>, space, sweep_, parameters_, disorder)
                   : Bonds(std::in_place_index<1>, space, sweep_, parameters_, disorder)),
        averages_(parameters.temperatures.size(), detail::ising::SampleAverages(disorder.samples)) {
    require(averaging.warmup >= 0 && averaging.measure_every > 0, "warmup is ", averaging.warmup,
            " and measure_every is ", averaging.measure_every, "; they must be at least 0 and 1");
    if (parameters.swap_every > 0)
      tempering_.emplace(sweep_, parameters.temperatures, parameters.swap_every);
    sweep_.start(detail::ising::InitialSpins{parameters.start == IsingStart::hot,
                                             detail::ising::cold_start(parameters)});
  }

  /// Checks the parameters and describes the model, without allocating it. With `t`, it describes
  /// temperature number t alone, as by_temperature splits the model.
  /// @throws InputError in the same cases as the constructor
  static Description validate(const Space& space, const Parameters& given,
                              const IsingDisorder& disorder, std::optional<Index> t = {}) {
    require(given.algorithm != IsingAlgorithm::swendsen_wang,
            "swendsen-wang does not take disorder, where its clusters span the lattice; use "
            "metropolis or heatbath, with parallel tempering");
    detail::ising::check(given);
    check_parameters(disorder);
    require_within<Index>("replicas", given.replicas, 1, (Index{1} << 29) / disorder.samples);
    const Parameters parameters = with_even_replicas(given);
    const double bonds = detail::site_count(given.size) *
                         static_cast<double>(detail::ising::offsets_of(given).size());
    const auto samples = static_cast<double>(disorder.samples);
    require(disorder.given.empty() || static_cast<double>(disorder.given.size()) == samples * bonds,
            disorder.given.size(), " bonds are given, but the samples need ", samples * bonds);
    for (const double bond : disorder.given)
      require_within("a given bond", bond, -ising_max_bond, ising_max_bond);

    const double bytes_per_bond = has_only_signs(parameters, disorder) ? 3 : 2 * sizeof(float);
    const Description all =
        Sweep::validate(space, sweep_parameters(parameters, disorder),
                        bytes_per_bond * samples * bonds / parameters.ranks.size());
    const Index groups = std::ssize(parameters.temperatures);
    require_within<Index>("the number of a temperature", t.value_or(0), 0, groups - 1);
    return describe(parameters, disorder, all, t ? Range{*t, 1} : Range{0, groups});
  }

  /// Takes `steps` steps, with the tempering swaps and the measurements that fall due. It waits for
  /// the device at each measurement.
  void advance(Index steps) {
    require(steps >= 0, "steps is ", steps, "; it must be at least 0");
    for (Index count = 0; steps > 0; steps -= count) {
      const Index every = averaging_.measure_every;
      count = std::min(steps, every - step() % every);
      std::visit([&](auto& bonds) { update(bonds, count); }, bonds_);
      if (step() % every != 0 || step() < averaging_.warmup || parameters_.has_schedule()) continue;
      for (std::size_t t = 0; t < averages_.size(); ++t) averages_[t].add(moments()[t]);
    }
  }

  /// The number of steps taken so far.
  Index step() const { return sweep_.step(); }
  /// The number of lattices on all ranks: samples times replicas times temperatures.
  Index lattices() const { return disorder_.samples * parameters_.replicas * temperatures(); }
  /// The parameters that the model was built with, with an even number of replicas.
  const Parameters& parameters() const { return parameters_; }
  /// The ColouredSweep that holds the spins, with true for up.
  const Sweep& spins() const { return sweep_; }
  /// Mutable access, so that ColouredSweep::start can set the spins by a rule of your own. Each
  /// call drops the cached measurements, so do not keep the reference for a later change.
  Sweep& spins() {
    moments_.clear();
    return sweep_;
  }
  /// A host copy of one sample's J_ij, as IsingDisorder::given takes them. Waits for the device.
  /// Throws an InputError if there is no such sample.
  std::vector<double> bonds(Index sample = 0) const {
    const auto copy = [&](const auto& bonds) {
      const auto values = bonds.bonds().values(sample);
      return std::vector<double>(values.begin(), values.end());
    };
    return std::visit(copy, bonds_);
  }

  /// Measures every lattice. Waits for the device.
  std::vector<IsingMeasurement> measure() const {
    const std::vector<double> energy = energies();
    const detail::ising::Measure term = measure_term(parameters_.coupling);
    std::vector<IsingMeasurement> all;
    all.reserve(energy.size());
    for (const detail::ising::Counts& counts : sweep_.sum(term)) {
      all.push_back(term.per_spin(counts));
      all.back().energy = energy[all.size() - 1];
    }
    return all;
  }
  /// Measures the overlap of replicas 2p and 2p + 1, counted through all the samples, as entry
  /// `p * temperatures.size() + t`. Waits for the device.
  std::vector<IsingOverlap> overlaps() const {
    const detail::ising::MeasureOverlap term{measure_term(1)};
    std::vector<IsingOverlap> all;
    all.reserve(to_size(lattices() / 2));
    for (const detail::ising::Counts& counts : sweep_.sum_pairs(term))
      all.push_back(term.overlap(counts));
    return all;
  }

  /// The averages so far at temperature number `t`, with their errors over the samples and the
  /// verdict on equilibrium. Under a schedule there are none.
  std::vector<Result> results(Index t = 0) const {
    require_within<Index>("the number of a temperature", t, 0, temperatures() - 1);
    return detail::ising::glass_results(averages_[to_size(t)], parameters_, disorder_,
                                        parameters_.temperatures[to_size(t)], step());
  }
  /// The results for the run loop. With several temperatures, each name ends in `_at_` and its T.
  std::vector<Result> findings() const {
    std::vector<Result> all;
    for (Index t = 0; t < temperatures(); ++t) {
      for (Result& result : results(t)) {
        if (temperatures() > 1) result.name += concat("_at_", parameters_.temperatures[to_size(t)]);
        all.push_back(std::move(result));
      }
    }
    return all;
  }

  /// The present means over the samples and replicas, with a value for each temperature, or only
  /// for number `t`. Waits for the device.
  std::vector<Observable> observe(std::optional<Index> t = {}) const {
    std::vector<Observable> list;
    std::vector<Moments> means;
    for (Index group = t.value_or(0); group < (t ? *t + 1 : temperatures()); ++group)
      means.push_back(detail::ising::mean_moments(moments().at(to_size(group))));
    for (const auto& [name, moment] : {std::pair{"energy", Moments::energy},
                                       {"magnetization", Moments::magnetization},
                                       {"abs_magnetization", Moments::abs_magnetization},
                                       {"staggered_magnetization", Moments::staggered},
                                       {"overlap_squared", Moments::overlap_2}}) {
      list.push_back({name, {}, Role::recorded});
      for (const Moments& mean : means) list.back().values.push_back(mean[moment]);
    }
    return list;
  }
  /// An image of lattice 0, as for Ising.
  std::vector<Field> fields() const {
    return detail::ising::spin_image(sweep_, parameters_.size, 0);
  }

  /// Saves, loads or hashes the spins, the bonds and the averages; with `t`, those of that
  /// temperature alone. Random bonds are stored as their seed, with the energies that they give.
  /// Loading throws an InputError if those differ from the present bonds' energies.
  void serialize(Archive& archive, std::optional<Index> t = {}) {
    t ? sweep_.serialize(archive, static_cast<int>(*t)) : sweep_.serialize(archive);
    if (!disorder_.given.empty()) std::get<1>(bonds_).bonds().serialize(archive);
    if (archive.hashing()) return;
    if (archive.loading()) moments_.clear();

    const Range groups = t ? Range{*t, 1} : Range{0, temperatures()};
    std::vector<double> energy;  // of the bonds alone
    for (Index group = groups.begin; group < groups.end(); ++group) {
      for (const Moments& sample : moments()[to_size(group)])
        energy.push_back(sample[Moments::energy] + field() * sample[Moments::magnetization]);
    }
    std::vector<double> saved = energy;
    archive.values("energies", saved);
    const auto is_close = [&](double a, double b) {
      return std::abs(a - b) <=
             1e-9 * (std::abs(a) + std::abs(parameters_.coupling) + std::abs(field()));
    };
    require(std::equal(saved.begin(), saved.end(), energy.begin(), energy.end(), is_close),
            "its bonds or couplings are not this model's");
    for (Index k = 0; k < groups.count; ++k)
      archive.part(concat("averages_", k), averages_[to_size(groups.begin + k)]);
  }

  /// The parameters and the cost, for the run loop.
  const Description& describe() const { return description_; }
  /// The same for temperature number `t` alone.
  Description describe(Index t) const {
    require_within<Index>("the number of a temperature", t, 0, temperatures() - 1);
    return describe(parameters_, disorder_, sweep_.describe(), {t, 1});
  }

 private:
  using Bonds = std::variant<detail::ising::SignBonds<Space>, detail::ising::RealBonds<Space>>;

  static Parameters with_even_replicas(Parameters parameters) {
    parameters.replicas += parameters.replicas % 2;
    return parameters;
  }

  /// Whether SignBonds can hold the bonds, and update 32 spins at a time. On a few sites, its
  /// Metropolis would miss some states.
  static bool has_only_signs(const Parameters& parameters, const IsingDisorder& disorder) {
    return TiledOrder<typename Sweep::Order> && detail::ising::is_checkerboard(parameters) &&
           parameters.size.size() > 1 && disorder.given.empty() &&
           disorder.distribution == IsingBonds::plus_minus && disorder.missing_share == 0 &&
           (parameters.algorithm == IsingAlgorithm::heat_bath ||
            detail::site_count(parameters.size) >= detail::ising::min_sites_without_traps);
  }

  static typename Sweep::Parameters sweep_parameters(const Parameters& parameters,
                                                     const IsingDisorder& disorder) {
    typename Sweep::Parameters all = detail::ising::sweep_parameters(parameters);
    all.replicas_per_sample = parameters.replicas;
    all.replicas *= disorder.samples;
    return all;
  }

  /// Extends `all`, the description of the whole ColouredSweep, to that of some temperatures.
  static Description describe(const Parameters& parameters, const IsingDisorder& disorder,
                              Description all, Range groups) {
    std::erase_if(all.parameters,
                  [](const auto& one) { return one.first == "replicas_per_sample"; });
    for (auto& [name, value] : all.parameters) {
      if (name == "replicas") value = parameters.replicas;
    }
    all = with_parameters(detail::ising::describe_batch(parameters, std::move(all), groups),
                          disorder);
    if (!disorder.given.empty())
      all.parameters.emplace_back("bonds_checksum", hex(hash_values(disorder.given)));
    if (disorder.samples == 1 && disorder.given.empty())
      all.note = "the results are those of one sample, and their errors are only thermal";
    return all;
  }

  Index temperatures() const { return std::ssize(parameters_.temperatures); }
  double field() const { return parameters_.field_schedule.at(step(), parameters_.field); }

  template <class AnyBonds>
  void update(AnyBonds& bonds, Index steps) {
    moments_.clear();
    const auto sweeps = [&](Index count) { bonds.advance(sweep_, parameters_, count); };
    if (!tempering_) return sweeps(steps);
    tempering_->advance(sweep_, steps, bonds.energy_term(parameters_.coupling, field()), sweeps);
  }

  /// The energy per spin of every lattice.
  std::vector<double> energies() const {
    std::vector<double> all;
    all.reserve(to_size(lattices()));
    const auto sites = static_cast<double>(sweep_.site_count());
    if (const auto* signs = std::get_if<0>(&bonds_)) {
      const auto term = signs->energy_term(parameters_.coupling, field());
      for (const auto& counts : sweep_.sum(term)) all.push_back(term.energy(counts) / sites);
    } else {
      const auto term = std::get<1>(bonds_).energy_term(parameters_.coupling, field());
      for (const double energy : sweep_.sum(term)) all.push_back(energy / sites);
    }
    return all;
  }

  detail::ising::Measure measure_term(double coupling) const {
    return {sweep_.site_count(),
            detail::ising::bond_count(parameters_),
            static_cast<int>(parameters_.size.size()) - 1,
            static_cast<int>(parameters_.size.back()),
            coupling,
            0};
  }

  /// The moments of the present spins, by temperature and sample. They are measured once a step.
  const std::vector<std::vector<Moments>>& moments() const {
    if (!moments_.empty()) return moments_;
    const std::vector<IsingMeasurement> spins = measure();
    const std::vector<IsingOverlap> pairs = overlaps();
    const std::vector<double>& ladder = parameters_.temperatures;
    const std::size_t groups = ladder.size();
    const std::size_t pairs_per_sample = to_size(parameters_.replicas / 2);
    const double weight = 1 / static_cast<double>(pairs_per_sample);
    const auto sites = static_cast<double>(sweep_.site_count());
    moments_.resize(groups);
    for (std::size_t t = 0; t < groups; ++t) {
      moments_[t].resize(to_size(disorder_.samples));
      const std::size_t other = t + 1 < groups ? t + 1 : t - 1;
      for (std::size_t pair = 0; pair < pairs.size() / groups; ++pair) {
        Moments& sample = moments_[t][pair / pairs_per_sample];
        const IsingMeasurement* const first = &spins[2 * pair * groups];
        sample.add_pair(first[t], first[groups + t], pairs[pair * groups + t], weight,
                        parameters_.field != 0);
        if (!tempering_) continue;
        const double per_spin =
            log_swap_probability(ladder[t], first[t].energy, ladder[other], first[other].energy);
        sample[Moments::swap_acceptance] += weight * std::exp(std::min(0.0, sites * per_spin));
      }
    }
    return moments_;
  }

  Description description_;
  Parameters parameters_;
  IsingDisorder disorder_;
  IsingAveraging averaging_;
  Sweep sweep_;
  Bonds bonds_;
  std::optional<ParallelTempering<Space>> tempering_;
  std::vector<detail::ising::SampleAverages> averages_;  // for each temperature
  mutable std::vector<std::vector<Moments>> moments_;    // empty once the spins have changed
};

}  // namespace ergodyn
