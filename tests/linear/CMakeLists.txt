erelong_test(features SOURCES features_test.cpp USES linear)
erelong_test(horde SOURCES horde_test.cpp USES linear)
erelong_test(allocation SOURCES allocation_test.cpp USES linear)
erelong_test(td_learner SOURCES td_learner_test.cpp USES linear)
erelong_test(least_squares SOURCES least_squares_test.cpp USES linear)

erelong_test(kernels SOURCES kernels_test.cpp USES linear)
foreach(isa avx2 baseline)
  add_test(NAME kernels_${isa} COMMAND kernels_test)
  set_tests_properties(kernels_${isa} PROPERTIES ENVIRONMENT ERELONG_SIMD=${isa})
endforeach()

# A function that a wide kernel shared with other code could run on a processor that lacks it.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT ERELONG_SANITIZE)
  add_test(NAME kernels_share_no_code COMMAND_EXPAND_LISTS
    COMMAND ${CMAKE_NM} --defined-only --extern-only --demangle $<TARGET_OBJECTS:linear_kernels_avx512>)
  set_tests_properties(kernels_share_no_code PROPERTIES
    PASS_REGULAR_EXPRESSION "avx512::kernel_set" FAIL_REGULAR_EXPRESSION " [TW] [^\n(]*(std::|kernels::[A-Z])[^\n(]*\\(")
endif()
