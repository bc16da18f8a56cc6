// Files that survive a crash or a full disk: every write is checked, and whole files are replaced
// by renaming.
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/core/index.hpp>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <utility>

namespace ergodyn::detail {

/// A POSIX file descriptor.
class File {
 public:
  File(std::filesystem::path path, int flags)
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

  void write_at(Index place, std::string_view bytes) const {
    check(::lseek(descriptor_, place, SEEK_SET), "seek in");
    write(bytes);
  }

  /// The bytes of that range, or fewer at the end of the file.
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

  std::filesystem::path path_;
  int descriptor_;
};

/// Neither need exist.
inline bool same_path(const std::filesystem::path& a, const std::filesystem::path& b) {
  namespace fs = std::filesystem;
  std::error_code absent;
  return fs::equivalent(a, b, absent) ||
         fs::weakly_canonical(fs::absolute(a) / "") == fs::weakly_canonical(fs::absolute(b) / "");
}

/// Has `write(aside)` make the new file under another name, syncs it, and renames it. The old file
/// moves to `previous` if that is given. If anything fails, the old file stays as it was.
template <class Write>
void replace_file(const std::filesystem::path& path, const Write& write,
                  const std::filesystem::path& previous = {}) {
  const std::filesystem::path aside = path.string() + ".part";
  try {
    write(aside);
    File(aside, O_WRONLY).sync();
  } catch (...) {
    std::error_code ignored;
    std::filesystem::remove(aside, ignored);
    throw;
  }
  if (!previous.empty() && std::filesystem::exists(path)) std::filesystem::rename(path, previous);
  std::filesystem::rename(aside, path);
  File(path.has_parent_path() ? path.parent_path() : ".", O_RDONLY).sync();
}

inline void replace_text(const std::filesystem::path& path, std::string_view text) {
  replace_file(path, [&](const std::filesystem::path& aside) {
    File(aside, O_WRONLY | O_CREAT | O_TRUNC).write(text);
  });
}

}  // namespace ergodyn::detail
