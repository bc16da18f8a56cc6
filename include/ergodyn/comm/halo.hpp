// Halo exchange on a Cartesian decomposition, in two halves, so that work on the
// interior can go between them.
#pragma once

#include <ergodyn/comm/cartesian.hpp>
#include <ergodyn/comm/detail/message_buffer.hpp>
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
    // A message has under 2³¹ bytes, and a GPU divides 32 bits far more quickly.
    const auto cells = static_cast<unsigned>(face.cells());
    const auto number = static_cast<unsigned>(i);
    T& cell = grids.data[number / cells * grids.pitch +
                         whole.number_of(face.at(number % cells)) * grids.stride];
    packs ? message[i] = cell : cell = message[i];
  }
};

}  // namespace detail

/// What a halo fills: the ghosts that lie outside a rank's box along up to this many axes.
enum class Reach { faces = 1, edges = 2, corners = most_axes };

/// For grids that hold the cells of `owned`, and `depth` layers of ghosts at both ends of each axis
/// that is cut. Every rank makes the same calls.
template <class T, ExecutionSpace Space>
class Halo {
 public:
  Halo(const Space& space, const Cartesian& grid, const Box& owned, int depth,
       Index most_components = 1, Reach reach = Reach::faces)
      : space_(space),
        ranks_(grid.ranks()),
        owned_(owned),
        whole_(owned),
        most_components_(most_components) {
    Box around{{}, {1, 1, 1, 1}};  // the steps to the neighbours
    for (int axis = 0; axis < most_axes; ++axis) {
      if (grid.parts(axis) == 1) continue;
      ranks_.agree([&] { require_within("the depth of a halo", depth, 1, owned.size[axis]); });
      whole_ = whole_.along(axis, owned.begin[axis] - depth, owned.size[axis] + 2 * depth);
      around = around.along(axis, -1, 3);
    }
    for (Index n = 0; n < around.cells(); ++n) {
      const Coordinates steps = around.at(n);
      Box sent = owned;
      Box ghosts = owned;
      int outside = 0;
      for (int axis = 0; axis < most_axes; ++axis) {
        if (steps[axis] == 0) continue;
        const int first = owned.begin[axis] + (steps[axis] < 0 ? 0 : owned.size[axis] - depth);
        sent = sent.along(axis, first, depth);
        ghosts = ghosts.along(axis, first + steps[axis] * depth, depth);
        ++outside;
      }
      if (outside == 0 || outside > static_cast<int>(reach)) continue;
      const Index count = sent.cells() * most_components;
      ranks_.agree([&] {
        require(count * Index{sizeof(T)} < Index{1} << 31, "a halo's face has ", count,
                " numbers, and a message at most 2 GB; use more ranks");
      });
      faces_.push_back(
          {grid.neighbour(steps), sent, ghosts, {space, ranks_, count}, {space, ranks_, count}});
    }
  }

  // A copy would share the buffers. This also keeps whatever holds a Halo from being copied.
  Halo(const Halo&) = delete;
  Halo& operator=(const Halo&) = delete;
  Halo(Halo&&) noexcept = default;
  Halo& operator=(Halo&&) noexcept = default;
  ~Halo() = default;

  /// The cells of a grid, with its ghosts.
  const Box& whole() const { return whole_; }

  /// Sends the outer cells, once the instance's work so far is done.
  void start(const Components<T>& grids) { start(grids, whole_); }

  /// For grids that are `stored` in a larger box.
  void start(const Components<T>& grids, const Box& stored) {
    if (faces_.empty()) return;
    require_within<Index>("the components of a halo", grids.count, 1, most_components_);
    grids_ = grids;
    stored_ = stored;
    for (const Face& face : faces_) copy("ergodyn::halo::pack", face.sent, face.out.data(), true);
    detail::wait_for(space_);
    // Two ranks may share several faces, so a message is tagged with the face that sent it. The
    // list of faces is its own mirror image.
    const int last = static_cast<int>(faces_.size()) - 1;
    for (int f = 0; f < std::ssize(faces_); ++f) {
      const Face& face = faces_[to_size(f)];
      const std::size_t bytes = to_size(face.sent.cells() * grids.count) * sizeof(T);
      ranks_.post_receive(face.in.data(), bytes, face.rank, last - f, pending_);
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

  /// Calls `work(box)` on boxes that tile this rank's cells: first on a rim that is `thickness`
  /// deep, at least the halo's depth, and then on the interior while the rim travels.
  template <class Work>
  void overlap(const Components<T>& grids, int thickness, const Work& work) {
    Box rest = owned_;
    for (int axis = most_axes - 1; axis >= 0; --axis) {
      if (whole_.size[axis] == owned_.size[axis]) continue;
      const int first = rest.begin[axis];
      const int size = rest.size[axis];
      const int low = std::min(thickness, (size + 1) / 2);
      const int high = std::min(thickness, size - low);
      for (const Box& box :
           {rest.along(axis, first, low), rest.along(axis, first + size - high, high)}) {
        if (box.cells() > 0) work(box);
      }
      rest = rest.along(axis, first + low, size - low - high);
    }
    start(grids);
    if (rest.cells() > 0) work(rest);
    finish();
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
             detail::CopyFace<T>{grids_, stored_, box, message, packs});
  }

  Space space_;
  Communicator ranks_;
  Box owned_;
  Box whole_;
  Index most_components_;
  std::vector<Face> faces_;
  Components<T> grids_{};
  Box stored_{};
  PendingMessages pending_;
};

}  // namespace ergodyn
