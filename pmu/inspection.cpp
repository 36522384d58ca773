#include "pmu/inspection.hpp"

#include "base/register_table.hpp"

namespace pmusim {

RegisterValue inspect_register(const RegisterTable& table, SystemRegister id) {
    const Register& row = table.at(id);
    return {row.name, row.value({}), row.bits};
}

std::vector<RegisterValue> dump_registers(const RegisterTable& table) {
    std::vector<RegisterValue> values;
    for (const Register& row : table.registers()) {
        if (!row.hidden_from_dumps && !row.is_write_only()) {
            values.push_back({row.name, row.peek ? row.peek() : row.value({}), row.bits});
        }
    }
    return values;
}

}  // namespace pmusim
