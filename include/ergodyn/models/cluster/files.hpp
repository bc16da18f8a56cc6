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
/// Masses and lengths stay in the file's units, and velocities are converted so that G = 1. The
/// list has `units` if the file has a physical scale. Throws
/// an InputError if the file cannot be read, or if `units` is `astro` for an HDF5 file. The stars'
/// values are not checked here, but by StarList::validate.
inline StarList read_stars(const std::filesystem::path& path, StarUnits units = StarUnits::nbody) {
  const detail::hdf5::Quiet quiet;
  if (!std::filesystem::is_regular_file(path) || H5Fis_hdf5(path.c_str()) <= 0) {
    if (units == StarUnits::nbody) return detail::cluster::read_star_table(path, 1);
    StarList list = detail::cluster::read_star_table(path, ClusterUnits::gravity);
    list.units = ClusterUnits{1, 1};
    return list;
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
/// the objects, any units, and `time` and any `time_myr` as labels. An existing file is replaced
/// only once the new one is complete. Throws if the file cannot be written.
inline void write_stars(const std::filesystem::path& path, const StarList& list, double time = 0,
                        std::optional<double> time_myr = {}) {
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
    if (time_myr) write("time_myr", H5T_NATIVE_DOUBLE, {}, &*time_myr);
    if (list.metallicity) write("metallicity", H5T_NATIVE_DOUBLE, {}, &*list.metallicity);
    if (list.units) {
      const double speed = list.units->speed();
      write("mass_unit_msun", H5T_NATIVE_DOUBLE, {}, &list.units->mass);
      write("length_unit_pc", H5T_NATIVE_DOUBLE, {}, &list.units->length);
      write("speed_unit_km_s", H5T_NATIVE_DOUBLE, {}, &speed);
    }
    detail::cluster::for_each_snapshot_column(
        list.has_evolved(), [&](const std::string& name, const auto& member) {
          using T = std::remove_cvref_t<decltype(*member(list.objects[0]))>;
          std::vector<T> values;
          values.reserve(list.objects.size());
          for (const ClusterObject& object : list.objects) values.push_back(*member(object));
          write(name,
                std::same_as<T, Index> ? H5T_NATIVE_INT64
                : std::is_enum_v<T>    ? H5T_NATIVE_INT
                                       : H5T_NATIVE_DOUBLE,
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
  /// Takes a snapshot every `snapshot_every` steps and at the end, unless that is 0, and after the
  /// first step that reaches each of the times `snapshot_at`. Throws the InputError of `added_to`,
  /// and one for a time in Myr if the cluster has no physical units.
  RecordedCluster(Model&& cluster, Index snapshot_every, std::vector<ClusterTime> snapshot_at = {})
      : ModelWrapper<Model>(std::forward<Model>(cluster)),
        snapshot_every_(snapshot_every),
        snapshot_at_(std::move(snapshot_at)),
        description_(added_to(this->model().describe(), snapshot_every, snapshot_at_)) {
    for (const ClusterTime& time : snapshot_at_)
      require(!time.in_myr || this->model().units(),
              "a snapshot's time in Myr needs physical units");
  }

  /// Returns a cluster's description with the wrapper's settings and files added, as `describe`
  /// would give it. A driver uses this to check a run before it builds the model. Throws an
  /// InputError if `snapshot_every` is negative.
  static Description added_to(Description description, Index snapshot_every,
                              const std::vector<ClusterTime>& snapshot_at = {}) {
    require(snapshot_every >= 0, "the steps between snapshots must not be negative");
    description.settings.emplace_back("snapshot_every", snapshot_every);
    std::vector<std::string> times;
    times.reserve(snapshot_at.size());
    for (const ClusterTime& time : snapshot_at)
      times.push_back(concat(time.value, time.in_myr ? "Myr" : ""));
    if (!times.empty()) description.settings.emplace_back("snapshot_at", join(times, ","));
    description.files = [any = snapshot_every > 0 || !times.empty()](Index /*steps*/) {
      return any ? std::vector<std::string>{events_file, "snapshots/*.h5"}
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
      for (const char* name : stellar_columns) {
        if (this->model().has_stellar_model()) events_->rows() << name;
      }
      events_->rows().end_row();
    }
    snapshot_if_due(this->model().step() == 0 ? 0 : times_reached());
  }

  /// Advances the cluster, and writes its events and snapshots. Throws an InputError before `open`,
  /// and a RunError if a file could not be written.
  void advance(Index steps) {
    require(steps >= 0, "steps is ", steps, "; it must not be negative");
    require(events_ != nullptr, "a recorded model needs a run with a folder");
    {
      const WriteQueue::Scope writing;
      for (Index k = 0; k < steps && !this->ended_at(); ++k) {
        const Index reached = times_reached();
        this->model().advance(1);
        for (const ClusterEvent& event : this->model().take_events()) write_event(event);
        events_->flush_if_due();
        snapshot_if_due(reached);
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
  static constexpr std::array<const char*, 9> stellar_columns{
      "time_myr",     "escaped",           "type_1",   "mass_1_msun", "type_2", "mass_2_msun",
      "product_type", "product_mass_msun", "kick_km_s"};

  void write_event(const ClusterEvent& event) {
    Csv& row = events_->rows();
    row << event.time << ClusterEvent::names[event.kind]
        << (event.is_encounter() ? outcome_names[static_cast<std::size_t>(event.outcome)]
            : event.is_stellar()
                ? stellar_outcome_names[static_cast<std::size_t>(event.stellar.outcome)]
                : "")
        << event.radius;
    for (const Index star : event.stars.values) star >= 0 ? row << star : row << "";
    const StarSystem& binary = event.binary;
    if (binary.is_binary()) {
      row << binary.first.id << binary.second.id << binary.semi_major_axis << binary.eccentricity;
    } else {
      for (int k = 0; k < 4; ++k) row << "";
    }
    event.is_stellar() ? row << "" : row << event.energy;
    if (this->model().has_stellar_model()) write_stellar_columns(event);
    row.end_row();
  }

  void write_stellar_columns(const ClusterEvent& event) {
    Csv& row = events_->rows();
    const StellarChange& change = event.stellar;
    if (event.is_stellar()) {
      row << change.time << Index{change.escaped ? 1 : 0};
    } else {
      row << this->model().time_myr() << "";
    }
    for (int k = 0; k < 3; ++k) {
      if (change.masses[k] > 0 || (k == 2 && event.is_stellar())) {
        row << stellar_type_names[static_cast<std::size_t>(change.types[k])] << change.masses[k];
      } else {
        row << ""
            << "";
      }
    }
    event.is_stellar() ? row << change.kick : row << "";
  }

  /// How many of the snapshots' times the cluster has reached.
  Index times_reached() const {
    return std::count_if(snapshot_at_.begin(), snapshot_at_.end(), [&](const ClusterTime& time) {
      return (time.in_myr ? this->model().time_myr() : this->model().time()) >= time.value;
    });
  }

  /// `reached_before` is `times_reached()` before the last step.
  void snapshot_if_due(Index reached_before) {
    const Index step = this->model().step();
    const bool regular = snapshot_every_ > 0 &&
                         (step % snapshot_every_ == 0 || step == last_step_ || this->ended_at());
    if (!regular && times_reached() == reached_before) return;
    std::string name = concat(step);
    if (name.size() < step_digits) name = std::string(step_digits - name.size(), '0') + name;
    StarList stars = this->model().stars();
    const auto bytes = static_cast<Index>(stars.objects.size() * sizeof(ClusterObject));
    const auto time_myr = stars.units ? std::optional(this->model().time_myr()) : std::nullopt;
    writes_.submit({bytes, [path = folder_ / "snapshots" / (name + ".h5"), stars = std::move(stars),
                            time = this->model().time(),
                            time_myr] { write_stars(path, stars, time, time_myr); }});
  }

  Index snapshot_every_;
  std::vector<ClusterTime> snapshot_at_;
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
RecordedCluster(Model&&, Index, std::vector<ClusterTime> = {}) -> RecordedCluster<Model>;

}  // namespace ergodyn
