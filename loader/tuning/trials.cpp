#include "tuning/trials.hpp"

#include "memory/host_copies.hpp"
#include "support/error.hpp"
#include "values/uploads.hpp"

namespace kp {
namespace {

std::span<const Use> uses_to_copy(Call& call) {
  if (!call.frame().encoder().hides_uses()) return call.frame().encoder().uses();
  fail(KP_ARGUMENT_ERROR,
       "{}: a tuner cannot make a scratch copy of what a raw or a stored pointer leads to",
       call.signature().name);
}

}  // namespace

Trials::Uploaded::Uploaded(Encoder& encoder, Arguments arguments, Stream& stream)
    : values(arguments.begin(), arguments.end()) {
  // The uploads are never finished, so nothing is written back.
  const Uploads uploads(encoder, stream, false);
  const auto arrays = encoder.host_arguments();
  for (size_t index = 0; index < arrays.size(); ++index) {
    const auto place = std::ranges::find_if(values, [&](const kp_value& value) {
      return is_host_array(value) && value.as.array == arrays[index].given;
    });
    const kp_buffer handle = handles::add(uploads.buffer(index));
    handles_.emplace_back(nullptr,
                          [handle](void*) { handles::release(HandleKind::buffer, handle); });
    *place = {KP_VALUE_BUFFER, 0, {.bits = handle}, place->name};
  }
}

Trials::Trials(Call& call, Arguments arguments, BuildSet& library, Stream& stream, double tolerance)
    : stream_(stream),
      arguments_(call.frame().encoder(), arguments, stream),
      memory_(uses_to_copy(call),
              call.signature().self_contained ? TrialMemory::Builds()
                                              : library.variable_holders(stream.device()),
              stream),
      reference_(call, memory_, tolerance) {}

Trials::Runner Trials::prepare(const Contender& contender) const {
  Runner runner{contender.bind(arguments_.values, memory_.substitutes())};
  Call& call = *runner.call;
  for (const Use& use : uses_to_copy(call)) {
    const auto is_its_copy = [&](const auto& each) { return each.copy == use.region; };
    if (use.access.writes && std::ranges::none_of(memory_.scratch(), is_its_copy)) {
      fail(KP_ARGUMENT_ERROR, "{} may write a buffer that is const to another candidate",
           call.signature().text());
    }
  }
  call.plan(contender.options);
  if (call.signature().self_contained) return runner;
  runner.builds = contender.handle->library().current()->builds().variable_holders(call.device());
  runner.builds.push_back(call.kernel().build().shared_from_this());
  return runner;
}

double Trials::run(const Runner& runner, const std::function<void()>& inspect,
                   const SharedBuffer& cleared) {
  const TrialMemory variables({}, runner.builds, stream_);
  memory_.refresh();
  if (cleared) write_buffer(cleared, std::vector<std::byte>(cleared->size));
  const auto start = stream_.mark(true);
  std::shared_ptr<Event> end;
  try {
    runner.call->submit(stream_);
    end = stream_.mark(true);
    end->synchronize();
    if (inspect) inspect();
  } catch (const Error& error) {
    if (error.status() != KP_FATAL_DEVICE_ERROR) variables.restore();
    throw;
  }
  variables.restore();
  return end->seconds_since(*start);
}

const std::vector<SharedBuffer>& Trials::outputs_to_clear() {
  if (outputs_to_clear_) return *outputs_to_clear_;
  memory_.refresh();
  return outputs_to_clear_.emplace(reference_.outputs_to_clear());
}

}  // namespace kp
