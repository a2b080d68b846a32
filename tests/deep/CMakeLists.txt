# The one test file that includes libtorch.
erelong_test(networks SOURCES networks_test.cpp USES deep HEADERS erelong::torch fmt::fmt-header-only)
erelong_test(deep_agents SOURCES agents_test.cpp USES deep_studies)
