// Atoms on the host, as a file has them.
#pragma once

#include <ergodyn/engines/pair_forces/potential.hpp>
#include <ergodyn/primitives/buckets.hpp>
#include <ergodyn/primitives/detail/neighbours/pairs.hpp>

#include <algorithm>
#include <string>
#include <vector>

namespace ergodyn {

/// What a file says of the potential between two types, which are the same unless it lists pairs.
struct PairCoefficients {
  int a;
  int b;
  std::vector<double> numbers;
};

/// The lists after `positions` may each be empty.
struct Atoms {
  PeriodicBox box{};
  std::vector<Vector3> positions{};       ///< in the box or not
  std::vector<Vector3> velocities{};      ///< if empty, they are drawn at `temperature`
  std::vector<int> types{};               ///< from 1; if empty, all 1
  std::vector<Index> ids{};               ///< if empty, 1 to N
  std::vector<Array<int, 3>> images{};    ///< the boxes that each has crossed
  std::vector<double> masses{};           ///< by type; if empty, all 1
  std::vector<std::string> species{};     ///< by type
  std::vector<PairCoefficients> pairs{};  ///< the engine passes these on, and does not use them
  std::string pair_style{};
  double temperature = 0;
  Index step = 0;
  double time = 0;
  Index frame = 0;  ///< of the file that they were read from

  Index size() const { return std::ssize(positions); }
  Index id(Index i) const { return ids.empty() ? i + 1 : ids[to_size(i)]; }
  int type(Index i) const { return types.empty() ? 1 : types[to_size(i)]; }
  double mass(int of_type) const { return masses.empty() ? 1 : masses[to_size(of_type - 1)]; }
  Vector3 velocity(Index i) const {
    return velocities.empty() ? Vector3{} : velocities[to_size(i)];
  }
  Array<int, 3> image(Index i) const {
    return images.empty() ? Array<int, 3>{} : images[to_size(i)];
  }

  int type_count() const {
    if (!masses.empty()) return static_cast<int>(masses.size());
    return types.empty() ? 1 : *std::max_element(types.begin(), types.end());
  }

  /// Throws an InputError that names what is wrong, and the atom.
  void validate() const {
    box.validate();
    require_within<Index>("the number of atoms", size(), 1,
                          Buckets<Kokkos::DefaultHostExecutionSpace>::most);
    for (const auto& [name, count] :
         {std::pair{"velocities", velocities.size()}, std::pair{"types", types.size()},
          std::pair{"ids", ids.size()}, std::pair{"images", images.size()}})
      require(count == 0 || count == positions.size(), "there are ", size(), " positions, but ",
              count, ' ', name);
    const int kinds = type_count();
    require_within("the number of atom types", kinds, 1, most_atom_types);
    for (int kind = 1; kind <= kinds; ++kind)
      require_within(concat("the mass of type ", kind), mass(kind), 1e-100, 1e100);
    require_within("temperature", temperature, 0, 1e100);
    for (Index i = 0; i < size(); ++i) validate_atom(i, kinds);
    std::vector<Index> sorted = ids;
    std::sort(sorted.begin(), sorted.end());
    const auto twin = std::adjacent_find(sorted.begin(), sorted.end());
    require(twin == sorted.end(), "two atoms have the id ", twin == sorted.end() ? 0 : *twin);
  }

 private:
  void validate_atom(Index i, int kinds) const {
    const Vector3& at = positions[to_size(i)];
    require(type(i) >= 1 && type(i) <= kinds, "atom ", id(i), " has the type ", type(i),
            "; it must be from 1 to ", kinds);
    require(std::isfinite(squared(at)) &&
                detail::neighbours::within_range(box.image_of(at) + converted<double>(image(i))),
            "atom ", id(i), " is at no finite place, or over ", detail::neighbours::farthest_image,
            " boxes away");
    require(std::isfinite(squared(velocity(i))), "the velocity of atom ", id(i), " is not finite");
    require(box.dimensions == 3 || (at[2] == positions[0][2] && velocity(i)[2] == 0), "atom ",
            id(i), " is, or moves, out of the plane of a box in two dimensions");
  }
};

}  // namespace ergodyn
