#pragma once

#include <ergodyn/run/model.hpp>
#include <ergodyn/run/options.hpp>

#include <memory>

namespace ergodyn {

/// Any model behind one type, so that a program can choose its policies at run time and compile the
/// run loop once. Given an lvalue it refers to it; given an rvalue it owns it.
class AnyModel {
 public:
  template <class M, std::enable_if_t<!std::same_as<std::remove_cvref_t<M>, AnyModel>, int> = 0>
  explicit AnyModel(M&& model) : model_(std::make_unique<Holder<M>>(std::forward<M>(model))) {
    static_assert(Runnable<std::remove_reference_t<M>>,
                  "ergodyn: a model needs `advance`, `serialize`, `observe` and `describe`");
  }

  void advance(Index steps) { model_->advance(steps); }
  void serialize(Archive& archive) { model_->serialize(archive); }
  std::vector<Observable> observe() { return model_->observe(); }
  Description describe() { return model_->describe(); }
  std::vector<Field> fields() { return model_->fields(); }
  bool has_fields() const { return model_->has_fields(); }
  std::vector<Result> findings() { return model_->findings(); }
  std::string warning() { return model_->warning(); }
  std::optional<Index> ended_at() { return model_->ended_at(); }
  void open(const RunOptions& options) { model_->open(options); }

 private:
  struct Verbs {
    virtual ~Verbs() = default;
    virtual void advance(Index steps) = 0;
    virtual void serialize(Archive& archive) = 0;
    virtual std::vector<Observable> observe() = 0;
    virtual Description describe() = 0;
    virtual std::vector<Field> fields() = 0;
    virtual bool has_fields() const = 0;
    virtual std::vector<Result> findings() = 0;
    virtual std::string warning() = 0;
    virtual std::optional<Index> ended_at() = 0;
    virtual void open(const RunOptions& options) = 0;
  };

  template <class M>
  struct Holder final : Verbs {
    M model;

    explicit Holder(M&& held) : model(std::forward<M>(held)) {}
    void advance(Index steps) override { model.advance(steps); }
    void serialize(Archive& archive) override { model.serialize(archive); }
    std::vector<Observable> observe() override { return model.observe(); }
    Description describe() override { return model.describe(); }
    std::vector<Field> fields() override { return detail::fields_of(model); }
    bool has_fields() const override { return detail::HasFields<M>; }
    std::vector<Result> findings() override { return detail::findings_of(model); }
    std::string warning() override { return detail::warning_of(model); }
    std::optional<Index> ended_at() override { return detail::ended_at(model); }
    void open([[maybe_unused]] const RunOptions& options) override {
      if constexpr (requires { model.open(options); }) model.open(options);
    }
  };

  std::unique_ptr<Verbs> model_;
};

}  // namespace ergodyn
