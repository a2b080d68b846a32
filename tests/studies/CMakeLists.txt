erelong_test(gradient_studies SOURCES gradient_test.cpp USES studies)
erelong_test(prediction SOURCES prediction_test.cpp USES studies)
erelong_test(studies SOURCES conformance_test.cpp tools_test.cpp training_test.cpp USES studies)
