#include "erelong/base/random.h"
#include "logs/read.h"

namespace erelong {
namespace {

using testing::HasSubstr;

const std::string kHeader = "Site 7\r\ndate;a;mode;late\r\n";

/// Rows with a gap, codes, labels, a late column and dates that only a later row settles.
std::string rows(int from, int to) {
  return lines(from, to, [](int i) {
    const int minutes = 30 * (i < 70 ? i : i + 40);
    const std::string time =
        std::to_string(minutes / 60 % 24) + (minutes % 60 == 0 ? ":00" : ":30");
    return std::to_string(3 + minutes / 1440) + "/4/2024 " + time + ";" +
           (i % 41 == 40 ? "-200" : reading(i)) + (i % 7 == 0 ? ";on;" : ";off;") +
           (i > 55 ? "1.5" : "") + "\r";
  });
}

Checkpoint saved(const LogReader& reader) {
  Checkpoint checkpoint("reader");
  reader.save(checkpoint, "");
  return checkpoint;
}

Checkpoint saved_after(const std::string& text, ReadLog& log) {
  LogReader reader(LogSource::text(text));
  log.take(reader);
  return saved(reader);
}

ReadLog read_on(const std::string& start, const std::string& text, const LogOptions& options = {}) {
  ReadLog log;
  LogReader reader(LogSource::text(text), saved_after(start, log), "", options);
  log = {};
  log.take(reader);
  return log;
}

/// Gives one byte a call, and counts the line endings that it has given.
LogSource trickle(const std::string& text, int& endings) {
  return {"pipe", [text, &endings, at = std::size_t{0}](std::span<char> room) mutable {
            if (at == text.size()) return std::size_t{0};
            room[0] = text[at++];
            endings += room[0] == '\r' ? 1 : 0;
            return std::size_t{1};
          }};
}

TEST(Stream, OnlyTheRowsThatSettleTheLayoutWait) {
  const LogOptions given{.separator = ";", .decimal = "point", .header = "2", .clock = "date"};
  for (const auto& [options, waiting] : {std::pair{LogOptions{}, 20}, std::pair{given, 1}}) {
    int endings = 0;
    LogReader reader(trickle(kHeader + rows(0, 100), endings), options);
    for (int row = 1; row <= 100; ++row) {
      ASSERT_EQ(reader.next()->line, 2 + row);
      ASSERT_EQ(endings, 2 + std::max(row, waiting));
    }
    EXPECT_EQ(reader.next(), nullptr);
  }
}

TEST(Stream, APipeGivesTheSameRowsAsAFile) {
  int endings = 0;
  LogReader reader(trickle(kHeader + rows(0, 100), endings));
  ReadLog piped;
  piped.take(reader);
  EXPECT_EQ(piped.rows, read_log(kHeader + rows(0, 100)).rows);
}

TEST(Stream, CuttingALogShortOrResumingItChangesNoRow) {
  ReadLog whole;
  const std::string end = saved_after(kHeader + rows(0, 100), whole).to_bytes();
  ASSERT_EQ(whole.cuts, std::vector<std::size_t>{70});
  for (const int cut : {20, 40, 48, 56, 70, 99, 100}) {
    // The rest alone, the rest under another title, the whole log grown, and a window that
    // overlaps.
    for (const std::string& rest :
         {rows(cut, 100), "Site 8\ndate; a; mode; late\n" + rows(cut, 100), kHeader + rows(0, 100),
          kHeader + rows(cut - 5, 100)}) {
      SCOPED_TRACE(std::to_string(cut) + ": " + rest.substr(0, 60));
      ReadLog log;
      LogReader reader(LogSource::text(rest), saved_after(kHeader + rows(0, cut), log), "");
      log.take(reader);
      EXPECT_EQ(log.rows, whole.rows);
      EXPECT_EQ(log.elapsed, whole.elapsed);
      EXPECT_EQ(log.cuts, whole.cuts);
      EXPECT_TRUE(saved(reader).to_bytes() == end);
    }
  }
}

TEST(Stream, RowsAlreadyLearnedAreSkippedUnlessAskedFor) {
  const std::string start = kHeader + rows(0, 30);
  EXPECT_THAT(read_on(start, kHeader + rows(0, 40)).notes, HasSubstr("skipped 30 rows"));
  EXPECT_EQ(read_on(start, kHeader + rows(0, 40), {.overlap = "learn"}).rows.size(), 40);
  // Seconds that start again belong to a new run of the logger.
  EXPECT_EQ(read_on("time,a\n0,1.5\n1,2\n2,1\n", "time,a\n0,7\n1,8\n").rows.size(), 2);
}

TEST(Stream, OneWildStampNeverDecidesWhichRowsWereLearned) {
  for (const std::string stamp : {"2099-01-01 00:00", "1970-01-01 00:00"}) {
    for (const int wild : {15, 28, 29}) {
      SCOPED_TRACE(stamp + " in row " + std::to_string(wild));
      const auto log = [&](int from, int to, const std::string& zero = "") {
        return "time,a\n" + lines(from, to, [&](int i) {
                 return (i == wild ? stamp : "2024-01-31 10:" + std::to_string(10 + i)) + "," +
                        reading(i) + zero;
               });
      };
      for (const std::string& rest : {log(0, 40), log(0, 40, "0"), log(10, 40), log(30, 40)}) {
        EXPECT_EQ(read_on(log(0, 30), rest).rows, read_log(log(30, 40)).rows);
      }
    }
  }
}

TEST(Stream, ALineThatMayBeUnfinishedIsReadAndNoted) {
  const std::string start = "time,a\n0,1.5\n1,2.5\n2,1";
  EXPECT_EQ(read_log(start).rows.size(), 3);
  EXPECT_THAT(read_log(start).notes, HasSubstr("no line ending: 1, on line 4"));
  EXPECT_EQ(read_log(start + "\n").notes, "");
  const ReadLog grown = read_on(start, start + "7.5\n3,2\n");
  EXPECT_EQ(grown.rows.size(), 1);
  EXPECT_THAT(grown.notes, HasSubstr("before they were whole: 1, on line 4"));
}

TEST(Stream, ResumingRefusesChangedColumnsAndLayouts) {
  const std::string start = "a,b\n1.5,2\n";
  const auto resuming = [&](const char* text, const LogOptions& options = {}) {
    return [=] { read_on(start, text, options); };
  };
  EXPECT_THAT(resuming("a,x\n1,2\n"), throws<InputError>("it lacks \"b\"; it adds \"x\""));
  EXPECT_THAT(resuming("a\n1\n"), throws<InputError>("it lacks \"b\""));
  EXPECT_THAT(resuming("1,2,3\n"), throws<InputError>("has 3 cells"));
  EXPECT_THAT(resuming("1,2\n", {.exclude = "a"}), throws<InputError>("exclude is \"a\""));
}

TEST(Stream, DamagedLogsAreReadOrRefusedAndNothingElse) {
  Random random(1);
  const std::string letters = ",;\t \"\n\r.:/-e9A#\xC2";
  int read = 0;
  for (int trial = 0; trial < 300; ++trial) {
    std::string text = kHeader + rows(0, 1 + random.below(30));
    for (int change = random.below(40); change > 0; --change) {
      text[random.below(static_cast<int>(text.size()))] =
          letters[random.below(static_cast<int>(letters.size()))];
    }
    try {
      const ReadLog log = read_log(text);
      for (const double elapsed : log.elapsed) ASSERT_GE(elapsed, 0);
      read_on(kHeader + rows(0, 20), text);
      ++read;
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), testing::StartsWith("the text: "));
    }
  }
  EXPECT_GT(read, 30);
}

}  // namespace
}  // namespace erelong
