// WriteJob: data that have been copied aside, with the function that writes them to a file. It is
// apart from write_queue.hpp so that a model can make one without needing threads.
#pragma once

#include <ergodyn/core/index.hpp>

#include <functional>

namespace ergodyn {

/// A piece of output for a WriteQueue, which calls `write` on another thread.
struct WriteJob {
  Index bytes = 0;  ///< the host memory that `write` holds, for the queue's bound
  /// Formats and writes the data, which it must own. It may call HDF5, but must not launch a kernel
  /// or call MPI. It reports a failure by throwing. By default it does nothing.
  std::function<void()> write{};
};

}  // namespace ergodyn
