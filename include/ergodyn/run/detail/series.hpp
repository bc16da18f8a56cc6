// series.csv, or a table like it. A checkpoint records its length, and a resume cuts it back to
// that, so no row is repeated or missing however the run ended.
#pragma once

#include <ergodyn/core/stopwatch.hpp>
#include <ergodyn/io/csv.hpp>
#include <ergodyn/io/detail/file.hpp>
#include <ergodyn/run/model.hpp>

namespace ergodyn::detail {

class SeriesFile {
 public:
  /// Keeps the first `length` bytes.
  SeriesFile(const std::filesystem::path& path, Index length)
      : file_(path, O_RDWR | O_CREAT | O_APPEND), empty_(length == 0) {
    file_.truncate(length);
  }

  /// Throws an InputError unless the file has the rows that a checkpoint counts on.
  static void require_intact(const std::filesystem::path& path, Index length, std::uint64_t tail) {
    require(std::filesystem::exists(path) && tail_hash(File(path, O_RDONLY), length) == tail,
            "cannot resume: ", path.string(),
            " is missing, shorter or changed since the checkpoint. Restore it, or start again");
  }

  void add(Index step, const std::vector<Observable>& observables, std::size_t replicas) {
    if (std::exchange(empty_, false)) {
      rows_ << "step";
      if (replicas > 1) rows_ << "replica";
      for (const Observable& observable : observables) {
        if (observable.role != Role::moment) rows_ << observable.name;
      }
      rows_.end_row();
    }
    for (std::size_t r = 0; r < replicas; ++r) {
      rows_ << step;
      if (replicas > 1) rows_ << r;
      for (const Observable& observable : observables) {
        if (observable.role != Role::moment) rows_ << observable.values[r];
      }
      rows_.end_row();
    }
  }

  /// For a table of other things.
  Csv& rows() { return rows_; }

  /// Writes the rows so far, if there are many or they have waited a while.
  void flush_if_due() {
    if (rows_.text().size() > (1U << 16U) || since_flush_.seconds() > 0.25) flush();
  }

  void flush() {
    file_.write(rows_.text());
    rows_.clear();
    since_flush_ = Stopwatch();
  }

  /// Brings every row to the disk. Returns the length, and a hash of the last bytes.
  std::pair<Index, std::uint64_t> sync() {
    flush();
    file_.sync();
    return {file_.size(), tail_hash(file_, file_.size())};
  }

 private:
  static std::uint64_t tail_hash(const File& file, Index length) {
    const Index count = std::min<Index>(length, 4096);
    return hash_text(file.read({length - count, count}));
  }

  File file_;
  bool empty_;
  Csv rows_;
  Stopwatch since_flush_;
};

}  // namespace ergodyn::detail
