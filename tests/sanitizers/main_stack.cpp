// SystemC 2.3.4 tells ASan of each switch of stacks, but does not know the bounds of the main one. After a
// run, an exception would then leave stale red zones there. The sanitized build links sc_start() to this.

#include <systemc>

#include <pthread.h>
#include <sanitizer/common_interface_defs.h>

#define SC_START "_ZN7sc_core8sc_startERKNS_7sc_timeENS_20sc_starvation_policyE"

void real_start(const sc_core::sc_time& duration,
                sc_core::sc_starvation_policy policy) asm("__real_" SC_START);
void start(const sc_core::sc_time& duration, sc_core::sc_starvation_policy policy) asm("__wrap_" SC_START);

namespace {

struct Stack {
    void* bottom = nullptr;
    std::size_t size = 0;
};

Stack own_stack() {
    Stack stack;
    pthread_attr_t attributes;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &stack.bottom, &stack.size);
    pthread_attr_destroy(&attributes);
    return stack;
}

}  // namespace

void start(const sc_core::sc_time& duration, sc_core::sc_starvation_policy policy) {
    static const Stack main_stack = own_stack();
    real_start(duration, policy);
    __sanitizer_start_switch_fiber(nullptr, main_stack.bottom, main_stack.size);
    __sanitizer_finish_switch_fiber(nullptr, nullptr, nullptr);
}
