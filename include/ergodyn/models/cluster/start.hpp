// The initial conditions of a star cluster: either a model and a population to draw stars from
// (population.hpp), or a list of stars (star_list.hpp). A start is checked when it is made, and
// takes no device memory. The constructor of `Cluster` draws or copies its stars onto the device.
#pragma once

#include <ergodyn/analysis/fingerprint.hpp>
#include <ergodyn/models/cluster/measure.hpp>
#include <ergodyn/models/cluster/population.hpp>

#include <memory>

namespace ergodyn {
namespace detail::cluster {
template <class Space, class Generator, class ReducerTag, class LayoutTag>
class Validation;
}  // namespace detail::cluster

/// The initial conditions of a Cluster. Copies are cheap: they share any list of stars.
class ClusterStart {
 public:
  /// A Plummer model, drawn with the cluster's seed and scaled to Hénon's units in exact virial
  /// equilibrium. Throws an InputError if the population is invalid.
  ClusterStart(Plummer /*model*/, const Population& population) : population_(population) {
    population.validate();
    objects_ = population.objects;
    binaries_ = population.binary_count();
    id_count_ = objects_ + binaries_;
    equal_masses_ = population.imf == Imf::equal || population.min_mass == population.max_mass;
  }

  /// A King model with its tidal radius, drawn and scaled as a Plummer model is.
  ClusterStart(const King& model, const Population& population)
      : ClusterStart(Plummer{}, population) {
    king_ = model;
    tidal_radius_ = model.tidal_radius();
  }

  /// The stars of a list, in the list's own units, after StarList::repair. Throws the InputError of
  /// StarList::validate.
  explicit ClusterStart(StarList list)
      : objects_(std::ssize(list.objects)), tidal_radius_(list.tidal_radius.value_or(HUGE_VAL)) {
    list.validate();
    merged_binaries_ = list.repair();
    for (const ClusterObject& object : list.objects) {
      const StarSystem& system = object.system;
      binaries_ += system.is_binary() ? 1 : 0;
      id_count_ =
          std::max({id_count_, system.first.id + 1, system.is_binary() ? system.second.id + 1 : 0});
      equal_masses_ &= std::abs(system.first.mass / list.objects[0].system.first.mass - 1) < 1e-3;
    }
    list_ = std::make_shared<const StarList>(std::move(list));
  }

  /// The number of single stars plus binaries.
  Index objects() const { return objects_; }
  /// The number of binaries.
  Index binaries() const { return binaries_; }
  /// How many binaries of a list were merged by StarList::repair.
  Index merged_binaries() const { return merged_binaries_; }

  /// Whether the cluster will have physical units: a Population's `virial_radius`, or the `units`
  /// of a list.
  bool is_physical() const {
    return list_ ? list_->units.has_value() : population_.virial_radius.has_value();
  }

  /// The entries that identify this start among a run's parameters. A list is identified by a hash.
  Json::Members describe() const {
    if (list_) return {{"start", "list"}, {"stars", objects_}, {"input_hash", hash_of(*list_)}};
    Description description{.parameters = {{"start", king_ ? "king" : "plummer"}}};
    if (king_) description.parameters.emplace_back("w0", king_->w0());
    return with_parameters(description, population_).parameters;
  }

 private:
  template <ExecutionSpace Space, class... Policies>
  friend class Cluster;
  template <class Space, class Generator, class ReducerTag, class LayoutTag>
  friend class detail::cluster::Validation;

  static constexpr const char* label = "ergodyn::cluster::start";

  /// Fills in the parameters whose defaults depend on the start.
  ClusterParameters with_defaults(ClusterParameters parameters) const {
    parameters.gamma = parameters.gamma.value_or(equal_masses_ ? 0.1 : 0.01);
    parameters.tidal_radius = parameters.tidal_radius.value_or(tidal_radius_);
    if (parameters.galactic_radius && !parameters.escape) parameters.escape = TidalEscape::energy;
    return parameters;
  }

  /// The smallest and the largest mass, in solar masses, of the stars that need a track. A star
  /// that has evolved may be the product of a merger, so it counts only for the smallest.
  Array<double, 2> mass_range() const {
    if (!list_) {
      const detail::cluster::MassFunction masses(population_);
      return {masses.edges[0], masses.edges[3]};
    }
    Array<double, 2> range{HUGE_VAL, 0};
    for_each_star([&](const Star& /*star*/, const StarLife& life, double mass) {
      if (life.initial_mass == 0) range = {std::min(range[0], mass), std::max(range[1], mass)};
      if (life.initial_mass > 0 && !is_remnant(life.type))
        range[0] = std::min(range[0], life.initial_mass);
    });
    return range;
  }

  /// By id, the records of the stars that have evolved already; or nothing, if none has.
  std::vector<detail::cluster::StarRecord> star_records() const {
    if (!list_ || !list_->has_evolved()) return {};
    std::vector<detail::cluster::StarRecord> records(to_size(id_count_));
    for_each_star([&](const Star& star, const StarLife& life, double mass) {
      if (life.initial_mass > 0)
        records[to_size(star.id)] = detail::cluster::StarRecord::of(life, mass);
    });
    return records;
  }

