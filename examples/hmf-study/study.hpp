// The model that ergodyn-hmf-study runs: an HmfSurvey, followed by the analyses of its scans.
#pragma once

#include <ergodyn/hmf_study.hpp>
#include <ergodyn/io/text.hpp>
#include <ergodyn/run/model_wrapper.hpp>

#include "parts.hpp"

namespace hmf_study {

/// A survey that, when the run ends or is stopped, analyses each scan whose runs have all finished.
/// It writes the tables, and gives the results to the run loop.
template <class Space>
class Study : public ModelWrapper<HmfSurvey<Space>> {
  using Base = ModelWrapper<HmfSurvey<Space>>;

 public:
  /// There is one analysis for each scan. `about` is added to the settings in the summary.
  Study(HmfSurvey<Space> survey, std::vector<Analysis> analyses, const Json::Members& about)
      : Base(std::move(survey)), analyses_(std::move(analyses)), description_(Base::describe()) {
    const std::vector<BagScan>& scans = this->model().scans();
    description_.settings.insert(description_.settings.begin(), about.begin(), about.end());
    std::vector<std::string> names{"runs.csv"};
    for (std::size_t s = 0; s < scans.size(); ++s) {
      for (const std::string& suffix : analyses_[s].table_suffixes)
        names.push_back(scans[s].name + suffix + ".csv");
    }
    description_.files = [names](Index /*steps*/) { return names; };
  }

  /// The length of the run, in the survey's steps.
  Index steps() const { return this->model().steps(); }

  const Description& describe() const { return description_; }
  void open(const RunOptions& options) {
    Base::open(options);
    folder_ = options.out;
  }

  std::string warning() { return join(analysed().warnings, "; "); }
  std::vector<Result> findings() {
    std::vector<Result> all;
    for (const auto& [name, estimate] : analysed().estimates) all.push_back({name, estimate, true});
    for (const auto& [name, value] : analysed().numbers) all.push_back({name, {value}});
    return all;
  }
  std::vector<Field> fields() { return analysed().fields; }

 private:
  // Runs the analyses on rank 0, the first time that it is called.
  const Findings& analysed() {
    if (findings_) return *findings_;
    const std::vector<BagScan>& scans = this->model().scans();
    const std::vector<BagScanResult>& results = this->model().results();
    Findings& output = findings_.emplace();
    description_.ranks.on_root([&] {
      list_runs(scans, results, output);
      write_tables(output);
      for (std::size_t s = 0; s < scans.size(); ++s) {
        if (!std::all_of(results[s].runs.begin(), results[s].runs.end(),
                         std::mem_fn(&BagRun::finished)))
          continue;
        analyses_[s].analyse(scans[s], results[s], output);
        write_tables(output);
      }
    });
    return output;
  }

  void write_tables(Findings& output) const {
    for (const auto& [name, table] : std::exchange(output.tables, {}))
      write_text(folder_ / (name + ".csv"), table.text());
  }

  std::vector<Analysis> analyses_;
  Description description_;
  std::filesystem::path folder_;
  std::optional<Findings> findings_;
};

}  // namespace hmf_study
