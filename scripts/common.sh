#!/usr/bin/env bash
# Sourced by the other scripts, which then run in the project's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Installs what is missing of the packages for the given purposes.
install_packages() {
    local purpose package missing=() as_root=()
    while read -r purpose package; do
        if [[ " $* " == *" $purpose "* ]] &&
            [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) != installed ]]; then
            missing+=("$package")
        fi
    done <scripts/packages.txt
    if ((${#missing[@]} == 0)); then
        return
    fi
    echo "Installing with apt-get: ${missing[*]}" >&2
    if ((EUID != 0)); then
        as_root=(sudo)
    fi
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# Builds one target, in build/ unless build_folder names another. Further arguments are for CMake.
build() {
    local target=$1 folder=${build_folder:-build} generator=()
    shift
    if [[ ! -f $folder/CMakeCache.txt ]]; then
        generator=(-G Ninja)
    fi
    cmake -S . -B "$folder" "${generator[@]}" --log-level=WARNING ${CI:+-DPMUSIM_WERROR=ON} "$@" >&2
    cmake --build "$folder" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$target" >&2
}

# Builds one target in build-sanitized/, with clang, ASan and UBSan.
build_sanitized() {
    install_packages build sanitize test
    build_folder=build-sanitized build "$1" -DCMAKE_CXX_COMPILER=clang++-19 -DPMUSIM_SANITIZE=ON -DPMUSIM_TESTS=ON \
        -DPMUSIM_WERROR=ON
    # A report must not pass for a guest's exit status. SystemC 2.3.4 frees ASan's stand-in for a thread's stack at
    # each switch, so returned frames cannot be watched.
    local both=abort_on_error=1:external_symbolizer_path=/usr/bin/addr2line
    export ASAN_OPTIONS=$both:detect_stack_use_after_return=0 UBSAN_OPTIONS=$both:print_stacktrace=1
}
