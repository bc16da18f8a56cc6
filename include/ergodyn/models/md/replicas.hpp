// MdReplicas: independent runs of one system of molecular dynamics, as one model. Its results and
// curves are the means over the replicas, with errors from their spread.
#pragma once

#include <ergodyn/run/any_model.hpp>
#include <ergodyn/run/detail/accumulator.hpp>
#include <ergodyn/run/ensemble.hpp>

namespace ergodyn {
namespace detail::md {

/// The value of a column at the abscissa x, by linear interpolation in the first column; NaN
/// outside the table.
inline double value_at(const std::vector<std::vector<double>>& rows, std::size_t column, double x) {
  const auto above = std::ranges::lower_bound(rows, x, {}, [](const auto& row) { return row[0]; });
  if (above == rows.end()) return unknown;
  if ((*above)[0] == x) return (*above)[column];
  if (above == rows.begin()) return unknown;
  const std::vector<double>& below = above[-1];
  return std::lerp(below[column], (*above)[column], (x - below[0]) / ((*above)[0] - below[0]));
}

/// Extends all ranks' density profiles to the same layers. Along an open axis, each ends with the
/// last layer that its own atoms have reached, and its density is 0 beyond. Profiles on different
/// layers, as a barostat makes them, stay as they are. Collective.
inline void extend_profiles(std::vector<ResultTable>& mine, const Communicator& ranks) {
  std::vector<double> ends;
  for (const ResultTable& table : mine)
    ends.insert(ends.end(), {table.rows.front()[0], table.rows.back()[0]});
  const auto [low, high] = std::ranges::minmax(ranks.concatenate(std::move(ends)));
  for (ResultTable& table : mine) {
    std::vector<std::vector<double>>& rows = table.rows;
    if (rows.size() < 2) continue;
    const double thickness = rows[1][0] - rows[0][0];
    const double below = (rows.front()[0] - low) / thickness;
    const double above = (high - rows.back()[0]) / thickness;
    constexpr double rounding = 1e-6;
    if (std::abs(below - std::round(below)) + std::abs(above - std::round(above)) > rounding)
      continue;
    const std::vector<double> empty(table.columns.size());
    rows.insert(rows.begin(), to_size(std::lround(below)), empty);
    rows.insert(rows.end(), to_size(std::lround(above)), empty);
    for (std::size_t k = 0; k < rows.size(); ++k)
      rows[k][0] =
          std::lerp(low, high, static_cast<double>(k) / static_cast<double>(rows.size() - 1));
  }
}

/// Pools the tables of all ranks' replicas, at the abscissas of the first replica. A barostat gives
/// each replica abscissas of its own. Collective.
inline ResultTable pooled(const std::vector<ResultTable>& mine, const Communicator& ranks) {
  ResultTable all{mine[0].columns};
  const std::size_t width = all.columns.size();
  std::vector<double> first;
  for (std::size_t k = 0; ranks.is_root() && k < mine[0].rows.size(); ++k)
    first.insert(first.end(), mine[0].rows[k].begin(), mine[0].rows[k].end());
  first = ranks.concatenate(std::move(first));

  std::vector<double> values;  // [replica][row][column]
  for (const ResultTable& table : mine) {
    for (std::size_t k = 0; k < first.size(); ++k)
      values.push_back(value_at(table.rows, k % width, first[k - k % width]));
  }
  values = ranks.concatenate(std::move(values));
  for (std::size_t k = 0; k < first.size(); ++k) {
    if (k % width == 0) all.rows.emplace_back();
    if (k % width == 0 || !all.columns[k % width].ends_with("_error")) {
      all.rows.back().push_back(first[k]);
      continue;
    }
    std::vector<Estimate> each;
    for (std::size_t at = k; at < values.size(); at += first.size()) {
      if (!std::isnan(values[at - 1])) each.push_back({values[at - 1], values[at]});
    }
    const Estimate mean = combine(each);
    all.rows.back().back() = mean.value;
    all.rows.back().push_back(mean.error);
  }
  return all;
}

}  // namespace detail::md

/// The seed of replica number `replica`, from 0, in a run with the given seed. Runs with small
/// seeds thus share no replica.
inline std::uint64_t replica_seed(std::uint64_t seed, Index replica) {
  return seed + (static_cast<std::uint64_t>(replica) << 32U);
}

/// Returns the Description of an Ensemble as that of MdReplicas, which calls its members replicas.
inline Description as_replicas(Description ensemble) {
  ensemble.parameters.at(0).first = "replicas";
  return ensemble;
}

/// An Ensemble that also pools its members' tables and fields. It is Runnable.
///
/// In a table, each column that has an error is pooled, and the others are those of the first
/// replica.
class MdReplicas : public ModelWrapper<Ensemble<AnyModel>> {
 public:
  /// Takes over this rank's replicas, such as the `models()` of an MdBatch. With several `ranks`,
  /// each must give its `ranks.share` of all replicas, and all functions are collective.
  explicit MdReplicas(std::vector<AnyModel> mine, const Communicator& ranks = {})
      : ModelWrapper(ensemble_of(mine, ranks)), ranks_(ranks) {}

