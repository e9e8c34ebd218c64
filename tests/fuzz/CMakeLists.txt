file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)

if(NOT ALERTD_FUZZ)
  # Compiled but not linked, so that every test build and the linter see them.
  add_library(fuzz_targets OBJECT ${targets})
  target_link_libraries(fuzz_targets PRIVATE alertd_lib)
  return()
endif()

if(NOT CMAKE_C_COMPILER_ID MATCHES "Clang")
  message(FATAL_ERROR "ALERTD_FUZZ needs -DCMAKE_C_COMPILER=clang")
endif()
# clang warns about casts inside GLib's macros, which gcc knows to be a system header's.
target_compile_options(alertd_lib PUBLIC -fsanitize=fuzzer-no-link -Wno-cast-qual)
foreach(source IN LISTS targets)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE alertd_lib)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()
