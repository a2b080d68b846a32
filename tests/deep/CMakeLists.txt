# These are built and run apart from the others, in the build folder of their wheel.
set(test_group erelong_deep_tests)
add_custom_target(${test_group})
set_directory_properties(PROPERTIES LABELS deep)

# The one test file that includes libtorch.
erelong_test(networks SOURCES networks_test.cpp USES deep HEADERS erelong::torch fmt::fmt-header-only)
erelong_test(deep_agents SOURCES agents_test.cpp USES deep_studies)
erelong_test(models SOURCES models_test.cpp USES deep_studies)
