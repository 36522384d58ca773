#pragma once

#include "tests/cores/isa/oracle/test_case.hpp"
#include "tests/support/command.hpp"

namespace pmusim::test::oracle {

/// This is the reference implementation: qemu-user, running guests/runner.c.
class Qemu {
public:
    struct Outcome {
        int signal = 0;
        State state;
    };

    explicit Qemu(const Target& target);

    /// Runs all the cases in one qemu process.
    std::vector<Outcome> run(const std::vector<TestCase>& cases) const;

private:
    const Target& target_;
    Scratch scratch_;
};

}  // namespace pmusim::test::oracle
