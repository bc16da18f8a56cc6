// Preloaded into a driver, this kills it just after its nth truncation or renaming of a file, where
// n is the environment variable KILL_AT.
#include <dlfcn.h>
#include <sys/types.h>

#include <atomic>
#include <csignal>
#include <cstdlib>

namespace {

std::atomic<long> calls = 0;

template <class... Arguments>
int call_and_count(const char* name, Arguments... arguments) {
  static const char* const wanted = std::getenv("KILL_AT");
  const int status = reinterpret_cast<int (*)(Arguments...)>(dlsym(RTLD_NEXT, name))(arguments...);
  if (wanted != nullptr && ++calls == std::strtol(wanted, nullptr, 10)) std::raise(SIGKILL);
  return status;
}

}  // namespace

// Under their assembler names, since the system's headers declare these in several ways.
int cut_open_file(int file, off_t length) __asm__("ftruncate");
int cut_open_file_64(int file, off_t length) __asm__("ftruncate64");
int cut_file(const char* path, off_t length) __asm__("truncate");
int rename_file(const char* from, const char* to) __asm__("rename");

int cut_open_file(int file, off_t length) { return call_and_count("ftruncate", file, length); }
int cut_open_file_64(int file, off_t length) { return call_and_count("ftruncate64", file, length); }
int cut_file(const char* path, off_t length) { return call_and_count("truncate", path, length); }
int rename_file(const char* from, const char* to) { return call_and_count("rename", from, to); }
