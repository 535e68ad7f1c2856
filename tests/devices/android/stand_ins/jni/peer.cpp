// The native methods of PyTorch's Java classes and of fbjni's, over a real lite build.
#include <ATen/Parallel.h>
#include <ATen/core/LegacyTypeDispatch.h>
#include <signal.h>
#include <sys/resource.h>
#include <torch/csrc/jit/mobile/import.h>
#include <torch/csrc/jit/mobile/module.h>

#include <iostream>

#include "values.h"

namespace {

using torch::jit::mobile::Module;

thread_local bool isInTorch = false;
struct sigaction javasHandler;

// The JVM would turn a model's crash into an abort. On a phone it keeps its signal.
void onSegmentationFault(int number, siginfo_t* details, void* context) {
  if (!isInTorch) return javasHandler.sa_sigaction(number, details, context);
  const rlimit noCoreFile{0, 0};
  setrlimit(RLIMIT_CORE, &noCoreFile);
  signal(number, SIG_DFL);
}

struct InTorch {
  InTorch() { isInTorch = true; }
  ~InTorch() { isInTorch = false; }
  at::AutoDispatchBelowAutograd asTheRealLayerDoes;
};

template <typename Work>
jobject orThrow(JNIEnv* java, Work work) {
  Bridge bridge(java);
  std::string message;
  try {
    return work(bridge);
  } catch (const JavaThrew&) {
    return nullptr;
  } catch (const c10::Error& error) {
    message = error.what_without_backtrace();
  } catch (const std::exception& error) {
    message = error.what();
  }
  jclass type = java->FindClass("com/facebook/jni/CppException");
  jmethodID constructor = java->GetMethodID(type, "<init>", "(Ljava/lang/String;)V");
  java->Throw(static_cast<jthrowable>(java->NewObject(type, constructor, bridge.string(message))));
  return nullptr;
}

jobject destructorOf(JNIEnv* java, jobject hybrid) {
  return java->GetObjectField(hybrid, Bridge(java).field(hybrid, "mDestructor", "Lcom/facebook/jni/HybridData$Destructor;"));
}

jobject run(JNIEnv* java, jobject peer, const std::string& method, jobject arguments) {
  return orThrow(java, [&](Bridge& bridge) {
    jobject hybrid = java->GetObjectField(peer, bridge.field(peer, "mHybridData", "Lcom/facebook/jni/HybridData;"));
    jobject destructor = destructorOf(java, hybrid);
    auto* module = reinterpret_cast<Module*>(java->GetLongField(destructor, bridge.field(destructor, "mNativePointer", "J")));
    const std::vector<c10::IValue> values = bridge.fromJavaArray(arguments);
    const c10::IValue result = (InTorch(), module->get_method(method)(values));
    return bridge.toJava(result);
  });
}

}  // namespace

extern "C" {

JNIEXPORT jobject Java_org_pytorch_LiteNativePeer_initHybrid(JNIEnv* java, jclass, jobject path, jobject, jint) {
  static const int once = [] {
    struct sigaction ours {};
    ours.sa_sigaction = onSegmentationFault;
    ours.sa_flags = SA_SIGINFO;
    return sigaction(SIGSEGV, &ours, &javasHandler);
  }();
  return orThrow(java, [&](Bridge& bridge) {
    const std::string file = bridge.text(path);
    auto* module = new Module((InTorch(), torch::jit::_load_for_mobile(file)));
    jobject hybrid = bridge.make("com/facebook/jni/HybridData"), destructor = destructorOf(java, hybrid);
    java->SetLongField(destructor, bridge.field(destructor, "mNativePointer", "J"), reinterpret_cast<jlong>(module));
    return hybrid;
  });
}

JNIEXPORT jobject Java_org_pytorch_LiteNativePeer_forward(JNIEnv* java, jobject peer, jobject arguments) {
  return run(java, peer, "forward", arguments);
}

JNIEXPORT jobject Java_org_pytorch_LiteNativePeer_runMethod(JNIEnv* java, jobject peer, jobject name, jobject arguments) {
  return run(java, peer, Bridge(java).text(name), arguments);
}

JNIEXPORT void Java_org_pytorch_PyTorchAndroid_nativeSetNumThreads(JNIEnv*, jclass, jint count) {
  at::set_num_threads(count);
  std::cerr << "stand-in threads: " << count << '\n';
}

JNIEXPORT void Java_com_facebook_jni_HybridData_00024Destructor_deleteNative(JNIEnv*, jclass, jlong module) {
  delete reinterpret_cast<Module*>(module);
}
}
