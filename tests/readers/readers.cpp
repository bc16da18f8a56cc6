// The table of readers that readers.hpp declares, and the small functions that call each reader.
#include "readers.hpp"

#include <ergodyn/driver/detail/toml.hpp>
#include <ergodyn/energy/facility_log.hpp>
#include <ergodyn/engines/gauge/reader.hpp>
#include <ergodyn/models/bfs/files.hpp>
#include <ergodyn/models/cluster/files.hpp>
#include <ergodyn/models/cluster/stellar/track_file.hpp>
#include <ergodyn/models/fclse/files.hpp>
#include <ergodyn/models/ising/glass/bond_file.hpp>
#include <ergodyn/models/ising/spin_file.hpp>
#include <ergodyn/models/md/eam_file.hpp>
#include <ergodyn/models/md/trajectory.hpp>
#include <ergodyn/models/seismic/detail/seismogram_writers.hpp>
#include <ergodyn/models/seismic/files/earth.hpp>
#include <ergodyn/models/seismic/files/sources.hpp>
#include <ergodyn/models/seismic/files/stations.hpp>
#include <ergodyn/models/seismic/files/topography.hpp>
#include <ergodyn/run/scan_grid.hpp>

#include "recipe.hpp"
#include "seeds.hpp"

using namespace ergodyn;

