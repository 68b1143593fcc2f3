#include "plugins.hpp"

using namespace kernport;
using namespace std::chrono_literals;
using Change = PluginDirectory::Change;
using Names = std::vector<std::string>;

namespace {

Names summary(const std::vector<Change>& changes) {
  constexpr std::array kinds{"added ", "reloaded ", "removed ", "rejected "};
  Names lines;
  for (const Change& change : changes) lines.push_back(kinds.at(change.kind) + change.name);
  return lines;
}

/// A file's times go in ticks of some milliseconds.
void rewrite(const std::filesystem::path& path, const std::filesystem::path& source) {
  std::this_thread::sleep_for(20ms);
  overwrite(path, source);
}

}  // namespace

TEST_CASE("a plugin directory takes the libraries that fit, and says why not the others") {
  const ScratchFolder folder;
  overwrite(folder.path / "good.so", plugin_file(1));
  overwrite(folder.path / "float.so", plugin_file(2, "float"));
  overwrite(folder.path / "other.so",
            nlohmann::json::parse(basic().info())["path"].get<std::string>());
  std::ofstream(folder.path / "junk.so") << "some text";
  std::ofstream(folder.path / "notes.txt") << "some text";
  int set_up = 0;
  const PluginDirectory plugins(folder.path, {require<Answer>("answer")},
                                {.load = {.on_load = [&](const Library&) { ++set_up; }}});

  CHECK(plugins.names() == Names{"good.so"});
  CHECK(version_of(plugins["good.so"]["answer"]) == 1);
  CHECK(set_up == 1);
  auto reasons = plugins.rejections();
  CHECK(reasons.size() == 3);
  CHECK(contains(reasons["float.so"], "parameter 2 is float32"));
  CHECK(contains(reasons["other.so"], "has no kernel named answer"));
  CHECK(contains(reasons["junk.so"], "not a shared library"));
  CHECK(
      contains(message_of<NotFoundError>([&] { plugins["junk.so"]; }), "no plugin named junk.so"));
  CHECK(contains(message_of<LibraryError>([&] { PluginDirectory(folder.path / "none", {}); }),
                 "No such file"));
}

TEST_CASE("a plugin directory follows changes") {
  const ScratchFolder folder;
  const auto path = folder.path / "a.so";
  PluginDirectory plugins(folder.path, {require<Answer>("answer")});
  CHECK(plugins.wait(60ms).empty());
  rewrite(path, plugin_file(1));
  CHECK(summary(plugins.wait(1min)) == Names{"added a.so"});
  const Kernel answer = plugins["a.so"]["answer"];

  rewrite(path, plugin_file(2, "float"));
  CHECK(summary(plugins.refresh()) == Names{"rejected a.so"});
  std::filesystem::resize_file(path, 5000);
  CHECK(contains(plugins.refresh().at(0).reason, "truncated"));
  CHECK(plugins.refresh().empty());
  CHECK(plugins.names() == Names{"a.so"});
  CHECK(version_of(answer) == 1);

  rewrite(path, plugin_file(2));
  CHECK(summary(plugins.refresh()) == Names{"reloaded a.so"});
  CHECK(plugins.rejections().empty());
  CHECK(version_of(answer) == 2);

  std::filesystem::remove(path);
  CHECK(summary(plugins.refresh()) == Names{"removed a.so"});
  CHECK(plugins.names().empty());
  rewrite(path, plugin_file(1));
  CHECK(summary(plugins.refresh()) == Names{"added a.so"});
  CHECK(version_of(answer) == 1);
}
