erelong_test(gradient SOURCES agents_test.cpp default_agent_test.cpp exact_gradient_test.cpp USES agents)
