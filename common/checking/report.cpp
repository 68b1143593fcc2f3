#include "checking/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "checking/excuse.hpp"
#include "checking/local_arrays.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace kp::checking {
namespace {

constexpr size_t findings_in_text = 10;
constexpr size_t further_lines_in_text = 8;
constexpr size_t longest_kernel_name = 80;
constexpr size_t longest_quoted_line = 200;

/// A long name loses its template arguments, and namespaces that only hold a library's version.
std::string shortened(const std::string& name) {
  if (name.size() <= longest_kernel_name) return name;
  std::string outer;
  int depth = 0;
  for (const char character : name) {
    if (character == '>') --depth;
    if (depth == 0) outer += character;
    if (character == '<' && depth++ == 0) outer += "...";
  }
  std::vector<std::string> parts = split(outer, ":");
  std::erase_if(parts, [](const std::string& part) {
    return part.starts_with("CUB_") || part.starts_with("THRUST_") || part.starts_with("_V_");
  });
  return join(parts, "::");
}

void name_local_array(Finding& finding, const Sources& sources) {
  // An uninitialised value came from its array where it was read.
  const Event& access = finding.other ? *finding.other : finding.event;
  const auto& text = sources.file(access.place.file).text;
  if (finding.what != unnamed_local_array || access.inside || !text) return;
  finding.what = local_array_at(*text, access.place.line);
  if (finding.what.empty()) finding.what = unnamed_local_array;
  const auto rename = [&](std::string& words) {
    words = replace_all(std::move(words), unnamed_local_array, finding.what);
  };
  rename(finding.summary);
  rename(finding.remedy);
  rename(finding.event.action);
  if (finding.other) rename(finding.other->action);
}

/// Gives the event's files their names for a report, and returns the text of its line.
std::string look_up(Event& event, const Sources& sources, std::vector<std::string>& notes) {
  const Sources::File& file = sources.file(event.place.file);
  event.place.file = file.name;
  if (event.inside) event.inside->file = sources.file(event.inside->file).name;
  if (!file.trouble.empty()) {
    add_once(notes, fmt::format("{} {}, so its text is not shown and its comments excuse nothing",
                                file.name, file.trouble));
  }
  if (!file.text) return "";
  if (const Excuse excuse(file.text->comments(event.place.line)); !excuse.mistake.empty()) {
    add_once(notes, fmt::format("the comment allows \"{}\", which is none of {}", excuse.mistake,
                                kind_names()));
  }
  return std::string(trim(file.text->line(event.place.line)));
}

std::string place_text(const SourceLine& place) {
  return fmt::format("{}:{}", place.file.empty() ? "<ptx>" : place.file, place.line);
}

/// The same for each instance of a template, and for a race with its sides exchanged.
std::string bug_of(const Report::Entry& entry) {
  const Finding& finding = entry.finding;
  std::vector<std::string> parts{place_text(finding.event.place),
                                 finding.other ? place_text(finding.other->place) : ""};
  std::ranges::sort(parts);
  parts.insert(parts.end(), {std::string(name_of(finding.kind)), finding.what, entry.launcher,
                             finding.event.place.file.empty() ? finding.kernel : ""});
  return join(parts, "\n");
}

/// Whether an earlier launch's race has both lines of this one among its own.
bool lists_race(const Finding& earlier, const Finding& race) {
  const auto has = [&](const SourceLine& line) {
    return line == earlier.event.place || (earlier.other && line == earlier.other->place) ||
           std::ranges::count(earlier.also, line) > 0;
  };
  return race.kind == Check::race && earlier.kind == Check::race && race.kernel == earlier.kernel &&
         has(race.event.place) && race.other && has(race.other->place);
}

std::string quoted_line(const SourceLine& place, const std::string& text) {
  if (text.empty()) return "";
  size_t size = std::min(text.size(), longest_quoted_line);
  const auto continues_character = [](char byte) { return (byte & 0xC0) == 0x80; };
  while (size > 0 && continues_character(text[size])) --size;
  return fmt::format("\n{:5} | {}{}", place.line, text.substr(0, size),
                     size < text.size() ? "..." : "");
}

std::string thread_text(const Event& event) {
  const auto &block = event.block, &thread = event.thread;
  return fmt::format("block ({}, {}, {}), thread ({}, {}, {}){}{}{}", block[0], block[1], block[2],
                     thread[0], thread[1], thread[2], event.action.empty() ? "" : " ", event.action,
                     event.inside ? ", inside " + place_text(*event.inside) : "");
}

/// Such as "line 12, line 14, b.cuh:3".
std::string lines_text(const std::vector<SourceLine>& places, const std::string& own_file) {
  std::vector<std::string> parts;
  for (const SourceLine& place : places) {
    if (parts.size() == further_lines_in_text) {
      parts.push_back(fmt::format("and {} more", places.size() - parts.size()));
      break;
    }
    parts.push_back(place.file == own_file ? fmt::format("line {}", place.line)
                                           : place_text(place));
  }
  return join(parts, ", ");
}

using Json = nlohmann::ordered_json;

Json unless_empty(const std::string& text) { return text.empty() ? Json() : Json(text); }
Json if_known(const std::optional<int64_t>& number) { return number ? Json(*number) : Json(); }

Json json_of(const Event& event) {
  return {{"file", unless_empty(event.place.file)},
          {"line", event.place.line},
          {"block", event.block},
          {"thread", event.thread}};
}

Json if_known(const std::optional<Event>& event) { return event ? json_of(*event) : Json(); }

}  // namespace

