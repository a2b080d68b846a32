erelong_test(planner SOURCES planner_test.cpp USES agents)
erelong_test(transfer SOURCES transfer_test.cpp USES studies)
