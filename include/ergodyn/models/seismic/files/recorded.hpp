// A seismic model that streams its seismograms and snapshots into the folder of its run. Needs the
// target ergodyn::hdf5.
#pragma once

#include <ergodyn/io/write_fields.hpp>
#include <ergodyn/models/seismic/detail/files/csv_traces.hpp>
#include <ergodyn/models/seismic/detail/files/hdf5_traces.hpp>
#include <ergodyn/models/seismic/detail/files/sac_traces.hpp>
#include <ergodyn/models/seismic/parameters.hpp>
#include <ergodyn/run/model.hpp>
#include <ergodyn/run/options.hpp>

namespace ergodyn {

namespace detail::seismic {

inline constexpr const char* snapshot_index = "snapshots.xdmf";

inline std::string snapshot_file(Index number) {
  return "snapshots/" + concat(1000000 + number).substr(1) + ".h5";
}

}  // namespace detail::seismic

enum class TraceFormat { csv, sac, hdf5 };

struct SeismicOutput {
  StationList stations{};               ///< those that the model was given
  std::optional<TraceFormat> format{};  ///< without one, CSV for up to 1000 stations, and else HDF5
  Index snapshot_every = 0;             ///< steps, or 0 for none
  SnapshotGrid snapshots{};
  std::optional<double> origin_time{};  ///< that of a SourceFile

  static constexpr std::array<const char*, 3> format_names{"csv", "sac", "hdf5"};

  TraceFormat chosen_format() const {
    return format.value_or(stations.names.size() > 1000 ? TraceFormat::hdf5 : TraceFormat::csv);
  }

  /// In the folder of a run of that many steps.
  std::vector<std::string> files(Index steps) const {
    using namespace detail::seismic;
    std::vector<std::string> names{Hdf5Traces::name};
    if (chosen_format() == TraceFormat::csv || stations.names.empty())
      names = CsvTraces::files(stations.names);
    if (chosen_format() == TraceFormat::sac) names = SacTraces::files(stations.names);
    if (snapshot_every == 0) return names;
    require(steps / snapshot_every < 1000000, "there would be over a million snapshots");
    for (Index k = 0; k <= steps / snapshot_every; ++k) names.push_back(snapshot_file(k));
    names.emplace_back(snapshot_index);
    return names;
  }

  /// A model's description with this added. Throws an InputError if this cannot be written.
  Description added_to(Description model, const SeismicParameters& parameters) const {
    require(stations.names.size() == stations.places.size(), "there are ", stations.names.size(),
            " names for ", stations.places.size(), " stations");
    std::set<std::string> seen;
    for (const std::string& name : stations.names) {
      require(!name.empty() && detail::seismic::file_stem(name).size() <= 240,
              "a station is called '", name.substr(0, 40),
              "'; a name takes 1 to 240 bytes, or a third as many odd signs");
      require(seen.insert(name).second, "two stations are called '", name, "'");
    }
    require(snapshot_every >= 0, "the steps between snapshots must not be negative");
    model.parameters.emplace_back("format",
                                  format_names[static_cast<std::size_t>(chosen_format())]);
    model.parameters.emplace_back("names_hash",
                                  detail::hex(detail::hash_text(join(stations.names, "\n"))));
    if (origin_time) model.constants["origin_time"] += *origin_time;
    model.files = [output = std::make_shared<const SeismicOutput>(*this)](Index steps) {
      return output->files(steps);
    };
    if (snapshot_every == 0) return model;
    parameters.places(snapshots);
    model.parameters.emplace_back("snapshot_steps", snapshot_every);
    model.parameters.emplace_back("snapshot_spacing",
                                  snapshots.spacing.value_or(parameters.spacing));
    model.parameters.emplace_back("snapshot", snapshots.volume ? "volume" : "top");
    return model;
  }
};

/// For `run` and `scan`. Given an lvalue it refers to the model, and given an rvalue it owns it.
/// After a resume, the files are those of an unbroken run.
template <class Model>
class RecordedSeismic {
 public:
  RecordedSeismic(Model&& model, SeismicOutput output)
      : model_(std::forward<Model>(model)),
        output_(std::move(output)),
        description_(output_.added_to(model_.describe(), model_.parameters())) {
    require(model_.station_count() == std::ssize(output_.stations.names), "the model has ",
            model_.station_count(), " stations, and its output ", output_.stations.names.size());
  }