namespace {

namespace gauge = detail::gauge;
using Path = const std::filesystem::path&;

void ensure_finite(double value) {
  if (!std::isfinite(value)) throw std::logic_error("what was accepted is not finite");
}

const std::string padded_side = '2' + std::string(22, ' ');

/// A gauge configuration of 2⁴ sites with unit links, in the ILDG or the NERSC format.
std::string gauge_seed(bool ildg, const gauge::LinkEncoding& encoding) {
  const gauge::GaugeRecord record{{{2, 2, 2, 2}}, encoding.width, 1, 1};
  const double identity[12] = {1, 0, 0, 0, 0, 0, 0, 0, 1};  // in the components of either group
  std::string site(to_size(encoding.site_bytes()), '\0');
  for (Index axis = 0; axis < 4; ++axis)
    encoding.encode(identity, site.data() + axis * encoding.link_bytes());
  std::string links;
  gauge::Checksums sums;
  for (Index number = 0; number < 16; ++number, links += site) sums.add_site(number, site, true);
  if (!ildg) return gauge::nersc_head(record, encoding, sums) + links;
  std::string head = gauge::ildg_head(record, encoding);
  // Makes room for a long count, in a record that keeps its length.
  head.erase(head.find("<version>"), padded_side.size() - 1);
  detail::replace_all(head, "<lx>2", "<lx>" + padded_side);
  return head + links + gauge::ildg_tail(sums);
}

/// Fields of SU(2), and of SU(3) with three rows and with two.
std::vector<std::string> gauge_seeds(bool ildg) {
  return {gauge_seed(ildg, {2, 4, 2}), gauge_seed(ildg, {3, 4, 3}), gauge_seed(ildg, {3, 8, 2})};
}

void gauge_field(Path file) {
  const GaugeFileInfo info = gauge_file_info(file);
  gauge::GaugeReader(file, std::vector<Index>(info.size.empty() ? 4 : 0, 2),
                     info.colours == 2 ? 2 : 3)
      .read([](int, const auto&) {});
}

void ising_bonds(Path file) {
  for (const double bond : read_ising_bonds(file, IsingParameters<>{.size = {4, 2}}))
    ensure_finite(bond);
}

void atoms(Path file) { read_atoms(file); }

void metal_atoms(Path file) { read_atoms(file, {.units = Units::metal}); }

void eam(Path file) { read_eam(file); }

void trajectory(Path file) {
  const bool xyz = !read_text(file).starts_with("ITEM");
  detail::md::frames_through(file, xyz ? AtomsFormat::xyz : AtomsFormat::lammps_dump,
                             {.positions = {{}, {}}, .step = 50, .properties = {{"size", {1, 2}}}},
                             [](const auto&...) {});
}

void sources(Path file) {
  SourceFileOptions given{.rock_at = [](const Vector3&) { return Rock{4000, 2000, 2500}; }};
  if (std::filesystem::file_size(file) % 2 == 0) given.smoothing = 0.3;
  const Sources all = read_sources(file, given).sources;
  all.validate();
  ensure_finite(all.total_moment());
}

void stations(Path file) {
  for (const Vector3& at : read_stations(file, Geographic{34.7, 135.2}).positions) {
    for (const double part : at.values) ensure_finite(part);
  }
}

void csv_traces(Path file) {
  const std::filesystem::path folder = file.parent_path();
  std::filesystem::create_directory(folder / "seismograms");
  std::filesystem::rename(file, folder / "seismograms/A.csv");
  const detail::seismic::CsvWriter resumed({folder, {{"A"}, {{}}}, 0.5, true, 2, 4, 0});
}

void earth(Path file) {
  const Rock rock = read_earth(file).rock_at({300, 100, 200});
  for (const double value : {rock.vp, rock.vs, rock.density}) ensure_finite(value);
}

void earth_grid(Path file) { earth(recipe::made_from(file)); }

void taup(Path file) {
  const std::filesystem::path named = file.parent_path() / "model.nd";
  std::filesystem::remove(named);
  std::filesystem::rename(file, named);
  earth(named);
}

/// A missing value is NaN, which the model refuses where it meets one.
void emc(Path file) {
  const Earth model = read_earth(recipe::made_from(file), Geographic{34.7, 135.2});
  for (const Vector3& corner : {model.low, model.high}) {
    ensure_finite(corner[0] + corner[1]);
    model.rock_at(corner);
  }
}

void topography(Path file) {
  const Topography land = read_topography(file, Geographic{34.7, 135.2});
  for (const auto& corner : {land.low, land.high}) ensure_finite(land.ground(corner[0], corner[1]));
  ensure_finite(land.ground(0, 0));
}

void hdf5_stars(Path file) { read_stars(recipe::made_from(file)).validate(); }

/// Also walks a star between the first and the last track through its life, on the host.
void stellar_tracks(Path file) {
  const StellarTracks table = read_tracks(file);
  const StellarTrack& light = table.tracks().front();
  const StellarTrack& heavy = table.tracks().back();
  detail::stellar::PairedTracks paired;
  paired.add(light, heavy);
  const detail::stellar::InterpolatedStar star(paired.pairs[0], paired.knots.data(),
                                               paired.peaks.data(),
                                               (light.initial_mass + heavy.initial_mass) / 2);
  for (double age = 0; age < HUGE_VAL;) {
    const StellarState state = star.at(age);
    ensure_finite(state.mass + state.radius + state.luminosity + state.core_mass + state.kick);
    if (!(state.next_age > age)) throw std::logic_error("a star's age does not advance");
    age = state.next_age;
  }
}

void facility_log(Path file) {
  const FacilityLog log = read_facility_log(file);
  ensure_finite(log.joules(log.total.values.empty() ? log.it : log.total));
}

void timestamp(Path file) {
  const std::optional<double> seconds = detail::parse_timestamp(read_text(file));
  require(seconds.has_value(), "it is no time");
  ensure_finite(seconds.value_or(0));
}

}  // namespace

