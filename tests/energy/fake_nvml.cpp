// Stands in for NVIDIA's library: one GPU, which uses 2.5 J between any two readings.
#include <cstring>

namespace {

constexpr char address[] = "0000:01:00.0";

int answer(unsigned* place, unsigned value) {
  *place = value;
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are NVML's
extern "C" {

int nvmlInit_v2() { return 0; }
int nvmlShutdown() { return 0; }

int nvmlDeviceGetHandleByPciBusId_v2(const char* bus, void** device) {
  static unsigned long long millijoules = 1000000;
  *device = &millijoules;
  return std::strcmp(bus, address) == 0 ? 0 : 6;
}

int nvmlDeviceGetTotalEnergyConsumption(void* device, unsigned long long* millijoules) {
  *millijoules = *static_cast<unsigned long long*>(device) += 2500;
  return 0;
}

int nvmlDeviceGetCount_v2(unsigned* count) { return answer(count, 1); }
int nvmlDeviceGetHandleByIndex_v2(unsigned /*index*/, void** device) {
  return nvmlDeviceGetHandleByPciBusId_v2(address, device);
}
int nvmlDeviceGetPciInfo_v3(void* /*device*/, void* info) {
  std::memcpy(info, address, sizeof(address));
  return 0;
}

int nvmlDeviceGetPowerUsage(void* /*device*/, unsigned* milliwatts) {
  return answer(milliwatts, 250000);
}
int nvmlDeviceGetEnforcedPowerLimit(void* /*device*/, unsigned* milliwatts) {
  return answer(milliwatts, 700000);
}
int nvmlDeviceGetTemperature(void* /*device*/, unsigned sensor, unsigned* celsius) {
  return answer(celsius, 60 + sensor);
}
int nvmlDeviceGetClockInfo(void* /*device*/, unsigned clock, unsigned* mhz) {
  return answer(mhz, 1000 + clock);
}
}
// NOLINTEND(readability-identifier-naming)
