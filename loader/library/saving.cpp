#include "library/saving.hpp"

#include <nlohmann/json.hpp>

#include "model/cache/digest.hpp"
#include "support/elf_check.hpp"
#include "support/error.hpp"

namespace kp {
namespace {

using Json = nlohmann::json;

constexpr int format = 1;

Json json_of(const Build& build, const Build* first) {
  if (!build.image()) return {{"code", build.bytes()}};
  Json json{{"description", build.description()}};
  if (!first || first->image() != build.image()) json["code"] = build.bytes();
  return json;
}

std::shared_ptr<BuildSet> builds_of(const Json& json, const std::string& label,
                                    const Build* first) {
  const auto make = [](auto code) {
    return std::make_shared<BuildSet>(std::make_shared<Build>("", std::move(code)));
  };
  if (!json.contains("code") && first && first->image())
    return make(first->image()->describe_again(json.at("description")));
  std::string code = json.at("code");
  if (json.contains("description"))
    return make(CodeImage::read(label, code, json.at("description")));
  if (is_code_image(code)) fail(KP_LIBRARY_ERROR, "its code has no description");
  return make(std::move(code));
}

}  // namespace

std::string save(Revision& revision) {
  Json json{{"format", format},
            {"label", revision.label()},
            {"version", json_of(revision.build(), nullptr)},
            {"found", Json::object()}};
  for (const auto& [name, found] : revision.found().all()) {
    const auto& build = found->builds().first();
    if (build.get() == &revision.build()) continue;
    Json& own = json["found"][name] = {{"version", json_of(*build, &revision.build())}};
    for (size_t index = 0; index < build->kernels().size(); ++index) {
      if (std::ranges::count(found->kernels(), &build->kernels()[index]) > 0)
        own["kernels"].push_back(index);
    }
  }
  std::string body;
  Json::to_cbor(json, body);
  return std::string(saved_magic) + digest(body) + body;
}

std::shared_ptr<Revision> restore(std::string_view bytes, Revision::LoadAgain load_again) try {
  bytes.remove_prefix(saved_magic.size());
  const std::string_view body = bytes.substr(std::min(bytes.size(), digest("").size()));
  if (!bytes.starts_with(digest(body))) fail(KP_LIBRARY_ERROR, "it is cut short, or damaged");
  const Json json = Json::from_cbor(body);
  if (json.at("format") != format) {
    fail(KP_LIBRARY_ERROR,
         "it was saved in format {}, and this Kernport reads {}. Update Kernport.",
         json.at("format").dump(), format);
  }
  const std::string label = json.at("label");
  const auto first = builds_of(json.at("version"), label, nullptr);
  auto revision = std::make_shared<Revision>(label, first, std::move(load_again));
  for (const auto& [name, found] : json.at("found").items()) {
    const auto builds = builds_of(found.at("version"), label, &revision->build());
    if (found.at("version").contains("code")) first->add_instance(builds);
    std::vector<Kernel*> kernels;
    for (const size_t index : found.at("kernels"))
      kernels.push_back(&builds->first()->kernels().at(index));
    revision->found().get(name, [&] { return std::make_shared<Overloads>(builds, kernels); });
  }
  return revision;
} catch (const Json::exception& error) {
  fail(KP_LIBRARY_ERROR, "it is damaged: {}", error.what());
}

}  // namespace kp
