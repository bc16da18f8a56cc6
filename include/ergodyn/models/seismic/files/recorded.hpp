// RecordedSeismic wraps a Seismic model so that `run` and `scan` also write its seismograms and
// snapshots into the run's folder, as the run proceeds. Link the target ergodyn::hdf5.
#pragma once

#include <ergodyn/io/write_fields.hpp>
#include <ergodyn/io/write_queue.hpp>
#include <ergodyn/models/seismic/detail/locations.hpp>
#include <ergodyn/models/seismic/detail/seismogram_writers.hpp>
#include <ergodyn/models/seismic/parameters.hpp>
#include <ergodyn/run/model_wrapper.hpp>

#include <set>

namespace ergodyn {
namespace detail::seismic {

/// The XDMF file that lists all snapshots, for ParaView.
inline constexpr const char* snapshot_index = "snapshots.xdmf";

/// The file of a snapshot, with a number of six digits.
inline std::string snapshot_file(Index number) {
  return "snapshots/" + concat(1000000 + number).substr(1) + ".h5";
}

/// The contents of the file that lists the snapshots.
struct SnapshotList {
  std::vector<Field::Axis> axes;
  Index last;   ///< the number of the last snapshot
  Index every;  ///< steps between snapshots
  double dt;

  void write_index(const std::filesystem::path& folder) const {
    std::string grids =
        "  <Grid Name='velocity' GridType='Collection' CollectionType='Temporal'>\n";
    for (Index k = 0; k <= last; ++k)
      grids +=
          concat("  <Grid Name='velocity'>\n   <Time Value='", static_cast<double>(k * every) * dt,
                 "'/>\n", xdmf_cells(axes, {"vx", "vy", "vz"}, snapshot_file(k)), "  </Grid>\n");
    write_xdmf(folder / snapshot_index, grids + "  </Grid>\n");
  }
};

}  // namespace detail::seismic

/// The files that a RecordedSeismic writes.
struct SeismicOutput {
  StationList stations{};  ///< the model's stations, in the same order, with their names
  /// By default CSV for up to 1000 stations, and HDF5 for more.
  std::optional<TraceFormat> format{};
  Index snapshot_every = 0;  ///< steps between snapshots, or 0 for none
  SnapshotGrid snapshots{};  ///< the points of each snapshot
  /// SourceFile::origin_time, if the sources come from a file.
  std::optional<double> origin_time{};
  /// The point at x = y = 0. With it, SAC headers and maps get latitudes and longitudes.
  std::optional<Geographic> reference{};
  /// The earthquake, for the times, distances and azimuths in SAC headers.
  std::optional<SeismicEvent> event{};
  /// Whether SAC's N and E are turned to true north and east, given a `reference`. If not, they are
  /// along x and y, and CMPAZ holds their azimuths.
  bool true_north = true;

  /// The names of the TraceFormat values, in their order, as flags and summaries spell them.
  static constexpr std::array<const char*, 3> format_names{"csv", "sac", "hdf5"};

  /// The format in use: `format`, or its default.
  TraceFormat chosen_format() const {
    return format.value_or(stations.names.size() > 1000 ? TraceFormat::hdf5 : TraceFormat::csv);
  }

  /// The files that a run of `steps` steps writes, relative to its folder. Throws an InputError if
  /// they would include over a million snapshots.
  std::vector<std::string> files(Index steps) const {
    using namespace detail::seismic;
    std::vector<std::string> names = seismogram_files(chosen_format(), stations.names);
    names.emplace_back(locations_file);
    if (snapshot_every == 0) return names;
    require(steps / snapshot_every < 1000000, "there would be over a million snapshots");
    for (Index k = 0; k <= steps / snapshot_every; ++k) names.push_back(snapshot_file(k));
    names.emplace_back(snapshot_index);
    return names;
  }

