erelong_part(exact
  SOURCES chain.cpp cycle.cpp dense.cpp finite_mdp.cpp fixed_point.cpp gradient.cpp linear_system.cpp
          optimal.cpp planned_lu.cpp problem.cpp solve.cpp sparse.cpp
  USES base gvf
  HEADERS Eigen3::Eigen)
