#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "erelong/base/error.h"
#include "erelong/report/document.h"
#include "report/axis.h"
#include "report/markup.h"

namespace erelong::document {
namespace {

/// Okabe and Ito's colours, which readers who are colour-blind can tell apart.
constexpr std::array kColours{"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                              "#e69f00", "#56b4e9", "#222222", "#8c8c8c"};
constexpr double kLetterWidth = 6.4;
constexpr double kTop = 32;

/// A picture under way. Its parts are added from the back to the front.
class Drawing {
 public:
  void text(double x, double y, std::string_view words, std::string_view anchor = "middle",
            std::string_view style = "") {
    add(fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}" {}>{}</text>)", x, y, anchor,
                    style, escaped(words)));
  }
  void upright_text(double x, double y, std::string_view words) {
    text(-y, x, words, "middle", R"x(transform="rotate(-90)")x");
  }
  void line(double x1, double y1, double x2, double y2, std::string_view style) {
    add(fmt::format(R"(<path d="M{:.1f} {:.1f}L{:.1f} {:.1f}" {}/>)", x1, y1, x2, y2, style));
  }
  void box(double x, double y, double width, double height, std::string_view colour) {
    add(fmt::format(R"(<rect x="{:g}" y="{:g}" width="{:g}" height="{:g}" fill="{}"/>)", x, y,
                    width, height, colour));
  }
  void add(std::string_view markup) { parts_ += markup; }

  [[nodiscard]] std::string finish(const std::string& title, double width, double height) {
    text(10, 19, title, "start", R"(font-weight="600" font-size="13")");
    width = std::max(width, 20 + 7.4 * static_cast<double>(title.size()));
    return fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}" height="{1:.0f}" )"
        R"(viewBox="0 0 {0:.0f} {1:.0f}" role="img" font-family="sans-serif" font-size="11.5" )"
        R"(fill="#1b2230"><title>{2}</title><rect width="100%" height="100%" fill="#fff"/>{3}</svg>)",
        width, height, escaped(title), parts_);
  }

 private:
  std::string parts_;
};

constexpr std::string_view kGridLine = R"(stroke="#e3e7ed")";

std::string stroke_of(std::size_t curve) {
  return fmt::format(R"(stroke="{}" stroke-width="1.8" stroke-dasharray="{}")",
                     kColours[curve % kColours.size()], curve < kColours.size() ? "none" : "5 3");
}

void draw_curve(Drawing& drawing, const Curve& curve, std::size_t number, const Axis& x,
                const Axis& y) {
  const char* colour = kColours[number % kColours.size()];
  const auto point = [&](std::size_t i, double height) {
    return fmt::format("{:.1f} {:.1f}", x.pixel(curve.x[i]), y.pixel(height));
  };
  const auto drawn = [&](std::size_t i) {
    return i < curve.x.size() && x.shows(curve.x[i]) && y.shows(curve.y[i]);
  };
  std::string path;
  std::string upper;
  std::string lower;
  for (std::size_t i = 0; i < curve.x.size(); ++i) {
    if (!drawn(i)) continue;
    const bool starts = i == 0 || !drawn(i - 1);
    path += (starts ? "M" : "L") + point(i, curve.y[i]);
    if (curve.x.size() <= 12 || (starts && !drawn(i + 1))) {
      drawing.add(fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="2.5" fill="{}"/>)",
                              x.pixel(curve.x[i]), y.pixel(curve.y[i]), colour));
    }
    if (curve.low.empty() || std::isnan(curve.low[i]) || std::isnan(curve.high[i])) continue;
    upper += (upper.empty() ? "M" : "L") + point(i, curve.high[i]);
    lower.insert(0, "L" + point(i, curve.low[i]));
  }
  if (!upper.empty()) {
    drawing.add(fmt::format(R"(<path d="{}{}Z" fill="{}" opacity=".16"/>)", upper, lower, colour));
  }
  drawing.add(fmt::format(R"(<path d="{}" fill="none" {}/>)", path, stroke_of(number)));
}

