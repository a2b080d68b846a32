erelong_test(options SOURCES option_critic_test.cpp option_models_test.cpp USES agents)
