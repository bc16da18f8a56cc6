// Copies the state of the atoms to the host without waiting for it, for a trajectory's frames.
//
// One kernel orders the atoms by number. On a CPU it writes straight to the host's buffer. On a GPU
// it writes to device memory, since scattered writes over PCIe are slow, and a copy engine then
// moves that to pinned memory while the next steps run.
#pragma once

#include <ergodyn/core/cuda/runtime.hpp>
#include <ergodyn/engines/pair_forces/detail/storage.hpp>
#include <ergodyn/engines/pair_forces/frame.hpp>

#include <atomic>
#include <memory>

namespace ergodyn::detail::pair_forces {

/// The arrays of a frame, which lie one after another in a block of memory. Rows are by number.
struct PackedFrame {
  Vector3* positions;
  Vector3* velocities;
  Array<int, 3>* images;
  int* invalid_atoms;  ///< counts those with a value that is not finite, or out of range

  static Index bytes(Index count) {
    return count * Index{2 * sizeof(Vector3) + sizeof(Array<int, 3>)} + Index{sizeof(int)};
  }

  static PackedFrame at(void* memory, Index count) {
    auto* const vectors = static_cast<Vector3*>(memory);
    auto* const flags = reinterpret_cast<Array<int, 3>*>(vectors + 2 * count);
    return {vectors, vectors + count, flags, reinterpret_cast<int*>(flags + count)};
  }
};

/// Copies the atom in row i to the row of its number, wrapped into the box.
struct GatherFrame {
  AtomArrays atoms;
  Rows<int> images;
  PeriodicBox box;
  PackedFrame frame;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const int number = atoms.numbers[i];
    const Vector3 position = atoms.positions[i];
    const Vector3 velocity = atoms.velocities[i];
    if (!neighbours::image_in_range(box.fractional(position)) ||
        !math::is_finite(squared(velocity))) {
      fetch_add(frame.invalid_atoms, 1);
      return;
    }
    const Vector3 image = box.image_of(position);
    frame.positions[number] = difference(position, box.span(image));
    frame.velocities[number] = velocity;
    frame.images[number] = images[number] + vector_cast<int>(image);
  }
};

inline constexpr const char* frame_label = "ergodyn::pair_forces::frame";

/// The way from the kernel to the host. The portable form waits for the copy, if there is one.
template <class Space>
class FrameRoute {
 public:
  /// Host memory for one frame.
  class Destination {
   public:
    Destination(const Space& /*space*/, Index bytes) : memory_(to_size(bytes)) {}
    char* data() { return memory_.data(); }
    /// Waits until the frame has arrived. Any thread may call it.
    void wait() const {}

   private:
    std::vector<char> memory_;
  };

  FrameRoute(const Space& space, Index bytes)
      : space_(space), staging_(allocate<char>(space, frame_label, is_cpu<Space> ? 0 : bytes)) {}

  /// Returns the memory that the kernel must fill for a frame to reach `to`.
  void* begin(Destination& to) { return is_cpu<Space> ? to.data() : staging_.data(); }
  /// Says that the kernel has been queued.
  void end(Destination& to) { copy_to_host(space_, to.data(), staging_.data(), length(staging_)); }

 private:
  Space space_;
  Buffer<char, Space> staging_;
};

#ifdef KOKKOS_ENABLE_CUDA
template <>
class FrameRoute<Kokkos::Cuda> {
 public:
  class Destination {
   public:
    Destination(const Kokkos::Cuda& space, Index bytes)
        : device_(space.cuda_device()),
          memory_(Kokkos::view_alloc(Kokkos::WithoutInitializing, std::string(frame_label)),
                  to_size(bytes)) {
      cuda::Launch(space, frame_label)(cudaEventCreateWithFlags(&arrived_, cudaEventDisableTiming));
    }
    Destination(const Destination&) = delete;
    Destination& operator=(const Destination&) = delete;
    ~Destination() {
      cudaEventSynchronize(arrived_);
      cudaEventDestroy(arrived_);
    }

    char* data() { return memory_.data(); }
    cudaEvent_t arrived() const { return arrived_; }
    void wait() const {
      cuda::check(cudaSetDevice(device_), frame_label);  // or a new thread would take GPU 0
      cuda::check(cudaEventSynchronize(arrived_), frame_label);
    }

   private:
    int device_;
    Kokkos::View<char*, Kokkos::CudaHostPinnedSpace> memory_;
    cudaEvent_t arrived_ = nullptr;
  };

