#include <nlohmann/json.hpp>

#include "cli/report.h"

namespace erelong::cli {

std::string Report::to_json() const {
  using Json = nlohmann::ordered_json;
  const auto convert = [](const Value& value) {
    return std::visit([](const auto& held) { return Json(held); }, value);
  };
  Json object = Json::object();
  for (const auto& [key, entry] : entries_) {
    if (const auto* value = std::get_if<Value>(&entry)) {
      object[key] = convert(*value);
    } else if (const auto* list = std::get_if<List>(&entry)) {
      object[key] = *list;
    } else if (const auto* named = std::get_if<Object>(&entry)) {
      Json& fields = object[key] = Json::object();
      for (const auto& [name, held] : *named) fields[name] = convert(held);
    } else {
      const auto& table = std::get<Table>(entry);
      Json& rows = object[key] = Json::array();
      for (const auto& row : table.rows) {
        Json& fields = rows.emplace_back();
        for (std::size_t i = 0; i < row.size(); ++i) fields[table.columns[i]] = convert(row[i]);
      }
    }
  }
  return object.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace erelong::cli
