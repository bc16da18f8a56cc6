// Tests of the table reader on files as people save them and on broken ones, and of writing text,
// JSON and CSV.
#include <ergodyn/io/csv.hpp>
#include <ergodyn/io/json.hpp>
#include <ergodyn/io/table.hpp>

#include <random>

#include "../support/catch.hpp"
#include "../support/folder.hpp"

using namespace ergodyn;

namespace {

std::vector<std::vector<double>> read(const std::string& bytes) {
  const TemporaryFolder folder;
  return read_table(folder.write("start.txt", bytes), {{"q", "theta"}, {"p", "momentum"}});
}

/// With a byte-order mark.
std::string utf16(const std::u16string& text, bool big_endian = false) {
  std::string bytes;
  for (const char16_t unit : u'\ufeff' + text) {
    const auto low = static_cast<char>(unit);
    const auto high = static_cast<char>(unit >> 8U);
    bytes += big_endian ? std::string{high, low} : std::string{low, high};
  }
  return bytes;
}

}  // namespace

TEST_CASE("a table reads the same however it was saved", "[io]") {
  const std::vector<std::vector<double>> clean{{0.5, -1.25}, {2, 0.001}};
  const std::string variants[] = {
      "0.5 2\n-1.25 0.001\n",
      "\xef\xbb\xbfq,p\r\n0.5,2\r\n-1.25,1e-3",
      "0.5\t2\r-1.25\t.001\r",
      utf16(u"Q\tP\r\n0.5\t2\r\n-1.25\t0.001\r\n"),
      utf16(u"q p\n0.5 2\n\u22121.25 0.001\n", true),
      "Exported on 2024-03-01 12:00\n0.5 2!first\n-1.25 0.001#last\n",
      "My start, made 2024\n\n# a comment\n  +5.0D-01 , 2.  # here\n\n-1.25d0,1.0E-03,\n,,\n",
      "2 particles\nq p\n0.5 2\n-1.25 0.001\n",
      "HMF run 3 with e = 0.69\n0.5 2\n-1.25 0.001\n",
      "Waterbag, N=2\n0.5,2\n-1.25,0.001\n",
      "N = 2\n0.5 2\n-1.25 0.001\n",
      "p;q\n2;0,5\n0,001;-1,25\n",
      "# p q\n2 0.5\n0.001 -1.25\n",
      "2 particles\n# q note p\n0.5 a 2\n-1.25 b 0.001\n",
      "# the p of each q follows it\n0.5 2\n-1.25 0.001\n",
      "id,\"Momentum\",\"Theta (rad)\",note\n1,\"2\",\"0.5\",\"a, b\"\n2,0.001,\u22121.25,\n",
      ",q,p\n0,0.5,2\n1,-1.25,0.001\n",
      "q,tilt,p\nrad,deg,1/s\n0.5,9,2\n-1.25,9,0.001\n",
      "q (rad)  p\n0.5\u00a02\n-1.25 0.001\n",
      "Initial conditions\n0.5 2\n-1.25 0.001\n",
      "Initial q and p for the HMF model\n0.5 2\n-1.25 0.001\n",
      "p0,q0\n2,0.5\n0.001,-1.25\n",
      "# columns: p_i q_i\n# q is in radians and p is not\n2 0.5\n0.001 -1.25\n",
      "particle id\tq\tp\n1\t0.5\t2\n2\t-1.25\t0.001\n",
      "2\nq p\n0.5 2\n-1.25 0.001\n",
      "id\tq\tnote\tp\n\t0.5\t\t2\n2\t-1,25\ta, b\t0,001\t\t\n",
      "\tq\t\tp\n\t0.5\t\t2\n\t-1.25\t0.001\n",
      "note,q,p\n\"a \"\"b\"\", c\",0.5,2\n\"\",-1.25,0.001\n",
  };
  for (const std::string& text : variants) {
    CAPTURE(text);
    CHECK(read(text) == clean);
  }
}