  FrameRoute(const Kokkos::Cuda& space, Index bytes)
      : space_(space), staging_(allocate<char>(space, frame_label, bytes)) {
    if (bytes < min_bytes_for_own_stream) return;
    const cuda::Launch launch(space, frame_label);
    launch(cudaEventCreateWithFlags(&handed_over_, cudaEventDisableTiming));
    launch(cudaStreamCreateWithFlags(&own_stream_, cudaStreamNonBlocking));
  }
  FrameRoute(const FrameRoute&) = delete;
  FrameRoute& operator=(const FrameRoute&) = delete;
  ~FrameRoute() {
    if (own_stream_ == nullptr) return;
    cudaStreamSynchronize(own_stream_);
    cudaStreamDestroy(own_stream_);
    cudaEventDestroy(handed_over_);
  }

  void* begin(Destination& /*to*/) {
    // The kernel must not overwrite a frame that is still being copied.
    if (own_stream_ != nullptr) hand_over(own_stream_, space_.cuda_stream());
    return staging_.data();
  }

  void end(Destination& to) {
    if (own_stream_ != nullptr) hand_over(space_.cuda_stream(), own_stream_);
    const cuda::Launch launch(space_, frame_label);
    cudaStream_t stream = own_stream_ != nullptr ? own_stream_ : launch.stream();
    launch(cudaMemcpyAsync(to.data(), staging_.data(), staging_.size(), cudaMemcpyDeviceToHost,
                           stream));
    launch(cudaEventRecord(to.arrived(), stream));
  }

 private:
  /// A smaller frame is copied on the instance's stream, so that a batch has no stream per system.
  static constexpr Index min_bytes_for_own_stream = Index{1} << 20;

  /// Makes later work on `to` wait for the work that is now queued on `from`.
  void hand_over(cudaStream_t from, cudaStream_t to) const {
    const cuda::Launch launch(space_, frame_label);
    launch(cudaEventRecord(handed_over_, from));
    launch(cudaStreamWaitEvent(to, handed_over_, 0));
  }

  Kokkos::Cuda space_;
  Buffer<char, Kokkos::Cuda> staging_;
  cudaStream_t own_stream_ = nullptr;
  cudaEvent_t handed_over_ = nullptr;
};
#endif

/// Takes frames of one system. It allocates nothing before the first, and reuses the memory of each
/// PendingFrame that has been destroyed.
template <class Space>
class FrameCopier {
 public:
  /// Queues a copy of `count` atoms, which must be the same number at each call. `header` gives the
  /// box, the step and the time. The rows of `images` are by number.
  PendingFrame take(const Space& space, const AtomArrays& atoms, const Rows<int>& images,
                    Index count, const AtomsFrame& header) {
    const Index bytes = PackedFrame::bytes(count);
    if (!route_) route_ = std::make_unique<Route>(space, bytes);
    const std::shared_ptr<Slot> slot = lease(space, bytes);
    const PackedFrame packed = PackedFrame::at(route_->begin(slot->host), count);
    fill(space, packed.invalid_atoms, 1, 0);
    for_each(space, frame_label, count, GatherFrame{atoms, images, header.box, packed});
    route_->end(slot->host);
    return [slot, count, header] {
      slot->host.wait();
      const PackedFrame arrived = PackedFrame::at(slot->host.data(), count);
      if (*arrived.invalid_atoms > 0)
        throw UnstableRun(concat("at step ", header.step, ", ", *arrived.invalid_atoms,
                                 " atoms have no finite position or velocity"));
      AtomsFrame frame = header;
      frame.positions = {arrived.positions, to_size(count)};
      frame.velocities = {arrived.velocities, to_size(count)};
      frame.images = {arrived.images, to_size(count)};
      return frame;
    };
  }

 private:
  using Route = FrameRoute<Space>;

  struct Slot {
    Slot(const Space& space, Index bytes) : host(space, bytes) {}

    typename Route::Destination host;
    std::atomic<bool> is_leased = false;  ///< cleared by the thread that has written the frame
  };

  /// Returns a slot, which is free again once all copies of the pointer are gone.
  std::shared_ptr<Slot> lease(const Space& space, Index bytes) {
    std::size_t k = 0;
    while (k < slots_.size() && slots_[k]->is_leased) ++k;
    if (k == slots_.size()) slots_.push_back(std::make_shared<Slot>(space, bytes));
    slots_[k]->is_leased = true;
    return {slots_[k].get(), [owner = slots_[k]](Slot* /*slot*/) { owner->is_leased = false; }};
  }

  std::unique_ptr<Route> route_;
  std::vector<std::shared_ptr<Slot>> slots_;
};

}  // namespace ergodyn::detail::pair_forces
