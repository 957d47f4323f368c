#include "families/platform/render/renderer.hpp"

#include <algorithm>
#include <ranges>

#include "base/guarded.hpp"
#include "base/thread.hpp"
#include "kube/client.hpp"

namespace trimtab::platform {
namespace {

constexpr std::size_t max_batch_bytes = mebibyte;
/// Starting cue costs as much as rendering thirty instances, so while orders keep coming, they are gathered this long.
constexpr Duration gathering_time = 400ms;

Result<Json> unpacked(const PackedText& packed) { return parse_json(packed.text(), kube::max_stored_nesting); }

}  // namespace

namespace {

runtime::Counter renders_counter(runtime::Metrics& metrics, const char* result) {
  return metrics.counter("trimtab_platform_renders_total", "Instances rendered.", {{"result", result}});
}

}  // namespace

void Renderer::start(runtime::Metrics& metrics) {
  for (const char* result : {"success", "error"}) renders_counter(metrics, result).add(0);
  const std::scoped_lock lock(mutex_);
  metrics_ = &metrics;
  std::ignore = staff();
}

Result<> Renderer::staff() {
  const int quick = lanes_.width(Lane::Quick);
  while (metrics_ != nullptr && std::ssize(threads_) < quick + lanes_.width(Lane::Slow)) {
    const Lane lane = std::ssize(threads_) < quick ? Lane::Quick : Lane::Slow;
    TRY(std::jthread thread, start_thread([this, lane, &metrics = *metrics_](const std::stop_token& stop) {
          while (const auto batch = take(lane, stop)) run(*batch, metrics, stop);
        }));
    threads_.push_back(std::move(thread));
  }
  return {};
}

void Renderer::stop() {
  std::unique_lock lock(mutex_);
  metrics_ = nullptr;
  std::vector<std::jthread> threads = std::exchange(threads_, {});
  lock.unlock();
  for (std::jthread& thread : threads) thread.request_stop();
  threads.clear();
  lock.lock();
  jobs_.clear();
  waiting_.clear();
}

std::optional<Renderer::Answer> Renderer::render(const Order& order, const std::function<Result<Module>()>& load) {
  const std::string input = to_text(order.input);
  const auto job = std::make_shared<Job>(order.revision, PackedText(), order.finished);
  job->basis = std::hash<Json>()({at(order.input, "metadata"), at(order.input, "spec"), at(order.input, "instance")});
  const auto fill = [&](Job& open) {
    open.input = input_packer_.pack(input);
    open.context = input_packer_.pack(to_text(order.context));
  };
  const auto output_of = [](const Result<PackedText>& answer) { return answer ? unpacked(*answer) : answer.error(); };
  std::optional<Answer> earlier;
  std::unique_lock lock(mutex_);
  if (const Result<> staffed = staff(); !staffed) return Answer{staffed.error()};
  if (const auto known = jobs_.find(order.instance); known != jobs_.end()) {
    Job& last = *known->second;
    const bool is_same = last.revision == order.revision && last.input.text() == input;
    if (is_same || (last.revision == order.revision && last.basis == job->basis)) {
      if (!last.is_started) fill(last);
      if (!last.answer) return std::nullopt;
      const bool was_given = std::exchange(last.is_given, true);
      const PackedText context = std::exchange(last.context, {});
      if (is_same && clock_() < last.expires) return Answer{output_of(*last.answer), order.context};
      if (!is_same && !was_given) earlier.emplace(output_of(*last.answer), unpacked(context).value_or(Json()));
      if (is_same) job->retries = last.retries;
    }
  }
  std::erase_if(modules_, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<const Module> module = modules_[order.revision].lock();
  if (!module) {
    lock.unlock();
    auto loaded = load();
    if (!loaded) return Answer{loaded.error()};
    module = std::make_shared<const Module>(*std::move(loaded));
    lock.lock();
    modules_[order.revision] = module;
  }
  fill(*job);
  enqueue(order, job, std::move(module), input.size());
  return earlier;
}

void Renderer::enqueue(const Order& order, const std::shared_ptr<Job>& job, std::shared_ptr<const Module> module,
                       std::size_t bytes) {
  jobs_[order.instance] = job;
  if (job->retries.failures > 0) {
    try_again({order.revision, std::move(module)}, {&job, 1}, Lane::Slow);
  } else {
    Batch& batch = open_batch(order, std::move(module));
    batch.jobs.push_back(job);
    batch.bytes += bytes;
    if (is_full(batch)) batch.due = std::min(batch.due, now());
  }
  changed_.notify_all();
}

void Renderer::forget(const std::string& instance) {
  const std::scoped_lock lock(mutex_);
  jobs_.erase(instance);
}

Renderer::Batch& Renderer::open_batch(const Order& order, std::shared_ptr<const Module> module) {
  const Trust trust = order.has_failed ? Trust::Failing : Trust::Fresh;
  const auto open = std::ranges::find_if(waiting_, [&](const Batch& batch) {
    return batch.revision == order.revision && batch.trust == trust && !is_full(batch);
  });
  if (open != waiting_.end()) return *open;
  const bool gathers = order.more_to_come || running_.contains({Lane::Quick, order.revision});
  return waiting_.emplace_back(Batch{.revision = order.revision,
                                     .module = std::move(module),
                                     .due = now() + (gathers ? gathering_time : 0ms),
                                     .trust = trust});
}

bool Renderer::is_full(const Batch& batch) const {
  return batch.jobs.size() >= batch_size_ || batch.bytes >= max_batch_bytes;
}

std::optional<Renderer::Batch> Renderer::take(Lane lane, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const auto due_of = [&](const Batch& batch) {
    return batch.lane != lane || running_.contains({lane, batch.revision}) ? Instant::max() : batch.due;
  };
  const auto first_due = [&] {
    return waiting_.empty() ? Instant::max() : std::ranges::min(waiting_ | std::views::transform(due_of));
  };
  while (!stop.stop_requested() && first_due() > now()) {
    const Instant until = std::min(first_due(), now() + 1h);
    changed_.wait_until(lock, stop, until, [&] { return first_due() < until; });
  }
  if (stop.stop_requested()) return std::nullopt;
  const auto next = std::ranges::min_element(waiting_, {}, [&, moment = now()](const Batch& batch) {
    return std::pair(due_of(batch) > moment, batch.trust != Trust::Fresh);
  });
  Batch batch = std::move(*next);
  waiting_.erase(next);
  running_.emplace(lane, batch.revision);
  return batch;
}

Renderer::Batch& Renderer::try_again(const Batch& batch, std::span<const std::shared_ptr<Job>> jobs, Lane lane) {
  return waiting_.emplace_back(Batch{.revision = batch.revision,
                                     .module = batch.module,
                                     .due = now(),
                                     .jobs = {jobs.begin(), jobs.end()},
                                     .trust = Trust::Suspect,
                                     .lane = lane});
}

void Renderer::split(const Batch& batch, const Jobs& jobs) {
  try_again(batch, std::span(jobs).first(jobs.size() / 2), Lane::Quick);
  try_again(batch, std::span(jobs).subspan(jobs.size() / 2), Lane::Quick);
}

Renderer::Jobs Renderer::settle(const Batch& batch, const Jobs& jobs, Result<std::vector<Rendered>> results) {
  if (!results && jobs.size() > 1) {
    if (!batch.also_split) split(batch, jobs);
    return {};
  }
  if (!results) {
    Job& job = *jobs.front();
    if (job.answer) return {};
    if (!results.error().terminal) {
      results.error().retry_after = job.retries.next();
      job.expires = clock_() + *results.error().retry_after;
    }
    job.answer.emplace(results.error());
    return jobs;
  }
  std::map<Rendered::Standing, Jobs> sorted;
  for (const auto& [job, result] : std::views::zip(jobs, *results)) {
    if (job->answer) continue;  // by the other lane
    sorted[result.standing].push_back(job);
    if (result.standing != Rendered::Standing::Final) continue;
    job->answer.emplace(result.output ? Result<PackedText>(output_packer_.pack(to_text(*result.output)))
                                      : result.output.error());
  }
  if (const Jobs& untried = sorted[Rendered::Standing::Untried]; !untried.empty())
    try_again(batch, untried, batch.lane);
  for (const auto& job : sorted[Rendered::Standing::Unexplained]) try_again(batch, {&job, 1}, batch.lane);
  return sorted[Rendered::Standing::Final];
}

void Renderer::run(const Batch& batch, runtime::Metrics& metrics, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  Jobs jobs;
  for (const auto& wanted : batch.jobs) {
    if (auto job = wanted.lock(); job && !job->answer) jobs.push_back(std::move(job));
  }
  for (const auto& job : jobs) job->is_started = true;
  lock.unlock();

  Result<std::vector<Rendered>> results = Error{trimtab::reasons::cancelled, "it has not had its turn"};
  const auto render_jobs = [&](const std::stop_token& cut) {
    const Instant started = now();
    results = guarded([&]() -> Result<std::vector<Rendered>> {
      std::vector<Json> inputs;
      for (const auto& job : jobs) {
        TRY(inputs.emplace_back(), unpacked(job->input));
      }
      return render_batch(cue_, *batch.module, inputs, cut);
    });
    metrics.histogram("trimtab_platform_render_seconds", "Duration of one run of cue over a batch of instances.")
        .observe(seconds_since(started));
  };
  const bool had_time = jobs.empty() || lanes_.run(batch.lane, stop, render_jobs);

  lock.lock();
  running_.erase({batch.lane, batch.revision});
  changed_.notify_all();
  if (stop.stop_requested() || jobs.empty()) return;
  Jobs answered;
  if (had_time || results) {
    answered = settle(batch, jobs, std::move(results));
  } else {
    // Either the module is slow, and then one run is best, or a few inputs are, and halving sets the others free.
    const bool halves = jobs.size() > 1;
    if (!halves || batch.trust != Trust::Suspect) try_again(batch, jobs, Lane::Slow).also_split = halves;
    if (halves) split(batch, jobs);
  }
  std::ranges::stable_partition(waiting_, [&](const Batch& other) { return other.revision != batch.revision; });
  lock.unlock();

  for (const auto& job : answered) {
    const char* result = job->answer->has_value() ? "success" : "error";
    renders_counter(metrics, result).add();
    job->finished();
  }
}

}  // namespace trimtab::platform
