// Carries values between PyTorch's Java classes and the interpreter, within the limits of the real JNI layer.
#pragma once

#include <ATen/core/ivalue.h>
#include <ATen/ops/from_blob.h>
#include <ATen/core/jit_type.h>
#include <jni.h>

#include <cstring>
#include <stdexcept>

#define IVALUE "Lorg/pytorch/IValue;"
#define TENSOR "Lorg/pytorch/Tensor;"

struct JavaThrew {};

class Bridge {
 public:
  explicit Bridge(JNIEnv* java) : java_(java) {}

  template <typename... Arguments>
  jobject call(const char* owner, const char* name, const char* signature, Arguments... arguments) {
    jclass type = checked(java_->FindClass(owner));
    return checked(java_->CallStaticObjectMethod(type, checked(java_->GetStaticMethodID(type, name, signature)), arguments...));
  }

  template <typename... Arguments>
  jobject ask(jobject target, const char* name, const char* signature, Arguments... arguments) {
    return checked(java_->CallObjectMethod(target, method(target, name, signature), arguments...));
  }

  jobject make(const char* owner) {
    jclass type = checked(java_->FindClass(owner));
    return checked(java_->NewObject(type, java_->GetMethodID(type, "<init>", "()V")));
  }

  jfieldID field(jobject target, const char* name, const char* type) {
    return checked(java_->GetFieldID(java_->GetObjectClass(target), name, type));
  }

  // JNI's own functions for text use a variant of UTF-8.
  std::string text(jobject string) {
    auto bytes = static_cast<jbyteArray>(ask(string, "getBytes", "(Ljava/lang/String;)[B", java_->NewStringUTF("UTF-8")));
    std::string result(java_->GetArrayLength(bytes), '\0');
    java_->GetByteArrayRegion(bytes, 0, result.size(), reinterpret_cast<jbyte*>(result.data()));
    return result;
  }

  jobject string(const std::string& text) {
    jbyteArray bytes = java_->NewByteArray(text.size());
    java_->SetByteArrayRegion(bytes, 0, text.size(), reinterpret_cast<const jbyte*>(text.data()));
    jclass type = java_->FindClass("java/lang/String");
    return java_->NewObject(type, java_->GetMethodID(type, "<init>", "([BLjava/lang/String;)V"), bytes, java_->NewStringUTF("UTF-8"));
  }

  std::vector<c10::IValue> fromJavaArray(jobject array) {
    auto items = static_cast<jobjectArray>(array);
    std::vector<c10::IValue> values;
    for (jsize i = 0; i < java_->GetArrayLength(items); ++i) values.push_back(fromJava(java_->GetObjectArrayElement(items, i)));
    return values;
  }

  jobject toJava(const c10::IValue& value) {
    if (value.isNone()) return wrap("optionalNull", "()" IVALUE);
    if (value.isBool()) return wrap("from", "(Z)" IVALUE, jboolean{value.toBool()});
    if (value.isInt()) return wrap("from", "(J)" IVALUE, jlong{value.toInt()});
    if (value.isDouble()) return wrap("from", "(D)" IVALUE, value.toDouble());
    if (value.isString()) return wrap("from", "(Ljava/lang/String;)" IVALUE, string(value.toStringRef()));
    if (value.isTensor()) return wrap("from", "(" TENSOR ")" IVALUE, toJavaTensor(value.toTensor()));
    if (value.isTuple()) return wrap("tupleFrom", "([" IVALUE ")" IVALUE, toJavaArray(value.toTupleRef().elements()));
    if (value.isBoolList()) {
      return wrap("listFrom", "([Z)" IVALUE, numbers<jboolean>(value.toBoolList(), &JNIEnv::NewBooleanArray));
    }
    if (value.isIntList()) return wrap("listFrom", "([J)" IVALUE, numbers<jlong>(value.toIntList(), &JNIEnv::NewLongArray));
    if (value.isDoubleList()) {
      return wrap("listFrom", "([D)" IVALUE, numbers<jdouble>(value.toDoubleList(), &JNIEnv::NewDoubleArray));
    }
    if (value.isTensorList()) {
      const std::vector<at::Tensor> tensors = value.toTensorVector();
      jobjectArray array = java_->NewObjectArray(tensors.size(), java_->FindClass("org/pytorch/Tensor"), nullptr);
      for (size_t i = 0; i < tensors.size(); ++i) java_->SetObjectArrayElement(array, i, toJavaTensor(tensors[i]));
      return wrap("listFrom", "([" TENSOR ")" IVALUE, array);
    }
    if (value.isList()) return wrap("listFrom", "([" IVALUE ")" IVALUE, toJavaArray(value.toListRef()));
    if (value.isGenericDict()) return toJavaDict(value.toGenericDict());
    throw std::invalid_argument("A value of the kind " + value.tagKind() + " cannot cross to Java");
  }

