foreach(topic gradient options successor)
  add_subdirectory(${topic})
endforeach()
