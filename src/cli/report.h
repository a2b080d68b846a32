#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace erelong::cli {

/// A verb's results, written once and printed either for people or as one JSON object.
class Report {
 public:
  /// NaN is printed as "-", and as null in JSON.
  using Value = std::variant<std::string, double, std::int64_t>;

  struct Table {
    std::vector<std::string> columns;
    std::vector<std::vector<Value>> rows{};
  };

  using List = std::vector<std::string>;
  using Object = std::vector<std::pair<std::string, Value>>;
  using Entry = std::variant<Value, List, Table, Object>;

  /// Keys are in snake_case. People see them with blanks, and see no empty list or table.
  void add(std::string key, Value value) {
    entries_.emplace_back(std::move(key), std::move(value));
  }
  void add_list(std::string key, List list) {
    entries_.emplace_back(std::move(key), std::move(list));
  }
  void add_table(std::string key, Table table) {
    entries_.emplace_back(std::move(key), std::move(table));
  }
  void add_object(std::string key, Object object) {
    entries_.emplace_back(std::move(key), std::move(object));
  }

  void print(std::ostream& stream, bool json) const;
  [[nodiscard]] std::string to_text() const;
  [[nodiscard]] std::string to_json() const;

 private:
  std::vector<std::pair<std::string, Entry>> entries_;
};

/// Comma-separated text with a header, in which every text stays text in a spreadsheet.
std::string to_csv(const Report::Table& table);

}  // namespace erelong::cli
