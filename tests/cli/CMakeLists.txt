erelong_test(cli SOURCES command_test.cpp sweep_test.cpp USES cli)
