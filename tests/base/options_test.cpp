#include "erelong/base/options.h"

#include <cmath>

#include "base/helpers.h"
#include "erelong/base/error.h"

namespace erelong {
namespace {

struct Settings {
  std::optional<double> step_size{};
  double trace_decay = 0.9;
  int count = 1;

  Options options() {
    return {{"step_size", &step_size, kPositive, ""},
            {"trace_decay", &trace_decay, kUnitInterval, ""},
            {"count", &count, kNotNegative, ""}};
  }
  bool operator==(const Settings&) const = default;
};

TEST(Options, TextGivesBackTheSameBits) {
  for (Settings written : {Settings{}, Settings{0.1 / 457, 1.0 / 3, 2'000'000'000}}) {
    Settings read{1, 1, 0};
    parse_options("td", read.options(), format_options(written.options()));
    EXPECT_EQ(read, written);
  }
  EXPECT_EQ(format_options(Settings().options()), "step_size=auto, trace_decay=0.9, count=1");
}

TEST(Options, ARefusedTextSaysWhyAndSetsNothing) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"trace_decay=2", "td.trace_decay is 2; it must lie in [0, 1]"},
      {"step_size=0", "(0, inf)"},
      {"step_size=inf", "is inf"},
      {"step_size=nan", "is nan"},
      {"step_size=0.1x", "or auto"},
      {"trace_decay=auto", "must be a number"},
      {"trace_decay=", "must be a number"},
      {"count=1.5", "whole number"},
      {"count=3e9", "[0, 2147483647]"},
      {"trace_decya=1", R"(did you mean "trace_decay"?)"},
      {"count", "write name=value"},
  };
  for (const auto& refused : cases) {
    Settings settings;
    EXPECT_THAT([&] { parse_options("td", settings.options(), "count = 5, " + refused.first); },
                throws<InputError>(refused.second));
    EXPECT_EQ(settings, Settings());
  }
}

TEST(Options, FieldsThatWereSetDirectlyAreChecked) {
  Settings settings;
  set_option("td", settings.options(), "count", "1e3");
  EXPECT_EQ(settings.count, 1000);
  check_options("td", settings.options());
  settings.step_size = std::nan("");
  EXPECT_THAT([&] { check_options("td", settings.options()); }, throws<InputError>("td.step_size"));
}

TEST(Suggest, NamesWhatIsNearAndElseListsAFew) {
  std::vector<std::string> known = {"heat", "pressure", "td"};
  EXPECT_EQ(suggest("HEAT", known), R"(did you mean "heat"?)");
  EXPECT_EQ(suggest("haet", known), R"(did you mean "heat"?)");
  EXPECT_EQ(suggest("presur", known), R"(did you mean "pressure"?)");
  EXPECT_EQ(suggest("x", known), R"(choose from "heat", "pressure", "td")");
  known.resize(25, "other");
  EXPECT_THAT(suggest("x", known), testing::EndsWith(R"("other" and 15 more)"));
  EXPECT_EQ(suggest("x", {}), "there are none");
}

}  // namespace
}  // namespace erelong
