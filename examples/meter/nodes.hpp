// Meters an MPI job without starting MPI, which is left to the metered command. The launcher starts
// one ergodyn-meter for each rank. The first rank of each node meters that node, and leaves its
// reading in nodes/rank-N/ of the shared output folder, where the readings are added up.
#pragma once

#include <ergodyn/driver/program.hpp>
#include <ergodyn/energy/meter.hpp>
#include <ergodyn/io/text.hpp>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

namespace meter {

using namespace ergodyn;

/// Where the launcher has put this process.
struct Placement {
  long rank = 0;
  long rank_on_node = 0;
  double share = 1;  ///< this node's fraction of the job; those of all nodes add up to 1

  /// Reads the environment variables of Open MPI, MPICH or Slurm.
  static Placement from_environment() {
    if (!driver::may_have_other_ranks()) return {};
    const auto number = [](const char* name) {
      return parse_number(std::getenv(name) != nullptr ? std::getenv(name) : "").value_or(NAN);
    };
    const auto ranks = static_cast<double>(driver::launcher_ranks());
    const double launchers[][3] = {
        {number("OMPI_COMM_WORLD_RANK"), number("OMPI_COMM_WORLD_LOCAL_RANK"),
         number("OMPI_COMM_WORLD_LOCAL_SIZE") / ranks},
        {number("PMI_RANK"), number("MPI_LOCALRANKID"), number("MPI_LOCALNRANKS") / ranks},
        {number("SLURM_PROCID"), number("SLURM_LOCALID"), 1 / number("SLURM_STEP_NUM_NODES")}};
    for (const auto& [job_rank, node_rank, fraction] : launchers) {
      if (std::isfinite(job_rank + node_rank + fraction))
        return {std::lround(job_rank), std::lround(node_rank), fraction};
    }
    throw InputError(
        "this launcher does not say which ranks share a node, as Open MPI's, MPICH's and Slurm's "
        "do");
  }
};

/// An open file or folder that the metered command does not inherit. Closing it releases its locks.
struct Descriptor {
  const int id;  ///< negative if it could not be opened

  Descriptor(const std::filesystem::path& path, int flags)
      : id(open(path.c_str(), flags | O_CLOEXEC, 0666)) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(id); }
};

/// Lets the rank that meters a node wait for the node's other ranks. They are all children of one
/// launcher process, and each holds a shared lock on that process's folder in /proc while its
/// command runs.
class NodeBarrier {
 public:
  NodeBarrier()
      : parent_(driver::launcher_ranks() > 1 ? concat("/proc/", getppid()) : "", O_RDONLY) {
    flock(parent_.id, LOCK_SH);
  }

  /// Returns once every other rank of the node has ended.
  void wait() const {
    flock(parent_.id, LOCK_UN);
    flock(parent_.id, LOCK_EX);
    flock(parent_.id, LOCK_UN);
  }

 private:
  Descriptor parent_;
};

/// The time and energy of one node, or of all the nodes that have reported.
struct Usage {
  double share = 0;    ///< the fraction of the job that this covers
  double seconds = 0;  ///< of the slowest node
  EnergyReading energy{};
  int status = 0;  ///< the largest exit status of the nodes' commands
};

/// The job's shared output folder, as one node sees it.
class NodeReadings {
 public:
  /// Rank 0 clears an earlier job's readings, and records `files` as the job's own. That cannot
  /// remove a new reading, since those are written only when commands end.
  NodeReadings(const std::filesystem::path& folder, bool overwrite, const Placement& placement,
               const std::vector<std::string>& files)
      : folder_(folder),
        own_(folder / "nodes" / concat("rank-", placement.rank)),
        share_(placement.share) {
    driver::require_vacant(folder, overwrite);
    if (placement.rank != 0) return;
    const driver::Output cleared(folder, overwrite, files);
    for (const std::filesystem::path& node : reported()) std::filesystem::remove(node / reading);
  }

  const std::filesystem::path& own_folder() const { return own_; }

  /// Stores this node's usage, and calls `publish` with the sum over the nodes that have reported.
  /// Nodes take turns, so the last one publishes the whole job.
  template <class Publish>
  void report(const Usage& own, const Publish& publish) const {
    const Descriptor lock(folder_ / ".lock", O_RDWR | O_CREAT);
    wait_for_lock(lock);
    write_text(own_ / reading,
               concat(share_, ' ', own.seconds, ' ', own.status, '\n', own.energy.to_text()));
    Usage total;
    for (const std::filesystem::path& node : reported()) {
      const std::string text = read_text(node / reading);
      const auto numbers = split(std::string_view(text).substr(0, text.find('\n')), ' ');
      total.share += parse_finite(reading, numbers.front());
      total.seconds = std::max(total.seconds, parse_finite(reading, numbers.at(1)));
      total.status = std::max(total.status, static_cast<int>(parse_count(reading, numbers.back())));
      EnergyReading energy = EnergyReading::from_text(text.substr(text.find('\n') + 1));
      for (const auto& [name, joules] : std::exchange(energy.parts, {}))
        energy.parts[concat(node.filename().string(), ' ', name)] = joules;
      total.energy = total.energy + energy;
    }
    publish(total);
  }

 private:
  static constexpr const char* reading = "reading.txt";

  /// Waits for an fcntl lock, which unlike flock works between the nodes of GPFS. It goes on
  /// without the lock after a minute, or if the file system has no locks.
  static void wait_for_lock(const Descriptor& file) {
    constexpr double max_seconds = 60;
    struct flock whole_file {};
    whole_file.l_type = F_WRLCK;
    const Stopwatch watch;
    while (fcntl(file.id, F_OFD_SETLK, &whole_file) != 0 && (errno == EAGAIN || errno == EACCES) &&
           watch.seconds() < max_seconds)
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }

  /// The folders of the nodes whose commands have ended.
  std::vector<std::filesystem::path> reported() const {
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

}  // namespace meter
