// The complement functions of a few electrons: a valence-bond structure times powers of g of any
// distances, and the terms of its antisymmetriser.
#pragma once

#include <ergodyn/models/fclse/detail/electrons.hpp>
#include <ergodyn/models/fclse/detail/monomials.hpp>

namespace ergodyn::detail::fclse {

/// An orbital for each slot. As many pairs of slots as there are electrons of spin down, (0, 1),
/// (2, 3) and so on, are coupled as αβ − βα, and the rest are α.
using Structure = std::vector<int>;

/// The distances, each once.
struct Variables {
  struct Ends {
    int electron;
    int partner;
  };

  std::vector<Ends> ends{};
  int centres = 0;

  static Variables of(const Particles& particles) {
    Variables all{{}, particles.centres};
    for (int e = 0; e < particles.electrons; ++e) {
      for (int partner = 0; partner < all.centres + e; ++partner) all.ends.push_back({e, partner});
    }
    return all;
  }

  int number_of(int e, int partner) const {
    if (partner > centres + e) return number_of(partner - centres, centres + e);
    return e * centres + e * (e - 1) / 2 + partner;
  }

  /// What each becomes when slots go to `seats`, and if `mirrored` two nuclei change places.
  std::vector<int> images(const std::vector<int>& seats, bool mirrored) const {
    std::vector<int> all;
    for (const Ends& one : ends) {
      const int nucleus = mirrored ? 1 - one.partner : one.partner;
      all.push_back(
          number_of(at(seats, one.electron),
                    one.partner < centres ? nucleus : centres + at(seats, one.partner - centres)));
    }
    return all;
  }
};

struct Products {
  struct Function {
    int structure;
    Monomial monomial;
  };
  /// One term of a structure's sum.
  struct Term {
    double sign;
    std::vector<int> orbitals;  ///< of each electron
    std::vector<int> images;    ///< of each variable
  };

  Particles particles;
  /// Between two like nuclei: each orbital's mirror image, and the state's sign under it. Else
  /// none.
  std::vector<int> mirror{};
  int parity = 1;
  std::vector<Structure> structures{};
  std::vector<Function> functions{};
  std::vector<int> sizes{};  ///< the functions up to each order

  /// Takes one that is not another's image.
  void offer(const Structure& structure) {
    for (const Structure& earlier : structures) {
      if (!maps(earlier, structure).empty()) return;
    }
    structures.push_back(structure);
  }

  /// Of the monomials that a structure's symmetry makes equal it keeps the first, unless the
  /// symmetry cancels it.
  void generate(int order) {
    std::vector<std::vector<Map>> groups;
    groups.reserve(structures.size());
    for (const Structure& structure : structures) groups.push_back(maps(structure, structure));
    std::vector<Monomial> monomials(1);
    for (int degree = 0; degree <= order; ++degree) {
      if (degree > 0) monomials = raised(monomials, count(variables().ends), count(groups[0]));
      for (int s = 0; s < count(structures); ++s) {
        for (const Monomial& monomial : monomials) {
          const auto displaces = [&](const Map& map) {
            const Monomial image = image_of(monomial, map.images);
            return image < monomial || (image == monomial && map.sign < 0);
          };
          if (std::none_of(at(groups, s).begin(), at(groups, s).end(), displaces))
            functions.push_back({s, monomial});
        }
        require_few_functions(count(functions) <= most_functions, degree);
      }
      sizes.push_back(count(functions));
    }
  }

  /// Those of the spin component in which the first electrons are up.
  std::vector<Term> terms_of(const Structure& structure) const {
    std::vector<Term> terms;
    for_each_move([&](const std::vector<int>& seats, bool mirrored, int sign) {
      for (int slot = 0; slot < paired(); slot += 2)
        sign *= particles.spin_of(at(seats, slot + 1)) - particles.spin_of(at(seats, slot));
      if (sign != 0)
        terms.push_back({static_cast<double>(sign), moved(structure, seats, mirrored),
                         variables().images(seats, mirrored)});
    });
    return terms;
  }

  Variables variables() const { return Variables::of(particles); }

 private:
  struct Map {
    std::vector<int> images;
    int sign;
  };

  int paired() const { return 2 * (particles.electrons - particles.up); }

  /// Calls `visit(seats, mirrored, sign)`.
  template <class Visit>
  void for_each_move(const Visit& visit) const {
    for_each_permutation(particles.electrons, [&](const std::vector<int>& seats) {
      visit(seats, false, parity_of(seats));
      if (!mirror.empty()) visit(seats, true, parity_of(seats) * parity);
    });
  }

  Structure moved(const Structure& structure, const std::vector<int>& seats, bool mirrored) const {
    Structure result = structure;
    for (int slot = 0; slot < count(structure); ++slot)
      at(result, at(seats, slot)) =
          mirrored ? at(mirror, at(structure, slot)) : at(structure, slot);
    return result;
  }

  /// The moves that turn one structure into the other, and pairs into pairs.
  std::vector<Map> maps(const Structure& from, const Structure& to) const {
    std::vector<Map> all;
    for_each_move([&](const std::vector<int>& seats, bool mirrored, int sign) {
      for (int slot = 0; slot < paired(); slot += 2) {
        const int first = at(seats, slot);
        const bool stays_pair = first < paired() && at(seats, slot + 1) == (first ^ 1);
        sign *= stays_pair ? at(seats, slot + 1) - first : 0;
      }
      if (sign != 0 && moved(from, seats, mirrored) == to)
        all.push_back({variables().images(seats, mirrored), sign});
    });
    return all;
  }
};

}  // namespace ergodyn::detail::fclse