  /// The replicas' observables.
  std::vector<Observable> observe() {
    std::vector<Observable> all = model().observe();
    for (Observable& observable : all) observable.suspect = {};  // it knows only the first replica
    return all;
  }

  /// The Description of the ensemble. Its functions refer to this object, so do not call them once
  /// it has moved.
  Description describe() {
    Description all = as_replicas(model().describe());
    for (auto& [name, compute] : all.tables) {
      compute = [this, name = name](const RunAverages& averages) {
        std::vector<ResultTable> tables;
        for_each_replica(
            [&](AnyModel& one) { tables.push_back(one.describe().tables.at(name)(averages)); });
        if (name == "density_profile") detail::md::extend_profiles(tables, ranks_);
        return detail::md::pooled(tables, ranks_);
      };
    }
    all.review = [this](const ResultsUnderReview& results) { review(results); };
    return all;
  }

  /// The warning of the first replica that has one, or "".
  std::string warning() {
    constexpr std::string_view member = "member";  // Ensemble's word, which starts the text
    const std::string text = model().warning();
    return text.starts_with(member) ? concat("replica", text.substr(member.size())) : text;
  }

  /// The mean of each field over the replicas.
  std::vector<Field> fields() {
    std::vector<std::vector<Field>> mine;
    for_each_replica([&](AnyModel& one) { mine.push_back(one.fields()); });
    std::vector<Field> all = mine[0];
    for (std::size_t f = 0; f < all.size(); ++f) {
      std::vector<double> values;
      for (const std::vector<Field>& one : mine)
        values.insert(values.end(), one[f].values.begin(), one[f].values.end());
      values = ranks_.concatenate(std::move(values));
      std::vector<double>& mean = all[f].values;
      std::ranges::fill(mean, 0);
      for (std::size_t k = 0; k < values.size(); ++k)
        mean[k % mean.size()] += values[k] / static_cast<double>(model().size());
    }
    return all;
  }

 private:
  static Ensemble<AnyModel> ensemble_of(std::vector<AnyModel>& mine, const Communicator& ranks) {
    const std::vector<Index> counts = ranks.all_gather(std::ssize(mine));
    const Index total = std::accumulate(counts.begin(), counts.end(), Index{0});
    const Range share = ranks.share(total);
    const auto take = [&](Index i) {
      require(share.count == std::ssize(mine), "rank ", ranks.rank(), " has ", mine.size(),
              " replicas, and its share is ", share.count);
      return std::move(mine[to_size(i - share.begin)]);
    };
    return {total, take, ranks};
  }

  template <class Use>
  void for_each_replica(const Use& use) {
    ranks_.agree([&] {
      for (Index i = model().mine().begin; i < model().mine().end(); ++i) use(model()[i]);
    });
  }

  /// The replicas share the bias of their start, which their spread cannot show. The run's rules
  /// for equilibrium look for it only under a fixed thermostat. Otherwise an average is reliable if
  /// its series are stationary, and most of them are long enough alone.
  void distrust_transients(const ResultsUnderReview& results) {
    if (model().describe().equilibrium) return;
    for (const Observable& observable : model().observe()) {
      if (observable.role != Role::averaged) continue;
      detail::Averages averages{results.averages.series(observable.name), {}};
      for (const RunningMean& series : averages.means)
        averages.estimates.push_back(series.estimate());
      const Index reliable = std::ranges::count(averages.estimates, true, &Estimate::reliable);
      if (!averages.is_stationary() || 2 * reliable < model().size())
        results[observable.name].estimate.reliable = false;
    }
  }

  /// A pooled result is in doubt if any replica's review says so.
  void review(const ResultsUnderReview& results) {
    if (results.replicas < model().size()) return;
    distrust_transients(results);
    for_each_replica([&](AnyModel& one) {
      if (const auto review_one = one.describe().review) review_one(results);
    });
    for (Result& result : results.all) {
      const std::vector<char> reliable = ranks_.all_gather(char{result.estimate.reliable});
      const auto doubter = static_cast<int>(std::ranges::min_element(reliable) - reliable.begin());
      result.estimate.reliable = reliable[to_size(doubter)] != 0;
      result.reason = ranks_.broadcast(result.reason, doubter);
    }
  }

  Communicator ranks_;
};

}  // namespace ergodyn
