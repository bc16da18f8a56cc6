#pragma once

#include <ergodyn/models/fclse/detail/problem.hpp>

namespace ergodyn::detail::fclse {

/// The blocks of a run, in stages.
class Schedule {
 public:
  enum class Stage { settling, jastrow, fitting, measuring };

  struct Place {
    Stage stage;
    Index number;  ///< of the stage, with each round of the Jastrow factor's counted
    Index block;   ///< within it
    bool is_last;
  };

  explicit Schedule(const Problem& problem) {
    const FclseParameters& given = problem.given;
    if (!problem.start) stages_.emplace_back(Stage::settling, 12);
    for (const Index share : {8, 8, 4, 4, 2, 1}) {
      if (problem.jastrow_basis)
        stages_.emplace_back(
            Stage::jastrow,
            ceil_div(std::max(least_round, given.jastrow_points / share), given.block));
    }
    stages_.emplace_back(Stage::fitting, ceil_div(*given.points, given.block));
    stages_.emplace_back(Stage::measuring, ceil_div(*given.fresh_points, given.block));
  }

  Index start_of(Stage wanted) const {
    Index sum = 0;
    for (const auto& [stage, blocks] : stages_) sum += stage < wanted ? blocks : 0;
    return sum;
  }
  Index steps() const { return start_of(Stage::measuring) + stages_.back().second; }

  Place place_of(Index step) const {
    int k = 0;
    for (; k + 1 < count(stages_) && step >= at(stages_, k).second; ++k)
      step -= at(stages_, k).second;
    return {at(stages_, k).first, k, step, step + 1 == at(stages_, k).second};
  }

 private:
  std::vector<std::pair<Stage, Index>> stages_;
};

}  // namespace ergodyn::detail::fclse
