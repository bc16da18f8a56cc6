// ergodyn-seismic: computes seismograms and maps of peak ground motion. The flags of the grid come
// from SeismicParameters::declare. This file adds the others and chooses the time step and the
// duration; scene.hpp turns the flags into a velocity model, sources and stations.
#include <ergodyn/seismic.hpp>

#include "scene.hpp"

namespace {

using namespace seismic_example;

std::vector<Flag> seismic_flags() {
  const std::vector<Flag> own{
      {"coarse-below", "Z", "none", "the depth below which the grid is three times as coarse"},
      {"top", "free|absorbing", "free", "whether the model's top is a free surface or absorbs"},
      {"duration", "SECONDS", "",
       "the simulated time, to which any delay of --limit-band is added; by default, until "
       "the slowest wave has crossed the model"},
      {"precision", "float|double", "float", "the type of the wave field"},
      {"model", "FILE", "",
       "the velocity model, in place of --layers: a table of layers, TauP's .nd or .tvel, model96, "
       "an HDF5 grid, or a netCDF-4 model of the IRIS EMC"},
      {"layers", "ROWS", "0,4000,2000,2600;1000,6000,3464,2700",
       "horizontal layers: the depth of the top, Vp, Vs, density, and optionally Qp, Qs"},
      {"basins", "ROWS", "",
       "ellipsoids of sediment: the centre's x, y, z, three radii, Vp, Vs, density, and "
       "optionally Qp, Qs"},
      {"topography", "FILE", "",
       "elevations in m, as an ESRI ASCII grid or a table of x, y, z; the z of stations is then "
       "their depth below the ground"},
      {"sea", "on|off", "on", "whether water covers the topography below sea level"},
      {"source-depths", "ground|sea-level", "ground",
       "the level from which the depths of sources count, with --topography"},
      {"source", "FILE", "",
       "a CMTSOLUTION or SRF file, in place of --tensors, --forces and --fault"},
      {"smoothing", "SIGMA", "",
       "convolve the rates of --source with a Gaussian of this width, in s"},
      {"limit-band", "on|off", "on", "low-pass sources whose frequencies the grid cannot resolve"},
      {"reference", "LAT,LON", "",
       "the geographic point at x = y = 0; by default the first source of --source"},
      {"pulse-width", "VALUES", "0.5",
       "sigma of the Gaussian source time function, which peaks at 6 sigma; if given, it "
       "replaces CMTSOLUTION's half duration"},
      {"tensors", "ROWS", "0,0,2000,0,0,0,1e18,0,0",
       "moment tensors: x, y, z, Mxx, Myy, Mzz, Mxy, Mxz, Myz, and optionally a delay"},
      {"forces", "ROWS", "", "point forces: x, y, z, Fx, Fy, Fz, and optionally a delay"},
      {"fault", "ROW", "",
       "a rectangular fault: the x, y, z at which its top edge starts, length, width, "
       "strike, dip, rake"},
      {"moment", "X", "", "the fault's total moment, in N m"},
      {"asperities", "ROWS", "",
       "rectangles of the fault with another slip: two opposite corners, each as distances "
       "along strike and down dip, and the slip relative to the background"},
      {"hypocentres", "ROWS", "",
       "where the rupture may start: distances along strike and down dip; by default the "
       "fault's centre"},
      {"hypocentre", "VALUES", "",
       "which of --hypocentres to use, counting from 1; by default all, as a scan"},
      {"rupture-speed", "VALUES", "2700",
       "the speed at which the rupture spreads from the hypocentre"},
      {"patch", "X", "",
       "the side of the patch of the fault that one point source stands for; by default the "
       "spacing"},
      {"stations", "FILE", "",
       "the stations, in place of --receivers: SPECFEM's STATIONS, FDSN station text, or a table "
       "of "
       "name, x, y, z or of name, latitude, longitude"},
      {"receivers", "ROWS", "", "stations: name, x, y, z; by default one at the centre of the top"},
      {"unclear-units", "refuse|assume", "refuse",
       "what to do with a file of stations or layers that states no unit, if its numbers "
       "suggest another unit than the default"},
      {"format", "csv|sac|hdf5", "",
       "the seismograms' file format; by default csv, or hdf5 for over 1000 stations"},
      {"network-conventions", "on|off", "on",
       "name stations NETWORK.STATION, put them on any sea floor, and turn SAC's N and E to true "
       "north and east"},
      {"periods", "ROW", "", "map the 5%-damped spectral acceleration at these periods, in s"},
      {"snapshot-every", "SECONDS", "",
       "write the velocity field for ParaView at this interval, rounded to whole steps"},
      {"snapshot", "top|volume", "top",
       "whether a snapshot covers the top face or the whole model"},
      {"snapshot-spacing", "X", "",
       "the distance between a snapshot's points; by default the spacing"}};
  // A flag on the command line replaces its alternatives in a configuration file.
  std::map<std::string, std::vector<std::string>> alternatives{
      {"model", {"layers", "basins"}},
      {"layers", {"model"}},
      {"stations", {"receivers"}},
      {"receivers", {"stations"}},
      {"source", {"tensors", "forces", "fault"}},
      {"tensors", {"source", "smoothing", "forces", "fault"}},
      {"forces", {"source", "smoothing", "tensors", "fault"}},
      {"fault", {"source", "smoothing", "tensors", "forces"}}};
  std::vector<Flag> flags = flags_of(default_parameters()) + own;
  for (Flag& flag : flags) {
    if (flag.name == "origin" || flag.name == "size") flag.argument = "X,Y,Z";
    flag.replaces = alternatives[flag.name];
    if (std::count(flag.replaces.begin(), flag.replaces.end(), "fault") > 0)
      flag.replaces.insert(flag.replaces.end(), fault_flags.begin(), fault_flags.end());
  }
  return flags;
}

/// Refuses a file of layers or stations that states no unit, if its lengths make sense only in
/// another unit than the one that was assumed.
void require_plausible_units(const SeismicCase& run) {
  const SeismicParameters& parameters = run.parameters;
  if (run.earth.unit_assumed) {
    const auto differs = [&](double z, double below) {
      return run.earth.rock_at({0, 0, z}).vp != run.earth.rock_at({0, 0, below}).vp;
    };
    const double top = parameters.origin[2];
    const char* const remedy = " Give the unit in the model's header, as in 'depth (km)'";
    require(!differs(top, 1e9) || differs(top + parameters.dz() / 2, 1e9),
            "all the layers are within the first cell; are their depths in km?", remedy);
    require(!differs(top, 1e9) || differs(top, std::max(top + parameters.size[2], 1e5)),
            "the first layer is over 100 km thick; are the depths in m, and read as km?", remedy);
  }
  const StationList& stations = run.output.stations;
  double farthest = 0;
  for (const Vector3& at : stations.positions)
    farthest = std::max({farthest, std::abs(at[0]), std::abs(at[1])});
  require(
      !stations.unit_assumed || farthest == 0 ||
          farthest > std::max(parameters.size[0], parameters.size[1]) / 1000,
      "all the stations are within ", rounded(farthest, 3),
      " m of x = y = 0; are their coordinates in km or degrees? Give the unit in the header, as in "
      "'name, x (km), y (km), z (km)'");
}

/// One point for each grid of a scan. The hypocentre and the rupture speed do not change the grid,
/// so they keep their first values.
std::vector<ScanPoint> points_with_distinct_grids(std::vector<ScanAxis> axes) {
  for (ScanAxis& axis : axes) {
    if (axis.name == "hypocentre" || axis.name == "rupture_speed") axis.values.resize(1);
  }
  return scan_points(axes);
}

/// The default time step and duration that suit every point of a scan, since all take the same
/// steps. For times that read well, dt is rounded down to three digits and the duration up to two.
/// The duration does not include the source delay.
SeismicTiming common_timing(const Scene& scene, const std::string& backend) {
  SeismicTiming common{.dt = HUGE_VAL};
  double crossing_time = 0;  // from the end of the sources to the end of the run
  for (const ScanPoint& point : points_with_distinct_grids(scene.axes())) {
    const SeismicCase run = scene.at(point);
    const SeismicTiming timing = with_backend(backend, [&](auto space) {
      return seismic_timing(space, run.parameters, run.earth, *run.sources);
    });
    common.dt = std::min(common.dt, timing.dt);
    common.source_delay = std::max(common.source_delay, timing.source_delay);
    crossing_time =
        std::max(crossing_time, timing.duration - timing.source_delay - run.sources->end());
  }
  for (const ScanPoint& point : scan_points(scene.axes()))
    common.duration = std::max(common.duration, scene.at(point).sources->end() + crossing_time);
  // The power of ten that brings that many digits of a value before the decimal point.
  const auto scale = [](double value, int digits) {
    return std::pow(10, digits - 1 - std::floor(std::log10(value)));
  };
  common.dt = std::floor(common.dt * scale(common.dt, 3)) / scale(common.dt, 3);
  common.duration =
      std::ceil(common.duration * scale(common.duration, 2)) / scale(common.duration, 2);
  return common;
}

/// Calls `use` with the backend's instance and the policy of --precision.
template <class Use>
auto with_types(const Flags& flags, const Context& context, const Use& use) {
  return with_backend(context.backend, [&](auto space) {
    const auto call = [&](auto policy) { return use(space, policy); };
    return with_policy<Precision, float, double>(flags.text("precision"), call);
  });
}

/// Checks and builds the runs of a scan. Call count_steps() first, since it fixes their time step.
class Runs {
 public:
  Runs(const Flags& flags, const Context& context)
      : flags_(flags), context_(context), scene_(flags, context) {
    require_positive("snapshot-every", flags.number_if_given("snapshot-every").value_or(1));
  }

