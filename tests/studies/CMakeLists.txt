erelong_test(prediction SOURCES prediction_test.cpp USES studies)
