#pragma once

#include <map>
#include <optional>

#include "cores/profile/function_map.hpp"
#include "host/elf_file.hpp"
#include "kernel/common/kernel_symbol.hpp"
#include "kernel/common/task_observer.hpp"
#include "kernel/profile/true_profile.hpp"

namespace pmusim {

/// Names and numbers the functions that a run meets. A function of a file is the same in every process.
class FunctionTable {
public:
    /// `routines` are in the order of Routine, and must outlive this.
    explicit FunctionTable(const std::vector<KernelSymbol>& routines);

    const std::vector<Function>& functions() const { return functions_; }
    FunctionExtent routine(FunctionId id) const;
    FunctionExtent routine_at(u64 pc) const;
    /// `mappings` are those of one process, oldest first.
    FunctionExtent function_at(u64 pc, const std::vector<CodeMapping>& mappings);

private:
    struct Object {
        std::string name;
        /// In order, with offsets in the file for addresses.
        std::vector<Symbol> symbols;
        /// For each symbol, and last for the code that has none.
        std::vector<std::optional<FunctionId>> ids;
    };

    Object& object_at(const std::string& path);
    FunctionId id_of(Object& object, std::size_t symbol);

    const std::vector<KernelSymbol>& routines_;
    std::vector<Function> functions_;
    /// By path.
    std::map<std::string, Object> objects_;
};

}  // namespace pmusim