  const std::vector<ScanAxis>& axes() const { return scene_.axes(); }
  const Vector3& size() const { return scene_.size(); }

  Index count_steps() {
    if (!flags_.given("dt") || !flags_.given("duration"))
      timing_ = common_timing(scene_, context_.backend);
    timing_.dt = flags_.number_if_given("dt").value_or(timing_.dt);
    timing_.duration = flags_.number_if_given("duration").value_or(timing_.duration);
    require_positive("dt", timing_.dt);
    if (flags_.given("dt") && flags_.given("duration")) {
      // Only the delay is unknown. The descriptions have it, and check() needs them anyway.
      for (const ScanPoint& point : points_with_distinct_grids(axes())) {
        const auto& constants = describe(point, at(point)).constants;
        if (constants.contains("origin_time"))
          timing_.source_delay = std::max(timing_.source_delay, constants.at("origin_time"));
      }
    }
    context_.remember("duration", concat(timing_.duration));
    if (flags_.given("max-frequency")) {
      const std::string derived =
          scene_.derived_flags() +
          (flags_.given("duration") ? "" : concat(" --duration ", timing_.duration));
      if (!derived.empty()) context_.note("derived from the input:" + derived);
    }
    return timing_.steps_for(timing_.duration + (timing_.duration > 0 ? timing_.source_delay : 0));
  }

