#include <ergodyn/driver/command.hpp>
#include <ergodyn/driver/detail/spawn.hpp>
#include <ergodyn/io/text.hpp>

#include <csignal>
#include <iostream>

namespace ergodyn::driver {
namespace {

std::atomic<pid_t> running_child{0};
std::atomic<int> received{0};

/// Passes on a signal that another process has sent. A terminal signals the child by itself.
void pass_on(int signal, siginfo_t* info, void* /*context*/) {
  received = signal;
  if (running_child > 0 && info->si_code <= 0) kill(running_child, signal);
}

void catch_signals() {
  struct sigaction action {};
  action.sa_sigaction = pass_on;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2}) {
    struct sigaction before {};
    sigaction(signal, nullptr, &before);
    if (before.sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);  // as under nohup
  }
}

/// The path at which a shell would find the program, or an empty one.
std::string path_of(const std::string& program) {
  const char* const folders = std::getenv("PATH");
  if (program.find('/') != std::string::npos) return program;
  for (const std::string_view folder : split(folders != nullptr ? folders : "/bin:/usr/bin", ':')) {
    std::string path = concat(folder.empty() ? "." : folder, '/', program);
    if (access(path.c_str(), X_OK) == 0 && !std::filesystem::is_directory(path)) return path;
  }
  return {};
}

CommandExit failure(const std::string& program, int error) {
  return {error == ENOENT ? 127 : 126,
          concat("cannot run '", program, "': ", std::strerror(error))};
}

}  // namespace

CommandExit find_program(const std::string& program) {
  return access(path_of(program).c_str(), X_OK) == 0 ? CommandExit{0} : failure(program, errno);
}

Arguments::Arguments(int argc, char** argv) : own(argv + 1, argv + argc) {
  const auto mark = std::find(own.begin(), own.end(), "--");
  if (mark != own.end()) command.assign(mark + 1, own.end());
  own.erase(mark, own.end());
}

CommandExit run_command(const std::vector<std::string>& command, bool repeated) {
  catch_signals();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (repeated) posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  if (repeated && lseek(STDIN_FILENO, 0, SEEK_SET) != 0)
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  detail::Child child = detail::spawn(command, &actions);
  if (child.error == ENOEXEC) {  // a script with no #!
    std::vector<std::string> script{"/bin/sh", "--", path_of(command[0])};
    script.insert(script.end(), command.begin() + 1, command.end());
    child = detail::spawn(script, &actions);
  }
  posix_spawn_file_actions_destroy(&actions);
  if (child.error != 0) return failure(command[0], child.error);
  running_child = child.pid;
  const int status = detail::wait_for(child);
  running_child = 0;
  return {status};
}

int signal_received() { return received; }

Flag gpus_flag() {
  return {"gpus", "LIST", "all",
          "the GPUs to meter, as nvidia-smi numbers them, such as 0,2; or all, or none"};
}

Instruments chosen_instruments(const Flags& flags) {
  const std::string text = lower_case(flags.text("gpus"));
  if (text == "none") return Instruments::of(std::vector<std::string>{});
  const std::vector<std::string> all = nvml_buses();
  if (text == "all") return Instruments::of(all);
  std::set<std::string> chosen;
  for (const std::string_view word : split(text, ',')) {
    const Index number = parse_count("gpus", word);
    require(number >= 0 && number < std::ssize(all), "gpus has ", number, ", and this machine has ",
            all.size(), ", numbered from 0");
    chosen.insert(all[to_size(number)]);
  }
  return Instruments::of(std::vector(chosen.begin(), chosen.end()));
}

void try_to_plot(const std::filesystem::path& folder) {
  try {
    plot(folder);
  } catch (const std::exception& error) {
    std::cerr << "warning: " << error.what() << '\n';
  }
}

}  // namespace ergodyn::driver
