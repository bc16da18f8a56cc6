// Lets one rank serialize state that the others know nothing of, although an Archive's calls are
// collective. An Ensemble that is spread over ranks needs this, since each member lives on one
// rank.
//
// The owning rank serializes into a RelayArchive. That broadcasts each entry's name and shape, and
// then all ranks make the same call on the shared Archive, the others with an empty part.
#pragma once

#include <ergodyn/run/archive.hpp>

namespace ergodyn::detail {

class RelayArchive final : public Archive {
 public:
  /// Calls `serialize(archive)` on each rank in turn, with an archive that behaves as if that rank
  /// were alone. Collective.
  template <class Serialize>
  static void rank_by_rank(Archive& shared, const Serialize& serialize) {
    for (int owner = 0; owner < shared.ranks().size(); ++owner) {
      RelayArchive relay(shared, owner);
      shared.ranks().agree([&] { relay.owns() ? relay.lead(serialize) : relay.follow(); });
    }
  }

  bool loading() const override { return shared_.loading(); }

 private:
  enum class Call { end, replicated, table };
  /// What the owner announces before each call on the shared archive.
  struct Header {
    Call call;
    char kind;
    std::size_t width;
    Index count;
    Part part;
  };

  RelayArchive(Archive& shared, int owner) : Archive({}), shared_(shared), owner_(owner) {
    prefix_ = shared.prefix_;
  }

  bool owns() const { return shared_.ranks().rank() == owner_; }

  /// The owner's side. It announces the end even after an error, so that no rank is left waiting.
  template <class Serialize>
  void lead(const Serialize& serialize) {
    try {
      serialize(*this);
    } catch (const std::exception&) {
      if (!in_shared_call_) relay({});  // a shared call throws on every rank
      throw;
    }
    relay({});
  }

  /// The other ranks' side: they repeat the owner's calls until it announces the end.
  void follow() {
    while (relay({})) {
    }
  }

  void replicated(const Entry& entry, Index count, const Resize& resize) override {
    relay({Call::replicated, entry.kind, entry.width, count, {}}, entry.name, resize);
  }

  void table(const Entry& entry, const Part& part, const Stage& stage) override {
    relay({Call::table, entry.kind, entry.width, 0, part}, entry.name, {}, stage);
  }

  /// Makes one call on the shared archive, with the owner's arguments. Returns false if the owner
  /// announced the end instead.
  bool relay(Header header, const std::string& name = {}, const Resize& resize = {},
             const Stage& stage = {}) {
    const Communicator& all = shared_.ranks();
    header = all.all_gather(header)[to_size(owner_)];
    if (header.call == Call::end) return false;
    const Entry entry{all.broadcast(name, owner_), header.kind, header.width};

    in_shared_call_ = true;
    if (header.call == Call::table) {
      if (!owns()) header.part.mine[0].count = 0;
      shared_.table(entry, header.part, stage);
    } else {
      std::string bytes;
      if (owns() && !loading() && header.count > 0)
        bytes.assign(static_cast<char*>(resize(header.count)), to_size(header.count) * entry.width);
      bytes = all.broadcast(std::move(bytes), owner_);
      shared_.replicated(entry, header.count, [&](Index count) -> void* {
        bytes.resize(to_size(count) * entry.width);
        return owns() ? resize(count) : bytes.data();
      });
    }
    in_shared_call_ = false;
    return true;
  }

  Archive& shared_;
  int owner_;
  bool in_shared_call_ = false;
};

}  // namespace ergodyn::detail
