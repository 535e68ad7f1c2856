// The little of JSON that the runner and the probe write.
#pragma once

#include <cmath>
#include <cstdio>
#include <string>

namespace json {

// Bytes above 127 pass through as they are; the host decodes them leniently.
inline std::string text(const std::string& value) {
  std::string json = "\"";
  for (unsigned char c : value) {
    if (c < 0x20 || c == '"' || c == '\\') {
      char escape[7];
      std::snprintf(escape, sizeof escape, "\\u%04x", c);
      json += escape;
    } else {
      json += static_cast<char>(c);
    }
  }
  return json + '"';
}

inline std::string number(double value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value < 0 ? "-Infinity" : "Infinity";
  char digits[32];
  std::snprintf(digits, sizeof digits, "%.16e", value);
  return digits;
}

template <typename Items, typename Encode>
std::string array(const Items& items, Encode encode) {
  std::string json = "[";
  for (const auto& item : items) {
    json += (json.size() > 1 ? "," : "") + encode(item);
  }
  return json + ']';
}

}  // namespace json
