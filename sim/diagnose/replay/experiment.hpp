#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/diagnose/replay/nearest_machine.hpp"

namespace pmusim::diagnose {

using Words = std::vector<std::string>;

/// An experiment is a pair of simulated runs that imitate a trial, and differ in the suspected fault.
struct Experiment {
    const Recipe* recipe = nullptr;
    /// This machine has the fault.
    MachineChoice machine;
    /// These are pmusim's command lines, from "stat" or "record" on. The second is empty if the finding has
    /// nothing to switch off.
    Words with_fault;
    Words without_fault;
    /// The runs may be shorter than the trial. Their totals are then multiplied by this.
    double scale = 1;
    /// This is how long the program should run, in simulated seconds.
    double seconds = 0;
    /// This assignment is one of those that the recipe tries in turn. It is empty if the recipe has none.
    std::string fitted;
};

/// Returns the experiments that the recipe gives on this machine, in the order in which to try them. There
/// are none if the machine cannot have the fault, or if the evidence lacks a value that the recipe needs.
std::vector<Experiment> experiments_for(const Recipe& recipe, const Machine& machine, const Trial& trial,
                                        const Observations& observations, const Diagnosis& diagnosis);

/// Returns --board, --kernel and the --set options, one word to an element.
Words options_of(const MachineChoice& choice);

}  // namespace pmusim::diagnose
