// The physics that a user gives the pair-force engine: a potential V(r), or a Mixture with one for
// each pair of atom types. A potential knows nothing of its cutoff; the engine truncates it.
// terms.hpp has the other kinds of term. Its optional scales define the natural units that the
// default parameters follow.
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/core/math.hpp>

#include <algorithm>
#include <optional>

namespace ergodyn {

/// The value of a pair potential at one distance r.
template <class Real>
struct PairTerm {
  Real energy;  ///< V(r)
  Real force;   ///< −V′(r)/r; times the separation vector, it gives the force
};

/// How the potential is brought to an end at the cutoff. It is 0 beyond the cutoff in every case.
enum class Truncation {
  plain,          ///< V is unchanged, so the energy jumps when a pair crosses the cutoff
  shifted,        ///< a constant is subtracted, so that V is 0 at the cutoff
  force_shifted,  ///< a + b r is subtracted, so that V and V′ are 0 at the cutoff
  smooth,         ///< a + b r² is subtracted, so that V and V′ are 0 at the cutoff
};

/// A copyable functor from r² to a PairTerm, callable on the device. It may hold Views. It is also
/// called beyond the cutoff, where its value is discarded. If the call is a template,
/// Precision<Mixed> makes it in float.
///
/// These members are optional:
/// - `name`, a static string for the summary;
/// - `describe()`, which returns the parameters as Json::Members, for the summary and the check on
///   resuming;
/// - `validate()`, which throws an InputError for bad parameters;
/// - `units`, the static Units that the model must have;
/// - `scales()`, which returns the PairScales that the default cutoff and times follow.
template <class P>
concept PairPotential = std::copy_constructible<P> && requires(const P& potential, double r2) {
  { potential(r2) } -> std::same_as<PairTerm<double>>;
};

using math::reciprocal;

/// The most atom types in one system. A type is stored in a byte.
inline constexpr int max_atom_types = 255;

/// A PairPotential, and optionally a cutoff, for each pair of atom types. Types count from 1.
template <class Potential>
class Mixture {
 public:
  /// The interaction of one pair of types.
  struct Entry {
    Potential potential;           ///< without its truncation
    std::optional<double> cutoff;  ///< if empty, PairParameters::cutoff
  };

  /// A mixture with no pair set yet. Throws an InputError unless `types` is from 1 to
  /// max_atom_types.
  explicit Mixture(int types) : types_(types) {
    require_within("the number of atom types", types, 1, max_atom_types);
    entries_.resize(to_size(types * types));
  }

  /// Sets the interaction of types a and b, in both orders. Throws an InputError for a type out of
  /// range.
  Mixture& set(int a, int b, const Potential& potential, std::optional<double> cutoff = {}) {
    entries_[offset(a, b)].emplace(Entry{potential, cutoff});
    entries_[offset(b, a)].emplace(Entry{potential, cutoff});
    return *this;
  }

  /// The number of atom types.
  int types() const { return types_; }

  /// The interaction of types a and b. Throws an InputError if it has not been set.
  const Entry& operator()(int a, int b) const {
    const std::optional<Entry>& entry = entries_[offset(a, b)];
    require(entry.has_value(), "the mixture has no potential for the types ", a, " and ", b);
    return *entry;
  }

 private:
  std::size_t offset(int a, int b) const {
    for (const int type : {a, b}) require_within("a type in the mixture", type, 1, types_);
    return to_size((a - 1) * types_ + b - 1);
  }

  int types_;
  std::vector<std::optional<Entry>> entries_;
};

/// The result of a potential's optional `scales()`.
struct PairScales {
  double length;               ///< the counterpart of Lennard-Jones's σ
  double energy;               ///< the counterpart of Lennard-Jones's ε
  double max_time = HUGE_VAL;  ///< an upper limit on τ, which is otherwise σ√(m/ε)
};

/// The reduced units of a system, expressed in the units of its input.
struct NaturalUnits {
  double length = 1;  ///< σ
  double energy = 1;  ///< ε
  double time = 1;    ///< τ = σ√(m/ε)
};

}  // namespace ergodyn
