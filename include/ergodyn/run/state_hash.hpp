// A hash of a model's whole state, by which two runs can be compared bit for bit. It is
// `state_hash` in summary.json.
#pragma once

#include <ergodyn/run/model.hpp>

#include <numeric>

namespace ergodyn {
namespace detail {

/// The Archive that hashes. The hash is a sum of one term for each number, which depends on the
/// entry's name, the number's global index and its bits. So each rank hashes only its own part.
class HashArchive final : public Archive {
 public:
  using Archive::Archive;

  bool loading() const override { return false; }
  bool hashing() const override { return true; }

  /// The sum over all ranks. Collective.
  std::uint64_t total() const {
    const std::vector<std::uint64_t> parts = ranks().all_gather(hash_);
    return std::accumulate(parts.begin(), parts.end(), std::uint64_t{0});
  }

 private:
  void replicated(const Entry& entry, Index count, const Resize& resize) override {
    if (ranks().is_root()) add(entry, {0, count}, resize(count));
  }

  void table(const Entry& entry, const Part& part, const Stage& stage) override {
    std::vector<std::uint64_t> piece;
    for_each_piece(part, [&](Range local) {
      piece.resize(to_size(local.count));
      stage(local, piece.data());
      for_each_run(part, local, [&](Index at, Range run) {
        add(entry, run, reinterpret_cast<const char*>(piece.data()) + to_size(at) * entry.width);
      });
    });
  }

  void add(const Entry& entry, Range global, const void* numbers) {
    hash_ += hash_words(hash_text(entry.name), to_size(global.begin), numbers,
                        to_size(global.count), entry.width);
  }

  std::uint64_t hash_ = 0;
};

}  // namespace detail

/// Sixteen hex digits that depend on every bit of the model's state and on its global order, but
/// not on the layout, the backend or the number of ranks. It is collective, and waits for the
/// device.
template <Runnable M>
std::string state_hash(M& model) {
  detail::HashArchive archive(model.describe().ranks);
  model.serialize(archive);
  return hex(archive.total());
}

}  // namespace ergodyn
