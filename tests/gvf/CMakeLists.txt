erelong_test(gvf SOURCES signal_test.cpp plan_test.cpp USES gvf)
erelong_test(questions SOURCES questions_test.cpp returns_test.cpp USES gvf)
