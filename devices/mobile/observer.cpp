// Linked into the runner, it appends `CALLER CALLEE` to the file in ASSETGEN_CALLS for each new pair of operators.
#include <ATen/record_function.h>

#include <cstdlib>
#include <fstream>
#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace {

// Stands for the caller of what loading a file, or passing values to a method, calls.
const char* const kBase = "__BASE__";

thread_local std::vector<std::string> running;

void note(const std::string& caller, const std::string& callee) {
  static std::mutex mutex;
  static std::set<std::string> seen;
  static std::ofstream file(std::getenv("ASSETGEN_CALLS"), std::ios::app);
  const std::lock_guard<std::mutex> lock(mutex);
  const std::string line = caller + ' ' + callee;
  if (seen.insert(line).second) file << line << std::endl;  // flushed, since the next call may crash
}

std::unique_ptr<at::ObserverContext> enter(const at::RecordFunction& call) {
  if (call.scope() == at::RecordScope::FUNCTION) note(running.empty() ? kBase : running.back(), call.name());
  running.emplace_back(call.name());
  return nullptr;
}

void leave(const at::RecordFunction&, at::ObserverContext*) { running.pop_back(); }

// The interpreter's scope covers its own operators too, such as `aten::tensor`, which the dispatcher never sees.
const auto kHandle = at::addGlobalCallback(
    at::RecordFunctionCallback(enter, leave).scopes({at::RecordScope::FUNCTION, at::RecordScope::LITE_INTERPRETER}));

}  // namespace
