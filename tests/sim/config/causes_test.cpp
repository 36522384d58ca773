#include "sim/config/causes.hpp"

#include <catch2/catch.hpp>

#include "sim/config/built_in_files.hpp"

namespace pmusim::test {
namespace {

TEST_CASE("every symptom has one cause that fits any machine") {
    for (std::size_t symptom = 0; symptom < symptom_names.size(); ++symptom) {
        CAPTURE(symptom_names[symptom]);
        CHECK(std::ranges::count_if(known_causes(), [&](const Cause& cause) {
                  return !cause.is_fault() &&
                         std::ranges::count(cause.symptoms, static_cast<Symptom>(symptom)) > 0;
              }) == 1);
    }
}

TEST_CASE("every cause that a board can have can be switched off on it") {
    for (const std::string& board : built_in_names("board")) {
        const Machine machine = load_machine({board, "3.3-rc1"});
        MachineChoice mended = machine.choice;
        for (std::size_t symptom = 0; symptom < symptom_names.size(); ++symptom) {
            for (const Cause* cause : causes_of(static_cast<Symptom>(symptom), machine)) {
                std::ranges::copy(settings_against(*cause, machine), std::back_inserter(mended.overrides));
            }
        }
        const Machine healthy = load_machine(mended);
        for (std::size_t symptom = 0; symptom < symptom_names.size(); ++symptom) {
            CAPTURE(board, symptom_names[symptom]);
            CHECK(causes_of(static_cast<Symptom>(symptom), healthy).size() == 1);
        }
    }
}

}  // namespace
}  // namespace pmusim::test
