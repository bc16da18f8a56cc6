// Runs a user's command, with no shell, and chooses the instruments that meter it. ergodyn-meter
// and ergodyn-tune are built from these. Link it with the target ergodyn::workload.
#pragma once

#include <ergodyn/driver/program.hpp>
#include <ergodyn/energy/sensors.hpp>

namespace ergodyn::driver {

/// A program's arguments, cut at the first "--".
struct Arguments {
  std::vector<std::string> own;      ///< those before it, which are the program's flags
  std::vector<std::string> command;  ///< those after it, which are the command to run

  /// Takes the arguments of `main`.
  Arguments(int argc, char** argv);
};

/// The exit status of a command, or the reason why it could not be started.
struct CommandExit {
  int status;  ///< as a shell gives it: 128 plus a signal's number, or 127 for no such program
  std::string reason{};  ///< why the command could not be started; empty if it was
};

/// Looks for a program as a shell does, without running it. The status is 0 if it can be run.
CommandExit find_program(const std::string& program);

/// Runs a command and waits for it. Signals that this process gets meanwhile are passed on to it.
/// A `repeated` command has its output discarded, and reads its input from the start if that is a
/// file, and otherwise gets none.
CommandExit run_command(const std::vector<std::string>& command, bool repeated = false);

/// The number of the last signal that arrived since `run_command` was first called, or 0.
int signal_received();

/// The flag --gpus, which names the GPUs to meter.
Flag gpus_flag();
/// The instruments of this machine's processors, and of the GPUs that --gpus names.
Instruments chosen_instruments(const Flags& flags);

/// Calls `plot`, but only prints a warning if the plot cannot be drawn.
void try_to_plot(const std::filesystem::path& folder);

}  // namespace ergodyn::driver
