erelong_test(envs SOURCES files_test.cpp worlds_test.cpp USES envs)
