#pragma once

#include "case.hpp"
#include "parts.hpp"

namespace ergodyn::driver::study {

/// A survey whose finished parts are analysed when the run ends, or is stopped.
class Study {
 public:
  /// `about` is for the summary.
  Study(AnySurvey survey, std::vector<BagScan> scans, std::vector<Analysis> analyses,
        const Json::Members& about)
      : survey_(std::move(survey)),
        scans_(std::move(scans)),
        analyses_(std::move(analyses)),
        description_(survey_.model.describe()) {
    description_.settings.insert(description_.settings.begin(), about.begin(), about.end());
    std::vector<std::string> names{"runs.csv"};
    for (std::size_t s = 0; s < scans_.size(); ++s) {
      for (const std::string& ending : analyses_[s].endings)
        names.push_back(scans_[s].name + ending + ".csv");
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

  std::string warning() { return join(concluded().doubts, "; "); }
  std::vector<Result> findings() {
    std::vector<Result> all;
    for (const auto& [name, estimate] : concluded().estimates)
      all.push_back({name, estimate, true});
    for (const auto& [name, value] : concluded().numbers) all.push_back({name, {value}});
    return all;
  }
  std::vector<Field> fields() { return concluded().fields; }

 private:
  const Findings& concluded() {
    if (found_) return *found_;
    const std::vector<BagScanResult>& results = *survey_.results;
    Findings& found = found_.emplace();
    description_.ranks.on_root([&] {
      list_runs(scans_, results, found);
      write_tables(found);
      for (std::size_t s = 0; s < scans_.size(); ++s) {
        if (!std::all_of(results[s].runs.begin(), results[s].runs.end(),
                         std::mem_fn(&BagRun::finished)))
          continue;
        analyses_[s].make(scans_[s], results[s], found);
        write_tables(found);
      }
    });
    return found;
  }

  void write_tables(Findings& found) const {
    for (const auto& [name, table] : std::exchange(found.tables, {}))
      detail::replace_text(folder_ / (name + ".csv"), table.text());
  }

  AnySurvey survey_;
  std::vector<BagScan> scans_;
  std::vector<Analysis> analyses_;
  Description description_;
  std::filesystem::path folder_;
  std::optional<Findings> found_;
};

}  // namespace ergodyn::driver::study
