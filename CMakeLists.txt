cmake_minimum_required(VERSION 3.25)
project(alertd VERSION 0.3.0 LANGUAGES C)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

option(ALERTD_TESTS "Build the unit tests" OFF)
option(ALERTD_FUZZ "Build the libFuzzer targets; needs clang" OFF)
option(ALERTD_BENCH "Build the benchmark's helpers" OFF)
set(ALERTD_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

add_compile_definitions(_GNU_SOURCE ALERTD_VERSION="${PROJECT_VERSION}")
add_compile_options(
  -Wall -Wextra -Wpedantic -Werror -Wconversion -Wshadow -Wformat=2 -Wundef -Wvla
  -Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings -Wcast-qual)
if(ALERTD_SANITIZE)
  add_compile_options(-fsanitize=${ALERTD_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${ALERTD_SANITIZE})
endif()

include(packaging/hardening.cmake)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET
  glib-2.0 jansson openssl libpq hiredis libcurl libesmtp-1.0 icu-i18n icu-uc libmicrohttpd
  gmime-3.0)

# Everything but the command line, so that the tests link what the daemon runs.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
list(FILTER sources EXCLUDE REGEX "/src/cli/[^/]*$")
add_library(alertd_lib STATIC ${sources})
target_include_directories(alertd_lib PUBLIC include)
target_link_libraries(alertd_lib PUBLIC PkgConfig::LIBRARIES Threads::Threads m)

# Much of a build would be reading GLib's headers again and again.
target_precompile_headers(alertd_lib PRIVATE <glib.h>)

include(packaging/embed.cmake)
include(sql/embed.cmake)
file(GLOB assets CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src/web src/web/assets/*)
foreach(asset IN LISTS assets)
  embed(${asset} ${PROJECT_SOURCE_DIR}/src/web/${asset})
endforeach()
file(GLOB languages CONFIGURE_DEPENDS src/core/languages/*.ini)
embed(languages ${languages})
file(GLOB presets CONFIGURE_DEPENDS etc/presets/*.conf)
embed(presets ${presets})
target_include_directories(alertd_lib PRIVATE ${PROJECT_BINARY_DIR}/embedded)

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
add_executable(alertd ${cli_sources})
target_link_libraries(alertd PRIVATE alertd_lib)
pkg_check_modules(SYSTEMD IMPORTED_TARGET libsystemd)
if(SYSTEMD_FOUND)
  target_compile_definitions(alertd PRIVATE HAVE_SYSTEMD)
  target_link_libraries(alertd PRIVATE PkgConfig::SYSTEMD)
endif()

include(packaging/install.cmake)

if(ALERTD_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
endif()
if(ALERTD_TESTS OR ALERTD_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
if(ALERTD_TESTS OR ALERTD_BENCH)
  add_subdirectory(tests/bench)
endif()
