// The 104 cells of the four-rooms maze, against values from dense solves in NumPy.

#include <array>
#include <numeric>
#include <string_view>

#include "erelong/exact/solve.h"
#include "erelong/gvf/questions.h"
#include "exact/problems.h"

namespace erelong {
namespace {

constexpr int kSide = 13;
constexpr int kCells = 104;
constexpr std::string_view kMap =
    "#############"
    "#.....#.....#"
    "#.....#.....#"
    "#...........#"
    "#.....#.....#"
    "#.....#.....#"
    "##.####.....#"
    "#.....###.###"
    "#.....#.....#"
    "#.....#.....#"
    "#...........#"
    "#.....#.....#"
    "#############";
constexpr std::string_view kActions = "URDL";

struct Cell {
  int row;
  int column;

  [[nodiscard]] bool open() const { return kMap[row * kSide + column] == '.'; }
  [[nodiscard]] int state() const {
    return static_cast<int>(std::ranges::count(kMap.substr(0, row * kSide + column), '.'));
  }
};

using CellValues = std::vector<std::pair<Cell, double>>;

/// A move goes the chosen way with probability 2/3, and each other way with 1/9.
FiniteMdp rooms(std::vector<int> terminal = {}) {
  constexpr std::array<Cell, 4> kMoves{{{-1, 0}, {0, 1}, {1, 0}, {0, -1}}};
  std::vector<Outcome> outcomes;
  for (int i = 0; i < kSide * kSide; ++i) {
    const Cell from{i / kSide, i % kSide};
    for (int move = 0; move < 4 && from.open(); ++move) {
      const Cell to{from.row + kMoves[move].row, from.column + kMoves[move].column};
      for (int a = 0; a < 4; ++a) {
        outcomes.push_back(
            {from.state(), a, (to.open() ? to : from).state(), a == move ? 2.0 / 3 : 1.0 / 9});
      }
    }
  }
  return {kCells, 4, outcomes, {.terminal = std::move(terminal)}};
}

void expect_cells(std::span<const double> found, const CellValues& expected) {
  for (const auto& [cell, number] : expected) {
    EXPECT_NEAR(found[cell.state()], number, 1e-10) << cell.row << "," << cell.column;
  }
}

double total(std::span<const double> numbers) {
  return std::accumulate(numbers.begin(), numbers.end(), 0.0);
}

std::vector<Answer> goal_answers(Cell goal) {
  const Signal there = state() == goal.state();
  return solve(rooms({goal.state()}),
               {questions::goal_value("best", there, 0.9), {"uniform", next(there), 0.9}});
}

TEST(FourRooms, GoalAtRow7) {
  const auto answers = goal_answers({7, 9});
  expect_cells(answers[0].v.data, {{{1, 1}, 0.09310934142823},
                                   {{3, 3}, 0.1604993425112},
                                   {{3, 6}, 0.3108187225816},
                                   {{6, 2}, 0.09199244124801},
                                   {{1, 11}, 0.2824171334011},
                                   {{6, 9}, 0.8821135234778},
                                   {{7, 9}, 0},
                                   {{8, 9}, 0.8821387240412},
                                   {{10, 6}, 0.3654249121004},
                                   {{11, 1}, 0.1286692105369},
                                   {{11, 11}, 0.3912995214058}});
  EXPECT_NEAR(total(answers[0].v.data), 33.932237909858, 1e-10);
  expect_cells(answers[1].v.data, {{{1, 1}, 0.0001305940965893},
                                   {{3, 3}, 0.0004302958460627},
                                   {{3, 6}, 0.00831115622658},
                                   {{6, 2}, 0.0001603163929476},
                                   {{1, 11}, 0.00907249676462},
                                   {{6, 9}, 0.3475070794363},
                                   {{7, 9}, 0},
                                   {{8, 9}, 0.3486237718334},
                                   {{10, 6}, 0.01638505148517},
                                   {{11, 1}, 0.0003323806808703},
                                   {{11, 11}, 0.03202835719245}});
  EXPECT_NEAR(total(answers[1].v.data), 3.4337055846432, 1e-10);
}

TEST(FourRooms, GoalAtRow9) {
  const auto answers = goal_answers({9, 9});
  expect_cells(answers[0].v.data, {{{1, 1}, 0.06254114303629},
                                   {{3, 3}, 0.1079771057857},
                                   {{3, 6}, 0.208544232731},
                                   {{6, 2}, 0.1251629512001},
                                   {{1, 11}, 0.1894863273426},
                                   {{6, 9}, 0.591849543004},
                                   {{7, 9}, 0.7454942994963},
                                   {{8, 9}, 0.8953508088278},
                                   {{10, 6}, 0.5291740458196},
                                   {{11, 1}, 0.1863253452009},
                                   {{11, 11}, 0.5676685412499}});
  EXPECT_NEAR(total(answers[0].v.data), 33.581229372152, 1e-10);
  expect_cells(answers[1].v.data, {{{1, 1}, 3.313511233237e-05},
                                   {{3, 3}, 9.853253260393e-05},
                                   {{3, 6}, 0.001560941474607},
                                   {{6, 2}, 0.0004592484500472},
                                   {{1, 11}, 0.00170017663877},
                                   {{6, 9}, 0.0651205404609},
                                   {{7, 9}, 0.2082147604282},
                                   {{8, 9}, 0.4438488739192},
                                   {{10, 6}, 0.07955447436776},
                                   {{11, 1}, 0.001607399476704},
                                   {{11, 11}, 0.1687590915503}});
  EXPECT_NEAR(total(answers[1].v.data), 6.0295458808894, 1e-10);
}

TEST(FourRooms, SuccessorRepresentation) {
  const Matrix<double> whole = successor_representation(rooms(), 0.9);
  double trace = 0;
  for (int s = 0; s < kCells; ++s) {
    trace += whole(s, s);
    EXPECT_NEAR(total(whole.row(s)), 10, 1e-10);
  }
  EXPECT_NEAR(trace, 206.189110115027, 1e-10);
  const std::vector from{Cell{1, 1}.state(), Cell{3, 6}.state()};
  const Matrix<double> rows = successor_representation(rooms(), 0.9, {}, from);
  expect_cells(rows.row(0), {{{1, 1}, 2.753252650014},
                             {{3, 3}, 0.2209615176013},
                             {{3, 6}, 0.03780240852377},
                             {{6, 2}, 0.04987725799325},
                             {{1, 11}, 0.0005625556232191},
                             {{6, 9}, 0.0006048231223969},
                             {{7, 9}, 0.000287347335067},
                             {{8, 9}, 9.758147443358e-05},
                             {{10, 6}, 0.0002845318623065},
                             {{11, 1}, 0.001007702578068},
                             {{11, 11}, 1.412380932329e-05}});
  expect_cells(rows.row(1), {{{1, 1}, 0.03780240852377},
                             {{3, 3}, 0.1252251046563},
                             {{3, 6}, 2.440245878241},
                             {{6, 2}, 0.02007760424911},
                             {{1, 11}, 0.03631235006148},
                             {{6, 9}, 0.03896104737955},
                             {{7, 9}, 0.01828710987254},
                             {{8, 9}, 0.005740776753323},
                             {{10, 6}, 0.0003824867916623},
                             {{11, 1}, 0.0004110237403542},
                             {{11, 11}, 0.0005294863576161}});
}

struct Start {
  Cell cell;
  CellValues ends;
  double reward;
  double steps;
};

/// An option that runs while it is in a room. `actions` has a letter, or a dot, for each state.
void expect_hallway(Cell top_left, Cell bottom_right, Cell target, std::string_view actions,
                    const std::vector<Start>& starts) {
  std::vector<double> stops(kCells, 1);
  for (int row = top_left.row; row <= bottom_right.row; ++row) {
    for (int column = top_left.column; column <= bottom_right.column; ++column) {
      stops[Cell{row, column}.state()] = 0;
    }
  }
  std::vector<double> chosen;
  for (const char letter : actions)
    chosen.push_back(letter == '.' ? 0 : static_cast<double>(kActions.find(letter)));
  const questions::Option option{"hallway", one_hot(by_state(chosen), 4), by_state(stops)};
  const auto answers = solve(rooms(), {questions::option_transition("p", option, 0.9),
                                       questions::option_reward("r", option, -1, 0.9),
                                       questions::option_reward("steps", option, 1, 1),
                                       {"best", 0.9 * next(state() == target.state()),
                                        0.9 * (1 - option.termination), greedy()}});
  for (const Start& start : starts) {
    const int s = start.cell.state();
    expect_cells(answers[0].v.row(s), start.ends);
    EXPECT_NEAR(answers[1].v(s, 0), start.reward, 1e-10);
    EXPECT_NEAR(answers[2].v(s, 0), start.steps, 1e-10);
    EXPECT_NEAR(answers[3].v(s, 0), answers[0].v(s, target.state()), 1e-10);
  }
}

TEST(FourRooms, HallwayOptions) {
  expect_hallway({1, 1}, {5, 5}, {3, 6},
                 "RRRDD.....RRRRD.....RRRRR......RRRRU.....URRUU.....U............................."
                 ".......................",
                 {{{1, 1},
                   {{{3, 6}, 0.299514768119}, {{6, 2}, 0.0001446888517452}},
                   -7.003405430292,
                   12.45477335944},
                  {{5, 5},
                   {{{3, 6}, 0.5467832761664}, {{6, 2}, 0.0003526142813789}},
                   -4.528641095522,
                   6.435696173423},
                  {{6, 2},
                   {{{3, 6}, 0.1827815403418}, {{6, 2}, 0.2674200182037}, {{7, 2}, 0.1}},
                   -4.497984414546,
                   7.470977864663}});
  expect_hallway({1, 1}, {5, 5}, {6, 2},
                 "DDDLL.....DDDDL.....DDDDDL.....DDDLL.....RDLLL..................................."
                 ".......................",
                 {{{1, 1},
                   {{{3, 6}, 0.0001895007575815}, {{6, 2}, 0.3520389755294}},
                   -6.477715237131,
                   10.78046835176},
                  {{5, 5},
                   {{{3, 6}, 0.002478628450086}, {{6, 2}, 0.4496531960846}},
                   -5.478681754653,
                   8.410776207728},
                  {{3, 6},
                   {{{3, 6}, 0.2675672434418}, {{3, 7}, 0.1}, {{6, 2}, 0.179474599033}},
                   -4.529581575252,
                   7.602944733209}});
  expect_hallway({1, 7}, {6, 11}, {3, 6},
                 ".....DDLLL.....DLLLL......LLLLL.....ULLLL.....UULLU.UULUU.....U.................."
                 ".......................",
                 {{{1, 7},
                   {{{3, 6}, 0.5466917773873}, {{7, 9}, 2.7986939304e-05}},
                   -4.532802356734,
                   6.455393868045},
                  {{6, 11},
                   {{{3, 6}, 0.2427466263643}, {{7, 9}, 0.005125739223607}},
                   -7.521276344121,
                   14.52748000879},
                  {{7, 9},
                   {{{3, 6}, 0.1787758238654}, {{7, 9}, 0.2675671760466}, {{8, 9}, 0.1}},
                   -4.53657000088,
                   7.652417531956}});
  expect_hallway({1, 7}, {6, 11}, {7, 9},
                 ".....DDDDD.....RDDDD.....RDDDDD.....DDDDD.....RDDDL.RRDLL........................"
                 ".......................",
                 {{{1, 7},
                   {{{3, 6}, 0.01847037791673}, {{7, 9}, 0.2362362560042}},
                   -7.452933660791,
                   14.33084562207},
                  {{6, 11},
                   {{{3, 6}, 2.763143972625e-05}, {{7, 9}, 0.5468903508433}},
                   -4.530820177169,
                   6.443609783449},
                  {{3, 6},
                   {{{3, 5}, 0.1}, {{3, 6}, 0.2673654797331}, {{7, 9}, 0.1820184924981}},
                   -4.506160277688,
                   7.517869416214}});
  expect_hallway({7, 1}, {11, 5}, {6, 2},
                 ".........................................................RULLL.UUULL.....UUUUU..."
                 "..UUUUUL.....UUULL.....",
                 {{{7, 1},
                   {{{6, 2}, 0.6683867829483}, {{10, 6}, 7.131250668794e-06}},
                   -3.316060858011,
                   4.304931003663},
                  {{11, 5},
                   {{{6, 2}, 0.2422361353093}, {{10, 6}, 0.01749753539489}},
                   -7.402663292958,
                   14.12857012232},
                  {{10, 6},
                   {{{6, 2}, 0.1541418012507}, {{10, 6}, 0.2669547286007}, {{10, 7}, 0.1}},
                   -4.789034701486,
                   8.50120088609}});
  expect_hallway({7, 1}, {11, 5}, {10, 6},
                 "...................................................D.....DRRDD.DRRDD.....RRRRD..."
                 "..RRRRR......RRRRU.....",
                 {{{7, 1},
                   {{{6, 2}, 0.01749753539489}, {{10, 6}, 0.2422361353093}},
                   -7.402663292958,
                   14.12857012232},
                  {{11, 5},
                   {{{6, 2}, 7.131250668794e-06}, {{10, 6}, 0.6683867829483}},
                   -3.316060858011,
                   4.304931003663},
                  {{6, 2},
                   {{{5, 2}, 0.1}, {{6, 2}, 0.2669547286007}, {{10, 6}, 0.1541418012507}},
                   -4.789034701486,
                   8.50120088609}});
  expect_hallway({8, 7}, {11, 11}, {7, 9},
                 "....................................................................RRULL....."
                 "UUUUL.....RUUUUU.....RUUUU",
                 {{{8, 7},
                   {{{7, 9}, 0.5459677118627}, {{10, 6}, 0.002373048540334}},
                   -4.51659239597,
                   6.394047048803},
                  {{11, 11},
                   {{{7, 9}, 0.3520925599531}, {{10, 6}, 0.0002270455234727}},
                   -6.476803945234,
                   10.80654187917},
                  {{10, 6},
                   {{{7, 9}, 0.2145214529345}, {{10, 5}, 0.1}, {{10, 6}, 0.267521472784}},
                   -4.179570742816,
                   6.502026234679}});
  expect_hallway({8, 7}, {11, 11}, {10, 6},
                 "..............................................................D.....DDLDD....."
                 "DLLLL......LLLLL.....ULLLL",
                 {{{8, 7},
                   {{{7, 9}, 0.002478669780614}, {{10, 6}, 0.54765028448}},
                   -4.498710457394,
                   6.332312620683},
                  {{11, 11},
                   {{{7, 9}, 0.0009727155271071}, {{10, 6}, 0.352105340056}},
                   -6.469219444169,
                   10.72916599558},
                  {{7, 9},
                   {{{6, 9}, 0.1}, {{7, 9}, 0.2676653512679}, {{10, 6}, 0.2144529890756}},
                   -4.178816596565,
                   6.511762293261}});
}

}  // namespace
}  // namespace erelong
