# Most of a file's compile time goes to the libraries' headers, so those are compiled once.

# The first target compiles the headers, and the others reuse its result.
function(pmusim_precompile headers first)
    list(TRANSFORM headers REPLACE "(.+)" "<\\1>")
    target_precompile_headers(${first} PRIVATE ${headers})
    foreach(target IN LISTS ARGN)
        target_precompile_headers(${target} REUSE_FROM ${first})
    endforeach()
    if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
        # A header that ccache restores must not be refused for its time stamp.
        target_compile_options(${first} PRIVATE "SHELL:-Xclang -fno-pch-timestamp")
    endif()
endfunction()

set(standard_headers algorithm array bit chrono cmath deque filesystem fstream functional map memory optional set span
    sstream string unordered_map variant vector fmt/format.h)
pmusim_precompile("${standard_headers}" pmusim_cores pmusim_kernel pmusim_process)
pmusim_precompile("${standard_headers};systemc;tlm" pmusim_pmu pmusim_interrupts pmusim_devices)
pmusim_precompile("${standard_headers};systemc;tlm;nlohmann/json.hpp" pmusim_sim)
if(PMUSIM_TESTS)
    pmusim_precompile("${standard_headers};catch2/catch.hpp" test_cores test_process)
    pmusim_precompile("${standard_headers};catch2/catch.hpp;systemc;tlm" test_pmu test_interrupts test_devices test_kernel
                      test_docs)
    pmusim_precompile("${standard_headers};catch2/catch.hpp;nlohmann/json.hpp" test_sim)
endif()