  /// Calls `visit(star, life, solar_masses)` for each star of a list that has units.
  template <class Visit>
  void for_each_star(const Visit& visit) const {
    const double unit = list_->units.value_or(ClusterUnits{}).mass;
    for (const ClusterObject& object : list_->objects) {
      const StarSystem& system = object.system;
      visit(system.first, object.lives[0], system.first.mass * unit);
      if (system.is_binary()) visit(system.second, object.lives[1], system.second.mass * unit);
    }
  }

  /// Puts the objects into an empty stepper, sorted by radius. The caller must then build the
  /// potential. Returns the units; if the start is not physical, only the mass of a drawn one is
  /// right.
  template <class Space, class Generator, class ReducerTag>
  ClusterUnits load_into(detail::cluster::Stepper<Space, Generator, ReducerTag>& stepper) const {
    stepper.storage.make_room(objects_, binaries_);
    stepper.storage.reset_counters(static_cast<int>(binaries_));
    list_ ? copy_list(stepper.storage) : draw(stepper);
    stepper.storage.sort(objects_);
    stepper.storage.count = objects_;
    if (list_) return list_->units.value_or(ClusterUnits{});
    // Scale the sample so that M = 1, W = −1/2 and K = 1/4 hold exactly.
    stepper.storage.build_potential();
    const ClusterMeasurement drawn = measure(stepper);
    for_each(stepper.space(), label, objects_,
             detail::cluster::ScaleObjects<Generator>{
                 stepper.storage.objects(), population_, stepper.dice.at(0),
                 static_cast<double>(id_count_), 1 / drawn.mass,
                 -2 * drawn.potential_energy / (drawn.mass * drawn.mass),
                 std::sqrt(drawn.mass / (4 * drawn.kinetic_energy))});
    return {drawn.mass, population_.virial_radius.value_or(1)};
  }

  /// A hash of the list that ignores the last bits of its numbers.
  static std::string hash_of(const StarList& list) {
    detail::Fingerprint hash;
    for (const auto& [system, radius, radial, tangential, lives] : list.objects) {
      for (const Star& star : {system.first, system.second}) {
        hash.add("mass", {star.mass});
        hash.add("size", {star.radius});
        hash.add("id", {static_cast<double>(star.id)});
      }
      hash.add("axis", {system.semi_major_axis});
      hash.add("eccentricity", {system.eccentricity});
      hash.add("radius", {radius});
      hash.add("velocity", {radial, tangential});
      for (const StarLife& life : lives.values) {
        if (life.initial_mass == 0) continue;
        hash.add("life", {life.initial_mass, life.age, static_cast<double>(life.type)});
      }
    }
    return hash.text();
  }

  /// Draws the objects into the sort's buffers, on the device.
  template <class Space, class Generator, class ReducerTag>
  void draw(detail::cluster::Stepper<Space, Generator, ReducerTag>& stepper) const {
    using namespace detail::cluster;
    const auto table =
        to_buffer(stepper.space(), label, king_ ? king_->profile_ : std::vector<KingPoint>{});
    for_each(
        stepper.space(), label, objects_,
        DrawObjects<Generator>{{king_ ? table.data() : nullptr, static_cast<int>(table.size())},
                               MassFunction(population_),
                               stepper.dice.at(0),
                               objects_,
                               binaries_,
                               stepper.storage.objects().binaries,
                               stepper.storage.sort_buffers()});
    detail::wait_for(stepper.space());  // before `table` is freed
  }

  /// Packs the list on the host, and copies it into the sort's buffers.
  template <class Space>
  void copy_list(detail::cluster::Storage<Space>& storage) const {
    using namespace detail::cluster;
    std::vector<SortRecord> records(list_->objects.size());
    std::vector<SortKey> keys(records.size());
    std::vector<int> order(records.size());
    std::vector<StarSystem> binaries;
    Index i = 0;
    // A list may have any scale, and many equal radii, so the keys are the ranks.
    for (const std::size_t k : list_->order_by_radius()) {
      const ClusterObject& object = list_->objects[k];
      const StarSystem& system = object.system;
      if (system.is_binary()) binaries.push_back(system);
      SortBuffers{records.data(), keys.data(), order.data()}.put(
          i, static_cast<SortKey>(i),
          {object.radius, system.mass(), Objects::reach_of(system), object.radial_velocity,
           object.tangential_velocity, 0, static_cast<int>(system.first.id),
           system.is_binary() ? static_cast<int>(binaries.size()) : 0});
      ++i;
    }
    const SortBuffers out = storage.sort_buffers();
    detail::copy_from_host(storage.space, out.records, records.data(), objects_);
    detail::copy_from_host(storage.space, out.keys, keys.data(), objects_);
    detail::copy_from_host(storage.space, out.order, order.data(), objects_);
    detail::copy_from_host(storage.space, storage.objects().binaries, binaries.data(), binaries_);
  }

  Population population_{};
  std::optional<King> king_;
  std::shared_ptr<const StarList> list_;  ///< null if the stars are drawn
  Index objects_ = 0;
  Index binaries_ = 0;
  Index id_count_ = 0;  ///< one more than the largest id of a star
  Index merged_binaries_ = 0;
  bool equal_masses_ = true;  ///< leaving out companions; in a list, to 0.1%
  double tidal_radius_ = HUGE_VAL;
};

}  // namespace ergodyn
