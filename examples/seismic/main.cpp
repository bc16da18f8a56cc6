// ergodyn-seismic
#include <ergodyn/seismic.hpp>

#include "scene.hpp"

namespace ergodyn::driver {
namespace {

std::vector<Flag> seismic_flags() {
  const std::vector<std::string> kinds{"source", "smoothing", "tensors", "forces", "fault"};
  std::vector<std::string> sources = kinds;
  sources.insert(sources.end(), fault_flags.begin(), fault_flags.end());
  const auto but = [](std::vector<std::string> names, const std::vector<std::string>& kept) {
    for (const std::string& name : kept) std::erase(names, name);
    return names;
  };
  return {
      {"origin", "X,Y,Z", "-3000,-3000,0",
       "the model's least corner; x is north, y east and z down"},
      {"size", "X,Y,Z", "12000,14000,5000", "of the model, without its absorbers"},
      {"spacing", "VALUES", "250", "of the grid"},
      {"vertical-spacing", "X", "", "by default the same"},
      {"coarse-below", "Z", "none", "the depth from which the grid is three times as coarse"},
      {"top", "free|absorbing", "free", "of the model"},
      {"absorber", "auto|cpml|supergrid|sponge", "auto",
       "auto takes cpml, or the thicker supergrid for strong contrasts and very long waves; a "
       "sponge reflects long waves"},
      {"absorber-cells", "N", "",
       "of the coarsest grid: by default 10 for cpml, or 15 on two grids; 24 for supergrid; 20 for "
       "sponge"},
      {"duration", "SECONDS", "",
       "the length of the run, besides any delay of the low-pass; by default, until the slowest "
       "wave has crossed the model"},
      {"dt", "SECONDS", "",
       "by default 0.9 of the longest that is stable at every point of a scan"},
      {"precision", "float|double", "float", "of the grid"},
      {"model",
       "FILE",
       "",
       "the ground, in place of --layers: a table of layers, or an HDF5 grid",
       {"layers", "basins"}},
      {"layers",
       "ROWS",
       "0,4000,2000,2600;1000,6000,3464,2700",
       "top, Vp, Vs, density, and perhaps Qp, Qs",
       {"model"}},
      {"basins", "ROWS", "", "ellipsoids: x, y, z, three radii, and the rock as in a layer"},
      {"q-highest", "HZ", "",
       "Q is constant from a fiftieth of this up to it; by default that of the sources"},
      {"q-reference", "HZ", "1", "where the speeds hold, if there is a Q"},
      {"source", "FILE", "", "CMTSOLUTION or SRF, in place of --tensors, --forces and --fault",
       but(sources, {"source", "smoothing"})},
      {"smoothing", "SIGMA", "", "convolve that file's rates with a Gaussian, to suit the grid"},
      {"limit-band", "on|off", "on", "low-pass sources that are too sharp for the grid"},
      {"reference", "LAT,LON", "", "the place of x = y = 0; by default the file's first source"},
      {"pulse-width", "VALUES", "0.5",
       "sigma of the Gaussian rate, which is centred at 6 sigma; if given, it replaces "
       "CMTSOLUTION's half duration"},
      {"tensors", "ROWS", "0,0,2000,0,0,0,1e18,0,0",
       "x, y, z, Mxx, Myy, Mzz, Mxy, Mxz, Myz, and perhaps a delay", but(sources, {"tensors"})},
      {"forces", "ROWS", "", "x, y, z, Fx, Fy, Fz, and perhaps a delay", but(sources, {"forces"})},
      {"fault", "ROW", "", "x, y, z where its top edge begins, length, width, strike, dip, rake",
       but(kinds, {"fault"})},
      {"moment", "X", "", "of the fault, in N m"},
      {"asperities", "ROWS", "",
       "from along and down the fault, to along and down, and the slip over the background's"},
      {"hypocentres", "ROWS", "", "along and down the fault; by default its centre"},
      {"hypocentre", "VALUES", "", "which of them, from 1; by default all, as a scan"},
      {"rupture-speed", "VALUES", "2700", "from the hypocentre"},
      {"patch", "X", "", "of the fault, for each point source; by default the spacing"},
      {"stations",
       "FILE",
       "",
       "a table of name, x, y, z, in place of --receivers; or of name, latitude, longitude",
       {"receivers"}},
      {"receivers",
       "ROWS",
       "",
       "name, x, y, z; by default one at the centre of the top",
       {"stations"}},
      {"unclear-units", "refuse|assume", "refuse",
       "of stations or layers whose numbers suggest another unit than their file implies"},
      {"format", "csv|sac|hdf5", "",
       "of the seismograms: by default csv, or hdf5 above 1000 stations"},
      {"high-pass", "HZ", "",
       "filter the seismograms, not the maps: causal Butterworth, of fourth order"},
      {"low-pass", "HZ", "", "likewise"},
      {"decimate", "N", "1", "steps between their samples"},
      {"snapshot-every", "SECONDS", "", "write the velocity for ParaView, to the nearest step"},
      {"snapshot", "top|volume", "top", "what of it"},
      {"snapshot-spacing", "X", "", "by default the spacing"}};
}

/// Refuses a file that gives no unit, if its lengths make sense only in another than the one
/// assumed.
void require_plausible_units(const SeismicCase& run) {
  const SeismicParameters& given = run.parameters;
  if (run.earth.unit_assumed) {
    const auto differs = [&](double z, double below) {
      return run.earth.rock_at({0, 0, z}).vp != run.earth.rock_at({0, 0, below}).vp;
    };
    const double top = given.origin[2];
    const char* const remedy = " Give the unit in the model's header, as in 'depth (km)'";
    require(!differs(top, 1e9) || differs(top + given.dz() / 2, 1e9),
            "all the layers are within the first cell; are their depths in km?", remedy);
    require(!differs(top, 1e9) || differs(top, std::max(top + given.size[2], 1e5)),
            "the first layer is over 100 km thick; are the depths in m, and read as km?", remedy);
  }
  const StationList& stations = run.output.stations;
  double farthest = 0;
  for (const Vector3& at : stations.places)
    farthest = std::max({farthest, std::abs(at[0]), std::abs(at[1])});
  require(!stations.unit_assumed || farthest == 0 ||
              farthest > std::max(given.size[0], given.size[1]) / 1000,
          "all the stations are within ", rounded(farthest, 3),
          " m of x = y = 0; are their places in km or degrees? Give the unit in the header, as in "
          "'name, x (km), y (km), z (km)'");
}

struct Timing {
  double dt = HUGE_VAL;
  double duration = 0;
  double delay = 0;  ///< that the low-pass adds to the sources, and so to the run
};

/// The defaults that suit every point of a scan, since all take the same steps. They are rounded,
/// for times that read well: dt down to three digits, and the duration up to two.
Timing common_timing(const Scene& scene, const std::string& backend) {
  Timing timing;
  const std::vector<ScanAxis>& axes = scene.axes();
  // These change no grid. The duration allows for them below, by the ends of their sources.
  std::vector<ScanAxis> grids = axes;
  for (ScanAxis& axis : grids) {
    if (axis.name == "hypocentre" || axis.name == "rupture_speed") axis.values.resize(1);
  }
  double after_sources = 0;
  for (const ScanPoint& point : scan_points(grids)) {
    const SeismicCase run = scene.at(point);
    const auto plan = with_backend(backend, [&](auto space) {
      return seismic_timing(space, run.parameters, run.earth, *run.sources);
    });
    timing.dt = std::min(timing.dt, plan.dt);
    timing.delay = std::max(timing.delay, plan.source_delay);
    after_sources = std::max(after_sources, plan.duration - plan.source_delay - run.sources->end());
  }
  for (const ScanPoint& point : scan_points(axes))
    timing.duration = std::max(timing.duration, scene.at(point).sources->end() + after_sources);
  const auto scale = [](double value, int digits) {
    return std::pow(10, digits - 1 - std::floor(std::log10(value)));
  };
  return {std::floor(timing.dt * scale(timing.dt, 3)) / scale(timing.dt, 3),
          std::ceil(timing.duration * scale(timing.duration, 2)) / scale(timing.duration, 2),
          timing.delay};
}

void migrate(Flags& flags) {
  flags.suggest("absorber", "sponge");
  flags.suggest("duration", "10");
  flags.suggest("limit-band", "off");
  flags.suggest("unclear-units", "assume");
}

Plan seismic_plan(const Flags& flags, const Context& context) {
  const auto scene = std::make_shared<const Scene>(flags, context);
  const auto dt = std::make_shared<double>();
  const std::optional<double> snapshots = flags.number_if_given("snapshot-every");
  require_positive("snapshot-every", snapshots.value_or(1));
  const auto case_at = [scene, dt, snapshots](const ScanPoint& point) {
    SeismicCase run = scene->at(point);
    run.parameters.dt = *dt;
    if (snapshots)
      run.output.snapshot_every = std::llround(std::clamp(*snapshots / *dt, 1.0, 1e15));
    return run;
  };

  Plan plan{0, 0, scene->axes()};
  plan.measure_every = 50;
  plan.count_steps = [scene, dt, flags, context] {
    const bool all_given =
        flags.given("dt") && flags.given("duration") && flags.text("limit-band") == "off";
    const Timing usual = all_given ? Timing{} : common_timing(*scene, context.backend);
    *dt = flags.number_if_given("dt").value_or(usual.dt);
    require_positive("dt", *dt);
    const double duration = flags.number_if_given("duration").value_or(usual.duration);
    context.remember("duration", concat(duration));
    return SeismicTiming{*dt}.steps_for(duration > 0 ? duration + usual.delay : duration);
  };
  plan.check = [case_at, context, checks_units = flags.text("unclear-units") == "refuse",
                duration = flags.number_if_given("duration")](const ScanPoint& point) {
    const SeismicCase run = case_at(point);
    if (checks_units) require_plausible_units(run);
    Forecast forecast = check_on<SeismicOn>(context.backend, run);
    if (run.sources->end() > duration.value_or(HUGE_VAL))
      context.note(
          concat("the run ends before the sources do, at ", rounded(run.sources->end(), 3), " s"));
    return forecast;
  };
  plan.scan_files = {detail::files::fields, detail::files::fields_index};
  plan.models = ScanModels::one_by_one([case_at, context](const ScanPoint& point) {
    return make_on<SeismicOn>(context.backend, case_at(point));
  });
  plan.finish = [flags, context](const std::vector<ScanPoint>& scanned) {
    context.ranks.on_root([&] {
      if (scanned.size() > 1) write_peak_statistics(flags.text("out"), scanned);
    });
  };
  return plan;
}

}  // namespace
}  // namespace ergodyn::driver

int main(int argc, char** argv) {
  namespace driver = ergodyn::driver;
  return driver::main({"ergodyn-seismic",
                       "ground motion by finite differences. Units are SI, and angles are in "
                       "degrees.\nROWS are written a,b;c,d, or in TOML [[a, b], [c, d]].",
                       "  ergodyn-seismic --config examples/inputs/loh1.toml --plot\n"
                       "  ergodyn-seismic --config examples/inputs/nankai-laptop.toml --plot\n"
                       "  ergodyn-seismic --model crust.txt --source rupture.srf --stations "
                       "stations.csv --dry-run\n",
                       driver::seismic_flags(), driver::seismic_plan, driver::migrate},
                      argc, argv);
}