std::vector<Reader> all_readers() {
  return {
      {"table",
       {"2\nq p\n0.5 2\n-1.25 1.0D-3\n", "A title\n\"p\";q (rad);note\r\n2;0,5;a\r\n1;-1,25;\r\n",
        "# columns: p_i q_i\n2\t0.5 ! here\n", std::string("\xff\xfe\x31\0,\0\x32\0\n\0", 10)},
       [](Path file) {
         read_table(file, {{"q", "theta"}, {"p"}});
       },
       {"{2}\nq"}},
      {"toml", {seeds::toml}, [](Path file) { driver::detail::read_flat_toml(file); }},
      {"ising_bonds",
       {"# i j J\n0 1 0.5\n3 0 -2 ! wraps\n1 5 1\n5 1 1e-3\n", "A title\n,J,i,j\r\n0,-1,2,3\r\n",
        "site1;site2;coupling\n4;7;0,25\n"},
       ising_bonds,
       {"{3} 0 -2"}},
      {"ising_spins",
       {"# size 2x2x2\n 1 -1\n-1  1\n\n 1  1\n-1 -1\n", "A title\r\n1,0;-1,0\r\n+1;-1e0\r\n",
        "1\n-1\n"},
       [](Path file) { ensure_finite(1 / static_cast<double>(read_spins(file).lattices())); },
       {"size {2}x", "x{2}\n"}},
      {"lammps_data",
       {seeds::lammps_data, seeds::labelled_lammps_data},
       atoms,
       {"{2} atoms", "{2} atom types", "{0} bonds"}},
      {"lammps_bonds",
       {seeds::bonded_lammps_data},
       atoms,
       {"{2} bonds", "{1} angles", "{2} bond types", "{1} angle types"}},
      {"lammps_dump",
       {seeds::lammps_dump, concat(seeds::lammps_dump, seeds::scaled_lammps_dump),
        seeds::open_lammps_dump},
       atoms,
       {"ATOMS\n{2}"}},
      {"extended_xyz",
       {seeds::extended_xyz, concat(seeds::extended_xyz, seeds::flat_xyz)},
       atoms,
       {"{2}\nLattice", "pos:R:{3}"}},
      {"open_xyz",
       {seeds::slab_xyz, seeds::cluster_xyz},
       metal_atoms,
       {"{2}\nLattice", "size:R:{1}"}},
      {"trajectory", {seeds::lammps_dump, seeds::slab_xyz}, trajectory, {"ATOMS\n{2}"}},
      {"eam_funcfl", {seeds::funcfl}, eam, {"{29} 63", "{6} 0.5", "{7} 0.25"}},
      {"eam_setfl", {seeds::setfl, seeds::finnis_sinclair}, eam, {"{2} Ni", "{6} 0.5", "{6} 0.25"}},
      {"ildg", gauge_seeds(true), gauge_field, {"<lx>{" + padded_side + "}"}},
      {"nersc", gauge_seeds(false), gauge_field, {"DIMENSION_1 = {2}", "DIMENSION_4 = {2}"}},
      {"cmtsolution", {seeds::cmtsolution, seeds::specfem_cmtsolution}, sources},
      {"srf", {seeds::srf}, sources, {"PLANE {1}", "34.7 {2} 1", "POINTS {2}", "0 100 {5}"}},
      {"layers",
       {"2\ndepth vp vs rho\n0 4000 2000 2600\n1000 6000 3464 2700\n",
        "Thk (km),Vp,Vs,rho,Qs,Qp\n1,4,2,2.6,40,120\n0,6,3.464,2.7,70,150\n",
        "# depths are in km\n0 4000 2000 2600 120 40\n1 6000 3464 2700 150 70\n"},
       [](Path file) { read_layers(file); },
       {"{2}\ndepth"}},
      {"stations",
       {"2\nname x(km) y(km) z(m)\nA 1 2 0\n12 -0.5 0.25 30\n", "Some Hill\t1000\t2000\t0\n",
        "#Network|Station|Latitude|Longitude|Elevation\nXX|A|34.8|135.1|120\n"},
       stations,
       {"{2}\nname"}},
      {"network_stations",
       {"A XX 34.8 135.1 120 0\nA YY 34.6 135.3 -5.5 50\n", seeds::fdsn_channels},
       stations},
      {"taup",
       {"0 5.8 3.2 2.6 1400 600\n15 6 3.4 2.7 900 400\nmantle\n15 8 4.5 3.3 0 0\n",
        "crust - P\ncrust - S\n0 1.5 0 1\n2 1.5 0 1\n2 5.8 3.2 2.6\n"},
       taup},
      {"model96", {seeds::model96}, earth},
      {"emc", {seeds::emc}, emc, {"latitude {2} 35", "vp {2}x"}},
      {"esri_grid",
       {"ncols 3\nnrows 2\nxllcorner 135\nyllcorner 34.5\ncellsize 0.25\n1 2 3\n4 -5 6\n",
        "NCOLS 2\nNROWS 3\nXLLCENTER -500\nYLLCENTER 0\nDX 900\nDY 400\nNODATA_value 7\n7 7 1 2 3 "
        "4\n"},
       topography,
       {"ncols {3}", "nrows {2}"}},
      {"elevations",
       {"135 34.5 1\n135.5 34.5 2\n135 35 3\n135.5 35 -4\n",
        "north (km),east (km),elevation (m)\n0,0,1\n0,2,2\n1,0,3\n1,2,4\n"},
       topography},
      {"csv_traces", {"time,vx,vy,vz\n0,0,0,0\n0.5,1,2,3\n1,4,5,6\n"}, csv_traces},
      {"molden",
       {seeds::molden},
       [](Path file) { read_molden(file); },
       {" s {2} 1.00", "{6} 0.01"}},
      {"xyz",
       {"3\nwater\nO 0 0 0.117\nH1 0 0.757 -0.469\n1, 0, -0.757, -0.469 ! last\n"},
       [](Path file) { read_nuclei(file); },
       {"{3}\nwater"}},
      {"atoms", {"He; H 0 0 1.4; 3,1,2,3"}, [](Path file) { parse_nuclei(read_text(file)); }},
      {"matrix_market",
       {seeds::matrix_market},
       [](Path file) { read_graph(file); },
       {"4 4 {3}", "{4} {4} 3"}},
      {"dimacs",
       {"c roads\np sp 3 2\na 1 2 7\nc more\na 2 3 1\n", "p edge 2 1\nn 1 5\ne 1 2\n"},
       [](Path file) { read_graph(file); },
       {"sp 3 {2}", "sp {3} 2"}},
      {"edge_list",
       {"3\nsource target\n0 5\n5 9\n9 0\n", "# FromNodeId\tToNodeId\n7\t8\n8\t30\n",
        "1 2 {'weight': 4}\n2 3 {}\n", "1,2,0.5,100\n2,3,1,200\n"},
       [](Path file) { read_graph(file); },
       {"{3}\nsource"}},
      {"stars",
       {"2\nm r vr vt\n0.5 1 0.1 0.2\n0.5 2 0 0.1\n",
        "mass,x,y,z,vx,vy,vz,size\n1,1,0,0,0,0.1,0,0\n2,-1,0,0,0,-0.1,0,1e-6\n"},
       [](Path file) { detail::cluster::read_star_table(file, 1).validate(); },
       {"{2}\nm"}},
      {"stellar_tracks", {seeds::stellar_tracks, seeds::numbered_stellar_tracks}, stellar_tracks},
      {"earth_grid", {seeds::earth_grid}, earth_grid, {"x {2} 0", "vp {2}x"}},
      {"snapshot", {seeds::snapshot}, hdf5_stars, {"radius {2} 1", "size {2} 0"}},
      {"cosmic", {seeds::cosmic}, hdf5_stars, {"items {8}"}},
      {"facility_log",
       {"Hall 2\ntime,total,it\ns,kW,kW\n0,10 kW,8\n3600,14 kW,12\n",
        "Date;Time;Facility counter [MWh];IT per interval "
        "[kWh]\n31.12.2023;23:30;0,01;8\n01.01.2024;00:30;0,024;12\n",
        "# time_ms\tTotalKW\ttemp\tit_kW\n1.7e12\t10\t\t8\n1700003600000\t14\t20\t12\n",
        "date time power_w\n2024/03/01 11:30 AM 10\n2024/03/01 12:30 PM 14\n"},
       facility_log},
      {"timestamp",
       {"2024-02-29T23:30:00.5+02:00", "31.12.2023 11:30 PM UTC", "23:30:00-0530"},
       timestamp},
      {"scan",
       {"0.1:0.3:3,1e-3,5"},
       [](Path file) { scan_points({ScanAxis::parse("x", read_text(file))}); },
       {":{3},"}},
      {"scan_shapes",
       {"16x16:64x32:4,8X8"},
       [](Path file) { scan_points({ScanAxis::parse_shapes("size", read_text(file), 2)}); },
       {":{4},"}},
  };
}
