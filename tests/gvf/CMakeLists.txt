erelong_test(gvf SOURCES signal_test.cpp plan_test.cpp USES gvf)
