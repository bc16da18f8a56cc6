// Starts another program and waits for it. No shell is involved, so an argument stays text
// whatever characters it holds. The plots and the metered commands both use it.
#pragma once

#include <ergodyn/core/error.hpp>

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

namespace ergodyn::driver::detail {

/// A process that was started, or the `errno` that says why it was not.
struct Child {
  pid_t pid = 0;
  int error = 0;
};

/// Starts `command`, whose first word is looked up in PATH, with optional redirections.
inline Child spawn(std::vector<std::string> command,
                   const posix_spawn_file_actions_t* redirections = nullptr) {
  std::vector<char*> arguments(command.size() + 1, nullptr);
  for (std::size_t i = 0; i < command.size(); ++i) arguments[i] = command[i].data();
  Child child;
  child.error = posix_spawnp(&child.pid, command.at(0).c_str(), redirections, nullptr,
                             arguments.data(), environ);
  return child;
}

/// Waits for the child to end, and returns its exit status, or 128 plus the signal that ended it.
inline int wait_for(const Child& child) {
  int status = 0;
  while (waitpid(child.pid, &status, 0) != child.pid) {
    if (errno != EINTR) throw RunError(concat("cannot wait for a command: ", std::strerror(errno)));
  }
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace ergodyn::driver::detail
