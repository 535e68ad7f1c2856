// Writes the runner protocol's result records: one JSON object a line.
#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/core/ivalue.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <initializer_list>
#include <string>
#include <utility>

#include "json.h"

namespace records {

using json::array;
using json::number;
using json::text;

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

// Whether its values are only marked as conjugated or negated. Old releases have no method that tells.
inline bool isLazy(const at::Tensor& value) {
  const std::string keys = c10::toString(value.key_set());
  return keys.find("Conjugate") != std::string::npos || keys.find("Negative") != std::string::npos;
}

inline std::string tensor(const at::Tensor& value) {
  if (!value.defined() || value.layout() != at::kStrided || !value.is_cpu()) return opaque("Tensor");
#ifdef C10_MOBILE
  if (isLazy(value)) return opaque("Tensor");  // a lite build cannot resolve it
#endif
  for (const auto& [name, dtype] : kDtypes) {
    if (dtype != value.scalar_type()) continue;
    const at::Tensor dense = (isLazy(value) ? value.clone() : value).contiguous();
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
  if (item.isTuple()) return array(item.toTuple()->elements(), value);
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
