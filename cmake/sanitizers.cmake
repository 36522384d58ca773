# The flags of the build that scripts/sanitize and scripts/fuzz make.

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang OR NOT CMAKE_GENERATOR STREQUAL Ninja)
    message(FATAL_ERROR "PMUSIM_SANITIZE needs clang and Ninja: add -G Ninja -DCMAKE_CXX_COMPILER=clang++-19")
endif()

# Ninja runs the compiler in the build folder. A relative path lets two checkouts share ccache's results, and ccache
# reads the list only under its older name.
configure_file(cmake/sanitizers.ignore sanitizers.ignore COPYONLY)
set(sanitizer_flags
    # Optimising instrumented code takes longer than it saves in the tests.
    -O0
    -fsanitize=address,undefined -fno-sanitize-recover=all -fsanitize-blacklist=sanitizers.ignore
    # ASan cannot see an index that leaves an array but not the object around it.
    -D_GLIBCXX_ASSERTIONS
    # What guides the fuzzers. Tracing comparisons too would slow every test.
    -fsanitize-coverage=inline-8bit-counters,pc-table -fsanitize-coverage-ignorelist=sanitizers.ignore)
add_compile_options(${sanitizer_flags})
add_link_options(-fsanitize=address,undefined -fuse-ld=lld)
