erelong_test(report SOURCES report_test.cpp USES report)
