#include "values/uploads.hpp"

#include <algorithm>
#include <set>

#include "device/releases.hpp"
#include "device/selection.hpp"
#include "device/waits.hpp"
#include "memory/foreign.hpp"
#include "memory/host_copies.hpp"
#include "support/error.hpp"
#include "values/changes.hpp"

namespace kp {

Uploads::Uploads(Encoder& encoder, Stream& stream, bool may_outlive)
    : stream_(stream.shared_from_this()) {
  releases::run_due();  // those of earlier calls, which a loop of launches would pile up
  for (const HostArgument& argument : encoder.host_arguments()) {
    argument.given->flags &= ~uint32_t{KP_ARRAY_NO_ROOM | KP_ARRAY_LENT};
    uploads_.push_back({argument});
  }
  refuse_mixed_sides();
  const auto give = [&](Group group, AddressRange whole) {
    try {
      give_buffers(group, whole, may_outlive);
    } catch (const Error& error) {
      if (error.status() == KP_OUT_OF_MEMORY_ERROR)
        group[0]->argument.given->flags |= KP_ARRAY_NO_ROOM;
      throw;
    }
  };
  for (const bool on_host : {false, true}) {
    std::vector<Upload*> sorted;
    for (Upload& upload : uploads_) {
      if (upload.argument.on_host == on_host) sorted.push_back(&upload);
    }
    std::ranges::stable_sort(sorted, {}, [](const Upload* each) { return each->range().begin; });
    each_overlapping(std::span(sorted), [](const Upload* each) { return each->range(); }, give);
  }
  for (const Upload& upload : uploads_) encoder.place(upload.argument, upload.buffer);
}

void Uploads::refuse_mixed_sides() const {
  for (const Upload& one : uploads_) {
    for (const Upload& other : uploads_) {
      if (one.argument.on_host && !other.argument.on_host &&
          (one.argument.given == other.argument.given ||
           (one.range().overlaps(other.range()) && (one.is_written() || other.is_written()))))
        fail(KP_ARGUMENT_ERROR, "one array is given both with Host and without. Pass a copy.");
    }
  }
}

void Uploads::give_buffers(Group group, AddressRange whole, bool may_outlive) {
  Device& device = group[0]->argument.on_host ? find_device({DeviceKind::cpu}) : stream_->device();
  const bool in_place = (group[0]->argument.on_host || !device.is_asynchronous()) &&
                        std::ranges::all_of(group, [&](const Upload* upload) {
                          const HostArgument& argument = upload->argument;
                          return !argument.array.has(KP_ARRAY_COPY) &&
                                 (argument.array.fields().owner || !may_outlive) &&
                                 upload->range().begin % argument.pointer->alignment == 0;
                        });
  if (!in_place) {
    copy_together(group, whole, &device == &stream_->device() ? *stream_ : device.default_stream());
    return;
  }
  for (Upload* upload : group) {
    const Elements& elements = *upload->argument.elements;
    Storage::Foreign foreign;
    if (may_outlive) {
      // An array that is given twice is handed back once.
      const auto first = std::ranges::find(group, upload->argument.given,
                                           [](Upload* each) { return each->argument.given; });
      if (*first != upload) {
        upload->buffer = (*first)->buffer->view(0, *elements.type, elements.shape);
        continue;
      }
      upload->lent = std::make_shared<bool>(false);
      foreign.release = [lent = upload->lent, owner = upload->argument.array.fields().owner] {
        if (*lent) owners::hand_back(owner);
      };
    }
    upload->buffer = std::make_shared<Buffer>(
        std::make_shared<Storage>(device, MemoryKind::device, std::move(foreign)),
        elements.bytes.data(), *elements.type, elements.shape);
    upload->buffer->storage->admit(elements.bytes.data(), elements.bytes.size(),
                                   !upload->argument.array.has(KP_ARRAY_READ_ONLY));
  }
}

/// The arrays keep their distances, and the one that asks most of its address is well aligned.
void Uploads::copy_together(Group group, AddressRange range, Stream& stream) {
  const Upload* anchor = *std::ranges::max_element(
      group, {}, [](const Upload* upload) { return upload->argument.pointer->alignment; });
  const auto [begin, end] = range;
  const size_t padding = (begin - anchor->range().begin) % cuda_alignment;
  for (const Upload* upload : group) {
    if ((padding + upload->range().begin - begin) % upload->argument.pointer->alignment == 0)
      continue;
    fail(KP_ARGUMENT_ERROR,
         "two arrays overlap, and cannot both be aligned for their types. Pass a copy.");
  }
  const auto size = static_cast<int64_t>(end - begin);
  const auto whole = Buffer::create_bytes(stream, padding + end - begin);
  std::set<const kp_host_array*> written;
  for (Upload* upload : group) {
    const Elements& elements = *upload->argument.elements;
    upload->buffer =
        whole->view(padding + upload->range().begin - begin, *elements.type, elements.shape);
    if (!elements.references.empty())
      whole->storage->refer(upload->buffer->address, upload->buffer->size, elements.references);
    upload->needs_write_back = upload->is_written() && !elements.bytes.empty() &&
                               written.insert(upload->argument.given).second;
    if (upload->needs_write_back && !upload->argument.array.has(KP_ARRAY_COPY))
      upload->before.assign(elements.bytes.begin(), elements.bytes.end());
  }
  write_new_buffer(whole->view(padding, whole->type(), {&size, 1}),
                   {group[0]->bytes().data(), end - begin}, stream);
}

void Uploads::finish() {
  if (std::ranges::none_of(uploads_, &Upload::needs_write_back)) return;
  if (!waits::are_limited() || !stream_->device().is_asynchronous()) return write_back();
  await(stream_->mark(false), [self = shared_from_this()] { self->write_back(); });
}

void Uploads::finish_when_resumed() {
  const bool has_launched = waits::then([self = shared_from_this()] {
    self->set_lent(false);
    self->write_back();
  });
  if (has_launched) set_lent(true);
}

void Uploads::set_lent(bool lent) {
  for (const Upload& upload : uploads_) {
    if (!upload.lent) continue;
    *upload.lent = lent;
    uint32_t& flags = upload.argument.given->flags;
    flags = lent ? flags | KP_ARRAY_LENT : flags & ~uint32_t{KP_ARRAY_LENT};
  }
}

void Uploads::write_back() {
  const waits::Limit limit(waits::unlimited);  // the work has run, so the call must not be repeated
  for (const Upload& upload : uploads_) {
    if (!upload.needs_write_back) continue;
    const HostArgument& argument = upload.argument;
    const auto after = download(upload.buffer);
    const bool is_copy = argument.array.has(KP_ARRAY_COPY);
    const std::span<const std::byte> before =
        is_copy ? upload.bytes() : std::span<const std::byte>(upload.before);
    if (std::memcmp(before.data(), after->address, before.size()) == 0) continue;
    if (argument.array.has(KP_ARRAY_READ_ONLY))
      fail(KP_ARGUMENT_ERROR, "the kernel wrote to a copy of {}", argument.array.description());
    if (is_copy) {
      argument.given->changed = handles::add(changed_parts(before, *after));
      argument.given->elements = handles::add(after);
    } else {
      write_changes(before, *after, upload.bytes());
    }
  }
}

}  // namespace kp
