// Puts state that only one rank knows of into an Archive that all ranks must call together.
#pragma once

#include <ergodyn/run/archive.hpp>

namespace ergodyn::detail {

/// The owner announces each entry, and then every rank makes that call on the shared archive.
class RelayArchive final : public Archive {
 public:
  /// Calls `serialize(archive)` on each rank in turn, with an archive of that rank alone.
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

  template <class Serialize>
  void lead(const Serialize& serialize) {
    try {
      serialize(*this);
    } catch (const std::exception&) {
      if (!in_shared_call_) relay({});  // if it was, the others have thrown too
      throw;
    }
    relay({});
  }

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

  /// Only the owner's arguments count. Returns whether more is to come.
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
