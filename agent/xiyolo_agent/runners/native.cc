// The native runner's program. protocol.py describes what it reads and prints, and native.py
// builds it, with at most one of WITH_XNNPACK, WITH_GPU and WITH_NNAPI.
// It keeps to what g++ 7.5 and TensorFlow Lite 2.8 have.

#include <dlfcn.h>
#include <time.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <iostream>
#include <map>
#include <memory>
#include <numeric>
#include <sstream>
#include <string>
#include <type_traits>
#include <vector>

#include "tensorflow/lite/interpreter.h"
#include "tensorflow/lite/kernels/register.h"
#include "tensorflow/lite/model.h"
#if defined(WITH_XNNPACK)
#include "tensorflow/lite/delegates/xnnpack/xnnpack_delegate.h"
#elif defined(WITH_GPU)
#include "tensorflow/lite/delegates/gpu/delegate.h"
#elif defined(WITH_NNAPI)
#include "tensorflow/lite/delegates/nnapi/nnapi_delegate.h"
#include "tensorflow/lite/nnapi/nnapi_util.h"
#endif

extern "C" const char* TfLiteVersion(void);

namespace {

constexpr size_t kMostOutputValues = 4096;
constexpr size_t kMostLatencies = 200;

using Arguments = std::multimap<std::string, std::string>;

FILE* replies;

// Keeps what the runtime says is wrong, such as the op that it does not know.
struct : tflite::ErrorReporter {
  std::string text;
  int Report(const char* format, va_list values) override {
    char line[1024];
    vsnprintf(line, sizeof line, format, values);
    text += std::string(line) + " ";
    return 0;
  }
} complaints;

std::string Quoted(const std::string& text) {
  std::string quoted = "\"";
  for (unsigned char letter : text) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter < ' ' ? ' ' : letter;
  }
  return quoted + '"';
}

std::string Number(double value) {
  char text[32];
  snprintf(text, sizeof text, "%.15g", value);
  return std::isfinite(value) ? text : "null";
}

std::string List(const std::vector<std::string>& items) {
  std::string list;
  for (const std::string& item : items) list += (list.empty() ? "" : ",") + item;
  return "[" + list + "]";
}

void Reply(const std::string& members) {
  fprintf(replies, "{%s}\n", members.c_str());
  fflush(replies);
}

[[noreturn]] void Fail(const std::string& cause) {
  Reply("\"error\":" + Quoted(complaints.text + cause));
  _exit(1);
}

std::string Argument(const Arguments& arguments, const std::string& name) {
  auto found = arguments.find(name);
  return found == arguments.end() ? "" : found->second;
}

TfLiteDelegate* ExternalDelegate(const Arguments& arguments) {
  void* library = dlopen(Argument(arguments, "--external").c_str(), RTLD_NOW);
  void* create = library ? dlsym(library, "tflite_plugin_create_delegate") : nullptr;
  if (!create) Fail(dlerror());
  std::vector<const char*> keys, values;
  for (const auto& argument : arguments) {
    if (argument.first != "--option") continue;
    size_t equals = argument.second.find('=');
    keys.push_back(strdup(argument.second.substr(0, equals).c_str()));
    values.push_back(argument.second.c_str() + equals + 1);
  }
  using Create = TfLiteDelegate* (*)(const char**, const char**, size_t, void (*)(const char*));
  TfLiteDelegate* delegate = reinterpret_cast<Create>(create)(
      keys.data(), values.data(), keys.size(),
      [](const char* text) { complaints.text += std::string(text) + " "; });
  if (!delegate) Fail("The external delegate did not start.");
  return delegate;
}

