find_package(Threads REQUIRED)
find_path(JSMN_INCLUDE_DIR jsmn.h REQUIRED)
find_path(STB_INCLUDE_DIR stb_image.h PATH_SUFFIXES stb REQUIRED)
find_library(UTF8PROC_ARCHIVE libutf8proc.a REQUIRED)
find_library(ZLIB_ARCHIVE libz.a REQUIRED)
set(system_libraries Threads::Threads m)

# One archive for each folder, linked to those it may use. Tests link these; users never see them.
function(tenure_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.c ${name}/*.h)
  add_library(tn_${name} STATIC ${sources})
  set_target_properties(tn_${name} PROPERTIES C_VISIBILITY_PRESET hidden LINKER_LANGUAGE C)
  target_include_directories(tn_${name} PUBLIC . ../include)
  target_compile_options(tn_${name} PRIVATE ${TENURE_WARNINGS})
  target_link_libraries(tn_${name} PUBLIC ${ARGN})
  set(layers tn_${name} ${layers} PARENT_SCOPE)
  set(layer_archives $<TARGET_FILE:tn_${name}> ${layer_archives} PARENT_SCOPE)
endfunction()

tenure_layer(os ${system_libraries})
tenure_layer(base tn_os ${UTF8PROC_ARCHIVE})
tenure_layer(device tn_base)
tenure_layer(cpu tn_device)
tenure_layer(runtime tn_cpu)
tenure_layer(text tn_base)
tenure_layer(formats tn_device ${ZLIB_ARCHIVE})
tenure_layer(translate tn_runtime tn_text tn_formats)
tenure_layer(darknet tn_runtime)
target_include_directories(tn_base SYSTEM PRIVATE ${JSMN_INCLUDE_DIR})
include(darknet/vision/stb_image.cmake)

set(avx2 -mavx2 -mfma -mf16c)
set(avx512 ${avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  file(GLOB avx2_sources CONFIGURE_DEPENDS cpu/x86/avx2/*.c)
  file(GLOB avx512_sources CONFIGURE_DEPENDS cpu/x86/avx512/*.c)
  set_source_files_properties(cpu/x86/avx2.c ${avx2_sources} PROPERTIES COMPILE_OPTIONS "${avx2}")
  set_source_files_properties(cpu/x86/avx2_vnni.c PROPERTIES COMPILE_OPTIONS "${avx2};-mavxvnni")
  set_source_files_properties(cpu/x86/avx512.c ${avx512_sources}
                              PROPERTIES COMPILE_OPTIONS "${avx512}")
  set_source_files_properties(cpu/x86/avx512_vnni.c
                              PROPERTIES COMPILE_OPTIONS "${avx512};-mavx512vnni")
endif()

# The layers and their dependencies become one object in which only tenure_* is global, so that the
# static library can clash with nothing in its host.
set(object ${CMAKE_CURRENT_BINARY_DIR}/tenure.o)
add_custom_command(
  OUTPUT ${object}
  COMMAND ${CMAKE_C_COMPILER} -r -nostdlib -o ${object} -Wl,--force-group-allocation
          -Wl,--whole-archive ${layer_archives} -Wl,--no-whole-archive ${UTF8PROC_ARCHIVE}
          ${ZLIB_ARCHIVE}
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=tenure_* ${object}
  DEPENDS ${layers}
  VERBATIM)
add_custom_target(tenure_object DEPENDS ${object})

add_library(tenure_static STATIC ${object})
add_library(tenure_shared SHARED ${object})
target_link_options(tenure_shared PRIVATE -Wl,-z,noexecstack)
foreach(library tenure_static tenure_shared)
  add_dependencies(${library} tenure_object)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME tenure LINKER_LANGUAGE C
                        ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_include_directories(${library} INTERFACE ../include)
  target_link_libraries(${library} PRIVATE ${system_libraries})
endforeach()
