target_sources(erelong_studies PRIVATE exam.cpp shelf.cpp solved_rooms.cpp)
