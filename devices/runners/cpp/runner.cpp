// Runs a job on the lite interpreter that it is linked to: `assetgen-runner JOB RESULTS`.
#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <c10/core/InferenceMode.h>
#include <strings.h>
#include <sys/resource.h>
#include <torch/csrc/jit/mobile/import.h>
#include <torch/csrc/jit/mobile/module.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <iostream>
#include <optional>
#include <stdexcept>
#include <thread>
#include <utility>
#include <vector>

#include "arguments.h"
#include "records.h"

#ifdef ASSETGEN_VULKAN
#include "vulkan_driver.h"
#endif

namespace {

using Clock = std::chrono::steady_clock;
using arguments::Row;

const std::string kProtocol = "1";
const std::string kRuntime = ASSETGEN_RUNTIME;
#ifdef C10_MOBILE
constexpr bool kHasAutograd = false;
#else
constexpr bool kHasAutograd = true;
#endif

#ifdef ASSETGEN_VULKAN
constexpr bool kHasVulkan = true;
const std::optional<std::string>& vulkanDriver() {
  static const std::optional<std::string> driver = vulkan_driver::find();
  return driver;
}
#else
constexpr bool kHasVulkan = false;
std::optional<std::string> vulkanDriver() { return std::nullopt; }
#endif

Row parseRow(const std::string& line) {
  Row row(1);
  for (size_t i = 0; i < line.size(); ++i) {
    if (line[i] == ' ') {
      row.emplace_back();
    } else if (line[i] == '%') {
      row.back() += static_cast<char>(std::stoi(line.substr(i + 1, 2), nullptr, 16));
      i += 2;
    } else {
      row.back() += line[i];
    }
  }
  return row;
}

std::optional<at::QEngine> findEngine(const std::string& name) {
  for (at::QEngine engine : at::globalContext().supportedQEngines()) {
    if (strcasecmp(c10::toString(engine).c_str(), name.c_str()) == 0) return engine;
  }
  return std::nullopt;
}

bool has(const std::string& need) {
  if (need == "autograd") return kHasAutograd;
  if (need == "xnnpack") return at::globalContext().isXNNPACKAvailable();
  if (need == "lapack") return at::hasLAPACK();
  if (need == "vulkan") return kHasVulkan;
  return findEngine(need).has_value();
}

double secondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

int64_t peakBytes() {
#ifdef __APPLE__
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
#else
  // Linux's getrusage would report the peak of the process that started this one, if that is higher.
  std::ifstream status("/proc/self/status");
  std::string word;
  int64_t kilobytes = 0;
  while (status >> word && word != "VmHWM:") {
  }
  status >> kilobytes;
  return kilobytes * 1024;
#endif
}

class Session {
 public:
  explicit Session(records::File& results) : results_(results) {}

  void follow(const Row& row) {
    try {
      if (row[0] == "threads") {
        at::set_num_threads(std::stoi(row.at(1)));
      } else if (row[0] == "load") {
        load(row);
      } else if (row[0] == "call" || row[0] == "time") {
        invoke(row, std::exchange(argumentRows_, {}));
      } else {
        argumentRows_.push_back(row);
      }
    } catch (const c10::Error& error) {
      results_.write("raised", {{"message", records::text(error.what_without_backtrace())}});
    } catch (const std::exception& error) {
      results_.write("raised", {{"message", records::text(error.what())}});
    }
  }

 private:
  // The row is `load PATH ENGINE NEED...`.
  void load(const Row& row) {
    module_.reset();
    std::string lacking;
    for (size_t i = 2; i < row.size(); ++i) {
      if (!has(row[i])) lacking += (lacking.empty() ? "" : " and ") + row[i];
    }
    if (!lacking.empty()) {
      results_.write("unsupported", {{"reason", records::text(kRuntime + " is built without " + lacking)}});
      return;
    }
    const auto needs = [&row](const char* need) { return std::find(row.begin() + 2, row.end(), need) != row.end(); };
    if (needs("vulkan") && !vulkanDriver()) {
      results_.write("unsupported", {{"reason", records::text("this machine has no Vulkan driver")}});
      return;
    }
    needsAutograd_ = needs("autograd");
    at::globalContext().setQEngine(*findEngine(row.at(2)));
    const auto start = Clock::now();
    module_ = torch::jit::_load_for_mobile(row[1]);
    results_.write("loaded", {{"seconds", records::number(secondsSince(start))},
                              {"driver", needs("vulkan") ? records::text(*vulkanDriver()) : "null"}});
  }

  void invoke(const Row& row, const std::vector<Row>& argumentRows) {
    if (!module_) return;
    const c10::InferenceMode asUpstreamsTestsDo(!needsAutograd_);
    const torch::jit::mobile::Method method = module_->get_method(row.at(1));
    const std::vector<c10::IValue> arguments = arguments::make(*module_, argumentRows);
    if (row[0] == "call") {
      const auto start = Clock::now();
      const c10::IValue result = method(arguments);
      const std::string seconds = records::number(secondsSince(start));
      results_.write("returned", {{"value", records::value(result)}, {"seconds", seconds}});
      return;
    }
    for (int warmup = std::stoi(row.at(2)); warmup > 0; --warmup) method(arguments);
    std::vector<double> seconds(std::stoul(row.at(3)));
    for (double& iteration : seconds) {
      const auto start = Clock::now();
      method(arguments);
      iteration = secondsSince(start);
    }
    results_.write("timed", {{"seconds", records::array(seconds, records::number)},
                             {"peak_bytes", std::to_string(peakBytes())}});
  }

  records::File& results_;
  std::optional<torch::jit::mobile::Module> module_;
  bool needsAutograd_ = false;
  std::vector<Row> argumentRows_;
};

// A process in a simulator is no child of the host's, and outlives a killed `simctl`.
void exitOnceRemoved(std::string jobPath) {
  while (access(jobPath.c_str(), F_OK) == 0) std::this_thread::sleep_for(std::chrono::milliseconds(100));
  std::_Exit(EXIT_FAILURE);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: assetgen-runner JOB RESULTS\n";
    return 2;
  }
  std::thread(exitOnceRemoved, std::string(argv[1])).detach();
  at::set_num_threads(1);
  records::File results(argv[2]);
  results.write("hello", {{"protocol", kProtocol}, {"runtime", records::text(kRuntime)}});

  std::ifstream job(argv[1]);
  std::string line;
  if (!std::getline(job, line) || line != "assetgen-job " + kProtocol) return 2;
  Session session(results);
  while (std::getline(job, line)) session.follow(parseRow(line));
  return 0;
}
