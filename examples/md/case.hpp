// One run of ergodyn-md, with its policies as names. backend.cpp turns it into a model.
#pragma once

#include <ergodyn/engines/pair_forces/crystal.hpp>
#include <ergodyn/engines/pair_forces/parameters.hpp>
#include <ergodyn/models/md/lennard_jones.hpp>

#include "../common/driver.hpp"

namespace ergodyn::driver {

struct MdCase {
  PairParameters<> parameters;
  Mixture<LennardJones> potentials;  ///< with one type, it is for every atom
  Crystal crystal{};
  std::shared_ptr<const Atoms> atoms{};  ///< null to start from the crystal
  std::optional<double> thermalize{};    ///< the temperature of new velocities for the atoms
  std::string precision{};
  std::string neighbours{};
  std::string reducer{};
  std::string layout{};
};

/// A model on any backend, with what a trajectory needs of it.
struct MdModel {
  AnyModel any;
  std::function<Index()> step;
  std::function<Atoms()> snapshot;  ///< it owns the model

  void advance(Index steps) { any.advance(steps); }
  void serialize(Archive& archive) { any.serialize(archive); }
  std::vector<Observable> observe() { return any.observe(); }
  Description describe() { return any.describe(); }
  std::vector<Field> fields() { return any.fields(); }
};

template <class Space>
struct MdOn {
  static Forecast check(const Space& space, const MdCase& run);
  static MdModel make(const Space& space, const MdCase& run);
};

}  // namespace ergodyn::driver
