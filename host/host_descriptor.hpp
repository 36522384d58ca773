#pragma once

#include <string>
#include <utility>

#include <unistd.h>

namespace pmusim {

/// Owns one of the host's file descriptors, or holds the -1 of a failed open.
class HostDescriptor {
public:
    explicit HostDescriptor(int number) : number_(number) {}
    HostDescriptor(HostDescriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    HostDescriptor& operator=(HostDescriptor&&) = delete;
    ~HostDescriptor() {
        if (is_open()) {
            close(number_);
        }
    }

    bool is_open() const { return number_ >= 0; }
    int number() const { return number_; }
    /// Returns a path through which the file can be opened again, even if it has no name.
    std::string path() const { return "/proc/self/fd/" + std::to_string(number_); }

private:
    int number_;
};

}  // namespace pmusim
