#pragma once

#include <ergodyn/run/folder.hpp>
#include <ergodyn/run/report.hpp>

namespace ergodyn::driver {

/// Writes the summary of a dry run, beside that of any earlier run, and returns its path.
inline std::filesystem::path write_forecast(const std::filesystem::path& folder, Report report,
                                            std::size_t points) {
  if (!detail::holds_run(folder)) detail::require_free(folder, {detail::files::summary});
  std::filesystem::path file =
      folder / (detail::holds_run(folder) ? "summary.dry-run.json" : detail::files::summary);
  const std::string earlier = detail::head_of(file);
  require(file.filename() == detail::files::summary || earlier.empty() ||
              earlier.find("\"dry_run\": true") != std::string::npos,
          "the dry run would replace ", file.string(), ", which no run here has written");
  report.energy.reason = "a dry run";
  const Json::Members extra{
      {"dry_run", true}, {"memory_bytes", std::ceil(report.description.bytes)}, {"points", points}};
  detail::replace_text(file, detail::summary_text(report, extra));
  return file;
}

}  // namespace ergodyn::driver
