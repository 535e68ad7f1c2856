// Reports what the lite build that it is linked to can do: `assetgen-probe FOLDER_OF_MODELS`.
// compatibility/worker/probe.py writes the same report for a desktop torch.
#include <ATen/Config.h>
#include <ATen/Context.h>
#include <ATen/core/custom_class.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <torch/csrc/jit/mobile/import.h>
#include <torch/csrc/jit/runtime/operator.h>
#include <torch/custom_class.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include "json.h"

#if __has_include(<ATen/core/dynamic_type.h>)
#include <ATen/core/dynamic_type.h>
#endif

namespace {

using Names = std::set<std::string>;

const std::string kClassPrefix = "__torch__.torch.classes.";

// A mobile build keeps its schemas' types in a compact form that has no names.
std::string nameOf(const c10::TypePtr& type) {
#if __has_include(<ATen/core/dynamic_type.h>)
  if (const auto* compact = type->castRaw<c10::DynamicType>()) return compact->fallback()->annotation_str();
#endif
  return type->annotation_str();
}

// An operator in the notation of `assetgen.compatibility.schema`.
std::string describe(const c10::FunctionSchema& schema) {
  std::string line = c10::toString(schema.operator_name());
  for (const c10::Argument& argument : schema.arguments()) {
    const bool isOutput = argument.kwarg_only() && argument.alias_info() && argument.alias_info()->isWrite();
    line += ' ' + argument.name() + (isOutput ? "!" : argument.default_value() ? "=" : "");
  }
  line += schema.is_vararg() ? " ... ->" : " ->";
  if (schema.is_varret()) return line + " ...";
  for (const c10::Argument& result : schema.returns()) {
    std::string type = nameOf(result.type());
    type.erase(std::remove(type.begin(), type.end(), ' '), type.end());
    line += ' ' + type;
  }
  return line;
}

// The dispatcher names its keys differently in each release, so they are matched as text.
Names keysWithKernels(const c10::OperatorHandle& handle) {
  Names keys;
  std::istringstream state(handle.dumpState());
  for (std::string line; std::getline(state, line);) keys.insert(line.substr(0, line.find_first_of("[: ")));
  return keys;
}

bool canCompute(const std::string& key) {
  return key == "CPU" || key == "QuantizedCPU" || key == "Vulkan" || key == "catchall" ||
         key.rfind("Composite", 0) == 0;
}

void listOperators(std::map<std::string, Names>& report) {
  c10::Dispatcher& dispatcher = c10::Dispatcher::singleton();
  for (const auto& builtIn : torch::jit::getAllOperators()) {
    if (!builtIn->isC10Op()) report["operators"].insert(describe(builtIn->schema()) + " @builtin");
  }
  for (const c10::OperatorName& name : dispatcher.getAllOpNames()) {
    const auto handle = dispatcher.findSchema(name);
    const auto registered = torch::jit::findOperatorFor(name);
    if (!handle || (registered && !registered->isC10Op())) continue;  // the interpreter's own comes first
    const Names keys = keysWithKernels(*handle);
    const char* kind = keys.count("CompositeImplicitAutograd") ? " @composite" : "";
    if (std::none_of(keys.begin(), keys.end(), canCompute)) kind = " @kernelless";
    report["operators"].insert(describe(handle->schema()) + kind);
    if (keys.count("Vulkan")) report["vulkan_kernels"].insert(c10::toString(name));
  }
}

Names classes() {
  Names names;
  for (const c10::FunctionSchema& schema : torch::customClassSchemasForBCCheck()) {
    const std::string owner = schema.arguments().empty() ? "" : nameOf(schema.arguments()[0].type());
    if (owner.rfind(kClassPrefix, 0) == 0) names.insert(owner.substr(kClassPrefix.size()));
  }
  return names;
}

Names features() {
  Names names;
  const auto& engines = at::globalContext().supportedQEngines();
  if (at::hasLAPACK()) names.insert("lapack");
  if (at::globalContext().isXNNPACKAvailable()) names.insert("xnnpack");
  if (std::count(engines.begin(), engines.end(), at::QEngine::QNNPACK)) names.insert("qnnpack");
  if (std::count(engines.begin(), engines.end(), at::QEngine::FBGEMM)) names.insert("fbgemm");
  if (AT_BUILD_WITH_BLAS()) names.insert("blas");
#ifdef ASSETGEN_VULKAN
  names.insert("vulkan");
#endif
  return names;
}

// A model whose name starts with `runs-` must also return from `forward`.
bool works(const std::filesystem::path& file) {
  try {
    torch::jit::mobile::Module module = torch::jit::_load_for_mobile(file.string());
    if (file.filename().string().rfind("runs-", 0) == 0) module.forward({});
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const std::filesystem::path folder = argv[1];
  std::map<std::string, Names> report{{"classes", classes()}, {"features", features()}, {"loaded", {}}};
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == ".ptl" && works(entry.path())) report["loaded"].insert(entry.path().stem());
  }
  listOperators(report);

  std::ofstream out(folder / "report.json");
  out << "{\"runtime\":" << json::text(ASSETGEN_RUNTIME);
  for (const auto& [section, names] : report) out << ',' << json::text(section) << ':' << json::array(names, json::text);
  out << "}\n";
  return out.flush() ? 0 : 1;
}
