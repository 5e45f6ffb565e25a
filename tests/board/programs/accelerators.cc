// Stands in for the parts of the vendor's TFLite archive that Debian's build lacks: the XNNPACK,
// GPU and NNAPI delegates, behind their real headers. It is an external delegate too.
//
// Each is a real TFLite delegate. It computes its first inference with the CPU's kernels, so its
// outputs are true; after that it sleeps, and logs its work for the stand-in Power Module.
// The files in $XIYOLO_SYSTEM_ROOT/stand-in/ say how each misbehaves.

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <string>
#include <vector>

#include "tensorflow/lite/builtin_ops.h"
#include "tensorflow/lite/delegates/gpu/delegate.h"
#include "tensorflow/lite/delegates/nnapi/nnapi_delegate.h"
#include "tensorflow/lite/delegates/xnnpack/xnnpack_delegate.h"
#include "tensorflow/lite/nnapi/nnapi_util.h"

namespace {

constexpr int kWorkMs = 20;
std::string behaviour;
bool integers_only = false;
std::map<int, std::pair<TfLiteNode, TfLiteRegistration>> originals;

std::string Path(const std::string& name) {
  const char* root = getenv("XIYOLO_SYSTEM_ROOT");
  return std::string(root ? root : "") + "/stand-in/" + name;
}

std::string Setting(const std::string& name) {
  std::string value;
  std::getline(std::ifstream(Path(name)), value);
  return value;
}

TfLiteIntArray* Array(const std::vector<int>& values) {
  auto* array = static_cast<TfLiteIntArray*>(malloc(sizeof(int) * (values.size() + 1)));
  array->size = values.size();
  std::copy(values.begin(), values.end(), array->data);
  return array;
}

struct Partition {
  std::vector<int> nodes;
  bool computed = false;
};

TfLiteStatus PreparePartition(TfLiteContext* context, TfLiteNode* node) {
  for (int index : static_cast<Partition*>(node->user_data)->nodes) {
    auto& [op, kernel] = originals[index];
    if (kernel.prepare) TF_LITE_ENSURE_STATUS(kernel.prepare(context, &op));
  }
  return kTfLiteOk;
}

// The runtime gives no memory to the tensors inside a partition.
void Allocate(TfLiteContext* context, const TfLiteIntArray* indices) {
  for (int i = 0; i < indices->size; ++i) {
    TfLiteTensor& tensor = context->tensors[indices->data[i]];
    if (!tensor.data.raw) tensor.data.data = calloc(tensor.bytes + 64, 1);
  }
}

TfLiteStatus InvokePartition(TfLiteContext* context, TfLiteNode* node) {
  static const void* first_partition = node->user_data;
  auto* partition = static_cast<Partition*>(node->user_data);
  if (partition->computed) {
    if (partition != first_partition) return kTfLiteOk;
    static const int work = open(Path("work").c_str(), O_WRONLY | O_APPEND);
    usleep(1000 * kWorkMs);
    return write(work, std::string(kWorkMs, '.').data(), kWorkMs) > 0 ? kTfLiteOk : kTfLiteError;
  }
  partition->computed = true;
  if (behaviour == "crashes") abort();
  for (int index : partition->nodes) {
    auto& [op, kernel] = originals[index];
    Allocate(context, op.outputs);
    Allocate(context, op.temporaries);
    TF_LITE_ENSURE_STATUS(kernel.invoke(context, &op));
  }
  for (int i = 0; behaviour == "nonsense" && i < node->outputs->size; ++i) {
    TfLiteTensor& output = context->tensors[node->outputs->data[i]];
    memset(output.data.raw, 0, output.bytes);
  }
  return kTfLiteOk;
}

bool Takes(TfLiteContext* context, const TfLiteNode& op, const TfLiteRegistration& kernel) {
  auto is_integer = [&](int tensor) { return context->tensors[tensor].type == kTfLiteInt8; };
  if (behaviour == "takes-nothing") return false;
  if (behaviour == "takes-reshapes" && !is_integer(op.inputs->data[0])) {
    return kernel.builtin_code == kTfLiteBuiltinReshape;
  }
  if (integers_only && behaviour != "takes-floats") {
    return is_integer(op.inputs->data[0]) && is_integer(op.outputs->data[0]);
  }
  return behaviour != "no-softmax" || kernel.builtin_code != kTfLiteBuiltinSoftmax;
}

TfLiteStatus Apply(TfLiteContext* context, TfLiteDelegate* delegate) {
  if (behaviour == "fails") {
    context->ReportError(context, "The driver could not compile the graph.");
    return kTfLiteError;
  }
  if (const size_t suffix = behaviour.find("-on-floats"); suffix != std::string::npos) {
    integers_only = std::any_of(context->tensors, context->tensors + context->tensors_size,
                                [](auto& tensor) { return tensor.type == kTfLiteInt8; });
    behaviour.resize(integers_only ? 0 : suffix);
  }
  TfLiteIntArray* plan;
  TF_LITE_ENSURE_STATUS(context->GetExecutionPlan(context, &plan));
  std::vector<int> taken;
  for (int index : std::vector<int>(plan->data, plan->data + plan->size)) {
    TfLiteNode* op;
    TfLiteRegistration* kernel;
    TF_LITE_ENSURE_STATUS(context->GetNodeAndRegistration(context, index, &op, &kernel));
    if (!Takes(context, *op, *kernel)) continue;
    taken.push_back(index);
    auto& original = originals[index];
    original.first = *op;
    op->temporaries = Array({});  // or the runtime would free them
    // An older runtime's struct is shorter, so only what every version has is copied.
    original.second.prepare = kernel->prepare;
    original.second.invoke = kernel->invoke;
  }
  TfLiteRegistration kernel{};
  kernel.init = [](TfLiteContext*, const char* buffer, size_t) -> void* {
    auto* nodes = reinterpret_cast<const TfLiteDelegateParams*>(buffer)->nodes_to_replace;
    return new Partition{{nodes->data, nodes->data + nodes->size}};
  };
  kernel.prepare = PreparePartition;
  kernel.invoke = InvokePartition;
  return context->ReplaceNodeSubsetsWithDelegateKernels(context, kernel, Array(taken), delegate);
}

TfLiteDelegate* Start(TfLiteDelegate* delegate, const std::string& name,
                      const std::string& options) {
  behaviour = Setting(name);
  std::ofstream(Path("started")) << name << " " << options;
  *delegate = {};
  delegate->Prepare = Apply;
  return delegate;
}

}  // namespace

