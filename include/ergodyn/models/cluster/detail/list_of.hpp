// A host copy of a cluster's stars.
#pragma once

#include <ergodyn/models/cluster/detail/store.hpp>
#include <ergodyn/models/cluster/star_list.hpp>

namespace ergodyn::detail::cluster {

template <class Space>
StarList list_of(const Store<Space>& store) {
  const auto host = [&](auto which) { return to_vector(store.space, store.column(which)); };
  const std::vector<double> values[] = {host(mass), host(radius), host(radial), host(tangential),
                                        host(size)};
  const std::vector<int> ids = host(id);
  const std::vector<int> links = host(link);
  const auto binaries = fetch(store.space, store.objects().binaries, store.counts.binaries);
  const auto meetings = fetch(store.space, store.objects().meetings, store.meeting_count);
  StarList list{.unbound_may_escape = true};
  for (std::size_t i = 0; i < ids.size(); ++i) {
    const auto add = [&](const StarSystem& system, double share = 0, const Vector3& w = {}) {
      list.objects.push_back({system, values[radius][i], values[radial][i] + share * w[2],
                              std::hypot(values[tangential][i] + share * w[0], share * w[1])});
    };
    if (links[i] >= 0) {
      add(links[i] > 0 ? binaries[to_size(links[i] - 1)]
                       : StarSystem{{values[mass][i], values[size][i], ids[i]}});
      continue;
    }
    const Meeting& meeting = meetings[to_size(-links[i] - 1)];
    add(meeting.first, -meeting.second.mass() / values[mass][i], meeting.velocity);
    add(meeting.second, meeting.first.mass() / values[mass][i], meeting.velocity);
  }
  return list;
}

}  // namespace ergodyn::detail::cluster
