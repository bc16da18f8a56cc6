// Halo (ghost cell) exchange on a Cartesian domain decomposition.
//
// A kernel packs each boundary region into a buffer, nonblocking messages carry the buffers to the
// neighbouring ranks, and a kernel unpacks them into the ghost cells. The exchange is split into
// `start` and `finish`, so that work on the interior can overlap the communication.
#pragma once

#include <ergodyn/comm/cartesian.hpp>
#include <ergodyn/core/cuda/runtime.hpp>
#include <ergodyn/primitives/for_each.hpp>

#include <memory>

namespace ergodyn {

/// The arrays that a Halo exchanges together: `count` components on the same grid. Cell c of
/// component k is `data[k * pitch + c * stride]`. If each component has several `fields`, field f
/// lies `f * field_pitch` further on, and counts as a component toward the Halo's limit.
template <class T>
struct Components {
  T* data;                ///< the first cell of the first component, in the instance's memory
  Index count = 1;        ///< number of components
  Index pitch = 0;        ///< distance between components, in elements
  Index stride = 1;       ///< distance between consecutive cells, in elements
  int fields = 1;         ///< number of fields in each component
  Index field_pitch = 0;  ///< distance between fields, in elements
};

namespace detail {

/// Memory for one message, which both an instance's kernels and MPI can access. For a GPU it is
/// pinned host memory, or device memory if the user has chosen CUDA-aware MPI.
template <class T>
class MessageBuffer {
 public:
  template <class Space>
  MessageBuffer(const Space& space, const Communicator& /*ranks*/, Index count)
      : memory_(shared_pointer_to(allocate<T>(space, label, count))) {}

#ifdef KOKKOS_ENABLE_CUDA
  MessageBuffer(const Kokkos::Cuda& space, const Communicator& ranks, Index count) {
    if (!ranks.cuda_aware()) {
      memory_ = shared_pointer_to(Kokkos::View<T*, Kokkos::CudaHostPinnedSpace>(
          Kokkos::view_alloc(Kokkos::WithoutInitializing, std::string(label)), to_size(count)));
      return;
    }
    // Not a View: Kokkos 4.2 to 4.4 allocate with cudaMallocAsync, which an MPI may not accept.
    T* memory = nullptr;
    cuda::check(cudaSetDevice(space.cuda_device()), label);
    cuda::check(cudaMalloc(&memory, to_size(count) * sizeof(T)), label);
    memory_ = std::shared_ptr<T>(memory, cudaFree);
  }
#endif

  T* data() const { return memory_.get(); }

 private:
  static constexpr const char* label = "ergodyn::halo::buffer";

  /// Returns a pointer to the View's elements that keeps the View alive.
  template <class View>
  static std::shared_ptr<T> shared_pointer_to(const View& view) {
    return {std::make_shared<View>(view), view.data()};
  }

  std::shared_ptr<T> memory_;
};

/// Kernel that packs a region of every component into a message, or unpacks it. Work item i copies
/// element i of the message.
template <class T>
struct CopyFace {
  Components<T> grids;
  Box whole;  ///< the cells that `grids` stores
  Box face;   ///< the region to copy
  T* message;
  bool packs;  ///< true copies to the message, and false from it

  KOKKOS_FUNCTION void operator()(Index i) const {
    // A message has fewer than 2³¹ bytes, and a GPU divides 32-bit integers much faster.
    const auto cells = static_cast<unsigned>(face.cells());
    const auto number = static_cast<unsigned>(i);
    const auto fields = static_cast<unsigned>(grids.fields);
    const unsigned array = number / cells;
    T& cell = grids.data[array / fields * grids.pitch + array % fields * grids.field_pitch +
                         whole.number_of(face.at(number % cells)) * grids.stride];
    packs ? message[i] = cell : cell = message[i];
  }
};

}  // namespace detail

/// Which ghost cells a Halo fills. The value is the largest number of axes along which a filled
/// cell lies outside the rank's box.
enum class Reach {
  faces = 1,          ///< beyond the faces only, for stencils along the axes
  edges = 2,          ///< beyond the faces and the edges
  corners = max_axes  ///< all ghost cells
};

/// Exchanges the ghost cells of a periodic grid between neighbouring ranks.
///
/// Only the axes that the decomposition cuts have ghost cells. Along the other axes the caller
/// wraps indices itself, and on a single rank an exchange does nothing. The constructor, `start`,
/// `finish` and `overlap` are collective.
template <class T, ExecutionSpace Space>
class Halo {
 public:
  /// Allocates the message buffers. Throws an InputError if `depth` is out of range, or if a
  /// message would reach 2 GB.
  /// @param space the instance that runs the packing kernels
  /// @param grid the decomposition
  /// @param owned this rank's cells, usually `grid.mine()`
  /// @param depth layers of ghost cells, from 1 to the size of `owned` along each cut axis
  /// @param max_components the largest number of components in one exchange
  /// @param reach whether the ghost cells at edges and corners are filled too
  Halo(const Space& space, const Cartesian& grid, const Box& owned, int depth,
       Index max_components = 1, Reach reach = Reach::faces)
      : space_(space),
        ranks_(grid.ranks()),
        owned_(owned),
        whole_(owned),
        max_components_(max_components) {
    Box neighbour_steps{{}, {1, 1, 1, 1}};
    for (int axis = 0; axis < max_axes; ++axis) {
      if (grid.parts(axis) == 1) continue;
      ranks_.agree([&] { require_within("the depth of a halo", depth, 1, owned.size[axis]); });
      whole_ = whole_.along(axis, owned.begin[axis] - depth, owned.size[axis] + 2 * depth);
      neighbour_steps = neighbour_steps.along(axis, -1, 3);
    }
    for (Index n = 0; n < neighbour_steps.cells(); ++n) {
      const Coordinates steps = neighbour_steps.at(n);
      Box sent = owned;
      Box ghosts = owned;
      int axes_outside = 0;
      for (int axis = 0; axis < max_axes; ++axis) {
        if (steps[axis] == 0) continue;
        const int first = owned.begin[axis] + (steps[axis] < 0 ? 0 : owned.size[axis] - depth);
        sent = sent.along(axis, first, depth);
        ghosts = ghosts.along(axis, first + steps[axis] * depth, depth);
        ++axes_outside;
      }
      if (axes_outside == 0 || axes_outside > static_cast<int>(reach)) continue;
      const Index count = sent.cells() * max_components;
      ranks_.agree([&] {
        require(count * Index{sizeof(T)} < max_message_bytes, "a halo's face has ", count,
                " numbers, but a message can hold at most 2 GB; use more ranks");
      });
      faces_.push_back(
          {grid.neighbour(steps), sent, ghosts, {space, ranks_, count}, {space, ranks_, count}});
    }
  }

