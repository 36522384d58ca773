# The Debian package that `cpack` makes.

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/packaging/compress_man_page.cmake)
set(CPACK_PACKAGE_CONTACT "The pmusim project" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "simulator of CPU cores, their performance counters and Linux perf")
set(CPACK_PACKAGE_DESCRIPTION "pmusim runs ARM and MIPS programs on simulated cores, with their PMU, their
interrupt path and a model of Linux perf, and explains why perf gave the
numbers that it did. The package also has the PMU, CTI and GIC as libraries
for other SystemC platforms.")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What the installed headers include, and what find_package(pmusim) finds it with.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libfmt-dev, libsystemc-dev, pkg-config")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS linux-perf)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "bash-completion, gcc-aarch64-linux-gnu, gcc-arm-linux-gnueabihf, gcc-mips-linux-gnu, gdb-multiarch, gtkwave")

include(CPack)
