erelong_test(cli SOURCES command_test.cpp USES cli)
