#pragma once

#include <cerrno>
#include <exception>

namespace pmusim::process {

/// Ends a system call with an error for the guest. Like signal numbers and the flags of most calls, error
/// numbers are the host's throughout the model; an ABI whose own differ translates them.
struct SystemCallError : std::exception {
    explicit SystemCallError(int error) : number(error) {}

    int number;
};

inline void require(bool condition, int error) {
    if (!condition) {
        throw SystemCallError(error);
    }
}

/// Passes the failure of a host call on to the guest.
template <typename Integer>
Integer host_result(Integer result) {
    require(result >= 0, errno);
    return result;
}

}  // namespace pmusim::process
