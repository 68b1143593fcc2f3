#include "launch/deduction.hpp"

#include "device/waits.hpp"
#include "launch/frame.hpp"
#include "model/templates.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

using Clue = KernelHandle::Clue;

[[gnu::always_inline]] inline Clue clue_in(const kp_value& value, Borrowing* borrowing) {
  const auto number = [&value](kp_dtype usual) {
    return Clue{value.count != 0 ? value.count : usual, false};
  };
  switch (value.tag) {
    case KP_VALUE_BOOL: return number(KP_BOOL);
    case KP_VALUE_INTEGER:
      return number(std::in_range<int32_t>(value.as.integer) ? KP_INT32 : KP_INT64);
    case KP_VALUE_UNSIGNED: return number(KP_UINT64);
    case KP_VALUE_WIDE_INTEGER:
    case KP_VALUE_REAL: return number(KP_FLOAT64);
    case KP_VALUE_BUFFER: {
      const Buffer* buffer = borrowing ? borrowing->find<Buffer>(value.as.bits) : nullptr;
      return {(buffer ? buffer->type() : handles::get<Buffer>(value.as.bits)->type()).dtype, true};
    }
    case KP_VALUE_TENSOR: return {dlpack::element_type(tensor_of(value)).dtype, true};
    case KP_VALUE_ARRAY: {
      const HostArray array(value.as.array);
      if (array.is_untyped() || array.type()->kind == Kind::unknown) return {};
      return {array.type()->dtype, !array.shape().empty()};
    }
    default: return {};
  }
}

bool is_call_like(const KernelHandle::Deduced& known, Arguments arguments, Borrowing* borrowing) {
  if (known.clues.size() != arguments.size()) return false;
  const Clue* clue = known.clues.data();
  const std::string* name = known.names.data();
  for (const kp_value& each : arguments) {
    if (*clue++ != clue_in(each, borrowing) ||
        (each.name ? !is_name(each.name, *name) : !name->empty()))
      return false;
    ++name;
  }
  return true;
}

std::string argument_list(const KernelHandle::Deduced& call, bool for_message) {
  Strings parts;
  for (size_t index = 0; index < call.clues.size(); ++index) {
    const auto [dtype, is_array] = call.clues[index];
    std::string part = call.names[index].empty() ? "" : call.names[index] + ": ";
    if (dtype != KP_BYTES && !is_array && !for_message) part += '=';
    parts.push_back(part + (dtype == KP_BYTES ? "_" : cpp_name(type_of_dtype(dtype))) +
                    (is_array ? "*" : ""));
  }
  return "(" + join(parts, ", ") + ")";
}

/// Why the arguments fit none of the kernels; none if they fit one.
std::optional<Error> misfit_of(const KernelHandle& handle, Kernels kernels, Arguments arguments,
                               Stream& stream) try {
  Borrowing borrowing;  // without which a frame takes no tensors
  const Kernel& kernel =
      kernels.size() == 1 ? *kernels[0]
                          : choose_overload(handle.name(), kernels, arguments, stream, &borrowing);
  if (!kernel.signature().has_types()) return std::nullopt;
  Frame frame(kernel.signature(), stream, &borrowing);
  frame.encoder().take_host_arrays(Encoder::HostArrays::all);
  frame.set_tagged(arguments);
  return std::nullopt;
} catch (const Error& error) {
  if (error.status() != KP_ARGUMENT_ERROR) throw;
  return error;
}

[[noreturn]] void refuse_deduction(const KernelHandle& handle, const Overloads& found,
                                   const KernelHandle::Deduced& call, const Error& cause) {
  Strings declarations;
  for (const Kernel* each : found.templates()) declarations.push_back(each->signature().text());
  const std::string advice =
      cause.status() == KP_NOT_FOUND_ERROR
          ? "The library is built, and has no such instance. Load its source, or build it with "
            "--instantiate."
      : std::ranges::count(call.clues, Clue()) > 0
          ? "A list, a dict or a null, shown as _, has no dtype. Pass an array that has one, or "
            "give the template's arguments."
          : "Give the template's arguments, or arrays that fit.";
  fail(KP_ARGUMENT_ERROR, "cannot deduce {} from {}{}. {}\n  {}", handle.name(),
       argument_list(call, true),
       cause.status() == KP_NOT_FOUND_ERROR ? "" : std::string(": ") + cause.what(), advice,
       join(declarations, "\n  "));
}

