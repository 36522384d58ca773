#pragma once

#include <array>
#include <cerrno>
#include <csignal>

#include <fcntl.h>
#include <linux/sockios.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <termios.h>

#include "process/common/conventions.hpp"

// These tables list the constants that MIPS numbers differently from the host. Each pair has the MIPS number
// first.
namespace pmusim::process::mips_port {

inline constexpr auto errors = std::to_array<NumberPair>(
    {{35, ENOMSG},         {36, EIDRM},         {37, ECHRNG},           {38, EL2NSYNC},
     {39, EL3HLT},         {40, EL3RST},        {41, ELNRNG},           {42, EUNATCH},
     {43, ENOCSI},         {44, EL2HLT},        {45, EDEADLK},          {46, ENOLCK},
     {50, EBADE},          {51, EBADR},         {52, EXFULL},           {53, ENOANO},
     {54, EBADRQC},        {55, EBADSLT},       {74, EMULTIHOP},        {77, EBADMSG},
     {78, ENAMETOOLONG},   {79, EOVERFLOW},     {80, ENOTUNIQ},         {81, EBADFD},
     {82, EREMCHG},        {83, ELIBACC},       {84, ELIBBAD},          {85, ELIBSCN},
     {86, ELIBMAX},        {87, ELIBEXEC},      {88, EILSEQ},           {89, ENOSYS},
     {90, ELOOP},          {91, ERESTART},      {92, ESTRPIPE},         {93, ENOTEMPTY},
     {94, EUSERS},         {95, ENOTSOCK},      {96, EDESTADDRREQ},     {97, EMSGSIZE},
     {98, EPROTOTYPE},     {99, ENOPROTOOPT},   {120, EPROTONOSUPPORT}, {121, ESOCKTNOSUPPORT},
     {122, EOPNOTSUPP},    {123, EPFNOSUPPORT}, {124, EAFNOSUPPORT},    {125, EADDRINUSE},
     {126, EADDRNOTAVAIL}, {127, ENETDOWN},     {128, ENETUNREACH},     {129, ENETRESET},
     {130, ECONNABORTED},  {131, ECONNRESET},   {132, ENOBUFS},         {133, EISCONN},
     {134, ENOTCONN},      {135, EUCLEAN},      {137, ENOTNAM},         {138, ENAVAIL},
     {139, EISNAM},        {140, EREMOTEIO},    {143, ESHUTDOWN},       {144, ETOOMANYREFS},
     {145, ETIMEDOUT},     {146, ECONNREFUSED}, {147, EHOSTDOWN},       {148, EHOSTUNREACH},
     {149, EALREADY},      {150, EINPROGRESS},  {151, ESTALE},          {158, ECANCELED},
     {159, ENOMEDIUM},     {160, EMEDIUMTYPE},  {161, ENOKEY},          {162, EKEYEXPIRED},
     {163, EKEYREVOKED},   {164, EKEYREJECTED}, {165, EOWNERDEAD},      {166, ENOTRECOVERABLE},
     {167, ERFKILL},       {168, EHWPOISON},    {1133, EDQUOT}});

inline constexpr auto open_flags = std::to_array<NumberPair>({{0x8, O_APPEND},
                                                              {0x10, O_DSYNC},
                                                              {0x80, O_NONBLOCK},
                                                              {0x100, O_CREAT},
                                                              {0x200, O_TRUNC},
                                                              {0x400, O_EXCL},
                                                              {0x800, O_NOCTTY},
                                                              {0x1000, O_ASYNC},
                                                              {0x2000, O_LARGEFILE},
                                                              {0x4000, O_SYNC & ~O_DSYNC},
                                                              {0x8000, O_DIRECT},
                                                              {0x10000, O_DIRECTORY},
                                                              {0x20000, O_NOFOLLOW}});

inline constexpr auto map_flags = std::to_array<NumberPair>({{0x400, MAP_NORESERVE},
                                                             {0x800, MAP_ANONYMOUS},
                                                             {0x1000, MAP_GROWSDOWN},
                                                             {0x2000, MAP_DENYWRITE},
                                                             {0x4000, MAP_EXECUTABLE},
                                                             {0x8000, MAP_LOCKED},
                                                             {0x10000, MAP_POPULATE},
                                                             {0x20000, MAP_NONBLOCK},
                                                             {0x40000, MAP_STACK},
                                                             {0x80000, MAP_HUGETLB}});

inline constexpr auto resources = std::to_array<NumberPair>(
    {{5, RLIMIT_NOFILE}, {6, RLIMIT_AS}, {7, RLIMIT_RSS}, {8, RLIMIT_NPROC}, {9, RLIMIT_MEMLOCK}});

/// Signal 7 is SIGEMT, which the host lacks. It maps to SIGSTKFLT, which MIPS lacks.
inline constexpr auto signal_numbers = std::to_array<NumberPair>({{7, SIGSTKFLT},
                                                                  {10, SIGBUS},
                                                                  {12, SIGSYS},
                                                                  {16, SIGUSR1},
                                                                  {17, SIGUSR2},
                                                                  {18, SIGCHLD},
                                                                  {19, SIGPWR},
                                                                  {20, SIGWINCH},
                                                                  {21, SIGURG},
                                                                  {22, SIGIO},
                                                                  {23, SIGSTOP},
                                                                  {24, SIGTSTP},
                                                                  {25, SIGCONT},
                                                                  {26, SIGTTIN},
                                                                  {27, SIGTTOU},
                                                                  {28, SIGVTALRM},
                                                                  {29, SIGPROF},
                                                                  {30, SIGXCPU},
                                                                  {31, SIGXFSZ}});

inline constexpr auto signal_codes =
    std::to_array<NumberPair>({{-2, SI_ASYNCIO}, {-3, SI_TIMER}, {-4, SI_MESGQ}});

inline constexpr int no_mask_operation = -1;
inline constexpr auto mask_operations =
    std::to_array<NumberPair>({{0, no_mask_operation}, {1, SIG_BLOCK}, {2, SIG_UNBLOCK}, {3, SIG_SETMASK}});

inline constexpr auto action_flags = std::to_array<NumberPair>({{0x8, SA_SIGINFO}, {0x10000, SA_NOCLDWAIT}});

inline constexpr auto arithmetic_breakpoints = std::to_array<NumberPair>({{6, FPE_INTOVF}, {7, FPE_INTDIV}});

inline constexpr auto terminal_requests =
    std::to_array<NumberPair>({{0x540d, TCGETS},
                               {0x540e, TCSETS},
                               {0x540f, TCSETSW},
                               {0x5410, TCSETSF},
                               {0x467f, FIONREAD},
                               {0x667e, FIONBIO},
                               {0x6601, FIOCLEX},
                               {0x6602, FIONCLEX},
                               {0x667d, FIOASYNC},
                               {0x7472, SIOCOUTQ},
                               {0x40047307, SIOCATMARK},
                               {0x40047309, SIOCGPGRP},
                               {0x4004667b, FIOGETOWN},
                               {static_cast<int>(0x80047308), SIOCSPGRP},
                               {static_cast<int>(0x8004667c), FIOSETOWN},
                               {0x40087468, TIOCGWINSZ}});

inline constexpr auto local_terminal_flags =
    std::to_array<NumberPair>({{0x100, IEXTEN}, {0x2000, FLUSHO}, {0x8000, TOSTOP}});

inline constexpr auto file_commands = std::to_array<NumberPair>(
    {{14, F_GETLK}, {33, wide_getlk}, {34, wide_setlk}, {35, wide_setlkw}, {23, F_GETOWN}, {24, F_SETOWN}});

/// MIPS leaves index 11 of c_cc unused, so it maps to the index after the last one that the host uses.
inline constexpr auto terminal_characters =
    std::to_array<NumberPair>({{4, VMIN}, {6, VEOL2}, {11, VEOL2 + 1}, {16, VEOF}, {17, VEOL}});

inline constexpr auto socket_types = std::to_array<NumberPair>({{1, SOCK_DGRAM}, {2, SOCK_STREAM}});

inline constexpr auto socket_options = std::to_array<NumberPair>(
    {{0x4, SO_REUSEADDR},   {0x8, SO_KEEPALIVE},   {0x10, SO_DONTROUTE},  {0x20, SO_BROADCAST},
     {0x80, SO_LINGER},     {0x100, SO_OOBINLINE}, {0x200, SO_REUSEPORT}, {0x1001, SO_SNDBUF},
     {0x1002, SO_RCVBUF},   {0x1003, SO_SNDLOWAT}, {0x1004, SO_RCVLOWAT}, {0x1005, SO_SNDTIMEO},
     {0x1006, SO_RCVTIMEO}, {0x1007, SO_ERROR},    {0x1008, SO_TYPE},     {0x1009, SO_ACCEPTCONN},
     {0x1028, SO_PROTOCOL}, {0x1029, SO_DOMAIN},   {17, SO_PASSCRED},     {18, SO_PEERCRED},
     {30, SO_PEERSEC},      {31, SO_SNDBUFFORCE}});

/// MIPS has no bit of its own for POLLWRNORM, which is POLLOUT there.
inline constexpr auto poll_events = std::to_array<NumberPair>({{0x100, POLLWRBAND}});

constexpr Conventions conventions(unsigned word_size) {
    return {.errors = {errors},
            .open_flags = {open_flags},
            .map_flags = {map_flags},
            .file_commands = {file_commands},
            .irix_file_structures = true,
            .resources = {resources},
            .no_limit = word_size == sizeof(u32) ? low_mask(31) : ~u64{0},
            .signals = {.layout = SignalLayout::irix,
                        .count = 128,
                        .numbers = {signal_numbers},
                        .codes = {signal_codes},
                        .mask_operations = {mask_operations},
                        .action_flags = {action_flags},
                        .arithmetic_breakpoints = arithmetic_breakpoints},
            .terminal = {.requests = {terminal_requests},
                         .local_flags = {local_terminal_flags},
                         .character_count = 23,
                         .characters = {terminal_characters}},
            .sockets = {.level = 0xffff, .types = {socket_types}, .options = {socket_options}},
            .poll_events = {poll_events},
            .segment_alignment = 0x40000};
}

}  // namespace pmusim::process::mips_port
