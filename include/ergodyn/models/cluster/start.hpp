// Where a cluster begins, and how that comes onto the device.
#pragma once

#include <ergodyn/analysis/fingerprint.hpp>
#include <ergodyn/io/json.hpp>
#include <ergodyn/models/cluster/measure.hpp>
#include <ergodyn/models/cluster/population.hpp>
#include <ergodyn/models/cluster/star_list.hpp>

#include <memory>

namespace ergodyn {

/// Throws an InputError for one that cannot be run.
class ClusterStart {
 public:
  /// Drawn at random, and scaled to Hénon's units in virial equilibrium.
  ClusterStart(Plummer /*model*/, const Population& population) : population_(population) {
    population.validate();
    objects_ = population.objects;
    binaries_ = population.binary_count();
    ids_ = objects_ + binaries_;
    equal_ = population.imf == Imf::equal || population.lightest == population.heaviest;
  }

  ClusterStart(const King& model, const Population& population)
      : ClusterStart(Plummer{}, population) {
    king_ = model;
    tidal_radius_ = model.tidal_radius();
  }

  /// In its own units.
  explicit ClusterStart(StarList list)
      : objects_(std::ssize(list.objects)), tidal_radius_(list.tidal_radius) {
    list.validate();
    mended_ = list.mend();
    for (const ClusterObject& object : list.objects) {
      const StarSystem& system = object.system;
      binaries_ += system.is_binary() ? 1 : 0;
      ids_ = std::max({ids_, system.first.id + 1, system.is_binary() ? system.second.id + 1 : 0});
      equal_ = equal_ && std::abs(system.first.mass / list.objects[0].system.first.mass - 1) < 1e-3;
    }
    list_ = std::make_shared<const StarList>(std::move(list));
  }

  Index objects() const { return objects_; }
  Index binaries() const { return binaries_; }
  Index ids() const { return ids_; }
  /// The binaries that were degenerate, and have been merged.
  Index mended() const { return mended_; }
  bool has_equal_masses() const { return equal_; }
  const std::optional<double>& tidal_radius() const { return tidal_radius_; }

  Json::Members describe() const {
    Json::Members all{{"start", list_ ? "list" : king_ ? "king" : "plummer"}, {"stars", objects_}};
    if (king_) all.emplace_back("w0", king_->w0());
    if (list_) {
      all.emplace_back("input_hash", hash_of(*list_));
      return all;
    }
    const Population& given = population_;
    all.insert(all.end(), {{"imf", Population::imf_names[static_cast<std::size_t>(given.imf)]},
                           {"binaries", given.binaries},
                           {"star_radius", given.star_radius}});
    if (given.imf != Imf::equal)
      all.insert(all.end(), {{"min_mass", given.lightest}, {"max_mass", given.heaviest}});
    if (binaries_ > 0)
      all.insert(all.end(), {{"softest", given.softest}, {"hardest", given.hardest}});
    return all;
  }

  /// Fills a stepper that is empty.
  template <class Space, class Generator>
  void place(detail::cluster::Stepper<Space, Generator>& stepper) const {
    stepper.store.make_room(objects_, binaries_);
    stepper.store.reset_counts(static_cast<int>(binaries_));
    list_ ? send(stepper.store) : draw(stepper);
    stepper.arrive(objects_);
    stepper.store.count = objects_;
    if (list_) return;
    stepper.store.build_potential();
    const ClusterMeasurement drawn = measure(stepper);
    for_each(
        stepper.space(), label, objects_,
        detail::cluster::Scale<Generator>{stepper.store.objects(), population_, stepper.dice.at(0),
                                          static_cast<double>(ids_), 1 / drawn.mass,
                                          -2 * drawn.potential_energy / (drawn.mass * drawn.mass),
                                          std::sqrt(drawn.mass / (4 * drawn.kinetic_energy))});
  }

 private:
  static constexpr const char* label = "ergodyn::cluster::start";

  static std::string hash_of(const StarList& list) {
    detail::Fingerprint all;
    for (const auto& [system, radius, radial, tangential] : list.objects) {
      for (const Star& star : {system.first, system.second}) {
        all.add("mass", {star.mass});
        all.add("size", {star.radius});
        all.add("id", {static_cast<double>(star.id)});
      }
      all.add("axis", {system.semi_major_axis});
      all.add("eccentricity", {system.eccentricity});
      all.add("radius", {radius});
      all.add("velocity", {radial, tangential});
    }
    return all.text();
  }

  template <class Space, class Generator>
  void draw(detail::cluster::Stepper<Space, Generator>& stepper) const {
    using namespace detail::cluster;
    const auto table =
        to_buffer(stepper.space(), label, king_ ? king_->points() : std::vector<KingPoint>{});
    for_each(stepper.space(), label, objects_,
             Draw<Generator>{{king_ ? table.data() : nullptr, static_cast<int>(table.size())},
                             MassFunction(population_),
                             stepper.dice.at(0),
                             objects_,
                             binaries_,
                             stepper.store.objects().binaries,
                             stepper.store.departures()});
    detail::wait_for(stepper.space());
  }

  template <class Space>
  void send(detail::cluster::Store<Space>& store) const {
    using namespace detail::cluster;
    std::vector<Transit> transits(list_->objects.size());
    std::vector<double> keys(transits.size());
    std::vector<int> order(transits.size());
    std::vector<StarSystem> binaries;
    Index i = 0;
    for (const ClusterObject& object : list_->objects) {
      const StarSystem& system = object.system;
      if (system.is_binary()) binaries.push_back(system);
      Departures{transits.data(), keys.data(), order.data()}.send(
          i++, object.radius,
          {system.mass(), Objects::size_of(system), object.radial_velocity,
           object.tangential_velocity, 0, static_cast<int>(system.first.id),
           system.is_binary() ? static_cast<int>(binaries.size()) : 0});
    }
    const Departures out = store.departures();
    detail::copy_from_host(store.space, out.transits, transits.data(), objects_);
    detail::copy_from_host(store.space, out.keys, keys.data(), objects_);
    detail::copy_from_host(store.space, out.order, order.data(), objects_);
    detail::copy_from_host(store.space, store.objects().binaries, binaries.data(), binaries_);
  }

  Population population_{};
  std::optional<King> king_;
  std::shared_ptr<const StarList> list_;
  Index objects_ = 0;
  Index binaries_ = 0;
  Index ids_ = 0;
  Index mended_ = 0;
  bool equal_ = true;
  std::optional<double> tidal_radius_;
};

}  // namespace ergodyn
