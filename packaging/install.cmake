# What "cmake --install" puts in place. The Debian package is made from the same rules.
include(GNUInstallDirs)
set(ALERTD_UNIT_DIR lib/systemd/system CACHE STRING "Folder of the systemd unit")
set(here ${CMAKE_CURRENT_LIST_DIR})

# add_manual(NAME SECTION SUMMARY PAGE...) makes a manual page from pages of docs/.
function(add_manual name section summary)
  set(manual ${PROJECT_BINARY_DIR}/${name}.${section})
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/docs/ OUTPUT_VARIABLE pages)
  add_custom_command(OUTPUT ${manual} VERBATIM
    COMMAND ${here}/make-manual ${manual} ${PROJECT_VERSION} ${summary} ${pages}
    DEPENDS ${here}/make-manual ${here}/manual.awk ${here}/manual.sed ${pages})
  add_custom_target(manual_${section} ALL DEPENDS ${manual})
  install(FILES ${manual} DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
endfunction()

add_manual(alertd 8 "alert the customers of a prepaid service before their balance runs out"
           commands.md log.md)
add_manual(alertd.conf 5 "the configuration file of alertd" configuration.md)

install(TARGETS alertd DESTINATION ${CMAKE_INSTALL_SBINDIR})
install(FILES ${here}/alertd.sysusers DESTINATION lib/sysusers.d RENAME alertd.conf)
install(FILES ${here}/completion.bash
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME alertd)
install(DIRECTORY etc/presets DESTINATION ${CMAKE_INSTALL_DATADIR}/alertd)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(DIRECTORY etc/examples DESTINATION ${CMAKE_INSTALL_DOCDIR}/etc)
install(DIRECTORY sql/examples DESTINATION ${CMAKE_INSTALL_DOCDIR}/sql)

# The rest depends on the prefix, which "cmake --install --prefix" may still change.
configure_file(${here}/install-configured.cmake.in install-configured.cmake @ONLY)
install(SCRIPT ${PROJECT_BINARY_DIR}/install-configured.cmake)
