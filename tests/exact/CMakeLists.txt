erelong_test(exact
  SOURCES chain_reference_test.cpp finite_mdp_test.cpp fixed_point_test.cpp four_rooms_test.cpp
          solve_test.cpp
  USES exact)