 private:
  // By the codes of org.pytorch.DType and MemoryFormat, which start at 1.
  static constexpr at::ScalarType kDtypes[] = {at::kByte, at::kChar, at::kInt, at::kFloat, at::kLong, at::kDouble};
  static constexpr at::MemoryFormat kFormats[] = {
      at::MemoryFormat::Contiguous, at::MemoryFormat::ChannelsLast, at::MemoryFormat::ChannelsLast3d};

  template <typename Result>
  Result checked(Result result) {
    if (java_->ExceptionCheck()) throw JavaThrew{};
    return result;
  }

  jmethodID method(jobject target, const char* name, const char* signature) {
    return checked(java_->GetMethodID(java_->GetObjectClass(target), name, signature));
  }

  bool is(jobject value, const char* test) { return java_->CallBooleanMethod(value, method(value, test, "()Z")); }

  template <typename... Arguments>
  jobject wrap(const char* factory, const char* signature, Arguments... arguments) {
    return call("org/pytorch/IValue", factory, signature, arguments...);
  }

  template <typename Number, typename Items, typename Array>
  Array numbers(const Items& items, Array (JNIEnv::*allocate)(jsize)) {
    Array array = (java_->*allocate)(items.size());
    auto* slots = static_cast<Number*>(java_->GetPrimitiveArrayCritical(array, nullptr));
    for (size_t i = 0; i < items.size(); ++i) slots[i] = items[i];
    java_->ReleasePrimitiveArrayCritical(array, slots, 0);
    return array;
  }

  template <typename Items>
  jobject toJavaArray(const Items& items) {
    jobjectArray array = java_->NewObjectArray(items.size(), java_->FindClass("org/pytorch/IValue"), nullptr);
    for (size_t i = 0; i < items.size(); ++i) java_->SetObjectArrayElement(array, i, toJava(items[i]));
    return array;
  }

  jobject toJavaDict(const c10::impl::GenericDict& dict) {
    const bool byText = dict.keyType()->isSubtypeOf(*c10::StringType::get());
    if (!byText && !dict.keyType()->isSubtypeOf(*c10::IntType::get())) {
      throw std::invalid_argument("A dict with keys of " + dict.keyType()->str() + " cannot cross to Java");
    }
    jobject map = make("java/util/HashMap");
    for (const auto& entry : dict) {
      jobject key = byText ? string(entry.key().toStringRef())
                           : call("java/lang/Long", "valueOf", "(J)Ljava/lang/Long;", jlong{entry.key().toInt()});
      ask(map, "put", "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;", key, toJava(entry.value()));
    }
    return wrap(byText ? "dictStringKeyFrom" : "dictLongKeyFrom", "(Ljava/util/Map;)" IVALUE, map);
  }

  // Its data stays in memory order, as on a phone.
  jobject toJavaTensor(const at::Tensor& tensor) {
    const jint dtype = std::find(std::begin(kDtypes), std::end(kDtypes), tensor.scalar_type()) - kDtypes;
    if (dtype == std::size(kDtypes)) {
      throw std::invalid_argument(std::string("A tensor of ") + toString(tensor.scalar_type()) + " cannot cross to Java");
    }
    const jint format = tensor.is_contiguous(kFormats[1]) ? 1 : tensor.is_contiguous(kFormats[2]) ? 2 : 0;
    const at::Tensor dense = tensor.contiguous(kFormats[format]);
    jobject buffer = call("org/pytorch/Tensor", "allocateByteBuffer", "(I)Ljava/nio/ByteBuffer;", jint(dense.nbytes()));
    if (dense.nbytes()) std::memcpy(java_->GetDirectBufferAddress(buffer), dense.data_ptr(), dense.nbytes());
    return call("org/pytorch/Tensor", "nativeNewTensor", "(Ljava/nio/ByteBuffer;[JIILcom/facebook/jni/HybridData;)" TENSOR,
                buffer, numbers<jlong>(dense.sizes(), &JNIEnv::NewLongArray), dtype + 1, format + 1, jobject{});
  }

