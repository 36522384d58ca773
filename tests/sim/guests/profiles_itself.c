/* Asks perf_event_open for what the authors of profilers need. Each case prints a JSON object of what it saw.
 */
#include <pthread.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <time.h>

#include "own_events.h"

#define MARK 0x5eed1e55
#define NOINLINE __attribute__((noipa))

#if defined(__aarch64__)
enum { sp_number = 31, pc_number = 32 };
#elif defined(__arm__)
enum { sp_number = 13, pc_number = 15 };
#else
enum { sp_number = 29, pc_number = 0 };
#endif

typedef struct perf_event_attr attributes;
typedef const struct perf_event_header* record;

static attributes software(int config) {
    return (attributes){.size = sizeof(attributes), .type = PERF_TYPE_SOFTWARE, .config = config};
}

static char* fresh_pages(int count) {
    return mmap(NULL, (size_t)count * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* No ring wraps, so its records can be read in place. Returns null after the last one. */
static record next_record(const struct perf_event_mmap_page* ring, record last) {
    const char* start = (const char*)ring + PAGE;
    const char* next = last == NULL ? start : (const char*)last + last->size;
    return next < start + ring->data_head ? (record)next : NULL;
}

static const uint64_t* fields_of(record header) {
    return (const uint64_t*)(header + 1);
}

static uintptr_t callers[3];
static uintptr_t mark_address;

NOINLINE static void touch(char* page) {
    callers[0] = (uintptr_t)__builtin_return_address(0);
    *(volatile char*)page = 1;
    sched_yield();
    __asm__ volatile("");
}

NOINLINE static void middle(char* page) {
    volatile uint32_t mark = MARK;
    mark_address = (uintptr_t)&mark;
    callers[1] = (uintptr_t)__builtin_return_address(0);
    touch(page);
    mark = 0;
}

NOINLINE static void outer(char* page) {
    callers[2] = (uintptr_t)__builtin_return_address(0);
    middle(page);
    __asm__ volatile("");
}

/* Returns the sample of a page fault three calls deep. Its first field is the fault's address. */
static record sample_a_fault(attributes attr) {
    attr.sample_type |= PERF_SAMPLE_ADDR;
    attr.sample_period = 1;
    attr.disabled = 1;
    const int event = open_event(attr, 0, -1, -1);
    const struct perf_event_mmap_page* ring = map_ring(event, 64);
    char* page = fresh_pages(2);
    outer(page + PAGE);
    ioctl(event, PERF_EVENT_IOC_ENABLE, 0);
    outer(page);
    ioctl(event, PERF_EVENT_IOC_DISABLE, 0);
    record each = next_record(ring, NULL);
    while (fields_of(each)[0] != (uintptr_t)page) {
        each = next_record(ring, each);
    }
    return each;
}

static void walks_frames(void) {
    attributes attr = software(PERF_COUNT_SW_PAGE_FAULTS);
    attr.sample_type = PERF_SAMPLE_CALLCHAIN;
    const uint64_t* chain = fields_of(sample_a_fault(attr)) + 1;
    int found = 0;
    while (found < 3 && found + 2U < chain[0] && chain[3 + found] == callers[found]) {
        ++found;
    }
    show("has_pc", chain[0] > 1 && chain[2] - ((uintptr_t)touch & ~(uintptr_t)1) < 128);
    show("callers", found);
    attr.sample_max_stack = 1;
    show("entries_of_one_frame", (long long)fields_of(sample_a_fault(attr))[1]);
    attr.exclude_callchain_user = 1;
    show("entries_without_user", (long long)fields_of(sample_a_fault(attr))[1]);
}

static void copies_its_stack(void) {
    attributes attr = software(PERF_COUNT_SW_PAGE_FAULTS);
    attr.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_REGS_INTR;
    attr.sample_regs_user = 1ULL << sp_number;
    attr.sample_regs_intr = 1ULL << pc_number;
    attr.sample_stack_user = 256;
    const struct {
        uint64_t address, abi, sp, size;
        char stack[256];
        uint64_t copied, interrupt_abi, pc;
    }* sample = (const void*)fields_of(sample_a_fault(attr));
    const uintptr_t offset = mark_address - (uintptr_t)sample->sp;
    show("abi_bits", 32 * (long long)sample->abi);
    show("size", (long long)sample->size);
    show("copied", (long long)sample->copied);
    show("has_mark", offset < 256 && *(const uint32_t*)(sample->stack + offset) == MARK);
    show("has_pc", (uintptr_t)sample->pc - ((uintptr_t)touch & ~(uintptr_t)1) < 128);

    attr.sample_type = PERF_SAMPLE_STACK_USER;
    attr.sample_stack_user = 65528;
    show("largest_record", sample_a_fault(attr)->size);
    attr.sample_stack_user = 100;
    show_error("odd_size", open_event(attr, 0, -1, -1));
    attr.sample_type = PERF_SAMPLE_REGS_USER;
    attr.sample_regs_user = 0;
    show_error("no_registers", open_event(attr, 0, -1, -1));
    attr.sample_regs_user = 1ULL << 40;
    show_error("unknown_register", open_event(attr, 0, -1, -1));
}

static void follows_switches(void) {
    move_to(0);
    attributes attr = software(PERF_COUNT_SW_DUMMY);
    attr.context_switch = attr.sample_id_all = 1;
    attr.sample_type = PERF_SAMPLE_TID;
    const struct perf_event_mmap_page* own = map_ring(open_event(attr, 0, -1, -1), 8);
    const struct perf_event_mmap_page* whole = map_ring(open_event(attr, -1, 0, -1), 8);
    for (int nap = 0; nap < 5; ++nap) {
        usleep(2000);
    }
    int sleeps = 0;
    int balance = 0;
    for (record each = NULL; (each = next_record(own, each)) != NULL;) {
        sleeps += each->type == PERF_RECORD_SWITCH && each->misc == PERF_RECORD_MISC_SWITCH_OUT;
        balance += each->misc & PERF_RECORD_MISC_SWITCH_OUT ? 1 : -1;
    }
    show("sleeps", sleeps);
    show("balance", balance);

    /* Each switch has two records, in which the tasks name each other. */
    int to_caller = 0;
    int from_idle = 0;
    for (record each = NULL; (each = next_record(whole, each)) != NULL;) {
        const uint32_t* ids = (const uint32_t*)fields_of(each);
        const int is_out =
            each->type == PERF_RECORD_SWITCH_CPU_WIDE && each->misc & PERF_RECORD_MISC_SWITCH_OUT;
        to_caller += is_out && ids[1] == (uint32_t)getpid() && ids[3] == 0;
        from_idle += !is_out && ids[1] == 0 && ids[3] == (uint32_t)getpid();
    }
    show("idle_leaves", to_caller);
    show("comes_from_idle", from_idle);
}

static void maps_data(void) {
    attributes attr = software(PERF_COUNT_SW_DUMMY);
    attr.mmap2 = 1;
    const struct perf_event_mmap_page* code = map_ring(open_event(attr, 0, -1, -1), 1);
    attr.mmap_data = 1;
    const struct perf_event_mmap_page* data = map_ring(open_event(attr, 0, -1, -1), 1);
    const uintptr_t start = (uintptr_t)fresh_pages(3);
    for (record each = NULL; (each = next_record(data, each)) != NULL;) {
        const struct {
            uint64_t task, start, length, offset, device, inode, generation;
            uint32_t protection, flags;
            char path[];
        }* map = (const void*)fields_of(each);
        if (map->start == start) {
            show("is_data", each->type == PERF_RECORD_MMAP2 && each->misc & PERF_RECORD_MISC_MMAP_DATA);
            show("protection", map->protection);
            show("flags", map->flags);
            show("is_anonymous", strcmp(map->path, "//anon") == 0);
        }
    }
    show("bytes_without_mmap_data", (long long)code->data_head);
}

/* Touches as many pages as it is told to, and lets the other thread run after each. */
static void* touch_in_turns(void* count) {
    char* pages = fresh_pages((int)(long)count);
    for (long page = 0; page < (long)count; ++page) {
        touch(pages + page * PAGE);
    }
    return NULL;
}

static void counts_by_thread(void) {
    move_to(0);
    attributes attr = software(PERF_COUNT_SW_PAGE_FAULTS);
    attr.inherit = attr.inherit_stat = 1;
    const int event = open_event(attr, 0, 0, -1);
    const struct perf_event_mmap_page* ring = map_ring(event, 1);
    pthread_t threads[2];
    for (long index = 0; index < 2; ++index) {
        pthread_create(&threads[index], NULL, touch_in_turns, (void*)(100 + 200 * index));
        /* An event that is not inherited keeps this thread from swapping its context with the others. */
        if (index == 1) {
            open_event(software(PERF_COUNT_SW_DUMMY), 0, -1, -1);
        }
    }
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
    usleep(2000);
    for (record each = NULL; (each = next_record(ring, each)) != NULL;) {
        const uint32_t tid = ((const uint32_t*)fields_of(each))[1];
        show(tid == (uint32_t)getpid() + 1 ? "first_hundreds" : "second_hundreds",
             each->type == PERF_RECORD_READ ? (long long)fields_of(each)[1] / 100 : -1);
    }
    show("total_hundreds", count_of(event) / 100);
}

static void writes_backward(void) {
    attributes attr = software(PERF_COUNT_SW_PAGE_FAULTS);
    attr.sample_type = PERF_SAMPLE_ADDR;
    attr.sample_period = 1;
    attr.disabled = 1;
    const int forward = open_event(attr, 0, -1, -1);
    attr.write_backward = 1;
    const int event = open_event(attr, 0, -1, -1);
    const struct perf_event_mmap_page* ring = mmap(NULL, 2 * PAGE, PROT_READ, MAP_SHARED, event, 0);
    volatile char* pages = fresh_pages(300);
    ioctl(event, PERF_EVENT_IOC_ENABLE, 0);
    for (int page = 0; page < 300; ++page) {
        pages[page * PAGE] = 1;
    }
    ioctl(event, PERF_EVENT_IOC_DISABLE, 0);
    /* The ring has room for 256 records of 16 bytes, and the newest is at the head. */
    int in_order = 0;
    for (int age = 0; age < 256; ++age) {
        const record each = (record)((const char*)ring + PAGE + (ring->data_head + 16 * age) % PAGE);
        in_order += fields_of(each)[0] == (uintptr_t)&pages[(299 - age) * PAGE];
    }
    show("newest_first", in_order);
    show("head_has_fallen", (long)ring->data_head <= -300 * 16);
    show_error("mixed_directions", ioctl(forward, PERF_EVENT_IOC_SET_OUTPUT, event));
}

static void stamps_by_its_clock(void) {
    attributes attr = software(PERF_COUNT_SW_PAGE_FAULTS);
    attr.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_IDENTIFIER;
    attr.sample_period = attr.use_clockid = 1;
    attr.clockid = CLOCK_REALTIME;
    const struct perf_event_mmap_page* ring = map_ring(open_event(attr, 0, -1, -1), 1);
    touch(fresh_pages(1));
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const uint64_t age = now.tv_sec * 1000000000ULL + now.tv_nsec - fields_of(next_record(ring, NULL))[1];
    show("is_recent", age < 5000000);
}

static void is_removed_on_exec(void) {
    attributes attr = software(PERF_COUNT_SW_PAGE_FAULTS);
    attr.inherit = 1;
    const int kept = open_event(attr, 0, -1, -1);
    attr.remove_on_exec = 1;
    const int removed = open_event(attr, 0, -1, -1);
    if (fork() == 0) {
        execl("/proc/self/exe", "guest", "touches", NULL);
    }
    wait(NULL);
    show("kept_hundreds", count_of(kept) / 100);
    show("removed_hundreds", count_of(removed) / 100);
}

static void touches(void) {
    touch_in_turns((void*)200);
    _exit(0);
}

static void is_restricted(void) {
    attributes attr = software(PERF_COUNT_SW_CPU_CLOCK);
    show_error("kernel", open_event(attr, 0, -1, -1));
    attr.exclude_kernel = 1;
    show_error("user", open_event(attr, 0, -1, -1));
    show_error("cpu", open_event(attr, -1, 0, -1));
    show_error("large_ring", (long)map_ring(open_event(attr, 0, -1, -1), 4096) == -1 ? -1 : 0);
    int level = 9;
    fscanf(fopen("/proc/sys/kernel/perf_event_paranoid", "r"), "%d", &level);
    show("level", level);
    unsigned long long address = 0;
    fscanf(fopen("/proc/kallsyms", "r"), "%llx", &address);
    show("sees_addresses", address != 0);
}

static void copy_out(const char* path) {
    FILE* file = fopen(path, "r");
    for (int letter; file != NULL && (letter = getc(file)) != EOF;) {
        putc(letter, stderr);
    }
}

static void reads_the_kernels_files(void) {
    const attributes attr = {.size = sizeof attr, .sample_period = 1000000};
    move_to(1);
    const int event = open_event(attr, 0, -1, -1);
    while (count_of(event) < 20500000) {
    }
    ioctl(event, PERF_EVENT_IOC_DISABLE, 0);
    copy_out("/proc/interrupts");
    copy_out("/proc/kallsyms");
    copy_out("/sys/bus/event_source/devices/armv8_pmuv3/events/inst_retired");
    unsigned type = 0;
    fscanf(fopen("/sys/bus/event_source/devices/armv8_pmuv3/type", "r"), "%u", &type);
    show_error("by_type",
               open_event((attributes){.size = sizeof attr, .type = type, .config = 8}, 0, -1, -1));
    show_error("type_in_config",
               open_event((attributes){.size = sizeof attr, .config = (uint64_t)type << 32}, 0, -1, -1));
}

static void is_emulated(void) {
    static volatile double sum = 1;
    static volatile int words[2];
    /* The core has learnt the cost of an emulation before the events are opened. */
    sum += sum;
    const int emulations = open_event(software(PERF_COUNT_SW_EMULATION_FAULTS), 0, -1, -1);
    const int alignments = open_event(software(PERF_COUNT_SW_ALIGNMENT_FAULTS), 0, -1, -1);
    for (int round = 0; round < 1000; ++round) {
#ifdef __mips__
        __asm__ volatile("add.d $f0, $f0, $f0; add.d $f0, $f0, $f0; lw $2, 1(%0)"
                         :
                         : "r"(words)
                         : "$2", "$f0");
#endif
    }
    show("emulations", count_of(emulations) + words[0]);
    show("alignments", count_of(alignments));
}

#ifdef __aarch64__
/* Follows the recipe in linux/perf_event.h. Returns -1 if the counter cannot be read now. */
static long long read_in_user_mode(const volatile struct perf_event_mmap_page* page) {
    uint32_t sequence;
    long long count;
    do {
        sequence = page->lock;
        const uint32_t index = page->index;
        if (index == 0) {
            return -1;
        }
        uint64_t value;
        if (index == 32) {
            __asm__ volatile("mrs %0, pmccntr_el0" : "=r"(value));
        } else {
            __asm__ volatile("msr pmselr_el0, %1; isb; mrs %0, pmxevcntr_el0"
                             : "=r"(value)
                             : "r"(index - 1UL));
        }
        const int unused = 64 - page->pmc_width;
        count = page->offset + ((int64_t)(value << unused) >> unused);
    } while (page->lock != sequence);
    return count;
}

static uint64_t time_enabled_now(const volatile struct perf_event_mmap_page* page) {
    uint64_t cycles;
    __asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(cycles));
    return page->time_enabled + page->time_offset +
           (uint64_t)((unsigned __int128)cycles * page->time_mult >> page->time_shift);
}

static void reads_its_counters(void) {
    attributes attr = {
        .size = sizeof attr, .config = PERF_COUNT_HW_INSTRUCTIONS, .config1 = 2, .exclude_kernel = 1};
    attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED;
    /* The counter is loaded again at each overflow. */
    attr.sample_period = 70001;
    const int event = open_event(attr, 0, -1, -1);
    const struct perf_event_mmap_page* page = map_ring(event, 0);
    attr = (attributes){.size = sizeof attr, .config1 = 3};
    const struct perf_event_mmap_page* cycles = map_ring(open_event(attr, 0, -1, -1), 0);
    int agreeing = 0;
    int on_time = 0;
    for (int round = 0; round < 20; ++round) {
        move_to(round % 2);
        for (long turn = 0; turn < 100000; ++turn) {
            __asm__ volatile("");
        }
        uint64_t values[2];
        const long long direct = read_in_user_mode(page);
        const uint64_t enabled = time_enabled_now(page);
        read(event, values, sizeof values);
        agreeing += values[0] - (uint64_t)direct < 100;
        on_time += values[1] - enabled < 50000;
    }
    show("agreeing", agreeing);
    show("on_time", on_time);
    show("width", page->pmc_width);
    show("width_of_cycles", cycles->pmc_width);
    show("index_of_cycles", cycles->index);
    ioctl(event, PERF_EVENT_IOC_DISABLE, 0);
    show("index_while_disabled", page->index);
    attr = (attributes){.size = sizeof attr, .exclude_host = 1};
    const int in_guests = open_event(attr, 0, -1, -1);
    sched_yield();
    show("cycles_in_guests", count_of(in_guests));
}
#endif

int main(int count, char** arguments) {
#define CASE(name) {#name, name}
    const struct {
        const char* name;
        void (*run)(void);
    } cases[] = {
#ifdef __aarch64__
        CASE(reads_its_counters),
#endif
        CASE(walks_frames),        CASE(copies_its_stack),        CASE(follows_switches),
        CASE(maps_data),           CASE(counts_by_thread),        CASE(writes_backward),
        CASE(stamps_by_its_clock), CASE(is_removed_on_exec),      CASE(touches),
        CASE(is_restricted),       CASE(reads_the_kernels_files), CASE(is_emulated)};
    for (size_t index = 0; count > 1 && index < sizeof cases / sizeof cases[0]; ++index) {
        if (strcmp(arguments[1], cases[index].name) == 0) {
            cases[index].run();
        }
    }
    puts("}");
    return 0;
}
