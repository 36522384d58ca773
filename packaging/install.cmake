# What `cmake --install` installs. Building the target pmusim makes all of it.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS pmusim)
install(FILES packaging/completion.bash RENAME pmusim DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN build EXCLUDE)

add_custom_command(TARGET pmusim POST_BUILD VERBATIM
                   COMMAND ${PROJECT_SOURCE_DIR}/packaging/man-page $<TARGET_FILE:pmusim> pmusim.1)
set_property(TARGET pmusim APPEND PROPERTY LINK_DEPENDS ${PROJECT_SOURCE_DIR}/packaging/man-page
             ${PROJECT_SOURCE_DIR}/packaging/help-to-roff.awk ${PROJECT_SOURCE_DIR}/packaging/pmusim.1.in)
install(FILES ${PROJECT_BINARY_DIR}/pmusim.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

# The program holds code of these, in whole or from their headers, so their licences go with it.
foreach(package libcapstone-dev libfmt-dev libjs-chart.js libspdlog-dev libsystemc-dev libtomlplusplus-dev
                nlohmann-json3-dev)
    install(FILES /usr/share/doc/${package}/copyright RENAME ${package} DESTINATION ${CMAKE_INSTALL_DOCDIR}/licences OPTIONAL)
endforeach()
install(FILES packaging/copyright TYPE DOC)

# The libraries for other SystemC platforms.
set(headers "")
foreach(folder base pmu interrupts)
    set_target_properties(pmusim_${folder} PROPERTIES EXPORT_NAME ${folder})
    target_compile_features(pmusim_${folder} INTERFACE cxx_std_20)
    install(TARGETS pmusim_${folder} EXPORT pmusim INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

    # Installed headers include each other as pmusim/..., because a platform may have a base/ of its own.
    file(GLOB names CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${folder}/*.hpp)
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include/pmusim/${folder})
    foreach(name IN LISTS names)
        set(header ${PROJECT_BINARY_DIR}/include/pmusim/${name})
        add_custom_command(OUTPUT ${header} DEPENDS ${name} VERBATIM
                           COMMAND sed "s|^#include \"|&pmusim/|" ${PROJECT_SOURCE_DIR}/${name} > ${header})
        install(FILES ${header} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/pmusim/${folder})
        list(APPEND headers ${header})
    endforeach()
endforeach()
add_custom_target(pmusim_headers DEPENDS ${headers})
add_dependencies(pmusim pmusim_headers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/pmusim)
write_basic_package_version_file(pmusim-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT pmusim NAMESPACE pmusim:: FILE pmusim-targets.cmake DESTINATION ${package_folder})
install(FILES packaging/pmusim-config.cmake ${PROJECT_BINARY_DIR}/pmusim-config-version.cmake DESTINATION ${package_folder})
