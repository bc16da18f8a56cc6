// The model that ergodyn-hmf-study runs: an HmfSurvey, followed by the analyses of its scans.
#pragma once

#include "parts.hpp"

namespace hmf_study {

/// A survey that, when the run ends or is stopped, analyses each scan whose runs have all finished.
/// It writes the tables, and gives the results to the run loop.
template <class Space>
class Study : public HmfSurvey<Space> {
  using Survey = HmfSurvey<Space>;

 public:
  /// There is one part for each scan. `about` is added to the settings in the summary.
  Study(Survey survey, std::vector<Part> parts, const Json::Members& about)
      : Survey(std::move(survey)), parts_(std::move(parts)), description_(Survey::describe()) {
    description_.settings.insert(description_.settings.begin(), about.begin(), about.end());
    std::vector<std::string> names{"runs.csv"};
    for (const Part& part : parts_) {
      for (const std::string& suffix : part.table_suffixes)
        names.push_back(part.name + suffix + ".csv");
    }
    description_.files = [names](Index /*steps*/) { return names; };
  }

  const Description& describe() const { return description_; }
  void open(const RunOptions& options) {
    Survey::open(options);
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
    Findings& output = findings_.emplace();
    description_.ranks.on_root([&] {
      list_runs(Survey::scans(), Survey::results(), output);
      write_tables(output);
      for (std::size_t s = 0; s < parts_.size(); ++s) {
        if (!Survey::results()[s].finished()) continue;
        parts_[s].analyse(Survey::scans()[s], Survey::results()[s], output);
        write_tables(output);
      }
    });
    return output;
  }

  // Writes and forgets the tables made so far, so that they survive a failure of a later analysis.
  void write_tables(Findings& output) const {
    for (const auto& [name, table] : std::exchange(output.tables, {}))
      write_text(folder_ / (name + ".csv"), table.text());
  }

  std::vector<Part> parts_;
  Description description_;
  std::filesystem::path folder_;
  std::optional<Findings> findings_;
};

}  // namespace hmf_study
