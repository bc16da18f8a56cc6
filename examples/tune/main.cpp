// ergodyn-tune
#include <ergodyn/run/report.hpp>
#include <ergodyn/run/scan_grid.hpp>

#include <iostream>

#include <ergodyn/driver/command.hpp>
#include <ergodyn/driver/workload.hpp>

namespace ergodyn::driver {
namespace {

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

/// A value stays within its word, and is not looked into for names.
std::vector<std::string> filled(std::vector<std::string> command, const Setting& setting) {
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

int tune_command(const Flags& flags, const std::vector<std::string>& command) {
  require(launcher_ranks() < 2, "it runs as one process; put mpirun in its command");
  const std::vector<TuningParameter> parameters = parameters_of(flags, command);
  const std::size_t count = settings_of(parameters).size();
  TuningOptions options{{flags.number("seconds"), flags.number("seconds")}, flags.on("warm-up")};
  options.window.validate();
  const Instruments instruments = chosen_instruments(flags);
  if (const CommandExit absent = find_program(command[0]);
      command[0].find('{') == std::string::npos)
    require(absent.status == 0, absent.reason);
  const Output output(flags.text("out"), flags.on("overwrite"),
                      with_plot(flags, {detail::files::scan}));
  std::ostream nowhere(nullptr);
  std::ostream& out = flags.on("quiet") ? nowhere : std::cout;
  options.on_trial = [&](const Tuning& so_far) {
    output.write(detail::files::scan, so_far.csv());
    out << so_far.trials.size() << " of " << count << ": " << so_far.trials.back().label()
        << std::endl;
    return signal_received() == 0;
  };
  const auto prepare = [&](const Setting& setting) {
    return [words = filled(command, setting)] {
      const CommandExit ending = run_command(words, true);
      if (signal_received() != 0) throw RunError("it was stopped");
      if (ending.status != 0)
        throw RunError(ending.reason.empty() ? concat("its exit status is ", ending.status)
                                             : ending.reason);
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
  output.write(detail::files::summary, detail::summary_text(report, members_of(tuning)));
  out << tuning << "The results are in " << output.folder().string() << std::endl;
  if (report.complete && tuning.fastest() == nullptr)
    throw RunError("every setting has failed; the first because " + tuning.trials[0].failure);
  if (report.complete && flags.on("plot")) try_to_plot(output.folder());
  return report.exit_status();
}

}  // namespace
}  // namespace ergodyn::driver

int main(int argc, char** argv) {
  using namespace ergodyn::driver;
  const Arguments words(argc, argv);
  const Program program{
      "ergodyn-tune",
      "runs a command with each setting, and names the fastest and the most frugal.",
      "  ergodyn-tune --vary 'precision=float,double;layout=soa,aos' -- \\\n"
      "      ergodyn-su2 --size 32x32x32x32 --precision {precision} --layout {layout} --overwrite\n"
      "\nThe whole command is measured, with its start. It must do the same work each time.\n",
      {{"vary", "TEXT", "",
        "name=a,b,c;other=from:to:count, where each {name} in the command takes each of its "
        "values"},
       {"seconds", "SECONDS", "5", "repeat each setting for so long"},
       {"warm-up", "", "", "run each setting once before it is measured"},
       gpus_flag(),
       {"plot", "", "", "draw plot.png; needs matplotlib and h5py"}}};
  return run_program(program, words.own,
                     [&](const Flags& flags) { return tune_command(flags, words.command); });
}
