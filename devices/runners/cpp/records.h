// Writes the runner protocol's result records: one JSON object a line.
#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/core/ivalue.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <initializer_list>
#include <string>
#include <utility>

namespace records {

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

inline std::string base64(const unsigned char* bytes, size_t size) {
  static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string encoded;
  for (size_t start = 0; start < size; start += 3) {
    const size_t count = std::min<size_t>(3, size - start);
    uint32_t group = 0;
    for (size_t i = 0; i < count; ++i) group |= uint32_t{bytes[start + i]} << (16 - 8 * i);
    for (size_t i = 0; i < 4; ++i) encoded += i <= count ? alphabet[(group >> (18 - 6 * i)) & 63] : '=';
  }
  return encoded;
}

constexpr std::pair<const char*, at::ScalarType> kDtypes[] = {
    {"bool", at::kBool},      {"uint8", at::kByte},     {"int8", at::kChar},
    {"int16", at::kShort},    {"int32", at::kInt},      {"int64", at::kLong},
    {"float16", at::kHalf},   {"float32", at::kFloat},  {"float64", at::kDouble},
    {"complex64", at::kComplexFloat}, {"complex128", at::kComplexDouble},
};

inline std::string opaque(const std::string& kind) { return "{\"opaque\":" + text(kind) + '}'; }

inline std::string tensor(const at::Tensor& value) {
  if (!value.defined() || value.layout() != at::kStrided || !value.is_cpu()) return opaque("Tensor");
  for (const auto& [name, dtype] : kDtypes) {
    if (dtype != value.scalar_type()) continue;
    const at::Tensor dense = value.resolve_conj().resolve_neg().contiguous();
    const auto* bytes = static_cast<const unsigned char*>(dense.data_ptr());
    const std::string shape = array(dense.sizes(), [](int64_t size) { return std::to_string(size); });
    return "{\"tensor\":" + text(name) + ",\"shape\":" + shape + ",\"data\":\"" +
           base64(bytes, dense.nbytes()) + "\"}";
  }
  return opaque("Tensor");
}

inline std::string value(const c10::IValue& item) {
  if (item.isNone()) return "null";
  if (item.isBool()) return item.toBool() ? "true" : "false";
  if (item.isInt()) return std::to_string(item.toInt());
  if (item.isDouble()) return number(item.toDouble());
  if (item.isString()) return text(item.toStringRef());
  if (item.isTensor()) return tensor(item.toTensor());
  if (item.isTuple()) return array(item.toTupleRef().elements(), value);
  if (item.isList()) return array(item.toListRef(), value);
  if (item.isGenericDict()) {
    const auto pair = [](const auto& entry) { return '[' + value(entry.key()) + ',' + value(entry.value()) + ']'; };
    return "{\"dict\":" + array(item.toGenericDict(), pair) + '}';
  }
  return opaque(item.tagKind());
}

class File {
 public:
  explicit File(const std::string& path) : stream_(path, std::ios::app | std::ios::binary) {}

  // Each field's value is JSON already. Flushing keeps the record if the next step crashes.
  void write(const char* kind, std::initializer_list<std::pair<const char*, std::string>> fields) {
    stream_ << "{\"record\":" << text(kind);
    for (const auto& [name, json] : fields) stream_ << ',' << text(name) << ':' << json;
    stream_ << "}\n" << std::flush;
  }

 private:
  std::ofstream stream_;
};

}  // namespace records
