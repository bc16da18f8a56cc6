// The model that ergodyn-hmf-study runs: an HmfSurvey, followed by the analyses of its scans.
#pragma once

#include "case.hpp"
#include "parts.hpp"

namespace ergodyn::driver::study {

/// Forwards the steps to a survey. When the run ends or is stopped, it analyses each scan whose
/// runs have all finished, writes the tables, and gives the results to the run loop.
class Study {
 public:
  /// There is one analysis for each scan. `about` is added to the settings in the summary.
  Study(AnySurvey survey, std::vector<BagScan> scans, std::vector<Analysis> analyses,
        const Json::Members& about)
      : survey_(std::move(survey)),
        scans_(std::move(scans)),
        analyses_(std::move(analyses)),
        description_(survey_.model.describe()) {
    description_.settings.insert(description_.settings.begin(), about.begin(), about.end());
    std::vector<std::string> names{"runs.csv"};
    for (std::size_t s = 0; s < scans_.size(); ++s) {
      for (const std::string& suffix : analyses_[s].table_suffixes)
        names.push_back(scans_[s].name + suffix + ".csv");
    }
    description_.files = [names](Index /*steps*/) { return names; };
  }

  const AnySurvey& survey() const { return survey_; }

  void advance(Index steps) { survey_.model.advance(steps); }
  void serialize(Archive& archive) { survey_.model.serialize(archive); }
  std::vector<Observable> observe() { return survey_.model.observe(); }
  std::optional<Index> ended_at() { return survey_.model.ended_at(); }
  const Description& describe() const { return description_; }
  void open(const RunOptions& options) {
    survey_.model.open(options);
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
    const std::vector<BagScanResult>& results = *survey_.results;
    Findings& output = findings_.emplace();
    description_.ranks.on_root([&] {
      list_runs(scans_, results, output);
      write_tables(output);
      for (std::size_t s = 0; s < scans_.size(); ++s) {
        if (!std::all_of(results[s].runs.begin(), results[s].runs.end(),
                         std::mem_fn(&BagRun::finished)))
          continue;
        analyses_[s].analyse(scans_[s], results[s], output);
        write_tables(output);
      }
    });
    return output;
  }

  void write_tables(Findings& output) const {
    for (const auto& [name, table] : std::exchange(output.tables, {}))
      detail::replace_text(folder_ / (name + ".csv"), table.text());
  }

  AnySurvey survey_;
  std::vector<BagScan> scans_;
  std::vector<Analysis> analyses_;
  Description description_;
  std::filesystem::path folder_;
  std::optional<Findings> findings_;
};

}  // namespace ergodyn::driver::study
