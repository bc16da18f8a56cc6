// WriteQueue formats and writes a model's output on a background thread, while the device takes the
// next steps. Needs threads, which the target ergodyn::hdf5 brings.
#pragma once

#include <ergodyn/io/detail/write_thread.hpp>

namespace ergodyn {

/// Runs write jobs in order on a background thread, which all queues of the process share.
///
/// Once a job has thrown, the queue drops its later jobs, and `submit`, `check` and `wait` throw
/// that error again. Other queues go on. No function is collective.
///
/// A job may call HDF5 even if that is not thread-safe, because ergodyn waits for all jobs before
/// it calls HDF5 on another thread. Call `wait_for_all` to do the same for HDF5 calls of your own.
class WriteQueue {
 public:
  /// Marks the code during which jobs may be pending. When a thread leaves its outermost Scope, by
  /// an exception too, it calls `wait_for_all`.
  ///
  /// A run has a Scope, and so has the `advance` of a model that writes files. So `advance` leaves
  /// its files complete when you call it, but does not wait for them within a run.
  class Scope {
   public:
    /// Enters the scope.
    Scope() { ++depth(); }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    /// Waits for all jobs, unless this thread is within another Scope.
    ~Scope() {
      if (--depth() == 0) wait_for_all();
    }

   private:
    static int& depth() {
      thread_local int value = 0;
      return value;
    }
  };

  /// Queues a job. It first blocks while this queue has two jobs pending, or while the job would
  /// bring those of all queues above 128 MiB. A larger job waits until it is the only one.
  void submit(WriteJob job) {
    check();
    state_->thread->submit(state_->queue, std::move(job));
  }

  /// Throws the error of the first job that has failed, if any has. Does not wait.
  void check() const {
    if (const std::exception_ptr failure = state_->thread->failure_of(state_->queue))
      std::rethrow_exception(failure);
  }

  /// Waits for this queue's jobs, and throws the error of the first that has failed.
  void wait() const {
    state_->thread->wait_for(state_->queue);
    check();
  }

  /// Waits for the jobs that have been submitted to any queue. Their errors stay in their queues.
  static void wait_for_all() { detail::WriteThread::shared()->wait_for_all(); }

 private:
  /// A queue that is destroyed or assigned to finishes its jobs first, and reports no error.
  struct State {
    ~State() { thread->wait_for(queue); }

    std::shared_ptr<detail::WriteThread> thread = detail::WriteThread::shared();
    detail::WriteThread::Queue queue;
  };

  std::unique_ptr<State> state_ = std::make_unique<State>();
};

}  // namespace ergodyn
