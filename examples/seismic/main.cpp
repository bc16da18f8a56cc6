// ergodyn-seismic
#include <ergodyn/models/seismic/describe.hpp>

#include "scene.hpp"
#include "spread.hpp"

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
      {"absorber", "sponge|cpml", "sponge", "cpml reflects less; a sponge cannot diverge"},
      {"absorber-cells", "N", "",
       "of the coarsest grid: by default 20; for cpml 10, or 15 on two grids"},
      {"duration", "SECONDS", "10", "the length of the run"},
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

/// What a table in other units, with nothing to say so, would come to.
std::vector<std::string> doubts_of_units(const SeismicCase& run) {
  const SeismicParameters& given = run.parameters;
  std::vector<std::string> doubts;
  if (run.earth.flat) {
    const auto differs = [&](double z, double below) {
      return run.earth.rock_at({0, 0, z}).vp != run.earth.rock_at({0, 0, below}).vp;
    };
    const double top = given.origin[2];
    if (differs(top, 1e9) && !differs(top + given.hz() / 2, 1e9))
      doubts.emplace_back("all the layers are within the first cell; are their depths in km?");
    if (differs(top, 1e9) && !differs(top, std::max(top + given.size[2], 1e5)))
      doubts.emplace_back(
          "the first layer is over 100 km thick; are the depths in m, and read as km?");
  }
  const std::vector<Vector3>& places = run.output.stations.places;
  const auto is_small = [&](const Vector3& at) {
    return std::abs(at[0]) <= 180 && std::abs(at[1]) <= 180 &&
           std::sqrt(squared(difference(at, places[0]))) < given.spacing / 5;
  };
  if (places.size() > 2 && std::all_of(places.begin(), places.end(), is_small))
    doubts.emplace_back(
        "all the stations are within a cell; are their places in km or degrees? A header can say "
        "so");
  return doubts;
}

/// All the points of a scan take the same steps. It is cut to three digits, for times that read
/// well.
double common_dt(const Scene& scene, const std::string& backend) {
  double dt = HUGE_VAL;
  std::vector<ScanAxis> axes = scene.axes();
  for (ScanAxis& axis : axes) {
    if (axis.name == "hypocentre" || axis.name == "rupture_speed") axis.values.resize(1);
  }
  for (const ScanPoint& point : scan_points(axes)) {
    const SeismicCase run = scene.at(point);
    const auto plan = with_backend(backend, [&](auto space) {
      return detail::seismic::checked_plan<float>(space, run.parameters, run.earth, *run.sources,
                                                  {});
    });
    dt = std::min(dt, plan.dt);
  }
  const double scale = std::pow(10, 2 - std::floor(std::log10(dt)));
  return std::floor(dt * scale) / scale;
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
    *dt = flags.given("dt") ? flags.number("dt") : common_dt(*scene, context.backend);
    require_positive("dt", *dt);
    return detail::seismic::steps_for(flags.number("duration"), *dt);
  };
  plan.check = [case_at, context, duration = flags.number("duration")](const ScanPoint& point) {
    const SeismicCase run = case_at(point);
    Forecast forecast = check_on<SeismicOn>(context.backend, run);
    if (run.sources->end() > duration)
      context.note(detail::concat("the run ends before the sources do, at ",
                                  detail::rounded(run.sources->end(), 3), " s"));
    for (const std::string& doubt : doubts_of_units(run)) context.warn(doubt);
    return forecast;
  };
  plan.models = ScanModels::one_by_one([case_at, context](const ScanPoint& point) {
    return make_on<SeismicOn>(context.backend, case_at(point));
  });
  plan.finish = [flags, context](const std::vector<ScanPoint>& scanned) {
    context.ranks.on_root([&] {
      if (scanned.size() > 1) write_spread(flags.text("out"), scanned);
    });
  };
  return plan;
}

}  // namespace
}  // namespace ergodyn::driver

int main(int argc, char** argv) {
  namespace driver = ergodyn::driver;
  return driver::main({"seismic",
                       "ground motion by finite differences. Units are SI, and angles are in "
                       "degrees.\nROWS are written a,b;c,d, or in TOML [[a, b], [c, d]].",
                       "  ergodyn-seismic --config examples/inputs/loh1.toml --plot\n"
                       "  ergodyn-seismic --config examples/inputs/nankai-laptop.toml --plot\n"
                       "  ergodyn-seismic --model crust.txt --source rupture.srf --stations "
                       "stations.csv --dry-run\n",
                       driver::seismic_flags(), driver::seismic_plan},
                      argc, argv);
}
