// Reads the bonds of an IsingGlass from a text table with a row `i j J` for each bond.
#pragma once

#include <ergodyn/io/detail/table_reader.hpp>
#include <ergodyn/models/ising/detail/setup.hpp>
#include <ergodyn/models/ising/glass/parameters.hpp>

namespace ergodyn {
namespace detail::ising {

/// Where a table has the two sites and the coupling. The columns j and J differ only in case, so
/// the general reader of columns cannot find them.
struct BondColumns {
  std::array<std::size_t, 3> at{0, 1, 2};
  std::size_t width = 3;

  /// The columns that a line names, if it is a header.
  static std::optional<BondColumns> named_by(const Cells& line) {
    if (line.has_number()) return {};
    const bool capitals = std::count(line.cells.begin(), line.cells.end(), "I") > 0;
    std::vector<std::size_t> sites;
    std::vector<std::size_t> couplings;
    for (std::size_t k = 0; k < line.cells.size(); ++k) {
      const std::string cell = line[k].substr(0, line[k].find_first_of("(["));
      const std::string name = lower_case(trimmed(cell));
      if ((trimmed(cell) == "J" && !capitals) ||
          is_one_of(name, {"jij", "j_ij", "j_{ij}", "coupling", "weight", "w", "value"})) {
        couplings.push_back(k);
      } else if (is_one_of(name, {"i", "j", "u", "v", "from", "to", "source", "target"}) ||
                 (name.size() > 4 && (name.starts_with("site") || name.starts_with("spin")))) {
        sites.push_back(k);
      }
    }
    if (sites.size() == 3 && couplings.empty()) {  // as in "I J J"
      couplings.push_back(sites.back());
      sites.pop_back();
    }
    if (sites.size() != 2 || couplings.size() != 1) return {};
    return BondColumns{{sites[0], sites[1], couplings[0]}, line.cells.size()};
  }

  /// Reads the lines above the rows, and finds the columns from a header or a commented one.
  static BondColumns of(TableReader& table) {
    // A title may hold a number, but any line that could be a damaged row is taken as a row.
    const auto is_row = [](const Cells& line) {
      const auto numbers = std::count_if(line.cells.begin(), line.cells.end(), looks_numeric);
      return parse_number(line[0]) || 2 * numbers > std::ssize(line.cells);
    };
    table.read_preamble([](const PreambleLine& line) { return named_by(line.cells).has_value(); },
                        is_row);
    BondColumns columns;
    for (const PreambleLine& line : table.preamble) {
      const std::optional<BondColumns> named = named_by(line.cells);
      if (named && (table.header ? line.number == table.header->number
                                 : named->width == table.first_row.cells.size()))
        columns = *named;
    }
    return columns;
  }
};

}  // namespace detail::ising

/// Reads one sample's bonds for IsingDisorder::given, for the size, geometry and boundary of
/// `lattice`.
///
/// Each row has two sites, in either order, and their J_ij. Sites are numbered from 0 with x
/// fastest. A bond that is not listed is 0. A periodic side of 2 joins a pair by two bonds, so such
/// a pair may have two rows. In the result, the bond from site i along offset k is number
/// `i * offsets + k`.
/// @throws InputError with the file and the line, if a row is no bond of the lattice or repeats one
template <class Order>
std::vector<double> read_ising_bonds(const std::filesystem::path& file,
                                     const IsingParameters<Order>& lattice) {
  const auto topology = detail::ising::check_lattice(lattice);
  const std::string shape = join(lattice.size, "x");
  require(detail::site_count(lattice.size) <= 0x1p28, "size is ", shape,
          "; a bond file is for at most 2^28 sites");
  const Index sites = topology.sites().cells();
  std::vector<double> bonds(to_size(sites * topology.offset_count));
  std::vector<Index> lines(bonds.size());  // that set each bond

  const std::string text = read_text(file);
  detail::TableReader table(file.string(), text, false);
  const auto columns = detail::ising::BondColumns::of(table);
  require(!table.first_row.cells.empty(), file.string(), ": it has no rows of the form i j J");
  table.for_each_row([&](const detail::Cells& row) {
    table.require(row.cells.size() <= columns.width && row.width >= columns.width, "it has ",
                  row.cells.size(), " values, not ", columns.width,
                  "; a row is i j J, and other columns need a header that names those");
    const auto cell = [&](std::size_t k, const char* name) {
      const std::string word = table.numeric_cell(row, columns.at[k]);
      const double value = parse_number(word).value_or(unknown);
      table.require(std::isfinite(value), name, " is '", word.substr(0, 40),
                    "', which is not a finite number");
      table.require(
          k == 2 ||
              (value >= 0 && value < static_cast<double>(sites) && value == std::floor(value)),
          name, " is ", word, ", but the sites of ", shape, " are numbered from 0 to ", sites - 1);
      return value;
    };
    const auto i = static_cast<Index>(cell(0, "i"));
    const auto j = static_cast<Index>(cell(1, "j"));
    const double coupling = cell(2, "J");
    table.require(std::abs(coupling) <= ising_max_bond, "J is ", coupling,
                  "; its magnitude must be at most ", ising_max_bond);

    Index earlier = 0;
    for (int direction = 0; direction < 2 * topology.offset_count; ++direction) {
      Coordinates other = topology.sites().at(i);
      if (!topology.move(other, direction) || topology.sites().number_of(other) != j) continue;
      const auto bond =
          to_size((direction % 2 == 0 ? j : i) * topology.offset_count + direction / 2);
      earlier = lines[bond];
      if (earlier != 0) continue;
      lines[bond] = table.line_number();
      bonds[bond] = coupling;
      return;
    }
    table.require(earlier == 0, "the bond between ", i, " and ", j, " is already on line ", earlier,
                  "; list each bond once");
    table.require(false, "the pair ", i, " and ", j, " is no bond of the ",
                  lattice.boundary == IsingBoundary::open ? "open " : "periodic ",
                  lattice.geometry == IsingGeometry::triangular ? "triangular " : "", "lattice of ",
                  shape, "; sites are numbered from 0, with x fastest");
  });
  return bonds;
}

}  // namespace ergodyn
