foreach(name http_sink bare_esmtp)
  add_executable(${name} EXCLUDE_FROM_ALL ${name}.c)
  target_link_libraries(${name} PRIVATE PkgConfig::LIBRARIES Threads::Threads)
endforeach()