KernelHandle::Deduced describe_call(Arguments arguments) {
  KernelHandle::Deduced call;
  for (const kp_value& each : arguments) {
    call.clues.push_back(clue_in(each, nullptr));
    call.names.emplace_back(each.name ? each.name : "");
  }
  return call;
}

std::shared_ptr<KernelHandle> instance_for(const KernelHandle& handle, const Overloads& found,
                                           const KernelHandle::Deduced& call) try {
  for (const std::string& name : call.names) found.require_parameter(name);
  return KernelHandle::find(handle.library().shared_from_this(),
                            handle.name() + argument_list(call, false) + "?");
} catch (const Error& error) {
  if (error.status() != KP_ARGUMENT_ERROR && error.status() != KP_NOT_FOUND_ERROR) throw;
  refuse_deduction(handle, found, call, error);
}

[[gnu::noinline]] KernelHandle& deduce_anew(KernelHandle& handle, kp_launch_options options,
                                            Arguments arguments, Stream& stream) {
  waits::before_blocking();
  KernelHandle::Deduced call = describe_call(arguments);
  const auto revision = handle.library().current();
  const Kernels kernels = kernels_for_call(handle, *revision, stream.device(), options);
  const Overloads& found = *revision->find(handle.name());
  if (!found.has_instances()) {
    call.instance = instance_for(handle, found, call);
  } else if (const auto misfit = misfit_of(handle, kernels, arguments, stream)) {
    try {
      call.instance = instance_for(handle, found, call);
    } catch (const Error& error) {
      throw error.status() == KP_ARGUMENT_ERROR ? *misfit : error;
    }
  }
  KernelHandle& chosen = call.instance ? *call.instance : handle;
  handle.remember(*revision, std::move(call));
  return chosen;
}

}  // namespace

[[gnu::hot, gnu::noinline]] KernelHandle& deduce(KernelHandle& handle, kp_launch_options& options,
                                                 Arguments arguments, Stream& stream,
                                                 Borrowing* borrowing) {
  const KernelHandle::Deduced* known = handle.deduced();
  while (known && !is_call_like(*known, arguments, borrowing)) known = known->next;
  KernelHandle& chosen = !known            ? deduce_anew(handle, options, arguments, stream)
                         : known->instance ? *known->instance
                                           : handle;
  // A reload empties what is known, so the template itself is as it was found.
  if (&chosen != &handle) options.flags &= ~uint64_t{KP_LAUNCH_AS_FOUND};
  return chosen;
}

std::shared_ptr<KernelHandle> deduce_partly(KernelHandle& handle, Arguments arguments) {
  if (!handle.deduces()) return handle.shared_from_this();
  const auto revision = handle.library().current();
  const Overloads& found = *revision->find(handle.name());
  if (found.has_instances() && !revision->builds().source()) {
    const auto fits = [&](const Kernel* kernel) {
      return std::ranges::all_of(arguments, [&](const kp_value& value) {
        const Parameter* own =
            value.name ? parameter_named(kernel->signature(), value.name) : nullptr;
        const Clue clue = clue_in(value, nullptr);
        return own && own->type &&
               (!clue.is_array || (own->type->element && own->type->element->dtype == clue.dtype));
      });
    };
    if (std::ranges::count_if(found.kernels(), fits) == 1) {
      return KernelHandle::find(
          handle.library().shared_from_this(),
          (*std::ranges::find_if(found.kernels(), fits))->signature().text_without_names());
    }
  }
  return instance_for(handle, found, describe_call(arguments));
}

}  // namespace kp
