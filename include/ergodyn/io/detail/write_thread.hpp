// The one thread of a process that runs the jobs of every WriteQueue, and the pause that keeps its
// HDF5 calls apart from those of other threads. Needs threads, which ergodyn::hdf5 brings.
#pragma once

#include <ergodyn/io/write_job.hpp>

#include <sched.h>

#include <condition_variable>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#ifdef _OPENMP
#include <omp.h>
#endif

namespace ergodyn::detail {

/// Runs jobs one at a time, in the order in which they were submitted. The thread starts with the
/// first job, and ends when the last owner of `shared()` lets go.
class WriteThread {
 public:
  static constexpr Index max_bytes = Index{128} << 20;  ///< pending, over all queues
  static constexpr Index max_jobs_per_queue = 2;        ///< pending, with the one that is running

  /// The state of one WriteQueue. The thread's mutex guards it.
  struct Queue {
    Index pending = 0;
    std::exception_ptr failure;  ///< of the first job that has failed
  };

  /// While a Pause lives, the thread runs no job. It first waits for the jobs submitted so far, and
  /// its own thread runs any further ones itself, so that thread cannot wait for a paused job.
  class Pause {
   public:
    Pause() : paused_(runs_own_jobs() ? nullptr : shared()) {
      if (!paused_) return;
      paused_->wait_for_all();
      std::unique_lock lock(paused_->mutex_);
      ++paused_->pauses_;
      paused_->finished_.wait(lock, [this] { return !paused_->is_busy_; });
      runs_own_jobs() = true;
    }
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause() {
      if (!paused_) return;
      runs_own_jobs() = false;
      const std::lock_guard lock(paused_->mutex_);
      --paused_->pauses_;
      paused_->wake_.notify_one();
    }

   private:
    std::shared_ptr<WriteThread> paused_;  ///< null within another Pause, or within a job
  };

  static std::shared_ptr<WriteThread> shared() {
    static std::mutex mutex;
    static std::weak_ptr<WriteThread> existing;
    const std::lock_guard lock(mutex);
    std::shared_ptr<WriteThread> thread = existing.lock();
    if (!thread) existing = thread = std::make_shared<WriteThread>();
    return thread;
  }

  ~WriteThread() {
    if (!thread_.joinable()) return;
    std::unique_lock lock(mutex_);
    is_stopping_ = true;
    lock.unlock();
    wake_.notify_one();
    thread_.join();
  }

  /// Waits until there is room for the job, and queues it. `queue` must outlive the job.
  void submit(Queue& queue, WriteJob job) {
    std::unique_lock lock(mutex_);
    if (runs_own_jobs()) return run(queue, std::move(job.write), lock);
    if (!thread_.joinable()) thread_ = std::thread([this] { work(); });
    finished_.wait(lock, [&] {
      return queue.pending < max_jobs_per_queue && (bytes_ == 0 || bytes_ + job.bytes <= max_bytes);
    });
    jobs_.emplace_back(&queue, std::move(job));
    bytes_ += jobs_.back().second.bytes;
    ++queue.pending;
    ++submitted_;
    wake_.notify_one();
  }

  void wait_for(const Queue& queue) {
    std::unique_lock lock(mutex_);
    finished_.wait(lock, [&] { return queue.pending == 0; });
  }

  /// Waits for the jobs that have been submitted so far.
  void wait_for_all() {
    if (runs_own_jobs()) return;
    std::unique_lock lock(mutex_);
    finished_.wait(lock, [this, last = submitted_] { return done_ >= last; });
  }

  std::exception_ptr failure_of(const Queue& queue) {
    const std::lock_guard lock(mutex_);
    return queue.failure;
  }

 private:
  /// Whether the calling thread holds a Pause, or is the write thread.
  static bool& runs_own_jobs() {
    thread_local bool value = false;
    return value;
  }

  /// Under OMP_PROC_BIND, a new thread inherits the one core of the thread that drives the model.
  /// This lets the calling thread use all of OpenMP's places instead.
  static void leave_inherited_core() {
#ifdef _OPENMP
    cpu_set_t cores;
    CPU_ZERO(&cores);
    for (int place = 0; place < omp_get_num_places(); ++place) {
      std::vector<int> ids(to_size(omp_get_place_num_procs(place)));
      omp_get_place_proc_ids(place, ids.data());
      for (const int id : ids) CPU_SET(to_size(id), &cores);
    }
    if (CPU_COUNT(&cores) > 0) ::sched_setaffinity(0, sizeof(cores), &cores);
#endif
  }

  /// Calls `write` unless its queue has failed, and frees its data, both with `lock` released.
  static void run(Queue& queue, std::function<void()> write, std::unique_lock<std::mutex>& lock) {
    std::exception_ptr failure = queue.failure;
    lock.unlock();
    try {
      if (!failure && write) write();
    } catch (...) {
      failure = std::current_exception();
    }
    write = nullptr;
    lock.lock();
    queue.failure = std::move(failure);
  }

  void work() {
    runs_own_jobs() = true;
    leave_inherited_core();
    std::unique_lock lock(mutex_);
    while (true) {
      wake_.wait(lock, [this] { return is_stopping_ || (!jobs_.empty() && pauses_ == 0); });
      if (is_stopping_) return;  // each queue has waited for its jobs by now
      Queue& queue = *jobs_.front().first;
      WriteJob job = std::move(jobs_.front().second);
      jobs_.pop_front();
      is_busy_ = true;
      run(queue, std::move(job.write), lock);
      is_busy_ = false;
      bytes_ -= job.bytes;
      --queue.pending;
      ++done_;
      finished_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable wake_;      ///< for the write thread
  std::condition_variable finished_;  ///< for the others; notified after each job
  std::deque<std::pair<Queue*, WriteJob>> jobs_;
  Index bytes_ = 0;  ///< of the jobs that are queued or running
  Index submitted_ = 0;
  Index done_ = 0;
  int pauses_ = 0;
  bool is_busy_ = false;
  bool is_stopping_ = false;
  std::thread thread_;
};

}  // namespace ergodyn::detail
