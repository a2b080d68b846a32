erelong_part(exact
  SOURCES chain.cpp cycle.cpp dense.cpp finite_mdp.cpp fixed_point.cpp linear_system.cpp optimal.cpp
          problem.cpp solve.cpp sparse.cpp
  USES base gvf
  HEADERS Eigen3::Eigen)
