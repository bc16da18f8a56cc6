// The files of a star cluster: reading its initial conditions, writing snapshots of its stars, and
// a wrapper that writes events and snapshots during a run. The formats are described under "Files"
// in docs/models/cluster.md. This header needs the target ergodyn::hdf5.
#pragma once

#include <ergodyn/io/detail/file.hpp>
#include <ergodyn/io/write_queue.hpp>
#include <ergodyn/models/cluster/detail/star_files.hpp>
#include <ergodyn/models/cluster/event.hpp>
#include <ergodyn/run/detail/series.hpp>
#include <ergodyn/run/model_wrapper.hpp>

#include <memory>

namespace ergodyn {

/// The units of a text table of stars.
enum class StarUnits {
  nbody,  ///< any in which G = 1
  astro,  ///< solar masses, parsecs and km/s
};

/// Reads stars from a text table, an HDF5 file from COSMIC, or a snapshot; the contents tell which.
///
/// Masses and lengths stay in the file's units, and velocities are converted so that G = 1. Throws
/// an InputError if the file cannot be read, or if `units` is `astro` for an HDF5 file. The stars'
/// values are not checked here, but by StarList::validate.
inline StarList read_stars(const std::filesystem::path& path, StarUnits units = StarUnits::nbody) {
  const detail::hdf5::Quiet quiet;
  if (!std::filesystem::is_regular_file(path) || H5Fis_hdf5(path.c_str()) <= 0) {
    constexpr double astro_g = 4.300917e-3;  // G, in pc (km/s)² per solar mass
    return detail::cluster::read_star_table(path, units == StarUnits::astro ? astro_g : 1);
  }
  require(units == StarUnits::nbody, path.string(),
          ": an HDF5 file always has G = 1; units applies only to text tables");
  try {
    const detail::hdf5::Handle file = detail::hdf5::open_file(path);
    return detail::cluster::contains(file.id(), "second_mass")
               ? detail::cluster::read_snapshot(file.id())
               : detail::cluster::read_cosmic(file.id());
  } catch (const std::exception& error) {
    throw InputError(concat(path.string(), ": ", error.what()));
  }
}

/// Writes a snapshot that `read_stars` can read: an HDF5 file with a dataset for each property of
/// the objects, and `time` as a label. An existing file is replaced only once the new one is
/// complete. Throws if the file cannot be written.
inline void write_stars(const std::filesystem::path& path, const StarList& list, double time = 0) {
  namespace hdf5 = detail::hdf5;
  const hdf5::Quiet quiet;
  detail::replace_file(path, [&](const std::filesystem::path& temporary) {
    hdf5::Handle file = hdf5::create_file(temporary);
    const auto write = [&](const std::string& name, hid_t type, const hdf5::Dataset::Shape& shape,
                           const void* values) {
      auto data = hdf5::Dataset::create(file.id(), name, type, shape);
      if (values != nullptr) data.write(values);
      data.close();
    };
    write("time", H5T_NATIVE_DOUBLE, {}, &time);
    if (list.tidal_radius) write("tidal_radius", H5T_NATIVE_DOUBLE, {}, &*list.tidal_radius);
    detail::cluster::for_each_snapshot_column([&](const std::string& name, const auto& member) {
      using T = std::remove_cvref_t<decltype(*member(list.objects[0]))>;
      std::vector<T> values;
      values.reserve(list.objects.size());
      for (const ClusterObject& object : list.objects) values.push_back(*member(object));
      write(name, std::same_as<T, Index> ? H5T_NATIVE_INT64 : H5T_NATIVE_DOUBLE,
            hdf5::Dataset::Shape(1, values.size()), values.data());
    });
    file.close();
  });
}

/// Wraps a Cluster so that, under `run` or `scan`, it writes events.csv and snapshots/STEP.h5 into
/// the run's folder. Events need ClusterParameters::log_events. A resumed run ends with the same
/// events.csv as an unbroken one. Snapshots are written by a WriteQueue, while the cluster goes on.
/// @tparam Model deduced: the wrapper owns a cluster given as an rvalue, and refers to an lvalue
template <class Model>
class RecordedCluster : public ModelWrapper<Model> {
 public:
  /// Takes a snapshot every `snapshot_every` steps and at the end, or none if that is 0. Throws an
  /// InputError if it is negative.
  RecordedCluster(Model&& cluster, Index snapshot_every)
      : ModelWrapper<Model>(std::forward<Model>(cluster)),
        snapshot_every_(snapshot_every),
        description_(added_to(this->model().describe(), snapshot_every)) {}

