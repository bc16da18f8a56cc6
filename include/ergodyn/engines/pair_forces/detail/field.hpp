// The kernels that depend on the potential, the precision or the generator, behind one interface.
// The rest of the engine is then compiled once for a backend.
#pragma once

#include <ergodyn/engines/pair_forces/detail/jobs.hpp>
#include <ergodyn/io/json.hpp>
#include <ergodyn/primitives/detail/neighbours/tiles.hpp>

namespace ergodyn::detail::pair_forces {

template <class Space>
class ForceField {
 public:
  using Tiles = neighbours::Tiles<Space>;

  ForceField() = default;
  ForceField(const ForceField&) = delete;
  ForceField& operator=(const ForceField&) = delete;
  virtual ~ForceField() = default;

  virtual void move(const Space& space, const Tiles& tiles, const int* order, const double* growth,
                    const Moves& moves) const = 0;
  virtual void measure(const Tiles& tiles, const int* order, const double* growth,
                       const neighbours::Gate& gate, const Arrays& atoms,
                       const Rows<double>& shares) const = 0;
  virtual void draw_velocities(const Space& space, Index count, const Arrays& atoms, RandomKey key,
                               Index step, int dimensions) const = 0;

  /// 0 if every type has the same potential.
  int types() const { return types_; }
  const Json::Members& description() const { return description_; }
  /// Types from 0.
  const Survey& survey(int a, int b) const {
    return surveys_[to_size(types_ == 0 ? 0 : a * types_ + b)];
  }

  double longest_cutoff() const {
    double longest = 0;
    for (const Survey& one : surveys_) longest = std::max(longest, one.cutoff);
    return longest;
  }

  double largest_at_cutoff() const {
    double largest = 0;
    for (const Survey& one : surveys_) largest = std::max(largest, std::abs(one.at_cutoff.energy));
    return largest;
  }

 protected:
  int types_ = 0;
  std::vector<Survey> surveys_;
  Json::Members description_;
};

template <class Space, class Potential, bool Typed, class Real, class Generator>
class FieldOf final : public ForceField<Space> {
  using Tiles = neighbours::Tiles<Space>;

 public:
  FieldOf(const Space& space, const PairParameters<>& parameters, int dimensions,
          const Mixture<Potential>& mixture)
      : linear_(parameters.truncation == Truncation::force_shifted) {
    std::vector<Truncated<Potential>> entries;
    for (int a = 1; a <= mixture.types(); ++a) {
      for (int b = 1; b <= mixture.types(); ++b) {
        const Potential& potential = mixture(a, b).potential;
        const double cutoff = mixture(a, b).cutoff.value_or(parameters.cutoff);
        require_within(concat("the cutoff of the types ", a, " and ", b), cutoff, 1e-15, 1e15);
        if constexpr (requires { potential.validate(); }) potential.validate();
        entries.push_back({potential, cutoff * cutoff});
        this->surveys_.push_back({cutoff, {}, 0, 0, 0, false});
      }
    }
    const char* const label = "ergodyn::pair_forces::truncate";
    const auto bytes = static_cast<Index>(entries.size() * sizeof(entries[0]));
    table_ = allocate<char>(space, label, bytes);  // a potential need have no default constructor
    copy_from_host(space, table(), entries.data(), std::ssize(entries));
    const auto surveys = to_buffer(space, label, this->surveys_);
    for_each(space, label, std::ssize(entries),
             Truncate<Potential>{table(), surveys.data(), parameters.truncation, dimensions});
    this->surveys_ = to_vector(space, surveys);
    copy_to_host(space, entries.data(), table(), 1);
    first_.emplace(entries[0]);
    this->types_ = Typed ? mixture.types() : 0;
    describe(mixture, parameters.tail);
  }

  void move(const Space& space, const Tiles& tiles, const int* order, const double* growth,
            const Moves& moves) const override {
    if (!moves.pass.evaluates)
      return for_each(space, "ergodyn::pair_forces::move", tiles.plan().particles,
                      MoveAtoms<Generator>{moves});
    const auto sweep = [&](const auto& law) {
      using Job = ForceAndMove<Real, std::remove_cvref_t<decltype(law)>, Generator>;
      tiles.sweep("ergodyn::pair_forces::force", moves.gate(), moves.atoms.positions, growth,
                  Job{law, tiles.lists(), order, moves});
    };
    linear_ ? sweep(law<true>()) : sweep(law<false>());
  }

  void measure(const Tiles& tiles, const int* order, const double* growth,
               const neighbours::Gate& gate, const Arrays& atoms,
               const Rows<double>& shares) const override {
    tiles.sweep("ergodyn::pair_forces::measure", gate, atoms.positions, growth,
                StressAndEnergy<Law<true>>{law<true>(), tiles.lists(), order, atoms, shares});
  }

  void draw_velocities(const Space& space, Index count, const Arrays& atoms, RandomKey key,
                       Index step, int dimensions) const override {
    for_each(space, "ergodyn::pair_forces::start", count,
             DrawVelocities<Generator>{atoms, key, step, dimensions});
  }

 private:
  template <bool Linear>
  using Law = std::conditional_t<Typed, LawByType<Potential, Linear>, OneLaw<Potential, Linear>>;

  Truncated<Potential>* table() const {
    return reinterpret_cast<Truncated<Potential>*>(table_.data());
  }

  template <bool Linear>
  Law<Linear> law() const {
    if constexpr (Typed) {
      return {table(), this->types_};
    } else {
      return {*first_};
    }
  }

  void describe(const Mixture<Potential>& mixture, bool tail) {
    this->description_.emplace_back("potential", name_of<Potential>());
    for (int a = 1; a <= mixture.types(); ++a) {
      for (int b = a; b <= mixture.types(); ++b) {
        const Survey& survey = this->survey(a - 1, b - 1);
        require(std::isfinite(survey.at_cutoff.energy + survey.at_cutoff.force),
                "the potential is not finite at its cutoff, ", survey.cutoff);
        require(!tail || survey.tail_converges,
                "the potential falls off too slowly for a tail correction");
        Json::Members members{{"cutoff", survey.cutoff}};
        const Potential& potential = mixture(a, b).potential;
        if constexpr (requires { potential.describe(); }) {
          for (const auto& member : potential.describe()) members.push_back(member);
        } else {
          members.emplace_back("energy_sample", rounded(survey.within, 10));
        }
        for (const auto& [name, value] : members)
          this->description_.emplace_back(Typed ? concat(name, '_', a, '_', b) : name, value);
      }
    }
  }

  bool linear_;
  Buffer<char, Space> table_;
  std::optional<Truncated<Potential>> first_;
};

}  // namespace ergodyn::detail::pair_forces
