#include "launch/graph.hpp"

#include <set>

#include "device/waits.hpp"
#include "memory/written.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

/// Callers see that it records, and hand it no work, so all that is left to do here is to refuse.
class Recorder final : public Stream {
 public:
  explicit Recorder(std::shared_ptr<Graph> graph) : Stream(graph->device()) {
    recording_ = graph.get();
    owner = std::move(graph);
  }

  void* native() override { refuse(); }
  void* lend() override { refuse(); }
  bool done() override { refuse(); }
  void await() override { refuse(); }
  std::shared_ptr<Event> mark(bool /*timed*/) override { refuse(); }
  void wait(Event& /*event*/) override { refuse(); }
  void follow(Stream& /*other*/) override { refuse(); }
  void run(kp_launch& /*launch*/, const StubCall& /*call*/) override { refuse(); }
  void copy(const Transfer& /*transfer*/) override { refuse(); }
  void set(std::byte* /*at*/, uint32_t /*word*/, size_t /*size*/, size_t /*count*/) override {
    refuse();
  }

 private:
  void block() override { refuse(); }
  [[noreturn]] static void refuse() {
    fail(KP_ARGUMENT_ERROR,
         "a graph records launches, fills, copies and host steps. Do this before or after it.");
  }
};

std::string quoted_for_dot(const std::string& text) {
  return '"' + replace_all(replace_all(text, "\\", "\\\\"), "\"", "\\\"") + '"';
}

}  // namespace

std::shared_ptr<Stream> Graph::make_recorder() {
  return std::make_shared<Recorder>(shared_from_this());
}

void Graph::add(Step step) {
  const std::scoped_lock guard(lock_);
  if (finished_) fail(KP_ARGUMENT_ERROR, "the graph's recording has ended");
  steps_.push_back(std::move(step));
}

Graph::Stage Graph::compile(size_t begin, size_t end, const Dependencies& dependencies) {
  Stage stage;
  std::vector<Node> nodes;
  std::set<std::tuple<const Region*, bool, bool>> seen;
  for (size_t index = begin; index < end; ++index) {
    Node& node = nodes.emplace_back(Node{steps_[index].run});
    for (const size_t earlier : dependencies[index]) {
      if (earlier >= begin) node.after.push_back(earlier - begin);
    }
    for (const Use& use : steps_[index].uses) {
      if (seen.emplace(use.region.get(), use.access.writes, use.access.is_copy).second) {
        stage.uses.push_back(use);
      }
    }
  }
  stage.replay = device_.compile(std::move(nodes));
  return stage;
}

void Graph::finish() {
  const std::scoped_lock guard(lock_);
  if (finished_) return;
  const Dependencies dependencies = find_dependencies(steps_, overlap_);
  std::vector<std::vector<Stage>> parts(1);
  for (size_t begin = 0, end = 0; begin < steps_.size(); begin = end) {
    while (end < steps_.size() && steps_[end].kind == Step::Kind::node) ++end;
    if (end > begin) {
      parts.back().push_back(compile(begin, end, dependencies));
    } else if (steps_[end++].kind == Step::Kind::pause) {
      parts.emplace_back();
    } else {
      parts.back().push_back({&steps_[begin]});
    }
  }
  parts_ = std::move(parts);
  finished_ = true;
}

void Graph::run(const Stage& stage, const std::shared_ptr<Stream>& stream) {
  if (stage.single) {
    const waits::Limit limit(waits::unlimited);
    if (stage.single->kind == Step::Kind::host) stream->synchronize();
    stage.single->run(*stream);
  } else if (device_.is_asynchronous()) {
    queue_in_order(*stream, stage.uses, stage.replay);
  } else {
    device_.execute([self = shared_from_this(), &stage, stream] {
      note_work(stage.uses);
      stage.replay(*stream);
    });
  }
}

void Graph::launch(size_t part, const std::shared_ptr<Stream>& stream) {
  if (!finished_) fail(KP_ARGUMENT_ERROR, "the graph's recording has not ended, or it failed");
  if (stream->feeds_graph()) {
    fail(KP_ARGUMENT_ERROR, "a graph cannot be launched while another is being recorded");
  }
  if (part >= parts_.size()) {
    fail(KP_ARGUMENT_ERROR, "the graph has {}, so none is numbered {}",
         counted(parts_.size(), "part"), part);
  }
  const auto is_single = [](const Stage& stage) { return stage.single != nullptr; };
  const auto stays = [](const Stage& stage) {
    return stage.single && stage.single->needs_launching_thread;
  };
  // On the CPU, a stage of nodes that is alone can be abandoned as it is.
  if (device_.is_asynchronous() || std::ranges::none_of(parts_[part], is_single) ||
      std::ranges::any_of(parts_[part], stays)) {
    run_part(part, stream);
    return;
  }
  stream->run_host_code([self = shared_from_this(), part, stream] { self->run_part(part, stream); },
                        [] {});
}

void Graph::run_part(size_t part, const std::shared_ptr<Stream>& stream) {
  const std::vector<Stage>& stages = parts_[part];
  // Only the last thing that a call does can outlive it.
  for (size_t index = 0; index + 1 < stages.size(); ++index) {
    const waits::Limit limit(waits::unlimited);
    run(stages[index], stream);
  }
  if (!stages.empty()) run(stages.back(), stream);
  if (part + 1 == parts_.size()) return;
  const auto end = stream->mark(false);
  await(end, [] {});
  end->synchronize();
}

std::string Graph::to_dot() {
  const std::scoped_lock guard(lock_);
  const Dependencies dependencies = find_dependencies(steps_, overlap_);
  std::string text = "digraph kernport {\n";
  for (size_t index = 0; index < steps_.size(); ++index) {
    const Step& step = steps_[index];
    const bool on_host = step.kind == Step::Kind::host || step.kind == Step::Kind::pause;
    text += fmt::format("  step{} [label={}, shape={}];\n", index, quoted_for_dot(step.label),
                        on_host ? "ellipse" : "box");
    for (const size_t earlier : dependencies[index]) {
      text += fmt::format("  step{} -> step{};\n", earlier, index);
    }
  }
  return text + "}\n";
}

}  // namespace kp
