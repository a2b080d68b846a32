erelong_test(features SOURCES features_test.cpp USES linear)
