# PIE, full RELRO, stack protection and FORTIFY_SOURCE. Include it before the first target.
include(CheckPIESupported)
check_pie_supported()
# The sanitizers add megabytes of pointers, which PIE would relocate at each start.
string(COMPARE EQUAL "${ALERTD_SANITIZE}" "" CMAKE_POSITION_INDEPENDENT_CODE)
add_compile_options(-fstack-protector-strong -fstack-clash-protection)
add_link_options(LINKER:-z,relro LINKER:-z,now LINKER:-z,noexecstack LINKER:--as-needed)

# Fortified calls need the optimizer, and would bypass the sanitizers' own checks.
if(NOT ALERTD_SANITIZE AND NOT CMAKE_BUILD_TYPE STREQUAL "Debug")
  add_compile_options(-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=3)
endif()
