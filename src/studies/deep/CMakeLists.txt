# These files include no libtorch, and so compile quickly.
erelong_part(deep_studies
  SOURCES
    ablations/benefits.cpp
    ablations/equivalence.cpp
    ablations/inquiry.cpp
    ablations/scope.cpp
    ablations/sizes.cpp
    ablations/training.cpp
    axes.cpp
    contest.cpp
    course.cpp
    reacher.cpp
    sheet.cpp
    shelf.cpp
    trials.cpp
  USES deep studies)
add_library(erelong::deep ALIAS erelong_deep_studies)
