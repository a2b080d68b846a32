// Five states in a row, against values from dense solves in NumPy.

#include "erelong/exact/fixed_point.h"
#include "erelong/exact/solve.h"
#include "erelong/gvf/questions.h"
#include "exact/problems.h"

namespace erelong {
namespace {

FiniteMdp five() {
  return corridor(5, 0.2, {.features = {5, 3, {1, 0, 0, 1, 1, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1}}});
}
Signal reaching_4() { return next(state() == 4); }
Signal continuation() { return by_state({0.9, 0.5, 1, 0.8, 0}); }
Signal policy() { return by_state({0.5, 0.5, 0.4, 0.6, 0.3, 0.7, 0.6, 0.4, 0.25, 0.75}, 2); }

TEST(ChainReference, VectorValues) {
  const Signal cumulant = concat({reaching_4(), next(state()) - state() + 0.5 * action()});
  const Signal mixed = dot(cumulant, constant({2, -0.5}));
  const auto answers = solve(five(), {{"both", cumulant, continuation(), policy()},
                                      {"mixed", mixed, continuation(), policy()}});
  EXPECT_THAT(
      answers[0].v.data,
      near({0.114342923385, 2.342239578842, 0.2515544314469, 2.152927073453, 0.368347560333,
            1.438214643271, 0.6462746337865, 0.8854002002318, 0.8309568974602, 0.2729120560649}));
  EXPECT_THAT(
      answers[0].q.data,
      near({0.1074823479819, 2.101705204112,  0.1212034987881,  2.582773953573,  0.1559964169038,
            1.374055425421,  0.3152597744757, 2.672174838809,   0.2040257139846, 0.4028348614185,
            0.438771208768,  1.881948835494,  0.4946780482664,  0.5505717146169, 0.8736695120666,
            1.387642928654,  0.6136157656234, -0.2333438718516, 0.9034039414058, 0.4416640320371}));
  EXPECT_THAT(answers[1].v.data, near({-0.9424339426513, -0.5733546738329, 0.01758779903046,
                                       0.8498491674571, 1.525457766888}));
}

TEST(ChainReference, SuccessorRepresentation) {
  const auto expected =
      near({2.304702095249,  0.6757226070378,  0.5239320169766, 0.2598702804204, 0,
            1.070344609548,  1.486589735483,   1.152650437349,  0.5717146169249, 0,
            0.2815760354094, 0.3910778269575,  1.687809568975,  0.8371535462114, 0,
            0.1576825798293, 0.2190035830962,  0.9451733586258, 1.468805985878,  0,
            0.0441511223522, 0.06132100326694, 0.2646485404152, 0.4112656760459, 1});
  EXPECT_THAT(successor_representation(five(), continuation(), policy()).data, expected);
  const Gvf visits = questions::successor_features("m", continuation(), policy(), observation());
  EXPECT_THAT(solve(five(), {visits})[0].v.data, expected);
}

std::vector<questions::Option> options() {
  return {{"left", constant({0.9, 0.1}), by_state({1, 0.5, 0.2, 0.1, 0})},
          {"right", constant({0.2, 0.8}), by_state({0, 0.1, 0.3, 0.5, 1})}};
}

TEST(ChainReference, OptionModels) {
  std::vector<Gvf> gvfs;
  for (const questions::Option& option : options()) {
    gvfs.push_back(questions::option_reward("r_" + option.name, option, reaching_4(), 0.9));
    gvfs.push_back(questions::option_transition("p_" + option.name, option, 0.9, observation()));
  }
  const auto answers = solve(five(), gvfs);
  EXPECT_THAT(answers[0].v.data, near({0.002394829338062, 0.02046862682104, 0.1093409552406,
                                       0.486822898904, 0.7203676835549}));
  EXPECT_THAT(answers[1].v.data,
              near({0.7499915363006, 0.1261134178687, 0.006841905306863, 0.0007839484072458, 0,
                    0.7178763786375, 0.0778924604166, 0.05847782313558,  0.006700413737144,  0,
                    0.2771174072514, 0.4160922030801, 0.06238153384394,  0.03579280842491,   0,
                    0.1807434623224, 0.2713865800636, 0.2037436787264,   0.0482505728891,    0,
                    0.1414329390549, 0.2123617703526, 0.159430758523,    0.12470155795,      0}));
  EXPECT_THAT(answers[2].v.data, near({0.1115455496973, 0.1441910518963, 0.2615918150876,
                                       0.7327369099217, 0.7855141150287}));
  EXPECT_THAT(answers[3].v.data,
              near({0, 0.13045972755,     0.2297445001181,  0.1640375730843,  0.1003909947276,
                    0, 0.05752964055119,  0.2969827234642,  0.2120456645534,  0.1297719467067,
                    0, 0.04658552524929,  0.1102154701919,  0.384693845717,   0.2354326335788,
                    0, 0.009391641890256, 0.1086194387907,  0.07755427929655, 0.6594632189295,
                    0, 0.001352396432197, 0.01564119918586, 0.1551678162187,  0.7069627035258}));
}

TEST(ChainReference, OptionValues) {
  const Signal choice = by_state({0.2, 0.8, 0.3, 0.7, 0.5, 0.5, 0.4, 0.6, 0.9, 0.1}, 2);
  std::vector<Gvf> gvfs = questions::option_values(options(), reaching_4(), 0.9, choice);
  gvfs.push_back({"v", dot(choice, concat({value("left"), value("right")})), 0.0});
  const auto answers = solve(five(), gvfs);
  EXPECT_THAT(answers[0].v.data, near({0.8523691880598, 0.8621681062359, 0.9457286436858,
                                       1.272768587303, 1.485710420303}));
  EXPECT_THAT(answers[1].v.data, near({0.9664872518422, 1.132520579612, 1.475114113017,
                                       2.033286675598, 2.173103984011}));
  EXPECT_THAT(answers[2].v.data, near({0.9436636390857, 1.051414837599, 1.210421378352,
                                       1.72907944028, 1.554449776674}));
}

Signal softmax_policy() {
  return softmax(dot(features(), constant({0.1, -0.2, 0, 0.3, -0.4, 0.5})));
}

/// The GVF whose answer is the gradient of the value, given q(S, A).
Gvf gradient(const Signal& q) {
  const Signal surprise = one_hot(action(), 2) - softmax_policy();
  const Signal score =
      concat({features()[0] * surprise, features()[1] * surprise, features()[2] * surprise});
  return {"gradient", q * score, continuation(), softmax_policy()};
}

TEST(ChainReference, ThePolicyGradientIsAGvf) {
  const Gvf q{"q", reaching_4(), continuation(), softmax_policy(), true};
  const auto answers = solve(five(), {gradient(value("q")), q});
  EXPECT_THAT(answers[1].policy.data,
              near({0.5744425168117, 0.4255574831883, 0.5, 0.5, 0.4255574831883, 0.5744425168117,
                    0.231475216501, 0.768524783499, 0.289050497375, 0.710949502625}));
  EXPECT_THAT(answers[1].v.data, near({0.1134012370216, 0.2539323067158, 0.4058035001121,
                                       0.798635641949, 0.8651574984597}));
  EXPECT_THAT(
      answers[1].q.data,
      near({0.1070421213271, 0.1219851453502, 0.162809590678, 0.3450550227536, 0.2293546253981,
            0.5365200415189, 0.5246428000897, 0.8811607000224, 0.7111268108474, 0.9277817027118}));
  EXPECT_THAT(answers[0].v.data,
              near({-0.03990370256298,  0.03990370256298,  -0.07101292720899,  0.07101292720899,
                    -0.01087888991956,  0.01087888991956,  -0.07330875674363,  0.07330875674363,
                    -0.1590148122404,   0.1590148122404,   -0.02436041867209,  0.02436041867209,
                    -0.01958146514278,  0.01958146514278,  -0.1629952739549,   0.1629952739549,
                    -0.03892983641659,  0.03892983641659,  -0.006635867358555, 0.006635867358555,
                    -0.1186592269765,   0.1186592269765,   -0.07661529506015,  0.07661529506015,
                    -0.001982427142411, 0.001982427142411, -0.03544876043257,  0.03544876043257,
                    -0.06741102486394,  0.06741102486394}));
}

TEST(ChainReference, TdFixedPoints) {
  const Gvf critic = questions::value("v", reaching_4(), continuation(), softmax_policy());
  const Gvf eta = gradient(lookup(by_state(solve(five(), {critic})[0].q.data, 2), action()));
  const Gvf psi = questions::successor_features("psi", continuation(), softmax_policy());
  const Gvf regression{"regression", eta.cumulant, 0.0, softmax_policy()};
  const auto points =
      td_fixed_point(five(), {critic, eta, psi, regression}, {.state_weights = {1, 1, 1, 1, 1}});
  EXPECT_THAT(points[0].weights.data, near({-0.06020872101399, 0.1839724037587, 0.7177159386472}));
  EXPECT_THAT(points[1].weights.data,
              near({-0.0523249039137, 0.0523249039137, -0.01734669462133, 0.01734669462133,
                    0.007105996428502, -0.007105996428502, -0.0208310730929, 0.0208310730929,
                    -0.1142961564474, 0.1142961564474, -0.0217129216837, 0.0217129216837,
                    0.004437057190613, -0.004437057190613, -0.01293455253255, 0.01293455253255,
                    -0.05882541378797, 0.05882541378797}));
  EXPECT_THAT(points[2].weights.data, near({2.345497798039, 0.6148807810903, -0.08661253818614,
                                            0.1771069142311, 1.793162638432, 0.2646513092687,
                                            -0.03772410109608, 0.2058541287889, 1.119230971221}));
  EXPECT_THAT(points[3].weights.data,
              near({-0.01936860077223, 0.01936860077223, 0.009614594550223, -0.009614594550222,
                    0.00236248819047, -0.00236248819047, -0.01047710289867, 0.01047710289867,
                    -0.06479054711934, 0.06479054711934, -0.004724976380939, 0.004724976380939,
                    0.005238551449333, -0.005238551449333, 0.0006839973651136, -0.0006839973651136,
                    -0.05161011143676, 0.05161011143676}));
}

}  // namespace
}  // namespace erelong
