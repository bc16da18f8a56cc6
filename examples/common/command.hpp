// Another program, run with no shell, and the instruments that meter it.
#pragma once

#include <ergodyn/energy/sensors.hpp>

#include "program.hpp"

namespace ergodyn::driver {

/// A command line, cut at its first "--".
struct Words {
  std::vector<std::string> own;
  std::vector<std::string> command;

  Words(int argc, char** argv);
};

struct Ending {
  int status;            ///< as a shell gives it: 128 + a signal, 127 if there is no such program
  std::string reason{};  ///< why it could not be started
};

/// With the status 0 if the program is there to be run.
Ending look_for(const std::string& program);

/// Waits for it. Signals that are sent to this process meanwhile are passed on. One that is
/// `repeated` has no output, and its input from the start if that is a file, and else none.
Ending run_command(const std::vector<std::string>& command, bool repeated = false);

/// The last of those signals, or 0.
int signal_received();

Flag gpus_flag();
/// Those of the processors, and of the GPUs that the flag names.
Instruments chosen_instruments(const Flags& flags);

/// Warns, and no more, if the plot cannot be drawn.
void try_to_plot(const std::filesystem::path& folder);

}  // namespace ergodyn::driver
