add_executable(kernel_bench kernel_bench.c)
set_target_properties(kernel_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_options(kernel_bench PRIVATE ${TENURE_WARNINGS})
target_link_libraries(kernel_bench PRIVATE tn_cpu)
