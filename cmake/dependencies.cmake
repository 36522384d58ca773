find_package(PkgConfig REQUIRED)
find_package(Boost REQUIRED CONFIG COMPONENTS program_options)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)
pkg_check_modules(Capstone REQUIRED IMPORTED_TARGET capstone)
pkg_check_modules(Elf REQUIRED IMPORTED_TARGET libelf)
pkg_check_modules(SystemC REQUIRED IMPORTED_TARGET systemc)

# Debian builds SystemC as C++17, and the library refuses to link with code that claims another standard.
target_compile_definitions(PkgConfig::SystemC INTERFACE SC_CPLUSPLUS=201703L)
