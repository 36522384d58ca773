// Does every row of the integer tables do what qemu-arm does, and what its description says?

#include <catch2/catch.hpp>

#include "cores/isa/arm32/integer/tables.hpp"
#include "tests/cores/isa/oracle/arm32_target.hpp"

namespace pmusim::test::oracle {
namespace {

using namespace arm32::integer;

constexpr unsigned cases_per_row = 60;

/// Leaves out the rows that trap, use the exclusive monitor or belong to VFP and Advanced SIMD.
void exclude_system_rows(Table& table) {
    table.exclude({"simd", "vfp", "undefined", "udf", "clrex", "ldrex", "ldrexb", "ldrexh", "ldrexd", "strex",
                   "strexb", "strexh", "strexd", "mcr", "mrc"});
}

TEST_CASE("arm32: ARM integer instructions agree with qemu") {
    Table table = table_of(arm_encodings(), arm_mode);
    exclude_system_rows(table);
    table.exclude({"setend be", "swp", "bkpt", "svc"});
    require_agreement(Arm32Target(), {.tables = {table}, .cases_per_row = cases_per_row});
}

TEST_CASE("arm32: Thumb integer instructions agree with qemu") {
    Table narrow = table_of(narrow_thumb_encodings(), thumb_mode);
    narrow.exclude({"setend be", "bkpt", "udf", "svc"});
    Table wide = table_of(wide_thumb_encodings(), thumb_mode);
    exclude_system_rows(wide);
    require_agreement(Arm32Target(), {.tables = {narrow, wide}, .cases_per_row = cases_per_row});
}

}  // namespace
}  // namespace pmusim::test::oracle
