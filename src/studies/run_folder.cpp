#include <fmt/format.h>

#include <system_error>

#include "base/csv.h"
#include "erelong/base/error.h"
#include "erelong/studies/training.h"
#include "studies/files.h"
#include "studies/run_page.h"

namespace erelong {
namespace {

constexpr const char* kCheckpointName = "checkpoint.safetensors";
constexpr const char* kConfigName = "config.toml";
constexpr const char* kMetricsName = "metrics.csv";
constexpr const char* kReportName = "report.html";

std::string toml_text(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    if (letter == '"' || letter == '\\' || letter == '\n') {
      quoted += {'\\', letter == '\n' ? 'n' : letter};
    } else if (code < ' ' || code == 0x7F) {
      quoted += fmt::format("\\u{:04X}", code);
    } else {
      quoted += letter;
    }
  }
  return quoted + '"';
}

std::string toml_table(std::string_view table, const std::string& name, const Options& options) {
  std::string text = fmt::format("\n[train.{}]\nname = {}\n", table, toml_text(name));
  for (const Option& option : options) {
    const std::string value = to_string(option);
    const bool is_text = std::holds_alternative<std::string*>(option.field) || value == "auto";
    text += fmt::format("{} = {}\n", option.name, is_text ? toml_text(value) : value);
  }
  return text;
}

std::string config_of(const Training& training) {
  AgentRecipe agent = training.agent().recipe;
  std::optional<EnvironmentRecipe> environment = training.environment_recipe();
  return fmt::format("[train]\nsteps = {}\nseed = {}\ncopies = {}\n", training.planned_steps(),
                     training.seed(), training.environment().space().copies) +
         toml_table("agent", agent.name(), agent.options()) +
         toml_table("env", training.environment_name(),
                    environment ? environment->options() : Options{});
}

std::string metrics_of(const History& history) {
  std::string text;
  for (const std::string& column : history.columns) text += csv_name(column) + ",";
  text.back() = '\n';
  for (std::size_t row = 0; row < history.rows.rows; ++row) {
    for (const double number : history.rows.row(row)) {
      text += csv_number(number) + ",";
    }
    text.back() = '\n';
  }
  return text;
}

}  // namespace

std::filesystem::path RunFolder::checkpoint_path() const { return path_ / kCheckpointName; }

std::filesystem::path checkpoint_in(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored) ? path / kCheckpointName : path;
}

void RunFolder::create() const {
  make_folder(path_);
  std::error_code ignored;
  if (std::filesystem::exists(checkpoint_path(), ignored)) {
    throw InputError(path_.string() + " already holds a run; resume it, or choose another folder");
  }
  for (const char* name : {kConfigName, kMetricsName, kReportName}) {
    if (!std::filesystem::exists(path_ / name, ignored)) continue;
    throw InputError(
        fmt::format("a run would overwrite {}; choose another folder", (path_ / name).string()));
  }
}

void RunFolder::write(const Training& training) const {
  training.checkpoint().save(checkpoint_path());
  write_whole(path_ / kConfigName, config_of(training));
  write_whole(path_ / kMetricsName, metrics_of(training.history()));
  write_whole(path_ / kReportName, run_page(training));
}

}  // namespace erelong
