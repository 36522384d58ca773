# For find_package(pmusim). Defines pmusim::pmu, pmusim::interrupts and pmusim::base, which both bring with them.

include(CMakeFindDependencyMacro)
find_dependency(fmt)
find_dependency(PkgConfig)

pkg_check_modules(SystemC QUIET IMPORTED_TARGET systemc)
if(NOT TARGET PkgConfig::SystemC)
    set(pmusim_FOUND FALSE)
    set(pmusim_NOT_FOUND_MESSAGE "pmusim needs SystemC, and pkg-config does not find it; on Debian, install libsystemc-dev")
    return()
endif()

include(${CMAKE_CURRENT_LIST_DIR}/pmusim-targets.cmake)
