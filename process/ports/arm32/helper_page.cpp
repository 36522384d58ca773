#include "process/ports/arm32/helper_page.hpp"

#include <array>
#include <bit>

#include "process/tasks/abi.hpp"

namespace pmusim::process::arm32_port {
namespace {

constexpr u64 first_helper = 0xffff0f60;

// The helpers lie in slots of 32 bytes, and the page's last word is the number of slots.
// clang-format off
constexpr auto code = std::to_array<u32>({
    // 0xffff0f60: __kuser_cmpxchg64(const i64* expected, const i64* wanted, i64* place)
    0xe92d00f0,  //         push   {r4-r7}
    0xe8900030,  //         ldm    r0, {r4, r5}
    0xe89100c0,  //         ldm    r1, {r6, r7}
    0xf57ff05b,  //         dmb    ish
    0xe1b20f9f,  // 1:      ldrexd r0, r1, [r2]
    0xe1500004,  //         cmp    r0, r4
    0x01510005,  //         cmpeq  r1, r5
    0x1a000002,  //         bne    2f
    0xe1a23f96,  //         strexd r3, r6, r7, [r2]
    0xe3530000,  //         cmp    r3, #0
    0x1afffff8,  //         bne    1b
    0xe8bd00f0,  // 2:      pop    {r4-r7}
    // Both exchanges end here. They return 0 with the carry set if they stored, and else 1 with it clear.
    0x03a00000,  // finish: moveq  r0, #0
    0x13a00001,  //         movne  r0, #1
    0x13700000,  //         cmnne  r0, #0
    0xe320f000,  //         nop
    // 0xffff0fa0: __kuser_memory_barrier()
    0xf57ff05b,  //         dmb    ish
    0xe12fff1e,  //         bx     lr
    0, 0, 0, 0, 0, 0,
    // 0xffff0fc0: __kuser_cmpxchg(i32 expected, i32 wanted, i32* place)
    0xf57ff05b,  //         dmb    ish
    0xe1923f9f,  // 1:      ldrex  r3, [r2]
    0xe1530000,  //         cmp    r3, r0
    0x1affffef,  //         bne    finish
    0xe1823f91,  //         strex  r3, r1, [r2]
    0xe3530000,  //         cmp    r3, #0
    0x1afffff9,  //         bne    1b
    0xeaffffeb,  //         b      finish
    // 0xffff0fe0: __kuser_get_tls()
    0xee1d0f70,  //         mrc    p15, 0, r0, c13, c0, 3
    0xe12fff1e,  //         bx     lr
    0, 0, 0, 0, 0,
    // 0xffff0ffc: __kuser_helper_version
    5,
});
// clang-format on
static_assert(offset_in_page(first_helper) + sizeof code == page_size);

}  // namespace

Region helper_page() {
    return code_page(first_helper, code, std::endian::little, "[vectors]");
}

}  // namespace pmusim::process::arm32_port