  /// Returns a model's description with this output's parameters and files added. Throws an
  /// InputError if a station's name is empty, too long or repeated, or if a snapshot is too large.
  Description added_to(Description model, const SeismicParameters& parameters) const {
    require(stations.names.size() == stations.positions.size(), "there are ", stations.names.size(),
            " names for ", stations.positions.size(), " stations");
    require(stations.sites.empty() || stations.sites.size() == stations.names.size(), "there are ",
            stations.sites.size(), " sites for ", stations.names.size(), " stations");
    std::set<std::string> seen;
    for (const std::string& name : stations.names) {
      require(!name.empty() && detail::seismic::file_stem(name).size() <= 240,
              "a station is called '", name.substr(0, 40),
              "'; a name needs 1 to 240 bytes, and a character that a file name cannot hold counts "
              "as 3");
      require(seen.insert(name).second, "two stations are called '", name, "'");
    }
    require(snapshot_every >= 0, "the steps between snapshots must not be negative");
    model.parameters.emplace_back("format",
                                  format_names[static_cast<std::size_t>(chosen_format())]);
    model.parameters.emplace_back("names_hash", hex(detail::hash_text(join(stations.names, "\n"))));
    if (chosen_format() == TraceFormat::sac) add_sac_to(model);
    if (origin_time) model.constants["origin_time"] += *origin_time;
    model.files = [output = std::make_shared<const SeismicOutput>(*this)](Index steps) {
      return output->files(steps);
    };
    if (snapshot_every == 0) return model;
    parameters.snapshot_shape(snapshots);
    model.parameters.emplace_back("snapshot_steps", snapshot_every);
    model.parameters.emplace_back("snapshot_spacing",
                                  snapshots.spacing.value_or(parameters.spacing));
    model.parameters.emplace_back("snapshot", snapshots.volume ? "volume" : "top");
    return model;
  }

 private:
  /// Records the rotation, so that a resumed run cannot change it, and warns of changed codes.
  void add_sac_to(Description& model) const {
    if (reference && true_north)
      model.parameters.emplace_back("true_north_from",
                                    concat(reference->latitude, ',', reference->longitude));
    const std::vector<std::string> codes = detail::seismic::sac_station_codes(stations);
    for (std::size_t k = 0; k < codes.size(); ++k) {
      if (codes[k] == trimmed(detail::seismic::sac_text(stations.site(k).code))) continue;
      model.warning += concat(model.warning.empty() ? "" : ". Also, ",
                              "SAC's 8 bytes do not tell some stations apart, so their KSTNM are "
                              "numbered: '",
                              stations.names[k], "' is '", codes[k], "', and ",
                              detail::seismic::locations_file, " lists the others");
      return;
    }
  }
};

/// A Seismic model that writes its seismograms and snapshots when it is passed to `run` or `scan`.
///
/// Constructed from an lvalue it refers to the model, and from an rvalue it owns the model. After a
/// resume, the files are the same as those of an uninterrupted run. Rank 0 writes them, and
/// the snapshots through a WriteQueue, while the model goes on.
template <class Model>
class RecordedSeismic : public ModelWrapper<Model> {
  using ModelWrapper<Model>::model;

 public:
  /// Throws an InputError if `output` is invalid, or has another number of stations than the model.
  RecordedSeismic(Model&& wrapped, SeismicOutput output)
      : ModelWrapper<Model>(std::forward<Model>(wrapped)),
        output_(std::move(output)),
        description_(output_.added_to(model().describe(), model().parameters())) {
    require(model().station_count() == std::ssize(output_.stations.names), "the model has ",
            model().station_count(), " stations, and its output ", output_.stations.names.size());
  }

  /// Creates the files, or on a resume cuts them back to the checkpoint. `run` calls this before
  /// the first step. Throws an InputError if a resumed file lacks samples. Collective.
  void open(const RunOptions& options) {
    using namespace detail::seismic;
    ModelWrapper<Model>::open(options);
    const WriteQueue::Scope writing;
    writes_ = WriteQueue();
    folder_ = options.out;
    const Index every = model().parameters().sampling.every;
    written_step_ = model().step();
    require(loaded_ || written_step_ == 0,
            "a recorded model must be at step 0 when its run begins");
    auto constants = description_.constants;  // a copy, in which a missing entry reads as 0
    const SeismogramLayout layout{
        .folder = folder_,
        .stations = output_.stations,
        .interval = static_cast<double>(every) * model().dt(),
        .single_precision = std::same_as<typename std::remove_reference_t<Model>::Real, float>,
        .kept = loaded_ ? written_step_ / every + 1 : 0,
        .planned = options.steps / every + 1,
        .origin_time = constants["origin_time"],
        .motion = model().parameters().sampling.motion,
        .reference = output_.reference,
        .event = output_.event,
        .true_north = output_.true_north};
    description_.ranks.on_root([&] {
      if (output_.stations.names.empty()) return;
      switch (output_.chosen_format()) {
        case TraceFormat::csv: writer_ = std::make_unique<CsvWriter>(layout); break;
        case TraceFormat::sac: writer_ = std::make_unique<SacWriter>(layout); break;
        case TraceFormat::hdf5: writer_ = std::make_unique<Hdf5Writer>(layout); break;
      }
    });
    description_.ranks.on_root(
        [&] { write_text(folder_ / locations_file, locations_table(layout)); });
    snapshot_if_due();
  }

