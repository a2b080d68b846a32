#include <map>
#include <set>

#include "cli/command_fixture.h"
#include "cli/remote_study.h"
#include "cli/sweep/ranking.h"

namespace erelong {
namespace {

using testing::ElementsAre;
using Row = std::map<std::string, std::string>;

constexpr const char* kAgent = "agent = 'actor-critic'\nenv = 'random-walk'\nsteps = 300\n";

class Sweeps : public Command {
 protected:
  int sweep(const std::string& toml, const Names& more = {}, const std::string& out = "out") {
    Names arguments{"sweep", file("sweep.toml", toml), "--out", path(out)};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return run(arguments);
  }

  /// The cells up to the reason, which alone may hold a comma.
  [[nodiscard]] std::vector<Row> rows(const std::string& stage,
                                      const std::string& out = "out") const {
    std::istringstream text(read_file(path(out) + "/results.csv"));
    std::vector<Names> table;
    for (std::string line; std::getline(text, line);) {
      std::istringstream cells(line);
      table.emplace_back();
      for (std::string cell; std::getline(cells, cell, ',');) table.back().push_back(cell);
      table.back().resize(table.front().size());
    }
    std::vector<Row> found;
    for (const Names& cells : table) {
      if (cells[1] != stage) continue;
      Row& row = found.emplace_back();
      for (std::size_t i = 0; i < cells.size(); ++i) row[table.front()[i]] = cells[i];
    }
    return found;
  }

  [[nodiscard]] Names column(const std::string& name, const std::string& stage = "search") const {
    Names cells;
    for (const Row& row : rows(stage)) cells.push_back(row.at(name));
    return cells;
  }