  Forecast check(const ScanPoint& point) {
    const SeismicCase run = at(point);
    Forecast forecast{run.output.added_to(describe(point, run), run.parameters)};
    if (run.sources->end() > flags_.number_if_given("duration").value_or(HUGE_VAL))
      context_.note(
          concat("the run ends before the sources do, at ", rounded(run.sources->end(), 3), " s"));
    return forecast;
  }

  AnyModel make(const ScanPoint& point) const {
    const SeismicCase run = at(point);
    return with_types(flags_, context_, [&]<class Space, class Policy>(Space space, Policy) {
      using Model = Seismic<Space, Policy>;
      return AnyModel(RecordedSeismic<Model>(
          Model(space, run.parameters, run.earth, *run.sources, run.output.stations.positions),
          run.output));
    });
  }

 private:
  SeismicCase at(const ScanPoint& point) const {
    SeismicCase run = scene_.at(point);
    run.parameters.dt = timing_.dt;
    if (const std::optional<double> interval = flags_.number_if_given("snapshot-every"))
      run.output.snapshot_every = std::llround(std::clamp(*interval / timing_.dt, 1.0, 1e15));
    return run;
  }

  /// Validates a point's model. The result is kept, since that surveys the whole velocity model.
  const Description& describe(const ScanPoint& point, const SeismicCase& run) {
    if (!descriptions_.contains(point)) {
      if (flags_.text("unclear-units") == "refuse") require_plausible_units(run);
      const auto validate = [&]<class Space, class Policy>(Space space, Policy) {
        return Seismic<Space, Policy>::validate(space, run.parameters, run.earth, *run.sources,
                                                run.output.stations.positions);
      };
      descriptions_.emplace(point, with_types(flags_, context_, validate));
    }
    return descriptions_.at(point);
  }

  Flags flags_;
  Context context_;
  Scene scene_;
  SeismicTiming timing_;
  std::map<ScanPoint, Description> descriptions_;
};

Plan seismic_plan(const Flags& flags, const Context& context) {
  const auto runs = std::make_shared<Runs>(flags, context);
  const auto make = [runs](const ScanPoint& point) { return runs->make(point); };
  const auto finish = [flags, context](const std::vector<ScanPoint>& scanned) {
    context.ranks.on_root([&] {
      if (scanned.size() > 1) write_peak_statistics(flags.text("out"), scanned);
    });
  };
  return {.steps = 0,
          .warmup = 0,
          .axes = runs->axes(),
          .check = [runs](const ScanPoint& point) { return runs->check(point); },
          .models = ScanModels::one_by_one(make),
          .measure_every = 50,
          .subject = concat("seismic waves in a box of ", join(runs->size().values, " x "), " m"),
          .count_steps = [runs] { return runs->count_steps(); },
          .finish = finish,
          .scan_files = {"fields.h5", "fields.xdmf"}};
}

/// The defaults that a folder of format 1 was made with.
void migrate(Flags& flags) {
  flags.suggest("absorber", "sponge");
  flags.suggest("duration", "10");
  flags.suggest("limit-band", "off");
  flags.suggest("unclear-units", "assume");
  flags.suggest("network-conventions", "off");
  flags.suggest("peak-displacement", "false");
}

}  // namespace

int main(int argc, char** argv) {
  const Driver seismic{
      .name = "ergodyn-seismic",
      .about =
          "ground motion by finite differences.\nUnits are SI and degrees, with x north, y east "
          "and z down. ROWS are written a,b;c,d, or in TOML\n[[a, b], [c, d]].",
      .examples =
          "  ergodyn-seismic --source CMTSOLUTION --stations STATIONS --model ak135.tvel "
          "--max-frequency 0.5 --format sac --plot\n"
          "  ergodyn-seismic --config examples/inputs/loh1.toml --plot\n"
          "  ergodyn-seismic --config examples/inputs/nankai-laptop.toml --plot\n"
          "  ergodyn-seismic --model crust.txt --source rupture.srf --stations stations.csv "
          "--dry-run\n",
      .flags = seismic_flags(),
      .plan = seismic_plan,
      .migrate = migrate};
  return driver::main(seismic, argc, argv);
}
