erelong_part(gvf
  SOURCES
    bytecode.cpp
    gradient_questions.cpp
    gvf.cpp
    instruction.cpp
    plan.cpp
    plan_checkpoint.cpp
    program.cpp
    questions.cpp
    returns.cpp
    signal.cpp
    signal_text.cpp
    terms.cpp
  USES base)