/// Returns the height at which it ends.
double draw_legend(Drawing& drawing, const Plot& plot, double top, double width) {
  double left = 10;
  for (std::size_t i = 0; i < plot.curves.size(); ++i) {
    const std::string& name = plot.curves[i].name;
    if (name.empty()) continue;
    const double room = 36 + kLetterWidth * static_cast<double>(name.size());
    if (left == 10 || left + room > width) {
      left = 10;
      top += 17;
    }
    drawing.line(left, top - 4, left + 18, top - 4, stroke_of(i));
    drawing.text(left + 23, top, name, "start");
    left += room;
  }
  return top + 10;
}

std::string draw(const Plot& plot) {
  constexpr double kLeft = 62;
  constexpr double kRight = 480;
  constexpr double kBottom = 262;
  Axis x(plot.log_x);
  Axis y(plot.log_y);
  for (const Curve& curve : plot.curves) {
    const std::size_t band = curve.low.empty() ? 0 : curve.x.size();
    if (curve.y.size() != curve.x.size() || curve.low.size() != band || curve.high.size() != band) {
      throw InputError(fmt::format("the curve \"{}\" has lists of unequal length", curve.name));
    }
    for (const double number : curve.x) x.include(number);
    for (const auto* heights : {&curve.y, &curve.low, &curve.high}) {
      for (const double number : *heights) y.include(number);
    }
  }
  if (plot.level) y.include(*plot.level);
  if (plot.y_low) y.set_low(*plot.y_low);
  if (plot.y_high) y.set_high(*plot.y_high);
  x.place(kLeft + 4, kRight - 4);
  y.place(kBottom - 4, kTop + 4);

  Drawing drawing;
  for (const double tick : x.ticks()) {
    drawing.line(x.pixel(tick), kTop, x.pixel(tick), kBottom, kGridLine);
    drawing.text(x.pixel(tick), kBottom + 15, tick_label(tick));
  }
  for (const double tick : y.ticks()) {
    drawing.line(kLeft, y.pixel(tick), kRight, y.pixel(tick), kGridLine);
    drawing.text(kLeft - 5, y.pixel(tick) + 4, tick_label(tick), "end");
  }
  drawing.text((kLeft + kRight) / 2, kBottom + 31, plot.x_label);
  drawing.upright_text(15, (kTop + kBottom) / 2, plot.y_label);
  // An inner picture cuts off what leaves it.
  drawing.add(
      fmt::format(R"(<svg x="{0}" y="{1}" width="{2}" height="{3}" viewBox="{0} {1} {2} {3}">)",
                  kLeft, kTop, kRight - kLeft, kBottom - kTop));
  if (plot.level && y.shows(*plot.level)) {
    const double level = y.pixel(*plot.level);
    drawing.line(kLeft, level, kRight, level, R"(stroke="#5f6b7c" stroke-dasharray="4 4")");
  }
  for (std::size_t i = 0; i < plot.curves.size(); ++i) draw_curve(drawing, plot.curves[i], i, x, y);
  drawing.add("</svg>");
  const double height = draw_legend(drawing, plot, kBottom + 33, kRight + 20);
  return drawing.finish(plot.title, kRight + 20, height);
}

std::string draw(const Bars& chart) {
  constexpr double kRow = 22;
  Axis x;
  x.include(0);
  std::size_t longest = 0;
  for (const Bar& bar : chart.bars) {
    for (const double number : {bar.value, bar.low, bar.high}) x.include(number);
    longest = std::max(longest, bar.name.size());
  }
  const double left = 18 + kLetterWidth * static_cast<double>(longest);
  const double right = std::max(left + 220, 440.0);
  const double bottom = kTop + kRow * static_cast<double>(chart.bars.size());
  x.place(left, right);

  Drawing drawing;
  for (const double tick : x.ticks()) {
    drawing.line(x.pixel(tick), kTop, x.pixel(tick), bottom, kGridLine);
    drawing.text(x.pixel(tick), bottom + 15, tick_label(tick));
  }
  drawing.text((left + right) / 2, bottom + 31, chart.label);
  double middle = kTop - kRow / 2;
  for (const Bar& bar : chart.bars) {
    middle += kRow;
    drawing.text(left - 8, middle + 4, bar.name, "end");
    drawing.text(right + 8, middle + 4, std::isnan(bar.value) ? "-" : tick_label(bar.value),
                 "start");
    if (!x.shows(bar.value)) continue;
    const double start = std::min(x.pixel(0), x.pixel(bar.value));
    drawing.box(start, middle - 7, std::abs(x.pixel(bar.value) - x.pixel(0)), 14, "#7fb8d8");
    if (bar.low < bar.high) {
      drawing.line(std::max(x.pixel(bar.low), left), middle, std::min(x.pixel(bar.high), right),
                   middle, R"(stroke="#1b2230" stroke-width="1.5")");
    }
  }
  return drawing.finish(chart.title, right + 60, bottom + 42);
}

/// From pale yellow at 0 to deep blue at 1, darkening all the way.
std::string shade(double share) {
  constexpr std::array<std::array<double, 3>, 4> kStops{
      {{255, 252, 215}, {150, 214, 180}, {40, 150, 190}, {24, 48, 130}}};
  const double at = std::clamp(share, 0.0, 1.0) * (kStops.size() - 1);
  const std::size_t stop = std::min(static_cast<std::size_t>(at), kStops.size() - 2);
  std::string colour = "#";
  for (std::size_t part = 0; part < 3; ++part) {
    colour +=
        fmt::format("{:02x}", std::lround(std::lerp(kStops[stop][part], kStops[stop + 1][part],
                                                    at - static_cast<double>(stop))));
  }
  return colour;
}

std::string draw(const Map& map) {
  const Matrix<double>& values = map.values;
  if (!map.marks.empty() && map.marks.size() != values.data.size()) {
    throw InputError(fmt::format("the map \"{}\" needs a mark for each cell, or none", map.title));
  }
  Axis scale;
  for (const double value : values.data) scale.include(value);
  if (map.low) scale.set_low(*map.low);
  if (map.high) scale.set_high(*map.high);
  scale.place(0, 1);
  const auto longer = static_cast<double>(std::max({values.rows, values.columns, std::size_t{1}}));
  const double cell = std::clamp(std::round(240 / longer), 2.0, 32.0);
  const double left = map.y_label.empty() ? 10 : 24;
  const double width = cell * static_cast<double>(values.columns);
  const double height = cell * static_cast<double>(values.rows);

  Drawing drawing;
  drawing.add(R"(<g shape-rendering="crispEdges">)");
  drawing.box(left, kTop, width, height, "#6b7280");
  for (std::size_t row = 0; row < values.rows; ++row) {
    for (std::size_t column = 0; column < values.columns; ++column) {
      if (std::isnan(values(row, column))) continue;
      const double share = scale.pixel(values(row, column));
      const double x = left + cell * static_cast<double>(column);
      const double y = kTop + cell * static_cast<double>(row);
      drawing.box(x, y, cell, cell, shade(share));
      if (map.marks.empty() || cell < 10) continue;
      drawing.text(x + cell / 2, y + cell / 2 + 4, map.marks[row * values.columns + column],
                   "middle", share > 0.6 ? R"(fill="#fff")" : "");
    }
  }
  constexpr int kSwatches = 30;
  const double key = left + width + 10;
  const double key_height = std::max(height, 120.0);
  for (int i = 0; i < kSwatches; ++i) {
    drawing.box(key, kTop + key_height * i / kSwatches, 10, key_height / kSwatches + 0.5,
                shade(1 - (i + 0.5) / kSwatches));
  }
  drawing.add("</g>");
  for (const double tick : scale.ticks()) {
    drawing.text(key + 14, kTop + key_height * (1 - scale.pixel(tick)) + 4, tick_label(tick),
                 "start");
  }
  drawing.text(left + width / 2, kTop + height + 16, map.x_label);
  drawing.upright_text(16, kTop + height / 2, map.y_label);
  return drawing.finish(map.title, key + 64, kTop + key_height + (map.x_label.empty() ? 12 : 26));
}

}  // namespace

Map map_of(std::string title, const Matrix<int>& grid, const std::vector<double>& values) {
  Map map{std::move(title), Matrix<double>::zeros(grid.rows, grid.columns)};
  std::ranges::transform(grid.data, map.values.data.begin(), [&](int state) {
    return state < 0 ? std::numeric_limits<double>::quiet_NaN() : values.at(state);
  });
  return map;
}

std::string to_svg(const Picture& picture) {
  return std::visit([](const auto& held) { return draw(held); }, picture);
}

}  // namespace erelong::document
