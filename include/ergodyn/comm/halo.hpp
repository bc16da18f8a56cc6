// Halo exchange across the faces of a Cartesian decomposition, in two halves, so that work on the
// interior can go between them.
#pragma once

#include <ergodyn/comm/cartesian.hpp>
#include <ergodyn/comm/message_buffer.hpp>
#include <ergodyn/primitives/for_each.hpp>

#include <vector>

namespace ergodyn {

/// Several grids of one shape. Cell c of component k is `data[k * pitch + c * stride]`.
template <class T>
struct Components {
  T* data;
  Index count = 1;
  Index pitch = 0;
  Index stride = 1;
};

namespace detail {

template <class T>
struct CopyFace {
  Components<T> grids;
  Box whole;
  Box face;
  T* message;
  bool packs;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Index cells = face.cells();
    T& cell =
        grids.data[i / cells * grids.pitch + whole.number_of(face.at(i % cells)) * grids.stride];
    packs ? message[i] = cell : cell = message[i];
  }
};

}  // namespace detail

/// For grids that hold the cells of `owned`, and `depth` layers of ghosts at both ends of each axis
/// that is cut. Edges and corners are not filled. Every rank makes the same calls.
template <class T, ExecutionSpace Space>
class Halo {
 public:
  Halo(const Space& space, const Cartesian& grid, const Box& owned, int depth,
       Index most_components = 1)
      : space_(space), ranks_(grid.ranks()), whole_(owned), most_components_(most_components) {
    for (int axis = 0; axis < most_axes; ++axis) {
      if (grid.parts(axis) == 1) continue;
      const int first = owned.begin[axis];
      const int end = first + owned.size[axis];
      ranks_.agree([&] { require_within("the depth of a halo", depth, 1, end - first); });
      whole_ = whole_.along(axis, first - depth, end - first + 2 * depth);
      const auto add = [&](int step, int sent, int ghosts) {
        const Box face = owned.along(axis, sent, depth);
        const Index count = face.cells() * most_components;
        faces_.push_back({grid.neighbour(axis, step),
                          face,
                          owned.along(axis, ghosts, depth),
                          {space, ranks_, count},
                          {space, ranks_, count}});
      };
      add(-1, first, first - depth);
      add(1, end - depth, end);
    }
  }

  /// The cells of a grid, with its ghosts.
  const Box& whole() const { return whole_; }

  /// Sends the outer cells, once the instance's work so far is done.
  void start(const Components<T>& grids) {
    if (faces_.empty()) return;
    require_within<Index>("the components of a halo", grids.count, 1, most_components_);
    grids_ = grids;
    for (const Face& face : faces_) copy("ergodyn::halo::pack", face.sent, face.out.data(), true);
    detail::wait_for(space_);
    // Two ranks may share both faces of an axis, so a message is tagged with the face that sent it.
    for (int f = 0; f < std::ssize(faces_); ++f) {
      const Face& face = faces_[detail::to_size(f)];
      const std::size_t bytes = detail::to_size(face.sent.cells() * grids.count) * sizeof(T);
      ranks_.post_receive(face.in.data(), bytes, face.rank, f ^ 1, pending_);
      ranks_.post_send(face.out.data(), bytes, face.rank, f, pending_);
    }
  }

  /// Waits for the messages, and queues the filling of the ghosts.
  void finish() {
    if (faces_.empty()) return;
    ranks_.wait(pending_);
    for (const Face& face : faces_)
      copy("ergodyn::halo::unpack", face.ghosts, face.in.data(), false);
  }

 private:
  struct Face {
    int rank;
    Box sent;
    Box ghosts;
    detail::MessageBuffer<T> out;
    detail::MessageBuffer<T> in;
  };

  void copy(const char* label, const Box& box, T* message, bool packs) const {
    for_each(space_, label, box.cells() * grids_.count,
             detail::CopyFace<T>{grids_, whole_, box, message, packs});
  }

  Space space_;
  Communicator ranks_;
  Box whole_;
  Index most_components_;
  std::vector<Face> faces_;
  Components<T> grids_{};
  PendingMessages pending_;
};

}  // namespace ergodyn
