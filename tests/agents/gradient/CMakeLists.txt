erelong_test(gradient SOURCES agents_test.cpp exact_gradient_test.cpp USES agents)
