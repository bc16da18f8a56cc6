// The meters of a job's nodes. They start no MPI, which is the command's to do: one rank of each
// node meters it, and they meet in the folder.
#pragma once

#include <ergodyn/run/detail/cost.hpp>

#include <sys/file.h>

#include <ergodyn/driver/program.hpp>

namespace ergodyn::driver {

/// Where the launcher has put this process.
struct Place {
  long rank = 0;
  long rank_on_node = 0;
  double share = 1;  ///< of the job, on this node

  static Place here() {
    if (!may_have_other_ranks()) return {};
    const auto number = [](const char* name) {
      return parse_number(std::getenv(name) != nullptr ? std::getenv(name) : "").value_or(NAN);
    };
    const auto ranks = static_cast<double>(launcher_ranks());
    const double known[][3] = {
        {number("OMPI_COMM_WORLD_RANK"), number("OMPI_COMM_WORLD_LOCAL_RANK"),
         number("OMPI_COMM_WORLD_LOCAL_SIZE") / ranks},
        {number("PMI_RANK"), number("MPI_LOCALRANKID"), number("MPI_LOCALNRANKS") / ranks},
        {number("SLURM_PROCID"), number("SLURM_LOCALID"), 1 / number("SLURM_STEP_NUM_NODES")}};
    for (const auto& one : known) {
      if (std::isfinite(one[0] + one[1] + one[2]))
        return {std::lround(one[0]), std::lround(one[1]), one[2]};
    }
    throw InputError(
        "this launcher does not say which ranks share a node, as Open MPI's, MPICH's and Slurm's "
        "do");
  }
};

/// The ranks of a node are children of one launcher. Each shares a lock on that process's folder
/// while its command runs, so that the one that meters can wait for the rest.
class Siblings {
 public:
  Siblings()
      : folder_(launcher_ranks() > 1
                    ? open(concat("/proc/", getppid()).c_str(), O_RDONLY | O_CLOEXEC)
                    : -1) {
    flock(folder_, LOCK_SH);
  }
  Siblings(const Siblings&) = delete;
  Siblings& operator=(const Siblings&) = delete;
  ~Siblings() { close(folder_); }

  void wait() const {
    flock(folder_, LOCK_UN);
    flock(folder_, LOCK_EX);
    flock(folder_, LOCK_UN);
  }

 private:
  int folder_;
};

/// What one node, or all that have ended, have used.
struct Usage {
  double share = 0;
  double seconds = 0;
  EnergyReading energy{};
  int status = 0;  ///< the largest
};

class Nodes {
 public:
  /// Readings are written only when commands end, so rank 0 can clear the old ones now.
  Nodes(const std::filesystem::path& folder, bool overwrite, const Place& place,
        const std::vector<std::string>& files)
      : folder_(folder), own_(folder / "nodes" / concat("rank-", place.rank)), share_(place.share) {
    require_vacant(folder, overwrite);
    if (place.rank != 0) return;
    const Output cleared(folder, overwrite, files);
    for (const std::filesystem::path& node : all()) std::filesystem::remove(node / reading);
  }

  const std::filesystem::path& own_folder() const { return own_; }

  /// Adds this node's usage, and calls `publish` with that of all so far, while no other node does.
  template <class Publish>
  void report(const Usage& own, const Publish& publish) const {
    const detail::File lock(folder_ / ".lock", O_RDWR | O_CREAT);
    for (const Stopwatch watch; !lock.try_lock() && watch.seconds() < 60;)
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    detail::replace_text(own_ / reading, concat(share_, ' ', own.seconds, ' ', own.status, '\n',
                                                detail::to_text(own.energy)));
    Usage total;
    for (const std::filesystem::path& node : all()) {
      const std::string text = read_text(node / reading);
      const auto numbers = split(std::string_view(text).substr(0, text.find('\n')), ' ');
      total.share += parse_finite(reading, numbers.front());
      total.seconds = std::max(total.seconds, parse_finite(reading, numbers.at(1)));
      total.status = std::max(total.status, static_cast<int>(parse_count(reading, numbers.back())));
      EnergyReading theirs = detail::reading_from(text.substr(text.find('\n') + 1));
      for (const auto& [name, joules] : std::exchange(theirs.parts, {}))
        theirs.parts[concat(node.filename().string(), ' ', name)] = joules;
      total.energy = detail::in_sequence(total.energy, theirs);
    }
    publish(total);
  }

 private:
  static constexpr const char* reading = "reading.txt";

  /// The folders of those that have ended.
  std::vector<std::filesystem::path> all() const {
    std::vector<std::filesystem::path> found;
    std::error_code absent;
    for (const auto& entry : std::filesystem::directory_iterator(folder_ / "nodes", absent)) {
      if (std::filesystem::exists(entry.path() / reading)) found.push_back(entry.path());
    }
    return found;
  }

  std::filesystem::path folder_;
  std::filesystem::path own_;
  double share_;
};

}  // namespace ergodyn::driver
