#include <ergodyn/driver/launcher.hpp>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <string_view>

namespace ergodyn::driver {
namespace {

std::optional<long> variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? std::optional(std::strtol(value, nullptr, 10)) : std::nullopt;
}

/// This process's rank, from PMIx, PMI or Cray's PALS.
std::optional<long> exported_rank() {
  for (const char* name : {"PMIX_RANK", "PMI_RANK", "PALS_RANKID"}) {
    if (const auto rank = variable(name)) return rank;
  }
  return {};
}

/// The number of ranks, from Open MPI, PMI or Slurm.
std::optional<long> exported_size() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (const auto size = variable(name)) return size;
  }
  // In a shell from `srun --pty`, Slurm's size is 1. Ranks that another launcher starts from that
  // shell inherit it, so a size of 1 counts only if the rank comes from Slurm too.
  const std::optional<long> tasks = variable("SLURM_STEP_NUM_TASKS");
  const char* const pmix_namespace = std::getenv("PMIX_NAMESPACE");
  const bool rank_is_slurms =
      pmix_namespace != nullptr && std::string_view(pmix_namespace).starts_with("slurm.");
  return tasks == 1 && exported_rank() && !rank_is_slurms ? std::nullopt : tasks;
}

struct Launch {
  long ranks;
  bool size_is_unknown;
};

/// The environment is read once, before MPI_Init, because Open MPI without a launcher sets these
/// variables itself.
const Launch& launch() {
  static const Launch found{
      exported_size().value_or(
          std::max(exported_rank().value_or(0) + 1, variable("PALS_LOCAL_SIZE").value_or(1))),
      !exported_size() && exported_rank()};
  return found;
}

}  // namespace

long launcher_ranks() { return launch().ranks; }

bool may_have_other_ranks() { return launch().ranks > 1 || launch().size_is_unknown; }

}  // namespace ergodyn::driver
