erelong_test(features SOURCES features_test.cpp USES linear)
erelong_test(horde SOURCES horde_test.cpp USES linear)
erelong_test(allocation SOURCES allocation_test.cpp USES linear)

erelong_test(kernels SOURCES kernels_test.cpp USES linear)
foreach(isa avx2 baseline)
  add_test(NAME kernels_${isa} COMMAND kernels_test)
  set_tests_properties(kernels_${isa} PROPERTIES ENVIRONMENT ERELONG_SIMD=${isa})
endforeach()