  void open(const RunOptions& options) {
    using namespace detail::seismic;
    folder_ = options.out;
    const Index every = model_.parameters().sampling.every;
    taken_ = model_.step();
    require(loaded_ || taken_ == 0, "a recorded model must be at step 0 when its run begins");
    const TraceLayout layout{folder_,
                             output_.stations,
                             static_cast<double>(every) * model_.dt(),
                             std::same_as<typename std::remove_reference_t<Model>::Real, float>,
                             loaded_ ? taken_ / every + 1 : 0,
                             options.steps / every + 1,
                             description_.constants.contains("origin_time")
                                 ? description_.constants.at("origin_time")
                                 : 0};
    description_.ranks.on_root([&] {
      if (output_.stations.names.empty()) return;
      switch (output_.chosen_format()) {
        case TraceFormat::csv: traces_ = std::make_unique<CsvTraces>(layout); break;
        case TraceFormat::sac: traces_ = std::make_unique<SacTraces>(layout); break;
        case TraceFormat::hdf5: traces_ = std::make_unique<Hdf5Traces>(layout); break;
      }
    });
    snapshot_if_due();
  }

  void advance(Index steps) {
    require(steps >= 0, "steps is ", steps, "; it must not be negative");
    require(!folder_.empty(), "a recorded model needs a run with a folder");
    const Index rows =
        std::clamp<Index>((Index{1} << 21) / (3 * model_.station_count() + 1), 1, 1024);
    const Index held = rows * model_.parameters().sampling.every;  // steps
    for (const Index end = model_.step() + steps; model_.step() < end; snapshot_if_due()) {
      Index next = std::min(end, taken_ + held);
      if (output_.snapshot_every > 0)
        next =
            std::min(next, (model_.step() / output_.snapshot_every + 1) * output_.snapshot_every);
      model_.advance(next - model_.step());
      synced_ = false;
      if (next == taken_ + held) write_samples();
    }
  }

  void serialize(Archive& archive) {
    loaded_ = loaded_ || archive.loading();
    if (!archive.loading() && !folder_.empty() && !std::exchange(synced_, true)) {
      write_samples();
      description_.ranks.on_root([&] {
        if (traces_) traces_->sync();
        if (!snapshot_axes_.empty()) write_index();
      });
    }
    model_.serialize(archive);
  }

  std::vector<Observable> observe() const { return model_.observe(); }
  const Description& describe() const { return description_; }
  std::vector<Field> fields() const { return model_.fields(); }

 private:
  void write_samples() {
    const Seismograms more = model_.take_seismograms();
    taken_ = model_.step();
    description_.ranks.on_root([&] {
      if (traces_) traces_->append(more);
    });
  }

  void snapshot_if_due() {
    const Index every = output_.snapshot_every;
    if (every == 0 || model_.step() % every != 0) return;
    const std::vector<Field> fields = model_.snapshot(output_.snapshots);
    snapshot_axes_ = fields[0].axes;
    description_.ranks.on_root([&] {
      const Index number = model_.step() / every;
      detail::write_field_file(folder_ / detail::seismic::snapshot_file(number), fields);
      if (number % (1 + number / 50) == 0) write_index();  // it grows, so ever more seldom
    });
  }

  void write_index() const {
    using namespace detail::seismic;
    const Index every = output_.snapshot_every;
    std::string grids =
        "  <Grid Name='velocity' GridType='Collection' CollectionType='Temporal'>\n";
    for (Index k = 0; k <= model_.step() / every; ++k)
      grids += concat("  <Grid Name='velocity'>\n   <Time Value='",
                      static_cast<double>(k * every) * model_.dt(), "'/>\n",
                      detail::xdmf_cells(snapshot_axes_, {"vx", "vy", "vz"}, snapshot_file(k)),
                      "  </Grid>\n");
    detail::write_xdmf(folder_ / snapshot_index, grids + "  </Grid>\n");
  }

  Model model_;
  SeismicOutput output_;
  Description description_;
  std::filesystem::path folder_;
  std::unique_ptr<detail::seismic::Traces> traces_;  // on rank 0
  Index taken_ = 0;                                  ///< the step up to which they have the samples
  std::vector<Field::Axis> snapshot_axes_;
  bool loaded_ = false;
  bool synced_ = false;
};

template <class Model>
RecordedSeismic(Model&&, SeismicOutput) -> RecordedSeismic<Model>;

}  // namespace ergodyn
