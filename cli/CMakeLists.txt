option(TENURE_DOWNLOADS "Download models by name, if libcurl's headers are installed" ON)

find_library(JANSSON_ARCHIVE libjansson.a REQUIRED)
if(TENURE_DOWNLOADS)
  find_package(CURL)
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(tenure ${sources} hub/cache.c hub/hub.c)
set_target_properties(tenure PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_options(tenure PRIVATE ${TENURE_WARNINGS})
target_include_directories(tenure PRIVATE .)
target_include_directories(tenure SYSTEM PRIVATE ${STB_INCLUDE_DIR})
target_link_libraries(tenure PRIVATE tenure_static ${JANSSON_ARCHIVE} m)

# libcurl is not linked: hub/http.c loads it when there is something to download.
if(TENURE_DOWNLOADS AND CURL_FOUND)
  find_library(MD_ARCHIVE libmd.a REQUIRED)
  target_sources(tenure PRIVATE hub/blob.c hub/download.c hub/http.c)
  target_compile_definitions(tenure PRIVATE TENURE_DOWNLOADS)
  target_include_directories(tenure SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})
  target_link_libraries(tenure PRIVATE ${MD_ARCHIVE} ${CMAKE_DL_LIBS})
endif()
