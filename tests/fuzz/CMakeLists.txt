# A program for each *_fuzzer.cpp. Without PMUSIM_SANITIZE they do not link, and only give lint their flags.

add_library(fuzz_support STATIC sandbox.cpp ../cores/bare_core.cpp)
target_link_libraries(fuzz_support PUBLIC pmusim_sim)

foreach(kind IN LISTS guest_kinds)
    set(guest ${CMAKE_CURRENT_BINARY_DIR}/make_calls/${kind})
    pmusim_guest(${guest} ${kind} ${CMAKE_CURRENT_SOURCE_DIR}/guests/make_calls.c)
    list(APPEND guests ${guest})
endforeach()
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/firmware)
foreach(kind arm32 arm64)
    list(SUBLIST guest_${kind} 1 1 target)
    add_custom_command(OUTPUT firmware/${kind} DEPENDS guests/firmware.S VERBATIM
                       COMMAND ${GUEST_COMPILER} ${target} -nostdlib -static --ld-path=${GUEST_LINKER} -Wl,--oformat=binary
                               -Wl,--build-id=none ${CMAKE_CURRENT_SOURCE_DIR}/guests/firmware.S -o firmware/${kind})
    list(APPEND guests firmware/${kind})
endforeach()
add_custom_target(fuzz_guests DEPENDS ${guests})
add_custom_target(fuzzers DEPENDS fuzz_guests)

file(GLOB sources CONFIGURE_DEPENDS *_fuzzer.cpp)
foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE fuzz_support)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer -no-pie)
    add_dependencies(fuzzers ${name})
endforeach()
