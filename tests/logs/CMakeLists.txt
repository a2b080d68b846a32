erelong_test(logs
  SOURCES clock_test.cpp columns_test.cpp forecaster_test.cpp layout_test.cpp scores_test.cpp surprise_test.cpp stream_test.cpp
  USES logs)
erelong_test(averages SOURCES averages_test.cpp USES logs)
erelong_test(asking SOURCES answers_test.cpp words_test.cpp USES exact logs)
erelong_test(forecaster_allocation SOURCES allocation_test.cpp USES logs)
