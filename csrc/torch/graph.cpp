#include "torch/graph.h"

#include <ATen/autocast_mode.h>
#include <c10/core/AutogradState.h>

namespace metalops {

Graph::~Graph() {
  if (!work_) return;
  // A forked child has no driver to give anything back to.
  if (is_in_bad_fork()) {
    std::ignore = work_.release();
    return;
  }
  if (capturing_) stop_capturing();
  try {
    device_->stream.wait(last_replay_);
  } catch (const gpu::Error&) {
    // A lost device runs nothing, and its next use reports the loss.
  }
  work_.reset();
  for (const Draws& draws : draws_) device_->allocator.free(draws.origin);
  device_->allocator.release(pool_, held_);
}

Allocator::Pool Graph::new_pool() {
  static std::atomic<Allocator::Pool> made = 0;
  return ++made;
}

void Graph::begin_capture(Allocator::Pool pool) {
  TORCH_INTERNAL_ASSERT(!work_);
  TORCH_CHECK_VALUE(pool != 0, "metalops: a graph's pool must come from Graph.pool()");
  device_ = &device();
  auto work = std::make_unique<Work>(*this, *device_);
  device_->stream.begin_capture(*work);
  device_->allocator.begin_capture(pool);
  work_ = std::move(work);
  pool_ = pool;
  capturing_ = true;
  // So that a backward pass runs on this thread, and is captured too.
  c10::AutogradState& autograd = c10::AutogradState::get_tls_state();
  autograd_used_threads_ = autograd.get_multithreading_enabled();
  autograd.set_multithreading_enabled(false);
}

void Graph::end_capture() {
  TORCH_CHECK(capturing_, "metalops: this graph is not being captured");
  TORCH_CHECK(work_->is_on_this_thread(), "metalops: a capture must end on the thread that began it");
  stop_capturing();
}

void Graph::stop_capturing() {
  capturing_ = false;
  held_ = device_->allocator.end_capture(work_->touched());
  device_->stream.end_capture();
  if (work_->is_on_this_thread()) {
    c10::AutogradState::get_tls_state().set_multithreading_enabled(autograd_used_threads_);
    // The weights that it cast during the capture have no values yet.
    at::autocast::clear_cache();
  }
  // Nothing has been drawn yet, so the generators go back.
  for (Draws& draws : draws_) {
    const Philox::State now = advance(draws.generator, 0);
    if (now.seed == draws.start.seed) advance(draws.generator, draws.start.offset - now.offset);
  }
}

void Graph::replay() {
  const std::lock_guard lock(replaying_);
  TORCH_CHECK(work_ && !capturing_, "metalops: a graph must be captured before it is replayed");
  Stream& stream = device(device_->index).stream;  // raises in a forked child
  TORCH_CHECK(!stream.capture(), "metalops: cannot replay a graph while a graph is being captured");
  for (const Draws& draws : draws_) {
    const Philox::State state = advance(draws.generator, draws.distance);
    stream.upload(device_->allocator.locate(draws.origin->address), &state, sizeof(state));
  }
  last_replay_ = stream.replay(*work_);
}

std::vector<gpu::Address> Graph::written_addresses() const {
  TORCH_INTERNAL_ASSERT(work_);
  std::vector<gpu::Address> addresses;
  for (const Access& access : work_->touched()) {
    if (access.writes) addresses.push_back(access.begin);
  }
  return addresses;
}

Graph* Graph::capturing() {
  Capture* capture = is_open() ? device().stream.capture() : nullptr;
  return capture ? &static_cast<Work*>(capture)->graph : nullptr;
}

Philox Graph::defer_draw(const at::Generator& generator, Philox::State state) {
  auto draws = std::ranges::find(draws_, generator, &Draws::generator);
  if (draws == draws_.end()) {
    // It is written before a replay starts, so it can't be pool memory that an earlier kernel has used.
    draws = draws_.insert(draws, {generator, state, device_->allocator.allocate(sizeof(state), 0)});
  }
  TORCH_CHECK(state.seed == draws->start.seed && state.offset >= draws->start.offset,
              "metalops: cannot seed a generator while a graph that draws from it is being captured");
  draws->distance = std::max(draws->distance, advance(generator, 0).offset - draws->start.offset);
  return {{0, state.offset - draws->start.offset}, draws->origin->address};
}

}  // namespace metalops
