// Saves a model's state to an HDF5 group, and loads it back. Checkpoints use this, and so can a
// program that keeps its own HDF5 file. Each Archive entry becomes one dataset. Needs the target
// ergodyn::hdf5.
#pragma once

#include <ergodyn/io/detail/hdf5.hpp>
#include <ergodyn/run/model.hpp>

#include <exception>

namespace ergodyn {
namespace detail {

/// The Archive that saves to or loads from HDF5. Only rank 0 touches the file, so parallel HDF5 is
/// not needed; the other ranks' parts are sent through it piece by piece.
class Hdf5Archive final : public Archive {
 public:
  enum class Mode { save, load };

  Hdf5Archive(hid_t group, Mode mode, Communicator ranks)
      : Archive(std::move(ranks)), group_(group), mode_(mode) {}

  bool loading() const override { return mode_ == Mode::load; }

 private:
  using Shape = hdf5::Dataset::Shape;

  /// Creates an entry's dataset; or, when loading, opens it and checks its shape.
  hdf5::Dataset dataset(const Entry& entry, const Shape& shape, bool any_extent = false) const {
    const hid_t type = hdf5::native_type(entry.kind, entry.width);
    if (!loading()) return hdf5::Dataset::create(group_, entry.name, type, shape);
    hdf5::Dataset found = hdf5::Dataset::open(group_, entry.name, type);
    require(any_extent ? found.shape().size() == shape.size() : found.shape() == shape,
            "the saved '", entry.name, "' is ", join(found.shape(), " x "), ", and the model's is ",
            join(shape, " x "));
    return found;
  }

  void replicated(const Entry& entry, Index count, const Resize& resize) override {
    std::string bytes;
    ranks().on_root([&] {
      hdf5::Dataset data =
          dataset(entry, {to_size(std::max<Index>(count, 0))}, count == any_length);
      bytes.resize(loading() ? data.shape()[0] * entry.width : 0);
      if (data.shape()[0] > 0) loading() ? data.read(bytes.data()) : data.write(resize(count));
      data.close();
    });
    if (!loading()) return;
    bytes = ranks().broadcast(std::move(bytes));
    void* const numbers = resize(static_cast<Index>(bytes.size() / entry.width));
    if (!bytes.empty()) std::memcpy(numbers, bytes.data(), bytes.size());
  }

  void table(const Entry& entry, const Part& mine, const Stage& stage) override {
    hdf5::Dataset data;
    ranks().on_root([&] {
      data =
          dataset(entry, mine.rank > 0 ? Shape(mine.shape.values, mine.shape.values + mine.rank)
                                       : Shape{to_size(mine.extent[3]), to_size(mine.columns())});
    });

    // After a failure the messages go on, so that no rank is left waiting; then all of them throw.
    std::exception_ptr failure;
    const std::vector<Part> parts = ranks().all_gather(mine);
    std::vector<std::uint64_t> piece;
    for (int owner = 0; owner < ranks().size(); ++owner) {
      if (owner != ranks().rank() && !ranks().is_root()) continue;
      for_each_piece(parts[to_size(owner)], [&](Range local) {
        piece.resize(to_size(local.count));
        const auto in_model = [&] { stage(local, piece.data()); };
        const auto in_file = [&] {
          for_each_run(parts[to_size(owner)], local, [&](Index at, Range run) {
            char* const first = reinterpret_cast<char*>(piece.data()) + to_size(at) * entry.width;
            try {
              if (!failure) data.transfer(!loading(), run, first);
            } catch (const std::exception&) {
              failure = std::current_exception();
            }
          });
        };
        const std::size_t bytes = to_size(local.count) * entry.width;
        const int from = loading() ? 0 : owner;
        const int to = loading() ? owner : 0;
        if (ranks().rank() == from) {
          loading() ? in_file() : in_model();
          if (from != to) ranks().send(piece.data(), bytes, to);
        }
        if (ranks().rank() == to) {
          if (from != to) ranks().receive(piece.data(), bytes, from);
          loading() ? in_model() : in_file();
        }
      });
    }
    ranks().on_root([&] {
      if (failure) std::rethrow_exception(failure);
      data.close();
    });
  }

  hdf5::Quiet quiet_;
  hid_t group_;
  Mode mode_;
};

}  // namespace detail

/// Writes the model's state into an open HDF5 group or file of the caller's.
///
/// It is collective over the model's ranks, of which only rank 0's `group` is used, and it waits
/// for the device. Throws a RunError if writing fails.
template <Runnable M>
void save_state(M& model, hid_t group) {
  detail::Hdf5Archive archive(group, detail::Hdf5Archive::Mode::save, model.describe().ranks);
  model.serialize(archive);
}

/// Reads what save_state wrote into a model of the same size and precision. The backend, layout and
/// number of ranks may differ.
///
/// It is collective, like save_state. Throws an InputError if the saved state does not fit the
/// model.
template <Runnable M>
void load_state(M& model, hid_t group) {
  detail::Hdf5Archive archive(group, detail::Hdf5Archive::Mode::load, model.describe().ranks);
  model.serialize(archive);
}

}  // namespace ergodyn
