target_sources(erelong_studies PRIVATE
  exam.cpp
  held_out_tasks.cpp
  shelf.cpp
  solved_rooms.cpp
  task_sequence.cpp
  transfer.cpp)
