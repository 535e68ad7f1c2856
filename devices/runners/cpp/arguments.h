// Makes a call's arguments from the job's lines.
#pragma once

#include <torch/csrc/jit/mobile/module.h>
#include <torch/csrc/jit/mobile/type_parser.h>

#include <cstdlib>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "records.h"

#if __has_include(<ATen/ops/empty.h>)
#include <ATen/ops/empty.h>
#else
#include <ATen/Functions.h>  // slow to compile, but all that releases before 1.11 have
#endif

namespace arguments {

using Row = std::vector<std::string>;
using Values = std::vector<c10::IValue>;

// The row is `tensor PATH DTYPE SIZE...`.
inline at::Tensor readTensor(const Row& row) {
  std::vector<int64_t> shape;
  for (size_t i = 3; i < row.size(); ++i) shape.push_back(std::stoll(row[i]));
  for (const auto& [name, dtype] : records::kDtypes) {
    if (row.at(2) != name) continue;
    at::Tensor tensor = at::empty(shape, dtype);
    std::ifstream file(row[1], std::ios::binary);
    if (!file.read(static_cast<char*>(tensor.data_ptr()), static_cast<std::streamsize>(tensor.nbytes()))) {
      throw std::runtime_error("cannot read " + row[1]);
    }
    return tensor;
  }
  throw std::runtime_error("unknown dtype " + row[2]);
}

inline Values takeLast(Values& values, size_t count) {
  if (count > values.size()) throw std::runtime_error("a container has too few items");
  const Values taken(values.end() - count, values.end());
  values.resize(values.size() - count);
  return taken;
}

// A container takes its items from the end of `earlier`.
inline c10::IValue makeOne(const Row& row, Values& earlier) {
  const std::string& kind = row[0];
  if (kind == "none") return {};
  if (kind == "bool") return row.at(1) == "1";
  if (kind == "int") return static_cast<int64_t>(std::stoll(row.at(1)));
  if (kind == "float") return std::strtod(row.at(1).c_str(), nullptr);
  if (kind == "str") return row.at(1);
  if (kind == "tensor") return readTensor(row);
  if (kind == "tuple") return c10::ivalue::Tuple::create(takeLast(earlier, std::stoul(row.at(1))));
  if (kind == "list") {
    c10::impl::GenericList list(c10::parseType(row.at(2)));
    for (const c10::IValue& item : takeLast(earlier, std::stoul(row.at(1)))) list.push_back(item);
    return list;
  }
  if (kind != "dict") throw std::runtime_error("unknown directive " + kind);
  c10::impl::GenericDict dict(c10::parseType(row.at(2)), c10::parseType(row.at(3)));
  const Values items = takeLast(earlier, 2 * std::stoul(row.at(1)));
  for (size_t i = 0; i < items.size(); i += 2) dict.insert(items[i], items[i + 1]);
  return dict;
}

inline Values make(torch::jit::mobile::Module& module, const std::vector<Row>& rows) {
  Values values;
  for (const Row& row : rows) {
    if (row[0] != "bundled" && row[0] != "returned") {
      const c10::IValue value = makeOne(row, values);
      values.push_back(value);
      continue;
    }
    const c10::IValue tuple = row[0] == "bundled" ? module.run_method("get_all_bundled_inputs").toList().get(0)
                                                  : module.run_method(row.at(1));
    for (const c10::IValue& item : tuple.toTuple()->elements()) values.push_back(item);
  }
  return values;
}

}  // namespace arguments
