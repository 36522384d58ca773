cmake_minimum_required(VERSION 3.25)
project(platform LANGUAGES CXX)

find_package(pmusim 0.2 REQUIRED)

add_executable(platform platform.cpp)
target_link_libraries(platform PRIVATE pmusim::pmu pmusim::interrupts)
