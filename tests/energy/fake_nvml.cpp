// Stands in for NVIDIA's library: one GPU, which uses 2.5 J between any two readings.
#include <cstring>

// NOLINTBEGIN(readability-identifier-naming): the names are NVML's
extern "C" {

int nvmlInit_v2() { return 0; }
int nvmlShutdown() { return 0; }

int nvmlDeviceGetHandleByPciBusId_v2(const char* bus, void** device) {
  static unsigned long long millijoules = 1000000;
  *device = &millijoules;
  return std::strcmp(bus, "0000:01:00.0") == 0 ? 0 : 6;
}

int nvmlDeviceGetTotalEnergyConsumption(void* device, unsigned long long* millijoules) {
  *millijoules = *static_cast<unsigned long long*>(device) += 2500;
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
