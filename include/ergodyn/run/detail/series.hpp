// A CSV file that a run appends to: series.csv, or a model's own table of events. A checkpoint
// records the file's length and a hash of its end. Resuming truncates the file to that length, so
// no row is repeated or missing, however the run ended.
#pragma once

#include <ergodyn/core/stopwatch.hpp>
#include <ergodyn/io/csv.hpp>
#include <ergodyn/io/detail/file.hpp>
#include <ergodyn/run/model.hpp>

namespace ergodyn::detail {

class SeriesFile {
 public:
  /// Opens or creates the file, and truncates it to `length` bytes; 0 starts it afresh.
  SeriesFile(const fs::path& path, Index length)
      : file_(path, O_RDWR | O_CREAT | O_APPEND), empty_(length == 0) {
    file_.truncate(length);
  }

  /// Throws an InputError unless the file still has the `length` bytes and the `tail` hash that a
  /// checkpoint recorded.
  static void require_intact(const fs::path& path, Index length, std::uint64_t tail) {
    require(fs::exists(path) && tail_hash(File(path, O_RDONLY), length) == tail,
            "cannot resume: ", path.string(),
            " is missing, shorter or changed since the checkpoint. Restore it, or start again");
  }

  /// Buffers one row for each replica, after a header if the file is new.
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

  /// The buffer, for a caller that writes rows of its own.
  Csv& rows() { return rows_; }

  /// Writes the buffered rows if there are many, or if they have waited for a while.
  void flush_if_due() {
    if (rows_.text().size() > max_buffered_bytes || since_flush_.seconds() > max_buffered_seconds)
      flush();
  }

  void flush() {
    file_.write(rows_.text());
    rows_.clear();
    since_flush_ = Stopwatch();
  }

  /// Waits until every row is on the disk. Returns the length and the tail hash for a checkpoint.
  std::pair<Index, std::uint64_t> sync() {
    flush();
    file_.sync();
    return {file_.size(), tail_hash(file_, file_.size())};
  }

 private:
  static constexpr std::size_t max_buffered_bytes = 1U << 16U;
  static constexpr double max_buffered_seconds = 0.25;
  static constexpr Index tail_bytes = 4096;  ///< hashed into checkpoints, so it must not change

  static std::uint64_t tail_hash(const File& file, Index length) {
    const Index count = std::min<Index>(length, tail_bytes);
    return hash_text(file.read({length - count, count}));
  }

  File file_;
  bool empty_;
  Csv rows_;
  Stopwatch since_flush_;
};

}  // namespace ergodyn::detail