  // The tensor shares Java's buffer, as on a phone. The runner makes only contiguous ones.
  at::Tensor fromJavaTensor(jobject tensor) {
    auto sizes = static_cast<jlongArray>(ask(tensor, "shape", "()[J"));
    std::vector<jlong> shape(java_->GetArrayLength(sizes));
    java_->GetLongArrayRegion(sizes, 0, shape.size(), shape.data());
    void* data = java_->GetDirectBufferAddress(ask(tensor, "getRawDataBuffer", "()Ljava/nio/Buffer;"));
    return at::from_blob(data, shape, kDtypes[java_->CallIntMethod(tensor, method(tensor, "dtypeJniCode", "()I")) - 1]);
  }

  c10::IValue fromJava(jobject value) {
    if (is(value, "isNull")) return {};
    if (is(value, "isBool")) return is(value, "toBool");
    if (is(value, "isLong")) return int64_t{java_->CallLongMethod(value, method(value, "toLong", "()J"))};
    if (is(value, "isDouble")) return java_->CallDoubleMethod(value, method(value, "toDouble", "()D"));
    if (is(value, "isString")) return text(ask(value, "toStr", "()Ljava/lang/String;"));
    if (is(value, "isTensor")) return fromJavaTensor(ask(value, "toTensor", "()" TENSOR));
    if (is(value, "isTuple")) return c10::ivalue::Tuple::create(fromJavaArray(ask(value, "toTuple", "()[" IVALUE)));
    if (is(value, "isBoolList")) return fromNumbers<bool, jboolean>(ask(value, "toBoolList", "()[Z"));
    if (is(value, "isLongList")) return fromNumbers<int64_t, jlong>(ask(value, "toLongList", "()[J"));
    if (is(value, "isDoubleList")) return fromNumbers<double, jdouble>(ask(value, "toDoubleList", "()[D"));
    if (is(value, "isTensorList")) {
      auto array = static_cast<jobjectArray>(ask(value, "toTensorList", "()[" TENSOR));
      c10::List<at::Tensor> tensors;
      for (jsize i = 0; i < java_->GetArrayLength(array); ++i) tensors.push_back(fromJavaTensor(java_->GetObjectArrayElement(array, i)));
      return tensors;
    }
    if (is(value, "isDictStringKey")) return fromJavaDict(ask(value, "toDictStringKey", "()Ljava/util/Map;"), true);
    if (is(value, "isDictLongKey")) return fromJavaDict(ask(value, "toDictLongKey", "()Ljava/util/Map;"), false);
    const std::vector<c10::IValue> items = fromJavaArray(ask(value, "toList", "()[" IVALUE));
    c10::impl::GenericList list(typeOfFirst(items));
    for (const c10::IValue& item : items) list.push_back(item);
    return list;
  }

  // As on a phone, the first item sets a container's type, and an empty one holds tensors.
  static c10::TypePtr typeOfFirst(const std::vector<c10::IValue>& items) {
    return items.empty() ? c10::TensorType::get() : c10::unshapedType(items[0].type());
  }

  template <typename Number, typename JavaNumber>
  c10::List<Number> fromNumbers(jobject given) {
    auto array = static_cast<jarray>(given);
    const jsize count = java_->GetArrayLength(array);
    auto* slots = static_cast<JavaNumber*>(java_->GetPrimitiveArrayCritical(array, nullptr));
    c10::List<Number> list;
    for (jsize i = 0; i < count; ++i) list.push_back(slots[i]);
    java_->ReleasePrimitiveArrayCritical(array, slots, JNI_ABORT);
    return list;
  }

  c10::IValue fromJavaDict(jobject map, bool byText) {
    const auto all = [&](const char* part, const char* type) { return ask(ask(map, part, type), "toArray", "()[Ljava/lang/Object;"); };
    auto keys = static_cast<jobjectArray>(all("keySet", "()Ljava/util/Set;"));
    const std::vector<c10::IValue> values = fromJavaArray(all("values", "()Ljava/util/Collection;"));
    c10::impl::GenericDict dict(byText ? c10::TypePtr(c10::StringType::get()) : c10::IntType::get(), typeOfFirst(values));
    for (size_t i = 0; i < values.size(); ++i) {
      jobject key = java_->GetObjectArrayElement(keys, i);
      dict.insert(byText ? c10::IValue(text(key)) : int64_t{java_->CallLongMethod(key, method(key, "longValue", "()J"))}, values[i]);
    }
    return dict;
  }

  JNIEnv* java_;
};
