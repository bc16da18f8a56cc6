// Reads evolutionary tracks from a text table. docs/models/stellar-evolution.md gives the format.
#pragma once

#include <ergodyn/io/table.hpp>
#include <ergodyn/models/cluster/stellar/tracks.hpp>

#include <map>

namespace ergodyn {
namespace detail::stellar {

/// The columns that every table of tracks has, in the order of track_forms.
enum TrackColumn : std::size_t {
  initial_mass_column,
  age_column,
  type_column,
  mass_column,
  radius_column,
  luminosity_column,
  required_columns
};

/// The required columns, with both optional ones, with the core alone, with the kick alone, and
/// with neither.
inline std::vector<TableForm> track_forms() {
  const TableForm least{.columns = {{"initial_mass", "initial mass"},
                                    {"age"},
                                    {"type"},
                                    {"mass"},
                                    {"radius"},
                                    {"luminosity"}},
                        .by_position = false,
                        .word_column = type_column,
                        .words = {stellar_type_names.begin(), stellar_type_names.end()}};
  std::vector<TableForm> forms(4, least);
  for (const std::size_t k : {0U, 1U}) forms[k].columns.push_back({"core_mass", "core mass"});
  for (const std::size_t k : {0U, 2U}) forms[k].columns.push_back({"kick"});
  return forms;
}

/// Throws an InputError if the header gives a column a unit that is not ours.
inline void require_track_units(const TextTable& table, const TableForm& form) {
  for (std::size_t c = 0; c < form.columns.size(); ++c) {
    const std::string& name = form.columns[c][0];
    const std::string& unit = table.units[c];
    const bool is_solar = unit == "mass" ||  // the end of the name initial_mass
                          unit.find("sun") != unit.npos || unit.find("sol") != unit.npos ||
                          unit.ends_with("☉") || unit.ends_with("⊙");
    const bool is_ours = name == "age"    ? unit == "myr"
                         : name == "kick" ? is_one_of(unit, {"km/s", "km_s"})
                                          : is_solar && unit.find("log") == unit.npos;
    require(unit.empty() || c == type_column || is_ours, "the unit of ", name, " is '", unit,
            "'; tracks are read in Myr, solar units and km/s");
  }
  // A comment or a line of units may name the unit of age too.
  if (!table.units[age_column].empty() || std::ranges::count(table.words, "myr") > 0) return;
  for (const std::string& word : table.words) {
    require(!is_one_of(word, {"yr", "yrs", "years", "kyr", "gyr"}), "its first lines say '", word,
            "', but ages are read in Myr; if they are in Myr, call the column 'age (Myr)'");
  }
}

/// The tracks in a table that has one of the track_forms.
inline StellarTracks tracks_in(const TextTable& table, const TableForm& form) {
  require_track_units(table, form);
  const auto& columns = table.columns;
  const bool has_core =
      columns.size() > required_columns && form.columns[required_columns][0] == "core_mass";
  const bool has_kick = form.columns.back()[0] == "kick";
  std::map<double, std::vector<TrackRow>> rows;
  for (std::size_t k = 0; k < columns[0].size(); ++k) {
    rows[columns[initial_mass_column][k]].push_back(
        {.age = columns[age_column][k],
         .type = static_cast<StellarType>(static_cast<int>(columns[type_column][k])),
         .mass = columns[mass_column][k],
         .radius = columns[radius_column][k],
         .luminosity = columns[luminosity_column][k],
         .core_mass = has_core ? columns[required_columns][k] : 0,
         .kick = has_kick ? columns.back()[k] : pulsar_kick});
  }
  std::vector<StellarTrack> tracks;
  tracks.reserve(rows.size());
  for (auto& [initial_mass, track] : rows) tracks.push_back({initial_mass, std::move(track)});
  return StellarTracks(std::move(tracks));
}

}  // namespace detail::stellar

/// Reads evolutionary tracks from a text table, in Myr, solar units and km/s.
///
/// A header names the columns `initial_mass`, `age`, `type`, `mass`, `radius` and `luminosity`, and
/// optionally `core_mass` and `kick`. A type is one of stellar_type_names, or its number. The rows
/// of one initial mass form a StellarTrack, in the order of the file. Without `core_mass`, giants
/// have no core. Without `kick`, every neutron star and every black hole gets 265 km/s.
///
/// Throws an InputError with the file, the line or the track, and the cause.
inline StellarTracks read_tracks(const std::filesystem::path& file) {
  const std::vector<detail::TableForm> forms = detail::stellar::track_forms();
  const detail::TextTable table = detail::read_any_table(file, forms);
  try {
    return detail::stellar::tracks_in(table, forms[table.form]);
  } catch (const InputError& error) {
    throw InputError(concat(file.string(), ": ", error.what()));
  }
}

}  // namespace ergodyn