  /// Advances the model, stopping to take each snapshot and to write each full buffer of samples.
  /// Throws a RunError if a file could not be written. Collective.
  void advance(Index steps) {
    require(steps >= 0, "steps is ", steps, "; it must not be negative");
    require(!folder_.empty(), "a recorded model needs a run with a folder");
    constexpr Index max_buffered_values = Index{1} << 21;
    const Index rows =
        std::clamp<Index>(max_buffered_values / (3 * model().station_count() + 1), 1, 1024);
    const Index buffer_steps = rows * model().parameters().sampling.every;
    const Index every = output_.snapshot_every;
    {
      const WriteQueue::Scope writing;
      for (const Index end = model().step() + steps; model().step() < end; snapshot_if_due()) {
        Index next = std::min(end, written_step_ + buffer_steps);
        if (every > 0) next = std::min(next, (model().step() / every + 1) * every);
        model().advance(next - model().step());
        synced_ = false;
        if (next == written_step_ + buffer_steps) write_samples();
      }
    }
    if (every > 0) description_.ranks.on_root([&] { writes_.check(); });
  }

  /// Saves or loads the model. Before saving it flushes the files to disk, so that they hold every
  /// sample and snapshot up to the checkpoint. Collective.
  void serialize(Archive& archive) {
    loaded_ = loaded_ || archive.loading();
    if (!archive.loading() && !folder_.empty() && !synced_) {
      write_samples();
      description_.ranks.on_root([&] {
        writes_.wait();
        if (writer_) writer_->sync();
        if (!snapshot_axes_.empty()) snapshot_list().write_index(folder_);
      });
      synced_ = true;
    }
    model().serialize(archive);
  }

  /// The model's maps. If the output has a reference, `latitude` and `longitude` follow them.
  /// Waits for the device. Collective.
  std::vector<Field> fields() {
    std::vector<Field> maps = model().fields();
    if (!output_.reference) return maps;
    for (Field& field : detail::seismic::geographic_fields(*output_.reference, maps[0].axes))
      maps.push_back(std::move(field));
    return maps;
  }

  /// The model's description, with the output's parameters and files.
  const Description& describe() const { return description_; }

 private:
  void write_samples() {
    const Seismograms samples = model().take_seismograms();
    written_step_ = model().step();
    description_.ranks.on_root([&] {
      if (writer_) writer_->append(samples);
    });
  }

  void snapshot_if_due() {
    const Index every = output_.snapshot_every;
    if (every == 0 || model().step() % every != 0) return;
    std::vector<Field> fields = model().snapshot(output_.snapshots);
    snapshot_axes_ = fields[0].axes;
    const auto bytes = static_cast<Index>(fields.size() * fields[0].values.size() * sizeof(double));
    auto write = [folder = folder_, list = snapshot_list(), fields = std::move(fields)] {
      detail::write_field_file(folder / detail::seismic::snapshot_file(list.last), fields);
      // The index grows with each snapshot, so it is rewritten less and less often.
      if (list.last % (1 + list.last / 50) == 0) list.write_index(folder);
    };
    description_.ranks.on_root([&] { writes_.submit({bytes, std::move(write)}); });
  }

  detail::seismic::SnapshotList snapshot_list() const {
    const Index every = output_.snapshot_every;
    return {snapshot_axes_, model().step() / every, every, model().dt()};
  }

  SeismicOutput output_;
  Description description_;
  std::filesystem::path folder_;
  std::unique_ptr<detail::seismic::SeismogramWriter> writer_;  ///< null except on rank 0
  Index written_step_ = 0;  ///< the step up to which samples have been written
  std::vector<Field::Axis> snapshot_axes_;
  WriteQueue writes_;    ///< of the snapshots; used on rank 0
  bool loaded_ = false;  ///< whether the state came from a checkpoint
  bool synced_ = false;  ///< whether the files on disk are up to date
};

/// Deduces a reference for an lvalue model, and a value for an rvalue.
template <class Model>
RecordedSeismic(Model&&, SeismicOutput) -> RecordedSeismic<Model>;

}  // namespace ergodyn
