#include <nlohmann/json.hpp>

#include "api/boundary.hpp"
#include "device/current.hpp"
#include "tuning/search.hpp"

using namespace kp;

namespace {

/// The caller's structs may be of another release, and so of another size.
std::vector<kp_launch_options> read_each_options(const kp_launch_options* first, size_t count) {
  std::vector<kp_launch_options> all;
  const auto* bytes = reinterpret_cast<const std::byte*>(first);
  for (size_t offset = 0; all.size() < count; offset += first->struct_size) {
    all.push_back(read_options(bytes + offset));
    all.back().flags &= ~uint64_t{KP_LAUNCH_AS_FOUND};
  }
  return all;
}

}  // namespace

kp_status kp_tuner_create(kp_kernel kernel, const kp_search_space* space, kp_tuner* tuner) {
  return guarded([&] {
    required(tuner, "tuner");
    *tuner = handles::add(
        std::make_shared<Tuner>(handles::get<KernelHandle>(kernel),
                                read_struct<kp_search_space>(space, "kp_search_space")));
  });
}

kp_status kp_tuner_find(kp_tuner tuner, kp_stream stream, const kp_value* arguments, uint64_t count,
                        uint64_t* winner) {
  return guarded([&] {
    required(winner, "winner");
    *winner = handles::get<Tuner>(tuner)->find(current_stream(stream)->device(),
                                               shapes_key(required(arguments, count, "arguments")));
  });
}

kp_status kp_tuner_winner(kp_tuner tuner, uint64_t winner, uint64_t* configuration,
                          kp_kernel* kernel) {
  return guarded([&] {
    required(configuration, "configuration");
    required(kernel, "kernel");
    const auto own = handles::get<Tuner>(tuner);
    const auto found = own->winner(winner);
    const auto rules = own->kernel().rules();
    *kernel = handles::add(rules ? found->handle->shaped(rules) : found->handle);
    *configuration = found->report.best;
  });
}

kp_status kp_tuner_report(kp_tuner tuner, uint64_t winner, const char** json) {
  return guarded([&] {
    const auto own = handles::get<Tuner>(tuner);
    const auto found = own->winner(winner);
    nlohmann::json all = found->report.json();
    all["text"] = found->report.text(own->kernel().name(), own->space());
    return_text(json, all.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  });
}

kp_status kp_tuner_release(kp_tuner tuner) { return release_handle(HandleKind::tuner, tuner); }

kp_status kp_search_start(kp_tuner tuner, const kp_launch_options* options,
                          const kp_value* arguments, uint64_t count, kp_search* search) {
  return guarded([&] {
    required(search, "search");
    const auto own = handles::get<Tuner>(tuner);
    const auto each = read_each_options(required(options, "options"), own->space().size());
    *search = handles::add(std::make_shared<Search>(
        own, each, required(arguments, count, "arguments"), current_stream(each[0].stream)));
  });
}

kp_status kp_search_step(kp_search search, kp_search_progress* progress) {
  return settling([&] {
    known_size<kp_search_progress>(progress, "kp_search_progress");
    handles::get<Search>(search)->step([progress](kp_search_progress now) {
      return_text(&now.note, now.note);
      write_struct(progress, now, "kp_search_progress");
    });
  });
}

kp_status kp_search_expect(kp_search search, const kp_value* arrays, uint64_t count) {
  return waiting([&] { handles::get<Search>(search)->expect(required(arrays, count, "arrays")); });
}

kp_status kp_search_release(kp_search search) {
  if (const auto own = handles::find<Search>(search)) own->stop();
  return release_handle(HandleKind::search, search);
}