std::string Report::Entry::message() const {
  const Event& event = finding.event;
  std::string text = fmt::format(
      "{}: error: {}: {}{}\n  in {}{}: {}", place_text(event.place), name_of(finding.kind),
      finding.summary, quoted_line(event.place, line), finding.kernel,
      launcher.empty() ? "" : ", launched by " + launcher, thread_text(event));
  if (finding.count > 1) text += fmt::format(" (the first of {})", finding.count);
  if (const auto& other = finding.other) {
    text += fmt::format("\n{}: note: {}{}", place_text(other->place), thread_text(*other),
                        other->place == event.place ? "" : quoted_line(other->place, other_line));
  }
  if (!finding.also.empty()) text += "\n  also at " + lines_text(finding.also, event.place.file);
  if (!finding.remedy.empty()) text += "\n  " + finding.remedy;
  for (const std::string& note : notes) text += "\n  note: " + note;
  return text;
}

void Report::add(const Checking& checked, const Sources& sources,
                 const std::function<LaunchSite()>& site) {
  for (const std::string& phrase : checked.omitted) omit(phrase);
  for (const Finding& found : checked.findings) {
    Entry entry{found};
    Finding& finding = entry.finding;
    finding.kernel = shortened(finding.kernel);
    name_local_array(finding, sources);
    if (site && !sources.file(finding.event.place.file).is_users) {
      const LaunchSite launch = site();
      entry.launcher = shortened(launch.function);
      if (!launch.place.file.empty()) {
        if (checked.is_excused && checked.is_excused(launch.place, finding.kind)) continue;
        const SourceLine own = std::exchange(finding.event.place, launch.place);
        if (!finding.event.inside) finding.event.inside = own;
      }
    }
    entry.line = look_up(finding.event, sources, entry.notes);
    if (finding.other) entry.other_line = look_up(*finding.other, sources, entry.notes);
    for (SourceLine& place : finding.also) place.file = sources.file(place.file).name;
    const auto [known, is_new] = index_of_bug_.try_emplace(bug_of(entry), entries_.size());
    if (is_new) {
      const auto has_it = [&](const Entry& earlier) {
        return lists_race(earlier.finding, finding);
      };
      known->second =
          static_cast<size_t>(std::ranges::find_if(entries_, has_it) - entries_.begin());
    }
    if (known->second == entries_.size()) {
      entries_.push_back(std::move(entry));
    } else {
      entries_[known->second].finding.count += finding.count;
    }
  }
}

void Report::omit(const std::string& phrase) { add_once(omitted_, phrase); }

std::string Report::text() const {
  std::vector<std::string> parts;
  for (size_t index = 0; index < std::min(entries_.size(), findings_in_text); ++index)
    parts.push_back(entries_[index].message());
  for (const std::string& phrase : omitted_) parts.push_back(omission_text(phrase));
  if (entries_.size() > findings_in_text) {
    parts.push_back(fmt::format("{}. The first {} are shown, and the error's findings have all.",
                                total(), findings_in_text));
  } else if (entries_.size() > 1) {
    parts.push_back(total());
  }
  return join(parts, "\n");
}

std::string Report::total() const {
  if (entries_.empty()) return "no findings";
  std::map<Check, size_t> counts;
  for (const Entry& entry : entries_) ++counts[entry.finding.kind];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [kind, count] : counts)
    parts.push_back(fmt::format("{} {}", count, name_of(kind)));
  return fmt::format("{}: {}", counted(entries_.size(), "finding"), join(parts, ", "));
}

std::string Report::json() const {
  Json all = Json::array();
  for (const Entry& entry : entries_) {
    const Finding& finding = entry.finding;
    Json one{{"kind", name_of(finding.kind)}, {"kernel", finding.kernel}};
    one.update(json_of(finding.event));
    Json also = Json::array();
    for (const SourceLine& place : finding.also)
      also.push_back({{"file", unless_empty(place.file)}, {"line", place.line}});
    one.update(Json{{"what", unless_empty(finding.what)},
                    {"other", if_known(finding.other)},
                    {"index", if_known(finding.index)},
                    {"length", if_known(finding.length)},
                    {"count", finding.count},
                    {"also", also},
                    {"message", entry.message()}});
    all.push_back(std::move(one));
  }
  return all.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string omission_text(const std::string& phrase) { return "note: not checked: " + phrase; }

}  // namespace kp::checking
