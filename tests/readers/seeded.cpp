// Runs every reader of readers.hpp on its sample files (the seeds), on reproducible random damage
// to them, and on counts that no file could hold.
#include <ergodyn/io/detail/binary.hpp>
#include <ergodyn/io/text.hpp>

#include <algorithm>
#include <ctime>
#include <random>

#include "../support/catch.hpp"
#include "../support/folder.hpp"
#include "readers.hpp"

using namespace ergodyn;

namespace {

/// The message with which the reader refuses the bytes, or "" if it accepts them.
std::string refusal(const Reader& reader, const std::string& bytes) {
  static const TemporaryFolder folder;
  CAPTURE(reader.name, bytes);
  std::filesystem::remove(folder / "input");  // replacing a file would wait for the disk
  std::string cause;
  CHECK_NOTHROW(cause = message_of<InputError>([&] { reader.read(folder.write("input", bytes)); }));
  return cause;
}

/// The processor time that the reader takes to refuse the bytes.
double seconds_to_refuse(const Reader& reader, const std::string& bytes) {
  const std::clock_t start = std::clock();
  CHECK(!refusal(reader, bytes).empty());
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

Reader named(const std::string& name) {
  for (const Reader& reader : all_readers()) {
    if (reader.name == name) return reader;
  }
  throw std::logic_error("no reader is called " + name);
}

/// Makes one random change: truncates, drops or repeats a line, or replaces a character or a
/// number.
std::string damaged(std::string bytes, std::mt19937& engine) {
  constexpr std::string_view marks("\0\n\t \"',;:=|#([xe-.09\xff", 21);
  constexpr const char* numbers[] = {"0", "-1", "2147483648", "1e18", "-1e308", "1e-320", "nan"};
  const std::size_t at = engine() % (bytes.size() + 1);
  const std::size_t digit = std::min(bytes.find_first_of("0123456789", at), bytes.size());
  const std::size_t line = at == 0 ? 0 : bytes.rfind('\n', at - 1) + 1;
  const std::size_t length = std::min(bytes.find('\n', at), bytes.size()) + 1 - line;
  switch (engine() % 6) {
    case 0: return bytes.erase(at);
    case 1: return bytes.erase(line, length);
    case 2: return bytes.insert(line, bytes.substr(line, length));
    case 3: return bytes.replace(at, 1, 1, marks[engine() % marks.size()]);
    default:
      return bytes.replace(digit, bytes.find_first_not_of("0123456789.e", digit) - digit,
                           numbers[engine() % std::size(numbers)]);
  }
}

/// The seed with `count` put in at `place` (see Reader::counts), padded to the old count's width.
std::string claiming(std::string seed, const std::string& place, std::string count) {
  const std::size_t open = place.find('{');
  const std::string old = place.substr(open, place.find('}') + 1 - open);
  count.resize(std::max(count.size(), old.size() - 2), ' ');
  std::string before = place;
  std::erase_if(before, [](char c) { return c == '{' || c == '}'; });
  std::string after = place;
  detail::replace_all(after, old, count);
  REQUIRE(seed.find(before) != std::string::npos);
  return seed.replace(seed.find(before), before.size(), after);
}

}  // namespace

TEST_CASE("each reader takes its seeds, and takes or refuses them damaged", "[io]") {
  constexpr std::size_t trials = 300;
  std::mt19937 engine(1);
  for (const Reader& reader : all_readers()) {
    CAPTURE(reader.name);
    for (const std::string& seed : reader.seeds) CHECK(refusal(reader, seed).empty());
    std::size_t refused = 0;
    for (std::size_t trial = 0; trial < trials; ++trial) {
      std::string bytes = reader.seeds[trial % reader.seeds.size()];
      for (auto times = 1 + engine() % 3; times-- > 0;) bytes = damaged(bytes, engine);
      refused += refusal(reader, bytes).empty() ? 0 : 1;
    }
    CHECK((refused > 0 && refused < trials));
  }
}

TEST_CASE("a count that the file cannot hold is refused at once", "[io]") {
  for (const Reader& reader : all_readers()) {
    for (const std::string& place : reader.counts) {
      for (const char* count :
           {"1e18", "1000000000000000000", "2147483648", "9223372036854775808", "-1"}) {
        CAPTURE(reader.name, place, count);
        CHECK(seconds_to_refuse(reader, claiming(reader.seeds[0], place, count)) < 1);
      }
    }
  }
  const Reader ildg = named("ildg");
  for (const std::uint64_t count : {1000000000000000000ULL, 1ULL << 31U, 1ULL << 63U, ~0ULL}) {
    std::string bytes = ildg.seeds[0].substr(0, 8);
    detail::append_big_endian(bytes, count, 8);
    CHECK(refusal(ildg, bytes + ildg.seeds[0].substr(16)).find("a record claims") !=
          std::string::npos);
  }
}

TEST_CASE("the time for a line does not grow as the square of its length", "[io]") {
  const std::pair<const char*, const char*> cases[] = {{"toml", "1,"}, {"stations", "1 "}};
  for (const auto& one : cases) {
    const Reader reader = named(one.first);
    const auto seconds = [&](std::size_t cells) {
      return seconds_to_refuse(reader, "a = [" + join(std::vector(cells, one.second), ""));
    };
    CAPTURE(reader.name);
    CHECK(seconds(100000) < 5 * 100 * seconds(1000) + 0.1);
  }
}
