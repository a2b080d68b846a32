#include "erelong/logs/question.h"
#include "logs/read.h"

namespace erelong {
namespace {

Columns plant() {
  return {
      {"Motor1", "Motor2", "Temp", "Flow rate", "a[0]", "T-in", "over", "2m"}, {"action"}, true};
}

Names names_of(const Ask& ask, const Columns& columns = plant()) {
  Names names;
  for (const Question& question : parse_questions({ask}, columns)) names.push_back(question.name());
  return names;
}

std::string gvf_of(const Ask& ask) { return to_string(parse_questions({ask}, plant())[0].gvf); }

void expect_unread(const std::string& words, const std::string& message) {
  EXPECT_THAT([&] { names_of(words); }, throws<InputError>(message)) << words;
}

TEST(Horizons, KeepTheirSpellingAndCountRowsOrSeconds) {
  EXPECT_EQ(parse_horizons("4, 2.50,2s,1.5min"),
            (std::vector<Horizon>{{"4", 4}, {"2.50", 2.5}, {"2s", 2, true}, {"1.5min", 90, true}}));
  EXPECT_EQ(parse_horizon("6 Hours").unit(), 3600);
  EXPECT_EQ(parse_horizon("4").continuation(9), 0.75);
  EXPECT_EQ(parse_horizon("2s").continuation(1), std::exp(-0.5));
  for (const char* list :
       {"", "0", "-4", "4,,8", "4,4.0", "60s,1min", "2m", "0s", "s", "nan", "infs", "1e9", "5%"}) {
    EXPECT_THAT([&] { parse_horizons(list); }, throws<InputError>("horizons")) << list;
  }
}

TEST(Words, EachFormHasItsName) {
  EXPECT_EQ(names_of(R"(avg "Motor*" over 2s, 30s)"),
            (Names{"Motor1@2s", "Motor1@30s", "Motor2@2s", "Motor2@30s"}));
  EXPECT_EQ(names_of("TOTAL Temp OVER 6h"), Names{"total(Temp)@6h"});
  EXPECT_EQ(names_of("Time Until Temp > 4 Within 2 h"), Names{"until(Temp>4)@2 h"});
  EXPECT_EQ(names_of("chance Temp>80 before Temp<60"), Names{"chance(Temp>80 before Temp<60)"});
  EXPECT_EQ(names_of(R"(avg Temp over 1s if action == "forward")"),
            Names{"Temp@1s if action==forward"});
  EXPECT_EQ(names_of("avg 2*Motor1 - Motor2 over 16"), Names{"avg(2*Motor1-Motor2)@16"});
  EXPECT_EQ(names_of("hot: chance Temp > 80 within 5"), Names{"hot"});
  EXPECT_EQ(names_of({"avg Motor? over 4, 8", "my: m"})[1], "my: m.Motor1@8");
}

TEST(Words, AwkwardNamesAndPatternsNeedNoQuotesWhereTheyAreClear) {
  EXPECT_EQ(names_of(R"(avg Flow rate, a[0], T-in, 'over', 2m, Motor* over 4)"),
            (Names{"Flow rate@4", "a[0]@4", "T-in@4", "over@4", "2m@4", "Motor1@4", "Motor2@4"}));
  EXPECT_EQ(names_of("avg Motor1*Motor2 over 4"), Names{"avg(Motor1*Motor2)@4"});
  EXPECT_EQ(names_of("chance Motor* > 8 before Motor* < 2")[1], "chance(Motor2>8 before Motor2<2)");
  EXPECT_EQ(names_of(R"(avg "2" - 2 over 4)", {{"1", "2"}}), Names{"avg(2-2)@4"});
  EXPECT_EQ(gvf_of(R"(avg "2m" over 4)"),
            R"(2m@4: cumulant next(signal("2m")) / 4, continuation 0.75)");

  const Columns odd{{"*", "a\"b\\", ".x", "over", "4", "a/b", "not"}};
  const std::vector<Question> all = parse_questions({Ask::every_average({{"4", 4}})}, odd);
  ASSERT_EQ(all.size(), odd.signals.size());
  for (const Question& question : all)
    EXPECT_EQ(names_of(question.words, odd), Names{question.name()});
}

TEST(Words, CompileToOrdinaryGvfsThatReadBack) {
  EXPECT_EQ(gvf_of("q: time until Temp > 4 within 4 if action != stop"),
            R"(q: cumulant 1, continuation 0.75 * (1 - (signal("Temp") > 4)), )"
            R"(policy 1 - signal("action=stop"))");
  for (const char* words :
       {"q: avg -(Temp + 1) / 2 over 2s", "q: total Temp over 6h if next(action == 'a b')",
        "q: chance not Temp > 1 or abs(Motor1) >= Motor2 and 2m = 3 before (action = go) within "
        "9"}) {
    const Question question = parse_questions({words}, plant())[0];
    EXPECT_EQ(gvf_of("q: " + question.words), to_string(question.gvf));
    EXPECT_EQ(gvf_of(question.gvf), to_string(question.gvf));
  }
}

TEST(Words, AndBindsTighterThanOr) {
  const auto subject = [](const std::string& condition) {
    return to_string(parse_questions({"avg " + condition + " over 2"}, plant())[0].subject);
  };
  EXPECT_EQ(subject("Temp > 1 or not Temp > 2 and Temp > 1 + 2 * 3"),
            subject("(Temp > 1) or ((not (Temp > 2)) and (Temp > (1 + (2 * 3))))"));
}

TEST(Words, AQuestionAskedTwiceIsAnsweredOnceAndNamesMustDiffer) {
  EXPECT_EQ(parse_questions({"avg * over 4", "AVG Temp over 4"}, plant()).size(), 8);
  const std::vector<Ask> clash{"q: avg Temp over 4", "q: avg Temp over 5"};
  EXPECT_THAT([&] { parse_questions(clash, plant()); }, throws<InputError>("both named \"q\""));
}

TEST(Words, FaultsAreGivenWithTheirPlaceAndTheirCure) {
  expect_unread("avg Tmep over 4",
                R"(character 5 ("Tmep over 4"): no signal is named "Tmep"; did you mean "Temp"?)");
  expect_unread("totl Temp over 4", R"(did you mean "total"?)");
  expect_unread("avg Temp", "at its end: expected over");
  expect_unread("avg Temp over", "expected a horizon");
  expect_unread("avg Temp over 4m", "nor a time in");
  expect_unread("avg Temp over 4 Temp", "expected if or the end");
  expect_unread("avg \"Temp over 4", "the quotes are not closed");
  expect_unread("avg X* over 4", "no signal matches");
  expect_unread("avg 3 over 4", "it reads no column");
  expect_unread("avg Temp / 0 over 4", "divides by zero");
  expect_unread("avg action over 4", "has labels, not numbers");
  expect_unread("avg Temp over 4 if Temp", "expected a comparison, such as Temp > 0");
  expect_unread("avg Temp over 4 if Temp == \"hot\"", "--categories");
  expect_unread("avg Temp over 4 if Motor* > 0", "cannot stand after if");
  expect_unread("avg next(Temp) over 4", "only after if");
  expect_unread("time until 1 < Temp < 3 within 4", "do not chain");
  expect_unread("time until Temp > 3", "expected within");
  expect_unread("chance Motor* > 1 before T* > 1", "second pattern");
  expect_unread("avg " + std::string(5000, '(') + "Temp", "nests more than");
  expect_unread("avg " + std::string(5000, '-') + "Temp", "nests more than");
  std::string many = "avg * over 1";
  for (int i = 0; i < 5000; ++i) many += ", 2";
  expect_unread(many, "it stands for over");
  expect_unread("cumulant Tmp, continuation 0.5", R"(did you mean "Temp"?)");
  expect_unread("cumulant state(), continuation 0.5", "no meaning on a log");
  expect_unread("cumulant Temp, continuation 1", "[0, 1)");
  expect_unread("", "expected the kind of question");
  EXPECT_THAT([] { names_of("avg a over 2s", {{"a"}}); }, throws<InputError>("--period"));
}

TEST(Words, EveryCutOfAQuestionIsReadOrRefused) {
  for (
      const std::string words :
      {R"(n: chance not (Flow rate > -1e3 and action != "a\"b") before abs(a[0]) <= 2 within 2 s, 4 if next(Temp) = 1 given Motor*)",
       R"(cumulant maximum(next(Temp), 'Flow rate'), continuation exp(-elapsed), policy "action=go", given 2m)"}) {
    int refused = 0;
    for (std::size_t length = 0; length < words.size(); ++length) {
      try {
        names_of(words.substr(0, length));
      } catch (const InputError&) {
        ++refused;
      }
    }
    EXPECT_GT(refused, 50);
    EXPECT_FALSE(names_of(words).empty());
  }
}

}  // namespace
}  // namespace erelong