TEST_CASE("a broken table is refused with its file, line and cause", "[io]") {
  const std::pair<std::string, std::string> cases[] = {
      {"", "start.txt: it has no rows"},
      {"q p\n", "it has no rows"},
      {"1 2\n3\n", "start.txt, line 2: it has 1 value, not 2"},
      {"1 2 3\n", "line 1: it has 3 values"},
      {"# p q\n1 2 3\n", "line 2: it has 3 values"},
      {"note,q,p\n\"a\nb\",1,2\n", "line 2: a quote is not closed"},
      {"1 2\n3 four\n", "line 2: p is 'four'"},
      {"1 2\nend of data\n", "line 2"},
      {"one 2\n3 4\n", "line 1: 'one 2' is not a row"},
      {"1\n3 4\n", "line 1: '1' is not a row"},
      {"q p\n1.2.3 4\n", "line 2: q is '1.2.3'"},
      {"1 nan\n", "not a finite number"},
      {"1 1e999\n", "not a finite number"},
      {"q,p\n,2\n", "line 2: q is ''"},
      {"0,5 1,5\n", "write decimals with a point"},
      {"q;p\n0,5;1.500\n", "the point in '1.500' may mark thousands"},
      {"q\tp\n1\t1,500\n", "line 2: p is '1,500'"},
      {"q\tp\tnote\n1\t\t2 3\n", "line 2: p is ''"},
      {"p x\n1 2\n", "line 1: the header must name the columns q, p"},
      {"time,magnetization\n1,2\n", "line 1: the header must name the columns q, p"},
      {"first speed, first angle\n1,2\n", "line 1: the header must name the columns q, p"},
      {"q,p\n1,2\n#N/A,4\n", "line 3: q is '#N/A'"},
      {"1 2\n3 #DIV/0!\n", "line 2: p is '#DIV/0!'"},
      {"q,p\nNA,NA\n1,2\n", "line 2: q is 'NA'"},
      {"***** *****\n1 2\n", "line 1: q is '*****'"},
      {"q (deg),p\n1,2\n", "line 1: a column is in degrees"},
      {"q,p\ndeg,deg/s\n1,2\n", "line 2: a column is in degrees"},
      {"# q p\n# [degrees] [1/s]\n1 2\n", "line 2: a column is in degrees"},
      {"1000\nq p\n1 2\n", "a count of 1000, but it has 1 rows"},
      {"id,q,p\n1,1,2\n2,3,4\nTotal,4,6\n", "line 4: 'Total' seems to head a summary"},
      {"id,note,q,p\n1,a,1,2\n,MEAN:,1,2\n", "line 3: 'MEAN:' seems to head a summary"},
      {"q p q\n1 2 3\n", "two columns are called q"},
      {"# p x\n1 2\n", "line 1: the header must name the columns q, p"},
      {utf16(u"1 2\n").substr(2), "UTF-16 with a byte-order mark"},
      {utf16(u"1 2\n") + '3', "start.txt: it is not valid UTF-16 at byte 10"},
      {std::string("\x89HDF\r\n\x1a\n\0\0\0\0\0", 13), "not a text file"},
  };
  for (const auto& one : cases) CHECK_ERROR(InputError, one.second, read(one.first));
  CHECK_ERROR(InputError, "No such file", read_table("/no/such/table", {{"q"}}));
}

TEST_CASE("damage to a table is refused, or changes no more than the rows it touched", "[io]") {
  std::mt19937 engine(11);
  const std::string clean = "q,p\n0.5,2\n-1.25,0.001\n3,4\n5,6\n";
  for (int trial = 0; trial < 1000; ++trial) {
    std::string text = clean;
    text[engine() % text.size()] = "\0\n\"',;| #(xe-.9\xff"[engine() % 16];
    CAPTURE(text);
    std::vector<std::vector<double>> columns;
    if (!message_of<InputError>([&] { columns = read(text); }).empty()) continue;
    CHECK(columns[0].size() == columns[1].size());
    CHECK(columns[0].size() >=
          (text.find('#') == std::string::npos && text.starts_with("q,p\n") ? 4U : 3U));
  }
}

TEST_CASE("text is written whole, and read back as UTF-8", "[io]") {
  const TemporaryFolder folder;
  write_text(folder / "a.txt", "a longer text");
  write_text(folder / "a.txt", utf16(u"θ \U0001d6fd\r\n"));
  CHECK(read_text(folder / "a.txt") == "θ \U0001d6fd\n");
  CHECK_ERROR(RunError, "cannot open", write_text(folder / "absent/a.txt", ""));
}

TEST_CASE("text stays text in JSON and CSV", "[io]") {
  CHECK(Json("a\"b\\c\nθ\xff").text() == R"("a\"b\\c\u000aθ\u00ff")");
  CHECK(Json::object({{"x", std::nan("")}, {"n", 100000.0}, {"list", Json::array({0.1, true})}})
            .text() == R"({"x": null, "n": 100000, "list": [0.1, true]})");
  Csv csv;
  csv << "a,\"b\""
      << "=1+1" << -1.5 << std::nan("") << 7;
  CHECK(csv.text() == R"("a,""b""",'=1+1,-1.5,,7)");
}
