#include "torch/generator.h"

#include <ATen/EmptyTensor.h>

#include <map>

#include "torch/graph.h"

namespace metalops {
namespace {

// As on CUDA, where callers of set_offset count in 32-bit words.
constexpr uint64_t kOffsetStep = 4;

class PhiloxGenerator final : public c10::GeneratorImpl {
 public:
  PhiloxGenerator(c10::DeviceIndex index, Philox::State state)
      : GeneratorImpl({c10::kPrivateUse1, index}, c10::DispatchKeySet(c10::DispatchKey::PrivateUse1)),
        state_(state) {}

  static c10::DeviceType device_type() { return c10::kPrivateUse1; }

  Philox::State advance(uint64_t distance) {
    const std::lock_guard lock(mutex_);
    return {state_.seed, std::exchange(state_.offset, state_.offset + distance)};
  }

  void set_current_seed(uint64_t seed) override { state_ = {seed, 0}; }
  uint64_t current_seed() const override { return state_.seed; }
  void set_offset(uint64_t offset) override { state_.offset = offset; }
  uint64_t get_offset() const override { return state_.offset; }

  uint64_t seed() override {
    set_current_seed(c10::detail::getNonDeterministicRandom());
    return state_.seed;
  }

  void set_state(const c10::TensorImpl& state) override {
    at::detail::check_rng_state(state);
    TORCH_CHECK(state.numel() == sizeof(state_), "RNG state is wrong size: expected ", sizeof(state_),
                " bytes, but got ", state.numel());
    std::memcpy(&state_, state.data(), sizeof(state_));
  }

  c10::intrusive_ptr<c10::TensorImpl> get_state() const override {
    const at::TensorBase state = at::detail::empty_cpu({int64_t{sizeof(state_)}}, c10::kByte);
    std::memcpy(state.mutable_data_ptr(), &state_, sizeof(state_));
    return state.getIntrusivePtr();
  }

 private:
  PhiloxGenerator* clone_impl() const override { return new PhiloxGenerator(device_.index(), state_); }

  Philox::State state_;
};

// Made on demand, since counting the devices would load the driver.
struct Defaults {
  std::mutex mutex;
  std::map<c10::DeviceIndex, at::Generator> generators;
  std::optional<uint64_t> seed;
};

// Never destroyed: Python may hold a generator until it exits.
Defaults& defaults() {
  static auto* instance = new Defaults;
  return *instance;
}

}  // namespace

at::Generator new_generator(c10::DeviceIndex index) {
  return at::make_generator<PhiloxGenerator>(index < 0 ? current_device_index() : index,
                                             Philox::State{c10::default_rng_seed_val, 0});
}

const at::Generator& default_generator(c10::DeviceIndex index) {
  if (index < 0) index = current_device_index();
  Defaults& all = defaults();
  const std::lock_guard lock(all.mutex);
  at::Generator& generator = all.generators[index];
  if (!generator.defined()) {
    generator = new_generator(index);
    generator.set_current_seed(all.seed ? *all.seed : c10::detail::getNonDeterministicRandom());
  }
  return generator;
}

void seed_default_generators(uint64_t seed) {
  Defaults& all = defaults();
  const std::lock_guard lock(all.mutex);
  all.seed = seed;
  for (auto& [index, generator] : all.generators) {
    const std::lock_guard in_use(generator.mutex());
    generator.set_current_seed(seed);
  }
}

Philox::State advance(const at::Generator& generator, uint64_t distance) {
  return at::check_generator<PhiloxGenerator>(generator)->advance(distance);
}

Philox Philox::next(const std::optional<at::Generator>& generator) {
  const at::Generator& source = generator && generator->defined() ? *generator : default_generator(-1);
  const State state = advance(source, kOffsetStep);
  Graph* graph = Graph::capturing();
  return graph ? graph->defer_draw(source, state) : Philox{state};
}

}  // namespace metalops