const char* StandInVersion() asm("TfLiteVersion");
const char* StandInVersion() { return strdup(Setting("version").c_str()); }

TfLiteXNNPackDelegateOptions TfLiteXNNPackDelegateOptionsDefault() { return {}; }

TfLiteDelegate* TfLiteXNNPackDelegateCreate(const TfLiteXNNPackDelegateOptions* options) {
  return Start(new TfLiteDelegate, "xnnpack", "threads=" + std::to_string(options->num_threads));
}

TfLiteGpuDelegateOptionsV2 TfLiteGpuDelegateOptionsV2Default() { return {}; }

TfLiteDelegate* TfLiteGpuDelegateV2Create(const TfLiteGpuDelegateOptionsV2* options) {
  const bool sustained =
      options->inference_preference == TFLITE_GPU_INFERENCE_PREFERENCE_SUSTAINED_SPEED;
  const bool fp16 = options->inference_priority1 == TFLITE_GPU_INFERENCE_PRIORITY_MIN_LATENCY;
  return Start(new TfLiteDelegate, "gpu", sustained && fp16 ? "sustained fp16" : "default");
}

tflite::StatefulNnApiDelegate::Data::Data(const NnApi* library) : nnapi(library) {}
tflite::StatefulNnApiDelegate::Data::~Data() {}

tflite::StatefulNnApiDelegate::StatefulNnApiDelegate(Options options) : delegate_data_(nullptr) {
  integers_only = true;
  Start(this, "npu", options.accelerator_name);
}

std::vector<const char*> tflite::nnapi::GetDeviceNamesList() {
  if (Setting("npu") == "absent") return {};
  return {"libunifiedhal-driver.so0", "libunifiedhal-driver.so2", "nnapi-reference"};
}

extern "C" TfLiteDelegate* tflite_plugin_create_delegate(const char* const* keys,
                                                         const char* const* values, size_t count,
                                                         void (*)(const char*)) {
  TfLiteDelegate* delegate = Start(new TfLiteDelegate, "external", "");
  if (count && !strcmp(keys[0], "behaviour")) behaviour = values[0];
  return delegate;
}

extern "C" void tflite_plugin_destroy_delegate(TfLiteDelegate*) {}
