// ergodyn-tune: runs a command with every combination of some parameters, measures the time and
// energy of each, and names the best settings.
#include <ergodyn/driver/command.hpp>
#include <ergodyn/driver/workload.hpp>
#include <ergodyn/run/report.hpp>
#include <ergodyn/run/scan_grid.hpp>

#include <iostream>

using namespace ergodyn;
using namespace ergodyn::driver;

namespace {

/// Parses --vary, and checks that the command has a {name} for each parameter.
std::vector<TuningParameter> parameters_of(const Flags& flags,
                                           const std::vector<std::string>& command) {
  std::vector<TuningParameter> all;
  for (const std::string_view part : split(flags.text("vary"), ';')) {
    if (trimmed(part).empty()) continue;
    const std::size_t equals = part.find('=');
    require(equals < part.size(), "vary has '", part,
            "'; it must be as in 'block=256,512;precision=float,double'");
    const std::string name(trimmed(part.substr(0, equals)));
    require(join(command, "\n").find(concat('{', name, '}')) != std::string::npos,
            "the command has no {", name, "}");
    all.push_back({name, {}});
    for (const std::string_view value : split(part.substr(equals + 1), ',')) {
      require(!trimmed(value).empty(), "vary has '", part, "', with a value missing");
      const auto ends = split(value, ':');
      if (ends.size() == 3 && std::all_of(ends.begin(), ends.end(), parse_number)) {
        for (const double number : ScanAxis::parse(name, value).values)
          all.back().values.push_back(concat(number));
      } else {
        all.back().values.emplace_back(trimmed(value));
      }
    }
  }
  require(!all.empty(),
          "give --vary, as in --vary 'block=256,512', and a command after -- that has {block}");
  return all;
}

/// Replaces each {name} in the command with its value in the setting. A value is not split into
/// several arguments, and is not searched for further names.
std::vector<std::string> substitute(std::vector<std::string> command, const Setting& setting) {
  for (std::string& word : command) {
    for (std::size_t at = word.find('{'); at < word.size(); at = word.find('{', at + 1)) {
      const std::size_t end = word.find('}', at);
      const auto found =
          end < word.size() ? setting.find(word.substr(at + 1, end - at - 1)) : setting.end();
      if (found == setting.end()) continue;
      word.replace(at, end - at + 1, found->second);
      at += found->second.size() - 1;
    }
  }
  return command;
}

/// Runs the tuning, and returns the exit status.
int tune_command(const Flags& flags, const std::vector<std::string>& command) {
  require(launcher_ranks() < 2,
          "ergodyn-tune runs as one process; put mpirun in the command after --");
  const std::vector<TuningParameter> parameters = parameters_of(flags, command);
  const std::size_t count = settings_of(parameters).size();
  TuningOptions options{{flags.number("seconds"), flags.number("seconds")}, flags.on("warm-up")};
  options.window.validate();
  const Instruments instruments = chosen_instruments(flags);
  if (const CommandExit search = find_program(command[0]);
      command[0].find('{') == std::string::npos)
    require(search.status == 0, search.reason);
  const Output output(flags.text("out"), flags.on("overwrite"), with_plot(flags, {"scan.csv"}));
  std::ostream nowhere(nullptr);
  std::ostream& out = flags.on("quiet") ? nowhere : std::cout;
  options.on_trial = [&](const Tuning& so_far) {
    output.write("scan.csv", so_far.csv());
    out << so_far.trials.size() << " of " << count << ": " << so_far.trials.back().label()
        << std::endl;
    return signal_received() == 0;
  };
  const auto prepare = [&](const Setting& setting) {
    return [arguments = substitute(command, setting)] {
      const CommandExit ended = run_command(arguments, true);
      if (signal_received() != 0) throw RunError("it was stopped");
      if (ended.status != 0)
        throw RunError(ended.reason.empty() ? concat("its exit status is ", ended.status)
                                            : ended.reason);
    };
  };
  const Tuning tuning = tune(instruments, parameters, prepare, options);

  const int signal = signal_received();
  const Description description{
      "tune", Json::Members{{"command", Json::array({command.begin(), command.end()})},
                            {"vary", flags.text("vary")}}};
  Report report{.complete = signal == 0, .signal = signal, .description = description};
  report.energy.reason = "see each trial";
  for (const Trial& trial : tuning.trials) report.seconds += trial.measurement.seconds;
  output.write("summary.json", summary_text(report, members_of(tuning)));
  out << tuning << "The results are in " << output.folder().string() << std::endl;
  if (report.complete && tuning.fastest() == nullptr)
    throw RunError("every setting has failed; the first because " + tuning.trials[0].failure);
  if (report.complete && flags.on("plot")) try_to_plot(output.folder());
  return report.exit_status();
}

}  // namespace

int main(int argc, char** argv) {
  const Arguments arguments(argc, argv);
  const Program program{
      .name = "ergodyn-tune",
      .about =
          "runs a command with each setting, and finds those that take the least time and energy.",
      .examples =
          "  ergodyn-tune --vary 'precision=float,double;layout=soa,aos' -- \\\n"
          "      ergodyn-su2 --size 32x32x32x32 --precision {precision} --layout {layout} "
          "--overwrite\n"
          "\nThe whole command is measured, including its start-up. It must do the same work each "
          "time.\n",
      .flags = {{"vary", "TEXT", "",
                 "parameters and their values, as in 'name=a,b,c;other=from:to:count'; each {name} "
                 "in the command is replaced by each value in turn"},
                {"seconds", "SECONDS", "5",
                 "repeat the command with each setting for at least this long"},
                {"warm-up", "", "", "run each setting once before it is measured"},
                gpus_flag(),
                {"plot", "", "", "draw plot.png; needs matplotlib and h5py"}}};
  return run_program(program, arguments.own,
                     [&](const Flags& flags) { return tune_command(flags, arguments.command); });
}