  /// Returns a cluster's description with the wrapper's setting and files added, as `describe`
  /// would give it. A driver uses this to check a run before it builds the model.
  static Description added_to(Description description, Index snapshot_every) {
    require(snapshot_every >= 0, "the steps between snapshots must not be negative");
    description.settings.emplace_back("snapshot_every", snapshot_every);
    description.files = [snapshot_every](Index /*steps*/) {
      return snapshot_every > 0 ? std::vector<std::string>{events_file, "snapshots/*.h5"}
                                : std::vector<std::string>{events_file};
    };
    return description;
  }

  /// The cluster's description, with the wrapper's setting and files.
  const Description& describe() const { return description_; }

  /// Opens events.csv; `run` calls this. On resuming, the file is cut back to its length at the
  /// checkpoint, and an InputError is thrown if it has been changed.
  void open(const RunOptions& options) {
    ModelWrapper<Model>::open(options);
    const WriteQueue::Scope writing;
    writes_ = WriteQueue();
    folder_ = options.out;
    last_step_ = options.steps;
    if (saved_length_ > 0)
      detail::SeriesFile::require_intact(folder_ / events_file, saved_length_, saved_tail_);
    events_ = std::make_unique<detail::SeriesFile>(folder_ / events_file, saved_length_);
    if (saved_length_ == 0) {
      for (const char* name :
           {"time", "event", "outcome", "radius", "star_1", "star_2", "star_3", "star_4",
            "binary_1", "binary_2", "semi_major_axis", "eccentricity", "energy"})
        events_->rows() << name;
      events_->rows().end_row();
    }
    snapshot_if_due();
  }

  /// Advances the cluster, and writes its events and snapshots. Throws an InputError before `open`,
  /// and a RunError if a file could not be written.
  void advance(Index steps) {
    require(steps >= 0, "steps is ", steps, "; it must not be negative");
    require(events_ != nullptr, "a recorded model needs a run with a folder");
    {
      const WriteQueue::Scope writing;
      for (Index k = 0; k < steps && !this->ended_at(); ++k) {
        this->model().advance(1);
        for (const ClusterEvent& event : this->model().take_events()) write_event(event);
        events_->flush_if_due();
        snapshot_if_due();
      }
    }
    writes_.check();
  }

  /// Saves, loads or hashes the cluster, together with the present length of events.csv. Saving
  /// first waits until the snapshots are on the disk.
  void serialize(Archive& archive) {
    if (!archive.loading()) writes_.wait();
    if (events_ && !archive.loading()) std::tie(saved_length_, saved_tail_) = events_->sync();
    archive.value("events_length", saved_length_);
    archive.value("events_tail", saved_tail_);
    this->model().serialize(archive);
  }

 private:
  static constexpr const char* events_file = "events.csv";
  static constexpr std::size_t step_digits = 8;

  void write_event(const ClusterEvent& event) {
    Csv& row = events_->rows();
    row << event.time << ClusterEvent::names[event.kind]
        << (event.is_encounter() ? outcome_names[static_cast<std::size_t>(event.outcome)] : "")
        << event.radius;
    for (const Index star : event.stars.values) star >= 0 ? row << star : row << "";
    const StarSystem& binary = event.binary;
    if (binary.is_binary()) {
      row << binary.first.id << binary.second.id << binary.semi_major_axis << binary.eccentricity;
    } else {
      for (int k = 0; k < 4; ++k) row << "";
    }
    (row << event.energy).end_row();
  }

  void snapshot_if_due() {
    const Index step = this->model().step();
    if (snapshot_every_ == 0 ||
        (step % snapshot_every_ != 0 && step != last_step_ && !this->ended_at()))
      return;
    std::string name = concat(step);
    if (name.size() < step_digits) name = std::string(step_digits - name.size(), '0') + name;
    StarList stars = this->model().stars();
    const auto bytes = static_cast<Index>(stars.objects.size() * sizeof(ClusterObject));
    writes_.submit({bytes, [path = folder_ / "snapshots" / (name + ".h5"), stars = std::move(stars),
                            time = this->model().time()] { write_stars(path, stars, time); }});
  }

  Index snapshot_every_;
  Description description_;
  std::filesystem::path folder_;
  Index last_step_ = 0;
  std::unique_ptr<detail::SeriesFile> events_;
  Index saved_length_ = 0;        ///< of events.csv at the last checkpoint, in bytes
  std::uint64_t saved_tail_ = 0;  ///< a hash of the end of the file at that length
  WriteQueue writes_;             ///< of the snapshots
};

/// Deduces a reference for an lvalue cluster, and a value for an rvalue.
template <class Model>
RecordedCluster(Model&&, Index) -> RecordedCluster<Model>;

}  // namespace ergodyn
