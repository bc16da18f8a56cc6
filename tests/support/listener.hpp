#pragma once

#include <Kokkos_Core.hpp>
#include <string>
#include <vector>

#include "catch.hpp"

struct Events {
  int allocations = 0;
  int global_fences = 0;
  std::vector<std::string> labels;
};
inline Events events;

/// Records what Kokkos Tools see while it lives.
struct Listener {
  Listener() {
    namespace tools = Kokkos::Tools::Experimental;
    events = {};
    tools::set_allocate_data_callback([](Kokkos::Profiling::SpaceHandle, const char*, const void*,
                                         std::uint64_t) { ++events.allocations; });
    tools::set_push_region_callback([](const char* label) { events.labels.emplace_back(label); });
    tools::set_begin_parallel_for_callback([](const char* label, std::uint32_t, std::uint64_t*) {
      events.labels.emplace_back(label);
    });
    tools::set_begin_fence_callback([](const char* label, std::uint32_t, std::uint64_t*) {
      if (std::string_view(label).starts_with("Kokkos::fence")) ++events.global_fences;
    });
  }
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener() { Kokkos::Tools::Experimental::set_callbacks({}); }
};

/// What a Listener has heard is work with one of these names, and no allocation or global fence.
void check_steady(const auto&... prefixes) {
  CHECK(events.allocations == 0);
  CHECK(events.global_fences == 0);
  CHECK_FALSE(events.labels.empty());
  for (const std::string& label : events.labels) CHECK((label.starts_with(prefixes) || ...));
}