  /// Takes over another Halo's buffers. A Halo cannot be copied, since the copy would share them.
  Halo(Halo&&) noexcept = default;
  /// Takes over another Halo's buffers.
  Halo& operator=(Halo&&) noexcept = default;

  /// Returns the owned cells together with the ghost cells: the box that an array must store.
  const Box& whole() const { return whole_; }

  /// Packs and sends the boundary cells of arrays that store `whole()`. It waits for the instance's
  /// work so far, but not for the messages.
  void start(const Components<T>& grids) { start(grids, whole_); }

  /// Starts an exchange of arrays that store the box `stored`, which contains `whole()`.
  void start(const Components<T>& grids, const Box& stored) {
    if (faces_.empty()) return;
    require_within<Index>("the components of a halo", grids.count * grids.fields, 1,
                          max_components_);
    grids_ = grids;
    stored_ = stored;
    for (const Face& face : faces_) copy("ergodyn::halo::pack", face.sent, face.out.data(), true);
    detail::wait_for(space_);
    // Two ranks may share several faces, so a message is tagged with the number of the
    // face that sent it. The face opposite to face f is number `last − f`.
    const int last = static_cast<int>(faces_.size()) - 1;
    for (int f = 0; f < std::ssize(faces_); ++f) {
      const Face& face = faces_[to_size(f)];
      const std::size_t bytes = to_size(face.sent.cells() * grids.count * grids.fields) * sizeof(T);
      ranks_.post_receive(face.in.data(), bytes, face.rank, last - f, pending_);
      ranks_.post_send(face.out.data(), bytes, face.rank, f, pending_);
    }
  }

  /// Waits for the messages of `start`, and queues the kernels that fill the ghost cells.
  void finish() {
    if (faces_.empty()) return;
    ranks_.wait(pending_);
    for (const Face& face : faces_)
      copy("ergodyn::halo::unpack", face.ghosts, face.in.data(), false);
  }

  /// Updates this rank's cells and exchanges the new values, overlapping the two.
  ///
  /// It calls `work(box)` on boxes that cover each owned cell once: first on the boundary layers,
  /// then on the interior while the messages travel. `thickness` is the depth of those layers, and
  /// must be at least the halo's depth.
  template <class Work>
  void overlap(const Components<T>& grids, int thickness, const Work& work) {
    Box interior = owned_;
    for (int axis = max_axes - 1; axis >= 0; --axis) {
      if (whole_.size[axis] == owned_.size[axis]) continue;
      const int first = interior.begin[axis];
      const int size = interior.size[axis];
      const int low = std::min(thickness, (size + 1) / 2);
      const int high = std::min(thickness, size - low);
      for (const Box& box :
           {interior.along(axis, first, low), interior.along(axis, first + size - high, high)}) {
        if (box.cells() > 0) work(box);
      }
      interior = interior.along(axis, first + low, size - low - high);
    }
    start(grids);
    if (interior.cells() > 0) work(interior);
    finish();
  }

 private:
  static constexpr Index max_message_bytes = Index{1} << 31;  // MPI counts in an int

  /// The exchange with one neighbour, across a face, an edge or a corner.
  struct Face {
    int rank;
    Box sent;    ///< the owned cells that the neighbour needs
    Box ghosts;  ///< the ghost cells that the neighbour fills
    detail::MessageBuffer<T> out;
    detail::MessageBuffer<T> in;
  };

  void copy(const char* label, const Box& box, T* message, bool packs) const {
    for_each(space_, label, box.cells() * grids_.count * grids_.fields,
             detail::CopyFace<T>{grids_, stored_, box, message, packs});
  }

  Space space_;
  Communicator ranks_;
  Box owned_;
  Box whole_;
  Index max_components_;
  std::vector<Face> faces_;
  Components<T> grids_{};
  Box stored_{};
  PendingMessages pending_;
};

}  // namespace ergodyn
