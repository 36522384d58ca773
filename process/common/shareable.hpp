#pragma once

#include <memory>
#include <utility>

namespace pmusim::process {

/// Holds a value of a process that fork copies, and that clone may share with another process instead.
template <typename Value>
class Shareable {
public:
    Shareable() = default;
    explicit Shareable(Value value) : value_(std::make_shared<Value>(std::move(value))) {}
    Shareable(const Shareable& other) : Shareable(*other) {}
    Shareable(Shareable&&) noexcept = default;

    void share(const Shareable& other) { value_ = other.value_; }
    void unshare() { value_ = std::make_shared<Value>(*value_); }

    Value& operator*() const { return *value_; }
    Value* operator->() const { return value_.get(); }

private:
    std::shared_ptr<Value> value_ = std::make_shared<Value>();
};

}  // namespace pmusim::process
