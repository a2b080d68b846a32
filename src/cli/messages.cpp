// Jobs and their results as bytes. CBOR carries any text and number unchanged.

#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <nlohmann/json.hpp>

#include "cli/remote_study.h"
#include "cli/sweep/job.h"

namespace erelong::cli {
namespace {

using Json = nlohmann::json;

constexpr std::array<std::string_view, 3> kStatusNames{"ok", "diverged", "failed"};

std::string cbor_of(const Json& json) {
  std::string bytes;
  Json::to_cbor(json, bytes);
  return bytes;
}

/// JSON has no number that is not finite, so a run's are all NaN, wherever it was kept.
double finite_or_nan(const Json& json) {
  const bool is_finite = !json.is_null() && std::isfinite(json.get<double>());
  return is_finite ? json.get<double>() : std::numeric_limits<double>::quiet_NaN();
}

Json json_of(const Outcome& outcome) {
  Json json;
  json["status"] = to_string(outcome.status);
  json["reason"] = outcome.reason;
  Json& figures = json["figures"] = Json::array();
  for (const Metric& figure : outcome.figures) {
    figures.push_back(Json::array({figure.name, figure.value}));
  }
  json["at"] = outcome.at;
  json["curves"] = outcome.curves;
  return json;
}

Outcome outcome_of(const Json& json) {
  const auto status = std::ranges::find(kStatusNames.begin(), kStatusNames.end() - 1,
                                        json.at("status").get<std::string>());
  Outcome outcome{.status = static_cast<Outcome::Status>(status - kStatusNames.begin())};
  json.at("reason").get_to(outcome.reason);
  for (const Json& figure : json.at("figures")) {
    outcome.figures.push_back({figure.at(0).get<std::string>(), finite_or_nan(figure.at(1))});
  }
  json.at("at").get_to(outcome.at);
  for (const auto& [name, curve] : json.at("curves").items()) {
    std::vector<double>& numbers = outcome.curves[name];
    for (std::size_t i = 0; i < outcome.at.size(); ++i)
      numbers.push_back(finite_or_nan(curve.at(i)));
  }
  return outcome;
}

/// A study's results can be millions of numbers, so each is one string of raw doubles.
Json packed(const std::vector<Laboratory::Result>& results) {
  Json all = Json::array();
  for (const Laboratory::Result& result : results) {
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(result.data());
    all.push_back(Json::binary({bytes, bytes + sizeof(double) * result.size()}));
  }
  return all;
}

std::vector<Laboratory::Result> unpacked(const Json& all) {
  std::vector<Laboratory::Result> results;
  for (const Json& each : all) {
    const std::vector<std::uint8_t>& bytes = each.get_binary();
    Laboratory::Result& result = results.emplace_back(bytes.size() / sizeof(double));
    if (!result.empty()) std::memcpy(result.data(), bytes.data(), sizeof(double) * result.size());
  }
  return results;
}

}  // namespace

std::string_view to_string(Outcome::Status status) {
  return kStatusNames.at(static_cast<std::size_t>(status));
}

std::string to_bytes(const Job& job) {
  return cbor_of(Json::array({job.verb, job.arguments, job.settings, job.keep}));
}

Job job_from(std::string_view bytes) {
  const Json json = Json::from_cbor(bytes);
  Job job{json.at(0).get<std::string>()};
  json.at(1).get_to(job.arguments);
  json.at(2).get_to(job.settings);
  json.at(3).get_to(job.keep);
  return job;
}

std::string to_bytes(const Outcome& outcome) {
  Json json = json_of(outcome);
  Json& files = json["files"] = Json::object();
  for (const auto& [name, bytes] : outcome.files) {
    files[name] = Json::binary({bytes.begin(), bytes.end()});
  }
  return cbor_of(json);
}

Outcome outcome_from(std::string_view bytes) {
  const Json json = Json::from_cbor(bytes);
  Outcome outcome = outcome_of(json);
  for (const auto& [name, file] : json.at("files").items()) {
    outcome.files[name].assign(file.get_binary().begin(), file.get_binary().end());
  }
  return outcome;
}

std::string to_line(const std::string& key, const Outcome& outcome) {
  Json json = json_of(outcome);
  json["key"] = key;
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::optional<std::pair<std::string, Outcome>> outcome_in_line(std::string_view line) {
  try {
    const Json json = Json::parse(line);
    return std::pair(json.at("key").get<std::string>(), outcome_of(json));
  } catch (const Json::exception&) {
    return {};
  }
}

std::string to_bytes(const Stage& stage) {
  Json earlier = Json::array();
  for (const auto& results : stage.earlier) earlier.push_back(packed(results));
  return cbor_of(Json::array({stage.study, stage.settings, stage.quick, stage.seed, earlier}));
}

Stage stage_from(std::string_view bytes) {
  const Json json = Json::from_cbor(bytes);
  Stage stage{json.at(0).get<std::string>(), json.at(1).get<std::string>(), json.at(2).get<bool>(),
              json.at(3).get<std::uint64_t>()};
  for (const Json& results : json.at(4)) stage.earlier.push_back(unpacked(results));
  return stage;
}

std::string to_bytes(const Share& share) {
  return cbor_of(Json::array({share.first, share.stride}));
}

Share share_from(std::string_view bytes) {
  const Json json = Json::from_cbor(bytes);
  return {json.at(0).get<int>(), json.at(1).get<int>()};
}

std::string to_bytes(const ShareResults& results) {
  return cbor_of(Json::array({packed(results.results), results.error}));
}

ShareResults share_results_from(std::string_view bytes) {
  const Json json = Json::from_cbor(bytes);
  return {unpacked(json.at(0)), json.at(1).get<std::string>()};
}

}  // namespace erelong::cli
