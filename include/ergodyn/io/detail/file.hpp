// File output that survives a crash or a full disk. Every system call is checked, and a whole file
// is replaced atomically: it is written under a temporary name, synced and renamed.
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/core/index.hpp>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <utility>

namespace ergodyn::detail {

namespace fs = std::filesystem;

/// Owns a POSIX file descriptor. A call that fails throws a RunError with the path and the system's
/// message.
class File {
 public:
  /// `flags` are those of open(2).
  File(fs::path path, int flags)
      : path_(std::move(path)), descriptor_(::open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
    check(descriptor_, "open");
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() { ::close(descriptor_); }

  Index size() const {
    struct stat status {};
    check(::fstat(descriptor_, &status), "examine");
    return status.st_size;
  }

  void write(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
      if (written < 0 && errno == EINTR) continue;
      check(written, "write");
      bytes.remove_prefix(to_size(written));
    }
  }

  void write_at(Index offset, std::string_view bytes) const {
    check(::lseek(descriptor_, offset, SEEK_SET), "seek in");
    write(bytes);
  }

  /// Reads a range of bytes; returns fewer if the file ends within it.
  std::string read(Range range) const {
    std::string bytes(to_size(range.count), '\0');
    Index done = 0;
    while (done < range.count) {
      const ssize_t got = ::pread(descriptor_, bytes.data() + done, to_size(range.count - done),
                                  range.begin + done);
      if (got == 0) break;
      if (got < 0 && errno == EINTR) continue;
      check(got, "read");
      done += got;
    }
    bytes.resize(to_size(done));
    return bytes;
  }

  void truncate(Index length) const { check(::ftruncate(descriptor_, length), "shorten"); }

  /// Waits until the file is on the disk. A file that cannot be synced (EINVAL) is no error.
  void sync() const {
    if (::fsync(descriptor_) != 0 && errno != EINVAL) check(-1, "sync");
  }

  /// Locks a file that is open for writing. Returns false if another process or File holds the
  /// lock, which ends with the process, however that ends. On a file system without locks it
  /// returns true.
  ///
  /// This is an open-file-description lock, because GPFS keeps a `flock` within one node.
  bool try_lock() const {
    struct flock whole_file {};
    whole_file.l_type = F_WRLCK;
    whole_file.l_whence = SEEK_SET;
    return ::fcntl(descriptor_, F_OFD_SETLK, &whole_file) == 0 ||
           (errno != EAGAIN && errno != EACCES);
  }

 private:
  void check(ssize_t status, std::string_view action) const {
    if (status < 0)
      throw RunError(concat("cannot ", action, ' ', path_.string(), ": ", std::strerror(errno)));
  }

  fs::path path_;
  int descriptor_;
};

/// The entries of a folder, sorted by name; none if the folder is absent or cannot be read.
inline std::vector<fs::path> list_folder(const fs::path& folder) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (fs::directory_iterator at(folder, error), end; at != end; at.increment(error))
    paths.push_back(at->path());
  std::sort(paths.begin(), paths.end());
  return paths;
}

/// Whether two paths lead to the same file or folder, which need not exist yet.
inline bool same_path(const fs::path& a, const fs::path& b) {
  std::error_code absent;
  return fs::equivalent(a, b, absent) ||
         fs::weakly_canonical(fs::absolute(a) / "") == fs::weakly_canonical(fs::absolute(b) / "");
}

/// Replaces a file atomically. `write(temporary)` creates the new file as PATH.part, which is then
/// synced and renamed. The old file is moved to `previous`, if that is given. If writing fails, the
/// old file stays as it was.
template <class Write>
void replace_file(const fs::path& path, const Write& write, const fs::path& previous = {}) {
  const fs::path temporary = path.string() + ".part";
  try {
    write(temporary);
    File(temporary, O_WRONLY).sync();
  } catch (...) {
    std::error_code ignored;
    fs::remove(temporary, ignored);
    throw;
  }
  if (!previous.empty() && fs::exists(path)) fs::rename(path, previous);
  fs::rename(temporary, path);
  File(path.has_parent_path() ? path.parent_path() : ".", O_RDONLY).sync();
}

}  // namespace ergodyn::detail