// The options are those of the vendor's own server, so that a result holds for it too.
TfLiteDelegate* ChosenDelegate(const Arguments& arguments) {
  if (arguments.count("--external")) return ExternalDelegate(arguments);
#if defined(WITH_XNNPACK)
  TfLiteXNNPackDelegateOptions options = TfLiteXNNPackDelegateOptionsDefault();
  options.num_threads = std::stoi(Argument(arguments, "--threads"));
  return TfLiteXNNPackDelegateCreate(&options);
#elif defined(WITH_GPU)
  TfLiteGpuDelegateOptionsV2 options = TfLiteGpuDelegateOptionsV2Default();
  options.inference_preference = TFLITE_GPU_INFERENCE_PREFERENCE_SUSTAINED_SPEED;
  options.inference_priority1 = TFLITE_GPU_INFERENCE_PRIORITY_MIN_LATENCY;  // allows FP16 maths
  return TfLiteGpuDelegateV2Create(&options);
#elif defined(WITH_NNAPI)
  const std::string device = Argument(arguments, "--accelerator");
  tflite::StatefulNnApiDelegate::Options options;
  options.accelerator_name = device.c_str();
  options.execution_preference = tflite::StatefulNnApiDelegate::Options::kSustainedSpeed;
  options.execution_priority = ANEURALNETWORKS_PRIORITY_HIGH;
  options.allow_fp16 = true;
  options.use_burst_computation = true;
  options.max_number_delegated_partitions = 0;
  return new tflite::StatefulNnApiDelegate(options);
#else
  return nullptr;
#endif
}

// The ops that no delegate has taken, less those that only widen FP16 weights.
std::vector<std::string> CpuOps(const tflite::Interpreter& interpreter) {
  std::vector<std::string> names;
  for (int index : interpreter.execution_plan()) {
    const TfLiteNode& node = interpreter.node_and_registration(index)->first;
    const TfLiteRegistration& kernel = interpreter.node_and_registration(index)->second;
    const auto code = static_cast<tflite::BuiltinOperator>(kernel.builtin_code);
    if (node.delegate || (code == tflite::BuiltinOperator_DEQUANTIZE &&
                          interpreter.tensor(node.inputs->data[0])->type == kTfLiteFloat16)) {
      continue;
    }
    const bool custom = code == tflite::BuiltinOperator_CUSTOM && kernel.custom_name;
    names.push_back(Quoted(custom ? kernel.custom_name : tflite::EnumNameBuiltinOperator(code)));
  }
  return names;
}

template <typename Action>
void WithValues(TfLiteTensor* tensor, Action act) {
  auto as = [&](auto* values) { act(values, tensor->bytes / sizeof *values); };
  switch (tensor->type) {
    case kTfLiteFloat32: return as(tensor->data.f);
    case kTfLiteUInt8: return as(tensor->data.uint8);
    case kTfLiteInt8: return as(tensor->data.int8);
    case kTfLiteInt16: return as(tensor->data.i16);
    case kTfLiteInt32: return as(tensor->data.i32);
    case kTfLiteInt64: return as(tensor->data.i64);
    case kTfLiteBool: return as(tensor->data.b);
    default: Fail(std::string("It has an input or output of ") + TfLiteTypeGetName(tensor->type));
  }
}

// These two must match noise_input and sample_of in python_model.py.
void FillWithNoise(TfLiteTensor* tensor) {
  WithValues(tensor, [](auto* values, size_t count) {
    using Value = std::remove_pointer_t<decltype(values)>;
    const bool narrow = sizeof(Value) <= 2 && !std::is_same<Value, bool>::value;
    for (size_t index = 0; index < count; ++index) {
      const uint32_t mixed = static_cast<uint32_t>(index + 1) * 2654435761u;
      const uint32_t noise = ((mixed ^ mixed >> 15) * 2246822519u) >> 24;
      values[index] = std::is_floating_point<Value>::value ? static_cast<Value>(noise / 255.0f)
                                                           : static_cast<Value>(narrow ? noise : 0);
    }
  });
}

template <typename Value>
std::string Sample(const Value* values, size_t count, size_t most) {
  std::vector<std::string> sample;
  for (size_t index = 0; index < count; index += (count + most - 1) / most) {
    sample.push_back(Number(values[index]));
  }
  return List(sample);
}

double Now() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec + now.tv_nsec / 1e9;
}

void SleepUntil(double time_s) {
  const timespec wake{static_cast<time_t>(time_s), static_cast<long>(std::fmod(time_s, 1) * 1e9)};
  while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &wake, nullptr) == EINTR) {
  }
}

void Infer(tflite::Interpreter& interpreter) {
  if (interpreter.Invoke() != kTfLiteOk) Fail("An inference failed.");
}

