#include <nlohmann/json.hpp>

#include "support.hpp"

namespace {

const kernport::Library& tunable() {
  static const kernport::Library library = kernport::compile(R"(
    #ifndef EXTRA
    #define EXTRA 0
    #endif
    __global__ void add(const int* a, int* sum) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      sum[i] += a[i] + EXTRA;
    })");
  return library;
}

kernport::LaunchOptions four_threads(const kernport::Configuration& configuration) {
  return {.grid = 4 / configuration["width"], .block = configuration["width"]};
}

}  // namespace

TEST_CASE("a tuner launches a configuration that gives the expected result") {
  const auto a = kernport::array<int>({1, 2, 3, 4});
  const auto sum = kernport::array<int>({10, 10, 10, 10});
  const auto right = kernport::array<int>({11, 12, 13, 14});
  uint64_t tried = 0;
  const kernport::Tuner add(
      tunable()["add"], {.defines = {{"EXTRA", {1, 0}}},
                         .values = {{"width", {1, 2, 3}}},
                         .where = [](const auto& each) { return 4 % each["width"] == 0; },
                         .expected = [&] { return kernport::SearchSpace::Arrays{{"sum", right}}; },
                         .remember = false,
                         .on_progress = [&](const kp_search_progress& now) { tried = now.tried; }});

  const kernport::Tuned tuned = add.tune(four_threads, a, sum);
  const auto report = nlohmann::json::parse(tuned.report);
  CHECK(tried == 4);
  CHECK(tuned.configuration["EXTRA"] == 0);
  CHECK(report["candidates"][0]["reason"] == "element 0 of sum is 12, not 11");
  CHECK(sum.to_vector() == std::vector{10, 10, 10, 10});
  add(four_threads, a, sum);
  add.bind(four_threads, a, sum)();
  CHECK(sum.to_vector() == std::vector{12, 14, 16, 18});
}

TEST_CASE("a tuner refuses a search space that makes no sense") {
  const auto message_for = [](const kernport::SearchSpace& space) {
    return message_of<kernport::ArgumentError>([&] { kernport::Tuner(tunable()["add"], space); });
  };
  CHECK(contains(message_for({}), "nothing to tune"));
  CHECK(contains(message_for({.values = {{"width", {}}}}), "one or more values"));
  CHECK(
      contains(message_for({.values = {{"width", {1}}}, .reference = {{"height", 1}}}), "height"));
  CHECK(contains(
      message_for({.values = {{"width", {1}}}, .reference = {{"width", 1}}, .any_result = true}),
      "one of reference"));
}

TEST_CASE("a search refuses calls out of turn, and stale handles") {
  const auto a = kernport::array<int>({1, 2, 3, 4});
  const kernport::Tuner add(tunable()["add"], {.values = {{"width", {4}}}, .remember = false});
  const std::array<kp_value, 2> values{kernport::Value(a), kernport::Value(1)};
  const kp_launch_options options = four_threads(add.configurations()[0]).raw();
  kp_search search = 0;
  REQUIRE(kp_search_start(add.handle(), &options, values.data(), 2, &search) == KP_OK);
  CHECK(kp_search_expect(search, values.data(), 1) == KP_ARGUMENT_ERROR);

  kp_search_progress now{sizeof now};
  kp_status status = KP_OK;
  while (status == KP_OK && now.winner == 0) status = kp_search_step(search, &now);
  CHECK(contains(kp_last_error(), "argument 2 (sum)"));
  CHECK(kp_search_step(search, &now) == KP_ARGUMENT_ERROR);
  CHECK(contains(kp_last_error(), "has not ended well"));
  CHECK(kp_search_release(search) == KP_OK);
  CHECK(kp_search_step(search, &now) == KP_ARGUMENT_ERROR);
  CHECK(contains(kp_last_error(), "a search that has been released"));
  const char* json = nullptr;
  CHECK(kp_tuner_report(add.handle(), 1, &json) == KP_ARGUMENT_ERROR);
}
