// The general form of a model's command-line program. The program gives its own flags, and a
// function from their values to a Plan, which says what to run. `driver::main` adds what all such
// programs share: the common flags, scans, resuming, dry runs, plots, MPI and the exit status.
#pragma once

#include <ergodyn/driver/backends.hpp>
#include <ergodyn/driver/flags.hpp>
#include <ergodyn/run/scan_models.hpp>

#include <functional>

namespace ergodyn::driver {

/// The values of the common flags, and the ways in which a plan may speak to the user.
struct Context {
  std::string backend;  ///< "cuda", "openmp" or "serial", for `with_backend`
  std::uint64_t seed;   ///< the value of --seed
  Communicator ranks;   ///< the ranks that the launcher has started, or just this process
  /// Prints a remark, such as that a flag has no effect. The same text is printed only once.
  std::function<void(const std::string&)> note;
  /// Prints a warning of something that may spoil the results, even under --quiet.
  std::function<void(const std::string&)> warn;
  /// Records a default that was derived from the input, so that a resumed run keeps it.
  std::function<void(const std::string& flag, const std::string& value)> remember;
  /// Whether the run resumes a scan. It is then a scan, even if the flags give one point.
  bool resumes_scan = false;
};

/// The description of a model that has been checked but not built.
struct Forecast {
  Description description;  ///< what the model's `describe()` will return
  /// The number of averaged observables times the replicas, for the estimate of host memory.
  double averages = 0;
};

/// The runs that a command line asks for: their length, scan axes and models. A single run is a
/// scan with one point.
struct Plan {
  Index steps;   ///< the length of each run, with the warm-up; `endless` if the model ends itself
  Index warmup;  ///< the step at which the averages start
  /// The values of the physical parameters. If any has several, the run is a scan.
  std::vector<ScanAxis> axes{};
  /// Checks the input of one point, and throws the InputError that building its model would. It is
  /// called for every point before any is run.
  std::function<Forecast(const ScanPoint&)> check{};
  ScanModels models{};       ///< builds the models of the points
  Index measure_every = 10;  ///< the default of --measure-every
  /// Optional: what is simulated, for the first line that the program prints, such as
  /// "4000 atoms at constant energy".
  std::string subject{};
  std::string step_name = "steps";  ///< what that line calls the steps, such as "sweeps"
  /// Optional: returns `steps`, where working it out needs Kokkos, which starts after the plan is
  /// made.
  std::function<Index()> count_steps{};
  /// Optional: called on every rank when the run is complete, with all the points of the folder if
  /// it holds a scan, and otherwise with none.
  std::function<void(const std::vector<ScanPoint>&)> finish{};
  /// The names of the files that `finish` writes in the folder of a scan, for --overwrite.
  std::vector<std::string> scan_files{};
  /// Optional: the first line that the program prints, for a run that is no simulation, such as
  /// "Measuring 20 files". The backend and the ranks are added to it.
  std::string headline{};
};

/// A model's command-line program.
struct Driver {
  std::string name;         ///< of the program; its messages and default folder start with it
  std::string about;        ///< one sentence for the top of --help
  std::string examples;     ///< lines for the end of --help, or nothing
  std::vector<Flag> flags;  ///< the model's own
  /// Turns the flags' values into a plan, or throws an InputError. Every rank calls it.
  std::function<Plan(const Flags&, const Context&)> plan;
  /// Optional: for a resumed folder of format 1, suggests the defaults that its run was made with.
  std::function<void(Flags&)> migrate{};
  /// Flags whose values may also be given by position, in this order. If "out" is given so, the run
  /// in that folder is resumed, so that repeating a command goes on with it.
  std::vector<std::string> positional{};
};

/// Runs the program, and so is the whole of its `main`. It starts MPI under a launcher, and Kokkos.
/// Returns 0 when done, 1 if the run failed, 2 for bad input, and 128 plus the signal's number if a
/// signal stopped the run with a checkpoint.
int main(const Driver& driver, int argc, char** argv);

/// Throws an InputError, before a long run and not after it, if the file that the flag `output`
/// names cannot be written. It also throws if writing would replace a file that another flag
/// names, or without --overwrite any file that is not this run's own.
/// `file` is the file to check, if the program derives its name from the flag's value.
void check_output(const Flags& flags, const std::string& output,
                  const std::filesystem::path& file = {});

}  // namespace ergodyn::driver
