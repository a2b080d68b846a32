#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "erelong/base/matrix.h"

/// A page of text, tables and plots, as plain data. Every text is shown as it is.
namespace erelong::document {

struct Heading {
  std::string text;
};

struct Paragraph {
  std::string text;
};

struct Table {
  std::vector<std::string> columns;
  std::vector<std::vector<std::string>> rows{};
};

/// A line, with a band where `low` and `high` are given. Points that are not finite are gaps.
struct Curve {
  std::string name;
  std::vector<double> x{};
  std::vector<double> y{};
  std::vector<double> low{};
  std::vector<double> high{};
};

struct Plot {
  std::string title;
  std::string x_label;
  std::string y_label;
  std::vector<Curve> curves{};
  bool log_x = false;
  bool log_y = false;
  /// A dashed level, such as a threshold.
  std::optional<double> level{};
  /// Curves are cut at these. Each follows the data when it is empty.
  std::optional<double> y_low{};
  std::optional<double> y_high{};
};

/// A number, with an interval unless `low` equals `high`.
struct Bar {
  std::string name;
  double value = 0;
  double low = 0;
  double high = 0;
};

struct Bars {
  std::string title;
  std::string label;
  std::vector<Bar> bars{};
};

/// Coloured cells, with row 0 at the top. A NaN is a wall.
struct Map {
  std::string title;
  Matrix<double> values;
  /// A character or two to write in each cell, such as an arrow. Row-major, or empty.
  std::vector<std::string> marks{};
  std::string x_label{};
  std::string y_label{};
  /// The ends of the colour scale. Each follows the data when it is empty.
  std::optional<double> low{};
  std::optional<double> high{};
};

using Picture = std::variant<Plot, Bars, Map>;
/// Pictures that follow one another share a row.
using Block = std::variant<Heading, Paragraph, Table, Plot, Bars, Map>;

/// A value for each state, laid out on an environment's grid.
Map map_of(std::string title, const Matrix<int>& grid, const std::vector<double>& values);

std::string to_svg(const Picture& picture);
/// One page that needs no other file and no script.
std::string to_html(const std::string& title, const std::vector<Block>& blocks);

}  // namespace erelong::document
