// Tests of read_facility_log: one log written in many ways, and ambiguous logs that it must refuse.
#include <ergodyn/energy/facility_log.hpp>

#include "../support/catch.hpp"
#include "../support/folder.hpp"

using namespace ergodyn;

namespace {

FacilityLog log_of(const std::string& text, const LogColumns& columns = {}) {
  const TemporaryFolder folder;
  return read_facility_log(folder.write("log.csv", text), columns);
}

}  // namespace

TEST_CASE("an hour from 10 to 14 kW is 12 kWh, however it is written", "[energy]") {
  const char* const texts[] = {
      "time,total_w,it_w\n0,10000,8000\n3600,14000,12000\n",
      "Hall 2, March\n\nIT (kW),Total power (kW),Time (min)\r\n8,10,5\r\n12,14,65",
      "timestamp,TotalKW,ITLoad_kW\n2024-02-29T23:30:00Z,10,8\n2024-03-01T02:30+02:00,14,12",
      "Date;Time;Facility [MW];IT [kW]\n31.12.2023;23:30;0,010;8\n01.01.2024;00:30;0,014;12",
      "date time total_kw it_kw\n2024/03/01 11:30 AM 10 8\n2024/03/01 12:30 PM 14 12\n",
      "# time_ms\ttotal_kW\tit_kW\ttemp\n1.7e12\t10\t8\t20\n1700003600000\t14\t12\t\n",
      "time,site,Current total (kW),Non-IT (kW),IT (kW)\n0,7,10 kW,2,8\n3600,7,14 kW,2,12\n",
      "time (\u00b5s),total counter (kW h),IT running (watt-hours)\n0,100,5000\n3.6e9,112,15000\n",
      "Date,Timestamp,total_kw,it_kw\n2024-03-01,23:30,10,8\n2024-03-02,00:30,14,12\n",
      "time,total_kw,it_kw\n,-,-\n0,10,8\n3600,14,12\n",
      "note\ttime\ttotal\tit\n\t\tkW\tkW\n\t0\t10,0\t8\na b\t3600\t14\t12\n",
      "time (days),total_kw,it_kw\n45352.5,10,8\n45352.541666666667,14,12\n",
      "time,Total (K W),ItKiloWatts\n0,10,8\n3600,14,12\n",
      "time,total,it\ns,kW,kW\n3600,14,12\n0,10,8\n",
      "time,total (kWh per interval),IT (Wh per interval)\n10:00,100,5000\n11:00,12,10000\n"};
  for (const char* text : texts) {
    CAPTURE(text);
    const FacilityLog log = log_of(text);
    CHECK(std::abs(log.joules(log.total) / 3.6e6 - 12) < 1e-6);
    CHECK(std::abs(log.pue() - 1.2) < 1e-12);
  }
  const FacilityLog bare = log_of("0 5\n1 5\n2 5\n100 5\n", {.total_unit = "W", .max_gap = 100});
  CHECK(bare.joules(bare.total) == 500);
  CHECK(std::isnan(bare.pue()));
  const char* const hourly = "time,used_kWh\n00:00,100\n01:00,100\n02:00,104\n03:00,110\n";
  for (const auto& [energy, kwh] : {std::pair{"counter", 10}, {"interval", 314}}) {
    const FacilityLog log = log_of(hourly, {.energy = energy});
    CHECK(log.joules(log.total) == 3.6e6 * kwh);
  }
  const FacilityLog small =
      log_of("time,power_mw\n1130,250000\n1140,250000\n", {.time_unit = "min", .total_unit = "mW"});
  CHECK(std::abs(small.joules(small.total) - 250 * 600) < 1e-6);
  CHECK(log_of("when,A (W),B (W)\n0,3,2\n1,3,2\n", {"when", "a (w)", "B (W)"}).pue() == 1.5);
}

TEST_CASE("a log that could be read in two ways is refused, with the cause", "[energy]") {
  const std::pair<const char*, const char*> cases[] = {
      {"0,10,8\n1,10,8\n", "no header"},
      {"time,a_kw,b_kw\n0,1,1\n1,1,1\n", "--total-column"},
      {"time,total_kw,it_kw\n0,8,10\n1,8,10\n", "is more than"},
      {"time,power_w\n0,1\n1,\n2,1\n", "line 3: 'power_w' is ''"},
      {"time,power_w\n0,1\n2,1\n1,1\n", "line 4: the time, 1, is out of order"},
      {"time,power_w\n23:59,1\n00:01,1\n", "midnight"},
      {"time,power_w\n03/04/2024 10:00,1\n", "as in 2024-03-01"},
      {"time,power_w\n2023-02-29 10:00,1\n", "as in 2024-03-01"},
      {"time,power_w\n1700000000000,1\n", "its unit"},
      {"time,power_w\n0,1,500\n", "3 values"},
      {"time,counter_kWh\n0,2\n1,3\n2,1\n", "falls somewhere"},
      {"time,kWh\n0,2\n1,3\n", "--energy interval"},
      {"time,power\n0,2\n1,3\n", "names no unit"},
      {"time,power_mw\n0,2\n1,3\n", "milliwatts or megawatts"},
      {"time,power_w\n1130,1\n1145,1\n1200,1\n", "1130 for 11:30"},
      {"time,power_w\n0,1\n30,1\n100,1\n130,1\n", "1130 for 11:30"},
      {"time,power_w\n11.30,1\n11.45,1\n12.00,1\n", "1130 for 11:30"},
      {"TIME,POWER_MW\n0,2\n1,3\n", "milliwatts or megawatts"},
      {"time,daily_kWh\n0,0\n3600,100\n", "--energy interval"},
      {"time,interval kWh\n0,1\n1,1\n2,1\n100,1\n", "a gap of 98 s"},
      {"time,power_w\n0000,1\n0015,1\n", "1130 for 11:30"},
      {"time,power_w\n0,1\n0,1\n1,1\n1,1\n", "share a time"},
      {"time,power_w\n0,1\n1,1\n2,1\n100,1\n", "a gap of 98 s"},
      {"time,index,power_w\n0,0,1\n0.5,1,1\n1,0,1\n", "'index' 0 and 1"},
      {"time,a_kw,it_kw\n0,2,1\n1,2,1\n", "may or may not be"},
      {"time\ttotal_kw\tit_kw\tcooling_kw\n0\t110\t\t10\n", "line 2: 'it_kw' is ''"},
      {"time\ttotal_kw\tit_kw\n\t10\t8\n", "line 2: the time is ''"},
      {"timestamp,power_w\n45352.5,1\n45352.75,1\n", "a spreadsheet's date"},
      {"time;power_w\n0;999,5\n1;1.001\n", "may mark thousands"},
      {"time;power_w\n0;1.210,5\n", "is '1.210,5'"},
      {"time,power_MW\n0,1e308\n1,1\n", "too large"},
      {"date,power_w\n20240301,1\n", "the date is"},
      {"Time (mm:ss),power_w\n00:30,1\n", "lacks the hours"},
      {"time,total (kW),IT\n0,110,100\n", "'IT' names no unit"},
      {"time,power_w\n0,1\n", "two rows"}};
  for (const auto& one : cases) CHECK_ERROR(InputError, one.second, log_of(one.first));
}
