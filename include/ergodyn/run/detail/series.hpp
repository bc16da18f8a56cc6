// A CSV file that a run appends to: series.csv, or a model's own table of events. A checkpoint
// records the file's length and a hash of its end. Resuming truncates the file to that length, so
// no row is repeated or missing, however the run ended.
//
// With hundreds of replicas, turning the numbers into text takes longer than a GPU takes to compute
// them. Large chunks of rows are therefore formatted and written by other threads, in order.
#pragma once

#include <ergodyn/core/stopwatch.hpp>
#include <ergodyn/io/csv.hpp>
#include <ergodyn/io/detail/file.hpp>
#include <ergodyn/run/model.hpp>

#include <deque>
#include <fstream>
#include <future>

namespace ergodyn::detail {

class SeriesFile {
 public:
  /// Opens or creates the file, and truncates it to `length` bytes; 0 starts it afresh.
  SeriesFile(const fs::path& path, Index length)
      : file_(std::make_shared<File>(path, O_RDWR | O_CREAT | O_APPEND)), empty_(length == 0) {
    file_->truncate(length);
  }

  /// Throws an InputError unless the file still has the `length` bytes and the `tail` hash that a
  /// checkpoint recorded.
  static void require_intact(const fs::path& path, Index length, std::uint64_t tail) {
    require(fs::exists(path) && tail_hash(File(path, O_RDONLY), length) == tail,
            "cannot resume: ", path.string(),
            " is missing, shorter or changed since the checkpoint. Restore it, or start again");
  }

  /// The indices of the observables that a new series has columns for.
  static std::vector<std::size_t> columns_for(const std::vector<Observable>& observables) {
    std::vector<std::size_t> columns;
    for (std::size_t k = 0; k < observables.size(); ++k) {
      if (observables[k].role != Role::moment) columns.push_back(k);
    }
    return columns;
  }

  /// The indices of the observables in the columns of an existing series, which lacks those that
  /// the model has gained since. Throws an InputError if a column is not one of the observables.
  static std::vector<std::size_t> columns_in(const fs::path& path,
                                             const std::vector<Observable>& observables,
                                             std::size_t replicas) {
    std::string header;
    std::getline(std::ifstream(path), header);
    header += ',';
    std::vector<std::size_t> unused = columns_for(observables);
    std::vector<std::size_t> columns;
    for (std::size_t at = std::strlen(replicas > 1 ? "step,replica," : "step,");
         at < header.size();) {
      std::string title;
      const auto found = std::find_if(unused.begin(), unused.end(), [&](std::size_t k) {
        title = (Csv() << observables[k].name).text() + ',';
        return header.compare(at, title.size(), title) == 0;
      });
      require(found != unused.end(), "cannot resume: the model has no observable for the column '",
              header.substr(at, header.find(',', at) - at), "' of ", path.string());
      columns.push_back(*found);
      unused.erase(found);
      at += title.size();
    }
    return columns;
  }

  /// Buffers one row for each replica, after a header if the file is new. `columns` are the indices
  /// of the observables to write.
  void add(Index step, const std::vector<Observable>& observables,
           const std::vector<std::size_t>& columns, std::size_t replicas) {
    if (std::exchange(empty_, false)) {
      rows_ << "step";
      if (replicas > 1) rows_ << "replica";
      for (const std::size_t k : columns) rows_ << observables[k].name;
      rows_.end_row();
    }
    width_ = (replicas > 1 ? 2 : 1) + columns.size();
    for (std::size_t r = 0; r < replicas; ++r) {
      numbers_.push_back(static_cast<double>(step));
      if (replicas > 1) numbers_.push_back(static_cast<double>(r));
      for (const std::size_t k : columns)
        numbers_.push_back(observables[k].values.empty() ? unknown : observables[k].values[r]);
    }
  }

  /// The buffer, for a caller that writes rows of its own in place of calling `add`.
  Csv& rows() { return rows_; }

  /// Writes the buffered rows if there are many, or if they have waited for a while.
  void flush_if_due() {
    if (numbers_.size() > numbers_per_chunk) return write_in_background();
    if (rows_.text().size() > max_buffered_bytes || since_flush_.seconds() > max_buffered_seconds)
      flush();
  }

  /// Writes every row so far. It throws if that fails, or if an earlier chunk has.
  void flush() {
    wait_for_chunks(0);
    file_->write(formatted(std::exchange(rows_, {}), numbers_, width_).text());
    numbers_.clear();
    since_flush_ = Stopwatch();
  }

  /// Waits until every row is on the disk. Returns the length and the tail hash for a checkpoint.
  std::pair<Index, std::uint64_t> sync() {
    flush();
    file_->sync();
    return {file_->size(), tail_hash(*file_, file_->size())};
  }

 private:
  static constexpr std::size_t max_buffered_bytes = 1U << 16U;
  static constexpr double max_buffered_seconds = 0.25;
  static constexpr Index tail_bytes = 4096;  ///< hashed into checkpoints, so it must not change

  static constexpr std::size_t numbers_per_chunk = 1U << 15U;
  static constexpr std::size_t max_chunks = 4;  ///< under way at once

  /// Appends rows of `width` numbers.
  static Csv formatted(Csv rows, const std::vector<double>& numbers, std::size_t width) {
    for (std::size_t first = 0; first < numbers.size(); first += width) {
      for (std::size_t i = first; i < first + width; ++i) rows << numbers[i];
      rows.end_row();
    }
    return rows;
  }

  /// Starts a thread for the buffered rows. It writes them after the chunk before, unless that
  /// failed.
  void write_in_background() {
    wait_for_chunks(max_chunks - 1);
    std::shared_future<void> before = chunks_.empty() ? std::shared_future<void>() : chunks_.back();
    chunks_.emplace_back(std::async(
        std::launch::async, [file = file_, before, rows = std::exchange(rows_, {}),
                             numbers = std::exchange(numbers_, {}), width = width_]() mutable {
          // Moved out, so that the finished chunk keeps neither them nor the chain of earlier ones.
          const std::shared_future<void> previous = std::move(before);
          const Csv text = formatted(std::move(rows), std::exchange(numbers, {}), width);
          if (previous.valid()) previous.get();
          file->write(text.text());
        }));
    numbers_.reserve(2 * numbers_per_chunk);
    since_flush_ = Stopwatch();
  }

  void wait_for_chunks(std::size_t keep) {
    for (; chunks_.size() > keep; chunks_.pop_front()) chunks_.front().get();
  }

  static std::uint64_t tail_hash(const File& file, Index length) {
    const Index count = std::min<Index>(length, tail_bytes);
    return hash_text(file.read({length - count, count}));
  }

  std::shared_ptr<File> file_;
  bool empty_;
  Csv rows_;  ///< text that comes before `numbers_`
  std::vector<double> numbers_;
  std::size_t width_ = 1;
  std::deque<std::shared_future<void>> chunks_;
  Stopwatch since_flush_;
};

}  // namespace ergodyn::detail
