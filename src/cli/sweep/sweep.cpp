#include "cli/sweep/sweep.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <utility>

#include "base/csv.h"
#include "cli/progress.h"
#include "cli/sweep/page.h"
#include "erelong/base/version.h"
#include "studies/files.h"

namespace erelong::cli {
namespace {

constexpr const char* kResultsName = "results.csv";
constexpr const char* kPageName = "report.html";
constexpr const char* kKeptName = "runs";

std::vector<std::filesystem::path> outputs_in(const std::filesystem::path& folder) {
  if (folder.empty()) return {};
  return {folder / kResultsName, folder / kPageName, folder / kKeptName, folder / Journal::kName};
}

const char* why_no_score(Points::Kind kind) {
  if (kind == Points::Kind::train) return "no score: no episode ended";
  if (kind == Points::Kind::environment)
    return "no score: there are no exact answers to compare with";
  return "no score: the log is too short, or nothing in it varies";
}

Job job_of(const SweepRun& run) {
  Job job = run.point->job;
  job.settings["seed"] = {std::to_string(run.seed)};
  if (run.log != nullptr) job.arguments = {run.log->path};
  return job;
}

/// A finished run is of no use once its file, the files to keep or erelong itself have changed.
std::string journal_key(const SweepRun& run) {
  const Input& input = run.log != nullptr ? *run.log : run.point->file;
  const std::string rest =
      fmt::format("{} {} {}", version(), input.stamp, csv_list(run.point->job.keep));
  return fmt::format("{}-{:08x}", run.id, hash_of(rest) >> 32);
}

}  // namespace

Sweep::Sweep(Design design, Catalog& catalog, std::filesystem::path folder)
    : design_(std::move(design)),
      folder_(std::move(folder)),
      points_(points_of(design_, catalog, outputs_in(folder_))),
      criterion_(Criterion::of(design_, points_)) {
  if (folder_.empty() && !points_.points.front().job.keep.empty()) {
    throw InputError("files need a folder to be kept in; give out");
  }
}

Workers Sweep::workers_here(const Host& host, const Catalog& catalog, int threads) const {
  return local_workers(host, catalog, threads == 0 && points_.needs_gpu ? 1 : threads,
                       points_.environments);
}

void Sweep::open_folder() {
  if (folder_.empty()) return;
  std::error_code ignored;
  for (const std::filesystem::path& path : outputs_in(folder_)) {
    if (exists(folder_ / Journal::kName, ignored) || !is_regular_file(path, ignored)) continue;
    throw InputError(
        fmt::format("a sweep would overwrite {}; choose another folder", path.string()));
  }
  make_folder(folder_);
  journal_.emplace(folder_ / Journal::kName);
}

/// Reruns have odd seeds and the search has even ones, so that a rerun's are always fresh.
SweepRun Sweep::plan(const Point& point, const Input* log, int repeat, bool rerun) const {
  const std::uint64_t hash = hash_of(fmt::format("{} {} {} {} {}", design_.seed, point.identity,
                                                 log != nullptr ? log->name : "", repeat, rerun));
  // A spreadsheet would take some hexadecimal names for numbers.
  return {&point, log, rerun, static_cast<int>(2 * (hash >> 34)) + (rerun ? 1 : 0),
          fmt::format("r{:016x}", hash)};
}

void Sweep::run(const Workers& workers, std::ostream& notes) {
  open_folder();
  for (const Point& point : points_.points) {
    for (const Input& log : points_.logs) runs_.push_back(plan(point, &log, 0, false));
    for (int repeat = 0; points_.logs.empty() && repeat < design_.seeds; ++repeat) {
      runs_.push_back(plan(point, nullptr, repeat, false));
    }
  }
  finish(runs_, workers, notes);
  rerun_best(workers, notes);
  if (folder_.empty()) return;
  write_whole(folder_ / kResultsName, to_csv(results()));
  write_whole(folder_ / kPageName, sweep_page(points_, runs_, problems_, criterion_));
}

const Outcome* Sweep::finished(const SweepRun& run) const {
  std::error_code ignored;
  const bool lost_files =
      !run.point->job.keep.empty() && !exists(folder_ / kKeptName / run.id, ignored);
  return journal_ && !lost_files ? journal_->find(journal_key(run)) : nullptr;
}

void Sweep::finish(std::span<SweepRun> runs, const Workers& workers, std::ostream& notes) {
  Batch batch{.needs_gpu = points_.needs_gpu};
  std::vector<SweepRun*> sent;
  for (SweepRun& run : runs) {
    if (const Outcome* kept = finished(run)) {
      run.outcome = *kept;
      ++reused_;
      continue;
    }
    sent.push_back(&run);
    batch.jobs.push_back(to_bytes(job_of(run)));
  }
  if (sent.empty()) return;
  Progress progress(notes);
  std::size_t done = 0;
  workers.run(batch, [&](std::size_t job, std::string_view reply) {
    record(*sent.at(job),
           reply.empty() ? Outcome{Outcome::Status::failed, "it killed the process that ran it"}
                         : outcome_from(reply));
    ++done;
    progress.tell(fmt::format("{} of {} {}", runs.size() - sent.size() + done, runs.size(),
                              runs.front().is_rerun ? "reruns" : "runs"),
                  static_cast<double>(done) / static_cast<double>(sent.size()));
  });
}

void Sweep::record(SweepRun& run, Outcome outcome) {
  for (const auto& [name, bytes] : std::exchange(outcome.files, {})) {
    make_folder(folder_ / kKeptName / run.id);
    write_whole(folder_ / kKeptName / run.id / std::filesystem::path(name).filename(), bytes);
  }
  run.outcome = std::move(outcome);
  if (run.outcome.reason.empty() && std::isnan(criterion_(run)))
    run.outcome.reason = why_no_score(points_.kind);
  // What made a run fail may have been mended when the sweep is resumed.
  if (journal_ && run.outcome.status != Outcome::Status::failed)
    journal_->add(journal_key(run), run.outcome);
}

void Sweep::rerun_best(const Workers& workers, std::ostream& notes) {
  const auto was_chosen = [&](const Problem& problem) {
    return points_.logs.empty() && problem.standings.size() > 1 &&
           problem.standings.front().scored > 0;
  };
  const std::size_t searched = runs_.size();
  std::vector<const Point*> chosen;
  for (const Problem& problem : rank(points_, runs_, criterion_)) {
    if (was_chosen(problem)) chosen.push_back(&problem.standings.front().point());
  }
  for (const Point* point : chosen) {
    for (int repeat = 0; repeat < design_.reruns; ++repeat)
      runs_.push_back(plan(*point, nullptr, repeat, true));
  }
  std::span<SweepRun> reruns = std::span(runs_).subspan(searched);
  finish(reruns, workers, notes);

  // Problems borrow the runs, which have moved.
  problems_ = rank(points_, std::span(runs_).first(searched), criterion_);
  for (Problem& problem : problems_) {
    if (!was_chosen(problem)) continue;
    const Standing& rerun = problem.rerun.emplace(reruns.first(design_.reruns), criterion_);
    reruns = reruns.subspan(design_.reruns);
    problem.quoted = rerun.score;
    problem.quoted_on = fmt::format("{} fresh seed{}", rerun.scored, rerun.scored == 1 ? "" : "s");
    if (rerun.scored < design_.reruns) {
      problem.quoted_on +=
          fmt::format(", and {} more gave no score", design_.reruns - rerun.scored);
    }
  }
}

Report::Table Sweep::results() const {
  Report::Table table{{"run", "stage"}};
  for (const SweptColumn& column : points_.columns) table.columns.push_back(column.key);
  table.columns.insert(table.columns.end(),
                       {points_.logs.empty() ? "seed" : "log", "status", "score"});
  std::map<std::string, std::size_t> figures;
  for (const SweepRun& run : runs_) {
    for (const Metric& figure : run.outcome.figures) {
      if (!figures.emplace(figure.name, table.columns.size()).second) continue;
      const bool is_taken = std::ranges::count(table.columns, figure.name) > 0;
      table.columns.push_back(is_taken ? "final_" + figure.name : figure.name);
    }
  }
  table.columns.emplace_back("reason");

  for (const SweepRun& run : runs_) {
    std::vector<Report::Value>& row = table.rows.emplace_back();
    row = {run.id, run.is_rerun ? "rerun" : "search"};
    for (const std::string& cell : run.point->cells) {
      const std::optional<double> number = number_in(cell);
      row.push_back(number ? Report::Value(*number) : cell);
    }
    row.push_back(run.log != nullptr ? Report::Value(run.log->name) : std::int64_t{run.seed});
    row.insert(row.end(), {std::string(to_string(run.outcome.status)), criterion_(run)});
    row.resize(table.columns.size(), std::numeric_limits<double>::quiet_NaN());
    for (const Metric& figure : run.outcome.figures) row[figures[figure.name]] = figure.value;
    row.back() = run.outcome.reason;
  }
  return table;
}

std::int64_t Sweep::count(Outcome::Status status) const {
  return std::ranges::count(runs_, status, [](const SweepRun& run) { return run.outcome.status; });
}

Report Sweep::summary(bool json) const {
  Report report;
  report.add("runs", std::ssize(runs_));
  report.add("already_finished", reused_);
  report.add("diverged", count(Outcome::Status::diverged));
  report.add("failed", count(Outcome::Status::failed));
  std::map<std::string, int> counts;
  for (const SweepRun& run : runs_) {
    if (!run.outcome.reason.empty()) ++counts[run.outcome.reason];
  }
  Report::List reasons;
  for (const auto& [reason, runs] : counts) reasons.push_back(fmt::format("{} × {}", runs, reason));
  report.add_list("reasons", std::move(reasons));
  report.add("score", criterion_.figure);
  Report::Table best{
      {"problem", "setting", "score", "low", "high", "measured_on", "share_working"}};
  Report::List lines;
  for (const Problem& problem : problems_) {
    if (problem.standings.front().scored == 0) continue;
    const std::string setting = describe(points_, problem.standings.front().point(), false);
    best.rows.push_back({problem.name, setting, problem.quoted.value, problem.quoted.low,
                         problem.quoted.high, problem.quoted_on, problem.share_working()});
    lines.push_back((problem.name.empty() ? "" : problem.name + ": ") +
                    (setting.empty() ? "as given" : setting));
    lines.push_back(fmt::format("    {} on {}", to_string(problem.quoted), problem.quoted_on));
    if (problem.standings.size() > 1) lines.push_back("    " + problem.verdict());
  }
  json ? report.add_table("best", std::move(best)) : report.add_list("best", std::move(lines));
  if (!folder_.empty()) report.add("folder", folder_.string());
  return report;
}

}  // namespace erelong::cli