  void expect_refused(const std::string& toml, const std::string& message) {
    expect_bad_usage({"sweep", file("bad.toml", toml), "--out", path("never")}, message);
    EXPECT_FALSE(std::filesystem::exists(path("never")));
  }
};

TEST_F(Sweeps, AGridHasAFixedOrderAndRerunsItsBestOnFreshSeeds) {
  ASSERT_EQ(sweep(kAgent + std::string("seeds = 2\nreruns = 3\n[grid]\ntrace_decay = [0, 0.5]\n"
                                       "step_size = [1e-6, 1]")),
            0);
  EXPECT_THAT(column("trace_decay"), ElementsAre("0", "0", "0", "0", "0.5", "0.5", "0.5", "0.5"));
  EXPECT_THAT(column("step_size", "rerun"), ElementsAre("1", "1", "1"));
  std::set<std::string> seeds;
  for (const char* stage : {"search", "rerun"}) {
    for (const std::string& seed : column("seed", stage)) seeds.insert(seed);
  }
  EXPECT_EQ(seeds.size(), 11U);
  std::vector<double> scores;
  for (const std::string& score : column("score", "rerun")) scores.push_back(std::stod(score));
  EXPECT_THAT(out_, testing::HasSubstr(to_string(mean_of(scores)) + " on 3 fresh seeds"));
  EXPECT_THAT(read_file(path("out/report.html")), testing::HasSubstr("Sensitivity to step_size"));
}

TEST_F(Sweeps, ARunFollowsFromItsSettingsAndNotFromItsPlaceOrSpelling) {
  ASSERT_EQ(sweep(kAgent + std::string("[grid]\nstep_size = [0.1]"), {"--threads", "1"}), 0);
  const Row alone = rows("search").front();
  const std::string other =
      "steps = 3e2\nenv.name = 'Random_Walk'\nagent = 'actor-critic'\n"
      "[grid]\nstep-size = [0.3, 1e-1]";
  ASSERT_EQ(sweep(other, {"--threads", "2"}, "other"), 0);
  EXPECT_EQ(rows("search", "other").at(1), alone);
  ASSERT_EQ(sweep(other, {"--seed", "1"}, "other"), 0);
  EXPECT_NE(rows("search", "other").at(1).at("seed"), alone.at("seed"));
}

TEST_F(Sweeps, TheFilesOfARunAreThoseThatTrainWrites) {
  ASSERT_EQ(sweep(kAgent + std::string("files = true\nstep_size = 0.2")), 0);
  const Row row = rows("search").front();
  ASSERT_EQ(run({"train", "actor-critic", "random-walk", "--steps", "300", "--seed", row.at("seed"),
                 "--set", "step_size=0.2", "--out", path("one")}),
            0);
  for (const std::string name : {"checkpoint.safetensors", "metrics.csv"}) {
    EXPECT_EQ(read_file(path("out/runs/" + row.at("run") + "/" + name)),
              read_file(path("one/" + name)));
  }
}

TEST_F(Sweeps, ARandomSearchKeepsToItsDistributionsAndOnlyGrows) {
  const std::string toml = kAgent + std::string(
                                        "[random]\nstep_size = { log_uniform = [1e-4, 1] }\n"
                                        "trace_decay = { uniform = [0, 1] }\n"
                                        "copies = { uniform = [1, 3] }");
  ASSERT_EQ(sweep(toml, {"--samples", "200", "--set", "steps=3"}), 0);
  const auto share_below = [&](const std::string& key, double level) {
    const auto is_below = [&](const std::string& cell) { return std::stod(cell) < level; };
    return static_cast<double>(std::ranges::count_if(column(key), is_below)) / 200;
  };
  // Three standard errors.
  EXPECT_NEAR(share_below("step_size", 0.01), 0.5, 0.11);
  EXPECT_NEAR(share_below("trace_decay", 0.5), 0.5, 0.11);
  EXPECT_NEAR(share_below("copies", 3), 2.0 / 3, 0.1);
  const Names many = column("run");
  ASSERT_EQ(sweep(toml, {"--samples", "2", "--set", "steps=3"}), 0);
  EXPECT_THAT(column("run"), ElementsAre(many[0], many[1]));
}

TEST_F(Sweeps, ResumingRepeatsOnlyWhatTheJournalLost) {
  const std::string toml = kAgent + std::string("seeds = 6");
  ASSERT_EQ(sweep(toml), 0);
  const std::string whole = read_file(path("out/results.csv"));
  const std::string journal = read_file(path("out/journal.jsonl"));
  write_file(path("out/journal.jsonl"), journal.substr(0, journal.size() - 9));
  for (const std::string finished : {"5", "6"}) {
    ASSERT_EQ(sweep(toml), 0);
    EXPECT_THAT(out_, testing::HasSubstr("already finished: " + finished));
    EXPECT_EQ(read_file(path("out/results.csv")), whole);
  }
}

TEST_F(Sweeps, ARunThatDivergesIsRecordedAndStopsNoOther) {
  EXPECT_EQ(sweep("env = 'baird'\nsteps = 2000\nrule = 'td'\nask = 'cumulant 1, continuation 0.99, "
                  "policy [0, 1]'\n"
                  "[grid]\nstep_size = [10, 0.001]"),
            3);
  EXPECT_THAT(column("status"), ElementsAre("diverged", "ok"));
  EXPECT_THAT(column("reason").front(), testing::HasSubstr("diverged at step"));
  EXPECT_THAT(column("step_size", "rerun"), testing::Each("0.001"));
}

TEST_F(Sweeps, EachLogIsARunAndOneThatFailsIsTriedAgain) {
  write_file(path("=b.csv"), "no numbers\n");
  const std::string good = log("a.csv", 0, 600);
  const std::string toml = "log = '*.csv'\nhorizons = [4]\nfiles = ['predictions']";
  EXPECT_EQ(sweep(toml, {}, "."), 1);
  EXPECT_THAT(out_, testing::HasSubstr("failed: 1"));
  ASSERT_EQ(log("=b.csv", 0, 400), path("=b.csv"));
  EXPECT_EQ(sweep(toml, {}, "."), 0);
  EXPECT_THAT(out_, testing::HasSubstr("already finished: 1"));
  const std::vector<Row> found = rows("search", ".");
  ASSERT_EQ(found.size(), 2U);
  EXPECT_EQ(found[0].at("log"), "'=b.csv");
  ASSERT_EQ(run({"learn", good, "--horizons", "4", "--out", "-", "--json"}), 0);
  EXPECT_EQ(read_file(path("runs/" + found[1].at("run") + "/predictions.csv")), out_);
  EXPECT_THAT(err_, testing::HasSubstr("\"mean_ratio\": " + found[1].at("score")));

  ASSERT_EQ(log("a.csv", 0, 700), good);
  EXPECT_EQ(sweep(toml, {}, "."), 0);
  EXPECT_EQ(rows("search", ".").at(1).at("rows"), "700");
}

TEST_F(Sweeps, EachEnvironmentHasItsOwnBestAndAgentsTakeOnlyTheirOwnSettings) {
  write_file(path("hall.map"), "S..G\n");
  ASSERT_EQ(sweep("steps = 300\nreruns = 1\n[grid]\nenv = ['random-walk', 'hall.map']\n"
                  "agent = ['actor-critic', 'option-critic']\ndeliberation_cost = [0, 0.1]"),
            0);
  EXPECT_THAT(column("deliberation_cost"), ElementsAre("", "0", "0.1", "", "0", "0.1"));
  EXPECT_THAT(column("env", "rerun"), ElementsAre("random-walk", "hall.map"));
}

TEST_F(Sweeps, SettingsWorkOnlyIfTheyLearn) {
  const std::string car = "agent = 'actor-critic'\nenv = 'mountain-car'\ntime_limit = 50\n";
  ASSERT_EQ(sweep(car + "steps = 200\n[grid]\ntilings = [2, 4]"), 0);
  EXPECT_THAT(out_, testing::HasSubstr("no setting is clearly better"));
  ASSERT_EQ(sweep(car + "steps = 20"), 0);
  EXPECT_THAT(out_, testing::HasSubstr("no episode ended"));
  ASSERT_EQ(sweep("agent = 'default'\nenv = 'random-walk'\nsteps = 9000\nseeds = 3\n[grid]\ncopies "
                  "= [1, 2, 3]"),
            0);
  EXPECT_THAT(out_, testing::HasSubstr("3 of 3 settings work"));
}

TEST_F(Sweeps, SetOverridesAnySpellingAndLostFilesAreMadeAgain) {
  const std::string toml = kAgent + std::string("files = true\n[grid]\nagent.step_size = [1, 2]");
  ASSERT_EQ(sweep(toml, {"--set", "step_size=3"}), 0);
  const std::string kept = path("out/runs/" + column("run").at(0));
  EXPECT_THAT(read_file(kept + "/config.toml"), testing::HasSubstr("\nstep_size = 3\n"));
  std::filesystem::remove_all(kept);
  ASSERT_EQ(sweep(toml, {"--set", "step_size=3"}), 0);
  EXPECT_TRUE(std::filesystem::exists(kept));
}

TEST_F(Sweeps, ABadFileIsRefusedBeforeAnyWork) {
  const std::string agent = kAgent;
  expect_refused("steps = 5", "needs agent and env");
  expect_refused(agent + "[grid]\nstep_sise = [1]", "did you mean \"step_size\"");
  expect_refused(agent + "[grid]\ntrace_decay = [0, 2]", "must lie in [0, 1]");
  expect_refused(agent + "step_size = [1, 2]", "under [grid]");
  expect_refused(agent + "[grids]\nstep_size = [1]", "line 4: [grids] is not a table");
  expect_refused(agent + "[grid]\nsteps = [1]", "steps is given twice");
  expect_refused(agent + "[grid]\nseed = [1, 2]", "seeds = COUNT");
  expect_refused(agent + "[random]\nstep_size = [1, 2]", "{ uniform = [LOW, HIGH] }");
  expect_refused(agent + "[random]\nstep_size = { log_uniform = [0, 1] }", "above 0");
  expect_refused(agent + "[random]\ntrace_decay = { uniform = [0, 1.001] }", "must lie in");
  expect_refused(agent + "score = 'error'", "not a score of these runs");
  expect_refused(agent + "seeds = 1000000\n[grid]\nstep_size = [1, 2]", "the limit is");
  expect_refused("env = 'rooms'\n[grid]\nstep_size = [1]", "such as rule = ");
  expect_refused("log = 'none/*.csv'", "no file matches");
  expect_bad_usage({"sweep", file("s.toml", agent), "--scheduler", "tcp://127.0.0.1:1"},
                   "[cluster]");

  write_file(path("results.csv"), "mine");
  expect_bad_usage({"sweep", path("s.toml"), "--out", path(".")}, "would overwrite");
  write_file(path("journal.jsonl"), "{\"erelong.kind\":\"sweep\",\"erelong.format_version\":2}\n");
  expect_bad_usage({"sweep", path("s.toml"), "--out", path(".")}, "newer erelong");
  EXPECT_EQ(read_file(path("results.csv")), "mine");
}

TEST(Ranking, EachLogIsScoredWithTheSettingThatIsBestOnTheOthers) {
  const cli::Points points{.kind = cli::Points::Kind::logs,
                           .points = std::vector<cli::Point>(2),
                           .logs = std::vector<cli::Input>(3)};
  std::vector<cli::SweepRun> runs;
  for (const double ratio : {0.1, 0.8, 0.8, 0.7, 0.6, 0.6}) {
    runs.push_back({&points.points[runs.size() / 3]});
    runs.back().outcome.figures = {{"mean_ratio", ratio}};
  }
  const cli::Problem problem = rank(points, runs, cli::Criterion::of({}, points)).front();
  EXPECT_EQ(&problem.standings.front().point(), points.points.data());
  EXPECT_NEAR(problem.quoted.value, (0.7 + 0.8 + 0.8) / 3, 1e-12);
}

/// Its second stage depends on its first, and has stages inside its jobs.
struct StagedStudy {
  static constexpr std::string_view kName = "staged";
  static constexpr std::string_view kHelp = "for a test";
  int jobs = 0;

