// The physics that a user gives the pair engine: V(r), without its cutoff.
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/core/math.hpp>

#include <optional>
#include <vector>

namespace ergodyn {

template <class Real>
struct PairTerm {
  Real energy;  ///< V(r)
  Real force;   ///< −V′(r)/r, which times the separation is the force
};

/// A function of r², which is copied to the device. If it is a template, Precision<Mixed> calls it
/// in float. It may have `describe()`, which gives Json::Members for the summary, and `scales()`,
/// which gives the PairScales that the default cutoff and times follow.
template <class P>
concept PairPotential = std::is_trivially_copyable_v<P> && requires(const P& potential, double r2) {
  { potential(r2) } -> std::same_as<PairTerm<double>>;
};

using math::reciprocal;

inline constexpr int most_atom_types = 255;

/// A potential for each pair of atom types, which are numbered from 1.
template <class Potential>
class Mixture {
 public:
  struct Entry {
    Potential potential;
    std::optional<double> cutoff;  ///< without one, the model's
  };

  explicit Mixture(int types) : types_(types) {
    require_within("the number of atom types", types, 1, most_atom_types);
    entries_.resize(to_size(types * types));
  }

  Mixture& set(int a, int b, const Potential& potential, std::optional<double> cutoff = {}) {
    entries_[place(a, b)].emplace(Entry{potential, cutoff});
    entries_[place(b, a)].emplace(Entry{potential, cutoff});
    return *this;
  }

  int types() const { return types_; }

  const Entry& operator()(int a, int b) const {
    const std::optional<Entry>& entry = entries_[place(a, b)];
    require(entry.has_value(), "the mixture has no potential for the types ", a, " and ", b);
    return *entry;
  }

 private:
  std::size_t place(int a, int b) const {
    for (const int type : {a, b}) require_within("a type in the mixture", type, 1, types_);
    return to_size((a - 1) * types_ + b - 1);
  }

  int types_;
  std::vector<std::optional<Entry>> entries_;
};

namespace detail::pair_forces {

template <class Potential>
Mixture<Potential> as_mixture(const Potential& potential) {
  return Mixture<Potential>(1).set(1, 1, potential);
}

template <class Potential>
const Mixture<Potential>& as_mixture(const Mixture<Potential>& mixture) {
  return mixture;
}

}  // namespace detail::pair_forces
}  // namespace ergodyn
