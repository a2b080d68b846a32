#pragma once

#include <sstream>
#include <string>

#include "erelong/cli/command.h"
#include "logs/read.h"

namespace erelong {

class Command : public testing::Test {
 protected:
  int run(const Names& arguments) {
    std::ostringstream results;
    std::ostringstream notes;
    const int status = run_command(arguments, results, notes);
    out_ = results.str();
    err_ = notes.str();
    return status;
  }

  void expect_bad_usage(const Names& arguments, const std::string& message) {
    EXPECT_EQ(run(arguments), 2) << message;
    EXPECT_THAT(err_, testing::HasSubstr(message));
    EXPECT_EQ(out_, "");
  }

  [[nodiscard]] std::string path(const std::string& name) const { return folder_ / name; }

  [[nodiscard]] std::string file(const std::string& name, const std::string& text) const {
    write_file(path(name), text);
    return path(name);
  }

  [[nodiscard]] std::string log(const std::string& name, int from, int to) const {
    return file(name, "time,a,b\n" + lines(from, to, [](int i) {
                        return std::to_string(i) + "," + reading(i) + "," + reading(i * i % 97);
                      }));
  }

  TemporaryFolder folder_;
  std::string out_;
  std::string err_;
};

}  // namespace erelong
