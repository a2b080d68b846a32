#include <fmt/core.h>

#include "erelong/envs/object_rooms.h"
#include "studies/deep/ablations/inquiry.h"
#include "studies/successor/solved_rooms.h"

namespace erelong::trials {
namespace {

Course rooms_course(const Laboratory& laboratory) {
  const ObjectRooms rooms{.objects = laboratory.quick ? 2 : 12,
                          .task_seed = static_cast<int>(laboratory.report_seed(0) % INT32_MAX)};
  const Space space = rooms.make()->space();
  const successor::SolvedRooms solved(space);
  successor::ExamOptions rules{.starts = 1, .steps = laboratory.quick ? 8 : 100};
  for (std::size_t i = 0; i < space.test_tasks.rows; ++i) {
    rules.best.push_back(solved.best(space.test_tasks.row(i)));
  }
  return {space, rules, Exam(space, space.test_tasks, rules), {}, {}, "", 0, 0};
}

std::vector<Sitting> each_depth(const std::string& name, const char* search) {
  return along(name, kDepths, [&](Sitting& one, double depth) {
    one.planning = fmt::format("depth={}, {}", depth, search);
  });
}

void ask_of_depth(Inquiry& inquiry) {
  const Names on_arm = try_depths(inquiry);
  const Names on_axes = {"learned model, greedy", "true model, greedy"};
  Sheet& axes = inquiry.axes;
  axes.add({Method::dynamic, Inquiry::kSteps}, each_depth(on_axes[0], "beam=1"));
  axes.add(true_trial(axes.course, each_depth(on_axes[1], "beam=1")));
  axes.run();
  const Names in_rooms = {"true model, greedy", "true model, exact search"};
  Sheet rooms(inquiry.laboratory, rooms_course(inquiry.laboratory));
  rooms.add(true_trial(rooms.course, each_depth(in_rooms[0], "beam=1")));
  rooms.add(true_trial(rooms.course, each_depth(in_rooms[1], "beam=0, shared_beam=1")));
  rooms.run();

  Reply answer{"Which depth k is best, and is k = 1 enough?",
               "",
               "",
               "One step is enough when it scores within 0.01 of the best depth.",
               {}};
  const auto ask = [&](const Sheet& sheet, const std::string& world, const Names& curves,
                       const std::string& judged) {
    const Names ends = {at(judged, 1), best_of(sheet, points_of(judged, kDepths))};
    const char* gap = answer.verdict.empty() ? "" : "; ";
    answer.verdict += fmt::format("{}enough on {}: {}", gap, world,
                                  sheet.gain(ends[1], ends[0]).value < 0.01 ? "yes" : "no");
    answer.measured += fmt::format("{}on {}, {}", gap, world, sheet.summary(ends));
    answer.plots.emplace_back(sheet.plot("Depth on " + world, "k", curves, kDepths));
  };
  ask(axes, "Axes", on_axes, on_axes[0]);
  ask(inquiry.arm, "Reacher", on_arm, on_arm[1]);
  ask(rooms, "the four rooms", in_rooms, in_rooms[1]);
  inquiry.answer(std::move(answer));
}

void ask_of_widths(Inquiry& inquiry) {
  const std::vector<double> widths = {8, 24, 64, 96};
  Sheet& sheet = inquiry.arm;
  const Exam training = sheet.course.training_exam();
  const Names models = {"model, held out", "model, training tasks"};
  const Names encoders = {"encoder, held out", "encoder, training tasks"};
  for (const double width : widths) {
    const auto sittings = [&](const Names& names) {
      return std::vector<Sitting>{{at(names[0], width)},
                                  {.name = at(names[1], width), .exam = &training}};
    };
    sheet.add({Method::plain, Inquiry::kSteps, fmt::format("width={}", width)}, sittings(models));
    sheet.add({Method::paper, Inquiry::kSteps,
               fmt::format("encoder_width={}, latent={}", width, width / 4)},
              sittings(encoders));
  }
  sheet.run();
  const auto helps = [&](const Names& names, std::size_t wider) {
    return verdict_on(sheet.gain(at(names[0], widths[wider]), at(names[0], widths[wider - 1])));
  };
  inquiry.answer(
      {"Does a larger model or encoder transfer better?",
       fmt::format("a model of 64 over 24: {}, and 96 over 64: {}; an encoder likewise: {}, and {}",
                   helps(models, 2), helps(models, 3), helps(encoders, 2), helps(encoders, 3)),
       sheet.summary(points_of(models[0], widths)) + "; " +
           sheet.summary(points_of(encoders[0], widths)),
       "The model has given features, and no sketch. The encoder is the paper's, with a latent a "
       "quarter as wide.",
       {sheet.plot("The model's width", "units", models, widths),
        sheet.plot("The encoder's width", "units", encoders, widths)}});
}

void ask_of_foresight(Inquiry& inquiry) {
  Sheet& sheet = inquiry.arm;
  const Names names =
      try_variants(sheet, Method::paper,
                   {{kPaperLoss, ""},
                    {"with foresight", "foresight_weight=1"},
                    {"foresight, and no model loss", "foresight_weight=1, model_weight=0"}});
  inquiry.answer({"Should the model also receive the reward loss?",
                  verdict_on(sheet.gain(names[1], names[0])),
                  sheet.summary(names),
                  "The paper's model learns only to predict the next latent.",
                  {sheet.bars("What teaches the model", names)}});
}

void ask_of_joint_training(Inquiry& inquiry) {
  Sheet& sheet = inquiry.arm;
  const std::string twice =
      fmt::format("alternate=1, decay_updates={}", 4 * sheet.course.model_updates);
  const Names names = try_variants(sheet, Method::paper,
                                   {{kPaperLoss, ""},
                                    {"alternating updates", "alternate=1"},
                                    {"twice as many of those", twice}});
  const bool worse = sheet.gain(names[0], names[1]).high < 0;
  inquiry.answer({"Can all parts be trained at once?",
                  worse ? "it is worse than taking turns" : "yes",
                  sheet.summary(names),
                  "The verdict is yes unless as many alternating updates do clearly better.",
                  {sheet.bars("Joint or alternating", names)}});
}

}  // namespace

void ask_of_sizes(Inquiry& inquiry) {
  ask_of_depth(inquiry);
  ask_of_widths(inquiry);
  ask_of_foresight(inquiry);
  ask_of_joint_training(inquiry);
}

}  // namespace erelong::trials
