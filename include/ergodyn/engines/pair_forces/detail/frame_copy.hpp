// Copies the state of the atoms to the host without waiting for it, for a trajectory's frames.
//
// One kernel orders the atoms by number. On a CPU it writes straight to the host's buffer. On a GPU
// it writes to device memory, since scattered writes over PCIe are slow, and a copy engine then
// moves that to pinned memory while the next steps run.
#pragma once

#include <ergodyn/core/cuda/side_stream.hpp>
#include <ergodyn/engines/pair_forces/detail/storage.hpp>
#include <ergodyn/engines/pair_forces/frame.hpp>
#include <ergodyn/primitives/detail/mailbox.hpp>

#include <optional>

namespace ergodyn::detail::pair_forces {

/// The arrays of a frame, which lie one after another in a block of memory. Rows are by number.
struct PackedFrame {
  Vector3* positions;
  Vector3* velocities;
  Array<int, 3>* images;
  int* invalid_atoms;  ///< counts those with a value that is not finite, or out of range

  static Index bytes(Index count) {
    return count * AtomsFrame::bytes_per_atom + Index{sizeof(int)};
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

/// The way from the kernel to a mailbox. In the portable form, the kernel fills the mailbox itself.
template <class Space>
class FrameRoute {
 public:
  FrameRoute(const Space& /*space*/, Index /*bytes*/) {}

  /// Returns the memory that the kernel must fill for a frame to reach `to`.
  void* begin(Mailbox<Space>& to) { return to.data(); }
  /// Says that the kernel has been queued.
  void end(Mailbox<Space>& to) { to.close(); }
};

#ifdef KOKKOS_ENABLE_CUDA
template <>
class FrameRoute<Kokkos::Cuda> {
 public:
  FrameRoute(const Kokkos::Cuda& space, Index bytes)
      : space_(space), staging_(allocate<char>(space, frame_label, bytes)) {
    if (bytes >= min_bytes_for_own_stream) side_.emplace(space, frame_label);
  }

  void* begin(Mailbox<Kokkos::Cuda>& /*to*/) {
    // The kernel must not overwrite a frame that is still being copied.
    if (side_) side_->join();
    return staging_.data();
  }

  void end(Mailbox<Kokkos::Cuda>& to) {
    if (side_) side_->fork();
    const cuda::Launch launch(space_, frame_label);
    cudaStream_t stream = side_ ? side_->stream() : launch.stream();
    launch(cudaMemcpyAsync(to.data(), staging_.data(), staging_.size(), cudaMemcpyDeviceToHost,
                           stream));
    to.close(stream);
  }

 private:
  /// A smaller frame is copied on the instance's stream, so that a batch has no stream per system.
  static constexpr Index min_bytes_for_own_stream = Index{1} << 20;

  Kokkos::Cuda space_;
  Buffer<char, Kokkos::Cuda> staging_;
  std::optional<cuda::SideStream> side_;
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
    if (!route_) route_ = std::make_unique<FrameRoute<Space>>(space, bytes);
    const std::shared_ptr<Mailbox<Space>> mailbox = mailboxes_.take(space, bytes);
    const PackedFrame packed = PackedFrame::at(route_->begin(*mailbox), count);
    fill(space, packed.invalid_atoms, 1, 0);
    for_each(space, frame_label, count, GatherFrame{atoms, images, header.box, packed});
    route_->end(*mailbox);
    return [mailbox, bytes, count, header] {
      const PackedFrame arrived =
          PackedFrame::at(const_cast<char*>(mailbox->template collect<char>(bytes).data()), count);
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
  std::unique_ptr<FrameRoute<Space>> route_;
  Mailboxes<Space> mailboxes_;
};

}  // namespace ergodyn::detail::pair_forces
