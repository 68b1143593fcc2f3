// An example of a plugin host. docs/plugins.md shows how to run it.
#include <CLI/CLI.hpp>
#include <iostream>
#include <kernport/kernport.hpp>

#include "picture.hpp"

namespace {

using Filter = void(const uint8_t* in, uint8_t* out, int width, int height);
using kernport::PluginDirectory;

struct Settings {
  std::string folder;
  std::string output;
  std::string input;
  float strength = 1;
  bool watch = false;
};

void draw(const PluginDirectory& plugins, Picture picture, const std::string& output) {
  auto in = kernport::empty<uint8_t>(picture.bytes.size());
  auto out = kernport::empty<uint8_t>(picture.bytes.size());
  in.write(picture.bytes);
  std::string chain;
  for (const std::string& name : plugins.names()) {
    const auto filter = plugins[name].kernel<Filter>("filter");
    filter({.threads = {picture.width, picture.height}}, in, out, picture.width, picture.height);
    std::swap(in, out);
    chain += " " + name;
  }
  picture.bytes = in.to_vector();
  picture.write(output);
  std::cout << "drew " << output << " through" << (chain.empty() ? " no filter" : chain) << '\n'
            << std::flush;
}

/// Returns whether the chain has changed.
bool report(const std::vector<PluginDirectory::Change>& changes) {
  constexpr std::array kinds{"added", "reloaded", "removed", "rejected"};
  bool changed = false;
  for (const auto& [kind, name, reason] : changes) {
    std::cout << kinds.at(kind) << ' ' << name << (reason.empty() ? "" : ": ") << reason << '\n'
              << std::flush;
    changed = changed || kind != PluginDirectory::Change::rejected;
  }
  return changed;
}

void run(const Settings& settings) {
  const Picture picture =
      settings.input.empty() ? Picture::sample() : Picture::read(settings.input);
  const auto set_strength = [&](const kernport::Library& plugin) {
    plugin.global("strength").write(std::array{settings.strength});
  };
  PluginDirectory plugins(settings.folder, {kernport::require<Filter>("filter")},
                          {.load = {.on_load = set_strength}});
  for (const auto& [name, reason] : plugins.rejections())
    report({{PluginDirectory::Change::rejected, name, reason}});
  if (plugins.names().empty() && !settings.watch)
    throw std::runtime_error(settings.folder + " has no filter plugin");
  draw(plugins, picture, settings.output);
  while (settings.watch) {
    if (report(plugins.wait(std::chrono::hours(1)))) draw(plugins, picture, settings.output);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  Settings settings;
  CLI::App app(
      "Runs a picture through the filter plugins of a folder, in the order of their names.");
  app.add_option("folder", settings.folder, "Holds the plugins")->required();
  app.add_option("output", settings.output, "The PNG file to write")->required();
  app.add_option("--input", settings.input, "A PNG file (default: a sample picture)");
  app.add_option("--strength", settings.strength, "Of each filter")->check(CLI::Range(0.1, 20.0));
  app.add_flag("--watch", settings.watch, "Draw again whenever a plugin changes");
  CLI11_PARSE(app, argc, argv);
  run(settings);
} catch (const std::exception& error) {
  std::fprintf(stderr, "filters: %s\n", error.what());
  return 1;
}