  Options options() { return {{"jobs", &jobs, {}, {}}}; }
  [[nodiscard]] Findings make(const Laboratory& laboratory) const {
    const auto first = laboratory.map("first", jobs, [&](int job) {
      if (job == 99) throw Error("too many");
      return Laboratory::Result{Random(laboratory.report_seed(job)).uniform()};
    });
    const auto second = laboratory.map("second", jobs, [&](int job) {
      return laboratory.map("inner", 2,
                            [&](int i) { return Laboratory::Result{first[job][0] + i}; })[1];
    });
    Findings findings;
    for (const Laboratory::Result& result : second) findings.figures.push_back({"", result[0]});
    return findings;
  }
};

TEST(RemoteStudies, GiveTheSameFindingsFromBytesAlone) {
  const Catalog catalog{.studies = {StagedStudy()}};
  const cli::Host host;
  const cli::Workers workers = local_workers(host, catalog, 2, {});
  const Laboratory laboratory{.seed = 5};
  const StudyRecipe study = StagedStudy{.jobs = 21};
  EXPECT_TRUE(std::ranges::equal(make_remotely(study, laboratory, workers).figures,
                                 study.make(laboratory).figures, {}, &Metric::value,
                                 &Metric::value));
  EXPECT_THAT([&] { make_remotely(StagedStudy{.jobs = 100}, laboratory, workers); },
              throws<Error>("on a worker: too many"));
}

}  // namespace
}  // namespace erelong
