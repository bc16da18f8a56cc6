// Integrator<Scheme>: a table of kicks and drifts, fixed at compile time or chosen at run time.
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/policies/detail/select.hpp>
#include <ergodyn/policies/schemes.hpp>

#include <cmath>
#include <concepts>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

namespace ergodyn {

template <class Tag>
concept SymplecticScheme = std::default_initializable<Tag> && requires(const Tag& scheme) {
  { *std::begin(scheme.table) } -> std::convertible_to<Move>;
  { scheme.order } -> std::convertible_to<int>;
};

template <class Tag>
struct Integrator {
  static constexpr bool valid = SymplecticScheme<Tag>;
  static_assert(valid,
                "ergodyn: Integrator<T> takes a scheme such as Leapfrog, or a type with an "
                "`order` and a `table` of Move{kick, drift}");
};

/// Any scheme as a value: Integrator<Scheme> leaves the choice to run time.
struct Scheme {
  std::string name;
  int order;
  std::vector<Move> table;

  Scheme() : Scheme(Symplectic4{}) {}

  /// Throws an InputError unless the kicks and the drifts each sum to one.
  Scheme(std::string its_name, int its_order, std::vector<Move> its_table)
      : name(std::move(its_name)), order(its_order), table(std::move(its_table)) {
    std::erase(table, Move{0, 0});
    Move sum{0, 0};
    for (const Move& move : table) sum = {sum.kick + move.kick, sum.drift + move.drift};
    require(std::abs(sum.kick - 1) < 1e-12 && std::abs(sum.drift - 1) < 1e-12, "the kicks of ",
            "integrator '", name, "' sum to ", sum.kick, " and its drifts to ", sum.drift,
            "; each must sum to 1");
  }

  template <class Tag>
  requires(!std::same_as<Tag, Scheme> && SymplecticScheme<Tag>)
      Scheme(const Tag& tag)  // NOLINT(google-explicit-constructor): a tag is a scheme
      : Scheme(detail::name_of<Tag>(), tag.order, {std::begin(tag.table), std::end(tag.table)}) {}

  /// Whether the force must be evaluated after this row, for the kick of the next.
  bool evaluates_after(std::size_t row) const {
    return table[row].drift != 0 && table[(row + 1) % table.size()].kick != 0;
  }

  /// Force evaluations a step.
  int stages() const {
    int count = 0;
    for (std::size_t row = 0; row < table.size(); ++row) count += evaluates_after(row) ? 1 : 0;
    return count;
  }

  /// The name, and for a user's scheme the table too, since two of those may share a name.
  std::string identity() const {
    for (const Scheme& known : shipped()) {
      if (known.name == name && known.table == table) return name;
    }
    std::string text = name;
    for (const Move& move : table) text += concat(" (", move.kick, ", ", move.drift, ')');
    return text;
  }

  static std::vector<Scheme> shipped() {
    return {Symplectic1{}, Leapfrog{},    Symplectic4{}, Pefrl{},
            Symplectic6{}, BlanesMoan4{}, BlanesMoan6{}};
  }

  /// The shipped scheme of that name, in any case and with any hyphens.
  static Scheme named(std::string_view wanted) {
    const auto plain = [](std::string_view text) {
      std::string letters = lower_case(text);
      std::erase_if(letters, [](char c) { return c == '-' || c == '_'; });
      return letters;
    };
    std::vector<std::string> names;
    for (const Scheme& scheme : shipped()) {
      if (plain(scheme.name) == plain(wanted)) return scheme;
      names.push_back(scheme.name);
    }
    throw InputError(concat("integrator is '", wanted, "'; it must be one of ", join(names, ", ")));
  }
};

/// One step of any separable Hamiltonian: `kick(h)` does p += h F(q), `drift(h)` does q += h p.
template <SymplecticScheme Tag, class Kick, class Drift>
void symplectic_step(const Tag& scheme, double dt, const Kick& kick, const Drift& drift) {
  for (const Move& move : scheme.table) {
    if (move.kick != 0) kick(move.kick * dt);
    if (move.drift != 0) drift(move.drift * dt);
  }
}

}  // namespace ergodyn
