#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>

#include "base/systemc.hpp"

int sc_main(int argc, char* argv[]) {
    return Catch::Session().run(argc, argv);
}

int main(int argc, char* argv[]) {
    return pmusim::run_systemc_main(argc, argv);
}
