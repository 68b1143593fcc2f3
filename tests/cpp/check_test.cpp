#include <nlohmann/json.hpp>

#include "support.hpp"

namespace checked {

struct Image {
  int width;
  const float* pixels;
  std::array<float*, 2> planes;
};

const kernport::Library& library() {
  static const kernport::Library loaded = kernport::load(tests_folder / "kernels/checked.cu");
  return loaded;
}

template <class Action>
nlohmann::json finding_of(Action action) {
  try {
    action();
  } catch (const kernport::CheckError& error) {
    return nlohmann::json::parse(error.findings()).at("findings").at(0);
  }
  return nlohmann::json::object();
}

}  // namespace checked

TEST_CASE("a check runs on copies, and throws its findings") {
  const auto x = kernport::array<int>({1, 2});
  const auto put = checked::library().kernel<void(int*, int)>("put");
  const auto clean = nlohmann::json::parse(put.check({.threads = 1}, x, 1));
  CHECK(clean.at("checks").size() == 6);
  CHECK(clean.at("omitted").empty());
  CHECK(x.to_vector() == std::vector{1, 2});

  auto finding = checked::finding_of([&] { put.check({.threads = 1}, x, 2); });
  CHECK(finding["kind"] == "out-of-bounds");
  CHECK(finding["what"] == "out");
  CHECK(finding["index"] == 2);

  const kernport::Kernel collide = checked::library()["collide"];
  CHECK(contains(collide.check_only("sync", {.threads = 2}, x), R"("checks":["sync"])"));
  CHECK(contains(message_of<kernport::DeviceError>([&] { collide.check({.threads = 2}, x); }),
                 "error: race"));
}

TEST_CASE("a check copies the buffers whose addresses are in a host's struct") {
  const auto pixels = kernport::zeros<float>(3);
  const auto plane = kernport::zeros<float>(2);
  const checked::Image image{1,
                             static_cast<const float*>(pixels.address()),
                             {nullptr, static_cast<float*>(plane.address())}};
  const auto shade = checked::library().kernel<void(char, checked::Image, int, int)>("shade");
  shade.check({.threads = 1}, 1, image, 2, 1);
  CHECK(plane.to_vector() == std::vector<float>{0, 0});
  CHECK(checked::finding_of([&] { shade.check({.threads = 1}, 1, image, 3, 1); })["what"] ==
        "image.pixels");
}

TEST_CASE("kp_last_check has the findings of the last failure alone") {
  const auto x = kernport::zeros<int>(1);
  const kernport::Kernel collide = checked::library()["collide"];
  const kp_value argument = kernport::Value(x);
  const kp_launch_options options = kernport::LaunchOptions{.threads = 2}.raw();
  const char* json = "untouched";
  CHECK(kp_kernel_check(collide.handle(), &options, &argument, 1, nullptr, &json) ==
        KP_CHECK_ERROR);
  CHECK(std::string_view(json) == "untouched");
  CHECK(contains(kp_last_check(), R"("kind":"race")"));
  CHECK(kp_kernel_check(collide.handle(), &options, &argument, 1, "sync", nullptr) == KP_OK);
  CHECK(kp_kernel_check(collide.handle(), nullptr, &argument, 1, nullptr, &json) ==
        KP_ARGUMENT_ERROR);
  CHECK(std::string_view(kp_last_check()).empty());
}
