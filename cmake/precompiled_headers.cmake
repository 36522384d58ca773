# The libraries' headers, precompiled for the sanitized build. CMake's own way would put the checkout's path in them.

# Any file outside the checkout will do as the one that is compiled.
find_file(FEATURES_HEADER features.h REQUIRED)

function(pmusim_precompile name headers targets)
    list(TRANSFORM headers PREPEND --include=)
    add_custom_command(
        OUTPUT ${name}.pch
        COMMAND ${CMAKE_CXX_COMPILER} -std=c++${CMAKE_CXX_STANDARD} ${sanitizer_flags} -w -ffp-contract=off -DFMT_SHARED
                -DSC_CPLUSPLUS=${systemc_standard} ${headers} -fpch-instantiate-templates -x c++-header ${FEATURES_HEADER}
                -MD -MF ${name}.pch.d -o ${name}.pch
        DEPFILE ${name}.pch.d VERBATIM)
    add_custom_target(${name}_pch DEPENDS ${name}.pch)
    foreach(target IN LISTS targets)
        target_compile_options(${target} PRIVATE -include-pch ${name}.pch)
        add_dependencies(${target} ${name}_pch)
    endforeach()
endfunction()

set(standard_headers algorithm array bit chrono cmath deque filesystem fstream functional map memory optional set span
    sstream string unordered_map variant vector fmt/format.h)
pmusim_precompile(standard "${standard_headers}" "pmusim_cores;pmusim_kernel")
pmusim_precompile(systemc "${standard_headers};systemc;tlm;nlohmann/json.hpp" "pmusim_pmu;pmusim_interrupts;pmusim_sim")
if(PMUSIM_TESTS)
    pmusim_precompile(catch "${standard_headers};catch2/catch.hpp" "test_pmu;test_interrupts;test_cores;test_kernel")
endif()