void RunBlock(tflite::Interpreter& interpreter, const std::string& command) {
  std::istringstream numbers(command);
  double seconds = 0;
  numbers >> seconds;
  std::vector<double> offsets_s, latencies_ms;
  for (double offset_s; numbers >> offset_s;) offsets_s.push_back(offset_s);

  const double start_s = Now(), deadline_s = start_s + seconds;
  double now_s = start_s;
  do {  // a model too slow for the pace drops the other frames
    if (!offsets_s.empty()) SleepUntil(start_s + offsets_s[latencies_ms.size()]);
    const double before_s = Now();
    Infer(interpreter);
    now_s = Now();
    latencies_ms.push_back(1000 * (now_s - before_s));
  } while (now_s < deadline_s && latencies_ms.size() != offsets_s.size());
  SleepUntil(deadline_s);

  const size_t count = latencies_ms.size();
  const double total_ms = std::accumulate(latencies_ms.begin(), latencies_ms.end(), 0.0);
  for (double& latency_ms : latencies_ms) latency_ms = std::round(latency_ms * 1e4) / 1e4;
  Reply("\"start_s\":" + Number(start_s) + ",\"end_s\":" + Number(std::max(now_s, deadline_s)) +
        ",\"inferences\":" + Number(count) + ",\"latency_ms\":" + Number(total_ms / count) +
        ",\"latencies_ms\":" + Sample(latencies_ms.data(), count, kMostLatencies));
}

void DescribeRuntime() {
  std::vector<std::string> devices;
#if defined(WITH_NNAPI)
  for (const char* name : tflite::nnapi::GetDeviceNamesList()) devices.push_back(Quoted(name));
#endif
  Reply("\"version\":" + Quoted(TfLiteVersion()) + ",\"nnapi_devices\":" + List(devices));
}

}  // namespace

int main(int count, char** words) {
  // Runtimes print on stdout, so replies get a descriptor of their own.
  replies = fdopen(dup(STDOUT_FILENO), "w");
  dup2(STDERR_FILENO, STDOUT_FILENO);
  Arguments arguments;
  for (int index = 1; index + 1 < count; index += 2) {
    arguments.emplace(words[index], words[index + 1]);
  }
  if (arguments.empty()) {
    DescribeRuntime();
    _exit(0);  // a driver may hang or crash in its own clean-up
  }

  const std::string path = Argument(arguments, "--model");
  const int threads = std::stoi(Argument(arguments, "--threads"));
  auto model = tflite::FlatBufferModel::VerifyAndBuildFromFile(path.c_str(), nullptr, &complaints);
  tflite::ops::builtin::BuiltinOpResolver resolver;
  std::unique_ptr<tflite::Interpreter> interpreter;
  if (model) tflite::InterpreterBuilder(*model, resolver)(&interpreter, threads);
  if (!interpreter) Fail("It did not load.");

  // Counted before AllocateTensors, which may hand what is left to the default CPU delegate.
  const size_t total_ops = CpuOps(*interpreter).size();
  TfLiteDelegate* delegate = ChosenDelegate(arguments);
  if (delegate && interpreter->ModifyGraphWithDelegate(delegate) != kTfLiteOk) {
    Fail("The delegate could not be applied.");
  }
  const std::vector<std::string> cpu_ops = CpuOps(*interpreter);
  if (interpreter->AllocateTensors() != kTfLiteOk) Fail("Its tensors could not be allocated.");
  complaints.text.clear();

  for (int index : interpreter->inputs()) FillWithNoise(interpreter->tensor(index));
  Infer(*interpreter);
  std::vector<std::string> outputs;
  for (int index : interpreter->outputs()) {
    WithValues(interpreter->tensor(index), [&](auto* values, size_t size) {
      outputs.push_back(Sample(values, size, kMostOutputValues));
    });
  }
  Reply("\"total_ops\":" + Number(total_ops) + ",\"cpu_ops\":" + Number(cpu_ops.size()) +
        ",\"refused_ops\":" + List(cpu_ops) + ",\"outputs\":" + List(outputs));
  for (std::string command; std::getline(std::cin, command);) RunBlock(*interpreter, command);
  _exit(0);
}
