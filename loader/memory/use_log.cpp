#include "memory/use_log.hpp"

namespace kp {

template <class Test>
void UseLog::erase_where(Test test) {
  const auto end = std::remove_if(lines_.begin(), lines_.end(), test);
  if (end != lines_.end()) latest_ = nullptr;
  lines_.erase(end, lines_.end());
}

bool UseLog::Line::conflicts(const std::byte* first, size_t size, Access other) const {
  return (access.is_copy || other.is_copy) && (access.writes || other.writes) &&
         begin < first + size && first < end;
}

[[gnu::hot]] uint64_t* UseLog::time_of_earlier(const Stream& stream, const std::byte* begin,
                                               size_t size, Access access) {
  Line* same = nullptr;
  uint64_t others = 0;
  for (Line& line : lines_) {
    if (line.stream.get() != &stream) {
      others = std::max(others, line.number);
    } else if (line.repeats(stream, begin, size, access)) {
      same = &line;
    }
  }
  return same && same->number > others ? &same->time : nullptr;
}

void UseLog::find_conflicts(const Stream& stream, const std::byte* begin, size_t size,
                            Access access, Streams& found) const {
  // The stream's last access of this very kind has followed all the lines before it.
  uint64_t seen = 0;
  for (const Line& line : lines_) {
    if (line.repeats(stream, begin, size, access)) seen = line.number;
  }
  for (const Line& line : lines_) {
    if (line.number > seen && line.stream.get() != &stream && line.conflicts(begin, size, access) &&
        !line.stream->has_passed(line.time)) {
      add_once(found, line.stream.get());
    }
  }
}

void UseLog::note(Stream& stream, const std::byte* begin, size_t size, Access access) {
  if (access.is_copy && access.writes) {
    // Whatever would have followed these must now follow this one, which has followed them.
    erase_where([&](const Line& line) { return begin <= line.begin && line.end <= begin + size; });
  }
  const auto line = std::ranges::find_if(
      lines_, [&](const Line& each) { return each.repeats(stream, begin, size, access); });
  if (line != lines_.end()) {
    std::rotate(line, line + 1, lines_.end());
  } else {
    if (lines_.size() >= most_lines_) shorten();
    lines_.push_back({stream.shared_from_this(), begin, begin + size, access});
  }
  latest_ = &lines_.back();
  latest_->number = ++notes_;
  latest_->time = stream.device().now();
}

void UseLog::note_finished(const std::byte* begin, size_t size, Access access) {
  erase_where([&](const Line& line) { return line.conflicts(begin, size, access); });
}

void UseLog::drop_finished() {
  erase_where([](const Line& line) {
    return line.stream->has_passed(line.time) || line.stream->uses_done();
  });
}

/// Merges the ranges that a stream has accessed alike, which may cause waits that are not needed.
void UseLog::shorten() {
  drop_finished();
  decltype(lines_) kept;
  for (Line& line : lines_) {
    const auto alike = std::ranges::find_if(kept, [&](const Line& other) {
      return other.stream == line.stream && other.access == line.access;
    });
    if (alike == kept.end()) {
      kept.push_back(std::move(line));
      continue;
    }
    *alike = {line.stream,
              std::min(alike->begin, line.begin),
              std::max(alike->end, line.end),
              line.access,
              true,
              std::max(alike->number, line.number),
              std::max(alike->time, line.time)};
  }
  lines_.swap(kept);
  most_lines_ = std::max(few_lines, 2 * lines_.size());
}

bool UseLog::has_only(const Stream& stream) const {
  return std::ranges::all_of(lines_, [&](const Line& line) {
    return line.stream.get() == &stream || line.stream->has_passed(line.time);
  });
}

UseLog::Streams UseLog::streams() const {
  Streams all;
  for (const Line& line : lines_) add_once(all, line.stream.get());
  return all;
}

UseLog::Streams UseLog::busy_streams() {
  drop_finished();
  return streams();
}

}  // namespace kp
